//! What a plan says about the pods that are to stay: those of excluded namespaces, and its own.

use std::collections::BTreeSet;

use super::work::RunWork;
use crate::{
    Finding, Severity, Snapshot, codes,
    diagnostics::{counted, nearest, options::FORCE},
    snapshot::{Kind, Pod, in_namespace},
};

/// A finding for the run's own pod, and for each excluded namespace that keeps pods on the nodes or
/// that seems mistyped. `staying` are the pods there that are out of the run's scope.
pub(super) fn findings(snapshot: &Snapshot, work: &RunWork, staying: &[&Pod]) -> Vec<Finding> {
    let describe = |namespace: &String| {
        let count = staying.iter().filter(|it| it.is_live() && it.namespace() == namespace).count();
        if count == 0 {
            return mistyped(snapshot, namespace, work.policy.force);
        }
        let message =
            format!("it is excluded, which leaves {} on the cordoned nodes", counted(count, "pod"));
        Some(Finding::info(codes::NAMESPACE_EXCLUDED, message).on(format!("Namespace {namespace}")))
    };
    let own = staying.iter().filter(|pod| work.scope.is_own(pod)).map(|pod| {
        let message = format!("this run is in that pod, so it stays on {}", pod.node_name);
        Finding::warning(codes::OWN_POD, message)
            .with_help("everything else moves, and the node is empty once the run has ended")
            .on(pod.metadata.describe(Kind::Pod))
    });
    let excluded = BTreeSet::from_iter(&work.policy.exclude_namespaces);
    excluded.into_iter().filter_map(describe).chain(own).collect()
}

/// The nodes that the excluded namespaces keep running.
pub(super) fn kept_nodes<'a>(work: &RunWork, staying: &[&'a Pod]) -> impl Iterator<Item = &'a str> {
    let excluded = staying.iter().filter(|pod| pod.is_live() && work.scope.is_excluded(pod));
    excluded.map(|pod| pod.node_name.as_str())
}

/// A typing mistake here would evict the very pods that were meant to stay.
fn mistyped(snapshot: &Snapshot, namespace: &str, force: bool) -> Option<Finding> {
    if !in_namespace(&snapshot.pods, namespace).is_empty() {
        return None;
    }
    let after = |last: &&str| snapshot.pods.partition_point(|pod| pod.namespace() <= *last);
    let namespace_at = |at: usize| snapshot.pods.get(at).map(Pod::namespace);
    let in_use = std::iter::successors(namespace_at(0), |last| namespace_at(after(last)));
    let message = format!("no pod is in the excluded namespace {namespace:?}");
    let warning = Finding::warning(codes::UNKNOWN_NAMESPACE, message);
    let Some(nearest) = nearest(namespace, in_use).filter(|_| !force) else {
        return Some(warning);
    };
    let error = Finding { severity: Severity::Error, ..warning };
    Some(error.with_help(format!("did you mean {nearest}? If not, pass {FORCE}")))
}
