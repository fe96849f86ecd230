//! A plan in few words: its summary, its findings in groups, and both as Markdown.

use std::collections::BTreeSet;

use super::plan::Migration;
use crate::{
    Finding, Severity, codes,
    diagnostics::{counted, some_of},
    placement::{MoveOutcome, WITHOUT_PODS},
};

/// Up to so many findings of one sort are shown one by one.
const UNGROUPED: usize = 3;

impl Migration {
    pub(super) fn summarize(&self) -> Vec<String> {
        let moving = self.moves.iter().filter(|step| step.outcome != MoveOutcome::Blocked).count();
        let mut sentences = vec![format!(
            "{} of {} will leave {}.",
            counted(moving, "pod"),
            counted(self.approval.workloads.len(), "workload"),
            counted(self.nodes.len(), "node"),
        )];
        for growth in self.growth.iter().filter(|growth| growth.nodes > 0) {
            let nodes = counted(growth.nodes as usize, "node");
            sentences.push(match (growth.estimated, growth.machine_types.as_slice()) {
                (false, _) => format!("The pool {} will add {nodes}.", growth.pool),
                (true, []) => format!("The pool {} will add an estimated {nodes}.", growth.pool),
                (true, types) => format!(
                    "The pool {} will add an estimated {nodes} ({}).",
                    growth.pool,
                    some_of(types)
                ),
            });
        }
        let is_about = |code| self.findings.iter().filter(move |finding| finding.code == code);
        if is_about(codes::NOT_CHECKED).any(|finding| finding.message.contains(WITHOUT_PODS)) {
            sentences = vec!["What has to move is unknown, as the input holds no pods.".into()];
        }
        if self.moves.iter().any(|step| step.outcome == MoveOutcome::Unknown) {
            for pool in is_about(codes::TARGET_EMPTY)
                .filter_map(|finding| finding.object.as_ref()?.strip_prefix("Pool "))
            {
                sentences.push(format!("How many nodes the pool {pool} will add is unknown."));
            }
        }
        if !self.capped.is_empty() {
            sentences
                .push(format!("Karpenter will be kept from growing {}.", some_of(&self.capped)));
        }
        let consequences = [
            (codes::SINGLE_REPLICA, "workload", "will be down briefly"),
            (codes::EMPTYDIR_DATA, "workload", "will lose emptyDir data"),
            (codes::BARE_POD, "pod", "will not be replaced"),
            (codes::JOB_INTERRUPTED, "Job", "will be interrupted"),
            (codes::JOB_AWAITED, "Job", "will be waited for"),
            (codes::PREEMPTS_PODS, "workload", "will preempt other pods"),
            (codes::EXPENDABLE_PODS, "workload", "will stay Pending"),
        ];
        for (code, noun, consequence) in consequences {
            let accepted = self.findings.iter().filter(|it| it.code == code && !it.is_error());
            let objects: BTreeSet<_> = accepted.filter_map(|it| it.object.as_ref()).collect();
            let goes_ahead = |object: &&&String| self.approval.workloads.contains(object);
            let count = objects.iter().filter(goes_ahead).count();
            if count > 0 {
                sentences.push(format!("{} {consequence}.", counted(count, noun)));
            }
        }
        if !self.stayed.is_empty() {
            sentences.push(format!("{} will stay.", counted(self.stayed.len(), "blocked pod")));
        }
        let errors = self.findings.iter().filter(|finding| finding.is_error()).count();
        if errors > 0 {
            sentences.push(format!("It cannot run, because of {}.", counted(errors, "error")));
        }
        sentences
    }

    /// The findings, with each sort that occurs often shown as its first, which names the others.
    pub fn grouped_findings(&self) -> Vec<Finding> {
        // Findings that need different fixes stay apart.
        let sort = |finding: &Finding| (finding.severity, finding.code, finding.help.clone());
        let mut seen = BTreeSet::new();
        let mut grouped = Vec::new();
        for first in self.findings.iter().filter(|it| seen.insert(sort(it))) {
            let first_sort = sort(first);
            let alike: Vec<_> = self.findings.iter().filter(|it| sort(it) == first_sort).collect();
            let others: Option<Vec<_>> = alike[1..].iter().map(|it| it.object.clone()).collect();
            match others.filter(|_| alike.len() > UNGROUPED) {
                Some(others) => {
                    let message = format!("{}; likewise {}", first.message, some_of(&others));
                    grouped.push(Finding { message, ..first.clone() });
                }
                None => grouped.extend(alike.into_iter().cloned()),
            }
        }
        grouped
    }

    /// The plan as Markdown, for a pull request.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("## {}", escape(&self.command))];
        if self.approval.cluster.is_known() {
            blocks.push(format!("Cluster: {}", escape(&self.approval.cluster.to_string())));
        }
        blocks.push(list(self.summary.iter().map(|sentence| escape(sentence))));
        if !self.findings.is_empty() {
            blocks.push("### Findings".into());
            blocks.push(list(self.grouped_findings().iter().map(describe)));
        }
        for (title, items) in
            [("Waived", &self.approval.waived), ("Workloads that move", &self.approval.workloads)]
        {
            if !items.is_empty() {
                blocks.push(format!("### {title}"));
                blocks.push(list(items.iter().map(|item| escape(item))));
            }
        }
        if let Some(change) = self.priorities.as_ref().filter(|change| change.is_needed()) {
            blocks.push("### Priorities".into());
            // Unlike a fence, an indented block cannot be closed by its own text.
            let lines = change.diff.lines().skip_while(|line| !line.starts_with("@@"));
            let lines: Vec<_> =
                lines.map(|line| format!("    {}", line.replace(char::is_control, " "))).collect();
            blocks.push(lines.join("\n"));
        }
        blocks.join("\n\n") + "\n"
    }
}

fn describe(finding: &Finding) -> String {
    let severity = match finding.severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Info => "Note",
    };
    let object = finding.object.as_ref().map(|object| format!("{object}: ")).unwrap_or_default();
    format!("**{severity}** `{}`: {}", finding.code, escape(&(object + &finding.message)))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// Keeps names and messages from becoming links, HTML or emphasis.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if r"\`*_[]<>&|~#@$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}
