//! Taking over the replacements that an earlier run had not seen through. No other pod can stop a run.

use super::{
    Run, Scene,
    clock::{Clock, LONGEST_RESTART_BACKOFF},
    journal::Journal,
    replacement::Replacement,
    workload::{Controller, Member, Reading, WorkloadState},
};
use crate::{
    Snapshot, codes,
    migration::{checkpoint::Standing, workload_key::WorkloadKey},
    snapshot::{Kind, Pod},
};

impl Run {
    pub(super) fn resume(&mut self, snapshot: &Snapshot) {
        let Self { scene, workloads, journal, .. } = self;
        let checkpoint = scene.work.checkpoint.as_ref();
        let moved = |key: &WorkloadKey| checkpoint?.workloads.get(&key.to_string());
        // A replacement that was never created has no pod to show it, and may have been the only one.
        for kind in
            [Kind::Deployment, Kind::StatefulSet].into_iter().filter(|_| checkpoint.is_some())
        {
            for workload in snapshot.workloads(kind) {
                let key =
                    WorkloadKey::new(kind, workload.metadata.namespace(), workload.metadata.name());
                workloads.id_of(key, |key| {
                    let mut state = WorkloadState::default();
                    (state.key, state.controller) = (key, Controller::Replicated(kind));
                    state.apply_reading(Some(workload), scene.now);
                    state
                });
            }
        }
        let mut adopted = Vec::new();
        for id in workloads.ids() {
            let state = workloads.get(id);
            let standing = moved(&state.key).cloned().or_else(|| inferred_standing(state, scene));
            if let Some(standing) = standing.filter(|_| state.is_service()) {
                workloads.edit(id).adopt(standing, scene);
                adopted.push(id);
            } else if pending_since_migration(state, scene) > 0 {
                workloads.edit(id).adopt_pending(scene, journal);
            }
        }
        self.keep_spot_closed(adopted);
    }

    /// While spot was closed only on-demand pods moved, so it stays closed for their replacements.
    fn keep_spot_closed(&mut self, mut adopted: Vec<usize>) {
        let Self { scene, workloads, batch, .. } = self;
        let may_use_spot = |it: &Member| scene.work.consent().allows(codes::LANDS_ON_SPOT, &it.pod);
        adopted.retain(|id| {
            let state = workloads.get(*id);
            state.progress.departures > 0 && !state.replicas().any(may_use_spot)
        });
        let tainted = Vec::from_iter(scene.nodes.kept_out().cloned());
        if adopted.is_empty() || tainted.is_empty() {
            return;
        }
        batch.kept_out.get_or_insert_default().extend(tainted);
        for id in adopted {
            workloads.edit(id).progress.left_on_demand_at = Some(scene.now);
        }
    }
}

/// Without a checkpoint, only the workloads that still have pods to move are known to be ours.
fn inferred_standing(state: &WorkloadState, scene: &Scene) -> Option<Standing> {
    state.to_move().next()?;
    let workload = state.key.to_string();
    let earlier = scene.work.operation.earlier.as_ref().filter(|_| scene.work.checkpoint.is_none());
    let known = earlier.and_then(|(_, start)| Some((start, start.unhealthy_replicas(&workload)?)));
    let Some((start, down)) = known else {
        // Whichever run released a pod, its replacement is the newest.
        state.to_move().find(|member| member.pod.released_by().is_some())?;
        let mut others: Vec<_> = state.replicas().map(|member| &member.pod).collect();
        others.sort_by_key(|pod| pod.metadata.creation_timestamp);
        others.truncate(state.desired.saturating_sub(1));
        let down = others.iter().filter(|pod| !pod.is_ready()).count();
        let others = others.into_iter().map(Standing::hash).collect();
        return Some(Standing { workload, down, others, ..Standing::default() });
    };
    let is_older = |pod: &&Pod| {
        pod.metadata.creation_timestamp < Some(start.time)
            || pod.node_name().is_some() && start.was_on_targets(pod)
    };
    let elsewhere = state.replicas().filter(|member| !member.is_to_move).map(|member| &member.pod);
    let others: Vec<_> = elsewhere.filter(is_older).map(Standing::hash).collect();
    let to_move = state.desired.saturating_sub(others.len());
    Some(Standing { workload, replicas: state.desired, down, to_move, others, crashing: 0 })
}

/// In a rollback, how many replacements of the migration still have no node.
fn pending_since_migration(state: &WorkloadState, scene: &Scene) -> usize {
    let moved = scene.work.scope.rollback.as_ref().and_then(|scope| scope.moved.as_ref());
    let Some(before) = moved.and_then(|it| it.workloads.get(&state.key.to_string())) else {
        return 0;
    };
    let (scheduled, pending): (Vec<_>, Vec<_>) =
        state.replicas().partition(|member| member.pod.node_name().is_some());
    pending.len().min(before.replicas.saturating_sub(before.down + scheduled.len()))
}

impl WorkloadState {
    fn adopt(&mut self, standing: Standing, scene: &Scene) {
        let has_soaked = scene.work.checkpoint.as_ref().is_some_and(|it| it.has_soaked);
        let crashed_since = scene.time_before(LONGEST_RESTART_BACKOFF);
        let clock = Clock::at(scene.now);
        let is_ours =
            |it: &Member| it.is_replica() && !it.is_to_move && !standing.ran_elsewhere(&it.pod);
        let is_through = |it: &Member| {
            has_soaked && self.is_available(it, &clock) && !it.pod.has_crashed_since(crashed_since)
        };
        let (through, mut unfinished): (Vec<_>, Vec<_>) =
            self.members.values().filter(|it| is_ours(it)).partition(|it| is_through(it));
        let (waiting, released): (Vec<_>, Vec<_>) =
            self.to_move().filter(|it| it.pod.is_live()).partition(|it| it.is_replica());
        let left = standing.to_move.saturating_sub(waiting.len()).max(released.len());
        let departures = left.saturating_sub(through.len());
        if departures == 0 {
            return;
        }
        // If there are more than it owes, the rest are a scale-up's.
        unfinished.sort_by_key(|it| (!it.pod.is_ready(), it.pod.metadata.creation_timestamp));
        let names = unfinished.iter().take(departures).map(|it| it.pod.metadata.name.clone());
        for name in Vec::from_iter(names) {
            self.members.entry(name).and_modify(|it| it.replacement = Some(Replacement::default()));
        }
        if self.controller == Controller::Operator {
            self.desired = self.desired.max(standing.replicas);
        }
        self.reading = Reading::At(scene.now);
        let progress = &mut self.progress;
        (progress.departures, progress.tolerated) = (departures, standing.down);
        progress.scheduled_before = standing.replicas.saturating_sub(standing.down);
        (progress.complete_at, progress.standing) = (scene.now, Some(standing));
    }

    fn adopt_pending(&mut self, scene: &Scene, journal: &mut Journal) {
        let count = pending_since_migration(self, scene);
        let pending =
            self.members.values_mut().filter(|it| it.is_replica() && it.pod.node_name.is_empty());
        pending.take(count).for_each(|member| member.replacement = Some(Replacement::default()));
        self.note_standing(scene, journal);
        self.progress.departures = count;
    }
}
