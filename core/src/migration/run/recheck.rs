//! What spares a roll from listing every pod of the cluster for each of its batches.
//!
//! The next batch is planned on the pods that the watch has shown. To end a batch, the run reads
//! only the nodes that it concerns, and lists afresh if that shows the watches to be behind.

use std::collections::BTreeSet;

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::Run;
use crate::{
    Result, Snapshot,
    migration::action::{Action, WatchEvent},
    snapshot::{Node, Pod},
};

/// The pods that no run moves, such as those of DaemonSets, by their UIDs. They still take up room.
#[derive(Debug, Default)]
pub(super) struct FixedPods(FxHashMap<Str, Pod>);

impl FixedPods {
    pub fn observe(&mut self, event: &WatchEvent<Pod>) {
        let pods = match event {
            WatchEvent::Delete(pod) => return drop(self.0.remove(&pod.metadata.uid)),
            WatchEvent::Apply(pod) => std::slice::from_ref(pod),
            WatchEvent::List(pods) => {
                self.0.clear();
                pods
            }
        };
        let fixed = pods.iter().filter(|pod| !pod.is_drainable());
        self.0.extend(fixed.map(|pod| (pod.metadata.uid.clone(), pod.clone())));
    }
}

impl Run {
    pub(super) fn add_watched_pods(&self, snapshot: &mut Snapshot) -> Result<()> {
        snapshot
            .set_pods(self.workloads.pods().chain(self.fixed_pods.0.values()).cloned().collect())
    }

    /// The reads of the batch's nodes, and of those that its replacements are on.
    pub(super) fn rechecks(&self) -> Vec<Action> {
        let sources = self.scene.nodes.sources().map(Node::name);
        let names: BTreeSet<_> =
            sources.chain(self.replacements().filter_map(Pod::node_name)).collect();
        names.into_iter().map(|name| Action::ReadNode(name.into())).collect()
    }

    /// Whether the watches have shown all that matters of a node, as the server has just given it.
    pub(super) fn has_seen(&self, name: &str, node: Option<&Node>, pods: &[Pod]) -> bool {
        let nodes = &self.scene.nodes;
        let is_listed = |known: &Pod| pods.contains(known);
        let standing = |node: &Node| (node.is_unschedulable(), node.is_down());
        if nodes.get(name).map(standing) != node.map(standing) {
            return false;
        }
        if !nodes.is_source(name) {
            return self.replacements().filter(|pod| pod.node_name == name).all(is_listed);
        }
        let known: Vec<_> = self.workloads.pods().filter(|pod| pod.node_name == name).collect();
        known.len() == pods.iter().filter(|pod| pod.is_drainable()).count()
            && known.into_iter().all(is_listed)
    }

    fn replacements(&self) -> impl Iterator<Item = &Pod> {
        let affected = self.workloads.affected();
        affected.flat_map(|(_, workload)| workload.replacements()).map(|(pod, _)| pod)
    }
}
