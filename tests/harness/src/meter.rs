//! Counts the harm that a command does, from the API server's watch events alone.
//!
//! It shares no code with poolwright, so that the two cannot agree on a mistake. A workload is the
//! pods of one namespace that have the same `app` label, whoever owns them, as a Service sees it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::{Duration, Instant},
};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::{
    Api, Recording, items,
    observe::{full_name, has_ended, is_owned_by, is_placeholder, is_ready, text},
    wait_until,
    webhook::SIDECAR_VOLUMES,
};

const PODS: &str = "/api/v1/pods";
/// The annotation in which a pod lists the volumes that it can do without.
pub(crate) const DISPOSABLE_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

/// A running meter.
pub struct Meter {
    api: Api,
    started: (Instant, Timestamp),
    /// Each workload's `minReadySeconds`.
    min_ready: BTreeMap<String, Duration>,
    pods: Recording,
    claims: Recording,
}

/// What happened since the meter started.
#[derive(Debug)]
pub struct Harm {
    /// By `NAMESPACE/APP`: the workloads that had an available replica at the start, but no Jobs.
    pub workloads: BTreeMap<String, Outage>,
    /// The pods that run to completion and were stopped before that, as `NAMESPACE/NAME`.
    pub jobs_killed: BTreeSet<String>,
    /// The deleted claims, and the data that pods left on their nodes as `NAMESPACE/POD/VOLUME`.
    pub volumes_lost: BTreeSet<String>,
}

/// How one workload fared. A replica is available once it has been Ready for `minReadySeconds`, and
/// until it begins to terminate.
#[derive(Debug)]
pub struct Outage {
    pub available_at_start: usize,
    pub fewest_available: usize,
    pub available_now: usize,
    /// How long it had no available replica.
    pub seconds_down: f64,
}

impl Harm {
    /// The workloads that had no available replica at some moment.
    pub fn down(&self) -> Vec<&str> {
        let down = self.workloads.iter().filter(|(_, outage)| outage.fewest_available == 0);
        down.map(|(name, _)| name.as_str()).collect()
    }
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Outage { available_at_start, fewest_available, seconds_down, .. }) in
            &self.workloads
        {
            writeln!(
                f,
                "{name}: at least {fewest_available} of {available_at_start}, {seconds_down:.1} s down"
            )?;
        }
        write!(f, "Jobs killed: {:?}\nvolumes lost: {:?}", self.jobs_killed, self.volumes_lost)
    }
}

impl Api {
    /// Starts to count the harm.
    pub fn meter(&self) -> Meter {
        let workloads =
            ["deployments", "statefulsets"].map(|kind| self.list(&format!("/apis/apps/v1/{kind}")));
        let min_ready =
            |it: &Value| Duration::from_secs(it["spec"]["minReadySeconds"].as_u64().unwrap_or(0));
        Meter {
            api: self.clone(),
            started: (Instant::now(), Timestamp::now()),
            min_ready: workloads
                .iter()
                .flatten()
                .map(|it| (full_name(it), min_ready(it)))
                .collect(),
            pods: self.record(PODS),
            claims: self.record("/api/v1/persistentvolumeclaims"),
        }
    }
}

/// One state of one pod.
struct Sighting {
    time: Instant,
    pod: Value,
    is_deleted: bool,
}

impl Meter {
    /// The harm so far.
    pub fn read(&self) -> Harm {
        let mut histories = BTreeMap::new();
        wait_until("the meter's watch has caught up", || {
            let listed = self.api.list(PODS);
            histories = self.histories();
            let latest = histories.values().filter_map(|history| history.last());
            let watched = latest.filter(|it| !it.is_deleted).map(|it| &it.pod);
            let version = |pod: &Value| text(&pod["metadata"]["resourceVersion"]);
            watched.map(version).collect::<BTreeSet<_>>() == listed.iter().map(version).collect()
        });
        let now = Instant::now();
        let (mut jobs_killed, mut volumes_lost) = (BTreeSet::new(), BTreeSet::new());
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for history in histories.values().filter(|history| !is_placeholder(&history[0].pod)) {
            let is_going = |it: &&Sighting| {
                it.is_deleted || !it.pod["metadata"]["deletionTimestamp"].is_null()
            };
            if let Some(Sighting { pod, .. }) = history.iter().find(is_going)
                && pod["spec"]["nodeName"].is_string()
                && !has_ended(pod)
            {
                jobs_killed.extend(runs_to_completion(pod).then(|| full_name(pod)));
                volumes_lost.extend(local_data(pod));
            }
            let pod = &history[0].pod;
            if !runs_to_completion(pod) && !is_owned_by(pod, "DaemonSet") {
                changes.entry(workload(pod)).or_default().extend(self.changes(history, now));
            }
        }
        let deleted_claims = self.claims.events().into_iter().filter(|it| it["type"] == "DELETED");
        volumes_lost.extend(deleted_claims.map(|event| full_name(&event["object"])));
        let outages =
            changes.into_iter().map(|(name, changes)| (name, outage(changes, self.started.0, now)));
        let workloads = outages.filter(|(_, outage)| outage.available_at_start > 0).collect();
        Harm { workloads, jobs_killed, volumes_lost }
    }

