//! How a run ends: its last replies, the cleaning up, its result, and what follows a failure.

use std::{collections::BTreeSet, time::Duration};

use super::{
    Run,
    clock::{
        CLEAN_UP_PATIENCE, Clock, LAST_REPLIES, LAST_REPLIES_ON_CANCEL, LAST_TEMPORARY_WRITES,
    },
    phase::Phase,
    script::Script,
};
use crate::{
    Error, ErrorKind, Finding, OperationState, Result, Snapshot, codes,
    diagnostics::options::NO_RESERVE,
    migration::{
        action::Action, plan::Migration, policy::OnFailure, rollback::RollbackRequest,
        work::RunWork,
    },
    snapshot::{Kind, Node},
    undo::{operation::NodeEdit, recorded::Recorded, revert::ObjectRef},
};

/// What to do about a run that has failed, once it has cleaned up.
#[derive(Clone, Debug)]
pub enum FollowUp {
    /// Undo the operation with this id. No pod has moved, or none can be sent back.
    Undo(String),
    /// Roll it back.
    RollBack(Box<RollbackRequest>),
}

#[derive(Debug, Default)]
pub(super) struct Ending {
    error: Option<Error>,
    /// The phase that it ended in.
    pub phase: &'static str,
    /// Whether it has done all that it could, so that no pod is left for a scaler to harm.
    pub is_settled: bool,
    /// Whether an earlier run of the operation has moved a pod.
    has_moved_before: bool,
    /// Whether it had come as far as the cordon.
    has_cordoned: bool,
    has_released: bool,
    /// The Deployments and autoscalers that an earlier release's surge has left scaled up.
    leftovers: Vec<ObjectRef>,
    unanswered: usize,
    /// How many of those would be left behind if they arrived after the cleaning up.
    temporary: usize,
    is_command_running: bool,
    is_interrupted: bool,
    last_reply: Duration,
}

pub(super) fn is_server_lost(error: &Error) -> bool {
    matches!(error.code(), codes::UNREACHABLE | codes::UNAUTHORIZED)
}

fn is_temporary(action: &Action) -> bool {
    match action {
        Action::HoldNode(_, holds) => holds.keep_out,
        _ => matches!(
            action,
            Action::CreatePlaceholder(..) | Action::CreatePriorityClass(_) | Action::Release { .. }
        ),
    }
}

impl Ending {
    pub fn new(snapshot: &Snapshot, work: &RunWork) -> Self {
        let operation = &work.operation;
        let recorded = operation.is_resumed().then(|| Recorded::of(snapshot).operations);
        let own = recorded.iter().flatten().filter(|it| it.id == operation.id());
        let scaled =
            own.flat_map(|it| &it.objects).filter(|it| it.is_temporary() && it.kind != Kind::Pod);
        let has_cordoned = || snapshot.nodes.iter().any(|node| operation.holds_on(node).cordon);
        Self {
            has_moved_before: work.roll.as_ref().is_some_and(|roll| roll.has_begun)
                || operation.earlier.is_some()
                    && work
                        .checkpoint
                        .as_ref()
                        .map_or_else(has_cordoned, |it| !it.workloads.is_empty()),
            leftovers: scaled.map(ObjectRef::of).collect(),
            ..Self::default()
        }
    }

    pub fn count_sent(&mut self, actions: &[Action]) {
        for action in actions.iter().filter(|action| !matches!(action, Action::Interrupt)) {
            self.unanswered += 1;
            self.temporary += usize::from(is_temporary(action));
            self.has_released |= matches!(action, Action::Release { .. });
            self.is_command_running |= matches!(action, Action::RunCommand { .. });
        }
    }

    pub fn count_answered(&mut self, action: &Action, now: Duration) {
        self.unanswered = self.unanswered.saturating_sub(1);
        self.temporary = self.temporary.saturating_sub(is_temporary(action).into());
        self.is_command_running &= !matches!(action, Action::RunCommand { .. });
        self.last_reply = now;
    }
}

impl Run {
    /// Stops the run, as a cancellation does. It has yet to clean up, so keep stepping until it
    /// [is over](Self::is_over).
    pub fn stop(&mut self, error: Error) {
        if !self.scene.phase.has_ended() {
            self.ending.error = Some(error);
            self.end();
        }
    }

    pub(super) fn succeed(&mut self) {
        self.ending.is_settled = true;
        self.end();
    }

