//! Works out what a mix must meet for a set of pods, and which machine types are worth trying.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    measures::Totals,
    mixes::{FEWEST_PARTS, MixRules},
    offers::Offers,
    pod_sets::PodSet,
};
use crate::{
    packing::{Item, Size},
    placement::{Candidate, Simulation},
};

/// How many of the types that come nearest to the fractional best are combined. So is the best of each size.
const NEAREST_TYPES: usize = 10;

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
        needs: BTreeSet::new(),
        least_nodes: exclusive.into_values().fold(least_nodes, usize::max),
        parts: FEWEST_PARTS.min(set.nodes.len()).min(items.len()),
    };

    let ranked = rank_choices(&rules);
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
    let suiting = |(candidate, size): &(Candidate<'_, '_>, Size)| {
        Vec::from_iter(
            rules.shortlist.iter().copied().filter(|&at| choices[at].suits(candidate, size)),
        )
    };
    rules.needs = sorts.iter().map(suiting).collect();
    rules
}

/// The choices that are small enough, those whose room is worth the most of their price first.
fn rank_choices(rules: &MixRules<'_>) -> Vec<usize> {
    let choices = rules.choices;
    let mut ranked: Vec<_> =
        rules.allowed.iter().copied().filter(|&at| rules.is_small_enough(at)).collect();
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
