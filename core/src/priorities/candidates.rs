//! The groups that patterns are tried on, and the pool that each belongs to.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{messages::code_span, pattern};
use crate::{
    Error, Result, Snapshot, codes,
    node_groups::{GroupSource, Groups, holds_name, without_gke_prefix},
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
    pub is_placeholder: bool,
}

impl Candidate {
    pub fn is_in(&self, pools: &[String]) -> bool {
        self.pool.as_ref().is_some_and(|pool| pools.contains(pool))
    }

    /// The id with a likely value in place of each unknown part.
    fn likely_id(&self) -> String {
        let mut id = self.id.clone();
        if self.source == GroupSource::Guessed {
            for (mark, value, _) in UNKNOWN_PARTS {
                id = id.replace(mark, value);
            }
        }
        id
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
        for id in given {
            check_name(id, "a group's id")?;
        }
        for pool in named {
            check_name(pool, "a pool's name")?;
        }
        let snapshot = &snapshot.with_pool_names(named.iter().copied());
        let groups = Groups::of(snapshot);
        let groups = if given.is_empty() { groups } else { groups.only(given) };
        Ok(Self::of(snapshot, &groups, named))
    }

    pub fn of(snapshot: &Snapshot, groups: &Groups, named: &[&String]) -> Self {
        let scaled = snapshot.nodes.iter().filter(|node| !node.is_karpenter());
        let mut pools: BTreeSet<_> = scaled.filter_map(|node| snapshot.pool_of(node)).collect();
        let with_nodes = snapshot.pool_names();
        pools.extend(named.iter().map(|pool| pool.as_str()).filter(|p| !with_nodes.contains(p)));
        // An id that holds several pools' names goes to the longest.
        let known = pools.clone();
        let mut pools = Vec::from_iter(pools);
        pools.sort_by_key(|pool| Reverse(pool.len()));

        let mut all = Vec::new();
        for group in &groups.all {
            all.push(Candidate {
                id: group.id().into(),
                source: group.source,
                pool: group.pool.clone(),
                is_placeholder: false,
            });
        }
        let mut without_group = Vec::new();
        for pool in &pools {
            let mut own = group_ids(groups, pool);
            if own.is_empty() {
                own.extend(
                    (0..all.len())
                        .filter(|&at| all[at].pool.is_none() && holds_name(&all[at].id, pool)),
                );
            } else {
                own.retain(|&at| {
                    all[at]
                        .pool
                        .as_deref()
                        .is_none_or(|owner| owner == *pool || !known.contains(owner))
                });
            }
            if own.is_empty() {
                without_group.push(*pool);
            }
            for at in own {
                all[at].pool = Some((*pool).into());
            }
        }
        let placeholders: Vec<_> =
            without_group.into_iter().rev().map(|pool| placeholder(pool, &all)).collect();
        all.extend(placeholders);
        let is_given = all.iter().any(|candidate| candidate.source == GroupSource::Given);
        Self {
            likely_ids: all.iter().map(Candidate::likely_id).collect(),
            is_complete: is_given || snapshot.autoscaler.groups.is_some(),
            all,
        }
    }

    /// Drops the placeholders for pools that a complete list shows to have no group.
    pub fn scalable(&self) -> Self {
        let pairs = self.all.iter().cloned().zip(self.likely_ids.iter().cloned());
        let (all, likely_ids) =
            pairs.filter(|(c, _)| !(self.is_complete && c.is_placeholder)).unzip();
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

/// The indexes of a pool's groups.
fn group_ids(groups: &Groups, pool: &str) -> Vec<usize> {
    let mut ids = Vec::from_iter(groups.ids_of_pool(pool));
    // With the cluster's name unknown, `gke-shop-big-spot-…` could be a group of `spot` too. Only
    // the names that are shortest before their hash are kept.
    let stem_len =
        |at: &usize| gke_name(groups.all[*at].id())?.rsplitn(3, '-').last().map(str::len);
    let shortest = ids.iter().filter_map(stem_len).min();
    ids.retain(|at| stem_len(at).is_none_or(|len| Some(len) == shortest));
    ids
}

fn check_name(name: &str, what: &str) -> Result<()> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.trim() != name {
        return Err(Error::input(
            codes::INVALID_NAME,
            format!("{} cannot be {what}", code_span(name)),
        )
        .with_help("give between 1 and 1,024 bytes, with no blanks around them"));
    }
    Ok(())
}

/// `gke-CLUSTER-POOL-HASH-grp`, out of a GKE group's id.
pub(super) fn gke_name(id: &str) -> Option<&str> {
    id.rsplit('/')
        .next()
        .filter(|name| without_gke_prefix(name).is_some() && name.ends_with("-grp"))
}

/// An id with a mark in place of the part that its platform makes up.
pub(super) fn without_random_part(id: &str) -> Option<String> {
    let name = id.rsplit('/').next()?;
    let (parts, tail) = match name.split_once('-')?.0 {
        "gke" | "gk3" if name.ends_with("-grp") => (2, "<hash>-grp"),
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
fn placeholder(pool: &str, known: &[Candidate]) -> Candidate {
    let like = |other: &Candidate| {
        let shape = without_random_part(&other.id)?;
        let (before, after) = shape.rsplit_once(&format!("-{}-", other.pool.as_ref()?))?;
        Some(format!("{before}-{pool}-{after}"))
    };
    let id = known.iter().find_map(like).unwrap_or_else(|| pool.into());
    Candidate { id, source: GroupSource::Guessed, pool: Some(pool.into()), is_placeholder: true }
}
