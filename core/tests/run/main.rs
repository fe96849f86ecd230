//! Each decision of a migration's `Run`, against a cluster that the test simulates.
#![allow(clippy::unwrap_used, clippy::panic)]

mod brake;
mod cluster;
mod consent;
mod drains;
mod harms;
mod network;
#[path = "../objects/mod.rs"]
mod objects;
mod pacing;
mod reserve;
mod roll;
mod rollback;
mod surge;
mod unreliable;

use objects::*;

/// A Deployment on `old-0`, whose pods ask for next to nothing.
fn app(name: &str, replicas: usize) -> Vec<Value> {
    app_like(name, replicas, json!({}))
}

fn app_like(name: &str, replicas: usize, template: Value) -> Vec<Value> {
    let labels = json!({ "metadata": { "labels": { "pod-template-hash": "1" } } });
    running(name, replicas, "old-0", &asking(json!({ "cpu": "10m" })).with(labels).with(template))
}

fn spot(name: &str, pool: &str) -> Value {
    node(name, pool)
        .with(json!({ "metadata": { "labels": { "cloud.google.com/gke-spot": "true" } } }))
}

fn budgeted(name: &str, replicas: usize, max_unavailable: usize) -> Vec<Value> {
    [app(name, replicas), vec![budget(name, json!({ "maxUnavailable": max_unavailable }))]].concat()
}

fn owned_by(pods: Vec<Value>, api_version: &str, kind: &str, name: &str) -> Vec<Value> {
    let owner =
        json!({ "apiVersion": api_version, "kind": kind, "name": name, "controller": true });
    let pods = pods.into_iter().filter(|object| object["kind"] == "Pod");
    pods.map(|pod| pod.with(json!({ "metadata": { "ownerReferences": [owner] } }))).collect()
}

fn stateful(name: &str, replicas: usize) -> Vec<Value> {
    let set = deployment(name, replicas).with(json!({ "kind": "StatefulSet" }));
    [owned_by(app(name, replicas), "apps/v1", "StatefulSet", name), vec![set]].concat()
}

/// The same, with its first pod not Ready.
fn unready(mut objects: Vec<Value>) -> Vec<Value> {
    objects[0] = objects[0].clone().with(cluster::not_ready());
    objects
}

/// Eight budgeted Deployments of six replicas, and six of one.
fn mixed() -> Vec<Value> {
    let large = (0..8).flat_map(|index| budgeted(&format!("web{index}"), 6, 2));
    large.chain((0..6).flat_map(|index| app(&format!("solo{index}"), 1))).collect()
}
