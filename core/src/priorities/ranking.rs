//! Which groups the priority expander prefers.

use std::{cmp::Reverse, collections::BTreeMap};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    candidates::Candidates,
    input::{Input, PrioritiesRequest},
    rules::Rules,
};
use crate::{
    Error, Finding, Result, Snapshot, codes,
    diagnostics::options::GROUPS,
    node_groups::{GroupSource, Groups},
};

/// The expander's search for the highest priority starts here, so nothing lower can win.
pub(super) const LOWEST_WINNER: i64 = -1;

/// Every group's priority, and who wins if all of them could take the pending pods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriorityRanking {
    /// The groups, highest priority first.
    pub groups: Vec<RankedGroup>,
    /// The ids that the expander passes on: those tied at the top or, if no rule decides, all.
    pub winners: Vec<String>,
    /// Whether a rule chose the winners.
    pub is_decided: bool,
    /// What bears on reading this ranking.
    pub findings: Vec<Finding>,
}

/// One group's place in a [`PriorityRanking`].
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RankedGroup {
    /// What the patterns are matched against.
    pub id: String,
    /// How the id is known.
    pub source: GroupSource,
    /// The pool that it scales, if that is known.
    pub pool: Option<String>,
    /// The highest priority that it matches, if any.
    pub priority: Option<i64>,
    /// The first pattern at that priority that matches it.
    pub pattern: Option<String>,
    /// That pattern's line in the text. Null in the rankings of an edit.
    pub line: Option<usize>,
    /// Whether it is among the winners.
    pub wins: bool,
}

/// Ranks the groups. Priorities that the autoscaler would refuse are an error.
///
/// ```
/// use poolwright_core::priorities::{PrioritiesRequest, rank};
/// let request = PrioritiesRequest::default().text("50: [spot]").groups(["base-a", "spot-a"]);
/// assert_eq!(rank(None, &request)?.winners, ["spot-a"]);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn rank(snapshot: Option<&Snapshot>, request: &PrioritiesRequest) -> Result<PriorityRanking> {
    let input = Input::of(snapshot, request)?;
    input.require_valid()?;
    let candidates = Candidates::new(&input.snapshot, &request.groups, &[])?.scalable();
    if candidates.all.is_empty() {
        return Err(Error::input(codes::NO_GROUPS, "there are no groups to rank").with_help(
            format!("give their ids with {GROUPS}, or add the status ConfigMap or the nodes to the input"),
        ));
    }
    let mut ranking = PriorityRanking::new(&input.rules, &candidates);
    for group in &mut ranking.groups {
        let rule = group.priority.zip(group.pattern.as_deref());
        let rule = rule.and_then(|(priority, pattern)| input.rules.find(priority, pattern));
        group.line = rule.and_then(|rule| Some(input.position(rule.item.range.clone())?.line));
    }
    ranking.findings.splice(..0, input.findings(Vec::new()));
    Ok(ranking)
}

impl PriorityRanking {
    pub(super) fn new(rules: &Rules, candidates: &Candidates) -> Self {
        let mut groups = Vec::new();
        for candidate in candidates.all.iter().cloned() {
            groups.push(RankedGroup {
                id: candidate.id,
                source: candidate.source,
                pool: candidate.pool,
                priority: None,
                pattern: None,
                line: None,
                wins: false,
            });
        }
        for rule in rules.all() {
            for (group, is_hit) in groups.iter_mut().zip(candidates.search(&rule.pattern)) {
                if is_hit && group.priority.is_none() {
                    group.priority = Some(rule.priority);
                    group.pattern = Some(rule.pattern.clone());
                }
            }
        }
        groups.sort_by_key(|group| Reverse(group.priority));
        let top =
            groups.first().and_then(|first| first.priority).filter(|top| *top >= LOWEST_WINNER);
        for group in &mut groups {
            group.wins = top.is_none() || group.priority == top;
        }

        let mut findings = Vec::new();
        if top.is_none() && !groups.is_empty() {
            let message = "no group has a priority that can win, so the expander keeps them all";
            findings.push(Finding::warning(codes::NO_WINNER, message));
        }
        if groups.iter().any(|group| group.source == GroupSource::Guessed) {
            let finding =
                Finding::info(codes::GUESSED_GROUPS, "some ids are guessed from the pools' names");
            findings.push(
                finding
                    .with_help(format!("the status ConfigMap, or {GROUPS}, gives the real ones")),
            );
        }
        let winners =
            groups.iter().filter(|group| group.wins).map(|group| group.id.clone()).collect();
        Self { groups, winners, is_decided: top.is_some(), findings }
    }

    /// The highest priority among a pool's groups.
    pub(super) fn priority_of(&self, pool: &str) -> Option<i64> {
        self.groups.iter().find(|group| group.pool.as_deref() == Some(pool))?.priority
    }
}

/// The highest priority of each pool that has one. `None` if the autoscaler would refuse them.
pub(crate) fn pool_priorities(
    snapshot: &Snapshot,
    groups: &Groups,
) -> Option<BTreeMap<String, i64>> {
    let input = Input::open(Some(snapshot), None, None).ok().filter(|it| it.rules.is_valid())?;
    let ranking =
        PriorityRanking::new(&input.rules, &Candidates::of(snapshot, groups, &[]).scalable());
    let groups = ranking.groups.into_iter().rev();
    Some(groups.filter_map(|group| group.pool.zip(group.priority)).collect())
}
