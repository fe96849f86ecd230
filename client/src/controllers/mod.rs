//! The controllers as one long-running process.

mod annotator;
mod election;
mod rebalance_metrics;
mod rebalancer;
mod resizer;
mod server;
mod status;
mod webhook;

use std::{future::pending, sync::Arc};

use futures::{FutureExt, future::join_all};
use poolwright_core::{
    Result,
    controllers::ControllersConfig,
    resizer::{ResizeRequest, ScalingMode},
    steps::Annotator,
};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::{sync::watch, task::JoinSet};

use self::{
    election::Elector, rebalancer::RebalanceController, resizer::ClusterSize, status::Status,
    webhook::Webhook,
};
use crate::{Cluster, Control};

/// What the controllers did before they were stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ControllersReport {
    /// How many pods they annotated.
    pub annotated: u64,
    /// How many times they resized a container.
    pub resized: u64,
    /// How many pods the webhook surged.
    pub surged: u64,
    /// How many on-demand nodes they emptied.
    pub rebalanced: u64,
}

/// Says that this replica leads, until it is dropped.
struct Leading<'a>(&'a watch::Sender<bool>);

impl<'a> Leading<'a> {
    fn begin(is_leading: &'a watch::Sender<bool>) -> Self {
        is_leading.send_replace(true);
        Self(is_leading)
    }
}

impl Drop for Leading<'_> {
    fn drop(&mut self) {
        self.0.send_replace(false);
    }
}

impl Cluster {
    /// Runs controllers until `control` is cancelled, which is their clean end.
    ///
    /// A bad configuration or a missing permission is an error at the start. After that, failures
    /// are logged and tried again, and a replica that loses its Lease goes back to standing by.
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::controllers::{AnnotatorConfig, ControllersConfig}};
    /// let config = ControllersConfig::default().annotator(AnnotatorConfig::default());
    /// cluster.run_controllers(&config, &Control::default()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn run_controllers(
        &self,
        config: &ControllersConfig,
        control: &Control,
    ) -> Result<ControllersReport> {
        config.validate()?;
        let annotator = match &config.annotator {
            Some(annotator) => Some(Annotator::new(&annotator.request(config.dry_run))?),
            None => None,
        };
        let mut resizers = config.resizers.clone();
        for resizer in &mut resizers {
            resizer.dry_run |= config.dry_run;
        }
        let mut elector = if config.leader_election.enabled && !config.dry_run {
            Some(Elector::new(&self.api, &config.leader_election)?)
        } else {
            None
        };

        let mut permissions: Vec<_> = elector.iter().flat_map(Elector::permissions).collect();
        if let Some(annotator) = &annotator {
            let verbs = ["list", "watch"];
            permissions.extend(crate::annotator::permissions(annotator, &verbs, config.dry_run));
        }
        for resizer in &resizers {
            permissions.extend(self.resizer_permissions(resizer));
        }
        let status = Arc::new(Status::new(control.clone(), config));
        let listeners = server::bind(config).await?;
        let mut webhook = None;
        if let Some(settings) = &config.eviction_webhook {
            permissions.extend(Webhook::permissions(config.dry_run));
            webhook = Some(Webhook::open(self, settings, &status, config.dry_run).await?);
        }
        let (webhook, serving) = webhook.unzip();
        // These two have tasks of their own, so that a long plan delays no answer and no renewal.
        let (mut answering, mut rebalancing) = (JoinSet::new(), JoinSet::new());
        let is_leading = watch::Sender::new(false);
        if let Some(mut settings) = config.rebalance.clone() {
            settings.dry_run |= config.dry_run;
            permissions.extend(RebalanceController::permissions(settings.dry_run));
            rebalancing.spawn(
                RebalanceController::new(self, settings, &status).follow(is_leading.subscribe()),
            );
        }
        let work = async {
            self.api.require(&permissions).await?;
            if let Some(serving) = serving {
                answering.spawn(serving);
            }
            loop {
                let controllers = async {
                    let _leading = Leading::begin(&is_leading);
                    let (annotator, webhook) = (annotator.as_ref(), webhook.as_deref());
                    self.run_as_leader(annotator, &resizers, webhook, config.dry_run, &status)
                        .await;
                };
                match &mut elector {
                    Some(elector) => elector.lead(controllers, &status).await,
                    None => controllers.await,
                }
            }
        };
        let outcome = tokio::select! {
            () = control.cancelled() => Ok(()),
            () = server::serve(listeners, &status) => Ok(()),
            outcome = work => outcome,
        };
        drop(is_leading);
        rebalancing.join_next().await;
        if let Some(elector) = &elector {
            elector.release().await;
        }
        tracing::info!("stopped");
        outcome.map(|()| status.report())
    }

    /// Runs until it is dropped. Resizers that count the same thing share one watch.
    async fn run_as_leader(
        &self,
        annotator: Option<&Annotator>,
        resizers: &[ResizeRequest],
        webhook: Option<&Webhook>,
        dry_run: bool,
        status: &Status,
    ) {
        let sizes = [ScalingMode::NodeProportional, ScalingMode::ContainerProportional]
            .map(|mode| (mode, ClusterSize::new(None)));
        let mut tasks = Vec::new();
        tasks.extend(annotator.map(|it| self.keep_annotating(it, dry_run, status).boxed()));
        tasks.extend(webhook.map(|it| it.keep_ending_surges().boxed()));
        for (mode, size) in &sizes {
            let users: Vec<_> =
                resizers.iter().filter(|it| it.policy.scaling_mode == *mode).collect();
            if users.iter().any(|resizer| !resizer.use_metrics) {
                tasks.push(self.watch_size(*mode, size, status).boxed());
            }
            tasks.extend(users.into_iter().map(|it| self.keep_resizing(it, size, status).boxed()));
        }
        let _acting = status.acting();
        join_all(tasks).await;
        pending().await
    }
}
