//! The record of a surge that scaled a Deployment to two replicas. Clusters may still hold these
//! labels, so they can be undone, but a surge now [releases](super::release) the pod instead.

use serde_json::{Value, json};

use crate::snapshot::Workload;

const PREFIX: &str = "poolwright/surge.";
/// Marks a HorizontalPodAutoscaler that holds a record, so that `undo` can list those alone.
pub const AUTOSCALER_LABEL: &str = "poolwright/surge-autoscaler";
const VERSION: &str = "v1.";

/// The operation that scaled a Deployment from one replica to two, and when.
pub(crate) fn read(deployment: &Workload) -> Option<(&str, i64)> {
    deployment.metadata.labels.iter().find_map(|(key, value)| {
        Some((key.strip_prefix(PREFIX)?, value.strip_prefix(VERSION)?.parse().ok()?))
    })
}

/// A patch that removes the record, and the extra replica unless somebody has scaled it since.
pub(super) fn lower(deployment: &Workload, id: &str) -> Value {
    let version = deployment.metadata.resource_version();
    let labels = json!({ [PREFIX, id].concat(): null });
    let mut patch = json!({ "metadata": { "labels": labels, "resourceVersion": version } });
    if deployment.spec.replicas == Some(2) {
        patch["spec"] = json!({ "replicas": 1 });
    }
    patch
}
