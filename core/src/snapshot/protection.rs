//! Annotations by which a pod or a node asks not to be disturbed.

use crate::{
    Timestamp, parse_duration,
    snapshot::{Node, Pod},
};

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub(crate) const SAFE_TO_EVICT_LOCAL_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
pub(crate) const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

impl Pod {
    /// The value of `karpenter.sh/do-not-disrupt`, if it protects the pod at `now`.
    pub(crate) fn karpenter_protection(&self, now: &dyn Fn() -> Timestamp) -> Option<&str> {
        let value = self.metadata.annotations.get(DO_NOT_DISRUPT)?;
        let is_young = || {
            let Ok(period) = parse_duration(value) else { return false };
            let age = |start: Timestamp| now().unix_seconds() - start.unix_seconds();
            !period.is_zero()
                && self.status.start_time.is_none_or(|at| (age(at) as f64) < period.as_secs_f64())
        };
        let is_over = self.is_finished() || self.is_terminating();
        (!is_over && (value == "true" || is_young())).then_some(value)
    }
}

impl Node {
    /// Whether somebody has cordoned it, or a scaler is removing it.
    pub(crate) fn is_being_emptied(&self) -> bool {
        let is_removal =
            |key: &str| key == "ToBeDeletedByClusterAutoscaler" || key == super::DISRUPTED;
        self.is_unschedulable()
            || self.metadata.deletion_timestamp.is_some()
            || self.spec.taints.iter().any(|taint| is_removal(&taint.key))
    }

    pub(crate) fn has_karpenter_protection(&self) -> bool {
        self.metadata.annotations.get(DO_NOT_DISRUPT) == Some("true")
    }
}
