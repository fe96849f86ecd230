//! The decisions that the client and the bindings ask for in the middle of an operation.
//!
//! Nothing here is part of the public interface: it changes whenever they need it to.

use serde_json::Value;

pub use crate::{
    annotator::judge::{Annotation, Annotator, Marking},
    controllers::{
        config::listen_address,
        lease::{Election, LeaseRecord, LeaseTimes},
    },
    cost::catalog::Catalog,
    json_fault::json_fault,
    migration::{
        cordon::{CordonWork, RuleEdit},
        drain::{Drain, Eviction, Order, Reply, Verdict},
        legacy::LegacyUndo,
        plan::MigrationWork,
        surge::Surge,
    },
    node_choice::NodeChoice,
    resizer::{nanny::nodes_in_metrics, target::ResizeTarget},
    snapshot::lean::OnlyMap,
    undo::{
        operation::Operation,
        revert::{Holder, UndoWork},
    },
};

/// One write to one object. Each fails if the object has changed since it was read.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// The whole of a new object.
    Create(Value),
    /// A JSON merge patch.
    Patch(Value),
    /// A strategic merge patch.
    StrategicPatch(Value),
    /// Deletes the object, if it is still at this resource version.
    Delete(String),
}
