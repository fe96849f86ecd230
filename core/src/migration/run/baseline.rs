//! How healthy each workload was before the run, so that only what the run breaks can stop it.

use std::time::Duration;

use super::{
    Run,
    replacement::Replacement,
    workload::{Controller, WorkloadState},
    workload_key::WorkloadKey,
};
use crate::{
    Snapshot, Timestamp,
    migration::plan::MigrationWork,
    snapshot::{Kind, Pod, find},
    undo::start::Start,
};

/// A pod this young that is not Ready may be starting, as another migration's last replacement is.
const YOUNG: Duration = Duration::from_secs(300);
/// The longest that a kubelet waits before it restarts a container that keeps crashing.
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub(super) enum Baseline {
    /// The operation is new, so whatever is down now was down before.
    Now,
    /// An earlier run has recorded how the cluster stood.
    Recorded(Start),
    /// The run writes no record, so it cannot tell whether it carries on another.
    Unknown,
}

impl Baseline {
    pub fn of(work: &MigrationWork<'_>) -> Self {
        match &work.earlier_start {
            Some(start) => Self::Recorded(start.clone()),
            None if work.answer.undoable => Self::Now,
            None => Self::Unknown,
        }
    }
}

fn created(pod: &Pod) -> Timestamp {
    pod.metadata.creation_timestamp.unwrap_or_default()
}

impl Run {
    /// What the clock said so long ago.
    fn clock_before(&self, age: Duration) -> Timestamp {
        let clock = self.began.unix_seconds().saturating_add_unsigned(self.now.as_secs());
        Timestamp::from_unix_seconds(clock.saturating_sub_unsigned(age.as_secs()))
    }

    /// Takes in how many replicas each workload wants.
    pub(super) fn read_workloads(&mut self, snapshot: &Snapshot) {
        for (key, state) in &mut self.workloads {
            let workload = match state.controller {
                Controller::Replicated(kind) => {
                    find(snapshot.workloads(kind), &key.namespace, &key.name)
                }
                _ => None,
            };
            state.desired = match workload.and_then(|workload| workload.spec.replicas) {
                Some(replicas) => replicas.try_into().unwrap_or_default(),
                None => state.pods.values().filter(|pod| !pod.is_finished()).count(),
            };
            let steady = workload.filter(|workload| !workload.is_rolling_out());
            state.steady_generation = steady.map(|workload| workload.metadata.generation);
        }
    }

    /// Notes how many replicas of each workload are down through no fault of this operation.
    pub(super) fn measure_baseline(&mut self) {
        let young_since = self.clock_before(YOUNG);
        let crashed_since = self.clock_before(LONGEST_BACKOFF);
        for (key, workload) in &mut self.workloads {
            let unready: Vec<_> = workload.live().filter(|pod| !pod.is_ready()).collect();
            let is_crashing = |pod: &&Pod| {
                pod.is_ready() && pod.restarts() > 1 && pod.has_crashed_since(crashed_since)
            };
            let crashing = workload.live().filter(is_crashing);
            let (unready_before, crashing_before) = match &self.baseline {
                Baseline::Now => (unready.len(), crashing.count()),
                Baseline::Recorded(start) => {
                    let is_older = |pod: &&Pod| created(pod) < start.time;
                    let older = unready.iter().copied().filter(is_older).count();
                    (
                        older.max(start.unhealthy_replicas(&key.to_string())),
                        crashing.filter(is_older).count(),
                    )
                }
                Baseline::Unknown => {
                    let is_old =
                        |pod: &&Pod| pod.node_name().is_some() && created(pod) < young_since;
                    (unready.iter().copied().filter(is_old).count(), crashing.count())
                }
            };
            let may_be_starting = unready.iter().filter(|pod| pod.restarts() == 0);
            let newest = may_be_starting.map(|pod| created(pod)).max().unwrap_or(young_since);
            workload.unready_before = unready_before;
            workload.crashing_before = crashing_before;
            workload.tolerated = unready_before;
            if matches!(self.baseline, Baseline::Now) {
                let still_young = u64::try_from(newest.unix_seconds() - young_since.unix_seconds());
                workload.tolerated_from =
                    self.now + Duration::from_secs(still_young.unwrap_or_default()).min(YOUNG);
                workload.tolerated = workload.shortfall();
            }
        }
    }

    /// Takes over the replacements that an earlier run had not seen through.
    pub(super) fn adopt_unfinished_work(&mut self, snapshot: &Snapshot) {
        let Baseline::Recorded(start) = &self.baseline else { return };
        let start = start.clone();
        let soaked_by = self.clock_before(self.limits.soak);
        let crashed_since = self.clock_before(LONGEST_BACKOFF);
        let is_on_target = |pod: &Pod| self.nodes.is_target(&pod.node_name);
        let is_replacement = |pod: &Pod| {
            created(pod) >= start.time && (is_on_target(pod) || pod.node_name().is_none())
        };
        let is_steady = |pod: &Pod| pod.is_ready() && !pod.has_crashed_since(crashed_since);

        let services = || self.workloads.values().filter(|workload| workload.is_service());
        let arrived = services()
            .flat_map(WorkloadState::live)
            .filter(|pod| is_replacement(pod) && !start.was_on_targets(pod));
        let steady: Vec<_> = arrived.filter(|pod| is_steady(pod)).map(created).collect();
        self.has_moved_before |= !steady.is_empty();
        let has_soaked = steady.iter().any(|created| *created <= soaked_by);

        for (key, workload) in
            self.workloads.iter_mut().filter(|(_, workload)| workload.is_service())
        {
            let needs_soak = |pod: &Pod| !has_soaked && !start.was_on_targets(pod);
            let unfinished = workload
                .live()
                .filter(|pod| is_replacement(pod) && (!is_steady(pod) || needs_soak(pod)));
            let uids: Vec<_> = unfinished.map(|pod| pod.metadata.uid.clone()).collect();
            let is_leaving =
                |pod: &&Pod| pod.is_terminating() && self.nodes.is_source(&pod.node_name);
            workload.departures = uids.len().max(workload.pods.values().filter(is_leaving).count());
            workload.new_pods.extend(uids.into_iter().map(|uid| (uid, Replacement::new())));
            if workload.departures > 0 {
                self.affected.insert(key.clone());
            }
        }
        self.adopt_missing_replicas(snapshot, &start);
    }

    /// A replacement that was never created has no pod to show it, and may have been its workload's only one.
    fn adopt_missing_replicas(&mut self, snapshot: &Snapshot, start: &Start) {
        if !start.lists_every_unhealthy_workload {
            return;
        }
        for kind in [Kind::Deployment, Kind::StatefulSet] {
            let workloads = snapshot.workloads(kind).iter();
            for workload in
                workloads.filter(|it| it.metadata.creation_timestamp <= Some(start.time))
            {
                let key =
                    WorkloadKey::new(kind, workload.metadata.namespace(), workload.metadata.name());
                let desired = workload.desired_replicas();
                let down_before = start.unhealthy_replicas(&key.to_string());
                let live = self.workloads.get(&key).map_or(0, |state| state.live().count());
                let missing = desired.saturating_sub(live + down_before);
                if missing == 0 {
                    continue;
                }
                let unseen = || WorkloadState {
                    desired,
                    tolerated: down_before,
                    ..WorkloadState::without_pods(Controller::Replicated(kind))
                };
                let state = self.workloads.entry(key.clone()).or_insert_with(unseen);
                state.departures = state.departures.max(missing + state.new_pods.len());
                self.affected.insert(key);
            }
        }
    }
}
