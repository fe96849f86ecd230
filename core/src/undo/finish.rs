//! Ending an operation for good: its pools are checked, and its records are removed.

use std::{collections::BTreeSet, time::SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    holds,
    intent::OperationKind,
    log::{Log, Outcome, StoredEntry},
    record::Records,
    recorded::{Recorded, RecordedOperation},
    revert::{ObjectRef, unknown_operation},
    sequence::closing_entry,
};
use crate::{
    Error, ErrorKind, Result, Snapshot,
    apimachinery::write::Write,
    codes,
    diagnostics::{counted, naming_pool, some_of},
    snapshot::{Node, platform::Platform},
};

/// Which operation to end for good.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FinishRequest {
    /// The operation's id, from its answer or from `history`.
    pub id: String,
    /// Check, and write nothing.
    pub dry_run: bool,
}

impl FinishRequest {
    /// Asks for the operation with this id to be finished.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), dry_run: false }
    }
}

crate::setters!(FinishRequest { dry_run: switch });

/// An operation that can no longer be undone.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finished {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The operation.
    pub id: String,
    /// The command that it was.
    pub command: String,
    /// The pools that it has emptied.
    pub pools: Vec<String>,
    /// The provider's commands that remove those pools, where the provider is known. Words in
    /// capitals are to be filled in.
    pub removal_commands: Vec<String>,
    /// The objects whose records are removed.
    pub cleared: Vec<String>,
}

/// What finishing one operation takes.
#[derive(Debug)]
pub struct FinishWork {
    /// The answer.
    pub answer: Finished,
    /// The objects that hold its records.
    pub objects: Vec<ObjectRef>,
    /// What to add to the log.
    pub entry: StoredEntry,
}

impl FinishWork {
    /// Fails unless the operation's work is done. `pods` has the cluster's pods, and `records` its records.
    pub fn new(
        pods: &Snapshot,
        records: &Snapshot,
        request: &FinishRequest,
        now: SystemTime,
    ) -> Result<Self> {
        let id = request.id.as_str();
        let operations = Recorded::of(records).operations;
        let log = Log::of(records);
        let recorded = operations.iter().find(|operation| operation.id == id);
        let logged = log.latest_of(id).filter(|it| it.entry.outcome != Outcome::Undone);
        let summary = match (recorded, logged) {
            (Some(operation), _) => operation.summary.clone(),
            (None, Some(stored)) => stored.summary(),
            (None, None) => return Err(unknown_operation(id, &operations)),
        };
        if log.outcome_of(id) == Some(Outcome::Running) {
            return Err(unfinished(format!("{id} is still running"), "wait for it to end"));
        }
        let objects = recorded.map_or(&[][..], |operation| &operation.objects);
        if let Some(left) = objects.iter().find(|it| it.is_temporary()) {
            let message = format!("{id} has yet to clean up {}", left.metadata.describe(left.kind));
            return Err(unfinished(message, "run its command again"));
        }

        let empties_pools = summary.is_migration() || summary.command.starts_with("cordon ");
        let pools = if empties_pools { summary.lowers.clone() } else { Vec::new() };
        let mut emptied: BTreeSet<_> = pools
            .iter()
            .flat_map(|pool| pods.nodes_of(pool).unwrap_or_default())
            .map(Node::name)
            .collect();
        // The records tell even where the pools are named by a label that was not given this time.
        if empties_pools || summary.kind == Some(OperationKind::Drain) {
            emptied
                .extend(recorded.into_iter().flat_map(|operation| still_drained(operation, pods)));
        }
        require_empty(pods, &emptied)?;

        let objects: Vec<_> = objects.iter().map(ObjectRef::of).collect();
        let answer = Finished {
            dry_run: request.dry_run,
            id: id.into(),
            command: summary.command.clone(),
            removal_commands: pools
                .iter()
                .filter_map(|pool| removal_command(pods, pool, emptied.is_empty()))
                .collect(),
            pools,
            cleared: objects.iter().map(ToString::to_string).collect(),
        };
        let entry = closing_entry(records, id, &summary, Outcome::Finished, now);
        Ok(Self { answer, objects, entry })
    }

    /// The write that removes the operation's record from an object, which is read as a node
    /// whatever its kind. It lifts the holds of a run that has stopped, and leaves the rest as it is.
    pub fn clear(&self, object: &Node) -> Option<Write> {
        let id = &self.answer.id;
        let mut records = Records::of(&object.metadata);
        let record = records.get(id)?.clone();
        records.remove(id);
        let mut change = json!({});
        holds::lift(object, id, &record, &mut records, &mut change);
        Some(Write::Patch(records.with(change)))
    }
}

/// The nodes that an operation has cordoned, without those that have been put back to work.
fn still_drained<'a>(drain: &RecordedOperation<'_>, snapshot: &'a Snapshot) -> Vec<&'a str> {
    let nodes = drain.objects.iter().filter_map(|object| snapshot.node(object.metadata.name()));
    nodes
        .filter(|node| node.is_unschedulable() || node.awaits_drain(drain.id))
        .map(Node::name)
        .collect()
}

fn require_empty(snapshot: &Snapshot, nodes: &BTreeSet<&str>) -> Result<()> {
    let running = snapshot.pods.iter().filter(|pod| pod.is_drainable() && !pod.is_finished());
    let left = running.filter(|pod| nodes.contains(pod.node_name.as_str()));
    let left: Vec<_> = left.map(|pod| pod.metadata.full_name()).collect();
    if left.is_empty() {
        return Ok(());
    }
    let message = format!("its nodes still run {}: {}", counted(left.len(), "pod"), some_of(&left));
    Err(unfinished(message, "move those pods first"))
}

fn unfinished(message: String, help: &str) -> Error {
    Error::new(ErrorKind::Blocked, codes::NOT_FINISHED, message).with_help(help)
}

fn removal_command(snapshot: &Snapshot, pool: &str, has_no_nodes: bool) -> Option<String> {
    // A pool with no nodes left is taken to be of the same sort as all the others.
    let keys = snapshot.keys_of_pool(pool);
    let key =
        keys.first().filter(|_| snapshot.has_nodes_in(pool) || has_no_nodes && keys.len() == 1)?;
    Some(naming_pool(Platform::with_key(key)?.remove?, pool))
}
