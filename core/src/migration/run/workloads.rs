//! All the workloads of the cluster. Each is assessed again only when something that it depends on
//! has changed, so the cost of an event does not grow with the size of the run.

use std::{collections::BTreeSet, time::Duration};

use compact_str::CompactString as Str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Scene,
    assessment::{Assessment, Count, Move, Tally, Turn},
    clock::{Clock, PAUSE_WHEN_REFUSED},
    journal::Journal,
    judge::Judge,
    retry::Attempt,
    workload::{Controller, Member, Progress, Reading, WorkloadState},
};
use crate::{
    Snapshot, codes,
    migration::{
        action::{Action, ApiFailure, WatchEvent},
        batch::Treatment,
        surge,
        workload_key::WorkloadKey,
    },
    snapshot::{Pod, Workload, find},
};

#[derive(Debug, Default)]
pub(super) struct Workloads {
    all: Vec<WorkloadState>,
    ids: FxHashMap<WorkloadKey, usize>,
    /// Each pod's workload, by the pod's UID.
    owners: FxHashMap<Str, usize>,
    /// The latest assessment of each workload that has, or has had, a pod to move in this batch.
    assessments: FxHashMap<usize, Assessment>,
    stale: BTreeSet<usize>,
    timers: BTreeSet<(Duration, usize)>,
    /// The workloads that have asked each budget.
    under_budget: FxHashMap<usize, BTreeSet<usize>>,
    /// The sum of the assessments.
    pub tally: Tally,
    /// The workloads with a pod that may go if the window has room. The first can best spare it.
    pub turns: BTreeSet<(Turn, usize)>,
    /// Those with a move that takes no new place in the window.
    chores: BTreeSet<usize>,
    reads: BTreeSet<usize>,
}

impl Workloads {
    pub fn load(&mut self, snapshot: &Snapshot, scene: &Scene) {
        for pod in snapshot.pods.iter().filter(|pod| pod.is_drainable()) {
            let id = self.id_for(pod);
            self.all[id].load(pod, scene);
        }
    }

    /// Starts afresh, with what a snapshot and its plan say of each workload.
    pub fn begin_batch(
        &mut self,
        snapshot: &Snapshot,
        mut treatment: impl FnMut(&WorkloadKey) -> Treatment,
        scene: &Scene,
    ) {
        let Self { all, ids, owners, .. } = std::mem::take(self);
        *self = Self { all, ids, owners, ..Self::default() };
        for state in &mut self.all {
            state.treatment = treatment(&state.key);
            state.progress = Progress::default();
            state.desired = state.members.values().filter(|it| !it.pod.is_finished()).count();
            state.reading = Reading::At(scene.now);
            if let Controller::Replicated(kind) = state.controller
                && let Some(found) =
                    find(snapshot.workloads(kind), &state.key.namespace, &state.key.name)
            {
                state.apply_reading(Some(found), scene.now);
            }
            state.short_since = (state.replicas().count() < state.desired).then_some(scene.now);
            for member in state.members.values_mut() {
                member.replacement = None;
            }
        }
        self.reconsider_all(scene);
    }

    pub fn get(&self, id: usize) -> &WorkloadState {
        &self.all[id]
    }

    /// A workload to change, which is then assessed again.
    pub fn edit(&mut self, id: usize) -> &mut WorkloadState {
        self.stale.insert(id);
        &mut self.all[id]
    }

    pub fn ids(&self) -> std::ops::Range<usize> {
        0..self.all.len()
    }

    /// The id of the workload with this key, which is added if it is new.
    pub fn id_of(
        &mut self,
        key: WorkloadKey,
        new: impl FnOnce(WorkloadKey) -> WorkloadState,
    ) -> usize {
        *self.ids.entry(key).or_insert_with_key(|key| {
            self.all.push(new(key.clone()));
            self.all.len() - 1
        })
    }

    fn id_for(&mut self, pod: &Pod) -> usize {
        let id = self.id_of(WorkloadKey::of(pod), |key| WorkloadState::new(key, pod));
        self.owners.insert(pod.metadata.uid.clone(), id);
        id
    }

