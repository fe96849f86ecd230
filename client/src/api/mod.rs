//! Requests to the API server: bounded in time, retried with jitter, and read into lean types.

mod edit;
mod failure;
mod list;
mod path;
mod permissions;
mod watch;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use http::{Method, header};
use http_body_util::BodyExt;
use kube::core::Status;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::{
    edit::{CONFLICT_RETRIES, Edited, pause_after},
    failure::{Cause, Failure},
    list::{Page, Query},
    path::{Path, escape},
    permissions::need,
    watch::{Change, Watchable},
};

pub(crate) const FIELD_MANAGER: &str = "poolwright";
const JSON: &str = "application/json";
/// About half a minute of pauses in all, which outlasts an API server's restart.
const ATTEMPTS: u32 = 14;
/// For failures that waiting seldom mends: a server that never answered, a stall, a 401.
const FEW_ATTEMPTS: u32 = 3;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Api {
    client: kube::Client,
    timeout: Duration,
    attempts: u32,
    has_answered: Arc<AtomicBool>,
}

/// One request.
pub(crate) struct Call<'a> {
    verb: &'static str,
    method: Method,
    path: &'a Path,
    query: String,
    accept: &'static str,
    content_type: &'static str,
    body: Option<&'a Value>,
}

impl<'a> Call<'a> {
    pub fn get(path: &'a Path) -> Self {
        let (method, query) = (Method::GET, String::new());
        Self { verb: "get", method, path, query, accept: JSON, content_type: JSON, body: None }
    }

    pub fn create(path: &'a Path, object: &'a Value) -> Self {
        Self::write("create", Method::POST, path, object)
    }

    /// A JSON merge patch. A `metadata.resourceVersion` in it is a precondition.
    pub fn merge(path: &'a Path, patch: &'a Value) -> Self {
        let content_type = "application/merge-patch+json";
        Self { content_type, ..Self::write("patch", Method::PATCH, path, patch) }
    }

    /// A strategic merge patch. A `metadata.resourceVersion` in it is a precondition.
    pub fn strategic_merge(path: &'a Path, patch: &'a Value) -> Self {
        Self { content_type: "application/strategic-merge-patch+json", ..Self::merge(path, patch) }
    }

    /// `options` is a `DeleteOptions`.
    pub fn delete(path: &'a Path, options: &'a Value) -> Self {
        Self { query: String::new(), ..Self::write("delete", Method::DELETE, path, options) }
    }

    /// Asks for only the object's metadata in the reply.
    pub fn metadata_only(self) -> Self {
        let accept =
            "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
        Self { accept, ..self }
    }

    fn write(verb: &'static str, method: Method, path: &'a Path, body: &'a Value) -> Self {
        let query = format!("fieldManager={FIELD_MANAGER}");
        Self { verb, method, query, body: Some(body), ..Self::get(path) }
    }

    fn failed(&self, cause: Cause) -> Failure {
        Failure { action: format!("{} {}", self.verb, self.path), cause }
    }

    fn parse<T: DeserializeOwned>(&self, reply: &[u8]) -> Result<T, Failure> {
        serde_json::from_slice(reply).map_err(|e| self.failed(Cause::BadReply(e.to_string())))
    }
}

impl Api {
    pub fn new(client: kube::Client, timeout: Duration) -> Self {
        Self { client, timeout, attempts: ATTEMPTS, has_answered: Arc::default() }
    }

    /// The same connection, giving up after a few attempts.
    pub fn impatient(&self) -> Self {
        Self { attempts: FEW_ATTEMPTS, ..self.clone() }
    }

    /// For a server behind the API server's proxy, whose answers are its own.
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The object, or `None` if the server says that there is none. Only 404 means that.
    pub async fn get<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, Failure> {
        match self.send(Call::get(path)).await {
            Err(failure) if failure.is_not_found() => Ok(None),
            other => other.map(Some),
        }
    }

