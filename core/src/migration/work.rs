//! What a goal comes to on one cluster: the nodes to empty, where their pods go, and the writes
//! that come first. A plan and a run both work from this.

use std::{collections::BTreeSet, num::NonZeroUsize, sync::Arc, time::Duration};

use super::{
    action::Action,
    approval::Approval,
    checkpoint::{Checkpoint, StoredCheckpoint},
    chosen_nodes::ChosenNodes,
    cordon::CordonWork,
    limits::RunLimits,
    node_pools::NodePoolEdits,
    placeholder_rights::PlaceholderRights,
    plan::Migration,
    pod_scope::{OwnPod, PodScope},
    policy::{OnFailure, RunPolicy},
    spot_guard::SpotGuard,
};
use crate::{
    Result, Snapshot,
    cost::Pricing,
    placement::Consent,
    snapshot::{DescribedPool, Node},
    undo::{
        node_pool::is_capped,
        operation::{NodeEdit, Operation},
        record::is_cordoned_by_us,
    },
};

/// One operation's work.
#[derive(Clone, Debug)]
pub struct RunWork {
    /// Makes its writes.
    pub operation: Operation,
    /// What was agreed to, if a plan is being applied.
    pub approved: Option<Approval>,
    /// The namespaces in which the caller may evict pods, but not patch them, so none is surged there.
    pub cannot_release: BTreeSet<String>,
    /// Where the caller may put placeholders.
    pub placeholder_rights: PlaceholderRights,
    pub(super) policy: RunPolicy,
    pub(super) limits: RunLimits,
    pub(super) on_failure: OnFailure,
    pub(super) pricing: Pricing,
    /// The pools to empty, whichever nodes they come to have.
    pub(super) pools: Vec<String>,
    /// The other nodes to empty, in turn.
    pub(super) nodes: Vec<String>,
    /// The pools that are to take the pods. Any node may if there are none.
    pub(super) targets: Vec<String>,
    pub(super) shapes: Vec<DescribedPool>,
    /// The nodes that are to take the pods, if those have been chosen already.
    pub(super) proposal: Option<ChosenNodes>,
    /// What a rebalance checks before it lets a pod go to spot.
    pub(super) spot_guard: Option<Arc<SpotGuard>>,
    pub(super) scope: PodScope,
    pub(super) roll: Option<Roll>,
    /// How long after the start a batch may still begin.
    pub(super) deadline: Option<Duration>,
    /// What the plan says before any node or pod has been looked at.
    pub(super) opening: Migration,
    /// The writes that lead new pods and new nodes to the targets, in waves.
    pub(super) steering: Vec<Vec<Action>>,
    /// The NodePools that are capped for the run.
    pub(super) caps: Vec<String>,
    /// What an earlier run of the operation has moved, if that can be read.
    pub(super) checkpoint: Option<Checkpoint>,
}

/// A drain whose nodes are tainted until their turn is over, which also tells a rerun what is left.
#[derive(Clone, Debug)]
pub(super) struct Roll {
    pub size: Option<NonZeroUsize>,
    pub after_node: Option<String>,
    /// Whether an earlier run has been through some of the nodes.
    pub has_begun: bool,
}

impl RunWork {
    /// Work that empties nothing yet.
    pub(super) fn new(
        snapshot: &Snapshot,
        policy: &RunPolicy,
        operation: Operation,
    ) -> Result<Self> {
        Ok(Self {
            opening: Migration::of(&operation, policy.dry_run, snapshot),
            operation,
            approved: None,
            cannot_release: BTreeSet::new(),
            placeholder_rights: PlaceholderRights::default(),
            limits: policy.limits()?,
            scope: PodScope::of(policy),
            policy: policy.clone(),
            on_failure: OnFailure::Stop,
            pricing: Pricing::default(),
            pools: Vec::new(),
            nodes: Vec::new(),
            targets: Vec::new(),
            shapes: Vec::new(),
            proposal: None,
            spot_guard: None,
            roll: None,
            deadline: None,
            steering: Vec::new(),
            caps: Vec::new(),
            checkpoint: None,
        })
    }

