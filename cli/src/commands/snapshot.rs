//! `poolwright snapshot`.

use poolwright_client::Scope;
use poolwright_core::Result;

use crate::{
    context::Context,
    output::{self, Format},
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// Also save the pods' measured usage, for `cost autopilot --usage`
    #[arg(long)]
    usage: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let scope = if args.usage { Scope::EverythingWithUsage } else { Scope::Everything };
    let snapshot = context.snapshot(scope).await?;
    match context.format() {
        Format::Table => output::write(|out| snapshot.save(out))?,
        _ => context.print(snapshot, |_| {})?,
    }
    Ok(Status::Done)
}
