//! Planning a rollback: an undo, and then a migration of the same pods the other way.

use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cordon::CordonWork,
    cordon_request::CordonRequest,
    limits::MaxUnavailable,
    plan::{Migration, MigrationWork},
    pod_scope::{PodScope, RollbackScope},
    request::MigrationRequest,
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot,
    apimachinery::timeout::Timeout,
    codes,
    undo::{
        intent::{Intent, OperationKind},
        log::Log,
        record::Record,
        recorded::{Recorded, RecordedOperation},
        revert::{nothing_left, only_in_log, unknown_operation},
    },
};

/// Which migration to roll back, and how to move its pods.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RollbackRequest {
    /// The migration's id, from its answer, its error or `history`. The latest when absent.
    pub id: Option<String>,
    /// Delete the pods that are not Ready if their disruption budgets refuse to let them go.
    pub delete_unhealthy_pods: bool,
    /// Evict pods that ask not to be, last Ready replicas and Jobs' last tries.
    pub force: bool,
    /// Evict pods whose emptyDir data is lost with them.
    pub delete_emptydir_data: bool,
    /// The names of emptyDir volumes whose data may be lost, if not all may be.
    pub delete_emptydir_volumes: Vec<String>,
    /// The namespaces whose pods stay where they are.
    pub exclude_namespaces: Vec<String>,
    /// Leave the pods that cannot move where they are, and move the rest.
    pub skip_blocked: bool,
    /// Start a single-replica Deployment's replacement before its old pod goes. This is also done
    /// if the migration did it.
    pub surge: bool,
    /// One deadline for the whole run, such as `1h`; `0` for none. `30m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub timeout: Option<String>,
    /// How long the first replacement must stay Ready before any healthy pod is moved. When absent,
    /// `30s`, or a tenth of `timeout` if that is less.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub soak: Option<String>,
    /// The most pods that may be without a Ready replacement at once: a number, or a percentage of
    /// the pods to move. `25%` when absent.
    pub max_unavailable: Option<MaxUnavailable>,
    /// How long to wait for new nodes; `0` for no limit. `10m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub capacity_timeout: Option<String>,
    /// How long each replacement has to become Ready; `0` for no limit. `5m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub ready_timeout: Option<String>,
    /// Do not bring the new nodes up with placeholder pods first.
    pub no_reserve: bool,
    /// End as soon as the pods have left, without waiting for the last replacements to be Ready.
    pub no_wait: bool,
    /// Plan, and write nothing.
    pub dry_run: bool,
}

crate::setters!(RollbackRequest {
    id: text,
    delete_unhealthy_pods: switch,
    force: switch,
    delete_emptydir_data: switch,
    delete_emptydir_volumes: texts,
    exclude_namespaces: texts,
    skip_blocked: switch,
    surge: switch,
    timeout: duration,
    soak: duration,
    max_unavailable: some(MaxUnavailable),
    capacity_timeout: duration,
    ready_timeout: duration,
    no_reserve: switch,
    no_wait: switch,
    dry_run: switch,
});

impl RollbackRequest {
    /// Checks all that can be checked without a cluster, and gives the time limit.
    pub fn check(&self) -> Result<Option<Duration>> {
        Ok(self.as_migration().limits()?.timeout)
    }

    /// The rollback of a migration that has failed, with the consent and the limits that it had.
    /// It moves back what it can, since nobody is there to mend an error in its plan.
    #[doc(hidden)]
    pub fn after(failed: &MigrationRequest, id: &str) -> Self {
        let failed = failed.clone();
        Self {
            id: Some(id.into()),
            force: failed.force,
            delete_emptydir_data: failed.delete_emptydir_data,
            delete_emptydir_volumes: failed.delete_emptydir_volumes,
            exclude_namespaces: failed.exclude_namespaces,
            skip_blocked: true,
            surge: failed.surge,
            timeout: failed.timeout,
            soak: failed.soak,
            max_unavailable: failed.max_unavailable,
            capacity_timeout: failed.capacity_timeout,
            ready_timeout: failed.ready_timeout,
            no_reserve: failed.no_reserve,
            ..Self::default()
        }
    }

    fn as_migration(&self) -> MigrationRequest {
        let request = self.clone();
        MigrationRequest {
            force: request.force,
            delete_emptydir_data: request.delete_emptydir_data,
            delete_emptydir_volumes: request.delete_emptydir_volumes,
            exclude_namespaces: request.exclude_namespaces,
            skip_blocked: request.skip_blocked,
            surge: request.surge,
            timeout: request.timeout,
            soak: request.soak,
            max_unavailable: request.max_unavailable,
            capacity_timeout: request.capacity_timeout,
            ready_timeout: request.ready_timeout,
            no_reserve: request.no_reserve,
            no_wait: request.no_wait,
            dry_run: request.dry_run,
            ..MigrationRequest::default()
        }
    }
}

