//! Changes to the pools themselves: those that are new, larger, smaller or out of action.

use super::{AddedNode, ExpansionOption, ScaleUp};
use crate::{
    node_template::NodeTemplate,
    placement::{forecast::templates::NodeSort, presence::NodeId, simulation::Simulation},
    snapshot::Node,
};

/// Where no node runs any more, and none can be added.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outage {
    pub zone: Option<String>,
    pub spot: bool,
}

impl Outage {
    pub fn covers(&self, node: &Node) -> bool {
        self.has_zone_of(node) || self.spot && node.is_spot()
    }

    pub fn has_zone_of(&self, node: &Node) -> bool {
        self.zone.is_some() && self.zone.as_deref() == node.zone()
    }
}

impl<'a> ScaleUp<'a> {
    /// Adds a pool that has no nodes yet, with a template for each of its zones.
    pub fn add_pool(
        &mut self,
        templates: &'a [NodeTemplate],
        most: Option<u32>,
        simulation: &mut Simulation<'a>,
    ) {
        for template in templates {
            self.headroom.pools.extend(most.map(|most| (template.pool.as_str(), most)));
            self.standing.push(self.options.len());
            self.options.push(ExpansionOption {
                sort: NodeSort {
                    template: template.clone(),
                    group: None,
                    existing_nodes: 0,
                    is_multi_zone: false,
                },
                rank: Some(0),
                next_node: self.daemons.add_node(simulation, template),
                in_zone: 0,
                provisioner: None,
            });
        }
    }

    /// Lets a pool have so many more nodes, in whichever of its groups.
    pub fn raise_maximum(&mut self, pool: &'a str, more: u32) {
        let groups = self.groups.ids_of_pool(pool);
        let of_groups = groups
            .iter()
            .map(|&group| self.headroom.groups[group])
            .reduce(|a, b| Some(a?.saturating_add(b?)));
        let left = self.headroom.pools.get(pool).copied().or(of_groups.flatten());
        self.headroom.pools.extend(left.map(|left| (pool, left.saturating_add(more))));
        for group in groups {
            self.headroom.groups[group] =
                self.headroom.groups[group].map(|left| left.saturating_add(more));
        }
    }

    /// Takes nodes out of their pools. Those for which `is_replaceable` fails go on counting against the limits.
    pub fn remove_nodes(&mut self, nodes: &[NodeId], is_replaceable: &dyn Fn(&Node) -> bool) {
        let (snapshot, group_of) = (self.snapshot, self.groups.by_node(self.snapshot));
        for &id in nodes {
            let added = self.added.remove(&id);
            let (pool, node, group) = match (&added, snapshot.nodes.get(id)) {
                (Some(AddedNode { option, template, .. }), _) => {
                    (&*template.pool, &template.node, self.options[*option].sort.group)
                }
                (None, Some(node)) => {
                    (snapshot.pool_of(node).unwrap_or_default(), node, group_of[id])
                }
                (None, None) => continue,
            };
            if is_replaceable(node) {
                let of_group = group.and_then(|group| self.headroom.groups[group].as_mut());
                for left in of_group
                    .into_iter()
                    .chain(self.headroom.pools.get_mut(pool))
                    .chain(&mut self.headroom.total)
                {
                    *left = left.saturating_add(1);
                }
                self.count_against_limits(pool, node, -1);
            }
        }
    }

    /// The nodes that have been added, and whether the limits allow each.
    pub fn added_nodes(&self) -> impl Iterator<Item = (NodeId, &NodeTemplate, bool)> {
        self.added.iter().map(|(id, added)| (*id, &added.template, added.is_allowed))
    }

    /// The next node of every sort that could be added, were there no limits.
    pub fn next_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.open_options().map(|(_, option)| option.next_node)
    }

    /// Whether anything tells how far a pool may grow.
    pub fn knows_maximum(&self, pool: &str) -> bool {
        self.headroom.pools.contains_key(pool)
            || self.provisioner_of(pool).is_some()
            || self.maximum(pool).is_some()
    }
}
