//! Places a set's pods on a mix of new nodes, under all the scheduler's hard rules.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{
    catalog::{Choice, Size, fits, size_of, total},
    mixes::Mix,
    replicas::Replicas,
};
use crate::placement::{Candidate, Daemons, NodeId, PodId, Presence, Simulation};

/// A pod is given the best of so many nodes that have room, as the scheduler looks at only some too.
const NODES_COMPARED: usize = 100;

/// A pod to place.
#[derive(Clone)]
pub(super) struct Item {
    pub pod: PodId,
    pub size: Size,
    /// Whether it fits any of the set's nodes that has room, so that no rule has to be asked.
    pub is_free: bool,
    /// The index of the only zone that it can use, if it cannot use them all.
    pub zone: Option<usize>,
}

/// Which of the nodes with room a pod gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Preference {
    /// The one where the pod wastes the least room that the remaining pods could use.
    LeastWaste,
    /// The one that the scheduler's default scoring prefers. It knows nothing of the headroom.
    Scheduler,
}

#[derive(Clone)]
pub(super) struct NewNode {
    pub choice: usize,
    pub zone: usize,
    pub items: Vec<usize>,
    /// How many pods had been placed when it was added.
    added_after: usize,
}

#[derive(Clone, Default)]
pub(super) struct Packing {
    pub nodes: Vec<NewNode>,
    /// Each item and its node, in the order in which they were placed.
    steps: Vec<(usize, usize)>,
    pub stuck: Vec<usize>,
    /// Whether a node that has got no pod is needed all the same.
    keeps_empty_nodes: bool,
}

impl Packing {
    pub fn with_empty_nodes(self) -> Self {
        Self { keeps_empty_nodes: true, ..self }
    }

    pub fn is_needed(&self, node: &NewNode) -> bool {
        self.keeps_empty_nodes || !node.items.is_empty()
    }

    pub fn mix(&self) -> Mix {
        let mut counts = BTreeMap::new();
        for node in self.nodes.iter().filter(|node| self.is_needed(node)) {
            *counts.entry(node.choice).or_default() += 1;
        }
        Vec::from_iter(counts)
    }

    /// The choices of the nodes that had to be added on the way.
    pub fn late_choices(&self, planned: &Mix) -> impl Iterator<Item = usize> {
        self.nodes.iter().skip(planned.iter().map(|(_, count)| count).sum()).map(|node| node.choice)
    }
}

pub(super) struct Packer<'s, 'a> {
    pub simulation: &'s mut Simulation<'a>,
    pub daemons: &'s Daemons<'s>,
    pub choices: &'s [Choice],
    pub items: &'s [Item],
    /// The choices that may be added for a pod that has no room, while there are fewer than `most_pools`.
    pub shortlist: &'s [usize],
    pub most_pools: usize,
}

/// A packing under way.
struct Attempt {
    packing: Packing,
    preference: Preference,
    /// For each node, its id in the simulation and what it has left.
    ids: Vec<NodeId>,
    left: Vec<Size>,
    /// How many nodes there were from the start. Later ones take only the pods that fit none of those.
    planned: usize,
    /// The node at which the next search starts.
    cursor: usize,
    unplaced: Size,
    /// Where each workload's pods have gone so far, by their profile. Only the scheduler's scoring asks.
    replicas: FxHashMap<usize, Replicas>,
}

impl Packer<'_, '_> {
    /// Places the items in this order, adding nodes to the mix if it must. The simulation is left as it was.
    pub fn pack(&mut self, mix: &Mix, order: &[usize], preference: Preference) -> Packing {
        let earlier_nodes = self.simulation.node_count();
        let mut attempt = Attempt {
            packing: Packing::default(),
            preference,
            ids: Vec::new(),
            left: Vec::new(),
            planned: 0,
            cursor: 0,
            replicas: FxHashMap::default(),
            unplaced: total(self.items.iter().map(|item| &item.size)),
        };
        for (choice, zone) in self.spread_over_zones(mix) {
            self.add_node(&mut attempt, choice, zone);
        }
        attempt.planned = attempt.ids.len();

        // A pod that must be near others waits for them, but not until their nodes are full.
        let mut waiting = Vec::new();
        for &item in order {
            if !self.place(&mut attempt, item) {
                waiting.push(item);
            } else if !waiting.is_empty()
                && self.simulation.is_bound_by_affinity(self.items[item].pod)
            {
                waiting.retain(|&other| !self.place(&mut attempt, other));
            }
        }
        waiting.retain(|&other| !self.place(&mut attempt, other));
        self.simulation.truncate_nodes(earlier_nodes);
        Packing { stuck: waiting, ..attempt.packing }
    }

