//! Leader election on a Lease.

use std::time::Duration;

use poolwright_core::{Result, controllers::LeaderElectionConfig};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Status;
use crate::{
    api::{Api, Path},
    lease::Lease,
};

pub(super) struct Elector {
    lease: Lease,
}

impl Elector {
    pub fn new(api: &Api, config: &LeaderElectionConfig) -> Result<Self> {
        let namespace = config.namespace.as_deref().unwrap_or(api.default_namespace());
        let lease = Lease::new(&api.impatient(), namespace, config.lease_name(), config.times()?);
        Ok(Self { lease })
    }

    pub fn permissions(&self) -> [(&'static str, Path); 3] {
        let path = &self.lease.path;
        [
            ("get", path.clone()),
            ("patch", path.clone()),
            ("create", Path { name: None, ..path.clone() }),
        ]
    }

    /// Waits for the Lease, and then runs `work` for as long as it can be kept.
    pub async fn lead(&mut self, work: impl Future<Output = ()>, status: &Status) {
        let renewed = self.acquire(status).await;
        tracing::info!(identity = self.lease.identity, "leading");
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
            let mut pause = self.lease.times.retry_period;
            let outcome =
                timeout(self.lease.times.renew_deadline, self.lease.acquire_or_renew()).await;
            status.set_standing_by(matches!(outcome, Ok(Ok(wait)) if !wait.is_zero()));
            match outcome {
                Ok(Ok(Duration::ZERO)) => return asked,
                Ok(Ok(wait)) => pause = pause.min(wait),
                Ok(Err(failure)) => status.failed("election", &failure.into()),
                Err(_) => {}
            }
            sleep(pause).await;
        }
    }

    async fn keep_renewing(&mut self, mut renewed: Instant, status: &Status) {
        loop {
            let deadline = renewed + self.lease.times.renew_deadline;
            let renew = async {
                sleep(self.lease.times.retry_period).await;
                (Instant::now(), self.lease.acquire_or_renew().await)
            };
            match timeout_at(deadline, renew).await {
                Ok((asked, Ok(Duration::ZERO))) => renewed = asked,
                Ok((_, Err(failure))) => status.failed("election", &failure.into()),
                Ok((_, Ok(_))) | Err(_) => return,
            }
        }
    }

    /// Lets another replica take over at once.
    pub async fn release(&self) {
        self.lease.release().await;
    }
}
