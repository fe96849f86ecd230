//! The pods of one workload, and how many of them it is short of.

use std::{collections::BTreeMap, time::Duration};

use compact_str::CompactString as Str;

use super::{
    replacement::Replacement,
    workload_key::{WorkloadKey, built_in_kind},
};
use crate::{
    placement::tolerates_cordon,
    snapshot::{Kind, Pod, Workload},
};

/// How often to read a workload that is short of pods, as it may want fewer by now.
pub(super) const READ_EVERY: Duration = Duration::from_secs(5);
/// How long to wait for a replacement that nothing promises.
pub(super) const REPLACEMENT_PATIENCE: Duration = Duration::from_secs(10);

/// The Job controller pauses for ten seconds before it replaces a pod.
const JOB_PATIENCE: Duration = Duration::from_secs(20);

/// Whether a pod that is evicted will be replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Controller {
    /// Yes: the workload is of this kind, and has a `spec.replicas`.
    Replicated(Kind),
    /// Probably: it is an operator's, or a workload that we may not read.
    Operator,
    /// Probably, unless the Job is at its end.
    Job,
    /// Perhaps not: it runs to an end, or has no controller.
    RunOnce,
}

/// What the latest read of a workload said.
#[derive(Debug, Default)]
pub(super) enum Reading {
    #[default]
    None,
    Sent,
    Read(Box<Workload>),
    /// It is gone, or may not be read.
    Unavailable,
}

/// A replacement that somebody else has deleted.
#[derive(Debug)]
pub(super) struct LostPod {
    /// Such as `its replacement web-1 was deleted`.
    pub description: String,
    /// Whether the workload has been read since, which tells if it was scaled down or rolled out.
    pub is_checked: bool,
}

#[derive(Debug)]
pub(super) struct WorkloadState {
    /// By UID, wherever they run.
    pub pods: BTreeMap<Str, Pod>,
    /// Those of them that were made during the run, by UID.
    pub new_pods: BTreeMap<Str, Replacement>,
    pub controller: Controller,
    /// How many pods there should be.
    pub desired: usize,
    /// How many replicas were not Ready before the run. So many may fail without stopping it.
    pub unready_before: usize,
    /// How many were Ready, but only between crashes. So many more may crash.
    pub crashing_before: usize,
    /// How many replicas are down through no fault of the run, and so are not waited for.
    pub tolerated: usize,
    /// Until then those are waited for after all, as they may only be starting.
    pub tolerated_from: Duration,
    /// How many of its pods have left the old pools.
    pub departures: usize,
    /// How many of those a Ready replacement has made good.
    pub replaced: usize,
    pub departures_when_read: usize,
    /// How many pods have turned up on nodes that were already cordoned.
    pub returns: usize,
    /// Whether an operator has left a pod unreplaced for too long to go on waiting.
    pub is_overdue: bool,
    /// Whether its operator runs one pod for each node, so that none is replaced elsewhere.
    pub is_per_node: bool,
    pub lost: Option<LostPod>,
    /// Its `metadata.generation` when the run began, unless it was rolling out then.
    pub steady_generation: Option<i64>,
    pub reading: Reading,
    pub read_at: Duration,
    /// When it last had all its pods, or had one still on its way out.
    pub complete_at: Duration,
    /// Until when a replacement that has no node yet is expected back on the old pools.
    pub may_return_until: Duration,
}

impl WorkloadState {
    /// A workload that is first met through this pod.
    pub fn new(key: &WorkloadKey, pod: &Pod) -> Self {
        let is_run_once = matches!(pod.spec.restart_policy.as_str(), "Never" | "OnFailure");
        let controller = match built_in_kind(key, pod) {
            Some(
                kind @ (Kind::Deployment
                | Kind::ReplicaSet
                | Kind::StatefulSet
                | Kind::ReplicationController),
            ) => Controller::Replicated(kind),
            Some(Kind::Job) => Controller::Job,
            _ if is_run_once || pod.metadata.controller().is_none() => Controller::RunOnce,
            _ => Controller::Operator,
        };
        let is_per_node = controller == Controller::Operator && is_named_after_its_node(pod);
        Self { is_per_node, ..Self::without_pods(controller) }
    }

    pub fn without_pods(controller: Controller) -> Self {
        Self {
            pods: BTreeMap::new(),
            new_pods: BTreeMap::new(),
            controller,
            desired: 0,
            unready_before: 0,
            crashing_before: 0,
            tolerated: 0,
            tolerated_from: Duration::ZERO,
            departures: 0,
            replaced: 0,
            departures_when_read: 0,
            returns: 0,
            is_overdue: false,
            is_per_node: false,
            lost: None,
            steady_generation: None,
            reading: Reading::None,
            read_at: Duration::ZERO,
            complete_at: Duration::ZERO,
            may_return_until: Duration::ZERO,
        }
    }

    pub fn live(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().filter(|pod| pod.is_live())
    }

