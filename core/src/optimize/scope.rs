//! The nodes to replace, and the pods that need a place.

use super::request::OptimizeRequest;
use crate::{
    Error, Result, Snapshot, codes,
    cost::{Rates, provider_of},
    node_groups::Groups,
    placement::{Daemons, NodeId, PodId},
    snapshot::{Node, Pod},
};

pub(super) struct Scope<'a> {
    pub snapshot: &'a Snapshot,
    pub request: &'a OptimizeRequest,
    pub rates: &'a Rates,
    pub daemons: Daemons<'a>,
    pub nodes: Vec<NodeId>,
    pub pods: Vec<ScopedPod>,
    /// The replacements that differ from their pods. The simulation numbers them after the snapshot's pods.
    pub replacements: Vec<Pod>,
}

#[derive(Clone, Copy)]
pub(super) struct ScopedPod {
    pub id: PodId,
    pub replacement: PodId,
    pub node: NodeId,
}

impl<'a> Scope<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        request: &'a OptimizeRequest,
        rates: &'a Rates,
    ) -> Result<Self> {
        let nodes = select_nodes(snapshot, &request.pools)?;
        for node in nodes.iter().map(|&id| &snapshot.nodes[id]) {
            check_region(node)?;
        }

        let by_name: rustc_hash::FxHashMap<_, _> =
            nodes.iter().map(|&id| (snapshot.nodes[id].name(), id)).collect();
        let movable =
            snapshot.pods.iter().enumerate().filter(|(_, pod)| pod.is_live() && pod.is_drainable());
        let scoped = |(id, pod): (PodId, &Pod)| {
            Some(ScopedPod { id, replacement: id, node: *by_name.get(pod.node_name.as_str())? })
        };
        let mut pods: Vec<_> = movable.filter_map(scoped).collect();
        let mut replacements = Vec::new();
        for (replacement, pod) in snapshot
            .replacements(pods.iter().map(|pod| &snapshot.pods[pod.id]))
            .into_iter()
            .zip(&mut pods)
        {
            if let Some(replacement) = replacement {
                pod.replacement = snapshot.pods.len() + replacements.len();
                replacements.push(replacement);
            }
        }
        Ok(Self {
            snapshot,
            request,
            rates,
            daemons: Daemons::of(snapshot),
            nodes,
            pods,
            replacements,
        })
    }

    pub fn pool_of(&self, node: NodeId) -> &'a str {
        self.snapshot.pool_of(&self.snapshot.nodes[node]).unwrap_or_default()
    }

    pub fn hourly(&self, node: NodeId) -> Option<f64> {
        self.rates.hourly_in_pool(&self.snapshot.nodes[node], self.pool_of(node))
    }
}

/// The nodes of these pools or, with none named, of every pool that is not known to be fixed.
fn select_nodes(snapshot: &Snapshot, pools: &[String]) -> Result<Vec<NodeId>> {
    for pool in pools {
        snapshot.nodes_of(pool)?;
    }
    let group_of = Groups::of(snapshot).by_node(snapshot);
    let is_autoscaled = |id: NodeId, node: &Node| {
        let is_described_as_fixed =
            |pool| snapshot.described_pool(pool).is_some_and(|it| !it.is_autoscaled);
        let is_listed =
            snapshot.autoscaler.groups.is_none() || group_of[id].is_some() || node.is_karpenter();
        is_listed && snapshot.pool_of(node).is_some_and(|pool| !is_described_as_fixed(pool))
    };
    let is_wanted = |&(id, node): &(NodeId, &Node)| {
        let is_named = if pools.is_empty() {
            is_autoscaled(id, node)
        } else {
            snapshot.is_in_pools(node, pools)
        };
        is_named && node.unscaled_role().is_none() && !node.is_autopilot()
    };
    let nodes: Vec<_> =
        snapshot.nodes.iter().enumerate().filter(is_wanted).map(|(id, _)| id).collect();
    if !nodes.is_empty() {
        return Ok(nodes);
    }
    let help = match snapshot.nodes.iter().any(Node::is_autopilot) {
        true => "Autopilot chooses its own nodes, and bills by pod".into(),
        false if snapshot.pool_names().is_empty() => {
            snapshot.unknown_pool("").help_text().cloned().unwrap_or_default()
        }
        false => "name the pools; `poolwright pools` lists them".into(),
    };
    Err(Error::input(codes::UNKNOWN_POOL, "there is no autoscaled pool of workers to optimize")
        .with_help(help))
}

fn check_region(node: &Node) -> Result<()> {
    let Some(region) = node.region() else {
        let message = format!(
            "the node {} has no region label, so the machine types on offer are unknown",
            node.name()
        );
        return Err(Error::input(codes::UNKNOWN_REGION, message)
            .with_help("name only pools that are on Google Cloud, AWS or Azure"));
    };
    provider_of(region, None)
        .map(drop)
        .map_err(|error| error.about(format_args!("the node {}", node.name())))
}
