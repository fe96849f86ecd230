//! Keeping the operation log. An operation goes on if that is refused.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use poolwright_core::{
    Result, Snapshot,
    snapshot::Kind,
    steps::{self, HEARTBEAT, LOG_NAME, LOG_NAMESPACE, LiveFacts, StoredEntry, Write},
    undo::{LogEntry, OperationStatus, StatusRequest},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::{
    Cluster,
    api::{Call, Failure, Path},
};

/// Bookkeeping must not hold up the work, or its cancellation.
const PATIENCE: Duration = Duration::from_secs(2);

/// The entry of a run that is under way.
pub(crate) struct LiveEntry(Mutex<StoredEntry>);

impl LiveEntry {
    pub fn new(entry: StoredEntry) -> Self {
        Self(Mutex::new(entry))
    }

    /// Changes what the next heartbeat says.
    pub fn update(&self, change: impl FnOnce(&mut LogEntry)) {
        change(&mut self.lock().entry);
    }

    fn lock(&self) -> MutexGuard<'_, StoredEntry> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LogObject {
    data: BTreeMap<String, String>,
}

/// Writes one run's entry, again and again.
pub(crate) struct LogWriter<'a> {
    cluster: &'a Cluster,
    user: Option<String>,
    /// The keys of the entries that were there before, oldest first.
    known: Vec<String>,
    is_allowed: bool,
}

impl Cluster {
    /// Says how an operation stands, even one that somebody else is running.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// for entry in cluster.status(&Default::default()).await?.operations {
    ///     println!("{}: {:?}", entry.command, entry.outcome);
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn status(&self, request: &StatusRequest) -> Result<OperationStatus> {
        let mut builder = poolwright_core::snapshot::SnapshotBuilder::default();
        builder.set_time(SystemTime::now().into());
        let mut snapshot = builder.finish(&self.options)?;
        let operation_log = Some(self.read_log().await?);
        LiveFacts { cluster: self.identity.clone(), operation_log }.attach(&mut snapshot);
        steps::status(&snapshot, request)
    }

    /// Adds the cluster's name and its log to a snapshot.
    pub(crate) async fn with_log(
        &self,
        read: impl Future<Output = Result<Snapshot>>,
    ) -> Result<Snapshot> {
        let log = async { Ok(self.read_log().await.ok()) };
        let (mut snapshot, operation_log) = tokio::try_join!(read, log)?;
        LiveFacts { cluster: self.identity.clone(), operation_log }.attach(&mut snapshot);
        Ok(snapshot)
    }

    pub(crate) async fn read_log(&self) -> Result<BTreeMap<String, String>, Failure> {
        Ok(self.api.get::<LogObject>(&log_path()).await?.unwrap_or_default().data)
    }

    /// Runs `work` with an entry in the log, which shows that it is alive and then how it ended.
    pub(crate) async fn logged<T>(
        &self,
        live_entry: &LiveEntry,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let first = live_entry.lock().clone();
        LogWriter::open(self, &first).await.keep(live_entry, work).await
    }

    /// Adds an entry that does not change.
    pub(crate) async fn add_to_log(&self, entry: &StoredEntry) {
        LogWriter::open(self, entry).await;
    }

    async fn user_name(&self) -> Option<String> {
        let path = Path::new("authentication.k8s.io/v1", "selfsubjectreviews");
        let review =
            json!({ "apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview" });
        let reply: Value = self.api.send_once(Call::create(&path, &review)).await.ok()?;
        reply["status"]["userInfo"]["username"].as_str().map(String::from)
    }
}

impl<'a> LogWriter<'a> {
    /// Writes the entry for the first time. Warns if that is not allowed.
    pub async fn open(cluster: &'a Cluster, entry: &StoredEntry) -> Self {
        let (user, log) = tokio::join!(
            timeout(PATIENCE, cluster.user_name()),
            timeout(PATIENCE, cluster.read_log())
        );
        let known = log.ok().and_then(Result::ok).unwrap_or_default().into_keys().collect();
        let writer = Self { cluster, user: user.ok().flatten(), known, is_allowed: true };
        match timeout(PATIENCE, writer.write(entry)).await {
            Ok(Err(failure)) if failure.is(403) => {
                tracing::warn!(
                    "not allowed to {}, so the operation log will not show this",
                    failure.action
                );
                Self { is_allowed: false, ..writer }
            }
            _ => writer,
        }
    }

    /// Runs `work`, with a heartbeat to show that it is alive and then an entry for how it ended.
    pub async fn keep<T>(
        &self,
        live_entry: &LiveEntry,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let heartbeat = async {
            loop {
                sleep(HEARTBEAT).await;
                let entry = live_entry.lock().clone();
                self.try_write(&entry).await;
            }
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = heartbeat => never,
        };
        let mut last = live_entry.lock().clone();
        last.end(outcome.as_ref().err());
        if !self.try_write(&last).await {
            tracing::warn!("the operation log could not be told how this ended");
        }
        outcome
    }

    /// Takes out the entry of a run that has done nothing.
    pub async fn withdraw(&self, entry: &StoredEntry) {
        let patch = Write::Patch(entry.withdrawal());
        // If this fails, the entry soon counts as dead.
        let _ = timeout(PATIENCE, self.cluster.api.write(&log_path(), &patch)).await;
    }

    async fn try_write(&self, entry: &StoredEntry) -> bool {
        !self.is_allowed || matches!(timeout(PATIENCE, self.write(entry)).await, Ok(Ok(())))
    }

    async fn write(&self, entry: &StoredEntry) -> Result<(), Failure> {
        let api = &self.cluster.api;
        let patch =
            Write::Patch(entry.patch(&self.known, self.user.as_deref(), SystemTime::now().into()));
        match api.write(&log_path(), &patch).await {
            Err(failure) if failure.is_not_found() => {}
            outcome => return outcome,
        }
        let empty =
            json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": LOG_NAME } });
        match api.write(&log_path(), &Write::Create(empty)).await {
            Err(failure) if !failure.is_conflict() => Err(failure),
            _ => api.write(&log_path(), &patch).await,
        }
    }
}

fn log_path() -> Path {
    Path::of(Kind::ConfigMap).within(LOG_NAMESPACE).named(LOG_NAME)
}
