//! The on-demand nodes, and what rules each out before any pod is placed.

use std::time::Duration;

use crate::{
    Finding, Snapshot,
    apimachinery::resources::{CPU, MEMORY},
    codes,
    cost::Rates,
    diagnostics::options::ALLOW,
    format_duration,
    migration::{caller::Caller, spot_guard::SpotGuard, work::RunWork},
    snapshot::{Node, Pod},
    undo::holds::{PAUSES, without_holds},
};

pub(super) struct Candidate<'a> {
    pub node: &'a Node,
    /// The index of its group among the autoscaler's.
    pub group: Option<usize>,
    /// The live pods that have to leave it.
    pub pods: Vec<&'a Pod>,
    /// Whether the caller runs on it.
    pub is_own: bool,
}

impl Candidate<'_> {
    /// What the node costs for each core that its pods ask for, counting 4 GB as a core.
    pub fn price_of_a_core(&self, snapshot: &Snapshot, rates: &Rates) -> f64 {
        let cores =
            |pod: &&Pod| pod.requests(CPU).to_f64().max(pod.requests(MEMORY).to_f64() / 4e9);
        let hourly =
            rates.hourly_in_pool(self.node, snapshot.pool_of(self.node).unwrap_or_default());
        hourly.unwrap_or_default() / self.pods.iter().map(cores).sum::<f64>().max(0.001)
    }

    /// Why the node would still be there once it is empty, or is somebody else's business.
    pub fn reason_to_keep(&self, snapshot: &Snapshot) -> Option<Finding> {
        let node = self.node;
        let bare = without_holds(node);
        let annotations = &bare.as_ref().unwrap_or(node).metadata.annotations;
        let message = if node.is_being_emptied() {
            "it is cordoned, or is being removed".into()
        } else if node.is_down() {
            "it is not Ready".into()
        } else if let Some(key) = PAUSES.iter().find(|key| annotations.get(key) == Some("true")) {
            format!("it has the annotation `{key}: \"true\"`")
        } else if snapshot.autoscaler.groups.is_some()
            && self.group.is_none()
            && !node.is_karpenter()
        {
            "it is in none of the autoscaler's groups, so nothing would remove it".into()
        } else if snapshot.node_pool_of(node).is_some_and(|pool| pool.spec.replicas.is_some()) {
            "its NodePool is static, so nothing would remove it".into()
        } else {
            return None;
        };
        Some(Finding::info(codes::NODE_KEPT, message))
    }

    /// Why one of its pods may not go to spot.
    pub fn reason_to_stay(
        &self,
        work: &RunWork,
        caller: &Caller,
        guard: &SpotGuard,
    ) -> Option<Finding> {
        self.pods.iter().find_map(|pod| {
            let owner = pod.owner();
            let is_own = work.scope.is_own(pod);
            // A controller evicts its own pod afterwards, and a Job's ends.
            if is_own && (caller.controller.is_some() || pod.runs_to_completion()) {
                return None;
            }
            if is_own || work.scope.is_excluded(pod) {
                let message = format!("{owner} is excluded, or is where this runs");
                return Some(Finding::info(codes::CANNOT_EMPTY, message));
            }
            let message = format!("{owner} should stay on demand, as {}", guard.objection(pod)?);
            let waiver = format!("{}={}/{}", codes::LANDS_ON_SPOT, owner.namespace, owner.name);
            let help = format!("if it can stand spot after all, pass {}", ALLOW.with(waiver));
            Some(Finding::info(codes::NEEDS_ON_DEMAND, message).with_help(help))
        })
    }

    /// Why it is too soon.
    pub fn reason_to_wait(
        &self,
        snapshot: &Snapshot,
        caller: &Caller,
        min_age: Duration,
    ) -> Option<Finding> {
        let created = self.node.metadata.creation_timestamp;
        let resting = caller.controller.as_ref().and_then(|it| it.resting.get(self.node.name()));
        let message = match resting {
            Some(reason) => reason.clone(),
            None if !min_age.is_zero() && created?.after(min_age) > snapshot.time() => {
                format!("it is less than {} old", format_duration(min_age))
            }
            None => return None,
        };
        Some(Finding::info(codes::LEFT_FOR_LATER, message))
    }
}

/// The on-demand nodes that a scaler may have added.
pub(super) fn of<'a>(
    snapshot: &'a Snapshot,
    work: &RunWork,
    caller: &Caller,
    group_of: &[Option<usize>],
) -> Vec<Candidate<'a>> {
    let nodes = snapshot.nodes.iter().zip(snapshot.pods_by_node()).zip(group_of);
    let candidate = |((node, mut pods), &group): ((&'a Node, Vec<&'a Pod>), _)| {
        pods.retain(|pod| pod.is_live() && pod.is_drainable());
        let is_own = caller.own_node.as_deref() == Some(node.name())
            || pods.iter().any(|pod| work.scope.is_own(pod));
        Candidate { node, group, pods, is_own }
    };
    nodes
        .map(candidate)
        .filter(|it| !it.node.is_spot() && it.node.unscaled_role().is_none())
        .collect()
}
