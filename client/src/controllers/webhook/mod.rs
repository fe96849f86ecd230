//! The eviction webhook. Every replica watches and answers, and the leader ends abandoned surges.

mod abandoned;
mod serve;
mod tls;

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

use futures::StreamExt;
use kube::core::{
    DynamicObject,
    admission::{AdmissionRequest, AdmissionResponse},
};
use poolwright_core::{
    Result,
    controllers::EvictionWebhookConfig,
    snapshot::{Kind, Metadata, Object, Pod},
    steps::{
        Admission, Cached, CachedBudget, CachedClaim, CachedDeployment, CachedNamespace,
        CachedNode, CachedPod, CachedService, EvictionAttempt, EvictionGuard, Surge,
    },
};
use tokio::time::timeout;

use self::tls::Certificate;
use super::{
    server,
    status::{GaugeGuard, Status},
};
use crate::{
    Cluster,
    api::{Change, Edited, Path, Query, Watchable},
    events::Notice,
    migration::PLANNED_BY,
};

const NAME: &str = "eviction_webhook";
const WATCHED: [Kind; 7] = [
    CachedPod::KIND,
    CachedDeployment::KIND,
    CachedNode::KIND,
    CachedNamespace::KIND,
    CachedService::KIND,
    CachedBudget::KIND,
    CachedClaim::KIND,
];
/// Within the five seconds for which the chart has the API server wait.
const RELEASE_LIMIT: Duration = Duration::from_secs(4);
const RELEASE_CONFLICTS: u32 = 5;

pub(super) struct Webhook {
    cluster: Cluster,
    status: Arc<Status>,
    guard: Mutex<EvictionGuard>,
    /// One for each kind that has yet to be listed for the first time. They keep the replica unready.
    unlisted: Mutex<Vec<GaugeGuard>>,
    dry_run: bool,
}

impl Webhook {
    pub fn permissions(dry_run: bool) -> Vec<(&'static str, Path)> {
        let reads =
            WATCHED.iter().flat_map(|kind| ["list", "watch"].map(|it| (it, Path::of(*kind))));
        let pods = || Path::of(Kind::Pod);
        let writes = [("get", pods()), ("patch", pods()), ("create", pods().sub("eviction"))];
        reads.chain(writes.into_iter().filter(|_| !dry_run)).collect()
    }

    /// Opens its port. The future watches and serves until it is dropped.
    pub async fn open(
        cluster: &Cluster,
        config: &EvictionWebhookConfig,
        status: &Arc<Status>,
        dry_run: bool,
    ) -> Result<(Arc<Self>, impl Future<Output = ()> + use<>)> {
        let certificate = Certificate::load(config)?;
        let listener = server::listen(config.address()).await?;
        let webhook = Arc::new(Self {
            cluster: cluster.clone(),
            status: Arc::clone(status),
            guard: Mutex::new(EvictionGuard::new(config)?),
            unlisted: Mutex::new(WATCHED.map(|_| status.starting()).into()),
            dry_run,
        });
        let this = Arc::clone(&webhook);
        let work = async move {
            tokio::join!(
                serve::serve(listener, certificate, &this),
                this.watch::<CachedPod>(),
                this.watch::<CachedDeployment>(),
                this.watch::<CachedNode>(),
                this.watch::<CachedNamespace>(),
                this.watch::<CachedService>(),
                this.watch::<CachedBudget>(),
                this.watch::<CachedClaim>(),
            );
        };
        Ok((webhook, work))
    }

    fn is_ready(&self) -> bool {
        self.unlisted().is_empty()
    }

    fn unlisted(&self) -> MutexGuard<'_, Vec<GaugeGuard>> {
        self.unlisted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn guard(&self) -> MutexGuard<'_, EvictionGuard> {
        self.guard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count(&self, outcome: &'static str) {
        self.status.count_eviction(outcome);
    }

