//! Whether a pod fits a node, by requests, selectors, taints and anti-affinity between hosts.

use serde_json::{Value, json};

use crate::items;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const RESOURCES: [&str; 3] = ["cpu", "memory", "pods"];

/// A node and the pods on it.
pub(super) struct NodeInfo<'a> {
    pub node: Value,
    pods: Vec<&'a Value>,
    /// What is left of each of [`RESOURCES`], in thousandths.
    free: [i64; 3],
}

impl<'a> NodeInfo<'a> {
    pub fn new(node: Value) -> Self {
        let free = RESOURCES.map(|name| thousandths(&node["status"]["allocatable"][name]));
        Self { node, pods: Vec::new(), free }
    }

    pub fn add(&mut self, pod: &'a Value) {
        for (name, free) in RESOURCES.iter().zip(&mut self.free) {
            *free -= request(pod, name);
        }
        self.pods.push(pod);
    }

    pub fn fits(&self, pod: &Value) -> bool {
        is_schedulable(&self.node)
            && RESOURCES.iter().zip(self.free).all(|(name, free)| request(pod, name) <= free)
            && selects(pod, &self.node)
            && items(&self.node["spec"]["taints"]).iter().all(|taint| tolerates(pod, taint))
            && !self.pods.iter().any(|other| repels(pod, other) || repels(other, pod))
    }
}

/// Adds the pod to the first node that it fits, and tells whether there was one.
pub(super) fn place<'a>(pod: &'a Value, nodes: &mut [NodeInfo<'a>]) -> bool {
    nodes.iter_mut().find(|node| node.fits(pod)).map(|node| node.add(pod)).is_some()
}

/// How much of a resource the pod's containers ask for, in thousandths.
pub(super) fn request(pod: &Value, resource: &str) -> i64 {
    if resource == "pods" {
        return 1000;
    }
    let containers = items(&pod["spec"]["containers"]).iter();
    containers.map(|container| thousandths(&container["resources"]["requests"][resource])).sum()
}

fn thousandths(quantity: &Value) -> i64 {
    let text = quantity.as_str().unwrap_or("0");
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match suffix {
        "m" => 1e-3,
        "" => 1.0,
        "k" => 1e3,
        "M" => 1e6,
        "G" => 1e9,
        "Ki" => 1024_f64,
        "Mi" => 1024_f64.powi(2),
        "Gi" => 1024_f64.powi(3),
        _ => panic!("the stand-in autoscaler cannot read the quantity {text}"),
    };
    (number.parse::<f64>().unwrap() * unit * 1000.0).round() as i64
}

fn is_schedulable(node: &Value) -> bool {
    let mut conditions = items(&node["status"]["conditions"]).iter();
    node["spec"]["unschedulable"] != true
        && conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
}

fn selects(pod: &Value, node: &Value) -> bool {
    let labels = &node["metadata"]["labels"];
    let matches_term = |term: &Value| {
        let fields = json!({ "metadata.name": node["metadata"]["name"] });
        meets(labels, &term["matchExpressions"]) && meets(&fields, &term["matchFields"])
    };
    let terms = items(&pod["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]);
    includes(labels, &pod["spec"]["nodeSelector"])
        && (terms.is_empty() || terms.iter().any(matches_term))
}

fn includes(labels: &Value, wanted: &Value) -> bool {
    wanted.as_object().into_iter().flatten().all(|(key, value)| labels[key] == *value)
}

fn meets(labels: &Value, requirements: &Value) -> bool {
    items(requirements).iter().all(|requirement| {
        let value = &labels[requirement["key"].as_str().unwrap()];
        match requirement["operator"].as_str().unwrap() {
            "In" => items(&requirement["values"]).contains(value),
            "NotIn" => !items(&requirement["values"]).contains(value),
            "Exists" => !value.is_null(),
            "DoesNotExist" => value.is_null(),
            other => panic!("the stand-in autoscaler does not know the operator {other}"),
        }
    })
}

fn tolerates(pod: &Value, taint: &Value) -> bool {
    let covers = |toleration: &Value| {
        let allows = |field| toleration[field].is_null() || toleration[field] == taint[field];
        let allows_value =
            toleration["operator"] == "Exists" || toleration["value"] == taint["value"];
        allows("key") && allows("effect") && allows_value
    };
    taint["effect"] == "PreferNoSchedule" || items(&pod["spec"]["tolerations"]).iter().any(covers)
}

/// Whether `pod` refuses to share a host with `other`.
fn repels(pod: &Value, other: &Value) -> bool {
    let labels = &other["metadata"]["labels"];
    let namespace = &other["metadata"]["namespace"];
    items(&pod["spec"]["affinity"]["podAntiAffinity"][REQUIRED]).iter().any(|term| {
        let selector = &term["labelSelector"];
        let is_in_scope = match items(&term["namespaces"]) {
            [] => pod["metadata"]["namespace"] == *namespace,
            listed => listed.contains(namespace),
        };
        term["topologyKey"] == "kubernetes.io/hostname"
            && is_in_scope
            && !selector.is_null()
            && includes(labels, &selector["matchLabels"])
            && meets(labels, &selector["matchExpressions"])
    })
}
