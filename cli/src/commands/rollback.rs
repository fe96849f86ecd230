//! `poolwright rollback`.

use poolwright_client::{Control, Scope};
use poolwright_core::{
    Result,
    migration::{Rollback, RollbackRequest, plan_rollback},
    text::counted,
};

use super::{
    changes::render_ending,
    plan::{render_plan, render_result},
    review::{confirm, has_changed, review},
    run_options::RunOptions,
};
use crate::{
    context::Context,
    output::{Page, Tone},
    progress::Display,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// The migration, from `history` [default: the latest]
    id: Option<String>,
    /// Delete the pods that are not Ready if their disruption budgets refuse to let them go
    #[arg(long)]
    delete_unhealthy_pods: bool,
    #[command(flatten)]
    options: RunOptions,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let request = RollbackRequest::default().delete_unhealthy_pods(args.delete_unhealthy_pods);
    let mut request = request.policy(args.options.policy());
    request.id = args.id;
    request.check()?;
    if !context.files().is_empty() {
        args.options.warn_of_file_input();
        return print_plan(
            &plan_rollback(context.snapshot(Scope::Everything).await?, &request)?,
            context,
        );
    }
    let cluster = context.cluster().await?;
    let show = |plan: &Rollback| {
        review(plan, plan.migration.as_ref(), context, |page| render(page, plan, context))
    };
    let mut planned = Vec::new();
    let done = loop {
        let mut approved = None;
        if !args.options.yes || args.options.dry_run {
            let plan = cluster.rollback(&request, &Control::default()).await?;
            if args.options.dry_run || plan.id.is_none() {
                return print_plan(&plan, context);
            }
            show(&plan)?;
            confirm(context, |page| render(page, &plan, context)).await?;
            request.id = plan.id;
            approved = plan.migration.map(|moves| moves.approval);
        }
        let review = |plan: &Rollback| {
            planned = plan.migration.iter().flat_map(|moves| moves.findings.clone()).collect();
            match approved.zip(plan.migration.as_ref()) {
                Some((approved, fresh)) => approved.check(&fresh.approval),
                None if args.options.yes => show(plan),
                None => Ok(()),
            }
        };
        let request = request.clone().dry_run(false);
        let outcome = cluster.rollback_with(&request, &Display::new(context).control, review).await;
        if !has_changed(&outcome) {
            break outcome?;
        }
    };
    context.print(&done, |page| match (&done.id, &done.migration) {
        (Some(id), Some(moves)) => {
            let moved = counted(moves.evicted.len(), "pod");
            page.toned(
                Tone::Good,
                format!("Undid {id}, and moved {moved} back to {}.", done.pools.join(", ")),
            );
            render_result(page, moves, &planned);
        }
        (Some(id), None) => page.toned(Tone::Good, format!("Undid {id}.")),
        (None, _) => render_ending(page, None),
    })?;
    let has_stayed = done.migration.is_some_and(|moves| !moves.stayed.is_empty());
    Ok(if has_stayed { Status::Failed } else { Status::Done })
}

fn print_plan(plan: &Rollback, context: &Context) -> Result<Status> {
    context.print(plan, |page| {
        render(page, plan, context);
        render_ending(page, None);
    })?;
    Ok(plan.migration.as_ref().map_or(Status::Done, |moves| Status::of(&moves.findings)))
}

fn render(page: &mut Page, plan: &Rollback, context: &Context) {
    if let Some(id) = &plan.id {
        page.heading(format!("Undo {id}"));
    }
    page.findings(&plan.findings);
    if let Some(moves) = &plan.migration {
        render_plan(page, moves, context);
    }
}
