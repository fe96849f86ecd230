//! The patches that lift blockers, and the `kubectl` lines that apply them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::report::BlockerFix;
use crate::{
    Snapshot,
    diagnostics::shell_word,
    snapshot::{Budget, Kind, NodePool, Owner, Pod, find},
};

/// Labels that controllers add, which differ among a workload's pods or revisions.
const CONTROLLER_LABELS: [&str; 9] = [
    "pod-template-hash",
    "controller-revision-hash",
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "batch.kubernetes.io/job-completion-index",
];

/// Sets or removes an annotation where the pod's replacements will get it from. A custom
/// resource gets no fix, because the place of its pod template is unknown.
pub(super) fn annotate(
    snapshot: &Snapshot,
    pod: &Pod,
    key: &str,
    value: Option<&str>,
) -> Option<BlockerFix> {
    if pod.metadata.controller().is_some_and(|controller| controller.known_kind().is_none()) {
        return None;
    }
    let owner = snapshot.owner_of(pod);
    let own = json!({ "metadata": { "annotations": { key: value } } });
    let templated = json!({ "spec": { "template": own } });
    Some(match (owner.kind, Kind::find("", owner.kind)) {
        ("Pod", _) => BlockerFix { manifest: None, ..patch("v1", owner, own) },
        ("Job", _) => BlockerFix { command: None, ..patch("batch/v1", owner, templated) },
        ("CronJob", _) => patch("batch/v1", owner, json!({ "spec": { "jobTemplate": templated } })),
        (_, kind) => {
            BlockerFix { restarts_pods: true, ..patch(kind?.api_version(), owner, templated) }
        }
    })
}

pub(super) fn annotate_node(name: &str, key: &str) -> BlockerFix {
    let node = Owner { namespace: "", kind: "Node", name };
    let fix = patch("v1", node, json!({ "metadata": { "annotations": { key: null } } }));
    BlockerFix { manifest: None, ..fix }
}

/// Changes fields under a NodePool's `spec.disruption`, which makes no node drift.
pub(super) fn set_disruption(pool: &NodePool, fields: &Value) -> BlockerFix {
    let object = Owner { namespace: "", kind: "NodePool", name: pool.name() };
    patch(Kind::NodePool.api_version(), object, json!({ "spec": { "disruption": fields } }))
}

/// Lets one pod go at a time.
pub(super) fn allow_one_eviction(budget: &Budget) -> BlockerFix {
    let (namespace, name) = budget.metadata.key();
    let object = Owner { namespace, kind: "PodDisruptionBudget", name };
    patch("policy/v1", object, json!({ "spec": { "minAvailable": null, "maxUnavailable": 1 } }))
}

/// A budget for the pod and its replicas, unless it would cover every pod or replace another.
pub(super) fn new_budget(snapshot: &Snapshot, pod: &Pod) -> Option<BlockerFix> {
    let Owner { namespace, name, kind } = snapshot.owner_of(pod);
    let stable = pod.metadata.labels.iter().filter(|(key, _)| !CONTROLLER_LABELS.contains(key));
    let labels: BTreeMap<_, _> = stable.collect();
    if labels.is_empty() || find(&snapshot.budgets, namespace, name).is_some() {
        return None;
    }
    // `maxUnavailable` allows nothing for pods whose owner has no replica count.
    let (rule, count) = match kind {
        "Pod" | "Job" | "CronJob" => ("minAvailable", 0),
        _ => ("maxUnavailable", 1),
    };
    let manifest = json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": { "name": name, "namespace": namespace },
        "spec": { rule: count, "selector": { "matchLabels": labels } },
    });
    let patch = manifest.to_string();
    Some(BlockerFix {
        object: format!("PodDisruptionBudget {namespace}/{name}"),
        command: Some(format!("printf %s {} | kubectl create -f -", shell_word(&patch))),
        patch,
        restarts_pods: false,
        manifest: Some(manifest),
    })
}

fn patch(api_version: &str, object: Owner<'_>, mut manifest: Value) -> BlockerFix {
    let target = shell_word(&format!("{}/{}", object.kind.to_lowercase(), object.name));
    let namespace = match object.namespace {
        "" => String::new(),
        namespace => format!(" -n {}", shell_word(namespace)),
    };
    let patch = manifest.to_string();
    let command =
        format!("kubectl patch {target}{namespace} --type merge -p {}", shell_word(&patch));
    manifest["apiVersion"] = api_version.into();
    manifest["kind"] = object.kind.into();
    manifest["metadata"]["name"] = object.name.into();
    let mut described = format!("{} {}", object.kind, object.name);
    if !object.namespace.is_empty() {
        manifest["metadata"]["namespace"] = object.namespace.into();
        described = object.to_string();
    }
    BlockerFix {
        object: described,
        patch,
        command: Some(command),
        restarts_pods: false,
        manifest: Some(manifest),
    }
}
