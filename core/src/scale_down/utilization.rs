//! How well a node is used, as the autoscaler reckons it.

use super::{pod_rules, settings::Settings};
use crate::{
    Timestamp,
    apimachinery::resources::{CPU, MEMORY},
    placement::{NodeId, Simulation},
    snapshot::Node,
};

/// The first that a node has is its GPU.
const GPUS: [&str; 5] = [
    "nvidia.com/gpu",
    "habana.ai/gaudi",
    "gpu.intel.com/xe",
    "amd.com/gpu",
    "microsoft.com/directx",
];

const GPU_LABELS: [&str; 4] = [
    "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator",
    "kubernetes.azure.com/accelerator",
    "cluster-api/accelerator",
];

#[derive(Clone, Copy)]
pub(super) struct Utilization {
    pub resource: &'static str,
    /// Requests over allocatable.
    pub share: f64,
    pub threshold: f64,
    /// Whether the node has no pods but those of DaemonSets and static ones.
    pub is_daemons_only: bool,
}

/// `None` for a node that reports no CPU or no memory.
pub(super) fn of(
    simulation: &Simulation<'_>,
    node_id: NodeId,
    settings: &Settings,
    now: Timestamp,
) -> Option<Utilization> {
    let node = simulation.node(node_id);
    let is_daemons_only = simulation
        .pods_on(node_id)
        .iter()
        .map(|&id| simulation.pod(id))
        .all(|pod| pod_rules::is_daemon(pod) || pod.is_mirror());
    let measure = |resource, threshold| {
        let amount = node.status.allocatable.amount(resource);
        let mut allocatable = if resource == CPU { amount.millis() } else { amount.units() };
        if allocatable <= 0 {
            return None;
        }
        let mut used = 0_i64;
        for &id in simulation.pods_on(node_id) {
            let pod = simulation.pod(id);
            let request = simulation.held(id, resource);
            if settings.ignores_daemons && pod_rules::is_daemon(pod)
                || settings.ignores_mirrors && pod.is_mirror()
            {
                allocatable = allocatable.saturating_sub(request);
            } else if !pod_rules::is_long_terminating(pod, now) {
                used = used.saturating_add(request);
            }
        }
        Some(Utilization {
            resource,
            share: used as f64 / allocatable.max(1) as f64,
            threshold,
            is_daemons_only,
        })
    };
    if let Some(resource) = gpu_of(node) {
        let idle = Utilization {
            resource,
            share: 0.0,
            threshold: settings.gpu_threshold,
            is_daemons_only,
        };
        return measure(resource, settings.gpu_threshold).or(Some(idle));
    }
    let cpu = measure(CPU, settings.threshold)?;
    let memory = measure(MEMORY, settings.threshold)?;
    Some(if cpu.share > memory.share { cpu } else { memory })
}

fn gpu_of(node: &Node) -> Option<&'static str> {
    let is_labelled = || GPU_LABELS.iter().any(|key| node.label(key).is_some());
    let installed = GPUS.into_iter().find(|name| !node.status.allocatable.amount(name).is_zero());
    installed.or_else(|| is_labelled().then_some(GPUS[0]))
}
