//! Fetching list prices from Google's Cloud Billing Catalog.

use std::{fmt, task, time::Duration};

use http::{Uri, header};
use http_body_util::{BodyExt, Limited};
use kube::client::ClientBuilder;
use poolwright_core::{Error, ErrorKind, Result, codes, cost::PriceList, steps::Catalog};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tower::{Service, layer::layer_fn};
use tracing::{Dispatch, dispatcher};

use crate::{
    Control, Step,
    api::{backoff, escape},
};

const GOOGLE: &str = "https://cloudbilling.googleapis.com";
const SERVICES: [(&str, &str); 2] =
    [("Kubernetes Engine", "CCD8-9BF1-090E"), ("Compute Engine", "6F81-5844-456A")];
const ATTEMPTS: u32 = 6;
const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_PAGES: usize = 1000;
const MOST_PAGE_BYTES: usize = 128 << 20;

/// Where and how to fetch prices.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FetchPricesRequest {
    /// An API key of a project that has the Cloud Billing API enabled. Give this or `token`.
    pub api_key: Option<String>,
    /// An OAuth access token, as `gcloud auth print-access-token` prints.
    pub token: Option<String>,
    /// The project to count the requests against, which a user's token may need.
    pub quota_project: Option<String>,
    /// Another address for the API. Plain `http` is for loopback only.
    pub endpoint: Option<String>,
    /// Write YAML in place of CSV.
    pub yaml: bool,
}

impl fmt::Debug for FetchPricesRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FetchPricesRequest")
            .field("endpoint", &self.endpoint)
            .finish_non_exhaustive()
    }
}

/// Reads today's Compute Engine and Autopilot list prices into the text of a price file.
pub async fn fetch_prices(request: &FetchPricesRequest, control: &Control) -> Result<PriceList> {
    let (fetcher, mut catalog) = (Fetcher::new(request)?, Catalog::default());
    let from_server = |error: Error| failed(error.code(), error.message());
    for (name, service) in SERVICES {
        let mut tokens = vec![String::new()];
        while let Some(token) = tokens.last() {
            let page = control.run(fetcher.page(service, token)).await?;
            let next =
                catalog.read(&page).map_err(|error| from_server(fetcher.without_secrets(error)))?;
            let count = (tokens.len(), 0);
            control.report(
                Step::Fetched,
                name.into(),
                format!("read page {} of {name}", count.0),
                count,
            );
            match next {
                Some(next) if tokens.contains(&next) || tokens.len() == MOST_PAGES => {
                    return Err(failed(codes::INVALID_CATALOG, "the catalog's pages never end"));
                }
                Some(next) => tokens.push(next),
                None => break,
            }
        }
    }
    catalog.finish(request.yaml).map_err(from_server)
}

struct Fetcher<'a> {
    client: kube::Client,
    key: Option<&'a str>,
    token: Option<&'a str>,
    quota_project: Option<&'a str>,
}

/// Why a try failed, and how long to wait before the next, if there is any point in one.
type Setback = (Error, Option<Duration>);

