//! Holding a Lease. Every write to it carries the version that was read.

use std::time::Duration;

use poolwright_core::steps::{Election, LeaseRecord, LeaseTimes, Write};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::api::{Api, Failure, Path, pause_after};

/// A stop must be quick; the Lease runs out by itself in any case.
const RELEASE_LIMIT: Duration = Duration::from_millis(700);

pub(crate) struct Lease {
    api: Api,
    pub path: Path,
    pub identity: String,
    pub times: LeaseTimes,
    /// What the holder says of itself, for those who wait.
    pub annotations: Value,
    election: Election,
    started: Instant,
    may_hold: bool,
}

impl Lease {
    pub fn new(api: &Api, namespace: &str, name: &str, times: LeaseTimes) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "poolwright".into());
        let identity = format!("{host}_{}_{:016x}", std::process::id(), fastrand::u64(..));
        Self {
            api: api.clone(),
            path: Path::new("coordination.k8s.io/v1", "leases").within(namespace).named(name),
            election: Election::new(&identity, times),
            identity,
            times,
            annotations: json!({}),
            started: Instant::now(),
            may_hold: false,
        }
    }

    /// The Lease if there is one, and how long it stays somebody else's.
    pub async fn read(&mut self) -> Result<(Option<Value>, Duration), Failure> {
        let lease: Option<Value> = self.api.get(&self.path).await?;
        let record = lease.as_ref().map(|lease| LeaseRecord {
            holder: lease["spec"]["holderIdentity"].as_str().unwrap_or_default(),
            version: lease["metadata"]["resourceVersion"].as_str().unwrap_or_default(),
            duration: Duration::from_secs(
                lease["spec"]["leaseDurationSeconds"].as_u64().unwrap_or_default(),
            ),
        });
        let wait = self.election.observe(record, self.started.elapsed());
        Ok((lease, wait))
    }

    /// Zero if the Lease is now ours, or else how long it stays another's.
    pub async fn acquire_or_renew(&mut self) -> Result<Duration, Failure> {
        loop {
            let (lease, wait) = self.read().await?;
            if !wait.is_zero() {
                return Ok(wait);
            }
            match self.claim(lease.as_ref()).await {
                Err(failure) if failure.is_conflict() => pause_after(1).await,
                outcome => return outcome.map(|()| Duration::ZERO),
            }
        }
    }

    /// False if somebody else has held the Lease since we did.
    pub async fn renew(&mut self) -> Result<bool, Failure> {
        let (lease, _) = self.read().await?;
        if lease.as_ref().is_some_and(|lease| lease["spec"]["holderIdentity"] != self.identity) {
            return Ok(false);
        }
        self.claim(lease.as_ref()).await.map(|()| true)
    }

    /// Writes us in. That conflicts if the Lease is no longer as it was read.
    pub async fn claim(&mut self, lease: Option<&Value>) -> Result<(), Failure> {
        let now = format!("{:.6}", jiff::Timestamp::now());
        let seconds = self.times.lease_duration.as_secs_f64().ceil() as u64;
        let mut spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": seconds,
            "renewTime": now,
        });
        let held = lease.map(|lease| &lease["spec"]);
        if held.is_none_or(|held| held["holderIdentity"] != self.identity) {
            spec["acquireTime"] = now.into();
            spec["leaseTransitions"] =
                held.map_or(0, |held| held["leaseTransitions"].as_u64().unwrap_or(0) + 1).into();
        }
        let write = match lease {
            Some(lease) => {
                let mut patch = patch_if_unchanged(lease, spec);
                patch["metadata"]["annotations"] = self.annotations.clone();
                Write::Patch(patch)
            }
            None => Write::Create(json!({
                "apiVersion": self.path.api_version,
                "kind": "Lease",
                "metadata": { "name": self.path.name, "annotations": self.annotations },
                "spec": spec,
            })),
        };
        self.may_hold = true;
        self.api.write(&self.path, &write).await
    }

    /// Lets another take over at once.
    pub async fn release(&self) {
        let give_up = |lease: &Value| {
            let is_ours = lease["spec"]["holderIdentity"] == self.identity;
            Ok(is_ours.then(|| {
                Write::Patch(patch_if_unchanged(lease, json!({ "holderIdentity": null })))
            }))
        };
        if self.may_hold {
            let _ = timeout(RELEASE_LIMIT, self.api.edit(&self.path, None, 2, give_up)).await;
        }
    }
}

fn patch_if_unchanged(lease: &Value, spec: Value) -> Value {
    json!({ "metadata": { "resourceVersion": lease["metadata"]["resourceVersion"] }, "spec": spec })
}
