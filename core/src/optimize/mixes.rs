//! Whole numbers of a few machine types that have room for a demand, going by totals alone.

use std::collections::BTreeSet;

use super::{
    bound::cheapest_cover,
    catalog::{Choice, Size},
};

/// Mixes of more types than this gain next to nothing, as there are only three resources.
const MOST_TYPES: usize = 3;
/// How far from the fractional best each count is tried.
const COUNT_RANGE: i64 = 2;
/// The most of a set's CPU, or of its memory, that one node may have.
const LARGEST_SHARE: f64 = 0.25;

/// How many nodes of each choice, by its index.
pub(super) type Mix = Vec<(usize, usize)>;

/// What a mix has to meet, besides having room.
pub(super) struct MixRules<'c> {
    pub choices: &'c [Choice],
    /// The indexes of the choices that are worth trying.
    pub shortlist: Vec<usize>,
    /// For each sort of pod, the shortlisted choices that suit it. A mix needs one of each.
    pub needs: BTreeSet<Vec<usize>>,
    pub most_pools: usize,
    pub least_nodes: usize,
    /// Types of up to so many vCPUs may be any share of the set, because its pods fit nothing smaller.
    pub unavoidable_vcpus: f64,
}

pub(super) fn cost(choices: &[Choice], mix: &Mix) -> f64 {
    mix.iter().map(|&(choice, count)| choices[choice].hourly * count as f64).sum()
}

/// The count of nodes is one more resource, of which each node has one.
pub(super) fn with_count(size: Size, count: f64) -> [f64; 4] {
    [size[0], size[1], size[2], count]
}

impl MixRules<'_> {
    /// Whether there are enough nodes, and none is too large to lose.
    pub fn spreads_risk(&self, mix: &Mix) -> bool {
        let machines =
            || mix.iter().map(|&(choice, count)| (self.choices[choice].machine, count as f64));
        let vcpus: f64 = machines().map(|(machine, count)| machine.vcpus * count).sum();
        let memory: f64 = machines().map(|(machine, count)| machine.memory_gib * count).sum();
        mix.iter().map(|(_, count)| count).sum::<usize>() >= self.least_nodes
            && machines().all(|(it, _)| {
                it.vcpus <= self.unavoidable_vcpus
                    || it.vcpus <= vcpus * LARGEST_SHARE && it.memory_gib <= memory * LARGEST_SHARE
            })
    }

    /// Whether a node of this choice could be part of a mix that spreads the risk, and wastes little.
    pub fn is_small_enough(&self, choice: &Choice, demand: &Size) -> bool {
        choice.machine.vcpus <= self.unavoidable_vcpus
            || choice.nodes_for(demand) >= 1.0 / LARGEST_SHARE - 1.0
    }

    fn suits_all(&self, types: &[usize]) -> bool {
        self.needs.iter().all(|suiting| types.iter().any(|choice| suiting.contains(choice)))
    }

    /// The best mix of each combination of these types, the cheapest first.
    pub fn mixes(&self, types: &[usize], demand: &Size) -> Vec<Mix> {
        let mut combinations = vec![Vec::new()];
        for &choice in types {
            let extended = combinations
                .iter()
                .filter(|it| it.len() < self.most_pools.min(MOST_TYPES))
                .map(|it| [it, &[choice][..]].concat());
            combinations.extend(Vec::from_iter(extended));
        }
        let usable = combinations.iter().filter(|types| !types.is_empty() && self.suits_all(types));
        let mut mixes: Vec<_> =
            usable.filter_map(|types| self.best_counts(types, demand)).collect();
        // A further pool has to be worth a little.
        let weighed = |mix: &Mix| cost(self.choices, mix) * (1.0 + 0.001 * mix.len() as f64);
        mixes.sort_by(|a, b| weighed(a).total_cmp(&weighed(b)));
        mixes
    }

    /// Tries counts near the fractional best for all but the smallest type, which makes up the rest.
    fn best_counts(&self, types: &[usize], demand: &Size) -> Option<Mix> {
        let mut types = types.to_vec();
        types.sort_by(|&a, &b| self.choices[b].hourly.total_cmp(&self.choices[a].hourly));
        let machines: Vec<_> = types
            .iter()
            .map(|&at| (self.choices[at].hourly, with_count(self.choices[at].room, 1.0)))
            .collect();
        let demand = with_count(*demand, self.least_nodes as f64);
        let fractions = cheapest_cover(&machines, &demand).counts;

        let (&last, others) = types.split_last()?;
        let mut partial: Vec<Mix> = vec![Vec::new()];
        for (&choice, fraction) in others.iter().zip(fractions) {
            let near = fraction.round() as i64;
            let counts = (near - COUNT_RANGE).max(1)..=near + COUNT_RANGE;
            partial = counts
                .flat_map(|count| {
                    partial.iter().map(move |mix| [mix, &[(choice, count as usize)][..]].concat())
                })
                .collect();
        }
        let complete = |mut mix: Mix| {
            let held = |at: usize| {
                mix.iter()
                    .zip(&machines)
                    .map(|((_, count), (_, room))| room[at] * *count as f64)
                    .sum::<f64>()
            };
            let needed = (0..4)
                .map(|at| (demand[at] - held(at)) / machines[others.len()].1[at])
                .fold(1.0, f64::max);
            mix.push((last, needed.ceil() as usize));
            mix
        };
        partial
            .into_iter()
            .map(complete)
            .filter(|mix| self.spreads_risk(mix))
            .min_by(|a, b| cost(self.choices, a).total_cmp(&cost(self.choices, b)))
    }

    /// Equal shares for the cheapest types of different families, so that spot machines are not all taken back at once.
    pub fn diversified(&self, demand: &Size, pods: usize) -> Mix {
        let shares = self.most_pools.min(MOST_TYPES).min(pods).max(1);
        let share = demand.map(|amount| amount / shares as f64);
        let count = |at: usize| {
            (self.choices[at].nodes_for(&share).ceil() as usize)
                .max(self.least_nodes.div_ceil(shares))
        };
        let mut ranked: Vec<_> = (0..self.choices.len())
            .filter(|&at| self.is_small_enough(&self.choices[at], demand))
            .map(|at| (at, count(at)))
            .collect();
        ranked.sort_by(|&a, &b| {
            cost(self.choices, &vec![a]).total_cmp(&cost(self.choices, &vec![b]))
        });

        let mut families = BTreeSet::new();
        let (mut mix, same_families): (Mix, Mix) = ranked
            .into_iter()
            .partition(|&(at, _)| families.insert(self.choices[at].machine.family()));
        mix.extend(same_families);
        mix.truncate(shares);
        mix
    }
}
