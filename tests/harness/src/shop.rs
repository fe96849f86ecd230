//! The small shop of `docs/examples/cluster.json`.

use serde_json::{Value, json};

use crate::{
    Api,
    fixtures::{self, With, within},
};

const PRIORITIES: &str = "\
# The highest number wins. Patterns match instance group ids.
50:
  - .*default-pool.*  # on-demand: where everything runs today
20:
  - .*spot-pool.*     # cheap, but can be taken away
# Databases only; its nodes are tainted.
10:
  - .*highmem-pool.*
";

struct Pool {
    name: &'static str,
    hash: &'static str,
    machine: &'static str,
    /// CPU and memory: capacity, then allocatable.
    size: [&'static str; 4],
    nodes: &'static [&'static str],
    limits: (u32, u32),
}

const STANDARD: [&str; 4] = ["4", "16393256Ki", "3920m", "13591592Ki"];
const DEFAULT: Pool = Pool {
    name: "default-pool",
    hash: "5c1f7a2e",
    machine: "e2-standard-4",
    size: STANDARD,
    nodes: &["4kxd", "9mzq", "h7tw", "r2vb"],
    limits: (0, 8),
};
const SPOT: Pool = Pool {
    name: "spot-pool",
    hash: "b83d09c4",
    nodes: &["c5jn", "w8lp"],
    limits: (0, 12),
    ..DEFAULT
};
const HIGHMEM: Pool = Pool {
    name: "highmem-pool",
    hash: "e4a6612f",
    machine: "n2-highmem-4",
    size: ["4", "32880500Ki", "3920m", "29083508Ki"],
    nodes: &["d3gs", "n6fy", "t9kc"],
    limits: (1, 4),
};

impl Pool {
    fn nodes(&self) -> impl Iterator<Item = Value> {
        self.nodes.iter().map(|suffix| {
            let name = format!("gke-shop-{}-{}-{suffix}", self.name, self.hash);
            let [cpu, memory, free_cpu, free_memory] = self.size;
            let taint = json!({ "key": "dedicated", "value": "data", "effect": "NoSchedule" });
            fixtures::node(&name, self.name).with(json!({
                "metadata": { "labels": {
                    "kubernetes.io/arch": "amd64",
                    "kubernetes.io/os": "linux",
                    "node.kubernetes.io/instance-type": self.machine,
                    "topology.kubernetes.io/region": "us-central1",
                    "topology.kubernetes.io/zone": "us-central1-a",
                    "cloud.google.com/gke-spot": (self.name == SPOT.name).then_some("true"),
                }},
                "spec": {
                    "providerID": format!("gce://example-shop/us-central1-a/{name}"),
                    "taints": (self.name == HIGHMEM.name).then_some([taint]),
                },
                "status": {
                    "capacity": { "cpu": cpu, "memory": memory },
                    "allocatable": { "cpu": free_cpu, "memory": free_memory },
                },
            }))
        })
    }

    fn status(&self) -> String {
        let (Self { name, hash, limits: (min, max), .. }, size) = (self, self.nodes.len());
        format!(
            "- name: https://www.googleapis.com/compute/v1/projects/example-shop/zones/us-central1-a/instanceGroups/gke-shop-{name}-{hash}-grp
  health:
    status: Healthy
    cloudProviderTarget: {size}
    minSize: {min}
    maxSize: {max}
"
        )
    }
}

/// Puts the shop into an empty control plane, and waits until it runs.
pub fn create(api: &Api) {
    api.create_all(["shop", "data", "monitoring"].map(fixtures::namespace));
    api.create_all(DEFAULT.nodes().chain(HIGHMEM.nodes()));
    api.create_all(on_demand());
    api.settle();
    // The spot pool is new: so far only the image workers run there.
    api.create_all(SPOT.nodes());
    let cache = json!([{ "name": "cache", "emptyDir": {} }]);
    let on_spot =
        json!({ "nodeSelector": { "cloud.google.com/gke-spot": "true" }, "volumes": cache });
    let workers = sized(fixtures::deployment("thumbnails", 2), "shop", "500m", "1Gi");
    api.create(workers.with_template(json!({ "spec": on_spot })));
    api.settle();

    let groups: String = [DEFAULT, HIGHMEM, SPOT].iter().map(Pool::status).collect();
    let status = json!({ "status": format!("autoscalerStatus: Running\nnodeGroups:\n{groups}") });
    api.create_all([
        fixtures::priorities(PRIORITIES),
        fixtures::config_map("cluster-autoscaler-status", status),
    ]);
}

/// Adds the nodes that the spot pool needs to take all of the default pool's pods.
pub fn grow_spot_pool(api: &Api) {
    api.create_all(Pool { nodes: &["k2hs", "p7dm"], ..SPOT }.nodes());
}

fn on_demand() -> Vec<Value> {
    let deployment = |name, replicas, cpu, memory| {
        sized(fixtures::deployment(name, replicas), "shop", cpu, memory)
    };
    let budget = |namespace, name, rule| within(fixtures::budget(name, rule), namespace);
    let anywhere = json!({ "spec": { "tolerations": [{ "operator": "Exists" }] } });
    let for_data = json!({ "spec": {
        "tolerations": [{ "key": "dedicated", "value": "data", "effect": "NoSchedule" }],
        "nodeSelector": { fixtures::POOL_LABEL: HIGHMEM.name },
    }});
    let autoscaler = json!({ "spec": { "containers": [{
        "name": "cluster-autoscaler",
        "image": "cluster-autoscaler:v1.34.3",
        "command": ["./cluster-autoscaler", "--cloud-provider=gce", "--expander=priority,least-waste"],
        "resources": { "requests": { "cpu": "100m", "memory": "600Mi" } },
    }]}});
    let system = |object| within(object, "kube-system");
    vec![
        deployment("web", 6, "500m", "768Mi"),
        budget("shop", "web", json!({ "maxUnavailable": 2 })),
        deployment("checkout", 3, "750m", "1Gi"),
        budget("shop", "checkout", json!({ "minAvailable": 2 })),
        deployment("catalog", 4, "400m", "1536Mi"),
        budget("shop", "catalog", json!({ "maxUnavailable": "25%" })),
        deployment("cart", 2, "250m", "512Mi"),
        deployment("mailer", 1, "100m", "256Mi"),
        sized(fixtures::stateful_set("postgres", 2), "data", "2", "20Gi")
            .with_template(for_data.clone()),
        budget("data", "postgres", json!({ "maxUnavailable": 1 })),
        sized(fixtures::stateful_set("redis", 1), "data", "1", "12Gi")
            .with_template(for_data.clone()),
        sized(fixtures::daemon_set("node-exporter"), "monitoring", "50m", "64Mi")
            .with_template(anywhere.clone()),
        sized(fixtures::daemon_set("fluent-bit"), "kube-system", "100m", "200Mi")
            .with_template(anywhere),
        sized(fixtures::deployment("coredns", 2), "kube-system", "250m", "128Mi"),
        budget("kube-system", "coredns", json!({ "maxUnavailable": 1 })),
        system(fixtures::deployment("cluster-autoscaler", 1))
            .with_template(autoscaler.with(for_data)),
    ]
}

fn sized(workload: Value, namespace: &str, cpu: &str, memory: &str) -> Value {
    within(fixtures::requesting(workload, cpu, memory), namespace)
}
