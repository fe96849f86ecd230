//! The nodes that a run empties, those that it fills, and what it holds on each.

use std::collections::BTreeSet;

use compact_str::CompactString as Str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{event::Event, journal::Journal};
use crate::{
    Error, ErrorKind, Result, Snapshot, codes,
    diagnostics::counted,
    migration::{
        action::{Action, WatchEvent},
        work::RunWork,
    },
    snapshot::{Node, PoolNaming},
    undo::{
        holds::without_holds,
        operation::{Holds, NodeEdit},
    },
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
enum Role {
    Source,
    Target,
    Other,
}

#[derive(Debug)]
struct Tracked {
    node: Node,
    role: Role,
    wanted: Holds,
    /// What has been sent. It counts from then on, so that the cleaning up misses nothing.
    written: Holds,
    /// What it had before the write that is under way.
    before_write: Option<Holds>,
    /// Whether the watch has shown its cordon.
    is_cordon_seen: bool,
    /// Why it needs a cordon that the plan did not foresee.
    late_reason: Option<&'static str>,
    /// Whether somebody else has asked Karpenter to leave it alone.
    is_protected: bool,
    is_drained: bool,
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    all: FxHashMap<Str, Tracked>,
    deleted: FxHashSet<Str>,
    naming: PoolNaming,
    /// The nodes whose holds are not as wanted, and those whose write has had no reply.
    due: BTreeSet<Str>,
    unanswered: usize,
    /// The nodes that the operation holds cordoned.
    pub cordoned: BTreeSet<String>,
    batch: BatchNodes,
}

/// What holds for one batch.
#[derive(Debug, Default)]
struct BatchNodes {
    /// Its nodes, unless whole pools are emptied.
    names: FxHashSet<Str>,
    /// What each of them is to have by now.
    holds: Holds,
    /// The spot nodes that are tainted, or `None` if pods are free to land on any.
    kept_out: Option<FxHashSet<Str>>,
    /// How many nodes there were to empty when the cordon began.
    size_at_cordon: usize,
    joined: usize,
    /// How many of the planned cordons are done, and how many there are.
    cordons: (usize, usize),
    uncordoned: Option<Str>,
}

impl Nodes {
    pub fn new(snapshot: &Snapshot, work: &RunWork) -> Self {
        let mut nodes = Self { naming: snapshot.naming.clone(), ..Self::default() };
        nodes.observe(WatchEvent::List(snapshot.nodes.clone()), work);
        nodes
    }

    pub fn begin_batch(&mut self, names: &[String], work: &RunWork) {
        self.batch =
            BatchNodes { names: names.iter().map(Str::from).collect(), ..Default::default() };
        for tracked in self.all.values_mut() {
            tracked.role = role(&tracked.node, &self.batch, &self.naming, work);
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.all.get(name).map(|tracked| &tracked.node)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Node> {
        self.all.values().filter(|it| it.role == Role::Source).map(|it| &it.node)
    }

    pub fn is_source(&self, name: &str) -> bool {
        self.all.get(name).is_some_and(|it| it.role == Role::Source)
    }

    pub fn is_target(&self, name: &str) -> bool {
        self.all.get(name).is_some_and(|it| it.role == Role::Target)
    }

    /// Whether this is a node to empty that the scheduler should no longer use.
    pub fn is_cordoned_source(&self, name: &str) -> bool {
        self.all.get(name).is_some_and(|it| it.role == Role::Source && it.is_cordon_seen)
    }

    pub fn is_protected(&self, name: &str) -> bool {
        self.all.get(name).is_some_and(|it| it.is_protected)
    }

    pub fn health(&self, name: &str) -> NodeHealth {
        match self.all.get(name) {
            Some(tracked) if tracked.node.is_down() => NodeHealth::NotReady,
            None if self.deleted.contains(name) => NodeHealth::Deleted,
            _ => NodeHealth::Ready,
        }
    }

    /// Takes in what the watch shows. Says whether that can change what becomes of a pod.
    pub fn observe(&mut self, event: WatchEvent<Node>, work: &RunWork) -> bool {
        match event {
            WatchEvent::Apply(node) => return self.apply(node, work),
            WatchEvent::Delete(node) => self.delete(node.name()),
            WatchEvent::List(nodes) => {
                let listed: FxHashSet<_> = nodes.iter().map(Node::name).collect();
                let gone = self.all.keys().filter(|name| !listed.contains(name.as_str()));
                Vec::from_iter(gone.cloned()).iter().for_each(|name| self.delete(name));
                for node in nodes {
                    self.apply(node, work);
                }
            }
        }
        true
    }

    fn apply(&mut self, node: Node, work: &RunWork) -> bool {
        let name = node.metadata.name.clone();
        let role = role(&node, &self.batch, &self.naming, work);
        let is_protected =
            without_holds(&node).as_ref().unwrap_or(&node).has_karpenter_protection();
        let is_same = |it: &&mut Tracked| it.node.metadata.uid == node.metadata.uid;
        let Some(tracked) = self.all.get_mut(&name).filter(is_same) else {
            let written = work.operation.holds_on(&node);
            self.cordoned.extend(written.cordon.then(|| name.to_string()));
            let written = Holds { cordon: false, ..written };
            let tracked = Tracked {
                node,
                role,
                wanted: written,
                written,
                before_write: None,
                is_cordon_seen: false,
                late_reason: None,
                is_protected,
                is_drained: false,
            };
            self.all.insert(name.clone(), tracked);
            self.join(&name);
            return true;
        };
        let has_new_role = std::mem::replace(&mut tracked.role, role) != role;
        let has_changed = std::mem::replace(&mut tracked.is_protected, is_protected)
            != is_protected
            || tracked.node.is_down() != node.is_down();
        let is_being_deleted =
            |node: &Node| node.spec.taints.iter().any(|taint| taint.key == DELETION_TAINT);
        // When a scale-down fails, the autoscaler lifts the cordon with its taint, whoever set it.
        let is_autoscalers = is_being_deleted(&tracked.node) && !is_being_deleted(&node);
        let was_cordoned = std::mem::replace(&mut tracked.node, node).is_unschedulable();
        if tracked.node.is_unschedulable() {
            tracked.is_cordon_seen = tracked.written.cordon;
            self.batch.uncordoned.take_if(|uncordoned| *uncordoned == name);
        } else if was_cordoned {
            self.cordoned.remove(name.as_str());
            if std::mem::take(&mut tracked.is_cordon_seen) && is_autoscalers {
                tracked.written.cordon = false;
                tracked.late_reason = Some("which the autoscaler had uncordoned");
                self.want(&name, |_| {});
            } else if tracked.written.cordon && role == Role::Source {
                self.batch.uncordoned = Some(name.clone());
            }
        }
        if has_new_role {
            self.join(&name);
        }
        has_changed || has_new_role
    }

    /// Gives a node that the plan did not know the holds of its kind.
    fn join(&mut self, name: &Str) {
        let Some(tracked) = self.all.get_mut(name) else { return };
        let holds = self.batch.holds;
        if tracked.role == Role::Source {
            tracked.late_reason = holds.cordon.then_some("which has joined");
            self.batch.joined += usize::from(holds.cordon);
            self.want(name, |wanted| *wanted = holds);
        } else if let Some(kept_out) = &mut self.batch.kept_out
            && tracked.node.is_spot()
            // Karpenter would add another node for whichever pod this one came for, without end.
            && !tracked.node.is_karpenter()
            && (tracked.role == Role::Other || !self.batch.names.is_empty())
        {
            kept_out.insert(name.clone());
            self.want(name, |wanted| wanted.keep_out = true);
        }
    }

    fn delete(&mut self, name: &str) {
        self.all.remove(name);
        self.due.remove(name);
        self.cordoned.remove(name);
        self.deleted.insert(name.into());
    }

    fn want(&mut self, name: &Str, change: impl FnOnce(&mut Holds)) {
        let Some(tracked) = self.all.get_mut(name) else { return };
        change(&mut tracked.wanted);
        if tracked.wanted == tracked.written {
            self.due.remove(name);
        } else {
            self.due.insert(name.clone());
        }
    }

    /// Pauses the scalers on the nodes to empty if `has_pods`, and taints these spot nodes.
    pub fn begin_holds(&mut self, has_pods: bool, kept_out: Option<FxHashSet<Str>>) {
        self.batch.holds.pause = has_pods;
        for name in Vec::from_iter(self.all.keys().cloned()) {
            let pause = has_pods && self.is_source(&name);
            let keep_out = kept_out.as_ref().is_some_and(|names| names.contains(&name));
            self.want(&name, |it| *it = Holds { pause: it.pause || pause, keep_out, ..*it });
        }
        self.batch.kept_out = kept_out;
    }

    /// Pauses the scalers on nodes that hold placeholders.
    pub fn pause(&mut self, names: &[Str]) {
        for name in names.iter().filter(|_| self.batch.holds.pause).collect::<Vec<_>>() {
            self.want(name, |wanted| wanted.pause = true);
        }
    }

    /// The spot nodes that have the operation's taint.
    pub fn kept_out(&self) -> impl Iterator<Item = &Str> {
        self.all.iter().filter(|(_, it)| it.written.keep_out).map(|(name, _)| name)
    }

    /// Whether pods that may go to spot have to wait, because it is closed to the others.
    pub fn is_keeping_out(&self) -> bool {
        self.batch.kept_out.as_ref().is_some_and(|names| !names.is_empty())
    }

    pub fn open_spot(&mut self) {
        for name in self.batch.kept_out.take().unwrap_or_default() {
            self.want(&name, |wanted| wanted.keep_out = false);
        }
    }

    pub fn begin_cordon(&mut self, work: &RunWork) {
        if std::mem::replace(&mut self.batch.holds.cordon, true) {
            return;
        }
        for name in Vec::from_iter(self.sources().map(|node| node.metadata.name.clone())) {
            let Some(tracked) = self.all.get_mut(&name) else { continue };
            let is_done = work.operation.cordon(&tracked.node, true).is_none();
            (tracked.written.cordon, tracked.is_cordon_seen) = (is_done, is_done);
            self.batch.size_at_cordon += 1;
            self.batch.cordons.1 += usize::from(!is_done);
            self.want(&name, |wanted| wanted.cordon = true);
        }
    }

    /// Up to `room` of the writes that are due.
    pub fn next_writes(&mut self, room: usize) -> Vec<Action> {
        let is_free = |name: &&Str| self.all.get(*name).is_some_and(|it| it.before_write.is_none());
        let names: Vec<_> = self.due.iter().filter(is_free).take(room).cloned().collect();
        let mut actions = Vec::new();
        for name in names {
            self.due.remove(&name);
            let Some(tracked) = self.all.get_mut(&name) else { continue };
            let before = std::mem::replace(&mut tracked.written, tracked.wanted);
            tracked.before_write = Some(before);
            // Asking for a cordon again would override somebody who has lifted it since.
            let holds = Holds { cordon: tracked.wanted.cordon && !before.cordon, ..tracked.wanted };
            actions.push(Action::HoldNode(Box::new(tracked.node.clone()), holds));
        }
        self.unanswered += actions.len();
        actions
    }

    /// Takes in the reply to a write of a node. Says whether it was one of [`Self::next_writes`].
    pub fn record(&mut self, action: &Action, is_done: bool, journal: &mut Journal) -> bool {
        let (node, holds) = match action {
            Action::HoldNode(node, holds) => (node, holds),
            Action::EditNode(node, edit) if is_done => {
                if *edit == NodeEdit::LiftOwnCordon {
                    self.cordoned.remove(node.name());
                } else if matches!(edit, NodeEdit::Uncordon | NodeEdit::UncordonForGood) {
                    journal
                        .events
                        .push(Event::Uncordoned { node: format!("Node {}", node.name()) });
                }
                return false;
            }
            _ => return false,
        };
        self.unanswered = self.unanswered.saturating_sub(1);
        let Some(tracked) = self.all.get_mut(node.name()) else { return true };
        if is_done {
            tracked.before_write = None;
        }
        if holds.cordon && is_done {
            self.cordoned.insert(node.name().into());
            let (node, (done, total)) = (format!("Node {}", node.name()), &mut self.batch.cordons);
            *done += usize::from(tracked.late_reason.is_none());
            journal.events.push(match tracked.late_reason {
                Some(reason) => Event::CordonedLate { node, reason },
                None => Event::Cordoned { node, done: *done, total: *total },
            });
        }
        true
    }

    /// Until this holds, a replacement could land where it must not.
    pub fn is_steady(&self) -> bool {
        self.due.is_empty() && self.unanswered == 0
    }

    /// Ends the batch's holds, and gives the writes that lift them.
    pub fn release(&mut self, keeps_pause: bool) -> Vec<Action> {
        self.batch =
            BatchNodes { names: std::mem::take(&mut self.batch.names), ..Default::default() };
        self.due.clear();
        let mut actions = Vec::new();
        for tracked in self.all.values_mut() {
            let (written, before) =
                (tracked.written, tracked.before_write.take().unwrap_or_default());
            let holds = Holds { pause: written.pause && keeps_pause, ..Holds::default() };
            if written.keep_out || before.keep_out || written.pause != holds.pause {
                actions
                    .push(Action::EditNode(Box::new(tracked.node.clone()), NodeEdit::Hold(holds)));
            }
            (tracked.wanted, tracked.written) = (holds, holds);
        }
        actions
    }

    /// Fails if evicting on would work against somebody, or would never end.
    pub fn check(&self, work: &RunWork) -> Result<()> {
        if let Some(name) = &self.batch.uncordoned {
            let message = format!("the node {name} was uncordoned during the drain");
            return Err(Error::new(ErrorKind::Incomplete, codes::UNCORDONED_MEANWHILE, message)
                .with_help("if that was not meant to stop it, run the same command again"));
        }
        if self.batch.joined > JOINS_ALLOWED.max(self.batch.size_at_cordon / 4) {
            let (pools, joined) = (work.pools.join(", "), counted(self.batch.joined, "node"));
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
        let mut sources: Vec<_> =
            self.all.values_mut().filter(|it| it.role == Role::Source).collect();
        let (total, earlier) = (sources.len(), sources.iter().filter(|it| it.is_drained).count());
        sources
            .retain(|it| it.is_cordon_seen && !it.is_drained && !occupied.contains(it.node.name()));
        sources.sort_by(|a, b| a.node.name().cmp(b.node.name()));
        let report = |(done, source): (usize, &mut Tracked)| {
            source.is_drained = true;
            Event::Drained { node: format!("Node {}", source.node.name()), done, total }
        };
        (earlier + 1..).zip(sources).map(report).collect()
    }
}

fn role(node: &Node, batch: &BatchNodes, naming: &PoolNaming, work: &RunWork) -> Role {
    if batch.names.contains(node.name()) || naming.is_in(node, &work.pools) {
        Role::Source
    } else if work.targets.is_empty() || naming.is_in(node, &work.targets) {
        Role::Target
    } else {
        Role::Other
    }
}