    /// Each node of a mix, with its zone. Zones first get the room that the pods bound to them need.
    fn spread_over_zones(&self, mix: &Mix) -> Vec<(usize, usize)> {
        let zones = self.choices[0].templates.len();
        let mut needed = vec![[0.0; 3]; zones];
        for (zone, item) in self.items.iter().filter_map(|item| Some((item.zone?, item))) {
            needed[zone] = total([needed[zone], item.size].iter());
        }
        let mut counts = vec![0_usize; zones];
        let mut nodes = Vec::new();
        for choice in interleaved(mix) {
            let is_short = |zone: usize| needed[zone].iter().any(|amount| *amount > 0.0);
            let zone =
                (0..zones).min_by_key(|&zone| (!is_short(zone), counts[zone])).unwrap_or_default();
            needed[zone] =
                std::array::from_fn(|at| needed[zone][at] - self.choices[choice].room[at]);
            counts[zone] += 1;
            nodes.push((choice, zone));
        }
        nodes
    }

    fn add_node(&mut self, attempt: &mut Attempt, choice: usize, zone: usize) {
        let id = self.daemons.add_node(self.simulation, &self.choices[choice].templates[zone]);
        self.simulation.set_presence(id, Presence::Present);
        attempt.ids.push(id);
        attempt.left.push(self.room(choice, attempt.preference));
        attempt.packing.nodes.push(NewNode {
            choice,
            zone,
            items: Vec::new(),
            added_after: attempt.packing.steps.len(),
        });
    }

    fn room(&self, choice: usize, preference: Preference) -> Size {
        let choice = &self.choices[choice];
        if preference == Preference::Scheduler { size_of(&choice.free) } else { choice.room }
    }

    fn place(&mut self, attempt: &mut Attempt, index: usize) -> bool {
        let item = &self.items[index];
        let Some(node) = self.best_node(attempt, item).or_else(|| self.add_node_for(attempt, item))
        else {
            return false;
        };
        if !item.is_free {
            self.simulation.bind(item.pod, attempt.ids[node]);
        }
        for at in 0..3 {
            attempt.left[node][at] -= item.size[at];
            attempt.unplaced[at] -= item.size[at];
        }
        if attempt.preference == Preference::Scheduler {
            let replicas = attempt.replicas.entry(self.simulation.profile_id(item.pod));
            replicas.or_default().add(node, attempt.packing.nodes[node].zone);
        }
        attempt.packing.nodes[node].items.push(index);
        attempt.packing.steps.push((index, node));
        true
    }

    fn best_node(&self, attempt: &mut Attempt, item: &Item) -> Option<usize> {
        let candidate = (!item.is_free).then(|| Candidate::new(self.simulation, item.pod));
        let is_allowed =
            |node: usize| candidate.as_ref().is_none_or(|it| it.check(attempt.ids[node]).is_ok());
        let has_room = |node: &usize| fits(&item.size, &attempt.left[*node]);

        let replicas = attempt.replicas.get(&self.simulation.profile_id(item.pod));
        let zones = self.choices[0].templates.len();
        let crowding = replicas.map(|it| it.crowding(attempt.planned.min(NODES_COMPARED), zones));

        let mut best = None;
        let mut next_cursor = attempt.cursor;
        for (compared, node) in
            (attempt.cursor..attempt.planned).chain(0..attempt.cursor).filter(has_room).enumerate()
        {
            if compared >= NODES_COMPARED && best.is_some() {
                next_cursor = node;
                break;
            }
            let is_better = |score: f64| best.is_none_or(|(_, highest)| score > highest);
            let mut score = self.score(attempt, node, &item.size);
            if let Some(crowding) = crowding.as_ref().filter(|_| is_better(score)) {
                score -= crowding.penalty(node, attempt.packing.nodes[node].zone);
            }
            if is_better(score) && is_allowed(node) {
                best = Some((node, score));
            }
        }
        let late =
            || (attempt.planned..attempt.ids.len()).filter(has_room).find(|&node| is_allowed(node));
        let found = best.map(|(node, _)| node).or_else(late);
        attempt.cursor = next_cursor;
        found
    }

