//! How the plan and the result of a migration or a rollback look.

use poolwright_core::{
    Finding,
    migration::Migration,
    placement::{Move, MoveOutcome},
    text::{counted, some_of},
};

use super::changes::{render_change, render_nodes};
use crate::{
    context::Context,
    output::{Format, Page, Table, Tone},
};

/// More would bury the rest of the plan.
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
    if !plan.kept_out.is_empty() {
        page.heading(format!(
            "Taint {} for the run, to keep the pods off spot",
            some_of(&plan.kept_out)
        ));
    }
    if !plan.paused.is_empty() {
        page.heading(format!(
            "Pause the scalers on {} for the run",
            counted(plan.paused.len(), "node")
        ));
    }
    render_nodes(page, &plan.nodes, "Cordon");
    let leaving = plan.moves.iter().filter(|step| step.outcome != MoveOutcome::Blocked).count();
    page.heading(format!("Move {}", counted(leaving - plan.awaited.len(), "pod")));
    if plan.moves.len() > MOVES_SHOWN && context.verbosity() == 0 {
        page.toned(Tone::Faint, "  -v lists them one by one");
    } else if !plan.moves.is_empty() {
        let mut table = Table::new(&["  POD", "FROM", "TO"]);
        for step in &plan.moves {
            table.row([format!("  {}", step.pod), step.from.clone(), destination(step, plan)]);
        }
        page.table(&table);
    }
    if !plan.surges.is_empty() {
        page.line(format!("  With the replacement first: {}", some_of(&plan.surges)));
    }
    if let Some(command) = &plan.after_node {
        page.heading("For each emptied node, run");
        command.split('\n').for_each(|line| page.line(format!("  {line}")));
    }
    page.gap();
    page.labelled(Tone::Strong, "Cost", &plan.cost.headline);
    page.gap();
    let findings =
        if context.verbosity() > 0 { plan.findings.clone() } else { plan.grouped_findings() };
    let (errors, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(Finding::is_error);
    page.findings(&others);
    page.heading("Summary");
    if plan.approval.cluster.is_known() {
        page.line(format!("  The cluster is {}.", plan.approval.cluster));
    }
    let verdict = plan.verdict();
    for sentence in plan.summary.iter().filter(|sentence| **sentence != verdict) {
        page.line(format!("  {sentence}"));
    }
    page.gap();
    page.findings(&errors);
    page.toned(if errors.is_empty() { Tone::Good } else { Tone::Bad }, verdict);
    page.gap();
}

fn destination(step: &Move, plan: &Migration) -> String {
    match (&step.to, step.outcome) {
        (Some(node), _) => node.clone(),
        (None, MoveOutcome::NewNode) => {
            format!("a new node of {}", step.pool.as_deref().unwrap_or("some pool"))
        }
        (None, MoveOutcome::NotReplaced) if plan.awaited.contains(&step.pod) => {
            "(waited for)".into()
        }
        (None, MoveOutcome::NotReplaced) => "(not replaced)".into(),
        (None, MoveOutcome::Blocked) => "(blocked)".into(),
        (None, _) => "(unknown)".into(),
    }
}

/// What stayed, and the findings that were not `planned`.
pub fn render_result(page: &mut Page, done: &Migration, planned: &[Finding]) {
    if !done.stayed.is_empty() {
        page.toned(Tone::Doubtful, format!("{} stayed:", counted(done.stayed.len(), "pod")));
        for pod in &done.stayed {
            page.line(format!("  {pod}"));
        }
    }
    let later = done.findings.iter().filter(|finding| !planned.contains(finding));
    page.findings(&Vec::from_iter(later.cloned()));
}
