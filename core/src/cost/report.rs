//! What the nodes cost today, and who that is for.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    GIB, Pricing, Rates,
    machine::GPU,
    monthly,
    rates::{Market, Quote},
    tidy,
};
use crate::{
    Finding, Result, Snapshot,
    apimachinery::resources::{CPU, MEMORY},
    codes,
    diagnostics::{counted, options::PRICES, some_of},
    snapshot::{Kind, Node, Pod},
};

/// A node's price is split between its resources as if they cost this much an hour: Compute
/// Engine's N1 rates. A GPU weighs its own list rate where that is known.
const NOMINAL_VCPU: f64 = 0.031611;
const NOMINAL_GIB: f64 = 0.004237;
const NOMINAL_GPU: f64 = 1.0;
const NO_POOL: &str = "(no pool)";

/// What to share the cost out by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CostGrouping {
    /// The pool of a pod's node.
    #[default]
    Pool,
    /// A pod's node.
    Node,
    /// A pod's namespace.
    Namespace,
    /// A pod's Deployment, StatefulSet or other owner.
    Workload,
}

/// What to ask [`cost`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CostRequest {
    /// What `rows` go by. Default: `pool`.
    pub by: CostGrouping,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
}

/// What a cluster's nodes cost, in US dollars. Unpriced nodes are in none of the sums.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CostReport {
    /// All the priced nodes, for an hour.
    pub total_hourly: f64,
    /// The same for 730 hours.
    pub total_monthly: f64,
    /// The part of an hour that no pod asks for. Null if the input holds no pods.
    pub idle_hourly: Option<f64>,
    /// That part, from 0 to 1.
    pub idle_share: Option<f64>,
    /// Whether a node is unpriced, so that the real total is higher.
    pub partial: bool,
    /// The date of the oldest rate used.
    pub rates_date: String,
    /// What `rows` go by.
    pub by: CostGrouping,
    /// What the pods ask for, the dearest first. With `idle_hourly`, these add up to the total.
    pub rows: Vec<CostRow>,
    /// Each pool, sorted by name.
    pub pools: Vec<PoolCost>,
    /// Each node, sorted by name.
    pub nodes: Vec<NodeCost>,
    /// The names of the nodes that have no price.
    pub unpriced: Vec<String>,
    /// Why they have none, and what else is unknown.
    pub findings: Vec<Finding>,
}

/// One group's share of the nodes' cost.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CostRow {
    /// The pool, node, namespace or workload.
    pub name: String,
    /// Its pods' requests, for an hour. Null if they are all on unpriced nodes.
    pub hourly: Option<f64>,
    /// The same for 730 hours.
    pub monthly: Option<f64>,
    /// How many pods it has.
    pub pods: usize,
    /// How many of them are on unpriced nodes.
    pub unpriced_pods: usize,
}

/// What one pool's nodes cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolCost {
    /// Its name, or `(no pool)`.
    pub name: String,
    /// How many nodes it has.
    pub nodes: usize,
    /// How many of them are unpriced.
    pub unpriced: usize,
    /// The priced ones, for an hour. Null if there are none.
    pub hourly: Option<f64>,
    /// The same for 730 hours.
    pub monthly: Option<f64>,
    /// The part of an hour that no pod asks for.
    pub idle_hourly: Option<f64>,
}

/// What one node is, and what it costs.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeCost {
    /// The node's name.
    pub name: String,
    /// Its pool.
    pub pool: Option<String>,
    /// Its machine type.
    pub machine_type: Option<String>,
    /// Its region.
    pub region: Option<String>,
    /// Whether it is spot or preemptible.
    pub spot: bool,
    /// The model of its GPUs or TPUs.
    pub accelerator: Option<String>,
    /// How many GPUs it has.
    pub gpus: u32,
    /// An hour of it. Null if it is unpriced.
    pub hourly: Option<f64>,
    /// The same for 730 hours.
    pub monthly: Option<f64>,
    /// The part of an hour that no pod asks for.
    pub idle_hourly: Option<f64>,
}

