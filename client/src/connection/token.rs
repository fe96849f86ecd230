//! Bearer tokens that change: from a file, or from the caller's own function.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{FutureExt, future::BoxFuture};
use http::{HeaderValue, Request, Response, StatusCode, header::AUTHORIZATION};
use kube::client::Body;
use poolwright_core::{Error, Result, codes};
use tokio::sync::Mutex;
use tower::BoxError;

use super::unusable;
use crate::files;

/// How long a token is used before its source is asked again, as in kubectl.
const LIFETIME: Duration = Duration::from_secs(60);
/// How long requests wait for a new token while the old one still works.
const PATIENCE: Duration = Duration::from_secs(5);

/// Gives the token to use now.
pub(crate) struct TokenSource(Box<dyn Fn() -> BoxFuture<'static, Result<String>> + Send + Sync>);

impl TokenSource {
    pub fn of_callback<F, E>(callback: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: Into<BoxError>,
    {
        let checked = |outcome: Result<String, E>| {
            let reason = match outcome.map(|text| trimmed(&text)) {
                Ok(Ok(token)) => return Ok(token),
                Ok(Err(reason)) => format!("the callback's token {reason}"),
                Err(error) => format!("the token callback failed: {}", error.into()),
            };
            Err(Error::input(codes::UNAUTHORIZED, reason))
        };
        Self(Box::new(move || callback().map(checked).boxed()))
    }
}

/// A token without the white space around it, or else what is wrong with it.
pub(super) fn trimmed(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("is empty"),
        token if token.chars().any(char::is_control) => Err("holds a line break or the like"),
        token => Ok(token.to_owned()),
    }
}

/// Wraps `client` so that it presents the token in a file, which must be readable now.
pub(super) fn presenting_file(client: kube::Client, path: PathBuf) -> Result<kube::Client> {
    let read = move || {
        let bad = |reason: &str| {
            unusable(&format!("its tokenFile {} {reason}", files::display_name(&path)))
        };
        trimmed(&files::read_text(&path).map_err(|error| bad(error.message()))?).map_err(bad)
    };
    let first = read()?;
    let source = TokenSource(Box::new(move || std::future::ready(read()).boxed()));
    Ok(presenting(client, source, Some(first)))
}

/// Wraps `client`, which has no token of its own, so that it presents those from `source`.
pub(super) fn presenting(
    client: kube::Client,
    source: TokenSource,
    first: Option<String>,
) -> kube::Client {
    let namespace = client.default_namespace().to_owned();
    let latest = Mutex::new(first.map(|token| (token, Instant::now())));
    let bearer = Arc::new(Bearer { client, source, latest });
    let service = tower::service_fn(move |request| Arc::clone(&bearer).send(request));
    kube::Client::new(service, namespace)
}

struct Bearer {
    client: kube::Client,
    source: TokenSource,
    /// The last token, and when the source was last asked.
    latest: Mutex<Option<(String, Instant)>>,
}

impl Bearer {
    /// Sends a request, and once more if it gets a 401 and there is a newer token.
    async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (head, body) = request.into_parts();
        let repeat = body.try_clone().map(|body| Request::from_parts(head.clone(), body));
        let token = self.token(None).await?;
        let response = self.send_with(&token, Request::from_parts(head, body)).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let renewed = self.token(Some(&token)).await?;
        match repeat.filter(|_| renewed != token) {
            Some(repeat) => self.send_with(&renewed, repeat).await,
            None => Ok(response),
        }
    }

    async fn send_with(
        &self,
        token: &str,
        mut request: Request<Body>,
    ) -> Result<Response<Body>, BoxError> {
        let mut header = HeaderValue::try_from(format!("Bearer {token}"))?;
        header.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, header);
        Ok(self.client.send(request).await?)
    }

    /// The token to use, renewed if it is old or is the `refused` one. Requests share a renewal.
    async fn token(&self, refused: Option<&str>) -> Result<String> {
        let mut latest = self.latest.lock().await;
        let token = match latest.clone().filter(|(token, _)| refused != Some(token)) {
            Some((token, asked)) if asked.elapsed() < LIFETIME => return Ok(token),
            Some((old, _)) => self.renewed_or(old).await,
            None => self.source.0().await?,
        };
        *latest = Some((token.clone(), Instant::now()));
        Ok(token)
    }

    /// If the source fails, the old token stays for the server to judge.
    async fn renewed_or(&self, old: String) -> String {
        match tokio::time::timeout(PATIENCE, self.source.0()).await {
            Ok(Ok(token)) => return token,
            Ok(Err(error)) => tracing::warn!("cannot renew the token: {error}"),
            Err(_) => tracing::warn!("cannot renew the token: none came within {PATIENCE:?}"),
        }
        old
    }
}
