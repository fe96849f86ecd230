//! A whole operation, as a state machine. It has no clock and does no I/O: the client tells it what
//! the cluster does, and [`Run::step`] says what to send and when to ask again.
//!
//! | Phase | What happens |
//! |---|---|
//! | Steer | The priorities and NodePools are edited, and our own cordons on the targets are lifted |
//! | Reserve | The scalers are paused, and placeholders bring up all the new nodes at once |
//! | Cordon | The old nodes are cordoned |
//! | Canary | One pod is moved |
//! | Soak | Its replacement has to stay Ready |
//! | Move | The rest follow, more at a time as replacements become available |
//! | Hand over | In a roll, each emptied node gets its command, and the next batch is planned |
//! | Clean up | Whatever was only for the run is taken back, however the run has ended |
//!
//! # Recovery
//!
//! Watches lag and break, and replies get lost. So nothing is decided while a watch is listing, an
//! eviction with no clear reply counts as under way, and a batch is over only when fresh reads agree.
//! A run that is killed leaves its records and its checkpoint, from which the next one carries on.

mod assessment;
mod budgets;
mod census;
mod checkpointer;
mod clock;
mod eligibility;
mod ending;
mod event;
mod journal;
mod judge;
mod nodes;
mod outage;
mod pacing;
mod phase;
mod phases;
mod recheck;
mod replacement;
mod report;
mod reservation;
mod resumption;
mod retry;
mod script;
mod workload;
mod workloads;

use std::{collections::BTreeSet, time::Duration};

use self::{
    budgets::Budgets, checkpointer::Checkpointer, clock::Clock, ending::Ending, journal::Journal,
    nodes::Nodes, pacing::Pace, phase::Phase, phases::BatchProgress, recheck::FixedPods,
    reservation::Reservation, script::Script, workloads::Workloads,
};
pub use self::{
    ending::FollowUp,
    event::{Event, PodCounts},
};
use super::{
    action::{Action, Observation, Response, WATCHED_KINDS, WatchEvent},
    node_pools, placeholders,
    plan::Migration,
    preview::Preview,
    work::RunWork,
};
use crate::{
    Snapshot, Timestamp, codes,
    snapshot::{Kind, Pod},
    undo::{node_pool::NodePoolEdit, operation::Operation},
};

/// The state of one migration, drain or rollback.
#[derive(Debug)]
pub struct Run {
    scene: Scene,
    workloads: Workloads,
    fixed_pods: FixedPods,
    batch: BatchProgress,
    reservation: Reservation,
    pace: Pace,
    script: Script,
    checkpointer: Checkpointer,
    journal: Journal,
    ending: Ending,
    /// The plan, to which the result is added.
    answer: Migration,
    /// The kinds whose watches are listing, and so may be out of date.
    listing: BTreeSet<Kind>,
    has_turn: bool,
}

/// All that a workload's moves depend on, apart from the workload itself.
#[derive(Debug)]
struct Scene {
    work: RunWork,
    nodes: Nodes,
    budgets: Budgets,
    phase: Phase,
    phase_began: Duration,
    /// The pods that the plan found blocked, as `namespace/name`.
    skipped: BTreeSet<String>,
    /// What the clock said when the command began. Every other time is counted from then.
    epoch: Timestamp,
    now: Duration,
}

/// What a run wants of the client.
#[derive(Debug)]
pub struct Step {
    /// The requests to send now.
    pub actions: Vec<Action>,
    /// When to step again, if no event and no reply comes first.
    pub wake_at: Option<Duration>,
}

impl Run {
    /// Starts from the snapshot that `preview` was planned on, at the time `now` since the command
    /// began. Nothing has been written yet.
    pub fn new(snapshot: &Snapshot, work: RunWork, preview: Preview, now: Duration) -> Self {
        let epoch = snapshot.time().unix_seconds().saturating_sub_unsigned(now.as_secs());
        let checkpointer = Checkpointer::new(&work, !preview.answer.moves.is_empty());
        let opening = [vec![Action::Watch], Vec::from_iter(checkpointer.opening())];
        let mut run = Self {
            script: Script::new(opening.into_iter().chain(work.steering.clone())),
            ending: Ending::new(snapshot, &work),
            checkpointer,
            scene: Scene {
                nodes: Nodes::new(snapshot, &work),
                work,
                budgets: Budgets::default(),
                phase: Phase::Steer,
                phase_began: now,
                skipped: BTreeSet::new(),
                epoch: Timestamp::from_unix_seconds(epoch),
                now,
            },
            workloads: Workloads::default(),
            fixed_pods: FixedPods::default(),
            batch: BatchProgress::default(),
            reservation: Reservation::default(),
            pace: Pace::default(),
            journal: Journal::default(),
            answer: Migration { stayed: Vec::new(), ..preview.answer },
            listing: BTreeSet::new(),
            has_turn: true,
        };
        run.observe(Observation::Budgets(WatchEvent::List(snapshot.budgets.clone())), now);
        run.workloads.load(snapshot, &run.scene);
        run.begin_batch(snapshot, preview.first);
        run.resume(snapshot);
        run
    }

    /// The operation that the run's writes belong to.
    pub fn operation(&self) -> &Operation {
        &self.scene.work.operation
    }

    /// Up to about `room` requests that may be sent at the time `now`.
    pub fn step(&mut self, now: Duration, room: usize) -> Step {
        self.scene.now = now;
        let clock = Clock::at(now);
        if let Err(error) = self.advance(&clock) {
            self.stop(error);
        }
        let mut actions = self.wind_up(&clock);
        actions.extend(self.script.next(room));
        if actions.iter().any(|action| matches!(action, Action::Watch)) {
            self.listing.extend(WATCHED_KINDS);
        }
        if self.scene.phase.is_emptying() && self.listing.is_empty() {
            actions.extend(self.next_requests(room.saturating_sub(actions.len()), &clock));
            self.workloads.wake(&clock);
        }
        self.ending.count_sent(&actions);
        Step { actions, wake_at: clock.wake_at() }
    }

