//! Claims of a `WaitForFirstConsumer` class, which the scheduler binds or has provisioned.

use crate::{
    Snapshot,
    snapshot::{Claim, ClaimSpec, Node, PersistentVolume, StorageClass, TopologyTerm, find},
};

const STORAGE: &str = "storage";

#[derive(Debug)]
pub(crate) struct WaitingClaim<'a> {
    class: &'a StorageClass,
    /// The node that its volume is being made for already.
    selected_node: Option<&'a str>,
    bytes: i64,
    /// The volumes that it could be bound to, the smallest first.
    available: Vec<&'a PersistentVolume>,
}

/// The class that a claim names, or else the newest default one.
pub(super) fn class_of<'a>(snapshot: &'a Snapshot, claim: &ClaimSpec) -> Option<&'a StorageClass> {
    match &claim.storage_class_name {
        Some(name) => find(&snapshot.storage_classes, "", name),
        None => snapshot
            .storage_classes
            .iter()
            .filter(|class| class.is_default())
            .max_by_key(|class| class.metadata.creation_timestamp),
    }
}

impl<'a> WaitingClaim<'a> {
    pub fn new_volume(class: &'a StorageClass) -> Self {
        Self { class, selected_node: None, bytes: 0, available: Vec::new() }
    }

    pub fn new(snapshot: &'a Snapshot, claim: &'a Claim, class: &'a StorageClass) -> Self {
        let selected_node = claim.metadata.annotations.get("volume.kubernetes.io/selected-node");
        let is_match =
            |volume: &&PersistentVolume| selected_node.is_none() && suits(volume, claim, class);
        let mut available: Vec<_> = snapshot.volumes.iter().filter(is_match).collect();
        available.sort_by_key(|volume| volume.spec.capacity.amount(STORAGE));
        Self {
            class,
            selected_node,
            bytes: claim.spec.resources.requests.amount(STORAGE).units(),
            available,
        }
    }

    /// Whether some nodes may be unable to get its volume.
    pub fn is_restricted(&self) -> bool {
        !self.class.allowed_topologies.is_empty()
            || self.class.driver().is_none()
            || self.selected_node.is_some()
    }

    /// Whether the scheduler also asks how much storage its driver has left, which no snapshot tells.
    pub fn depends_on_capacity(&self, snapshot: &Snapshot) -> bool {
        let driver = self.class.driver().and_then(|name| find(&snapshot.csi_drivers, "", name));
        driver.is_some_and(|driver| driver.spec.storage_capacity)
    }

    fn can_be_provisioned_for(&self, node: &Node) -> bool {
        let allows = |term: &TopologyTerm| {
            let mut tests = term.match_label_expressions.iter();
            tests.all(|test| test.values.iter().any(|value| node.label(&test.key) == Some(value)))
        };
        let topologies = &self.class.allowed_topologies;
        self.class.driver().is_some()
            && self.selected_node.is_none_or(|name| name == node.name())
            && (topologies.is_empty() || topologies.iter().any(allows))
    }
}

fn suits(volume: &PersistentVolume, claim: &Claim, class: &StorageClass) -> bool {
    let (has, wants) = (&volume.spec, &claim.spec);
    let is_free = match &has.claim_ref {
        Some(owner) => (owner.namespace.as_str(), owner.name.as_str()) == claim.metadata.key(),
        None => matches!(&*volume.status.phase, "Available" | ""),
    };
    is_free
        && has.storage_class_name == class.metadata.name
        && volume.metadata.deletion_timestamp.is_none()
        && has.capacity.amount(STORAGE) >= wants.resources.requests.amount(STORAGE)
        && (has.volume_mode == "Block") == (wants.volume_mode == "Block")
        && wants.access_modes.iter().all(|mode| has.access_modes.contains(mode))
        && wants.selector.as_ref().is_none_or(|selector| selector.matches(&volume.metadata.labels))
}

/// As the scheduler does, this gives the smallest claim its volume first.
pub(crate) fn can_bind(claims: &[WaitingClaim<'_>], node: &Node) -> bool {
    let mut claims = Vec::from_iter(claims);
    claims.sort_by_key(|claim| claim.bytes);
    let mut taken = Vec::new();
    for claim in claims {
        let is_usable = |volume: &&&PersistentVolume| {
            let affinity = volume.spec.node_affinity.required.as_ref();
            !taken.contains(&&volume.metadata.name)
                && affinity.is_none_or(|required| required.accepts(node, None))
        };
        match claim.available.iter().find(is_usable) {
            Some(volume) => taken.push(&volume.metadata.name),
            None if claim.can_be_provisioned_for(node) => {}
            None => return false,
        }
    }
    true
}