    /// Work that empties some pools into others. Its steering has only the edits of the NodePools.
    pub(super) fn between_pools(
        snapshot: &Snapshot,
        policy: &RunPolicy,
        cordon: CordonWork<'_>,
        pools: Vec<String>,
        targets: Vec<String>,
        node_pools: NodePoolEdits<'_>,
    ) -> Result<Self> {
        let mut work = Self::new(snapshot, policy, cordon.operation)?;
        let is_to_uncordon =
            |node: &&Node| snapshot.is_in_pools(node, &targets) && is_cordoned_by_us(node);
        let opening = &mut work.opening;
        opening.uncordoned =
            snapshot.nodes.iter().filter(is_to_uncordon).map(|it| it.name().into()).collect();
        let to_cap = node_pools.cap.iter().filter(|pool| !is_capped(pool));
        opening.capped = to_cap.map(|pool| pool.name().into()).collect();
        opening.uncapped = node_pools.uncap.iter().map(|pool| pool.name().into()).collect();
        opening.undoable = cordon.answer.undoable
            || [&opening.uncordoned, &opening.capped, &opening.uncapped]
                .iter()
                .any(|changed| !changed.is_empty());
        opening.priorities = cordon.answer.priorities;
        work.steering = node_pools.waves();
        work.caps = node_pools.cap.iter().map(|pool| pool.name().into()).collect();
        opening.findings = [cordon.answer.findings, node_pools.findings].concat();
        Ok(Self { pools, targets, ..work })
    }

    /// Tells it which pod it runs in, if any. That one is left where it is, and its node comes last.
    pub fn set_own_pod(&mut self, snapshot: &Snapshot, own_pod: OwnPod) {
        if let Some(pod) = snapshot.pods.iter().find(|pod| own_pod.is(pod)) {
            self.nodes.sort_by_key(|node| *node == pod.node_name);
            self.scope.own_pod = Some(own_pod);
        }
    }

    /// The ids of the operations whose checkpoints it goes by.
    pub fn wanted_checkpoints(&self) -> Vec<String> {
        let earlier = self.operation.earlier.iter().map(|(id, _)| id.as_str());
        earlier.chain(self.operation.rolls_back()).map(String::from).collect()
    }

    /// Takes in one of those.
    pub fn add_checkpoint(&mut self, id: &str, stored: &StoredCheckpoint) {
        let checkpoint = Checkpoint::read(stored);
        match &mut self.scope.rollback {
            Some(scope) if self.operation.rolls_back() == Some(id) => scope.moved = checkpoint,
            _ => self.checkpoint = checkpoint,
        }
    }

    /// The namespaces of the pods that are to move.
    pub fn namespaces<'a>(&self, snapshot: &'a Snapshot) -> BTreeSet<&'a str> {
        let nodes = self.sources(snapshot, &self.nodes);
        let names: BTreeSet<_> = nodes.iter().map(|node| node.name()).collect();
        let pods = snapshot.pods.iter().filter(|pod| names.contains(&*pod.node_name));
        pods.filter(|pod| self.scope.includes(pod)).map(|pod| pod.namespace()).collect()
    }

    /// Whether it may delete pods, and not only evict them.
    pub fn may_delete_pods(&self) -> bool {
        self.scope.deletes_unhealthy_pods()
    }

    /// Whether it goes through its nodes in turn, and so has work even if they are empty.
    pub fn is_rolling(&self) -> bool {
        self.roll.is_some()
    }

    /// Whether it would write nothing, and no earlier run has left anything to see through.
    pub fn is_idle(&self, plan: &Migration) -> bool {
        let operation = &self.operation;
        plan.is_idle()
            && !self.is_rolling()
            && operation.earlier.is_none()
            && operation.rolls_back().is_none()
    }

    /// Its writes before any pod is moved.
    pub fn steering(&self) -> impl Iterator<Item = &Action> {
        self.steering.iter().flatten()
    }

    /// The names of the nodes of each batch. Pools are emptied in one, which names none.
    pub(super) fn batches(&self) -> impl Iterator<Item = &[String]> {
        let size = self.roll.as_ref().and_then(|roll| roll.size);
        self.nodes.chunks(size.map_or(usize::MAX, NonZeroUsize::get))
    }

    /// The nodes that a batch empties, sorted by name. A node that has gone is left out.
    pub(super) fn sources<'a>(&self, snapshot: &'a Snapshot, batch: &[String]) -> Vec<&'a Node> {
        let mut nodes: Vec<_> = batch.iter().filter_map(|name| snapshot.node(name)).collect();
        if !self.pools.is_empty() {
            nodes.extend(snapshot.nodes.iter().filter(|it| snapshot.is_in_pools(it, &self.pools)));
        }
        nodes.sort_by_key(|node| node.name());
        nodes
    }

    pub(super) fn consent(&self) -> Consent<'_> {
        self.policy.consent(&self.limits)
    }
}

/// A wave that makes the same edit of each of these nodes.
pub(super) fn edit_nodes(snapshot: &Snapshot, names: &[String], edit: NodeEdit) -> Vec<Action> {
    let nodes = names.iter().filter_map(|name| snapshot.node(name));
    nodes.map(|node| Action::EditNode(Box::new(node.clone()), edit)).collect()
}
