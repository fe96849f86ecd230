//! The order of a run's phases, and what each waits for.

use std::{collections::VecDeque, time::Duration};

use compact_str::CompactString as Str;

use super::{
    Run,
    action::{Action, NodeEdit},
    baseline::Baseline,
    event::Event,
    replacement::Health,
    workload_key::WorkloadKey,
};
use crate::{
    Finding, Result, Snapshot, codes, migration::plan::MigrationWork, snapshot::Node,
    undo::node_pool::NodePoolEdit,
};

/// The scheduler may keep finding room in other pools. After so many canaries, one of those will do.
const CANARIES_OFF_TARGET: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Phase {
    Steer,
    Reserve,
    Cordon,
    Canary,
    /// The canary's workload and UID.
    Soak(WorkloadKey, Str),
    /// It is called "verify" once no pod is left to evict.
    Move,
    Done,
}

impl Phase {
    pub fn has_cordoned(&self) -> bool {
        !matches!(self, Self::Steer | Self::Reserve)
    }
}

/// The writes that lead new pods and new nodes to the targets, in waves.
pub(super) fn steering(snapshot: &Snapshot, work: &MigrationWork<'_>) -> VecDeque<Vec<Action>> {
    let edit_all = |nodes: &[&Node], edit: NodeEdit| -> Vec<Action> {
        nodes.iter().map(|node| Action::EditNode(Box::new((*node).clone()), edit)).collect()
    };
    let edit_node_pools = |wanted: NodePoolEdit| -> Vec<Action> {
        let edits = work.node_pool_edits.iter().filter(|(_, edit)| *edit == wanted);
        edits.map(|(name, edit)| Action::EditNodePool(name.clone(), *edit)).collect()
    };
    let cordon = &work.cordon;
    let mut waves = VecDeque::new();
    if let Some(id) = cordon.operation.rolls_back() {
        // The rollback's own record comes first, so that a second run can find it after the undo.
        waves.push_back(edit_all(&work.source_nodes, NodeEdit::Record));
        waves.push_back(vec![Action::Undo(id.into())]);
        waves.push_back(edit_all(&work.uncordon, NodeEdit::UncordonForGood));
        waves.push_back(edit_node_pools(NodePoolEdit::Cap));
        return waves;
    }
    if let Some((write, rules)) = cordon.priorities_write(snapshot) {
        let namespace = snapshot.autoscaler_namespace().into();
        waves.push_back(vec![Action::EditPriorities { namespace, write, rules: rules.clone() }]);
    }
    waves.push_back(edit_all(&work.uncordon, NodeEdit::Uncordon));
    waves.extend([NodePoolEdit::Uncap, NodePoolEdit::Cap].map(edit_node_pools));
    waves
}

impl Run {
    /// Up to about `room` requests that may be sent now, `now` being the time since the run began.
    /// An error ends the run.
    pub fn next_actions(&mut self, now: Duration, room: usize) -> Result<Vec<Action>> {
        self.now = now;
        if self.phase == Phase::Done {
            // A fresh list may show that there is more to do after all.
            self.phase = Phase::Move;
        }
        if let Some(error) = self.failure.clone() {
            return Err(error);
        }
        self.nodes.check()?;
        self.observe_workloads();
        self.check_replacements()?;
        while let Some(next) = self.next_phase()? {
            self.enter(next);
        }

        let mut actions = self.nodes.next_cordons(room);
        let room_left = |actions: &[Action]| room.saturating_sub(actions.len());
        match self.phase {
            Phase::Steer => actions.extend(self.next_steering(room)),
            Phase::Reserve if self.cordons_first && !self.nodes.are_all_cordoned() => {}
            Phase::Reserve => {
                actions.extend(self.reservation.next_deletions(room_left(&actions)));
                actions.extend(self.reservation.next_creations(now, room_left(&actions)));
            }
            Phase::Cordon | Phase::Done => {}
            Phase::Canary | Phase::Soak(..) | Phase::Move => {
                actions.extend(self.reservation.next_deletions(room_left(&actions)));
                actions.extend(self.next_reads(room_left(&actions)));
                actions.extend(self.next_surge_steps());
                // Until a node that has joined is cordoned, a replacement could land on it.
                if self.nodes.are_all_cordoned() {
                    actions.extend(self.next_moves(room_left(&actions)));
                }
            }
        }
        Ok(actions)
    }

