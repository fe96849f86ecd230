//! An edit of the rules, and what it does to the ranking.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    advice::{
        shown, {self},
    },
    candidates::Candidates,
    dialect::Dialect,
    diff,
    editor::Editor,
    input::Input,
    pattern,
    pool_pattern::usual,
    ranking::{LOWEST_WINNER, PriorityRanking, RankedGroup},
    setup,
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes, diagnostics::options::PRIORITY,
    snapshot::autoscaler::PRIORITIES_KEY,
};

/// Each pool or pattern costs a reading of the text.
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
    let RuleChange { lift, drop, priority, cordoned } = change;
    let edit = Edit { lift, drop, cordoned, priority: *priority, ..Edit::default() };
    edit.plan(&Input::open(Some(snapshot), None, None)?, &[])
}

/// Everything that one edit can do.
#[derive(Default)]
pub(super) struct Edit<'a> {
    pub lift: &'a [String],
    pub drop: &'a [String],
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
        let named: Vec<_> = self.lift.iter().chain(self.drop).chain(self.cordoned).collect();
        let candidates = Candidates::new(&input.snapshot, groups, &named)?;
        let before = input.text.as_deref().unwrap_or_default();
        let mut editor = Editor::new(before, Dialect::of(input.version));
        self.apply(&mut editor, &candidates)?;

        let after = editor.text().to_owned();
        let scalable = candidates.scalable();
        let mut change = PriorityChange {
            before: input.text.clone(),
            diff: diff::unified(PRIORITIES_KEY, before, &after),
            after,
            ranking_before: PriorityRanking::new(&input.rules, &scalable),
            ranking_after: PriorityRanking::new(&editor.rules, &scalable),
            findings: Vec::new(),
        };
        let config_map = input.snapshot.priority_config_map().filter(|_| input.file.is_none());
        if change.is_needed() && config_map.is_some_and(|config_map| config_map.immutable) {
            let message = "the priority ConfigMap is immutable";
            return Err(Error::new(ErrorKind::Blocked, codes::IMMUTABLE_CONFIG_MAP, message)
                .with_help("delete it, and create it again without `immutable: true`"));
        }
        let unknown = |pool: &String| candidates.unknown_group(&input.snapshot, pool);
        let mut findings: Vec<_> = self.lift.iter().filter_map(unknown).collect();
        if self.is_adding() && self.priority < LOWEST_WINNER {
            findings.push(advice::never_wins(self.priority));
        }
        findings.extend(self.lift.iter().filter_map(|pool| self.stays_higher(pool, &change)));
        findings.extend(self.unmatched_patterns(&scalable));
        findings.extend(self.bystanders(&change));
        findings.extend(self.cordoned.iter().filter_map(|pool| self.still_wins(pool, &change)));
        if self.is_adding() || change.is_needed() {
            // An edit to a file may well be an edit to the owner's source.
            let applies = |f: &Finding| input.file.is_none() || f.code != codes::MANAGED_CONFIG_MAP;
            findings.extend(setup::findings(&input.snapshot).into_iter().filter(applies));
            let lasts = |f: &Finding| !f.is_error() && f.code != codes::NO_PRIORITIES;
            findings.extend(input.findings(Vec::new()).into_iter().filter(lasts));
        }
        change.findings = findings;
        Ok(change)
    }

    fn is_adding(&self) -> bool {
        !self.lift.is_empty() || !self.add_patterns.is_empty()
    }

    fn check(&self) -> Result<()> {
        let lists = [self.lift, self.drop, self.add_patterns, self.remove_patterns];
        if lists.iter().any(|list| list.len() > MAX_EDITS) {
            return Err(Error::input(
                codes::INPUT_TOO_LARGE,
                "one edit takes up to 200 pools or patterns",
            ));
        }
        if let Some(pool) = self.lift.iter().find(|pool| self.cordoned.contains(pool)) {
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
            if let Err(refusal) = pattern::check(pattern) {
                let Finding { code, message, help, .. } = *advice::bad_pattern(pattern, &refusal);
                return Err(Error::input(code, message).with_help(help.unwrap_or_default()));
            }
        }
        Ok(())
    }

    fn apply(&self, editor: &mut Editor, candidates: &Candidates) -> Result<()> {
        let mut wanted = self.add_patterns.to_vec();
        for pool in self.lift {
            let rules =
                editor.rules.entry(self.priority).into_iter().flat_map(|entry| &entry.rules);
            let present = rules.map(|rule| &rule.pattern).find(|p| candidates.is_exact(p, pool));
            wanted.push(present.cloned().unwrap_or_else(|| candidates.pattern_for(pool)));
        }
        let mut unwanted = editor.rule_set();
        unwanted.retain(|(priority, pattern)| {
            (self.is_everywhere || *priority == self.priority)
                && !wanted.contains(pattern)
                && (self.remove_patterns.contains(pattern)
                    || !self.drop.is_empty() && candidates.is_own_rule(pattern, self.drop)
                    // This one would keep a cordoned pool winning, whatever else it matches.
                    || self.cordoned.iter().any(|pool| *pattern == usual(pool)))
        });
        // Adding first keeps a key, and its comment, that would otherwise fall empty.
        wanted.iter().try_for_each(|pattern| editor.add(self.priority, pattern))?;
        unwanted.iter().try_for_each(|(priority, pattern)| editor.remove(*priority, pattern))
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
        unmatched.map(|pattern| advice::unmatched_rule(pattern, candidates.is_complete))
    }

    /// The groups of other pools whose priority an edit by pool changes.
    fn bystanders(&self, change: &PriorityChange) -> Vec<Finding> {
        if !self.add_patterns.is_empty() || !self.remove_patterns.is_empty() {
            return Vec::new();
        }
        let spell = |priority: Option<i64>| priority.map_or("none".into(), |p| p.to_string());
        let mut messages = BTreeSet::new();
        for group in &change.ranking_after.groups {
            let is_same = |old: &&RankedGroup| (&old.id, &old.pool) == (&group.id, &group.pool);
            let old =
                change.ranking_before.groups.iter().find(is_same).and_then(|old| old.priority);
            let is_meant =
                self.lift.iter().chain(self.drop).any(|p| group.pool.as_ref() == Some(p));
            if old != group.priority && !is_meant {
                let (name, old, new) =
                    (group.pool.as_ref().unwrap_or(&group.id), spell(old), spell(group.priority));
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
        let target = self.lift.iter().filter_map(|lifted| ranking.priority_of(lifted)).min();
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
                (
                    format!("still {verb} at priority {priority}, through {}", shown(pattern)),
                    format!(
                        "prioritize another pool with {PRIORITY} above {priority}, or narrow that rule"
                    ),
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