/// Prices each node, and shares that out by the requests of its pods.
///
/// ```
/// let snapshot = "{kind: Node, metadata: {name: a, labels: {
///     node.kubernetes.io/instance-type: m7i.xlarge, topology.kubernetes.io/region: us-east-1}}}"
///     .parse()?;
/// assert_eq!(poolwright_core::cost::cost(&snapshot, &Default::default())?.total_hourly, 0.2016);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn cost(snapshot: &Snapshot, request: &CostRequest) -> Result<CostReport> {
    snapshot.require(Kind::Node)?;
    if matches!(request.by, CostGrouping::Namespace | CostGrouping::Workload) {
        snapshot.require(Kind::Pod)?;
    }
    let rates = Rates::new(&request.pricing)?;
    let (mut total, mut nodes) = (Quote::default(), Vec::new());
    let mut rows = FxHashMap::<[&str; 3], (f64, usize, usize)>::default();
    let mut reasons = BTreeMap::<String, Vec<String>>::new();
    for (node, pods) in snapshot.nodes.iter().zip(snapshot.pods_by_node()) {
        let pool = snapshot.pool_of(node);
        let quote = rates.node(node, pool);
        let quote =
            quote.map_err(|why| reasons.entry(why).or_default().push(node.name().into())).ok();
        total = total + quote.unwrap_or_default();
        let (hourly, shares) = (quote.map(|quote| quote.hourly), shares(node, &pods, &rates));
        for (pod, share) in pods.iter().zip(&shares) {
            let key = match request.by {
                CostGrouping::Pool => ["", "", pool.unwrap_or(NO_POOL)],
                CostGrouping::Node => ["", "", node.name()],
                CostGrouping::Namespace => ["", "", pod.metadata.namespace()],
                CostGrouping::Workload => {
                    let owner = snapshot.owner_of(pod);
                    [owner.kind, owner.namespace, owner.name]
                }
            };
            let row = rows.entry(key).or_default();
            *row = (
                row.0 + hourly.unwrap_or(0.0) * share,
                row.1 + 1,
                row.2 + usize::from(hourly.is_none()),
            );
        }
        let idle = snapshot.has(Kind::Pod).then(|| (1.0 - shares.iter().sum::<f64>()).max(0.0));
        nodes.push(NodeCost::new(node, pool, hourly, idle));
    }

    let mut rows: Vec<_> = rows.into_iter().map(CostRow::new).collect();
    rows.sort_by(|a, b| {
        b.hourly.unwrap_or(-1.0).total_cmp(&a.hourly.unwrap_or(-1.0)).then(a.name.cmp(&b.name))
    });
    let idle = nodes.iter().filter_map(|node| node.idle_hourly).sum::<f64>();
    let idle = snapshot.has(Kind::Pod).then_some(idle);
    let unpriced: Vec<_> =
        nodes.iter().filter(|n| n.hourly.is_none()).map(|n| n.name.clone()).collect();
    let mut findings = Vec::from_iter(snapshot.gap(Kind::Pod, "the idle share is unknown"));
    findings.extend(reasons.iter().map(|(why, names)| unpriced_finding("node", why, names)));
    findings.extend(rates.unused(snapshot));
    Ok(CostReport {
        total_hourly: tidy(total.hourly),
        total_monthly: monthly(total.hourly),
        idle_hourly: idle.map(tidy),
        idle_share: idle.filter(|_| total.hourly > 0.0).map(|idle| tidy(idle / total.hourly)),
        partial: !unpriced.is_empty(),
        rates_date: rates.date_of(total),
        by: request.by,
        rows,
        pools: pools(&nodes),
        nodes,
        unpriced,
        findings,
    })
}

pub(super) fn unpriced_finding(noun: &str, why: &str, names: &[String]) -> Finding {
    let message =
        format!("{} unpriced, with {why}: {}", counted(names.len(), noun), some_of(names));
    Finding::warning(codes::UNPRICED, message)
        .with_help(format!("give the missing rate with {PRICES}"))
}

