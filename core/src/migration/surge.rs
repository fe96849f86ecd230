//! Moving a Deployment's only replica with no downtime: scale to two, wait, and scale back.

use std::collections::{BTreeMap, BTreeSet};

use super::request::MigrationRequest;
use crate::{
    Finding, Severity, Snapshot, codes,
    diagnostics::options::{FORCE, SKIP_BLOCKED},
    placement::{Move, MoveOutcome},
    snapshot::{Kind, Pod, Workload, find},
    undo::surge_label,
};

/// A Deployment that gets an extra replica.
#[derive(Clone, Debug, PartialEq)]
pub struct Surge {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Whether an earlier run has scaled it up already.
    pub(super) is_scaled_up: bool,
    /// The pod that is to go, if it is still there.
    pub(super) pod: String,
}

#[derive(Default)]
pub(super) struct SurgePlan {
    pub surges: Vec<Surge>,
    /// The pods that a surge moves, as `namespace/name`.
    pub pods: BTreeSet<String>,
    /// The pods for which one would be unsafe, each with the index of its finding.
    refused: BTreeMap<String, usize>,
    pub findings: Vec<Finding>,
}

pub(super) fn plan(
    snapshot: &Snapshot,
    leaving: &[&Pod],
    request: &MigrationRequest,
    id: &str,
) -> SurgePlan {
    let deployments = snapshot.workloads(Kind::Deployment);
    let mut plan = SurgePlan::default();
    if !request.surge && deployments.iter().all(|deployment| surged_by(deployment).is_none()) {
        return plan;
    }
    let mut pods_by_deployment: BTreeMap<_, Vec<&Pod>> = BTreeMap::new();
    for pod in leaving.iter().filter(|pod| pod.is_live()) {
        let owner = snapshot.owner_of(pod);
        if owner.kind == "Deployment" {
            pods_by_deployment.entry((owner.namespace, owner.name)).or_default().push(pod);
        }
    }
    for deployment in deployments {
        let pods =
            pods_by_deployment.get(&deployment.metadata.key()).map_or(&[][..], Vec::as_slice);
        match (surged_by(deployment), pods.first()) {
            (Some(operation), pod) if operation == id || pod.is_some() => {
                plan.add(deployment, pods)
            }
            (None, Some(pod)) if request.surge && deployment.spec.replicas.unwrap_or(1) == 1 => {
                match danger(snapshot, deployment, pod) {
                    Some(danger) => plan.refuse(deployment, pods, &danger, request.force),
                    None => plan.add(deployment, pods),
                }
            }
            _ => {}
        }
    }
    if request.surge && !leaving.is_empty() {
        plan.findings.extend(snapshot.gap(Kind::Deployment, "none can be surged"));
    }
    if !plan.surges.is_empty() {
        plan.findings
            .extend(snapshot.gap(Kind::HorizontalPodAutoscaler, "one may work against a surge"));
    }
    plan
}

impl SurgePlan {
    fn add(&mut self, deployment: &Workload, pods: &[&Pod]) {
        let (namespace, name) = deployment.metadata.key();
        self.surges.push(Surge {
            namespace: namespace.into(),
            name: name.into(),
            is_scaled_up: surged_by(deployment).is_some(),
            pod: pods.first().map(|pod| pod.metadata.full_name()).unwrap_or_default(),
        });
        self.pods.extend(pods.iter().map(|pod| pod.metadata.full_name()));
    }

    fn refuse(&mut self, deployment: &Workload, pods: &[&Pod], danger: &str, is_forced: bool) {
        let finding = Finding::error(codes::SURGE_UNSAFE, format!("it cannot be surged: {danger}"))
            .on(deployment.metadata.describe(Kind::Deployment));
        if is_forced {
            let warning = Finding { severity: Severity::Warning, ..finding };
            return self.findings.push(warning.with_help("it is evicted instead"));
        }
        self.refused.extend(pods.iter().map(|pod| (pod.metadata.full_name(), self.findings.len())));
        self.findings.push(
            finding.with_help(format!(
                "pass {FORCE} to evict it instead, or {SKIP_BLOCKED} to leave it"
            )),
        );
    }

    /// The forecast has tried these pods as evictions, which tells whether forcing one would help.
    pub fn block_refused_pods(&mut self, moves: &mut [Move]) {
        for step in moves {
            let Some(&index) = self.refused.get(&step.pod) else { continue };
            if step.outcome == MoveOutcome::Blocked {
                let help = format!(
                    "it cannot be evicted either: mend the other error about it and then pass {FORCE}, or pass {SKIP_BLOCKED} to leave it"
                );
                self.findings[index].help = Some(help.into());
            }
            step.outcome = MoveOutcome::Blocked;
            step.to = None;
            step.pool = None;
        }
    }
}

/// Whether asking for a surge would move this pod.
pub(super) fn is_possible(snapshot: &Snapshot, pod: &Pod) -> bool {
    let owner = snapshot.owner_of(pod);
    let deployment = find(snapshot.workloads(Kind::Deployment), owner.namespace, owner.name);
    owner.kind == "Deployment"
        && deployment.is_some_and(|it| {
            it.spec.replicas.unwrap_or(1) == 1 && danger(snapshot, it, pod).is_none()
        })
}

/// Why two replicas at once could do harm, or could not both run.
fn danger(snapshot: &Snapshot, deployment: &Workload, pod: &Pod) -> Option<String> {
    if deployment.spec.strategy.r#type == "Recreate" {
        return Some(
            "its strategy is Recreate, which says that two replicas must not overlap".into(),
        );
    }
    for claim in pod.claim_names() {
        match find(&snapshot.claims, pod.namespace(), claim).map(|found| &found.spec.access_modes) {
            Some(modes) if modes.iter().any(|mode| mode == "ReadWriteMany") => {}
            Some(modes) if **modes == ["ReadOnlyMany"] => {}
            Some(modes) => return Some(format!("its claim {claim} is {}", modes.join(" and "))),
            None => return Some(format!("the access mode of its claim {claim} is unknown")),
        }
    }
    if let Some(volume) = pod.spec.volumes.iter().find(|volume| volume.is_inline_disk()) {
        return Some(format!("its volume `{}` attaches to one node at a time", volume.name));
    }
    deployment.is_rolling_out().then(|| "it is in the middle of a rollout".into())
}

/// The operation that has given a Deployment its extra replica.
fn surged_by(deployment: &Workload) -> Option<&str> {
    surge_label::read(deployment).map(|(id, _)| id)
}
