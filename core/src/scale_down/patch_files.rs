//! The fixes as a Kustomize component, with one file for each object.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{
    causes::Verdict,
    report::{BlockerCause, BlockerFix},
};
use crate::{
    diagnostics::some_of,
    kustomize::{Component, PatchFile},
};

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
    let mut component = Component::default();
    for (fix, manifest) in fixes.iter().filter_map(|fix| Some((fix, fix.manifest.as_ref()?))) {
        match serde_json::from_str::<Value>(&fix.patch).is_ok_and(|patch| patch == *manifest) {
            true => component.create(&fix.object, manifest),
            false => component.patch(&fix.object, manifest),
        }
    }
    component.files()
}
