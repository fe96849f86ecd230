//! What a run asks the client to send, and what the client tells it of the cluster.

use std::time::Duration;

use compact_str::CompactString as Str;
use serde_json::Value;

use super::{rule_edit::RuleEdit, workload_key::WorkloadKey};
use crate::{
    Error, Snapshot,
    apimachinery::write::Write,
    snapshot::{Budget, Kind, Node, Pod, Workload},
    undo::{
        node_pool::NodePoolEdit,
        operation::{Holds, NodeEdit},
        revert::ObjectRef,
    },
};

/// The kinds that a run watches.
pub const WATCHED_KINDS: [Kind; 3] = [Kind::Node, Kind::Pod, Kind::PodDisruptionBudget];

/// What a watch shows of one kind of object.
#[derive(Clone, Debug)]
pub enum WatchEvent<T> {
    /// These are all the objects. A list is handed over whole, so nothing is decided on half of one.
    List(Vec<T>),
    /// An object is new or has changed.
    Apply(T),
    /// An object is gone.
    Delete(T),
}

/// What the watches show.
#[derive(Clone, Debug)]
pub enum Observation {
    /// Of the nodes.
    Nodes(WatchEvent<Node>),
    /// Of the pods.
    Pods(WatchEvent<Pod>),
    /// Of the PodDisruptionBudgets.
    Budgets(WatchEvent<Budget>),
    /// The watch of this kind has broken, and starts again from a fresh list.
    Broken(Kind),
}

/// Something for the client to do. Its [`Response`] goes to [`Run::record`](crate::steps::Run::record).
#[derive(Clone, Debug)]
pub enum Action {
    /// Start the watches afresh. Nothing that was seen before may be observed after this.
    Watch,
    /// Read all of the cluster but its pods, for the plan of the next batch.
    Read,
    /// Read the node of this name, and the pods on it.
    ReadNode(String),
    /// Give up on every request that has had no reply, and signal a command that is running. Only
    /// that command is then recorded, and this action is not.
    Interrupt,
    /// Write the priority ConfigMap, planning the edit again after a conflict.
    EditPriorities {
        /// Where the ConfigMap is.
        namespace: String,
        /// The edit as it was planned.
        write: Write,
        /// Plans it again.
        rules: RuleEdit,
    },
    /// Undo the operation with this id, and keep its checkpoint.
    Undo(String),
    /// Take back what this operation has done to one object.
    Revert(ObjectRef),
    /// Change a node, through [`Operation::edit_node`](crate::steps::Operation::edit_node).
    EditNode(Box<Node>, NodeEdit),
    /// The same with [`NodeEdit::Hold`], for a node that the run keeps as it wants it.
    HoldNode(Box<Node>, Holds),
    /// Change the NodePool of this name, through [`Operation::edit_node_pool`](crate::steps::Operation::edit_node_pool).
    EditNodePool(String, NodePoolEdit),
    /// Create the operation's checkpoint with this `data`, in place of any that is there.
    ResetCheckpoint(Value),
    /// Merge this into its `data`.
    SaveCheckpoint(Value),
    /// Delete the checkpoint of the operation with this id.
    DeleteCheckpoint(String),
    /// Create the placeholders' PriorityClass.
    CreatePriorityClass(Value),
    /// Delete it.
    DeletePriorityClass,
    /// Create a placeholder pod.
    CreatePlaceholder(PodRef, Value),
    /// Delete a placeholder pod.
    DeletePlaceholder(PodRef),
    /// Delete all the operation's placeholders, and their PriorityClass.
    DeletePlaceholders,
    /// Move a pod off its node.
    Evict(Eviction),
    /// Release a pod from its ReplicaSet, which then starts its replacement.
    Release {
        /// The pod.
        pod: Box<Pod>,
        /// The patch.
        write: Write,
        /// The placeholder to delete first, which frees the room for the replacement.
        placeholder: Option<PodRef>,
    },
    /// Give back the pods that the operation with this id has released.
    GiveBack(String),
    /// Read a workload again.
    GetWorkload(WorkloadKey, Kind),
    /// Run the user's shell command for an emptied node.
    RunCommand {
        /// The command.
        command: String,
        /// The node's name.
        node: String,
    },
}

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
    pub(super) budget: Option<usize>,
    pub(super) is_operators: bool,
    pub(super) is_replaced_at_once: bool,
}

/// How an [`Action`] went.
#[derive(Clone, Debug)]
pub enum Response {
    /// The server did it.
    Done,
    /// A workload as the server last gave it, or `None` if it is gone.
    Workload(Option<Box<Workload>>),
    /// A node, or `None` if it is gone, and the pods on it.
    Node(Option<Box<Node>>, Vec<Pod>),
    /// The cluster.
    Snapshot(Box<Snapshot>),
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
