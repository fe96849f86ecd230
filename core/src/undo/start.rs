//! What every record of a migration says about the cluster when it began. A later run or a
//! rollback goes by this where there is no checkpoint.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Snapshot, Timestamp,
    snapshot::{Kind, Node, Owner, Pod, lean::is_default},
};

/// Every record of the operation repeats these lists.
const MOST_LISTED: usize = 30;
const UID_PREFIX: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Start {
    /// When the newest pod was created. That is by the server's clock, whatever the caller's says.
    pub time: Timestamp,
    /// How many replicas were missing or not Ready, for each workload that had any such.
    #[serde(skip_serializing_if = "is_default")]
    unhealthy: BTreeMap<String, usize>,
    #[serde(rename = "complete")]
    lists_every_unhealthy_workload: bool,
    /// When the newest pod on the targets was created, by the server's own clock.
    #[serde(skip_serializing_if = "is_default")]
    newest_on_targets: Timestamp,
    /// The starts of the UIDs of the pods from that very second, unless there are too many.
    #[serde(skip_serializing_if = "is_default")]
    newest_uids: Vec<String>,
}

impl Start {
    pub fn new(
        snapshot: &Snapshot,
        is_source: &dyn Fn(&Node) -> bool,
        is_target: &dyn Fn(&Node) -> bool,
    ) -> Self {
        let node_of = |pod: &Pod| snapshot.node(&pod.node_name);
        let pods = || snapshot.pods.iter().filter(|pod| pod.is_live() && pod.is_drainable());

        let mut unready: Vec<_> = pods().filter(|pod| !pod.is_ready() && !pod.is_jobs()).collect();
        unready.sort_by_key(|pod| !node_of(pod).is_some_and(is_source));
        let mut down: Vec<_> = unready.iter().map(|pod| (pod.owner(), 1)).collect();
        down.extend(missing_replicas(snapshot));
        let mut unhealthy = BTreeMap::new();
        for (workload, count) in down {
            let workload = workload.to_string();
            if unhealthy.len() < MOST_LISTED || unhealthy.contains_key(&workload) {
                *unhealthy.entry(workload).or_default() += count;
            }
        }

        let on_targets: Vec<_> = pods().filter(|pod| node_of(pod).is_some_and(is_target)).collect();
        let newest_on_targets = on_targets.iter().map(|pod| created(pod)).max().unwrap_or_default();
        let newest = on_targets.iter().filter(|pod| created(pod) == newest_on_targets);
        let mut newest_uids: Vec<_> = newest.map(|pod| uid_prefix(pod).to_owned()).collect();
        if newest_uids.len() > MOST_LISTED {
            newest_uids.clear();
        }
        Self {
            time: snapshot.pods.iter().map(created).max().unwrap_or_default(),
            lists_every_unhealthy_workload: unhealthy.len() < MOST_LISTED
                && snapshot.has(Kind::Deployment),
            unhealthy,
            newest_on_targets,
            newest_uids,
        }
    }

    /// For an operation of release 0.1.0, whose records tell only when they were written.
    pub fn at(time: Timestamp) -> Self {
        let just_before = Timestamp::from_unix_seconds(time.unix_seconds() - 1);
        Self { time, newest_on_targets: just_before, ..Self::default() }
    }

    /// How many replicas of a workload, named as in `Deployment shop/web`, were down, if that is known.
    pub fn unhealthy_replicas(&self, workload: &str) -> Option<usize> {
        self.unhealthy.get(workload).copied().or(self.lists_every_unhealthy_workload.then_some(0))
    }

    /// Whether a pod that is on a target now was there before the migration.
    pub fn was_on_targets(&self, pod: &Pod) -> bool {
        let is_listed = || {
            self.newest_uids.is_empty() || self.newest_uids.iter().any(|uid| uid == uid_prefix(pod))
        };
        created(pod) < self.newest_on_targets
            || created(pod) == self.newest_on_targets && is_listed()
    }
}

/// The Deployments and StatefulSets that have fewer pods than they want, and how many fewer.
fn missing_replicas(snapshot: &Snapshot) -> Vec<(Owner<'_>, usize)> {
    let mut live: FxHashMap<_, usize> = FxHashMap::default();
    for pod in snapshot.pods.iter().filter(|pod| pod.is_live()) {
        *live.entry(pod.owner()).or_default() += 1;
    }
    let mut missing = Vec::new();
    for kind in [Kind::Deployment, Kind::StatefulSet] {
        for workload in snapshot.workloads(kind) {
            let (namespace, name) = workload.metadata.key();
            let owner = Owner { namespace, kind: kind.name(), name };
            missing.push((
                owner,
                workload
                    .desired_replicas()
                    .saturating_sub(live.get(&owner).copied().unwrap_or_default()),
            ));
        }
    }
    missing.retain(|(_, count)| *count > 0);
    missing
}

fn created(pod: &Pod) -> Timestamp {
    pod.metadata.creation_timestamp.unwrap_or_default()
}

fn uid_prefix(pod: &Pod) -> &str {
    pod.metadata.uid.get(..UID_PREFIX).unwrap_or(&pod.metadata.uid)
}
