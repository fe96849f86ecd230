//! A connection to one cluster.

use std::{fmt, num::NonZeroUsize, time::Duration};

use poolwright_core::{Error, Result, parse_duration, snapshot::SnapshotOptions};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{api::Api, kubeconfig};

const DEFAULT_CONCURRENCY: usize = 16;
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
    /// The node label that names a pool. Detected when absent.
    pub pool_label: Option<String>,
    /// Where the cluster autoscaler keeps its ConfigMaps. Detected when absent.
    pub autoscaler_namespace: Option<String>,
    /// The cluster autoscaler's version, such as `1.34`. Read from its image when absent.
    pub autoscaler_version: Option<String>,
    /// How long to wait for one reply, such as `1m`. By default `30s`.
    pub request_timeout: Option<String>,
    /// How many writes may be in flight at once. By default 16.
    pub concurrency: Option<NonZeroUsize>,
}

impl ConnectOptions {
    /// The options that apply to a snapshot read from files, too.
    pub fn snapshot_options(&self) -> SnapshotOptions {
        let mut options = SnapshotOptions::default();
        options.pool_label.clone_from(&self.pool_label);
        options.autoscaler_namespace.clone_from(&self.autoscaler_namespace);
        options.autoscaler_version.clone_from(&self.autoscaler_version);
        options
    }

    fn timeout(&self) -> Result<Duration> {
        match self.request_timeout.as_deref().map(parse_duration).transpose()? {
            Some(Duration::ZERO) => {
                Err(Error::input("invalid-duration", "the request timeout must be above zero"))
            }
            timeout => Ok(timeout.unwrap_or(DEFAULT_REQUEST_TIMEOUT)),
        }
    }
}

/// A cluster to read and change. Clones are cheap, and share their connections.
///
/// ```no_run
/// # async fn example() -> poolwright_client::Result<()> {
/// use poolwright_client::{Cluster, ConnectOptions, Scope};
/// let cluster = Cluster::connect(&ConnectOptions::default()).await?;
/// println!("{} nodes", cluster.snapshot(Scope::Nodes).await?.nodes().len());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Cluster {
    pub(crate) api: Api,
    pub(crate) options: SnapshotOptions,
    pub(crate) concurrency: usize,
}

impl Cluster {
    /// Finds credentials as kubectl does. The server is not contacted until the first operation.
    pub async fn connect(options: &ConnectOptions) -> Result<Self> {
        let mut config = kubeconfig::load(options).await?;
        // kube would retry an eviction that a budget refuses, for up to 1000 s.
        config.default_retry = false;
        // Bounds the watcher's own lists, and stays clear of the end of an idle watch.
        config.read_timeout = Some(options.timeout()?.saturating_add(Duration::from_secs(5)));
        config.reset_reader_on_write = true;
        Self::from_client(kubeconfig::client(config)?, options)
    }

    /// Uses a client of your own. Build it with `default_retry` off: poolwright retries for itself.
    pub fn from_client(client: kube::Client, options: &ConnectOptions) -> Result<Self> {
        Ok(Self {
            api: Api::new(client, options.timeout()?),
            options: options.snapshot_options(),
            concurrency: options.concurrency.map_or(DEFAULT_CONCURRENCY, NonZeroUsize::get),
        })
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("options", &self.options).finish_non_exhaustive()
    }
}
