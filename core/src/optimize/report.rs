//! Turns a proposal into an answer.

use std::collections::BTreeSet;

use super::{
    answer::Optimization,
    explain, findings,
    outcome::SolvedSet,
    plan::Review,
    pools::{Pools, summaries},
    proposal::Proposal,
    recipes,
    scope::Scope,
};
use crate::{
    cost::monthly,
    diagnostics::counted,
    placement::NodeId,
    rightsize::{RequestAction, Rightsized},
};

/// Moving is not worth a saving below this share of today's cost.
const LEAST_SAVING: f64 = 0.05;
/// With more pods, solving for Arm and for spot too would take too long.
const MOST_PODS_FOR_FURTHER_SAVINGS: usize = 2000;

/// The amounts, the pools and the verdict.
pub(super) fn figures(
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &Pools<'_>,
) -> Optimization {
    let name = |&node: &NodeId| scope.snapshot.nodes[node].name().to_owned();
    let priced = |nodes: &mut dyn Iterator<Item = &NodeId>| {
        nodes.filter_map(|&it| scope.hourly(it)).sum::<f64>()
    };
    let sum = |amount: fn(&SolvedSet<'_>) -> f64| proposal.sets.iter().map(amount).sum::<f64>();
    let kept = priced(&mut proposal.kept_nodes.iter());
    let (rates_before, rates_after) =
        (priced(&mut scope.nodes.iter()), kept + sum(|it| it.machines_hourly));
    let bound = kept + sum(|it| it.lower_bound);

    // Commitments belong to no pool, so these pools are billed for all that the other nodes are not.
    let before = if scope.bill.is_linear() {
        rates_before
    } else {
        scope.bill.hourly() - share_of_others(scope)
    };
    let saving = scope.bill.hourly() - proposal.bill.hourly();
    let after = if scope.bill.is_linear() { rates_after } else { before - saving };

    let staying = proposal.staying_nodes();
    let (unpriced_staying, unpriced_going): (Vec<_>, Vec<_>) = scope
        .nodes
        .iter()
        .filter(|&&node| scope.hourly(node).is_none())
        .partition(|node| staying.contains(node));
    let is_saving_known = unpriced_going.is_empty() && scope.snapshot.partial_dump().is_none();
    Optimization {
        monthly_before: (unpriced_staying.is_empty() && unpriced_going.is_empty())
            .then(|| monthly(before)),
        monthly_after: monthly(after + 0.0),
        monthly_lower_bound: monthly(bound.min(after) + 0.0),
        gap: if bound > 0.0 {
            ((rates_after / bound - 1.0) * 1e4).round() / 1e4 + 0.0
        } else {
            0.0
        },
        monthly_saving: is_saving_known.then(|| monthly(before - after) + 0.0),
        later_savings: scope.bill.savings_after_expiries(&proposal.bill),
        commitments_before: monthly(before - rates_before) + 0.0,
        commitments_after: monthly(after - rates_after) + 0.0,
        disks_monthly_before: monthly(scope.disks_hourly(&scope.nodes)),
        disks_monthly_after: monthly(proposal.disks_hourly(scope) + 0.0),
        unpriced_nodes: unpriced_staying.iter().map(name).collect(),
        worth_moving: staying.len() < scope.nodes.len()
            && (!is_saving_known || saving > before * LEAST_SAVING),
        current_pools: summaries(scope, &scope.nodes, &|_| true),
        pools: pools.new.iter().map(|it| &it.summary).chain(&pools.resized).cloned().collect(),
        nodes: pools.nodes.clone(),
        kept_nodes: proposal.kept_nodes.iter().map(name).collect(),
        kept_pools: summaries(scope, &proposal.kept_nodes, &|_| true),
        further_savings_known: scope.pods.len() <= MOST_PODS_FOR_FURTHER_SAVINGS,
        ..Optimization::default()
    }
}

/// Adds the further savings, the steps, the findings and the sentences.
pub(super) fn complete<'p>(
    answer: &mut Optimization,
    scope: &'p Scope<'p>,
    proposal: &Proposal<'p>,
    pools: &Pools<'_>,
    review: &Review,
) {
    if answer.further_savings_known && !proposal.sets.is_empty() {
        add_further_savings(answer, scope, proposal);
    }
    if answer.worth_moving {
        recipes::add_steps(answer, scope, proposal, pools, &review.waivers);
    }
    answer.findings = findings::of(answer, scope, proposal, pools);
    answer.findings.splice(0..0, review.findings.iter().cloned());
    explain::add_to(answer, scope, proposal, pools);
}

/// Where the pools stay as they are, lower requests save nothing.
pub(super) fn add_edits(answer: &mut Optimization, chosen: Rightsized) {
    (answer.edits, answer.containers) = (chosen.edits, chosen.containers);
    answer.findings.extend(chosen.findings);
    if !answer.worth_moving {
        answer.edits.retain(|edit| edit.raises);
        let is_dropped =
            |workload: &String| answer.edits.iter().all(|edit| edit.workload != *workload);
        for row in answer
            .containers
            .iter_mut()
            .filter(|it| it.action == RequestAction::Lower && is_dropped(&it.workload))
        {
            row.action = RequestAction::SavesNothing;
        }
        answer.containers.sort_by_key(|row| row.action);
    } else if !answer.edits.is_empty() {
        let workloads = counted(answer.edits.len(), "workload");
        answer.summary.insert(
            0,
            format!("That is with new requests for {workloads}, which have to be in place first."),
        );
    }
}

fn share_of_others(scope: &Scope<'_>) -> f64 {
    let own = BTreeSet::from_iter(scope.nodes.iter().copied());
    let (shares, _) = scope.bill.shares(scope.snapshot);
    shares
        .into_iter()
        .enumerate()
        .filter(|(id, _)| !own.contains(id))
        .filter_map(|(_, share)| share)
        .sum()
}

/// Solves again as the options for Arm and for spot would.
fn add_further_savings<'p>(
    answer: &mut Optimization,
    scope: &'p Scope<'p>,
    proposal: &Proposal<'p>,
) {
    let request = scope.request;
    // A further saving first has to make up for a proposal that costs more than today's pools.
    let to_beat = proposal.bill.hourly().min(scope.bill.hourly());
    // Where no such type is on offer, there is nothing to save.
    let saved = |other: Option<Proposal<'_>>| {
        other.map_or(0.0, |it| monthly((to_beat - it.bill.hourly()).max(0.0)))
    };
    let has_only_amd64 = request.arch.iter().all(|arch| arch == "amd64")
        && proposal.sets.iter().any(|it| it.set.role.arch == "amd64");
    if has_only_amd64 {
        answer.arm_monthly_saving =
            saved(Proposal::best(scope, &["amd64".into(), "arm64".into()], request.spot).ok());
    }
    if !request.spot {
        answer.spot_monthly_saving =
            saved(proposal.cheaper_on_spot(scope, &request.arch).ok().flatten());
    }
}
