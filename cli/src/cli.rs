//! The list of commands.

use clap::{CommandFactory, Parser, Subcommand};
use poolwright_core::Result;

use crate::{
    commands::*,
    compat,
    context::{Context, GlobalArgs},
    logging::{self, Style},
    status::Status,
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
    /// Stop pools from taking pods, and make the autoscaler prefer others
    Cordon(cordon::Args),
    /// Let pools take pods again, whoever cordoned them
    Uncordon(cordon::UncordonArgs),
    /// Move the pods of some pools to others
    Migrate(migrate::Args),
    /// Undo a migration, and move its pods back
    Rollback(rollback::Args),
    /// List the operations that can be undone
    History,
    /// Take back an operation, and only what it changed
    Undo(undo::Args),
    /// Show, check, rank and edit the autoscaler's priorities
    Priorities(priorities::Args),
    /// Say why nodes will not scale down, and what that costs
    Blockers(blockers::Args),
    /// Edit nodes' taints and conditions, or read their kubelet's settings
    Node(node::Args),
    /// Show what the nodes cost, or what their pods would on GKE Autopilot
    Cost(cost::Args),
    /// Fetch current prices
    #[command(subcommand)]
    Prices(prices::Action),
    /// Mark pods as safe for the autoscaler to evict
    Annotate(annotate::Args),
    /// Size a container's resources by the size of the cluster
    Resize(Box<resize::Args>),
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
        logging::start(self.log_style(), context.verbosity());
        match self {
            Self::Pools => pools::run(context).await,
            Self::Snapshot(args) => snapshot::run(args, context).await,
            Self::Cordon(args) => cordon::run(args, context).await,
            Self::Uncordon(args) => cordon::uncordon(args, context).await,
            Self::Migrate(args) => migrate::run(args, context).await,
            Self::Rollback(args) => rollback::run(args, context).await,
            Self::History => undo::history(context).await,
            Self::Undo(args) => undo::run(args, context).await,
            Self::Priorities(args) => priorities::run(args, context).await,
            Self::Blockers(args) => blockers::run(args, context).await,
            Self::Node(args) => node::run(args, context).await,
            Self::Cost(args) => cost::run(args, context).await,
            Self::Prices(args) => prices::run(args, context).await,
            Self::Annotate(args) => annotate::run(args, context).await,
            Self::Resize(args) => resize::run(*args, context).await,
            Self::Run(args) => run::run(args, context).await,
            Self::Compat(program) => program.run(context).await,
            Self::Completions(args) => completions::run(&args, Cli::command()),
        }
    }

    pub fn log_style(&self) -> Style {
        match self {
            Self::Run(args) => args.log_format,
            Self::Annotate(args) if args.watch => Style::Text,
            Self::Resize(args) if args.watch => Style::Text,
            Self::Compat(compat::Program::PodNanny(_) | compat::Program::CostManager(_)) => {
                Style::Text
            }
            _ => Style::Terminal,
        }
    }
}
