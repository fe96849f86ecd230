//! `poolwright migrate`.

use std::path::PathBuf;

use poolwright_core::{
    Result,
    migration::{MigrationRequest, OnFailure},
};

use super::{apply::plan_and_run, run_options::RunOptions};
use crate::{choice::choice, context::Context, pricing::PricingArgs, status::Status};

#[derive(clap::Args)]
pub struct Args {
    /// The pools to empty
    #[arg(value_name = "POOL", required = true, value_delimiter = ',')]
    pools: Vec<String>,
    /// The pools to move to; they need have no nodes yet
    #[arg(long, value_name = "POOL", required = true, value_delimiter = ',')]
    to: Vec<String>,
    /// What the nodes of an empty target will be, such as new=e2-standard-8,spot; label:KEY=VALUE and taint:KEY=VALUE:EFFECT may follow; repeatable
    #[arg(long, value_name = "POOL=TYPE[,spot]")]
    pool_shape: Vec<String>,
    /// The priority to give them [default: 100]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i64>,
    /// What to do if the migration fails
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
    let request = MigrationRequest::new(args.pools, args.to)
        .on_failure(args.on_failure)
        .pool_shapes(args.pool_shape)
        .pricing(args.pricing.load()?);
    let mut request = request.policy(args.options.policy());
    request.priority = args.priority;
    request.check()?;
    plan_and_run(request.into(), &args.options, args.save_plan.as_deref(), context).await
}
