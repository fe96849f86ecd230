//! Tries mixes of one type, then of two, then of three, and keeps the cheapest that holds a set's pods.
//!
//! What is tried for so many types does not depend on how many are allowed, and what one type costs
//! does not depend on the other types. So a stricter request does not come out cheaper. The effort
//! is bounded by counting pods and not by a clock, so the same input gives the same answer.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    mixes::{MOST_TYPES, MixRules, SLACKS},
    scope::Scope,
    shortlist::sorts,
};
use crate::{
    cost::monthly,
    packing::{Item, Mix, Packer, Packing, Preference, cost, node_count},
    placement::Simulation,
};

/// A further pool must save this share of the cost, and so many dollars a month.
pub(super) const FURTHER_POOL_SHARE: f64 = 0.03;
const FURTHER_POOL_MONTHLY: f64 = 50.0;

/// About so many pods are placed in the attempts with one type, with two and with three. Each gets
/// its fewest passes over the pods in any case.
const EFFORT: [(usize, usize); MOST_TYPES] = [(120_000, 6), (30_000, 2), (80_000, 4)];
const MOST_MIXES: usize = 40;
/// Rehearsing is slow for a set of more pods, and spare nodes eat up a small gain. So it tries a
/// further type only if fractions of machines would save this share.
const LARGE_SET: usize = 2000;
const LEAST_GAIN_OF_A_LARGE_SET: f64 = 0.025;
/// The spare nodes that a rehearsal adds come to about this share, times the part of a node that
/// the largest pod takes.
const SPARE_SHARE: f64 = 0.25;

/// The search for one set of pods.
struct Search<'s, 'a> {
    packer: Packer<'s, 'a>,
    rules: &'s MixRules<'s>,
    rehearses: bool,
    /// Whether a further pool has to be worth its upkeep.
    is_frugal: bool,
    best: Option<Packing>,
    /// The fewest items that an attempt has left with no place.
    stuck: Option<Vec<usize>>,
}

/// The cheapest packing that was found or, if there is none, the items that found no place.
pub(super) fn solve(
    scope: &Scope<'_>,
    rules: &MixRules<'_>,
    items: &[Item],
    zones: usize,
    simulation: &mut Simulation<'_>,
) -> Result<Packing, Vec<usize>> {
    let singles = singles(rules, items, simulation);
    let mut search = Search {
        packer: Packer::new(simulation, &scope.daemons, rules.choices, items, zones),
        rules,
        rehearses: scope.request.headroom_percent() > 0.0,
        is_frugal: scope.request.max_pools.is_none(),
        best: None,
        stuck: None,
    };
    let passes =
        EFFORT.map(|(placements, fewest)| (placements / scope.pods.len().max(1)).max(fewest));
    search.try_singles(singles, passes[0]);
    for pools in 2..=scope.request.most_pools().min(MOST_TYPES) {
        search.try_mixes(pools, passes[pools - 1]);
    }
    if search.best.is_none() {
        search.try_adding_as_needed(scope.request.most_pools());
    }
    let stuck = search.stuck.take().unwrap_or_default();
    search.best.take().map(|best| search.without_empty_nodes(best)).ok_or(stuck)
}

/// The types that suit every pod, each with the fewest nodes that could hold them. Of types with
/// the same room, there is only the cheapest.
fn singles(
    rules: &MixRules<'_>,
    items: &[Item],
    simulation: &Simulation<'_>,
) -> Vec<(usize, usize)> {
    let sorts = sorts(items, simulation);
    let demand = rules.demand.amounts(0.0, 0);
    let mut by_price = rules.allowed.clone();
    by_price.sort_by_key(|&at| rules.choices[at].hourly.to_bits());
    let mut shapes = BTreeSet::new();
    let mut singles = Vec::new();
    for at in by_price {
        let choice = &rules.choices[at];
        let shape = (choice.room.map(f64::to_bits), rules.offers.offers[at].machine.volume_limit);
        if !shapes.contains(&shape) && sorts.iter().all(|(pod, size)| choice.suits(pod, size)) {
            shapes.insert(shape);
            singles.push((
                at,
                (rules.nodes_alone(at, &demand).ceil() as usize).max(rules.least_alone(at)),
            ));
        }
    }
    singles
}

