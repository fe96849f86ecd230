//! The answer of [`rightsize`](super::rightsize).

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::policy::quantity;
use crate::{
    Finding, Text,
    cost::LaterSaving,
    diagnostics::markdown::{describe, escape, list, verbatim},
    kustomize::PatchFile,
};

/// What the containers should request, and which of those edits are worth making. Amounts are US
/// dollars a month.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RightsizeReport {
    /// What the `edits` take off the bill, beyond what could be saved without them. Negative if
    /// raised requests need more nodes, and null if a node that goes or comes has no price.
    pub monthly_saving: Option<f64>,
    /// What all the priced nodes cost today.
    pub monthly_before: Option<f64>,
    /// What they cost once the edits are made and the `spare_nodes` are gone.
    pub monthly_after: Option<f64>,
    /// The saving after each day on which commitments expire.
    pub later_savings: Vec<LaterSaving>,
    /// How many fewer nodes are needed with the edits than without.
    pub nodes_saved: i64,
    /// The nodes whose pods fit on the others after the edits, and that nothing else holds.
    pub spare_nodes: Vec<String>,
    /// How many nodes each pool has to add, for the raised requests.
    pub growth: BTreeMap<String, usize>,
    /// The edits to make: all that raise a request, and the few others that free nodes.
    pub edits: Vec<RequestEdit>,
    /// The command that empties the spare nodes afterwards, if the edits free any.
    pub drain: Option<String>,
    /// Every container of every workload: first those that ask for too little, then the others of
    /// `edits`, then those whose lower requests would save nothing, and last those that stay.
    pub containers: Vec<ContainerRecommendation>,
    /// The edits as a Kustomize component, if that was asked for.
    pub patch_files: Vec<PatchFile>,
    /// The verdict, in a sentence.
    pub headline: String,
    /// What else there is to say of the edits.
    pub summary: Vec<String>,
    /// What the answer assumes.
    pub notes: Vec<Text>,
    /// What is unknown, and what needs more than a new request.
    pub findings: Vec<Finding>,
}

/// What one container of a workload should request.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ContainerRecommendation {
    /// Its workload, such as `Deployment shop/web`.
    pub workload: String,
    /// Its name.
    pub container: String,
    /// How many pods the workload has.
    pub replicas: usize,
    /// What to do about it.
    pub action: RequestAction,
    /// Its CPU.
    pub cpu_millicores: RequestChange,
    /// Its memory.
    pub memory_bytes: RequestChange,
    /// For how many hours there are samples of it.
    pub history_hours: u32,
    /// Its usage, and whatever else decided, in a few words.
    pub evidence: String,
}

/// What to do about a container's requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RequestAction {
    /// It uses more of a resource than it asks for.
    Raise,
    /// It asks for too much, and is in one of the edits.
    Lower,
    /// It asks for too much, but less would free no node.
    SavesNothing,
    /// Its requests are right, or cannot be changed safely.
    Keep,
}

/// One resource of one container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RequestChange {
    /// Its request today. Zero if it has none.
    pub current: u64,
    /// The request that it should have.
    pub recommended: u64,
    /// Of memory, the peak. Of CPU, the 95th percentile of the busiest day. Null if unknown.
    pub used: Option<u64>,
    /// What it uses on average. Null if unknown.
    pub mean: Option<u64>,
    /// Its limit, which stays.
    pub limit: Option<u64>,
}

/// The change of one workload. It restarts the workload's pods.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RequestEdit {
    /// The workload.
    pub workload: String,
    /// Whether it raises a request.
    pub raises: bool,
    /// The targets of its HorizontalPodAutoscaler that change with it.
    pub targets: Vec<TargetChange>,
    /// The `kubectl` commands that make it.
    pub commands: Vec<String>,
}

/// A utilization target that changes, so that pods are added at the same usage as before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TargetChange {
    /// The HorizontalPodAutoscaler.
    pub autoscaler: String,
    /// `cpu` or `memory`.
    pub resource: String,
    /// Its target today, in percent.
    pub current: u32,
    /// The target that goes with the new requests.
    pub recommended: u32,
}

impl ContainerRecommendation {
    /// Its workload, its name, its CPU and memory as in `500m → 120m`, and its evidence.
    pub fn cells(&self) -> [String; 5] {
        let change = |at, RequestChange { current, recommended, .. }| {
            let text =
                |amount| if amount == 0 { "none".into() } else { quantity(amount, at).to_string() };
            if current == recommended {
                text(current)
            } else {
                format!("{} → {}", text(current), text(recommended))
            }
        };
        let [cpu, memory] = [change(0, self.cpu_millicores), change(1, self.memory_bytes)];
        [self.workload.clone(), self.container.clone(), cpu, memory, self.evidence.clone()]
    }
}

impl RightsizeReport {
    /// The edits as Markdown, for a pull request.
    pub fn to_markdown(&self) -> String {
        let table = |actions: &[RequestAction]| {
            let own = self.containers.iter().filter(|it| actions.contains(&it.action));
            let rows: String = own
                .map(|it| format!("\n| {} |", it.cells().map(|cell| escape(&cell)).join(" | ")))
                .collect();
            (!rows.is_empty()).then(|| format!("| Workload | Container | CPU | Memory | Evidence |\n|---|---|---|---|---|{rows}"))
        };
        let mut blocks = vec!["## Right-size requests".into(), escape(&self.headline)];
        blocks.extend(table(&[RequestAction::Raise, RequestAction::Lower]));
        blocks.extend(
            (!self.summary.is_empty()).then(|| list(self.summary.iter().map(|it| escape(it)))),
        );
        if !self.findings.is_empty() {
            blocks.extend(["### Findings".into(), list(self.findings.iter().map(describe))]);
        }
        if let Some(drain) = &self.drain {
            blocks.extend(["### Once the pods have restarted".into(), verbatim(drain)]);
        }
        if let Some(table) = table(&[RequestAction::SavesNothing]) {
            blocks.extend([
                "<details><summary>Edits that save nothing</summary>".into(),
                table,
                "</details>".into(),
            ]);
        }
        blocks.join("\n\n") + "\n"
    }
}
