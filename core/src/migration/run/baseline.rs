//! How healthy each workload was before the run, so that only what the run breaks can stop it.

use std::{collections::BTreeMap, time::Duration};

use super::{Run, replacement::Replacement, workload::Controller};
use crate::{
    Snapshot, Timestamp,
    migration::plan::MigrationWork,
    snapshot::{Pod, find},
};

/// A pod this young that is not Ready may be starting, as another migration's last replacement is.
const YOUNG_SECONDS: i64 = 300;
/// A kubelet forgets a container's crashes once it has run for this long.
const CRASH_MEMORY_SECONDS: i64 = 600;

#[derive(Debug)]
pub(super) enum Baseline {
    /// The operation is new, so whatever is down now was down before.
    Now,
    /// An earlier run began at `since`, and recorded how many replicas of each workload were down.
    Recorded { since: Timestamp, unhealthy: BTreeMap<String, usize> },
    /// The run writes no record, so it cannot tell whether it carries on another.
    Unknown,
}

impl Baseline {
    pub fn of(work: &MigrationWork<'_>) -> Self {
        match &work.earlier_start {
            Some(start) => Self::Recorded { since: start.time, unhealthy: start.unhealthy.clone() },
            None if work.answer.undoable => Self::Now,
            None => Self::Unknown,
        }
    }
}

impl Run {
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
        let clock = self.began.unix_seconds().saturating_add_unsigned(self.now.as_secs());
        let young_since = Timestamp::from_unix_seconds(clock - YOUNG_SECONDS);
        let crashed_since = Timestamp::from_unix_seconds(clock - CRASH_MEMORY_SECONDS);
        let created = |pod: &Pod| pod.metadata.creation_timestamp.unwrap_or_default();
        for (key, workload) in &mut self.workloads {
            let down: Vec<_> = workload.live().filter(|pod| !pod.is_ready()).collect();
            let flapping = workload
                .live()
                .filter(|pod| pod.is_ready() && pod.has_crashed_since(crashed_since));
            let (tolerated, flapping) = match &self.baseline {
                Baseline::Now => (workload.shortfall(), flapping.count()),
                Baseline::Recorded { since, unhealthy } => {
                    let older = down.iter().filter(|pod| created(pod) < *since).count();
                    let recorded = unhealthy.get(&key.to_string()).copied().unwrap_or_default();
                    (older.max(recorded), flapping.filter(|pod| created(pod) < *since).count())
                }
                Baseline::Unknown => {
                    let is_old =
                        |pod: &&&Pod| pod.node_name().is_some() && created(pod) < young_since;
                    (down.iter().filter(is_old).count(), flapping.count())
                }
            };
            if matches!(self.baseline, Baseline::Now) {
                let may_be_starting = down.iter().filter(|pod| pod.restarts() == 0);
                let newest = may_be_starting.map(|pod| created(pod)).max().unwrap_or(young_since);
                let seconds =
                    (newest.unix_seconds() - young_since.unix_seconds()).clamp(0, YOUNG_SECONDS);
                workload.tolerated_from = self.now + Duration::from_secs(seconds.unsigned_abs());
            }
            workload.tolerated = tolerated;
            workload.unhealthy_before = tolerated + flapping;
        }
        self.adopt_replacements();
    }

    /// Takes over the replacements that an earlier run left unfinished.
    fn adopt_replacements(&mut self) {
        let Baseline::Recorded { since, .. } = self.baseline else { return };
        for (key, workload) in &mut self.workloads {
            let is_unfinished = |pod: &&Pod| {
                let is_on_its_way = pod.node_name().is_none_or(|node| self.nodes.is_target(node));
                is_on_its_way && !pod.is_ready() && pod.metadata.creation_timestamp >= Some(since)
            };
            let uids: Vec<_> =
                workload.live().filter(is_unfinished).map(|pod| pod.metadata.uid.clone()).collect();
            let is_leaving =
                |pod: &&Pod| pod.is_terminating() && self.nodes.is_source(&pod.node_name);
            let departures = uids.len().max(workload.pods.values().filter(is_leaving).count());
            if departures > 0 && workload.controller != Controller::RunOnce {
                workload.departures = departures;
                workload.new_pods.extend(uids.into_iter().map(|uid| (uid, Replacement::new())));
                self.affected.insert(key.clone());
            }
        }
    }
}
