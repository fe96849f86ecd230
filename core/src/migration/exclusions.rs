//! What a plan says about the namespaces whose pods are to stay.

use std::collections::BTreeSet;

use super::request::MigrationRequest;
use crate::{
    Finding, Severity, Snapshot, codes,
    diagnostics::{counted, nearest, options::FORCE},
    snapshot::Pod,
};

/// A finding for each excluded namespace that keeps pods on the pools, or that seems mistyped.
pub(super) fn findings(
    snapshot: &Snapshot,
    request: &MigrationRequest,
    excluded: &[&Pod],
) -> Vec<Finding> {
    let describe = |namespace: &String| {
        let count = excluded.iter().filter(|pod| pod.metadata.namespace() == namespace).count();
        if count == 0 {
            return mistyped(snapshot, namespace, request.force);
        }
        let message =
            format!("it is excluded, which leaves {} on the cordoned nodes", counted(count, "pod"));
        Some(Finding::info(codes::NAMESPACE_EXCLUDED, message).on(format!("Namespace {namespace}")))
    };
    BTreeSet::from_iter(&request.exclude_namespaces).into_iter().filter_map(describe).collect()
}

/// A typing mistake here would evict the very pods that were meant to stay.
fn mistyped(snapshot: &Snapshot, namespace: &str, force: bool) -> Option<Finding> {
    let in_use: BTreeSet<_> = snapshot.pods.iter().map(|pod| pod.metadata.namespace()).collect();
    if in_use.contains(namespace) {
        return None;
    }
    let message = format!("no pod is in the excluded namespace {namespace:?}");
    let warning = Finding::warning(codes::UNKNOWN_NAMESPACE, message);
    let Some(nearest) = nearest(namespace, in_use).filter(|_| !force) else {
        return Some(warning);
    };
    let error = Finding { severity: Severity::Error, ..warning };
    Some(error.with_help(format!("did you mean {nearest}? If not, pass {FORCE}")))
}
