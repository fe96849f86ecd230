//! What the eviction webhook answers, and what becomes of the surges that it has started.
//!
//! All that a surge needs to be seen through is on the released pod, so any replica can answer for
//! it, and a process that starts afresh finds it.

pub(crate) mod cache;
mod config;
mod surges;

use std::time::{Duration, SystemTime};

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

pub use self::{
    config::EvictionWebhookConfig,
    surges::{Surge, SurgeEnding},
};
use crate::{
    Result, Snapshot, format_duration,
    migration::surge::obstacle,
    snapshot::{Kind, Metadata, Pod, Workload, find, in_namespace},
};

/// Set to `false` on a namespace, a Deployment or a pod, as a label or an annotation.
const OPT_OUT: &str = "poolwright/surge";
/// For so long, a pod whose eviction was let through may be on its way out unseen.
const WATCH_LAG: Duration = Duration::from_secs(10);
/// The API server cuts a generated name's prefix to this length.
const LONGEST_PREFIX: usize = 58;

/// Somebody's request to evict a pod. It is no dry run.
#[derive(Clone, Copy, Debug)]
pub struct EvictionAttempt<'a> {
    /// The pod's namespace.
    pub namespace: &'a str,
    /// Its name.
    pub name: &'a str,
    /// The UID that it must have, if the evictor has given one.
    pub uid: Option<&'a str>,
    /// Whether it comes from a run, whose plan has already decided what is surged.
    pub is_planned: bool,
}

/// The answer to an [`EvictionAttempt`].
#[derive(Debug)]
pub enum Admission {
    /// Let it through.
    Allow,
    /// Let it through, though its Deployment will be down for this reason.
    CannotSurge(String),
    /// Release the pod, and have the evictor try again.
    Surge(Box<Surge>),
    /// Have the evictor try again, for this reason.
    Hold(String),
    /// Let it through, as the replacement has not come in time.
    GiveUp {
        /// The pod.
        pod: Box<Metadata>,
        /// What to say.
        message: String,
        /// Whether that has just been said.
        is_repeat: bool,
    },
}

/// One replica's view of the cluster, from which it answers.
#[derive(Debug)]
pub struct EvictionGuard {
    cluster: Snapshot,
    max_wait: Duration,
    /// When each pod's eviction was last let through, by its UID.
    let_through: FxHashMap<Str, SystemTime>,
}

impl EvictionGuard {
    /// One that knows nothing yet.
    pub fn new(config: &EvictionWebhookConfig) -> Result<Self> {
        let max_wait = config.longest_wait()?;
        Ok(Self { cluster: Snapshot::default(), max_wait, let_through: FxHashMap::default() })
    }

    /// Answers one eviction. What it does not know, it lets through.
    pub fn admit(&mut self, attempt: EvictionAttempt<'_>, now: SystemTime) -> Admission {
        self.let_through.retain(|_, at| since(*at, now) < WATCH_LAG);
        let pod = find(&self.cluster.pods, attempt.namespace, attempt.name);
        let Some(pod) = pod.filter(|it| attempt.uid.is_none_or(|uid| uid == it.metadata.uid))
        else {
            return Admission::Allow;
        };
        let admission = match self.deployment_of(pod) {
            Some(deployment) if !attempt.is_planned => self.judge(pod, deployment, now),
            _ => Admission::Allow,
        };
        if !matches!(admission, Admission::Surge(_) | Admission::Hold(_)) {
            self.let_through.insert(pod.metadata.uid.clone(), now);
        }
        admission
    }

