//! The fixes as a Kustomize component, with one file for each object.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::report::{BlockerCause, PatchFile};

pub(super) fn of(causes: &[BlockerCause]) -> Vec<PatchFile> {
    // By the file's name: the manifest, and whether it is of a new object.
    let mut manifests = BTreeMap::<String, (Value, bool)>::new();
    for fix in causes.iter().flat_map(|cause| &cause.fixes) {
        let Some(manifest) = &fix.manifest else { continue };
        let is_new =
            serde_json::from_str::<Value>(&fix.patch).is_ok_and(|patch| patch == *manifest);
        merge(
            &mut manifests.entry(file_name(&fix.object)).or_insert((Value::Null, is_new)).0,
            manifest,
        );
    }
    if manifests.is_empty() {
        return Vec::new();
    }

    let names = |wanted: bool| {
        manifests.iter().filter(move |(_, (_, is_new))| *is_new == wanted).map(|(name, _)| name)
    };
    let component = json!({
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "resources": Vec::from_iter(names(true)),
        "patches": Vec::from_iter(names(false).map(|name| json!({ "path": name }))),
    });
    let all = manifests
        .iter()
        .map(|(name, (manifest, _))| (name.as_str(), manifest))
        .chain([("kustomization.yaml", &component)]);
    all.filter_map(|(name, value)| {
        Some(PatchFile { name: name.into(), text: serde_yaml::to_string(value).ok()? })
    })
    .collect()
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
