//! Works out what a mix must meet for a set of pods, and which machine types are worth trying.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    catalog::{Choice, Size},
    measures::Demand,
    mixes::MixRules,
    packing::Item,
    pod_sets::PodSet,
    scope::Scope,
};
use crate::placement::{Candidate, Simulation};

/// How many of the types that come nearest to the fractional best are combined. So is the best of each size.
const NEAREST_TYPES: usize = 10;

/// There must be at least one choice.
pub(super) fn rules<'c>(
    scope: &Scope<'_>,
    set: &PodSet<'_>,
    choices: &'c [Choice],
    items: &[Item],
    simulation: &Simulation<'_>,
) -> MixRules<'c> {
    let demand = Demand::new(items.iter().map(|item| item.size).collect());
    let sorts = items.chunk_by(|a, b| simulation.profile_id(a.pod) == simulation.profile_id(b.pod));
    let sorts: Vec<_> = sorts
        .map(|replicas| (Candidate::new(simulation, replicas[0].pod), &replicas[0].size))
        .collect();

    let mut by_size: Vec<_> = choices.iter().collect();
    by_size.sort_by_key(|choice| choice.machine.vcpus.to_bits());
    let smallest = sorts.iter().filter_map(|(candidate, size)| {
        by_size.iter().find(|choice| choice.suits(candidate, size))
    });
    let unavoidable_vcpus = smallest.map(|choice| choice.machine.vcpus).fold(0.0, f64::max);

    let mut exclusive = BTreeMap::<_, usize>::new();
    for group in items.iter().filter_map(|item| simulation.exclusive_group(item.pod)) {
        *exclusive.entry(group).or_default() += 1;
    }
    // One in each zone, and never a single one in place of several.
    let for_safety = choices[0].templates.len().max(2).min(set.nodes.len()).min(items.len());
    let mut rules = MixRules {
        choices,
        supplies: choices.iter().map(|choice| demand.supply(&choice.room)).collect(),
        demand,
        shortlist: Vec::new(),
        needs: BTreeSet::new(),
        most_pools: scope.request.most_pools(),
        least_nodes: exclusive.into_values().fold(for_safety, usize::max),
        unavoidable_vcpus: if scope.request.machine_types.is_empty() {
            unavoidable_vcpus
        } else {
            f64::MAX
        },
    };

    let ranked = rank_choices(&rules);
    let mut sizes = BTreeSet::new();
    for (place, &choice) in ranked.iter().enumerate() {
        let is_best_of_size = sizes.insert(choices[choice].machine.vcpus.log2().round() as i64);
        rules.shortlist.extend((place < NEAREST_TYPES || is_best_of_size).then_some(choice));
    }
    for (candidate, size) in &sorts {
        if !rules.shortlist.iter().any(|&choice| choices[choice].suits(candidate, size)) {
            rules
                .shortlist
                .extend(ranked.iter().find(|&&choice| choices[choice].suits(candidate, size)));
        }
    }
    let suiting = |(candidate, size): &(Candidate<'_, '_>, &Size)| {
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
        (0..choices.len()).filter(|&at| rules.is_small_enough(&choices[at])).collect();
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
