//! Rules that the autoscaler accepts, but that do not do what they seem to.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    candidates::Candidates,
    cluster_checks,
    input::{Input, PrioritiesRequest},
    messages::{self, FindingAt, code_span},
    pattern,
    ranking::LOWEST_WINNER,
    rules::{Rule, Rules},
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
/// let request = PrioritiesRequest::default().text("10:\n- '*spot*'\n");
/// let finding = &lint(None, &request)?.findings[0];
/// assert_eq!((finding.code, finding.line, finding.column), ("invalid-pattern", Some(2), Some(3)));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn lint(snapshot: Option<&Snapshot>, request: &PrioritiesRequest) -> Result<PriorityLint> {
    let mut input = Input::of(snapshot, request)?;
    input.check_manifest();
    let candidates = Candidates::new(&input.snapshot, &request.groups, &[])?.scalable();
    let text = input.text.as_deref().unwrap_or_default();
    let rules = &input.rules;
    let mut placed = check_keys(rules);
    for rule in rules.all() {
        if let Some(finding) = check_spelling(&rule.pattern) {
            placed.push((finding, range_of(text, rule)));
        }
    }
    let mut about_groups = Vec::new();
    if rules.is_valid() && input.text.is_some() {
        let mut coverage = Coverage::new(&candidates);
        for rule in rules.all() {
            if let Some(finding) = coverage.add(rule) {
                placed.push((finding, range_of(text, rule)));
            }
        }
        about_groups = match rules.all().next() {
            Some(_) => coverage.unmatched_groups(),
            None => {
                vec![Finding::info(codes::NO_RULES, "there are no rules, so no group is preferred")]
            }
        };
    }
    let mut findings = input.findings(placed);
    findings.extend(about_groups);
    findings.extend(cluster_checks::findings(&input.snapshot));
    Ok(PriorityLint { findings })
}

/// A rule's item or, where nothing is written, the dash before it.
fn range_of(text: &str, rule: &Rule) -> Range<usize> {
    let range = rule.item.range.clone();
    if range.is_empty()
        && let Some(dash) = text.get(..range.start).and_then(|before| before.rfind('-'))
    {
        return dash..dash + 1;
    }
    range
}

fn check_keys(rules: &Rules) -> Vec<FindingAt> {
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
            findings.push((messages::never_wins(priority), entry.key.range.clone()));
        }
    }
    findings
}

/// A valid pattern that was probably meant as another.
fn check_spelling(pattern: &str) -> Option<Finding> {
    if pattern.is_empty() {
        let finding = Finding::warning(codes::EMPTY_PATTERN, "an empty item matches every group");
        return Some(finding.with_help("remove it, or write `.*` if that is meant"));
    }
    let is_glob = !pattern.contains(['\\', '[', '(', '^', '$', '|', '+', '?', '{'])
        && !pattern.starts_with('*')
        && pattern.replace(".*", "").contains('*');
    if is_glob {
        let message =
            format!("in {}, `*` repeats only the character before it", code_span(pattern));
        return Some(
            Finding::warning(codes::GLOB_LIKE_PATTERN, message)
                .with_help(messages::glob_fix(pattern)),
        );
    }
    let (has, help) = if pattern.contains(" - ") {
        ("the next item", "indent all items of a list alike")
    } else if pattern.contains(['“', '”', '‘', '’']) {
        ("typographic quotes", "use ' in their place")
    } else if pattern.ends_with('\n') {
        ("a line break", "write it on one line, in quotes")
    } else if pattern.contains(|c: char| c.is_whitespace() || "\u{200b}\u{feff}".contains(c)) {
        ("a blank", "remove it, and give each pattern an item of its own")
    } else {
        return None;
    };
    let message = format!("the pattern {} includes {has}", code_span(pattern));
    Some(Finding::warning(codes::SUSPICIOUS_PATTERN, message).with_help(help))
}

/// What the rules so far, taken from the highest down, have matched.
struct Coverage<'a> {
    candidates: &'a Candidates,
    /// For each candidate, the first rule that matched it.
    first_match: Vec<Option<&'a Rule>>,
    /// The rules so far, each with the plain text that it looks for if that is all it does.
    earlier: Vec<(&'a Rule, Option<&'a str>)>,
}

impl<'a> Coverage<'a> {
    fn new(candidates: &'a Candidates) -> Self {
        Self { candidates, first_match: vec![None; candidates.all.len()], earlier: Vec::new() }
    }

    fn add(&mut self, rule: &'a Rule) -> Option<Finding> {
        // These are the rules that decide the groups that this one matches.
        let mut deciding: Vec<&Rule> = Vec::new();
        for (first, is_hit) in
            self.first_match.iter_mut().zip(self.candidates.search(&rule.pattern))
        {
            if is_hit {
                deciding.push(first.get_or_insert(rule));
            }
        }
        let words = plain_text(&rule.pattern);
        let mut shadowed_by = self.broader_rule(rule, words);
        self.earlier.push((rule, words));

        // A catch-all at the bottom is there for groups that do not exist yet.
        let is_fallback = pattern::is_catch_all(&rule.pattern);
        if !is_fallback && deciding.iter().all(|other| other.priority > rule.priority) {
            shadowed_by = shadowed_by.or(deciding.first().copied());
        }
        if let Some(higher) = shadowed_by {
            let message = format!(
                "{} has no effect: every group that it matches has a higher priority, as from {} at {}",
                code_span(&rule.pattern),
                code_span(&higher.pattern),
                higher.priority
            );
            let finding = Finding::warning(codes::SHADOWED_RULE, message);
            return Some(
                finding.with_help("a group takes its highest match: narrow the higher rule"),
            );
        }
        if deciding.is_empty() && !self.candidates.all.is_empty() {
            return Some(messages::unmatched_rule(&rule.pattern, self.candidates.is_complete));
        }
        self.project_match(rule, words.filter(|words| !words.is_empty())?)
    }

    /// A higher rule that matches whatever `rule` does, whichever groups there are.
    fn broader_rule(&self, rule: &Rule, words: Option<&str>) -> Option<&'a Rule> {
        let words = words.unwrap_or_default();
        let (broader, _) = self.earlier.iter().find(|(other, sought)| {
            let covers =
                other.pattern == rule.pattern || sought.is_some_and(|it| words.contains(it));
            other.priority > rule.priority && covers
        })?;
        Some(broader)
    }

    /// A name that is found in a GCE id's project rather than in the group's own name.
    fn project_match(&self, rule: &Rule, words: &str) -> Option<Finding> {
        let project = self.candidates.all.iter().find_map(|candidate| {
            let (project, rest) = candidate.id.split_once("/projects/")?.1.split_once('/')?;
            (project.contains(words) && !rest.contains(words)).then_some(project)
        })?;
        let message = format!(
            "{} matches every group, through the project {project}",
            code_span(&rule.pattern)
        );
        let help = format!("write {}", code_span(&format!("/instanceGroups/.*{words}")));
        Some(Finding::warning(codes::MATCHES_PROJECT, message).with_help(help))
    }

    fn unmatched_groups(&self) -> Vec<Finding> {
        let help = "it grows only when no matched group can; `.*` at a low priority says so";
        let mut findings = Vec::new();
        for (group, first_match) in self.candidates.all.iter().zip(&self.first_match) {
            if first_match.is_none() {
                let guess =
                    if group.source == GroupSource::Guessed { " (a guessed id)" } else { "" };
                let message = format!("no rule matches the group {}{guess}", group.id);
                findings.push(Finding::warning(codes::UNMATCHED_GROUP, message).with_help(help));
            }
        }
        findings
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
