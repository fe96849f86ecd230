//! One operation, and the writes that make its changes and record them.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::{
    intent::{Intent, OperationKind},
    log::{Log, StoredEntry},
    node_pool::{self, NodePoolEdit},
    record::{CordonUndo, Created, FORMAT, Record, Records, is_cordoned_by_us, read},
    recorded::Recorded,
    sequence::{find_resumable, has_finished, later_than_all, unused_id},
    start::Start,
};
use crate::{
    Result, Snapshot,
    apimachinery::write::Write,
    nodes::taints::{Taint, TaintEffect, TaintRequest, TaintUndo},
    priorities::{PriorityChange, TextEdit},
    snapshot::{
        AWAITING_DRAIN, Metadata, Node, NodePool,
        autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME},
    },
};

/// Every record of an operation repeats the rules that it adds and removes.
const MOST_RULES: usize = 8;

/// A new operation, or an earlier one that is carried on.
#[derive(Clone, Debug)]
pub struct Operation {
    id: String,
    /// A record with no changes in it yet.
    blank: Record,
    /// The id of the earlier run that it carries on, and how the cluster stood when that began.
    pub(crate) earlier: Option<(String, Start)>,
    is_resumed: bool,
    is_unfinished: bool,
    /// The id that new work gets, if the earlier run had finished.
    next_id: Option<String>,
    /// The pools that it empties or cordons.
    pools: Vec<String>,
}

/// A change that a migration or a rollback makes to a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeEdit {
    /// Cordon it, pause the scalers on it or keep pods out, and lift what is no longer wanted.
    Hold(Holds),
    /// Keep pods off it, where the scheduler has a choice, until its turn in a drain is over.
    AwaitDrain,
    /// Let pods choose it again.
    EndTurn,
    /// Lift a cordon that our own operations hold. Undoing this sets it again.
    Uncordon,
    /// Lift such a cordon with no record, so that nothing sets it again.
    UncordonForGood,
    /// Leave a record, and change nothing.
    Record,
    /// Lift this operation's own cordon and keep its record, or else do as `UncordonForGood` does.
    LiftOwnCordon,
}

/// How a run wants a node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Holds {
    /// Whether to cordon it. A cordon outlasts the run, so `false` lifts none.
    pub cordon: bool,
    /// Whether the cluster autoscaler and Karpenter must leave it alone.
    pub pause: bool,
    /// Whether it has the taint that keeps pods out.
    pub keep_out: bool,
}

impl Operation {
    /// Carries on the latest operation with this intent, unless another has reversed it since.
    pub(crate) fn new(snapshot: &Snapshot, intent: &Intent, now: SystemTime) -> Self {
        let stem = intent.id_stem();
        let earlier = Recorded::of(snapshot).operations;
        let resumed = find_resumable(&earlier, &stem, intent);
        // A rollback that was cut short has undone the migration, but has left some of its pods.
        let rolling_back = earlier
            .iter()
            .find(|it| it.summary.rolls_back.as_ref().is_some_and(|id| id.starts_with(&stem)));
        let log = Log::of(snapshot);
        let new_id = unused_id(&earlier, &log, &stem);
        let is_finished = resumed.is_some_and(|it| has_finished(it, &log, snapshot));
        let unfinished = resumed.filter(|_| !is_finished);
        Self {
            id: resumed.map_or(new_id.clone(), |it| it.id.into()),
            is_resumed: resumed.is_some() || rolling_back.is_some(),
            is_unfinished: unfinished.is_some_and(|it| log.latest_of(it.id).is_some()),
            next_id: is_finished.then_some(new_id),
            pools: intent.lowers(),
            blank: Record {
                format: FORMAT,
                kind: Some(intent.kind()),
                command: intent.short_command(),
                at: later_than_all(&earlier, &log, now),
                lowers: intent.lowers(),
                raises: intent.raises(),
                priority: intent.priority(),
                rolls_back: match intent {
                    Intent::Rollback(id, _) => Some(id.clone()),
                    _ => None,
                },
                ..Record::default()
            },
            earlier: unfinished.map(|it| (it.id.into(), it.start())).or_else(|| {
                rolling_back.and_then(|it| Some((it.summary.rolls_back.clone()?, it.start())))
            }),
        }
    }

    /// A finished operation is never carried on: if its command finds new work, that is a new one.
    pub(crate) fn with_new_work(mut self) -> Self {
        if let Some(id) = self.next_id.take() {
            self.id = id;
            self.is_resumed = false;
        }
        self
    }

