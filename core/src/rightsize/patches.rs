//! An edit as patches, and as the `kubectl` lines that apply them.

use serde_json::{Map, Value, json};

use super::{
    policy::{RESOURCES, quantity},
    report::{RequestEdit, TargetChange},
    sizing::Sizing,
    targets::Retarget,
};
use crate::{
    diagnostics::shell_word,
    kustomize::Component,
    snapshot::{Kind, Owner},
};

impl Sizing<'_> {
    /// `flags` lead kubectl to the cluster.
    pub fn edit(&self, flags: &str) -> RequestEdit {
        let command = |resource: &str, Owner { namespace, name, .. }: Owner<'_>, patch: String| {
            format!(
                "kubectl patch {} -n {} {patch}{flags}",
                shell_word(&format!("{resource}/{name}")),
                shell_word(namespace)
            )
        };
        let inline = |patch: &Value| format!("-p {}", shell_word(&patch.to_string()));
        let mut commands =
            vec![command(&self.workload.kind.to_lowercase(), self.workload, inline(&self.patch()))];
        commands.extend(self.scaler_patch().map(|(scaler, operations)| {
            let resource = if self.retargets[0].metric.is_some() {
                "hpa.v2.autoscaling"
            } else {
                "hpa.v1.autoscaling"
            };
            command(resource, scaler, format!("--type json {}", inline(&operations)))
        }));
        let describe = |target: &Retarget<'_>| TargetChange {
            autoscaler: target.scaler.metadata.describe(Kind::HorizontalPodAutoscaler),
            resource: RESOURCES[target.at].into(),
            current: target.current,
            recommended: target.recommended,
        };
        RequestEdit {
            workload: self.workload.to_string(),
            raises: self.is_raised(),
            targets: self.retargets.iter().map(describe).collect(),
            commands,
        }
    }

    pub fn add_to(&self, component: &mut Component) {
        let Owner { namespace, kind, name } = self.workload;
        let mut manifest = self.patch();
        manifest["apiVersion"] = Kind::find("", kind).map(Kind::api_version).into();
        manifest["kind"] = kind.into();
        manifest["metadata"] = json!({ "name": name, "namespace": namespace });
        component.patch(&self.workload.to_string(), &manifest);
        if let Some((scaler, operations)) = self.scaler_patch() {
            component.json_patch(scaler, operations);
        }
    }

    /// A strategic merge patch, which finds each container by its name.
    fn patch(&self) -> Value {
        let mut spec = Map::new();
        for (field, is_sidecar) in [("containers", false), ("initContainers", true)] {
            let changed =
                self.containers.iter().filter(|it| it.is_changed() && it.is_sidecar == is_sidecar);
            let patches = Vec::from_iter(changed.map(|container| {
                let resources = (0..2).filter(|&at| container.recommended[at] != container.current[at]);
                let requests = resources.map(|at| (RESOURCES[at].into(), json!(quantity(container.recommended[at], at))));
                json!({ "name": container.name, "resources": { "requests": Map::from_iter(requests) } })
            }));
            spec.extend((!patches.is_empty()).then(|| (field.into(), patches.into())));
        }
        let patch = json!({ "spec": { "template": { "spec": spec } } });
        if self.workload.kind == "CronJob" {
            json!({ "spec": { "jobTemplate": patch } })
        } else {
            patch
        }
    }

    /// A JSON patch. It fails if the metrics are not in the order in which they were read.
    fn scaler_patch(&self) -> Option<(Owner<'_>, Value)> {
        let (namespace, name) = self.retargets.first()?.scaler.metadata.key();
        let operations = self.retargets.iter().flat_map(|target| match target.metric {
            Some((index, field)) => vec![
                json!({ "op": "test", "path": format!("/spec/metrics/{index}/{field}/name"), "value": RESOURCES[target.at] }),
                json!({ "op": "replace", "path": format!("/spec/metrics/{index}/{field}/target/averageUtilization"), "value": target.recommended }),
            ],
            None => vec![json!({ "op": "add", "path": "/spec/targetCPUUtilizationPercentage", "value": target.recommended })],
        });
        Some((
            Owner { namespace, kind: Kind::HorizontalPodAutoscaler.name(), name },
            operations.collect(),
        ))
    }
}
