//! `poolwright migrate`.

use std::io::{
    IsTerminal, Write, {self},
};

use poolwright_client::{Cluster, Control, Scope};
use poolwright_core::{
    Error, ErrorKind, Result, codes,
    cost::CostChange,
    migration::{Migration, MigrationRequest, plan_migration},
    placement::{Move, MoveOutcome},
    text::{counted, some_of},
};

use super::changes::{render_change, render_ending, render_nodes};
use crate::{
    context::Context,
    output::{Format, Page, Table, Tone, money},
    pricing::PricingArgs,
    progress::Display,
    status::Status,
};

/// More would push the findings off the screen.
const MOVES_SHOWN: usize = 30;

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
    /// Go ahead without asking
    #[arg(short, long)]
    yes: bool,
    /// One deadline for the whole run; 0 for none [default: 30m]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
    /// Evict bare pods and pods that ask not to be, and accept a new pool with nearly another's name
    #[arg(long)]
    force: bool,
    /// Evict pods whose emptyDir data is lost with them
    #[arg(long)]
    delete_emptydir_data: bool,
    /// Leave the pods that cannot move, and move the rest
    #[arg(long)]
    skip_blocked: bool,
    /// Start a single-replica Deployment's replacement before its old pod goes
    #[arg(long)]
    surge: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = MigrationRequest::default();
    request.pricing = args.pricing.load()?;
    (request.pools, request.to, request.priority) = (args.pools, args.to, args.priority);
    (request.force, request.delete_emptydir_data) = (args.force, args.delete_emptydir_data);
    (request.skip_blocked, request.surge) = (args.skip_blocked, args.surge);
    (request.timeout, request.dry_run) = (args.timeout, args.dry_run || !args.yes);
    request.check()?;
    if !context.files().is_empty() {
        return print_plan(
            &plan_migration(context.snapshot(Scope::Everything).await?, &request)?,
            context,
        );
    }
    let cluster = context.cluster().await?;
    if request.dry_run {
        let plan = cluster.migrate(&request, &Control::default()).await?;
        if args.dry_run {
            return print_plan(&plan, context);
        }
        review(&plan, context)?;
        confirm(&plan, context)?;
        request.dry_run = false;
    }
    migrate(&cluster, &request, args.yes, context).await
}

async fn migrate(
    cluster: &Cluster,
    request: &MigrationRequest,
    is_unseen: bool,
    context: &Context,
) -> Result<Status> {
    let mut planned = 0;
    let show = |plan: &Migration| {
        planned = plan.findings.len();
        if is_unseen { review(plan, context) } else { Ok(()) }
    };
    let done = cluster.migrate_with(request, &Display::new(context).control, show).await?;
    context.print(&done, |page| {
        page.toned(
            Tone::Good,
            format!(
                "Moved {} off {}.",
                counted(done.evicted.len(), "pod"),
                request.pools.join(", ")
            ),
        );
        if !done.stayed.is_empty() {
            page.toned(Tone::Doubtful, format!("{} stayed:", counted(done.stayed.len(), "pod")));
            done.stayed.iter().for_each(|pod| page.line(format!("  {pod}")));
        }
        page.findings(done.findings.get(planned..).unwrap_or_default());
        if done.undoable {
            render_ending(page, Some(context.undo_command(&done.id)));
        }
    })?;
    Ok(if done.stayed.is_empty() { Status::Done } else { Status::Failed })
}

fn print_plan(plan: &Migration, context: &Context) -> Result<Status> {
    context.print(plan, |page| {
        render(page, plan, context);
        render_ending(page, None);
    })?;
    Ok(Status::of(&plan.findings))
}

/// Shows the plan, and stops at its errors. JSON and YAML are one document, so they wait for the result.
fn review(plan: &Migration, context: &Context) -> Result<()> {
    let clear = plan.require_clear();
    if context.format() != Format::Table && clear.is_ok() {
        return Ok(());
    }
    context.print(plan, |page| render(page, plan, context))?;
    clear.map_err(|error| error.with_findings(Vec::new()))
}

fn confirm(plan: &Migration, context: &Context) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(Error::input(
            codes::NEEDS_CONFIRMATION,
            "there is no terminal to ask on, so nothing was changed",
        )
        .with_help("pass --yes to go ahead, or --dry-run to see only the plan"));
    }
    if context.format() != Format::Table || !io::stdout().is_terminal() {
        let mut page = Page::default();
        render(&mut page, plan, context);
        page.eprint();
    }
    let mut answer = String::new();
    let asked =
        write!(io::stderr(), "Go ahead? [y/N] ").and_then(|()| io::stdin().read_line(&mut answer));
    match asked.is_ok() && matches!(&*answer.trim().to_lowercase(), "y" | "yes") {
        true => Ok(()),
        false => Err(Error::new(ErrorKind::Cancelled, codes::CANCELLED, "nothing was changed")),
    }
}

fn render(page: &mut Page, plan: &Migration, context: &Context) {
    plan.priorities.iter().for_each(|change| render_change(page, change));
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
    page.labelled(Tone::Strong, "Cost", &describe_cost(&plan.cost));
    page.gap();
    page.findings(&plan.findings);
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

fn describe_cost(cost: &CostChange) -> String {
    let (before, after) = (money(cost.monthly_before), money(cost.monthly_after));
    let caveat = match (cost.difference_known, cost.partial) {
        (false, true) => return "unknown, as a node that comes or goes has no price".into(),
        (false, false) => {
            return format!("{before} a month now; what the new nodes add is unknown");
        }
        (true, true) => "; unpriced nodes left out",
        (true, false) => "",
    };
    format!(
        "{before} a month now, {after} once the emptied nodes are gone (rates of {}{caveat})",
        cost.rates_date
    )
}
