//! Which pods go next, and how many at once.

use std::{cmp::Reverse, time::Duration};

use super::{
    Run,
    action::{Action, Eviction, PodRef},
    eligibility::{Eligibility, Wait},
    phases::Phase,
    retry::Attempt,
    workload::{Controller, WorkloadState},
    workload_key::WorkloadKey,
};
use crate::snapshot::Pod;

/// Each replacement that becomes Ready lets so many more pods be in flight.
const WIDENING: usize = 2;
/// A budget's status lags behind its pods. Single replicas do not take that gap for their turn.
const BUDGET_LAG: Duration = Duration::from_secs(5);

/// An operator that has been asked for an eviction counts as moving that pod for this long.
const OPERATOR_PATIENCE: Duration = Duration::from_secs(60);

/// What a workload loses while one of its pods is moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    /// A replica that it can spare, or nothing if it is surged.
    SpareReplica,
    /// Its only Ready replica, or a Job's work.
    Everything,
}

/// A workload that has Ready pods left to move. The first in order can best spare one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    loss: Loss,
    /// A canary proves little if its workload is ill, promises no replacement, or is sent elsewhere.
    is_poor_canary: bool,
    holds_data: bool,
    /// The largest workloads take longest, so they start first.
    size: Reverse<usize>,
    key: WorkloadKey,
}

impl Run {
    /// Up to `room` evictions and starts of surges.
    pub(super) fn next_moves(&mut self, room: usize) -> Vec<Action> {
        let mut actions = Vec::new();
        let is_rollback = self.operation.rolls_back().is_some();
        if room == 0 || self.is_paused() {
            return actions;
        }
        if self.phase == Phase::Move || is_rollback {
            self.evict_unready_pods(room, &mut actions);
        }
        if !self.cued.is_empty() && !matches!(self.phase, Phase::Soak(..)) {
            // These have had their turn, so asking again takes no new place in the window.
            self.evict_where(
                |run, pod| run.cued.contains_key(&pod.metadata.uid),
                room,
                &mut actions,
            );
        }
        let window = match self.phase {
            // In a rollback, the replacements of the broken pods are the canaries.
            Phase::Canary if !actions.is_empty() || self.is_evicting() => return actions,
            Phase::Canary => 1,
            Phase::Move => self.max_unavailable.min(1 + WIDENING * self.proven),
            _ => return actions,
        };
        let (mut in_flight, mut down) = self.count_in_flight();
        if in_flight >= window {
            self.sparing_at = self.now;
            return actions;
        }
        let mut turns = self.turns();
        let last = turns.split_off(turns.partition_point(|turn| turn.loss == Loss::SpareReplica));
        let has_sparing_workloads = turns.iter().any(|turn| self.may_move_soon(&turn.key));
        if turns.iter().any(|turn| self.workloads.get(&turn.key).is_some_and(|it| it.awaited() > 0))
        {
            self.sparing_at = self.now;
        }

        // One pod of each workload at a time, so that no workload takes up the whole window.
        while !turns.is_empty() && in_flight < window && actions.len() < room {
            turns.retain(|turn| {
                let action = (in_flight < window && actions.len() < room)
                    .then(|| self.move_one(&turn.key))
                    .flatten();
                let Some(action) = action else { return false };
                actions.push(action);
                in_flight += 1;
                self.sparing_at = self.now;
                true
            });
        }
        if has_sparing_workloads && self.now < self.sparing_at + BUDGET_LAG {
            return actions;
        }
        if self.phase == Phase::Canary && actions.is_empty() {
            // With no replica to spare, a pod that serves nobody is the next best canary.
            self.evict_unready_pods(room, &mut actions);
            if !actions.is_empty() {
                return actions;
            }
        }
        let few = (self.max_unavailable / 4).max(2);
        for turn in last {
            if in_flight >= window || down >= few || actions.len() >= room {
                break;
            }
            if let Some(action) = self.move_one(&turn.key) {
                actions.push(action);
                in_flight += 1;
                down += 1;
            }
        }
        actions
    }

    /// Whether an eviction has been sent that the watch does not show yet.
    fn is_evicting(&self) -> bool {
        self.remaining_pods().any(|(_, _, pod)| {
            !pod.is_terminating()
                && matches!(self.attempt(pod), Some(Attempt::Sent | Attempt::Accepted))
        })
    }

    /// How many of a workload's pods are on their way, or have a replacement that is not Ready yet.
    fn in_flight(&self, key: &WorkloadKey) -> usize {
        let Some(workload) = self.workloads.get(key) else { return 0 };
        let is_leaving = |pod: &&Pod| match self.attempt(pod) {
            Some(Attempt::Sent | Attempt::Accepted) => true,
            // Once its pause is over it needs a place in the window, to be tried again.
            Some(Attempt::Uncertain { retry_at, .. }) => self.now < *retry_at,
            _ => self
                .cued
                .get(&pod.metadata.uid)
                .is_some_and(|at| self.now < *at + OPERATOR_PATIENCE),
        };
        let leaving = workload.live().filter(|pod| pod.is_ready()).filter(is_leaving).count();
        // A surge whose new pod is Ready only waits for the soak to end.
        let is_surging =
            self.surges.get(key).is_some_and(|surge| surge.is_open()) && workload.ready() < 2;
        leaving + workload.awaited().max(usize::from(is_surging))
    }

