//! One pass of a resizer. `controllers` repeats it.

use std::time::{Duration, SystemTime};

use poolwright_core::{
    Error, ErrorKind, Result, Timestamp, codes,
    resizer::{
        ContainerResources, DecideResizeRequest, NannyConfigRequest, ResizeDecision, ResizePolicy,
        ResizeRequest, ResizerState, ScalingMode, apply_nanny_config,
    },
    snapshot::{Kind, Namespace, Pod},
    steps::{ResizeOutcome, ResizePass, ResizeTarget, nodes_in_metrics, options::USE_METRICS},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    Cluster,
    api::{CONFLICT_RETRIES, Edited, FIELD_MANAGER, Path, Query},
    field_selectors::UNFINISHED_PODS,
};

/// Pages are small because a resizer that watches holds only one of them at a time.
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

impl Cluster {
    /// Makes one pass of a resizer. Its delays count from poolwright's last write to the container.
    /// To keep at it, see [`run_controllers`](Self::run_controllers).
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::core::resizer::{ResizePolicy, ResizeRequest};
    /// let policy = ResizePolicy::default().cpu("100m").extra_cpu("1m");
    /// let report = cluster.resize(&ResizeRequest::new("metrics-server", "server", policy)).await?;
    /// println!("{:?}", report.decision.action);
    /// # Ok(()) }
    /// ```
    pub async fn resize(&self, request: &ResizeRequest) -> Result<ResizeReport> {
        request.validate()?;
        let size = if request.use_metrics {
            self.size_from_metrics().await?
        } else {
            self.size_from_list(request.policy.scaling_mode).await?
        };
        self.resize_pass(request, size, &ResizerState::default(), None).await
    }

    /// Checks that a request is valid, and that its Deployment and container exist.
    pub async fn check_resize(&self, request: &ResizeRequest) -> Result<()> {
        request.validate()?;
        let mut trial = request.clone().dry_run(true);
        // The size is made up, so a request that would be above its limit must not fail the check.
        trial.policy.requests_only = false;
        self.resize_pass(&trial, 1, &ResizerState::default(), None).await.map(drop)
    }

    pub(crate) fn resizer_permissions(&self, request: &ResizeRequest) -> Vec<(&'static str, Path)> {
        let mut permissions = vec![("get", self.deployment(request))];
        if !request.dry_run {
            permissions.push(("patch", self.deployment(request)));
        }
        if let Some(config_map) = self.nanny_config(request) {
            permissions.push(("get", config_map));
        }
        if request.use_metrics {
            permissions.push(("get", Path::metrics()));
        } else {
            let (path, _) = counted_objects(request.policy.scaling_mode);
            permissions.extend([("list", path.clone()), ("watch", path)]);
        }
        permissions
    }

    /// `uptime` is that of a resizer that keeps going. Without it, the time counts from
    /// poolwright's last write to the container.
    pub(crate) async fn resize_pass(
        &self,
        request: &ResizeRequest,
        size: u32,
        state: &ResizerState,
        uptime: Option<Duration>,
    ) -> Result<ResizeReport> {
        let policy = self.policy(request).await?;
        let unread = DecideResizeRequest::new(policy, size, ContainerResources::default());
        let mut pass = ResizePass::new(unread.state(state.clone()));
        let decide = |deployment: &Value| {
            let target = ResizeTarget::find(deployment, &request.container)?;
            let now_ms = match uptime {
                Some(uptime) => uptime.as_millis() as u64,
                None => age_ms(target.last_change_by(FIELD_MANAGER)),
            };
            let write = pass.decide(&target, now_ms)?;
            Ok(if request.dry_run { None } else { write })
        };
        let path = self.deployment(request);
        let edited = self.api.edit(&path, None, CONFLICT_RETRIES, decide).await?;

        let namespace = path.namespace.as_deref().unwrap_or_default();
        let deployment = format!("{namespace}/{}", request.deployment);
        match pass.finish() {
            Some(ResizeOutcome { before, decision, managers }) if edited != Edited::Gone => {
                Ok(ResizeReport {
                    dry_run: request.dry_run,
                    deployment,
                    container: request.container.clone(),
                    size,
                    before,
                    decision,
                    managers,
                })
            }
            _ => {
                let message = format!("there is no Deployment {deployment}");
                Err(Error::input(codes::UNKNOWN_DEPLOYMENT, message)
                    .with_help("check its name and its namespace"))
            }
        }
    }

    /// A ConfigMap that cannot be read fails the pass: falling back on the flags could resize.
    async fn policy(&self, request: &ResizeRequest) -> Result<ResizePolicy> {
        let Some(path) = self.nanny_config(request) else { return Ok(request.policy.clone()) };
        let config_map: Value = self.api.get(&path).await?.unwrap_or_default();

        let text = config_map["data"]["NannyConfiguration"].as_str().ok_or_else(|| {
            Error::input(
                codes::UNKNOWN_CONFIG_MAP,
                format!("there is no NannyConfiguration in {path}"),
            )
            .with_help("create the ConfigMap with that key, or do not name it")
        })?;
        let nanny = NannyConfigRequest::new(text).policy(request.policy.clone());
        apply_nanny_config(&nanny).map_err(|error| error.in_file(path.to_string()))
    }

    pub(crate) async fn size_from_metrics(&self) -> Result<u32> {
        nodes_in_metrics(&self.api.metrics().await?).ok_or_else(|| {
            Error::new(
                ErrorKind::Cluster,
                codes::NO_METRICS,
                "the API server's metrics do not count nodes",
            )
            .with_help(format!("leave out {USE_METRICS}, to count them directly"))
        })
    }

    async fn size_from_list(&self, mode: ScalingMode) -> Result<u32> {
        let (path, query) = counted_objects(mode);
        if mode == ScalingMode::NodeProportional {
            // A `Namespace` holds only metadata, so it can stand for an object of any kind.
            let nodes: Vec<Namespace> = self.api.list(&path, &query).await?;
            return Ok(nodes.len() as u32);
        }
        let pods: Vec<Pod> = self.api.list(&path, &query).await?;
        Ok(pods.iter().map(Pod::container_count).sum())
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

/// What to list or watch to learn the cluster's size.
pub(crate) fn counted_objects(mode: ScalingMode) -> (Path, Query) {
    let query = Query { page_size: PAGE_SIZE, ..Query::default() };
    if mode == ScalingMode::NodeProportional {
        (Path::of(Kind::Node), Query { metadata_only: true, ..query })
    } else {
        (Path::of(Kind::Pod), Query { fields: Some(UNFINISHED_PODS.into()), ..query })
    }
}

fn age_ms(time: Option<Timestamp>) -> u64 {
    let seconds =
        Timestamp::from(SystemTime::now()).unix_seconds() - time.unwrap_or_default().unix_seconds();
    u64::try_from(seconds).unwrap_or_default().saturating_mul(1000)
}
