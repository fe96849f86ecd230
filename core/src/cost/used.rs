//! How much of a node's price its pods really use.

use super::{
    Rates,
    allocation::{Taken, shares},
};
use crate::{
    Snapshot,
    snapshot::{Container, Node, Pod},
};

/// Each pod's share of its node by its mean usage, and whether that is known. If not, the pod is
/// taken to use all that it asks for.
pub(super) fn used_shares(
    snapshot: &Snapshot,
    node: &Node,
    pods: &[&Pod],
    rates: &Rates,
) -> Vec<(f64, bool)> {
    let means: Vec<_> = pods.iter().map(|pod| mean_usage(snapshot, pod)).collect();
    let taken = pods.iter().zip(&means).map(|(pod, mean)| {
        let [cpu, memory, gpus]: Taken = node.requested_by(pod);
        let [cpu, memory] = mean.unwrap_or([cpu, memory]);
        // Nothing tells how busy a GPU is, and no other pod can have it.
        [cpu, memory, gpus]
    });
    shares(node, &Vec::from_iter(taken), rates)
        .into_iter()
        .zip(means.iter().map(Option::is_some))
        .collect()
}

/// Cores and bytes, if all its containers have a history.
fn mean_usage(snapshot: &Snapshot, pod: &Pod) -> Option<[f64; 2]> {
    let workload = snapshot.workload_of(pod);
    let of = |container: &Container| {
        let history = snapshot.history_of(workload, &container.name)?;
        Some([history.cpu?.mean as f64 / 1000.0, history.memory?.mean as f64])
    };
    let each = pod.spec.running_containers().map(of);
    each.reduce(|sum, one| Some([sum?[0] + one?[0], sum?[1] + one?[1]]))?
}