/// Each pod's share of its node, from 0 to 1.
fn shares(node: &Node, pods: &[&Pod], rates: &Rates) -> Vec<f64> {
    let market = Market { spot: false, ..node.market() };
    let gpu = node.accelerator().and_then(|model| rates.gpu(model, market));
    let gpu = gpu.map_or(NOMINAL_GPU, |quote| quote.hourly / rates.paid_share());
    let gpus = node.gpus().filter(|_| node.size_in(GPU) > 0.0).unwrap_or(0.0);
    let weights =
        [node.size_in(CPU) * NOMINAL_VCPU, node.size_in(MEMORY) / GIB * NOMINAL_GIB, gpus * gpu];
    let requests = pods.iter().map(|pod| {
        let requests = pod.held_requests();
        [CPU, MEMORY, GPU].map(|name| requests.amount(name).to_f64().max(0.0))
    });
    shares_of(
        weights,
        [CPU, MEMORY, GPU].map(|name| node.room_in(name)),
        &requests.collect::<Vec<_>>(),
    )
}

/// Shares of a whole whose resources weigh so much and have so much room. An overcommitted
/// resource is shared among its users, so that the shares never exceed 1.
pub(super) fn shares_of(weights: [f64; 3], room: [f64; 3], requests: &[[f64; 3]]) -> Vec<f64> {
    let whole: f64 = weights.iter().sum();
    let unit: [f64; 3] = std::array::from_fn(|at| {
        let room = room[at].max(requests.iter().map(|request| request[at]).sum());
        if room > 0.0 && whole > 0.0 { weights[at] / whole / room } else { 0.0 }
    });
    requests
        .iter()
        .map(|request| request.iter().zip(unit).map(|(n, unit)| n * unit).sum())
        .collect()
}

/// A vCPU's and a GiB's nominal weights, for a machine with GPUs that cost so much.
pub(super) fn nominal_weights(vcpus: f64, memory_gib: f64, gpus: f64) -> [f64; 3] {
    [vcpus * NOMINAL_VCPU, memory_gib * NOMINAL_GIB, gpus * NOMINAL_GPU]
}

fn pools(nodes: &[NodeCost]) -> Vec<PoolCost> {
    let plus =
        |sum: Option<f64>, more: Option<f64>| more.map(|m| tidy(sum.unwrap_or(0.0) + m)).or(sum);
    let mut pools = BTreeMap::<&str, PoolCost>::new();
    for node in nodes {
        let pool = pools.entry(node.pool.as_deref().unwrap_or(NO_POOL)).or_default();
        pool.nodes += 1;
        pool.unpriced += usize::from(node.hourly.is_none());
        pool.hourly = plus(pool.hourly, node.hourly);
        pool.idle_hourly = plus(pool.idle_hourly, node.idle_hourly);
    }
    let finish = |(name, pool): (&str, PoolCost)| PoolCost {
        name: name.into(),
        monthly: pool.hourly.map(monthly),
        ..pool
    };
    pools.into_iter().map(finish).collect()
}

impl CostRow {
    fn new(
        ([kind, namespace, name], (hourly, pods, unpriced_pods)): ([&str; 3], (f64, usize, usize)),
    ) -> Self {
        let name = if kind.is_empty() { name.into() } else { format!("{kind} {namespace}/{name}") };
        let hourly = (unpriced_pods < pods).then_some(hourly);
        Self { name, hourly: hourly.map(tidy), monthly: hourly.map(monthly), pods, unpriced_pods }
    }
}

impl NodeCost {
    fn new(node: &Node, pool: Option<&str>, hourly: Option<f64>, idle_share: Option<f64>) -> Self {
        Self {
            name: node.name().into(),
            pool: pool.map(String::from),
            machine_type: node.machine_type().map(String::from),
            region: node.region().map(String::from),
            spot: node.is_spot(),
            accelerator: node.accelerator().map(String::from),
            gpus: node.gpus().unwrap_or(0.0) as u32,
            hourly: hourly.map(tidy),
            monthly: hourly.map(monthly),
            idle_hourly: hourly.zip(idle_share).map(|(hourly, share)| tidy(hourly * share)),
        }
    }
}
