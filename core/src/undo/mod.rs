//! What has been done to a cluster, and how to take it back.
//!
//! The write that changes an object also leaves a record on it, as an annotation. So there is no
//! journal to fall out of step: anybody can undo, and a kill at any moment loses nothing.

pub(crate) mod finish;
pub(crate) mod holds;
pub(crate) mod intent;
pub(crate) mod log;
pub(crate) mod node_pool;
pub(crate) mod operation;
mod priorities;
pub(crate) mod record;
pub(crate) mod recorded;
pub(crate) mod release;
pub(crate) mod revert;
mod sequence;
pub(crate) mod start;
pub(crate) mod surge_label;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::recorded::{Recorded, RecordedOperation};
pub use self::{
    finish::{FinishRequest, Finished},
    log::{LogEntry, OperationStatus, Outcome, StatusRequest},
};
use crate::{
    Finding, Snapshot, Timestamp,
    snapshot::{ClusterIdentity, Kind},
};

/// The id of a result that changed nothing. Undoing it does nothing.
pub const UNCHANGED: &str = "unchanged";

/// The operations that can be undone.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct History {
    /// The latest first.
    pub operations: Vec<PastOperation>,
    /// The operation log, the latest first. It also has what was undone or finished. Empty for a file.
    pub log: Vec<LogEntry>,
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
    /// The NodePools whose CPU limit it changed.
    pub node_pools: Vec<String>,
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

crate::setters!(UndoRequest { id: text, dry_run: switch });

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
    /// The cluster that it is in.
    pub cluster: ClusterIdentity,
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
    let Recorded { operations, findings } = Recorded::of(snapshot);
    History {
        operations: operations.iter().map(PastOperation::new).collect(),
        log: log::Log::of(snapshot).entries(),
        findings,
    }
}

impl PastOperation {
    fn new(operation: &RecordedOperation<'_>) -> Self {
        let names = |kind| -> Vec<String> {
            let of_kind = operation.objects.iter().filter(|object| object.kind == kind);
            of_kind.map(|object| object.metadata.full_name()).collect()
        };
        let surged = operation.objects.iter().filter_map(|object| {
            let mut owners = object.metadata.owner_references.iter();
            let name = match object.kind {
                Kind::Deployment => &object.metadata.name,
                Kind::Pod => &owners.find(|owner| owner.kind == "Deployment")?.name,
                _ => return None,
            };
            Some(format!("{}/{name}", object.metadata.namespace))
        });
        Self {
            id: operation.id.into(),
            command: operation.summary.command.clone(),
            time: Timestamp::from_unix_seconds(operation.summary.at / 1000),
            nodes: names(Kind::Node),
            priorities: !names(Kind::ConfigMap).is_empty(),
            surged: surged.collect(),
            node_pools: names(Kind::NodePool),
        }
    }
}
