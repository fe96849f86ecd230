//! The nodes that a proposal has chosen to take the pods.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    machine_types::NodeConfig,
    node_template::PoolSettings,
    snapshot::{DescribedPool, Metadata, NodeTaint},
};

#[derive(Clone, Debug)]
pub(super) struct ChosenNodes {
    pub new_pools: Vec<NewPool>,
    pub layout: Vec<PlannedNode>,
}

impl ChosenNodes {
    pub fn new_pool(&self, name: &str) -> Option<&NewPool> {
        self.new_pools.iter().find(|pool| pool.name == name)
    }
}

/// What the nodes of a new pool will be.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewPool {
    pub(crate) name: String,
    pub(crate) machine_type: String,
    pub(crate) spot: bool,
    pub(crate) is_node_pool: bool,
    pub(crate) zones: Vec<String>,
    /// With those that the platform adds for its settings.
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) taints: Vec<String>,
    pub(crate) max_pods: Option<u32>,
    pub(crate) disk_gib: Option<u32>,
}

/// A node that is to take pods.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlannedNode {
    pub(crate) pool: String,
    /// Absent for one that is to be reserved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    pub(crate) zone: Option<String>,
    /// The pods that there is room for, as `namespace/name`. The scheduler may choose otherwise.
    pub(crate) pods: Vec<String>,
}

impl NewPool {
    pub(super) fn settings(&self) -> PoolSettings {
        PoolSettings {
            name: self.name.clone(),
            labels: self.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect(),
            taints: self.taints.iter().filter_map(|taint| NodeTaint::parse(taint)).collect(),
            spot: self.spot,
            config: NodeConfig {
                max_pods: self.max_pods,
                disk_gib: self.disk_gib,
                kubernetes_minor: None,
            },
            is_karpenter: self.is_node_pool,
        }
    }

    /// For any node that it has to add beyond the proposal.
    pub(super) fn shape(&self) -> DescribedPool {
        let PoolSettings { labels, taints, .. } = self.settings();
        DescribedPool {
            metadata: Metadata { name: self.name.as_str().into(), labels, ..Metadata::default() },
            source: "the proposal".into(),
            machine_types: [self.machine_type.as_str().into()].into(),
            spot: self.spot,
            taints: taints.into(),
            zones: self.zones.iter().map(Into::into).collect(),
            max_pods: self.max_pods,
            disk_gib: self.disk_gib,
            is_autoscaled: true,
            ..DescribedPool::default()
        }
    }
}
