//! Leader election on a Lease. Every write to it carries the version that was read.

use std::time::Duration;

use poolwright_core::{
    Result,
    controllers::LeaderElectionConfig,
    steps::{Election, LeaseRecord, LeaseTimes, Write},
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Status;
use crate::api::{Api, Path};

/// A stop must be quick; the Lease runs out by itself in any case.
const RELEASE_LIMIT: Duration = Duration::from_millis(700);

pub(super) struct Elector {
    api: Api,
    path: Path,
    identity: String,
    times: LeaseTimes,
    election: Election,
    started: Instant,
    may_hold: bool,
}

impl Elector {
    pub fn new(api: &Api, config: &LeaderElectionConfig) -> Result<Self> {
        let namespace = config.namespace.as_deref().unwrap_or(api.default_namespace());
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "poolwright".into());
        let identity = format!("{host}_{:016x}", fastrand::u64(..));
        let times = config.times()?;
        Ok(Self {
            api: api.impatient(),
            path: Path::new("coordination.k8s.io/v1", "leases")
                .within(namespace)
                .named(config.lease_name()),
            election: Election::new(&identity, times),
            identity,
            times,
            started: Instant::now(),
            may_hold: false,
        })
    }

    pub fn permissions(&self) -> [(&'static str, Path); 3] {
        let any = Path { name: None, ..self.path.clone() };
        [("get", self.path.clone()), ("patch", self.path.clone()), ("create", any)]
    }

    /// Waits for the Lease, and then runs `work` for as long as it can be kept.
    pub async fn lead(&mut self, work: impl Future<Output = ()>, status: &Status) {
        let renewed = self.acquire(status).await;
        tracing::info!(identity = self.identity, "leading");
        tokio::select! {
            biased;
            () = self.keep_renewing(renewed, status) => {
                tracing::warn!("lost the Lease; standing by");
            }
            () = work => {}
        }
    }

    async fn acquire(&mut self, status: &Status) -> Instant {
        loop {
            let asked = Instant::now();
            let mut pause = self.times.retry_period;
            let outcome = timeout(self.times.renew_deadline, self.try_acquire_or_renew()).await;
            status.set_standing_by(matches!(outcome, Ok(Ok(wait)) if !wait.is_zero()));
            match outcome {
                Ok(Ok(Duration::ZERO)) => return asked,
                Ok(Ok(wait)) => pause = pause.min(wait),
                Ok(Err(error)) => status.failed("election", &error),
                Err(_) => {}
            }
            sleep(pause).await;
        }
    }

    async fn keep_renewing(&mut self, mut renewed: Instant, status: &Status) {
        loop {
            let deadline = renewed + self.times.renew_deadline;
            let renew = async {
                sleep(self.times.retry_period).await;
                (Instant::now(), self.try_acquire_or_renew().await)
            };
            match timeout_at(deadline, renew).await {
                Ok((asked, Ok(Duration::ZERO))) => renewed = asked,
                Ok((_, Err(error))) => status.failed("election", &error),
                Ok((_, Ok(_))) | Err(_) => return,
            }
        }
    }

    /// Zero if the Lease is now ours, or else how long it stays another's.
    async fn try_acquire_or_renew(&mut self) -> Result<Duration> {
        loop {
            let lease: Option<Value> = self.api.get(&self.path).await?;
            let record = lease.as_ref().map(|lease| LeaseRecord {
                holder: lease["spec"]["holderIdentity"].as_str().unwrap_or_default(),
                version: lease["metadata"]["resourceVersion"].as_str().unwrap_or_default(),
                duration: Duration::from_secs(
                    lease["spec"]["leaseDurationSeconds"].as_u64().unwrap_or_default(),
                ),
            });
            let wait = self.election.observe(record, self.started.elapsed());
            if !wait.is_zero() {
                return Ok(wait);
            }
            self.may_hold = true;
            match self.api.write(&self.path, &self.claim(lease)).await {
                Err(failure) if failure.is_conflict() => crate::api::pause_after(1).await,
                outcome => return Ok(outcome.map(|()| Duration::ZERO)?),
            }
        }
    }

    fn claim(&self, lease: Option<Value>) -> Write {
        let now = format!("{:.6}", jiff::Timestamp::now());
        let seconds = self.times.lease_duration.as_secs_f64().ceil() as u64;
        let mut spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": seconds,
            "renewTime": now,
        });
        let held = lease.as_ref().map(|lease| &lease["spec"]);
        if held.is_none_or(|held| held["holderIdentity"] != self.identity) {
            spec["acquireTime"] = now.into();
            spec["leaseTransitions"] =
                held.map_or(0, |held| held["leaseTransitions"].as_u64().unwrap_or(0) + 1).into();
        }
        match lease {
            Some(lease) => Write::Patch(patch_if_unchanged(&lease, spec)),
            None => Write::Create(json!({
                "apiVersion": self.path.api_version,
                "kind": "Lease",
                "metadata": { "name": self.path.name },
                "spec": spec,
            })),
        }
    }

    /// Lets another replica take over at once.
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
