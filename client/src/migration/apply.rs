//! Making a plan to review, and running exactly that.

use poolwright_core::{
    Result,
    migration::{
        DrainRequest, Migration, MigrationRequest, Plan, PlannedRequest, RebalanceRequest,
    },
};

use crate::{Cluster, Control};

impl Cluster {
    /// Plans a migration for review, and changes nothing. It fails if the plan has errors.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::MigrationRequest};
    /// let plan = cluster.propose_migration(&MigrationRequest::new(["old"], ["spot"])).await?;
    /// println!("{}", plan.markdown);
    /// cluster.apply(&plan, &Control::default()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn propose_migration(&self, request: &MigrationRequest) -> Result<Plan> {
        self.propose(request.clone().into()).await
    }

    /// Plans a drain for review, and changes nothing. It fails if the plan has errors.
    pub async fn propose_drain(&self, request: &DrainRequest) -> Result<Plan> {
        self.propose(request.clone().into()).await
    }

    /// Plans a pass of [`rebalance`](Self::rebalance) for review, and changes nothing.
    pub async fn propose_rebalance(&self, request: &RebalanceRequest) -> Result<Plan> {
        self.propose(request.clone().into()).await
    }

    async fn propose(&self, request: PlannedRequest) -> Result<Plan> {
        let request = request.dry_run(true);
        let preview =
            self.run_spec(&request.clone().into(), None, &Control::default(), |_| Ok(())).await?;
        Plan::new(&request, &preview)
    }

    /// Runs a plan. It fails before any write with `wrong-cluster` on another cluster, and with
    /// `plan-changed` if it would now do more harm than was approved.
    pub async fn apply(&self, plan: &Plan, control: &Control) -> Result<Migration> {
        self.apply_with(plan, control, |_| Ok(())).await
    }

    /// As [`apply`](Self::apply), but shows `review` how the plan stands now, if that is within
    /// what was approved. An error from it stops the run before any write.
    pub async fn apply_with(
        &self,
        plan: &Plan,
        control: &Control,
        review: impl FnOnce(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        let cluster = Self { options: plan.options(&self.options), ..self.clone() };
        // A plan that is made again is within what was approved too, so one review is enough.
        let mut review = Some(review);
        let review = |plan: &Migration| review.take().map_or(Ok(()), |review| review(plan));
        cluster.run_spec(&plan.spec()?, Some(&plan.approval), control, review).await
    }
}
