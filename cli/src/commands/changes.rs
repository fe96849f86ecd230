//! How the changes that several commands make look: cordons, and edits of the priorities.

use poolwright_core::{
    Result,
    migration::{Cordon, NodeCordon},
    priorities::{PriorityChange, RankedGroup},
    text::counted,
};

use crate::{
    context::Context,
    output::{Page, Table, Tone, group_name, or_dash},
    status::Status,
};

pub fn print_cordon(answer: &Cordon, verb: &str, context: &Context) -> Result<Status> {
    context.print(answer, |page| {
        answer.priorities.iter().for_each(|change| render_change(page, change));
        let lead = if answer.dry_run { format!("Would {verb}") } else { format!("{verb}ed") };
        render_nodes(page, &answer.nodes, &(lead[..1].to_uppercase() + &lead[1..]));
        page.gap();
        page.findings(&answer.findings);
        page.gap();
        let has_changed = answer.undoable && !answer.dry_run;
        render_ending(page, has_changed.then(|| context.command("undo", &answer.id)));
    })?;
    Ok(Status::Done)
}

/// The diff, and the ranking before and after it.
pub fn render_change(page: &mut Page, change: &PriorityChange) {
    if !change.is_needed() {
        return page.heading("The priorities stay as they are");
    }
    page.heading(if change.before.is_some() {
        "Edit the priorities"
    } else {
        "Create the priorities"
    });
    page.diff(&change.diff);
    let mut table = Table::new(&["  GROUP", "BEFORE", "AFTER"]);
    for after in &change.ranking_after.groups {
        let before = change.ranking_before.groups.iter().find(|before| before.id == after.id);
        table.row([
            format!("  {}", group_name(&after.id)),
            or_dash(before.map(|before| priority_cell(change, before))),
            priority_cell(change, after),
        ]);
    }
    if !change.ranking_after.groups.is_empty() {
        page.gap();
        page.table(&table);
    }
}

pub fn render_nodes(page: &mut Page, nodes: &[NodeCordon], verb: &str) {
    let mut pools: Vec<_> = nodes.iter().map(|node| node.pool.as_str()).collect();
    pools.sort_unstable();
    pools.dedup();
    page.gap();
    for pool in pools {
        let (changed, rest): (Vec<_>, Vec<_>) =
            nodes.iter().filter(|n| n.pool == pool).partition(|n| n.changed);
        let already =
            if rest.is_empty() { String::new() } else { format!(" ({} already so)", rest.len()) };
        page.toned(
            Tone::Strong,
            format!(
                "{verb} {} of {}{already}",
                counted(changed.len(), "node"),
                if pool.is_empty() { "no pool" } else { pool }
            ),
        );
    }
}

/// `undo` is the command that takes it back, if anything was changed.
pub fn render_ending(page: &mut Page, undo: Option<String>) {
    match undo {
        Some(command) => page.line(format!("To take this back: {command}")),
        None => page.toned(Tone::Faint, "Nothing was changed."),
    }
}

fn priority_cell(change: &PriorityChange, group: &RankedGroup) -> String {
    let priority = or_dash(group.priority);
    if change.is_known_winner(group) { format!("{priority} wins") } else { priority }
}
