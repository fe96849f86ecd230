//! Whole numbers of a few machine types that have room for a demand, without placing any pod.

use std::collections::BTreeSet;

use super::{
    bound::{Cover, cheapest_cover},
    measures::{MEASURES, Measured, Totals},
    offers::Offers,
};
use crate::packing::{Choice, Mix, cost, node_count};

/// Mixes of more types than this gain next to nothing.
pub(super) const MOST_TYPES: usize = 3;
/// How far from the fractional best each count is tried.
const COUNT_RANGE: i64 = 2;
/// No node has more than one in so many parts of a set's CPU or memory, unless one does today.
pub(super) const FEWEST_PARTS: usize = 4;
/// The shares of room that are planned beyond the demand, for what packing wastes.
pub(super) const SLACKS: [f64; 6] = [0.008, 0.02, 0.003, 0.04, 0.08, 0.0];

/// What a mix has to meet, besides having room.
pub(super) struct MixRules<'c> {
    pub choices: &'c [Choice],
    pub offers: &'c Offers,
    pub demand: Totals,
    /// The indexes of the choices that a new pool may have.
    pub allowed: Vec<usize>,
    /// What a node of each choice supplies of it.
    pub supplies: Vec<Measured>,
    /// The indexes of the choices that are worth trying.
    pub shortlist: Vec<usize>,
    /// The same within each of the cheapest families, the cheapest first. The types that look best
    /// in fractions may be hard to fill, and must not crowd these out.
    pub families: Vec<Vec<usize>>,
    /// For each sort of pod, the shortlisted choices that suit it. A mix needs one of each.
    pub needs: BTreeSet<Vec<usize>>,
    pub least_nodes: usize,
    /// No node may be more than one in so many parts of the set.
    pub parts: usize,
}

impl MixRules<'_> {
    /// Whether there are enough nodes, and none is too large to lose.
    pub fn spreads_risk(&self, mix: &Mix) -> bool {
        let machines = || {
            mix.iter().map(|&(choice, count)| (self.offers.offers[choice].machine, count as f64))
        };
        let vcpus: f64 = machines().map(|(machine, count)| machine.vcpus * count).sum();
        let memory: f64 = machines().map(|(machine, count)| machine.memory_gib * count).sum();
        let parts = self.parts as f64;
        node_count(mix) >= self.least_nodes
            && machines().all(|(it, _)| {
                it.vcpus <= self.offers.unavoidable_vcpus
                    || it.vcpus * parts <= vcpus && it.memory_gib * parts <= memory
            })
    }

    pub fn vcpus(&self, choice: usize) -> f64 {
        self.offers.offers[choice].machine.vcpus
    }

    /// The fewest nodes with which one type alone spreads the risk.
    pub fn least_alone(&self, choice: usize) -> usize {
        let is_unavoidable = self.vcpus(choice) <= self.offers.unavoidable_vcpus;
        self.least_nodes.max(if is_unavoidable { 1 } else { self.parts })
    }

    /// Whether a node of this choice could be part of a mix that spreads the risk, and wastes little.
    pub fn is_small_enough(&self, choice: usize) -> bool {
        self.vcpus(choice) <= self.offers.unavoidable_vcpus
            || self.choices[choice].nodes_for(&self.demand.total()) >= self.parts as f64 - 1.0
    }

    /// The cheapest fractions of these types.
    pub fn cover(&self, types: &[usize], demand: &Measured) -> Cover<MEASURES> {
        let machine = |&at: &usize| (self.choices[at].hourly, self.supplies[at]);
        cheapest_cover(&Vec::from_iter(types.iter().map(machine)), demand)
    }

    /// What the machines of no packing on any of the choices can cost less than, an hour.
    pub fn lower_bound(&self) -> f64 {
        let machines =
            self.offers.offers.iter().map(|offer| offer.hourly).zip(self.supplies.iter().copied());
        cheapest_cover(&Vec::from_iter(machines), &self.demand.amounts(0.0, 0)).cost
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

    /// The best mix of each combination of so many of these types, the cheapest first.
    pub fn mixes(&self, types: &[usize], pools: usize, slack: f64) -> Vec<Mix> {
        let demand = &self.demand.amounts(slack, self.least_nodes);
        let mut combinations = vec![Vec::new()];
        for &choice in types {
            let extended = combinations
                .iter()
                .filter(|it| it.len() < pools)
                .map(|it| [it, &[choice][..]].concat());
            combinations.extend(Vec::from_iter(extended));
        }
        let usable =
            combinations.iter().filter(|types| types.len() == pools && self.suits_all(types));
        let mut mixes: Vec<_> =
            usable.filter_map(|types| self.best_counts(types, demand)).collect();
        mixes.sort_by_cached_key(|mix| cost(self.choices, mix).to_bits());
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
}
