//! `poolwright apply`, and the way from a request to a result that `migrate` and `drain` share.

use std::path::{Path, PathBuf};

use poolwright_client::{Cluster, Control, Scope, files, read_files};
use poolwright_core::{
    Finding, Result,
    migration::{Migration, Plan, PlannedRequest},
    steps::RunSpec,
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
    output::{Format, Tone},
    progress::Display,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// A plan that --save-plan wrote; - for stdin
    #[arg(value_name = "FILE")]
    plan: PathBuf,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let text = files::read_text(&args.plan)?;
    let plan: Plan = text
        .parse()
        .map_err(|error: poolwright_core::Error| error.in_file(files::display_name(&args.plan)))?;
    if !context.files().is_empty() {
        let snapshot = read_files(context.files(), &plan.options(&context.snapshot_options()))?;
        return print_plan(&plan.request()?, &plan.preview(&snapshot)?, None, context);
    }
    apply(&context.cluster().await?, &plan, context, |preview| show(preview, context)).await
}

/// Shows the plan for a request, and then saves it, runs it or asks about it.
pub(super) async fn plan_and_run(
    request: PlannedRequest,
    options: &RunOptions,
    save_to: Option<&Path>,
    context: &Context,
) -> Result<Status> {
    if !context.files().is_empty() {
        options.warn_of_file_input();
        let snapshot = context.snapshot(Scope::Everything).await?;
        let preview = RunSpec::from(request.clone()).plan(snapshot)?;
        return print_plan(&request, &preview, save_to, context);
    }
    let cluster = context.cluster().await?;
    let only_plans = options.dry_run || save_to.is_some();
    if options.yes && !only_plans {
        let mut shown = Migration::default();
        // The plan is made again if another run comes first, and is shown again if it differs.
        let show = |preview: &Migration| match std::mem::replace(&mut shown, preview.clone()) {
            earlier if earlier == *preview => Ok(()),
            _ => show(preview, context),
        };
        let spec = request.clone().into();
        let done = cluster.run_spec(&spec, None, &Display::new(context).control, show).await?;
        return print_result(&request, &done, &shown.findings, context);
    }
    let request = request.dry_run(true);
    let spec = request.clone().into();
    loop {
        let preview = cluster.run_spec(&spec, None, &Control::default(), |_| Ok(())).await?;
        // Most passes of `rebalance` find nothing to do, and so nothing to ask about.
        if only_plans || matches!(request, PlannedRequest::Rebalance(_)) && preview.is_idle() {
            return print_plan(&request, &preview, save_to, context);
        }
        show(&preview, context)?;
        confirm(context, |page| render_plan(page, &preview, context)).await?;
        let plan = Plan::new(&request, &preview)?;
        let outcome = apply(&cluster, &plan, context, |_| Ok(())).await;
        if !has_changed(&outcome) {
            return outcome;
        }
    }
}

async fn apply(
    cluster: &Cluster,
    plan: &Plan,
    context: &Context,
    show: impl FnOnce(&Migration) -> Result<()>,
) -> Result<Status> {
    let mut planned = Vec::new();
    let review = |preview: &Migration| {
        planned.clone_from(&preview.findings);
        show(preview)
    };
    let done = cluster.apply_with(plan, &Display::new(context).control, review).await?;
    print_result(&plan.request()?, &done, &planned, context)
}

fn show(preview: &Migration, context: &Context) -> Result<()> {
    review(preview, Some(preview), context, |page| render_plan(page, preview, context))
}

pub(super) fn save(plan: &Plan, path: &Path) -> Result<()> {
    files::replace(path, format!("{:#}\n", serde_json::json!(plan)).as_bytes())
}

fn print_plan(
    request: &PlannedRequest,
    preview: &Migration,
    save_to: Option<&Path>,
    context: &Context,
) -> Result<Status> {
    let status = Status::of(&preview.findings);
    let save_to = save_to.filter(|_| preview.require_clear().is_ok());
    if let Some(path) = save_to {
        save(&Plan::new(request, preview)?, path)?;
    }
    context.print(preview, |page| {
        render_plan(page, preview, context);
        if context.format() == Format::Markdown {
            return;
        }
        render_ending(page, None);
        if let Some(path) = save_to {
            let file = poolwright_core::text::shell_path(&path.to_string_lossy());
            page.line(format!("To run this plan: {}", context.command("apply", &file)));
        }
    })?;
    Ok(status)
}

fn print_result(
    request: &PlannedRequest,
    done: &Migration,
    planned: &[Finding],
    context: &Context,
) -> Result<Status> {
    context.print(done, |page| {
        let source = match request {
            PlannedRequest::Migrate(request) => request.pools.join(", "),
            PlannedRequest::Drain(_)
            | PlannedRequest::Proposal(_)
            | PlannedRequest::Rebalance(_) => counted(done.nodes.len(), "node"),
        };
        page.toned(
            Tone::Good,
            format!("Moved {} off {source}.", counted(done.evicted.len(), "pod")),
        );
        render_result(page, done, planned);
        if done.undoable {
            let has_new_pools =
                matches!(request, PlannedRequest::Proposal(it) if !it.new_pools.is_empty());
            if has_new_pools || matches!(request, PlannedRequest::Migrate(_)) {
                page.line(format!(
                    "To move the pods back: {}",
                    context.command("rollback", &done.id)
                ));
            }
            render_ending(page, Some(context.command("undo", &done.id)));
        }
    })?;
    Ok(if done.stayed.is_empty() { Status::Done } else { Status::Failed })
}
