//! The real scheduler spreads pods, in whatever order they come, and a large one that comes late
//! may then fit nowhere. A rehearsal tries a packing's nodes with its scoring, in several orders.

use super::{Mix, Packer, Packing, Preference, cost, node_count, share, total};
use crate::apimachinery::hash::fingerprint;

const MOST_ROUNDS: usize = 40;

impl Packer<'_, '_> {
    /// Adds nodes until the scheduler's scoring places every pod in each order. It gives up once
    /// they cost `most_hourly`.
    pub fn rehearse(&mut self, packing: Packing, most_hourly: f64) -> Option<Packing> {
        let mut mix = packing.mix();
        for round in 0..MOST_ROUNDS {
            let Some(late) = self.first_failure(&mix) else { break };
            // A node that is there from the start gets small pods too, so later rounds take longer steps.
            let least = node_count(&mix) * round / 100;
            for &choice in late.iter().cycle().take(late.len().max(least)) {
                match mix.iter_mut().find(|(known, _)| *known == choice) {
                    Some((_, count)) => *count += 1,
                    None => mix.push((choice, 1)),
                }
            }
            if cost(self.choices, &mix) >= most_hourly {
                return None;
            }
        }
        let spare_nodes = node_count(&mix) - node_count(&packing.mix());
        if spare_nodes == 0 {
            return Some(packing);
        }
        let mut packing = self.pack(&mix, Preference::LeastWaste);
        packing.nodes.iter_mut().for_each(|node| node.is_needed = true);
        Some(Packing { spare_nodes, ..packing })
    }

    /// Whether the scheduler's scoring places every pod on the standing nodes, in each order.
    pub fn needs_no_new_node(&mut self) -> bool {
        self.first_failure(&Mix::new()).is_none()
    }

    /// The choices of the nodes that have to be added, in the first order that leaves a pod over.
    fn first_failure(&mut self, mix: &Mix) -> Option<Vec<usize>> {
        if self.arrivals.is_empty() {
            self.arrivals = self.arrival_orders();
        }
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let failure = arrivals.iter().enumerate().find_map(|(at, arrival)| {
            let packing = self.pack_in_order(mix, arrival, Preference::Scheduler);
            let late = packing.late_choices(mix);
            (!late.is_empty() || mix.is_empty() && !packing.stuck.is_empty()).then_some((at, late))
        });
        // The order that has failed is the likeliest to fail again, so it goes first.
        arrivals.rotate_left(failure.as_ref().map_or(0, |(at, _)| *at));
        self.arrivals = arrivals;
        failure.map(|(_, late)| late)
    }

    /// The orders in which pods may come: the smallest first, those with rules last, and shuffles.
    fn arrival_orders(&self) -> Vec<Vec<usize>> {
        let items = self.items;
        let demand = total(items.iter().map(|item| &item.requests));
        let sorted_by = |key: &dyn Fn(usize) -> u64| {
            let mut order: Vec<_> = (0..items.len()).collect();
            order.sort_by_cached_key(|&at| key(at));
            order
        };
        let mut arrivals = vec![
            sorted_by(&|at| share(&items[at].requests, &demand).to_bits()),
            sorted_by(&|at| u64::from(!items[at].is_free) << 63 | at as u64),
        ];
        let scrambled = |seed: usize, number: usize| {
            fingerprint(&format!("{number} {seed} of a shuffle")).swap_bytes()
        };
        let profile_of = |at: usize| self.simulation.profile_id(items[at].pod);
        for seed in 0..self.shuffles {
            // Chance seldom puts a workload of the most CPU, or memory, last, where it is worst off.
            let resource = [None, Some(0), Some(1)][seed / 2 % 3];
            let largest = resource.and_then(|resource| {
                (0..items.len()).max_by_key(|&at| {
                    (items[at].requests[resource].to_bits(), scrambled(seed, profile_of(at)))
                })
            });
            let last = largest.map(profile_of);
            arrivals.push(sorted_by(&|at| match profile_of(at) {
                profile if Some(profile) == last => u64::MAX,
                // Pods may come one by one, or a workload at a time.
                profile => scrambled(seed, if seed % 2 == 0 { at } else { profile }),
            }));
        }
        arrivals
    }
}
