//! What the nodes cost today, and who that is for.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Bill, Pricing, Rates, allocation::shares, machine::BILLED_BY_POD, monthly, rounded,
    used::used_shares,
};
use crate::{
    Error, Finding, Labels, Result, Snapshot, Text,
    apimachinery::labels::check_key,
    codes,
    diagnostics::{counted, hourly_money, money, money_for, options::PRICES, some_of},
    snapshot::{Kind, Node, Owner, Pod, find},
};

const NO_POOL: &str = "(no pool)";
const UNLABELLED: &str = "(unlabelled)";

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
    /// The value of a label on a pod or, failing that, on its namespace.
    Label,
}

/// What to ask [`cost`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CostRequest {
    /// What `rows` go by. Default: `pool`.
    pub by: CostGrouping,
    /// The key of the label, if `rows` go by one.
    pub label: Option<String>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
}

crate::setters! {
    CostRequest {
        by: value(CostGrouping),label: text,
        pricing: value(Pricing),
    }
}

/// What a cluster's nodes cost, in US dollars. Unpriced nodes are in none of the sums.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CostReport {
    /// All the priced nodes and the commitments, for an hour. Null if no node has a price.
    pub total_hourly: Option<f64>,
    /// The same for 730 hours.
    pub total_monthly: Option<f64>,
    /// The part of an hour that is paid for commitments which no node uses. It counts as idle.
    pub unused_commitments_hourly: f64,
    /// The part of an hour that pods ask for. Null if the pods or the total are unknown.
    pub requested_hourly: Option<f64>,
    /// The part of an hour that pods use, on average. Null without the history of their usage.
    pub used_hourly: Option<f64>,
    /// How many pods that history does not cover. They count as using all that they ask for.
    pub pods_without_usage: usize,
    /// The part of an hour that no pod asks for. Null if the pods or the total are unknown.
    pub idle_hourly: Option<f64>,
    /// That part, from 0 to 1.
    pub idle_share: Option<f64>,
    /// Whether a node is unpriced, so that the real total is higher.
    pub partial: bool,
    /// The total, in a sentence.
    pub headline: String,
    /// What the figures rest on, in sentences.
    pub notes: Vec<Text>,
    /// The date of the oldest rate used.
    pub rates_date: String,
    /// What `rows` go by.
    pub by: CostGrouping,
    /// The key of the label that they go by.
    pub label: Option<String>,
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
    /// The pool, node, namespace, workload or label's value.
    pub name: String,
    /// Its pods' requests, for an hour. Null if they are all on unpriced nodes.
    pub hourly: Option<f64>,
    /// The same for 730 hours.
    pub monthly: Option<f64>,
    /// The part of an hour that its pods use, on average. Null without the history of their usage.
    pub used_hourly: Option<f64>,
    /// How many pods it has.
    pub pods: usize,
    /// How many of them are on unpriced nodes.
    pub unpriced_pods: usize,
    /// A month of it in words, such as `$140`, `at least $140` or `unknown`.
    pub monthly_text: String,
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
    /// A month of it in words, such as `$140`, `at least $140` or `unknown`.
    pub monthly_text: String,
    /// The priced ones, for an hour. Null if there are none.
    pub hourly: Option<f64>,
    /// The same for 730 hours.
    pub monthly: Option<f64>,
    /// The part of an hour that no pod asks for.
    pub idle_hourly: Option<f64>,
    /// The part of an hour that its pods use, on average. Null without the history of their usage.
    pub used_hourly: Option<f64>,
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
    /// An hour of it, with its share of the commitments that it uses. Null if it is unpriced.
    pub hourly: Option<f64>,
    /// The same for 730 hours.
    pub monthly: Option<f64>,
    /// The part of an hour that no pod asks for.
    pub idle_hourly: Option<f64>,
    /// The part of an hour that its pods use, on average. Null without the history of their usage.
    pub used_hourly: Option<f64>,
}

