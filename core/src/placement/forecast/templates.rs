//! What a pool's next node would look like, going by those that it has.

use std::{borrow::Cow, collections::BTreeMap};

use crate::{
    Snapshot,
    node_groups::Groups,
    placement::{
        presence::{NodeId, PodId, Presence},
        rules::{
            node_affinity::{HOSTNAME, NodeRequirements},
            resources::Amounts,
            taints,
        },
        simulation::Simulation,
    },
    snapshot::{Kind, Node, NodeTaint},
};

/// Starts of the taints that tell of a node's passing state, and that a new node will not keep.
const PASSING_TAINTS: [&str; 10] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "cloud.google.com/impending-node-termination",
    "karpenter.sh/disrupt",
    "karpenter.sh/unregistered",
];

/// One sort of node that a pool can add.
#[derive(Clone)]
pub(super) struct NodeTemplate<'a> {
    pub pool: &'a str,
    /// Its index among the autoscaler's groups.
    pub group: Option<usize>,
    /// The existing node that it is copied from.
    pub model: NodeId,
    /// Not the model's own, for a group that is empty.
    pub zone: Option<&'a str>,
    /// How many existing nodes are of this sort.
    pub existing_nodes: usize,
}

/// The templates of every pool that has a node and for which `is_wanted` holds.
pub(super) fn of<'a>(
    snapshot: &'a Snapshot,
    groups: &Groups,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Vec<NodeTemplate<'a>> {
    let mut group_of = vec![None; snapshot.nodes.len()];
    for (id, group) in groups.all.iter().enumerate() {
        for &node_id in &group.nodes {
            group_of[node_id] = Some(id);
        }
    }
    let fitness_as_model = |node: &Node| (!node.is_down(), node.metadata.creation_timestamp);
    let mut by_shape = BTreeMap::new();
    for (node_id, node) in snapshot.nodes.iter().enumerate() {
        let Some(pool) = snapshot.pool_of(node).filter(|pool| is_wanted(pool)) else { continue };
        let group = group_of[node_id];
        let zone = node.zone();
        let machine = node.label("node.kubernetes.io/instance-type");
        let taints: Vec<_> = lasting_taints(node).map(|taint| (&taint.key, &taint.value)).collect();
        let first = NodeTemplate { pool, group, model: node_id, zone, existing_nodes: 0 };
        let template = by_shape.entry((pool, group, zone, machine, taints)).or_insert(first);
        template.existing_nodes += 1;
        if fitness_as_model(node) > fitness_as_model(&snapshot.nodes[template.model]) {
            template.model = node_id;
        }
    }
    let mut templates: Vec<_> = by_shape.into_values().collect();
    cover_empty_groups(snapshot, groups, &mut templates);
    templates
}

/// A pool may have one group a zone, some of them empty. Their nodes differ only in their zone.
fn cover_empty_groups<'a>(
    snapshot: &'a Snapshot,
    groups: &Groups,
    all: &mut Vec<NodeTemplate<'a>>,
) {
    let mut zones: Vec<_> = snapshot.nodes.iter().filter_map(Node::zone).collect();
    zones.sort();
    zones.dedup();
    for (id, group) in groups.all.iter().enumerate().filter(|(_, group)| group.nodes.is_empty()) {
        let is_sibling = |template: &NodeTemplate<'_>| group.pool.as_deref() == Some(template.pool);
        let zone =
            zones.iter().copied().filter(|zone| group.id().contains(zone)).max_by_key(|z| z.len());
        let is_own = |t: &NodeTemplate<'_>| t.group.is_none() && (zone.is_none() || t.zone == zone);
        if let Some(own) = all.iter_mut().find(|t| is_sibling(t) && is_own(t)) {
            own.group = Some(id);
        } else if let Some(sibling) = all.iter().find(|t| is_sibling(t) && zone.is_some()) {
            all.push(NodeTemplate { group: Some(id), zone, existing_nodes: 0, ..sibling.clone() });
        }
    }
}

fn lasting_taints(node: &Node) -> impl Iterator<Item = &NodeTaint> {
    let is_passing = |key: &str| PASSING_TAINTS.iter().any(|start| key.starts_with(start));
    node.spec.taints.iter().filter(move |taint| !is_passing(&taint.key))
}

impl NodeTemplate<'_> {
    /// Adds such a node, with its DaemonSet and static pods, as absent from the cluster so far.
    pub fn build(
        &self,
        snapshot: &Snapshot,
        simulation: &mut Simulation<'_>,
        serial: usize,
    ) -> NodeId {
        let model = &snapshot.nodes[self.model];
        let mut node = model.clone();
        // No real node can have a name with a space.
        let name = format!("new {serial}");
        let relabel = |(key, value)| match self.zone {
            _ if key == HOSTNAME || value == model.name() => (key, name.as_str()),
            Some(zone) if Some(value) == model.zone() => (key, zone),
            _ => (key, value),
        };
        node.metadata.labels = model.metadata.labels.iter().map(relabel).collect();
        node.metadata.name = name.into();
        node.spec.unschedulable = false;
        node.spec.taints = lasting_taints(model).cloned().collect();

        let is_on_every_node = |id: &PodId| {
            let pod = simulation.pod(*id);
            (pod.is_daemon() || pod.is_mirror()) && !pod.is_terminating()
        };
        let node_pods: Vec<_> =
            simulation.pods_on(self.model).iter().copied().filter(is_on_every_node).collect();
        let mut unstarted = Amounts::default();
        for daemon_set in snapshot.workloads(Kind::DaemonSet) {
            let spec = &daemon_set.spec.template.spec;
            let (namespace, name) = daemon_set.metadata.key();
            let is_its = |id: &PodId| {
                let owner = simulation.pod(*id).owner();
                (owner.name, owner.namespace) == (name, namespace)
            };
            if NodeRequirements::of(spec).accepts(&node)
                && taints::untolerated(&spec.tolerations, &node).is_none()
                && !spec.containers.is_empty()
                && !node_pods.iter().any(is_its)
            {
                unstarted.add(&Amounts::of_pod(&spec.effective_requests()), 1);
            }
        }
        let node_id = simulation.add_node(Cow::Owned(node), Presence::Absent);
        for pod in node_pods {
            simulation.bind(pod, node_id);
        }
        simulation.reserve(node_id, &unstarted);
        node_id
    }
}
