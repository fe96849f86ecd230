//! How a label or a taint of today's nodes gets onto new ones.

use super::hardware::{GKE_BLOCK_SSD, GKE_LOCAL_SSD, GKE_SCRATCH_SSD};
use crate::{
    Snapshot,
    machine_types::Provider,
    node_template::{follows_from_machine, is_platform_label},
    placement::NodeRequirements,
    snapshot::{
        Node, NodeTaint, PodSpec,
        platform::{Platform, is_spot_label},
    },
};

/// The label that stands in for a pool's name on the pools that replace it.
pub(super) const FORMER_POOL: &str = "poolwright/pool";
/// The key of the label and the taint that set new spot pools apart from on-demand ones.
pub(super) const SPOT_ONLY: &str = "poolwright/spot";
pub(super) const AKS_MODE: &str = "kubernetes.azure.com/mode";
pub(super) const GKE_SANDBOX: &str = "sandbox.gke.io/runtime";
pub(super) const GKE_COMPUTE_CLASS: &str = "cloud.google.com/compute-class";

/// The platform's labels that every pool of a cluster gets, or that a recipe always sees to.
const ALWAYS_GIVEN: [&str; 14] = [
    "kubernetes.io/os",
    "beta.kubernetes.io/os",
    "kubernetes.io/role",
    "kubernetes.azure.com/cluster",
    "kubernetes.azure.com/role",
    "cloud.google.com/gke-container-runtime",
    "cloud.google.com/gke-netd-ready",
    "cloud.google.com/gke-stack-type",
    "eks.amazonaws.com/compute-type",
    "vpc.amazonaws.com/has-trunk-attached",
    AKS_MODE,
    GKE_LOCAL_SSD,
    GKE_SCRATCH_SSD,
    GKE_BLOCK_SSD,
];

/// The platform's labels that follow from a setting: each with its value, and that setting's path
/// in a description and its value there, as JSON.
pub(super) const FROM_SETTINGS: [(&str, &str, &str, &str); 14] = [
    (GKE_SANDBOX, "gvisor", "config/sandboxConfig/type", r#""GVISOR""#),
    ("cloud.google.com/gke-os-distribution", "cos", "config/imageType", r#""COS_CONTAINERD""#),
    (
        "cloud.google.com/gke-os-distribution",
        "ubuntu",
        "config/imageType",
        r#""UBUNTU_CONTAINERD""#,
    ),
    ("cloud.google.com/gke-boot-disk", "pd-ssd", "config/diskType", r#""pd-ssd""#),
    ("cloud.google.com/gke-boot-disk", "pd-balanced", "config/diskType", r#""pd-balanced""#),
    ("cloud.google.com/gke-image-streaming", "true", "config/gcfsConfig/enabled", "true"),
    ("cloud.google.com/gke-gvnic", "true", "config/gvnic/enabled", "true"),
    ("cloud.google.com/private-node", "true", "networkConfig/enablePrivateNodes", "true"),
    (
        "iam.gke.io/gke-metadata-server-enabled",
        "true",
        "config/workloadMetadataConfig/mode",
        r#""GKE_METADATA""#,
    ),
    ("kubernetes.azure.com/os-sku", "Ubuntu", "osSku", r#""Ubuntu""#),
    ("kubernetes.azure.com/os-sku", "AzureLinux", "osSku", r#""AzureLinux""#),
    ("kubernetes.azure.com/fips_enabled", "true", "enableFips", "true"),
    ("kubernetes.azure.com/storageprofile", "ephemeral", "osDiskType", r#""Ephemeral""#),
    ("kubernetes.azure.com/storageprofile", "managed", "osDiskType", r#""Managed""#),
];

/// Who creates the nodes of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Maker {
    Managed(Provider),
    Karpenter,
}

impl Maker {
    /// Whether a pool has to be told of this label, which the platform would not add itself.
    pub fn must_be_given(self, key: &str) -> bool {
        key == GKE_COMPUTE_CLASS || !is_platform_label(key) && !key.starts_with("karpenter.")
    }

    /// The label that takes the place of one which no new pool can have.
    pub fn substitute(
        self,
        snapshot: &Snapshot,
        key: &str,
        value: &str,
    ) -> Option<(String, String)> {
        if is_pool_label(snapshot, key) {
            return Some((FORMER_POOL.into(), value.into()));
        }
        let is_role = key.starts_with("node-role.kubernetes.io/");
        // A kubelet may not give itself a role, and EKS takes no label without a value.
        let is_refused = match self {
            Self::Managed(provider) => is_role || provider == Provider::Aws && value.is_empty(),
            Self::Karpenter => false,
        };
        let name = key.rsplit('/').next().unwrap_or(key);
        (is_refused && self.must_be_given(key)).then(|| {
            (format!("poolwright/{name}"), if value.is_empty() { "true" } else { value }.into())
        })
    }

    /// The taint as a new pool can have it. AKS takes none without a value.
    pub fn taint(self, key: &str, value: &str, effect: &str) -> NodeTaint {
        let needs_value = self == Self::Managed(Provider::Azure) && value.is_empty();
        NodeTaint::new(key, if needs_value { "true" } else { value }, effect)
    }
}

/// Whether a label names a node's pool.
pub(super) fn is_pool_label(snapshot: &Snapshot, key: &str) -> bool {
    let given = snapshot.options.pool_label.iter().flat_map(|labels| labels.split(','));
    Platform::with_key(key).is_some() || given.into_iter().any(|it| it == key)
}

/// A label of this node that the pod selects, and that nothing known would give a new pool.
pub(super) fn unobtainable<'s>(
    snapshot: &Snapshot,
    spec: &'s PodSpec,
    node: &Node,
) -> Option<&'s str> {
    // A description or a NodePool is carried over whole, and so gives the same labels.
    if node.is_karpenter()
        || snapshot.pool_of(node).and_then(|pool| snapshot.described_pool(pool)).is_some()
    {
        return None;
    }
    let is_lost = |key: &str, value: &str| {
        is_platform_label(key)
            && key != GKE_COMPUTE_CLASS
            && !ALWAYS_GIVEN.contains(&key)
            && !FROM_SETTINGS.iter().any(|it| (it.0, it.1) == (key, value))
            && !(follows_from_machine(key) || is_spot_label(key) || is_pool_label(snapshot, key))
    };
    let mut keys = NodeRequirements::of(spec).tests().map(|(key, _)| key);
    keys.find(|key| node.label(key).is_some_and(|value| is_lost(key, value)))
}
