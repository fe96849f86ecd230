//! Works out what a mix must meet for a set of pods, and which machine types are worth trying.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    measures::Totals,
    mixes::{FEWEST_PARTS, MixRules},
    offers::Offers,
    pod_sets::PodSet,
};
use crate::{
    machine_types::Provider,
    packing::{Item, Size},
    placement::{Candidate, Simulation},
};

/// How many of the types that come nearest to the fractional best are combined. So is the best of each size.
const NEAREST_TYPES: usize = 10;
/// How many families are combined by themselves, and how many types of each.
const FAMILIES: usize = 3;
const TYPES_OF_A_FAMILY: usize = 7;

/// One of each sort of pod, with the most room that any of its replicas is given.
pub(super) fn sorts<'s, 'a>(
    items: &[Item],
    simulation: &'s Simulation<'a>,
) -> Vec<(Candidate<'s, 'a>, Size)> {
    let sort = |replicas: &[Item]| {
        let largest = [0, 1, 2].map(|at| replicas.iter().map(|it| it.size[at]).fold(0.0, f64::max));
        (Candidate::new(simulation, replicas[0].pod), largest)
    };
    items
        .chunk_by(|a, b| simulation.profile_id(a.pod) == simulation.profile_id(b.pod))
        .map(sort)
        .collect()
}

/// The rules for mixes of the `allowed` choices, with at least so many nodes.
pub(super) fn rules<'c>(
    set: &PodSet<'_>,
    offers: &'c Offers,
    allowed: Vec<usize>,
    least_nodes: usize,
    items: &[Item],
    simulation: &Simulation<'_>,
) -> MixRules<'c> {
    let choices = &offers.choices[..];
    let demand = Totals::new(items.iter().map(|item| item.size).collect());
    let sorts = sorts(items, simulation);

    let mut exclusive = BTreeMap::<_, usize>::new();
    for group in items.iter().filter_map(|item| simulation.exclusive_group(item.pod)) {
        *exclusive.entry(group).or_default() += 1;
    }
    let mut rules = MixRules {
        choices,
        offers,
        supplies: choices.iter().map(|choice| demand.supply(&choice.room)).collect(),
        demand,
        allowed,
        shortlist: Vec::new(),
        families: Vec::new(),
        needs: BTreeSet::new(),
        least_nodes: exclusive.into_values().fold(least_nodes, usize::max),
        parts: FEWEST_PARTS.min(set.nodes.len()).min(items.len()),
    };

    let usable: Vec<_> =
        rules.allowed.iter().copied().filter(|&at| rules.is_small_enough(at)).collect();
    rules.families = cheapest_families(&rules, &usable);
    let ranked = rank_choices(&rules, usable);
    let mut sizes = BTreeSet::new();
    for (place, &choice) in ranked.iter().enumerate() {
        let is_best_of_size = sizes.insert((rules.vcpus(choice) as u32).next_power_of_two());
        rules.shortlist.extend((place < NEAREST_TYPES || is_best_of_size).then_some(choice));
    }
    for (candidate, size) in &sorts {
        if !rules.shortlist.iter().any(|&choice| choices[choice].suits(candidate, size)) {
            rules
                .shortlist
                .extend(ranked.iter().find(|&&choice| choices[choice].suits(candidate, size)));
        }
    }
    let listed: BTreeSet<_> =
        rules.families.iter().flatten().chain(&rules.shortlist).copied().collect();
    let suiting = |(candidate, size): &(Candidate<'_, '_>, Size)| {
        Vec::from_iter(listed.iter().copied().filter(|&at| choices[at].suits(candidate, size)))
    };
    rules.needs = sorts.iter().map(suiting).collect();
    rules
}

fn cheapest_families(rules: &MixRules<'_>, usable: &[usize]) -> Vec<Vec<usize>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for &at in usable {
        // Only Google's families have several ratios of memory to CPU. Elsewhere a letter tells those apart.
        let machine = rules.offers.offers[at].machine;
        let skipped = usize::from(machine.provider != Provider::Gcp);
        by_name
            .entry(String::from_iter(machine.family().chars().skip(skipped)))
            .or_default()
            .push(at);
    }
    let demand = rules.demand.amounts(0.0, rules.least_nodes);
    let mut families: Vec<_> = by_name.into_values().collect();
    families.retain(|types| types.iter().any(|&at| rules.nodes_alone(at, &demand).is_finite()));
    families.sort_by_cached_key(|types| rules.cover(types, &demand).cost.to_bits());
    let best = |types| rank_choices(rules, types).into_iter().take(TYPES_OF_A_FAMILY).collect();
    families.into_iter().take(FAMILIES).map(best).collect()
}

/// Puts those first whose room is worth the most of their price.
fn rank_choices(rules: &MixRules<'_>, mut ranked: Vec<usize>) -> Vec<usize> {
    let choices = rules.choices;
    let demand = rules.demand.amounts(0.0, rules.least_nodes);
    let prices = rules.cover(&ranked, &demand).prices;
    // A type that is a good deal at those prices may still have far too little of some resource.
    let alone = |at: usize| choices[at].hourly * rules.nodes_alone(at, &demand).ceil();
    let best_alone = ranked.iter().map(|&at| alone(at)).fold(f64::MAX, f64::min);
    let excess = |at: usize| {
        let (price, room) = (choices[at].hourly, rules.supplies[at]);
        let worth: f64 = room.iter().zip(prices).map(|(amount, price)| amount * price).sum();
        if alone(at) == best_alone {
            0.0
        } else {
            price / worth + 0.01 * (alone(at) / best_alone).min(3.0)
        }
    };
    ranked.sort_by_cached_key(|&at| excess(at).to_bits());
    ranked
}