    /// How many pods are in flight, and how many workloads have no Ready replica because of that.
    fn count_in_flight(&self) -> (usize, usize) {
        let mut pods = 0;
        let mut workloads_down = 0;
        for (key, workload) in self.affected_workloads() {
            let in_flight = self.in_flight(key);
            pods += in_flight;
            workloads_down += usize::from(
                in_flight > 0 && workload.size() <= 1 && !self.surges.contains_key(key),
            );
        }
        (pods, workloads_down)
    }

    fn turns(&self) -> Vec<Turn> {
        let mut turns = Vec::new();
        for (key, workload) in self.affected_workloads() {
            let is_surged = self.surges.contains_key(key);
            let mut pods = workload.live().filter(|pod| self.is_to_move(pod));
            let Some(pod) = pods.find(|pod| pod.is_ready() || is_surged) else { continue };
            let can_spare = is_surged || workload.size() > 1 && workload.is_service();
            let is_down_to_one = workload.ready() + workload.awaited() <= 1 && !is_surged;
            turns.push(Turn {
                loss: if can_spare && !is_down_to_one {
                    Loss::SpareReplica
                } else {
                    Loss::Everything
                },
                is_poor_canary: workload.unready_before + workload.crashing_before > 0
                    || !matches!(workload.controller, Controller::Replicated(_))
                    || self.bound_elsewhere.contains(&pod.metadata.uid),
                holds_data: pod.claim_names().next().is_some(),
                size: Reverse(workload.size()),
                key: key.clone(),
            });
        }
        turns.sort();
        turns
    }

    /// Whether a workload has a pod that is, or should soon be, free to go.
    fn may_move_soon(&self, key: &WorkloadKey) -> bool {
        let Some(workload) = self.workloads.get(key) else { return false };
        let mut pods = workload.live().filter(|pod| self.is_to_move(pod));
        pods.any(|pod| match self.eligibility(key, workload, pod) {
            // An operator, or a webhook, may take any time.
            Eligibility::Evictable(_) => {
                !matches!(self.attempt(pod), Some(Attempt::Deferred { .. }))
            }
            Eligibility::Waiting(Wait::Server(_)) | Eligibility::Blocked(_) => false,
            Eligibility::Waiting(_) => true,
        })
    }

    /// Starts the move of one of a workload's Ready pods, if one may go.
    fn move_one(&mut self, key: &WorkloadKey) -> Option<Action> {
        let workload = self.workloads.get(key)?;
        let mut pods: Vec<_> = workload.live().filter(|pod| self.is_to_move(pod)).collect();
        if let Some(surge) = self.surges.get(key) {
            let uid = pods
                .first()
                .filter(|pod| surge.may_start(self.now) && !self.is_blocked(key, workload, pod))?
                .metadata
                .uid
                .clone();
            self.reservation.delete_soon(&uid);
            return Some(self.surges.get_mut(key)?.start(key));
        }
        // A pod that may be leaving already is first, and one that has been refused is last.
        pods.retain(|pod| pod.is_ready());
        pods.sort_by_key(|pod| {
            let attempt = self.attempt(pod);
            let turn = attempt.map_or(1, |attempt| if attempt.may_be_leaving() { 0 } else { 2 });
            (turn, pod.metadata.name())
        });
        let eviction = pods.into_iter().find_map(|pod| self.eviction(key, workload, pod))?;
        Some(self.send(key, eviction))
    }

    /// Pods that are not Ready serve nobody, so they take no place in the window.
    fn evict_unready_pods(&mut self, room: usize, actions: &mut Vec<Action>) {
        self.evict_where(|_, pod| !pod.is_ready() || pod.is_finished(), room, actions);
    }

    fn evict_where(
        &mut self,
        is_chosen: fn(&Self, &Pod) -> bool,
        room: usize,
        actions: &mut Vec<Action>,
    ) {
        let chosen = self.remaining_pods().filter(|(_, _, pod)| is_chosen(self, pod));
        let evictions = chosen.filter_map(|(key, workload, pod)| {
            Some((key.clone(), self.eviction(key, workload, pod)?))
        });
        for (key, eviction) in Vec::from_iter(evictions.take(room - actions.len())) {
            actions.push(self.send(&key, eviction));
        }
    }

    fn eviction(&self, key: &WorkloadKey, workload: &WorkloadState, pod: &Pod) -> Option<Eviction> {
        let Eligibility::Evictable(budget) = self.eligibility(key, workload, pod) else {
            return None;
        };
        let is_protected =
            matches!(self.attempt(pod), Some(Attempt::Deferred { is_by_budget: true, .. }));
        Some(Eviction {
            pod: PodRef::of(pod),
            uid: pod.metadata.uid.clone(),
            placeholder: None,
            grace_period: self.scope.grace_period,
            ignores_budget: self.scope.deletes_unhealthy_pods() && is_protected && !pod.is_ready(),
            budget: budget.map(|tracked| tracked.budget.metadata.name.clone()),
            is_operators: pod.is_operators()
                || budget.is_some_and(|tracked| tracked.budget.is_operators(pod)),
        })
    }

    fn send(&mut self, key: &WorkloadKey, mut eviction: Eviction) -> Action {
        let uid = eviction.uid.clone();
        eviction.placeholder = self.reservation.release(&uid);
        if let Some(budget) = &eviction.budget {
            self.budgets.charge(&key.namespace, budget);
        }
        if let Some(workload) = self.workloads.get_mut(key) {
            workload.expect_replacement(&uid, self.now);
        }
        let tries = self.attempts.get(&uid).map_or(0, |(_, tries)| *tries);
        self.attempts.insert(uid, (Attempt::Sent, tries + 1));
        Action::Evict(eviction)
    }
}