    /// The states of each pod, by its UID.
    fn histories(&self) -> BTreeMap<String, Vec<Sighting>> {
        let initial = self.pods.initial.iter().map(|pod| Sighting {
            time: self.started.0,
            pod: pod.clone(),
            is_deleted: false,
        });
        let later = self.pods.timed_events().into_iter().map(|(time, mut event)| Sighting {
            time,
            is_deleted: event["type"] == "DELETED",
            pod: event["object"].take(),
        });
        let mut histories = BTreeMap::<_, Vec<_>>::new();
        for sighting in initial.chain(later) {
            histories.entry(text(&sighting.pod["metadata"]["uid"])).or_default().push(sighting);
        }
        histories
    }

    /// When a pod became available (1), and when it ceased to be (-1).
    fn changes(&self, history: &[Sighting], now: Instant) -> Vec<(Instant, isize)> {
        let ends = history.iter().skip(1).map(|next| Some(next.time)).chain([None]);
        let mut changes = Vec::new();
        for (sighting, end) in history.iter().zip(ends) {
            if is_ready(&sighting.pod) && !sighting.is_deleted {
                let start = sighting.time.max(self.available_from(&sighting.pod));
                if start <= end.unwrap_or(now) {
                    changes.push((start, 1));
                    changes.extend(end.map(|end| (end, -1)));
                }
            }
        }
        changes
    }

    /// When a Ready pod has been so for its `minReadySeconds`.
    fn available_from(&self, pod: &Value) -> Instant {
        let (instant, timestamp) = self.started;
        let Some(&min_ready) = self.min_ready.get(&workload(pod)).filter(|it| !it.is_zero()) else {
            return instant;
        };
        let ready = items(&pod["status"]["conditions"]).iter().find(|it| it["type"] == "Ready");
        let since: Timestamp = text(&ready.unwrap()["lastTransitionTime"]).parse().unwrap();
        instant
            + Duration::try_from((since + min_ready).duration_since(timestamp)).unwrap_or_default()
    }
}

fn outage(mut changes: Vec<(Instant, isize)>, start: Instant, now: Instant) -> Outage {
    changes.sort();
    let (mut available, mut since) = (0, start);
    let mut outage = Outage {
        available_at_start: 0,
        fewest_available: usize::MAX,
        available_now: 0,
        seconds_down: 0.0,
    };
    // A pod that stays available through an event ends one span and begins the next at one instant.
    for moment in changes.chunk_by(|a, b| a.0 == b.0).chain([[(now, 0)].as_slice()]) {
        let time = moment[0].0;
        if available == 0 {
            outage.seconds_down += (time - since).as_secs_f64();
        }
        available = usize::strict_add_signed(available, moment.iter().map(|(_, step)| step).sum());
        if time == start {
            outage.available_at_start = available;
        }
        outage.fewest_available = outage.fewest_available.min(available);
        since = time;
    }
    Outage { available_now: available, ..outage }
}

fn workload(pod: &Value) -> String {
    format!("{}/{}", text(&pod["metadata"]["namespace"]), text(&pod["metadata"]["labels"]["app"]))
}

fn runs_to_completion(pod: &Value) -> bool {
    pod["spec"]["restartPolicy"] != "Always"
}

/// The pod's volumes that stay behind on its node, and that somebody would miss.
fn local_data(pod: &Value) -> Vec<String> {
    let disposable = text(&pod["metadata"]["annotations"][DISPOSABLE_VOLUMES]);
    let is_local =
        |volume: &&Value| ["emptyDir", "hostPath"].iter().any(|kind| volume.get(kind).is_some());
    let names = items(&pod["spec"]["volumes"]).iter().filter(is_local).map(|it| text(&it["name"]));
    names
        .filter(|name| !disposable.split(',').chain(SIDECAR_VOLUMES).any(|it| it == name))
        .map(|name| format!("{}/{name}", full_name(pod)))
        .collect()
}
