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

mod approval;
pub(crate) mod cordon;
mod cordon_request;
pub(crate) mod drain;
mod exclusions;
pub(crate) mod legacy;
pub(crate) mod limits;
mod node_pools;
pub(crate) mod placeholders;
pub(crate) mod plan;
mod pod_scope;
pub(crate) mod pool_checks;
mod pool_names;
pub(crate) mod priority_edit;
mod request;
pub(crate) mod rollback;
pub(crate) mod rule_edit;
pub(crate) mod run;
mod saved_plan;
mod summary;
mod surge;
pub(crate) mod surge_writes;

pub use self::{
    approval::Approval,
    cordon::{Cordon, NodeCordon, plan_cordon, plan_uncordon},
    cordon_request::{CordonRequest, UncordonRequest},
    drain::{DrainRequest, plan_drain},
    limits::MaxUnavailable,
    plan::{Migration, plan_migration},
    request::{MigrationRequest, OnFailure},
    rollback::{Rollback, RollbackRequest, plan_rollback},
    run::PodCounts,
    saved_plan::{Plan, PlannedRequest},
};
