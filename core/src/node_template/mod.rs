//! Nodes that could exist: copies of real ones, and estimates from a machine type or a description.

mod estimate;
mod karpenter;
mod zonal;

use compact_str::CompactString as Str;

pub(crate) use self::{
    estimate::{PoolSettings, Surroundings, default_taints},
    karpenter::{Launcher, PricedType, open_labels, unmodelled_requirement},
    zonal::{ZonalTemplates, is_zone_label},
};
use crate::{
    Snapshot,
    cost::Rates,
    machine_types::INSTANCE_TYPE,
    snapshot::{
        Node, NodeTaint,
        platform::{Platform, is_spot_label},
    },
};

pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
/// No real node can have a name with a space.
const UNNAMED: &str = "new node";

/// The taints that tell of a node's passing state, and that a new node will not keep.
const PASSING_TAINTS: [&str; 16] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/unschedulable",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.kubernetes.io/out-of-service",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cloudprovider.kubernetes.io/shutdown",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "cloud.google.com/impending-node-termination",
    "karpenter.sh/disrupted",
    "karpenter.sh/disruption",
    "karpenter.sh/unregistered",
];
/// The autoscaler takes every taint that starts so for a passing one.
const PASSING_PREFIXES: [&str; 4] = [
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    crate::snapshot::AWAITING_DRAIN,
];
/// The domains of the labels that platforms set, and users mostly do not.
const PLATFORM_DOMAINS: [&str; 7] =
    ["kubernetes.io", "k8s.io", "google.com", "gke.io", "amazonaws.com", "k8s.aws", "azure.com"];

/// A node that a pool could add.
#[derive(Clone, Debug)]
pub(crate) struct NodeTemplate {
    pub pool: String,
    /// Its labels, taints, zone and room.
    pub node: Node,
    /// What it costs in dollars, if that is known.
    pub hourly: Option<f64>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    /// It is a copy of the snapshot's node with this index.
    Node(usize),
    /// It is worked out from a description, which has all the labels that the user gave the pool.
    Description,
    /// The same, but the pool may have other labels of the user's.
    PartialDescription,
}

impl NodeTemplate {
    /// A copy of a real node as it was when new, perhaps in another zone.
    pub fn of_node(snapshot: &Snapshot, index: usize, zone: Option<&str>, rates: &Rates) -> Self {
        let model = &snapshot.nodes[index];
        let mut node = Self::like(model, zone);
        node.spec.unschedulable = false;
        node.spec.taints = lasting_taints(snapshot, model).cloned().collect();
        // Its name tells whether it is an Autopilot node, which has no price.
        let mut template = Self::new(
            snapshot.pool_of(model).unwrap_or_default(),
            node,
            Origin::Node(index),
            rates,
        );
        template.node.metadata.name = UNNAMED.into();
        template
    }

    /// A copy of a node without its name among its labels, perhaps in another zone.
    pub fn like(model: &Node, zone: Option<&str>) -> Node {
        let relabel = |(key, value)| match zone {
            _ if key == HOSTNAME || value == model.name() => (key, UNNAMED),
            Some(zone) if Some(value) == model.zone() => (key, zone),
            _ => (key, value),
        };
        let mut node = model.clone();
        node.metadata.labels = model.labels().iter().map(relabel).collect();
        node
    }

    fn new(pool: &str, node: Node, origin: Origin, rates: &Rates) -> Self {
        Self { pool: pool.into(), hourly: rates.hourly_in_pool(&node, pool), node, origin }
    }

    pub fn is_estimate(&self) -> bool {
        !matches!(self.origin, Origin::Node(_))
    }

    /// One such node, with a name of its own.
    pub fn instance(&self, serial: usize) -> Node {
        let name = format!("new {serial}");
        let rename = |(key, value)| (key, if value == UNNAMED { name.as_str() } else { value });
        let mut node = self.node.clone();
        node.metadata.labels = self.node.labels().iter().map(rename).collect();
        node.metadata.name = Str::from(name);
        node
    }

    /// Whether the real node is sure to have this label as the template has it, or to lack it too.
    pub fn knows_label(&self, key: &str) -> bool {
        let is_settled = self.node.label(key).is_some()
            || is_spot_label(key)
            || Platform::with_key(key).is_some();
        match self.origin {
            Origin::Node(_) => true,
            Origin::Description => is_settled || !is_platform_label(key),
            Origin::PartialDescription => is_settled,
        }
    }
}

pub(crate) fn lasting_taints<'a>(
    snapshot: &'a Snapshot,
    node: &'a Node,
) -> impl Iterator<Item = &'a NodeTaint> {
    let node_pool = snapshot.node_pool_of(node);
    let is_passing = move |key: &str| {
        PASSING_TAINTS.contains(&key)
            || PASSING_PREFIXES.iter().any(|start| key.starts_with(start))
            || node_pool.is_some_and(|pool| {
                pool.spec.template.spec.startup_taints.iter().any(|taint| taint.key == key)
            })
    };
    node.spec.taints.iter().filter(move |taint| !is_passing(&taint.key))
}

/// Whether a platform sets this label. The roles and lifecycles under Kubernetes' domain are the user's.
pub(crate) fn is_platform_label(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else { return false };
    let is_users = ["node-role.", "node-restriction.", "node.kubernetes.io"]
        .iter()
        .any(|start| domain.starts_with(start));
    !is_users && PLATFORM_DOMAINS.iter().any(|known| domain.ends_with(known))
}

/// Whether a label follows from a node's own machine type or place, and so is not its pool's to choose.
pub(crate) fn follows_from_machine(key: &str) -> bool {
    const WORDS: [&str; 14] = [
        "instance-",
        "compute-type",
        "disk-type",
        "sku-",
        "family",
        "/arch",
        "zone",
        "region",
        "accelerator",
        "gpu",
        "tpu",
        "cpu",
        "ssd",
        "hostname",
    ];
    key == INSTANCE_TYPE || is_platform_label(key) && WORDS.iter().any(|word| key.contains(word))
}
