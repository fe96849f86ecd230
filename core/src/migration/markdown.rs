//! A plan as Markdown, and whether a saved plan's Markdown shows the request that it would run.

use super::{plan::Migration, spec::RunSpec};
use crate::{
    Finding,
    diagnostics::markdown::{describe, escape, list, verbatim},
    snapshot::SnapshotOptions,
};

const REQUEST: &str = "### Request";
const SUMMARY: &str = "### Summary";
/// How a plan with no section for its request shows the command for each node.
const AFTER_NODE: &str = "For each emptied node, it runs:";

impl Migration {
    /// The plan as Markdown, for a pull request.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("## {}", escape(&self.command))];
        if self.approval.cluster.is_known() {
            blocks.push(format!("Cluster: {}", escape(&self.approval.cluster.to_string())));
        }
        blocks.push(request_section(&self.request, self.after_node.as_ref()));
        blocks.push(SUMMARY.into());
        let verdict = self.verdict();
        blocks.push(list(self.summary.iter().filter(|it| **it != verdict).map(|it| escape(it))));
        let (errors, others): (Vec<_>, Vec<_>) =
            self.grouped_findings().into_iter().partition(Finding::is_error);
        if !others.is_empty() {
            blocks.push("### Findings".into());
            blocks.push(list(others.iter().map(describe)));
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
            let lines = change.diff.lines().skip_while(|line| !line.starts_with("@@"));
            blocks.push(verbatim(&Vec::from_iter(lines).join("\n")));
        }
        blocks.push("### Verdict".into());
        blocks.extend((!errors.is_empty()).then(|| list(errors.iter().map(describe))));
        blocks.push(verdict);
        blocks.join("\n\n") + "\n"
    }
}

fn request_section(request: &str, after_node: Option<&String>) -> String {
    let mut section = format!("{REQUEST}\n\n{}", verbatim(request));
    if let Some(command) = after_node {
        section += &format!("\n\n{AFTER_NODE}\n\n{}", verbatim(command));
    }
    section
}

/// Whether `markdown` shows this request and no other.
pub(super) fn shows(markdown: &str, spec: &RunSpec, options: &SnapshotOptions) -> bool {
    let sections = markdown.lines().filter(|line| *line == REQUEST).count();
    if sections > 0 {
        let section = request_section(&spec.command_line(options), spec.after_node());
        return sections == 1 && markdown.contains(&format!("\n\n{section}\n\n{SUMMARY}\n"));
    }
    // The plans of the first release show the operation and its command, and no other option.
    let has_line = |line: String| markdown.lines().any(|shown| shown == line);
    let is_shown = |command: &String| {
        !command.contains(char::is_control)
            && has_line(format!("- {AFTER_NODE} {}", escape(command)))
    };
    spec.intent().is_some_and(|intent| has_line(format!("## {}", escape(&intent.short_command()))))
        && spec.after_node().is_none_or(is_shown)
}