/// Prices each node, and shares that out by the requests of its pods.
///
/// ```
/// let snapshot = "{kind: Node, metadata: {name: a, labels: {
///     node.kubernetes.io/instance-type: m7i.xlarge, topology.kubernetes.io/region: us-east-1}}}"
///     .parse()?;
/// let report = poolwright_core::cost::cost(&snapshot, &Default::default())?;
/// assert_eq!(report.total_hourly, Some(0.2016));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn cost(snapshot: &Snapshot, request: &CostRequest) -> Result<CostReport> {
    snapshot.require(Kind::Node)?;
    let label = request.label_key()?;
    if !matches!(request.by, CostGrouping::Pool | CostGrouping::Node) {
        snapshot.require(Kind::Pod)?;
    }
    let rates = Rates::new(&request.pricing)?;
    let bill = Bill::of(snapshot, &rates);
    let (total, (prices, unused)) = (bill.known_hourly(), bill.shares(snapshot));
    let (mut nodes, mut pods_without_usage) = (Vec::new(), 0);
    let mut rows = FxHashMap::<RowKey<'_>, RowSum>::default();
    let mut reasons = BTreeMap::<String, Vec<String>>::new();
    for ((node, pods), hourly) in snapshot.nodes.iter().zip(snapshot.pods_by_node()).zip(prices) {
        let pool = snapshot.pool_of(node);
        if hourly.is_none()
            && !node.is_autopilot()
            && let Err(reason) = rates.node(node, pool)
        {
            reasons.entry(reason).or_default().push(node.name().into());
        }
        let shares =
            shares(node, &Vec::from_iter(pods.iter().map(|pod| node.requested_by(pod))), &rates);
        let used = snapshot.has_usage_history().then(|| used_shares(snapshot, node, &pods, &rates));
        pods_without_usage += used.iter().flatten().filter(|(_, is_known)| !is_known).count();
        for (at, (pod, share)) in pods.iter().zip(&shares).enumerate() {
            let key = match request.by {
                CostGrouping::Pool => RowKey::named(pool.unwrap_or(NO_POOL)),
                CostGrouping::Node => RowKey::named(node.name()),
                CostGrouping::Namespace => RowKey::named(pod.metadata.namespace()),
                CostGrouping::Label => RowKey::named(label_of(snapshot, pod, label)),
                CostGrouping::Workload => {
                    let Owner { kind, namespace, name } = snapshot.owner_of(pod);
                    RowKey { kind, namespace, name }
                }
            };
            let row = rows.entry(key).or_default();
            row.hourly += hourly.unwrap_or(0.0) * share;
            row.used =
                plus(row.used, hourly.zip(used.as_ref()).map(|(hourly, used)| hourly * used[at].0));
            row.pods += 1;
            row.unpriced_pods += usize::from(hourly.is_none());
        }
        let idle = snapshot.has_all_pods().then(|| (1.0 - shares.iter().sum::<f64>()).max(0.0));
        let used = used.map(|shares| shares.iter().map(|(share, _)| share).sum());
        nodes.push(NodeCost::new(node, pool, hourly, idle, used));
    }

    let mut rows: Vec<_> = rows.iter().map(|(key, sum)| CostRow::new(key, sum)).collect();
    rows.sort_by(|a, b| {
        b.hourly.unwrap_or(-1.0).total_cmp(&a.hourly.unwrap_or(-1.0)).then(a.name.cmp(&b.name))
    });
    let idle = nodes.iter().filter_map(|node| node.idle_hourly).sum::<f64>();
    let idle = (snapshot.has_all_pods() && total.is_some()).then_some(idle + unused);
    let unpriced: Vec<_> =
        nodes.iter().filter(|n| n.hourly.is_none()).map(|n| n.name.clone()).collect();
    let mut findings = Vec::from_iter(snapshot.gap(Kind::Pod, "the idle share is unknown"));
    findings.extend(snapshot.partial_dump());
    findings.extend(snapshot.missing_nodes());
    findings.extend(snapshot.unapplied_manifests());
    if request.by == CostGrouping::Label {
        findings.extend(snapshot.gap(Kind::Namespace, "their labels are not used"));
    }
    findings.extend(reasons.iter().map(|(why, names)| unpriced_finding("node", why, names)));
    if snapshot
        .nodes
        .iter()
        .zip(&nodes)
        .any(|(node, it)| node.is_autopilot() && it.hourly.is_none())
    {
        findings.extend(autopilot_nodes(snapshot));
    }
    findings.extend(rates.unused(snapshot, &bill));
    let idle_share = idle.zip(total.filter(|it| *it > 0.0)).map(|(idle, all)| rounded(idle / all));
    let requested = total.zip(idle).map(|(all, idle)| rounded((all - idle).max(0.0)));
    let used = nodes
        .iter()
        .map(|node| node.used_hourly)
        .fold(None, plus)
        .map(rounded)
        .filter(|_| idle.is_some());
    let of_usage = used
        .zip(requested)
        .zip(idle)
        .map(|((used, requested), idle)| usage_note([used, requested, idle], pods_without_usage));
    Ok(CostReport {
        headline: headline(total, idle_share, unpriced.len()),
        notes: of_usage.into_iter().chain(bill.notes()).collect(),
        requested_hourly: requested,
        used_hourly: used,
        pods_without_usage,
        label: request.label.clone(),
        total_hourly: total,
        total_monthly: total.map(monthly),
        unused_commitments_hourly: unused,
        idle_hourly: idle.map(rounded),
        idle_share,
        partial: !unpriced.is_empty(),
        rates_date: bill.rates_date(),
        by: request.by,
        rows,
        pools: pools(&nodes),
        nodes,
        unpriced,
        findings,
    })
}

