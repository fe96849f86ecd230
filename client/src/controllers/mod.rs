//! The annotator and the resizers as one long-running process.

mod annotator;
mod election;
mod resizer;
mod server;
mod status;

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

use self::{election::Elector, resizer::ClusterSize, status::Status};
use crate::{Cluster, Control};

/// What the controllers did before they were stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ControllersReport {
    /// How many pods they annotated.
    pub annotated: u64,
    /// How many times they resized a container.
    pub resized: u64,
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
        let status = Arc::new(Status::new(control.clone(), config.dry_run));
        let listeners = server::bind(config).await?;
        let work = async {
            self.api.require(&permissions).await?;
            loop {
                let controllers =
                    self.run_as_leader(annotator.as_ref(), &resizers, config.dry_run, &status);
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
        dry_run: bool,
        status: &Status,
    ) {
        let sizes = [ScalingMode::NodeProportional, ScalingMode::ContainerProportional]
            .map(|mode| (mode, ClusterSize::new(None)));
        let mut tasks = Vec::new();
        tasks.extend(annotator.map(|it| self.keep_annotating(it, dry_run, status).boxed()));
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
