//! cost-manager's command line.

use std::path::PathBuf;

use poolwright_core::{Result, controllers::parse_cost_manager_config};

use crate::{commands::run, context::Context, status::Status};

/// Runs cost-manager's pod-safe-to-evict-annotator and spot-migrator.
#[derive(clap::Parser)]
#[command(name = "cost-manager")]
struct Flags {
    /// A CostManagerConfiguration
    #[arg(long)]
    config: PathBuf,
    /// The kubeconfig; empty for the pod's own account
    #[arg(long)]
    kubeconfig: Option<String>,
}

pub async fn run(arguments: &[String], context: &Context) -> Result<Status> {
    let flags: Flags = super::go_flags::parse(arguments);
    let mut config = run::read_config(&flags.config, parse_cost_manager_config)?;
    config.listen = super::default_address();
    run::run_controllers(&config, &super::with_kubeconfig(context, flags.kubeconfig)).await
}
