//! What each pool's next node would look like, going by those that it has or by its description.

use std::collections::BTreeMap;

use super::ForecastRequest;
use crate::{
    Snapshot,
    machine_types::Provider,
    node_groups::Groups,
    node_template::{NodeTemplate, Surroundings, lasting_taints},
    snapshot::Node,
};

/// One sort of node that a pool can add.
pub(super) struct NodeSort {
    pub template: NodeTemplate,
    /// Its index among the autoscaler's groups.
    pub group: Option<usize>,
    /// How many existing nodes are of this sort.
    pub existing_nodes: usize,
    /// Whether its group spans zones, among which the cloud chooses and not the autoscaler.
    pub is_multi_zone: bool,
}

/// A sort of node, known by one that exists.
#[derive(Clone)]
struct Model<'a> {
    pool: &'a str,
    group: Option<usize>,
    node: usize,
    /// Not the node's own, for a group that is empty.
    zone: Option<&'a str>,
    existing_nodes: usize,
}

/// The sorts of every pool that is not being emptied.
pub(super) fn of(
    snapshot: &Snapshot,
    groups: &Groups,
    request: &ForecastRequest<'_>,
) -> Vec<NodeSort> {
    let mut models = models(snapshot, groups, request.pools);
    cover_empty_groups(snapshot, groups, &mut models);
    let copy = |model: Model<'_>| {
        let node = &snapshot.nodes[model.node];
        let mut siblings = model.group.into_iter().flat_map(|group| &groups.all[group].nodes);
        NodeSort {
            template: NodeTemplate::of_node(snapshot, model.node, model.zone, request.rates),
            group: model.group,
            existing_nodes: model.existing_nodes,
            is_multi_zone: !has_a_group_a_zone(node)
                && siblings.any(|&other| snapshot.nodes[other].zone() != node.zone()),
        }
    };
    let mut sorts: Vec<_> = models.into_iter().map(copy).collect();

    let shapes = request.shapes.iter().rev().chain(&snapshot.described_pools);
    for target in request.targets.iter().filter(|target| !snapshot.has_nodes_in(target)) {
        // Of a pool that has both, the description has the labels and the bounds, and the shape has the type.
        let Some(mut pool) = shapes.clone().find(|pool| pool.name() == target).cloned() else {
            continue;
        };
        if let Some(described) = snapshot.described_pool(target).filter(|_| pool.is_partial) {
            pool = described.clone().with_machines_of(pool);
        }
        let surroundings = Surroundings::new(snapshot, request.nodes);
        let templates = NodeTemplate::of_description(snapshot, &pool, &surroundings, request.rates);
        let own_groups = groups.ids_of_pool(target);
        let is_in_several_zones = templates.len() > 1;
        for template in templates {
            let is_in_its_zone = |at: &usize| {
                template.node.zone().is_some_and(|zone| groups.all[*at].id().contains(zone))
            };
            let in_zone = own_groups.iter().copied().find(is_in_its_zone);
            let is_multi_zone =
                is_in_several_zones && in_zone.is_none() && !has_a_group_a_zone(&template.node);
            let group = in_zone.or(own_groups.first().copied());
            sorts.push(NodeSort { template, group, existing_nodes: 0, is_multi_zone });
        }
    }
    sorts
}

pub(super) fn has_a_group_a_zone(node: &Node) -> bool {
    node.label(Provider::Gcp.pool_label()).is_some()
}

fn models<'a>(snapshot: &'a Snapshot, groups: &Groups, excluded: &[String]) -> Vec<Model<'a>> {
    let group_of = groups.by_node(snapshot);
    let fitness_as_model = |node: &Node| (!node.is_down(), node.metadata.creation_timestamp);
    let mut by_shape = BTreeMap::new();
    for (node_id, node) in snapshot.nodes.iter().enumerate() {
        let is_wanted = |pool: &&str| !excluded.iter().any(|name| name == pool);
        let Some(pool) = snapshot.pool_of(node).filter(is_wanted) else { continue };
        let (group, zone) = (group_of[node_id], node.zone());
        let taints: Vec<_> =
            lasting_taints(snapshot, node).map(|taint| (&taint.key, &taint.value)).collect();
        let first = Model { pool, group, node: node_id, zone, existing_nodes: 0 };
        let model =
            by_shape.entry((pool, group, zone, node.machine_type(), taints)).or_insert(first);
        model.existing_nodes += 1;
        if fitness_as_model(node) > fitness_as_model(&snapshot.nodes[model.node]) {
            model.node = node_id;
        }
    }
    by_shape.into_values().collect()
}

/// A pool may have one group a zone, some of them empty. Their nodes differ only in their zone.
fn cover_empty_groups<'a>(snapshot: &'a Snapshot, groups: &Groups, all: &mut Vec<Model<'a>>) {
    let mut zones: Vec<_> = snapshot.nodes.iter().filter_map(Node::zone).collect();
    zones.sort();
    zones.dedup();
    for (id, group) in groups.all.iter().enumerate().filter(|(_, group)| group.nodes.is_empty()) {
        let is_sibling = |model: &Model<'_>| group.pool.as_deref() == Some(model.pool);
        let zone =
            zones.iter().copied().filter(|zone| group.id().contains(zone)).max_by_key(|z| z.len());
        let is_own =
            |model: &Model<'_>| model.group.is_none() && (zone.is_none() || model.zone == zone);
        if let Some(own) = all.iter_mut().find(|model| is_sibling(model) && is_own(model)) {
            own.group = Some(id);
        } else if let Some(sibling) = all.iter().find(|model| is_sibling(model) && zone.is_some()) {
            all.push(Model { group: Some(id), zone, existing_nodes: 0, ..sibling.clone() });
        }
    }
}
