//! Tries promising mixes for one set of pods, and keeps the cheapest that holds them.
//!
//! The effort is bounded by counting pods and not by a clock, so the same input gives the same answer.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    catalog::{Choice, Size, size_of, total},
    measures::share,
    mixes::{self, Mix, MixRules, SLACKS},
    packing::{Item, Packer, Packing, Preference},
    pod_sets::PodSet,
    scope::Scope,
};
use crate::{
    apimachinery::hash::fingerprint,
    placement::{Candidate, NodeRequirements, Simulation},
};

/// About so many pods are placed in all the attempts together.
const PLACEMENTS: usize = 100_000;
const FEWEST_ATTEMPTS: usize = 5;
const MOST_ATTEMPTS: usize = 60;
const REHEARSED_MIXES: usize = 4;
const MOST_REHEARSALS: usize = 40;

/// The nodes for one set of pods.
pub(super) struct Solution {
    /// Its items are numbered as the set's pods are.
    pub packing: Packing,
    /// How many of them are there only so that the scheduler's own choices leave room for every pod.
    pub spare_nodes: usize,
}

pub(super) fn items(
    set: &PodSet<'_>,
    choices: &[Choice],
    simulation: &Simulation<'_>,
) -> Vec<Item> {
    let item = |pod| {
        let profile = simulation.profile(pod);
        let candidate = Candidate::new(simulation, pod);
        let zones = choices.iter().map(|choice| {
            Vec::from_iter(
                (0..choice.templates.len())
                    .filter(|&zone| candidate.accepts(&choice.templates[zone].node)),
            )
        });
        let is_particular =
            !NodeRequirements::of(&profile.pod.spec).is_empty() || !profile.volumes.is_empty();
        let zones =
            is_particular.then(|| zones.into_iter().find(|zones| !zones.is_empty())).flatten();
        Item {
            pod,
            size: size_of(&profile.requests),
            is_free: simulation.is_independent(pod) && !is_particular,
            zone: zones
                .filter(|zones| zones.len() == 1 && choices[0].templates.len() > 1)
                .map(|zones| zones[0]),
        }
    };
    set.pods.iter().map(|pod| item(pod.replacement)).collect()
}

/// Packs the items, each of which suits some choice, and leaves them on their new nodes in the simulation.
pub(super) fn solve(
    scope: &Scope<'_>,
    set: &PodSet<'_>,
    rules: &MixRules<'_>,
    items: &[Item],
    simulation: &mut Simulation<'_>,
) -> Solution {
    let demand = total(items.iter().map(|item| &item.size));
    let choices = rules.choices;
    let order = packing_order(items, &demand, simulation);
    let mut packer = Packer {
        simulation,
        daemons: &scope.daemons,
        choices,
        items,
        shortlist: &rules.shortlist,
        most_pools: rules.most_pools,
    };

    let attempts = (PLACEMENTS / scope.pods.len()).clamp(FEWEST_ATTEMPTS, MOST_ATTEMPTS);
    let mut packings = Vec::new();
    for mix in plans(rules, set.role.spot, attempts) {
        let mut packing = packer.pack(&mix, &order, Preference::LeastWaste);
        if !set.role.spot {
            let whole = packing.clone();
            packer.shrink(&mut packing);
            packings.extend(Some(whole).filter(|_| !rules.spreads_risk(&packing.mix())));
        }
        packings.push(packing);
    }
    let is_risky = |packing: &Packing| !set.role.spot && !rules.spreads_risk(&packing.mix());
    let is_sound = |packing: &Packing| packing.stuck.is_empty() && !is_risky(packing);
    let hourly = |packing: &Packing| mixes::cost(choices, &packing.mix());
    let rank =
        |packing: &Packing| (packing.stuck.len(), is_risky(packing), hourly(packing).to_bits());
    packings.sort_by_cached_key(rank);

    let mut best =
        Solution { packing: packings.first().cloned().unwrap_or_default(), spare_nodes: 0 };
    if scope.request.headroom_percent() > 0.0 && best.packing.stuck.is_empty() {
        let mut rehearsed: Option<Solution> = None;
        // A large cluster gets fewer attempts, and so fewer rehearsals too.
        let (most_mixes, shuffles) = (attempts / 2, (attempts / 6).max(1));
        for packing in worth_rehearsing(&packings, choices).into_iter().take(most_mixes) {
            if rehearsed.as_ref().is_none_or(|known| rank(packing) < rank(&known.packing)) {
                let most_hourly = rehearsed
                    .as_ref()
                    .filter(|known| is_sound(&known.packing))
                    .map_or(f64::MAX, |known| hourly(&known.packing));
                let solution = rehearse(&mut packer, packing, &order, shuffles, most_hourly);
                rehearsed =
                    rehearsed.into_iter().chain(solution).min_by_key(|it| rank(&it.packing));
            }
        }
        best = rehearsed.unwrap_or(best);
    }
    best.packing.stuck = packer.prove(&best.packing);
    best
}

/// Pods that must be together go first, and then the largest. One with fewer choices counts as larger.
fn packing_order(items: &[Item], demand: &Size, simulation: &Simulation<'_>) -> Vec<usize> {
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by_cached_key(|&at| {
        let item = &items[at];
        let is_narrow = item.zone.is_some() || simulation.exclusive_group(item.pod).is_some();
        (
            !simulation.is_bound_by_affinity(item.pod),
            Reverse((share(&item.size, demand) * if is_narrow { 3.0 } else { 1.0 }).to_bits()),
        )
    });
    order
}

