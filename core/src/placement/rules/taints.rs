//! Cordons, taints and tolerations.

use crate::{
    placement::rule::*,
    snapshot::{Node, NodeTaint, Toleration},
};

/// The taint that stands for a cordon.
pub(crate) const CORDON: &str = "node.kubernetes.io/unschedulable";
const NO_SCHEDULE: &str = "NoSchedule";

pub(crate) static CORDONED: Reason = Reason {
    name: "cordon",
    wording: "node(s) were unschedulable",
    remedy: "uncordon a node outside the pools being emptied",
    blame: "the tolerations",
    relief: "let it tolerate other nodes' taints, or uncordon them",
    yields_to_preemption: false,
    is_shared: |_, _, _| true,
};
pub(crate) static TAINTED: Reason = Reason {
    name: "taint",
    wording: "node(s) had untolerated taint {$1: $2}",
    remedy: "add a toleration for $1 to the pod template, or remove the taint",
    ..CORDONED
};

#[derive(Default)]
pub(crate) struct Taints;

impl<'a> Rule<'a> for Taints {
    const SCOPE: Scope = Scope::Selection;

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        let tolerations = &pod.pod.spec.tolerations;
        if site.node.spec.unschedulable && !tolerates_cordon(tolerations) {
            return Err(CORDONED.error());
        }
        untolerated(tolerations, site.node)
            .map_or(Ok(()), |it| Err(TAINTED.about(&it.key).and(&it.value)))
    }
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