    /// The log's entry for this run of it, as it begins.
    pub fn log_entry(&self) -> StoredEntry {
        StoredEntry::begin(&self.id, &self.blank, &self.pools)
    }

    /// Its command, such as `migrate old --to new`.
    pub fn command(&self) -> &str {
        &self.blank.command
    }

    pub(crate) fn is_drain(&self) -> bool {
        self.blank.kind == Some(OperationKind::Drain)
    }

    pub(crate) fn pools(&self) -> &[String] {
        &self.pools
    }

    pub(crate) fn set_pools(&mut self, pools: Vec<String>) {
        self.pools = pools;
    }

    /// Notes where the priority ConfigMap is, so that an undo can find it from any node's record.
    pub(crate) fn with_priorities(mut self, snapshot: &Snapshot, change: &PriorityChange) -> Self {
        self.blank.namespace = Some(snapshot.autoscaler_namespace().into());
        self.blank.rules = TextEdit::rules_of(&[text_edit(change)]);
        self.blank.rules.added.truncate(MOST_RULES);
        self.blank.rules.removed.truncate(MOST_RULES);
        self
    }

    /// The operation that a taint request is.
    pub fn tainting(
        snapshot: &Snapshot,
        request: &TaintRequest,
        has_work: bool,
        now: SystemTime,
    ) -> Self {
        let TaintRequest { nodes, pools, selector, specs, .. } = request.clone();
        let operation = Self::new(snapshot, &Intent::Taint { nodes, pools, selector, specs }, now);
        if has_work { operation.with_new_work() } else { operation }
    }

    /// What `undo` knows it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether an earlier run of it has left records.
    pub fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    /// Whether the log knows an earlier run of it, which did not succeed.
    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    /// The id of the migration that this operation rolls back.
    pub fn rolls_back(&self) -> Option<&str> {
        self.blank.rolls_back.as_deref()
    }

    /// When this run of it began, in Unix milliseconds.
    pub(crate) fn time_ms(&self) -> i64 {
        self.blank.at
    }

    /// Notes in its records how the cluster stood, unless an earlier run has done that.
    pub(crate) fn begin(&mut self, start: impl FnOnce() -> Start) {
        let earlier = self.earlier.as_ref().map(|(_, start)| start.clone());
        self.blank.start = Some(earlier.unwrap_or_else(start));
    }

    /// The write that makes this edit, unless the node needs none.
    pub fn edit_node(&self, node: &Node, edit: NodeEdit) -> Option<Write> {
        let records = Records::of(&node.metadata);
        let uncordon = json!({ "spec": { "unschedulable": null } });
        let own_cordon = records.get(&self.id).and_then(|record| record.cordon);
        let patch = match edit {
            NodeEdit::Hold(holds) => return self.hold(node, holds),
            NodeEdit::AwaitDrain => return self.mark_for_drain(node, true),
            NodeEdit::EndTurn => return self.mark_for_drain(node, false),
            NodeEdit::Uncordon if is_cordoned_by_us(node) => return self.cordon(node, false),

            NodeEdit::Record if records.get(&self.id).is_none() => {
                self.recorded(&node.metadata, json!({}), |_| {})
            }
            NodeEdit::LiftOwnCordon if own_cordon == Some(CordonUndo { was: false, set: true }) => {
                self.recorded(&node.metadata, uncordon, |record| record.cordon = None)
            }
            NodeEdit::UncordonForGood | NodeEdit::LiftOwnCordon if is_cordoned_by_us(node) => {
                records.with(uncordon)
            }
            _ => return None,
        };
        Some(Write::Patch(patch))
    }

    fn mark_for_drain(&self, node: &Node, is_awaiting: bool) -> Option<Write> {
        if node.awaits_drain(&self.id) == is_awaiting {
            return None;
        }
        // The server accepts only taints that can be read.
        let mut after = Taint::all_of(node).ok()?;
        after.retain(|taint| taint.key != AWAITING_DRAIN);
        let mark = Taint {
            key: AWAITING_DRAIN.into(),
            value: self.id.clone(),
            effect: TaintEffect::PreferNoSchedule,
            time_added: None,
        };
        let added = Vec::from_iter(is_awaiting.then_some(mark));
        after.extend(added.clone());
        let note = |record: &mut Record| {
            record.taints =
                Vec::from_iter(is_awaiting.then(|| TaintUndo { added, removed: Vec::new() }));
        };
        Some(Write::Patch(self.recorded(&node.metadata, with_taints(&after), note)))
    }

