//! Fetching list prices from Google's Cloud Billing Catalog, and from Azure's Retail Prices API.

use std::{fmt, task, time::Duration};

use http::{Uri, header};
use http_body_util::{BodyExt, Limited};
use kube::client::ClientBuilder;
use poolwright_core::{
    Error, ErrorKind, Result, codes,
    cost::{PriceList, Provider},
    steps::Catalog,
};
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
const AZURE: &str = "https://prices.azure.com";
const SERVICES: [(&str, &str); 2] =
    [("Kubernetes Engine", "CCD8-9BF1-090E"), ("Compute Engine", "6F81-5844-456A")];
const ATTEMPTS: u32 = 6;
const AZURE_PATH: &str = "/api/retail/prices";
/// Azure sends this in place of `Retry-After`.
const AZURE_RETRY_AFTER: &str = "x-ms-ratelimit-retailprices-retry-after";
const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_PAGES: usize = 1000;
const MAX_PAGE_BYTES: usize = 128 << 20;

/// Where and how to fetch prices.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FetchPricesRequest {
    /// The cloud. Google when absent. Azure needs no credentials, and AWS's prices cannot be fetched.
    pub provider: Option<Provider>,
    /// The regions to fetch, for Azure.
    pub regions: Vec<String>,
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

poolwright_core::setters! {
    FetchPricesRequest {
        api_key: text,provider: some(Provider), regions: texts,
        token: text,
        quota_project: text,
        endpoint: text,
        yaml: switch,
    }
}

impl fmt::Debug for FetchPricesRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FetchPricesRequest")
            .field("endpoint", &self.endpoint)
            .finish_non_exhaustive()
    }
}

/// Reads today's list prices of Compute Engine and Autopilot, or of Azure's machines, into the text of a price file.
///
/// ```no_run
/// # async fn example(key: String) -> poolwright_client::Result<()> {
/// use poolwright_client::{Control, cost::{FetchPricesRequest, fetch_prices}};
/// let request = FetchPricesRequest::default().api_key(key);
/// print!("{}", fetch_prices(&request, &Control::default()).await?.text);
/// # Ok(()) }
/// ```
pub async fn fetch_prices(request: &FetchPricesRequest, control: &Control) -> Result<PriceList> {
    let fetcher = Fetcher::new(request)?;
    let mut catalog = Catalog::default();
    let from_server = |error: Error| failed(error.code(), error.message());
    for (name, first_page) in &fetcher.lists {
        let mut tokens = vec![String::new()];
        while let Some(token) = tokens.last() {
            let page = control.run(fetcher.page(first_page, token)).await?;
            let next =
                catalog.read(&page).map_err(|error| from_server(fetcher.without_secrets(error)))?;
            let count = (tokens.len(), 0);
            control.report(
                Step::Fetched,
                name.clone(),
                format!("read page {} of {name}", count.0),
                count,
            );
            match next {
                Some(next) if tokens.contains(&next) || tokens.len() == MAX_PAGES => {
                    return Err(failed(codes::INVALID_CATALOG, "the catalog's pages never end"));
                }
                Some(next) => tokens.push(next),
                None => break,
            }
        }
        // Azure answers a region that it does not know with an empty list.
        if fetcher.provider == Provider::Azure {
            catalog.require_azure_region(name)?;
        }
    }
    catalog.finish(request.yaml).map_err(from_server)
}

struct Fetcher<'a> {
    client: kube::Client,
    provider: Provider,
    /// The name of each list, and the path and query of its first page.
    lists: Vec<(String, String)>,
    key: Option<&'a str>,
    token: Option<&'a str>,
    quota_project: Option<&'a str>,
}

/// Why one attempt failed.
struct Failure {
    error: Error,
    /// The least time to wait before the next attempt, or `None` if another would not help.
    retry_after: Option<Duration>,
}

impl Failure {
    fn permanent(error: Error) -> Self {
        Self { error, retry_after: None }
    }

    fn unreachable(message: &str) -> Self {
        Self { error: failed(codes::UNREACHABLE, message), retry_after: Some(Duration::ZERO) }
    }

    /// From a reply whose status is not a success.
    fn refused(head: &http::response::Parts, body: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let detail = body["error"]["message"]
            .as_str()
            .or(body["Error"]["Message"].as_str())
            .map(|said| format!(": {said}"))
            .unwrap_or_default();
        let message = format!("the price list answers {}{detail}", head.status);
        let error = failed(codes::CATALOG_REFUSED, &message);
        if !matches!(head.status.as_u16(), 408 | 429 | 500..) {
            let help = "check the request; for Google, the key or token, and that the Cloud Billing API is enabled";
            return Self::permanent(error.with_help(help));
        }
        let header = head.headers.get(header::RETRY_AFTER).or(head.headers.get(AZURE_RETRY_AFTER));
        let seconds = header.and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        Self { error, retry_after: Some(Duration::from_secs(seconds.unwrap_or(0).min(60))) }
    }
}

