//! What a caller asks of the optimizer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result, Snapshot, codes,
    cost::Pricing,
    migration::{MaxUnavailable, RunPolicy, policy::run_request},
    what_if::Events,
};

const DEFAULT_HEADROOM: f64 = 10.0;
const DEFAULT_MAX_POOLS: usize = 3;

run_request! {
    /// What to ask [`optimize`](super::optimize). The options of a run are for the proposal's plan.
    OptimizeRequest = OptimizeGoal {
        /// The pools whose pods to find new pools for. Every autoscaled pool when empty.
        pools: Vec<String> => texts,
        /// The percentage of each node's room to leave free. 10 when absent.
        headroom: Option<f64> => some(f64),
        /// The most pools for each set of pods that stays apart. When absent it is 3, and each
        /// further pool must save 3% and $50 a month.
        max_pools: Option<usize> => some(usize),
        /// The types to choose from, with `*` and `?` as wildcards. When empty, the current
        /// general-purpose, compute and memory families, in sizes of which a pool can spare one.
        machine_types: Vec<String> => texts,
        /// The architectures to choose from: `amd64` or `arm64`. Each pod's present one when empty.
        arch: Vec<String> => texts,
        /// Move the pods that can stand it to spot machines.
        spot: bool => switch,
        /// How to write down the new pools. When absent, as NodePools where Karpenter runs the old ones, and otherwise as commands.
        emit: Option<Recipe> => some(Recipe),
        /// Prices and a discount, over the built-in rates.
        pricing: Pricing => value(Pricing),
        /// The text of the old pools' descriptions, as gcloud, aws, az or kubectl prints them. The new
        /// pools get their settings.
        descriptions: Vec<String> => texts,
        /// Choose the requests too, by the snapshot's usage. The edits are then the first step.
        rightsize: bool => switch,
        /// Scenarios that the pools have to survive: `lose-zone`, `lose-zone=ZONE`, `lose-nodes=N`,
        /// `lose-spot` or `hpa-max`, with commas between those that happen together.
        survive: Vec<String> => texts,
        /// What only the command line knows.
        #[doc(hidden)]
        #[serde(skip)]
        command_line: CommandLine => value(CommandLine),
    }
}

/// What the printed commands have to repeat.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize)]
pub struct CommandLine {
    pub kubeconfig: Option<String>,
    pub context: Option<String>,
    /// The paths of the price files and of the descriptions.
    pub price_files: Vec<String>,
    pub description_files: Vec<String>,
    /// The flags that lead to Prometheus, ready for a shell.
    pub usage_flags: String,
    /// Where the plan is being saved.
    pub plan_file: Option<String>,
}

/// A way to create pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recipe {
    /// Commands for gcloud, aws or az.
    Commands,
    /// Terraform resources.
    Terraform,
    /// Karpenter's NodePools.
    Karpenter,
}

impl OptimizeRequest {
    /// Checks all that can be checked without a cluster.
    pub fn check(&self) -> Result<()> {
        self.run_policy().check()?;
        self.scenarios()?;
        for (at, text) in self.descriptions.iter().enumerate() {
            let name = self.command_line.description_files.get(at).cloned();
            Snapshot::of_description(text).map_err(|error| match name {
                Some(name) => error.in_file(name),
                None => error.in_unnamed_file(format!("description {}", at + 1)),
            })?;
        }
        let (message, help) = if !(0.0..100.0).contains(&self.headroom_percent()) {
            (
                format!("the headroom cannot be {}%", self.headroom_percent()),
                "give a percentage from 0 to below 100",
            )
        } else if self.most_pools() == 0 {
            ("the pods need at least one pool".into(), "allow one or more")
        } else if let Some(arch) =
            self.arch.iter().find(|arch| !matches!(arch.as_str(), "amd64" | "arm64"))
        {
            (format!("{arch:?} is not an architecture"), "give amd64 or arm64")
        } else {
            return Ok(());
        };
        Err(Error::input(codes::INVALID_ARGUMENT, message).with_help(help))
    }

    pub(super) fn scenarios(&self) -> Result<Vec<Events>> {
        self.survive.iter().map(|text| text.parse()).collect()
    }

    pub(super) fn run_policy(&self) -> RunPolicy {
        self.clone().split().1
    }

    pub(super) fn headroom_percent(&self) -> f64 {
        self.headroom.unwrap_or(DEFAULT_HEADROOM)
    }

    pub(super) fn most_pools(&self) -> usize {
        self.max_pools.unwrap_or(DEFAULT_MAX_POOLS)
    }
}
