//! Checks the pools that a request names, to catch a typo before anything is written.

use std::collections::BTreeSet;

use super::cordon_request::CordonRequest;
use crate::{
    Error, Finding, Result, Snapshot, codes,
    diagnostics::{
        nearest,
        options::{FORCE, POOL_SHAPES},
    },
    node_groups::Groups,
    snapshot::Kind,
    undo::recorded::Recorded,
};

/// The names without repeats, in their order.
pub(super) fn distinct(names: &[String]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    names.iter().filter(|name| seen.insert(*name)).cloned().collect()
}

/// Checks the pools to cordon and the targets to prefer. `force` accepts any name for a target,
/// and those in `shaped` need no other proof that they are meant.
pub(super) fn check_pools(snapshot: &Snapshot, request: &CordonRequest) -> Result<Vec<Finding>> {
    let CordonRequest { pools, prioritize: targets, shaped, force, .. } = request;
    if pools.is_empty() && targets.is_empty() {
        return Err(Error::input(codes::INVALID_ARGUMENT, "no pool is named")
            .with_help("`poolwright pools` lists them"));
    }
    if let Some(pool) = pools.iter().find(|pool| targets.contains(pool)) {
        return Err(Error::input(codes::SAME_POOL, format!("the pool {pool} is on both sides"))
            .with_help("a pool can be emptied or preferred, not both"));
    }
    snapshot.require(Kind::Node)?;

    let mut findings = Vec::new();
    for pool in pools.iter().filter(|pool| !snapshot.has_nodes_in(pool)) {
        if !is_known_without_nodes(snapshot, pool) {
            return Err(snapshot.unknown_pool(pool));
        }
        findings.push(Finding::info(codes::POOL_EMPTY, format!("the pool {pool} has no nodes")));
    }
    let is_known = |pool: &String| {
        snapshot.has_nodes_in(pool)
            || shaped.contains(pool)
            || is_known_without_nodes(snapshot, pool)
    };
    for pool in targets.iter().filter(|pool| !is_known(pool)) {
        if let Some(meant) = likely_meant(snapshot, pool).filter(|_| !force) {
            let help = format!("did you mean {meant}? If it is a new pool, pass {FORCE}");
            return Err(snapshot.unknown_pool(pool).with_help(help));
        }
        let unseen =
            if snapshot.autoscaler.groups.is_some() { "" } else { ", unless it is new and empty" };
        let message = format!(
            "no node, group or description knows the pool {pool}, so it is probably misspelt{unseen}"
        );
        let help = format!(
            "check the name with `poolwright pools`; to migrate to a new pool, describe it with {POOL_SHAPES}"
        );
        findings.push(Finding::warning(codes::UNKNOWN_TARGET, message).with_help(help));
    }
    Ok(findings)
}

fn is_known_without_nodes(snapshot: &Snapshot, pool: &str) -> bool {
    // The autoscaler removes a drained pool's nodes, and the command may then be run again.
    let is_recorded = || Recorded::of(snapshot).operations.iter().any(|it| it.summary.names(pool));
    snapshot.node_pool(pool).is_some()
        || snapshot.described_pool(pool).is_some()
        || Groups::of(snapshot).of_pool(pool).next().is_some()
        || is_recorded()
}

/// The existing pool that `name` is probably a slip for.
fn likely_meant<'a>(snapshot: &'a Snapshot, name: &str) -> Option<&'a str> {
    let mut others = snapshot.pool_names();
    others.retain(|known| !are_siblings(name, known));
    if let Some(nearest) = nearest(name, others.iter().copied()) {
        return Some(nearest);
    }
    // Where the autoscaler lists every group, half of a name is no new pool either.
    snapshot.autoscaler.groups.as_ref()?;
    others.into_iter().find(|known| known.split('-').any(|word| word == name))
}

/// Whether a name looks like the next in a series, as `pool-2` or `pool-b` does, and no typo.
fn are_siblings(new: &str, known: &str) -> bool {
    fn stem(name: &str) -> &str {
        let name = name.rsplit_once('-').filter(|(_, end)| end.len() <= 2).map_or(name, |(s, _)| s);
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')
    }
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    new.len() <= 3 || stem(new) == stem(known) || letters(new) == letters(known)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_next_in_a_series_is_no_typo() {
        for (new, known) in
            [("pool-2", "pool-1"), ("spot-b", "spot-a"), ("web-v2", "web"), ("n2-pool", "n1-pool")]
        {
            assert!(super::are_siblings(new, known), "{new}");
        }
        for (new, known) in [("spot-pol", "spot-pool"), ("sopt", "spot"), ("Spot", "spot")] {
            assert!(!super::are_siblings(new, known), "{new}");
        }
    }
}
