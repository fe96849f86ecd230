//! What each platform's labels say about a node.

use crate::snapshot::Node;

/// Where a node has several, the first wins: Karpenter's nodes carry their cloud's label too.
const POOL_LABELS: &[&str] = &[
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "kops.k8s.io/instancegroup",
];

/// Cluster API has no pool label; this annotation names the node's MachineSet or MachinePool.
pub(crate) const CLUSTER_API_OWNER: &str = "cluster.x-k8s.io/owner-name";

const SPOT_MARKERS: &[(&str, &str)] = &[
    ("cloud.google.com/gke-spot", "true"),
    ("cloud.google.com/gke-preemptible", "true"),
    ("cloud.google.com/gke-provisioning", "spot"),
    ("eks.amazonaws.com/capacityType", "SPOT"),
    ("node-lifecycle", "spot"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
    ("kubernetes.azure.com/priority", "spot"),
    ("node-role.kubernetes.io/spot-worker", "true"),
    ("karpenter.sh/capacity-type", "spot"),
];

impl Node {
    /// The pool that `label` names or, with none given, that the platform's own label does.
    pub fn pool(&self, label: Option<&str>) -> Option<&str> {
        self.pool_and_key(label).map(|(pool, _)| pool)
    }

    /// The pool, and the label or annotation that names it.
    pub(crate) fn pool_and_key<'a>(&self, label: Option<&'a str>) -> Option<(&str, &'a str)> {
        let under = |key| Some((self.label(key).filter(|pool| !pool.is_empty())?, key));
        if let Some(label) = label {
            return under(label);
        }
        let owner = || Some((self.metadata.annotations.get(CLUSTER_API_OWNER)?, CLUSTER_API_OWNER));
        POOL_LABELS.iter().copied().find_map(under).or_else(owner)
    }

    /// Its availability zone.
    pub fn zone(&self) -> Option<&str> {
        let legacy = || self.label("failure-domain.beta.kubernetes.io/zone");
        self.label("topology.kubernetes.io/zone").or_else(legacy)
    }

    /// Whether its labels say that it is a spot or preemptible machine.
    pub fn is_spot(&self) -> bool {
        SPOT_MARKERS.iter().any(|(key, value)| self.label(key) == Some(value))
            || self.label("cluster.x-k8s.io/interruptible").is_some()
    }

    /// Whether Karpenter, rather than the cluster autoscaler, adds and removes it.
    pub(crate) fn is_karpenter(&self) -> bool {
        self.pool_and_key(None).is_some_and(|(_, key)| key.starts_with("karpenter.sh/"))
    }
}
