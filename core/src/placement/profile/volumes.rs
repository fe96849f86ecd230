//! Follows a pod's claims to their volumes, or to the classes that will make them.

use super::waiting_claims::{WaitingClaim, class_of};
use crate::{
    Snapshot,
    snapshot::{Claim, ClaimSpec, Kind, NodeSelector, PersistentVolume, Pod, StorageClass, find},
};

/// A volume that counts against a CSI driver's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Attachment<'a> {
    pub driver: &'a str,
    pub disk_type: Option<&'a str>,
    /// The namespace and name of the volume or its claim. Pods that have the same share it. `None`
    /// for one that each pod has to itself.
    pub volume: Option<(&'a str, &'a str)>,
}

/// What a pod's claims lead to.
#[derive(Debug, Default)]
pub(crate) struct PodVolumes<'a> {
    pub bound: Vec<&'a PersistentVolume>,
    /// The claims that get their volumes once the pod has a node.
    pub waiting: Vec<WaitingClaim<'a>>,
    /// What counts against a node's limits.
    pub attachments: Vec<Attachment<'a>>,
    /// What keeps the pod off every node.
    pub fault: Option<String>,
    /// What the snapshot does not tell.
    pub unknown: Vec<String>,
}

impl<'a> PodVolumes<'a> {
    pub fn of(snapshot: &'a Snapshot, pod: &'a Pod) -> Self {
        let mut found = Self::default();
        for name in pod.claim_names() {
            match find(&snapshot.claims, &pod.metadata.namespace, name) {
                Some(claim) => found.follow(snapshot, claim),
                None => found.miss(snapshot, Kind::PersistentVolumeClaim, name),
            }
        }
        for volume in &pod.spec.volumes {
            if let Some(source) = &volume.ephemeral {
                found.provision(
                    snapshot,
                    &volume.name,
                    source.volume_claim_template.as_ref().map(|it| &it.spec),
                );
            }
        }
        found
    }

    /// An ephemeral volume is made anew for each pod.
    fn provision(&mut self, snapshot: &'a Snapshot, name: &str, claim: Option<&ClaimSpec>) {
        let class = claim.and_then(|claim| class_of(snapshot, claim));
        self.attach_new(class, None);
        match class.filter(|class| class.waits_for_consumer() && class.driver().is_some()) {
            Some(class) => self.wait(snapshot, name, WaitingClaim::new_volume(class)),
            None => {
                self.unknown.push(format!("the ephemeral volume {name}, which is provisioned anew"))
            }
        }
    }

    fn attach_new(&mut self, class: Option<&'a StorageClass>, volume: Option<(&'a str, &'a str)>) {
        if let Some((class, driver)) = class.and_then(|class| Some((class, class.driver()?))) {
            self.attachments.push(Attachment { driver, disk_type: class.disk_type(), volume });
        }
    }

    fn wait(&mut self, snapshot: &Snapshot, name: &str, claim: WaitingClaim<'a>) {
        if claim.depends_on_capacity(snapshot) {
            self.unknown.push(format!("the storage capacity that is left for the volume {name}"));
        }
        self.waiting.push(claim);
    }

    fn follow(&mut self, snapshot: &'a Snapshot, claim: &'a Claim) {
        let class = class_of(snapshot, &claim.spec);
        let (name, volume) = (&claim.metadata.name, &claim.spec.volume_name);
        // The scheduler goes by this annotation, which is written before the phase.
        let is_bound = claim.metadata.annotations.get("pv.kubernetes.io/bind-completed").is_some();
        if claim.status.phase == "Lost" {
            self.fault = Some(format!("the claim {name} has lost its volume"));
        } else if claim.metadata.deletion_timestamp.is_some() {
            self.fault = Some(format!("the claim {name} is being deleted"));
        } else if let Some(class) =
            class.filter(|class| volume.is_empty() && class.waits_for_consumer())
        {
            self.attach_new(Some(class), Some(claim.metadata.key()));
            self.wait(snapshot, name, WaitingClaim::new(snapshot, claim, class));
            if class.driver().is_none() && !snapshot.has(Kind::PersistentVolume) {
                self.miss(snapshot, Kind::PersistentVolume, &format!("for the claim {name}"));
            }
        } else if volume.is_empty()
            && claim.spec.storage_class_name.as_ref().is_some_and(|it| !it.is_empty())
        {
            self.unknown.push(format!("the claim {name}, whose volume is yet to be provisioned"));
        } else if volume.is_empty() || claim.status.phase == "Pending" && !is_bound {
            self.fault = Some(format!("the claim {name} is not bound"));
        } else {
            match find(&snapshot.volumes, "", volume) {
                Some(volume) => {
                    self.bound.push(volume);
                    self.attachments.extend(volume.driver().map(|driver| Attachment {
                        driver,
                        disk_type: volume.disk_type(snapshot),
                        volume: Some(volume.metadata.key()),
                    }));
                }
                None => self.miss(snapshot, Kind::PersistentVolume, volume),
            }
        }
    }

    fn miss(&mut self, snapshot: &Snapshot, kind: Kind, name: &str) {
        if snapshot.is_complete(kind) {
            self.fault = Some(format!("the {kind} {name} does not exist"));
        } else {
            self.unknown.push(format!("the {kind} {name}, which is not in the input"));
        }
    }

    /// Whether the pod has no volume that could keep it off a node.
    pub fn is_empty(&self) -> bool {
        self.bound.is_empty()
            && self.waiting.is_empty()
            && self.attachments.is_empty()
            && self.fault.is_none()
    }

    /// Whether a volume can be attached in some zones only.
    pub fn is_zonal(&self) -> bool {
        let has_zone_label = |volume: &&PersistentVolume| {
            volume.metadata.labels.iter().any(|(key, _)| key.ends_with("/zone"))
        };
        self.waiting.iter().any(WaitingClaim::is_restricted)
            || self.bound.iter().any(has_zone_label)
            || self.affinities().any(|required| required.reads(&|key| key.ends_with("/zone")))
    }

    pub fn affinities(&self) -> impl Iterator<Item = &NodeSelector> {
        self.bound.iter().filter_map(|volume| volume.spec.node_affinity.required.as_ref())
    }
}
