//! Requests by usage, scenarios, and what the optimizer makes of both.
#![allow(clippy::unwrap_used)]

#[path = "../objects/mod.rs"]
mod objects;
mod optimizer;
mod rightsize;
mod what_if;

use objects::*;
use poolwright_core::Snapshot;

const MIB: u64 = 1 << 20;
const NOW: &str = "2026-12-25T09:00:00Z";
/// An e2-standard-4, in dollars a month.
const PRICE: f64 = 97.84;

/// An e2-standard-4 in the pool that its name begins with, and in the zone of its next letter.
fn machine(name: &str) -> Value {
    let (pool, rest) = name.split_once('-').unwrap();
    let zone = format!("us-central1-{}", &rest[..1]);
    node(name, pool).with(json!({
        "metadata": { "labels": {
            "node.kubernetes.io/instance-type": "e2-standard-4", "topology.kubernetes.io/region": "us-central1", ZONE_LABEL: zone,
            "cloud.google.com/gke-spot": (pool == "spot").then_some("true"),
        }},
        "spec": { "providerID": format!("gce://p/{zone}/gke-c-{pool}-0a1b2c3d-{rest}") },
    }))
}

/// The autoscaler's status, with a group for each `(pool, zone, minimum, maximum)`.
fn groups(all: &[(&str, &str, u32, u32)]) -> Value {
    let group = |(pool, zone, min, max): &(&str, &str, u32, u32)| {
        let url = "https://www.googleapis.com/compute/v1/projects/p/zones";
        format!(
            "- name: {url}/us-central1-{zone}/instanceGroups/gke-c-{pool}-0a1b2c3d-grp\n  health: {{minSize: {min}, maxSize: {max}}}\n"
        )
    };
    let status = format!(
        "autoscalerStatus: Running\nnodeGroups:\n{}",
        String::from_iter(all.iter().map(group))
    );
    config_map("cluster-autoscaler-status", json!({ "status": status }))
}

/// A Deployment with a pod on each of these nodes.
fn spread(name: &str, nodes: &[&str], template: &Value) -> Vec<Value> {
    let mut objects = running(name, nodes.len(), "", template);
    objects.iter_mut().zip(nodes).for_each(|(pod, node)| pod["spec"]["nodeName"] = json!(node));
    objects
}

fn sized(cpu: &str, memory: &str) -> Value {
    asking(json!({ "cpu": cpu, "memory": memory }))
}

/// Two weeks of a Deployment's container `main`.
fn using(name: &str, millicores: u64, mib: u64) -> Value {
    let measured = |high: u64| json!({ "hours": 336, "mean": high / 2, "high": high });
    json!({
        "namespace": "default", "kind": "Deployment", "name": name, "container": "main", "lastSeen": NOW,
        "cpu": measured(millicores), "memory": measured(mib * MIB),
    })
}

fn with_usage(
    objects: impl IntoIterator<Item = Value>,
    containers: impl IntoIterator<Item = Value>,
) -> Snapshot {
    with_history(objects, json!({ "containers": Value::from_iter(containers) }))
}

fn with_history(objects: impl IntoIterator<Item = Value>, history: Value) -> Snapshot {
    let complete = ["HorizontalPodAutoscaler", "LimitRange"];
    let header = json!({ "format": 1, "takenAt": NOW, "complete": complete, "usage": history.with(json!({ "until": NOW, "hours": 336 })) });
    json!({ "kind": "List", "poolwright": header, "items": Value::from_iter(objects) })
        .to_string()
        .parse()
        .unwrap()
}

#[track_caller]
fn assert_near(amount: Option<f64>, expected: f64) {
    assert!(amount.is_some_and(|it| (it - expected).abs() < 0.05), "{amount:?} is not {expected}");
}
