//! A cluster of any size, with objects as large as real ones: 30 pods a node, 10 a Deployment.

use poolwright_harness::fixtures::{self, With};
use serde_json::{Value, json};

pub const NAMESPACES: usize = 50;
const REPLICAS: usize = 10;
const TIME: &str = "2026-01-02T03:04:05Z";
const ZONE: &str = "topology.kubernetes.io/zone";

pub fn objects(nodes: usize) -> impl Iterator<Item = Value> {
    let workloads = nodes * 30 / REPLICAS;
    let budget = |workload| {
        let budget = fixtures::budget(&format!("app-{workload}"), json!({ "maxUnavailable": 1 }));
        budget
            .with(json!({ "metadata": { "namespace": format!("team-{}", workload % NAMESPACES) } }))
    };
    let pods = (0..nodes * 30).map(move |index| pod(index, nodes));
    (0..nodes)
        .map(move |index| node(index, nodes))
        .chain(pods)
        .chain((0..workloads).step_by(4).map(budget))
}

fn node_name(index: usize, nodes: usize) -> String {
    format!("gke-big-pool-{}-0a1b2c3d-{index:04}", index * 10 / nodes)
}

/// There are ten pools, `pool-0` to `pool-9`.
pub fn node(index: usize, nodes: usize) -> Value {
    let (name, zone) =
        (node_name(index, nodes), format!("us-central1-{}", ["a", "b", "c"][index % 3]));
    let size =
        json!({ "cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "100Gi" });
    let condition = |kind: &str| {
        let status = if kind == "Ready" { "True" } else { "False" };
        json!({ "type": kind, "status": status, "reason": format!("KubeletIs{kind}"), "lastHeartbeatTime": TIME, "lastTransitionTime": TIME })
    };
    let image = |n: usize| json!({ "names": [format!("images.test/team/app-{n}@sha256:{n:064x}")], "sizeBytes": 123_456_789 });
    fixtures::node(&name, &format!("pool-{}", index * 10 / nodes)).with(json!({
        "metadata": { "labels": {
            "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", ZONE: zone,
            "node.kubernetes.io/instance-type": "n2-standard-16", "topology.kubernetes.io/region": "us-central1",
        }},
        "spec": { "providerID": format!("gce://big/{zone}/{name}") },
        "status": {
            "capacity": size, "allocatable": size, "images": Value::from_iter((0..10).map(image)),
            "conditions": (["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"].map(condition)),
        },
    }))
}

/// A tenth of the workloads have anti-affinity and a spread constraint.
pub fn pod(index: usize, nodes: usize) -> Value {
    let workload = index / REPLICAS;
    let (app, hash) =
        (format!("app-{workload}"), format!("{:010x}", workload * 2_654_435_761 % (1 << 40)));
    let selector = json!({ "matchLabels": { "app": app } });
    let constraints = json!({
        "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [
            { "labelSelector": selector, "topologyKey": "kubernetes.io/hostname" },
        ]}},
        "topologySpreadConstraints": [{ "labelSelector": selector, "topologyKey": ZONE, "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule" }],
    });
    let (image, token) =
        (format!("images.test/team/{app}:1.2.3"), format!("kube-api-access-{index:05x}"));
    let requests = json!({ "cpu": format!("{}m", 100 + workload % 5 * 50), "memory": format!("{}Mi", 256 << (workload % 3)) });
    let toleration = |key| json!({ "key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300 });
    let condition = |kind| json!({ "type": kind, "status": "True", "lastProbeTime": null, "lastTransitionTime": TIME });
    let spec = json!({
        "nodeName": node_name(index * 7919 % nodes, nodes),
        "containers": [{
            "name": "main", "image": image, "imagePullPolicy": "IfNotPresent", "ports": [{ "containerPort": 8080, "protocol": "TCP" }],
            "env": [{ "name": "LOG_LEVEL", "value": "info" }, { "name": "SERVICE", "value": app }],
            "resources": { "requests": requests, "limits": { "memory": "2Gi" } },
            "volumeMounts": [{ "name": token, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true }],
        }],
        "volumes": [{ "name": token, "projected": { "sources": [{ "configMap": { "name": "kube-root-ca.crt" } }] } }],
        "tolerations": (["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].map(toleration)),
        "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30,
    });
    let owner = json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{app}-{hash}"), "uid": uid(workload), "controller": true });
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": format!("{app}-{hash}-{index:05x}"), "namespace": format!("team-{}", workload % NAMESPACES), "uid": uid(index),
            "creationTimestamp": TIME, "labels": { "app": app, "pod-template-hash": hash }, "ownerReferences": [owner],
        },
        "spec": if workload.is_multiple_of(10) { spec.with(constraints) } else { spec },
        "status": {
            "phase": "Running", "startTime": TIME, "qosClass": "Burstable", "podIP": "10.1.2.3",
            "conditions": (["Initialized", "Ready", "ContainersReady", "PodScheduled"].map(condition)),
            "containerStatuses": [{
                "name": "main", "image": image, "containerID": format!("containerd://{index:064x}"), "ready": true,
                "restartCount": 0, "state": { "running": { "startedAt": TIME } },
            }],
        },
    })
}

fn uid(number: usize) -> String {
    format!("5f0c1d2e-3a4b-4c5d-8e6f-{number:012x}")
}
