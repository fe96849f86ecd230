//! The decisions that the client and the bindings ask for in the middle of an operation.
//!
//! Nothing here is part of the public interface: it changes whenever they need it to.

pub use crate::{
    annotator::decision::{AnnotateAction, AnnotationPatch, Annotator},
    apimachinery::write::Write,
    controllers::{
        config::listen_address,
        lease::{Election, LeaseRecord, LeaseTimes},
    },
    cost::catalog::Catalog,
    diagnostics::options,
    migration::{
        cordon::CordonWork,
        drain::{Drain, Eviction, Order, Reply, Verdict},
        legacy::LegacyUndo,
        plan::MigrationWork,
        priority_edit::PriorityEditWork,
        rule_edit::RuleEdit,
        surge::Surge,
    },
    nodes::selection::NodeSelection,
    parsing::json::{OnlyMap, json_error_cause},
    resizer::{
        nanny::nodes_in_metrics,
        pass::{ResizeOutcome, ResizePass},
        target::ResizeTarget,
    },
    undo::{
        operation::Operation,
        revert::{ObjectRef, UndoWork},
    },
};
