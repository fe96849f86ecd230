//! Clusters of 1,800 nodes and 54,000 pods, in shapes that invite quadratic work.

use poolwright_harness::fixtures::*;
use serde_json::{Value, json};

const NODES: usize = 1800;
const PODS: usize = NODES * 30;
const REPLICAS: usize = 10;
const MANY_POOLS: usize = 300;
const HOST: &str = "kubernetes.io/hostname";
const NODE_GROUP: &str = "eks.amazonaws.com/nodegroup";
const NODE_POOL: &str = "karpenter.sh/nodepool";

/// The command that drains half of the nodes.
const DRAIN: &str = "drain -l half=0";
const REPORTS: &[&str] = &["pools", "blockers", "migrate pool-0 --to pool-1", DRAIN];
const WITH_OPTIMIZE: &[&str] = &["blockers", DRAIN, "optimize"];
const ROLL: &[&str] = &["drain -l half=0 --batch 1"];

pub struct Shape {
    pub name: &'static str,
    pub commands: &'static [&'static str],
    pools: usize,
    /// The objects that it adds.
    objects: fn() -> Vec<Value>,
    /// Its merge patches of the node and of the pod with this number.
    node: fn(usize) -> Value,
    pod: fn(usize) -> Value,
}

pub const PLAIN: Shape = Shape {
    name: "nothing unusual",
    commands: REPORTS,
    pools: 10,
    objects: Vec::new,
    node: |_| json!({}),
    pod: |_| json!({}),
};
const NODE_POOLS: Shape = Shape {
    name: "300 NodePools",
    commands: WITH_OPTIMIZE,
    pools: MANY_POOLS,
    objects: || node_pools(|_| json!([])),
    node: karpenters,
    ..PLAIN
};
pub const SHAPES: [Shape; 11] = [
    Shape { name: "tenants kept apart by anti-affinity", pod: tenant, ..PLAIN },
    Shape { name: "5,400 budgets that select with `In`", objects: budgets, ..PLAIN },
    Shape {
        name: "every pod pinned by hostname",
        pod: |pod| json!({ "spec": { "nodeSelector": { HOST: node_of(pod) } } }),
        ..PLAIN
    },
    Shape { name: "a local volume for every pod", objects: local_volumes, pod: claim_of, ..PLAIN },
    Shape { name: "1,000 pools with a rule each", pools: 1000, objects: rules, ..PLAIN },
    Shape {
        name: "300 tainted pools",
        pools: MANY_POOLS,
        node: tainted,
        pod: |pod| dedicated(pod, NODE_GROUP),
        ..PLAIN
    },
    NODE_POOLS,
    Shape {
        name: "300 tainted NodePools",
        objects: || node_pools(taints),
        node: |node| json!({ "metadata": karpenters(node)["metadata"], "spec": tainted(node)["spec"] }),
        pod: |pod| dedicated(pod, NODE_POOL),
        ..NODE_POOLS
    },
    Shape { name: "one workload of 1,800 replicas kept apart", pod: crowd, ..PLAIN },
    Shape { name: "900 nodes to drain", commands: ROLL, ..PLAIN },
    Shape {
        name: "900 nodes to drain, and 600 on spot",
        commands: ROLL,
        node: |node| json!({ "metadata": { "labels": { "eks.amazonaws.com/capacityType": (node >= 1200).then_some("SPOT") } } }),
        ..PLAIN
    },
];

impl Shape {
    pub fn dump(&self) -> String {
        let nodes = (0..NODES).map(|index| plain_node(index, self.pools).with((self.node)(index)));
        let pods = (0..PODS).map(|index| plain_pod(index).with((self.pod)(index)));
        let items = nodes.chain(pods).chain((self.objects)()).map(|object| object.to_string());
        format!(r#"{{"kind":"List","items":[{}]}}"#, Vec::from_iter(items).join(",\n"))
    }
}

fn pool_of(node: usize, pools: usize) -> String {
    format!("pool-{}", node * pools / NODES)
}

fn plain_node(index: usize, pools: usize) -> Value {
    let (pool, size) = (pool_of(index, pools), json!({ "cpu": "16", "memory": "64Gi" }));
    let labels = json!({
        POOL_LABEL: null, NODE_GROUP: pool, "half": (index * 2 / NODES).to_string(),
        "node.kubernetes.io/instance-type": "m5.4xlarge", "topology.kubernetes.io/region": "us-east-1",
        ZONE_LABEL: format!("us-east-1{}", ["a", "b", "c"][index % 3]),
    });
    node(&format!("node-{index}"), &pool).with(
        json!({ "metadata": { "labels": labels }, "status": { "capacity": size, "allocatable": size } }),
    )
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

fn taints(pool: &str) -> Value {
    json!([{ "key": "dedicated", "value": pool, "effect": "NoSchedule" }])
}

fn tainted(node: usize) -> Value {
    json!({ "spec": { "taints": taints(&pool_of(node, MANY_POOLS)) } })
}

fn dedicated(pod: usize, pool_label: &str) -> Value {
    let pool = pool_of(pod / 30, MANY_POOLS);
    json!({ "spec": { "tolerations": taints(&pool), "nodeSelector": { pool_label: pool } } })
}

fn karpenters(node: usize) -> Value {
    let labels = json!({
        NODE_GROUP: null, NODE_POOL: pool_of(node, MANY_POOLS),
        "karpenter.sh/capacity-type": "on-demand", "karpenter.sh/initialized": "true",
    });
    json!({ "metadata": { "labels": labels } })
}

fn node_pools(taints: fn(&str) -> Value) -> Vec<Value> {
    let of = |name: String| {
        let disruption =
            json!({ "consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "0s" });
        let spec = json!({ "disruption": disruption, "template": { "spec": { "taints": taints(&name) } } });
        json!({ "apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": { "name": name }, "spec": spec })
    };
    (0..MANY_POOLS).map(|pool| of(format!("pool-{pool}"))).collect()
}

/// The first pod of each node.
fn crowd(pod: usize) -> Value {
    if !pod.is_multiple_of(30) {
        return json!({});
    }
    let labels = json!({ "app": "crowd" });
    let term = json!({ "topologyKey": HOST, "labelSelector": { "matchLabels": labels } });
    let owner = json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "crowd", "controller": true });
    json!({
        "metadata": { "name": format!("crowd-{pod}"), "labels": labels, "ownerReferences": [owner] },
        "spec": { "affinity": { "podAntiAffinity": { "requiredDuringSchedulingIgnoredDuringExecution": [term] } } },
    })
}
