//! The fixes as a Kustomize component, with one file for each object.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    causes::Verdict,
    report::{BlockerCause, BlockerFix, PatchFile},
};
use crate::diagnostics::some_of;

/// The files for the causes that keep a node which patches can free, and a note on the other fixes.
pub(super) fn of(
    causes: &[BlockerCause],
    nodes: &[Verdict<'_>],
) -> (Vec<PatchFile>, Option<String>) {
    let freed = nodes.iter().filter(|verdict| verdict.is_freed_by_patches);
    let freed: BTreeSet<_> = freed.map(|verdict| &verdict.node.name).collect();
    let (mut written, mut left_out) = (Vec::new(), BTreeSet::new());
    for cause in causes {
        let is_useful = cause.nodes.iter().any(|node| freed.contains(node));
        for fix in &cause.fixes {
            if is_useful && fix.manifest.is_some() {
                written.push(fix);
            } else {
                left_out.insert(fix.object.clone());
            }
        }
    }
    let note = (!left_out.is_empty()).then(|| {
        format!(
            "No patch is written for a fix that gives up an application's data, that frees no node, or that no repository can hold: {}.",
            some_of(&Vec::from_iter(left_out))
        )
    });
    (files(&written), note)
}

fn files(fixes: &[&BlockerFix]) -> Vec<PatchFile> {
    // By the file's name: the manifest, and whether it is of a new object.
    let mut manifests = BTreeMap::<String, (Value, bool)>::new();
    for fix in fixes {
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
        Some(PatchFile { name: name.into(), text: crate::parsing::yaml::to_yaml(value).ok()? })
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
