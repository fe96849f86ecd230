//! Which pods to mark as safe for the cluster autoscaler to evict, and which marks to take back.

pub(crate) mod decision;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::decision::{AnnotateAction, Annotator};
use crate::{
    Error, Result, Snapshot, codes,
    snapshot::{Kind, Metadata, find},
};

/// Asks for one pass over the pods.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AnnotateRequest {
    /// Only pods whose namespace has these labels, written as for `kubectl -l`. Default: all.
    pub namespace_selector: Option<String>,
    /// Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods.
    pub all_pods: bool,
    /// Take away the annotations that poolwright added, and add none.
    pub undo: bool,
    /// Say what would change, and write nothing.
    pub dry_run: bool,
}

crate::setters! {
    AnnotateRequest {
        namespace_selector: text,
        all_pods: switch,
        undo: switch,
        dry_run: switch,
    }
}

/// What one pass did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AnnotateReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Whether the pass takes annotations away.
    pub undo: bool,
    /// The pods that changed, as `namespace/name`, sorted.
    pub changed: Vec<String>,
    /// How many pods already had a value or, in an undo, had none of ours.
    pub unchanged: usize,
    /// How many pods were left alone, by reason.
    pub skipped: BTreeMap<AnnotateSkip, usize>,
}

/// Why a pod is left alone by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AnnotateSkip {
    /// Nothing would recreate it.
    Bare,
    /// It would lose its work.
    Job,
    /// It never holds a node up.
    DaemonSet,
    /// The kubelet runs it from a file.
    Mirror,
    /// It has succeeded or failed.
    Finished,
    /// It is already being deleted.
    Terminating,
}

impl AnnotateReport {
    /// A report on `request` with no pod in it yet.
    #[doc(hidden)]
    pub fn new(request: &AnnotateRequest) -> Self {
        Self { dry_run: request.dry_run, undo: request.undo, ..Self::default() }
    }

    /// Counts a pod.
    #[doc(hidden)]
    pub fn record(&mut self, pod: &Metadata, action: AnnotateAction) {
        match action {
            AnnotateAction::Write(_) => self.changed.push(pod.full_name()),
            AnnotateAction::Unchanged => self.unchanged += 1,
            AnnotateAction::Skip(reason) => *self.skipped.entry(reason).or_default() += 1,
        }
    }
}

impl std::fmt::Display for AnnotateSkip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Bare => "bare",
            Self::Job => "Job",
            Self::DaemonSet => "DaemonSet",
            Self::Mirror => "mirror",
            Self::Finished => "finished",
            Self::Terminating => "terminating",
        })
    }
}

/// Says what a pass would do to the pods of a snapshot.
///
/// ```
/// use poolwright_core::{Snapshot, annotator::plan_annotations};
/// let snapshot: Snapshot = "
/// apiVersion: v1
/// kind: Pod
/// metadata:
///   name: web-0
///   namespace: shop
///   ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: web, controller: true}]
/// ".parse()?;
/// assert_eq!(plan_annotations(&snapshot, &Default::default())?.changed, ["shop/web-0"]);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn plan_annotations(snapshot: &Snapshot, request: &AnnotateRequest) -> Result<AnnotateReport> {
    let annotator = Annotator::new(request)?;
    snapshot.require(Kind::Pod)?;
    let mut report = AnnotateReport { dry_run: true, ..AnnotateReport::new(request) };
    for pod in snapshot.pods() {
        let name = pod.metadata.namespace();
        let is_selected = annotator.selects_every_namespace() || {
            let namespace = find(&snapshot.namespaces, "", name).ok_or_else(|| {
                let message =
                    format!("the input has pods of namespace {name:?}, but not its labels");
                Error::input(codes::NAMESPACE_MISSING, message)
                    .with_help("dump them too: kubectl get namespaces,pods -A -o json")
            })?;
            annotator.selects(&namespace.metadata.labels)
        };
        if is_selected {
            report.record(&pod.metadata, annotator.decide(pod));
        }
    }
    report.changed.sort();
    Ok(report)
}
