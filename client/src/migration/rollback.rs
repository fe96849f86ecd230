//! Undoing a migration, and moving its pods back.

use std::time::{Duration, SystemTime};

use poolwright_core::{
    Result, codes,
    migration::{Rollback, RollbackRequest},
    snapshot::Kind,
    steps::{NodeEdit, RollbackWork, Run, UndoWork},
};
use serde_json::Value;

use super::{deadline::Deadline, driver::Driver};
use crate::{
    Cluster, Control, Scope,
    api::{CONFLICT_RETRIES, Path},
    operation_log::LiveEntry,
};

/// How long a rollback may take to lift its cordons.
const LIFT_CORDONS: Duration = Duration::from_secs(60);

impl Cluster {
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
        let deadline = Deadline::new(request.check()?);
        let snapshot = control.run(deadline.bound(self.read_for_migration())).await?;
        let RollbackWork { mut answer, migration } =
            RollbackWork::new(&snapshot, request, SystemTime::now())?;
        review(&answer)?;
        let Some(id) = answer.id.clone().filter(|_| !request.dry_run) else { return Ok(answer) };
        let Some(work) = migration else {
            self.undo_if_recorded(&id, control).await?;
            return Ok(answer);
        };
        let mut run = control.run(deadline.bound(self.prepare_run(&snapshot, &work, None))).await?;
        let mut moved_back = work.answer;
        let operation = work.cordon.operation;
        drop(snapshot);

        let live_entry = LiveEntry::new(operation.log_entry());
        let drive = async {
            let driver = Driver::new(self, &mut run, &operation, control, &live_entry);
            let outcome =
                driver.drive(&deadline).await.and_then(|()| run.conclude(&mut moved_back));
            let mut removed_records = Ok(());
            if outcome.is_ok() && moved_back.stayed.is_empty() {
                removed_records = self.undo_if_recorded(operation.id(), control).await;
            }
            let uncordoned = Deadline::new(Some(LIFT_CORDONS))
                .bound(self.lift_own_cordons(&run, &moved_back.capped))
                .await;
            outcome.and(removed_records).and(uncordoned)
        };
        let outcome = self.logged(&live_entry, drive).await;
        outcome.map_err(|error| run.describe_failure(error, false))?;
        answer.migration = Some(moved_back);
        Ok(answer)
    }

    /// An earlier operation may hold these nodes too. A rollback that has fallen short keeps its
    /// records, so that running it again carries on.
    async fn lift_own_cordons(&self, run: &Run, capped: &[String]) -> Result<()> {
        let undo = UndoWork::of(run.operation().id());
        for name in capped {
            let uncap =
                |pool: &Value| Ok(undo.revert(Kind::NodePool, pool)?.map(|(write, _)| write));
            match self
                .api
                .edit(&Path::of(Kind::NodePool).named(name), None, CONFLICT_RETRIES, uncap)
                .await
            {
                // Then it could not be capped either.
                Err(error) if error.code() == codes::FORBIDDEN => {}
                outcome => drop(outcome?),
            }
        }
        let snapshot = self.snapshot(Scope::Nodes).await?;
        let mut jobs = Vec::new();
        for node in snapshot.nodes().iter().filter(|node| run.is_source_node(node.name())) {
            jobs.push((
                format!("Node {}", node.name()),
                self.edit_node(node, run.operation(), NodeEdit::LiftOwnCordon),
            ));
        }
        self.each("uncordon", jobs, |_, _, _| {}).await
    }
}
