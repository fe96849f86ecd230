//! The nodes that a run empties, and those that it fills.

use std::collections::BTreeSet;

use compact_str::CompactString as Str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    action::{Action, NodeEdit},
    event::Event,
};
use crate::{
    Error, ErrorKind, Result, codes,
    diagnostics::counted,
    migration::plan::MigrationWork,
    snapshot::{Node, PoolNaming},
};

const DELETION_TAINT: &str = "ToBeDeletedByClusterAutoscaler";
/// A scale-up that was under way when the run began may still bring a few nodes.
const JOINS_ALLOWED: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NodeHealth {
    Ready,
    NotReady,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cordon {
    Needed,
    Sent,
    /// The server has accepted it, and the watch has yet to show it.
    Accepted,
    Seen,
    /// Somebody has lifted it.
    Lifted,
}

#[derive(Debug)]
struct SourceNode {
    node: Node,
    cordon: Cordon,
    /// Why it needs a cordon that the plan did not foresee.
    late_reason: Option<&'static str>,
    is_drained: bool,
}

#[derive(Debug)]
pub(super) struct Nodes {
    pools: Vec<String>,
    target_pools: Vec<String>,
    /// The nodes of a drain, which has no pools. Every other node is then a target.
    drained: Option<FxHashSet<Str>>,
    naming: PoolNaming,
    sources: FxHashMap<Str, SourceNode>,
    targets: FxHashSet<Str>,
    /// The other nodes that have been deleted, or are not Ready.
    ailing: FxHashMap<Str, NodeHealth>,
    /// How many nodes the pools had when the cordon began.
    size_at_cordon: Option<usize>,
    joined: usize,
    /// The nodes that this run has cordoned.
    pub cordoned: BTreeSet<String>,
    planned_cordons: usize,
}

impl Nodes {
    pub fn new(work: &MigrationWork<'_>, naming: PoolNaming) -> Self {
        let names = || work.source_nodes.iter().map(|node| node.metadata.name.clone()).collect();
        Self {
            pools: work.request.pools.clone(),
            target_pools: work.request.to.clone(),
            drained: work.cordon.operation.is_drain().then(names),
            naming,
            sources: FxHashMap::default(),
            targets: FxHashSet::default(),
            ailing: FxHashMap::default(),
            size_at_cordon: None,
            joined: 0,
            cordoned: BTreeSet::new(),
            planned_cordons: 0,
        }
    }

    pub fn is_source(&self, name: &str) -> bool {
        self.sources.contains_key(name)
    }

    pub fn is_target(&self, name: &str) -> bool {
        self.targets.contains(name)
    }

    pub fn health(&self, name: &str) -> NodeHealth {
        self.ailing.get(name).copied().unwrap_or(NodeHealth::Ready)
    }

    /// Whether this is a node to empty that the scheduler should no longer use.
    pub fn is_cordoned_source(&self, name: &str) -> bool {
        self.sources.get(name).is_some_and(|source| source.cordon == Cordon::Seen)
    }

    /// Where the pods are to go, as a message names it.
    pub fn describe_targets(&self) -> String {
        if self.drained.is_some() { "the cluster".into() } else { self.target_pools.join(", ") }
    }

    /// Takes in a node that is new or has changed. Says whether it has just joined the old pools.
    pub fn apply(&mut self, node: Node) -> bool {
        let name = node.metadata.name.clone();
        let is_in = |pools: &[String]| self.naming.is_in(&node, pools);
        let is_source =
            self.drained.as_ref().map_or(is_in(&self.pools), |names| names.contains(&name));
        if !is_source {
            self.sources.remove(&name);
            if self.drained.is_some() || is_in(&self.target_pools) {
                self.targets.insert(name.clone());
            }
            if node.is_down() {
                self.ailing.insert(name, NodeHealth::NotReady);
            } else {
                self.ailing.remove(&name);
            }
            return false;
        }
        let known = self.sources.get_mut(&name);
        if let Some(source) = known.filter(|source| source.node.metadata.uid == node.metadata.uid) {
            source.update(node);
            return false;
        }
        let is_late = self.size_at_cordon.is_some();
        self.joined += usize::from(is_late);
        let late_reason = is_late.then_some("which has joined");
        self.sources.insert(
            name,
            SourceNode { node, cordon: Cordon::Needed, late_reason, is_drained: false },
        );
        true
    }

    pub fn delete(&mut self, name: &str) {
        if self.sources.remove(name).is_none() {
            self.ailing.insert(name.into(), NodeHealth::Deleted);
        }
    }

    /// Forgets the nodes that a fresh list does not have.
    pub fn retain(&mut self, listed: &[Node]) {
        let listed: FxHashSet<_> = listed.iter().map(Node::name).collect();
        let known = self.sources.keys().chain(&self.targets);
        let gone: Vec<_> = known.filter(|name| !listed.contains(name.as_str())).cloned().collect();
        for name in gone {
            self.delete(&name);
        }
    }

    /// Begins the cordon. A node that is cordoned already gets a write only if `needs_write`.
    pub fn begin_cordon(&mut self, needs_write: impl Fn(&Node) -> bool) {
        if self.size_at_cordon.is_some() {
            return;
        }
        self.size_at_cordon = Some(self.sources.len());
        for source in self.sources.values_mut() {
            if needs_write(&source.node) {
                self.planned_cordons += 1;
            } else {
                source.cordon = Cordon::Seen;
            }
        }
    }

    /// Up to `room` of the cordons that are due.
    pub fn next_cordons(&mut self, room: usize) -> Vec<Action> {
        if self.size_at_cordon.is_none() {
            return Vec::new();
        }
        let due = self.sources.values_mut().filter(|source| source.cordon == Cordon::Needed);
        let send = |source: &mut SourceNode| {
            source.cordon = Cordon::Sent;
            Action::EditNode(Box::new(source.node.clone()), NodeEdit::Cordon)
        };
        due.take(room).map(send).collect()
    }

    pub fn record_cordon(&mut self, name: &str) -> Option<Event> {
        let source = self.sources.get_mut(name)?;
        if source.cordon == Cordon::Sent {
            let is_seen = source.node.is_unschedulable();
            source.cordon = if is_seen { Cordon::Seen } else { Cordon::Accepted };
        }
        self.cordoned.insert(name.into());
        let node = format!("Node {name}");
        Some(match source.late_reason {
            Some(reason) => Event::CordonedLate { node, reason },
            None => {
                Event::Cordoned { node, done: self.cordoned.len(), total: self.planned_cordons }
            }
        })
    }

    /// Until this holds, a replacement could land on the pools that are being emptied.
    pub fn are_all_cordoned(&self) -> bool {
        self.sources.values().all(|source| matches!(source.cordon, Cordon::Accepted | Cordon::Seen))
    }

    /// Fails if evicting on would work against somebody, or would never end.
    pub fn check(&self) -> Result<()> {
        if let Some(source) = self.sources.values().find(|source| source.cordon == Cordon::Lifted) {
            let message =
                format!("the node {} was uncordoned during the drain", source.node.name());
            return Err(Error::new(ErrorKind::Incomplete, codes::UNCORDONED_MEANWHILE, message)
                .with_help("if that was not meant to stop it, run the same command again"));
        }
        if self.joined > JOINS_ALLOWED.max(self.size_at_cordon.unwrap_or_default() / 4) {
            let pools = self.pools.join(", ");
            let joined = counted(self.joined, "node");
            let message = format!("{pools} keeps growing: {joined} joined since the cordon");
            let help = "check that the autoscaler uses the priority expander, that the target can \
                        grow, and that no pod selects the old pool; then run the same command again";
            return Err(
                Error::new(ErrorKind::Incomplete, codes::OLD_POOL_GROWS, message).with_help(help)
            );
        }
        Ok(())
    }

    /// An event for each cordoned node that is no longer `occupied`, once.
    pub fn take_drained(&mut self, occupied: &FxHashSet<&str>) -> Vec<Event> {
        let total = self.sources.len();
        let earlier = self.sources.values().filter(|source| source.is_drained).count();
        let mut drained: Vec<_> = self.sources.values_mut().collect();
        drained.retain(|it| {
            it.cordon == Cordon::Seen && !it.is_drained && !occupied.contains(it.node.name())
        });
        drained.sort_by(|a, b| a.node.name().cmp(b.node.name()));
        let mut events = Vec::new();
        for (done, source) in (earlier + 1..).zip(drained) {
            source.is_drained = true;
            events.push(Event::Drained {
                node: format!("Node {}", source.node.name()),
                done,
                total,
            });
        }
        events
    }
}

impl SourceNode {
    fn update(&mut self, node: Node) {
        let is_being_deleted =
            |node: &Node| node.spec.taints.iter().any(|taint| taint.key == DELETION_TAINT);
        match (self.cordon, node.is_unschedulable()) {
            (Cordon::Accepted | Cordon::Lifted, true) => self.cordon = Cordon::Seen,
            // When a scale-down fails, the autoscaler lifts the cordon with its taint, whoever set it.
            (Cordon::Seen, false) if is_being_deleted(&self.node) && !is_being_deleted(&node) => {
                self.cordon = Cordon::Needed;
                self.late_reason = Some("which the autoscaler had uncordoned");
            }
            (Cordon::Seen, false) => self.cordon = Cordon::Lifted,
            _ => {}
        }
        self.node = node;
    }
}
