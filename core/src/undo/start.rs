//! What a migration notes about the cluster when it begins, for a later run or a rollback.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Snapshot, Timestamp,
    snapshot::{Pod, lean::is_default},
};

/// Every record of the operation repeats these lists.
const MOST_LISTED: usize = 30;
const UID_PREFIX: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Start {
    pub time: Timestamp,
    /// How many replicas were not Ready, for each workload that had any such.
    #[serde(skip_serializing_if = "is_default")]
    pub unhealthy: BTreeMap<String, usize>,
    /// When the newest pod on the targets was created, by the server's own clock.
    #[serde(skip_serializing_if = "is_default")]
    newest_on_targets: Timestamp,
    /// The starts of the UIDs of the pods from that very second, unless there are too many.
    #[serde(skip_serializing_if = "is_default")]
    newest_uids: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub surge: bool,
}

impl Start {
    pub fn new(snapshot: &Snapshot, pools: &[String], targets: &[String], surge: bool) -> Self {
        let is_in = |pools: &[String], pod: &Pod| {
            let pool = snapshot.node(&pod.node_name).and_then(|node| snapshot.pool_of(node));
            pools.iter().any(|name| Some(name.as_str()) == pool)
        };
        let pods = || snapshot.pods.iter().filter(|pod| pod.is_live() && pod.is_drainable());

        let mut unready: Vec<_> = pods().filter(|pod| !pod.is_ready() && !pod.is_jobs()).collect();
        unready.sort_by_key(|pod| !is_in(pools, pod));
        let mut unhealthy = BTreeMap::new();
        for workload in unready.iter().map(|pod| pod.owner().to_string()) {
            if unhealthy.len() < MOST_LISTED || unhealthy.contains_key(&workload) {
                *unhealthy.entry(workload).or_default() += 1;
            }
        }

        let on_targets: Vec<_> = pods().filter(|pod| is_in(targets, pod)).collect();
        let newest_on_targets = on_targets.iter().map(|pod| created(pod)).max().unwrap_or_default();
        let newest = on_targets.iter().filter(|pod| created(pod) == newest_on_targets);
        let mut newest_uids: Vec<_> = newest.map(|pod| uid_prefix(pod).to_owned()).collect();
        if newest_uids.len() > MOST_LISTED {
            newest_uids.clear();
        }
        Self { time: snapshot.time(), unhealthy, newest_on_targets, newest_uids, surge }
    }

    /// For an operation of release 0.1.0, whose records tell only when they were written.
    pub fn at(time: Timestamp) -> Self {
        let just_before = Timestamp::from_unix_seconds(time.unix_seconds() - 1);
        Self { time, newest_on_targets: just_before, ..Self::default() }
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

fn created(pod: &Pod) -> Timestamp {
    pod.metadata.creation_timestamp.unwrap_or_default()
}

fn uid_prefix(pod: &Pod) -> &str {
    pod.metadata.uid.get(..UID_PREFIX).unwrap_or(&pod.metadata.uid)
}
