//! Where a pod's volumes can be attached, or made.

use crate::{
    placement::{profile::can_bind, rule::*},
    snapshot::{Node, PersistentVolume},
};

/// Each label that ties a volume to zones, and the label that a node may have in its place.
const ZONE_LABELS: [(&str, &str); 4] = [
    ("topology.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
];

/// What the refusals of all the rules about volumes have in common.
pub(super) const ELSEWHERE: Reason = Reason {
    name: "volume-binding",
    wording: "node(s) didn't find available persistent volumes to bind",
    remedy: "give the target a node where its StorageClass has or can make a volume",
    blame: "the volumes",
    relief: "keep room on another node that can attach them, or move the data",
    yields_to_preemption: false,
    is_shared: |_, _, _| false,
};
static UNBINDABLE: Reason = ELSEWHERE;
pub(crate) static BAD_CLAIM: Reason = Reason {
    name: "claim",
    wording: "node(s) can't be used, as $1",
    remedy: "restore the claim and its volume first",
    is_shared: |_, _, _| true,
    ..ELSEWHERE
};
pub(crate) static CONFLICT: Reason = Reason {
    name: "volume-affinity",
    wording: "node(s) had volume node affinity conflict",
    remedy: "give the target a node where the volume is, or move the data first",
    is_shared: |pod, _, varies| !pod.volumes.affinities().any(|affinity| affinity.reads(varies)),
    ..ELSEWHERE
};
pub(crate) static WRONG_ZONE: Reason = Reason {
    name: "volume-zone",
    wording: "node(s) had no available volume zone",
    is_shared: |_, _, varies| !ZONE_LABELS.iter().any(|(key, _)| varies(key)),
    ..CONFLICT
};

#[derive(Default)]
pub(crate) struct Volumes;

impl<'a> Rule<'a> for Volumes {
    const SCOPE: Scope = Scope::Node;

    fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
        !pod.volumes.is_empty()
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        let (volumes, node) = (&pod.volumes, site.node);
        Err(match &volumes.fault {
            Some(fault) => BAD_CLAIM.about(fault),
            None if volumes.is_empty() => return Ok(()),
            None if !volumes.affinities().all(|it| it.accepts(node, None)) => CONFLICT.error(),
            None if !can_bind(&volumes.waiting, node) => UNBINDABLE.error(),
            None if !volumes.bound.iter().all(|it| is_in_zone(it, node)) => WRONG_ZONE.error(),
            None => return Ok(()),
        })
    }
}

fn is_in_zone(volume: &PersistentVolume, node: &Node) -> bool {
    let allows = |&(key, stable): &(&str, &str)| {
        let Some(zones) = volume.metadata.labels.get(key) else { return true };
        let own = node.label(key).or_else(|| node.label(stable));
        // The scheduler ignores a list with an empty entry.
        zones.split("__").map(str::trim).any(|zone| zone.is_empty() || Some(zone) == own)
    };
    ZONE_LABELS.iter().all(allows) || ZONE_LABELS.iter().all(|(key, _)| node.label(key).is_none())
}
