//! Where one pod fits, and why not elsewhere.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{candidate::Candidate, fit_error::Diagnosis, simulation::Simulation};
use crate::{
    Error, Result, Snapshot, codes,
    diagnostics::nearest,
    snapshot::{Kind, Pod, find},
};

/// Which pod to ask about. Give one of the two fields.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FitRequest {
    /// A pod in the snapshot, as `namespace/name`. It is taken off its node first.
    pub pod: Option<String>,
    /// The YAML or JSON of one Pod, or of one workload whose pod template is meant.
    pub manifest: Option<String>,
}

impl FitRequest {
    /// Asks about a pod in the snapshot, named as `namespace/name`.
    pub fn for_pod(pod: impl Into<String>) -> Self {
        Self { pod: Some(pod.into()), manifest: None }
    }

    /// Asks about the pod that a manifest describes.
    pub fn for_manifest(manifest: impl Into<String>) -> Self {
        Self { pod: None, manifest: Some(manifest.into()) }
    }
}

/// Whether any node would take a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FitVerdict {
    /// At least one would.
    Fits,
    /// None would.
    DoesNotFit,
    /// Some pass every rule that is modelled, but the pod uses something that is not.
    Unknown,
}

/// Why one node would not take a pod.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeRefusal {
    /// The node's name.
    pub node: String,
    /// The stable name of the first rule that fails, such as `taint` or `topology-spread`.
    pub rule: &'static str,
    /// The reason, as the scheduler words it.
    pub reason: String,
}

/// Where a pod fits.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FitReport {
    /// The pod, as `namespace/name`.
    pub pod: String,
    /// Whether any node would take it.
    pub verdict: FitVerdict,
    /// One line in the scheduler's style: `0/3 nodes are available: 3 Insufficient cpu`.
    pub summary: String,
    /// The nodes that pass every rule that is modelled.
    pub nodes: Vec<String>,
    /// If there are none: the nodes on which it would fit by preempting pods of lower priority.
    pub by_preemption: Vec<String>,
    /// The nodes that would not take it as they are.
    pub refusals: Vec<NodeRefusal>,
    /// What the pod uses that is not modelled, or not in the snapshot.
    pub unmodelled: Vec<String>,
}

/// Says which of the snapshot's nodes the scheduler could give a pod, and why not the others.
///
/// ```
/// use poolwright_core::{Snapshot, placement::{FitRequest, fit}};
/// let snapshot: Snapshot =
///     "{kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 2, pods: 9}}}".parse()?;
/// let pod = "{kind: Pod, spec: {containers: [{resources: {requests: {cpu: 3}}}]}}";
/// let request = FitRequest::for_manifest(pod);
/// assert_eq!(fit(&snapshot, &request)?.summary, "0/1 nodes are available: 1 Insufficient cpu");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn fit(snapshot: &Snapshot, request: &FitRequest) -> Result<FitReport> {
    snapshot.require(Kind::Node)?;
    let pod = match (&request.pod, &request.manifest) {
        (Some(name), None) => named(snapshot, name)?.clone(),
        (None, Some(manifest)) => described(manifest)?,
        _ => {
            return Err(Error::input(codes::INVALID_ARGUMENT, "name exactly one pod to ask about")
                .with_help("give either `pod`, as namespace/name, or `manifest`"));
        }
    };
    let is_other =
        |other: &Pod| request.pod.is_none() || other.metadata.key() != pod.metadata.key();
    let mut simulation = Simulation::new(snapshot, std::slice::from_ref(&pod), &is_other);
    let preempting = (0..snapshot.nodes.len())
        .filter(|&id| simulation.victims(snapshot.pods.len(), id).is_some());
    let mut by_preemption: Vec<_> =
        preempting.map(|id| snapshot.nodes[id].name().to_owned()).collect();
    let candidate = Candidate::new(&simulation, snapshot.pods.len());
    let mut nodes = Vec::new();
    let mut refusals = Vec::new();
    let mut counts = Diagnosis::default();
    for (node_id, node) in snapshot.nodes.iter().enumerate() {
        let node = node.name().to_owned();
        match candidate.check(node_id) {
            Ok(()) => nodes.push(node),
            Err(fit_error) => {
                counts.add(fit_error, 1);
                refusals.push(NodeRefusal {
                    node,
                    rule: fit_error.reason.name,
                    reason: fit_error.to_string(),
                });
            }
        }
    }
    let mut unmodelled = simulation.unmodelled(snapshot.pods.len());
    unmodelled.extend(contested_claims(snapshot, &pod, &is_other));
    if request.manifest.is_some() && !pod.node_name.is_empty() {
        unmodelled.push(format!("nodeName {}, which bypasses the scheduler", pod.node_name));
    }
    if !nodes.is_empty() {
        by_preemption.clear();
    }
    let verdict = match (nodes.is_empty() && by_preemption.is_empty(), unmodelled.is_empty()) {
        (true, _) => FitVerdict::DoesNotFit,
        (false, true) => FitVerdict::Fits,
        (false, false) => FitVerdict::Unknown,
    };
    let summary = counts.summary(snapshot.nodes.len());
    Ok(FitReport {
        pod: pod.metadata.full_name(),
        verdict,
        summary,
        nodes,
        by_preemption,
        refusals,
        unmodelled,
    })
}

