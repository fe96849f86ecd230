//! Migrations, drains and rollbacks, which are all runs.

use poolwright_core::{
    Result,
    migration::{
        DrainRequest, Migration, MigrationRequest, RebalanceRequest, Rollback, RollbackRequest,
    },
    steps::RollbackWork,
    undo::UndoRequest,
};

use super::run::review_once;
use crate::{Cluster, Control};

impl Cluster {
    /// Moves the pods of some pools to others, and succeeds once their replacements are Ready.
    ///
    /// It lifts the targets, reserves their new nodes, cordons the old pools, moves one canary,
    /// and then moves the rest. It stops evicting as soon as a replacement fails.
    ///
    /// With `dry_run`, the answer holds the plan and its errors. Without, an error in the plan is
    /// an [`Error`](crate::Error) of kind `Blocked`, and nothing is written. After a later failure,
    /// [`Error::operation`](crate::Error::operation) says what was done, and the same request carries on from there.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::MigrationRequest};
    /// let request = MigrationRequest::new(["old"], ["spot"]);
    /// let done = cluster.migrate(&request, &Control::default()).await?;
    /// println!("moved {} pods; undo {}", done.evicted.len(), done.id);
    /// # Ok(()) }
    /// ```
    pub async fn migrate(
        &self,
        request: &MigrationRequest,
        control: &Control,
    ) -> Result<Migration> {
        self.run_spec(&request.clone().into(), None, control, |_| Ok(())).await
    }

    /// As [`migrate`](Self::migrate), but shows the plan to `review` first. An error from that
    /// stops the migration before any write. If another run comes first after that, the plan is made
    /// again, and the migration fails with `plan-changed` if it would now do more harm.
    pub async fn migrate_with(
        &self,
        request: &MigrationRequest,
        control: &Control,
        review: impl FnOnce(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        self.run_spec(&request.clone().into(), None, control, review_once(review)).await
    }

    /// Empties some nodes with all the care of [`migrate`](Self::migrate), and succeeds once the
    /// replacements are Ready. The nodes stay cordoned, and `undo` uncordons them.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::DrainRequest};
    /// let request = DrainRequest::default().zones(["europe-west1-b"]);
    /// let done = cluster.drain(&request, &Control::default()).await?;
    /// println!("moved {} pods", done.evicted.len());
    /// # Ok(()) }
    /// ```
    pub async fn drain(&self, request: &DrainRequest, control: &Control) -> Result<Migration> {
        self.run_spec(&request.clone().into(), None, control, |_| Ok(())).await
    }

    /// Moves the pods of some on-demand nodes to spot pools, where that lowers the bill. The emptied
    /// nodes stay cordoned for the autoscaler to remove, and the findings say why each other is left.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::RebalanceRequest};
    /// let done = cluster.rebalance(&RebalanceRequest::default(), &Control::default()).await?;
    /// println!("emptied {} nodes: {}", done.nodes.len(), done.cost.headline);
    /// # Ok(()) }
    /// ```
    pub async fn rebalance(
        &self,
        request: &RebalanceRequest,
        control: &Control,
    ) -> Result<Migration> {
        self.run_spec(&request.clone().into(), None, control, |_| Ok(())).await
    }

    /// Undoes a migration, and moves its pods back with the same care, the broken ones first.
    ///
    /// Whether it succeeds or fails, it leaves neither pool cordoned or capped. After a failure, the same
    /// request carries on.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::RollbackRequest};
    /// let done = cluster.rollback(&RollbackRequest::default(), &Control::default()).await?;
    /// println!("the pods are back on {}", done.pools.join(", "));
    /// # Ok(()) }
    /// ```
    pub async fn rollback(&self, request: &RollbackRequest, control: &Control) -> Result<Rollback> {
        self.rollback_with(request, control, |_| Ok(())).await
    }

    /// As [`rollback`](Self::rollback), but shows the plan to `review` first. An error from that
    /// stops the rollback before any write.
    pub async fn rollback_with(
        &self,
        request: &RollbackRequest,
        control: &Control,
        review: impl FnOnce(&Rollback) -> Result<()>,
    ) -> Result<Rollback> {
        request.check()?;
        let records = control.run(self.read_records()).await?;
        let RollbackWork { answer, request: run } = RollbackWork::new(&records, request)?;
        let with = |plan: &Migration| {
            let mut answer = answer.clone();
            answer.migration = Some(plan.clone());
            answer
        };
        let Some(run) = run else {
            review(&answer)?;
            if let Some(id) = answer.id.as_ref().filter(|_| !request.dry_run) {
                self.undo(&UndoRequest::default().id(id), control).await?;
            }
            return Ok(answer);
        };
        let review = review_once(|plan| review(&with(plan)));
        Ok(with(&self.run_spec(&run.into(), None, control, review).await?))
    }
}
