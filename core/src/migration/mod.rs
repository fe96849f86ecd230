//! Cordoning pools, and moving their pods to others.
//!
//! The functions here only plan. `poolwright-client` takes the same requests, carries them out and
//! gives the same answers.
//!
//! ```
//! use poolwright_core::migration::{MigrationRequest, plan_migration};
//! let snapshot = "
//! - {kind: Node, metadata: {name: a, labels: {agentpool: old}}}
//! - {kind: Pod, metadata: {name: debug}, spec: {nodeName: a}}"
//!     .parse()?;
//! let plan = plan_migration(&snapshot, &MigrationRequest::new(["old"], ["spot"]))?;
//! assert_eq!(plan.priorities.unwrap().after, "100:\n- .*spot.*\n");
//! assert_eq!(plan.findings[0].code, "bare-pod");
//! # Ok::<(), poolwright_core::Error>(())
//! ```

pub(crate) mod action;
mod approval;
mod batch;
pub(crate) mod caller;
pub(crate) mod checkpoint;
mod chosen_nodes;
mod command_line;
pub(crate) mod cordon;
mod cordon_request;
mod cost_change;
mod drain;
mod exclusions;
mod keep_out;
mod later_batches;
mod layout;
pub(crate) mod legacy;
pub(crate) mod limits;
mod markdown;
mod node_pools;
mod offline;
pub(crate) mod placeholder_rights;
pub(crate) mod placeholders;
mod plan;
mod planner;
pub(crate) mod pod_scope;
pub(crate) mod policy;
pub(crate) mod pool_checks;
mod pool_names;
pub(crate) mod preview;
pub(crate) mod priority_edit;
mod proposal;
pub(crate) mod rebalance;
mod request;
pub(crate) mod rollback;
pub(crate) mod rule_edit;
pub(crate) mod run;
mod saved_plan;
pub(crate) mod spec;
mod spot_guard;
mod summary;
pub(crate) mod surge;
pub(crate) mod work;
pub(crate) mod workload_key;

pub use self::{
    approval::Approval,
    cordon::{Cordon, NodeCordon, plan_cordon, plan_uncordon},
    cordon_request::{CordonRequest, UncordonRequest},
    drain::DrainRequest,
    limits::MaxUnavailable,
    offline::{plan_drain, plan_migration, plan_rebalance, plan_rollback},
    plan::Migration,
    policy::{OnFailure, RunPolicy},
    rebalance::RebalanceRequest,
    request::MigrationRequest,
    rollback::{Rollback, RollbackRequest},
    run::PodCounts,
    saved_plan::{Plan, PlannedRequest},
};
#[doc(hidden)]
pub use self::{
    chosen_nodes::{NewPool, PlannedNode},
    proposal::ProposalRequest,
};
