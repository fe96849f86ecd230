//! The shorthand in which a case writes Kubernetes objects.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::fixtures::{self, With};

/// One of the fixtures, and the changes to make to it.
#[derive(Deserialize)]
pub(super) struct Object {
    #[serde(flatten)]
    base: Base,
    #[serde(default)]
    labels: Map<String, Value>,
    #[serde(default)]
    annotations: Map<String, Value>,
    /// The kind of a pod's controller, or `none`.
    owner: Option<String>,
    /// The CPU that a pod requests.
    cpu: Option<String>,
    /// A merge patch of a workload's pod template.
    template: Option<Value>,
    /// Every other key is part of a merge patch of the object.
    #[serde(flatten)]
    patch: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Base {
    Node(String),
    Pod(String),
    Namespace(String),
    Deployment(String),
    ReplicaSet(String),
    StatefulSet(String),
    Budget(String),
    /// The text of the priority ConfigMap.
    Priorities(String),
    /// The flags of the autoscaler's Deployment.
    Autoscaler(String),
    /// The autoscaler's status ConfigMap, with one group for each of these pools.
    Groups(BTreeMap<String, Group>),
    /// Any other object, in full.
    Object(Value),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    min: u32,
    max: u32,
    #[serde(default)]
    backoff: bool,
}

/// The named nodes and the objects, in full. An object takes the place of a node with its name.
pub(super) fn expand(nodes: &[String], objects: &[Object]) -> Vec<Value> {
    let mut all: Vec<_> = nodes.iter().map(|name| node(name)).collect();
    for object in objects {
        let position = match &object.base {
            Base::Node(name) => nodes.iter().position(|other| other == name),
            _ => None,
        };
        match position {
            Some(position) => all[position] = object.expand(),
            None => all.push(object.expand()),
        }
    }
    all
}

impl Object {
    fn expand(&self) -> Value {
        let mut object = match &self.base {
            Base::Node(name) => node(name),
            Base::Pod(name) => self.pod(name),
            Base::Namespace(name) => fixtures::namespace(name),
            Base::Deployment(name) => fixtures::deployment(name, 1),
            Base::ReplicaSet(name) => {
                fixtures::deployment(name, 1).with(json!({ "kind": "ReplicaSet" }))
            }
            Base::StatefulSet(name) => fixtures::stateful_set(name, 1),
            Base::Budget(name) => fixtures::budget(name, json!({})),
            Base::Priorities(text) => fixtures::priorities(text),
            Base::Autoscaler(flags) => autoscaler(flags),
            Base::Groups(groups) => autoscaler_status(groups),
            Base::Object(object) => object.clone(),
        };
        for (key, entries) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            if !entries.is_empty() {
                object = object.with(json!({ "metadata": { key: entries } }));
            }
        }
        if let Some(template) = &self.template {
            object = object.with_template(template.clone());
        }
        object.with(self.patch.clone().into())
    }

    /// The pod `web-0` is Ready on `old-0`, has the label `app=web`, and belongs to `web`.
    fn pod(&self, name: &str) -> Value {
        let app = without_suffix(name);
        let mut pod = fixtures::pod(app).with(json!({
            "metadata": { "name": name },
            "spec": { "nodeName": "old-0" },
            "status": { "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] },
        }));
        let kind = self.owner.as_deref().unwrap_or("ReplicaSet");
        if kind != "none" {
            let api_version = match kind {
                "ReplicaSet" | "StatefulSet" | "DaemonSet" => "apps/v1",
                "Job" => "batch/v1",
                _ => "example.test/v1",
            };
            pod["metadata"]["ownerReferences"] = json!([
                { "apiVersion": api_version, "kind": kind, "name": app, "uid": app, "controller": true },
            ]);
        }
        if let Some(cpu) = &self.cpu {
            pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = json!(cpu);
        }
        pod
    }
}

/// The node `old-0` is in the pool `old`.
fn node(name: &str) -> Value {
    fixtures::node(name, without_suffix(name))
}

fn without_suffix(name: &str) -> &str {
    name.rsplit_once('-').map_or(name, |(start, _)| start)
}

fn autoscaler(flags: &str) -> Value {
    let container = json!({
        "name": "cluster-autoscaler",
        "image": "cluster-autoscaler:v1.34.3",
        "args": Vec::from_iter(flags.split_whitespace()),
    });
    fixtures::deployment("cluster-autoscaler", 1)
        .with(json!({ "metadata": { "namespace": "kube-system" } }))
        .with_template(json!({ "spec": { "containers": [container] } }))
}

fn autoscaler_status(groups: &BTreeMap<String, Group>) -> Value {
    let describe = |(pool, group): (&String, &Group)| {
        json!({
            "name": pool,
            "health": { "minSize": group.min, "maxSize": group.max },
            "scaleUp": { "status": if group.backoff { "Backoff" } else { "NoActivity" } },
        })
    };
    let groups: Vec<_> = groups.iter().map(describe).collect();
    let status = json!({ "autoscalerStatus": "Running", "nodeGroups": groups });
    fixtures::config_map("cluster-autoscaler-status", json!({ "status": status.to_string() }))
}
