//! `poolwright migrate`.

use poolwright_client::{Control, Scope};
use poolwright_core::{
    Result,
    migration::{Migration, MigrationRequest, OnFailure, plan_migration},
    text::counted,
};

use super::{
    changes::render_ending,
    plan::{render_plan, render_result},
    review::{confirm, review},
    run_options::{RunOptions, apply_options},
};
use crate::{
    choice::choice, context::Context, output::Tone, pricing::PricingArgs, progress::Display,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// The pools to empty
    #[arg(value_name = "POOL", required = true, value_delimiter = ',')]
    pools: Vec<String>,
    /// The pools to move to; they need have no nodes yet
    #[arg(long, value_name = "POOL", required = true, value_delimiter = ',')]
    to: Vec<String>,
    /// The priority to give them [default: 100]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i64>,
    /// What to do if the migration fails
    #[arg(long, value_name = "ACTION", default_value = "stop", value_parser = choice::<OnFailure>(&["stop", "rollback"]))]
    on_failure: OnFailure,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let request = MigrationRequest::new(args.pools, args.to)
        .on_failure(args.on_failure)
        .pricing(args.pricing.load()?);
    let mut request = apply_options!(request, &args.options);
    request.priority = args.priority;
    request.check()?;
    if !context.files().is_empty() {
        args.options.warn_of_file_input();
        return print_plan(
            &plan_migration(context.snapshot(Scope::Everything).await?, &request)?,
            context,
        );
    }
    let cluster = context.cluster().await?;
    let show = |plan: &Migration| {
        review(plan, Some(plan), context, |page| render_plan(page, plan, context))
    };
    if request.dry_run {
        let plan = cluster.migrate(&request, &Control::default()).await?;
        if args.options.dry_run {
            return print_plan(&plan, context);
        }
        show(&plan)?;
        confirm(context, |page| render_plan(page, &plan, context))?;
        request.dry_run = false;
    }
    let mut planned = 0;
    let show_unless_seen = |plan: &Migration| {
        planned = plan.findings.len();
        if args.options.yes { show(plan) } else { Ok(()) }
    };
    let done =
        cluster.migrate_with(&request, &Display::new(context).control, show_unless_seen).await?;
    context.print(&done, |page| {
        let moved = counted(done.evicted.len(), "pod");
        page.toned(Tone::Good, format!("Moved {moved} off {}.", request.pools.join(", ")));
        render_result(page, &done, planned);
        if done.undoable {
            page.line(format!("To move the pods back: {}", context.command("rollback", &done.id)));
            render_ending(page, Some(context.command("undo", &done.id)));
        }
    })?;
    Ok(if done.stayed.is_empty() { Status::Done } else { Status::Failed })
}

fn print_plan(plan: &Migration, context: &Context) -> Result<Status> {
    context.print(plan, |page| {
        render_plan(page, plan, context);
        render_ending(page, None);
    })?;
    Ok(Status::of(&plan.findings))
}
