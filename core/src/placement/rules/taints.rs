//! Cordons, taints and tolerations.

use crate::{
    placement::fit_error::FitError,
    snapshot::{Node, NodeTaint, Toleration},
};

/// The taint that stands for a cordon.
pub(crate) const CORDON: &str = "node.kubernetes.io/unschedulable";
const NO_SCHEDULE: &str = "NoSchedule";

pub(crate) fn check<'a>(tolerations: &[Toleration], node: &'a Node) -> Result<(), FitError<'a>> {
    if node.spec.unschedulable && !tolerates_cordon(tolerations) {
        return Err(FitError::Cordoned);
    }
    untolerated(tolerations, node).map_or(Ok(()), |taint| Err(FitError::Taint(taint)))
}

/// The first taint that keeps the pod off the node.
pub(crate) fn untolerated<'a>(tolerations: &[Toleration], node: &'a Node) -> Option<&'a NodeTaint> {
    untolerated_among(tolerations, &node.spec.taints)
}

pub(crate) fn untolerated_among<'a>(
    tolerations: &[Toleration],
    taints: &'a [NodeTaint],
) -> Option<&'a NodeTaint> {
    taints.iter().find(|taint| {
        matches!(taint.effect.as_str(), NO_SCHEDULE | "NoExecute")
            && !tolerates(tolerations, &taint.key, &taint.value, &taint.effect)
    })
}

/// Whether the pod tolerates `key:NoSchedule`.
pub(crate) fn tolerates_key(tolerations: &[Toleration], key: &str) -> bool {
    tolerates(tolerations, key, "", NO_SCHEDULE)
}

/// Whether the scheduler may put a pod with these on a cordoned node.
pub(crate) fn tolerates_cordon(tolerations: &[Toleration]) -> bool {
    tolerates_key(tolerations, CORDON)
}

fn tolerates(tolerations: &[Toleration], key: &str, value: &str, effect: &str) -> bool {
    tolerations.iter().any(|toleration| {
        (toleration.effect.is_empty() || toleration.effect == effect)
            && (toleration.key.is_empty() || toleration.key == key)
            && match toleration.operator.as_str() {
                "Exists" => true,
                "" | "Equal" => toleration.value == value,
                _ => false,
            }
    })
}
