//! Finds scale-down annotations that have no effect, as they are misplaced or have a wrong value.

use super::{
    keys::{LOCAL_VOLUMES, SCALE_DOWN_DISABLED},
    settings::Settings,
};
use crate::{
    Finding, Snapshot, codes, parse_duration,
    snapshot::{
        Kind, Node, Owner, Pod, Workload, find,
        protection::{DO_NOT_DISRUPT, SAFE_TO_EVICT},
    },
};

const POD_KEYS: [&str; 3] = [SAFE_TO_EVICT, LOCAL_VOLUMES, DO_NOT_DISRUPT];

/// Lints the nodes, the workloads and these pods. The findings may hold duplicates.
pub(super) fn lint_all(snapshot: &Snapshot, settings: &Settings, pods: &[&Pod]) -> Vec<Finding> {
    let mut findings: Vec<_> = snapshot.nodes.iter().flat_map(lint_node).collect();
    for (&kind, workloads) in &snapshot.workloads {
        findings
            .extend(workloads.iter().flat_map(|workload| lint_workload(snapshot, kind, workload)));
    }
    findings.extend(pods.iter().flat_map(|pod| lint_pod(snapshot, settings, pod)));
    findings
}

/// Lints one pod and its top owner or, if that is not in the snapshot, its direct controller.
pub(super) fn lint_pod_and_owner(
    snapshot: &Snapshot,
    settings: &Settings,
    pod: &Pod,
) -> Vec<Finding> {
    let mut findings = lint_pod(snapshot, settings, pod);
    let owner = snapshot.owner_of(pod);
    let named = |kind, name| Some((kind, find(snapshot.workloads(kind), owner.namespace, name)?));
    let top = Kind::find("", owner.kind).and_then(|kind| named(kind, owner.name));
    let direct = || pod.metadata.controller().and_then(|c| named(c.known_kind()?, &c.name));
    if let Some((kind, workload)) = top.or_else(direct) {
        findings.extend(lint_workload(snapshot, kind, workload));
    }
    findings
}

fn lint_workload(snapshot: &Snapshot, kind: Kind, workload: &Workload) -> Vec<Finding> {
    let metadata = &workload.metadata;
    let template = &workload.spec.template.metadata;
    let is_misplaced = |key: &&str| {
        metadata.annotations.get(key).is_some()
            && template.annotations.get(key).is_none()
            // A Deployment copies its annotations to its ReplicaSets, old ones included.
            && snapshot.controller_of(metadata).is_none()
    };
    let describe = |key| {
        let (namespace, name) = metadata.key();
        let owner = match metadata.controller() {
            Some(top) => Owner { namespace, kind: &top.kind, name: &top.name },
            None => Owner { namespace, kind: kind.name(), name },
        };
        let path = if owner.kind == "CronJob" { "spec.jobTemplate.spec" } else { "spec" };
        let message = format!("`{key}` is on the {kind} itself, and counts only on a pod");
        Finding::warning(codes::ANNOTATION_MISPLACED, message)
            .with_help(format!("move it to {path}.template.metadata.annotations"))
            .on(owner)
    };
    POD_KEYS.into_iter().filter(is_misplaced).map(describe).collect()
}

fn lint_pod(snapshot: &Snapshot, settings: &Settings, pod: &Pod) -> Vec<Finding> {
    let annotation = |key: &str| pod.metadata.annotations.get(key);
    let mut findings = Vec::new();
    match annotation(SAFE_TO_EVICT) {
        None | Some("true" | "false") => {}
        Some("on-completion") if settings.knows_on_completion() => {}
        Some(value @ "on-completion") => {
            let message = format!("`{SAFE_TO_EVICT}: {value:?}` means nothing before 1.36");
            let help = "write \"false\", or upgrade the autoscaler";
            findings.push(Finding::warning(codes::ANNOTATION_VALUE, message).with_help(help));
        }
        Some(value) => findings.push(wrong_value(SAFE_TO_EVICT, value)),
    }
    if let Some(list) = annotation(LOCAL_VOLUMES).filter(|list| list.contains(char::is_whitespace))
    {
        let message = format!("the spaces in `{LOCAL_VOLUMES}: {list:?}` count as parts of names");
        let help = format!("write it as {:?}", list.split_whitespace().collect::<String>());
        findings.push(Finding::warning(codes::ANNOTATION_VALUE, message).with_help(help));
    }
    if let Some(value) = annotation(DO_NOT_DISRUPT) {
        let is_valid = matches!(value, "true" | "false") || parse_duration(value).is_ok();
        if !is_valid {
            findings.push(wrong_value(DO_NOT_DISRUPT, value));
        }
    }
    for key in POD_KEYS {
        if pod.metadata.labels.get(key).is_some() && annotation(key).is_none() {
            findings.push(set_as_label(key));
        }
    }
    if annotation(SCALE_DOWN_DISABLED).is_some() {
        findings.push(on_wrong_kind(SCALE_DOWN_DISABLED, "node"));
    }
    findings.into_iter().map(|finding| finding.on(snapshot.owner_of(pod))).collect()
}

fn lint_node(node: &Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    for key in [SCALE_DOWN_DISABLED, DO_NOT_DISRUPT] {
        match node.metadata.annotations.get(key) {
            Some("true" | "false") => {}
            Some(value) => findings.push(wrong_value(key, value)),
            None if node.label(key).is_some() => findings.push(set_as_label(key)),
            None => {}
        }
    }
    if node.metadata.annotations.get(SAFE_TO_EVICT).is_some() {
        findings.push(on_wrong_kind(SAFE_TO_EVICT, "pod"));
    }
    findings.into_iter().map(|finding| finding.on(node.metadata.describe(Kind::Node))).collect()
}

fn wrong_value(key: &str, value: &str) -> Finding {
    let message = format!("`{key}: {value:?}` has no effect, as values must match exactly");
    let help = match value.trim().trim_matches(['"', '\'']).to_lowercase().as_str() {
        meant @ ("true" | "false") => format!("write it as {meant:?}"),
        _ => "write it as \"true\" or \"false\"".into(),
    };
    Finding::warning(codes::ANNOTATION_VALUE, message).with_help(help)
}

fn set_as_label(key: &str) -> Finding {
    let message = format!("`{key}` is a label, and counts only as an annotation");
    Finding::warning(codes::ANNOTATION_MISPLACED, message)
        .with_help("move it to metadata.annotations")
}

fn on_wrong_kind(key: &str, place: &str) -> Finding {
    Finding::warning(codes::ANNOTATION_MISPLACED, format!("`{key}` counts only on a {place}"))
        .with_help(format!("move it to the {place}, or remove it"))
}