    /// While it lists again, what it had goes on answering, and is not held twice.
    async fn watch<T: Cached + Watchable>(&self) {
        let mut is_first = true;
        let hasher = RandomState::new();
        let key = |metadata: &Metadata| hasher.hash_one(metadata.uid());
        let mut listed = HashSet::new();
        let mut changes = self.cluster.api.watch::<T>(&Path::of(T::KIND), &Query::default());
        while let Some(change) = changes.next().await {
            match change {
                Ok(Change::Init) => listed.clear(),
                Ok(Change::InitApply(object)) => {
                    listed.insert(key(object.metadata()));
                    object.store(&mut self.guard());
                }
                Ok(Change::InitDone) => {
                    let listed = std::mem::take(&mut listed);
                    T::retain(&mut self.guard(), &|metadata| listed.contains(&key(metadata)));
                    if std::mem::take(&mut is_first) {
                        self.unlisted().pop();
                    }
                }
                Ok(Change::Apply(object)) => object.store(&mut self.guard()),
                Ok(Change::Delete(object)) => object.remove(&mut self.guard()),
                Err(failure) => self.status.watch_failed(NAME, failure),
            }
        }
    }

    async fn review(
        self: &Arc<Self>,
        request: &AdmissionRequest<DynamicObject>,
    ) -> AdmissionResponse {
        let mut response = AdmissionResponse::from(request);
        let admission = match attempt(request).filter(|_| self.is_ready()) {
            Some(attempt) => self.guard().admit(attempt, SystemTime::now()),
            None => Admission::Allow,
        };
        let (outcome, refusal) = match admission {
            Admission::Allow => ("allowed", None),
            Admission::Surge(surge) if self.dry_run => {
                tracing::info!(pod = surge.pod.metadata().full_name(), "would surge");
                ("dry_run", None)
            }
            Admission::Hold(_) | Admission::GiveUp { .. } if self.dry_run => ("dry_run", None),
            Admission::CannotSurge(warning) => {
                response.warnings = Some(vec![warning]);
                ("cannot_surge", None)
            }
            Admission::Surge(surge) => self.start(*surge).await,
            Admission::Hold(reason) => ("held", Some(reason)),
            Admission::GiveUp { pod, message, is_repeat } => {
                if !is_repeat {
                    self.tell(Notice::warning(Kind::Pod, &pod, "SurgeGaveUp", &message));
                }
                response.warnings = Some(vec![message]);
                ("gave_up", None)
            }
        };
        self.count(outcome);
        if let Some(reason) = refusal {
            response = response.deny(reason);
            (response.result.code, response.result.reason) = (429, "TooManyRequests".into());
        }
        response
    }

    /// Releases the pod. If that fails, the eviction goes ahead as it would without the webhook.
    async fn start(self: &Arc<Self>, surge: Surge) -> (&'static str, Option<String>) {
        let (api, pod) = (self.cluster.api.impatient(), surge.pod.metadata());
        let path = Path::object(Kind::Pod, pod);
        let release =
            api.edit(&path, Some(&surge.pod), RELEASE_CONFLICTS, |it: &Pod| Ok(surge.release(it)));
        let cause = match timeout(RELEASE_LIMIT, release).await {
            Ok(Ok(Edited::Gone)) => return ("allowed", None),
            Ok(Ok(Edited::Unchanged)) => return ("held", Some(surge.reason)),
            Ok(Ok(Edited::Written)) => {
                self.tell(Notice::normal(Kind::Pod, pod, "Surged", &surge.reason));
                return ("surged", Some(surge.reason));
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the API server did not answer in time".into(),
        };
        let message = format!("it could not be surged, so its eviction is let through: {cause}");
        self.tell(Notice::warning(Kind::Pod, pod, "SurgeFailed", &message));
        ("failed", None)
    }

    /// No answer waits for an Event.
    fn tell(self: &Arc<Self>, notice: Notice) {
        let this = Arc::clone(self);
        tokio::spawn(async move { this.cluster.announce(&notice).await });
    }
}

/// What a request asks for, unless it is no eviction or only a dry run of one.
fn attempt(request: &AdmissionRequest<DynamicObject>) -> Option<EvictionAttempt<'_>> {
    let eviction = request.object.as_ref()?;
    let options = &eviction.data["deleteOptions"];
    // `kubectl drain --dry-run=server` says so only here.
    let is_dry_run = request.dry_run || options["dryRun"].get(0).is_some();
    let annotations = eviction.metadata.annotations.as_ref();
    let attempt = EvictionAttempt {
        namespace: request.namespace.as_deref()?,
        name: &request.name,
        uid: options["preconditions"]["uid"].as_str(),
        is_planned: annotations.is_some_and(|it| it.contains_key(PLANNED_BY)),
    };
    (request.sub_resource.as_deref() == Some("eviction") && !is_dry_run).then_some(attempt)
}
