//! The writes of a surge.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    apimachinery::write::Write,
    snapshot::{Pod, Scaler, Workload},
    undo::{operation::Operation, surge_label},
};

const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
const LOWEST_COST: &str = "-2147483648";

/// One step of a Deployment's surge.
#[derive(Clone, Debug)]
pub enum SurgeStep {
    /// Add the extra replica, with [`scale_up`].
    ScaleUp,
    /// Keep its HorizontalPodAutoscalers from removing that replica, with [`hold_autoscaler`].
    HoldAutoscalers,
    /// Make the old pod the first that its ReplicaSet removes, with [`remove_first`].
    MarkOldPod(Box<Pod>),
    /// Take the extra replica away with [`scale_down`], and give the autoscalers their bounds back.
    ScaleDown {
        /// How many replicas must be available first.
        available: i32,
    },
}

/// Adds the extra replica, unless that is done or the Deployment has been scaled since.
pub fn scale_up(deployment: &Workload, operation: &Operation) -> Option<Write> {
    is_single(deployment).then(|| operation.surge(deployment))
}

/// Takes the extra replica away, once so many are available. Its record goes in any case.
pub fn scale_down(deployment: &Workload, available: i32) -> Option<Write> {
    surge_label::read(deployment)?;
    (!awaits_availability(deployment, available))
        .then(|| Write::Patch(surge_label::lower(deployment)))
}

/// Whether it is too early to take the extra replica away.
pub fn awaits_availability(deployment: &Workload, available: i32) -> bool {
    is_scaled_up(deployment) && deployment.status.available_replicas < available
}

/// Whether a HorizontalPodAutoscaler scales the Deployment of this name.
pub fn is_autoscaler_of(autoscaler: &Value, deployment: &str) -> bool {
    let target = &autoscaler["spec"]["scaleTargetRef"];
    target["kind"] == "Deployment" && target["name"] == deployment
}

/// Raises a HorizontalPodAutoscaler's minimum to two, unless it is that high already.
pub fn hold_autoscaler(autoscaler: &Value, operation: &Operation) -> Option<Write> {
    let scaler = Scaler::deserialize(autoscaler).ok()?;
    (scaler.spec.min_replicas.unwrap_or(1) < 2).then(|| operation.raise_minimum(&scaler))
}

/// Makes this pod the one that its ReplicaSet removes first.
pub fn remove_first(pod: &Pod) -> Write {
    set_deletion_cost(pod, Some(LOWEST_COST))
}

/// The writes that make a surge that is cancelled remove its new pod, and keep the original.
/// `pods` are those of the Deployment's namespace.
pub fn keep_original<'a>(
    pods: &'a [Pod],
    deployment: &str,
    is_old_node: &dyn Fn(&str) -> bool,
) -> Vec<(&'a Pod, Write)> {
    let is_replica = |pod: &&Pod| {
        let owner = pod.owner();
        pod.is_live() && owner.kind == "Deployment" && owner.name == deployment
    };
    let (old, new): (Vec<_>, Vec<_>) =
        pods.iter().filter(is_replica).partition(|pod| is_old_node(&pod.node_name));
    if old.is_empty() {
        return Vec::new();
    }
    let marked = old.into_iter().filter(|pod| is_first_to_go(pod));
    let mut writes: Vec<_> = marked.map(|pod| (pod, set_deletion_cost(pod, None))).collect();
    writes.extend(new.into_iter().map(|pod| (pod, remove_first(pod))));
    writes
}

pub(super) fn is_scaled_up(deployment: &Workload) -> bool {
    surge_label::read(deployment).is_some() && deployment.spec.replicas == Some(2)
}

pub(super) fn is_single(deployment: &Workload) -> bool {
    deployment.spec.replicas == Some(1)
}

pub(super) fn is_first_to_go(pod: &Pod) -> bool {
    pod.metadata.annotations.get(DELETION_COST) == Some(LOWEST_COST)
}

fn set_deletion_cost(pod: &Pod, cost: Option<&str>) -> Write {
    Write::Patch(
        json!({ "metadata": { "uid": pod.metadata.uid, "annotations": { DELETION_COST: cost } } }),
    )
}
