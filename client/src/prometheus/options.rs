//! How to reach Prometheus, and what to ask it for.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// Where the containers' usage is recorded. Any server with Prometheus' query API will do.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PrometheusOptions {
    /// Its URL, or `NAMESPACE/SERVICE:PORT` for a Service that is reached through the API server.
    /// Either may go on with a path, such as `/prometheus`.
    pub address: String,
    /// How far back to read, such as `4w`. By default `14d`.
    pub history: Option<String>,
    /// What picks this cluster's series out of a shared store, each as `cluster="prod"`.
    #[serde(default)]
    pub matchers: Vec<String>,
    /// A bearer token.
    pub token: Option<String>,
    /// The user, for basic authentication. The URL may hold it instead.
    pub username: Option<String>,
    /// That user's password.
    pub password: Option<String>,
    /// What signed its certificate: PEM, PEM in base64, or the path of a file. By default the
    /// system's authorities.
    pub certificate_authority: Option<String>,
    /// More headers, each as `X-Scope-OrgID: team-a`.
    #[serde(default)]
    pub headers: Vec<String>,
}

impl PrometheusOptions {
    /// The last 14 days on this server, which asks for no credentials.
    pub fn new(address: impl Into<String>) -> Self {
        let (matchers, headers) = Default::default();
        let [history, token, username, password, certificate_authority] = Default::default();
        Self {
            address: address.into(),
            history,
            matchers,
            token,
            username,
            password,
            certificate_authority,
            headers,
        }
    }
}

poolwright_core::setters!(PrometheusOptions {
    history: text,
    matchers: texts,
    token: text,
    username: text,
    password: text,
    certificate_authority: text,
    headers: texts,
});

/// Leaves out every field that may hold a credential.
impl fmt::Debug for PrometheusOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrometheusOptions")
            .field("history", &self.history)
            .field("matchers", &self.matchers)
            .finish_non_exhaustive()
    }
}
