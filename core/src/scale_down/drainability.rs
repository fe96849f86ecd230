//! The drainability of every pod, worked out once for each run of replicas.

use std::collections::BTreeSet;

use super::pod_rules::{self, Drainability, PodRules};
use crate::{
    Finding, Snapshot, codes,
    placement::{Budgets, PodId, Simulation},
    snapshot::{Kind, Pod},
};

/// Whose rules apply to a node's pods.
#[derive(Clone, Copy)]
enum Autoscaler {
    Cluster,
    Karpenter,
}

pub(super) struct DrainabilityIndex<'a> {
    /// Each with the first pod that got it.
    distinct: Vec<(&'a Pod, Drainability)>,
    by_pod: Vec<usize>,
}

impl<'a> DrainabilityIndex<'a> {
    pub fn new(rules: &PodRules<'_, 'a>, simulation: &Simulation<'a>) -> Self {
        let snapshot = rules.snapshot;
        let mut autoscalers = vec![None; snapshot.pods.len()];
        for (node_id, node) in snapshot.nodes.iter().enumerate() {
            let autoscaler =
                if node.is_karpenter() { Autoscaler::Karpenter } else { Autoscaler::Cluster };
            for &id in simulation.pods_on(node_id) {
                autoscalers[id] = Some(autoscaler);
            }
        }
        let mut distinct: Vec<(&Pod, Drainability)> = Vec::new();
        let mut by_pod = vec![0; snapshot.pods.len()];
        // Replicas sort next to each other, so only each autoscaler's latest result is compared.
        let mut latest_by_autoscaler = [None::<usize>; 2];
        for (id, (pod, autoscaler)) in snapshot.pods.iter().zip(autoscalers).enumerate() {
            let Some(autoscaler) = autoscaler else { continue };
            let latest = &mut latest_by_autoscaler[autoscaler as usize];
            by_pod[id] = match *latest {
                Some(index) if pod_rules::are_alike(distinct[index].0, pod) => index,
                _ => {
                    let drainability = match autoscaler {
                        Autoscaler::Cluster => rules.check(pod),
                        Autoscaler::Karpenter => rules.check_for_karpenter(pod),
                    };
                    distinct.push((pod, drainability));
                    distinct.len() - 1
                }
            };
            *latest = Some(by_pod[id]);
        }
        Self { distinct, by_pod }
    }

    /// The drainability of a pod that is on a node.
    pub fn of(&self, pod: PodId) -> &Drainability {
        &self.distinct[self.by_pod[pod]].1
    }

    /// One pod of each run of replicas.
    pub fn samples(&self) -> Vec<&'a Pod> {
        self.distinct.iter().map(|(pod, _)| *pod).collect()
    }

    /// Evictions that the autoscaler would attempt, and the API server refuse.
    pub fn refused_evictions(&self, snapshot: &Snapshot, budgets: &Budgets<'_>) -> Vec<Finding> {
        let refusal = |(pod, drainability): &(&Pod, Drainability)| {
            let names = drainability.budgets.iter().map(|&id| budgets.get(id).metadata.full_name());
            let (cause, help) = match drainability.budgets[..] {
                _ if !drainability.needs_rescheduling => return None,
                [] => return None,
                [id] if drainability.waits_for_budgets || budgets.allowance(id).ever => {
                    return None;
                }
                [id] if budgets.get(id).is_operators(pod) => (
                    "an operator keeps their budget shut",
                    "cordon or drain the node, which is the operator's cue",
                ),
                [id] if budgets.allowance(id).is_partial => (
                    "their budget needs all the replicas that it selects",
                    "switch over to a replica on another node",
                ),
                [_] => ("their budget never allows it", "change it to `maxUnavailable: 1`"),
                _ => ("they are under several budgets", "delete all but one, or narrow them"),
            };
            let message = format!(
                "the autoscaler would evict its pods, but the API server refuses, as {cause}: {}",
                names.collect::<Vec<_>>().join(", ")
            );
            let finding = Finding::warning(codes::EVICTION_REFUSED, message).with_help(help);
            Some(finding.on(snapshot.owner_of(pod)))
        };
        self.distinct.iter().filter_map(refusal).collect()
    }

    /// Says what a partial dump leaves unchecked.
    pub fn gaps(&self, snapshot: &Snapshot) -> Vec<Finding> {
        let moving =
            || self.distinct.iter().filter(|(_, drainability)| drainability.needs_rescheduling);
        let mut findings = Vec::new();
        if moving().next().is_some() {
            let effect = "nodes that they hold may seem removable";
            findings.extend(snapshot.gap(Kind::PodDisruptionBudget, effect));
        }
        if moving().any(|(pod, _)| pod.claim_names().next().is_some()) {
            for kind in [Kind::PersistentVolumeClaim, Kind::PersistentVolume] {
                findings.extend(snapshot.gap(kind, "where volumes can be attached is unknown"));
            }
        }
        let orphans = self.distinct.iter().map(|(pod, _)| pod);
        let orphans = orphans.filter(|pod| pod_rules::find_controller(snapshot, pod).is_none());
        let kinds: BTreeSet<_> =
            orphans.filter_map(|pod| pod_rules::controller_kind(pod)).collect();
        for kind in kinds.into_iter().filter(|&kind| !snapshot.is_complete(kind)) {
            let effect = "their pods' owners are taken to exist";
            findings.push(snapshot.gap(kind, effect).unwrap_or_else(|| {
                Finding::warning(
                    codes::NOT_CHECKED,
                    format!("the input lacks some {kind}s, so {effect}"),
                )
                .with_help("save the whole cluster with `poolwright snapshot`")
            }));
        }
        findings
    }
}
