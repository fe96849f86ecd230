//! `poolwright cordon` and `poolwright uncordon`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    migration::{Cordon, CordonRequest, NodeCordon, UncordonRequest, plan_cordon, plan_uncordon},
    text::counted,
};

use super::priorities::render_change;
use crate::{
    context::Context,
    output::{Page, Tone},
    progress::Display,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// The pools whose nodes take no more pods
    #[arg(value_name = "POOL", required = true, value_delimiter = ',')]
    pools: Vec<String>,
    /// Make the autoscaler prefer these pools first
    #[arg(long, value_name = "POOL", value_delimiter = ',')]
    prioritize: Vec<String>,
    /// The priority to give them [default: 100]
    #[arg(long, value_name = "N", requires = "prioritize", allow_negative_numbers = true)]
    priority: Option<i64>,
    /// Accept a new pool whose name is nearly another's
    #[arg(long)]
    force: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct UncordonArgs {
    /// The pools whose nodes take pods again
    #[arg(value_name = "POOL", required = true, value_delimiter = ',')]
    pools: Vec<String>,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = CordonRequest::new(args.pools)
        .prioritize(args.prioritize)
        .force(args.force)
        .dry_run(args.dry_run);
    request.priority = args.priority;
    cordon(&request, context).await
}

pub async fn cordon(request: &CordonRequest, context: &Context) -> Result<Status> {
    let answer = match context.files() {
        [] => context.cluster().await?.cordon(request, &Display::new(context).control).await?,
        _ => plan_cordon(context.snapshot(Scope::Priorities).await?, request)?,
    };
    print(&answer, "cordon", context)
}

pub async fn uncordon(args: UncordonArgs, context: &Context) -> Result<Status> {
    let request = UncordonRequest::new(args.pools).dry_run(args.dry_run);
    let answer = match context.files() {
        [] => context.cluster().await?.uncordon(&request, &Display::new(context).control).await?,
        _ => plan_uncordon(context.snapshot(Scope::Nodes).await?, &request)?,
    };
    print(&answer, "uncordon", context)
}

pub fn print(answer: &Cordon, verb: &str, context: &Context) -> Result<Status> {
    context.print(answer, |page| {
        answer.priorities.iter().for_each(|change| render_change(page, change));
        let lead = if answer.dry_run { format!("Would {verb}") } else { format!("{verb}ed") };
        render_nodes(page, &answer.nodes, &(lead[..1].to_uppercase() + &lead[1..]));
        page.gap();
        page.findings(&answer.findings);
        page.gap();
        let has_changed = answer.undoable && !answer.dry_run;
        render_ending(page, has_changed.then(|| context.undo_command(&answer.id)));
    })?;
    Ok(Status::Done)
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
            format!("{verb} {} of {pool}{already}", counted(changed.len(), "node")),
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
