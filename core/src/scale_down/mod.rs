//! Why nodes will not scale down: the cluster autoscaler's rules, followed on a snapshot.

mod annotations;
mod causes;
mod fixes;
mod floors;
mod node_rules;
mod pod_rules;
mod removal;
mod report;
mod rulings;
mod settings;
mod utilization;

use std::{collections::BTreeMap, rc::Rc};

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::report::{
    AutoscalerFlag, AutoscalerSettings, BlockerCause, BlockerFix, BlockersReport, FlagSource,
    ScaleDownNode, ScaleDownState,
};
use self::{
    causes::Reasons, floors::Floors, pod_rules::PodRules, removal::Removal, rulings::Rulings,
    settings::Settings,
};
use crate::{
    Error, Result, Snapshot, Timestamp, codes,
    cost::{
        Pricing, Rates, {self},
    },
    diagnostics::nearest,
    placement::{Budgets, Simulation},
    snapshot::{Kind, Node, Pod},
};

/// What to ask [`blockers`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BlockersRequest {
    /// The nodes or pools to report on; all if empty. The whole cluster is simulated regardless.
    pub only: Vec<String>,
    /// Autoscaler flags to assume over those in the snapshot, such as
    /// `{"skip-nodes-with-local-storage": "false"}`.
    pub flags: BTreeMap<String, String>,
    /// The time, for a dump that does not record its own. Without it, that of its newest object.
    pub now: Option<Timestamp>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
}

/// Says for each node whether the cluster autoscaler could remove it and, if not, every reason.
///
/// ```
/// use poolwright_core::{Snapshot, scale_down::{BlockersRequest, blockers}};
/// let snapshot: Snapshot = "
/// - {kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
/// - {kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}
/// - {kind: Pod, metadata: {name: debug}, spec: {nodeName: a}}"
///     .parse()?;
/// let report = blockers(&snapshot, &BlockersRequest::default())?;
/// assert_eq!(report.causes[0].held_by, "the bare Pod default/debug");
/// assert!(report.nodes[1].removable);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn blockers(snapshot: &Snapshot, request: &BlockersRequest) -> Result<BlockersReport> {
    snapshot.require(Kind::Node)?;
    request.only.iter().try_for_each(|name| check_name(snapshot, name))?;
    let rates = Rates::new(&request.pricing)?;
    let mut findings = Vec::from_iter(snapshot.gap(Kind::Pod, "every node seems empty"));
    let (settings, autoscaler) =
        Settings::read(&snapshot.autoscaler, &request.flags, &mut findings)?;
    let now = snapshot.taken_at.or(request.now).unwrap_or_else(|| snapshot.time());

    let is_seen = |pod: &Pod| {
        pod.spec.priority.is_none_or(|p| i64::from(p) >= settings.expendable_below)
            || snapshot.node(&pod.node_name).is_some_and(Node::is_karpenter)
    };
    let (simulation, budgets) = (Simulation::new(snapshot, None, &is_seen), Budgets::new(snapshot));
    let rules = PodRules { snapshot, settings: &settings, budgets: &budgets, now };
    let rulings = Rulings::new(&rules, &simulation);
    let floors = Floors::new(snapshot, &settings, now);
    findings.extend(floors.gap());
    findings.extend(rulings.gaps(snapshot));
    findings.extend(rulings.doomed(snapshot, &budgets));
    findings.extend(annotations::slips(snapshot, &settings, &rulings.samples()));
    findings.sort_by(|a, b| (a.code, &a.object, &a.message).cmp(&(b.code, &b.object, &b.message)));
    findings.dedup();

    let (shares, mut reasons) = inspect(&rules, &simulation, &rulings, &floors);
    let order = removal_order(&simulation, &rulings, &shares, &reasons);
    let keeps_departing_node = settings.keeps_departing_node();
    let (rulings, budgets) = (&rulings, &budgets);
    Removal { snapshot, simulation, rulings, budgets, floors, keeps_departing_node }
        .run(&order, &mut reasons);

    let is_wanted = |node: &Node| {
        let is_named = |name: &String| name == node.name() || snapshot.pool_of(node) == Some(name);
        request.only.is_empty() || request.only.iter().any(is_named)
    };
    let (hourly, rates_date) = rates.hourly_of_all(snapshot);
    let judged = snapshot.nodes.iter().zip(reasons).enumerate();
    let judged = judged.filter(|(_, (node, _))| is_wanted(node)).map(|(host, (node, reasons))| {
        let described = ScaleDownNode {
            name: node.name().into(),
            pool: snapshot.pool_of(node).map(String::from),
            removable: reasons.is_empty(),
            state: reasons.state(node),
            utilization: shares[host],
            monthly: hourly[host].map(cost::monthly),
            reasons: reasons.findings(),
        };
        (described, reasons)
    });
    let judged: Vec<_> = judged.collect();
    let causes = causes::group(&judged);
    let nodes: Vec<_> = judged.into_iter().map(|(node, _)| node).collect();
    let monthly = |state| {
        let nodes = nodes.iter().filter(|node| node.state == state);
        causes::to_cents(nodes.filter_map(|node| node.monthly).sum())
    };
    let (removable_monthly, held_monthly) =
        (monthly(ScaleDownState::Removable), monthly(ScaleDownState::Held));
    Ok(BlockersReport {
        autoscaler,
        nodes,
        causes,
        findings,
        removable_monthly,
        held_monthly,
        rates_date,
    })
}

