//! The decisions that the client and the bindings ask for in the middle of an operation.
//!
//! Nothing here is part of the public interface: it changes whenever they need it to.

pub use crate::{
    annotator::decision::{AnnotateAction, AnnotationPatch, Annotator},
    apimachinery::{backoff::Backoff, timeout::Timeout, write::Write},
    controllers::{
        config::listen_address,
        evictions::{
            Admission, EvictionAttempt, EvictionGuard, Surge, SurgeEnding,
            cache::{
                Cached, CachedBudget, CachedClaim, CachedDeployment, CachedNamespace, CachedNode,
                CachedPod, CachedService,
            },
        },
        lease::{Election, LeaseRecord, LeaseTimes},
        rebalancer::{MEMORY_NAME, RebalanceMemory, RebalanceStep, Rebalancer},
    },
    cost::catalog::Catalog,
    diagnostics::{
        options, secrecy,
        spelt::Spelt,
        text::{Form, Mention, Spelling},
    },
    migration::{
        action::{
            Action, ApiFailure, Eviction, Observation, PodRef, Response, WATCHED_KINDS, WatchEvent,
        },
        checkpoint::{StoredCheckpoint, checkpoint_name},
        cordon::CordonWork,
        legacy::LegacyUndo,
        limits::timed_out,
        placeholder_rights::PlaceholderRights,
        placeholders::priority_class_name,
        pod_scope::OwnPod,
        pool_checks::backoffs,
        preview::Preview,
        priority_edit::PriorityEditWork,
        rebalance::earlier::INTERRUPTIONS,
        rollback::RollbackWork,
        rule_edit::RuleEdit,
        run::{Event, FollowUp, Run, Step},
        spec::{Goal, RunSpec},
        work::RunWork,
        workload_key::WorkloadKey,
    },
    nodes::selection::NodeSelection,
    parsing::json::{OnlyMap, json_error_cause},
    resizer::{
        nanny::nodes_in_metrics,
        pass::{ResizeOutcome, ResizePass},
        target::ResizeTarget,
    },
    snapshot::{
        live::LiveFacts,
        pod::{PLACEHOLDER_LABEL, RELEASED_LABEL},
    },
    undo::{
        finish::FinishWork,
        log::{HEARTBEAT, LOG_NAME, LOG_NAMESPACE, StoredEntry, TURN_LEASE, live_runs, status},
        node_pool::NodePoolEdit,
        operation::{Holds, NodeEdit, Operation},
        release::{give_back, mark_surplus},
        revert::{ObjectRef, UndoWork},
        surge_label::AUTOSCALER_LABEL,
    },
};

/// What to ask Prometheus, and what to make of its answers.
pub mod usage {
    pub use crate::usage::*;
}
