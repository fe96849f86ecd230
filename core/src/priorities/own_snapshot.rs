//! What a file of Kubernetes objects tells about its cluster, when no snapshot is given with it.

use std::collections::BTreeMap;

use super::manifest::{self, Manifest};
use crate::{
    Error, Result, Snapshot, codes,
    parsing::yaml::{Node, Reader},
    snapshot::{
        ConfigMap, Kind, Metadata,
        autoscaler::PRIORITIES_NAME,
        metadata::{FieldManager, is_kept_annotation},
    },
};

/// The reader of dumps would be over a third of `poolwright-wasm/priorities`.
const READS_DUMPS: bool = !cfg!(all(target_arch = "wasm32", feature = "_without-dumps"));

pub(super) fn of(file: &str) -> Result<Snapshot> {
    if READS_DUMPS { file.parse() } else { of_manifests(file) }
}

/// Refuses a file in which the reader of dumps would find more, so that the two never disagree.
fn of_manifests(file: &str) -> Result<Snapshot> {
    let manifests = Manifest::all(file)
        .map_err(|it| Error::input(codes::INVALID_YAML, it.cause.to_string()))?;
    if manifests.is_empty() || has_other_objects(file) {
        let message = "the text is not just a priority ConfigMap, and this module reads no dumps";
        return Err(Error::input(codes::INVALID_ARGUMENT, message)
            .with_help("give that ConfigMap alone, or load the whole of poolwright-wasm"));
    }
    let mut by_namespace = BTreeMap::new();
    for manifest in manifests.iter().filter(|manifest| manifest.is_named_right()) {
        by_namespace.insert(manifest.namespace(), config_map(manifest));
    }
    Ok(Snapshot::of_priorities(by_namespace.into_values().collect()))
}

fn has_other_objects(file: &str) -> bool {
    let mut reader = Reader::new(file);
    while let Ok(Some(document)) = reader.filtered(&mut |_, item| Ok(is_other_object(item))) {
        let items = document.get("items").unwrap_or(&document).items();
        if items.iter().chain([&document]).any(is_other_object) {
            return true;
        }
    }
    false
}

/// Whether it may tell of pools or the autoscaler, and is not a ConfigMap of priorities.
fn is_other_object(object: &Node) -> bool {
    let text = |key| object.get(key).and_then(Node::text).unwrap_or_default();
    let kind = Kind::find(text("apiVersion"), text("kind").trim_end_matches("List"));
    let may_tell = |kind: Kind| {
        !kind.is_optional() || matches!(kind.group(), "karpenter.sh" | "cluster.x-k8s.io")
    };
    kind.is_some_and(may_tell) && !manifest::is_wanted(object)
}

/// It has what tells who owns the ConfigMap. The priorities themselves are read from the manifest.
fn config_map(manifest: &Manifest) -> ConfigMap {
    let pairs = |field| {
        let entries = manifest.metadata(field).map_or(&[][..], Node::entries);
        entries.iter().filter_map(|(key, value)| Some((key.text()?, value.text()?)))
    };
    let writes = manifest.metadata("managedFields").map_or(&[][..], Node::items);
    let managers = writes.iter().filter_map(|write| write.get("manager")?.text());
    let metadata = Metadata {
        name: PRIORITIES_NAME.into(),
        namespace: manifest.namespace().into(),
        labels: pairs("labels").collect(),
        annotations: pairs("annotations").filter(|(key, _)| is_kept_annotation(key)).collect(),
        managed_fields: managers
            .map(|name| FieldManager { manager: name.into(), ..Default::default() })
            .collect(),
        ..Metadata::default()
    };
    let mut data = BTreeMap::new();
    data.extend(
        manifest.data().iter().filter_map(|(key, _)| Some((key.text()?.into(), "".into()))),
    );
    ConfigMap { metadata, data, ..ConfigMap::default() }
}
