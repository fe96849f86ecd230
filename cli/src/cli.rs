//! The list of commands.

use clap::{CommandFactory, Parser, Subcommand};
use poolwright_core::{Error, Result, codes};

use crate::{
    commands::*,
    compat,
    context::{Context, GlobalArgs},
    logging::{self, Style},
    output::Format,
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
    /// Empty some nodes, as kubectl drain does, with the care of a migration
    Drain(Box<drain::Args>),
    /// Move pods from on-demand nodes back to spot, where that lowers the bill
    Rebalance(Box<rebalance::Args>),
    /// Run a saved plan, unless it would now do more harm
    Apply(apply::Args),
    /// Undo a migration, and move its pods back
    Rollback(rollback::Args),
    /// Show how an operation stands, even from another terminal
    Status(operations::StatusArgs),
    /// Check that an operation's old nodes are empty, and end it for good
    Finish(operations::FinishArgs),
    /// List the operations that can be undone, and the log of earlier ones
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
    /// Find the cheapest pools that the pods really fit on
    Optimize(Box<optimize::Args>),
    /// Size requests by real usage, and find the few edits that free nodes
    Rightsize(rightsize::Args),
    /// Say whether the cluster survives a lost zone, a rush of pods or a new release
    WhatIf(what_if::Args),
    /// Report cost, idle, blockers and savings for many clusters
    Fleet(fleet::Args),
    /// List a region's machine types, with their prices and room for pods
    Machines(machines::Args),
    /// Fetch current prices
    #[command(subcommand)]
    Prices(prices::Action),
    /// Mark pods as safe for the autoscaler to evict
    Annotate(annotate::Args),
    /// Size a container's resources by the size of the cluster
    Resize(Box<resize::Args>),
    /// Host the controllers in one process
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
        let has_plan = matches!(
            self,
            Self::Migrate(_)
                | Self::Drain(_)
                | Self::Rebalance(_)
                | Self::Apply(_)
                | Self::Rollback(_)
        );
        if context.format() == Format::Markdown && !has_plan && !matches!(self, Self::Rightsize(_))
        {
            return Err(Error::input(
                codes::INVALID_ARGUMENT,
                "only plans and `rightsize` have Markdown output",
            )
            .with_help("use -o table, json or yaml"));
        }
        if context.global.context.len() > 1 && !matches!(self, Self::Fleet(_)) {
            return Err(Error::input(
                codes::INVALID_ARGUMENT,
                "only `fleet` takes several contexts",
            )
            .with_help("give --context once"));
        }
        match self {
            Self::Pools => pools::run(context).await,
            Self::Snapshot(args) => snapshot::run(args, context).await,
            Self::Cordon(args) => cordon::run(args, context).await,
            Self::Uncordon(args) => cordon::uncordon(args, context).await,
            Self::Migrate(args) => migrate::run(args, context).await,
            Self::Drain(args) => drain::run(*args, context).await,
            Self::Rebalance(args) => rebalance::run(*args, context).await,
            Self::Apply(args) => apply::run(args, context).await,
            Self::Status(args) => operations::status(args, context).await,
            Self::Finish(args) => operations::finish(args, context).await,
            Self::Rollback(args) => rollback::run(args, context).await,
            Self::History => undo::history(context).await,
            Self::Undo(args) => undo::run(args, context).await,
            Self::Priorities(args) => priorities::run(args, context).await,
            Self::Blockers(args) => blockers::run(args, context).await,
            Self::Node(args) => node::run(args, context).await,
            Self::Cost(args) => cost::run(args, context).await,
            Self::Optimize(args) => optimize::run(*args, context).await,
            Self::Rightsize(args) => rightsize::run(args, context).await,
            Self::WhatIf(args) => what_if::run(args, context).await,
            Self::Fleet(args) => fleet::run(args, context).await,
            Self::Machines(args) => machines::run(args, context),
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
            Self::Rebalance(args) if args.watch => Style::Text,
            Self::Resize(args) if args.watch => Style::Text,
            Self::Compat(compat::Program::PodNanny(_) | compat::Program::CostManager(_)) => {
                Style::Text
            }
            _ => Style::Terminal,
        }
    }
}
