//! What the eviction API will make of a pod's disruption budgets.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{ForecastRequest, PodToMove, ProtectedUnhealthy};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::options::{DELETE_UNHEALTHY_PODS, NO_SURGE},
    placement::budgets::{Allowance, Budgets},
    snapshot::{
        Budget, Kind, Owner,
        operators::{ON_EITHER, Operator},
    },
};

pub(super) struct BudgetCheck<'a, 'r> {
    snapshot: &'a Snapshot,
    request: &'r ForecastRequest<'r>,
    pub budgets: &'r Budgets<'a>,
    /// For a rollback: how many of the pods to move are not Ready, under each budget.
    unhealthy: FxHashMap<usize, i64>,
}

impl<'a, 'r> BudgetCheck<'a, 'r> {
    pub fn new(
        snapshot: &'a Snapshot,
        budgets: &'r Budgets<'a>,
        request: &'r ForecastRequest<'r>,
        pods: &[PodToMove<'a>],
    ) -> Self {
        let mut unhealthy = FxHashMap::default();
        if request.protected_unhealthy != ProtectedUnhealthy::Wait {
            let pods = pods.iter().map(|moving| moving.pod);
            for pod in
                pods.filter(|pod| pod.is_live() && !pod.is_healthy() && pod.phase() != "Pending")
            {
                for id in budgets.covering(pod) {
                    *unhealthy.entry(id).or_default() += 1;
                }
            }
        }
        Self { snapshot, request, budgets, unhealthy }
    }

    /// What stops or delays the eviction of a live pod, following the API server's order.
    pub fn check(&self, moving: &PodToMove<'a>, owner: Owner<'_>) -> Option<Finding> {
        let PodToMove { pod, is_surged, .. } = *moving;
        if pod.status.phase == "Pending" {
            return None;
        }
        let id = match self.budgets.covering(pod)[..] {
            [] => return None,
            [id] => id,
            ref ids => return Some(self.overlap(ids)),
        };
        let budget = self.budgets.get(id);
        let allowance = self.budgets.allowance(id);
        // A surge adds one healthy pod, which is enough unless the budget wants more than there are.
        let yields_to_surge = !allowance.is_uncountable && allowance.desired <= allowance.expected;
        if is_surged && yields_to_surge {
            return None;
        }
        let is_waived = budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
            || allowance.healthy >= allowance.desired && allowance.desired > 0;
        if !pod.is_healthy() && is_waived {
            return None;
        }
        let unhealthy = self.unhealthy.get(&id).filter(|_| !pod.is_healthy());
        let finding = if unhealthy
            .is_some_and(|unhealthy| allowance.expected - unhealthy < allowance.desired)
        {
            protects_unhealthy(allowance, owner, self.request.protected_unhealthy)
        } else if !allowance.ever && budget.is_operators(pod) {
            let (name, cue) = Operator::guarding(budget, pod)
                .map_or(("an operator", ON_EITHER), |it| (it.name, it.cue));
            let message = format!(
                "{name} keeps this budget shut for {owner}; it is expected to open it, or to move the pod, once {cue}"
            );
            Finding::warning(codes::OPERATOR_BUDGET, message).with_help(
                "the migration keeps asking, and waits; if that lasts, see the operator's logs",
            )
        } else if !allowance.ever {
            never(budget, allowance, owner, yields_to_surge && (self.request.can_surge)(pod))
        } else if budget.is_stale() {
            let message = format!(
                "the disruption controller has not seen this budget's latest spec, and evictions \
                 from {owner} wait until it has"
            );
            Finding::warning(codes::BUDGET_STALE, message)
                .with_help("if this lasts, check that kube-controller-manager is running")
        } else if allowance.now < 1 {
            used_up(allowance, owner, pod.is_healthy())
        } else {
            return None;
        };
        Some(finding.on(budget.metadata.describe(Kind::PodDisruptionBudget)))
    }

    fn overlap(&self, ids: &[usize]) -> Finding {
        let names = ids.iter().map(|&id| self.budgets.get(id).metadata.full_name());
        let message = format!(
            "the API server refuses to evict a pod under more than one PodDisruptionBudget: {}",
            names.collect::<Vec<_>>().join(", ")
        );
        Finding::error(codes::OVERLAPPING_BUDGETS, message)
            .with_help("delete all but one of them, or narrow their selectors")
    }

    /// Budgets in these namespaces that protect nothing, perhaps against their authors' intent.
    pub fn idle(&self, namespaces: &BTreeSet<&str>) -> Vec<Finding> {
        let is_idle = |&(id, budget): &(usize, &Budget)| {
            self.budgets.selects_nothing(id) && namespaces.contains(budget.metadata.namespace())
        };
        let finding = |(_, budget): (usize, &Budget)| {
            let message = match &budget.spec.selector {
                Some(selector) => format!("its selector `{selector}` matches no pod"),
                None => "it has no selector, which matches no pod".into(),
            };
            Finding::warning(codes::BUDGET_SELECTS_NOTHING, message + ", so it protects nothing")
                .with_help(
                    "make the selector match the pod template's labels, or delete the budget",
                )
                .on(budget.metadata.describe(Kind::PodDisruptionBudget))
        };
        self.snapshot.budgets.iter().enumerate().filter(is_idle).map(finding).collect()
    }
}

fn protects_unhealthy(
    allowance: Allowance,
    owner: Owner<'_>,
    policy: ProtectedUnhealthy,
) -> Finding {
    let Allowance { healthy, desired, .. } = allowance;
    let message = format!(
        "the budget has too few healthy pods ({healthy}, and {desired} are needed), so it protects \
         those of {owner} that are not Ready"
    );
    if policy == ProtectedUnhealthy::Delete {
        return Finding::warning(codes::BUDGET_PROTECTS_UNHEALTHY, message)
            .with_help("they are deleted instead");
    }
    Finding::error(codes::BUDGET_PROTECTS_UNHEALTHY, message).with_help(format!(
        "pass {DELETE_UNHEALTHY_PODS} to delete them, which the budget has no say in"
    ))
}

fn never(budget: &Budget, allowance: Allowance, owner: Owner<'_>, can_surge: bool) -> Finding {
    let by_count = "give the budget a whole number as minAvailable, below the number of pods";
    let (cause, help) = match allowance {
        Allowance { is_uncountable: true, .. } => {
            ("the disruption controller cannot tell how many pods to expect", by_count.into())
        }
        Allowance { is_partial: true, .. } => (
            "it selects only some of the replicas, such as a primary, and needs all of those",
            "switch over to a replica outside the pool, and run the same command again".into(),
        ),
        _ if can_surge => (
            "every replica must stay up",
            format!("leave out {NO_SURGE}, or change the budget to `maxUnavailable: 1`"),
        ),
        // `maxUnavailable` needs a workload with a number of replicas.
        _ if matches!(owner.kind, "Pod" | "Job" | "CronJob") => {
            ("every pod must stay up", by_count.into())
        }
        _ => ("every replica must stay up", "change the budget to `maxUnavailable: 1`".into()),
    };
    let message = format!(
        "the drain can never finish: with `{}`, no pod of {owner} may be evicted, as {cause}",
        budget.rule()
    );
    Finding::error(codes::BUDGET_NEVER_ALLOWS, message).with_help(help)
}

fn used_up(allowance: Allowance, owner: Owner<'_>, is_healthy: bool) -> Finding {
    let Allowance { healthy, desired, .. } = allowance;
    let message = format!(
        "the budget is used up for the moment ({healthy} healthy, {desired} needed), so evictions \
         from {owner} wait"
    );
    Finding::warning(codes::BUDGET_USED_UP, message).with_help(if is_healthy {
        "the drain goes on once more of its pods are Ready"
    } else {
        "`unhealthyPodEvictionPolicy: AlwaysAllow` on the budget lets pods that are not Ready go"
    })
}