/// A rollback's plan and, once it has run, its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rollback {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The migration that is rolled back. Null if there was none.
    pub id: Option<String>,
    /// The pools that its pods go back to.
    pub pools: Vec<String>,
    /// How the pods move back. Null if there was no migration, or if its records do not tell its pools.
    pub migration: Option<Migration>,
    /// What there is to know, apart from the findings of `migration`.
    pub findings: Vec<Finding>,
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
    let request = request.clone().dry_run(true);
    Ok(RollbackWork::new(snapshot, &request, SystemTime::UNIX_EPOCH)?.answer)
}

/// A rollback's plan, and what carrying it out takes.
#[derive(Debug)]
pub struct RollbackWork<'a> {
    /// The plan.
    pub answer: Rollback,
    /// The run that undoes the migration and moves its pods back.
    pub migration: Option<MigrationWork<'a>>,
}

impl<'a> RollbackWork<'a> {
    /// Plans a rollback, or the rest of one that was cut short.
    pub fn new(snapshot: &'a Snapshot, request: &RollbackRequest, now: SystemTime) -> Result<Self> {
        request.check()?;
        let Recorded { operations, findings } = Recorded::of(snapshot);
        let mut answer = Rollback { dry_run: request.dry_run, findings, ..Rollback::default() };
        let log = Log::of(snapshot);
        if let Some(logged) =
            only_in_log(&log, &operations, request.id.as_deref(), &Record::is_migration)
        {
            let help = "if its pods are to move back, migrate the other way";
            let finding = nothing_left(snapshot, logged)?;
            if logged.entry.moved > 0 && !logged.entry.outcome.is_closed() {
                return Err(
                    Error::new(ErrorKind::Blocked, finding.code, finding.message).with_help(help)
                );
            }
            answer.findings.push(finding.with_help(help));
            return Ok(Self { answer, migration: None });
        }
        let Some(operation) = find_operation(&operations, request.id.as_deref())? else {
            answer
                .findings
                .push(Finding::info(codes::NOTHING_TO_UNDO, "there is no migration to roll back"));
            return Ok(Self { answer, migration: None });
        };
        let record = &operation.summary;
        let (id, from, back_to) = match &record.rolls_back {
            Some(id) => (id.as_str(), &record.lowers, &record.raises),
            None => (operation.id, &record.raises, &record.lowers),
        };
        answer.id = Some(id.into());
        answer.pools.clone_from(back_to);
        if from.is_empty() || back_to.is_empty() {
            return Ok(Self { answer, migration: None });
        }

        let start = operation.start();
        let moving_back =
            request.as_migration().pools(from).to(back_to).surge(request.surge || start.surge);
        let first = CordonRequest::new(from);
        let intent = Intent::Rollback(id.into(), first.clone().prioritize(back_to).pool_change());
        let mut cordon = CordonWork::new(snapshot, &first, &intent, true, now)?;
        cordon.operation.set_start(start.clone());
        let scope = RollbackScope {
            start: start.clone(),
            pool_label: pool_label(snapshot, from),
            pools: back_to.clone(),
            deletes_unhealthy_pods: request.delete_unhealthy_pods,
        };
        let scope = PodScope { rollback: Some(scope), ..PodScope::of(&moving_back) };
        let mut work =
            MigrationWork::with_cordon(snapshot, moving_back, cordon, scope, Some(start))?;
        // When it is done, nothing of it is left.
        work.answer.undoable = false;
        work.answer.findings.extend(log.overlaps(&[from.clone(), back_to.clone()].concat()));
        answer.migration = Some(work.answer.clone());
        Ok(Self { answer, migration: Some(work) })
    }
}

/// The migration with this id or else the latest, or the unfinished rollback of it.
fn find_operation<'r, 'a>(
    operations: &'r [RecordedOperation<'a>],
    id: Option<&str>,
) -> Result<Option<&'r RecordedOperation<'a>>> {
    let moves_pods =
        |it: &RecordedOperation<'_>| it.summary.is_migration() || it.summary.rolls_back.is_some();
    let Some(id) = id else { return Ok(operations.iter().find(|it| moves_pods(it))) };
    match operations.iter().find(|it| it.id == id || it.summary.rolls_back.as_deref() == Some(id)) {
        Some(operation) if moves_pods(operation) => Ok(Some(operation)),
        Some(operation) => {
            let reason = match operation.summary.kind {
                Some(OperationKind::Drain) => "is a drain, and pods cannot be sent back to a node",
                _ => "is not a migration, so it moved no pods",
            };
            let message = format!("`{}` {reason}", operation.summary.command);
            Err(Error::input(codes::INVALID_ARGUMENT, message)
                .with_help(format!("to take it back, run `poolwright undo {id}`")))
        }
        None => Err(unknown_operation(id, operations)),
    }
}

/// The label that names these pools.
fn pool_label(snapshot: &Snapshot, pools: &[String]) -> String {
    let with_nodes = pools.iter().find(|pool| snapshot.has_nodes_in(pool));
    with_nodes.and_then(|pool| snapshot.keys_of_pool(pool).pop_first()).unwrap_or_default().into()
}
