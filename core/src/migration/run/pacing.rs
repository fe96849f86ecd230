//! Which pods go next, and how many at once.

use std::time::Duration;

use super::{
    Run,
    assessment::{Count, Loss, Move},
    clock::{BUDGET_LAG, Clock, FRESH_DECISION},
    eligibility::Method,
    phase::Phase,
    retry::{Attempt, is_denial},
};
use crate::{
    Finding, codes,
    migration::action::{Action, ApiFailure, Eviction, PodRef},
};

/// Each replacement that becomes available lets so many more pods be in flight.
const WIDENING: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Pace {
    /// How many pods may be unavailable at once, when the target has proved itself.
    pub max_unavailable: usize,
    /// Since when no workload that can spare a replica has made progress.
    pub stalled_since: Option<Duration>,
}

impl Run {
    /// Up to about `room` of the requests that empty the batch's nodes.
    pub(super) fn next_requests(&mut self, room: usize, clock: &Clock) -> Vec<Action> {
        for uid in std::mem::take(&mut self.journal.replaced) {
            self.reservation.delete_soon(&uid);
        }
        if self.workloads.tally[Count::ShortOfRoom] > 0 && self.scene.phase.has_cordoned() {
            self.reservation.delete_all_soon();
        }
        let mut actions = self.scene.nodes.next_writes(room);
        let room_left = |actions: &[Action]| room.saturating_sub(actions.len());
        actions.extend(self.reservation.next_deletions(room_left(&actions)));
        actions.extend(self.workloads.next_reads(room_left(&actions)));
        // Until every node is as it should be, a placeholder or a replacement could land on a wrong one.
        let is_steady = self.scene.nodes.is_steady();
        if self.scene.phase == Phase::Reserve && (is_steady || self.reservation.has_written) {
            actions.extend(self.reservation.next_creations(clock, room_left(&actions)));
        }
        let may_move = is_steady
            && self.has_turn
            && self.scene.phase.has_cordoned()
            && self.workloads.tally[Count::Troubled] == 0;
        let room = room_left(&actions).saturating_sub(self.checkpointer.held());
        let moves = if may_move { self.next_moves(room, clock) } else { Vec::new() };
        let decided = moves.into_iter().map(|action| (action, clock.now));
        let (write, moves) = self.checkpointer.admit(decided, &mut self.journal);
        actions.extend(write);
        for (mut action, decided_at) in moves {
            let is_fresh = clock.now < decided_at + FRESH_DECISION;
            if may_move && is_fresh || !self.take_back(&action, clock) {
                self.make_room(&mut action);
                actions.push(action);
            }
        }
        actions
    }

    /// Has a move that has waited for the checkpoint decided again. Says whether it was a move.
    fn take_back(&mut self, action: &Action, clock: &Clock) -> bool {
        let (name, uid) = match action {
            Action::Evict(Eviction { pod, uid, budget, .. }) => {
                budget.iter().for_each(|id| self.scene.budgets.record_reply(*id, false));
                (pod.name.as_str(), uid)
            }
            Action::Release { pod, .. } => (pod.name(), &pod.metadata.uid),
            _ => return false,
        };
        if let Some(member) = self.workloads.member(name, uid) {
            (member.attempt, member.is_being_released) = (None, false);
        }
        self.workloads.reconsider_all(&self.scene);
        clock.wake_at_once();
        true
    }

    /// A ReplicaSet makes its replacement at once, so that pod's placeholder goes with the move. Any
    /// other's stays until its replacement exists.
    fn make_room(&mut self, action: &mut Action) {
        match action {
            Action::Evict(eviction) if eviction.is_replaced_at_once => {
                eviction.placeholder = self.reservation.release(&eviction.uid);
            }
            Action::Release { pod, placeholder, .. } => {
                *placeholder = self.reservation.release(&pod.metadata.uid);
            }
            _ => {}
        }
    }

