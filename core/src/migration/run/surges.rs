//! The steps of one Deployment's surge.

use std::time::Duration;

use super::{
    action::{Action, Response},
    workload::WorkloadState,
    workload_key::WorkloadKey,
};
use crate::{
    codes,
    migration::surge_writes::{self, SurgeStep},
    snapshot::{Kind, Pod, Workload},
};

/// The new pod may be removed in place of the old one. After so many rounds of that, we give up.
const ROUNDS: u8 = 3;
/// How often to look whether something has scaled the Deployment, or has begun to autoscale it.
const CHECK_EVERY: Duration = Duration::from_secs(2);
const WAIT_FOR_AVAILABLE: Duration = Duration::from_millis(250);
const WAIT_FOR_WATCH: Duration = Duration::from_millis(50);
const WAIT_AFTER_FAILURE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Stage {
    #[default]
    Single,
    ScaledUp,
    /// Somebody has set a count of their own, so only the record is left to remove.
    Rescaled,
    /// Scaled back, but the ReplicaSet has yet to remove a pod.
    ScaledDown,
}

/// What a step has come to.
pub(super) enum Outcome {
    ScaledUp,
    ScaledDown,
    /// It has been scaled or deleted meanwhile, so its pods go as any others do.
    Abandoned,
    Nothing,
}

#[derive(Debug, Default)]
pub(super) struct SurgeState {
    stage: Stage,
    is_busy: bool,
    /// Whether the Deployment may bear a record, and so a replica too many.
    pub is_recorded: bool,
    /// Whether its HorizontalPodAutoscalers have been looked at since the last check.
    are_autoscalers_held: bool,
    not_before: Duration,
    check_at: Duration,
    rounds: u8,
    /// Why the server refused a step.
    refusal: Option<String>,
}

impl SurgeState {
    pub fn new(is_scaled_up: bool) -> Self {
        let stage = if is_scaled_up { Stage::ScaledUp } else { Stage::Single };
        Self { stage, is_recorded: is_scaled_up, ..Self::default() }
    }

    /// Why it will go no further, if so.
    pub fn failure(&self) -> Option<&str> {
        let is_spent = self.stage == Stage::Single && self.rounds >= ROUNDS;
        self.refusal.as_deref().or(is_spent.then_some("something keeps removing the extra replica"))
    }

    /// Whether it is under way.
    pub fn is_open(&self) -> bool {
        self.is_busy
            || matches!(self.stage, Stage::ScaledUp | Stage::Rescaled) && self.refusal.is_none()
    }

    /// Whether the Deployment has, or has had, its extra replica.
    pub fn has_begun(&self) -> bool {
        self.is_recorded || self.rounds > 0
    }

    pub fn may_start(&self, now: Duration) -> bool {
        self.stage == Stage::Single
            && !self.is_busy
            && now >= self.not_before
            && self.failure().is_none()
    }

    pub fn start(&mut self, key: &WorkloadKey) -> Action {
        self.send(key, SurgeStep::ScaleUp)
    }

    /// Takes in how many replicas the Deployment wants: others may scale it too.
    pub fn apply_replicas(&mut self, replicas: usize) {
        if self.stage == Stage::ScaledUp && !self.is_busy && replicas != 2 {
            self.stage = if replicas == 1 { Stage::Single } else { Stage::Rescaled };
        }
    }

