//! The groups that patterns are tried on, and the pool that each belongs to.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{advice::shown, pattern};
use crate::{
    Error, Result, Snapshot, codes,
    node_groups::{GroupSource, Groups},
};

const MAX_GIVEN: usize = 10_000;
const MAX_NAME_BYTES: usize = 1024;

/// The unknown parts of a guessed id: how each is marked, a likely value, and a pattern for it.
pub(super) const UNKNOWN_PARTS: &[(&str, &str, &str)] = &[
    ("<cluster>", "_", ".+"),
    ("<hash>", "0f0f0f0f", "[^-]+"),
    ("<uuid>", "0f0f0f0f-0f0f-0f0f-0f0f-0f0f0f0f0f0f", "[^-]+(-[^-]+){4}"),
    ("<digits>", "09090909", "[^-]+"),
    ("<random>", "0F0F0F0F", "[^-]+"),
];

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub id: String,
    pub source: GroupSource,
    pub pool: Option<String>,
    /// Whether it only stands in for a pool of which no group is known.
    pub is_stand_in: bool,
}

impl Candidate {
    pub fn is_in(&self, pools: &[String]) -> bool {
        self.pool.as_ref().is_some_and(|pool| pools.contains(pool))
    }

    /// The id as a pattern would meet it.
    fn likely_id(&self) -> String {
        let parts = UNKNOWN_PARTS.iter().filter(|_| self.source == GroupSource::Guessed);
        parts.fold(self.id.clone(), |id, (mark, value, _)| id.replace(mark, value))
    }
}

pub(super) struct Candidates {
    pub all: Vec<Candidate>,
    /// Whether the groups were listed, so that there are no others. Nodes hide the empty ones.
    pub is_complete: bool,
    likely_ids: Vec<String>,
}

impl Candidates {
    /// The `given` groups or else the snapshot's. `named` are pools that may have no nodes.
    pub fn new(snapshot: &Snapshot, given: &[String], named: &[&String]) -> Result<Self> {
        if given.len() + named.len() > MAX_GIVEN {
            return Err(Error::input(
                codes::INPUT_TOO_LARGE,
                "there are more than 10,000 groups and pools",
            ));
        }
        given.iter().try_for_each(|id| check_name(id, "a group's id"))?;
        named.iter().try_for_each(|pool| check_name(pool, "a pool's name"))?;
        let groups = Groups::of(snapshot);
        let groups = if given.is_empty() { groups } else { groups.only(given) };
        Ok(Self::of(snapshot, &groups, named))
    }

    pub fn of(snapshot: &Snapshot, groups: &Groups, named: &[&String]) -> Self {
        let scaled = snapshot.nodes.iter().filter(|node| !node.is_karpenter());
        let mut pools: BTreeSet<_> = scaled.filter_map(|node| snapshot.pool_of(node)).collect();
        let with_nodes = snapshot.pool_names();
        pools.extend(named.iter().map(|pool| pool.as_str()).filter(|p| !with_nodes.contains(p)));
        // The longest name has the best claim to an id that holds several.
        let mut pools = Vec::from_iter(pools);
        pools.sort_by_key(|pool| Reverse(pool.len()));

        let mut all = Vec::new();
        for group in &groups.all {
            let (id, pool) = (group.id().into(), group.pool.clone());
            all.push(Candidate { id, source: group.source, pool, is_stand_in: false });
        }
        let mut stand_ins = Vec::new();
        for pool in &pools {
            let is_free = |c: &Candidate| {
                c.pool.as_deref().is_none_or(|own| own == *pool || !pools.contains(&own))
            };
            let mut ids: Vec<_> = groups.of_pool(pool).map(|group| group.id()).collect();
            // With the cluster's name unknown, `gke-shop-big-spot-…` could be a group of `spot` too.
            let stem =
                |id: &str| gke_name(id).map(|name| name.rsplitn(3, '-').last().map(str::len));
            let shortest = ids.iter().filter_map(|id| stem(id)).min();
            ids.retain(|id| stem(id).is_none_or(|stem| Some(stem) == shortest));
            let mut has_group = false;
            for candidate in &mut all {
                let is_own = match ids.is_empty() {
                    true => candidate.pool.is_none() && holds_name(&candidate.id, pool),
                    false => ids.contains(&candidate.id.as_str()) && is_free(candidate),
                };
                if is_own {
                    (candidate.pool, has_group) = (Some((*pool).into()), true);
                }
            }
            stand_ins.extend((!has_group).then_some(*pool));
        }
        let stand_ins: Vec<_> =
            stand_ins.into_iter().rev().map(|pool| stand_in(pool, &all)).collect();
        all.extend(stand_ins);
        let is_given = all.iter().any(|candidate| candidate.source == GroupSource::Given);
        Self {
            likely_ids: all.iter().map(Candidate::likely_id).collect(),
            is_complete: is_given || snapshot.autoscaler.groups.is_some(),
            all,
        }
    }

