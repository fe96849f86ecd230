//! Takes in what the watches show.

use rustc_hash::FxHashSet;

use super::{
    Run,
    budgets::Budgets,
    event::Event,
    phases::Phase,
    replacement::Replacement,
    workload::{Controller, LostPod, WorkloadState},
    workload_key::WorkloadKey,
};
use crate::snapshot::{Budget, Node, Pod};

/// A scheduler that has yet to hear of a cordon may bind a few more pods.
const SPARE_RETURNS: usize = 3;

/// What a watch shows of one kind of object.
#[derive(Clone, Debug)]
pub enum WatchEvent<T> {
    /// These are all the objects. A list is handed over whole, so nothing is decided on half of one.
    List(Vec<T>),
    /// An object is new or has changed.
    Apply(T),
    /// An object is gone.
    Delete(T),
}

/// A kind of object that a run watches.
pub trait Watched: Sized {
    /// Updates the run.
    fn update(run: &mut Run, event: WatchEvent<Self>);
}

impl Watched for Node {
    fn update(run: &mut Run, event: WatchEvent<Self>) {
        let changed = match event {
            WatchEvent::Delete(node) => return run.nodes.delete(node.name()),
            WatchEvent::Apply(node) => vec![node],
            WatchEvent::List(nodes) => {
                run.nodes.retain(&nodes);
                nodes
            }
        };
        let mut has_joined = false;
        for node in changed {
            has_joined |= run.nodes.apply(node);
        }
        if has_joined {
            // Its pods may have been seen before it.
            let has_pod_to_move =
                |workload: &WorkloadState| workload.pods.values().any(|pod| run.is_to_move(pod));
            let affected = run.workloads.iter().filter(|(_, workload)| has_pod_to_move(workload));
            let keys: Vec<_> = affected.map(|(key, _)| key.clone()).collect();
            run.affected.extend(keys);
        }
    }
}

impl Watched for Budget {
    fn update(run: &mut Run, event: WatchEvent<Self>) {
        match event {
            WatchEvent::Apply(budget) => run.budgets.apply(budget),
            WatchEvent::Delete(budget) => run.budgets.delete(&budget),
            WatchEvent::List(budgets) => {
                run.budgets = Budgets::default();
                for budget in budgets {
                    run.budgets.apply(budget);
                }
            }
        }
    }
}

impl Watched for Pod {
    fn update(run: &mut Run, event: WatchEvent<Self>) {
        match event {
            WatchEvent::Apply(pod) => run.apply_pod(pod),
            WatchEvent::Delete(pod) => run.delete_pod(&pod),
            WatchEvent::List(pods) => {
                let listed: FxHashSet<_> = pods.iter().map(|pod| &pod.metadata.uid).collect();
                if run.phase == Phase::Reserve {
                    run.reservation.replace_unlisted(&pods);
                }
                let known = run.workloads.values().flat_map(|workload| workload.pods.values());
                let gone: Vec<_> =
                    known.filter(|pod| !listed.contains(&pod.metadata.uid)).cloned().collect();
                for pod in gone {
                    run.delete_pod(&pod);
                }
                for pod in pods {
                    run.apply_pod(pod);
                }
            }
        }
    }
}

impl Run {
    /// Takes in what a watch shows.
    pub fn apply<T: Watched>(&mut self, event: WatchEvent<T>) {
        T::update(self, event);
    }