    /// Takes in what a watch shows.
    pub fn observe(&mut self, observation: Observation, now: Duration) {
        self.scene.now = now;
        match observation {
            Observation::Broken(kind) => drop(self.listing.insert(kind)),
            Observation::Nodes(event) => {
                self.note_list(Kind::Node, &event);
                if self.scene.nodes.observe(event, &self.scene.work) {
                    self.workloads.reconsider_all(&self.scene);
                }
            }
            Observation::Budgets(event) => {
                self.note_list(Kind::PodDisruptionBudget, &event);
                match self.scene.budgets.observe(event) {
                    Some(id) => self.workloads.reconsider_under(id),
                    None => self.workloads.reconsider_all(&self.scene),
                }
            }
            Observation::Pods(event) => {
                self.note_list(Kind::Pod, &event);
                if self.scene.work.roll.is_some() {
                    self.fixed_pods.observe(&event);
                }
                self.observe_pods(event);
            }
        }
    }

    /// Says whether it is still this run's turn. Without that it moves no pod.
    pub fn set_turn(&mut self, has_turn: bool) {
        self.has_turn = has_turn;
    }

    /// Takes in how an action went.
    pub fn record(&mut self, action: &Action, response: Response, now: Duration) {
        self.scene.now = now;
        self.ending.count_answered(action, now);
        let failure = match response {
            Response::Snapshot(snapshot) => {
                self.batch.unplanned = Some(snapshot);
                return self.script.record();
            }
            Response::Node(node, pods) => {
                let is_seen = matches!(action, Action::ReadNode(name) if self.has_seen(name, node.as_deref(), &pods));
                self.batch.are_watches_behind |= !is_seen;
                return self.script.record();
            }
            Response::Workload(found) => {
                return self.workloads.record_reading(action, Ok(found), &self.scene);
            }
            Response::Failed(failure) => Some(failure),
            Response::Done => None,
        };
        match (action, failure) {
            (Action::GetWorkload(..), failure) => {
                let status = failure.and_then(|failure| failure.status);
                self.workloads.record_reading(action, Err(status), &self.scene);
            }
            (Action::Evict(eviction), failure) => self.record_eviction(eviction, failure),
            (Action::Release { pod, .. }, failure) => {
                self.workloads.record_release(pod.name(), &pod.metadata.uid, failure, now);
            }
            (Action::CreatePriorityClass(_), failure) => self.reservation.record_class(failure),
            // Whatever is left over is deleted when the batch ends.
            (Action::DeletePlaceholder(_), _) => self.reservation.record_deletion(),
            (Action::CreatePlaceholder(pod, _), failure) => {
                match self.reservation.record_creation(&pod.name, failure, now) {
                    Some(error) if ending::is_server_lost(&error) => self.stop(error),
                    Some(error) => {
                        self.do_without_placeholders(placeholders::refused(error.message()))
                    }
                    None => {}
                }
            }
            (Action::SaveCheckpoint(_), failure) => {
                self.checkpointer.record(failure, &mut self.journal)
            }
            (Action::ResetCheckpoint(_), failure) => {
                self.checkpointer.record(failure, &mut self.journal);
                self.script.record();
            }
            (Action::DeleteCheckpoint(_), failure) if self.scene.phase != Phase::CleanUp => {
                if let Err(error) = self.checkpointer.record_deletion(failure) {
                    self.stop(error);
                }
            }
            // A migration has never needed the right to change NodePools.
            (Action::EditNodePool(name, NodePoolEdit::Cap), Some(failure))
                if failure.error.code() == codes::FORBIDDEN =>
            {
                let reason = "you are not allowed to get and patch it";
                self.journal.warn(node_pools::not_capped(name, reason));
                self.scene.work.caps.retain(|capped| capped != name);
                self.script.record();
            }
            (_, failure) => {
                let nodes = &mut self.scene.nodes;
                if !nodes.record(action, failure.is_none(), &mut self.journal) {
                    self.script.record();
                }
                failure.into_iter().for_each(|failure| self.fail(failure.error));
            }
        }
    }

    fn note_list<T>(&mut self, kind: Kind, event: &WatchEvent<T>) {
        if matches!(event, WatchEvent::List(_)) {
            self.listing.remove(&kind);
        }
    }

    fn observe_pods(&mut self, event: WatchEvent<Pod>) {
        let is_reserving = self.scene.phase == Phase::Reserve;
        match self.reservation.observe(&event, is_reserving) {
            Ok(reserved) => {
                self.scene.nodes.pause(&reserved);
                self.batch.reserved.extend(reserved);
            }
            Err(error) => self.stop(error),
        }
        self.workloads.observe(event, &self.scene, &mut self.journal);
        self.batch.is_survey_due = true;
    }
}

impl Scene {
    /// Whether the pod is one that the run is to move.
    fn is_to_move(&self, pod: &Pod) -> bool {
        self.nodes.is_source(&pod.node_name) && self.work.scope.includes(pod)
    }

    /// What the clock said so long ago.
    fn time_before(&self, age: Duration) -> Timestamp {
        let clock = self.epoch.unix_seconds().saturating_add_unsigned(self.now.as_secs());
        Timestamp::from_unix_seconds(clock.saturating_sub_unsigned(age.as_secs()))
    }

    /// How long ago the clock said that.
    fn age(&self, time: Timestamp) -> Duration {
        let age = self.time_before(Duration::ZERO).unix_seconds() - time.unix_seconds();
        Duration::from_secs(age.try_into().unwrap_or_default())
    }
}
