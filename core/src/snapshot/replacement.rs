//! The pod that a controller would make in place of an evicted one.
//!
//! It comes from the controller's template, and then admission adds to it. What admission does
//! cannot be seen, so whatever the running pod has beyond the template is taken to be its work.

use std::sync::Arc;

use super::{Container, Kind, Pod, PodSpec, ResourceRequirements, Snapshot, Workload};
use crate::snapshot::lean::is_default;

impl Snapshot {
    /// The replacement of each pod, or `None` where the scheduler could not tell it from the pod.
    pub(crate) fn replacements<'p>(
        &self,
        pods: impl IntoIterator<Item = &'p Pod>,
    ) -> Vec<Option<Pod>> {
        // Replicas stand side by side, and share the spec of their replacements too.
        let mut latest: Option<(_, Arc<PodSpec>)> = None;
        let replace = |pod: &Pod| {
            let controller = self.controller_of(&pod.metadata)?;
            let change = Change::of(pod, controller)?;
            let key = (Arc::as_ptr(&pod.spec), std::ptr::from_ref(controller), change);
            if latest.as_ref().is_none_or(|(known, _)| *known != key) {
                let spec = replacement_spec(&pod.spec, &controller.spec.template.spec, change);
                latest = Some((
                    key,
                    if spec == *pod.spec { Arc::clone(&pod.spec) } else { Arc::new(spec) },
                ));
            }
            let spec = &latest.as_ref()?.1;
            if Arc::ptr_eq(spec, &pod.spec) && change != Change::Template {
                return None;
            }
            let mut metadata = pod.metadata.clone();
            metadata.labels = pod
                .labels()
                .iter()
                .chain(controller.spec.template.metadata.labels.iter())
                .collect();
            Some(Pod { metadata, spec: Arc::clone(spec), ..Pod::default() })
        };
        pods.into_iter().map(replace).collect()
    }
}

/// What is known to have changed since a pod was made.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Nothing,
    /// The pod was edited, as by a resize, so its requests say nothing about admission.
    Pod,
    /// The template may have been edited, so the pod's constraints say nothing about admission.
    Template,
}

impl Change {
    /// `None` if the pod is not made again from the template that the controller has now.
    fn of(pod: &Pod, controller: &Workload) -> Option<Self> {
        if controller.spec.template.spec.containers.is_empty() {
            return None;
        }
        if pod.metadata.controller()?.known_kind() == Some(Kind::StatefulSet) {
            let strategy = &controller.spec.update_strategy;
            let ordinal: u32 = pod.name().rsplit('-').next()?.parse().unwrap_or(u32::MAX);
            let is_outdated = match (
                pod.labels().get("controller-revision-hash"),
                controller.status.update_revision.as_str(),
            ) {
                (None, _) | (_, "") => strategy.r#type == "OnDelete",
                (Some(own), latest) => own != latest,
            };
            if is_outdated {
                return (ordinal >= strategy.rolling_update.partition).then_some(Self::Template);
            }
        }
        Some(if pod.metadata.generation > 1 || pod.is_resizing() {
            Self::Pod
        } else {
            Self::Nothing
        })
    }
}

fn replacement_spec(running: &PodSpec, template: &PodSpec, change: Change) -> PodSpec {
    let mut spec = running.clone();
    spec.containers = containers(&running.containers, &template.containers, change);
    spec.init_containers = containers(&running.init_containers, &template.init_containers, change);
    take_requests(&mut spec.resources, &template.resources, change);

    if change == Change::Template {
        spec.node_selector = template.node_selector.clone();
        spec.affinity = template.affinity.clone();
        spec.topology_spread_constraints = template.topology_spread_constraints.clone();
        spec.host_network = template.host_network;
        spec.scheduler_name = template.scheduler_name.clone();
        // Admission gives every pod tolerations for Kubernetes' own taints.
        let defaults =
            running.tolerations.iter().filter(|it| it.key.starts_with("node.kubernetes.io/"));
        spec.tolerations = template.tolerations.iter().chain(defaults).cloned().collect();
        return spec;
    }
    spec.node_selector =
        running.node_selector.iter().chain(template.node_selector.iter()).collect();
    fill(&mut spec.affinity.node_affinity, &template.affinity.node_affinity);
    fill(&mut spec.affinity.pod_affinity, &template.affinity.pod_affinity);
    fill(&mut spec.affinity.pod_anti_affinity, &template.affinity.pod_anti_affinity);
    fill(&mut spec.topology_spread_constraints, &template.topology_spread_constraints);
    let missing = template.tolerations.iter().filter(|it| !running.tolerations.contains(it));
    spec.tolerations = running.tolerations.iter().chain(missing).cloned().collect();
    spec
}

/// The running pod's containers, sidecars among them, and any that only the template has.
fn containers(running: &[Container], template: &[Container], change: Change) -> Box<[Container]> {
    let mut all = running.to_vec();
    for wanted in template {
        match all.iter_mut().find(|container| container.name == wanted.name) {
            Some(container) => take_requests(&mut container.resources, &wanted.resources, change),
            None => all.push(wanted.clone()),
        }
    }
    all.into()
}

/// Admission may raise a request, as a VerticalPodAutoscaler does, or give one where there is none.
fn take_requests(
    running: &mut ResourceRequirements,
    template: &ResourceRequirements,
    change: Change,
) {
    for (name, amount) in template.defaulted_requests().iter() {
        if change != Change::Nothing || amount > running.defaulted_requests().amount(name) {
            running.requests.set(name, amount);
        }
    }
}

fn fill<T: Clone + Default + PartialEq>(field: &mut T, fallback: &T) {
    if is_default(field) {
        field.clone_from(fallback);
    }
}
