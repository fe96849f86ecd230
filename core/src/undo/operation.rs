//! One operation, and the writes that make its changes and record them.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::{
    intent::Intent,
    record::{BoundsUndo, CordonUndo, Created, FORMAT, Record, Records, is_cordoned_by_us},
    recorded::{Recorded, RecordedOperation},
    start::Start,
    surge_label,
};
use crate::{
    Result, Snapshot,
    apimachinery::{hash::fingerprint, write::Write},
    nodes::taints::{Taint, TaintRequest, TaintUndo},
    priorities::{PriorityChange, TextEdit},
    snapshot::{
        Metadata, Node, Scaler, Workload,
        autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME},
    },
};

/// Node lists can be long, and each node's record repeats the command.
const LONGEST_COMMAND: usize = 300;
/// Every record of an operation repeats the rules that it adds and removes.
const MOST_RULES: usize = 8;

/// A new operation, or an earlier one that is carried on.
#[derive(Clone, Debug)]
pub struct Operation {
    id: String,
    /// A record with no changes in it yet.
    blank: Record,
    /// How the cluster stood when an earlier run of it began.
    pub(crate) earlier_start: Option<Start>,
}

/// A change that a migration or a rollback makes to a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeEdit {
    /// Cordon it.
    Cordon,
    /// Lift a cordon that our own operations hold. Undoing this sets it again.
    Uncordon,
    /// Lift such a cordon with no record, so that nothing sets it again.
    UncordonForGood,
    /// Leave a record, and change nothing.
    Record,
    /// Lift this operation's own cordon and keep its record, or else do as `UncordonForGood` does.
    LiftOwnCordon,
}

