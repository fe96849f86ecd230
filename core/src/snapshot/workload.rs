//! What owns, scales and protects pods.

use std::sync::Arc;

use compact_str::CompactString as Str;
use serde::{Deserialize, Deserializer, Serialize};

use super::{ConditionStatus, Metadata, Pod, PodSpec, job::PodFailurePolicy, lean::lean};
use crate::{Labels, Selector};

lean! {
    /// A Deployment, ReplicaSet, StatefulSet, DaemonSet, Job or ReplicationController.
    pub struct Workload {
        metadata: Metadata,
        spec: WorkloadSpec,
        status: WorkloadStatus,
    }

    pub(crate) struct WorkloadSpec {
        replicas: Option<i32>,
        paused: bool,
        min_ready_seconds: u32,
        strategy: Strategy,
        update_strategy: UpdateStrategy,
        template: PodTemplate,
        parallelism: Option<i32>,
        backoff_limit: Option<i32>,
        backoff_limit_per_index: Option<i32>,
        pod_failure_policy: PodFailurePolicy,
    }

    pub(crate) struct Strategy {
        r#type: Str,
        rolling_update: RollingUpdate,
    }

    /// A StatefulSet's.
    pub(crate) struct UpdateStrategy {
        r#type: Str,
        rolling_update: RollingUpdate,
    }

    pub(crate) struct RollingUpdate {
        partition: u32,
        max_surge: Option<CountOrPercent>,
    }

    pub(crate) struct PodTemplate {
        metadata: Metadata,
        spec: Arc<PodSpec>,
    }

    pub(crate) struct WorkloadStatus {
        observed_generation: i64,
        /// No answer reads these three, but saved snapshots keep them.
        replicas: i32,
        updated_replicas: i32,
        available_replicas: i32,
        /// The revision of a StatefulSet's template.
        update_revision: Str,
        /// How many pods of a Job have failed.
        failed: i32,
        /// Only the one that says that a Job has ended.
        #[serde(deserialize_with = "ending")]
        conditions: Box<[ConditionStatus]>,
    }

    pub(crate) struct CronJob {
        metadata: Metadata,
        spec: CronJobSpec,
    }

    pub(crate) struct CronJobSpec {
        job_template: JobTemplate,
    }

    pub(crate) struct JobTemplate {
        spec: WorkloadSpec,
    }

    /// A PodDisruptionBudget.
    pub struct Budget {
        metadata: Metadata,
        spec: BudgetSpec,
        status: BudgetStatus,
    }

    pub(crate) struct BudgetSpec {
        selector: Option<Selector>,
        min_available: Option<CountOrPercent>,
        max_unavailable: Option<CountOrPercent>,
        unhealthy_pod_eviction_policy: Str,
    }

    pub(crate) struct BudgetStatus {
        /// Zero on a manifest that no controller has looked at.
        observed_generation: i64,
        disruptions_allowed: i32,
        current_healthy: i32,
        desired_healthy: i32,
        expected_pods: i32,
        /// Those whose eviction was allowed, but which the controller has not seen go.
        disrupted_pods: Labels,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a whole number or a percentage")]
pub(crate) enum CountOrPercent {
    Count(i32),
    Percent(Str),
}

impl CountOrPercent {
    /// The count out of `total`, rounded up as the disruption controller does.
    pub fn out_of(&self, total: i32) -> Option<i64> {
        match self {
            Self::Count(count) => Some((*count).into()),
            Self::Percent(text) => {
                let percent: i32 = text.strip_suffix('%')?.parse().ok()?;
                Some((i64::from(percent) * i64::from(total) + 99).div_euclid(100))
            }
        }
    }
}

fn ending<'de, D: Deserializer<'de>>(input: D) -> Result<Box<[ConditionStatus]>, D::Error> {
    super::short_list::only(input, |it: &ConditionStatus| {
        matches!(&*it.r#type, "Complete" | "Failed") && it.is_true()
    })
}

impl Workload {
    /// Whether this Job has succeeded, or has failed for good.
    pub(crate) fn has_ended(&self) -> bool {
        !self.status.conditions.is_empty()
    }

    pub(crate) fn desired_replicas(&self) -> usize {
        self.spec.replicas.unwrap_or(1).try_into().unwrap_or_default()
    }

    /// Whether a Deployment's strategy lets it run a pod more than its replicas, as in a rollout.
    pub(crate) fn allows_surge(&self) -> bool {
        let Strategy { r#type, rolling_update } = &self.spec.strategy;
        let replicas = self.spec.replicas.unwrap_or(1).max(1);
        r#type != "Recreate"
            && rolling_update.max_surge.as_ref().is_none_or(|most| most.out_of(replicas) > Some(0))
    }

    /// Whether evicting `pod`, as one of so many pods of this Job, would fail the Job for good.
    pub(crate) fn fails_if_evicted(&self, pod: &Pod, evictions: usize) -> bool {
        match self.spec.pod_failure_policy.action_on_eviction() {
            "Ignore" => return false,
            "FailJob" | "FailIndex" => return true,
            _ => {}
        }
        if let Some(limit) = self.spec.backoff_limit_per_index {
            let failures =
                pod.metadata.annotations.get("batch.kubernetes.io/job-index-failure-count");
            if failures.and_then(|count| count.parse().ok()).unwrap_or(0) >= limit {
                return true;
            }
        }
        let default = if self.spec.backoff_limit_per_index.is_some() { i32::MAX } else { 6 };
        let retries_left =
            i64::from(self.spec.backoff_limit.unwrap_or(default)) - i64::from(self.status.failed);
        evictions as i64 > retries_left
    }
}

impl Budget {
    /// Whether an operator looks after this budget, or after this pod under it. Operators hold
    /// budgets shut on purpose, and open them when a pod has been made safe to move.
    pub(crate) fn is_operators(&self, pod: &Pod) -> bool {
        pod.is_operators()
            || self.metadata.owner_references.iter().any(|owner| owner.known_kind().is_none())
    }

    /// A missing selector covers no pod, and an empty one every pod in the namespace.
    pub(crate) fn covers(&self, pod: &Pod) -> bool {
        self.metadata.namespace == pod.metadata.namespace
            && self.spec.selector.as_ref().is_some_and(|s| s.matches(&pod.metadata.labels))
    }

    /// Whether the disruption controller has yet to see its latest spec.
    pub(crate) fn is_stale(&self) -> bool {
        self.status.observed_generation < self.metadata.generation
    }

    /// Its rule as written, such as `minAvailable: 1`.
    pub(crate) fn rule(&self) -> String {
        let (name, amount) = match (&self.spec.max_unavailable, &self.spec.min_available) {
            (Some(amount), _) => ("maxUnavailable", amount),
            (_, Some(amount)) => ("minAvailable", amount),
            _ => return "neither minAvailable nor maxUnavailable".into(),
        };
        match amount {
            CountOrPercent::Count(count) => format!("{name}: {count}"),
            CountOrPercent::Percent(percent) => format!("{name}: {percent}"),
        }
    }

    pub(crate) fn desired_of(&self, expected: i64) -> Option<i64> {
        let total = i32::try_from(expected).ok()?;
        match &self.spec.max_unavailable {
            Some(most) => Some((expected - most.out_of(total)?).max(0)),
            None => self.spec.min_available.as_ref()?.out_of(total),
        }
    }
}
