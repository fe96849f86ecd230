//! Starting a surge for somebody's eviction, and ending it if they do not come back.

use std::time::{Duration, SystemTime};

use compact_str::CompactString as Str;
use serde_json::json;

use super::{EvictionGuard, since};
use crate::{
    Snapshot, Timestamp,
    apimachinery::write::Write,
    codes,
    placement::{Consent, objections},
    snapshot::{Metadata, Pod, Workload},
    undo::{
        intent::{EVICTION, Intent},
        operation::Operation,
        record::Records,
    },
};

/// When the webhook gave up on a replacement for this pod.
const GAVE_UP: &str = "poolwright/surge-gave-up";
/// kubectl, the autoscaler and Karpenter all try again within ten seconds.
const EVICTOR_SILENCE: Duration = Duration::from_secs(15);

/// A surge that is to be started.
#[derive(Debug)]
pub struct Surge {
    /// The pod to release, as it was last seen.
    pub pod: Pod,
    /// What to tell the evictor.
    pub reason: String,
    operation: Operation,
    deployment_uid: Str,
}

impl Surge {
    pub(super) fn new(pod: &Pod, deployment: &Workload, reason: String, now: SystemTime) -> Self {
        let intent = Intent::Eviction { pod: pod.metadata.full_name() };
        let operation = Operation::new(&Snapshot::default(), &intent, now);
        Self {
            pod: pod.clone(),
            reason,
            operation,
            deployment_uid: deployment.metadata.uid.clone(),
        }
    }

    /// The write that releases the pod as it is now, unless another replica has come first.
    pub fn release(&self, pod: &Pod) -> Option<Write> {
        (pod.metadata.uid == self.pod.metadata.uid && pod.is_live() && pod.released_by().is_none())
            .then(|| self.operation.release(pod, &self.deployment_uid))
    }
}

/// How to end a surge whose evictor has gone away.
#[derive(Debug)]
pub enum SurgeEnding {
    /// Evict this pod, as was asked: its replacement is available.
    Finish(Metadata),
    /// Give the pod back to its ReplicaSet.
    Cancel {
        /// The pod.
        pod: Metadata,
        /// The operation that has released it.
        id: String,
        /// Why.
        message: String,
        /// What to write first, so that an evictor that is merely slow is not held a second time.
        mark: Option<Write>,
    },
}

impl EvictionGuard {
    /// The webhook's surges that nobody else is going to end. `was_refused` tells whether a try at
    /// finishing one has failed.
    pub fn abandoned(
        &self,
        now: SystemTime,
        was_refused: &dyn Fn(&Metadata) -> bool,
    ) -> Vec<SurgeEnding> {
        let pods = self.cluster.pods.iter().filter(|pod| pod.metadata.controller().is_none());
        pods.filter_map(|pod| self.ending(pod, now, was_refused)).collect()
    }

    fn ending(
        &self,
        pod: &Pod,
        now: SystemTime,
        was_refused: &dyn Fn(&Metadata) -> bool,
    ) -> Option<SurgeEnding> {
        let id =
            pod.released_by().filter(|id| id.starts_with(EVICTION) && !pod.is_terminating())?;
        let (waited, silence) = (self.waited(pod, now), EVICTOR_SILENCE.min(self.max_wait / 2));
        let cancel = |message, mark| {
            Some(SurgeEnding::Cancel { pod: pod.metadata.clone(), id: id.into(), message, mark })
        };
        // A Deployment that is gone takes the pod with it.
        let deployment = self.deployment_of(pod).filter(|_| waited >= silence)?;
        let covered = self.covered_since(pod, deployment, now);
        let is_spare = covered.is_some_and(|at| since(at, now) >= silence)
            || pod.is_finished()
            || deployment.desired_replicas() == 0;
        let objections = objections(pod, Consent::default(), now.into());
        let would_lose = objections.iter().any(|it| it.code != codes::BARE_POD);
        let is_overdue = waited >= self.max_wait.saturating_add(silence);
        if is_spare && would_lose && !self.is_on_leaving_node(pod) {
            cancel("nobody wants its node empty, and evicting it would lose something".into(), None)
        } else if is_spare && !(is_overdue && was_refused(&pod.metadata)) {
            Some(SurgeEnding::Finish(pod.metadata.clone()))
        } else if is_overdue && (is_spare || covered.is_none()) {
            let annotations = json!({ GAVE_UP: Timestamp::from(now) });
            let mark =
                json!({ "metadata": { "uid": pod.metadata.uid, "annotations": annotations } });
            cancel(self.overdue(&pod.owner().to_string()), Some(Write::Patch(mark)))
        } else {
            None
        }
    }

    /// How long ago the pod was released. That counts as for ever if its record cannot be read.
    pub(super) fn waited(&self, pod: &Pod, now: SystemTime) -> Duration {
        let records = Records::of(&pod.metadata);
        let at = pod.released_by().and_then(|id| u64::try_from(records.get(id)?.at).ok());
        since(SystemTime::UNIX_EPOCH, now).saturating_sub(Duration::from_millis(at.unwrap_or(0)))
    }

    pub(super) fn has_just_given_up(&self, pod: &Pod, now: SystemTime) -> bool {
        let at = pod.metadata.annotations.get(GAVE_UP).and_then(|it| it.parse::<Timestamp>().ok());
        let lasts = self.max_wait.saturating_mul(2).max(EVICTOR_SILENCE);
        at.is_some_and(|at| since(at.to_system_time(), now) < lasts)
    }
}
