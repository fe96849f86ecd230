//! The decisions that the client and the bindings ask for in the middle of an operation.
//!
//! Nothing here is part of the public interface: it changes whenever they need it to.

pub use crate::{
    annotator::decision::{AnnotateAction, AnnotationPatch, Annotator},
    apimachinery::{backoff::Backoff, timeout::Timeout, write::Write},
    controllers::{
        config::listen_address,
        lease::{Election, LeaseRecord, LeaseTimes},
    },
    cost::catalog::Catalog,
    diagnostics::{
        options, secrecy,
        spelt::Spelt,
        text::{Form, Mention, Spelling},
    },
    migration::{
        cordon::CordonWork,
        drain::DrainWork,
        legacy::LegacyUndo,
        limits::timed_out,
        placeholders::{PlaceholderRights, priority_class_name},
        plan::MigrationWork,
        pool_checks::backoffs,
        priority_edit::PriorityEditWork,
        rollback::RollbackWork,
        rule_edit::RuleEdit,
        run::{
            Action, AfterFailure, ApiFailure, Event, Eviction, PodRef, Response, Run, WatchEvent,
            Watched, WorkloadKey,
        },
    },
    nodes::selection::NodeSelection,
    parsing::json::{OnlyMap, json_error_cause},
    resizer::{
        nanny::nodes_in_metrics,
        pass::{ResizeOutcome, ResizePass},
        target::ResizeTarget,
    },
    snapshot::{live::LiveFacts, pod::PLACEHOLDER_LABEL},
    undo::{
        finish::FinishWork,
        log::{HEARTBEAT, LOG_NAME, LOG_NAMESPACE, StoredEntry, status},
        node_pool::NodePoolEdit,
        operation::{NodeEdit, Operation},
        revert::{ObjectRef, UndoWork},
        surge_label::AUTOSCALER_LABEL,
    },
};

/// The writes of a surge.
pub mod surge {
    pub use crate::migration::surge_writes::*;
}