    fn score(&self, attempt: &Attempt, node: usize, size: &Size) -> f64 {
        let left = &attempt.left[node];
        match attempt.preference {
            Preference::LeastWaste => {
                let rest = std::array::from_fn(|at| left[at] - size[at]);
                usefulness(&rest, &attempt.unplaced) - usefulness(left, &attempt.unplaced)
            }
            Preference::Scheduler => {
                let whole = &self.choices[attempt.packing.nodes[node].choice].free;
                let (cpu, memory) = (
                    (left[0] - size[0]) / whole.cpu as f64,
                    (left[1] - size[1]) / whole.memory as f64,
                );
                // Its plugins LeastAllocated and BalancedAllocation, which weigh the same.
                (cpu + memory) / 2.0 - (cpu - memory).abs() / 2.0
            }
        }
    }

    /// Adds the node that suits this pod and would hold the remaining ones most cheaply.
    fn add_node_for(&mut self, attempt: &mut Attempt, item: &Item) -> Option<usize> {
        let nodes = &attempt.packing.nodes;
        let mut in_use: Vec<_> = nodes.iter().map(|node| node.choice).collect();
        in_use.sort_unstable();
        in_use.dedup();
        let mut zones: Vec<_> = (0..self.choices[0].templates.len()).collect();
        zones.sort_by_cached_key(|&zone| nodes.iter().filter(|node| node.zone == zone).count());

        let cost = |choice: &Choice| choice.hourly * choice.nodes_for(&attempt.unplaced).max(1.0);
        let mut allowed = in_use.clone();
        allowed.extend(self.shortlist.iter().filter(|_| in_use.len() < self.most_pools));
        allowed.sort_by(|a, b| {
            (!in_use.contains(a))
                .cmp(&!in_use.contains(b))
                .then(cost(&self.choices[*a]).total_cmp(&cost(&self.choices[*b])))
        });
        allowed.retain(|&choice| fits(&item.size, &self.room(choice, attempt.preference)));

        for (choice, zone) in
            allowed.into_iter().flat_map(|choice| zones.iter().map(move |&zone| (choice, zone)))
        {
            self.add_node(attempt, choice, zone);
            let id = attempt.ids[attempt.ids.len() - 1];
            if Candidate::new(self.simulation, item.pod).check(id).is_ok() {
                return Some(attempt.ids.len() - 1);
            }
            self.simulation.truncate_nodes(id);
            attempt.ids.pop();
            attempt.left.pop();
            attempt.packing.nodes.pop();
        }
        None
    }

    /// Gives each node the cheapest type that holds its pods, the emptiest nodes first.
    pub fn shrink(&self, packing: &mut Packing) {
        let load_of = |node: &NewNode| total(node.items.iter().map(|&item| &self.items[item].size));
        let mut order: Vec<_> =
            (0..packing.nodes.len()).filter(|&at| !packing.nodes[at].items.is_empty()).collect();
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

    /// Makes a packing's steps again for good, asking every rule about every pod. Gives the items that one refuses.
    pub fn prove(&mut self, packing: &Packing) -> Vec<usize> {
        let mut ids = Vec::new();
        let mut refused = packing.stuck.clone();
        for (step, &(item, node)) in packing.steps.iter().enumerate() {
            while let Some(next) =
                packing.nodes.get(ids.len()).filter(|next| next.added_after <= step)
            {
                let id = self
                    .daemons
                    .add_node(self.simulation, &self.choices[next.choice].templates[next.zone]);
                if packing.is_needed(next) {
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
        refused
    }
}

/// About what share of the pods this room would hold. Its scarcest resource counts most, but the
/// others count a little, so that a pod is drawn to the node that has a surplus of what it needs.
fn usefulness(room: &Size, pods: &Size) -> f64 {
    let nodes_needed = (0..3).map(|at| pods[at] / room[at].max(1e-3));
    1.0 / nodes_needed.map(|nodes| nodes * nodes).sum::<f64>().sqrt()
}

/// The choice of each node, with the types evenly mixed, as a pod is compared with only some nodes in a row.
fn interleaved(mix: &Mix) -> Vec<usize> {
    let mut places = Vec::new();
    for &(choice, count) in mix {
        places.extend((0..count).map(|number| ((number as f64 + 0.5) / count as f64, choice)));
    }
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    places.into_iter().map(|(_, choice)| choice).collect()
}
