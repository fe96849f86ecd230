//! What a pod can use that the simulation does not follow.

use crate::{
    Selector, Snapshot,
    snapshot::{Kind, Pod, find},
};

/// These differ from the default scheduler only in how they score nodes.
const KNOWN_SCHEDULERS: [&str; 4] =
    ["", "default-scheduler", "gke.io/default-scheduler", "gke.io/optimize-utilization-scheduler"];

/// Each such thing, as a noun phrase.
pub(crate) fn of(snapshot: &Snapshot, pod: &Pod) -> Vec<String> {
    let spec = &pod.spec;
    let mut found = Vec::new();
    if !KNOWN_SCHEDULERS.contains(&spec.scheduler_name.as_str()) {
        found.push(format!("the scheduler {}", spec.scheduler_name));
    }
    let template = snapshot.controller_of(&pod.metadata).map(|owner| &owner.spec.template.spec);
    // A pod that runs has lost its gates; its replacement starts with them again.
    if template.into_iter().chain([spec]).any(|spec| !spec.scheduling_gates.is_empty()) {
        found.push("scheduling gates".into());
    }
    if !spec.resource_claims.is_empty() {
        found.push("resource claims".into());
    }
    let mut requests = spec.containers.iter().flat_map(|it| it.resources.requests.iter());
    if let Some((name, _)) = requests.find(|(name, _)| is_served_by_claim(snapshot, pod, name)) {
        found.push(format!("the DeviceClass that serves {name}"));
    }
    if spec.tolerations.iter().any(|toleration| matches!(&*toleration.operator, "Gt" | "Lt")) {
        found.push("a toleration that compares numbers".into());
    }
    if spec.scheduling_group.is_some() || spec.workload_ref.is_some() {
        found.push("its scheduling group, whose pods are placed together".into());
    }
    for volume in spec.volumes.iter().filter(|volume| volume.is_inline_disk()) {
        found.push(format!("the inline disk {}", volume.name));
    }
    let terms = spec.affinity.pod_affinity.required.iter();
    let terms = terms.chain(&spec.affinity.pod_anti_affinity.required);
    let mut selectors = terms.filter_map(|term| term.namespace_selector.as_ref());
    if selectors.any(Selector::reads_namespace_labels) && !snapshot.has(Kind::Namespace) {
        found.push("the labels of namespaces, which are not in the input".into());
    }
    found
}

/// Whether a DeviceClass serves the pod's request for this resource, which its node does not report.
pub(crate) fn is_served_by_claim(snapshot: &Snapshot, pod: &Pod, resource: &str) -> bool {
    let has_claim = |running: &Pod| {
        running.status.extended_resource_claim_status.is_some()
            && snapshot.node(&running.node_name).is_none_or(|it| it.allocatable(resource).is_zero())
    };
    resource.contains('/')
        && find(&snapshot.pods, pod.namespace(), pod.name()).is_some_and(has_claim)
}
