//! Small valid objects to start from. Change them with [`With::with`].
//!
//! The core's tests include this file by its path, so it uses nothing else of the harness.

use serde_json::{Value, json};

pub const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
/// The label on the pods that reserve room for a migration, and on their PriorityClass.
pub const PLACEHOLDER_LABEL: &str = "poolwright/placeholder";
/// The label on a pod that a surge has released from its ReplicaSet.
pub const RELEASED_LABEL: &str = "poolwright/released";
/// The URL of the Lease through which runs take turns.
pub const RUN_LEASE: &str =
    "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/poolwright-run";
/// The label on the Deployments of [`bystanders`].
pub const BYSTANDER_LABEL: &str = "harness.test/bystander";
/// The URL of the autoscaler's status ConfigMap.
pub const AUTOSCALER_STATUS: &str =
    "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";
/// The label that makes a pod crash as it starts, so that it is never Ready.
pub const CRASH_LOOP: &str = "kubelet.test/crash-loop";
/// The URL of the priority ConfigMap.
pub const PRIORITIES: &str =
    "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-priority-expander";

pub trait With {
    /// This value after a JSON merge patch.
    fn with(self, patch: Value) -> Value;

    /// This workload after a JSON merge patch of its pod template.
    fn with_template(self, patch: Value) -> Value
    where
        Self: Sized,
    {
        self.with(json!({ "spec": { "template": patch } }))
    }
}

impl With for Value {
    fn with(self, patch: Value) -> Value {
        let Value::Object(changes) = patch else { return patch };
        let mut fields = if let Value::Object(fields) = self { fields } else { Default::default() };
        for (key, change) in changes {
            let old = fields.remove(&key).unwrap_or_default();
            fields.extend((!change.is_null()).then(|| (key, old.with(change))));
        }
        fields.into()
    }
}

/// A Ready node with 4 CPUs and 16 GiB.
pub fn node(name: &str, pool: &str) -> Value {
    let size = json!({ "cpu": "4", "memory": "16Gi", "pods": "110" });
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": { "name": name, "labels": { POOL_LABEL: pool, "kubernetes.io/hostname": name } },
        "status": { "capacity": size, "allocatable": size, "conditions": [{ "type": "Ready", "status": "True" }] },
    })
}

/// The nodes `POOL-0`, `POOL-1`, and so on.
pub fn pool(pool: &str, size: usize) -> impl Iterator<Item = Value> {
    (0..size).map(move |index| node(&format!("{pool}-{index}"), pool))
}

pub fn namespace(name: &str) -> Value {
    json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name } })
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name, "namespace": "default" } })
}

fn template(app: &str) -> Value {
    let requests = json!({ "cpu": "100m", "memory": "64Mi" });
    json!({
        "metadata": { "labels": { "app": app } },
        "spec": { "containers": [{ "name": "main", "image": "app", "resources": { "requests": requests } }] },
    })
}

/// A bare pod in `default`, labelled `app=NAME`, whose container `main` asks for 100m and 64Mi.
pub fn pod(name: &str) -> Value {
    object("v1", "Pod", name).with(template(name))
}

fn workload(kind: &str, name: &str) -> Value {
    let spec =
        json!({ "selector": { "matchLabels": { "app": name } }, "template": template(name) });
    object("apps/v1", kind, name).with(json!({ "spec": spec }))
}

/// A Deployment of pods like [`pod`]'s.
pub fn deployment(name: &str, replicas: usize) -> Value {
    workload("Deployment", name).with(json!({ "spec": { "replicas": replicas } }))
}

pub fn stateful_set(name: &str, replicas: usize) -> Value {
    workload("StatefulSet", name)
        .with(json!({ "spec": { "replicas": replicas, "serviceName": name } }))
}

pub fn daemon_set(name: &str) -> Value {
    workload("DaemonSet", name)
}

pub fn job(name: &str) -> Value {
    let never = json!({ "spec": { "restartPolicy": "Never" } });
    object("batch/v1", "Job", name).with_template(template(name).with(never))
}

/// This workload, with other requests for its container.
pub fn requesting(mut workload: Value, cpu: &str, memory: &str) -> Value {
    let container = &mut workload["spec"]["template"]["spec"]["containers"][0];
    container["resources"]["requests"] = json!({ "cpu": cpu, "memory": memory });
    workload
}

/// A PodDisruptionBudget on `app=NAME`, with a `rule` such as `{"maxUnavailable": 1}`.
pub fn budget(name: &str, rule: Value) -> Value {
    let spec = json!({ "selector": { "matchLabels": { "app": name } } }).with(rule);
    object("policy/v1", "PodDisruptionBudget", name).with(json!({ "spec": spec }))
}

/// This object, in another namespace.
pub fn within(object: Value, namespace: &str) -> Value {
    object.with(json!({ "metadata": { "namespace": namespace } }))
}

/// This workload, with one more label on its pods.
pub fn labelled(workload: Value, label: &str, value: &str) -> Value {
    workload.with_template(json!({ "metadata": { "labels": { label: value } } }))
}

/// A pod of a custom resource. The garbage collector leaves it, as it cannot look that kind up.
pub fn operators_pod(name: &str, app: &str, node: &str) -> Value {
    let owner = json!({ "apiVersion": "example.com/v1", "kind": "Database", "name": app, "uid": app, "controller": true });
    pod(app).with(json!({ "metadata": { "name": name, "ownerReferences": [owner] }, "spec": { "nodeName": node } }))
}

/// A Service for the pods with `app=NAME`.
pub fn service(name: &str) -> Value {
    let spec = json!({ "selector": { "app": name }, "ports": [{ "port": 80 }] });
    object("v1", "Service", name).with(json!({ "spec": spec }))
}

/// A HorizontalPodAutoscaler for the Deployment of that name.
pub fn pod_autoscaler(name: &str, min: usize, max: usize) -> Value {
    let target = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": name });
    let spec = json!({ "scaleTargetRef": target, "minReplicas": min, "maxReplicas": max });
    object("autoscaling/v2", "HorizontalPodAutoscaler", name).with(json!({ "spec": spec }))
}

/// Two Deployments that never become Ready: `NAME-pending` fits on no node, and `NAME-crashing`
/// crashes wherever it runs.
pub fn bystanders(name: &str) -> [Value; 2] {
    let pending = requesting(deployment(&format!("{name}-pending"), 1), "500", "64Mi");
    let crashing = labelled(deployment(&format!("{name}-crashing"), 1), CRASH_LOOP, "");
    [pending, crashing]
        .map(|it| it.with(json!({ "metadata": { "labels": { BYSTANDER_LABEL: "" } } })))
}

/// 54 pods of 400m each, which need six nodes like [`node`]. The Deployments `web-0` to `web-7` have
/// six replicas and a budget that lets one go. `solo-0` to `solo-5` have one replica and no budget.
pub fn mixed_workloads() -> Vec<Value> {
    let sized = |name: &str, replicas| requesting(deployment(name, replicas), "400m", "512Mi");
    let mut objects = Vec::new();
    for name in (0..8).map(|index| format!("web-{index}")) {
        objects.extend([sized(&name, 6), budget(&name, json!({ "maxUnavailable": 1 }))]);
    }
    objects.extend((0..6).map(|index| sized(&format!("solo-{index}"), 1)));
    objects
}

/// A ConfigMap in `kube-system`.
pub fn config_map(name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", name)
        .with(json!({ "metadata": { "namespace": "kube-system" }, "data": data }))
}

pub fn priorities(text: &str) -> Value {
    config_map("cluster-autoscaler-priority-expander", json!({ "priorities": text }))
}