    fn apply_pod(&mut self, pod: Pod) {
        if pod.is_placeholder() {
            return self.reservation.apply(&pod);
        }
        if !pod.is_drainable() {
            return;
        }
        let key = WorkloadKey::of(&pod);
        let uid = pod.metadata.uid.clone();
        let previous = self.remove_pod(&uid);
        if pod.is_terminating() && previous.as_ref().is_some_and(|it| !it.is_terminating()) {
            self.record_departure(&key, &pod);
        }
        let is_to_move = self.is_to_move(&pod);
        let workload =
            self.workloads.entry(key.clone()).or_insert_with(|| WorkloadState::new(&key, &pod));
        if previous.is_none() && self.phase.has_cordoned() && !pod.is_terminating() {
            workload.new_pods.insert(uid.clone(), Replacement::new());
        }
        // How a Job's pod ends is the Job's own affair.
        if is_to_move || pod.is_finished() && !workload.is_service() {
            workload.new_pods.remove(&uid);
        }
        if is_to_move {
            self.affected.insert(key.clone());
            let has_just_landed = previous.is_none_or(|previous| previous.node_name.is_empty());
            if has_just_landed && self.nodes.is_cordoned_source(&pod.node_name) {
                workload.returns += 1;
                if workload.returns > workload.pods.len() + SPARE_RETURNS {
                    self.returned.insert(uid.clone());
                }
            }
        }
        workload.pods.insert(uid.clone(), pod);
        self.owners.insert(uid, key);
    }

    fn delete_pod(&mut self, pod: &Pod) {
        if pod.is_placeholder() && self.phase == Phase::Reserve {
            let outcome = self.reservation.delete(pod);
            self.failure = self.failure.take().or(outcome.err());
        }
        if let Some(previous) = self.remove_pod(&pod.metadata.uid)
            && !previous.is_terminating()
        {
            self.record_departure(&WorkloadKey::of(&previous), pod);
        }
    }

    fn remove_pod(&mut self, uid: &str) -> Option<Pod> {
        let key = self.owners.remove(uid)?;
        self.workloads.get_mut(&key)?.pods.remove(uid)
    }

    /// Takes in that a pod has begun to terminate, or is gone without that.
    fn record_departure(&mut self, key: &WorkloadKey, pod: &Pod) {
        let is_to_move = self.is_to_move(pod) && self.phase.has_cordoned();
        let is_surged = self.surges.get(key).is_some_and(|surge| surge.has_begun());
        let Some(workload) = self.workloads.get_mut(key) else { return };
        let replacement = workload.new_pods.remove(&pod.metadata.uid);
        if is_to_move {
            workload.departures += 1;
            let verb = match self.attempts.get(&pod.metadata.uid) {
                Some((attempt, _)) if attempt.may_be_leaving() => "evicted",
                _ if is_surged => "replaced",
                Some(_) => "its operator moved",
                None if pod.is_operators() && !pod.is_finished() => "its operator moved",
                // It was scaled away, or somebody deleted it.
                None => return self.reservation.delete_soon(&pod.metadata.uid),
            };
            self.record_move(&pod.metadata.uid, pod.metadata.full_name(), verb);
        } else if let Some(replacement) =
            replacement.filter(|_| workload.departures > 0 && !is_surged)
        {
            workload.replaced =
                workload.replaced.saturating_sub(replacement.has_been_ready().into());
            workload.lost = workload.lost.take().or_else(|| loss(workload.controller, pod));
        }
    }

    /// Counts a pod as moved, once.
    pub(super) fn record_move(&mut self, uid: &str, name: String, verb: &'static str) {
        if !self.moved.contains_key(uid) {
            self.events.push(Event::Left {
                pod: format!("Pod {name}"),
                verb,
                count: self.moved.len() + 1,
            });
            self.moved.insert(uid.into(), name);
            self.reservation.delete_soon(uid);
        }
    }
}

/// What the deletion of a replacement means, unless it is routine.
fn loss(controller: Controller, pod: &Pod) -> Option<LostPod> {
    let lost = |what: &str, is_checked| {
        Some(LostPod { description: format!("its replacement {} {what}", pod.name()), is_checked })
    };
    match (pod.disruption_reason(), controller) {
        // Somebody else's eviction keeps to the budget, and an operator deletes pods as it likes.
        (Some("EvictionByEvictionAPI"), _)
        | (_, Controller::RunOnce | Controller::Job)
        | (None, Controller::Operator) => None,
        (Some(reason), _) => lost(&format!("was lost on {} ({reason})", pod.node_name), true),
        (None, Controller::Replicated(_)) => lost("was deleted", false),
    }
}