    pub fn assessment(&self, id: usize) -> Option<&Assessment> {
        self.assessments.get(&id)
    }

    /// The workloads that the batch concerns, in order.
    pub fn affected(&self) -> impl Iterator<Item = (usize, &WorkloadState)> {
        let ids: BTreeSet<_> = self.assessments.keys().chain(&self.stale).copied().collect();
        ids.into_iter().map(|id| (id, &self.all[id]))
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.all.iter().flat_map(|state| state.members.values()).map(|member| &member.pod)
    }

    pub fn member(&mut self, name: &str, uid: &str) -> Option<&mut Member> {
        let id = *self.owners.get(uid)?;
        self.edit(id).members.get_mut(name)
    }

    pub fn observe(&mut self, event: WatchEvent<Pod>, scene: &Scene, journal: &mut Journal) {
        match event {
            WatchEvent::Apply(pod) => self.apply(pod, scene, journal),
            WatchEvent::Delete(pod) => self.delete(&pod, scene, journal),
            WatchEvent::List(mut pods) => {
                let listed: FxHashSet<_> = pods.iter().map(|pod| &pod.metadata.uid).collect();
                let gone = self.pods().filter(|pod| !listed.contains(&pod.metadata.uid));
                for pod in Vec::from_iter(gone.cloned()) {
                    self.delete(&pod, scene, journal);
                }
                // A pod leaves before its replacement comes.
                pods.sort_by_key(|pod| !self.owners.contains_key(&pod.metadata.uid));
                pods.into_iter().for_each(|pod| self.apply(pod, scene, journal));
            }
        }
    }

    fn apply(&mut self, pod: Pod, scene: &Scene, journal: &mut Journal) {
        if !pod.is_drainable() {
            return;
        }
        let earlier_owner = self.owners.get(&pod.metadata.uid).copied();
        let id = self.id_for(&pod);
        if let Some(earlier) = earlier_owner.filter(|earlier| *earlier != id) {
            self.all[earlier].members.remove(pod.name());
            self.touch(earlier);
        }
        let namesake = self.all[id].members.get(pod.name()).map(|member| &member.pod);
        if let Some(old) = namesake.filter(|old| old.metadata.uid != pod.metadata.uid).cloned() {
            self.delete(&old, scene, journal);
        }
        if scene.is_to_move(&pod) {
            self.stale.insert(id);
        }
        self.all[id].apply(pod, scene, journal);
        self.touch(id);
    }

    fn delete(&mut self, pod: &Pod, scene: &Scene, journal: &mut Journal) {
        if let Some(id) = self.owners.remove(&pod.metadata.uid) {
            self.all[id].delete(pod, scene, journal);
            self.touch(id);
        }
    }

    fn touch(&mut self, id: usize) {
        if self.assessments.contains_key(&id) {
            self.stale.insert(id);
        }
    }

    /// After a change of the nodes, the budgets or the phase.
    pub fn reconsider_all(&mut self, scene: &Scene) {
        for (id, state) in self.all.iter_mut().enumerate() {
            state.members.values_mut().for_each(|member| member.reconsider(scene));
            if self.assessments.contains_key(&id) || state.to_move().next().is_some() {
                self.stale.insert(id);
            }
        }
    }

    pub fn reconsider_under(&mut self, budget: usize) {
        self.stale.extend(self.under_budget.remove(&budget).into_iter().flatten());
    }

