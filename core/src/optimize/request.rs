//! What a caller asks of the optimizer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Snapshot, codes, cost::Pricing, migration::RunPolicy};

const DEFAULT_HEADROOM: f64 = 10.0;
const DEFAULT_MAX_POOLS: usize = 3;

/// What to ask [`optimize`](super::optimize).
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OptimizeRequest {
    /// The pools whose pods to find new pools for. Every autoscaled pool when empty.
    pub pools: Vec<String>,
    /// The percentage of each node's room to leave free. 10 when absent.
    pub headroom: Option<f64>,
    /// The most pools for each set of pods that stays apart. When absent it is 3, and each
    /// further pool must save 3% and $50 a month.
    pub max_pools: Option<usize>,
    /// The types to choose from, with `*` and `?` as wildcards. When empty, the current
    /// general-purpose, compute and memory families, in sizes of which a pool can spare one.
    pub machine_types: Vec<String>,
    /// The architectures to choose from: `amd64` or `arm64`. Each pod's present one when empty.
    pub arch: Vec<String>,
    /// Move the pods that can stand it to spot machines.
    pub spot: bool,
    /// How to write down the new pools. When absent, as NodePools where Karpenter runs the old ones, and otherwise as commands.
    pub emit: Option<Recipe>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
    /// The text of the old pools' descriptions, as gcloud, aws, az or kubectl prints them. The new
    /// pools get their settings.
    pub descriptions: Vec<String>,
    /// How the plan for the proposal goes about moving the pods, and the harms that it accepts.
    pub policy: RunPolicy,
    /// What only the command line knows.
    #[doc(hidden)]
    #[serde(skip)]
    pub command_line: CommandLine,
}

/// What the printed commands have to repeat.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub kubeconfig: Option<String>,
    pub context: Option<String>,
    /// The paths of the price files and of the descriptions.
    pub price_files: Vec<String>,
    pub description_files: Vec<String>,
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

crate::setters!(OptimizeRequest {
    pools: texts,
    headroom: some(f64),
    max_pools: some(usize),
    machine_types: texts,
    arch: texts,
    spot: switch,
    emit: some(Recipe),
    pricing: value(Pricing),
    descriptions: texts,
    policy: value(RunPolicy),
});

impl OptimizeRequest {
    /// Checks all that can be checked without a cluster.
    pub fn check(&self) -> Result<()> {
        self.policy.check()?;
        for (at, text) in self.descriptions.iter().enumerate() {
            let name = self.command_line.description_files.get(at).cloned();
            Snapshot::of_description(text).map_err(|error| {
                error.in_file(name.unwrap_or(format!("description {}", at + 1)))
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

    pub(super) fn headroom_percent(&self) -> f64 {
        self.headroom.unwrap_or(DEFAULT_HEADROOM)
    }

    pub(super) fn most_pools(&self) -> usize {
        self.max_pools.unwrap_or(DEFAULT_MAX_POOLS)
    }
}
