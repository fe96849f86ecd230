//! What a run asks the client to send, and what the client tells it of the reply.

use std::time::Duration;

use compact_str::CompactString as Str;
use serde_json::Value;

use super::workload_key::WorkloadKey;
use crate::{
    Error,
    apimachinery::write::Write,
    migration::{rule_edit::RuleEdit, surge_writes::SurgeStep},
    snapshot::{Kind, Node, Pod, Workload},
    undo::node_pool::NodePoolEdit,
};

/// A request to send. Its [`Response`] goes to [`Run::record`](super::Run::record).
#[derive(Clone, Debug)]
pub enum Action {
    /// Write the priority ConfigMap, planning the edit again after a conflict.
    EditPriorities {
        /// Where the ConfigMap is.
        namespace: String,
        /// The edit as it was planned.
        write: Write,
        /// Plans it again.
        rules: RuleEdit,
    },
    /// Undo the operation that is being rolled back.
    Undo(String),
    /// Change a node, through [`Operation::edit_node`](crate::steps::Operation::edit_node).
    EditNode(Box<Node>, NodeEdit),
    /// Change the NodePool of this name, through [`Operation::edit_node_pool`](crate::steps::Operation::edit_node_pool).
    EditNodePool(String, NodePoolEdit),
    /// Create the placeholders' PriorityClass.
    CreatePriorityClass(Value),
    /// Create a placeholder pod.
    CreatePlaceholder(PodRef, Value),
    /// Delete a placeholder pod.
    DeletePlaceholder(PodRef),
    /// Move a pod off its node.
    Evict(Eviction),
    /// Read a workload again.
    GetWorkload(WorkloadKey, Kind),
    /// Take one step of a Deployment's surge.
    Surge(WorkloadKey, SurgeStep),
}

pub use crate::undo::operation::NodeEdit;

/// A pod to create or delete.
#[derive(Clone, Debug, PartialEq)]
pub struct PodRef {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl PodRef {
    pub(super) fn of(pod: &Pod) -> Self {
        Self { namespace: pod.namespace().into(), name: pod.name().into() }
    }
}

/// One try at evicting a pod.
#[derive(Clone, Debug)]
pub struct Eviction {
    /// The pod.
    pub pod: PodRef,
    /// Its UID, so that a replacement of the same name is safe.
    pub uid: Str,
    /// The placeholder to delete first, which frees the room for the replacement.
    pub placeholder: Option<PodRef>,
    /// Whether to delete the pod directly, past its budget.
    pub ignores_budget: bool,
    /// The seconds that the pod gets to shut down, if not its own.
    pub grace_period: Option<u32>,
    /// The budget that this is counted against until the reply comes.
    pub(super) budget: Option<Str>,
    pub(super) is_operators: bool,
}

/// How an [`Action`] went.
#[derive(Clone, Debug)]
pub enum Response {
    /// The server did it.
    Done,
    /// A workload as the server last gave it, or `None` if it is gone. For a step of a surge, this
    /// is the Deployment before the write, if there was one.
    Workload(Option<Box<Workload>>),
    /// It failed.
    Failed(ApiFailure),
}

/// A failed request, with what a retry policy needs to know.
#[derive(Clone, Debug)]
pub struct ApiFailure {
    /// The failure, as a user would see it.
    pub error: Error,
    /// The HTTP status. `None` if no reply came, or if the client has already done all it can.
    pub status: Option<u16>,
    /// The `reason` of the server's `Status`, and those of its causes.
    pub reasons: Vec<String>,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
}

impl ApiFailure {
    pub(super) fn has_reason(&self, reason: &str) -> bool {
        self.reasons.iter().any(|given| given == reason)
    }
}

impl From<Error> for ApiFailure {
    fn from(error: Error) -> Self {
        Self { error, status: None, reasons: Vec::new(), retry_after: None }
    }
}