    /// The next step of a surge that has started. `old` are the live pods that are still on the old
    /// pools, and they stay there unless `may_finish`.
    pub fn next(
        &mut self,
        key: &WorkloadKey,
        workload: &WorkloadState,
        old: &[&Pod],
        may_finish: bool,
        now: Duration,
    ) -> Option<Action> {
        if self.stage == Stage::ScaledDown && workload.live().count() <= 1 {
            self.stage = Stage::Single;
        }
        if self.is_busy || now < self.not_before || self.failure().is_some() {
            return None;
        }
        let old_ready = old.iter().filter(|pod| pod.is_ready()).count();
        // An old pod that serves nobody need not wait for the new one to be Ready.
        let has_successor = if old_ready == 0 {
            workload.live().count() > old.len()
        } else {
            workload.ready() > old_ready
        };
        let is_replaced = may_finish && has_successor;
        let unmarked = old.iter().find(|pod| !surge_writes::is_first_to_go(pod));
        let step = match (self.stage, unmarked) {
            (Stage::Single | Stage::ScaledDown, _) => return None,
            (Stage::Rescaled, _) => SurgeStep::ScaleDown { available: 0 },
            _ if old.is_empty() => SurgeStep::ScaleDown { available: 0 },
            _ if !self.are_autoscalers_held => SurgeStep::HoldAutoscalers,
            (_, Some(pod)) if is_replaced => SurgeStep::MarkOldPod(Box::new((*pod).clone())),
            // Ready is not enough where `minReadySeconds` is set, so the Deployment has the say.
            (_, None) if is_replaced => {
                SurgeStep::ScaleDown { available: if old_ready > 0 { 2 } else { 0 } }
            }
            _ if now >= self.check_at => {
                self.check_at = now + CHECK_EVERY;
                self.are_autoscalers_held = false;
                return Some(Action::GetWorkload(key.clone(), Kind::Deployment));
            }
            _ => return None,
        };
        Some(self.send(key, step))
    }

    fn send(&mut self, key: &WorkloadKey, step: SurgeStep) -> Action {
        self.is_busy = true;
        self.is_recorded = true;
        Action::Surge(key.clone(), step)
    }

    pub fn record(&mut self, step: &SurgeStep, response: Response, now: Duration) -> Outcome {
        self.is_busy = false;
        match (step, response) {
            // Without the right to hold an autoscaler, the surge may still be quicker than it.
            (SurgeStep::HoldAutoscalers, _) => self.are_autoscalers_held = true,
            (SurgeStep::MarkOldPod(_), Response::Failed(failure))
                if failure.status == Some(404) =>
            {
                self.not_before = now + WAIT_FOR_WATCH;
            }
            // What the server answers in passing has been tried again already.
            (_, Response::Failed(failure)) => match failure.error.code() {
                codes::FORBIDDEN | codes::API_ERROR => {
                    self.refusal = Some(failure.error.to_string())
                }
                _ => self.not_before = now + WAIT_AFTER_FAILURE,
            },
            (SurgeStep::ScaleUp, Response::Workload(Some(before))) => {
                return self.record_scale_up(&before, now);
            }
            (SurgeStep::ScaleDown { available }, Response::Workload(Some(before))) => {
                return self.record_scale_down(&before, *available, now);
            }
            (_, Response::Workload(_)) => return Outcome::Abandoned,
            (_, Response::Done) => self.not_before = now + WAIT_FOR_WATCH,
        }
        Outcome::Nothing
    }

    fn record_scale_up(&mut self, before: &Workload, now: Duration) -> Outcome {
        if !surge_writes::is_single(before) && !surge_writes::is_scaled_up(before) {
            // A record of an earlier round may be left.
            self.stage = Stage::Rescaled;
            return Outcome::Nothing;
        }
        self.stage = Stage::ScaledUp;
        self.rounds += 1;
        self.are_autoscalers_held = false;
        self.check_at = now + CHECK_EVERY;
        Outcome::ScaledUp
    }

    fn record_scale_down(&mut self, before: &Workload, available: i32, now: Duration) -> Outcome {
        if surge_writes::awaits_availability(before, available) {
            self.not_before = now + WAIT_FOR_AVAILABLE;
            return Outcome::Nothing;
        }
        if !surge_writes::is_single(before) && !surge_writes::is_scaled_up(before) {
            return Outcome::Abandoned;
        }
        self.stage = Stage::ScaledDown;
        self.is_recorded = false;
        Outcome::ScaledDown
    }
}
