//! Pods that do a piece of work and then end, so that an eviction loses what they have done.

use super::{Pod, operators::Operator, protection::SAFE_TO_EVICT};

/// The annotator puts this beside a `safe-to-evict` that it has added.
const ADDED_SAFE_TO_EVICT: &str = "poolwright/added-safe-to-evict";
const DESCHEDULER_EVICT: &str = "descheduler.alpha.kubernetes.io/evict";
/// The kind of object for which KubeRay made a pod's cluster.
const RAY_ORIGIN: &str = "ray.io/originated-from-crd";

impl Pod {
    /// Whether it ends by itself, as a Job's pod, a workflow's step or a Spark driver does.
    /// Operators that move their pods on a cue, as KubeVirt does, never let theirs restart either,
    /// but those do not end.
    pub(crate) fn runs_to_completion(&self) -> bool {
        match self.labels().get(RAY_ORIGIN) {
            _ if self.is_jobs() => true,
            Some("RayJob") => true,
            Some("RayService") => false,
            _ if self.metadata.annotations.get(SAFE_TO_EVICT) == Some("on-completion") => true,
            _ => {
                matches!(&*self.spec.restart_policy, "Never" | "OnFailure")
                    && Operator::controlling(self).is_none()
            }
        }
    }

    /// The same, for the workers of a job's Ray cluster too, of which only the head may tell.
    /// `others` must include the pods that have the same controller.
    pub(crate) fn runs_to_completion_among<'p>(
        &self,
        others: impl IntoIterator<Item = &'p Pod>,
    ) -> bool {
        let controller = self.metadata.controller();
        let is_jobs_head = |other: &Pod| {
            other.metadata.controller() == controller
                && other.labels().get(RAY_ORIGIN) == Some("RayJob")
        };
        self.runs_to_completion()
            || controller.is_some_and(|it| it.kind == "RayCluster")
                && others.into_iter().any(is_jobs_head)
    }

    /// Whether it is a lasting member of a StatefulSet or of an operator's group, which may need a
    /// quorum.
    pub(crate) fn is_group_member(&self) -> bool {
        let is_sets = self.metadata.controller().is_some_and(|it| it.kind == "StatefulSet");
        (is_sets || self.is_operators() && !self.is_daemon()) && !self.runs_to_completion()
    }

    /// Whether it is the head of a Ray cluster, which its workers cannot stand in for.
    pub(crate) fn is_ray_head(&self) -> bool {
        self.labels().get("ray.io/node-type") == Some("head")
    }

    /// Whether its author says that an eviction does no harm.
    pub(crate) fn may_be_evicted(&self) -> bool {
        let annotation = |key| self.metadata.annotations.get(key);
        annotation(SAFE_TO_EVICT) == Some("true") && annotation(ADDED_SAFE_TO_EVICT).is_none()
            || annotation(DESCHEDULER_EVICT).is_some_and(|value| value != "false")
    }
}