    fn end(&mut self) {
        self.ending.phase = self.phase_name();
        self.ending.has_cordoned = self.scene.phase.has_cordoned();
        self.script = Script::default();
        (self.scene.phase, self.scene.phase_began) = (Phase::Stop, self.scene.now);
    }

    /// Takes in that a write has failed.
    pub(super) fn fail(&mut self, error: Error) {
        if self.scene.phase != Phase::CleanUp {
            return self.stop(error);
        }
        // Each of the rest would take as long to find that out.
        if is_server_lost(&error) {
            self.scene.phase = Phase::Over;
        }
        let message = format!("it could not all be cleaned up: {error}");
        let help = format!("run the same command again, or `poolwright undo {}`", self.answer.id);
        self.journal.warn(Finding::warning(codes::NOT_DONE, message).with_help(help));
        self.ending.error.get_or_insert(error);
    }

    /// Takes a run that has ended through its last phases.
    pub(super) fn wind_up(&mut self, clock: &Clock) -> Vec<Action> {
        let (ending, began) = (&mut self.ending, self.scene.phase_began);
        let mut actions = Vec::new();
        if self.scene.phase == Phase::Stop {
            let patience = match ending.error.as_ref().map(Error::kind) {
                _ if ending.is_command_running => Duration::ZERO,
                _ if ending.temporary > 0 => LAST_TEMPORARY_WRITES,
                Some(ErrorKind::Cancelled) => LAST_REPLIES_ON_CANCEL,
                _ => LAST_REPLIES,
            };
            if ending.unanswered > 0 && !ending.is_interrupted && clock.has_waited(began, patience)
            {
                (ending.is_interrupted, ending.unanswered) =
                    (true, ending.is_command_running.into());
                actions.push(Action::Interrupt);
            }
            if ending.unanswered == 0 {
                ending.last_reply = clock.now;
                self.script = Script::new(self.clean_up());
                self.scene.phase = Phase::CleanUp;
            }
        }
        if self.scene.phase == Phase::CleanUp {
            if self.script.is_done() {
                self.scene.phase = Phase::Over;
            } else if clock.has_waited(self.ending.last_reply, CLEAN_UP_PATIENCE) {
                let message = "the server has stopped answering";
                self.fail(Error::new(ErrorKind::Cluster, codes::UNREACHABLE, message));
            }
        }
        actions
    }

    /// The writes that take back whatever was only for the run, in waves.
    fn clean_up(&mut self) -> [Vec<Action>; 4] {
        let Self { scene, ending, workloads, answer, .. } = self;
        let (work, nodes) = (&scene.work, &mut scene.nodes);
        let (id, rolls_back) = (work.operation.id(), work.operation.rolls_back());
        let is_complete = ending.error.is_none() && answer.stayed.is_empty();

        let members = workloads.affected().flat_map(|(_, workload)| workload.to_move());
        let mut releasers: BTreeSet<_> = members.filter_map(|it| it.pod.released_by()).collect();
        releasers.extend((ending.has_released && !is_complete).then_some(id));
        let mut temporary: Vec<_> =
            releasers.into_iter().map(|id| Action::GiveBack(id.into())).collect();
        temporary.extend(ending.leftovers.drain(..).map(Action::Revert));
        // An earlier run may have been killed before its first placeholder.
        temporary.push(match self.reservation.has_written {
            true => Action::DeletePlaceholders,
            false => Action::DeletePriorityClass,
        });
        // Expiry and spot reclaims wait for no replacement, so a cap would strand the pods that stay.
        let has_pods_left = workloads
            .pods()
            .any(|pod| pod.is_live() && nodes.is_source(&pod.node_name) && !work.scope.is_own(pod));
        let caps = work.caps.iter().filter(|_| has_pods_left || rolls_back.is_some());
        let pool = |name: &String| ObjectRef {
            kind: Kind::NodePool,
            namespace: String::new(),
            name: name.clone(),
        };
        temporary.extend(caps.map(pool).map(Action::Revert));

        // After a brake the scalers stay paused, or they would go on where the run has stopped.
        let has_begun = ending.has_cordoned || ending.has_moved_before || self.batch.index > 0;
        let mut holds = nodes.release(has_begun && !ending.is_settled && rolls_back.is_none());
        let mut records = Vec::new();
        // Only a migration that has left records can be rolled back.
        let is_needed = rolls_back.is_none() && !work.operation.is_drain() && answer.undoable;
        if (is_complete && !is_needed || !has_begun && nodes.cordoned.is_empty())
            && self.checkpointer.may_exist()
        {
            records.push(Action::DeleteCheckpoint(id.into()));
        }
        let mut cordons = Vec::new();
        if let Some(migration) = rolls_back {
            // One that has fallen short keeps its records, so that running it again carries on.
            if is_complete {
                // First, as nothing would show that it is left once the records have gone.
                holds.push(Action::DeleteCheckpoint(migration.into()));
                records.push(Action::Undo(id.into()));
            }
            let lift =
                |node: &Node| Action::EditNode(Box::new(node.clone()), NodeEdit::LiftOwnCordon);
            cordons.extend(nodes.sources().map(lift));
        }
        [temporary, holds, records, cordons]
    }

