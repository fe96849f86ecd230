//! Why nodes will not scale down: the rules of the cluster autoscaler and of Karpenter, followed on a snapshot.

mod annotation_lint;
mod causes;
mod drainability;
mod fixes;
mod karpenter;
mod keys;
mod minimums;
mod node_rules;
mod patch_files;
mod pod_rules;
mod removal;
mod report;
mod summary;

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
    causes::{Blocker, Freed, Reasons, Verdict},
    drainability::DrainabilityIndex,
    karpenter::{KarpenterRules, Replacements, StrictPods},
    minimums::Minimums,
    pod_rules::PodRules,
    removal::{Outcome, Removal},
    settings::Settings,
};
pub use crate::kustomize::PatchFile;
use crate::{
    Error, Finding, Result, Snapshot, Text, Timestamp, codes,
    cost::{self, Bill, Pricing, Rates},
    diagnostics::nearest,
    placement::{Budgets, NodeId, Simulation},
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
    /// Also give the fixes as the files of a Kustomize component.
    pub patch_files: bool,
}

crate::setters! {
    BlockersRequest {
        only: texts,
        flags: value(BTreeMap<String, String>),
        now: some(Timestamp),
        pricing: value(Pricing),patch_files: switch,
    }
}

impl BlockersRequest {
    /// Adds one autoscaler flag to [`flags`](#structfield.flags).
    #[must_use]
    pub fn flag(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.flags.insert(name.into(), value.into());
        self
    }

    fn selects(&self, snapshot: &Snapshot, node: &Node) -> bool {
        self.only.is_empty()
            || self.only.iter().any(|name| name == node.name())
            || snapshot.is_in_pools(node, &self.only)
    }
}

/// Says for each node whether the cluster autoscaler, or Karpenter, could remove it and, if not, every reason.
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
    report(snapshot, request, true)
}

/// The nodes that a drain could empty onto the others, for good. How well they are used, and how
/// many pods a budget lets go at once, tell only whether the autoscaler would do that unasked, and when.
pub(crate) fn spare_nodes(snapshot: &Snapshot) -> Result<Vec<NodeId>> {
    let request = BlockersRequest::default().flag("scale-down-utilization-threshold", "1");
    let nodes = report(snapshot, &request, false)?.nodes.into_iter().enumerate();
    Ok(nodes.filter(|(_, node)| node.removable).map(|(id, _)| id).collect())
}