/// The mixes to try, the most promising first.
fn plans(rules: &MixRules<'_>, is_spot: bool, attempts: usize) -> Vec<Mix> {
    if is_spot {
        return SLACKS.iter().take(attempts).map(|&slack| rules.diversified(slack)).collect();
    }

    let slacks = SLACKS.iter().take(attempts - 2);
    let mut lists: Vec<_> = slacks.map(|&slack| rules.mixes(&rules.shortlist, slack)).collect();
    // Large nodes lose the least to large pods, and a single type leaves the scheduler no wrong choice.
    let mut large = rules.shortlist.clone();
    large.sort_by_key(|&at| Reverse(rules.choices[at].machine.vcpus.to_bits()));
    large.truncate(large.len().div_ceil(3));
    let mut singles: Vec<_> =
        rules.shortlist.iter().flat_map(|&at| rules.mixes(&[at], SLACKS[0])).collect();
    singles.sort_by_key(|mix| mixes::cost(rules.choices, mix).to_bits());
    lists.extend([rules.mixes(&large, SLACKS[1]), singles]);

    let mut plans = Vec::new();
    for mix in (0..attempts).flat_map(|place| lists.iter().filter_map(move |it| it.get(place))) {
        if !plans.contains(mix) {
            plans.push(mix.clone());
        }
    }
    if plans.is_empty() {
        // No few types suit every pod, or spread the risk. Nodes are then added as the pods need them.
        plans.extend(rules.shortlist.iter().map(|&at| vec![(at, rules.least_nodes)]));
    }
    plans.truncate(attempts);
    plans
}

/// The cheapest packings, the cheapest of one type, and the one whose smallest node is the largest.
fn worth_rehearsing<'p>(packings: &'p [Packing], choices: &[Choice]) -> Vec<&'p Packing> {
    let complete = || packings.iter().filter(|packing| packing.stuck.is_empty());
    let smallest_node = |packing: &&Packing| {
        packing.mix().iter().map(|&(at, _)| choices[at].machine.vcpus.to_bits()).min()
    };
    let single = complete().find(|packing| packing.mix().len() == 1);
    let large = complete().min_by_key(|packing| Reverse(smallest_node(packing)));
    let mut seen = BTreeSet::new();
    let all = complete().take(1).chain(single).chain(large).chain(complete());
    all.filter(|packing| seen.insert(packing.mix())).take(REHEARSED_MIXES).collect()
}

/// The real scheduler spreads pods, in whatever order they come, and a large one that comes late may
/// then fit nowhere. So this adds nodes until its scoring places every pod in several orders.
/// It gives up once they cost more than `most_hourly`.
fn rehearse(
    packer: &mut Packer<'_, '_>,
    packing: &Packing,
    order: &[usize],
    shuffles: usize,
    most_hourly: f64,
) -> Option<Solution> {
    let mut arrivals = arrival_orders(packer, shuffles);
    let mut mix = packing.mix();
    for round in 0..MOST_REHEARSALS {
        let rehearsals = arrivals.iter().map(|arrival| {
            Vec::from_iter(packer.pack(&mix, arrival, Preference::Scheduler).late_choices(&mix))
        });
        let Some((failed, late)) = rehearsals.enumerate().find(|(_, late)| !late.is_empty()) else {
            break;
        };
        // The order that has failed is the likeliest to fail again, so it goes first.
        arrivals.rotate_left(failed);
        // A node that is there from the start gets small pods too, so later rounds take longer steps.
        let least = count(&mix) * round / 100;
        for &choice in late.iter().cycle().take(late.len().max(least)) {
            match mix.iter_mut().find(|(known, _)| *known == choice) {
                Some((_, count)) => *count += 1,
                None => mix.push((choice, 1)),
            }
        }
        if mixes::cost(packer.choices, &mix) > most_hourly {
            return None;
        }
    }
    let spare_nodes = count(&mix) - count(&packing.mix());
    let packing = if spare_nodes == 0 {
        packing.clone()
    } else {
        packer.pack(&mix, order, Preference::LeastWaste).with_empty_nodes()
    };
    Some(Solution { packing, spare_nodes })
}

/// The orders in which pods may come: the smallest first, those with rules last, and some shuffles.
fn arrival_orders(packer: &Packer<'_, '_>, shuffles: usize) -> Vec<Vec<usize>> {
    let items = packer.items;
    let demand = total(items.iter().map(|item| &item.size));
    let sorted_by = |key: &dyn Fn(usize) -> u64| {
        let mut order: Vec<_> = (0..items.len()).collect();
        order.sort_by_cached_key(|&at| key(at));
        order
    };
    let mut arrivals = vec![
        sorted_by(&|at| share(&items[at].size, &demand).to_bits()),
        sorted_by(&|at| u64::from(!items[at].is_free) << 63 | at as u64),
    ];
    let scrambled = |seed: usize, number: usize| {
        fingerprint(&format!("{number} {seed} of a shuffle")).swap_bytes()
    };
    for seed in 0..shuffles {
        // Pods may come one by one, or a workload at a time.
        let profile_of = |at: usize| packer.simulation.profile_id(items[at].pod);
        arrivals.push(sorted_by(&|at| {
            scrambled(seed, if seed % 2 == 0 { at } else { profile_of(at) })
        }));
    }
    arrivals
}

fn count(mix: &Mix) -> usize {
    mix.iter().map(|(_, count)| count).sum()
}
