//! `poolwright cordon` and `poolwright uncordon`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    migration::{CordonRequest, UncordonRequest, plan_cordon, plan_uncordon},
};

use super::changes::print_cordon;
use crate::{context::Context, progress::Display, status::Status};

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
    print_cordon(&answer, "cordon", context)
}

pub async fn uncordon(args: UncordonArgs, context: &Context) -> Result<Status> {
    let request = UncordonRequest::new(args.pools).dry_run(args.dry_run);
    let answer = match context.files() {
        [] => context.cluster().await?.uncordon(&request, &Display::new(context).control).await?,
        _ => plan_uncordon(context.snapshot(Scope::Nodes).await?, &request)?,
    };
    print_cordon(&answer, "uncordon", context)
}
