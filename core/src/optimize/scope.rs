//! The nodes to replace, and the pods that need a place.

use std::collections::BTreeMap;

use super::{hardware::Hardware, request::OptimizeRequest};
use crate::{
    Error, Result, Snapshot, Text, codes,
    cost::{Bill, Rates, provider_of},
    demand::{CpuAndMemory, Demand, Dormant, dormant},
    node_groups::Groups,
    packing::{Size, size_of},
    placement::{Daemons, NodeId, PodId, Simulation},
    snapshot::{Node, Pod, autoscaler::GroupStatus},
};

pub(super) struct Scope<'a> {
    pub snapshot: &'a Snapshot,
    pub request: &'a OptimizeRequest,
    pub rates: &'a Rates,
    /// Today's bill, for the whole cluster.
    pub bill: Bill<'a>,
    pub demand: Demand,
    pub daemons: Daemons<'a>,
    groups: Groups,
    pub nodes: Vec<NodeId>,
    pub pods: Vec<ScopedPod>,
    /// Those that a plan has been found unable to move.
    pub blocked: Staying,
    /// The zones that a plan has found for the pods that must mind their old pod while they are surged.
    pub surge_zones: BTreeMap<PodId, String>,
    /// The workloads that have no pod now, each with one that it will have.
    pub dormant: Vec<(String, PodId)>,
    /// Those pods, and the replacements that differ from their pods. The simulation numbers them
    /// after the snapshot's pods.
    pub extra_pods: Vec<Pod>,
    /// Whether the snapshot has requests that the cluster's pods are yet to be given.
    pub awaits_edits: bool,
}

#[derive(Clone, Copy)]
pub(super) struct ScopedPod {
    pub id: PodId,
    pub replacement: PodId,
    pub node: NodeId,
}

/// Why a pod has to stay where it is.
#[derive(Clone, Debug)]
pub(super) enum Reason {
    NoTypeFits(String),
    /// A plan would have the errors of these codes, and give this help.
    Refused(String, Option<Text>),
    Other(String),
}

pub(super) type Staying = Vec<(ScopedPod, Reason)>;

impl<'a> Scope<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        request: &'a OptimizeRequest,
        rates: &'a Rates,
    ) -> Result<Self> {
        let groups = Groups::of(snapshot);
        let nodes = select_nodes(snapshot, &groups, &request.pools)?;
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
        let mut extra_pods = Vec::new();
        for (replacement, pod) in snapshot
            .replacements(pods.iter().map(|pod| &snapshot.pods[pod.id]))
            .into_iter()
            .zip(&mut pods)
        {
            if let Some(replacement) = replacement {
                pod.replacement = snapshot.pods.len() + extra_pods.len();
                extra_pods.push(replacement);
            }
        }
        let number = |Dormant { workload, pod }| {
            extra_pods.push(pod);
            (workload, snapshot.pods.len() + extra_pods.len() - 1)
        };
        let dormant = dormant(snapshot).into_iter().map(number).collect();
        Ok(Self {
            snapshot,
            request,
            rates,
            bill: Bill::of(snapshot, rates),
            demand: Demand::of(snapshot),
            daemons: Daemons::of(snapshot),
            groups,
            nodes,
            pods,
            blocked: Vec::new(),
            surge_zones: BTreeMap::new(),
            dormant,
            extra_pods,
            awaits_edits: false,
        })
    }

    fn usable_share(&self) -> f64 {
        1.0 - self.request.headroom_percent() / 100.0
    }

    /// What pods are given on a node that has so much free.
    pub fn room_in(&self, free: &Size, daemons_excess: &CpuAndMemory) -> Size {
        [free[0] - daemons_excess[0], free[1] - daemons_excess[1], free[2]]
            .map(|amount| (amount * self.usable_share()).floor())
    }

    /// The room that a pod is given.
    pub fn size(&self, pod: &ScopedPod, simulation: &Simulation<'_>) -> Size {
        let mut size = size_of(&simulation.profile(pod.replacement).requests);
        let need = self.demand.need(pod.id);
        // A share of unrequested room is headroom itself, and gets no more on top.
        let scale = if need.is_measured { 1.0 } else { self.usable_share() };
        for at in (0..2).filter(|&at| need.excess()[at] > 0.0) {
            size[at] = size[at].max((need.planned[at] * scale).floor());
        }
        size
    }

    /// The most of each resource that any of these pods is given.
    pub fn largest(&self, pods: &[ScopedPod], simulation: &Simulation<'_>) -> Size {
        let sizes = pods.iter().map(|pod| self.size(pod, simulation));
        sizes.fold([0.0; 3], |most, size| std::array::from_fn(|at| most[at].max(size[at])))
    }

    /// The fewest and the most nodes that a pool may have, where that is known.
    pub fn limits_of(&self, pool: &str) -> (Option<usize>, Option<usize>) {
        let described = self.snapshot.described_pool(pool);
        let listed = |size: fn(&GroupStatus) -> Option<u32>| {
            let sizes: Option<Vec<_>> =
                self.groups.of_pool(pool).map(|group| size(&group.status)).collect();
            sizes?.into_iter().reduce(u32::saturating_add)
        };
        let least = described.and_then(|it| it.min_size).or_else(|| listed(|it| it.min_size));
        let most = described.and_then(|it| it.max_size).or_else(|| listed(|it| it.max_size));
        (least.map(|it| it as usize), most.map(|it| it as usize))
    }

    pub fn pool_of(&self, node: NodeId) -> &'a str {
        self.snapshot.pool_of(&self.snapshot.nodes[node]).unwrap_or_default()
    }

    pub fn disks_hourly<'n>(&self, nodes: impl IntoIterator<Item = &'n NodeId>) -> f64 {
        nodes
            .into_iter()
            .map(|&node| Hardware::of_node(self.snapshot, &self.snapshot.nodes[node]).disks_hourly)
            .sum()
    }

    pub fn hourly(&self, node: NodeId) -> Option<f64> {
        self.rates.hourly_in_pool(&self.snapshot.nodes[node], self.pool_of(node))
    }
}

/// The nodes of these pools or, with none named, of every pool that is not known to be fixed.
fn select_nodes(snapshot: &Snapshot, groups: &Groups, pools: &[String]) -> Result<Vec<NodeId>> {
    for pool in pools {
        snapshot.nodes_of(pool)?;
    }
    let group_of = groups.by_node(snapshot);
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