    /// Whether the last call of [`next_actions`](Self::next_actions) found nothing left to do.
    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    /// The phase that follows, if this one is over.
    fn next_phase(&mut self) -> Result<Option<Phase>> {
        let elapsed = self.now.saturating_sub(self.phase_began);
        Ok(match &self.phase {
            Phase::Steer => {
                let is_over =
                    self.steering_unanswered == 0 && self.steering.iter().all(Vec::is_empty);
                is_over.then_some(Phase::Reserve)
            }
            Phase::Reserve if self.reservation.is_complete() => Some(Phase::Cordon),
            Phase::Reserve if elapsed >= self.limits.capacity_timeout => {
                return Err(self.no_capacity());
            }
            Phase::Reserve | Phase::Done => None,
            Phase::Cordon => self.nodes.are_all_cordoned().then_some(Phase::Canary),
            Phase::Soak(..) if self.request.no_wait && self.is_over() => Some(Phase::Done),
            // It is gone for a good reason, such as a scale-down, or its workload was ill before.
            Phase::Soak(key, uid) if self.health_of(key, uid) != Some(&Health::Ready) => {
                Some(Phase::Canary)
            }
            Phase::Soak(..) => (elapsed >= self.limits.soak).then_some(Phase::Move),
            Phase::Canary => match self.find_canary() {
                Some(soak) => Some(soak),
                None => self.is_over().then_some(Phase::Done),
            },
            Phase::Move => self.is_over().then_some(Phase::Done),
        })
    }

    fn enter(&mut self, phase: Phase) {
        if self.phase == Phase::Reserve {
            self.events.extend(self.reservation.take_progress());
            // Much may have changed while the nodes were awaited.
            if matches!(self.baseline, Baseline::Now) {
                self.measure_baseline();
            }
        }
        if phase == Phase::Cordon || phase == Phase::Reserve && self.cordons_first {
            self.nodes.begin_cordon(|node| self.operation.cordon(node, true).is_some());
        }
        self.phase = phase;
        self.phase_began = self.now;
        self.sparing_at = self.now;
    }

    fn next_steering(&mut self, room: usize) -> Vec<Action> {
        if self.steering_unanswered == 0 {
            self.steering.retain(|wave| !wave.is_empty());
        }
        let Some(wave) = self.steering.front_mut() else { return Vec::new() };
        let actions: Vec<_> = wave.drain(..room.min(wave.len())).collect();
        self.steering_unanswered += actions.len();
        actions
    }

    fn health_of(&self, key: &WorkloadKey, uid: &str) -> Option<&Health> {
        Some(&self.workloads.get(key)?.new_pods.get(uid)?.health)
    }

    /// The soak of a replacement that is Ready on a target, if there is one.
    fn find_canary(&mut self) -> Option<Phase> {
        let mut ready: Vec<_> =
            self.replacements().filter(|(.., it)| it.health == Health::Ready).collect();
        ready.sort_by_key(|(_, pod, _)| !self.nodes.is_target(&pod.node_name));
        let &(key, pod, _) = ready.first()?;
        let is_on_target = self.nodes.is_target(&pod.node_name);
        if !is_on_target && ready.len() < CANARIES_OFF_TARGET {
            return None;
        }
        let soak = Phase::Soak(key.clone(), pod.metadata.uid.clone());
        let pod = format!("Pod {}", pod.metadata.full_name());
        if !is_on_target {
            let message = "the first replacements all landed outside the targets, so the canary does not test them";
            let help = "to keep the pods out of other pools, cordon those for the time being";
            self.warn(Finding::warning(codes::OUTSIDE_TARGETS, message).with_help(help));
        }
        if !self.limits.soak.is_zero() {
            self.events.push(Event::Soaking { pod, soak: self.limits.soak });
        }
        Some(soak)
    }

    /// Whether nothing is left to move, or to wait for.
    fn is_over(&self) -> bool {
        let is_awaited = self.affected_workloads().any(|(_, workload)| {
            workload.may_return(self.now) || workload.awaited() > 0 && !self.request.no_wait
        });
        !is_awaited
            && (self.request.no_wait || !self.is_paused())
            && self.nodes.are_all_cordoned()
            && !self.surges.values().any(|surge| surge.is_open())
            && self.remaining_pods().all(|(key, workload, pod)| self.is_blocked(key, workload, pod))
    }
}
