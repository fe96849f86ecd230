//! The resizer as a controller, and the watch that keeps the cluster's size up to date.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use futures::StreamExt;
use poolwright_core::{
    Result,
    resizer::{ResizeRequest, ResizerState, ScalingMode},
    snapshot::{Namespace, Pod},
};
use tokio::{sync::watch, time::Instant};

use super::status::Status;
use crate::{
    Cluster,
    api::{Change, Watchable},
    resizer::counted_objects,
};

/// The cluster's size, once it is known.
pub(super) type ClusterSize = watch::Sender<Option<u32>>;

impl Cluster {
    /// Runs until it is dropped.
    pub(super) async fn keep_resizing(
        &self,
        request: &ResizeRequest,
        size: &ClusterSize,
        status: &Status,
    ) {
        let started = Instant::now();
        let mut state = ResizerState::default();
        let mut warned = Vec::new();
        let mut starting = Some(status.starting());
        loop {
            let pass = async {
                let size = self.current_size(request, size).await?;
                self.resize_pass(request, size, &state, Some(started.elapsed())).await
            };
            match pass.await {
                Ok(report) => {
                    let findings = &report.decision.estimate.findings;
                    for finding in findings.iter().filter(|it| !warned.contains(*it)) {
                        let (deployment, help) =
                            (&report.deployment, status.spell(finding.help.as_ref()));
                        tracing::warn!(
                            deployment,
                            code = finding.code,
                            help,
                            "{}",
                            finding.message
                        );
                    }
                    warned.clone_from(findings);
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

    /// Waits for the watch's first full list, unless the size comes from the server's metrics.
    async fn current_size(&self, request: &ResizeRequest, size: &ClusterSize) -> Result<u32> {
        if request.use_metrics {
            return self.size_from_metrics().await;
        }
        let mut receiver = size.subscribe();
        let known = receiver.wait_for(Option::is_some).await;
        Ok(known.ok().and_then(|size| *size).unwrap_or_default())
    }

    /// Keeps `size` up to date until it is dropped.
    pub(super) async fn watch_size(&self, mode: ScalingMode, size: &ClusterSize, status: &Status) {
        if mode == ScalingMode::NodeProportional {
            self.watch_sum(mode, |_: &Namespace| 1, size, status).await;
        } else {
            self.watch_sum(mode, Pod::container_count, size, status).await;
        }
    }

    /// Keeps `size` at the sum of `count` over the objects that `mode` counts.
    async fn watch_sum<T: Watchable>(
        &self,
        mode: ScalingMode,
        count: fn(&T) -> u32,
        size: &ClusterSize,
        status: &Status,
    ) {
        // To save memory, only a hash of each UID is kept.
        let hasher = RandomState::new();
        let key = |object: &T| hasher.hash_one(object.metadata().uid());
        let mut counts = HashMap::new();
        let mut total = 0_u32;
        let (path, query) = counted_objects(mode);
        let mut changes = self.api.watch::<T>(&path, &query);
        while let Some(change) = changes.next().await {
            let is_synced =
                matches!(change, Ok(Change::InitDone | Change::Apply(_) | Change::Delete(_)));
            match change {
                Ok(Change::Init) => {
                    counts = HashMap::new();
                    total = 0;
                }
                Ok(Change::InitApply(object) | Change::Apply(object)) => {
                    total -= counts.insert(key(&object), count(&object)).unwrap_or(0);
                    total += count(&object);
                }
                Ok(Change::Delete(object)) => total -= counts.remove(&key(&object)).unwrap_or(0),
                Ok(Change::InitDone) => {}
                Err(failure) => status.watch_failed("resizer", failure),
            }
            if is_synced {
                size.send_replace(Some(total));
            }
        }
    }
}
