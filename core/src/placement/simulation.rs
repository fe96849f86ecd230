//! A cluster in which pods can be lifted off nodes and put on others.

use std::borrow::Cow;

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::{
    census::{Census, Ties},
    misfit::{Misfit, Refusals},
    rules::{
        host_ports::{
            HostPort, {self},
        },
        node_affinity::NodeDemands,
        pod_affinity,
        resources::{
            Amounts, {self},
        },
        spread, taints, unmodelled,
        volumes::{Mounts, ZONE_LABELS},
    },
    shelves::{Room, Shelf},
};
use crate::{
    Snapshot,
    snapshot::{Node, NodeTaint, Pod},
};

/// A node's index in the snapshot; nodes that the simulation adds follow on.
pub(crate) type HostId = usize;
/// A pod's index in the snapshot; a newcomer follows on.
pub(crate) type PodId = usize;

/// How far a node is still part of the cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    Present,
    /// It has this `NoSchedule` taint too. It takes no pod, but may still be a spread domain.
    Tainted(&'static str),
    Absent,
}

#[derive(Debug)]
struct Host<'a> {
    node: Cow<'a, Node>,
    presence: Presence,
    free: Amounts,
    ports: Vec<HostPort<'a>>,
    residents: Vec<PodId>,
    /// Its shelf and its place there, once it is a destination.
    shelved: Option<(usize, usize)>,
}

/// What replicas have in common, worked out once.
#[derive(Debug)]
pub(super) struct Profile<'a> {
    pub pod: &'a Pod,
    pub demand: Amounts,
    pub mounts: Mounts<'a>,
    pub ties: Ties,
    ports: Vec<HostPort<'a>>,
}

type ShelfKey = (u8, Option<Str>, Option<Str>, bool, Vec<NodeTaint>);

#[derive(Debug)]
pub(crate) struct Simulation<'a> {
    snapshot: &'a Snapshot,
    pods: Vec<(&'a Pod, usize)>,
    profiles: Vec<Profile<'a>>,
    hosts: Vec<Host<'a>>,
    census: Census<'a>,
    shelves: Vec<Shelf>,
    shelf_ids: FxHashMap<ShelfKey, usize>,
}

impl<'a> Simulation<'a> {
    /// The snapshot's pods on its nodes, less those for which `is_seen` fails. A `newcomer` can be
    /// asked about but is on no node. No node is a destination until it is [opened](Self::open).
    pub fn new(
        snapshot: &'a Snapshot,
        newcomer: Option<&'a Pod>,
        is_seen: &dyn Fn(&Pod) -> bool,
    ) -> Self {
        // Pods are sorted by name, so replicas stand side by side.
        let mut samples: Vec<&Pod> = Vec::new();
        let mut pods = Vec::with_capacity(snapshot.pods.len() + 1);
        for pod in snapshot.pods.iter().chain(newcomer) {
            if !samples.last().is_some_and(|sample| sample.is_replica_of(pod)) {
                samples.push(pod);
            }
            pods.push((pod, samples.len() - 1));
        }
        let (census, ties) = Census::new(snapshot, &samples);
        let profile = |(pod, ties): (&'a Pod, Ties)| Profile {
            pod,
            demand: Amounts::of_pod(&pod.spec.effective_requests()),
            mounts: Mounts::of(snapshot, pod),
            ties,
            ports: host_ports::of(&pod.spec),
        };
        let profiles = samples.into_iter().zip(ties).map(profile).collect();
        let (hosts, shelves, shelf_ids) = Default::default();
        let mut simulation = Self { snapshot, pods, profiles, hosts, census, shelves, shelf_ids };

        let mut host_ids = FxHashMap::default();
        for node in &snapshot.nodes {
            host_ids.insert(node.name(), simulation.add(Cow::Borrowed(node), Presence::Present));
        }
        for (id, pod) in snapshot.pods.iter().enumerate() {
            let host = host_ids.get(pod.node_name.as_str());
            if let Some(&host) = host.filter(|_| !pod.is_finished() && is_seen(pod)) {
                simulation.put(id, host);
            }
        }
        simulation
    }

