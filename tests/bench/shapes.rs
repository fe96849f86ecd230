//! Clusters whose shape invites quadratic work, beside a plain one of 2,000 nodes and 60,000 pods.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use poolwright_harness::{fixtures::*, poolwright};
use serde_json::{Value, json};

use crate::{
    measure::{measure, median},
    report::{Report, ratio},
};

const NODES: usize = 2000;
const PODS: usize = NODES * 30;
const REPLICAS: usize = 10;
const HOST: &str = "kubernetes.io/hostname";

/// The objects that a shape adds, and its merge patch of the pod with this number.
struct Shape {
    name: &'static str,
    pools: usize,
    objects: fn() -> Vec<Value>,
    patch: fn(usize) -> Value,
}

const PLAIN: Shape = Shape { name: "plain", pools: 10, objects: Vec::new, patch: |_| json!({}) };
const SHAPES: [Shape; 5] = [
    Shape { name: "tenants kept apart by anti-affinity", patch: tenant, ..PLAIN },
    Shape { name: "6,000 budgets that select with `In`", objects: budgets, ..PLAIN },
    Shape {
        name: "every pod pinned by hostname",
        patch: |pod| json!({ "spec": { "nodeSelector": { HOST: node_of(pod) } } }),
        ..PLAIN
    },
    Shape {
        name: "a local volume for every pod",
        objects: local_volumes,
        patch: claim_of,
        ..PLAIN
    },
    Shape { name: "1,000 pools with a rule each", pools: 1000, objects: rules, ..PLAIN },
];

pub fn run(report: &mut Report) {
    let plain = seconds(&PLAIN);
    for shape in &SHAPES {
        let ours = seconds(shape);
        let worst = (0..ours.len())
            .max_by(|&a, &b| (ours[a].1 / plain[a].1).total_cmp(&(ours[b].1 / plain[b].1)))
            .unwrap();
        let ((command, ours), (_, plain)) = (ours[worst], plain[worst]);
        report.row(
            &format!("`{command}`, with {}", shape.name),
            &format!("{ours:.2} s"),
            &format!("A plain cluster: {plain:.2} s"),
            &ratio(ours, plain),
        );
    }
}

fn seconds(shape: &Shape) -> [(&'static str, f64); 3] {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shape.json");
    let mut out = BufWriter::new(File::create(&path).unwrap());
    let nodes = (0..NODES).map(|index| {
        let size = json!({ "cpu": "16", "memory": "64Gi" });
        node(&format!("node-{index}"), &format!("pool-{}", index * shape.pools / NODES))
            .with(json!({ "status": { "allocatable": size } }))
    });
    let pods = (0..PODS).map(|index| plain_pod(index).with((shape.patch)(index)));
    for object in nodes.chain(pods).chain((shape.objects)()) {
        writeln!(out, "{object}").unwrap();
    }
    out.flush().unwrap();
    ["pools", "blockers", "migrate pool-0 --to pool-1"].map(|line| {
        let usage = median(|| measure(poolwright!(line).arg("-f").arg(&path)));
        eprintln!("{}: {line}: {usage}", shape.name);
        (line.split(' ').next().unwrap(), usage.seconds)
    })
}

fn node_of(pod: usize) -> String {
    format!("node-{}", pod / 30)
}

fn plain_pod(index: usize) -> Value {
    let app = format!("app-{}", index / REPLICAS);
    let owner =
        json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "controller": true });
    pod(&app).with(json!({
        "metadata": { "name": format!("{app}-{index}"), "ownerReferences": [owner] },
        "spec": { "nodeName": node_of(index) },
        "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] },
    }))
}

/// Each tenant has two nodes to itself.
fn tenant(pod: usize) -> Value {
    let tenant = format!("tenant-{}", pod / 60);
    let others = json!([{ "key": "tenant", "operator": "Exists" }, { "key": "tenant", "operator": "NotIn", "values": [tenant] }]);
    let term = json!({ "topologyKey": HOST, "labelSelector": { "matchExpressions": others } });
    json!({
        "metadata": { "labels": { "tenant": tenant } },
        "spec": { "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [term] } } },
    })
}

fn budgets() -> Vec<Value> {
    let of = |app: String| {
        let test =
            json!({ "key": "app", "operator": "In", "values": [app, format!("{app}-canary")] });
        budget(
            &app,
            json!({ "maxUnavailable": REPLICAS, "selector": { "matchLabels": null, "matchExpressions": [test] } }),
        )
    };
    (0..PODS / REPLICAS).map(|index| of(format!("app-{index}"))).collect()
}

fn claim_of(pod: usize) -> Value {
    json!({ "spec": { "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": format!("data-{pod}") } }] } })
}

fn local_volumes() -> Vec<Value> {
    let of = |pod: usize| {
        let name = format!("data-{pod}");
        let here = json!({ "matchExpressions": [{ "key": HOST, "operator": "In", "values": [node_of(pod)] }] });
        [
            json!({ "kind": "PersistentVolume", "metadata": { "name": name }, "spec": { "nodeAffinity": { "required": { "nodeSelectorTerms": [here] } } } }),
            json!({ "kind": "PersistentVolumeClaim", "metadata": { "name": name, "namespace": "default" }, "spec": { "volumeName": name } }),
        ]
    };
    (0..PODS).flat_map(of).collect()
}

fn rules() -> Vec<Value> {
    vec![priorities(&String::from_iter(
        (0..1000).map(|pool| format!("{}:\n- .*-pool-{pool}-.*\n", pool + 1)),
    ))]
}
