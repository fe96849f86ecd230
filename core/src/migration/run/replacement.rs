//! Whether one replacement is doing well.

use std::time::Duration;

use super::nodes::NodeHealth;
use crate::{format_duration, migration::limits::RunLimits, snapshot::Pod};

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
/// One failed pull may be a hiccup at the registry.
const PULL_PATIENCE: Duration = Duration::from_secs(10);

/// A node may be NotReady for a moment, or may only seem so to a watch that lags.
const NODE_PATIENCE: Duration = Duration::from_secs(30);

/// How a replacement stands. Each reason is a predicate of the pod, such as "is not Ready".
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Health {
    Pending,
    Starting,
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
#[derive(Debug)]
pub(super) struct Replacement {
    pub health: Health,
    /// Since when it has been waiting: for a node, then to be Ready, or to be Ready again.
    waiting_since: Option<Duration>,
    is_scheduled: bool,
    pull_failing_since: Option<Duration>,
    node_down_since: Option<Duration>,
    /// How often its containers had restarted when it first became Ready.
    restarts_when_ready: Option<u32>,
}

impl Replacement {
    pub fn new() -> Self {
        Self {
            health: Health::Pending,
            waiting_since: None,
            is_scheduled: false,
            pull_failing_since: None,
            node_down_since: None,
            restarts_when_ready: None,
        }
    }

    pub fn has_been_ready(&self) -> bool {
        self.restarts_when_ready.is_some()
    }

    pub fn waited(&self, now: Duration) -> Duration {
        self.waiting_since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }

    /// Brings `health` up to date.
    pub fn observe(&mut self, pod: &Pod, node: NodeHealth, limits: &RunLimits, now: Duration) {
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
            Some(since) if node == NodeHealth::Deleted || now >= since + NODE_PATIENCE => {
                Health::Failed(format!("is lost with its node {}", pod.node_name))
            }
            Some(_) => Health::Doubtful(format!("is on {}, which is not Ready", pod.node_name)),
            None if self.is_scheduled => self.health_on_node(pod, limits, now),
            None if self.waited(now) < limits.capacity_timeout.min(limits.ready_timeout) => {
                Health::Pending
            }
            None => Health::Unschedulable(unschedulable(pod)),
        };
    }

    fn health_on_node(&self, pod: &Pod, limits: &RunLimits, now: Duration) -> Health {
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
            return Health::Ready;
        }
        let cannot_pull = self.pull_failing_since.is_some_and(|since| now >= since + PULL_PATIENCE);
        if cannot_pull || FAILING_REASONS.contains(&pod.waiting_reason()) {
            return Health::Failed(describe("cannot run"));
        }
        if self.waited(now) >= limits.ready_timeout {
            let limit = format_duration(limits.ready_timeout);
            return Health::Failed(describe(&format!("is not Ready after {limit}")));
        }
        if self.has_been_ready() {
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
