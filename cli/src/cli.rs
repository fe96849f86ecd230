//! The list of commands.

use clap::{Parser, Subcommand};
use poolwright_core::Result;

use crate::{
    Status,
    commands::*,
    compat,
    context::{Context, GlobalArgs},
    logging,
};

/// Preview, move and undo work between Kubernetes node pools.
#[derive(Parser)]
#[command(name = "poolwright", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: GlobalArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show each pool's nodes, requests, groups and priority
    Pools,
    /// Save the cluster to stdout, without secrets, for use with -f
    Snapshot(snapshot::Args),
    /// Show, check, rank and edit the autoscaler's priorities
    Priorities(priorities::Args),
    /// Say why nodes will not scale down, and what that costs
    Blockers(blockers::Args),
    /// Edit nodes' taints and conditions, or read their kubelet's settings
    Node(node::Args),
    /// Show what the nodes cost, or what their pods would on GKE Autopilot
    Cost(cost::Args),
    /// Fetch current prices
    Prices(prices::Args),
    /// Mark pods as safe for the autoscaler to evict
    Annotate(annotate::Args),
    /// Size a container's resources by the size of the cluster
    Resize(resize::Args),
    /// Host the annotator and resizers in one process
    Run(run::Args),
    /// Act as one of the programs that poolwright replaces
    #[command(subcommand)]
    Compat(compat::Program),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Status> {
        // These run as services, and start their own logs.
        if !matches!(self, Self::Run(_) | Self::Compat(_)) {
            logging::start(logging::Style::Terminal, context.verbosity());
        }
        match self {
            Self::Pools => pools::run(context).await,
            Self::Snapshot(args) => snapshot::run(args, context).await,
            Self::Priorities(args) => priorities::run(args, context).await,
            Self::Blockers(args) => blockers::run(args, context).await,
            Self::Node(args) => node::run(args, context).await,
            Self::Cost(args) => cost::run(args, context).await,
            Self::Prices(args) => prices::run(args, context).await,
            Self::Annotate(args) => annotate::run(args, context).await,
            Self::Resize(args) => resize::run(args, context).await,
            Self::Run(args) => run::run(args, context).await,
            Self::Compat(program) => program.run(context).await,
            Self::Completions(args) => completions::run(&args),
        }
    }
}
