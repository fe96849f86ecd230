//! The time within one decision, and every pause that a run keeps.

use std::{cell::Cell, time::Duration};

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// A pod this young that is not Ready may only be starting, so its siblings wait for it.
pub(super) const YOUNG: Duration = seconds(300);
/// The longest that a kubelet waits before it restarts a container that keeps crashing.
pub(super) const LONGEST_RESTART_BACKOFF: Duration = seconds(300);
/// One failed pull may be a hiccup at the registry.
pub(super) const PULL_PATIENCE: Duration = seconds(10);
/// A node may be NotReady for a moment, or may only seem so to a watch that lags.
pub(super) const NODE_PATIENCE: Duration = seconds(30);
/// How long a replacement may find no room before all the placeholders give way to it.
pub(super) const PREEMPTION_PATIENCE: Duration = seconds(3);
/// How long to wait for a replacement that nothing promises.
pub(super) const REPLACEMENT_PATIENCE: Duration = seconds(10);
/// The Job controller pauses for ten seconds before it replaces a pod.
pub(super) const JOB_PATIENCE: Duration = seconds(20);
/// An operator that has been asked for an eviction counts as moving that pod for this long.
pub(super) const OPERATOR_PATIENCE: Duration = seconds(60);
/// How often to ask for an eviction that an operator is expected to allow in time.
pub(super) const ASK_OPERATOR_EVERY: Duration = seconds(5);
/// How often to read a workload that is short of pods, as it may want fewer by now.
pub(super) const READ_EVERY: Duration = seconds(5);
/// A budget's status lags behind its pods. Single replicas do not take that gap for their turn.
pub(super) const BUDGET_LAG: Duration = seconds(5);
/// Admission reads PriorityClasses from a cache, which may not have a new one yet.
pub(super) const PAUSE_FOR_CLASS: Duration = seconds(1);
/// A refusal that looks final is still tried again: a webhook's may be a hiccup.
pub(super) const PAUSE_WHEN_REFUSED: Duration = Duration::from_millis(500);
/// A move that has waited this long for the checkpoint is decided again.
pub(super) const FRESH_DECISION: Duration = seconds(1);
/// How often to look at every pod, to report the nodes that are empty.
pub(super) const SURVEY_EVERY: Duration = Duration::from_millis(250);
/// How long a run that has stopped waits for its replies. An eviction that is cut short would hold
/// its budget for two minutes.
pub(super) const LAST_REPLIES: Duration = seconds(5);
/// The same, when somebody is waiting for it to stop.
pub(super) const LAST_REPLIES_ON_CANCEL: Duration = Duration::from_millis(400);
/// The same, for a write that would be left if it came after the cleaning up. An admission webhook
/// may take this long over it.
pub(super) const LAST_TEMPORARY_WRITES: Duration = seconds(30);
/// How long the cleaning up waits for a server that has stopped answering.
pub(super) const CLEAN_UP_PATIENCE: Duration = seconds(60);

/// Every test of the time goes through this, so it knows when an answer will next change.
pub(super) struct Clock {
    pub now: Duration,
    wake_at: Cell<Duration>,
}

impl Clock {
    pub fn at(now: Duration) -> Self {
        Self { now, wake_at: Cell::new(Duration::MAX) }
    }

    pub fn has_reached(&self, time: Duration) -> bool {
        if self.now < time {
            self.wake_at.set(self.wake_at.get().min(time));
        }
        self.now >= time
    }

    pub fn has_waited(&self, since: Duration, period: Duration) -> bool {
        self.has_reached(since.saturating_add(period))
    }

    pub fn wake_at_once(&self) {
        self.wake_at.set(self.now);
    }

    /// The earliest time that was tested for, and has yet to come.
    pub fn wake_at(&self) -> Option<Duration> {
        Some(self.wake_at.get()).filter(|time| *time < Duration::MAX)
    }
}
