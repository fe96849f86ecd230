//! The pattern that matches one pool's groups, and no others.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    candidates::{Candidate, Candidates, UNKNOWN_PARTS, gke_name, without_random_part},
    pattern::{self, quote_meta},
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

impl PoolPatternRequest {
    /// Asks for the pattern of `pool`.
    pub fn new(pool: impl Into<String>) -> Self {
        Self { pool: pool.into(), ..Self::default() }
    }
}

crate::setters! {
    PoolPatternRequest {
        groups: texts,
    }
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
/// let request = PoolPatternRequest::new("pool-1")
///     .groups(["gke-a-pool-1-0a1b2c3d-grp", "gke-a-pool-10-9f8e7d6c-grp"]);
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
    let known = candidates.matching(&pattern).into_iter().filter(|found| !found.is_placeholder);
    Ok(PoolPattern {
        matches: known.map(|found| found.id.clone()).collect(),
        findings: candidates.unknown_group(snapshot, &request.pool).into_iter().collect(),
        pattern,
    })
}

pub(super) fn default_pattern(pool: &str) -> String {
    format!(".*{}.*", quote_meta(pool))
}

impl Candidates {
    /// Patterns for a pool, from the most readable to the most exact.
    fn possible_patterns(&self, pool: &str) -> Vec<String> {
        let name = quote_meta(pool);
        let by_shape = self.any_group(pool, |own| Some(anchored(&without_random_part(&own.id)?)));
        let by_id = self.any_group(pool, |own| {
            let is_shape = own.source == GroupSource::Guessed && own.id.contains('<');
            (!is_shape && !own.is_placeholder).then(|| anchored(&own.id))
        });
        // Whatever the platform, one of these follows the pool's name.
        let by_ending = format!(r"\b{name}($|[./]|-[0-9a-f]{{8}}|-NodeGroup-)");
        let by_name = [default_pattern(pool), format!(".*-{name}-.*"), format!(r".*\b{name}\b.*")];
        by_name.into_iter().chain(by_shape).chain(by_id).chain([by_ending]).collect()
    }

    /// One alternative for each of the pool's groups. `None` unless `pattern_of` has one for each.
    fn any_group(
        &self,
        pool: &str,
        pattern_of: fn(&Candidate) -> Option<String>,
    ) -> Option<String> {
        let patterns: BTreeSet<_> = self.of_pool(pool).map(pattern_of).collect::<Option<_>>()?;
        (!patterns.is_empty()).then(|| Vec::from_iter(patterns).join("|"))
    }

    /// How many of the pool's groups a pattern misses, and how many others it matches.
    fn mismatches(&self, pattern: &str, pool: &str) -> (usize, usize) {
        let found = self.matching(pattern);
        let own = found.iter().filter(|found| found.pool.as_deref() == Some(pool)).count();
        (self.of_pool(pool).count() - own, found.len() - own)
    }

    pub fn pattern_for(&self, pool: &str) -> String {
        let best = self
            .possible_patterns(pool)
            .into_iter()
            .min_by_key(|pattern| self.mismatches(pattern, pool));
        best.unwrap_or_else(|| default_pattern(pool))
    }

    /// Whether a pattern matches exactly the pool's groups, of which some are known.
    pub fn is_exact(&self, pattern: &str, pool: &str) -> bool {
        self.of_pool(pool).any(|own| !own.is_placeholder)
            && !pattern::is_catch_all(pattern)
            && self.mismatches(pattern, pool) == (0, 0)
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
        if is_only_theirs && is_narrow {
            return true;
        }
        let is_generated_for =
            |pool: &String| self.possible_patterns(pool).iter().any(|it| it == pattern);
        (is_only_theirs || found.is_empty()) && pools.iter().any(is_generated_for)
    }

    /// Says so if nothing shows that a pattern for this pool will match anything.
    pub fn unknown_group(&self, snapshot: &Snapshot, pool: &str) -> Option<Finding> {
        if self.of_pool(pool).any(|own| !own.is_placeholder) {
            return None;
        }
        let known = self.all.iter().filter(|other| !other.is_placeholder);
        let pools = known.filter_map(|other| other.pool.as_deref());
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
fn anchored(id: &str) -> String {
    let name = gke_name(id).or(id.split_once("/instanceGroups/").map(|(_, name)| name));
    let pattern = match name {
        Some(name) if gke_name(id).is_some() => format!(".*{}$", quote_meta(name)),
        Some(name) => format!(".*/{}$", quote_meta(name)),
        None => format!("^{}$", quote_meta(id)),
    };
    UNKNOWN_PARTS.iter().fold(pattern, |pattern, (mark, _, any)| pattern.replace(mark, any))
}
