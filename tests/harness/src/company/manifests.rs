//! What the company runs.

use serde_json::{Value, json};

use super::{
    START_AND_STOP_MS,
    infrastructure::{SPOT_LABEL, STORAGE_CLASS},
};
use crate::{STOP_AFTER_MS, fixtures::*, meter::DISPOSABLE_VOLUMES, webhook::INJECT_LABEL};

pub(super) const NAMESPACES: [&str; 7] =
    ["istio-system", "ingress", "shop", "data", "batch", "monitoring", "sandbox"];
/// The Deployments of `shop` that have a HorizontalPodAutoscaler, with its bounds.
pub(super) const AUTOSCALED: [(&str, usize, usize); 3] =
    [("web", 3, 6), ("search", 1, 4), ("checkout", 1, 1)];

/// DNS, a DaemonSet, and the only backend of the mesh's webhook.
pub(super) fn platform() -> Vec<Value> {
    let anywhere = json!({ "spec": { "tolerations": [{ "operator": "Exists" }] } });
    let critical = json!({ "spec": { "priorityClassName": "system-cluster-critical" } });
    let system = [
        deployment("coredns", 2).with_template(critical),
        budget("coredns", json!({ "maxUnavailable": 1 })),
        service("coredns"),
        daemon_set("node-agent").with_template(anywhere),
    ];
    [all_in("kube-system", system), all_in("istio-system", [deployment("istiod", 1)])].concat()
}

pub(super) fn applications() -> Vec<Value> {
    let ingress = [
        deployment("ingress", 2),
        budget("ingress", json!({ "minAvailable": 1 })),
        service("ingress").with(json!({ "spec": { "type": "LoadBalancer" } })),
    ];
    let template = json!({ "spec": slow_to_stop(preferring(job("invoices"), "general"))["spec"] });
    let cron_job = json!({
        "apiVersion": "batch/v1", "kind": "CronJob", "metadata": { "name": "invoices" },
        "spec": { "schedule": "@monthly", "jobTemplate": template },
    });
    [
        all_in("ingress", ingress),
        all_in("shop", shop()),
        all_in("data", data()),
        all_in("batch", [cron_job]),
    ]
    .concat()
}

fn shop() -> Vec<Value> {
    let meshed = |name, replicas| labelled(deployment(name, replicas), INJECT_LABEL, "true");
    let with_resources = |mut workload: Value, resources| {
        workload["spec"]["template"]["spec"]["containers"][0]["resources"] = resources;
        workload
    };
    let spread = json!({ "spec": { "topologySpreadConstraints": [{
        "topologyKey": ZONE_LABEL, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": { "matchLabels": { "app": "web" } },
    }]}});
    let scratch = json!({
        "metadata": { "annotations": { DISPOSABLE_VOLUMES: "tmp" } },
        "spec": { "volumes": [{ "name": "tmp", "emptyDir": {} }] },
    });
    let far_above = json!({ "requests": { "cpu": "50m", "memory": "128Mi" }, "limits": { "cpu": "4", "memory": "12Gi" } });
    let workloads = [
        meshed("web", 3).with_template(spread),
        meshed("cart", 2),
        meshed("search", 1),
        meshed("checkout", 1),
        deployment("ledger", 1),
        with_resources(deployment("mailer", 1), json!({})),
        with_resources(deployment("reports", 1), far_above).with_template(scratch),
        deployment("legacy", 1).with(json!({ "spec": { "strategy": { "type": "Recreate" } } })),
    ];
    let services = workloads.each_ref().map(|it| service(it["metadata"]["name"].as_str().unwrap()));
    let budgets = [
        budget("web", json!({ "maxUnavailable": 1 })),
        budget("ledger", json!({ "minAvailable": 1 })),
    ];
    let autoscalers = AUTOSCALED.map(|(name, min, max)| pod_autoscaler(name, min, max));
    workloads.into_iter().chain(services).chain(budgets).chain(autoscalers).collect()
}

/// A quorum of three with zonal disks and no budget, and a StatefulSet of one.
fn data() -> [Value; 3] {
    let claim = json!({ "metadata": { "name": "data" }, "spec": {
        "storageClassName": STORAGE_CLASS, "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "10Gi" } },
    }});
    let db = stateful_set("db", 3).with(json!({ "spec": { "volumeClaimTemplates": [claim] } }));
    [requesting(db, "500m", "2Gi"), service("db"), stateful_set("cache", 1)]
}

/// What people have started by hand: a long Job, and two Deployments that never become Ready.
pub(super) fn unmanaged() -> Vec<Value> {
    [all_in("batch", [job("export")]), all_in("sandbox", bystanders("prototype"))].concat()
}

/// What runs outside the pool `general`.
pub(super) fn residents() -> Vec<Value> {
    let on_spot = json!({ "spec": { "nodeSelector": { SPOT_LABEL: "true" } } });
    [
        all_in("monitoring", [preferring(deployment("metrics", 1), "modern")]),
        all_in("batch", [deployment("thumbnails", 2).with_template(on_spot)]),
    ]
    .concat()
}

fn preferring(workload: Value, pool: &str) -> Value {
    let in_pool = json!({ "key": POOL_LABEL, "operator": "In", "values": [pool] });
    let terms = json!([{ "weight": 100, "preference": { "matchExpressions": [in_pool] } }]);
    let affinity =
        json!({ "nodeAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": terms } });
    workload.with_template(json!({ "spec": { "affinity": affinity } }))
}

fn all_in(namespace: &str, objects: impl IntoIterator<Item = Value>) -> Vec<Value> {
    objects.into_iter().map(|object| slow_to_stop(within(object, namespace))).collect()
}

fn slow_to_stop(object: Value) -> Value {
    match object["spec"].get("template") {
        Some(_) => labelled(object, STOP_AFTER_MS, START_AND_STOP_MS),
        None => object,
    }
}
