//! Which node each pod has got.

use std::collections::BTreeMap;

use super::{Mix, node_count};

#[derive(Clone)]
pub(crate) struct NewNode {
    /// It means nothing for a node that stands already.
    pub choice: usize,
    pub zone: usize,
    pub items: Vec<usize>,
    /// Whether it is part of the answer. One that got no pod may be left out.
    pub is_needed: bool,
    /// How many pods had been placed when it was added.
    pub(super) added_after: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Packing {
    /// The nodes that stand already come first.
    pub nodes: Vec<NewNode>,
    pub(super) standing: usize,
    /// Each item and its node, in the order in which they were placed.
    pub(super) steps: Vec<(usize, usize)>,
    pub stuck: Vec<usize>,
    /// How many nodes are there only so that the scheduler's own choices leave room for every pod.
    pub spare_nodes: usize,
}

impl Packing {
    /// The nodes that have to be added.
    pub fn added(&self) -> impl Iterator<Item = &NewNode> {
        self.nodes[self.standing..].iter().filter(|node| node.is_needed)
    }

    pub fn mix(&self) -> Mix {
        let mut counts = BTreeMap::new();
        for node in self.added() {
            *counts.entry(node.choice).or_default() += 1;
        }
        Vec::from_iter(counts)
    }

    /// The choices of the nodes that had to be added on the way.
    pub(super) fn late_choices(&self, planned: &Mix) -> Vec<usize> {
        self.nodes
            .iter()
            .skip(self.standing + node_count(planned))
            .map(|node| node.choice)
            .collect()
    }

    /// Keeps nodes that got no pod until there are so many in all, first those of the emptiest zones.
    pub(super) fn keep_at_least(&mut self, least: usize, zones: usize) {
        let mut in_zone = vec![0_usize; zones];
        self.nodes.iter().filter(|node| node.is_needed).for_each(|node| in_zone[node.zone] += 1);
        loop {
            let spare = self.nodes.iter_mut().filter(|node| !node.is_needed);
            let Some(node) = spare.min_by_key(|node| in_zone[node.zone]) else { return };
            let opens_a_zone = in_zone[node.zone] == 0 && least >= zones;
            if in_zone.iter().sum::<usize>() >= least && !opens_a_zone {
                return;
            }
            node.is_needed = true;
            in_zone[node.zone] += 1;
        }
    }
}
