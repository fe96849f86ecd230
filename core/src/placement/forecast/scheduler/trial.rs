//! Moves that are taken back, so that the next batch of a drain is planned on the same cluster.

use super::Scheduler;
use crate::{
    placement::{
        presence::{NodeId, PodId, Presence},
        profile::Amounts,
        rules::taints::CORDON,
    },
    snapshot::Node,
};

/// What has been done to the simulation.
#[derive(Default)]
pub(super) struct Trial {
    set_aside: Vec<NodeId>,
    /// How many buckets there were before. Added nodes have their own.
    buckets: usize,
    removed: Vec<(PodId, NodeId)>,
    put: Vec<(PodId, NodeId)>,
}

impl Scheduler<'_> {
    /// Cordons these nodes, until [`take_back`](Self::take_back).
    pub fn set_aside(&mut self, nodes: &[&Node]) {
        self.trial.buckets = self.simulation.buckets.len();
        for node in nodes {
            if let Ok(id) = self.snapshot.nodes.binary_search_by(|it| it.name().cmp(node.name()))
                && self.simulation.is_present(id)
            {
                self.simulation.set_presence(id, Presence::Tainted(CORDON));
                self.unschedulable_nodes += 1;
                self.trial.set_aside.push(id);
            }
        }
    }

    pub(super) fn is_set_aside(&self, node: NodeId) -> bool {
        node < self.snapshot.nodes.len() && !self.simulation.is_present(node)
    }

    pub(super) fn remove(&mut self, pod: PodId, node: NodeId) {
        if self.simulation.pods_on(node).contains(&pod) {
            self.simulation.unbind(pod, node);
            self.trial.removed.push((pod, node));
        }
    }

    pub(super) fn put(&mut self, pod: PodId, node: NodeId) {
        self.simulation.bind(pod, node);
        self.trial.put.push((pod, node));
    }

    /// Puts every pod back where it was, and the cluster's nodes as they were.
    pub fn take_back(&mut self) {
        let Trial { set_aside, buckets, removed, put } = std::mem::take(&mut self.trial);
        // In this order, as a replacement may itself have been preempted.
        removed.iter().for_each(|&(pod, node)| self.simulation.bind(pod, node));
        put.into_iter().for_each(|(pod, node)| self.simulation.unbind(pod, node));
        let touched = removed.iter().map(|(_, node)| node).chain(&set_aside);
        touched.for_each(|&node| self.simulation.sort_pods_on(node));
        self.unschedulable_nodes -= set_aside.len();
        for id in set_aside {
            self.simulation.set_presence(id, Presence::Present);
        }
        self.scale_up.take_back(&mut self.simulation);
        self.simulation.truncate_buckets(buckets);
        self.demand = Amounts::default();
        self.used_nodes.clear();
        self.pools_with_room.clear();
    }
}
