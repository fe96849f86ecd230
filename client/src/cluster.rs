//! A connection to one cluster.

use std::{
    fmt,
    num::NonZeroUsize,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use poolwright_core::{
    Result,
    snapshot::{ClusterIdentity, SnapshotOptions},
};

use crate::{ConnectOptions, api::Api, kubeconfig};

const DEFAULT_CONCURRENCY: usize = 16;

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
    pub(crate) identity: ClusterIdentity,
    pub(crate) are_events_refused: Arc<AtomicBool>,
}

impl Cluster {
    /// Finds credentials as kubectl does. The server is not contacted until the first operation.
    ///
    /// A credential plugin is run again when its credential expires or the server refuses it.
    pub async fn connect(options: &ConnectOptions) -> Result<Self> {
        let (mut config, context) = kubeconfig::load(options).await?;
        let identity = kubeconfig::identity(&config, context);
        // kube would retry an eviction that a budget refuses, for up to 1000 s.
        config.default_retry = false;
        // Bounds the watcher's own lists, and stays clear of the end of an idle watch.
        config.read_timeout = Some(options.timeout()?.saturating_add(Duration::from_secs(5)));
        config.reset_reader_on_write = true;
        Ok(Self { identity, ..Self::from_client(kubeconfig::client(config).await?, options)? })
    }

    /// Uses a client of your own. Build it with `default_retry` off: poolwright retries for itself.
    pub fn from_client(client: kube::Client, options: &ConnectOptions) -> Result<Self> {
        Ok(Self {
            api: Api::new(client, options.timeout()?),
            options: options.snapshot_options(),
            concurrency: options.concurrency.map_or(DEFAULT_CONCURRENCY, NonZeroUsize::get),
            identity: ClusterIdentity::default(),
            are_events_refused: Arc::default(),
        })
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("options", &self.options).finish_non_exhaustive()
    }
}
