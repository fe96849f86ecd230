//! `poolwright drain`, which also takes the flags of `kubectl drain`.

use std::{
    io::{self, IsTerminal},
    num::NonZeroUsize,
    path::PathBuf,
};

use clap::{
    Arg, ArgAction,
    builder::{PossibleValuesParser, TypedValueParser},
};
use poolwright_core::{
    Error, Result, codes,
    migration::{DrainRequest, OnFailure},
};

use super::{apply::plan_and_run, run_options::RunOptions};
use crate::{choice::choice, context::Context, pricing::PricingArgs, status::Status};

#[derive(clap::Args)]
#[command(
    mut_arg("force", takes_value),
    mut_arg("delete_emptydir_data", |arg| takes_value(arg).alias("delete-local-data")),
    mut_arg("dry_run", takes_value),
    mut_arg("ignore_daemonsets", takes_value),
    mut_arg("disable_eviction", takes_value)
)]
pub struct Args {
    /// The nodes to empty
    #[arg(value_name = "NODE")]
    nodes: Vec<String>,
    /// Only the nodes that this label selector matches
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<String>,
    /// Only the nodes of these pools
    #[arg(long, value_name = "POOL", value_delimiter = ',')]
    pool: Vec<String>,
    /// Only the nodes in these zones
    #[arg(long, value_name = "ZONE", value_delimiter = ',')]
    zone: Vec<String>,
    /// Drain so many nodes at a time; --timeout then holds for each batch
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
    /// A shell command to run for each emptied node, whose name is in $POOLWRIGHT_NODE
    #[arg(long, value_name = "COMMAND")]
    after_node: Option<String>,
    /// Begin no new batch once so long has passed, as at the end of a maintenance window
    #[arg(long, value_name = "DURATION")]
    deadline: Option<String>,
    /// Move only the pods that this label selector matches
    #[arg(long, value_name = "SELECTOR")]
    pod_selector: Option<String>,
    /// The seconds that each pod gets to shut down; if negative, the pod's own grace period
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    grace_period: Option<i32>,
    /// DaemonSets' pods always stay. In a script, this also stands for --yes, as kubectl never asks
    #[arg(long)]
    ignore_daemonsets: bool,
    /// What to do if the drain fails; a rollback uncordons the nodes
    #[arg(long, value_name = "ACTION", default_value = "stop", value_parser = choice::<OnFailure>(&["stop", "rollback"]))]
    on_failure: OnFailure,
    /// Save the plan for `apply`, and change nothing
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,
    #[arg(long, hide = true)]
    disable_eviction: bool,
    #[arg(long, hide = true, default_value_t = 0)]
    skip_wait_for_delete_timeout: u32,
    #[arg(long = "chunk-size", hide = true)]
    _chunk_size: Option<u32>,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    pricing: PricingArgs,
}

/// Lets a switch be written as kubectl's are, as in `--force=true` or `--dry-run=client`.
fn takes_value(switch: Arg) -> Arg {
    let values = PossibleValuesParser::new(["true", "client", "server", "false", "none"]);
    switch
        .action(ArgAction::Set)
        .required(false)
        .num_args(0..=1)
        .require_equals(true)
        .value_name("BOOL")
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
        .hide_possible_values(true)
        .value_parser(values.map(|value| !matches!(&*value, "false" | "none")))
}

pub async fn run(mut args: Args, context: &Context) -> Result<Status> {
    let unsafe_flags = [
        (
            args.disable_eviction,
            "--disable-eviction would delete pods past their disruption budgets",
        ),
        (
            args.skip_wait_for_delete_timeout > 0,
            "--skip-wait-for-delete-timeout would call a node empty while it still has pods",
        ),
    ];
    if let Some((_, problem)) = unsafe_flags.iter().find(|(is_given, _)| *is_given) {
        return Err(Error::input(codes::INVALID_ARGUMENT, *problem).with_help("leave it out"));
    }
    args.options.yes |= args.ignore_daemonsets && !io::stdin().is_terminal();
    let request = DrainRequest::default()
        .nodes(args.nodes)
        .pools(args.pool)
        .zones(args.zone)
        .on_failure(args.on_failure)
        .pricing(args.pricing.load()?);
    let mut request = request.policy(args.options.policy());
    request.selector = args.selector;
    request.pod_selector = args.pod_selector;
    request.grace_period = args.grace_period.and_then(|seconds| seconds.try_into().ok());
    request.batch = args.batch;
    request.after_node = args.after_node;
    request.deadline = args.deadline;
    request.check()?;
    plan_and_run(request.into(), &args.options, args.save_plan.as_deref(), context).await
}
