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
pub struct Annotation(&'static [(&'static str, Option<&'static str>)]);

impl Annotation {
    /// The write, for a pod that is still at the version that was judged.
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
pub enum Marking {
    /// Change its annotations.
    Write(Annotation),
    /// It is as it should be.
    Unchanged,
    /// It is left alone.
    Skip(AnnotateSkip),
}

/// A checked [`AnnotateRequest`], which judges namespaces and pods one at a time.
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

    /// Judges a pod of a selected namespace.
    pub fn judge_pod(&self, pod: &Pod) -> Marking {
        self.judge(&pod.metadata, pod.is_finished())
    }

    /// Judges one of which only the metadata is known.
    pub fn judge(&self, pod: &Metadata, is_finished: bool) -> Marking {
        let value = pod.annotations.get(SAFE_TO_EVICT);
        if self.undo {
            return match (pod.annotations.get(ADDED_MARK), value) {
                (Some(MARK_VERSION), Some("true")) => {
                    Marking::Write(Annotation(&[(SAFE_TO_EVICT, None), (ADDED_MARK, None)]))
                }
                // Somebody has changed the value since, which makes it theirs.
                (Some(MARK_VERSION), _) => Marking::Write(Annotation(&[(ADDED_MARK, None)])),
                _ => Marking::Unchanged,
            };
        }
        match skip(pod, is_finished).filter(|_| !self.all_pods) {
            _ if value.is_some() => Marking::Unchanged,
            Some(reason) => Marking::Skip(reason),
            None => Marking::Write(Annotation(&[
                (SAFE_TO_EVICT, Some("true")),
                (ADDED_MARK, Some(MARK_VERSION)),
            ])),
        }
    }
}

fn skip(pod: &Metadata, is_finished: bool) -> Option<AnnotateSkip> {
    match pod.controller().map(|owner| owner.kind.as_str()) {
        _ if pod.annotations.get("kubernetes.io/config.mirror").is_some() => {
            Some(AnnotateSkip::Mirror)
        }
        _ if is_finished => Some(AnnotateSkip::Finished),
        _ if pod.deletion_timestamp.is_some() => Some(AnnotateSkip::Terminating),
        None => Some(AnnotateSkip::Bare),
        Some("Job") => Some(AnnotateSkip::Job),
        Some("DaemonSet") => Some(AnnotateSkip::DaemonSet),
        Some(_) => None,
    }
}
