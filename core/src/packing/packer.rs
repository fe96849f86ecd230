//! Places pods on a mix of new nodes, and on nodes that stand already.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{
    Choice, Item, Mix, NewNode, Packing, Size, fits, replicas::Replicas, share, size_of, total,
};
use crate::placement::{Candidate, Daemons, NodeId, Presence, Simulation};

/// A pod is given the best of so many nodes that have room, as the scheduler looks at only some too.
const NODES_COMPARED: usize = 100;
/// About so many pods are placed in the shuffled orders of one rehearsal.
const SHUFFLED_PODS: usize = 16_000;
const MOST_SHUFFLES: usize = 30;

/// Which of the nodes with room a pod gets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Preference {
    /// The one where the pod wastes the least room that the remaining pods could use.
    LeastWaste,
    /// The one that the scheduler's default scoring prefers. It knows only of requests.
    Scheduler,
    /// The same, but within the room that pods are given.
    Even,
}

/// A node that is in the simulation already, with pods that stay on it.
pub(crate) struct Standing {
    pub id: NodeId,
    pub zone: usize,
    /// What it has for pods after its daemons.
    pub whole: Size,
    /// What is not requested of that.
    pub free: Size,
    /// What further pods may be given.
    pub room: Size,
}

pub(crate) struct Packer<'s, 'a> {
    pub(super) simulation: &'s mut Simulation<'a>,
    pub(super) daemons: &'s Daemons<'s>,
    pub(super) choices: &'s [Choice],
    pub(super) items: &'s [Item],
    zones: usize,
    pub standing: &'s [Standing],
    /// The choices that may be added for a pod that has no room, while there are fewer than `most_pools`.
    pub shortlist: &'s [usize],
    pub most_pools: usize,
    /// So many nodes of a mix are kept, even if they get no pod.
    pub least_nodes: usize,
    /// How often it has placed all the items, which measures its effort without a clock.
    pub passes: usize,
    order: Vec<usize>,
    pub(super) shuffles: usize,
    pub(super) arrivals: Vec<Vec<usize>>,
}

/// A packing under way.
struct Attempt {
    packing: Packing,
    preference: Preference,
    /// For each node, its id in the simulation and what it has left.
    ids: Vec<NodeId>,
    left: Vec<Size>,
    /// What each node has when it is empty.
    whole: Vec<Size>,
    /// How many nodes there were from the start. Later ones take only the pods that fit none of those.
    planned: usize,
    /// The node at which the next search starts.
    cursor: usize,
    unplaced: Size,
    /// Where each workload's pods have gone so far, by their profile. Only the scheduler's scoring asks.
    replicas: FxHashMap<usize, Replicas>,
}

impl Attempt {
    fn size_of(&self, item: &Item) -> Size {
        if self.preference == Preference::Scheduler { item.requests } else { item.size }
    }

    fn score(&self, node: usize, size: &Size) -> f64 {
        let left = &self.left[node];
        let rest: Size = std::array::from_fn(|at| left[at] - size[at]);
        match self.preference {
            Preference::LeastWaste => {
                usefulness(&rest, &self.unplaced) - usefulness(left, &self.unplaced)
            }
            // Its plugins LeastAllocated and BalancedAllocation weigh the same. The mean of the free
            // shares, less half of their difference, is the smaller of them.
            Preference::Scheduler | Preference::Even => {
                (rest[0] / self.whole[node][0]).min(rest[1] / self.whole[node][1])
            }
        }
    }
}

impl<'s, 'a> Packer<'s, 'a> {
    /// Each choice has a template for each of the `zones`. The items are on no node of the simulation.
    pub fn new(
        simulation: &'s mut Simulation<'a>,
        daemons: &'s Daemons<'s>,
        choices: &'s [Choice],
        items: &'s [Item],
        zones: usize,
    ) -> Self {
        Self {
            order: packing_order(items, simulation),
            simulation,
            daemons,
            choices,
            items,
            zones,
            standing: &[],
            shortlist: &[],
            most_pools: 1,
            least_nodes: 0,
            passes: 0,
            shuffles: (SHUFFLED_PODS / items.len().max(1)).clamp(1, MOST_SHUFFLES),
            arrivals: Vec::new(),
        }
    }

    /// Places the items, adding nodes to the mix if it must. The simulation is left as it was.
    pub fn pack(&mut self, mix: &Mix, preference: Preference) -> Packing {
        let order = std::mem::take(&mut self.order);
        let mut packing = self.pack_in_order(mix, &order, preference);
        packing.keep_at_least(self.least_nodes, self.zones);
        self.order = order;
        packing
    }

    pub(super) fn pack_in_order(
        &mut self,
        mix: &Mix,
        order: &[usize],
        preference: Preference,
    ) -> Packing {
        self.passes += 1;
        let earlier_nodes = self.simulation.node_count();
        let mut attempt = Attempt {
            packing: Packing { standing: self.standing.len(), ..Packing::default() },
            preference,
            ids: Vec::new(),
            left: Vec::new(),
            whole: Vec::new(),
            planned: 0,
            cursor: 0,
            replicas: FxHashMap::default(),
            unplaced: total(self.items.iter().map(|item| &item.size)),
        };
        for node in self.standing {
            attempt.ids.push(node.id);
            attempt.whole.push(node.whole);
            attempt.left.push(if preference == Preference::Scheduler {
                node.free
            } else {
                node.room
            });
            attempt.packing.nodes.push(NewNode {
                choice: 0,
                zone: node.zone,
                items: Vec::new(),
                is_needed: true,
                added_after: 0,
            });
        }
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
        for (standing, node) in self.standing.iter().zip(&attempt.packing.nodes) {
            for item in node.items.iter().map(|&item| &self.items[item]).filter(|it| !it.is_free) {
                self.simulation.unbind(item.pod, standing.id);
            }
        }
        self.simulation.truncate_nodes(earlier_nodes);
        Packing { stuck: waiting, ..attempt.packing }
    }