    /// Whether it has ended, and has cleaned up.
    pub fn is_over(&self) -> bool {
        self.scene.phase == Phase::Over
    }

    /// The result of a run that is over.
    pub fn outcome(&self) -> Result<Migration> {
        if let Some(error) = &self.ending.error {
            return Err(error.clone());
        }
        let mut answer = Migration { evicted: self.journal.evicted(), ..self.answer.clone() };
        answer.findings.extend_from_slice(&self.journal.findings);
        Ok(answer)
    }

    /// What to do about the run's failure, other than to leave everything as it is.
    pub fn follow_up(&self) -> Option<FollowUp> {
        let (error, work) = (self.ending.error.as_ref()?, &self.scene.work);
        let id = work.operation.id();
        let is_stopped_on_purpose = error.kind() == ErrorKind::Cancelled
            || matches!(
                error.code(),
                codes::UNCORDONED_MEANWHILE | codes::DEADLINE | codes::TURN_LOST
            );
        // All that is left to fail then is the cleaning up.
        let has_succeeded = self.ending.is_settled && error.code() != codes::PODS_REMAIN;
        if is_stopped_on_purpose || has_succeeded || work.operation.rolls_back().is_some() {
            return None;
        }
        if work.on_failure == OnFailure::Rollback && !work.operation.is_drain() {
            // It moves back what it can, since nobody is there to mend an error in its plan.
            let policy = work.policy.clone().skip_blocked(true).no_wait(false);
            return Some(FollowUp::RollBack(
                RollbackRequest::default().id(id).policy(policy).into(),
            ));
        }
        let has_moved =
            self.journal.proven > 0 || self.batch.index > 0 || self.ending.has_moved_before;
        (work.on_failure == OnFailure::Rollback || error.code() == codes::NO_CAPACITY && !has_moved)
            .then(|| FollowUp::Undo(id.into()))
    }

    /// The pools whose scale-ups may explain a failure.
    pub fn targets(&self) -> &[String] {
        &self.scene.work.targets
    }

    /// The run's error with its id, what was done so far, and the way on. `reversal` is how its
    /// [`follow_up`](Self::follow_up) went.
    pub fn describe_failure(&self, error: Error, reversal: Option<Result<()>>) -> Error {
        let operation = self.operation();
        let state = OperationState {
            id: operation.rolls_back().unwrap_or(operation.id()).into(),
            phase: self.ending.phase,
            cordoned: self.scene.nodes.cordoned.iter().cloned().collect(),
            evicted: self.journal.evicted(),
            reverted: matches!(reversal, Some(Ok(()))),
            is_drain: operation.is_drain(),
        };
        let mut findings = error.findings().to_vec();
        if let Some(Err(cause)) = reversal {
            let message = format!("it could not all be put back: {cause}");
            let help = cause.help_text().cloned();
            findings.push(Finding { help, ..Finding::error(codes::NOT_DONE, message) });
            findings.extend_from_slice(cause.findings());
        }
        let capacity = "check the target's quota, stock, maximum and taints";
        let error = match error.code() {
            codes::NO_CAPACITY if state.phase == "reserve" => error.with_help(format!(
                "{capacity}; if the pods may as well go elsewhere, pass {NO_RESERVE}"
            )),
            codes::NO_CAPACITY => {
                error.with_help(format!("{capacity}, and run the same command again"))
            }
            codes::REPLACEMENT_UNHEALTHY => match findings.first().and_then(|it| it.help.as_ref()) {
                Some(help) => error.with_help(format!("{help:#}")),
                None => error.with_help(
                    "see the pod's events and logs, mend the cause, and run the same command again",
                ),
            },
            _ => error,
        };
        error.with_findings(findings).with_operation(state)
    }
}
