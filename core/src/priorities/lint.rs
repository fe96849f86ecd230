//! Rules that the autoscaler accepts, but that do not do what they seem to.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    advice::{
        shown, {self},
    },
    candidates::Candidates,
    input::{Input, PrioritiesRequest},
    pattern,
    ranking::LOWEST_WINNER,
    rules::{Placed, Rule, Rules},
    setup,
};
use crate::{Finding, Result, Snapshot, codes, node_groups::GroupSource};

/// All that is wrong or doubtful about some priorities.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriorityLint {
    /// In the order of the file. With any error, the autoscaler ignores every rule.
    pub findings: Vec<Finding>,
}

/// Checks priorities. Lines and columns are those of the text given or, with none, those of the
/// ConfigMap's `priorities` value.
///
/// ```
/// use poolwright_core::priorities::{PrioritiesRequest, lint};
/// let mut request = PrioritiesRequest::default();
/// request.text = Some("10:\n- '*spot*'\n".into());
/// let finding = &lint(None, &request)?.findings[0];
/// assert_eq!((finding.code, finding.line, finding.column), ("invalid-pattern", Some(2), Some(3)));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn lint(snapshot: Option<&Snapshot>, request: &PrioritiesRequest) -> Result<PriorityLint> {
    let input = Input::of(snapshot, request)?;
    let candidates = Candidates::new(&input.snapshot, &request.groups, &[])?.scalable();
    let (text, rules) = (input.text.as_deref().unwrap_or_default(), &input.rules);
    let mut placed = keys(rules);
    placed
        .extend(rules.all().filter_map(|rule| Some((spelling(&rule.pattern)?, place(text, rule)))));
    let mut about_groups = Vec::new();
    if rules.is_valid() && input.text.is_some() {
        let mut reach = Reach {
            taken_by: vec![None; candidates.all.len()],
            candidates: &candidates,
            broad: Vec::new(),
        };
        placed.extend(rules.all().filter_map(|rule| Some((reach.add(rule)?, place(text, rule)))));
        about_groups = match rules.all().next() {
            Some(_) => reach.unmatched_groups(),
            None => {
                vec![Finding::info(codes::NO_RULES, "there are no rules, so no group is preferred")]
            }
        };
    }
    let mut findings = input.findings(placed);
    findings.extend(about_groups);
    findings.extend(setup::findings(&input.snapshot));
    Ok(PriorityLint { findings })
}

/// A rule's item or, where nothing is written, the dash before it.
fn place(text: &str, rule: &Rule) -> Range<usize> {
    let range = rule.item.range.clone();
    let dash = text.get(..range.start).filter(|_| range.is_empty()).and_then(|t| t.rfind('-'));
    dash.map_or(range, |at| at..at + 1)
}

fn keys(rules: &Rules) -> Vec<Placed> {
    let mut findings = Vec::new();
    for (index, entry) in rules.entries.iter().enumerate() {
        let priority = entry.priority;
        if rules.entries[..index].iter().any(|earlier| earlier.priority == priority) {
            let message =
                format!("priority {priority} is repeated, and this list replaces the earlier one");
            let finding = Finding::warning(codes::REPEATED_PRIORITY, message);
            findings.push((
                finding.with_help("merge the lists under one key"),
                entry.key.range.clone(),
            ));
        }
        if priority < LOWEST_WINNER && !entry.rules.is_empty() {
            findings.push((advice::never_wins(priority), entry.key.range.clone()));
        }
    }
    findings
}

/// A valid pattern that was probably meant as another.
fn spelling(pattern: &str) -> Option<Finding> {
    if pattern.is_empty() {
        let finding = Finding::warning(codes::EMPTY_PATTERN, "an empty item matches every group");
        return Some(finding.with_help("remove it, or write `.*` if that is meant"));
    }
    let is_glob = !pattern.contains(['\\', '[', '(', '^', '$', '|', '+', '?', '{'])
        && !pattern.starts_with('*')
        && pattern.replace(".*", "").contains('*');
    if is_glob {
        let message = format!("in {}, `*` repeats only the character before it", shown(pattern));
        return Some(
            Finding::warning(codes::GLOB_LIKE_PATTERN, message)
                .with_help(advice::glob_fix(pattern)),
        );
    }
    let (has, help) = match () {
        () if pattern.contains(" - ") => ("the next item", "indent all items of a list alike"),
        () if pattern.contains(['“', '”', '‘', '’']) => {
            ("typographic quotes", "use ' in their place")
        }
        () if pattern.ends_with('\n') => ("a line break", "write it on one line, in quotes"),
        () if pattern.contains(|c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c)) => {
            ("a blank", "remove it, and give each pattern an item of its own")
        }
        () => return None,
    };
    let message = format!("the pattern {} includes {has}", shown(pattern));
    Some(Finding::warning(codes::SUSPICIOUS_PATTERN, message).with_help(help))
}

