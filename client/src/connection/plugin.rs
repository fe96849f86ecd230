//! Renews the client certificates that credential plugins hand out.
//!
//! kube refreshes a plugin's token by itself, but fixes the TLS identity when it builds a client.
//! So requests go through an inner client, which is built again when its credential stops working.

use std::{
    error::Error,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use http::{Request, Response, StatusCode};
use jiff::Timestamp;
use kube::client::Body;
use poolwright_core::Result;
use tokio::sync::Mutex;

/// Keeps a plugin that fails, or whose credentials are all refused, from running for each request.
const SHORTEST_RENEWAL_INTERVAL: Duration = Duration::from_secs(1);

/// Wraps `client` so that it and its clones outlive its credential. `build_client` may block.
pub(super) fn renewing(
    client: kube::Client,
    build_client: impl Fn() -> Result<kube::Client> + Send + 'static,
) -> kube::Client {
    let namespace = client.default_namespace().to_owned();
    let plugin = Plugin {
        build_client: Box::new(build_client),
        credential: Credential::new(client),
        last_run: Instant::now(),
    };
    let plugin = Arc::new(Mutex::new(plugin));
    let service = tower::service_fn(move |request| send(Arc::clone(&plugin), request));
    kube::Client::new(service, namespace)
}

/// A credential plugin, and what it last handed out.
struct Plugin {
    build_client: Box<dyn Fn() -> Result<kube::Client> + Send>,
    credential: Arc<Credential>,
    last_run: Instant,
}

impl Plugin {
    fn is_due(&self) -> bool {
        self.credential.is_stale() && self.last_run.elapsed() >= SHORTEST_RENEWAL_INTERVAL
    }

    /// Blocks while the plugin runs. If it fails, the old credential stays for the server to judge.
    fn renew(&mut self) {
        match (self.build_client)() {
            Ok(client) => {
                tracing::debug!("renewed the credential");
                self.credential = Credential::new(client);
            }
            Err(error) => tracing::warn!("cannot renew the credential: {error}"),
        }
        self.last_run = Instant::now();
    }
}

/// One credential, inside the client that presents it.
struct Credential {
    client: kube::Client,
    is_refused: AtomicBool,
}

impl Credential {
    fn new(client: kube::Client) -> Arc<Self> {
        Arc::new(Self { client, is_refused: AtomicBool::new(false) })
    }

    fn is_stale(&self) -> bool {
        let is_expired = self.client.valid_until().is_some_and(|end| end <= Timestamp::now());
        is_expired || self.is_refused.load(Ordering::Relaxed)
    }

    async fn send(&self, request: Request<Body>) -> kube::Result<Response<Body>> {
        let outcome = self.client.send(request).await;
        let is_refused = match &outcome {
            Ok(response) => response.status() == StatusCode::UNAUTHORIZED,
            Err(error) => is_tls_failure(error),
        };
        self.is_refused.fetch_or(is_refused, Ordering::Relaxed);
        outcome
    }
}

/// Sends a request, and once more if it gets a 401 and there is a newer credential.
///
/// Only a 401 proves that the server did nothing, so other failures are the caller's to retry.
async fn send(plugin: Arc<Mutex<Plugin>>, request: Request<Body>) -> kube::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let repeat = body.try_clone().map(|body| Request::from_parts(head.clone(), body));
    let credential = current(&plugin).await?;
    let response = credential.send(Request::from_parts(head, body)).await?;
    if response.status() == StatusCode::UNAUTHORIZED
        && let Some(repeat) = repeat
    {
        let renewed = current(&plugin).await?;
        if !Arc::ptr_eq(&renewed, &credential) {
            return renewed.send(repeat).await;
        }
    }
    Ok(response)
}

/// The credential to use, renewed first if that is due. Concurrent requests share one renewal.
async fn current(plugin: &Arc<Mutex<Plugin>>) -> kube::Result<Arc<Credential>> {
    let mut plugin = Arc::clone(plugin).lock_owned().await;
    if !plugin.is_due() {
        return Ok(Arc::clone(&plugin.credential));
    }
    // The task owns the lock, so the renewal is kept even if this request times out.
    let renewal = tokio::task::spawn_blocking(move || {
        plugin.renew();
        Arc::clone(&plugin.credential)
    });
    renewal.await.map_err(|error| kube::Error::Service(error.into()))
}

/// Whether TLS itself failed, as it does when a server turns a certificate down in the handshake.
fn is_tls_failure(error: &(dyn Error + 'static)) -> bool {
    match error.downcast_ref::<io::Error>() {
        // This is how rustls reports an alert.
        Some(error) if error.kind() == io::ErrorKind::InvalidData => true,
        // An I/O error's `source` skips the error that it wraps.
        Some(error) => error.get_ref().is_some_and(|inner| is_tls_failure(inner)),
        None => error.source().is_some_and(is_tls_failure),
    }
}