    pub fn pod(&self, id: PodId) -> &'a Pod {
        self.pods[id].0
    }

    /// A number that a pod shares with the replicas that the scheduler cannot tell from it.
    pub fn likeness(&self, id: PodId) -> usize {
        self.pods[id].1
    }

    pub(super) fn profile(&self, id: PodId) -> &Profile<'a> {
        &self.profiles[self.likeness(id)]
    }

    pub fn node(&self, host: HostId) -> &Node {
        &self.hosts[host].node
    }

    pub fn residents(&self, host: HostId) -> &[PodId] {
        &self.hosts[host].residents
    }

    /// How much of a resource the pod holds on its own node: CPU in millicores, the rest in units.
    pub fn held(&self, id: PodId, resource: &str) -> i64 {
        match self.pod(id) {
            pod if pod.is_resizing() => Amounts::of(&pod.held_requests()).get(resource),
            _ => self.profile(id).demand.get(resource),
        }
    }

    /// What the pod uses that the rules do not follow, each as a noun phrase.
    pub fn unmodelled(&self, id: PodId) -> Vec<String> {
        let mut found = unmodelled::of(self.snapshot, self.pod(id));
        found.extend_from_slice(&self.profile(id).mounts.unknown);
        found
    }

    /// Adds an empty node.
    pub(super) fn add(&mut self, node: Cow<'a, Node>, presence: Presence) -> HostId {
        let id = self.hosts.len();
        self.census.enrol(id, &node, presence);
        let free = Amounts::of(&node.status.allocatable);
        let (ports, residents, shelved) = Default::default();
        self.hosts.push(Host { node, presence, free, ports, residents, shelved });
        id
    }

    /// Makes a node a destination in `tier`. Like nodes fill in the order of their opening.
    pub fn open(&mut self, id: HostId, tier: u8) {
        let node = &*self.hosts[id].node;
        let barring = node.spec.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
        let taints = barring.map(|taint| NodeTaint { time_added: None, ..taint.clone() }).collect();
        let (pool, zone) = (self.snapshot.pool_of(node).map(Str::from), node.zone().map(Str::from));
        let key = (tier, pool, zone, node.spec.unschedulable, taints);
        let shelf = *self.shelf_ids.entry(key).or_insert_with(|| {
            self.shelves.push(Shelf::new(tier, node));
            self.shelves.len() - 1
        });
        self.hosts[id].shelved = Some((shelf, self.shelves[shelf].push(id, node)));
        self.update_room(id);
    }

    pub fn set_presence(&mut self, id: HostId, presence: Presence) {
        let host = &mut self.hosts[id];
        host.presence = presence;
        let count_residents = |census: &mut Census<'a>, change| {
            for &(pod, profile) in host.residents.iter().map(|&pod| &self.pods[pod]) {
                census.count(pod, &self.profiles[profile].ties, id, &host.node, change);
            }
        };
        count_residents(&mut self.census, -1);
        self.census.enrol(id, &host.node, presence);
        count_residents(&mut self.census, 1);
        self.update_room(id);
    }

    /// Puts a pod on a node, whether or not it fits.
    pub fn put(&mut self, pod: PodId, host: HostId) {
        self.hosts[host].residents.push(pod);
        self.hosts[host].ports.extend(&self.profiles[self.pods[pod].1].ports);
        self.count(pod, host, 1);
    }

    /// Takes a pod off a node, if it is there.
    pub fn lift(&mut self, pod: PodId, host: HostId) {
        let Host { residents, ports, .. } = &mut self.hosts[host];
        let Some(place) = residents.iter().rposition(|&resident| resident == pod) else { return };
        residents.remove(place);
        for port in &self.profiles[self.pods[pod].1].ports {
            if let Some(place) = ports.iter().position(|used| used == port) {
                ports.swap_remove(place);
            }
        }
        self.count(pod, host, -1);
    }

    /// Sets room aside for a pod that the snapshot does not have.
    pub(super) fn reserve(&mut self, host: HostId, demand: &Amounts) {
        self.hosts[host].free.add(demand, -1);
        self.update_room(host);
    }

    fn count(&mut self, pod: PodId, id: HostId, change: i32) {
        let ((pod, profile), host) = (self.pods[pod], &mut self.hosts[id]);
        let profile = &self.profiles[profile];
        if pod.is_resizing() && pod.node_name == host.node.name() {
            host.free.add(&Amounts::of_pod(&pod.held_requests()), (-change).into());
        } else {
            host.free.add(&profile.demand, (-change).into());
        }
        self.census.count(pod, &profile.ties, id, &host.node, change);
        self.update_room(id);
    }

    fn update_room(&mut self, id: HostId) {
        let host = &self.hosts[id];
        if let Some((shelf, place)) = host.shelved {
            let is_open = host.presence == Presence::Present;
            let room = if is_open { Room::of(&host.free) } else { Room::NONE };
            self.shelves[shelf].set_room(place, room);
        }
    }

    /// The pod as the scheduler would see it now, were it created anew.
    pub fn applicant(&self, pod: PodId) -> Applicant<'_, 'a> {
        let profile = self.profile(pod);
        let ceilings = spread::ceilings(&self.census, &profile.ties, &profile.pod.spec);
        Applicant { simulation: self, profile, ceilings }
    }
}

/// A pod in search of a node.
pub(crate) struct Applicant<'s, 'a> {
    simulation: &'s Simulation<'a>,
    profile: &'s Profile<'a>,
    ceilings: Vec<i64>,
}

