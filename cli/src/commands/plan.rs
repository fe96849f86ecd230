//! How the plan and the result of a migration or a rollback look.

use poolwright_core::{
    migration::Migration,
    placement::{Move, MoveOutcome},
    text::{counted, some_of},
};

use super::changes::{render_change, render_nodes};
use crate::{
    context::Context,
    output::{Format, Page, Table, Tone},
};

/// More would push the findings off the screen.
const MOVES_SHOWN: usize = 30;

pub fn render_plan(page: &mut Page, plan: &Migration, context: &Context) {
    if context.format() == Format::Markdown {
        return plan.to_markdown().lines().for_each(|line| page.line(line));
    }
    plan.priorities.iter().for_each(|change| render_change(page, change));
    if !plan.uncordoned.is_empty() {
        page.heading(format!(
            "Uncordon {} that poolwright had cordoned",
            counted(plan.uncordoned.len(), "node")
        ));
    }
    for name in &plan.uncapped {
        page.heading(format!("Let the NodePool {name} grow again"));
    }
    for name in &plan.capped {
        page.heading(format!("Stop the NodePool {name} from growing, with limits.cpu: \"0\""));
    }
    if plan.placeholders > 0 {
        page.heading(format!(
            "Reserve room for {} with placeholders",
            counted(plan.placeholders, "pod")
        ));
    }
    render_nodes(page, &plan.nodes, "Cordon");
    let leaving = plan.moves.iter().filter(|step| step.outcome != MoveOutcome::Blocked).count();
    page.heading(format!("Move {}", counted(leaving, "pod")));
    let shown = if context.verbosity() > 0 { usize::MAX } else { MOVES_SHOWN };
    let mut table = Table::new(&["  POD", "FROM", "TO"]);
    for step in plan.moves.iter().take(shown) {
        table.row([format!("  {}", step.pod), step.from.clone(), destination(step)]);
    }
    if !plan.moves.is_empty() {
        page.table(&table);
    }
    if plan.moves.len() > shown {
        page.toned(
            Tone::Faint,
            format!("  and {} more; -v lists them all", plan.moves.len() - shown),
        );
    }
    if !plan.surges.is_empty() {
        page.line(format!("  With an extra replica meanwhile: {}", some_of(&plan.surges)));
    }
    page.gap();
    page.labelled(Tone::Strong, "Cost", &plan.cost.headline);
    page.gap();
    if context.verbosity() > 0 {
        page.findings(&plan.findings);
    } else {
        page.findings(&plan.grouped_findings());
    }
    page.heading("Summary");
    if plan.approval.cluster.is_known() {
        page.line(format!("  The cluster is {}.", plan.approval.cluster));
    }
    for sentence in &plan.summary {
        page.line(format!("  {sentence}"));
    }
    page.gap();
}

fn destination(step: &Move) -> String {
    match (&step.to, step.outcome) {
        (Some(node), _) => node.clone(),
        (None, MoveOutcome::NewNode) => {
            format!("a new node of {}", step.pool.as_deref().unwrap_or("some pool"))
        }
        (None, MoveOutcome::NotReplaced) => "(not replaced)".into(),
        (None, MoveOutcome::Blocked) => "(blocked)".into(),
        (None, _) => "(unknown)".into(),
    }
}

/// What stayed, and the findings that came after the first `planned`.
pub fn render_result(page: &mut Page, done: &Migration, planned: usize) {
    if !done.stayed.is_empty() {
        page.toned(Tone::Doubtful, format!("{} stayed:", counted(done.stayed.len(), "pod")));
        for pod in &done.stayed {
            page.line(format!("  {pod}"));
        }
    }
    page.findings(done.findings.get(planned..).unwrap_or_default());
}
