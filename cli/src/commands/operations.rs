//! `poolwright status` and `poolwright finish`.

use poolwright_core::{
    Result,
    text::counted,
    undo::{FinishRequest, LogEntry, Outcome, StatusRequest},
};

use super::changes::render_ending;
use crate::{
    context::Context,
    output::{Page, Tone},
    status::Status,
};

#[derive(clap::Args)]
pub struct StatusArgs {
    /// The operation [default: those that are running, or else the latest]
    id: Option<String>,
}

#[derive(clap::Args)]
pub struct FinishArgs {
    /// The operation, from `history`
    id: String,
    /// Check, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn status(args: StatusArgs, context: &Context) -> Result<Status> {
    let mut request = StatusRequest::default();
    request.id = args.id;
    let status = context.cluster().await?.status(&request).await?;
    context.print(&status, |page| {
        if status.operations.is_empty() {
            page.line("The operation log is empty.");
        }
        status.operations.iter().for_each(|entry| render_entry(page, entry, context));
    })?;
    Ok(Status::Done)
}

pub fn outcome_name(outcome: Outcome) -> String {
    format!("{outcome:?}").to_lowercase()
}

fn render_entry(page: &mut Page, entry: &LogEntry, context: &Context) {
    page.heading(format!("{}: {}", entry.id, entry.command));
    page.labelled(Tone::Faint, "  Outcome", &outcome_name(entry.outcome));
    if let Some(phase) = &entry.phase {
        let moved = counted(entry.moved, "pod");
        page.labelled(
            Tone::Faint,
            "  Phase",
            &format!("{phase}, with {moved} moved and {} to go", entry.remaining),
        );
    }
    page.labelled(Tone::Faint, "  User", entry.user.as_deref().unwrap_or("unknown"));
    page.labelled(Tone::Faint, "  Started", &entry.started.to_string());
    page.labelled(Tone::Faint, "  Last heard from", &entry.updated.to_string());
    if let Some(error) = &entry.error {
        page.labelled(Tone::Bad, "  Error", error);
    }
    if entry.outcome == Outcome::Died {
        let undo = context.command("undo", &entry.id);
        page.line(format!(
            "It died without cleaning up. Run it again to carry on, or take it back: {undo}"
        ));
    }
}

pub async fn finish(args: FinishArgs, context: &Context) -> Result<Status> {
    let request = FinishRequest::new(args.id).dry_run(args.dry_run);
    let finished = context.cluster().await?.finish(&request, &context.control()).await?;
    context.print(&finished, |page| {
        let (verb, records) = match finished.dry_run {
            true => ("Would finish", "would be"),
            false => ("Finished", "have been"),
        };
        page.toned(Tone::Strong, format!("{verb} {}: {}", finished.id, finished.command));
        let objects = counted(finished.cleared.len(), "object");
        page.line(format!("Its undo records {records} removed from {objects}."));
        if !finished.pools.is_empty() {
            page.line(format!("No pods are left to move from {}.", finished.pools.join(", ")));
        }
        for command in &finished.removal_commands {
            page.line(format!("To remove the pool: {command}"));
        }
        if finished.dry_run {
            render_ending(page, None);
        }
    })?;
    Ok(Status::Done)
}
