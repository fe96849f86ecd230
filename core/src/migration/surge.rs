//! Moving a Deployment's only replica with no downtime: scale to two, wait, and scale back.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::MigrationRequest;
use crate::{
    Finding, Severity, Snapshot,
    apimachinery::write::Write,
    codes,
    diagnostics::options::{FORCE, SKIP_BLOCKED},
    snapshot::{Kind, Pod, Workload, find, in_namespace},
    undo::{operation::Operation, surge_label},
};

pub(super) const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

/// A Deployment that gets an extra replica.
#[derive(Clone, Debug, PartialEq)]
pub struct Surge {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Whether an earlier run has scaled it up already.
    pub(super) is_raised: bool,
    /// The pod that is to go, if it is still there.
    pub(super) pod: String,
}

#[derive(Default)]
pub(super) struct Surging {
    pub surges: Vec<Surge>,
    /// The pods that a surge moves, and those for which one would be unsafe.
    pub pods: BTreeSet<String>,
    pub refused: BTreeSet<String>,
    pub findings: Vec<Finding>,
}

pub(super) fn plan(
    snapshot: &Snapshot,
    leaving: &[&Pod],
    request: &MigrationRequest,
    id: &str,
) -> Surging {
    let deployments = snapshot.workloads(Kind::Deployment);
    let is_raised = |deployment: &Workload| record_of(deployment).is_some();
    let mut surging = Surging::default();
    if !request.surge && !deployments.iter().any(is_raised) {
        return surging;
    }
    let mut pods: BTreeMap<_, Vec<&Pod>> = BTreeMap::new();
    for pod in leaving.iter().filter(|pod| !pod.is_finished() && !pod.is_terminating()) {
        let owner = Some(snapshot.owner_of(pod)).filter(|owner| owner.kind == "Deployment");
        owner.into_iter().for_each(|o| pods.entry((o.namespace, o.name)).or_default().push(pod));
    }
    for deployment in deployments {
        let pods = pods.get(&deployment.metadata.key()).map_or(&[][..], Vec::as_slice);
        let names = || pods.iter().map(|pod| pod.metadata.full_name());
        let is_due = match (record_of(deployment), pods.first()) {
            (Some(owner), pod) => owner == id || pod.is_some(),
            (None, Some(pod)) if request.surge && deployment.spec.replicas.unwrap_or(1) == 1 => {
                let danger = danger(snapshot, deployment, pod);
                let refusal = danger.map(|danger| refusal(deployment, &danger, request.force));
                surging
                    .refused
                    .extend(names().filter(|_| refusal.as_ref().is_some_and(Finding::is_error)));
                let is_safe = refusal.is_none();
                surging.findings.extend(refusal);
                is_safe
            }
            (None, _) => false,
        };
        if is_due {
            let (namespace, name) = deployment.metadata.key();
            let (is_raised, pod) = (is_raised(deployment), names().next().unwrap_or_default());
            surging.surges.push(Surge {
                namespace: namespace.into(),
                name: name.into(),
                is_raised,
                pod,
            });
            surging.pods.extend(names());
        }
    }
    if request.surge && !leaving.is_empty() {
        surging.findings.extend(snapshot.gap(Kind::Deployment, "none can be surged"));
    }
    if !surging.surges.is_empty() {
        let gap = snapshot.gap(Kind::HorizontalPodAutoscaler, "one may work against a surge");
        surging.findings.extend(gap);
    }
    surging
}

/// The operation that has given a Deployment its extra replica.
fn record_of(deployment: &Workload) -> Option<&str> {
    surge_label::read(deployment).map(|(id, _)| id)
}

/// Why two replicas at once could do harm, or could not both run.
fn danger(snapshot: &Snapshot, deployment: &Workload, pod: &Pod) -> Option<String> {
    let (namespace, name) = deployment.metadata.key();
    if deployment.spec.strategy.r#type == "Recreate" {
        return Some(
            "its strategy is Recreate, which says that two replicas must not overlap".into(),
        );
    }
    for claim in pod.claim_names() {
        match find(&snapshot.claims, namespace, claim).map(|found| &found.spec.access_modes) {
            Some(modes) if modes.iter().any(|mode| mode == "ReadWriteMany") => {}
            Some(modes) if **modes == ["ReadOnlyMany"] => {}
            Some(modes) => return Some(format!("its claim {claim} is {}", modes.join(" and "))),
            None => return Some(format!("the access mode of its claim {claim} is unknown")),
        }
    }
    if let Some(volume) = pod.spec.volumes.iter().find(|volume| volume.is_inline_disk()) {
        return Some(format!("its volume `{}` attaches to one node at a time", volume.name));
    }
    let scaler = in_namespace(&snapshot.scalers, namespace).iter().find(|scaler| {
        let target = &scaler.spec.scale_target_ref;
        target.kind == "Deployment" && target.name == name
    });
    if let Some(scaler) = scaler {
        return Some(format!(
            "the HorizontalPodAutoscaler {} sets its replicas",
            scaler.metadata.name
        ));
    }
    // Two replicas of the same revision are only a scale-down that has not finished.
    let is_rolling = deployment.status.replicas > deployment.status.updated_replicas.max(1);
    is_rolling.then(|| "it is in the middle of a rollout".into())
}

fn refusal(deployment: &Workload, danger: &str, is_forced: bool) -> Finding {
    let finding = Finding::error(codes::SURGE_UNSAFE, format!("it cannot be surged: {danger}"))
        .on(deployment.metadata.describe(Kind::Deployment));
    match is_forced {
        true => {
            Finding { severity: Severity::Warning, ..finding }.with_help("it is evicted instead")
        }
        false => finding
            .with_help(format!("pass {FORCE} to evict it instead, or {SKIP_BLOCKED} to leave it")),
    }
}

impl Surge {
    /// Adds the extra replica, unless that is done or the Deployment has been scaled since.
    pub fn raise(deployment: &Workload, operation: &Operation) -> Option<Write> {
        Self::is_single(deployment).then(|| operation.surge(deployment))
    }

    /// Whether a Deployment has the extra replica.
    pub fn is_raised(deployment: &Workload) -> bool {
        record_of(deployment).is_some() && deployment.spec.replicas == Some(2)
    }

    /// Whether a Deployment wants one replica.
    pub fn is_single(deployment: &Workload) -> bool {
        deployment.spec.replicas == Some(1)
    }

    /// Makes this pod the one that its ReplicaSet removes first.
    pub fn mark(pod: &Pod) -> Write {
        let annotations = json!({ DELETION_COST: i32::MIN.to_string() });
        Write::Patch(json!({ "metadata": { "uid": pod.metadata.uid, "annotations": annotations } }))
    }

    /// Takes the extra replica away, once so many are available. Its record goes in any case.
    pub fn lower(deployment: &Workload, available: i32) -> Option<Write> {
        record_of(deployment)?;
        (!Self::is_raised(deployment) || deployment.status.available_replicas >= available)
            .then(|| Write::Patch(surge_label::lower(deployment)))
    }
}