    /// Each node of a mix, with its zone. Zones first get the room that the pods bound to them need.
    fn spread_over_zones(&self, mix: &Mix) -> Vec<(usize, usize)> {
        let zones = self.zones;
        let mut needed = vec![[0.0; 3]; zones];
        for (zone, item) in self.items.iter().filter_map(|item| Some((item.zone?, item))) {
            needed[zone] = total([needed[zone], item.size].iter());
        }
        let mut counts = vec![0_usize; zones];
        let mut of_type = vec![counts.clone(); self.choices.len()];
        let (mut nodes, mix_size) = (Vec::new(), super::node_count(mix));
        for choice in interleaved(mix) {
            let is_short = |zone: usize| needed[zone].iter().any(|amount| *amount > 0.0);
            let urgency = |&zone: &usize| (!is_short(zone), of_type[choice][zone], counts[zone]);
            // The last nodes go to the zones that have none, if there are enough for all.
            let left = mix_size - nodes.len();
            let empty = || (0..zones).filter(|&zone| counts[zone] == 0);
            let zone = match self.least_nodes >= zones && empty().count() >= left {
                true => empty().min_by_key(urgency),
                false => (0..zones).min_by_key(urgency),
            };
            let zone = zone.unwrap_or_default();
            needed[zone] =
                std::array::from_fn(|at| needed[zone][at] - self.choices[choice].room[at]);
            counts[zone] += 1;
            of_type[choice][zone] += 1;
            nodes.push((choice, zone));
        }
        nodes
    }

    fn add_node(&mut self, attempt: &mut Attempt, choice: usize, zone: usize) {
        let id = self.daemons.add_node(self.simulation, &self.choices[choice].templates[zone]);
        self.simulation.set_presence(id, Presence::Present);
        attempt.ids.push(id);
        attempt.whole.push(size_of(&self.choices[choice].free));
        attempt.left.push(self.room(choice, attempt.preference));
        attempt.packing.nodes.push(NewNode {
            choice,
            zone,
            items: Vec::new(),
            is_needed: false,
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
        for (at, amount) in attempt.size_of(item).into_iter().enumerate() {
            attempt.left[node][at] -= amount;
            attempt.unplaced[at] -= amount;
        }
        attempt.packing.nodes[node].is_needed = true;
        if attempt.preference != Preference::LeastWaste {
            let replicas = attempt.replicas.entry(self.simulation.profile_id(item.pod));
            replicas.or_default().add(node, attempt.packing.nodes[node].zone);
        }
        attempt.packing.nodes[node].items.push(index);
        attempt.packing.steps.push((index, node));
        true
    }

    fn best_node(&self, attempt: &mut Attempt, item: &Item) -> Option<usize> {
        let candidate = (!item.is_free).then(|| Candidate::new(self.simulation, item.pod));
        let is_allowed = |node: usize| {
            item.zone.is_none_or(|zone| zone == attempt.packing.nodes[node].zone)
                && candidate.as_ref().is_none_or(|it| it.check(attempt.ids[node]).is_ok())
        };
        let size = attempt.size_of(item);
        let has_room = |node: &usize| fits(&size, &attempt.left[*node]);

        let replicas = attempt.replicas.get(&self.simulation.profile_id(item.pod));
        let crowding =
            replicas.map(|it| it.crowding(attempt.planned.min(NODES_COMPARED), self.zones));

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
            let mut score = attempt.score(node, &size);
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

    /// Adds the node that suits this pod and would hold the remaining ones most cheaply.
    fn add_node_for(&mut self, attempt: &mut Attempt, item: &Item) -> Option<usize> {
        let nodes = &attempt.packing.nodes;
        let mut in_use: Vec<_> =
            nodes[self.standing.len()..].iter().map(|node| node.choice).collect();
        in_use.sort_unstable();
        in_use.dedup();
        let mut zones: Vec<_> = item.zone.map_or(0..self.zones, |zone| zone..zone + 1).collect();
        zones.sort_by_cached_key(|&zone| nodes.iter().filter(|node| node.zone == zone).count());

        let cost = |choice: &Choice| choice.hourly * choice.nodes_for(&attempt.unplaced).max(1.0);
        let mut allowed = in_use.clone();
        allowed.extend(self.shortlist.iter().filter(|_| in_use.len() < self.most_pools));
        allowed.sort_by(|a, b| {
            (!in_use.contains(a))
                .cmp(&!in_use.contains(b))
                .then(cost(&self.choices[*a]).total_cmp(&cost(&self.choices[*b])))
        });
        allowed
            .retain(|&choice| fits(&attempt.size_of(item), &self.room(choice, attempt.preference)));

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
            attempt.whole.pop();
            attempt.packing.nodes.pop();
        }
        None
    }
}

/// Pods that must be together go first, and then the largest. One with fewer choices counts as larger.
fn packing_order(items: &[Item], simulation: &Simulation<'_>) -> Vec<usize> {
    let demand = total(items.iter().map(|item| &item.size));
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by_cached_key(|&at| {
        let item = &items[at];
        let is_narrow = item.zone.is_some() || simulation.exclusive_group(item.pod).is_some();
        (
            !simulation.is_bound_by_affinity(item.pod),
            Reverse((share(&item.size, &demand) * if is_narrow { 3.0 } else { 1.0 }).to_bits()),
        )
    });
    order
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
