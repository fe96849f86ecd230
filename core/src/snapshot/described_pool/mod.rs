//! Pools as a cloud's command line, or Cluster API, describes them. They may have no nodes.

mod cloud;
mod cluster_api;
mod shape;

use compact_str::CompactString as Str;
use serde_json::Value;

pub(crate) use self::cluster_api::MachineGroup;
use super::{Metadata, NodeTaint, Snapshot, find, lean::lean, platform::CLUSTER_API_OWNER};
use crate::{apimachinery::resources::Resources, machine_types::MachineType};

const CLUSTER_API: &str = "Cluster API";

lean! {
    pub(crate) struct DescribedPool {
        /// The pool's name, and the labels of its nodes.
        metadata: Metadata,
        /// What described it, such as `gcloud`.
        source: Str,
        /// All that a cloud's command line said of it, for a pool that is to take over its settings.
        description: Value,
        /// Whether its nodes may have labels and taints of the user's own that are not given here.
        is_partial: bool,
        /// Any of these may be launched.
        machine_types: Box<[Str]>,
        /// What its nodes have that their type does not tell, or all of it if no type is named.
        capacity: Resources,
        volume_limits: Resources,
        spot: bool,
        taints: Box<[NodeTaint]>,
        region: Str,
        /// Empty if unknown. On AKS they are numbers, without the region.
        zones: Box<[Str]>,
        max_pods: Option<u32>,
        disk_gib: Option<u32>,
        kubernetes_minor: Option<u32>,
        is_autoscaled: bool,
        /// Over all of its zones. A pool that is not autoscaled has no bounds.
        min_size: Option<u32>,
        max_size: Option<u32>,
        /// The ids or URLs of its groups.
        groups: Box<[Str]>,
    }
}

impl DescribedPool {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The value at a path such as `config/diskType`. Azure's tools differ in the case of their keys.
    pub fn setting(&self, path: &str) -> Option<&Value> {
        path.split('/').try_fold(&self.description, |value, key| {
            value
                .as_object()?
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(key))
                .map(|(_, field)| field)
        })
    }

    /// The same pool, with the machine type that `shape` gives.
    pub fn with_machines_of(self, shape: Self) -> Self {
        Self { machine_types: shape.machine_types, spot: self.spot || shape.spot, ..self }
    }

    /// The label or annotation that will name the pool on its nodes, where that can be told.
    pub fn pool_key(&self) -> Option<&'static str> {
        match self.machine_types.first() {
            Some(name) => Some(MachineType::find(name)?.provider.pool_label()),
            None => (self.source == CLUSTER_API).then_some(CLUSTER_API_OWNER),
        }
    }
}

impl Snapshot {
    pub(crate) fn described_pool(&self, name: &str) -> Option<&DescribedPool> {
        find(&self.described_pools, "", name)
    }
}
