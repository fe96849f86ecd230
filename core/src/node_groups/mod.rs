//! The groups that the autoscaler scales, and which pool and nodes each stands for.

mod group_id;
mod listed;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::group_id::{holds_name, without_gke_prefix};
use self::listed::Listed;
use crate::{
    Snapshot,
    snapshot::{Node, autoscaler::GroupStatus},
};

/// How a group's id is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GroupSource {
    /// The caller gave it.
    Given,
    /// The autoscaler's status ConfigMap lists it.
    Status,
    /// Its nodes' provider ids or annotations spell it out.
    Nodes,
    /// Only its shape is known: `<…>` stands for the parts that its nodes do not tell.
    Guessed,
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// The id always; the sizes only if the status ConfigMap lists the group.
    pub status: GroupStatus,
    pub source: GroupSource,
    /// From its nodes or, where it has none, from its id.
    pub pool: Option<String>,
    /// Indexes into the snapshot's nodes.
    pub nodes: Vec<usize>,
}

impl Group {
    pub fn id(&self) -> &str {
        &self.status.id
    }
}

/// The groups in the status ConfigMap or, with none, those that the nodes tell of.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    pub all: Vec<Group>,
    /// How GKE spells the cluster's name inside the ids.
    gke_clusters: Vec<String>,
    /// The indexes of each pool's groups, and of the groups that have no nodes.
    by_pool: BTreeMap<String, Vec<usize>>,
    without_nodes: Vec<usize>,
}

impl Groups {
    pub fn of(snapshot: &Snapshot) -> Self {
        // Nodes that have all of this in common are surely in one group.
        let mut members: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, node) in snapshot.nodes.iter().enumerate() {
            let pool = snapshot.pool_of(node);
            if let Some(id) = group_id::of_node(node, pool) {
                members.entry((id, pool, node.zone())).or_default().push(index);
            }
        }
        let clusters =
            members.keys().filter_map(|(id, pool, _)| group_id::gke_cluster(&id.text, (*pool)?));
        let gke_clusters: Vec<_> =
            BTreeSet::from_iter(clusters).into_iter().map(String::from).collect();

        let unclaimed = |status, source| Group { status, source, pool: None, nodes: Vec::new() };
        let mut all: Vec<_> = match &snapshot.autoscaler.groups {
            Some(listed) => {
                listed.iter().map(|status| unclaimed(status.clone(), GroupSource::Status)).collect()
            }
            None => {
                let likely: BTreeMap<_, _> =
                    members.keys().filter_map(|(id, ..)| id.likely()).collect();
                likely
                    .into_iter()
                    .map(|(id, source)| unclaimed(GroupStatus { id, ..Default::default() }, source))
                    .collect()
            }
        };
        let pools = snapshot.pool_names();
        let listed = Listed::new(&all, &pools, &gke_clusters);
        for ((id, pool, _), nodes) in members {
            if snapshot.autoscaler.groups.is_none() && id.likely().is_none() {
                continue;
            }
            let mut candidates = listed.candidates(&id, pool);
            candidates.sort_by_key(|&at| !is_for_place_of(all[at].id(), &snapshot.nodes[nodes[0]]));
            for &at in &candidates {
                all[at].pool = all[at].pool.take().or(pool.map(String::from));
            }
            if let Some(&at) = candidates.first() {
                all[at].nodes.extend(nodes);
            }
        }

        let mut groups = Self::new(all, gke_clusters.clone());
        for at in groups.without_nodes.clone() {
            let group = &groups.all[at];
            if group.pool.is_none() {
                // The id may spell only the start of a pool's name.
                let written = group_id::pool_in(group.id(), &gke_clusters);
                let is_its = |pool: &&str| written.is_some() && groups.may_be_of(group, pool);
                groups.all[at].pool =
                    listed.pools_named_by(at).find(is_its).or(written).map(String::from);
            }
        }
        Self::new(groups.all, gke_clusters)
    }

    fn new(all: Vec<Group>, gke_clusters: Vec<String>) -> Self {
        let mut by_pool: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (at, group) in all.iter().enumerate() {
            if let Some(pool) = &group.pool {
                by_pool.entry(pool.clone()).or_default().push(at);
            }
        }
        let without_nodes = (0..all.len()).filter(|&at| all[at].nodes.is_empty()).collect();
        Self { all, gke_clusters, by_pool, without_nodes }
    }

    /// The index of each node's group.
    pub fn by_node(&self, snapshot: &Snapshot) -> Vec<Option<usize>> {
        let mut group_of = vec![None; snapshot.nodes.len()];
        for (id, group) in self.all.iter().enumerate() {
            for &node_id in &group.nodes {
                group_of[node_id] = Some(id);
            }
        }
        group_of
    }

    /// Whether a group with no nodes may be this pool's. On GKE a pool has one group a zone.
    fn may_be_of(&self, group: &Group, pool: &str) -> bool {
        let is_in_its_place = |other: &Group| {
            !other.nodes.is_empty()
                && group_id::zone_in(group.id())
                    .is_some_and(|zone| group_id::zone_in(other.id()) == Some(zone))
        };
        group.nodes.is_empty()
            && group_id::names(group.id(), pool, &self.gke_clusters)
            && !self
                .by_pool
                .get(pool)
                .into_iter()
                .flatten()
                .any(|&at| is_in_its_place(&self.all[at]))
    }

    /// Exactly the groups with these ids, each with whatever is known about it.
    pub fn only(self, ids: &[String]) -> Self {
        let mut seen = std::collections::BTreeSet::new();
        let given = |id: &String| {
            let known = self.all.iter().find(|group| group.id() == id).cloned();
            let pool = group_id::pool_in(id, &self.gke_clusters).map(String::from);
            let (pool, nodes) = known.map_or((pool, Vec::new()), |group| (group.pool, group.nodes));
            let status = GroupStatus { id: id.clone(), ..Default::default() };
            Group { status, source: GroupSource::Given, pool, nodes }
        };
        Self::new(
            ids.iter().filter(|id| seen.insert(*id)).map(given).collect(),
            self.gke_clusters.clone(),
        )
    }

    /// The groups of a pool, which need not have any nodes.
    pub fn of_pool(&self, pool: &str) -> impl Iterator<Item = &Group> + use<'_> {
        self.ids_of_pool(pool).into_iter().map(|at| &self.all[at])
    }

    /// The indexes of the same.
    pub fn ids_of_pool(&self, pool: &str) -> BTreeSet<usize> {
        // Every spelling of a pool holds the start of its name, which is quick to rule out.
        let start = &pool[..pool.floor_char_boundary(group_id::GKE_SHORTEST_CUT)];
        let may_be_its =
            |&at: &usize| self.all[at].id().contains(start) && self.may_be_of(&self.all[at], pool);
        let known = self.by_pool.get(pool).into_iter().flatten().copied();
        known.chain(self.without_nodes.iter().copied().filter(may_be_its)).collect()
    }
}

/// A pool may have one group a zone, told apart only by the zone or the Machine's name in their ids.
fn is_for_place_of(id: &str, node: &Node) -> bool {
    let deployment = id.rsplit(['.', '/']).next().unwrap_or(id);
    node.zone().is_some_and(|zone| id.contains(zone))
        || node
            .label("node.gardener.cloud/machine-name")
            .is_some_and(|machine| machine.starts_with(deployment))
}
