//! The pattern that matches one pool's groups, and no others.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    candidates::{Candidate, Candidates, UNKNOWN_PARTS, gke_name, without_random_part},
    pattern::{
        quote_meta, {self},
    },
};
use crate::{Finding, Result, Snapshot, codes, diagnostics::nearest, node_groups::GroupSource};

/// Which pool to write a pattern for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PoolPatternRequest {
    /// The pool's name.
    pub pool: String,
    /// The ids of all groups, this pool's and the others'. The snapshot's when empty.
    pub groups: Vec<String>,
}

/// A pattern for a pool.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolPattern {
    /// `.*name.*`, unless that would miss one of the pool's groups or match another's.
    pub pattern: String,
    /// The ids of the known groups that it matches.
    pub matches: Vec<String>,
    /// Why it may be wrong all the same.
    pub findings: Vec<Finding>,
}

/// The simplest pattern that matches all of a pool's groups, and no other known group.
///
/// ```
/// use poolwright_core::priorities::{PoolPatternRequest, pattern_for};
/// let mut request = PoolPatternRequest::default();
/// request.pool = "pool-1".into();
/// request.groups = vec!["gke-a-pool-1-0a1b2c3d-grp".into(), "gke-a-pool-10-9f8e7d6c-grp".into()];
/// assert_eq!(pattern_for(None, &request)?.pattern, ".*-pool-1-.*");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn pattern_for(
    snapshot: Option<&Snapshot>,
    request: &PoolPatternRequest,
) -> Result<PoolPattern> {
    let empty = Snapshot::default();
    let snapshot = snapshot.unwrap_or(&empty);
    let candidates = Candidates::new(snapshot, &request.groups, &[&request.pool])?;
    let pattern = candidates.pattern_for(&request.pool);
    let known = candidates.matching(&pattern).into_iter().filter(|found| !found.is_stand_in);
    Ok(PoolPattern {
        matches: known.map(|found| found.id.clone()).collect(),
        findings: candidates.unknown_group(snapshot, &request.pool).into_iter().collect(),
        pattern,
    })
}

pub(super) fn usual(pool: &str) -> String {
    format!(".*{}.*", quote_meta(pool))
}

impl Candidates {
    /// Patterns for a pool, from the most readable to the most exact.
    fn spellings(&self, pool: &str) -> Vec<String> {
        let name = quote_meta(pool);
        let own: Vec<_> = self.of_pool(pool).collect();
        let any_of = |spell: fn(&Candidate) -> Option<String>| {
            let all: BTreeSet<_> =
                own.iter().map(|own| spell(own)).collect::<Option<Vec<_>>>()?.into_iter().collect();
            Some(Vec::from_iter(all).join("|")).filter(|pattern| !pattern.is_empty())
        };
        let by_shape = any_of(|own| Some(whole(&without_random_part(&own.id)?)));
        let by_id = any_of(|own| {
            let is_shape = own.source == GroupSource::Guessed && own.id.contains('<');
            (!is_shape && !own.is_stand_in).then(|| whole(&own.id))
        });
        // Whatever the platform, one of these follows the pool's name.
        let by_ending = format!(r"\b{name}($|[./]|-[0-9a-f]{{8}}|-NodeGroup-)");
        let by_name = [usual(pool), format!(".*-{name}-.*"), format!(r".*\b{name}\b.*")];
        by_name.into_iter().chain(by_shape).chain(by_id).chain([by_ending]).collect()
    }

    /// How many of the pool's groups a pattern misses, and how many others it matches.
    fn errors(&self, pattern: &str, pool: &str) -> (usize, usize) {
        let found = self.matching(pattern);
        let own = found.iter().filter(|found| found.pool.as_deref() == Some(pool)).count();
        (self.of_pool(pool).count() - own, found.len() - own)
    }

    pub fn pattern_for(&self, pool: &str) -> String {
        let best =
            self.spellings(pool).into_iter().min_by_key(|pattern| self.errors(pattern, pool));
        best.unwrap_or_else(|| usual(pool))
    }

    /// Whether a pattern matches exactly the pool's groups, of which some are known.
    pub fn is_exact(&self, pattern: &str, pool: &str) -> bool {
        self.of_pool(pool).any(|own| !own.is_stand_in)
            && !pattern::is_catch_all(pattern)
            && self.errors(pattern, pool) == (0, 0)
    }

    /// Whether a rule is there for these pools alone, so that it should go when they do.
    pub fn is_own_rule(&self, pattern: &str, pools: &[String]) -> bool {
        let found = self.matching(pattern);
        let is_only_theirs = !found.is_empty() && found.iter().all(|found| found.is_in(pools));
        let is_named = |pool: &String| pattern.replace('\\', "").contains(pool.as_str());
        // A choice, or a pattern that names no pool, may be meant for groups that we cannot see.
        let is_narrow = !pattern.contains('|')
            && !pattern::is_catch_all(pattern)
            && (self.is_complete || pools.iter().any(is_named));
        is_only_theirs && is_narrow
            || pools.iter().any(|pool| {
                (is_only_theirs || found.is_empty())
                    && self.spellings(pool).iter().any(|ours| ours == pattern)
            })
    }

    /// Says so if nothing shows that a pattern for this pool will match anything.
    pub fn unknown_group(&self, snapshot: &Snapshot, pool: &str) -> Option<Finding> {
        if self.of_pool(pool).any(|own| !own.is_stand_in) {
            return None;
        }
        let pools = self.all.iter().filter_map(|other| other.pool.as_deref());
        let nodes = snapshot.nodes_of(pool).unwrap_or_default();
        let help = match nearest(pool, pools.filter(|other| *other != pool)) {
            _ if nodes.iter().any(|node| node.is_karpenter()) => {
                "Karpenter scales this pool, and reads no priorities: set its NodePool's weight"
                    .into()
            }
            Some(nearest) if nodes.is_empty() => format!("did you mean {nearest}?"),
            _ if self.is_complete => "check its name, and that autoscaling is on for it".into(),
            _ => "check the pattern against its group's id: GKE shortens long names".into(),
        };
        let message = format!("no autoscaler group is known for the pool {pool}");
        Some(Finding::warning(codes::UNKNOWN_GROUP, message).with_help(help))
    }
}

/// A pattern for one id and no longer one. A GCE id's project and zone are left open.
fn whole(id: &str) -> String {
    let name = gke_name(id).or(id.split_once("/instanceGroups/").map(|(_, name)| name));
    let pattern = match name {
        Some(name) if gke_name(id).is_some() => format!(".*{}$", quote_meta(name)),
        Some(name) => format!(".*/{}$", quote_meta(name)),
        None => format!("^{}$", quote_meta(id)),
    };
    UNKNOWN_PARTS.iter().fold(pattern, |pattern, (mark, _, any)| pattern.replace(mark, any))
}
