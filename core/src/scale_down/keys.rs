//! The keys of the annotations and the taint that steer the autoscaler's scale-down.

pub(super) use crate::snapshot::protection::SAFE_TO_EVICT_LOCAL_VOLUMES as LOCAL_VOLUMES;

pub(super) const DAEMONSET_POD: &str = "cluster-autoscaler.kubernetes.io/daemonset-pod";
pub(super) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub(super) const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
