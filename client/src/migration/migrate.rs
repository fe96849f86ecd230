//! A migration, from its plan to its result or to what follows its failure.

use std::time::SystemTime;

use poolwright_core::{
    Error, ErrorKind, Finding, Result, codes,
    migration::{Approval, Migration, MigrationRequest, RollbackRequest},
    steps::{AfterFailure, MigrationWork, Run, backoffs},
    text::some_of,
};

use super::{deadline::Deadline, driver::Driver};
use crate::{Cluster, Control, Scope, operation_log::LiveEntry};

impl Cluster {
    /// Moves the pods of some pools to others, and succeeds once their replacements are Ready.
    ///
    /// It lifts the targets, reserves their new nodes, cordons the old pools, moves one canary,
    /// and then moves the rest. It stops evicting as soon as a replacement fails.
    ///
    /// With `dry_run`, the answer holds the plan and its errors. Without, an error in the plan is
    /// an [`Error`] of kind `Blocked`, and nothing is written. After a later failure,
    /// [`Error::operation`] says what was done, and the same request carries on from there.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::migration::MigrationRequest};
    /// let request = MigrationRequest::new(["old"], ["spot"]).surge(true);
    /// let done = cluster.migrate(&request, &Control::default()).await?;
    /// println!("moved {} pods; undo {}", done.evicted.len(), done.id);
    /// # Ok(()) }
    /// ```
    pub async fn migrate(
        &self,
        request: &MigrationRequest,
        control: &Control,
    ) -> Result<Migration> {
        self.migrate_with(request, control, |_| Ok(())).await
    }

    /// As [`migrate`](Self::migrate), but shows the plan to `review` first. An error from that
    /// stops the migration before any write.
    pub async fn migrate_with(
        &self,
        request: &MigrationRequest,
        control: &Control,
        review: impl FnOnce(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        self.run_migration(request, None, control, review).await
    }

    pub(super) async fn run_migration(
        &self,
        request: &MigrationRequest,
        approved: Option<&Approval>,
        control: &Control,
        review: impl FnOnce(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        let deadline = Deadline::new(request.check()?);
        let snapshot = control.run(deadline.bound(self.read_for_migration())).await?;
        approved.map(|approved| approved.check_cluster(&snapshot)).transpose()?;
        let work = MigrationWork::new(&snapshot, request, SystemTime::now())?;
        approved.map(|approved| approved.check(&work.answer.approval)).transpose()?;
        review(&work.answer)?;
        if request.dry_run {
            return Ok(work.answer);
        }
        let mut run =
            control.run(deadline.bound(self.prepare_run(&snapshot, &work, approved))).await?;
        let is_idle = work.answer.is_idle() && !work.cordon.operation.is_unfinished();
        let mut answer = work.answer;
        let operation = work.cordon.operation;
        drop(snapshot);

        let live_entry = LiveEntry::new(operation.log_entry());
        let drive = async {
            Driver::new(self, &mut run, &operation, control, &live_entry).drive(&deadline).await?;
            run.conclude(&mut answer)
        };
        let outcome = if is_idle { drive.await } else { self.logged(&live_entry, drive).await };
        match outcome {
            Ok(()) => Ok(answer),
            Err(error) => Err(self.handle_failure(error, &run, request, control).await),
        }
    }

    /// Puts things back if the run says so, and adds how that went to its error.
    async fn handle_failure(
        &self,
        error: Error,
        run: &Run,
        request: &MigrationRequest,
        control: &Control,
    ) -> Error {
        let id = run.operation().id();
        let mut findings = error.findings().to_vec();
        if error.code() == codes::NO_CAPACITY
            && let Ok(snapshot) = control.run(self.snapshot(Scope::Priorities)).await
        {
            findings.extend(backoffs(&snapshot, &request.to));
        }
        let reverted = match run.after_failure(&error) {
            AfterFailure::Stop => {
                return run.describe_failure(error.with_findings(findings), false);
            }
            AfterFailure::Undo => self.undo_if_recorded(id, control).await,
            AfterFailure::RollBack => self.roll_back_failed(request, id, control).await,
        };
        if let Err(cause) = &reverted {
            let mut finding =
                Finding::error(codes::NOT_DONE, format!("it could not all be put back: {cause}"));
            finding.help = cause.help_text().cloned();
            findings.push(finding);
            findings.extend_from_slice(cause.findings());
        }
        run.describe_failure(error.with_findings(findings), reverted.is_ok())
    }

    async fn roll_back_failed(
        &self,
        request: &MigrationRequest,
        id: &str,
        control: &Control,
    ) -> Result<()> {
        let moved_back = match self.rollback(&RollbackRequest::after(request, id), control).await {
            // It had left no record, so it had changed nothing.
            Err(error) if error.code() == codes::UNKNOWN_OPERATION => None,
            outcome => outcome?.migration,
        };
        let Some(moved_back) = moved_back.filter(|it| !it.stayed.is_empty()) else { return Ok(()) };
        let message = format!("these pods were not moved back: {}", some_of(&moved_back.stayed));
        Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
            .with_findings(moved_back.findings))
    }
}
