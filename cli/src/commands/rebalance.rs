//! `poolwright rebalance`.

use std::{num::NonZeroUsize, path::PathBuf};

use poolwright_core::{
    Result,
    controllers::{ControllersConfig, LeaderElectionConfig, RebalanceConfig},
    migration::OnFailure,
};

use super::{apply::plan_and_run, run::run_controllers, run_options::RunOptions};
use crate::{choice::choice, context::Context, pricing::PricingArgs, status::Status};

#[derive(clap::Args)]
pub struct Args {
    /// The spot pools to move to [default: all of them]
    #[arg(long, value_name = "POOL", value_delimiter = ',')]
    to: Vec<String>,
    /// What the nodes of an empty target will be, such as spot=e2-standard-8,spot; repeatable
    #[arg(long, value_name = "POOL=TYPE,spot")]
    pool_shape: Vec<String>,
    /// The most nodes to empty in one pass [default: 5]
    #[arg(long, value_name = "N")]
    max_nodes: Option<NonZeroUsize>,
    /// By how much the monthly bill must fall for each emptied node [default: 10]
    #[arg(long, value_name = "DOLLARS")]
    min_saving: Option<f64>,
    /// Leave the nodes that are younger than this [default: 10m]
    #[arg(long, value_name = "DURATION")]
    min_node_age: Option<String>,
    /// Uncordon an emptied node that the autoscaler has not removed by then [default: 30m]
    #[arg(long, value_name = "DURATION")]
    uncordon_after: Option<String>,
    /// Keep making passes until stopped, without asking
    #[arg(short, long, conflicts_with = "save_plan")]
    pub watch: bool,
    /// When to make them: five cron fields in UTC, @hourly and the like [default: @every 10m]
    #[arg(long, value_name = "SCHEDULE", requires = "watch")]
    schedule: Option<String>,
    /// How long to make none after one that has moved pods [default: 15m]
    #[arg(long, value_name = "DURATION", requires = "watch")]
    cool_down: Option<String>,
    /// Serve /healthz, /readyz and /metrics here
    #[arg(long, value_name = "ADDRESS", requires = "watch")]
    listen: Option<String>,
    /// What to do if a pass fails; rollback uncordons its nodes
    #[arg(long, value_name = "ACTION", default_value = "stop", value_parser = choice::<OnFailure>(&["stop", "rollback"]))]
    on_failure: OnFailure,
    /// Save the plan for `apply`, and change nothing
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut config = RebalanceConfig::default()
        .to(args.to)
        .pool_shapes(args.pool_shape)
        .on_failure(args.on_failure)
        .pricing(args.pricing.load()?)
        .policy(args.options.policy());
    (config.max_nodes, config.min_saving) = (args.max_nodes, args.min_saving);
    (config.min_node_age, config.uncordon_after) = (args.min_node_age, args.uncordon_after);
    (config.schedule, config.cool_down) = (args.schedule, args.cool_down);
    let request = config.request();
    request.check()?;
    if !args.watch {
        return plan_and_run(request.into(), &args.options, args.save_plan.as_deref(), context)
            .await;
    }
    let mut controllers = ControllersConfig::default()
        .rebalance(config.dry_run(args.options.dry_run))
        .leader_election(LeaderElectionConfig::disabled());
    controllers.listen = args.listen;
    run_controllers(&controllers, context).await
}
