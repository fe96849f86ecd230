//! Finds the groups that some nodes may be in, without trying every id.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Group,
    group_id::{self, GroupId},
};

pub(super) struct Listed<'a> {
    by_key: BTreeMap<String, Vec<usize>>,
    /// The groups whose ids name each pool, and the pools that each group's id names.
    by_pool: BTreeMap<&'a str, Vec<usize>>,
    pools: Vec<Vec<&'a str>>,
    /// The groups that were named by hand, under the longest pool name that each id holds.
    by_word: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> Listed<'a> {
    pub fn new(groups: &[Group], pools: &BTreeSet<&'a str>, gke_clusters: &[String]) -> Self {
        let mut listed = Self {
            by_key: BTreeMap::new(),
            by_pool: BTreeMap::new(),
            pools: Vec::new(),
            by_word: BTreeMap::new(),
        };
        let sorted = Vec::from_iter(pools.iter().copied());
        for (at, id) in groups.iter().map(Group::id).enumerate() {
            listed.by_key.entry(group_id::key_of(id)).or_default().push(at);
            let written = group_id::pool_in(id, gke_clusters);
            let possible: Vec<&str> = match written {
                Some(start) => {
                    let later = &sorted[sorted.partition_point(|pool| *pool < start)..];
                    later.iter().copied().take_while(|pool| pool.starts_with(start)).collect()
                }
                None => pools
                    .iter()
                    .copied()
                    .filter(|pool| {
                        id.contains(&pool[..pool.floor_char_boundary(group_id::GKE_SHORTEST_CUT)])
                    })
                    .collect(),
            };
            let named: Vec<_> = possible
                .iter()
                .copied()
                .filter(|pool| group_id::names(id, pool, gke_clusters))
                .collect();
            for pool in &named {
                listed.by_pool.entry(pool).or_default().push(at);
            }
            if written.is_none() && named.is_empty() {
                let held = possible.into_iter().filter(|pool| group_id::holds_name(id, pool));
                if let Some(pool) = held.max_by_key(|pool| pool.len()) {
                    listed.by_word.entry(pool).or_default().push(at);
                }
            }
            listed.pools.push(named);
        }
        listed
    }

    /// The groups that `id`, which nodes of `pool` tell of, may stand for.
    pub fn candidates(&self, id: &GroupId, pool: Option<&str>) -> Vec<usize> {
        let mut found: BTreeSet<usize> =
            id.keys().filter_map(|key| self.by_key.get(&key)).flatten().copied().collect();
        if let Some(pool) = pool.filter(|_| id.may_go_by_pool()) {
            found.extend(self.by_pool.get(pool).into_iter().flatten());
            if found.is_empty() {
                found.extend(self.by_word.get(pool).into_iter().flatten());
            }
        }
        Vec::from_iter(found)
    }

    pub fn pools_named_by(&self, group: usize) -> impl Iterator<Item = &'a str> {
        self.pools[group].iter().copied()
    }
}