fn check_name(snapshot: &Snapshot, name: &str) -> Result<()> {
    if snapshot.node(name).is_some() || snapshot.nodes_of(name).is_ok() {
        return Ok(());
    }
    let known = snapshot.pool_names().into_iter().chain(snapshot.nodes.iter().map(Node::name));
    let help = match nearest(name, known) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None => "leave it out to see every node and its pool".into(),
    };
    Err(Error::input(codes::UNKNOWN_NODE, format!("there is no node or pool {name:?}"))
        .with_help(help))
}

/// Each node's utilization, and what keeps it whatever becomes of the other nodes.
fn inspect<'a>(
    rules: &PodRules<'_, 'a>,
    simulation: &Simulation<'a>,
    rulings: &Rulings<'a>,
    floors: &Floors<'_>,
) -> (Vec<Option<f64>>, Vec<Reasons<'a>>) {
    let PodRules { snapshot, settings, now, .. } = *rules;
    let halts: Vec<_> = node_rules::halts(snapshot, settings).into_iter().map(Rc::new).collect();
    let inspect = |(host, node): (usize, &Node)| {
        let mut reasons = Reasons::default();
        let utilization = utilization::of(simulation, host, settings, now);
        if node.is_karpenter() {
            node_rules::judge_for_karpenter(node, &mut reasons);
        } else {
            reasons.extend(halts.iter().cloned());
            reasons.extend(floors.of_group(host));
            node_rules::judge(node, utilization, settings, now, &mut reasons);
        }
        for &pod in simulation.pods_on(host) {
            for obstacle in &rulings.of(pod).obstacles {
                reasons.add(Rc::clone(obstacle), Some(simulation.pod(pod)));
            }
        }
        reasons.extend(floors.of_cluster(host));
        (utilization.map(|utilization| utilization.share), reasons)
    };
    snapshot.nodes.iter().enumerate().map(inspect).unzip()
}

/// The underused nodes: first the empty ones, as the autoscaler has it, and then the least used.
fn removal_order(
    simulation: &Simulation<'_>,
    rulings: &Rulings<'_>,
    shares: &[Option<f64>],
    reasons: &[Reasons<'_>],
) -> Vec<usize> {
    let is_underused = |host: &usize| {
        let state = reasons[*host].state(simulation.node(*host));
        !matches!(state, ScaleDownState::Busy | ScaleDownState::Leaving)
    };
    let mut order: Vec<_> = (0..reasons.len()).filter(is_underused).collect();
    order.sort_by_key(|&host| {
        let is_occupied = simulation.pods_on(host).iter().any(|&pod| rulings.of(pod).needs_home);
        // The bits of floats that are not negative sort as the floats do.
        (is_occupied, shares[host].map(f64::to_bits))
    });
    order
}
