//! The ruling on every pod, worked out once for each run of replicas.

use std::collections::BTreeSet;

use super::pod_rules::{
    PodRules, Ruling, {self},
};
use crate::{
    Finding, Snapshot, codes,
    placement::{Budgets, PodId, Simulation},
    snapshot::{Kind, Pod},
};

pub(super) struct Rulings<'a> {
    /// Each with the first pod that got it.
    distinct: Vec<(&'a Pod, Ruling)>,
    by_pod: Vec<usize>,
}

impl<'a> Rulings<'a> {
    pub fn new(rules: &PodRules<'_, 'a>, simulation: &Simulation<'a>) -> Self {
        let snapshot = rules.snapshot;
        // For each pod that the autoscaler sees, whether its node is Karpenter's.
        let mut managers = vec![None; snapshot.pods.len()];
        for (host, node) in snapshot.nodes.iter().enumerate() {
            let is_karpenter = node.is_karpenter();
            simulation.pods_on(host).iter().for_each(|&id| managers[id] = Some(is_karpenter));
        }
        let mut distinct: Vec<(&Pod, Ruling)> = Vec::new();
        let (mut by_pod, mut latest) = (vec![0; snapshot.pods.len()], [None::<usize>; 2]);
        for (id, (pod, manager)) in snapshot.pods.iter().zip(managers).enumerate() {
            let Some(is_karpenter) = manager else { continue };
            let latest = &mut latest[usize::from(is_karpenter)];
            latest.take_if(|at| !pod_rules::are_alike(distinct[*at].0, pod));
            by_pod[id] = *latest.get_or_insert_with(|| {
                let judge =
                    if is_karpenter { PodRules::judge_for_karpenter } else { PodRules::judge };
                distinct.push((pod, judge(rules, pod)));
                distinct.len() - 1
            });
        }
        Self { distinct, by_pod }
    }

    /// The ruling on a pod that is on a node.
    pub fn of(&self, pod: PodId) -> &Ruling {
        &self.distinct[self.by_pod[pod]].1
    }

    /// One pod of each run of replicas.
    pub fn samples(&self) -> Vec<&'a Pod> {
        self.distinct.iter().map(|(pod, _)| *pod).collect()
    }

    /// Evictions that the autoscaler would attempt, and the API server refuse.
    pub fn doomed(&self, snapshot: &Snapshot, budgets: &Budgets<'_>) -> Vec<Finding> {
        let judge = |(pod, ruling): &(&Pod, Ruling)| {
            let names = ruling.budgets.iter().map(|&id| budgets.get(id).metadata.full_name());
            let (cause, help) = match ruling.budgets[..] {
                _ if !ruling.needs_home => return None,
                [] => return None,
                [id] if ruling.heeds_budgets || budgets.allowance(id).ever => return None,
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
        self.distinct.iter().filter_map(judge).collect()
    }

    /// Says what a partial dump leaves unchecked.
    pub fn gaps(&self, snapshot: &Snapshot) -> Vec<Finding> {
        let moving = || self.distinct.iter().filter(|(_, ruling)| ruling.needs_home);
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
        let orphans = orphans.filter(|pod| pod_rules::looked_up(snapshot, pod).is_none());
        let kinds: BTreeSet<_> = orphans.filter_map(|pod| pod_rules::looked_up_kind(pod)).collect();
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