    pub fn ready(&self) -> usize {
        self.live().filter(|pod| pod.is_ready()).count()
    }

    /// How many replicas there should be, or are if there are more.
    pub fn size(&self) -> usize {
        self.desired.max(self.live().count())
    }

    /// How many replicas are missing or not Ready.
    pub fn shortfall(&self) -> usize {
        self.size() - self.ready()
    }

    /// Whether its pods are meant to keep running.
    pub fn is_service(&self) -> bool {
        matches!(self.controller, Controller::Replicated(_) | Controller::Operator)
    }

    /// Whether every pod that the run took away has a Ready replacement.
    pub fn is_whole(&self, now: Duration) -> bool {
        self.shortfall() <= if now < self.tolerated_from { 0 } else { self.tolerated }
    }

    /// How many of the pods that have left are still to be made good by a Ready replacement.
    pub fn awaited(&self) -> usize {
        if self.departures == self.replaced || self.controller == Controller::RunOnce {
            return 0;
        }
        let missing = if self.is_overdue { self.size() - self.live().count() } else { 0 };
        self.shortfall()
            .saturating_sub(self.tolerated + missing)
            .min(self.departures - self.replaced)
    }

    /// Whether a replacement that tolerates the cordon may be about to land on the old pools.
    pub fn may_return(&self, now: Duration) -> bool {
        let scheduled = || self.live().filter(|pod| pod.node_name().is_some()).count();
        now < self.may_return_until && scheduled() < self.desired
    }

    /// Notes that a pod is about to be evicted.
    pub fn expect_replacement(&mut self, uid: &str, now: Duration) {
        self.desired = self.size();
        self.complete_at = now;
        if self.pods.get(uid).is_some_and(may_land_on_cordoned_node) {
            self.may_return_until = now + REPLACEMENT_PATIENCE;
        }
    }

    /// Moves with the times: a pod that has been missing for long may never come.
    pub fn advance(&mut self, now: Duration) {
        let shortfall = self.shortfall();
        if shortfall <= self.tolerated {
            self.tolerated = shortfall;
            self.replaced = self.departures;
        }
        if self.departures == 0 && self.new_pods.is_empty() {
            // What heals before its turn has to be healthy afterwards too.
            self.unready_before = self.unready_before.min(shortfall);
        }
        let mut terminating = self.pods.values().filter(|pod| pod.is_terminating()).peekable();
        let is_stopping = terminating.peek().is_some();
        if terminating.any(may_land_on_cordoned_node) {
            self.may_return_until = now + REPLACEMENT_PATIENCE;
        }
        let live = self.live().count();
        if live >= self.desired || is_stopping {
            self.complete_at = now;
        }
        let is_past_patience = now >= self.complete_at + REPLACEMENT_PATIENCE;
        match self.controller {
            Controller::RunOnce if is_past_patience => self.desired = live,
            Controller::Job if now >= self.complete_at + JOB_PATIENCE => self.desired = live,
            Controller::Operator if self.is_per_node && (is_past_patience || self.is_overdue) => {
                self.is_overdue = true;
                self.desired = live;
            }
            Controller::Operator => self.is_overdue = is_past_patience,
            _ => {}
        }
    }

    /// Takes in the workload as the server gave it, or `None` if it is gone.
    pub fn apply_reading(&mut self, workload: Option<Box<Workload>>) {
        let Some(workload) = workload else {
            self.controller = Controller::RunOnce;
            self.reading = Reading::Unavailable;
            self.lost = None;
            return;
        };
        if let Some(replicas) = workload.spec.replicas {
            let desired = replicas.try_into().unwrap_or_default();
            // Pods that only seemed to be missing are no licence for others to be.
            self.tolerated = self.tolerated.saturating_sub(self.desired.saturating_sub(desired));
            self.desired = desired;
        }
        // A workload that is scaled down or rolled out deletes its own pods.
        let is_steady = self.steady_generation == Some(workload.metadata.generation);
        self.lost =
            self.lost.take().filter(|_| is_steady).map(|lost| LostPod { is_checked: true, ..lost });
        self.departures_when_read = self.departures;
        self.reading = Reading::Read(workload);
    }

    /// Takes in that the workload may not be read, so only its pods tell how many it should have.
    pub fn apply_refused_reading(&mut self) {
        if matches!(self.controller, Controller::Replicated(_)) {
            self.controller = Controller::Operator;
        }
        self.reading = Reading::Unavailable;
        self.lost = None;
    }
}

fn may_land_on_cordoned_node(pod: &Pod) -> bool {
    pod.metadata.controller().is_some() && tolerates_cordon(&pod.spec.tolerations)
}

fn is_named_after_its_node(pod: &Pod) -> bool {
    pod.node_name().is_some_and(|node| {
        pod.name().ends_with(&format!("-{node}"))
            || pod.labels().iter().any(|(_, value)| value == node)
    })
}