    fn next_moves(&mut self, room: usize, clock: &Clock) -> Vec<Action> {
        let mut actions = Vec::new();
        while actions.len() < room
            && let Some((id, chore)) = self.workloads.next_chore()
        {
            let Some(action) = self.begin_move(id, chore) else { break };
            actions.push(action);
        }
        let window = match self.scene.phase {
            Phase::Canary => 1,
            Phase::Move => self.pace.max_unavailable.min(1 + WIDENING * self.journal.proven),
            _ => return actions,
        };
        // One pod of each workload in a round, so that no workload takes up the whole window.
        loop {
            let free = window.saturating_sub(self.workloads.tally[Count::InFlight]);
            let first = self.workloads.turns.first().map(|(turn, _)| turn.loss);
            let round =
                self.workloads.turns.iter().take_while(|(turn, _)| Some(turn.loss) == first);
            let round: Vec<_> = round.take(free.min(room - actions.len())).copied().collect();
            if free == 0
                || self.workloads.tally[Count::Spared] > 0
                || first == Some(Loss::SpareReplica)
            {
                self.pace.stalled_since = None;
            }
            let before = actions.len();
            for (turn, id) in round {
                let step = self.workloads.assessment(id).and_then(|it| Some(it.turn.clone()?.1));
                if let Some(step) = step.filter(|_| self.is_time_for(turn.loss, clock)) {
                    actions.extend(self.begin_move(id, step));
                }
            }
            if actions.len() == before {
                return actions;
            }
        }
    }

    /// Whether a move that costs so much may begin. The cheapest come first.
    fn is_time_for(&mut self, loss: Loss, clock: &Clock) -> bool {
        let tally = self.workloads.tally;
        let mut has_stalled = || {
            tally[Count::Spared] == 0
                && clock.has_waited(*self.pace.stalled_since.get_or_insert(clock.now), BUDGET_LAG)
        };
        match loss {
            _ if tally[Count::Alone] > 0 => false,
            Loss::SpareReplica => true,
            _ if tally[Count::Sparing] > 0 && !has_stalled() => false,
            Loss::Nothing => true,
            Loss::Everything => tally[Count::Down] < (self.pace.max_unavailable / 4).max(2),
            Loss::LastBackend => tally[Count::InFlight] == 0,
        }
    }

    fn begin_move(&mut self, id: usize, (name, method): Move) -> Option<Action> {
        let Self { scene, workloads, journal, .. } = self;
        let workload = workloads.edit(id);
        workload.begin_move(&name, scene, journal);
        let member = workload.members.get_mut(&name)?;
        let earlier = member.attempt.replace(Attempt::Sent);
        member.tries += 1;
        let (pod, uid) = (&member.pod, member.pod.metadata.uid.clone());
        let is_replaced_at_once =
            pod.metadata.controller().is_some_and(|it| it.kind == "ReplicaSet");
        let action = match method {
            Method::Release => {
                member.is_being_released = true;
                let deployment_uid = workload.treatment.surge.as_deref().unwrap_or_default();
                let write = scene.work.operation.release(pod, deployment_uid);
                Action::Release { pod: Box::new(pod.clone()), write, placeholder: None }
            }
            Method::Evict(budget) => {
                let is_protected =
                    matches!(earlier, Some(Attempt::Deferred { is_by_budget: true, .. }));
                let scope = &scene.work.scope;
                let tracked = budget.and_then(|id| scene.budgets.charge(id));
                Action::Evict(Eviction {
                    pod: PodRef::of(pod),
                    uid,
                    placeholder: None,
                    is_replaced_at_once,
                    grace_period: scope.grace_period,
                    ignores_budget: scope.deletes_unhealthy_pods()
                        && is_protected
                        && !pod.is_ready(),
                    budget,
                    is_operators: pod.is_operators()
                        || tracked.is_some_and(|tracked| tracked.budget.is_operators(pod)),
                })
            }
        };
        if let Method::Evict(Some(budget)) = method {
            workloads.reconsider_under(budget);
        }
        workloads.refresh(scene, journal);
        Some(action)
    }

    pub(super) fn record_eviction(&mut self, eviction: &Eviction, failure: Option<ApiFailure>) {
        let Eviction { pod, uid, budget, is_operators, .. } = eviction;
        if let Some(id) = *budget {
            self.scene.budgets.record_reply(id, failure.is_none());
            self.workloads.reconsider_under(id);
        }
        let name = format!("{}/{}", pod.namespace, pod.name);
        let member = self.workloads.member(&pod.name, uid);
        let Some(failure) = failure else {
            member.into_iter().for_each(|member| member.attempt = Some(Attempt::Accepted));
            let verb = if eviction.ignores_budget { "deleted" } else { "evicted" };
            return self.journal.record_move(uid, name, verb);
        };
        let Some(member) = member else { return };
        let attempt = Attempt::after(&failure, member.tries, *is_operators, self.scene.now);
        if *is_operators && matches!(attempt, Attempt::Deferred { .. }) {
            member.cued_at.get_or_insert(self.scene.now);
        }
        member.attempt = Some(attempt);
        if is_denial(&failure) {
            let finding = Finding::warning(codes::EVICTION_DEFERRED, failure.error.message());
            self.journal.warn(finding.on(format_args!("Pod {name}")));
        }
    }
}
