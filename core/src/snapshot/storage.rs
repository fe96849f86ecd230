//! Persistent volumes, their claims and classes, and the CSI drivers that attach them.

use compact_str::CompactString as Str;

use super::{
    Metadata, NodeSelector, ResourceRequirements, Snapshot, find,
    lean::{Present, lean},
};
use crate::{
    Labels, Quantity, Selector, apimachinery::resources::Resources, machine_types::Provider,
};

lean! {
    pub(crate) struct PersistentVolume {
        metadata: Metadata,
        spec: VolumeSpec,
        status: StorageStatus,
    }

    pub(crate) struct VolumeSpec {
        node_affinity: VolumeAffinity,
        storage_class_name: Str,
        capacity: Resources,
        access_modes: Box<[Str]>,
        volume_mode: Str,
        claim_ref: Option<ClaimReference>,
        csi: Option<CsiSource>,
        host_path: Option<HostPath>,
        gce_persistent_disk: Option<Present>,
        aws_elastic_block_store: Option<Present>,
        azure_disk: Option<Present>,
    }

    pub(crate) struct VolumeAffinity {
        required: Option<NodeSelector>,
    }

    pub(crate) struct HostPath {
        path: Str,
        r#type: Str,
    }

    pub(crate) struct ClaimReference {
        namespace: Str,
        name: Str,
    }

    pub(crate) struct CsiSource {
        driver: Str,
        /// Only the disk's type.
        #[serde(deserialize_with = "disk_type_only")]
        volume_attributes: Labels,
    }

    /// A PersistentVolumeClaim.
    pub(crate) struct Claim {
        metadata: Metadata,
        spec: ClaimSpec,
        status: StorageStatus,
    }

    pub(crate) struct ClaimSpec {
        volume_name: Str,
        /// Absent stands for the default class, and empty for none.
        storage_class_name: Option<Str>,
        access_modes: Box<[Str]>,
        volume_mode: Str,
        resources: ResourceRequirements,
        selector: Option<Selector>,
    }

    pub(crate) struct StorageStatus {
        phase: Str,
    }

    pub(crate) struct StorageClass {
        metadata: Metadata,
        provisioner: Str,
        /// Only the disk's type.
        #[serde(deserialize_with = "disk_type_only")]
        parameters: Labels,
        volume_binding_mode: Str,
        allowed_topologies: Box<[TopologyTerm]>,
    }

    pub(crate) struct TopologyTerm {
        match_label_expressions: Box<[TopologyRequirement]>,
    }

    pub(crate) struct TopologyRequirement {
        key: Str,
        values: Box<[Str]>,
    }

    pub(crate) struct CsiNode {
        metadata: Metadata,
        spec: CsiNodeSpec,
    }

    pub(crate) struct CsiNodeSpec {
        #[serde(deserialize_with = "null_as_empty")]
        drivers: Box<[CsiNodeDriver]>,
    }

    pub(crate) struct CsiNodeDriver {
        name: Str,
        allocatable: VolumeCount,
    }

    pub(crate) struct VolumeCount {
        count: Option<i32>,
    }

    pub(crate) struct CsiDriver {
        metadata: Metadata,
        spec: CsiDriverSpec,
    }

    pub(crate) struct CsiDriverSpec {
        storage_capacity: bool,
    }
}

/// A driver's other parameters may hold secrets.
fn disk_type_only<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Labels, D::Error> {
    Labels::deserialize_only(input, |key| {
        ["type", "skuName", "storageAccountType"].iter().any(|it| it.eq_ignore_ascii_case(key))
    })
}

/// A node with no driver has `drivers: null`.
fn null_as_empty<'de, D: serde::Deserializer<'de>>(
    input: D,
) -> Result<Box<[CsiNodeDriver]>, D::Error> {
    serde::Deserialize::deserialize(input).map(Option::unwrap_or_default)
}

/// The CSI driver of EKS Auto Mode, whose nodes have it in place of `ebs.csi.aws.com`.
pub(crate) const AUTO_MODE_DRIVER: &str = "ebs.csi.eks.amazonaws.com";

/// The CSI driver that has taken over from one of Kubernetes' own volume plugins.
fn migrated(plugin: &str) -> &str {
    match plugin {
        "kubernetes.io/gce-pd" => "pd.csi.storage.gke.io",
        "kubernetes.io/aws-ebs" => "ebs.csi.aws.com",
        "kubernetes.io/azure-disk" => "disk.csi.azure.com",
        driver => driver,
    }
}

impl PersistentVolume {
    /// Its own word on the type of its disk, or else its StorageClass's.
    pub fn disk_type<'a>(&'a self, snapshot: &'a Snapshot) -> Option<&'a str> {
        let own = self.spec.csi.as_ref().and_then(|csi| csi.volume_attributes.iter().next());
        own.map(|(_, disk_type)| disk_type).or_else(|| {
            find(&snapshot.storage_classes, "", &self.spec.storage_class_name)?.disk_type()
        })
    }

    /// The CSI driver against whose limit it counts.
    pub fn driver(&self) -> Option<&str> {
        let spec = &self.spec;
        let plugins = [
            (&spec.gce_persistent_disk, "kubernetes.io/gce-pd"),
            (&spec.aws_elastic_block_store, "kubernetes.io/aws-ebs"),
            (&spec.azure_disk, "kubernetes.io/azure-disk"),
        ];
        let plugin = plugins.into_iter().find(|(source, _)| source.is_some());
        spec.csi.as_ref().map(|csi| csi.driver.as_str()).or(plugin.map(|(_, name)| migrated(name)))
    }
}

impl StorageClass {
    /// The CSI driver that makes its volumes. There is none if they are made by hand.
    pub fn driver(&self) -> Option<&str> {
        let is_manual = matches!(&*self.provisioner, "" | "kubernetes.io/no-provisioner");
        (!is_manual).then(|| migrated(&self.provisioner))
    }

    /// The type of the disks that it makes, such as `pd-balanced` or `Premium_LRS`.
    pub fn disk_type(&self) -> Option<&str> {
        let default = (self.driver() == Some(Provider::Gcp.disk_driver())).then_some("pd-standard");
        self.parameters.iter().next().map(|(_, disk_type)| disk_type).or(default)
    }

    pub fn is_default(&self) -> bool {
        self.metadata.annotations.get("storageclass.kubernetes.io/is-default-class") == Some("true")
    }

    pub fn waits_for_consumer(&self) -> bool {
        self.volume_binding_mode == "WaitForFirstConsumer"
    }
}

impl CsiNode {
    /// How many volumes each driver can attach. A driver that is left out has no limit.
    pub fn volume_limits(&self) -> Resources {
        let mut limits = Resources::default();
        for driver in &self.spec.drivers {
            if let Some(count) = driver.allocatable.count {
                limits.set(&driver.name, Quantity::from_count(count.into()));
            }
        }
        limits
    }
}
