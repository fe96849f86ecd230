//! Keeps a set's pools, and finds how few of their nodes will do. The pods of those nodes stay put.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{pod_sets::PodSet, scope::Scope};
use crate::{
    packing::{Item, Packer, Preference, Size, Standing, fits, size_of, total},
    placement::{NodeId, Presence, Simulation},
};

/// One of a set's nodes, with the items that are on it today.
struct Member {
    id: NodeId,
    zone: usize,
    items: Vec<usize>,
    /// What it has for pods after its daemons, and what they are given of that.
    whole: Size,
    room: Size,
}

pub(super) struct Resizer<'s, 'a> {
    scope: &'s Scope<'a>,
    set: &'s PodSet<'a>,
    items: &'s [Item],
    zones: usize,
    /// Those that are most worth keeping first.
    members: Vec<Member>,
    /// With fewer, there would be too little room in all, or a pool would be below its minimum.
    fewest: usize,
}

impl<'s, 'a> Resizer<'s, 'a> {
    /// The set's nodes are absent from the simulation, and hold only their daemons.
    pub fn new(
        scope: &'s Scope<'a>,
        set: &'s PodSet<'a>,
        items: &'s [Item],
        zones: &[Option<&str>],
        least_nodes: usize,
        simulation: &Simulation<'_>,
    ) -> Self {
        let mut on_nodes = BTreeMap::<_, Vec<_>>::new();
        set.pods
            .iter()
            .zip(0..)
            .for_each(|(pod, item)| on_nodes.entry(pod.node).or_default().push(item));
        let mut by_zone = BTreeMap::<_, Vec<_>>::new();
        for &id in &set.nodes {
            let node = &scope.snapshot.nodes[id];
            let mut whole = size_of(&crate::placement::Amounts::of(&node.status.allocatable));
            for &daemon in
                simulation.pods_on(id).iter().filter(|&&pod| !simulation.pod(pod).is_drainable())
            {
                let requests = size_of(&simulation.profile(daemon).requests);
                whole = std::array::from_fn(|at| whole[at] - requests[at]);
            }
            let is_open = !node.spec.unschedulable && !node.is_down();
            let room = if is_open {
                scope.room_in(&whole, &scope.demand.daemons_excess([id]))
            } else {
                [0.0; 3]
            };
            let zone = zones.iter().position(|zone| *zone == node.zone()).unwrap_or_default();
            let items = on_nodes.remove(&id).unwrap_or_default();
            by_zone.entry((!is_open, zone)).or_default().push(Member {
                id,
                zone,
                items,
                whole,
                room,
            });
        }

        // Each zone keeps its share of the nodes, the fullest first.
        let mut places = Vec::new();
        for ((is_closed, _), mut members) in by_zone {
            members.sort_by_cached_key(|member| {
                let load = total(member.items.iter().map(|&item| &items[item].size));
                Reverse(
                    (load[0] / member.whole[0].max(1.0) + load[1] / member.whole[1].max(1.0))
                        .to_bits(),
                )
            });
            let count = members.len() as f64;
            places.extend(
                members
                    .into_iter()
                    .zip(0..)
                    .map(|(member, rank)| (is_closed, f64::from(rank) / count, member)),
            );
        }
        places.sort_by_key(|(is_closed, place, _)| (*is_closed, place.to_bits()));
        let mut held: BTreeMap<_, _> =
            set.pools(scope).into_keys().map(|pool| (pool, set.minimum_of(scope, pool))).collect();
        let (mut members, others): (Vec<_>, Vec<_>) =
            places.into_iter().map(|(.., member)| member).partition(|member| {
                held.get_mut(scope.pool_of(member.id))
                    .filter(|left| **left > 0)
                    .map(|left| *left -= 1)
                    .is_some()
            });
        let least_nodes = least_nodes.max(members.len());
        members.extend(others);

        let demand = total(items.iter().map(|item| &item.size));
        let rooms = members.iter().scan([0.0; 3], |sum, member| {
            Some(std::mem::replace(sum, total([*sum, member.room].iter())))
        });
        let fewest = rooms
            .take_while(|room| !fits(&demand, room))
            .count()
            .max(least_nodes)
            .min(members.len());
        Self { scope, set, items, zones: zones.len(), members, fewest }
    }

