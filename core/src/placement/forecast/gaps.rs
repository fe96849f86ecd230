//! Says what a partial dump leaves unchecked.

use std::collections::BTreeSet;

use super::{PodToMove, WITHOUT_PODS, findings::Findings};
use crate::{
    Finding, Snapshot, codes,
    machine_types::{MachineType, Provider},
    snapshot::{Kind, Node, PersistentVolume},
};

pub(super) struct Gaps<'a> {
    snapshot: &'a Snapshot,
    /// Those that hold whichever pods move.
    general: Vec<Finding>,
    /// Those that matter only if a pod has a claim.
    of_claims: Vec<Finding>,
}

impl<'a> Gaps<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let general = [snapshot.gap(Kind::Pod, WITHOUT_PODS), snapshot.missing_nodes()];
        let general = general.into_iter().flatten().collect();
        Self { snapshot, general, of_claims: of_claims(snapshot) }
    }

    pub fn report(&self, pods: &[PodToMove<'_>], findings: &mut Findings<'_>) {
        findings.extend(self.general.iter().cloned());
        if !pods.is_empty() {
            let effect = "evictions that they would refuse are not foreseen";
            findings.extend(self.snapshot.gap(Kind::PodDisruptionBudget, effect));
        }
        if pods.iter().any(|moving| moving.pod.claim_names().next().is_some()) {
            findings.extend(self.of_claims.iter().cloned());
        }
        let owners = pods.iter().filter_map(|it| it.pod.metadata.controller()?.known_kind());
        for kind in BTreeSet::from_iter(owners) {
            let effect = "their pods are taken to be replaced as they are";
            findings.extend(self.snapshot.gap(kind, effect));
        }
    }
}

fn of_claims(snapshot: &Snapshot) -> Vec<Finding> {
    let kinds = [Kind::PersistentVolumeClaim, Kind::PersistentVolume].into_iter();
    let unchecked = |kind| snapshot.gap(kind, "where volumes can be attached is not checked");
    let mut findings: Vec<_> = kinds.filter_map(unchecked).collect();
    let has_types = |volume: &PersistentVolume| {
        [Provider::Gcp, Provider::Azure].iter().any(|it| volume.driver() == Some(it.disk_driver()))
    };
    if snapshot.volumes.iter().any(has_types) {
        let effect = "which machines take their disks is not checked";
        findings.extend(snapshot.gap(Kind::StorageClass, effect));
    }
    let types: BTreeSet<_> = snapshot.nodes.iter().map(Node::machine_type).collect();
    let is_unknown = |name: Option<&str>| name.and_then(MachineType::find).is_none();
    if !snapshot.has(Kind::CSINode) && types.into_iter().any(is_unknown) {
        let message =
            "how many volumes can be attached is not checked on nodes of an unknown machine type";
        findings.push(
            Finding::info(codes::ATTACH_LIMITS_UNCHECKED, message)
                .with_help("add csinodes to the dump, or save it with `poolwright snapshot`"),
        );
    }
    findings
}