    /// Drops the stand-ins for pools that a complete list shows to have no group.
    pub fn scalable(&self) -> Self {
        let pairs = self.all.iter().cloned().zip(self.likely_ids.iter().cloned());
        let (all, likely_ids) = pairs.filter(|(c, _)| !(self.is_complete && c.is_stand_in)).unzip();
        Self { all, likely_ids, is_complete: self.is_complete }
    }

    /// Whether the pattern is found in each candidate's id.
    pub fn search(&self, pattern: &str) -> Vec<bool> {
        pattern::search(pattern, &self.likely_ids.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn matching(&self, pattern: &str) -> Vec<&Candidate> {
        self.all.iter().zip(self.search(pattern)).filter_map(|(c, hit)| hit.then_some(c)).collect()
    }

    pub fn of_pool<'a>(&'a self, pool: &'a str) -> impl Iterator<Item = &'a Candidate> {
        self.all.iter().filter(move |candidate| candidate.pool.as_deref() == Some(pool))
    }
}

fn check_name(name: &str, what: &str) -> Result<()> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.trim() != name {
        return Err(Error::input(codes::INVALID_NAME, format!("{} cannot be {what}", shown(name)))
            .with_help("give between 1 and 1,024 bytes, with no blanks around them"));
    }
    Ok(())
}

/// `gke-CLUSTER-POOL-HASH-grp`, out of a GKE group's id.
pub(super) fn gke_name(id: &str) -> Option<&str> {
    id.rsplit('/').next().filter(|name| name.starts_with("gke-") && name.ends_with("-grp"))
}

/// Whether an id of no known shape holds the pool's name as whole words.
fn holds_name(id: &str, pool: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id);
    let is_word = |c: char| c.is_alphanumeric();
    gke_name(id).is_none()
        && name.match_indices(pool).any(|(at, _)| {
            !name[..at].ends_with(is_word) && !name[at + pool.len()..].starts_with(is_word)
        })
}

/// An id with a mark in place of the part that its platform makes up.
pub(super) fn without_random_part(id: &str) -> Option<String> {
    let name = id.rsplit('/').next()?;
    let (parts, tail) = match name.split_once('-')?.0 {
        "gke" if name.ends_with("-grp") => (2, "<hash>-grp"),
        "aks" if name.ends_with("-vmss") => (2, "<digits>-vmss"),
        "eksctl" if name.contains("-NodeGroup-") => (1, "<random>"),
        "eks" if name.ends_with("<uuid>") => (1, "<uuid>"),
        "eks" => (5, "<uuid>"),
        _ => return None,
    };
    let stem = name.rsplitn(parts + 1, '-').nth(parts)?;
    Some(format!("{stem}-{tail}"))
}

/// A pool's likely group: spelt as another pool's is or, failing that, just its name.
fn stand_in(pool: &str, known: &[Candidate]) -> Candidate {
    let like = |other: &Candidate| {
        let shape = without_random_part(&other.id)?;
        let (before, after) = shape.rsplit_once(&format!("-{}-", other.pool.as_ref()?))?;
        Some(format!("{before}-{pool}-{after}"))
    };
    let id = known.iter().find_map(like).unwrap_or_else(|| pool.into());
    Candidate { id, source: GroupSource::Guessed, pool: Some(pool.into()), is_stand_in: true }
}
