//! The command line against a real control plane. `tests/run` installs one and runs these.
#![allow(clippy::unwrap_used, clippy::panic)]

mod annotator;
mod apply;
mod brake;
mod chart;
mod churn;
mod codes;
mod company;
mod controllers;
mod cordon;
mod credentials;
mod drain;
mod faults;
mod fleet;
mod guides;
mod karpenter;
mod kubeconfigs;
mod meter;
mod migrate;
mod nodes;
mod operation_log;
mod operators;
mod optimize;
mod output;
#[cfg(unix)]
mod prompt;
mod proposal;
mod quorum;
mod reserve;
mod resizer;
mod rollback;
mod scalers;
mod scheduler;
mod scheduler_volumes;
mod snapshot;
mod stand_ins;
mod surge;
mod turns;
mod undo_priorities;
mod usage;
mod webhooks;
mod what_if;
mod work;

use poolwright_harness::{
    ControlPlane, Program,
    fixtures::{POOL_LABEL, mixed_workloads, pool},
    wait_until,
};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_poolwright");

/// A command line, aimed at a control plane.
fn on(plane: &ControlPlane, line: &str) -> Program {
    poolwright_harness::poolwright!(line).on(plane.kubeconfig())
}

/// Runs `objects` on two nodes of the pool `old`, and then adds two of the pool `new`.
fn two_pools(plane: &ControlPlane, objects: impl IntoIterator<Item = Value>) {
    plane.create_all(pool("old", 2));
    plane.create_all(objects);
    plane.settle();
    wait_until("Jobs and bare pods have their nodes too", || {
        plane.list("/apis/batch/v1/jobs").iter().all(|job| job["status"]["active"] == 1)
            && plane.list("/api/v1/pods?fieldSelector=spec.nodeName%3D").is_empty()
    });
    plane.create_all(pool("new", 2));
}

/// Runs the 54 pods of `mixed_workloads` on six nodes of the pool `old`.
fn mixed_cluster(plane: &ControlPlane) {
    plane.create_all(pool("old", 6).chain(mixed_workloads()));
    plane.settle();
}

/// The objects of an answer's findings that have this code.
fn found<'a>(answer: &'a Value, code: &str) -> Vec<&'a str> {
    let findings = answer.get("error").unwrap_or(answer)["findings"].as_array().unwrap();
    let matching = findings.iter().filter(|finding| finding["code"] == code);
    matching.map(|finding| finding["object"].as_str().unwrap_or_default()).collect()
}

/// The URL of a pod.
fn path_of(pod: &Value) -> String {
    let field = |key: &str| pod["metadata"][key].as_str().unwrap();
    format!("/api/v1/namespaces/{}/pods/{}", field("namespace"), field("name"))
}

/// Sets a label on every node of a pool, such as one that the kubelets obey. Null removes it.
fn label_pool(plane: &ControlPlane, pool: &str, label: &str, value: impl Into<Value>) {
    let patch = json!({ "metadata": { "labels": { label: value.into() } } });
    for node in plane.list(&format!("/api/v1/nodes?labelSelector={POOL_LABEL}%3D{pool}")) {
        plane.patch(
            &format!("/api/v1/nodes/{}", node["metadata"]["name"].as_str().unwrap()),
            patch.clone(),
        );
    }
}

/// Sets a running pod's Ready condition, as its probe would.
fn set_ready(plane: &ControlPlane, pod: &Value, is_ready: bool) {
    let status = if is_ready { "True" } else { "False" };
    let condition = json!({ "type": "Ready", "status": status, "lastTransitionTime": pod["metadata"]["creationTimestamp"] });
    plane.patch(
        &format!("{}/status", path_of(pod)),
        json!({ "status": { "conditions": [condition] } }),
    );
}

/// How many rounds or cases to run: a few, unless the variable asks for more.
fn how_many(variable: &str, few: u64) -> u64 {
    std::env::var(variable).map_or(few, |count| count.parse().unwrap())
}