    pub fn all(&self) -> usize {
        self.members.len()
    }

    /// No count below this can do.
    pub fn fewest(&self) -> usize {
        self.fewest
    }

    /// Whether all the nodes together have the headroom that is asked for.
    pub fn has_headroom(&self) -> bool {
        fits(
            &total(self.items.iter().map(|it| &it.size)),
            &total(self.members.iter().map(|it| &it.room)),
        )
    }

    /// The nodes that stay, if so many do.
    pub fn nodes(&self, count: usize) -> Vec<NodeId> {
        self.members[..count].iter().map(|member| member.id).collect()
    }

    /// The fewest nodes that take the pods of the others.
    pub fn solve(&self, simulation: &mut Simulation<'_>) -> usize {
        let (mut too_few, mut enough) = (self.fewest, self.all());
        while too_few < enough {
            let count = too_few.midpoint(enough);
            let does = self.with_nodes(count, simulation, |packer, _| {
                packer.pack(&Vec::new(), Preference::LeastWaste).stuck.is_empty()
                    && (self.scope.request.headroom_percent() == 0.0 || packer.needs_no_new_node())
            });
            self.take_out(count, simulation);
            (too_few, enough) = if does { (too_few, count) } else { (count + 1, enough) };
        }
        enough
    }

    /// Leaves so many nodes in the simulation with all the items. Gives each node's items, and
    /// those that a rule refuses.
    pub fn prove(
        &self,
        count: usize,
        simulation: &mut Simulation<'_>,
    ) -> (Vec<(NodeId, Vec<usize>)>, Vec<usize>) {
        self.with_nodes(count, simulation, |packer, leaving| {
            let packing = packer.pack(&Vec::new(), Preference::LeastWaste);
            let (_, refused) = packer.prove(&packing);
            let with_newcomers = |(member, node): (&Member, &crate::packing::NewNode)| {
                (
                    member.id,
                    member
                        .items
                        .iter()
                        .copied()
                        .chain(node.items.iter().map(|&at| leaving[at]))
                        .collect(),
                )
            };
            let nodes = self.members.iter().zip(&packing.nodes).map(with_newcomers).collect();
            (nodes, refused.into_iter().map(|at| leaving[at]).collect())
        })
    }

    /// Puts so many nodes back with their pods, and gives `work` a packer for the others' items,
    /// with the index of each among the set's.
    fn with_nodes<T>(
        &self,
        count: usize,
        simulation: &mut Simulation<'_>,
        work: impl FnOnce(&mut Packer<'_, '_>, &[usize]) -> T,
    ) -> T {
        let (staying, going) = self.members.split_at(count);
        let mut standing = Vec::new();
        for member in staying {
            member
                .items
                .iter()
                .for_each(|&item| simulation.bind(self.set.pods[item].id, member.id));
            simulation.set_presence(member.id, Presence::Present);
            let less = |all: &Size, size: fn(&Item) -> &Size| {
                let taken = total(member.items.iter().map(|&item| size(&self.items[item])));
                std::array::from_fn(|at| all[at] - taken[at])
            };
            let is_open = member.room[2] > 0.0;
            standing.push(Standing {
                id: member.id,
                zone: member.zone,
                whole: member.whole,
                free: if is_open { less(&member.whole, |it| &it.requests) } else { [0.0; 3] },
                room: less(&member.room, |it| &it.size),
            });
        }
        let mut leaving: Vec<_> =
            going.iter().flat_map(|member| member.items.iter().copied()).collect();
        leaving.sort_unstable();
        let items: Vec<_> = leaving.iter().map(|&item| self.items[item].clone()).collect();
        let mut packer = Packer::new(simulation, &self.scope.daemons, &[], &items, self.zones);
        packer.standing = &standing;
        work(&mut packer, &leaving)
    }

    fn take_out(&self, count: usize, simulation: &mut Simulation<'_>) {
        for member in &self.members[..count] {
            simulation.set_presence(member.id, Presence::Absent);
            member
                .items
                .iter()
                .for_each(|&item| simulation.unbind(self.set.pods[item].id, member.id));
        }
    }
}
