//! Which pods to mark as safe for the cluster autoscaler to evict, and which marks to take back.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Labels, Result, Selector, Snapshot,
    snapshot::{Kind, Metadata, find},
};

/// The annotation that the cluster autoscaler reads.
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// Set in the same write as [`SAFE_TO_EVICT`], to tell ours from anybody else's.
pub const ADDED_MARK: &str = "poolwright/added-safe-to-evict";
const MARK_VERSION: &str = "v1";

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

/// What to do with one pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Set these annotations, and remove those without a value, in one write.
    Write(&'static [(&'static str, Option<&'static str>)]),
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

    /// Judges a pod of a selected namespace.
    pub fn judge(&self, pod: &Metadata, is_finished: bool) -> Verdict {
        let value = pod.annotations.get(SAFE_TO_EVICT);
        if self.undo {
            return match (pod.annotations.get(ADDED_MARK), value) {
                (Some(MARK_VERSION), Some("true")) => {
                    Verdict::Write(&[(SAFE_TO_EVICT, None), (ADDED_MARK, None)])
                }
                // Somebody has changed the value since, which makes it theirs.
                (Some(MARK_VERSION), _) => Verdict::Write(&[(ADDED_MARK, None)]),
                _ => Verdict::Unchanged,
            };
        }
        match skip(pod, is_finished).filter(|_| !self.all_pods) {
            _ if value.is_some() => Verdict::Unchanged,
            Some(reason) => Verdict::Skip(reason),
            None => {
                Verdict::Write(&[(SAFE_TO_EVICT, Some("true")), (ADDED_MARK, Some(MARK_VERSION))])
            }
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

impl AnnotateReport {
    /// A report on `request` with no pod in it yet.
    pub fn new(request: &AnnotateRequest) -> Self {
        Self { dry_run: request.dry_run, undo: request.undo, ..Self::default() }
    }

    /// Counts a pod.
    pub fn record(&mut self, pod: &Metadata, verdict: Verdict) {
        match verdict {
            Verdict::Write(_) => self.changed.push(pod.full_name()),
            Verdict::Unchanged => self.unchanged += 1,
            Verdict::Skip(reason) => *self.skipped.entry(reason).or_default() += 1,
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
                Error::input("namespace-missing", message)
                    .with_help("dump them too: kubectl get namespaces,pods -A -o json")
            })?;
            annotator.selects(&namespace.metadata.labels)
        };
        if is_selected {
            report.record(&pod.metadata, annotator.judge(&pod.metadata, pod.is_finished()));
        }
    }
    report.changed.sort();
    Ok(report)
}
