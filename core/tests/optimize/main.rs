//! What the optimizer proposes, and the way there.
#![allow(clippy::unwrap_used)]

mod cases;
mod demand;
#[path = "../objects/mod.rs"]
mod objects;
mod plans;
mod recipes;
mod search;
#[path = "../../../tests/harness/src/seeded.rs"]
mod seeded;

use std::collections::BTreeSet;

use objects::{self as fixtures, *};
use poolwright_core::{
    Snapshot,
    optimize::{Optimization, PoolSummary, optimize},
    snapshot::{SnapshotBuilder, SnapshotOptions},
};

/// An n2-standard-16 in the pool that its name begins with, and in the zone that it ends with.
fn machine(name: &str) -> Value {
    let (pool, zone) = name.split_once('-').unwrap();
    node(name, pool).with(json!({ "metadata": { "labels": {
        "node.kubernetes.io/instance-type": "n2-standard-16", "topology.kubernetes.io/region": "us-central1",
        ZONE_LABEL: format!("us-central1-{zone}"),
    }}}))
}

fn cluster(more: Vec<Value>) -> Vec<Value> {
    let web = running("web", 30, "main-a", &asking(json!({ "cpu": "500m", "memory": "1Gi" })));
    [vec![machine("main-a"), machine("main-b"), machine("main-c")], web, more].concat()
}

fn answer(objects: Vec<Value>, fields: Value) -> Optimization {
    optimize(&snapshot(objects), &request(fields)).unwrap()
}

/// The pools that hold the pods whose names begin so.
fn pools_of<'a>(answer: &'a Optimization, app: &str) -> BTreeSet<&'a str> {
    let holds = |pods: &[String]| pods.iter().any(|pod| pod.starts_with(&format!("default/{app}")));
    answer.nodes.iter().filter(|node| holds(&node.pods)).map(|node| node.pool.as_str()).collect()
}

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(file(name)).unwrap()
}

fn dump(name: &str) -> Snapshot {
    let mut builder = SnapshotBuilder::default();
    builder.read(&file(name)[..]).unwrap();
    builder.finish(&SnapshotOptions::default()).unwrap()
}

fn on_case(name: &str, fields: Value) -> Optimization {
    optimize(&dump(name), &request(fields)).unwrap()
}

/// The vCPUs of one node of a pool on Google Cloud.
fn vcpus(pool: &PoolSummary) -> usize {
    pool.machine_type.split('-').nth(2).unwrap().parse().unwrap()
}

/// The GiB of the same, in the families whose shapes are the usual ones.
fn gib(pool: &PoolSummary) -> usize {
    let shapes = [("highcpu", 1), ("standard", 4), ("highmem", 8)];
    vcpus(pool) * shapes.iter().find(|(shape, _)| pool.machine_type.contains(shape)).unwrap().1
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
