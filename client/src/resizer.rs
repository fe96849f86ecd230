//! Sizing a container by its cluster: in one pass, or for as long as it runs.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::{Duration, SystemTime},
};

use futures::StreamExt;
use poolwright_core::{
    Error, ErrorKind, Result, Timestamp, codes,
    resizer::{
        ContainerResources, DecideResizeRequest, NannyConfigRequest, ResizeDecision, ResizePolicy,
        ResizeRequest, ResizerState, ScalingMode, apply_nanny_config, decide_resize,
    },
    snapshot::{Kind, Namespace, Pod},
    steps::{ResizeTarget, Write, nodes_in_metrics, options::USE_METRICS},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use tokio::{sync::watch, time::Instant};

use crate::{
    Cluster,
    api::{CONFLICT_RETRIES, Change, Edited, FIELD_MANAGER, Path, Query, Watchable},
    controllers::Status,
};

pub(crate) const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";
/// Small, as one page is all that a resizer ever holds of its cluster.
const PAGE_SIZE: u32 = 250;

/// What one pass of a resizer did, or would do.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResizeReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The Deployment, as `namespace/name`.
    pub deployment: String,
    /// Its container.
    pub container: String,
    /// How many nodes, or containers, the cluster has.
    pub size: u32,
    /// What the container had.
    pub before: ContainerResources,
    /// What that called for.
    pub decision: ResizeDecision,
    /// The field managers that had set its amounts, the latest first.
    pub managers: Vec<String>,
}

/// The cluster's size, once it is known.
pub(crate) type Size = watch::Sender<Option<u32>>;

impl Cluster {
    /// Makes one pass of a resizer. Its delays count from poolwright's last write to the container.
    /// To keep at it, see [`run_controllers`](Self::run_controllers).
    pub async fn resize(&self, request: &ResizeRequest) -> Result<ResizeReport> {
        request.validate()?;
        let size = Size::new(None);
        let count = async {
            match request.use_metrics {
                true => self.size_from_metrics().await,
                false => self.count(request.policy.scaling_mode, &size, None).await,
            }
        };
        self.resize_pass(request, count.await?, &ResizerState::default(), None).await
    }

    /// Checks that a request is valid, and that its Deployment and container exist.
    pub async fn check_resize(&self, request: &ResizeRequest) -> Result<()> {
        request.validate()?;
        let mut trial = request.clone();
        // At no size does a request outgrow its limit.
        (trial.dry_run, trial.policy.requests_only) = (true, false);
        self.resize_pass(&trial, 1, &ResizerState::default(), None).await.map(drop)
    }

    pub(crate) fn resizer_needs(
        &self,
        request: &ResizeRequest,
        dry_run: bool,
    ) -> Vec<(&'static str, Path)> {
        let mut needs = vec![("get", self.deployment(request))];
        needs.extend((!dry_run).then(|| ("patch", self.deployment(request))));
        needs.extend(self.nanny_config(request).map(|path| ("get", path)));
        if request.use_metrics {
            needs.push(("get", Path::metrics()));
        } else {
            needs.extend(
                ["list", "watch"]
                    .map(|verb| (verb, Path::of(counted(request.policy.scaling_mode)))),
            );
        }
        needs
    }

    /// Runs until it is dropped.
    pub(crate) async fn keep_resizing(
        &self,
        request: &ResizeRequest,
        size: &Size,
        status: &Status,
    ) {
        let (began, mut state, mut size) =
            (Instant::now(), ResizerState::default(), size.subscribe());
        let mut starting = Some(status.starting());
        loop {
            let pass = async {
                let size = match request.use_metrics {
                    true => self.size_from_metrics().await?,
                    false => size
                        .wait_for(Option::is_some)
                        .await
                        .ok()
                        .and_then(|size| *size)
                        .unwrap_or_default(),
                };
                self.resize_pass(request, size, &state, Some(began.elapsed())).await
            };
            match pass.await {
                Ok(report) => {
                    status.resized(&report);
                    if !request.dry_run {
                        state = report.decision.state;
                    }
                }
                Err(error) => status.failed("resizer", &error),
            }
            drop(starting.take());
            tokio::time::sleep(request.period().unwrap_or(Duration::MAX)).await;
        }
    }

    async fn resize_pass(
        &self,
        request: &ResizeRequest,
        size: u32,
        state: &ResizerState,
        now: Option<Duration>,
    ) -> Result<ResizeReport> {
        let (path, mut pass) = (self.deployment(request), DecideResizeRequest::default());
        (pass.policy, pass.size, pass.state) = (self.policy(request).await?, size, state.clone());
        let deployment =
            format!("{}/{}", path.namespace.as_deref().unwrap_or_default(), request.deployment);
        let mut last: Option<ResizeReport> = None;
        let decide = |found: &Value| {
            let target = ResizeTarget::find(found, &request.container)?;
            let written = last.as_ref().and_then(|last| last.decision.write.as_ref());
            if written.is_some_and(|written| target.resources().holds(written)) {
                // The write went through, though its reply was lost.
                return Ok(None);
            }
            pass.current = target.resources().clone();
            pass.now_ms = now.map_or_else(
                || age_ms(target.last_change_by(FIELD_MANAGER)),
                |now| now.as_millis() as u64,
            );
            let decision = decide_resize(&pass)?;
            let write =
                decision.write.as_ref().map(|amounts| Write::StrategicPatch(target.patch(amounts)));
            let managers =
                target.managers_of(decision.estimate.recommended.lower.keys().map(String::as_str));
            last = Some(ResizeReport {
                dry_run: request.dry_run,
                deployment: deployment.clone(),
                container: request.container.clone(),
                size,
                before: pass.current.clone(),
                managers: managers.into_iter().map(String::from).collect(),
                decision,
            });
            Ok(write.filter(|_| !request.dry_run))
        };
        let edited = self.api.edit(&path, None, CONFLICT_RETRIES, decide).await?;
        last.filter(|_| edited != Edited::Gone).ok_or_else(|| {
            Error::input(codes::UNKNOWN_DEPLOYMENT, format!("there is no Deployment {deployment}"))
                .with_help("check its name and its namespace")
        })
    }

