//! Decides which rules an edit adds and removes, and what that does to the ranking.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::rule_writer::RuleWriter;
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    diagnostics::options::PRIORITY,
    node_groups::GroupSource,
    priorities::{
        candidates::Candidates,
        cluster_checks,
        input::Input,
        line_diff,
        messages::{self, code_span},
        pattern,
        pool_pattern::default_pattern,
        ranking::{LOWEST_WINNER, PriorityRanking, RankedGroup},
        yaml::dialect::Dialect,
    },
    snapshot::autoscaler::PRIORITIES_KEY,
};

/// The text is parsed again for each pool or pattern, so their number is bounded.
const MAX_EDITS: usize = 200;

/// An edit of the priorities, and what it does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriorityChange {
    /// The `priorities` text as it is. Absent if there is no ConfigMap, or it lacks the key.
    pub before: Option<String>,
    /// The text after the edit. Empty if there was none and none is needed.
    pub after: String,
    /// A unified diff of the two. Empty if nothing changes.
    pub diff: String,
    /// How the groups rank now.
    pub ranking_before: PriorityRanking,
    /// How they rank after the edit.
    pub ranking_after: PriorityRanking,
    /// Why the edit may not do what is meant.
    pub findings: Vec<Finding>,
}

impl PriorityChange {
    /// Whether there is anything to write.
    pub fn is_needed(&self) -> bool {
        !self.diff.is_empty()
    }

    /// Whether a rule makes `group`, from either ranking, a winner, and enough is known to say so.
    ///
    /// Where the only groups are guessed from the names of the edit's own pools, the cluster may
    /// have others that rank higher, so none is known to win.
    ///
    /// ```
    /// use poolwright_core::priorities::{EditTextRequest, add};
    /// let unknown = EditTextRequest::new("10: [.*]").pools(["spot"]);
    /// let listed = unknown.clone().groups(["spot-a", "base-a"]);
    /// for (request, is_known) in [(unknown, false), (listed, true)] {
    ///     let change = add(None, &request)?.change;
    ///     assert_eq!(change.is_known_winner(&change.ranking_after.groups[0]), is_known);
    /// }
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub fn is_known_winner(&self, group: &RankedGroup) -> bool {
        let is_only_a_pool_name = |group: &RankedGroup| {
            group.source == GroupSource::Guessed && group.pool.as_ref() == Some(&group.id)
        };
        group.wins
            && group.priority.is_some()
            && !self.ranking_after.groups.iter().all(is_only_a_pool_name)
    }
}

/// What cordoning asks of the priorities.
#[derive(Clone, Debug, Default)]
pub(crate) struct RuleChange {
    /// Pools to give `priority`.
    pub lift: Vec<String>,
    /// Pools whose own rules at `priority` go.
    pub drop: Vec<String>,
    pub priority: i64,
    /// Pools that should neither tie nor win afterwards.
    pub cordoned: Vec<String>,
}

/// Plans a change to the snapshot's ConfigMap.
pub(crate) fn change(snapshot: &Snapshot, change: &RuleChange) -> Result<PriorityChange> {
    let edit = Edit {
        add_pools: &change.lift,
        remove_pools: &change.drop,
        cordoned: &change.cordoned,
        priority: change.priority,
        ..Edit::default()
    };
    let snapshot = snapshot.with_pool_names(change.lift.iter().chain(&change.cordoned));
    edit.plan(&Input::open(Some(&snapshot), None, None)?, &[])
}

/// Everything that one edit can do.
#[derive(Default)]
pub(super) struct Edit<'a> {
    pub add_pools: &'a [String],
    pub remove_pools: &'a [String],
    pub cordoned: &'a [String],
    pub add_patterns: &'a [String],
    pub remove_patterns: &'a [String],
    pub priority: i64,
    /// Whether to remove rules at every priority.
    pub is_everywhere: bool,
}

