//! What tests ask about a cluster.

use serde_json::{Value, json};

use crate::{
    Api,
    fixtures::{PLACEHOLDER_LABEL, PRIORITIES, RELEASED_LABEL},
    items,
};

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

pub(crate) fn is_placeholder(object: &Value) -> bool {
    object["metadata"]["labels"].get(PLACEHOLDER_LABEL).is_some()
}

pub(crate) fn is_ready(pod: &Value) -> bool {
    let mut conditions = items(&pod["status"]["conditions"]).iter();
    pod["metadata"]["deletionTimestamp"].is_null()
        && conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
}

/// `NAMESPACE/NAME`.
pub(crate) fn full_name(object: &Value) -> String {
    format!("{}/{}", text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
}

/// Whether the pod's containers have ended for good.
pub(crate) fn has_ended(pod: &Value) -> bool {
    matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
}

pub(crate) fn is_owned_by(pod: &Value, kind: &str) -> bool {
    items(&pod["metadata"]["ownerReferences"]).iter().any(|owner| owner["kind"] == kind)
}

/// Whether the name of the pod's node starts so.
pub(crate) fn is_on(pod: &Value, start: &str) -> bool {
    text(&pod["spec"]["nodeName"]).starts_with(start)
}

impl Api {
    /// All that `undo` must give back: the nodes, the priorities, the Deployments' replicas and
    /// the released pods. It must leave no checkpoint either.
    pub fn undoable_state(&self) -> Value {
        let named = |path, part: fn(&Value) -> Value| {
            Value::from_iter(
                self.list(path).iter().map(|it| (text(&it["metadata"]["name"]), part(it))),
            )
        };
        json!({
            "nodes": named("/api/v1/nodes", |node| json!([node["spec"], node["metadata"]["annotations"]])),
            "priorities": self.find(PRIORITIES).map(|it| json!([it["data"], it["metadata"]["annotations"]])),
            "deployments": named("/apis/apps/v1/deployments", |it| {
                json!([it["spec"]["replicas"], it["metadata"]["labels"].to_string().contains("poolwright")])
            }),
            "released": self.released(),
            "checkpoints": self.checkpoints(),
        })
    }

    /// The `app` label of each pod that a surge has released and that is not terminating.
    pub fn released(&self) -> Vec<String> {
        let pods = self.list(&format!("/api/v1/pods?labelSelector={RELEASED_LABEL}"));
        let live = pods.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        live.map(|pod| text(&pod["metadata"]["labels"]["app"])).collect()
    }

    /// The names of the ConfigMaps that hold checkpoints.
    pub fn checkpoints(&self) -> Vec<String> {
        let config_maps = self.list("/api/v1/namespaces/kube-system/configmaps");
        let names = config_maps.iter().map(|it| text(&it["metadata"]["name"]));
        names.filter(|name| name.starts_with("poolwright-checkpoint-")).collect()
    }

    /// The names of the nodes that neither the cluster autoscaler nor Karpenter may remove.
    pub fn paused(&self) -> Vec<String> {
        let keys =
            ["cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"];
        self.nodes_where(|node| {
            keys.iter().all(|key| node["metadata"]["annotations"][key] == "true")
        })
    }

    /// The names of the nodes that have a taint with this effect.
    pub fn tainted(&self, effect: &str) -> Vec<String> {
        self.nodes_where(|node| {
            items(&node["spec"]["taints"]).iter().any(|it| it["effect"] == effect)
        })
    }

    fn nodes_where(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        let nodes = self.list("/api/v1/nodes");
        nodes
            .iter()
            .filter(|node| is_wanted(node))
            .map(|node| text(&node["metadata"]["name"]))
            .collect()
    }

    /// The names of the cordoned nodes.
    pub fn cordoned(&self) -> Vec<String> {
        let nodes = self.list("/api/v1/nodes?fieldSelector=spec.unschedulable%3Dtrue");
        nodes.iter().map(|node| text(&node["metadata"]["name"])).collect()
    }

    /// The `app` label of each pod on a node whose name starts so, sorted. Placeholders are left out.
    pub fn apps_on(&self, start: &str) -> Vec<String> {
        self.apps_of(|pod| is_on(pod, start))
    }

    /// As [`apps_on`](Self::apps_on), for the pods that are Ready and not terminating.
    pub fn ready_apps_on(&self, start: &str) -> Vec<String> {
        self.apps_of(|pod| is_on(pod, start) && is_ready(pod))
    }

    fn apps_of(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        let pods = self.list("/api/v1/pods");
        let here = pods.iter().filter(|pod| !is_placeholder(pod) && is_wanted(pod));
        let mut apps: Vec<_> = here.map(|pod| text(&pod["metadata"]["labels"]["app"])).collect();
        apps.sort();
        apps
    }

    /// The pods with `app=NAME`, in any namespace.
    pub fn pods_of(&self, app: &str) -> Vec<Value> {
        self.list(&format!("/api/v1/pods?labelSelector=app%3D{app}"))
    }

    /// The placeholders, as `pod/NAMESPACE/NAME` and `priorityclass/NAME`.
    pub fn placeholders(&self) -> Vec<String> {
        let list = |path| self.list(&format!("{path}?labelSelector={PLACEHOLDER_LABEL}"));
        let name = |object: &Value| text(&object["metadata"]["name"]);
        let mut names = Vec::new();
        for pod in list("/api/v1/pods") {
            names.push(format!("pod/{}", full_name(&pod)));
        }
        for class in list("/apis/scheduling.k8s.io/v1/priorityclasses") {
            names.push(format!("priorityclass/{}", name(&class)));
        }
        names
    }

    /// The text of the priority ConfigMap.
    pub fn priorities(&self) -> String {
        text(&self.get(PRIORITIES)["data"]["priorities"])
    }
}
