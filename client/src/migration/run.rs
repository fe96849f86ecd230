//! One run, from its turn and its plan to its result or to what follows its failure.

use poolwright_core::{
    Error, ErrorKind, Result, codes,
    migration::{Approval, Migration, RollbackRequest},
    steps::{FollowUp, Run, RunSpec, backoffs, timed_out},
    text::some_of,
    undo::UndoRequest,
};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::{actions::Executor, driver::drive, progress::Reporter, turn::Turn};
use crate::{
    Cluster, Control, Scope,
    operation_log::{LiveEntry, LogWriter},
};

/// How a run's preparation has ended.
enum Start<'a> {
    /// It is a dry run, or has nothing to do.
    Answer(Box<Migration>),
    Run(Box<Run>, Box<LiveEntry>, LogWriter<'a>),
}

impl Cluster {
    /// Runs a spec, within `approved` if that is given. `review` sees the plan before any write, and
    /// again whenever another run has come first and the plan is made anew. For the command line.
    #[doc(hidden)]
    pub async fn run_spec(
        &self,
        spec: &RunSpec,
        approved: Option<&Approval>,
        control: &Control,
        mut review: impl FnMut(&Migration) -> Result<()>,
    ) -> Result<Migration> {
        let (began, limit) = (Instant::now(), spec.check()?);
        let (mut turn, mut awaited) = (Turn::new(self), None);
        let start = async {
            loop {
                if !spec.policy.dry_run {
                    turn.wait(control, &mut awaited).await?;
                }
                let snapshot = self.read_for(spec).await?;
                let mut work = self.find_work(&snapshot, spec, approved).await?;
                let preview = work.preview(&snapshot)?;
                approved.map(|approved| approved.check(&preview.answer.approval)).transpose()?;
                review(&preview.answer)?;
                if !spec.policy.dry_run {
                    preview.answer.require_clear()?;
                }
                if spec.policy.dry_run || work.is_idle(&preview.answer) {
                    return Ok(Start::Answer(preview.answer.into()));
                }
                self.check_rights(&snapshot, &mut work, &preview.answer).await?;
                if let Some((entry, writer)) = turn.take(work.operation.log_entry()).await? {
                    let run = Run::new(&snapshot, work, preview, began.elapsed());
                    return Ok(Start::Run(run.into(), entry.into(), writer));
                }
            }
        };
        let limit = limit.unwrap_or(std::time::Duration::MAX);
        let start = timeout(limit, control.run(start)).await.unwrap_or_else(|_| {
            let error = timed_out(limit);
            Err(match awaited {
                Some(rival) => error.with_help(format!("it was still waiting for {rival}")),
                None => error,
            })
        });
        let (mut run, entry, writer) = match start {
            Ok(Start::Run(run, entry, writer)) => (run, entry, writer),
            Ok(Start::Answer(answer)) => return Ok(*answer),
            Err(error) => {
                turn.abandon(&error).await;
                return Err(error);
            }
        };

        let (operation, stop_command) = (run.operation().clone(), CancellationToken::new());
        let executor = Executor { cluster: self, control, spec, operation, stop_command };
        let sure_until = turn.assurance();
        let work = async {
            tokio::select! {
                () = drive(&mut run, &executor, Reporter::new(control, &entry), sure_until.subscribe(), began) => run.outcome(),
                never = turn.keep(&sure_until) => match never {},
            }
        };
        let outcome = writer.keep(&entry, work).await;
        turn.release().await;
        match outcome {
            Ok(answer) => Ok(answer),
            Err(error) => Err(self.follow_up(error, &run, control).await),
        }
    }

    /// Puts things back if the run says so, and adds how that went to its error.
    async fn follow_up(&self, mut error: Error, run: &Run, control: &Control) -> Error {
        if error.code() == codes::NO_CAPACITY
            && let Ok(snapshot) = control.run(self.snapshot(Scope::Priorities)).await
        {
            let findings = [error.findings(), &backoffs(&snapshot, run.targets())].concat();
            error = error.with_findings(findings);
        }
        let reversal = match run.follow_up() {
            None => None,
            Some(FollowUp::Undo(id)) => {
                Some(self.undo(&UndoRequest::default().id(id), control).await.map(drop))
            }
            Some(FollowUp::RollBack(request)) => {
                Some(self.roll_back_failed(&request, control).await)
            }
        };
        // An operation that has left no record has changed nothing.
        let is_unknown = |error: &Error| error.code() == codes::UNKNOWN_OPERATION;
        let reversal = reversal
            .map(|it| it.or_else(|error| if is_unknown(&error) { Ok(()) } else { Err(error) }));
        run.describe_failure(error, reversal)
    }

    /// A rollback is itself a run, so this future has to be boxed.
    fn roll_back_failed<'a>(
        &'a self,
        request: &'a RollbackRequest,
        control: &'a Control,
    ) -> futures::future::BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let moved_back = self.rollback(request, control).await?.migration;
            let Some(moved_back) = moved_back.filter(|it| !it.stayed.is_empty()) else {
                return Ok(());
            };
            let message =
                format!("these pods were not moved back: {}", some_of(&moved_back.stayed));
            Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_findings(moved_back.findings))
        })
    }
}

/// Shows `review` the first plan, and lets a later one go ahead only if it does no more harm.
pub(super) fn review_once(
    review: impl FnOnce(&Migration) -> Result<()>,
) -> impl FnMut(&Migration) -> Result<()> {
    let (mut review, mut reviewed) = (Some(review), Approval::default());
    move |plan| match review.take() {
        Some(review) => {
            reviewed.clone_from(&plan.approval);
            review(plan)
        }
        None => reviewed.check(&plan.approval),
    }
}
