//! `poolwright history` and `poolwright undo`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    text::counted,
    undo::{self, LogEntry, PastOperation, UndoRequest, Undone},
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
        let mut table = Table::new(&["ID", "TIME", "COMMAND", "CHANGED"]);
        for past in &history.operations {
            table.row([
                past.id.clone(),
                past.time.to_string(),
                past.command.clone(),
                changed(past),
            ]);
        }
        match history.operations.is_empty() {
            true => page.line("There is no operation to undo."),
            false => page.table(&table),
        }
        render_log(page, &history.log);
        page.findings(&history.findings);
    })?;
    Ok(Status::Done)
}

fn render_log(page: &mut Page, log: &[LogEntry]) {
    if log.is_empty() {
        return;
    }
    let mut table = Table::new(&["ID", "STARTED", "USER", "OUTCOME", "COMMAND"]);
    for entry in log {
        let user = entry.user.clone().unwrap_or("-".into());
        table.row([
            entry.id.clone(),
            entry.started.to_string(),
            user,
            outcome_name(entry.outcome),
            entry.command.clone(),
        ]);
    }
    page.heading("Log");
    page.table(&table);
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
