//! `poolwright history` and `poolwright undo`.

use std::{cmp::Reverse, collections::BTreeSet};

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    text::counted,
    undo::{self, History, PastOperation, UndoRequest, Undone},
};

use super::{changes::render_ending, operations::outcome_name};
use crate::{
    context::Context,
    output::{Page, Table, Tone},
    progress::Display,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// The operation, from `history` [default: the latest]
    id: Option<String>,
    /// Show what would be restored, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn history(context: &Context) -> Result<Status> {
    let history = match context.files() {
        [] => context.cluster().await?.history().await?,
        _ => undo::history(context.snapshot(Scope::Priorities).await?),
    };
    context.print(&history, |page| {
        if history.operations.is_empty() {
            page.line("There is no operation to undo.");
        }
        render_operations(page, &history, context.verbosity() > 0);
        page.findings(&history.findings);
    })?;
    Ok(Status::Done)
}

/// One row for each operation, with how its latest run stands, or else one for each run.
fn render_operations(page: &mut Page, history: &History, lists_every_run: bool) {
    let mut rows = Vec::new();
    let mut seen = BTreeSet::new();
    for entry in &history.log {
        let is_latest = seen.insert(&entry.id);
        let past = history.operations.iter().find(|past| is_latest && past.id == entry.id);
        let (user, outcome) = (entry.user.as_deref().unwrap_or("-"), outcome_name(entry.outcome));
        let row = (entry.started, &entry.id, user, outcome, &entry.command, past);
        rows.extend((is_latest || lists_every_run).then_some(row));
    }
    let unlogged = history.operations.iter().filter(|past| !seen.contains(&past.id));
    rows.extend(unlogged.map(|it| (it.time, &it.id, "-", "-".into(), &it.command, Some(it))));
    rows.sort_by_key(|(time, ..)| Reverse(*time));
    let mut table = Table::new(&["ID", "TIME", "USER", "OUTCOME", "COMMAND", "TO UNDO"]);
    for (time, id, user, outcome, command, past) in rows.iter().cloned() {
        let changed = past.map_or("-".into(), changed);
        table.row([id.clone(), time.to_string(), user.into(), outcome, command.clone(), changed]);
    }
    if !rows.is_empty() {
        page.table(&table);
    }
}

fn changed(past: &PastOperation) -> String {
    let counts = [
        (past.nodes.len(), "node"),
        (past.surged.len(), "Deployment"),
        (past.node_pools.len(), "NodePool"),
    ];
    let parts =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(n, noun)| counted(n, noun));
    parts.chain(past.priorities.then(|| "the priorities".into())).collect::<Vec<_>>().join(", ")
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = UndoRequest::default().dry_run(args.dry_run);
    request.id = args.id;
    let undone = context.cluster().await?.undo(&request, &Display::new(context).control).await?;
    print(&undone, context)
}

pub fn print(undone: &Undone, context: &Context) -> Result<Status> {
    context.print(undone, |page| {
        if let Some((id, command)) = undone.id.as_ref().zip(undone.command.as_ref()) {
            let verb = if undone.dry_run { "Would undo" } else { "Undid" };
            page.toned(Tone::Strong, format!("{verb} {id}: {command}"));
            if undone.cluster.is_known() {
                page.line(format!("The cluster is {}.", undone.cluster));
            }
        }
        for change in &undone.changes {
            page.line(format!("  {}: {}", change.object, change.change));
        }
        page.findings(&undone.findings);
        if undone.dry_run {
            render_ending(page, None);
        }
    })?;
    Ok(Status::Done)
}
