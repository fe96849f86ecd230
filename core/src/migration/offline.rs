//! What can be asked of each request without a connection: whether it is sound, and how it would go.

use std::time::Duration;

use super::{
    drain::DrainRequest,
    plan::Migration,
    rebalance::RebalanceRequest,
    request::MigrationRequest,
    rollback::{Rollback, RollbackRequest, RollbackWork},
    spec::RunSpec,
};
use crate::{Result, Snapshot};

macro_rules! checked {
    ($($request:ty),*) => {$(
        impl $request {
            /// Checks all that can be checked without a cluster, and gives the time limit.
            pub fn check(&self) -> Result<Option<Duration>> {
                RunSpec::from(self.clone()).check()
            }
        }
    )*};
}

checked!(MigrationRequest, DrainRequest, RollbackRequest, RebalanceRequest);

/// Says how a migration would go.
pub fn plan_migration(snapshot: &Snapshot, request: &MigrationRequest) -> Result<Migration> {
    RunSpec::from(request.clone()).plan(snapshot)
}

/// Says how a drain would go.
///
/// ```
/// use poolwright_core::migration::{DrainRequest, plan_drain};
/// let snapshot = "
/// - {kind: Node, metadata: {name: a}}
/// - {kind: Pod, metadata: {name: debug}, spec: {nodeName: a}}"
///     .parse()?;
/// let plan = plan_drain(&snapshot, &DrainRequest::default().nodes(["a"]))?;
/// assert_eq!(plan.findings[0].code, "bare-pod");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn plan_drain(snapshot: &Snapshot, request: &DrainRequest) -> Result<Migration> {
    RunSpec::from(request.clone()).plan(snapshot)
}

/// Says how a rollback would go.
///
/// ```
/// use poolwright_core::{codes, migration::{RollbackRequest, plan_rollback}};
/// let snapshot = "{kind: Node, metadata: {name: a}}".parse()?;
/// let plan = plan_rollback(&snapshot, &RollbackRequest::default())?;
/// assert_eq!(plan.findings[0].code, codes::NOTHING_TO_UNDO);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn plan_rollback(snapshot: &Snapshot, request: &RollbackRequest) -> Result<Rollback> {
    let RollbackWork { answer, request } =
        RollbackWork::new(snapshot, &request.clone().dry_run(true))?;
    Ok(Rollback {
        migration: request.map(|it| RunSpec::from(it).plan(snapshot)).transpose()?,
        ..answer
    })
}

/// Says which on-demand nodes a pass would empty, and why it would leave each of the others.
///
/// ```
/// use poolwright_core::migration::{RebalanceRequest, plan_rebalance};
/// let snapshot = "{kind: Node, metadata: {name: a, labels: {agentpool: general}}}".parse()?;
/// let plan = plan_rebalance(&snapshot, &RebalanceRequest::default())?;
/// assert!(plan.nodes.is_empty());
/// assert_eq!(plan.findings[0].code, "no-spot-pool");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn plan_rebalance(snapshot: &Snapshot, request: &RebalanceRequest) -> Result<Migration> {
    RunSpec::from(request.clone()).plan(snapshot)
}
