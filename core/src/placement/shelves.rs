//! Like nodes, kept together so that a search need not visit each.
//!
//! Two things keep placing a pod from costing more as the cluster grows. A refusal over a label
//! that a whole shelf shares rules out the whole shelf. And each shelf knows the most room that any
//! run of its nodes has, so full runs are stepped over.

use compact_str::CompactString as Str;

use super::{rules::resources::Amounts, simulation::HostId};
use crate::{Labels, snapshot::Node};

const RUN: usize = 16;

/// CPU, memory and devices. Enough of each is necessary for a pod to fit, but not sufficient.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room([i64; 3]);

impl Room {
    pub const NONE: Self = Self([-1; 3]);

    pub fn of(amounts: &Amounts) -> Self {
        if amounts.pods < 1 {
            return Self::NONE;
        }
        Self([amounts.cpu.max(0), amounts.memory.max(0), amounts.devices()])
    }

    fn holds(self, wanted: Self) -> bool {
        self.0.iter().zip(wanted.0).all(|(room, wanted)| *room >= wanted)
    }

    fn most(rooms: &[Self]) -> Self {
        let larger = |a: Self, b: &Self| Self([0, 1, 2].map(|at| a.0[at].max(b.0[at])));
        rooms.iter().fold(Self::NONE, larger)
    }
}

/// Nodes with the same pool, zone, taints and cordon.
#[derive(Debug)]
pub(super) struct Shelf {
    /// The caller's own ranking of destinations.
    pub tier: u8,
    pub hosts: Vec<HostId>,
    labels: Labels,
    /// The labels on which its nodes differ.
    varying: Vec<Str>,
    /// The room of each host, of each run of hosts, and of each run of runs.
    levels: [Vec<Room>; 3],
}

impl Shelf {
    pub fn new(tier: u8, first: &Node) -> Self {
        let (hosts, varying, levels) = Default::default();
        Self { tier, hosts, labels: first.metadata.labels.clone(), varying, levels }
    }

    /// Adds a host with no room yet, and gives its place.
    pub fn push(&mut self, host: HostId, node: &Node) -> usize {
        let (own, first) = (&node.metadata.labels, &self.labels);
        let same_keys = own.iter().map(|(key, _)| key).eq(first.iter().map(|(key, _)| key));
        let differing: Vec<_> = if same_keys {
            own.iter().zip(first.iter()).filter(|(a, b)| a.1 != b.1).map(|(a, _)| a.0).collect()
        } else {
            let keys = own.iter().chain(first.iter()).map(|(key, _)| key);
            keys.filter(|key| own.get(key) != first.get(key)).collect()
        };
        for key in differing {
            if !self.varying.iter().any(|known| known == key) {
                self.varying.push(key.into());
            }
        }
        self.hosts.push(host);
        let mut length = self.hosts.len();
        for level in &mut self.levels {
            level.resize(length, Room::NONE);
            length = length.div_ceil(RUN);
        }
        self.hosts.len() - 1
    }

    pub fn varies(&self, key: &str) -> bool {
        self.varying.iter().any(|known| known == key)
    }

    pub fn set_room(&mut self, mut place: usize, room: Room) {
        self.levels[0][place] = room;
        for level in 1..self.levels.len() {
            place /= RUN;
            let most = Room::most(&self.levels[level - 1][self.run(level - 1, place)]);
            self.levels[level][place] = most;
        }
    }

    /// The hosts that may have room, in the order in which they were added.
    pub fn with_room(&self, wanted: Room) -> impl Iterator<Item = HostId> {
        let holds = move |level: usize| move |at: &usize| self.levels[level][*at].holds(wanted);
        (0..self.levels[2].len())
            .filter(holds(2))
            .flat_map(|at| self.run(1, at))
            .filter(holds(1))
            .flat_map(|at| self.run(0, at))
            .filter(holds(0))
            .map(|at| self.hosts[at])
    }

    fn run(&self, level: usize, number: usize) -> std::ops::Range<usize> {
        number * RUN..self.levels[level].len().min((number + 1) * RUN)
    }
}
