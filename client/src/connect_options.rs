//! How to reach a cluster.

use std::{num::NonZeroUsize, time::Duration};

use poolwright_core::{Error, Result, codes, parse_duration, snapshot::SnapshotOptions};
use schemars::JsonSchema;
use serde::Deserialize;

const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// How to reach a cluster, and what it cannot always tell about itself.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConnectOptions {
    /// The kubeconfig file. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's own
    /// service account.
    pub kubeconfig: Option<String>,
    /// The kubeconfig context. By default its current one.
    pub context: Option<String>,
    /// The node label that names a pool, or several with commas between them. Detected when absent.
    pub pool_label: Option<String>,
    /// Where the cluster autoscaler keeps its ConfigMaps. Detected when absent.
    pub autoscaler_namespace: Option<String>,
    /// The cluster autoscaler's version, such as `1.34`. Read from its image when absent.
    pub autoscaler_version: Option<String>,
    /// How long to wait for one reply, such as `1m`. By default `30s`.
    pub request_timeout: Option<String>,
    /// How many writes may be in flight at once. By default 16.
    pub concurrency: Option<NonZeroUsize>,
    /// More labels that mark a spot node, each as `key` or `key=value`.
    pub spot_labels: Vec<String>,
}

poolwright_core::setters!(ConnectOptions {
    kubeconfig: text,
    context: text,
    pool_label: text,
    autoscaler_namespace: text,
    autoscaler_version: text,
    request_timeout: duration,
    concurrency: some(NonZeroUsize),
    spot_labels: texts,
});

impl ConnectOptions {
    /// The options that apply to a snapshot read from files, too.
    pub fn snapshot_options(&self) -> SnapshotOptions {
        let mut options = SnapshotOptions::default();
        options.pool_label.clone_from(&self.pool_label);
        options.autoscaler_namespace.clone_from(&self.autoscaler_namespace);
        options.autoscaler_version.clone_from(&self.autoscaler_version);
        options.spot_labels.clone_from(&self.spot_labels);
        options
    }

    pub(crate) fn timeout(&self) -> Result<Duration> {
        match self.request_timeout.as_deref().map(parse_duration).transpose()? {
            Some(Duration::ZERO) => {
                Err(Error::input(codes::INVALID_DURATION, "the request timeout must be above zero"))
            }
            timeout => Ok(timeout.unwrap_or(DEFAULT_REQUEST_TIMEOUT)),
        }
    }
}
