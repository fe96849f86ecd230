//! The pods of one workload, and whether it can spare another.

use std::{collections::BTreeMap, time::Duration};

use compact_str::CompactString as Str;

use crate::{
    placement::tolerates_cordon,
    snapshot::{Kind, Pod},
};

/// How often to ask a workload that is short of pods how many it wants by now.
pub(super) const RECOUNT_EVERY: Duration = Duration::from_secs(5);
/// How long to wait for a replacement that nothing promises.
const REPLACEMENT_PATIENCE: Duration = Duration::from_secs(10);

/// A pod's owner, as far as the pod alone tells.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub(super) namespace: Str,
    pub(super) kind: Str,
    pub(super) name: Str,
}

impl Key {
    pub(super) fn of(pod: &Pod) -> Self {
        let owner = pod.owner();
        Self { namespace: owner.namespace.into(), kind: owner.kind.into(), name: owner.name.into() }
    }

    /// Its namespace and name.
    pub fn place(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    /// Its kind, if that has a `spec.replicas`.
    pub(super) fn counted_kind(&self) -> Option<Kind> {
        use Kind::*;
        Kind::find("", &self.kind).filter(|kind| {
            matches!(kind, Deployment | ReplicaSet | StatefulSet | ReplicationController)
        })
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// How to tell whether a pod that is missing is still wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Count {
    /// The workload can be asked.
    Stated,
    /// It cannot, so a pod that runs for ever is taken to be wanted for ever.
    #[default]
    Unstated,
    /// Its pods run to an end, or it is gone, so it may never be replaced.
    Unpromised,
}

#[derive(Debug, Default)]
pub(super) struct Replicas {
    /// By UID, wherever they run.
    pub pods: BTreeMap<Str, Pod>,
    /// How many there should be.
    pub wanted: usize,
    /// How many were down before the drain began, and so are not waited for.
    pub tolerated: usize,
    /// Until then those are waited for after all, as they may only be starting.
    pub tolerated_from: Duration,
    pub count: Count,
    /// How many pods have turned up on nodes that were already cordoned.
    pub arrivals: usize,
    /// When a pod was last on its way out, or the workload last asked.
    busy_at: Duration,
    /// Until when a replacement that has no node yet is expected back on the pools.
    expected_until: Duration,
}

impl Replicas {
    /// A workload that is first met through this pod.
    pub fn new(key: &Key, pod: &Pod) -> Self {
        let is_run_once = matches!(pod.spec.restart_policy.as_str(), "Never" | "OnFailure");
        let count = match key.counted_kind() {
            Some(_) => Count::Stated,
            None if is_run_once || pod.metadata.controller().is_none() => Count::Unpromised,
            None => Count::Unstated,
        };
        Self { count, ..Self::default() }
    }

    pub fn live(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().filter(|pod| !pod.is_finished() && !pod.is_terminating())
    }

    /// How many replicas are missing or not Ready.
    pub fn shortfall(&self) -> usize {
        let ready = self.live().filter(|pod| pod.is_ready()).count();
        self.wanted.max(self.live().count()) - ready
    }

    /// Whether every pod that we took away has a Ready replacement.
    pub fn is_whole(&self, now: Duration) -> bool {
        self.shortfall() <= if now < self.tolerated_from { 0 } else { self.tolerated }
    }

    /// Whether a replacement that tolerates the cordon may be about to land on the pools.
    pub fn may_return(&self, now: Duration) -> bool {
        now < self.expected_until
            && self.live().filter(|pod| !pod.node_name.is_empty()).count() < self.wanted
    }

    pub fn note_eviction(&mut self, uid: &str, now: Duration) {
        (self.wanted, self.busy_at) = (self.wanted.max(self.live().count()), now);
        if self.pods.get(uid).is_some_and(is_replaced_anywhere) {
            self.expected_until = now + REPLACEMENT_PATIENCE;
        }
    }

    /// Moves with the times, and says whether to ask the workload for its replicas again: a pod
    /// that is missing may not be wanted any more.
    pub fn refresh(&mut self, now: Duration) -> bool {
        self.tolerated = self.tolerated.min(self.shortfall());
        if self.pods.values().any(|pod| pod.is_terminating() && is_replaced_anywhere(pod)) {
            self.expected_until = now + REPLACEMENT_PATIENCE;
        }
        let live = self.live().count();
        let is_stopping = self.pods.values().any(Pod::is_terminating);
        if live >= self.wanted || self.count == Count::Unpromised && is_stopping {
            self.busy_at = now;
        }
        let waited = now.saturating_sub(self.busy_at);
        if self.count == Count::Stated && waited >= RECOUNT_EVERY {
            self.busy_at = now;
            return true;
        }
        if self.count == Count::Unpromised && waited >= REPLACEMENT_PATIENCE {
            self.wanted = live;
        }
        false
    }
}

fn is_replaced_anywhere(pod: &Pod) -> bool {
    pod.metadata.controller().is_some() && tolerates_cordon(&pod.spec.tolerations)
}
