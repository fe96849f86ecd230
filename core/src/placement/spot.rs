//! Which pods can stand losing their machine at short notice.

use super::{budgets::Budgets, dependencies::depended_on, rules::node_affinity::NodeRequirements};
use crate::{
    Snapshot,
    snapshot::{
        Pod, Volume,
        operators::Operator,
        platform::is_spot_label,
        protection::{DO_NOT_DISRUPT, SAFE_TO_EVICT},
    },
};

/// Why the pod should stay on demand, if it should.
pub(crate) fn objection<'a>(
    snapshot: &'a Snapshot,
    budgets: &Budgets<'a>,
    pod: &'a Pod,
) -> Option<&'static str> {
    let owner = snapshot.owner_of(pod);
    let annotation = |key| pod.metadata.annotations.get(key);
    let is_state = |volume: &Volume| {
        let is_scratch = annotation(SAFE_TO_EVICT) == Some("true")
            || Operator::injecting(&volume.name).is_some();
        volume.persistent_volume_claim.is_some() || volume.is_local() && !is_scratch
    };
    Some(if pod.is_jobs() {
        "a Job would lose its work"
    } else if pod.metadata.controller().is_none() || budgets.replicas(owner) < 2 {
        "it has only one replica"
    } else if owner.kind == "StatefulSet" || pod.spec.volumes.iter().any(is_state) {
        "it has state of its own"
    } else if annotation(SAFE_TO_EVICT) == Some("false")
        || annotation(DO_NOT_DISRUPT) == Some("true")
    {
        "it asks not to be evicted"
    } else if budgets.covering(pod).into_iter().any(|id| !budgets.allowance(id).ever) {
        "its budget allows no disruption"
    } else if NodeRequirements::of(&pod.spec).tests().any(|(key, _)| is_spot_label(key)) {
        "it selects its kind of capacity"
    } else if pod.namespace() == "kube-system"
        || pod.spec.priority_class_name.starts_with("system-")
        || depended_on(snapshot, pod).is_some()
    {
        "the cluster depends on it"
    } else {
        return None;
    })
}
