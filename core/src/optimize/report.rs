//! Turns a proposal into an answer, with names for its pools and nodes.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    answer::{Optimization, PoolSummary, ProposedNode},
    explain,
    names::PoolNames,
    pod_sets::{FORMER_POOL, SPOT_ONLY},
    proposal::{Proposal, SolvedSet},
    recipes::{self, NewPool},
    scope::Scope,
};
use crate::{
    cost::monthly,
    node_template::{default_taints, is_platform_label},
    snapshot::NodeTaint,
};

/// Moving is not worth a saving below this share of today's cost.
const LEAST_SAVING: f64 = 0.05;

pub(super) fn of(scope: &Scope<'_>, proposal: &Proposal<'_>) -> Optimization {
    let mut names = PoolNames::new(scope.snapshot);
    let mut nodes = Vec::new();
    let pools: Vec<_> = proposal
        .sets
        .iter()
        .flat_map(|solved| new_pools(scope, proposal, solved, &mut names, &mut nodes))
        .collect();

    let before: Option<f64> = scope.nodes.iter().map(|&node| scope.hourly(node)).sum();
    let kept: f64 = proposal.kept_nodes.iter().filter_map(|&node| scope.hourly(node)).sum();
    let sum = |amount: fn(&SolvedSet<'_>) -> f64| proposal.sets.iter().map(amount).sum::<f64>();
    let (after, bound) = (kept + sum(|it| it.hourly), kept + sum(|it| it.lower_bound));
    let has_anything_to_move = proposal.kept_nodes.len() < scope.nodes.len();
    // A further saving first has to make up for a proposal that costs more than today's pools.
    let excess = before.map_or(0.0, |before| (after - before).max(0.0));
    let further = |saving: f64| monthly((saving - excess).max(0.0)).round();
    let mut answer = Optimization {
        monthly_before: before.map(monthly),
        monthly_after: monthly(after),
        monthly_lower_bound: monthly(bound),
        gap: if bound > 0.0 { ((after / bound - 1.0) * 1e4).round() / 1e4 + 0.0 } else { 0.0 },
        monthly_saving: before.map(|before| monthly(before - after)),
        worth_moving: has_anything_to_move
            && before.is_none_or(|before| before - after > before * LEAST_SAVING),
        arm_monthly_saving: further(sum(|it| it.arm_saving)),
        spot_monthly_saving: further(sum(|it| it.spot_saving)),
        current_pools: current_pools(scope),
        pools: pools.iter().map(|pool| pool.summary.clone()).collect(),
        nodes,
        kept_nodes: proposal
            .kept_nodes
            .iter()
            .map(|&node| scope.snapshot.nodes[node].name().into())
            .collect(),
        ..Optimization::default()
    };
    if answer.worth_moving {
        answer.create = pools.iter().map(|pool| recipes::create(pool, scope)).collect();
        answer.migrate = recipes::migrate(&pools, scope, proposal);
    }
    explain::add_to(&mut answer, scope, proposal, &pools);
    answer
}

fn new_pools<'p>(
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    solved: &'p SolvedSet<'p>,
    names: &mut PoolNames,
    all_nodes: &mut Vec<ProposedNode>,
) -> Vec<NewPool<'p>> {
    let SolvedSet { set, choices, solution, .. } = solved;
    let replaces: BTreeSet<_> = set.nodes.iter().map(|&node| scope.pool_of(node)).collect();
    let own_labels = set.role.labels.iter().copied().filter(|(key, _)| !is_platform_label(key));
    let labels = own_labels.chain(set.role.names.first().map(|&(_, name)| (FORMER_POOL, name)));
    let spot_only = proposal.needs_spot_taint(set).then_some((SPOT_ONLY, "true"));
    let labels = labels.chain(spot_only);
    let labels: BTreeMap<String, String> =
        labels.map(|(key, value)| (key.into(), value.into())).collect();

    let mut pools = Vec::new();
    for (index, count) in solution.packing.mix() {
        let choice = &choices[index];
        let name = names.next(choice.machine, set.role.spot);
        let mut zones = BTreeSet::new();
        let nodes = solution
            .packing
            .nodes
            .iter()
            .filter(|node| node.choice == index && solution.packing.is_needed(node));
        for (node, number) in nodes.zip(1..) {
            let zone = choice.templates[node.zone].node.zone().map(String::from);
            let mut pods: Vec<_> = node
                .items
                .iter()
                .map(|&item| scope.snapshot.pods[set.pods[item].id].metadata.full_name())
                .collect();
            pods.sort();
            zones.extend(zone.clone());
            all_nodes.push(ProposedNode {
                name: format!("{name}-{number}"),
                pool: name.clone(),
                machine_type: choice.machine.name.to_string(),
                zone,
                pods,
            });
        }

        // The platform adds its own taints, and may refuse to be given them.
        let mut taints = set.role.node_taints();
        taints.retain(|taint| {
            set.role.is_karpenter
                || default_taints(choice.machine, set.role.spot).all(|own| own != *taint)
        });
        taints.extend(spot_only.map(|(key, value)| NodeTaint::new(key, value, "NoSchedule")));
        let summary = PoolSummary {
            name,
            machine_type: choice.machine.name.to_string(),
            spot: set.role.spot,
            nodes: count,
            monthly: Some(monthly(choice.hourly * count as f64)),
            zones: Vec::from_iter(zones),
            labels: labels.clone(),
            taints: taints.iter().map(ToString::to_string).collect(),
            replaces: replaces.iter().map(ToString::to_string).collect(),
        };
        pools.push(NewPool { summary, choice, set, taints });
    }
    pools
}

fn current_pools(scope: &Scope<'_>) -> Vec<PoolSummary> {
    let mut by_sort = BTreeMap::<_, Vec<_>>::new();
    for &id in &scope.nodes {
        let node = &scope.snapshot.nodes[id];
        by_sort
            .entry((scope.pool_of(id), node.machine_type().unwrap_or_default(), node.is_spot()))
            .or_default()
            .push(id);
    }
    let describe =
        |((name, machine_type, spot), nodes): ((&str, &str, bool), Vec<usize>)| PoolSummary {
            name: name.into(),
            machine_type: machine_type.into(),
            spot,
            nodes: nodes.len(),
            monthly: nodes.iter().map(|&id| scope.hourly(id)).sum::<Option<f64>>().map(monthly),
            zones: BTreeSet::from_iter(
                nodes.iter().filter_map(|&id| scope.snapshot.nodes[id].zone()),
            )
            .into_iter()
            .map(String::from)
            .collect(),
            ..PoolSummary::default()
        };
    by_sort.into_iter().map(describe).collect()
}