fn report(
    snapshot: &Snapshot,
    request: &BlockersRequest,
    spends_budgets: bool,
) -> Result<BlockersReport> {
    snapshot.require(Kind::Node)?;
    for name in &request.only {
        check_name(snapshot, name)?;
    }
    let rates = Rates::new(&request.pricing)?;
    let bill = Bill::of(snapshot, &rates);
    let mut findings =
        Vec::from_iter(snapshot.gap(Kind::Pod, "whether any node can go is unknown"));
    let (settings, autoscaler) = Settings::read(snapshot, &request.flags, &mut findings)?;
    let now = snapshot.taken_at.or(request.now).unwrap_or_else(|| snapshot.time());

    // The autoscaler ignores expendable pods, but Karpenter does not.
    let is_counted = |pod: &Pod| {
        pod.spec.priority.is_none_or(|p| i64::from(p) >= settings.expendable_below)
            || snapshot.node(&pod.node_name).is_some_and(Node::is_karpenter)
    };
    let strict = if settings.respects_preferences {
        StrictPods::of(snapshot)
    } else {
        StrictPods::default()
    };
    let simulation = Simulation::new(snapshot, &strict.pods, &is_counted);
    let budgets = Budgets::new(snapshot);
    let rules = PodRules { snapshot, settings: &settings, budgets: &budgets, now };
    let drainability = DrainabilityIndex::new(&rules, &simulation);
    let minimums = Minimums::new(snapshot, &settings, now);
    let karpenter = KarpenterRules::new(snapshot, now);
    findings.extend(snapshot.partial_dump());
    findings.extend(minimums.gap());
    findings.extend(karpenter.gaps());
    findings.extend(snapshot.missing_nodes());
    findings.extend(cost::autopilot_nodes(snapshot));
    findings.extend(rates.unused(snapshot, &bill));
    findings.extend(drainability.gaps(snapshot));
    findings.extend(drainability.refused_evictions(snapshot, &budgets));
    findings.extend(annotation_lint::lint_all(snapshot, &settings, &drainability.samples()));
    findings.sort_by(|a, b| (a.code, &a.object, &a.message).cmp(&(b.code, &b.object, &b.message)));
    findings.dedup();

    let (utilizations, mut reasons) =
        check_nodes(&rules, &karpenter, &simulation, &drainability, &minimums);
    let order = removal_order(&simulation, &drainability, &utilizations, &reasons);
    let removal = Removal {
        snapshot,
        simulation,
        drainability: &drainability,
        budgets: &budgets,
        minimums,
        keeps_departing_node: settings.keeps_departing_node(),
        strict_ids: &strict.ids,
        spends_budgets,
        tries_patches: request.patch_files,
        replacements: Replacements::new(snapshot, &rates, &bill),
        outcome: Outcome::default(),
    };
    let outcome = removal.run(&order, &mut reasons);

    let (hourly, _) = bill.shares(snapshot);
    let saving = |names: &[&str]| monthly_saving(snapshot, &bill, &hourly, names);
    let mut selected = Vec::new();
    let mut replaceable_monthly = 0.0;
    for (node_id, (node, reasons)) in snapshot.nodes.iter().zip(reasons).enumerate() {
        if !request.selects(snapshot, node) {
            continue;
        }
        let state = reasons.state(node);
        let monthly =
            hourly[node_id].filter(|_| state != ScaleDownState::Unmanaged).map(cost::monthly);
        let replaced = outcome.savings.get(&node_id).map(|saving| cost::monthly(*saving));
        if state == ScaleDownState::Replaceable {
            replaceable_monthly += replaced.unwrap_or_default();
        }
        let node = ScaleDownNode {
            name: node.name().into(),
            pool: snapshot.pool_of(node).map(String::from),
            removable: reasons.is_empty(),
            state,
            utilization: utilizations[node_id].filter(|_| snapshot.has_all_pods()),
            monthly,
            reasons: reasons.findings(),
        };
        selected.push(Verdict {
            node,
            reasons,
            freed: outcome
                .freed
                .contains(&node_id)
                .then(|| replaced.map_or(Freed::Removed, Freed::Replaced)),
            is_freed_by_patches: outcome.freed_by_patches.contains(&node_id),
        });
    }

    let causes = causes::group(&selected, &saving);
    let (patch_files, left_out) =
        if request.patch_files { patch_files::of(&causes, &selected) } else { Default::default() };
    let nodes: Vec<_> = selected.into_iter().map(|verdict| verdict.node).collect();
    let mut notes = bill.notes();
    notes.extend(left_out.into_iter().chain(summary::rules(&autoscaler, snapshot)).map(Text::from));
    let of_state = |state| {
        let in_state = nodes.iter().filter(|node| node.state == state);
        saving(&Vec::from_iter(in_state.map(|node| &*node.name)))
    };
    let report = BlockersReport {
        autoscaler,
        removable_monthly: of_state(ScaleDownState::Removable),
        held_monthly: of_state(ScaleDownState::Held),
        replaceable_monthly: snapshot.has_all_pods().then(|| causes::to_cents(replaceable_monthly)),
        headline: String::new(),
        notes,
        patch_files,
        nodes,
        causes,
        findings,
        rates_date: bill.rates_date(),
    };
    Ok(BlockersReport { headline: summary::headline(&report, snapshot), ..report })
}

