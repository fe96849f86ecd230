//! Similar nodes, kept together so that a search need not visit each of them.
//!
//! Two things keep placing a pod from costing more as the cluster grows. If a node refuses a pod
//! over a label that its whole bucket shares, the whole bucket is ruled out. And a bucket knows
//! the most that is free in each chunk of its nodes, so a search steps over the full chunks.

use std::ops::Range;

use compact_str::CompactString as Str;
use rustc_hash::FxHashSet;

use super::{presence::NodeId, profile::Amounts};
use crate::{Labels, snapshot::Node};

const CHUNK_SIZE: usize = 16;

/// Enough of each of these is necessary for a pod to fit, but not sufficient.
#[derive(Clone, Copy, Debug)]
pub(super) struct FreeResources {
    cpu: i64,
    memory: i64,
    devices: i64,
}

impl FreeResources {
    /// Too little even for a pod that requests nothing.
    pub const NONE: Self = Self { cpu: -1, memory: -1, devices: -1 };

    pub fn of(amounts: &Amounts) -> Self {
        if amounts.pods < 1 {
            return Self::NONE;
        }
        Self { cpu: amounts.cpu.max(0), memory: amounts.memory.max(0), devices: amounts.devices() }
    }

    fn covers(self, wanted: Self) -> bool {
        self.cpu >= wanted.cpu && self.memory >= wanted.memory && self.devices >= wanted.devices
    }

    fn max(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.max(other.cpu),
            memory: self.memory.max(other.memory),
            devices: self.devices.max(other.devices),
        }
    }
}

/// Nodes with the same pool, zone, taints and cordon.
#[derive(Debug)]
pub(super) struct NodeBucket {
    /// The caller's own ranking of destinations.
    pub tier: u8,
    pub nodes: Vec<NodeId>,
    /// Those that have stopped taking pods since they were added.
    closed: FxHashSet<NodeId>,
    first_labels: Labels,
    /// The labels on which its nodes differ.
    varying: Vec<Str>,
    /// What is free on each node, the most in each chunk of nodes, and the most in each chunk of
    /// chunks.
    levels: [Vec<FreeResources>; 3],
    /// The most on any node.
    most: FreeResources,
}

impl NodeBucket {
    pub fn new(tier: u8, first: &Node) -> Self {
        Self {
            tier,
            nodes: Vec::new(),
            closed: FxHashSet::default(),
            first_labels: first.metadata.labels.clone(),
            varying: Vec::new(),
            levels: Default::default(),
            most: FreeResources::NONE,
        }
    }

    /// Takes in the labels of one of its nodes, and tells whether they now differ in another.
    pub fn note_labels(&mut self, node: &Node) -> bool {
        let before = self.varying.len();
        for key in differing_keys(&node.metadata.labels, &self.first_labels) {
            if !self.varying.iter().any(|known| known == key) {
                self.varying.push(key.into());
            }
        }
        self.varying.len() > before
    }

    /// Adds a node that has nothing free yet, and gives its position in the bucket.
    pub fn push(&mut self, id: NodeId) -> usize {
        self.nodes.push(id);
        let mut length = self.nodes.len();
        for level in &mut self.levels {
            level.resize(length, FreeResources::NONE);
            length = length.div_ceil(CHUNK_SIZE);
        }
        self.nodes.len() - 1
    }

    pub fn set_open(&mut self, id: NodeId, is_open: bool) {
        match is_open {
            true => self.closed.remove(&id),
            false => self.closed.insert(id),
        };
    }

    /// How many of its nodes take pods.
    pub fn open_count(&self) -> usize {
        self.nodes.len() - self.closed.len()
    }

    /// Whether its nodes differ in this label.
    pub fn varies(&self, key: &str) -> bool {
        self.varying.iter().any(|known| known == key)
    }

    pub fn set_free(&mut self, mut position: usize, free: FreeResources) {
        self.levels[0][position] = free;
        for level in 1..self.levels.len() {
            position /= CHUNK_SIZE;
            let chunk = &self.levels[level - 1][self.chunk(level - 1, position)];
            self.levels[level][position] =
                chunk.iter().copied().fold(FreeResources::NONE, FreeResources::max);
        }
        self.most = self.levels[2].iter().copied().fold(FreeResources::NONE, FreeResources::max);
    }

    pub fn may_have_room(&self, wanted: FreeResources) -> bool {
        self.most.covers(wanted)
    }

    /// The nodes that may have room, in the order in which they were added.
    pub fn with_room(&self, wanted: FreeResources) -> impl Iterator<Item = NodeId> {
        (0..self.levels[2].len())
            .filter(move |&at| self.levels[2][at].covers(wanted))
            .flat_map(|at| self.chunk(1, at))
            .filter(move |&at| self.levels[1][at].covers(wanted))
            .flat_map(|at| self.chunk(0, at))
            .filter(move |&at| self.levels[0][at].covers(wanted))
            .map(|at| self.nodes[at])
    }

    fn chunk(&self, level: usize, number: usize) -> Range<usize> {
        number * CHUNK_SIZE..self.levels[level].len().min((number + 1) * CHUNK_SIZE)
    }
}

fn differing_keys<'a>(left: &'a Labels, right: &'a Labels) -> Vec<&'a str> {
    let keys = |labels: &'a Labels| labels.iter().map(|(key, _)| key);
    if keys(left).eq(keys(right)) {
        // The usual case, which needs no look-ups.
        let pairs = left.iter().zip(right.iter());
        return pairs.filter(|(left, right)| left != right).map(|((key, _), _)| key).collect();
    }
    keys(left).chain(keys(right)).filter(|key| left.get(key) != right.get(key)).collect()
}
