//! Each pool at a glance: the nodes that share a pool label, and the autoscaler's groups for them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

pub use crate::node_groups::GroupSource;
use crate::{
    Finding, Quantity, Result, Snapshot,
    apimachinery::resources::{CPU, MEMORY, Resources},
    codes,
    node_groups::Groups,
    priorities::pool_priorities,
    snapshot::{DescribedPool, Kind, NodePool},
};

/// A cluster's pools.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolReport {
    /// Sorted by name. Nodes with no pool label come first, under a null name.
    pub pools: Vec<Pool>,
    /// What the input leaves unknown.
    pub findings: Vec<Finding>,
}

/// One pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pool {
    /// The value of its nodes' pool label.
    pub name: Option<String>,
    /// Its nodes. A pool that only the autoscaler's status, a NodePool or a description tells of has none.
    pub nodes: Vec<PoolNode>,
    /// How many are cordoned.
    pub cordoned: usize,
    /// How many are spot or preemptible.
    pub spot: usize,
    /// Its CPU.
    pub cpu: Load,
    /// Its memory.
    pub memory: Load,
    /// The ids of the autoscaler's groups for it, as far as they are known.
    pub groups: Vec<String>,
    /// The highest priority that one of its groups has.
    pub priority: Option<i64>,
}

/// One node of a [`Pool`].
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolNode {
    /// The node's name.
    pub name: String,
    /// Whether it is cordoned.
    pub cordoned: bool,
    /// Whether it is spot or preemptible.
    pub spot: bool,
    /// How many unfinished pods it has.
    pub pods: usize,
    /// Its CPU.
    pub cpu: Load,
    /// Its memory.
    pub memory: Load,
}

/// How much of a resource pods ask for, against how much there is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Load {
    /// The pods' requests. Null if the input holds no pods, or only some.
    pub requested: Option<Quantity>,
    /// What pods may ask for.
    pub allocatable: Quantity,
    /// The one over the other.
    pub share: Option<f64>,
}

impl Load {
    fn new(requested: Option<Quantity>, allocatable: Quantity) -> Self {
        let share = requested.filter(|_| !allocatable.is_zero());
        let share = share.map(|r| (r.to_f64() / allocatable.to_f64() * 1e4).round() / 1e4);
        Self { requested, allocatable, share }
    }

    fn plus(self, other: Self) -> Self {
        let requested = other.requested.map(|more| self.requested.unwrap_or_default() + more);
        Self::new(requested, self.allocatable + other.allocatable)
    }
}

/// Describes each pool.
///
/// ```
/// let snapshot = "{kind: Node, metadata: {name: a, labels: {agentpool: blue}}}".parse()?;
/// let report = poolwright_core::pools::pools(&snapshot)?;
/// assert_eq!(report.pools[0].name.as_deref(), Some("blue"));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn pools(snapshot: &Snapshot) -> Result<PoolReport> {
    snapshot.require(Kind::Node)?;
    let mut pools = BTreeMap::<Option<&str>, Pool>::new();
    for (node, pods) in snapshot.nodes.iter().zip(snapshot.pods_by_node()) {
        let mut requests = Resources::default();
        for pod in &pods {
            requests.add(&pod.held_requests());
        }
        let [cpu, memory] = [CPU, MEMORY].map(|name| {
            let requested = snapshot.has_all_pods().then(|| requests.amount(name));
            Load::new(requested, node.status.allocatable.amount(name))
        });
        let cordoned = node.spec.unschedulable;
        let spot = node.is_spot();
        let pool = pools.entry(snapshot.pool_of(node)).or_default();
        pool.cordoned += usize::from(cordoned);
        pool.spot += usize::from(spot);
        pool.cpu = pool.cpu.plus(cpu);
        pool.memory = pool.memory.plus(memory);
        let name = node.name().into();
        pool.nodes.push(PoolNode { name, cordoned, spot, pods: pods.len(), cpu, memory });
    }
    let mut findings = Vec::from_iter(snapshot.gap(Kind::Pod, "requests are unknown"));
    findings.extend(snapshot.partial_dump());
    findings.extend(snapshot.missing_nodes());
    if pools.keys().eq([&None]) {
        let help = snapshot.unknown_pool("").help_text().cloned().unwrap_or_default();
        findings.push(Finding::warning(codes::NO_POOLS, "no node is in a pool").with_help(help));
    }
    let without_nodes = snapshot
        .node_pools
        .iter()
        .map(NodePool::name)
        .chain(snapshot.described_pools.iter().map(DescribedPool::name));
    for name in without_nodes.filter(|name| !snapshot.has_nodes_in(name)) {
        pools.entry(Some(name)).or_default();
    }
    let groups = Groups::of(snapshot);
    for group in groups.all.iter().filter(|group| group.source != GroupSource::Guessed) {
        if let Some(name) = group.pool.as_deref() {
            pools.entry(Some(name)).or_default().groups.push(group.id().into());
        }
    }
    let priorities = pool_priorities(snapshot, &groups).unwrap_or_else(|| {
        let finding =
            Finding::warning(codes::INVALID_PRIORITIES, "the autoscaler ignores the priorities");
        findings.push(finding.with_help("`poolwright priorities lint` says why"));
        BTreeMap::new()
    });
    let finish = |(name, pool): (Option<&str>, Pool)| {
        let priority = name.and_then(|name| priorities.get(name).copied());
        Pool { name: name.map(String::from), priority, ..pool }
    };
    Ok(PoolReport { pools: pools.into_iter().map(finish).collect(), findings })
}
