//! The keys of the annotations and the taint that steer the autoscaler's scale-down.

pub(super) const DAEMONSET_POD: &str = "cluster-autoscaler.kubernetes.io/daemonset-pod";
pub(super) const LOCAL_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
pub(super) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub(super) const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
