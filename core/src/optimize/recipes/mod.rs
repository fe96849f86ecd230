//! The way to the proposed pools: what creates them, and the migrations that fill them.

mod commands;
mod karpenter;
mod terraform;

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    answer::PoolSummary, catalog::Choice, pod_sets::PodSet, proposal::Proposal, request::Recipe,
    scope::Scope,
};
use crate::{diagnostics::shell_word, snapshot::NodeTaint};

pub(super) struct NewPool<'p> {
    pub summary: PoolSummary,
    pub choice: &'p Choice,
    pub set: &'p PodSet<'p>,
    /// Those that it has to be given.
    pub taints: Vec<NodeTaint>,
}

impl NewPool<'_> {
    /// The size up to which it may be scaled: room to double, and a node for each zone.
    fn max_nodes(&self) -> usize {
        (self.summary.nodes * 2).max(self.zones().len())
    }

    /// Every zone of its set, even one in which it has no node at first.
    fn zones(&self) -> Vec<&str> {
        self.choice.templates.iter().filter_map(|template| template.node.zone()).collect()
    }

    /// AKS knows zones by their numbers. A node that is in none has a bare number, of its fault domain.
    fn azure_zones(&self) -> Vec<&str> {
        self.zones().into_iter().filter_map(|zone| Some(zone.rsplit_once('-')?.1)).collect()
    }

    fn is_azure_system_pool(&self) -> bool {
        self.set.role.labels.contains(&("kubernetes.azure.com/mode", "system"))
            && !self.summary.spot
    }

    fn max_pods(&self) -> u32 {
        self.choice.config.max_pods.unwrap_or(self.choice.machine.default_max_pods())
    }

    fn eks_image(&self) -> &'static str {
        if self.choice.machine.arch == "arm64" {
            "AL2023_ARM_64_STANDARD"
        } else {
            "AL2023_x86_64_STANDARD"
        }
    }

    fn shape(&self) -> String {
        let PoolSummary { name, machine_type, spot, labels, taints, .. } = &self.summary;
        let mut parts = vec![format!("{name}={machine_type}")];
        parts.extend(spot.then(|| "spot".into()));
        parts.extend(labels.iter().map(|(key, value)| format!("label:{key}={value}")));
        parts.extend(taints.iter().map(|taint| format!("taint:{taint}")));
        parts.join(",")
    }
}

/// A taint's effect as Google's and AWS's APIs spell it.
fn effect_in_capitals(taint: &NodeTaint) -> &'static str {
    match taint.effect.as_str() {
        "NoExecute" => "NO_EXECUTE",
        "PreferNoSchedule" => "PREFER_NO_SCHEDULE",
        _ => "NO_SCHEDULE",
    }
}

/// As [`shell_word`], but it leaves more of what a shell passes on unchanged without quotes.
fn argument(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-./_=,:".contains(c);
    if word.chars().all(is_plain) { word.into() } else { shell_word(word) }
}

pub(super) fn create(pool: &NewPool<'_>, scope: &Scope<'_>) -> String {
    match scope.request.emit.unwrap_or(if pool.set.role.is_karpenter {
        Recipe::Karpenter
    } else {
        Recipe::Commands
    }) {
        Recipe::Commands => commands::of(pool),
        Recipe::Terraform => terraform::of(pool),
        Recipe::Karpenter => karpenter::of(pool, scope),
    }
}

/// One command for each group of old pools whose pods go to the same new ones.
pub(super) fn migrate(
    pools: &[NewPool<'_>],
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
) -> Vec<String> {
    let mut moves: Vec<(BTreeSet<&str>, Vec<&NewPool<'_>>)> = Vec::new();
    for pool in pools {
        let (mut from, mut to) =
            (BTreeSet::from_iter(pool.summary.replaces.iter().map(String::as_str)), Vec::new());
        let shared: Vec<_> =
            moves.extract_if(.., |(others, _)| !others.is_disjoint(&from)).collect();
        for (others, targets) in shared {
            from.extend(others);
            to.extend(targets);
        }
        to.push(pool);
        moves.push((from, to));
    }

    let command = |(from, mut to): (BTreeSet<&str>, Vec<&NewPool<'_>>)| {
        // A plan grows the first target that suits a pod, which should be the main one.
        to.sort_by_key(|pool| Reverse(pool.summary.monthly.map(f64::to_bits)));
        let targets: Vec<_> = to.iter().map(|pool| pool.summary.name.as_str()).collect();
        let mut words =
            vec![Vec::from_iter(from.iter().copied()).join(","), "--to".into(), targets.join(",")];
        words.extend(to.iter().flat_map(|pool| ["--pool-shape".into(), pool.shape()]));
        words.extend(
            scope
                .snapshot
                .options
                .pool_label
                .iter()
                .flat_map(|label| ["--pool-label".into(), label.clone()]),
        );
        words.extend(
            proposal
                .kept_nodes
                .iter()
                .any(|&node| from.contains(scope.pool_of(node)))
                .then(|| "--skip-blocked".into()),
        );
        format!(
            "poolwright migrate {}",
            Vec::from_iter(words.iter().map(|word| argument(word))).join(" ")
        )
    };
    moves.into_iter().map(command).collect()
}
