//! `poolwright snapshot`.

use poolwright_client::Scope;
use poolwright_core::{Result, snapshot::Kind};

use crate::{
    context::Context,
    output::{self, Format},
    status::Status,
    usage::UsageArgs,
};

#[derive(clap::Args)]
pub struct Args {
    /// Warn if the pods' measured usage cannot be saved
    #[arg(long)]
    usage: bool,
    #[command(flatten)]
    history: UsageArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let snapshot = args.history.snapshot(context, Scope::EverythingWithUsage).await?;
    if args.usage && !snapshot.has(Kind::PodMetrics) {
        tracing::warn!("cannot list pods.metrics.k8s.io; going on without them");
    }
    match context.format() {
        Format::Table => output::write(|out| snapshot.save(out))?,
        _ => context.print(snapshot, |_| {})?,
    }
    Ok(Status::Done)
}
