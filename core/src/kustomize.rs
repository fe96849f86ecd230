//! Changes to a cluster's manifests, as the files of a Kustomize component.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{parsing::yaml::to_yaml, snapshot::Owner};

/// One file of a Kustomize component.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PatchFile {
    /// Its name, which has no folder in it.
    pub name: String,
    /// Its YAML.
    pub text: String,
}

/// A component with one file for each object.
#[derive(Default)]
pub(crate) struct Component(BTreeMap<String, (Value, Role)>);

enum Role {
    Resource,
    MergePatch,
    /// A JSON patch does not name its object, which this does.
    JsonPatch(Value),
}

impl Component {
    /// Adds a new object.
    pub fn create(&mut self, object: &str, manifest: &Value) {
        self.0.insert(file_name(object), (manifest.clone(), Role::Resource));
    }

    /// Adds to the strategic merge patch of an object.
    pub fn patch(&mut self, object: &str, manifest: &Value) {
        merge(
            &mut self.0.entry(file_name(object)).or_insert((Value::Null, Role::MergePatch)).0,
            manifest,
        );
    }

    /// Adds a JSON patch, for a list that a merge would replace whole.
    pub fn json_patch(&mut self, object: Owner<'_>, operations: Value) {
        // Kustomize takes these for regular expressions.
        let target = json!({
            "kind": object.kind,
            "name": regex_syntax::escape(object.name).replace(r"\-", "-"),
            "namespace": regex_syntax::escape(object.namespace).replace(r"\-", "-"),
        });
        self.0.insert(file_name(&object.to_string()), (operations, Role::JsonPatch(target)));
    }

    /// None at all if nothing was added.
    pub fn files(&self) -> Vec<PatchFile> {
        let (mut resources, mut patches) = (Vec::new(), Vec::new());
        for (name, (_, role)) in &self.0 {
            match role {
                Role::Resource => resources.push(name),
                Role::MergePatch => patches.push(json!({ "path": name })),
                Role::JsonPatch(target) => patches.push(json!({ "path": name, "target": target })),
            }
        }
        let component = json!({
            "apiVersion": "kustomize.config.k8s.io/v1alpha1",
            "kind": "Component",
            "resources": resources,
            "patches": patches,
        });
        let own = self.0.iter().map(|(name, (content, _))| (name.as_str(), content));
        let all = own.chain((!self.0.is_empty()).then_some(("kustomization.yaml", &component)));
        all.filter_map(|(name, value)| {
            Some(PatchFile { name: name.into(), text: to_yaml(value).ok()? })
        })
        .collect()
    }
}

/// No name in a dump can lead out of the folder. `_` is in no real name, so no two real objects share a file.
fn file_name(object: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.');
    object.to_lowercase().replace(|c| !is_plain(c), "_") + ".yaml"
}

/// Unlike applying a merge patch, this keeps the nulls.
fn merge(all: &mut Value, more: &Value) {
    match more.as_object() {
        Some(fields) if all.is_object() => {
            fields.iter().for_each(|(key, value)| merge(&mut all[key], value))
        }
        _ => all.clone_from(more),
    }
}
