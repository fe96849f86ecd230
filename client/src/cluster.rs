//! A connection to one cluster.

use std::{fmt, num::NonZeroUsize, sync::Arc};

use poolwright_core::{
    Result,
    snapshot::{ClusterIdentity, SnapshotOptions},
};

use crate::{
    ConnectOptions,
    api::Api,
    connection::{self, Connection, TokenSource},
    events::EventRecorder,
    watches::SharedWatches,
};

const DEFAULT_CONCURRENCY: usize = 16;

/// A cluster to read and change. Clones are cheap, and share their connections and watches.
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
    pub(crate) server: Option<String>,
    pub(crate) events: Arc<EventRecorder>,
    pub(crate) watches: SharedWatches,
}

impl Cluster {
    /// Finds credentials as kubectl does. The server is not contacted until the first operation.
    ///
    /// A credential plugin is run again when its credential expires or the server refuses it.
    pub async fn connect(options: &ConnectOptions) -> Result<Self> {
        Self::open(options, None).await
    }

    /// Connects to [`server`](ConnectOptions::server) with tokens that expire. `callback` is
    /// called before the first request, once a minute after that, and when a token is refused.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> poolwright_client::Result<()> {
    /// use poolwright_client::{Cluster, ConnectOptions};
    /// let options = ConnectOptions::default().server("http://127.0.0.1:8001");
    /// let token = || async { std::env::var("CLUSTER_TOKEN") };
    /// let cluster = Cluster::connect_with_token_callback(&options, token).await?;
    /// assert_eq!(cluster.server(), Some("http://127.0.0.1:8001"));
    /// # Ok(()) }
    /// ```
    pub async fn connect_with_token_callback<F, E>(
        options: &ConnectOptions,
        callback: impl Fn() -> F + Send + Sync + 'static,
    ) -> Result<Self>
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        Self::open(options, Some(TokenSource::of_callback(callback))).await
    }

    async fn open(options: &ConnectOptions, callback: Option<TokenSource>) -> Result<Self> {
        let Connection { client, server, identity } = connection::open(options, callback).await?;
        Ok(Self { identity, server: Some(server), ..Self::from_client(client, options)? })
    }

    /// Uses a client of your own. Build it with `default_retry` off: poolwright retries for itself.
    pub fn from_client(client: kube::Client, options: &ConnectOptions) -> Result<Self> {
        Ok(Self {
            api: Api::new(client, options.timeout()?),
            options: options.snapshot_options(),
            concurrency: options.concurrency.map_or(DEFAULT_CONCURRENCY, NonZeroUsize::get),
            identity: ClusterIdentity::default(),
            server: None,
            events: Arc::default(),
            watches: SharedWatches::default(),
        })
    }

    /// The API server's URL, without any user and password. Unknown for a client of your own.
    pub fn server(&self) -> Option<&str> {
        self.server.as_deref()
    }

    /// The kubeconfig's context, if one is in use.
    pub fn context(&self) -> Option<&str> {
        self.identity.context.as_deref()
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("server", &self.server())
            .field("context", &self.context())
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
