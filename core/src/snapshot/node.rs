//! Nodes.

use compact_str::CompactString as Str;

use super::{Metadata, lean::lean};
use crate::{Timestamp, apimachinery::resources::Resources};

lean! {
    /// A node.
    pub struct Node {
        metadata: Metadata,
        spec: NodeSpec,
        status: NodeStatus,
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
    }

    pub(crate) struct ConditionStatus {
        r#type: Str,
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        status: Str,
        reason: Str,
    }
}

impl Node {
    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Whether its kubelet is known to be down. A manifest with no conditions is not.
    pub(crate) fn is_down(&self) -> bool {
        self.status.conditions.iter().any(|c| c.r#type == "Ready" && !c.is_true())
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.get(key)
    }
}

impl ConditionStatus {
    pub fn is_true(&self) -> bool {
        self.status.eq_ignore_ascii_case("true")
    }
}
