//! A node group, and the nodes that it would add.

use std::{ops::Range, time::Duration};

use serde_json::{Value, json};

use super::fit::{self, NodeInfo};
use crate::fixtures::{self, POOL_LABEL, With, ZONE_LABEL};

const EKS_POOL_LABEL: &str = "eks.amazonaws.com/nodegroup";

/// A pool that the autoscaler can grow. Every node with the pool's label counts towards its size.
#[derive(Clone, Debug)]
pub struct NodeGroup {
    pub(super) pool: String,
    pub(super) boot_time: Duration,
    pub(super) max_size: usize,
    pub(super) is_stocked_out: bool,
    is_on_eks: bool,
    zones: Vec<String>,
    template: Value,
}

impl NodeGroup {
    /// A group of up to 100 nodes like [`fixtures::node`], which boot at once and have no zone.
    /// They are named `POOL-auto-N`.
    pub fn new(pool: &str) -> Self {
        Self {
            pool: pool.into(),
            boot_time: Duration::ZERO,
            max_size: 100,
            is_stocked_out: false,
            is_on_eks: false,
            zones: Vec::new(),
            template: fixtures::node(pool, pool),
        }
    }

    pub fn boot_time(self, boot_time: Duration) -> Self {
        Self { boot_time, ..self }
    }

    pub fn max_size(self, max_size: usize) -> Self {
        Self { max_size, ..self }
    }

    /// Makes it a managed node group of EKS. The autoscaler models such a group in its first zone
    /// only, and the cloud puts each new node in the emptiest zone, whatever the pods need.
    pub fn on_eks(self) -> Self {
        let labels = json!({ POOL_LABEL: null, EKS_POOL_LABEL: self.pool });
        Self { is_on_eks: true, ..self }.template(json!({ "metadata": { "labels": labels } }))
    }

    /// Starts it in a stock-out.
    pub fn stocked_out(self) -> Self {
        Self { is_stocked_out: true, ..self }
    }

    /// Each new node goes to the emptiest of these zones that its first pod accepts.
    pub fn zones(self, zones: &[&str]) -> Self {
        Self { zones: zones.iter().map(|zone| zone.to_string()).collect(), ..self }
    }

    /// Labels its new nodes, such as with one of the labels that the kubelets obey.
    pub fn label(self, key: &str, value: &str) -> Self {
        self.template(json!({ "metadata": { "labels": { key: value } } }))
    }

    pub fn taint(mut self, key: &str, value: &str, effect: &str) -> Self {
        let mut taints = crate::items(&self.template["spec"]["taints"]).to_vec();
        taints.push(json!({ "key": key, "value": value, "effect": effect }));
        self.template["spec"]["taints"] = taints.into();
        self
    }

    /// Changes its new nodes by a JSON merge patch.
    pub fn template(self, patch: Value) -> Self {
        Self { template: self.template.with(patch), ..self }
    }

    /// Its name in the status ConfigMap, and what priority patterns are matched against.
    pub fn id(&self) -> String {
        match self.is_on_eks {
            true => format!("eks-{}-0a1b2c3d-1a2b-3c4d-5e6f-0a1b2c3d4e5f", self.pool),
            false => format!("gke-c-{}-0a1b2c3d-grp", self.pool),
        }
    }

    pub(super) fn has(&self, node: &Value) -> bool {
        pool_of(node) == self.pool
    }

    /// The nodes to add so as to hold as many of `pods` as it can, numbered from `first_number`.
    pub(super) fn nodes_for(
        &self,
        pods: &[&Value],
        existing: &[&Value],
        first_number: usize,
    ) -> Vec<Value> {
        let members: Vec<_> = existing.iter().copied().filter(|node| self.has(node)).collect();
        let mut added: Vec<NodeInfo> = Vec::new();
        for pod in pods {
            if fit::place(pod, &mut added) || members.len() + added.len() >= self.max_size {
                continue;
            }
            let mut candidates = self.node_in_each_zone(first_number + added.len());
            if self.is_on_eks {
                candidates.truncate(1);
            }
            let all = members.iter().copied().chain(added.iter().map(|info| &info.node));
            candidates.sort_by_key(|candidate| count_beside(candidate, all.clone()));
            let mut candidates = candidates.into_iter().map(NodeInfo::new);
            if let Some(mut info) = candidates.find(|info| info.fits(pod)) {
                info.add(pod);
                added.push(info);
            }
        }
        match self.is_on_eks {
            true => self.spread_over_zones(&members, first_number..first_number + added.len()),
            false => added.into_iter().map(|info| info.node).collect(),
        }
    }

    fn spread_over_zones(&self, members: &[&Value], numbers: Range<usize>) -> Vec<Value> {
        let mut added = Vec::new();
        for number in numbers {
            let crowding = |node: &Value| count_beside(node, members.iter().copied().chain(&added));
            let emptiest = self.node_in_each_zone(number).into_iter().min_by_key(crowding);
            added.extend(emptiest);
        }
        added
    }

    fn node_in_each_zone(&self, number: usize) -> Vec<Value> {
        let name = format!("{}-auto-{number}", self.pool);
        let metadata = json!({ "name": name, "labels": { "kubernetes.io/hostname": name } });
        let node = self.template.clone().with(json!({ "metadata": metadata }));
        if self.zones.is_empty() {
            return vec![node];
        }
        let label = |zone| json!({ "metadata": { "labels": { ZONE_LABEL: zone } } });
        self.zones.iter().map(|zone| node.clone().with(label(zone))).collect()
    }
}

pub(super) fn pool_of(node: &Value) -> &str {
    let labels = &node["metadata"]["labels"];
    labels[POOL_LABEL].as_str().or(labels[EKS_POOL_LABEL].as_str()).unwrap_or_default()
}

/// How many of `others` are in the node's zone.
fn count_beside<'a>(node: &Value, others: impl Iterator<Item = &'a Value>) -> usize {
    others.filter(|other| zone_of(other) == zone_of(node)).count()
}

fn zone_of(node: &Value) -> &Value {
    &node["metadata"]["labels"][ZONE_LABEL]
}
