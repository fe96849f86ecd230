//! Runs take turns, since two that each spare one replica could take a workload down between them.
//!
//! The turn is a Lease. A run that may not hold it relies on the operation log instead: each run
//! writes its entry and then looks for others, so of any two, at least one sees the other.

use std::{
    convert::Infallible,
    time::{Duration, SystemTime},
};

use poolwright_core::{
    Error, Result,
    steps::{LOG_NAMESPACE, LeaseTimes, StoredEntry, TURN_LEASE, live_runs},
};
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use crate::{
    Cluster, Control, Step,
    api::{Failure, pause_after},
    lease::Lease,
    operation_log::{LiveEntry, LogWriter},
};

const HOLDER: &str = "poolwright/holder";
/// How often a run that waits looks whether its turn has come.
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub(super) struct Turn<'a> {
    cluster: &'a Cluster,
    lease: Lease,
    /// The Lease as it was last read, or `None` if it may not be read.
    seen: Option<Option<Value>>,
    is_held: bool,
    taken_at: Instant,
    /// The run's own entry, once it has been written.
    entry: Option<StoredEntry>,
}

impl<'a> Turn<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let lease = Lease::new(&cluster.api, LOG_NAMESPACE, TURN_LEASE, LeaseTimes::OF_A_TURN);
        Self { cluster, lease, seen: None, is_held: false, taken_at: Instant::now(), entry: None }
    }

    /// Waits until no other run is alive, and says whom it waits for. It writes nothing.
    pub async fn wait(&mut self, control: &Control, awaited: &mut Option<String>) -> Result<()> {
        while let Some(rival) = self.rival().await? {
            if awaited.as_ref() != Some(&rival) {
                control.report(
                    Step::Waiting,
                    String::new(),
                    format!("waiting for {rival}"),
                    (0, 0),
                );
            }
            *awaited = Some(rival);
            sleep(LOOK_EVERY).await;
        }
        *awaited = None;
        Ok(())
    }

    /// Takes the turn and opens the run's entry in the log. Gives `None` if another run has come
    /// first since [`wait`](Self::wait), which makes the plan stale.
    pub async fn take(
        &mut self,
        mut entry: StoredEntry,
    ) -> Result<Option<(LiveEntry, LogWriter<'a>)>> {
        let (id, command) = (&entry.entry.id, &entry.entry.command);
        self.lease.annotations = json!({ HOLDER: format!("`{command}` ({id})") });
        self.taken_at = Instant::now();
        if let Some(seen) = &self.seen {
            match self.lease.claim(seen.as_ref()).await {
                Ok(()) => self.is_held = true,
                Err(failure) if failure.is(403) => {
                    tracing::warn!(
                        "not allowed to {}, so only the log keeps runs apart",
                        failure.action
                    );
                }
                Err(failure)
                    if failure.is_conflict() || failure.is_not_found() && seen.is_some() =>
                {
                    return Ok(None);
                }
                Err(failure) => return Err(failure.into()),
            }
        }
        entry.has_lease = self.is_held;
        self.entry = Some(entry.clone());
        let writer = LogWriter::open(self.cluster, &entry).await;
        if let Ok(None) = self.rival().await {
            return Ok(Some((LiveEntry::new(entry), writer)));
        }
        writer.withdraw(&entry).await;
        self.release().await;
        pause_after(u32::MAX).await;
        Ok(None)
    }

    /// Until when the turn is surely ours, if it is not renewed.
    pub fn assurance(&self) -> watch::Sender<Option<Instant>> {
        watch::Sender::new(Some(self.taken_at + self.lease.times.renew_deadline))
    }

    /// Keeps the turn, and extends `sure_until`. That becomes `None` if another run takes the Lease.
    pub async fn keep(&mut self, sure_until: &watch::Sender<Option<Instant>>) -> Infallible {
        let LeaseTimes { retry_period, renew_deadline, .. } = self.lease.times;
        loop {
            sleep(retry_period).await;
            let asked = Instant::now();
            let is_ours = async {
                match self.is_held {
                    true => self.lease.renew().await,
                    false => self.rival().await.map(|rival| rival.is_none()),
                }
            };
            match timeout(renew_deadline, is_ours).await {
                Ok(Ok(true)) => sure_until.send_replace(Some(asked + renew_deadline)),
                Ok(Ok(false)) if self.is_held => break,
                // The other run has seen this one too, unless it may not read the log.
                Ok(Ok(false)) => sure_until.send_replace(Some(asked)),
                Ok(Err(_)) | Err(_) => continue,
            };
        }
        sure_until.send_replace(None);
        std::future::pending().await
    }

    /// Ends a turn whose run was stopped before it began.
    pub async fn abandon(&mut self, error: &Error) {
        if let Some(mut entry) = self.entry.take() {
            entry.end(Some(error));
            self.cluster.add_to_log(&entry).await;
        }
        self.release().await;
    }

    pub async fn release(&mut self) {
        self.lease.release().await;
        (self.is_held, self.entry) = (false, None);
    }

    /// Another run that is alive, in words.
    async fn rival(&mut self) -> Result<Option<String>, Failure> {
        let (lease, log) = tokio::join!(self.lease.read(), self.cluster.read_log());
        let is_taken = lease.as_ref().is_ok_and(|(_, wait)| !wait.is_zero());
        self.seen = match lease {
            Ok((lease, _)) => Some(lease),
            Err(failure) if failure.is(403) => None,
            Err(failure) => return Err(failure),
        };
        let mut runs = live_runs(&log.unwrap_or_default(), SystemTime::now().into());
        runs.retain(|run| self.entry.as_ref().is_none_or(|own| !own.is_same_run(run)));
        // Where there is a Lease to read, it tells sooner than the log that its holder has died.
        runs.retain(|run| !run.has_lease || is_taken || self.seen.is_none());
        if let Some(StoredEntry { entry, .. }) = runs.first() {
            let user = entry.user.as_deref().unwrap_or("somebody");
            return Ok(Some(format!("{user}, who is running `{}` ({})", entry.command, entry.id)));
        }
        Ok(self.seen.iter().flatten().find(|_| is_taken).map(|lease| {
            let run = lease["metadata"]["annotations"][HOLDER].as_str().unwrap_or("a run");
            format!("{run} of {}", lease["spec"]["holderIdentity"].as_str().unwrap_or_default())
        }))
    }
}