    /// The API server's own metrics.
    pub async fn metrics(&self) -> Result<String, Failure> {
        let path = Path::metrics();
        let text = self.fetch(&Call { accept: "text/plain", ..Call::get(&path) }).await?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    /// Deletes the object, if it is still at `resource_version`.
    async fn delete(&self, path: &Path, resource_version: &str) -> Result<(), Failure> {
        let options = json!({ "preconditions": { "resourceVersion": resource_version } });
        self.fetch(&Call::delete(path, &options)).await.map(drop)
    }

    /// Deletes an object of our own at once, whatever has become of it.
    pub async fn delete_if_present(&self, path: &Path) -> Result<(), Failure> {
        match self.fetch(&Call::delete(path, &json!({ "gracePeriodSeconds": 0 }))).await {
            Err(failure) if !failure.is_not_found() => Err(failure),
            _ => Ok(()),
        }
    }

    /// Sends a request, and again after a transient failure.
    ///
    /// A write whose reply was lost is sent again too, so every write needs a precondition. The
    /// repeat then conflicts, and the caller's fresh read finds the work done.
    pub async fn send<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T, Failure> {
        call.parse(&self.fetch(&call).await?)
    }

    /// Sends a request once, for callers that keep their own schedule.
    pub async fn send_once<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T, Failure> {
        call.parse(&self.attempt(&call).await?)
    }

    async fn fetch(&self, call: &Call<'_>) -> Result<Bytes, Failure> {
        let mut attempts = 0;
        let mut doubtful = 0;
        loop {
            let failure = match self.attempt(call).await {
                Err(failure) if failure.is_transient() || failure.is(401) => failure,
                outcome => return outcome,
            };
            let is_doubtful = failure.is(401)
                || matches!(failure.cause, Cause::TimedOut(_))
                || !self.has_answered.load(Ordering::Relaxed);
            attempts += 1;
            doubtful += u32::from(is_doubtful);
            if attempts == self.attempts || doubtful == FEW_ATTEMPTS {
                return Err(failure);
            }
            tracing::debug!(action = failure.action, attempts, "trying again");
            tokio::time::sleep(failure.retry_after().unwrap_or_default() + backoff(attempts)).await;
        }
    }

    async fn attempt(&self, call: &Call<'_>) -> Result<Bytes, Failure> {
        let outcome = tokio::time::timeout(self.timeout, self.exchange(call)).await;
        outcome.unwrap_or(Err(Cause::TimedOut(self.timeout))).map_err(|cause| call.failed(cause))
    }

    async fn exchange(&self, call: &Call<'_>) -> Result<Bytes, Cause> {
        let url = call.path.url().ok_or(Cause::BadName)?;
        let body = call.body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        let request = http::Request::builder()
            .method(&call.method)
            .uri(if call.query.is_empty() { url } else { format!("{url}?{}", call.query) })
            .header(header::ACCEPT, call.accept)
            .header(header::CONTENT_TYPE, call.content_type)
            .body(body.into())
            .map_err(|_| Cause::BadName)?;
        let (head, body) = self.client.send(request).await?.into_parts();
        self.has_answered.store(true, Ordering::Relaxed);
        let body = body.collect().await?.to_bytes();
        if head.status.is_success() {
            return Ok(body);
        }
        // A proxy's refusal is not a `Status`.
        let mut status: Box<Status> = serde_json::from_slice(&body).unwrap_or_default();
        status.code = head.status.as_u16();
        if status.message.is_empty() {
            status.message = head.status.canonical_reason().unwrap_or_default().into();
        }
        let seconds =
            head.headers.get(header::RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
        let retry_after =
            seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER));
        Err(Cause::Refused { status, retry_after })
    }
}

/// The pause after so many failures in a row, less up to half at random so that clients spread out.
pub(crate) fn backoff(failures: u32) -> Duration {
    poolwright_core::steps::Backoff::REQUEST.after(failures).mul_f64(0.5 + fastrand::f64() / 2.0)
}
