//! Nodes.

use compact_str::CompactString as Str;

/// The taint that keeps pods off a node until its turn in a drain is over. Its value is the id.
pub(crate) const AWAITING_DRAIN: &str = "poolwright/awaiting-drain";

use super::{Metadata, lean::lean};
use crate::{Labels, Quantity, Timestamp, apimachinery::resources::Resources};

lean! {
    /// A node.
    ///
    /// ```
    /// let snapshot: poolwright_core::Snapshot =
    ///     "{kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 1930m}}}".parse()?;
    /// let node = &snapshot.nodes()[0];
    /// assert_eq!((node.name(), node.allocatable("cpu").to_string()), ("a", "1930m".into()));
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub struct Node {
        metadata: Metadata,
        spec: NodeSpec,
        status: NodeStatus,
        /// How many volumes each CSI driver can attach to it, from its CSINode.
        #[serde(skip)]
        volume_limits: Option<Resources>,
        /// The CSI drivers that run on it, from its CSINode.
        #[serde(skip)]
        csi_drivers: Option<Box<[Str]>>,
        /// Whether it has a label that the user says means spot.
        #[serde(skip)]
        is_marked_spot: bool,
    }

    pub(crate) struct NodeSpec {
        unschedulable: bool,
        #[serde(rename = "providerID")]
        provider_id: Str,
        taints: Box<[NodeTaint]>,
    }

    pub(crate) struct NodeTaint {
        key: Str,
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        value: Str,
        effect: Str,
        time_added: Option<Timestamp>,
    }

    pub(crate) struct NodeStatus {
        capacity: Resources,
        allocatable: Resources,
        conditions: Box<[ConditionStatus]>,
        node_info: NodeSystemInfo,
    }

    pub(crate) struct NodeSystemInfo {
        kubelet_version: Str,
    }

    pub(crate) struct ConditionStatus {
        r#type: Str,
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        status: Str,
        reason: Str,
        last_transition_time: Option<Timestamp>,
        #[serde(skip_serializing)]
        message: Str,
    }
}

impl Node {
    /// Whether the drain with this id has yet to get through the node.
    pub(crate) fn awaits_drain(&self, id: &str) -> bool {
        self.spec.taints.iter().any(|taint| taint.key == AWAITING_DRAIN && taint.value == id)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Its labels.
    pub fn labels(&self) -> &Labels {
        &self.metadata.labels
    }

    /// The value of one label.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.get(key)
    }

    /// Whether it is cordoned.
    pub fn is_unschedulable(&self) -> bool {
        self.spec.unschedulable
    }

    /// Whether its `Ready` condition is true.
    pub fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(|c| c.r#type == "Ready" && c.is_true())
    }

    /// How much of a resource, such as `cpu`, pods may request of it. Zero if it has none.
    pub fn allocatable(&self, resource: &str) -> Quantity {
        self.status.allocatable.amount(resource)
    }

    /// The 34 of a kubelet's `v1.34.3`.
    pub(crate) fn kubernetes_minor(&self) -> Option<u32> {
        minor_version(&self.status.node_info.kubelet_version)
    }

    /// Whether its kubelet is known to be down. A manifest with no conditions is not.
    pub(crate) fn is_down(&self) -> bool {
        self.status.conditions.iter().any(|c| c.r#type == "Ready" && !c.is_true())
    }
}

pub(crate) fn minor_version(version: &str) -> Option<u32> {
    version.split(['.', '-']).nth(1)?.parse().ok()
}

impl NodeTaint {
    pub fn new(key: &str, value: &str, effect: &str) -> Self {
        Self { key: key.into(), value: value.into(), effect: effect.into(), time_added: None }
    }

    /// Reads `key=value:Effect` or `key:Effect`.
    pub fn parse(text: &str) -> Option<Self> {
        let (pair, effect) = text.trim().rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Some(Self::new(key, value, effect))
    }
}

impl ConditionStatus {
    pub fn is_true(&self) -> bool {
        self.status.eq_ignore_ascii_case("true")
    }
}

/// `key=value:Effect`, as kubectl takes it.
impl std::fmt::Display for NodeTaint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}:{}", self.key, self.value, self.effect)
    }
}