impl Edit<'_> {
    pub fn plan(&self, input: &Input, groups: &[String]) -> Result<PriorityChange> {
        self.check()?;
        input.require_editable()?;
        let named: Vec<_> =
            self.add_pools.iter().chain(self.remove_pools).chain(self.cordoned).collect();
        let candidates = Candidates::new(&input.snapshot, groups, &named)?;
        let before = input.text.as_deref().unwrap_or_default();
        let mut writer = RuleWriter::new(before, Dialect::of(input.version));
        self.apply(&mut writer, &candidates)?;

        let after = writer.text().to_owned();
        let scalable = candidates.scalable();
        let mut change = PriorityChange {
            before: input.text.clone(),
            diff: line_diff::unified(PRIORITIES_KEY, before, &after),
            after,
            ranking_before: PriorityRanking::new(&input.rules, &scalable),
            ranking_after: PriorityRanking::new(&writer.rules, &scalable),
            findings: Vec::new(),
        };
        let config_map = input.cluster_config_map();
        if change.is_needed() && config_map.is_some_and(|config_map| config_map.immutable) {
            let message = "the priority ConfigMap is immutable";
            return Err(Error::new(ErrorKind::Blocked, codes::IMMUTABLE_CONFIG_MAP, message)
                .with_help("delete it, and create it again without `immutable: true`"));
        }
        change.findings = self.findings(&change, input, &candidates, &scalable);
        Ok(change)
    }

    /// Why the edit may not do what is meant.
    fn findings(
        &self,
        change: &PriorityChange,
        input: &Input,
        candidates: &Candidates,
        scalable: &Candidates,
    ) -> Vec<Finding> {
        let unknown = |pool: &String| candidates.unknown_group(&input.snapshot, pool);
        let mut findings: Vec<_> = self.add_pools.iter().filter_map(unknown).collect();
        if self.is_adding() && self.priority < LOWEST_WINNER {
            findings.push(messages::never_wins(self.priority));
        }
        findings.extend(self.add_pools.iter().filter_map(|pool| self.stays_higher(pool, change)));
        findings.extend(self.unmatched_patterns(scalable));
        findings.extend(self.other_pools_affected(change));
        // A pool that is still to be created has no group yet, so it cannot be ranked.
        let is_to_come = |pool: &String| {
            input.snapshot.described_pool(pool).is_some()
                && change.ranking_after.priority_of(pool).is_none()
        };
        if !self.add_pools.iter().any(is_to_come) {
            findings.extend(self.cordoned.iter().filter_map(|pool| self.still_wins(pool, change)));
        }
        if self.is_adding() || change.is_needed() {
            // An edit to a file may well be an edit to the owner's source.
            let applies = |f: &Finding| input.file.is_none() || f.code != codes::MANAGED_CONFIG_MAP;
            findings.extend(cluster_checks::findings(&input.snapshot).into_iter().filter(applies));
            let lasts = |f: &Finding| !f.is_error() && f.code != codes::NO_PRIORITIES;
            findings.extend(input.findings(Vec::new()).into_iter().filter(lasts));
        }
        findings
    }

    fn is_adding(&self) -> bool {
        !self.add_pools.is_empty() || !self.add_patterns.is_empty()
    }

    fn check(&self) -> Result<()> {
        let lists = [self.add_pools, self.remove_pools, self.add_patterns, self.remove_patterns];
        if lists.iter().any(|list| list.len() > MAX_EDITS) {
            return Err(Error::input(
                codes::INPUT_TOO_LARGE,
                "one edit takes up to 200 pools or patterns",
            ));
        }
        if let Some(pool) = self.add_pools.iter().find(|pool| self.cordoned.contains(pool)) {
            return Err(Error::input(
                codes::SAME_POOL,
                format!("the pool {pool} is on both sides"),
            )
            .with_help("cordon it or prioritize it, not both"));
        }
        for pattern in self.add_patterns {
            if pattern.is_empty() {
                return Err(Error::input(codes::INVALID_PATTERN, "the pattern is empty")
                    .with_help("write `.*` to match every group"));
            }
            if let Err(error) = pattern::check(pattern) {
                let Finding { code, message, help, .. } = *messages::bad_pattern(pattern, &error);
                return Err(Error::input(code, message).with_help(help.unwrap_or_default()));
            }
        }
        Ok(())
    }

    fn apply(&self, writer: &mut RuleWriter, candidates: &Candidates) -> Result<()> {
        let mut wanted = self.add_patterns.to_vec();
        for pool in self.add_pools {
            let rules =
                writer.rules.entry(self.priority).into_iter().flat_map(|entry| &entry.rules);
            let present = rules.map(|rule| &rule.pattern).find(|p| candidates.is_exact(p, pool));
            wanted.push(present.cloned().unwrap_or_else(|| candidates.pattern_for(pool)));
        }
        let mut unwanted = writer.rule_set();
        unwanted.retain(|(priority, pattern)| {
            !wanted.contains(pattern) && self.removes(*priority, pattern, candidates)
        });
        // Adding first keeps a key, and its comment, that would otherwise fall empty.
        for pattern in &wanted {
            writer.add(self.priority, pattern)?;
        }
        for (priority, pattern) in &unwanted {
            writer.remove(*priority, pattern)?;
        }
        Ok(())
    }

    fn removes(&self, priority: i64, pattern: &str, candidates: &Candidates) -> bool {
        if !self.is_everywhere && priority != self.priority {
            return false;
        }
        let is_named = self.remove_patterns.iter().any(|named| named == pattern);
        // Such a rule would keep a cordoned pool winning, whatever else it matches.
        let is_for_cordoned_pool =
            self.cordoned.iter().any(|pool| pattern == default_pattern(pool));
        is_named
            || is_for_cordoned_pool
            || !self.remove_pools.is_empty() && candidates.is_own_rule(pattern, self.remove_pools)
    }

    fn stays_higher(&self, pool: &str, change: &PriorityChange) -> Option<Finding> {
        let priority = change.ranking_after.priority_of(pool).filter(|it| *it > self.priority)?;
        let message = format!("the pool {pool} keeps the priority {priority} of another rule");
        Some(
            Finding::warning(codes::SHADOWED_RULE, message)
                .with_help("to lower it, remove that rule"),
        )
    }

    fn unmatched_patterns(&self, candidates: &Candidates) -> impl Iterator<Item = Finding> {
        let is_unmatched =
            |p: &&String| !candidates.all.is_empty() && candidates.matching(p).is_empty();
        let unmatched = self.add_patterns.iter().filter(is_unmatched);
        unmatched.map(|pattern| messages::unmatched_rule(pattern, candidates.is_complete))
    }

    /// The groups of other pools whose priority an edit by pool changes.
    fn other_pools_affected(&self, change: &PriorityChange) -> Vec<Finding> {
        if !self.add_patterns.is_empty() || !self.remove_patterns.is_empty() {
            return Vec::new();
        }
        let describe = |priority: Option<i64>| priority.map_or("none".into(), |p| p.to_string());
        let mut messages = BTreeSet::new();
        for group in &change.ranking_after.groups {
            let is_same = |old: &&RankedGroup| (&old.id, &old.pool) == (&group.id, &group.pool);
            let old =
                change.ranking_before.groups.iter().find(is_same).and_then(|old| old.priority);
            let is_meant = self
                .add_pools
                .iter()
                .chain(self.remove_pools)
                .any(|p| group.pool.as_ref() == Some(p));
            if old != group.priority && !is_meant {
                let name = group.pool.as_ref().unwrap_or(&group.id);
                let old = describe(old);
                let new = describe(group.priority);
                messages.insert(format!("the priority of {name} changes too, from {old} to {new}"));
            }
        }
        let help = "a pattern matches it as well; give it a rule of its own";
        messages
            .into_iter()
            .map(|m| Finding::warning(codes::OTHER_POOL_AFFECTED, m).with_help(help))
            .collect()
    }

    fn still_wins(&self, pool: &str, change: &PriorityChange) -> Option<Finding> {
        let ranking = &change.ranking_after;
        let is_own = |group: &&RankedGroup| group.pool.as_deref() == Some(pool);
        let best = ranking.groups.iter().find(is_own)?;
        let target = self.add_pools.iter().filter_map(|added| ranking.priority_of(added)).min();
        if !best.wins && (target.is_none() || best.priority < target) {
            return None;
        }
        let rule = best.priority.zip(best.pattern.as_deref()).filter(|_| ranking.is_decided);
        let (cause, help) = match rule {
            Some((priority, pattern)) => {
                let is_tie = match target {
                    Some(target) => target == priority,
                    None => ranking.groups.iter().any(|other| other.wins && !is_own(&other)),
                };
                let verb = if is_tie { "ties" } else { "wins" };
                let help = if target.is_none() && self.is_adding() && self.priority > priority {
                    "this ends once the autoscaler has a group for the prioritized pool".into()
                } else {
                    format!(
                        "prioritize another pool with {PRIORITY} above {priority}, or narrow that rule"
                    )
                };
                (
                    format!("still {verb} at priority {priority}, through {}", code_span(pattern)),
                    help,
                )
            }
            None => (
                "still ties with every other".into(),
                "prioritize a pool that the autoscaler scales".into(),
            ),
        };
        let message =
            format!("the cordoned pool {pool} {cause}, so the autoscaler may add nodes to it");
        Some(Finding::warning(codes::CORDONED_POOL_WINS, message).with_help(help))
    }
}
