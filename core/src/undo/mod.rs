//! What has been done to a cluster, and how to take it back.
//!
//! The write that changes an object also leaves a record on it, as an annotation. So there is no
//! journal to fall out of step: anybody can undo, and a kill at any moment loses nothing.

pub(crate) mod operation;
pub(crate) mod record;
pub(crate) mod revert;
pub(crate) mod surge_label;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::record::{FORMAT, Record, Records};
use crate::{
    Finding, Snapshot, Timestamp, codes,
    snapshot::{Kind, Metadata},
};

/// The operations that can be undone.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct History {
    /// The latest first.
    pub operations: Vec<PastOperation>,
    /// Records that cannot be read.
    pub findings: Vec<Finding>,
}

/// An operation whose records are in the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PastOperation {
    /// What to give to `undo`.
    pub id: String,
    /// The command that it was, such as `cordon old --prioritize new`.
    pub command: String,
    /// When it last changed something.
    pub time: Timestamp,
    /// The nodes that it holds a record on.
    pub nodes: Vec<String>,
    /// Whether it edited the priority ConfigMap.
    pub priorities: bool,
    /// The Deployments that still have its extra replica, as `namespace/name`.
    pub surged: Vec<String>,
}

/// Which operation to take back.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UndoRequest {
    /// The operation's id, from its answer or from `history`. The latest when absent.
    pub id: Option<String>,
    /// Say what would be restored, and write nothing.
    pub dry_run: bool,
}

/// What an undo restored, or would restore.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The operation. Null if there was none to undo.
    pub id: Option<String>,
    /// The command that it was.
    pub command: Option<String>,
    /// What happens to each object.
    pub changes: Vec<Restoration>,
    /// What undoing does not bring back.
    pub findings: Vec<Finding>,
}

/// What an undo does to one object.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Restoration {
    /// Such as `Node a`.
    pub object: String,
    /// Such as `uncordoned`.
    pub change: String,
}

/// Lists the operations whose records a snapshot holds.
///
/// ```
/// let snapshot = "{kind: Node, metadata: {name: a}}".parse()?;
/// assert!(poolwright_core::undo::history(&snapshot).operations.is_empty());
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn history(snapshot: &Snapshot) -> History {
    let (traces, findings) = traces(snapshot);
    let describe = |trace: Trace<'_>| {
        let names = |kind| {
            let of_kind = trace.marks.iter().filter(|mark| mark.kind == kind);
            of_kind.map(|mark| mark.metadata.full_name()).collect::<Vec<_>>()
        };
        PastOperation {
            id: trace.id.into(),
            command: trace.latest.command.clone(),
            time: Timestamp::from_unix_seconds(trace.latest.at / 1000),
            nodes: names(Kind::Node),
            priorities: !names(Kind::ConfigMap).is_empty(),
            surged: names(Kind::Deployment),
        }
    };
    History { operations: traces.into_iter().map(describe).collect(), findings }
}

/// All that one operation has left in a cluster.
struct Trace<'a> {
    id: &'a str,
    /// What its records have in common, with the latest time of them all.
    latest: Record,
    marks: Vec<Mark<'a>>,
}

struct Mark<'a> {
    kind: Kind,
    metadata: &'a Metadata,
    at: i64,
    is_readable: bool,
}

/// The latest operation first.
fn traces(snapshot: &Snapshot) -> (Vec<Trace<'_>>, Vec<Finding>) {
    let objects = (snapshot.priority_config_map().into_iter())
        .map(|config_map| (Kind::ConfigMap, &config_map.metadata))
        .chain(snapshot.nodes.iter().map(|node| (Kind::Node, &node.metadata)));
    let (mut by_id, mut findings) = (BTreeMap::<&str, Trace<'_>>::new(), BTreeMap::new());
    let mut note = |id, record: Record, kind, metadata, is_readable| {
        let new = || Trace { id, latest: record.clone(), marks: Vec::new() };
        let Trace { latest, marks, .. } = by_id.entry(id).or_insert_with(new);
        marks.push(Mark { kind, metadata, at: record.at, is_readable });
        (latest.at, latest.format) = (latest.at.max(record.at), latest.format.max(record.format));
        // A later run of it may have had no need of the ConfigMap.
        latest.namespace = latest.namespace.take().or(record.namespace);
    };
    for (kind, metadata) in objects {
        let Records { all, unreadable, .. } = Records::of(metadata);
        for (id, heading) in &unreadable {
            let finding = || unreadable_record(id, heading.as_ref()).on(metadata.describe(kind));
            findings.entry(*id).or_insert_with(finding);
        }
        all.into_iter().for_each(|(id, record)| note(id, record, kind, metadata, true));
        let listable = unreadable.into_iter().filter_map(|(id, heading)| Some((id, heading?)));
        listable.for_each(|(id, heading)| note(id, heading, kind, metadata, false));
    }
    for deployment in snapshot.workloads(Kind::Deployment) {
        let Some((id, at)) = surge_label::read(deployment) else { continue };
        let record = Record { command: "migrate --surge".into(), at, ..Record::default() };
        note(id, record, Kind::Deployment, &deployment.metadata, true);
    }
    let mut traces: Vec<_> = by_id.into_values().collect();
    traces.sort_by_key(|trace| std::cmp::Reverse((trace.latest.at, trace.id)));
    (traces, findings.into_values().collect())
}

fn unreadable_record(id: &str, heading: Option<&Record>) -> Finding {
    let (problem, help) = match heading {
        Some(record) if record.format > FORMAT => {
            ("was written by a newer poolwright", "upgrade to undo it".into())
        }
        _ => ("is damaged", format!("revert it by hand, and remove poolwright/undo.{id}")),
    };
    Finding::warning(codes::UNREADABLE_RECORD, format!("the record of operation {id} {problem}"))
        .with_help(help)
}