impl CostRequest {
    /// Empty unless the rows go by a label.
    fn label_key(&self) -> Result<&str> {
        let problem = match (self.by, self.label.as_deref()) {
            (CostGrouping::Label, Some(key)) => match check_key(key) {
                Ok(()) => return Ok(key),
                Err(reason) => format!("bad label: {reason}"),
            },
            (CostGrouping::Label, None) => "no label is named to share the cost out by".into(),
            (_, Some(_)) => "a label is named, but the cost is not shared out by label".into(),
            (_, None) => return Ok(""),
        };
        Err(Error::input(codes::INVALID_ARGUMENT, problem)
            .with_help("go by label, and give a key such as `team`"))
    }
}

fn label_of<'a>(snapshot: &'a Snapshot, pod: &'a Pod, key: &str) -> &'a str {
    let value = |labels: &'a Labels| labels.get(key).filter(|value| !value.is_empty());
    let of_namespace = || value(&find(&snapshot.namespaces, "", pod.namespace())?.metadata.labels);
    value(pod.labels()).or_else(of_namespace).unwrap_or(UNLABELLED)
}

fn headline(hourly: Option<f64>, idle_share: Option<f64>, unpriced: usize) -> String {
    let Some(hourly) = hourly else { return "Total: unknown, as every node is unpriced".into() };
    let idle =
        idle_share.map(|share| format!(", {:.0}% of it idle", share * 100.0)).unwrap_or_default();
    let total =
        format!("{} an hour, {} a month{idle}", hourly_money(hourly), money(monthly(hourly)));
    match unpriced {
        0 => format!("Total: {total}"),
        _ => format!("Partial total, without {}: {total}", counted(unpriced, "unpriced node")),
    }
}

fn usage_note(hourly: [f64; 3], unknown: usize) -> Text {
    let [used, requested, idle] = hourly.map(|it| money(monthly(it)));
    let mut note = format!(
        "A month of it is {requested} requested and {idle} idle, and the pods use {used} on average."
    );
    if unknown > 0 {
        note += &format!(
            " With no history, all that is requested counts as used for {}.",
            counted(unknown, "pod")
        );
    }
    note.into()
}

/// Null only while nothing is known.
fn plus(sum: Option<f64>, more: Option<f64>) -> Option<f64> {
    more.map(|more| sum.unwrap_or(0.0) + more).or(sum)
}

