//! What tests ask about a cluster.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{Api, Recording, fixtures::PRIORITIES};

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

impl Api {
    /// All that `undo` must give back: the nodes, the priorities and the Deployments' replicas.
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
        })
    }

    /// The names of the cordoned nodes.
    pub fn cordoned(&self) -> Vec<String> {
        let nodes = self.list("/api/v1/nodes?fieldSelector=spec.unschedulable%3Dtrue");
        nodes.iter().map(|node| text(&node["metadata"]["name"])).collect()
    }

    /// The `app` label of each pod on a node whose name starts so, sorted.
    pub fn apps_on(&self, start: &str) -> Vec<String> {
        let pods = self.list("/api/v1/pods");
        let here = pods.iter().filter(|pod| text(&pod["spec"]["nodeName"]).starts_with(start));
        let mut apps: Vec<_> = here.map(|pod| text(&pod["metadata"]["labels"]["app"])).collect();
        apps.sort();
        apps
    }

    /// The text of the priority ConfigMap.
    pub fn priorities(&self) -> String {
        text(&self.get(PRIORITIES)["data"]["priorities"])
    }
}

impl Recording {
    /// For a recording of pods: the fewest Ready ones that each `app` has had at any moment.
    pub fn fewest_ready(&self) -> BTreeMap<String, usize> {
        let mut ready = BTreeMap::new();
        let mut note = |pod: &Value, is_gone: bool| {
            let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
            let is_ready = conditions.any(|it| it["type"] == "Ready" && it["status"] == "True");
            let app = text(&pod["metadata"]["labels"]["app"]);
            let pods: &mut BTreeMap<_, _> = ready.entry(app.clone()).or_default();
            pods.insert(
                text(&pod["metadata"]["uid"]),
                is_ready && !is_gone && pod["metadata"]["deletionTimestamp"].is_null(),
            );
            (app, pods.values().filter(|is_ready| **is_ready).count())
        };
        let mut fewest: BTreeMap<_, _> = self.initial.iter().map(|pod| note(pod, false)).collect();
        for event in self.events() {
            let (app, count) = note(&event["object"], event["type"] == "DELETED");
            fewest.entry(app).and_modify(|fewest| *fewest = count.min(*fewest));
        }
        fewest
    }
}
