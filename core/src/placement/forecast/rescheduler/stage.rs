//! All that a rescheduler starts from. Any number of them can share it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    Snapshot,
    cost::Rates,
    node_template::NodeTemplate,
    placement::{NodeId, PodId, Site},
    snapshot::Pod,
};

pub(crate) struct Stage<'a> {
    pub snapshot: &'a Snapshot,
    pub rates: &'a Rates,
    /// The new pods, and after them the replacements that differ from their pods.
    pub(super) extra_pods: Vec<Pod>,
    new_pods: usize,
    pub(super) replacements: FxHashMap<PodId, PodId>,
    /// The autoscaled pools that only a description tells of.
    pub(super) empty_pools: Vec<String>,
}

impl<'a> Stage<'a> {
    /// The `new_pods` are on no node, and are numbered after the snapshot's.
    pub fn new(snapshot: &'a Snapshot, rates: &'a Rates, new_pods: Vec<Pod>) -> Self {
        let is_empty = |name: &&str| !snapshot.has_nodes_in(name);
        let autoscaled = snapshot.described_pools.iter().filter(|pool| pool.is_autoscaled);
        let mut stage = Self {
            snapshot,
            rates,
            new_pods: new_pods.len(),
            extra_pods: new_pods,
            replacements: FxHashMap::default(),
            empty_pools: autoscaled
                .map(|pool| pool.name())
                .filter(is_empty)
                .map(String::from)
                .collect(),
        };
        let movable =
            || (0..).zip(&snapshot.pods).filter(|(_, pod)| pod.is_live() && pod.is_drainable());
        for ((id, _), replacement) in
            movable().zip(snapshot.replacements(movable().map(|(_, pod)| pod)))
        {
            if let Some(replacement) = replacement {
                stage.replacements.insert(id, snapshot.pods.len() + stage.extra_pods.len());
                stage.extra_pods.push(replacement);
            }
        }
        stage
    }

    /// The snapshot's pods, and then the new ones.
    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.snapshot.pods.iter().chain(&self.extra_pods[..self.new_pods])
    }

    pub fn pod(&self, id: PodId) -> &Pod {
        self.snapshot
            .pods
            .get(id)
            .unwrap_or_else(|| &self.extra_pods[id - self.snapshot.pods.len()])
    }
}

/// How the pools are to differ from the snapshot's, before anything else happens.
#[derive(Default)]
pub(crate) struct Reshaping {
    /// The pools that add no more nodes.
    pub retired: Vec<String>,
    /// Each with a template for each of its zones, and the most nodes that it may have.
    pub new_pools: Vec<(Vec<NodeTemplate>, Option<u32>)>,
    /// By how much the maximums of other pools are raised.
    pub raised: BTreeMap<String, u32>,
    /// The nodes that go, and where their pods are then.
    pub emptied: Vec<NodeId>,
    pub layout: Vec<(Site, Vec<PodId>)>,
}
