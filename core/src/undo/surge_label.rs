//! The record of a Deployment's extra replica. It is a label, because the Deployment controller
//! copies annotations to the ReplicaSet for good, and a rollback copies them back.

use serde_json::{Map, Value, json};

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

/// A patch that adds the extra replica, and its record.
pub(super) fn raise(deployment: &Workload, id: &str, at: i64) -> Value {
    let mut patch = clear(deployment);
    patch["metadata"]["labels"][[PREFIX, id].concat()] = format!("{VERSION}{at}").into();
    patch["spec"] = json!({ "replicas": 2 });
    patch
}

/// A patch that removes the record, and the extra replica unless somebody has scaled it since.
pub(crate) fn lower(deployment: &Workload) -> Value {
    let mut patch = clear(deployment);
    if deployment.spec.replicas == Some(2) {
        patch["spec"] = json!({ "replicas": 1 });
    }
    patch
}

fn clear(deployment: &Workload) -> Value {
    let labels =
        Map::from_iter(read(deployment).map(|(id, _)| ([PREFIX, id].concat(), Value::Null)));
    json!({ "metadata": { "labels": labels, "resourceVersion": deployment.metadata.resource_version() } })
}