impl<'s> Applicant<'s, '_> {
    /// Runs the rules in the scheduler's order.
    pub fn check(&self, host: HostId) -> Result<(), Misfit<'s>> {
        let host = &self.simulation.hosts[host];
        self.check_node(&host.node)?;
        host_ports::check(&self.profile.ports, &host.ports)?;
        resources::check(&self.profile.demand, &host.free)?;
        self.check_surroundings(&host.node)
    }

    /// Whether nothing but the node's other pods' requests and ports could be in the way.
    pub(super) fn suits(&self, host: HostId) -> bool {
        let node = self.simulation.node(host);
        self.check_node(node).is_ok()
            && resources::check(&self.profile.demand, &Amounts::of(&node.status.allocatable))
                .is_ok()
            && self.check_surroundings(node).is_ok()
    }

    fn check_node(&self, node: &'s Node) -> Result<(), Misfit<'s>> {
        let spec = &self.profile.pod.spec;
        taints::check(&spec.tolerations, node)?;
        if NodeDemands::of(spec).accepts(node) { Ok(()) } else { Err(Misfit::NodeAffinity) }
    }

    fn check_surroundings(&self, node: &Node) -> Result<(), Misfit<'s>> {
        let (census, ties) = (&self.simulation.census, &self.profile.ties);
        self.profile.mounts.check(node)?;
        spread::check(census, ties, &self.ceilings, node)?;
        pod_affinity::check(census, ties, node)
    }

    /// The first destination in `tier` that takes the pod.
    pub fn find(&self, tier: u8) -> Option<HostId> {
        let shelves = self.simulation.shelves.iter();
        shelves.filter(|shelf| shelf.tier == tier).find_map(|shelf| self.search(shelf).ok())
    }

    /// Fails with the last refusal, or with none if no node on the shelf has room.
    fn search(&self, shelf: &Shelf) -> Result<HostId, Option<Misfit<'s>>> {
        let mut last = None;
        for host in shelf.with_room(Room::of(&self.profile.demand)) {
            let Err(misfit) = self.check(host) else { return Ok(host) };
            last = Some(misfit);
            if self.rules_out(shelf, misfit) {
                break;
            }
        }
        Err(last)
    }

    /// Whether one node's refusal means that every node on its shelf refuses.
    fn rules_out(&self, shelf: &Shelf, misfit: Misfit<'_>) -> bool {
        let varies = |key: &str| shelf.varies(key);
        match misfit {
            Misfit::Cordoned | Misfit::Taint(_) | Misfit::Claim(_) => true,
            Misfit::HostPort | Misfit::TooManyPods | Misfit::Insufficient(_) => false,
            Misfit::NodeAffinity => !NodeDemands::of(&self.profile.pod.spec).reads(&varies),
            Misfit::VolumeAffinity => !self.profile.mounts.affinities().any(|a| a.reads(&varies)),
            Misfit::VolumeZone => !ZONE_LABELS.iter().any(|(key, _)| varies(key)),
            Misfit::NoTopologyLabel(key)
            | Misfit::Spread(key)
            | Misfit::Affinity(key)
            | Misfit::AntiAffinity(key)
            | Misfit::Repelled(key) => !varies(key),
        }
    }

    /// Why the destinations in `tiers` refuse the pod, with exact counts.
    pub(super) fn refusals(&self, tiers: &[u8]) -> Refusals<'s> {
        let mut refusals = Refusals::default();
        for shelf in self.simulation.shelves.iter().filter(|shelf| tiers.contains(&shelf.tier)) {
            let first = shelf.hosts.first().map(|&host| self.simulation.node(host));
            match first.and_then(|node| self.check_node(node).err()) {
                Some(misfit) if self.rules_out(shelf, misfit) => {
                    refusals.add(misfit, shelf.hosts.len());
                }
                _ => {
                    let misfits = shelf.hosts.iter().filter_map(|&host| self.check(host).err());
                    misfits.for_each(|misfit| refusals.add(misfit, 1));
                }
            }
        }
        refusals
    }

    /// The distinct reasons for which the destinations refuse the pod, from one node a shelf.
    pub fn obstacles(&self) -> Vec<Misfit<'s>> {
        let is_open = |host: &&HostId| self.simulation.hosts[**host].presence == Presence::Present;
        let mut obstacles = Vec::new();
        for shelf in &self.simulation.shelves {
            let Err(refusal) = self.search(shelf) else { continue };
            let misfit = refusal.or_else(|| self.check(*shelf.hosts.iter().find(is_open)?).err());
            obstacles.extend(misfit.filter(|misfit| !obstacles.contains(misfit)));
        }
        obstacles
    }
}
