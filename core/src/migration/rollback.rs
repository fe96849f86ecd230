//! What a caller asks of a rollback: an undo, and then a migration of the same pods the other way.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    action::Action,
    cordon::CordonWork,
    cordon_request::CordonRequest,
    limits::MaxUnavailable,
    node_pools::NodePoolEdits,
    plan::Migration,
    pod_scope::RollbackScope,
    policy::{RunPolicy, run_request},
    work::{RunWork, edit_nodes},
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    undo::{
        intent::{Intent, OperationKind},
        log::Log,
        operation::NodeEdit,
        record::Record,
        recorded::{Recorded, RecordedOperation},
        revert::{nothing_left, only_in_log, unknown_operation},
        start::Start,
    },
};

run_request! {
    /// Which migration to roll back, and how to move its pods.
    RollbackRequest = RollbackGoal {
        /// The migration's id, from its answer, its error or `history`. The latest when absent.
        id: Option<String> => text,
        /// Delete the pods that are not Ready if their disruption budgets refuse to let them go.
        delete_unhealthy_pods: bool => switch,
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

/// The migration that a request means.
#[derive(Debug)]
pub struct RollbackWork {
    /// The answer, as yet without its `migration`.
    pub answer: Rollback,
    /// The run that undoes the migration and moves its pods back, if its records tell its pools.
    pub request: Option<RollbackRequest>,
}

/// The way that a migration's pods came.
struct Route {
    /// The pools that they are in now.
    from: Vec<String>,
    start: Start,
}

impl RollbackWork {
    /// Finds the migration, or the rest of a rollback that was cut short.
    pub fn new(snapshot: &Snapshot, request: &RollbackRequest) -> Result<Self> {
        request.check()?;
        let (answer, route) = find_migration(snapshot, request.id.as_deref())?;
        let run = route.map(|_| RollbackRequest { id: answer.id.clone(), ..request.clone() });
        Ok(Self { answer: Rollback { dry_run: request.dry_run, ..answer }, request: run })
    }
}

impl RollbackGoal {
    pub(super) fn work(
        &self,
        snapshot: &Snapshot,
        policy: &RunPolicy,
        now: SystemTime,
    ) -> Result<RunWork> {
        let (Rollback { id: Some(id), pools: back_to, .. }, Some(Route { from, start })) =
            find_migration(snapshot, self.id.as_deref())?
        else {
            let message = "the migration has been undone or rolled back meanwhile";
            return Err(Error::new(ErrorKind::Blocked, codes::NOTHING_LEFT, message)
                .with_help("`poolwright history` shows by whom"));
        };
        let first = CordonRequest::new(&from);
        let intent = Intent::Rollback(id.clone(), first.clone().prioritize(&back_to).pool_change());
        let mut cordon = CordonWork::new(snapshot, &first, &intent, true, now)?;
        cordon.operation.begin(|| start.clone());
        cordon.answer.findings.extend(Log::of(snapshot).overlaps(&[&from[..], &back_to].concat()));
        let sources: Vec<_> = cordon.answer.nodes.iter().map(|node| node.name.clone()).collect();
        let scope = RollbackScope {
            moved: None,
            start,
            pool_label: pool_label(snapshot, &from),
            pools: back_to.clone(),
            deletes_unhealthy_pods: self.delete_unhealthy_pods,
        };
        let node_pools = NodePoolEdits::plan(snapshot, &from, &back_to);
        let mut work = RunWork::between_pools(snapshot, policy, cordon, from, back_to, node_pools)?;
        work.scope.rollback = Some(scope);
        // The undo lifts the migration's caps, and its own record comes first so that a second run
        // can find it afterwards. What the undo changes is then listed again.
        let waves = [
            edit_nodes(snapshot, &sources, NodeEdit::Record),
            vec![Action::Undo(id)],
            edit_nodes(snapshot, &work.opening.uncordoned, NodeEdit::UncordonForGood),
            vec![Action::Watch],
        ];
        work.steering.splice(0..1, waves);
        Ok(work)
    }
}

fn find_migration(snapshot: &Snapshot, id: Option<&str>) -> Result<(Rollback, Option<Route>)> {
    let Recorded { operations, findings } = Recorded::of(snapshot);
    let mut answer = Rollback { findings, ..Rollback::default() };
    let log = Log::of(snapshot);
    if let Some(logged) = only_in_log(&log, &operations, id, &Record::is_migration) {
        let help = "if its pods are to move back, migrate the other way";
        let finding = nothing_left(snapshot, logged)?;
        if logged.entry.moved > 0 && !logged.entry.outcome.is_closed() {
            return Err(
                Error::new(ErrorKind::Blocked, finding.code, finding.message).with_help(help)
            );
        }
        answer.findings.push(finding.with_help(help));
        return Ok((answer, None));
    }
    let Some(operation) = find_operation(&operations, id)? else {
        let message = "there is no migration to roll back";
        answer.findings.push(Finding::info(codes::NOTHING_TO_UNDO, message));
        return Ok((answer, None));
    };
    let record = &operation.summary;
    let (id, from, back_to) = match &record.rolls_back {
        Some(id) => (id.as_str(), &record.lowers, &record.raises),
        None => (operation.id, &record.raises, &record.lowers),
    };
    answer.id = Some(id.into());
    answer.pools.clone_from(back_to);
    let is_known = !from.is_empty() && !back_to.is_empty();
    Ok((answer, is_known.then(|| Route { from: from.clone(), start: operation.start() })))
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