impl<'a> Fetcher<'a> {
    fn new(request: &'a FetchPricesRequest) -> Result<Self> {
        let provider = request.provider.unwrap_or(Provider::Gcp);
        let (service, lists) = lists_of(provider, &request.regions)?;
        // Google's credentials may be in the environment, and must not be sent to Azure.
        let given = |text: &'a Option<String>| {
            text.as_deref()
                .map(str::trim)
                .filter(|text| !text.is_empty() && provider == Provider::Gcp)
        };
        let key = given(&request.api_key);
        let token = given(&request.token);
        if provider == Provider::Gcp && key.is_none() && token.is_none() {
            return Err(Error::input(codes::NO_CREDENTIALS, "the Billing Catalog needs an API key or a token")
                .with_help("set GOOGLE_API_KEY, or GOOGLE_OAUTH_ACCESS_TOKEN=$(gcloud auth print-access-token)"));
        }
        let is_safe = |uri: &Uri| match (uri.scheme_str(), uri.host()) {
            (Some("http"), Some(host)) => matches!(host, "127.0.0.1" | "localhost" | "[::1]"),
            (scheme, _) => scheme == Some("https"),
        };
        let endpoint = request.endpoint.as_deref().unwrap_or(service).parse().ok().filter(is_safe);
        let mut config = kube::Config::new(endpoint.ok_or_else(|| {
            Error::input(
                codes::INVALID_ARGUMENT,
                "the endpoint must be an https URL, or http on loopback",
            )
        })?);
        config.default_retry = false;
        if request.endpoint.is_none() {
            config.proxy_url = crate::connection::proxy::from_environment(&config.cluster_url)?;
        }
        // kube's client is a plain HTTP client too, with the system's roots of trust.
        let builder = ClientBuilder::try_from(config)
            .map_err(|error| failed(codes::UNREACHABLE, &format!("cannot set up TLS: {error}")))?;
        let client = builder.with_layer(&layer_fn(Untraced)).build();
        Ok(Self {
            client,
            provider,
            lists,
            key,
            token,
            quota_project: given(&request.quota_project),
        })
    }

    async fn page(&self, first_page: &str, token: &str) -> Result<bytes::Bytes> {
        let mut url = match (token, self.provider) {
            ("", _) => first_page.to_owned(),
            (token, Provider::Gcp) => format!("{first_page}&pageToken={}", escape(token)),
            // Only its query is taken, so that a page cannot lead to another host.
            (link, _) => format!(
                "{AZURE_PATH}?{}",
                link.split_once('?').unwrap_or_default().1.replace(' ', "%20")
            ),
        };
        if let Some(key) = self.key {
            url += &format!("&key={}", escape(key));
        }
        let mut attempts = 0;
        loop {
            attempts += 1;
            let failure = match tokio::time::timeout(TIMEOUT, self.get(&url)).await {
                Ok(Ok(page)) => return Ok(page),
                Ok(Err(failure)) => failure,
                Err(_) => Failure::unreachable("the price list does not answer"),
            };
            match failure.retry_after {
                Some(pause) if attempts < ATTEMPTS => {
                    tokio::time::sleep(pause + backoff(attempts + 2)).await
                }
                _ => return Err(self.without_secrets(failure.error)),
            }
        }
    }

    async fn get(&self, url: &str) -> Result<bytes::Bytes, Failure> {
        let mut request = http::Request::get(url);
        if let Some(token) = self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if let Some(project) = self.quota_project {
            request = request.header("x-goog-user-project", project);
        }
        let request = request.body(Vec::new().into()).map_err(|_| {
            let message = "the token or the project holds a character that none can";
            Failure::permanent(Error::input(codes::INVALID_ARGUMENT, message))
        })?;
        let unreachable = |error: &dyn fmt::Display| {
            Failure::unreachable(&format!("cannot reach the price list: {error}"))
        };
        let response = self.client.send(request).await.map_err(|error| unreachable(&error))?;
        let (head, body) = response.into_parts();
        let body = Limited::new(body, MAX_PAGE_BYTES).collect().await;
        let body = body.map_err(|error| unreachable(&error))?.to_bytes();
        if head.status.is_success() { Ok(body) } else { Err(Failure::refused(&head, &body)) }
    }

    /// A server or a proxy may quote the request back, so the error's source is dropped too.
    fn without_secrets(&self, error: Error) -> Error {
        let mut message = error.message().to_owned();
        for secret in [self.key, self.token].into_iter().flatten() {
            message = message.replace(secret, "…").replace(&escape(secret).to_string(), "…");
        }
        let redacted = Error::new(error.kind(), error.code(), message);
        match error.help_text() {
            Some(help) => redacted.with_help(help.clone()),
            None => redacted,
        }
    }
}

/// A cloud's address, and the name and the first page of each of its lists.
fn lists_of(
    provider: Provider,
    regions: &[String],
) -> Result<(&'static str, Vec<(String, String)>)> {
    let invalid = |message: &str, help: &str| {
        Err(Error::input(codes::INVALID_ARGUMENT, message).with_help(help))
    };
    let is_region =
        |region: &String| !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric());
    match provider {
        Provider::Gcp if regions.is_empty() => {
            let list = |(name, id): (&str, &str)| {
                (name.into(), format!("/v1/services/{id}/skus?pageSize=5000&currencyCode=USD"))
            };
            Ok((GOOGLE, SERVICES.map(list).into()))
        }
        Provider::Gcp => {
            invalid("Google's catalog holds every region", "name a region only for Azure")
        }
        Provider::Azure if !regions.is_empty() && regions.iter().all(is_region) => {
            let list = |region: &String| {
                let filter = format!(
                    "serviceName eq 'Virtual Machines' and armRegionName eq '{}' and priceType eq 'Consumption'",
                    region.to_lowercase()
                );
                (
                    region.clone(),
                    format!(
                        "{AZURE_PATH}?api-version=2023-01-01-preview&$filter={}",
                        escape(&filter)
                    ),
                )
            };
            Ok((AZURE, regions.iter().map(list).collect()))
        }
        Provider::Azure => invalid(
            "Azure's prices are fetched by region",
            "name a region as nodes do, such as uksouth",
        ),
        _ => invalid(
            "AWS's prices need credentials, which poolwright does not hold",
            "save what `aws ec2 describe-spot-price-history` or `aws pricing get-products` prints, and give that file",
        ),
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
