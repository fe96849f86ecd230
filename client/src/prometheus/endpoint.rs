//! The way to a query API: straight to its URL, or through the API server's proxy for a Service.

use http::{HeaderMap, HeaderName, HeaderValue, Uri, header::AUTHORIZATION};
use percent_encoding::percent_decode_str;
use poolwright_core::{Error, Result, codes};

use super::PrometheusOptions;
use crate::{Cluster, ConnectOptions, api::Path, connection};

pub(super) struct Endpoint {
    pub client: kube::Client,
    /// What goes before the path of a query.
    pub prefix: String,
    pub headers: HeaderMap,
    /// How errors name it. This holds no credential.
    pub name: String,
    pub is_service: bool,
    secrets: Vec<String>,
}

impl Endpoint {
    pub fn new(options: &PrometheusOptions, cluster: Option<&Cluster>) -> Result<Self> {
        let address = options.address.trim();
        let mut endpoint = match address.contains("://") {
            true => Self::of_url(address, options)?,
            false => Self::of_service(address, options, cluster)?,
        };
        for line in &options.headers {
            let (name, mut value) = header(line).ok_or_else(|| {
                invalid(
                    "a header for Prometheus is not well formed",
                    "write it as `Name: value`, on one line",
                )
            })?;
            if name == AUTHORIZATION && endpoint.is_service {
                return Err(no_credentials_for_a_service());
            }
            // A scheme such as `Bearer` may stand before the secret.
            let words = value.to_str().unwrap_or_default().split_whitespace();
            endpoint.secrets.extend(words.last().map(String::from));
            value.set_sensitive(true);
            endpoint.headers.append(name, value);
        }
        Ok(endpoint)
    }

    fn of_url(address: &str, options: &PrometheusOptions) -> Result<Self> {
        let url = address
            .parse::<Uri>()
            .ok()
            .filter(|url| url.query().is_none())
            .ok_or_else(bad_address)?;
        let login = url.authority().and_then(|it| Some(it.as_str().rsplit_once('@')?.0));
        let in_url = |at| {
            Some(
                percent_decode_str(login?.splitn(2, ':').nth(at)?).decode_utf8_lossy().into_owned(),
            )
        };
        let username = options.username.clone().or_else(|| in_url(0));
        let password = in_url(1).or(options.password.clone());
        if options.token.is_some() && username.is_some() || password.is_some() && username.is_none()
        {
            return Err(invalid(
                "the credentials for Prometheus do not go together",
                "give either a token, or a user with a password",
            ));
        }
        let mut connect = ConnectOptions::default();
        (connect.token, connect.certificate_authority) =
            (options.token.clone(), options.certificate_authority.clone());
        let mut config = connection::config_of_server(address, &connect)
            .map_err(|error| error.about("Prometheus"))?;
        config.default_retry = false;
        config.auth_info.password =
            username.as_ref().map(|_| password.clone().unwrap_or_default().into());
        config.auth_info.username = username;
        let name =
            format!("Prometheus at {}", config.cluster_url.to_string().trim_end_matches('/'));
        let client = kube::Client::try_from(config).map_err(|_| {
            invalid(
                "TLS cannot be set up for Prometheus",
                "check its certificate authority, or the system's",
            )
        })?;
        let secrets =
            options.token.iter().chain(&password).map(|secret| secret.trim().to_owned()).collect();
        Ok(Self {
            client,
            prefix: String::new(),
            headers: HeaderMap::new(),
            name,
            is_service: false,
            secrets,
        })
    }

    fn of_service(
        address: &str,
        options: &PrometheusOptions,
        cluster: Option<&Cluster>,
    ) -> Result<Self> {
        let is_plain = |part: &&str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
        };
        let parts: Vec<_> = address.trim_end_matches('/').split('/').collect();
        let [namespace, service, rest @ ..] = &parts[..] else { return Err(bad_address()) };
        if !parts.iter().all(is_plain) || namespace.contains(['.', ':']) || !service.contains(':') {
            return Err(bad_address());
        }
        if options.token.is_some()
            || options.username.is_some()
            || options.certificate_authority.is_some()
        {
            return Err(no_credentials_for_a_service());
        }
        let cluster = cluster.ok_or_else(|| {
            Error::input(codes::NEEDS_CLUSTER, "a Service can be reached only through its cluster")
                .with_help("give Prometheus' URL, or read the cluster itself")
        })?;
        let services =
            Path::new("v1", "services").within(namespace).url().ok_or_else(bad_address)?;
        let prefix = [&[&*services, service, "proxy"], rest].concat().join("/");
        let name = format!("the Service {namespace}/{service}");
        Ok(Self {
            client: cluster.api.client(),
            prefix,
            headers: HeaderMap::new(),
            name,
            is_service: true,
            secrets: Vec::new(),
        })
    }

    /// A server may quote the request back.
    pub fn without_secrets(&self, said: &str) -> String {
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        secrets
            .fold(said.to_owned(), |text, secret| text.replace(secret, "…"))
            .chars()
            .take(300)
            .collect()
    }
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

/// It may hold a password, so it is not quoted.
fn bad_address() -> Error {
    invalid(
        "Prometheus' address is neither a URL nor a Service",
        "give a URL with no query, such as http://localhost:9090, or NAMESPACE/SERVICE:PORT",
    )
}

fn no_credentials_for_a_service() -> Error {
    invalid(
        "the API server passes no credentials on to a Service, and checks no certificate of its",
        "give a URL instead, which `kubectl port-forward` can open",
    )
}

fn invalid(message: &str, help: &str) -> Error {
    Error::input(codes::INVALID_ARGUMENT, message).with_help(help)
}
