//! The answer of [`blockers`](super::blockers).

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Finding, Text, kustomize::PatchFile};

/// Which nodes the autoscaler could remove, and what holds the others.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockersReport {
    /// The version and flags whose rules were followed.
    pub autoscaler: AutoscalerSettings,
    /// Each node, sorted by name.
    pub nodes: Vec<ScaleDownNode>,
    /// What holds the nodes whose state is `held`, the dearest first.
    pub causes: Vec<BlockerCause>,
    /// Annotations that have no effect, and what could not be checked.
    pub findings: Vec<Finding>,
    /// What removing the removable nodes would save a month, in dollars. Null if that is unknown.
    pub removable_monthly: Option<f64>,
    /// The same for the held nodes, counting each once.
    pub held_monthly: Option<f64>,
    /// What Karpenter would save a month by replacing the replaceable nodes, in dollars.
    pub replaceable_monthly: Option<f64>,
    /// The verdict in a line, which says what is unknown.
    pub headline: String,
    /// The rules and the rates that it rests on, in sentences.
    pub notes: Vec<Text>,
    /// The fixes as files for a GitOps repository, if they were asked for.
    pub patch_files: Vec<PatchFile>,
    /// The date of the oldest rate used.
    pub rates_date: String,
}

/// The autoscaler that a report assumes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AutoscalerSettings {
    /// What runs it, such as `Deployment kube-system/cluster-autoscaler`, if the snapshot has that.
    pub object: Option<String>,
    /// Otherwise the platform that is taken to run it, such as `GKE`.
    pub provider: Option<&'static str>,
    /// Its version.
    pub version: String,
    /// Whether the version is unknown, so that the newest rules were followed.
    pub version_assumed: bool,
    /// Every flag that bears on the answer.
    pub flags: Vec<AutoscalerFlag>,
}

/// One flag of the autoscaler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AutoscalerFlag {
    /// Its name, without dashes in front.
    pub name: String,
    /// The value that was used.
    pub value: String,
    /// Where that value comes from.
    pub source: FlagSource,
}

/// Where a flag's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FlagSource {
    /// The request.
    Given,
    /// The autoscaler's command line in the snapshot.
    Cluster,
    /// The autoscaler's own default.
    Default,
    /// The default of the platform that runs it.
    Provider,
}

/// Whether one node could be removed.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScaleDownNode {
    /// The node's name.
    pub name: String,
    /// Its pool.
    pub pool: Option<String>,
    /// Whether it could go, along with every other removable node.
    pub removable: bool,
    /// The same in more detail.
    pub state: ScaleDownState,
    /// Requests over allocatable, from 0 to 1, as the autoscaler reckons it.
    pub utilization: Option<f64>,
    /// What it costs a month, in dollars, if it has a price.
    pub monthly: Option<f64>,
    /// Every reason for which it stays, in the autoscaler's order. Empty if it is removable.
    pub reasons: Vec<Finding>,
}

/// Where a node stands with the autoscaler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ScaleDownState {
    /// Nothing keeps it.
    Removable,
    /// It is underused, but something keeps it.
    Held,
    /// It is used too well to be removed, whatever else keeps it.
    Busy,
    /// It is being removed already.
    Leaving,
    /// Nothing is known to keep it, but whether its pods fit elsewhere cannot be told.
    Unknown,
    /// It is a control-plane, serverless or virtual node, which no autoscaler removes.
    Unmanaged,
    /// Its pods need a node, and Karpenter can replace it with a cheaper one.
    Replaceable,
}

/// One thing that holds underused nodes. A node with several causes counts in each.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockerCause {
    /// The code of the reason that these nodes share.
    pub code: &'static str,
    /// The object at fault, such as `Deployment shop/web`.
    pub object: Option<String>,
    /// What holds them, such as ``the emptyDir `cache` of Deployment shop/web``.
    pub held_by: String,
    /// The nodes' names.
    pub nodes: Vec<String>,
    /// How many of them nothing else holds.
    pub only_cause_of: usize,
    /// The nodes that could really go, or be replaced, if this alone were lifted. They are beyond the removable ones.
    pub frees: Vec<String>,
    /// What that would save a month, in dollars, on those that have a price. Null if none has.
    pub frees_monthly: Option<f64>,
    /// The nodes, their cost and what holds them, in a line.
    pub headline: String,
    /// What lifting it would free, in a sentence.
    pub frees_text: String,
    /// What those that have a price add to a month's bill, in dollars. Null if none has.
    pub monthly: Option<f64>,
    /// How many have no price.
    pub unpriced: usize,
    /// What the user can do about it.
    pub help: Option<Text>,
    /// The narrowest change that lifts it, where there is one.
    pub fix: Option<BlockerFix>,
    /// Every change that it takes, `fix` first. A sidecar's volumes take one for each workload.
    pub fixes: Vec<BlockerFix>,
}

/// A change to one object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockerFix {
    /// The object to change or create.
    pub object: String,
    /// A JSON merge patch or, for an object to create, its whole manifest.
    pub patch: String,
    /// A `kubectl` line for a POSIX shell. None for a Job, whose pod template cannot be changed.
    pub command: Option<String>,
    /// Whether it changes a pod template, and so restarts the workload's pods.
    pub restarts_pods: bool,
    /// The same change as a manifest for Kustomize, if a repository can hold the object.
    #[serde(skip)]
    pub(super) manifest: Option<serde_json::Value>,
}
