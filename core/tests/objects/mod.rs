//! Small clusters to ask questions of.
#![allow(dead_code, reason = "each test file uses only some of these")]

use poolwright_core::{Finding, Snapshot};
pub use serde_json::{Value, json};

#[path = "../../../tests/harness/src/fixtures.rs"]
mod fixtures;
pub use fixtures::*;

pub fn snapshot(objects: impl IntoIterator<Item = Value>) -> Snapshot {
    Value::from_iter(objects).to_string().parse().unwrap()
}

pub fn request<T: serde::de::DeserializeOwned>(fields: Value) -> T {
    serde_json::from_value(fields).unwrap()
}

/// A Deployment, its ReplicaSet and its Ready pods on one node, each pod changed by `template`.
pub fn running(name: &str, replicas: usize, node: &str, template: &Value) -> Vec<Value> {
    let owner = |kind, name| json!({ "ownerReferences": [{ "apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true }] });
    let (set, deployment) =
        (format!("{name}-1"), deployment(name, replicas).with_template(template.clone()));
    let replica_set = json!({ "kind": "ReplicaSet", "metadata": owner("Deployment", name).with(json!({ "name": set })) });
    let metadata = owner("ReplicaSet", &set);
    let pods = (0..replicas).map(|index| {
        pod(name).with(template.clone()).with(json!({
            "metadata": metadata.clone().with(json!({ "name": format!("{name}-{index}") })),
            "spec": { "nodeName": node },
            "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] },
        }))
    });
    pods.chain([deployment.clone().with(replica_set), deployment]).collect()
}

/// A pod template whose one container asks for this.
pub fn asking(requests: Value) -> Value {
    json!({ "spec": { "containers": [{ "name": "main", "resources": { "requests": requests } }] } })
}

/// Each finding as `severity code`.
pub fn codes(findings: &[Finding]) -> Vec<String> {
    findings
        .iter()
        .map(|it| format!("{} {}", json!(it.severity).as_str().unwrap(), it.code))
        .collect()
}
