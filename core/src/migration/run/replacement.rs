//! Whether one replacement is doing well.

use std::time::Duration;

use super::{
    Scene,
    clock::{Clock, NODE_PATIENCE, PULL_PATIENCE},
    nodes::NodeHealth,
};
use crate::{format_duration, snapshot::Pod};

/// What a kubelet says of a container that will not start without somebody's help.
const FAILING_REASONS: [&str; 7] = [
    "CrashLoopBackOff",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
];

/// How a replacement stands. Each reason is a predicate of the pod, such as "is not Ready".
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Health {
    #[default]
    Pending,
    Starting,
    /// It has been so for its `minReadySeconds`.
    Ready,
    /// It may yet recover, but no other pod is evicted until it has.
    Doubtful(String),
    Failed(String),
    /// No node has taken it in time.
    Unschedulable(String),
}

impl Health {
    pub fn problem(&self) -> Option<&str> {
        match self {
            Self::Doubtful(reason) | Self::Failed(reason) | Self::Unschedulable(reason) => {
                Some(reason)
            }
            Self::Pending | Self::Starting | Self::Ready => None,
        }
    }

    pub fn is_final(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Unschedulable(_))
    }
}

/// A pod that was made during the run, and what has been seen of it.
#[derive(Debug, Default)]
pub(super) struct Replacement {
    pub health: Health,
    /// Since when it has been waiting: for a node, then to be Ready, or to be Ready again.
    waiting_since: Option<Duration>,
    is_scheduled: bool,
    pull_failing_since: Option<Duration>,
    node_down_since: Option<Duration>,
    /// How often its containers had restarted when it first became Ready.
    restarts_when_ready: Option<u32>,
    is_proven: bool,
}

impl Replacement {
    pub fn has_waited(&self, period: Duration, clock: &Clock) -> bool {
        self.waiting_since.is_some_and(|since| clock.has_waited(since, period))
    }

    /// Brings `health` up to date. Says whether it has just become available, for the first time.
    pub fn observe(&mut self, pod: &Pod, is_available: bool, scene: &Scene, clock: &Clock) -> bool {
        let (node, limits, now) =
            (scene.nodes.health(&pod.node_name), &scene.work.limits, clock.now);
        if pod.node_name().is_some() && !self.is_scheduled {
            self.is_scheduled = true;
            self.waiting_since = None;
        }
        if pod.is_ready() {
            self.waiting_since = None;
            self.restarts_when_ready.get_or_insert(pod.restarts());
        } else {
            self.waiting_since.get_or_insert(now);
        }
        self.pull_failing_since = match pod.waiting_reason() {
            "ErrImagePull" => self.pull_failing_since.or(Some(now)),
            _ => None,
        };
        self.node_down_since = match node {
            NodeHealth::Ready => None,
            _ => self.node_down_since.or(Some(now)),
        };
        self.health = match self.node_down_since {
            Some(since)
                if node == NodeHealth::Deleted || clock.has_waited(since, NODE_PATIENCE) =>
            {
                Health::Failed(format!("is lost with its node {}", pod.node_name))
            }
            Some(_) => Health::Doubtful(format!("is on {}, which is not Ready", pod.node_name)),
            None if self.is_scheduled => {
                self.health_on_node(pod, is_available, limits.ready_timeout, clock)
            }
            None if !self.has_waited(limits.scheduling_timeout(), clock) => Health::Pending,
            None => Health::Unschedulable(unschedulable(pod)),
        };
        self.health == Health::Ready && !std::mem::replace(&mut self.is_proven, true)
    }

    fn health_on_node(
        &self,
        pod: &Pod,
        is_available: bool,
        limit: Duration,
        clock: &Clock,
    ) -> Health {
        let describe = |what: &str| {
            let detail = pod.describe_containers().map(|detail| format!(": {detail}"));
            format!("{what} on {}{}", pod.node_name, detail.unwrap_or_default())
        };
        let has_crashed_since_ready =
            self.restarts_when_ready.is_some_and(|before| pod.restarts() > before);
        if pod.is_finished() {
            return Health::Failed(describe("has stopped"));
        }
        if has_crashed_since_ready {
            return Health::Failed(describe("was Ready, and then crashed"));
        }
        if pod.is_ready() {
            return if is_available { Health::Ready } else { Health::Starting };
        }
        let cannot_pull =
            self.pull_failing_since.is_some_and(|since| clock.has_waited(since, PULL_PATIENCE));
        if cannot_pull || FAILING_REASONS.contains(&pod.waiting_reason()) {
            return Health::Failed(describe("cannot run"));
        }
        if self.has_waited(limit, clock) {
            let limit = format_duration(limit);
            return Health::Failed(describe(&format!("is not Ready after {limit}")));
        }
        if self.restarts_when_ready.is_some() {
            return Health::Doubtful(describe("is no longer Ready"));
        }
        if pod.restarts() > 0 || self.pull_failing_since.is_some() {
            return Health::Doubtful(describe("has trouble starting"));
        }
        Health::Starting
    }
}

/// Why a pod has no node, in the scheduler's words if it has given any.
pub(super) fn unschedulable(pod: &Pod) -> String {
    match pod.scheduler_message() {
        Some(message) => format!("fits on no node: {message}"),
        None => "fits on no node".into(),
    }
}