impl<'s> Search<'s, '_> {
    fn cost(&self, mix: &Mix) -> f64 {
        cost(self.rules.choices, mix)
    }

    /// What a mix is likely to cost once it has been rehearsed.
    fn expected(&self, mix: &Mix) -> f64 {
        let parts =
            mix.iter().map(|&(at, _)| self.rules.choices[at].nodes_for(&self.rules.demand.largest));
        let spare =
            if self.rehearses { SPARE_SHARE * parts.fold(0.0, f64::max).min(1.0) } else { 0.0 };
        self.cost(mix) * (1.0 + spare)
    }

    /// What a mix of so many types has to cost less than.
    fn bar(&self, pools: usize) -> f64 {
        let Some(best) = self.best.as_ref().map(Packing::mix) else { return f64::MAX };
        let hourly = self.cost(&best);
        let upkeep = match self.is_frugal {
            true => (hourly * FURTHER_POOL_SHARE).max(FURTHER_POOL_MONTHLY / monthly(1.0)),
            false => hourly * 1e-4,
        };
        hourly * (1.0 - 1e-9) - upkeep * pools.saturating_sub(best.len()) as f64
    }

    fn try_singles(&mut self, mut singles: Vec<(usize, usize)>, passes: usize) {
        singles.sort_by_cached_key(|&single| self.expected(&vec![single]).to_bits());
        let demand = self.rules.demand.amounts(SLACKS[0], 0);
        self.packer.most_pools = 1;
        for (choice, fewest) in singles {
            if self.packer.passes >= passes {
                break;
            }
            if self.cost(&vec![(choice, fewest)]) < self.bar(1) {
                self.packer.least_nodes = self.rules.least_alone(choice);
                let with_slack =
                    (self.rules.nodes_alone(choice, &demand).ceil() as usize).max(fewest);
                let packing = self.packer.pack_one_type(choice, fewest, with_slack);
                self.consider(packing);
            }
        }
    }

    fn try_mixes(&mut self, pools: usize, passes: usize) {
        let rules = self.rules;
        let demand = rules.demand.amounts(0.0, rules.least_nodes);
        let is_slow = self.rehearses && rules.demand.total()[2] > LARGE_SET as f64;
        let margin = if is_slow { LEAST_GAIN_OF_A_LARGE_SET } else { 0.0 };
        if rules.cover(&rules.shortlist, &demand).cost * (1.0 + margin) >= self.bar(pools) {
            return;
        }
        self.allow(pools);
        let mut packings = Vec::new();
        // The best so far may do with smaller machines for its emptiest nodes.
        let plans = self.best.iter().map(Packing::mix).chain(self.plans(pools));
        for mix in Vec::from_iter(plans.take(passes.min(MOST_MIXES))) {
            let whole = self.packer.pack(&mix, Preference::LeastWaste);
            let mut shrunk = whole.clone();
            self.packer.shrink(&mut shrunk);
            packings.push(if rules.spreads_risk(&shrunk.mix()) { shrunk } else { whole });
        }
        packings.sort_by_cached_key(|packing| self.expected(&packing.mix()).to_bits());
        let (mut seen, last_pass) = (BTreeSet::new(), self.packer.passes + passes);
        for packing in packings {
            if self.packer.passes < last_pass && seen.insert((packing.mix(), packing.stuck.len())) {
                self.consider(packing);
            }
        }
    }

    /// For when no few types suit every pod, or spread the risk.
    fn try_adding_as_needed(&mut self, pools: usize) {
        self.allow(pools);
        self.packer.least_nodes = self.rules.least_nodes.max(self.rules.parts);
        for &choice in self.rules.shortlist.iter().take(MOST_TYPES) {
            let packing =
                self.packer.pack(&vec![(choice, self.packer.least_nodes)], Preference::LeastWaste);
            if packing.stuck.is_empty() {
                self.rehearse(packing);
            } else {
                self.consider(packing);
            }
        }
    }

    fn allow(&mut self, pools: usize) {
        self.packer.shortlist = &self.rules.shortlist;
        self.packer.most_pools = pools;
        self.packer.least_nodes = self.rules.least_nodes;
    }

    /// The mixes of so many types to try, the most promising first.
    fn plans(&self, pools: usize) -> Vec<Mix> {
        let rules = self.rules;
        let mut lists: Vec<_> =
            SLACKS.iter().map(|&slack| rules.mixes(&rules.shortlist, pools, slack)).collect();
        // Large nodes lose the least to large pods.
        let mut large = rules.shortlist.clone();
        large.sort_by_key(|&at| Reverse(rules.vcpus(at).to_bits()));
        large.truncate(large.len().div_ceil(3));
        lists.insert(1, rules.mixes(&large, pools, SLACKS[1]));
        for (at, family) in rules.families.iter().enumerate() {
            lists.insert(1 + 2 * at, rules.mixes(family, pools, SLACKS[0]));
            lists.push(rules.mixes(family, pools, SLACKS[2]));
        }
        for list in &mut lists {
            // Packing may leave a node empty, or let it be smaller.
            list.retain(|mix| {
                self.cost(mix) * (1.0 - 1.0 / node_count(mix) as f64) < self.bar(pools)
            });
            list.sort_by_cached_key(|mix| self.expected(mix).to_bits());
        }

        let mut plans = Vec::new();
        for mix in
            (0..MOST_MIXES).flat_map(|place| lists.iter().filter_map(move |it| it.get(place)))
        {
            if !plans.contains(mix) {
                plans.push(mix.clone());
            }
        }
        plans
    }

    fn consider(&mut self, packing: Packing) {
        if !packing.stuck.is_empty() {
            self.stuck = self.stuck.take().into_iter().chain([packing.stuck]).min_by_key(Vec::len);
        } else if self.rules.spreads_risk(&packing.mix()) {
            self.rehearse(packing);
        }
    }

    fn rehearse(&mut self, packing: Packing) {
        let is_cheaper = |this: &Self, packing: &Packing| {
            let mix = packing.mix();
            packing.stuck.is_empty() && this.cost(&mix) < this.bar(mix.len())
        };
        if !is_cheaper(self, &packing) {
            return;
        }
        let bar = self.bar(packing.mix().len());
        let packing =
            if self.rehearses { self.packer.rehearse(packing, bar) } else { Some(packing) };
        if let Some(packing) = packing.filter(|packing| is_cheaper(self, packing)) {
            self.best = Some(packing);
        }
    }

    /// Nodes that are there for safety get no pod from a tight packing. The scheduler would use them.
    fn without_empty_nodes(&mut self, tight: Packing) -> Packing {
        if tight.added().all(|node| !node.items.is_empty()) {
            return tight;
        }
        let mix = tight.mix();
        self.packer.least_nodes = node_count(&mix);
        let mut spread = self.packer.pack(&mix, Preference::Even);
        spread.spare_nodes = tight.spare_nodes;
        if spread.stuck.is_empty() && spread.mix() == mix { spread } else { tight }
    }
}
