//! What to do with one pod.

use serde_json::{Map, Value, json};

use super::{AnnotateRequest, AnnotateSkip};
use crate::{
    Labels, Result, Selector,
    apimachinery::write::Write,
    snapshot::{Metadata, Pod, protection::SAFE_TO_EVICT},
};

/// Set in the same write as the annotation itself, to tell ours from anybody else's.
const ADDED_MARK: &str = "poolwright/added-safe-to-evict";
const MARK_VERSION: &str = "v1";

/// Annotations to set in one write; those without a value are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnnotationPatch(&'static [(&'static str, Option<&'static str>)]);

impl AnnotationPatch {
    /// The write, for a pod that is still at the version that was read.
    pub fn at(self, version: &str) -> Write {
        let annotations: Map<_, Value> =
            self.0.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        Write::Patch(
            json!({ "metadata": { "resourceVersion": version, "annotations": annotations } }),
        )
    }
}

/// What to do with one pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotateAction {
    /// Change its annotations.
    Write(AnnotationPatch),
    /// It is as it should be.
    Unchanged,
    /// It is left alone.
    Skip(AnnotateSkip),
}

/// A checked [`AnnotateRequest`], which decides on one namespace or pod at a time.
#[derive(Clone, Debug)]
pub struct Annotator {
    selector: Selector,
    all_pods: bool,
    undo: bool,
}

impl Annotator {
    /// Checks the request.
    pub fn new(request: &AnnotateRequest) -> Result<Self> {
        let selector = request.namespace_selector.as_deref().unwrap_or_default().parse()?;
        Ok(Self { selector, all_pods: request.all_pods, undo: request.undo })
    }

    /// Whether namespaces need not be read at all.
    pub fn selects_every_namespace(&self) -> bool {
        self.selector.is_empty()
    }

    /// Whether the pods of a namespace with these labels are in scope.
    pub fn selects(&self, namespace: &Labels) -> bool {
        self.selector.matches(namespace)
    }

    /// Whether finished pods are left alone.
    pub fn skips_finished(&self) -> bool {
        !self.all_pods && !self.undo
    }

    /// Decides on a pod of a selected namespace.
    pub fn decide(&self, pod: &Pod) -> AnnotateAction {
        self.decide_from_metadata(&pod.metadata, pod.is_finished())
    }

    /// Decides on a pod of which only the metadata is known.
    pub fn decide_from_metadata(&self, pod: &Metadata, is_finished: bool) -> AnnotateAction {
        let value = pod.annotations.get(SAFE_TO_EVICT);
        if self.undo {
            return match (pod.annotations.get(ADDED_MARK), value) {
                (Some(MARK_VERSION), Some("true")) => AnnotateAction::Write(AnnotationPatch(&[
                    (SAFE_TO_EVICT, None),
                    (ADDED_MARK, None),
                ])),
                // Somebody has changed the value since, which makes it theirs.
                (Some(MARK_VERSION), _) => {
                    AnnotateAction::Write(AnnotationPatch(&[(ADDED_MARK, None)]))
                }
                _ => AnnotateAction::Unchanged,
            };
        }
        if value.is_some() {
            return AnnotateAction::Unchanged;
        }
        match skip_reason(pod, is_finished) {
            Some(reason) if !self.all_pods => AnnotateAction::Skip(reason),
            _ => AnnotateAction::Write(AnnotationPatch(&[
                (SAFE_TO_EVICT, Some("true")),
                (ADDED_MARK, Some(MARK_VERSION)),
            ])),
        }
    }
}

fn skip_reason(pod: &Metadata, is_finished: bool) -> Option<AnnotateSkip> {
    if pod.annotations.get("kubernetes.io/config.mirror").is_some() {
        return Some(AnnotateSkip::Mirror);
    }
    if is_finished {
        return Some(AnnotateSkip::Finished);
    }
    if pod.deletion_timestamp.is_some() {
        return Some(AnnotateSkip::Terminating);
    }
    match pod.controller().map(|owner| owner.kind.as_str()) {
        None => Some(AnnotateSkip::Bare),
        Some("Job") => Some(AnnotateSkip::Job),
        Some("DaemonSet") => Some(AnnotateSkip::DaemonSet),
        Some(_) => None,
    }
}