impl Operation {
    /// Carries on the latest operation with this intent, unless another has reversed it since.
    pub(crate) fn new(snapshot: &Snapshot, intent: &Intent, now: SystemTime) -> Self {
        let mut command = intent.command();
        // The same command run twice at once is one operation, as both arrive at this id.
        let hash = fingerprint(&command);
        let stem = format!("{:08x}", (hash ^ (hash >> 32)) as u32);
        if command.len() > LONGEST_COMMAND {
            command.replace_range(command.floor_char_boundary(LONGEST_COMMAND).., "…");
        }
        let earlier = Recorded::of(snapshot).operations;
        let resumed = find_resumable(&earlier, &stem, intent);
        // A rollback that was cut short has undone the migration, but has left some of its pods.
        let rolling_back = earlier
            .iter()
            .find(|it| it.summary.rolls_back.as_ref().is_some_and(|id| id.starts_with(&stem)));
        Self {
            id: resumed.map_or_else(|| unused_id(&earlier, &stem), |it| it.id.into()),
            blank: Record {
                format: FORMAT,
                kind: Some(intent.kind()),
                command,
                at: later_than_all(&earlier, now),
                lowers: intent.lowers(),
                raises: intent.raises(),
                priority: intent.priority(),
                rolls_back: match intent {
                    Intent::Rollback(id, _) => Some(id.clone()),
                    _ => None,
                },
                ..Record::default()
            },
            earlier_start: resumed.or(rolling_back).map(RecordedOperation::start),
        }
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
    pub fn tainting(snapshot: &Snapshot, request: &TaintRequest, now: SystemTime) -> Self {
        let TaintRequest { nodes, pools, selector, specs, .. } = request.clone();
        Self::new(snapshot, &Intent::Taint { nodes, pools, selector, specs }, now)
    }

    /// What `undo` knows it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether an earlier run of it has left records.
    pub fn is_resumed(&self) -> bool {
        self.earlier_start.is_some()
    }

    /// The id of the migration that this operation rolls back.
    pub fn rolls_back(&self) -> Option<&str> {
        self.blank.rolls_back.as_deref()
    }

    /// When this run of it began, in Unix milliseconds.
    pub(crate) fn time_ms(&self) -> i64 {
        self.blank.at
    }

    pub(crate) fn set_start(&mut self, start: Start) {
        self.blank.start = Some(start);
    }

    /// The write that makes this edit, unless the node needs none.
    pub fn edit_node(&self, node: &Node, edit: NodeEdit) -> Option<Write> {
        let records = Records::of(&node.metadata);
        let uncordon = json!({ "spec": { "unschedulable": null } });
        let own_cordon = records.get(&self.id).and_then(|record| record.cordon);
        let patch = match edit {
            NodeEdit::Cordon => return self.cordon(node, true),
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

    /// Gives a Deployment of one replica a second.
    pub(crate) fn surge(&self, deployment: &Workload) -> Write {
        Write::Patch(surge_label::raise(deployment, &self.id, self.blank.at))
    }

    /// Keeps a HorizontalPodAutoscaler from removing a surge's second replica.
    pub(crate) fn raise_minimum(&self, scaler: &Scaler) -> Write {
        let bounds = BoundsUndo {
            min: scaler.spec.min_replicas.unwrap_or(1),
            max: scaler.spec.max_replicas,
        };
        let change = json!({
            "metadata": { "labels": { surge_label::AUTOSCALER_LABEL: self.id } },
            "spec": { "minReplicas": 2, "maxReplicas": bounds.max.max(2) },
        });
        Write::Patch(self.recorded(&scaler.metadata, change, |record| record.bounds = Some(bounds)))
    }

    /// A new object with this operation's record, which is all that `undo` needs to find it.
    pub(crate) fn with_record(&self, object: Value) -> Value {
        self.recorded(&Metadata::default(), object, |_| {})
    }

    /// `change`, with this operation's record as `note` leaves it.
    fn recorded(
        &self,
        metadata: &Metadata,
        change: Value,
        note: impl FnOnce(&mut Record),
    ) -> Value {
        let mut records = Records::of(metadata);
        let mut record = records.get(&self.id).unwrap_or(&self.blank).clone();
        // Another operation may have written here since this one began.
        let after_others = records.all.iter().filter(|(id, _)| *id != self.id);
        record.at = after_others.fold(self.blank.at, |at, (_, r)| at.max(r.at.saturating_add(1)));
        note(&mut record);
        records.put(&self.id, &record);
        records.with(change)
    }
}

fn text_edit(change: &PriorityChange) -> TextEdit {
    TextEdit::between(change.before.as_deref().unwrap_or_default(), &change.after)
}

pub(super) fn with_taints(taints: &[Taint]) -> Value {
    let stored: Vec<_> = taints.iter().map(Taint::to_stored).collect();
    json!({ "spec": { "taints": (!stored.is_empty()).then_some(stored) } })
}

/// The latest operation with this id stem, unless a later one has reversed part of it.
fn find_resumable<'r, 'a>(
    earlier: &'r [RecordedOperation<'a>],
    stem: &str,
    intent: &Intent,
) -> Option<&'r RecordedOperation<'a>> {
    let overlap =
        |ours: &[String], theirs: &[String]| ours.iter().any(|name| theirs.contains(name));
    let lowers = intent.lowers();
    let raises = intent.raises();
    for operation in earlier {
        if operation.id.starts_with(stem) {
            return Some(operation);
        }
        if overlap(&lowers, &operation.summary.raises)
            || overlap(&raises, &operation.summary.lowers)
        {
            break;
        }
    }
    None
}

fn unused_id(earlier: &[RecordedOperation<'_>], stem: &str) -> String {
    let mut id = stem.to_owned();
    let mut number = 1;
    while earlier.iter().any(|operation| operation.id == id) {
        number += 1;
        id = format!("{stem}-{number}");
    }
    id
}

/// `now` in Unix milliseconds, but after every earlier operation even if the clocks disagree.
fn later_than_all(earlier: &[RecordedOperation<'_>], now: SystemTime) -> i64 {
    let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let now = i64::try_from(since_epoch.as_millis()).unwrap_or(i64::MAX);
    earlier.first().map_or(now, |latest| now.max(latest.summary.at.saturating_add(1)))
}
