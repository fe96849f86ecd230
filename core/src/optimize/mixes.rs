//! Whole numbers of a few machine types that have room for a demand, without placing any pod.

use std::collections::BTreeSet;

use super::{
    bound::{Cover, cheapest_cover},
    catalog::{Choice, fits},
    measures::{Demand, MEASURES, Measured},
};

/// Mixes of more types than this gain next to nothing.
const MOST_TYPES: usize = 3;
/// How far from the fractional best each count is tried.
const COUNT_RANGE: i64 = 2;
/// The most of a set's CPU, or of its memory, that one node may have.
const LARGEST_SHARE: f64 = 0.25;
/// The shares of room that are planned beyond the demand, for what packing wastes.
pub(super) const SLACKS: [f64; 6] = [0.008, 0.02, 0.003, 0.04, 0.08, 0.0];

/// How many nodes of each choice, by its index.
pub(super) type Mix = Vec<(usize, usize)>;

/// What a mix has to meet, besides having room.
pub(super) struct MixRules<'c> {
    pub choices: &'c [Choice],
    pub demand: Demand,
    /// What a node of each choice supplies of it.
    pub supplies: Vec<Measured>,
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
    pub fn is_small_enough(&self, choice: &Choice) -> bool {
        choice.machine.vcpus <= self.unavoidable_vcpus
            || choice.nodes_for(&self.demand.total()) >= 1.0 / LARGEST_SHARE - 1.0
    }

    /// The cheapest fractions of these types.
    pub fn cover(&self, types: &[usize], demand: &Measured) -> Cover<MEASURES> {
        let machine = |&at: &usize| (self.choices[at].hourly, self.supplies[at]);
        cheapest_cover(&Vec::from_iter(types.iter().map(machine)), demand)
    }

    /// The hourly cost that no packing on any of the choices can beat.
    pub fn lower_bound(&self) -> f64 {
        let every_type = Vec::from_iter(0..self.choices.len());
        self.cover(&every_type, &self.demand.amounts(0.0, 0)).cost
    }

    /// About what the pods would cost an hour, without placing them.
    pub fn estimate(&self, is_spot: bool) -> Option<f64> {
        let mix = match is_spot {
            true => self.diversified(SLACKS[0]),
            false => self.mixes(&self.shortlist, SLACKS[0]).into_iter().next()?,
        };
        (!mix.is_empty()).then(|| cost(self.choices, &mix))
    }

    /// How many nodes of one choice would meet the demand. Infinite if a typical pod does not fit it.
    pub fn nodes_alone(&self, choice: usize, demand: &Measured) -> f64 {
        let nodes =
            demand.iter().zip(self.supplies[choice]).map(|(amount, supply)| amount / supply);
        nodes.fold(0.0, f64::max)
    }

    fn suits_all(&self, types: &[usize]) -> bool {
        self.needs.iter().all(|suiting| types.iter().any(|choice| suiting.contains(choice)))
    }

    /// The best mix of each combination of these types, the cheapest first.
    pub fn mixes(&self, types: &[usize], slack: f64) -> Vec<Mix> {
        let demand = &self.demand.amounts(slack, self.least_nodes);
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
    fn best_counts(&self, types: &[usize], demand: &Measured) -> Option<Mix> {
        let mut types = types.to_vec();
        types.sort_by(|&a, &b| self.choices[b].hourly.total_cmp(&self.choices[a].hourly));
        let fractions = self.cover(&types, demand).counts;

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
            let lacking = |measure: usize| {
                let held = mix.iter().map(|&(at, count)| self.supplies[at][measure] * count as f64);
                demand[measure] - held.sum::<f64>()
            };
            let needed = (0..MEASURES)
                .map(|measure| lacking(measure) / self.supplies[last][measure])
                .fold(1.0, f64::max);
            mix.push((last, needed.ceil() as usize));
            needed.is_finite().then_some(mix)
        };
        partial
            .into_iter()
            .filter_map(complete)
            .filter(|mix| self.spreads_risk(mix))
            .min_by(|a, b| cost(self.choices, a).total_cmp(&cost(self.choices, b)))
    }

    /// Equal shares for the cheapest types of different families, so that spot machines are not all taken back at once.
    pub fn diversified(&self, slack: f64) -> Mix {
        let pods = self.demand.total()[2] as usize;
        let shares = self.most_pools.min(MOST_TYPES).min(pods).max(1);
        let demand = self.demand.amounts(slack, self.least_nodes);
        let count = |at: usize| (self.nodes_alone(at, &demand) / shares as f64).ceil() as usize;
        let mut ranked: Vec<_> = (0..self.choices.len())
            .filter(|&at| self.is_small_enough(&self.choices[at]))
            .filter(|&at| self.nodes_alone(at, &demand).is_finite())
            .map(|at| (at, count(at)))
            .collect();
        ranked.sort_by_cached_key(|&(at, count)| {
            let holds_every_pod = fits(&self.demand.largest, &self.choices[at].room);
            (!holds_every_pod, cost(self.choices, &vec![(at, count)]).to_bits())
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
