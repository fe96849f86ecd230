//! The groups that the autoscaler scales, and which pool and nodes each stands for.

mod group_id;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use self::group_id::GroupId;
use crate::{Snapshot, snapshot::autoscaler::GroupStatus};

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
}

impl Groups {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut members: BTreeMap<(GroupId, Option<&str>), Vec<usize>> = BTreeMap::new();
        for (index, node) in snapshot.nodes.iter().enumerate() {
            if let Some(id) = group_id::of_node(node, snapshot.pool_of(node)) {
                members.entry((id, snapshot.pool_of(node))).or_default().push(index);
            }
        }
        let clusters =
            members.keys().filter_map(|(id, pool)| group_id::gke_cluster(&id.text, (*pool)?));
        let mut gke_clusters: Vec<String> = clusters.map(String::from).collect();
        gke_clusters.sort();
        gke_clusters.dedup();

        let listed = snapshot.autoscaler.groups.as_ref();
        let unclaimed =
            |status: GroupStatus, source| Group { status, source, pool: None, nodes: Vec::new() };
        let mut all: Vec<Group> = listed
            .into_iter()
            .flatten()
            .map(|s| unclaimed(s.clone(), GroupSource::Status))
            .collect();
        for ((id, pool), nodes) in members {
            let zone = snapshot.nodes[nodes[0]].zone();
            let fits = |group: &Group| id.is(group.id(), pool, &gke_clusters);
            if listed.is_none() {
                let Some((id, source)) = id.likely() else { continue };
                if all.iter().all(|group| group.id() != id) {
                    all.push(unclaimed(GroupStatus { id, ..Default::default() }, source));
                }
            }
            let mut candidates: Vec<_> = all.iter_mut().filter(|group| fits(group)).collect();
            // A pool may have one group a zone, told apart only by the zone in their ids.
            candidates.sort_by_key(|group| !zone.is_some_and(|zone| group.id().contains(zone)));
            for group in &mut candidates {
                group.pool = group.pool.take().or(pool.map(String::from));
            }
            if let Some(group) = candidates.first_mut() {
                group.nodes.extend(nodes);
            }
        }
        let mut groups = Self { all, gke_clusters };
        let pools = snapshot.pool_names();
        for at in 0..groups.all.len() {
            let group = &groups.all[at];
            if group.pool.is_none() {
                // The id may spell only the start of a pool's name.
                let written = group_id::pool_in(group.id(), &groups.gke_clusters);
                let is_its = |pool: &&str| written.is_some() && groups.may_be_of(group, pool);
                let pool = pools.iter().copied().find(is_its).or(written).map(String::from);
                groups.all[at].pool = pool;
            }
        }
        groups
    }

    /// Whether a group with no nodes may be this pool's. On GKE a pool has one group a zone.
    fn may_be_of(&self, group: &Group, pool: &str) -> bool {
        let is_in_its_place = |other: &Group| {
            !other.nodes.is_empty()
                && other.pool.as_deref() == Some(pool)
                && group_id::zone_in(group.id())
                    .is_some_and(|zone| group_id::zone_in(other.id()) == Some(zone))
        };
        group.nodes.is_empty()
            && group_id::names(group.id(), pool, &self.gke_clusters)
            && !self.all.iter().any(is_in_its_place)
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
        Self { all: ids.iter().filter(|id| seen.insert(*id)).map(given).collect(), ..self }
    }

    /// The groups of a pool, which need not have any nodes.
    pub fn of_pool<'a>(&'a self, pool: &'a str) -> impl Iterator<Item = &'a Group> {
        self.all
            .iter()
            .filter(move |group| group.pool.as_deref() == Some(pool) || self.may_be_of(group, pool))
    }
}