/// What removing these nodes would take off a month's bill. `None` if that is wholly unknown.
/// `shares` are the nodes' own parts of it.
fn monthly_saving(
    snapshot: &Snapshot,
    bill: &Bill<'_>,
    shares: &[Option<f64>],
    names: &[&str],
) -> Option<f64> {
    let ids: Vec<_> = names.iter().filter_map(|name| snapshot.node_id(name)).collect();
    let nodes = ids.iter().map(|&id| (&snapshot.nodes[id], snapshot.pool_of(&snapshot.nodes[id])));
    let hourly = match bill.is_linear() {
        true => ids.iter().filter_map(|&id| shares[id]).sum::<f64>() + 0.0,
        false => bill.saving_without(nodes),
    };
    let is_priced = names.is_empty() || ids.iter().any(|&id| shares[id].is_some());
    (snapshot.has_all_pods() && is_priced).then(|| causes::to_cents(cost::monthly(hourly)))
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
fn check_nodes<'a>(
    rules: &PodRules<'_, 'a>,
    karpenter: &KarpenterRules<'_>,
    simulation: &Simulation<'a>,
    drainability: &DrainabilityIndex<'a>,
    minimums: &Minimums<'_>,
) -> (Vec<Option<f64>>, Vec<Reasons<'a>>) {
    let PodRules { snapshot, settings, now, .. } = *rules;
    let cluster_blockers: Vec<_> =
        node_rules::cluster_blockers(snapshot, settings, now).into_iter().map(Rc::new).collect();
    let check_node = |(node_id, node): (usize, &Node)| {
        let mut reasons = Reasons::default();
        let utilization = utilization::of(simulation, node_id, settings, now);
        let share = utilization.map(|utilization| utilization.share);
        if let Some(role) = minimums.unscaled_role(node_id) {
            reasons.add(node_rules::unmanaged(role), None);
            return (share, reasons);
        }
        if !snapshot.has_all_pods() {
            let finding = Finding::warning(
                codes::NOT_CHECKED,
                format!("{}, so whether it can go is unknown", summary::lack_of_pods(snapshot)),
            );
            reasons.add(Blocker::new(finding, "what is unknown"), None);
            return (share, reasons);
        }
        if node.is_karpenter() {
            karpenter.check_node(node, &mut reasons);
        } else {
            reasons.extend(cluster_blockers.iter().cloned());
            reasons.extend(minimums.of_group(node_id));
            node_rules::check(node, utilization, settings, now, &mut reasons);
        }
        let pods = simulation.pods_on(node_id);
        let mut of_pods: Vec<_> = pods
            .iter()
            .flat_map(|&pod| {
                drainability.of(pod).blockers.iter().map(move |blocker| (blocker, pod))
            })
            .collect();
        if node.is_karpenter() {
            // It looks at all the pods' annotations before any budget.
            of_pods.sort_by_key(|(blocker, _)| blocker.finding.code != codes::DO_NOT_EVICT);
        }
        for (blocker, pod) in of_pods {
            reasons.add(Rc::clone(blocker), Some(simulation.pod(pod)));
        }
        if node.is_karpenter() {
            karpenter.check_pool(
                node,
                !pods.iter().any(|&pod| drainability.of(pod).needs_rescheduling),
                &mut reasons,
            );
        }
        reasons.extend(minimums.of_cluster(node_id));
        (share, reasons)
    };
    snapshot.nodes.iter().enumerate().map(check_node).unzip()
}

/// The underused nodes: first the empty ones, as the autoscaler has it, and then the least used.
fn removal_order(
    simulation: &Simulation<'_>,
    drainability: &DrainabilityIndex<'_>,
    utilizations: &[Option<f64>],
    reasons: &[Reasons<'_>],
) -> Vec<usize> {
    let is_underused = |node_id: &usize| {
        let state = reasons[*node_id].state(simulation.node(*node_id));
        !matches!(state, ScaleDownState::Busy | ScaleDownState::Leaving | ScaleDownState::Unmanaged)
    };
    let mut order: Vec<_> = (0..reasons.len()).filter(is_underused).collect();
    order.sort_by_cached_key(|&node_id| {
        let is_occupied =
            simulation.pods_on(node_id).iter().any(|&pod| drainability.of(pod).needs_rescheduling);
        // The bits of floats that are not negative sort as the floats do.
        (is_occupied, utilizations[node_id].map(f64::to_bits))
    });
    order
}