    /// A ConfigMap that cannot be read fails the pass: falling back on the flags could resize.
    async fn policy(&self, request: &ResizeRequest) -> Result<ResizePolicy> {
        let Some(path) = self.nanny_config(request) else { return Ok(request.policy.clone()) };
        let config_map: Value = self.api.get(&path).await?.unwrap_or_default();
        let mut nanny = NannyConfigRequest::default();
        let text = config_map["data"]["NannyConfiguration"].as_str().ok_or_else(|| {
            Error::input(
                codes::UNKNOWN_CONFIG_MAP,
                format!("there is no NannyConfiguration in {path}"),
            )
            .with_help("create the ConfigMap with that key, or do not name it")
        })?;
        nanny.text = text.into();
        nanny.policy = request.policy.clone();
        apply_nanny_config(&nanny).map_err(|error| error.in_file(path.to_string()))
    }

    async fn size_from_metrics(&self) -> Result<u32> {
        nodes_in_metrics(&self.api.metrics().await?).ok_or_else(|| {
            Error::new(
                ErrorKind::Cluster,
                codes::NO_METRICS,
                "the API server's metrics do not count nodes",
            )
            .with_help(format!("leave out {USE_METRICS}, to count them directly"))
        })
    }

    /// Keeps `size` up to date for ever or, with no `status` to report to, counts once.
    pub(crate) async fn count(
        &self,
        mode: ScalingMode,
        size: &Size,
        status: Option<&Status>,
    ) -> Result<u32> {
        let query = Query { page_size: PAGE_SIZE, ..Query::default() };
        match counted(mode) {
            Kind::Node => {
                self.tally(
                    Kind::Node,
                    Query { metadata_only: true, ..query },
                    |_: &Namespace| 1,
                    size,
                    status,
                )
                .await
            }
            kind => {
                self.tally(
                    kind,
                    Query { fields: Some(UNFINISHED.into()), ..query },
                    Pod::container_count,
                    size,
                    status,
                )
                .await
            }
        }
    }

    async fn tally<T: Watchable>(
        &self,
        kind: Kind,
        query: Query,
        weigh: fn(&T) -> u32,
        size: &Size,
        status: Option<&Status>,
    ) -> Result<u32> {
        let path = Path::of(kind);
        let Some(status) = status else {
            return Ok(self.api.list::<T>(&path, &query).await?.iter().map(weigh).sum());
        };
        // A hash of each UID is all that it takes to count.
        let (hasher, mut weights, mut total) = (RandomState::new(), HashMap::new(), 0_u32);
        let mut changes = self.api.watch::<T>(&path, &query);
        while let Some(change) = changes.next().await {
            let is_settled =
                matches!(change, Ok(Change::InitDone | Change::Apply(_) | Change::Delete(_)));
            match change {
                Ok(Change::Init) => (weights, total) = (HashMap::new(), 0),
                Ok(Change::InitApply(object) | Change::Apply(object)) => {
                    let old =
                        weights.insert(hasher.hash_one(object.metadata().uid()), weigh(&object));
                    total = total - old.unwrap_or(0) + weigh(&object);
                }
                Ok(Change::Delete(object)) => {
                    total -= weights.remove(&hasher.hash_one(object.metadata().uid())).unwrap_or(0)
                }
                Ok(Change::InitDone) => {}
                Err(failure) => status.watch_failed("resizer", failure),
            }
            if is_settled {
                size.send_replace(Some(total));
            }
        }
        Ok(total)
    }

    fn deployment(&self, request: &ResizeRequest) -> Path {
        let namespace = request.namespace.as_deref().unwrap_or(self.api.default_namespace());
        Path::of(Kind::Deployment).within(namespace).named(&request.deployment)
    }

    fn nanny_config(&self, request: &ResizeRequest) -> Option<Path> {
        let config_map = Path::of(Kind::ConfigMap).named(request.nanny_config_map.as_deref()?);
        Some(Path { namespace: self.deployment(request).namespace, ..config_map })
    }
}

fn counted(mode: ScalingMode) -> Kind {
    if mode == ScalingMode::NodeProportional { Kind::Node } else { Kind::Pod }
}

fn age_ms(time: Option<Timestamp>) -> u64 {
    let seconds =
        Timestamp::from(SystemTime::now()).unix_seconds() - time.unwrap_or_default().unix_seconds();
    u64::try_from(seconds).unwrap_or_default().saturating_mul(1000)
}