/// What the rules so far, taken from the highest down, have matched.
struct Reach<'a> {
    candidates: &'a Candidates,
    taken_by: Vec<Option<&'a Rule>>,
    /// The rules so far, each with the plain text that it looks for if that is all it does.
    broad: Vec<(&'a Rule, Option<&'a str>)>,
}

impl<'a> Reach<'a> {
    fn add(&mut self, rule: &'a Rule) -> Option<Finding> {
        let hits = self.candidates.search(&rule.pattern);
        let takers = self.taken_by.iter_mut().zip(&hits).filter(|(_, is_hit)| **is_hit);
        let takers: Vec<&Rule> = takers.map(|(taker, _)| *taker.get_or_insert(rule)).collect();
        let is_higher = |other: &Rule| other.priority > rule.priority;
        let words = plain_text(&rule.pattern);
        let always = self.broad.iter().find(|(other, sought)| {
            is_higher(other)
                && (other.pattern == rule.pattern
                    || sought.is_some_and(|sought| words.unwrap_or_default().contains(sought)))
        });
        let always = always.map(|(other, _)| *other);
        self.broad.push((rule, words));

        // A catch-all at the bottom is there for the groups to come.
        let is_fallback = pattern::is_catch_all(&rule.pattern);
        let today = takers.first().filter(|_| !is_fallback && takers.iter().all(|t| is_higher(t)));
        if let Some(higher) = always.or(today.copied()) {
            let message = format!(
                "{} has no effect: every group that it matches has a higher priority, as from {} at {}",
                shown(&rule.pattern),
                shown(&higher.pattern),
                higher.priority
            );
            let finding = Finding::warning(codes::SHADOWED_RULE, message);
            return Some(
                finding.with_help("a group takes its highest match: narrow the higher rule"),
            );
        }
        if takers.is_empty() && !hits.is_empty() {
            return Some(advice::unmatched_rule(&rule.pattern, self.candidates.is_complete));
        }
        self.accident(rule, words.filter(|words| !words.is_empty())?)
    }

    /// A name that is found in a GCE id's project rather than in the group's own name.
    fn accident(&self, rule: &Rule, words: &str) -> Option<Finding> {
        let project = self.candidates.all.iter().find_map(|candidate| {
            let (project, rest) = candidate.id.split_once("/projects/")?.1.split_once('/')?;
            (project.contains(words) && !rest.contains(words)).then_some(project)
        })?;
        let message =
            format!("{} matches every group, through the project {project}", shown(&rule.pattern));
        let help = format!("write {}", shown(&format!("/instanceGroups/.*{words}")));
        Some(Finding::warning(codes::MATCHES_PROJECT, message).with_help(help))
    }

    fn unmatched_groups(&self) -> Vec<Finding> {
        let unmatched =
            self.candidates.all.iter().zip(&self.taken_by).filter(|(_, by)| by.is_none());
        let describe = |(group, _): (&super::candidates::Candidate, _)| {
            let guess = if group.source == GroupSource::Guessed { " (a guessed id)" } else { "" };
            let message = format!("no rule matches the group {}{guess}", group.id);
            Finding::warning(codes::UNMATCHED_GROUP, message).with_help(
                "it grows only when no matched group can; `.*` at a low priority says so",
            )
        };
        unmatched.map(describe).collect()
    }
}

/// The text that a pattern such as `.*spot.*` looks for. Empty for one that matches everything.
fn plain_text(pattern: &str) -> Option<&str> {
    if pattern::is_catch_all(pattern) {
        return Some("");
    }
    let words = pattern.trim_start_matches(".*").trim_end_matches(".*");
    (pattern::quote_meta(words) == words).then_some(words)
}
