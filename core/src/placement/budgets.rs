//! Which disruption budgets cover a pod, and what each allows.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::selector_index::SelectorIndex;
use crate::{
    Snapshot,
    snapshot::{Budget, BudgetStatus, CountOrPercent, Kind, Owner, Pod, find},
};

/// The pods that a budget selects.
#[derive(Clone, Debug, Default)]
struct Coverage<'a> {
    live: i64,
    healthy: i64,
    /// Finished or terminating.
    ending: i64,
    owners: Vec<Owner<'a>>,
}

/// What a budget allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub healthy: i64,
    pub desired: i64,
    /// Evictions that it would allow now.
    pub now: i64,
    /// Whether it would allow one once every replica was healthy, and no extra pod ran.
    pub ever: bool,
    /// Whether it allows none because the disruption controller cannot tell how many pods to expect.
    pub is_uncountable: bool,
    /// How many pods it expects.
    pub expected: i64,
    /// Whether it selects only some replicas of a workload, such as a database's primary.
    pub is_partial: bool,
}

/// A snapshot's budgets, each known by its index there.
pub(crate) struct Budgets<'a> {
    snapshot: &'a Snapshot,
    index: SelectorIndex,
    coverage: Vec<Coverage<'a>>,
    /// How many pods each owner has, and how many of them are healthy.
    live_pods: FxHashMap<Owner<'a>, (i64, i64)>,
    allowances: Vec<OnceCell<Allowance>>,
}

impl<'a> Budgets<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut index = SelectorIndex::default();
        for (id, budget) in snapshot.budgets.iter().enumerate() {
            if let Some(selector) = budget.spec.selector.as_ref().filter(|s| s.validate().is_ok()) {
                index.insert(id, Some(budget.metadata.namespace()), selector);
            }
        }
        let coverage = vec![Coverage::default(); snapshot.budgets.len()];
        let allowances = vec![OnceCell::new(); snapshot.budgets.len()];
        let mut budgets =
            Self { snapshot, index, coverage, allowances, live_pods: FxHashMap::default() };
        let are_replicas = |a: &Pod, b: &Pod| {
            let (a, b) = (&a.metadata, &b.metadata);
            a.controller().is_some()
                && (a.controller(), &a.namespace, &a.labels)
                    == (b.controller(), &b.namespace, &b.labels)
        };
        for replicas in snapshot.pods.chunk_by(are_replicas) {
            budgets.count(replicas);
        }
        budgets
    }

    fn count(&mut self, replicas: &'a [Pod]) {
        let Some(first) = replicas.first() else { return };
        let live_pods = replicas.iter().filter(|pod| !pod.is_finished() && !pod.is_terminating());
        let healthy = live_pods.clone().filter(|pod| pod.is_healthy()).count();
        let live = live_pods.count();
        let owner = self.snapshot.owner_of(first);
        let (all_live, all_healthy) = self.live_pods.entry(owner).or_default();
        *all_live += live as i64;
        *all_healthy += healthy as i64;
        for id in self.covering(first) {
            let coverage = &mut self.coverage[id];
            coverage.live += live as i64;
            coverage.healthy += healthy as i64;
            coverage.ending += (replicas.len() - live) as i64;
            if live > 0 && coverage.owners.last() != Some(&owner) {
                coverage.owners.push(owner);
            }
        }
    }

    pub fn get(&self, id: usize) -> &'a Budget {
        &self.snapshot.budgets[id]
    }

    pub fn covering(&self, pod: &'a Pod) -> Vec<usize> {
        let mut ids = self.index.candidates(&pod.metadata);
        ids.retain(|&id| self.get(id).covers(pod));
        ids
    }

    pub fn selects_nothing(&self, id: usize) -> bool {
        let Coverage { live, ending, .. } = self.coverage[id];
        live + ending == 0 && self.get(id).status.expected_pods == 0
    }

    /// How many pods an owner wants or, where the snapshot does not say, has.
    pub fn replicas(&self, owner: Owner<'a>) -> i64 {
        let workloads = Kind::find("", owner.kind).map(|kind| self.snapshot.workloads(kind));
        let workload = workloads.and_then(|all| find(all, owner.namespace, owner.name));
        workload.and_then(|w| w.spec.replicas).map_or_else(|| self.live(owner), i64::from)
    }

    fn live(&self, owner: Owner<'a>) -> i64 {
        self.live_pods.get(&owner).map_or(0, |(live, _)| *live)
    }

    /// Whether an owner has or wants several pods, of which only one is healthy.
    pub fn is_down_to_one(&self, owner: Owner<'a>) -> bool {
        let is_so =
            |&(live, healthy): &(i64, i64)| healthy == 1 && live.max(self.replicas(owner)) > 1;
        self.live_pods.get(&owner).is_some_and(is_so)
    }

    pub fn allowance(&self, id: usize) -> Allowance {
        *self.allowances[id].get_or_init(|| self.compute_allowance(id))
    }

    /// A budget's status is believed where it has an up-to-date one; otherwise the disruption
    /// controller's sums are done here.
    fn compute_allowance(&self, id: usize) -> Allowance {
        let budget = self.get(id);
        let coverage = &self.coverage[id];
        let status = Some(&budget.status)
            .filter(|status| **status != BudgetStatus::default() && !budget.is_stale());
        let counted = status.filter(|status| status.expected_pods > 0);
        let mut owners = coverage.owners.clone();
        owners.sort();
        owners.dedup();
        let is_by_count = matches!(budget.spec.min_available, Some(CountOrPercent::Count(_)));
        let missing: i64 = owners.iter().map(|&o| (self.replicas(o) - self.live(o)).max(0)).sum();
        let expected = match counted.map(|status| i64::from(status.expected_pods)) {
            pods if is_by_count => {
                (coverage.live + missing).max(pods.unwrap_or_default() - coverage.ending)
            }
            Some(replicas) => replicas,
            None if owners
                .iter()
                .any(|owner| matches!(owner.kind, "Job" | "CronJob" | "DaemonSet")) =>
            {
                0
            }
            None => owners.iter().filter(|o| o.kind != "Pod").map(|&o| self.replicas(o)).sum(),
        };
        let desired = budget.desired_of(expected).filter(|_| expected > 0);
        let healthy = counted.map_or(coverage.healthy, |s| s.current_healthy.into());
        let now = match status {
            Some(status) => status.disruptions_allowed.into(),
            None => desired.map_or(0, |desired| healthy - desired),
        };
        // A replica outside the selector may enter it on becoming Ready, but one that is Ready will not.
        let all_live: i64 = owners.iter().map(|&owner| self.live(owner)).sum();
        let all_healthy: i64 = owners
            .iter()
            .filter_map(|owner| self.live_pods.get(owner))
            .map(|(_, healthy)| healthy)
            .sum();
        let healthy_outside = all_healthy - coverage.healthy;
        // The extra pod of a surge or a rollout opens a budget only for the moment. If the budget
        // selects only some replicas, that pod may not be among them.
        let extra: i64 = match coverage.live < all_live {
            true => 0,
            false => owners.iter().map(|&o| (self.live(o) - self.replicas(o)).max(0)).sum(),
        };
        let attainable = if is_by_count { expected - extra } else { expected - healthy_outside };
        Allowance {
            expected,
            is_partial: coverage.live < all_live && healthy_outside > 0,
            healthy,
            desired: desired.unwrap_or_default(),
            now,
            ever: now > extra || desired.is_some_and(|desired| desired < attainable),
            is_uncountable: now <= 0 && desired.is_none(),
        }
    }
}