    fn judge(&self, pod: &Pod, deployment: &Workload, now: SystemTime) -> Admission {
        let namespace = find(&self.cluster.namespaces, "", pod.namespace()).map(|it| &it.metadata);
        let mut owners = [&pod.metadata, &deployment.metadata].into_iter().chain(namespace);
        if owners.any(has_opted_out)
            || !needs_cover(pod, deployment)
            || self.covered_since(pod, deployment, now).is_some()
        {
            return Admission::Allow;
        }
        let name = deployment.metadata.describe(Kind::Deployment);
        if pod.released_by().is_some() {
            if self.waited(pod, now) < self.max_wait {
                return Admission::Hold(self.reason_to_wait(&name));
            }
            return Admission::GiveUp {
                pod: pod.metadata.clone().into(),
                message: format!("{}, so its eviction is let through", self.overdue(&name)),
                is_repeat: self.let_through.contains_key(&pod.metadata.uid),
            };
        }
        match obstacle(&self.cluster, deployment, pod) {
            Some(cause) => Admission::CannotSurge(format!("{name} will be down: {cause}")),
            None if self.has_just_given_up(pod, now) => {
                Admission::CannotSurge(format!("{name} will be down: its last surge has failed"))
            }
            None => Admission::Surge(
                Surge::new(pod, deployment, self.reason_to_wait(&name), now).into(),
            ),
        }
    }

    fn deployment_of(&self, pod: &Pod) -> Option<&Workload> {
        find(self.cluster.workloads(Kind::Deployment), pod.namespace(), pod.owner().name)
    }

    /// Since when another pod has been available that will outlast this one, if there is one.
    fn covered_since(
        &self,
        pod: &Pod,
        deployment: &Workload,
        now: SystemTime,
    ) -> Option<SystemTime> {
        // A drain asks for all its pods at once, and different replicas may answer. They agree that
        // the first by name is the one to keep.
        let is_kept_instead = |other: &Pod| {
            pod.released_by().is_some() || self.is_on_leaving_node(pod) && other.name() < pod.name()
        };
        let stays = |other: &&Pod| {
            other.is_live()
                && other.released_by().is_none()
                && self
                    .let_through
                    .get(&other.metadata.uid)
                    .is_none_or(|at| since(*at, now) >= WATCH_LAG)
                && (!self.is_on_leaving_node(other) || is_kept_instead(other))
        };
        let min_ready = Duration::from_secs(deployment.spec.min_ready_seconds.into());
        let available_since = |other: &Pod| {
            let ready = other.ready_since().unwrap_or_default().to_system_time();
            // A kubelet's clock may be ahead of ours.
            let is_available = min_ready.is_zero() || since(ready, now) >= min_ready;
            (other.is_ready() && is_available).then(|| ready + min_ready)
        };
        self.siblings(pod).filter(stays).filter_map(available_since).min()
    }

    /// The other pods of a pod's Deployment, whose names all begin with its name.
    fn siblings<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a Pod> {
        let owner = pod.owner();
        let prefix = &owner.name[..owner.name.floor_char_boundary(LONGEST_PREFIX)];
        let pods = in_namespace(&self.cluster.pods, owner.namespace);
        let named = pods[pods.partition_point(|it| it.name() < prefix)..].iter();
        let named = named.take_while(move |it| it.name().starts_with(prefix));
        named.filter(move |it| it.owner() == owner && it.name() != pod.name())
    }

    fn is_on_leaving_node(&self, pod: &Pod) -> bool {
        self.cluster.node(&pod.node_name).is_some()
    }

    fn reason_to_wait(&self, deployment: &str) -> String {
        format!(
            "this is the last available pod of {deployment}, so its replacement is started first; \
             the eviction is let through once that is available, or within {}",
            format_duration(self.max_wait)
        )
    }

    fn overdue(&self, deployment: &str) -> String {
        let max_wait = format_duration(self.max_wait);
        format!("gave up on a replacement for {deployment} after max_wait, {max_wait}")
    }
}

/// Whether anybody would miss the pod.
fn needs_cover(pod: &Pod, deployment: &Workload) -> bool {
    pod.is_live()
        && pod.is_ready()
        && deployment.desired_replicas() > 0
        && deployment.metadata.deletion_timestamp.is_none()
}

fn has_opted_out(metadata: &Metadata) -> bool {
    [&metadata.labels, &metadata.annotations].iter().any(|it| it.get(OPT_OUT) == Some("false"))
}

fn since(earlier: SystemTime, now: SystemTime) -> Duration {
    now.duration_since(earlier).unwrap_or_default()
}
