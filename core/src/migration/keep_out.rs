//! Keeping the pods of on-demand nodes out of spot pools that are not targets.

use std::collections::BTreeSet;

use super::work::RunWork;
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{options::ALLOW, some_of},
    placement::{Consent, Forecast, tolerates_key},
    snapshot::{Node, NodeTaint, Pod},
    undo::holds::KEEP_OUT,
};

/// Whether a pod that is to leave this node must not end up on spot.
pub(super) fn is_on_demand(pod: &Pod, node: &Node, consent: Consent<'_>) -> bool {
    !node.is_spot() && !consent.allows(codes::LANDS_ON_SPOT, pod)
}

/// The spot nodes outside the targets.
pub(super) fn spot_nodes<'a>(snapshot: &'a Snapshot, work: &RunWork) -> Vec<&'a Node> {
    let is_outside = |node: &&Node| node.is_spot() && !snapshot.is_in_pools(node, &work.targets);
    snapshot.nodes.iter().filter(is_outside).collect()
}

/// Those of the [`spot_nodes`] that these on-demand pods could land on, and must not.
pub(super) fn nodes<'a>(spot: &[&'a Node], pods: &[&Pod]) -> Vec<&'a Node> {
    let is_closed = |taint: &NodeTaint| {
        // Kubernetes' own taints come and go.
        taint.effect != "PreferNoSchedule"
            && taint.key != KEEP_OUT
            && !taint.key.starts_with("node.kubernetes.io/")
            && !pods.iter().any(|pod| tolerates_key(&pod.spec.tolerations, &taint.key))
    };
    let is_open = |node: &&Node| !pods.is_empty() && !node.spec.taints.iter().any(is_closed);
    spot.iter().copied().filter(is_open).collect()
}

/// The snapshot as it will be once those nodes are tainted.
pub(super) fn tainted(snapshot: &Snapshot, nodes: &[&Node]) -> Snapshot {
    let names: BTreeSet<_> = nodes.iter().map(|node| node.name()).collect();
    let mut tainted = snapshot.clone();
    for node in tainted.nodes.iter_mut().filter(|node| names.contains(node.name())) {
        let taint = NodeTaint::new(KEEP_OUT, "", "NoSchedule");
        node.spec.taints = node.spec.taints.iter().cloned().chain([taint]).collect();
    }
    tainted
}

pub(super) fn finding(pools: &[String]) -> Option<Finding> {
    let message = format!(
        "{} is tainted for the run, so that no on-demand pod lands on spot",
        some_of(pools)
    );
    let help = format!("to let them go there, pass {}", ALLOW.with(codes::LANDS_ON_SPOT));
    (!pools.is_empty()).then(|| Finding::info(codes::LANDS_ON_SPOT, message).with_help(help))
}

/// Adds the forecast for the pods that may go to spot, which move once the taints are lifted.
pub(super) fn join(forecast: &mut Forecast, later: Forecast) {
    forecast.moves.extend(later.moves);
    forecast.expectations.extend(later.expectations);
    forecast.awaited.extend(later.awaited);
    forecast.added.extend(later.added);
    for growth in later.growth {
        match forecast.growth.iter_mut().find(|known| known.pool == growth.pool) {
            Some(known) => known.nodes += growth.nodes,
            None => forecast.growth.push(growth),
        }
    }
    for finding in later.findings {
        if !forecast.findings.contains(&finding) {
            forecast.findings.push(finding);
        }
    }
}
