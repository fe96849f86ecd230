//! Clusters of mixed workloads to optimize, each made from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixtures::*;

/// A cloud that a seeded cluster runs in.
pub struct Cloud {
    pub region: &'static str,
    pool_label: &'static str,
    machine_type: &'static str,
    zones: [&'static str; 3],
}

pub const CLOUDS: [Cloud; 3] = [
    Cloud {
        region: "us-central1",
        pool_label: POOL_LABEL,
        machine_type: "n2-standard-16",
        zones: ["-a", "-b", "-c"],
    },
    Cloud {
        region: "us-east-1",
        pool_label: "eks.amazonaws.com/nodegroup",
        machine_type: "m5.4xlarge",
        zones: ["a", "b", "c"],
    },
    Cloud {
        region: "eastus",
        pool_label: "kubernetes.azure.com/agentpool",
        machine_type: "Standard_D16s_v5",
        zones: ["-1", "-2", "-3"],
    },
];

/// What runs on every node of a seeded cluster.
pub fn daemon() -> Value {
    requesting(daemon_set("logs"), "100m", "200Mi")
}

/// Deployments with so many pods in all. A tenth keep their replicas on different nodes, and a
/// tenth spread them over the zones.
pub fn deployments(seed: u64, pods: usize) -> Vec<Value> {
    let mut rng = Rng::with_seed(seed);
    // Clusters differ in whether CPU or memory is what they are short of.
    let memory_scale = rng.choice([0.5, 1.0, 1.5]).unwrap();
    let (mut deployments, mut left) = (Vec::new(), pods);
    while left > 0 {
        let name = format!("app-{}", deployments.len());
        let replicas = rng.choice([1, 2, 2, 3, 3, 5, 8, 12, 20]).unwrap().min(left);
        let millicores = rng.choice([50, 100, 100, 250, 250, 500, 500, 1000, 2000, 4000]).unwrap();
        let mib =
            f64::from(millicores) * rng.choice([1.0, 2.0, 4.0, 4.0, 8.0]).unwrap() * memory_scale;
        let selector = json!({ "matchLabels": { "app": name } });
        let rules = match rng.u8(..10) {
            0 if replicas <= 8 => {
                json!({ "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [
                    { "labelSelector": selector, "topologyKey": "kubernetes.io/hostname" },
                ]}}})
            }
            1 => json!({ "topologySpreadConstraints": [
                { "labelSelector": selector, "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule" },
            ]}),
            _ => json!({}),
        };
        let sized = requesting(
            deployment(&name, replicas),
            &format!("{millicores}m"),
            &format!("{mib:.0}Mi"),
        );
        deployments.push(sized.with_template(json!({ "spec": rules })));
        left -= replicas;
    }
    deployments
}

impl Cloud {
    /// A dump in which these Deployments' pods are dealt out over the pool `old`, 15 to a node.
    pub fn dump(&self, deployments: &[Value]) -> Vec<Value> {
        let replicas =
            |deployment: &Value| deployment["spec"]["replicas"].as_u64().unwrap() as usize;
        let nodes = deployments.iter().map(replicas).sum::<usize>().div_ceil(15).max(3);
        let mut objects = Vec::from_iter((0..nodes).map(|index| self.node(index)));
        let daemon = daemon();
        objects.extend((0..nodes).map(|index| pod_of(&daemon, "DaemonSet", index, index)));
        let owners = deployments.iter().flat_map(|it| std::iter::repeat_n(it, replicas(it)));
        objects.extend(
            owners
                .enumerate()
                .map(|(index, owner)| pod_of(owner, "ReplicaSet", index, index % nodes)),
        );
        objects.push(daemon);
        objects
    }

    fn node(&self, index: usize) -> Value {
        let size = json!({ "cpu": "16", "memory": "64Gi" });
        let unlabelled = node(&format!("old-{index}"), "old")
            .with(json!({ "metadata": { "labels": { POOL_LABEL: null } } }));
        unlabelled.with(json!({
            "metadata": { "labels": {
                self.pool_label: "old",
                ZONE_LABEL: format!("{}{}", self.region, self.zones[index % 3]),
                "topology.kubernetes.io/region": self.region,
                "node.kubernetes.io/instance-type": self.machine_type,
            }},
            "status": { "capacity": size, "allocatable": size },
        }))
    }
}

fn pod_of(workload: &Value, kind: &str, number: usize, node: usize) -> Value {
    let name = workload["metadata"]["name"].as_str().unwrap();
    let owner = json!({ "apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true });
    pod(name).with(workload["spec"]["template"].clone()).with(json!({
        "metadata": { "name": format!("{name}-{number}"), "ownerReferences": [owner] },
        "spec": { "nodeName": format!("old-{node}") },
        "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] },
    }))
}
