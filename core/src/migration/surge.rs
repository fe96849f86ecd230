//! Which pods get their replacement before they go, and why some cannot.

use std::collections::{BTreeMap, BTreeSet};

use super::{work::RunWork, workload_key::WorkloadKey};
use crate::{
    Finding, Severity, Snapshot, codes,
    diagnostics::options::{SKIP_BLOCKED, SURGE},
    placement::Budgets,
    snapshot::{Kind, Pod, Workload, find},
    undo::release::TEMPLATE_HASH,
};

#[derive(Default)]
pub(super) struct SurgePlan {
    /// The pods that are surged as things stand, as `namespace/name`.
    pub pods: BTreeSet<String>,
    /// The Deployments whose budget never allows an eviction without a surge.
    pub under_shut_budget: BTreeSet<WorkloadKey>,
    /// Why each of the others that needs a surge cannot have one.
    pub obstacles: BTreeMap<String, String>,
}

/// A pod is surged if it is the only Ready one of its Deployment, or if its budget spares none.
pub(super) fn plan<'a>(
    snapshot: &'a Snapshot,
    budgets: &Budgets<'a>,
    work: &RunWork,
    leaving: &[&'a Pod],
) -> SurgePlan {
    let mut plan = SurgePlan::default();
    if work.policy.no_surge {
        return plan;
    }
    for pod in leaving.iter().filter(|pod| pod.is_live()) {
        let owner = snapshot.owner_of(pod);
        let is_shut = |&id: &usize| {
            let allowance = budgets.allowance(id);
            let is_met_by_one_more = allowance.desired <= allowance.expected
                && !allowance.is_partial
                && !allowance.is_uncountable;
            !allowance.ever && is_met_by_one_more && !budgets.get(id).is_operators(pod)
        };
        if owner.kind != "Deployment" {
            continue;
        }
        let is_under_shut_budget = budgets.covering(pod).iter().any(is_shut);
        let is_only_one =
            pod.is_healthy() && (budgets.replicas(owner) == 1 || budgets.is_down_to_one(owner));
        if !is_under_shut_budget && !is_only_one {
            continue;
        }
        let name = pod.metadata.full_name();
        match deployment(snapshot, work, pod) {
            Ok(_) => {
                plan.under_shut_budget.extend(is_under_shut_budget.then(|| WorkloadKey::of(pod)));
                plan.pods.insert(name);
            }
            Err(obstacle) => drop(plan.obstacles.insert(name, obstacle)),
        }
    }
    plan
}

/// The pod's Deployment, if a second pod can run beside this one, or else why none can.
pub(super) fn deployment<'a>(
    snapshot: &'a Snapshot,
    work: &RunWork,
    pod: &Pod,
) -> Result<&'a Workload, String> {
    let owner = snapshot.owner_of(pod);
    let deployment = find(snapshot.workloads(Kind::Deployment), owner.namespace, owner.name)
        .filter(|_| owner.kind == "Deployment")
        .ok_or("its Deployment is not in the input, or may not be listed")?;
    obstacle_to_run(snapshot, work, deployment, pod).map_or(Ok(deployment), Err)
}

/// An [`obstacle`], or else that the run may not release the pod.
pub(super) fn obstacle_to_run(
    snapshot: &Snapshot,
    work: &RunWork,
    deployment: &Workload,
    pod: &Pod,
) -> Option<String> {
    obstacle(snapshot, deployment, pod).or_else(|| {
        let is_forbidden = work.cannot_release.contains(pod.namespace());
        is_forbidden.then(|| format!("you are not allowed to patch pods in {}", pod.namespace()))
    })
}

/// Why no second pod can run beside this one, if none can.
pub(crate) fn obstacle(snapshot: &Snapshot, deployment: &Workload, pod: &Pod) -> Option<String> {
    if !deployment.allows_surge() {
        let strategy = match &*deployment.spec.strategy.r#type {
            "Recreate" => "is Recreate",
            _ => "has maxSurge 0",
        };
        return Some(format!("its strategy {strategy}, which says that pods must not overlap"));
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
    // Only a manifest that was written by hand lacks both, and that is never run.
    if pod.labels().get(TEMPLATE_HASH).is_none()
        && !pod.metadata.resource_version.is_empty()
        && pod.released_by().is_none()
    {
        return Some(format!("its ReplicaSet does not select it by a {TEMPLATE_HASH}"));
    }
    snapshot
        .selects_by_label(pod, TEMPLATE_HASH)
        .then(|| format!("a Service or a budget selects it by its {TEMPLATE_HASH}"))
}

/// Says why a pod cannot be surged. That is an error only for a user who has asked for a surge.
pub(super) fn unsafe_finding(
    snapshot: &Snapshot,
    work: &RunWork,
    pod: &Pod,
    obstacle: &str,
) -> Finding {
    let finding = Finding::error(codes::SURGE_UNSAFE, format!("it cannot be surged: {obstacle}"))
        .on(snapshot.owner_of(pod));
    if !work.policy.surge {
        Finding { severity: Severity::Info, ..finding }
    } else if work.policy.force {
        Finding { severity: Severity::Warning, ..finding }.with_help("it is evicted instead")
    } else {
        finding.with_help(format!(
            "pass {SKIP_BLOCKED} to leave it; without {SURGE}, it restarts unless another error is about it"
        ))
    }
}
