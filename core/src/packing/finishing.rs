//! Ways to improve a packing, and to prove it.

use std::collections::BTreeMap;

use super::{Choice, NewNode, Packer, Packing, Preference, fits, total};
use crate::placement::{Candidate, NodeId, Presence};

impl Packer<'_, '_> {
    /// Packs onto the `fewest` nodes that could do. Nodes that are added on the way get only what
    /// is left over, so if that takes more than `likely`, it starts again with so many.
    pub fn pack_one_type(&mut self, choice: usize, fewest: usize, likely: usize) -> Packing {
        let tight = self.pack(&vec![(choice, fewest)], Preference::LeastWaste);
        if likely == fewest || tight.added().count() <= likely {
            return tight;
        }
        let looser = self.pack(&vec![(choice, likely)], Preference::LeastWaste);
        std::cmp::min_by_key(tight, looser, |it| (it.stuck.len(), it.added().count()))
    }

    /// Gives each node the cheapest type that holds its pods, the emptiest nodes first.
    pub fn shrink(&self, packing: &mut Packing) {
        let load_of = |node: &NewNode| total(node.items.iter().map(|&item| &self.items[item].size));
        let mut order: Vec<_> = (packing.standing..packing.nodes.len())
            .filter(|&at| packing.nodes[at].is_needed)
            .collect();
        order.sort_by_cached_key(|&at| {
            self.choices[packing.nodes[at].choice].nodes_for(&load_of(&packing.nodes[at])).to_bits()
        });
        let mut in_use: BTreeMap<_, _> = packing.mix().into_iter().collect();
        for at in order {
            let node = &mut packing.nodes[at];
            let load = load_of(node);
            let may_add_pool =
                in_use.len() < self.most_pools || in_use.get(&node.choice) == Some(&1);
            let holds_all = |choice: &&usize| {
                let Choice { hourly, room, .. } = &self.choices[**choice];
                (may_add_pool || in_use.contains_key(choice))
                    && *hourly < self.choices[node.choice].hourly
                    && fits(&load, room)
                    && self.suits_all(node, **choice)
            };
            let cheapest = self
                .shortlist
                .iter()
                .filter(holds_all)
                .min_by(|&&a, &&b| self.choices[a].hourly.total_cmp(&self.choices[b].hourly));
            if let Some(&choice) = cheapest {
                in_use.entry(node.choice).and_modify(|count| *count -= 1);
                in_use.retain(|_, count| *count > 0);
                *in_use.entry(choice).or_default() += 1;
                node.choice = choice;
            }
        }
    }

    fn suits_all(&self, node: &NewNode, choice: usize) -> bool {
        let bound: Vec<_> = node
            .items
            .iter()
            .map(|&item| &self.items[item])
            .filter(|item| !item.is_free)
            .map(|item| item.pod)
            .collect();
        let choice = &self.choices[choice];
        self.simulation.would_hold(&choice.templates[node.zone].node, &choice.free, &bound)
    }

    /// Makes a packing's steps again for good, asking every rule about every pod. Gives the
    /// simulation's id of each node, and the items that a rule refuses.
    pub fn prove(&mut self, packing: &Packing) -> (Vec<NodeId>, Vec<usize>) {
        let mut ids: Vec<_> = self.standing.iter().map(|node| node.id).collect();
        let mut refused = packing.stuck.clone();
        for (step, &(item, node)) in packing.steps.iter().enumerate() {
            while let Some(next) =
                packing.nodes.get(ids.len()).filter(|next| next.added_after <= step)
            {
                let id = self
                    .daemons
                    .add_node(self.simulation, &self.choices[next.choice].templates[next.zone]);
                if next.is_needed {
                    self.simulation.set_presence(id, Presence::Present);
                }
                ids.push(id);
            }
            let pod = self.items[item].pod;
            match Candidate::new(self.simulation, pod).check(ids[node]) {
                Ok(()) => self.simulation.bind(pod, ids[node]),
                Err(_) => refused.push(item),
            }
        }
        (ids, refused)
    }
}