impl<'a> Fetcher<'a> {
    fn new(request: &'a FetchPricesRequest) -> Result<Self> {
        let given = |text: &'a Option<String>| {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty())
        };
        let (key, token) = (given(&request.api_key), given(&request.token));
        if key.is_none() && token.is_none() {
            return Err(Error::input(codes::NO_CREDENTIALS, "the Billing Catalog needs an API key or a token")
                .with_help("set GOOGLE_API_KEY, or GOOGLE_OAUTH_ACCESS_TOKEN=$(gcloud auth print-access-token)"));
        }
        let is_safe = |uri: &Uri| match (uri.scheme_str(), uri.host()) {
            (Some("http"), Some(host)) => matches!(host, "127.0.0.1" | "localhost" | "[::1]"),
            (scheme, _) => scheme == Some("https"),
        };
        let endpoint = request.endpoint.as_deref().unwrap_or(GOOGLE).parse().ok().filter(is_safe);
        let mut config = kube::Config::new(endpoint.ok_or_else(|| {
            Error::input(
                codes::INVALID_ARGUMENT,
                "the endpoint must be an https URL, or http on loopback",
            )
        })?);
        config.default_retry = false;
        if request.endpoint.is_none() {
            let proxy =
                ["HTTPS_PROXY", "https_proxy"].iter().find_map(|name| std::env::var(name).ok());
            config.proxy_url = proxy.and_then(|url| url.parse().ok());
        }
        // kube's client is a plain HTTP client too, with the system's roots of trust.
        let builder = ClientBuilder::try_from(config)
            .map_err(|error| failed(codes::UNREACHABLE, &format!("cannot set up TLS: {error}")))?;
        let client = builder.with_layer(&layer_fn(Untraced)).build();
        Ok(Self { client, key, token, quota_project: given(&request.quota_project) })
    }

    async fn page(&self, service: &str, token: &str) -> Result<bytes::Bytes> {
        let mut url = format!("/v1/services/{service}/skus?pageSize=5000&currencyCode=USD");
        let parameters =
            [("pageToken", Some(token).filter(|token| !token.is_empty())), ("key", self.key)];
        url.extend(
            parameters
                .iter()
                .filter_map(|(name, value)| Some(format!("&{name}={}", escape((*value)?)))),
        );
        let mut attempts = 0;
        loop {
            attempts += 1;
            let stalled = || {
                (
                    failed(codes::UNREACHABLE, "the Billing Catalog does not answer"),
                    Some(Duration::ZERO),
                )
            };
            match tokio::time::timeout(TIMEOUT, self.get(&url))
                .await
                .unwrap_or_else(|_| Err(stalled()))
            {
                Ok(page) => return Ok(page),
                Err((_, Some(pause))) if attempts < ATTEMPTS => {
                    tokio::time::sleep(pause + backoff(attempts + 2)).await
                }
                Err((error, _)) => return Err(self.without_secrets(error)),
            }
        }
    }

    async fn get(&self, url: &str) -> Result<bytes::Bytes, Setback> {
        let mut request = http::Request::get(url);
        let bearer = self.token.map(|token| format!("Bearer {token}"));
        for (name, value) in
            [("authorization", bearer.as_deref()), ("x-goog-user-project", self.quota_project)]
        {
            request = value.into_iter().fold(request, |request, value| request.header(name, value));
        }
        let request = request.body(Vec::new().into()).map_err(|_| {
            (
                Error::input(
                    codes::INVALID_ARGUMENT,
                    "the token or the project holds a character that none can",
                ),
                None,
            )
        })?;
        let lost = |error: &dyn fmt::Display| {
            (
                failed(codes::UNREACHABLE, &format!("cannot reach the Billing Catalog: {error}")),
                Some(Duration::ZERO),
            )
        };
        let (head, body) =
            self.client.send(request).await.map_err(|error| lost(&error))?.into_parts();
        let body = Limited::new(body, MOST_PAGE_BYTES)
            .collect()
            .await
            .map_err(|error| lost(&error))?
            .to_bytes();
        if head.status.is_success() {
            return Ok(body);
        }
        let said: Value = serde_json::from_slice(&body).unwrap_or_default();
        let said =
            said["error"]["message"].as_str().map(|said| format!(": {said}")).unwrap_or_default();
        let error = failed(
            codes::CATALOG_REFUSED,
            &format!("the Billing Catalog answers {}{said}", head.status),
        );
        if !matches!(head.status.as_u16(), 408 | 429 | 500..) {
            return Err((
                error
                    .with_help("check the key or token, and that the Cloud Billing API is enabled"),
                None,
            ));
        }
        let seconds = head
            .headers
            .get(header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        Err((error, Some(Duration::from_secs(seconds.unwrap_or(0_u64).min(60)))))
    }

    /// A server or a proxy may quote the request back.
    fn without_secrets(&self, error: Error) -> Error {
        let spellings = [self.key, self.token]
            .into_iter()
            .flatten()
            .flat_map(|it| [it.into(), escape(it).to_string()]);
        let message = spellings
            .fold(error.message().to_owned(), |text, secret: String| text.replace(&secret, "…"));
        let bare = Error::new(error.kind(), error.code(), message);
        error.help().into_iter().fold(bare, Error::with_help)
    }
}

/// kube logs each request's URL, which here holds the key.
struct Untraced<S>(S);

impl<S: Service<R>, R> Service<R> for Untraced<S> {
    type Response = S::Response;
    type Error = S::Error;
    type Future = S::Future;

    fn poll_ready(&mut self, context: &mut task::Context<'_>) -> task::Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: R) -> S::Future {
        dispatcher::with_default(&Dispatch::none(), || self.0.call(request))
    }
}

fn failed(code: &'static str, message: &str) -> Error {
    Error::new(ErrorKind::Cluster, code, message)
}