pub(crate) fn unpriced_finding(noun: &str, why: &str, names: &[String]) -> Finding {
    let message =
        format!("{} unpriced, with {why}: {}", counted(names.len(), noun), some_of(names));
    let help = format!("give the missing rate with {PRICES}");
    Finding::warning(codes::UNPRICED, message).with_help(help)
}

/// The warning for a snapshot's Autopilot nodes, if it has any.
pub(crate) fn autopilot_nodes(snapshot: &Snapshot) -> Option<Finding> {
    let nodes = snapshot.nodes.iter().filter(|node| node.is_autopilot());
    let names: Vec<_> = nodes.map(|node| node.name().to_owned()).collect();
    let help = "`poolwright cost autopilot` prices the pods";
    (!names.is_empty()).then(|| unpriced_finding("node", BILLED_BY_POD, &names).with_help(help))
}

fn pools(nodes: &[NodeCost]) -> Vec<PoolCost> {
    let plus = |sum, more| plus(sum, more).map(rounded);
    let mut pools = BTreeMap::<&str, PoolCost>::new();
    for node in nodes {
        let pool = pools.entry(node.pool.as_deref().unwrap_or(NO_POOL)).or_default();
        pool.nodes += 1;
        pool.unpriced += usize::from(node.hourly.is_none());
        pool.hourly = plus(pool.hourly, node.hourly);
        pool.idle_hourly = plus(pool.idle_hourly, node.idle_hourly);
        pool.used_hourly = plus(pool.used_hourly, node.used_hourly);
    }
    let finish = |(name, pool): (&str, PoolCost)| PoolCost {
        name: name.into(),
        monthly: pool.hourly.map(monthly),
        monthly_text: money_for(
            monthly(pool.hourly.unwrap_or_default()),
            pool.nodes,
            pool.unpriced,
        ),
        ..pool
    };
    pools.into_iter().map(finish).collect()
}

/// What a row's pods have in common. Only a workload has a kind and a namespace.
#[derive(PartialEq, Eq, Hash)]
struct RowKey<'a> {
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> RowKey<'a> {
    fn named(name: &'a str) -> Self {
        Self { kind: "", namespace: "", name }
    }
}

#[derive(Default)]
struct RowSum {
    hourly: f64,
    used: Option<f64>,
    pods: usize,
    unpriced_pods: usize,
}

impl CostRow {
    fn new(key: &RowKey<'_>, sum: &RowSum) -> Self {
        let RowKey { kind, namespace, name } = *key;
        let RowSum { hourly, used, pods, unpriced_pods } = *sum;
        let name = if kind.is_empty() { name.into() } else { format!("{kind} {namespace}/{name}") };
        let monthly_text = money_for(monthly(hourly), pods, unpriced_pods);
        let hourly = (unpriced_pods < pods).then_some(hourly);
        Self {
            name,
            monthly_text,
            hourly: hourly.map(rounded),
            monthly: hourly.map(monthly),
            used_hourly: used.map(rounded),
            pods,
            unpriced_pods,
        }
    }
}

impl NodeCost {
    fn new(
        node: &Node,
        pool: Option<&str>,
        hourly: Option<f64>,
        idle_share: Option<f64>,
        used_share: Option<f64>,
    ) -> Self {
        Self {
            name: node.name().into(),
            pool: pool.map(String::from),
            machine_type: node.machine_type().map(String::from),
            region: node.region().map(String::from),
            spot: node.is_spot(),
            accelerator: node.accelerator().map(String::from),
            gpus: node.gpus().unwrap_or(0.0) as u32,
            hourly: hourly.map(rounded),
            monthly: hourly.map(monthly),
            idle_hourly: hourly.zip(idle_share).map(|(hourly, share)| rounded(hourly * share)),
            used_hourly: hourly.zip(used_share).map(|(hourly, share)| rounded(hourly * share)),
        }
    }
}