    /// Cordons or uncordons a node.
    pub fn cordon(&self, node: &Node, set: bool) -> Option<Write> {
        let was = node.spec.unschedulable;
        let records = Records::of(&node.metadata);
        if was == set {
            // Undoing the operation that cordoned the node must not lift the cordon under this one.
            let is_recorded = records.get(&self.id).is_some_and(|record| record.cordon.is_some());
            if !set || !records.holds_cordon() || is_recorded {
                return None;
            }
        }
        let change = json!({ "spec": { "unschedulable": set.then_some(true) } });
        let note = |record: &mut Record| record.cordon = Some(CordonUndo { was, set });
        Some(Write::Patch(self.recorded(&node.metadata, change, note)))
    }

    /// The write that makes this edit of a NodePool, as the server gave it, unless it needs none.
    pub fn edit_node_pool(&self, object: &Value, edit: NodePoolEdit) -> Result<Option<Write>> {
        let pool: NodePool = read(object)?;
        let Some(limit) = node_pool::change(&self.id, &pool, edit) else { return Ok(None) };
        let note = |record: &mut Record| record.limit = Some(limit);
        Ok(Some(Write::Patch(self.recorded(
            &pool.metadata,
            node_pool::with_limit(limit.set),
            note,
        ))))
    }

    /// Gives a node these taints.
    pub fn taint(&self, node: &Node, taints: &[Taint]) -> Result<Option<Write>> {
        let undo = TaintUndo::between(&Taint::all_of(node)?, taints);
        if undo == TaintUndo::default() {
            return Ok(None);
        }
        let note = |record: &mut Record| {
            // Something that keeps reverting the edit must not make the record grow.
            record.taints.retain(|earlier| *earlier != undo);
            record.taints.push(undo);
        };
        Ok(Some(Write::Patch(self.recorded(&node.metadata, with_taints(taints), note))))
    }

    /// Makes a change that was planned on this snapshot's ConfigMap.
    pub fn prioritize(&self, snapshot: &Snapshot, change: &PriorityChange) -> Option<Write> {
        if !change.is_needed() {
            return None;
        }
        let edit = text_edit(change);
        let existing = snapshot.priority_config_map();
        let note = |record: &mut Record| {
            record.priorities.retain(|earlier| *earlier != edit);
            record.priorities.push(edit);
            let created = if existing.is_some() { Created::Key } else { Created::ConfigMap };
            record.created = record.created.or(change.before.is_none().then_some(created));
        };
        let mut object = json!({ "data": { PRIORITIES_KEY: change.after } });
        if let Some(config_map) = existing {
            return Some(Write::Patch(self.recorded(&config_map.metadata, object, note)));
        }
        object["apiVersion"] = "v1".into();
        object["kind"] = "ConfigMap".into();
        object["metadata"] =
            json!({ "name": PRIORITIES_NAME, "namespace": snapshot.autoscaler_namespace() });
        Some(Write::Create(self.recorded(&Metadata::default(), object, note)))
    }

    /// A new object with this operation's record, which is all that `undo` needs to find it.
    pub(crate) fn with_record(&self, object: Value) -> Value {
        self.recorded(&Metadata::default(), object, |_| {})
    }

    /// `change`, with this operation's record as `note` leaves it.
    pub(super) fn recorded(
        &self,
        metadata: &Metadata,
        change: Value,
        note: impl FnOnce(&mut Record),
    ) -> Value {
        let mut records = Records::of(metadata);
        let mut record = self.record_on(&records);
        note(&mut record);
        records.put(&self.id, &record);
        records.with(change)
    }

    /// This operation's record on an object, as its next write there starts from.
    pub(super) fn record_on(&self, records: &Records<'_>) -> Record {
        let record = records.get(&self.id).unwrap_or(&self.blank).clone();
        // Another operation may have written here since this one began.
        let others = records.all.iter().filter(|(id, _)| *id != self.id);
        let at = others.fold(self.blank.at, |at, (_, other)| at.max(other.at.saturating_add(1)));
        Record { at, ..record }
    }
}

fn text_edit(change: &PriorityChange) -> TextEdit {
    TextEdit::between(change.before.as_deref().unwrap_or_default(), &change.after)
}

pub(super) fn with_taints(taints: &[Taint]) -> Value {
    let stored: Vec<_> = taints.iter().map(Taint::to_stored).collect();
    json!({ "spec": { "taints": (!stored.is_empty()).then_some(stored) } })
}