    /// Assesses the workloads that have changed, or whose time has come.
    pub fn refresh(&mut self, scene: &Scene, journal: &mut Journal) {
        let due = self.timers.iter().take_while(|(at, _)| *at <= scene.now);
        self.stale.extend(due.map(|(_, id)| id));
        for id in std::mem::take(&mut self.stale) {
            let clock = Clock::at(scene.now);
            self.all[id].advance(scene, &clock, journal);
            let new = Judge::new(&self.all[id], scene, clock).assess();
            if let Some(old) = self.assessments.remove(&id) {
                self.tally -= old.tally;
                if let Some((turn, _)) = old.turn {
                    self.turns.remove(&(turn, id));
                }
                if let Some(at) = old.wake_at {
                    self.timers.remove(&(at, id));
                }
                self.chores.remove(&id);
                self.reads.remove(&id);
            }
            self.tally += new.tally;
            self.turns.extend(new.turn.as_ref().map(|(turn, _)| (*turn, id)));
            self.timers.extend(new.wake_at.map(|at| (at, id)));
            self.chores.extend(new.chore.as_ref().map(|_| id));
            self.reads.extend(new.needs_reading.then_some(id));
            for budget in &new.budgets {
                self.under_budget.entry(*budget).or_default().insert(id);
            }
            self.assessments.insert(id, new);
        }
    }

    /// The next move that takes no new place in the window, unless another workload moves alone.
    pub fn next_chore(&self) -> Option<(usize, Move)> {
        let mut chores = self.chores.iter().filter_map(|id| Some((*id, self.assessments.get(id)?)));
        let (id, assessment) =
            chores.find(|(_, it)| it.tally[Count::Alone] == self.tally[Count::Alone])?;
        Some((id, assessment.chore.clone()?))
    }

    /// Has the run woken when an assessment runs out.
    pub fn wake(&self, clock: &Clock) {
        if let Some((at, _)) = self.timers.first() {
            clock.has_reached(*at);
        }
    }

    /// Up to `room` reads of the workloads that are unknown, or that may want fewer pods by now.
    pub fn next_reads(&mut self, room: usize) -> Vec<Action> {
        let mut actions = Vec::new();
        while actions.len() < room
            && let Some(id) = self.reads.pop_first()
        {
            let state = self.edit(id);
            if let Controller::Replicated(kind) = state.controller {
                state.reading = Reading::Sent;
                actions.push(Action::GetWorkload(state.key.clone(), kind));
            }
        }
        actions
    }

    /// Takes in a workload, its absence, or the status with which it could not be read.
    pub fn record_reading(
        &mut self,
        action: &Action,
        reply: Result<Option<Box<Workload>>, Option<u16>>,
        scene: &Scene,
    ) {
        let Action::GetWorkload(key, _) = action else { return };
        let Some(&id) = self.ids.get(key) else { return };
        let state = self.edit(id);
        match reply {
            Ok(found) => {
                state.apply_reading(found.as_deref(), scene.now);
                // A Deployment that the plan did not know is surged if it has no claims to look up.
                let is_unplanned = state.treatment.name.is_empty() && key.kind == "Deployment";
                let can_surge = |deployment: &Workload| {
                    let no_claims = Snapshot::default();
                    let obstacle = |it: &Member| {
                        surge::obstacle_to_run(&no_claims, &scene.work, deployment, &it.pod)
                    };
                    !scene.work.policy.no_surge && state.replicas().all(|it| obstacle(it).is_none())
                };
                if let Some(deployment) = found.filter(|it| is_unplanned && can_surge(it)) {
                    state.treatment.surge = Some(deployment.metadata.uid);
                }
            }
            // Only its pods tell how many it should have.
            Err(Some(403 | 404)) => {
                (state.controller, state.reading) = (Controller::Operator, Reading::At(scene.now));
            }
            Err(_) if state.progress.standing.is_none() => state.reading = Reading::Needed,
            Err(_) => state.reading = Reading::At(scene.now),
        }
    }

    pub fn record_release(
        &mut self,
        name: &str,
        uid: &str,
        failure: Option<ApiFailure>,
        now: Duration,
    ) {
        // The watch may have shown the release already.
        let Some(member) = self.member(name, uid).filter(|it| it.is_being_released) else { return };
        member.attempt = Some(match failure.map(|failure| failure.error) {
            None => Attempt::Accepted,
            // What the server answers in passing has been tried again already.
            Some(error) if matches!(error.code(), codes::FORBIDDEN | codes::API_ERROR) => {
                Attempt::Refused(error.to_string())
            }
            Some(error) => {
                Attempt::Uncertain { retry_at: now + PAUSE_WHEN_REFUSED, reason: error.to_string() }
            }
        });
    }
}