fn named<'a>(snapshot: &'a Snapshot, full_name: &str) -> Result<&'a Pod> {
    let (namespace, name) = full_name.split_once('/').unwrap_or(("default", full_name));
    find(&snapshot.pods, namespace, name).ok_or_else(|| {
        let neighbours = crate::snapshot::in_namespace(&snapshot.pods, namespace);
        let help = match nearest(name, neighbours.iter().map(|pod| pod.metadata.name())) {
            Some(nearest) => format!("did you mean {namespace}/{nearest}?"),
            None => "write it as namespace/name".into(),
        };
        Error::input(codes::UNKNOWN_POD, format!("there is no pod {full_name:?}")).with_help(help)
    })
}

fn described(manifest: &str) -> Result<Pod> {
    let Snapshot { mut pods, workloads, .. } = manifest.parse()?;
    for workload in workloads.into_values().flatten() {
        let template = workload.spec.template;
        let mut metadata = workload.metadata;
        metadata.labels = template.metadata.labels;
        let node_name = template.spec.node_name.clone();
        pods.push(Pod { metadata, node_name, spec: template.spec, ..Pod::default() });
    }
    let count = pods.len();
    pods.pop().filter(|_| count == 1).ok_or_else(|| {
        Error::input(
            codes::INVALID_ARGUMENT,
            format!("the manifest describes {count} pods, not one"),
        )
        .with_help("give one Pod, Deployment, StatefulSet, ReplicaSet, DaemonSet or Job")
    })
}

/// The pod's `ReadWriteOncePod` claims that another pod uses.
fn contested_claims(
    snapshot: &Snapshot,
    pod: &Pod,
    is_other: &dyn Fn(&Pod) -> bool,
) -> Vec<String> {
    let namespace = pod.metadata.namespace();
    let is_contested = |name: &&str| {
        let neighbours = crate::snapshot::in_namespace(&snapshot.pods, namespace).iter();
        let mut running = neighbours.filter(|p| !p.node_name.is_empty() && !p.is_finished());
        find(&snapshot.claims, namespace, name)
            .is_some_and(|claim| claim.spec.access_modes.iter().any(|m| m == "ReadWriteOncePod"))
            && running.any(|other| is_other(other) && other.claim_names().any(|n| n == *name))
    };
    let describe = |name| format!("the ReadWriteOncePod claim {name}, which another pod uses");
    pod.claim_names().filter(is_contested).map(describe).collect()
}
