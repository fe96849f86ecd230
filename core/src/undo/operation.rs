//! One operation, and the writes that make its changes and record them.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::{
    record::{CordonUndo, Created, FORMAT, Record, Records},
    surge_label, traces,
};
use crate::{
    Result, Snapshot, Timestamp,
    apimachinery::{hash::fingerprint, write::Write},
    nodes::taints::{Taint, TaintRequest, TaintUndo},
    priorities::{PriorityChange, TextEdit},
    snapshot::{
        Metadata, Node, Workload,
        autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME},
    },
};

/// Node lists can be long, and each node's record repeats the command.
const LONGEST_COMMAND: usize = 300;

/// What a command is, apart from the flags that only say how to go about it.
#[derive(Default)]
pub(crate) struct Intent {
    pub command: String,
    pub lowers: Vec<String>,
    pub raises: Vec<String>,
    pub concerns_priorities: bool,
}

/// A new operation, or an earlier one that is carried on.
#[derive(Clone, Debug)]
pub struct Operation {
    id: String,
    /// A record with no changes in it yet.
    blank: Record,
    /// When an earlier run of it first wrote.
    pub(crate) resumed_from: Option<Timestamp>,
}

impl Operation {
    /// Carries on the latest operation with this command, unless another has reversed it since.
    pub(crate) fn new(snapshot: &Snapshot, intent: Intent, now: SystemTime) -> Self {
        let Intent { mut command, lowers, raises, concerns_priorities } = intent;
        // The same command run twice at once is one operation, as both arrive at this id.
        let hash = fingerprint(&command);
        let stem = format!("{:08x}", (hash ^ (hash >> 32)) as u32);
        if command.len() > LONGEST_COMMAND {
            command.replace_range(command.floor_char_boundary(LONGEST_COMMAND).., "…");
        }
        let (traces, _) = traces(snapshot);
        let meets = |ours: &[String], theirs: &[String]| ours.iter().any(|x| theirs.contains(x));
        let resumed = (traces.iter())
            .find(|trace| {
                trace.id.starts_with(&stem)
                    || meets(&lowers, &trace.latest.raises)
                    || meets(&raises, &trace.latest.lowers)
            })
            .filter(|trace| trace.id.starts_with(&stem));
        let ids = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}-{n}")));
        let mut free = ids.filter(|id| traces.iter().all(|trace| trace.id != id));

        let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let now = i64::try_from(since_epoch.as_millis()).unwrap_or(i64::MAX);
        let at = traces.first().map_or(now, |last| now.max(last.latest.at.saturating_add(1)));
        let namespace = concerns_priorities.then(|| snapshot.autoscaler_namespace().into());
        let first_write = resumed.and_then(|trace| trace.marks.iter().map(|mark| mark.at).min());
        Self {
            id: resumed.map(|trace| trace.id.into()).or_else(|| free.next()).unwrap_or_default(),
            blank: Record {
                format: FORMAT,
                command,
                at,
                lowers,
                raises,
                namespace,
                ..Record::default()
            },
            resumed_from: first_write.map(|at| Timestamp::from_unix_seconds(at / 1000)),
        }
    }

    /// The operation that a taint request is.
    pub fn tainting(snapshot: &Snapshot, request: &TaintRequest, now: SystemTime) -> Self {
        let mut words = vec!["node taint".to_owned()];
        words.extend(request.nodes.iter().cloned());
        words.extend(request.pools.iter().map(|pool| format!("--pool {pool}")));
        words.extend(request.selector.iter().map(|selector| format!("-l '{selector}'")));
        words.extend(request.specs.iter().cloned());
        let key = |spec: &String| {
            let key = spec.trim_end_matches('-').split(['=', ':']).next();
            format!("taint:{}", key.unwrap_or_default())
        };
        // Any later edit of the same key may have reversed this one.
        let keys: Vec<_> = request.specs.iter().map(key).collect();
        let (command, lowers) = (words.join(" "), keys.clone());
        Self::new(snapshot, Intent { command, lowers, raises: keys, ..Intent::default() }, now)
    }

    /// What `undo` knows it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether an earlier run of it has left records.
    pub fn is_resumed(&self) -> bool {
        self.resumed_from.is_some()
    }

    /// Cordons or uncordons a node.
    pub fn cordon(&self, node: &Node, set: bool) -> Option<Write> {
        let (was, records) = (node.spec.unschedulable, Records::of(&node.metadata));
        if was == set {
            // Undoing the operation that cordoned the node must not lift the cordon under this one.
            let is_held = records.all.iter().any(|(_, r)| r.cordon.is_some_and(|c| c.set));
            if !set || !is_held || records.get(&self.id).is_some() {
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
        let edit = TextEdit::between(change.before.as_deref().unwrap_or_default(), &change.after);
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

pub(super) fn with_taints(taints: &[Taint]) -> Value {
    let stored: Vec<_> = taints.iter().map(Taint::to_stored).collect();
    json!({ "spec": { "taints": (!stored.is_empty()).then_some(stored) } })
}
