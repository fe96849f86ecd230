//! Karpenter's NodePools and NodeClaims.

use compact_str::CompactString as Str;

use super::{
    Metadata, Node, NodeTaint, Snapshot, find,
    lean::{Present, lean},
};
use crate::{Labels, Timestamp, apimachinery::resources::Resources};

/// The label that names a node's NodePool.
pub(crate) const NODE_POOL_LABEL: &str = "karpenter.sh/nodepool";
/// The label that says `spot`, `on-demand` or `reserved`.
pub(crate) const CAPACITY_TYPE_LABEL: &str = "karpenter.sh/capacity-type";
/// The taint on a node that Karpenter is removing.
pub(crate) const DISRUPTED: &str = "karpenter.sh/disrupted";

lean! {
    pub(crate) struct NodePool {
        metadata: Metadata,
        spec: NodePoolSpec,
        status: NodePoolStatus,
    }

    pub(crate) struct NodePoolSpec {
        template: NodeClaimTemplate,
        /// The most capacity that its nodes may have in all. The key `nodes` counts them.
        limits: Resources,
        weight: i32,
        /// Set on a static pool, which is neither grown for pods nor consolidated.
        replicas: Option<i64>,
        disruption: Disruption,
    }

    pub(crate) struct NodeClaimTemplate {
        metadata: NodeClaimMetadata,
        spec: NodeClaimSpec,
    }

    /// What its nodes are given.
    pub(crate) struct NodeClaimMetadata {
        labels: Labels,
        annotations: Labels,
    }

    pub(crate) struct NodeClaimSpec {
        requirements: Box<[NodePoolRequirement]>,
        taints: Box<[NodeTaint]>,
        startup_taints: Box<[NodeTaint]>,
        node_class_ref: NodeClassReference,
        expire_after: Str,
        termination_grace_period: Str,
        /// Only in `v1beta1`.
        kubelet: Option<Present>,
    }

    pub(crate) struct NodePoolRequirement {
        key: Str,
        operator: Str,
        values: Box<[Str]>,
        min_values: Option<u32>,
    }

    pub(crate) struct NodeClassReference {
        group: Str,
        kind: Str,
        name: Str,
    }

    pub(crate) struct Disruption {
        consolidation_policy: Str,
        consolidate_after: Str,
        /// Only in `v1beta1`.
        expire_after: Str,
        /// Absent stands for one budget of 10%.
        budgets: Option<Box<[NodeBudget]>>,
    }

    pub(crate) struct NodeBudget {
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        nodes: Str,
        reasons: Box<[Str]>,
        schedule: Str,
        duration: Str,
    }

    pub(crate) struct NodePoolStatus {
        /// The capacity of its nodes, added up.
        resources: Resources,
        conditions: Box<[KarpenterCondition]>,
    }

    pub(crate) struct NodeClaim {
        metadata: Metadata,
        spec: NodeClaimSpec,
        status: NodeClaimStatus,
    }

    pub(crate) struct NodeClaimStatus {
        node_name: Str,
        #[serde(rename = "providerID")]
        provider_id: Str,
        capacity: Resources,
        allocatable: Resources,
        last_pod_event_time: Option<Timestamp>,
        conditions: Box<[KarpenterCondition]>,
    }

    pub(crate) struct KarpenterCondition {
        r#type: Str,
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        status: Str,
        reason: Str,
        last_transition_time: Option<Timestamp>,
    }
}

impl Snapshot {
    pub(crate) fn node_pool(&self, name: &str) -> Option<&NodePool> {
        find(&self.node_pools, "", name)
    }

    pub(crate) fn node_pool_of(&self, node: &Node) -> Option<&NodePool> {
        self.node_pool(node.label(NODE_POOL_LABEL)?)
    }
}

impl NodePool {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Karpenter tries the pools from the greatest of these down.
    pub fn precedence(&self) -> (i32, &str) {
        (self.spec.weight, self.name())
    }

    /// Whether Karpenter adds nodes to it for pods: it is not static, unready or being deleted.
    pub fn provisions(&self) -> bool {
        let is_unready = |it: &KarpenterCondition| it.r#type == "Ready" && !it.is_true();
        self.spec.replicas.is_none()
            && self.metadata.deletion_timestamp.is_none()
            && !self.status.conditions.iter().any(is_unready)
    }
}

impl NodePoolRequirement {
    /// Whether a label's value, or its absence, meets it.
    pub fn matches(&self, value: Option<&str>) -> bool {
        let is_listed = value.is_some_and(|value| self.values.iter().any(|it| it == value));
        let number = |text: &str| text.parse::<i64>().ok();
        let order = || Some(number(value?)?.cmp(&number(self.values.first()?)?));
        match self.operator.as_str() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => order().is_some_and(|order| order.is_gt()),
            "Gte" => order().is_some_and(|order| order.is_ge()),
            "Lt" => order().is_some_and(|order| order.is_lt()),
            "Lte" => order().is_some_and(|order| order.is_le()),
            _ => false,
        }
    }
}

impl KarpenterCondition {
    pub fn is_true(&self) -> bool {
        self.status.eq_ignore_ascii_case("true")
    }
}

impl NodeClaim {
    pub fn condition(&self, name: &str) -> Option<&KarpenterCondition> {
        self.status.conditions.iter().find(|condition| condition.r#type == name)
    }
}
