//! `poolwright compat`: the command lines of the programs that poolwright replaces.

mod autopilot_cost_calculator;
mod cost_manager;
mod go_flags;
mod nodepool_cordon;
mod pod_nanny;

use clap::Subcommand;
use poolwright_core::Result;

use crate::{context::Context, status::Status};

#[derive(Subcommand)]
pub enum Program {
    /// Cordon pools and lift others, with the flags of k8s-nodepool-cordon
    #[command(name = "k8s-nodepool-cordon")]
    NodepoolCordon(Arguments),
    /// Resize a container, with the flags of addon-resizer 1.8 or 2.x
    #[command(name = "pod_nanny")]
    PodNanny(Arguments),
    /// Annotate pods and move them to spot, with a CostManagerConfiguration
    CostManager(Arguments),
    /// Price pods on Autopilot, with that calculator's flags and JSON
    AutopilotCostCalculator(Arguments),
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// That program's own flags; -h lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn is_program(name: &str) -> bool {
    Program::has_subcommand(name)
}

/// Puts `--` after the program's name, so that none of its flags is taken for one of ours.
pub fn insert_separator(arguments: &mut Vec<std::ffi::OsString>) {
    let is_call = |pair: &[std::ffi::OsString]| {
        pair[0] == "compat" && pair[1].to_str().is_some_and(is_program)
    };
    if let Some(at) = arguments.windows(2).position(is_call) {
        arguments.insert(at + 2, "--".into());
    }
}

impl Program {
    pub async fn run(self, context: &Context) -> Result<Status> {
        match self {
            Self::NodepoolCordon(given) => nodepool_cordon::run(&given.arguments, context).await,
            Self::PodNanny(given) => pod_nanny::run(&given.arguments, context).await,
            Self::CostManager(given) => cost_manager::run(&given.arguments, context).await,
            Self::AutopilotCostCalculator(given) => {
                autopilot_cost_calculator::run(&given.arguments, context).await
            }
        }
    }
}

/// An empty `-kubeconfig` is how these programs are told to use the pod's own account.
fn with_kubeconfig(context: &Context, kubeconfig: Option<String>) -> Context {
    let mut context = context.clone();
    context.global.kubeconfig =
        kubeconfig.filter(|path| !path.is_empty()).or(context.global.kubeconfig);
    context
}

/// In a pod, probes and scrapers expect the port. Anywhere else, nobody asked for one to be opened.
fn default_address() -> Option<String> {
    std::env::var_os("KUBERNETES_SERVICE_HOST").map(|_| ":8080".into())
}
