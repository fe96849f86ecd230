//! How to reach a cluster.

use std::{fmt, num::NonZeroUsize, time::Duration};

use poolwright_core::{
    Error, Result, codes, parse_duration, snapshot::SnapshotOptions, steps::Timeout,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::Value;

const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// How to reach a cluster, and what it cannot always tell about itself.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConnectOptions {
    /// The kubeconfig file. By default `KUBECONFIG`, then `~/.kube/config`, then the pod's own
    /// service account.
    #[serde(deserialize_with = "text_or_object")]
    pub kubeconfig: Option<String>,
    /// A kubeconfig itself, as YAML or JSON, in place of a file.
    #[serde(skip)]
    pub kubeconfig_text: Option<String>,
    /// The kubeconfig context. By default its current one.
    pub context: Option<String>,
    /// The API server's URL, in place of a kubeconfig.
    pub server: Option<String>,
    /// What signed the certificate of `server`: PEM, PEM in base64, or the path of a file. By
    /// default the system's authorities.
    pub certificate_authority: Option<String>,
    /// The bearer token for `server`.
    pub token: Option<String>,
    /// The node label that names a pool, or several with commas between them. Detected when absent.
    pub pool_label: Option<String>,
    /// Where the cluster autoscaler keeps its ConfigMaps. Detected when absent.
    pub autoscaler_namespace: Option<String>,
    /// The cluster autoscaler's version, such as `1.34`. Read from its image when absent.
    pub autoscaler_version: Option<String>,
    /// How long to wait for one reply, such as `1m`. By default `30s`.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub request_timeout: Option<String>,
    /// How many writes may be in flight at once. By default 16.
    pub concurrency: Option<NonZeroUsize>,
    /// More labels that mark a spot node, each as `key` or `key=value`.
    pub spot_labels: Vec<String>,
}

poolwright_core::setters!(ConnectOptions {
    kubeconfig: text,
    kubeconfig_text: text,
    context: text,
    server: text,
    certificate_authority: text,
    token: text,
    pool_label: text,
    autoscaler_namespace: text,
    autoscaler_version: text,
    request_timeout: duration,
    concurrency: some(NonZeroUsize),
    spot_labels: texts,
});

impl ConnectOptions {
    /// The options that apply to a snapshot read from files, too.
    pub fn snapshot_options(&self) -> SnapshotOptions {
        let mut options = SnapshotOptions::default();
        options.pool_label.clone_from(&self.pool_label);
        options.autoscaler_namespace.clone_from(&self.autoscaler_namespace);
        options.autoscaler_version.clone_from(&self.autoscaler_version);
        options.spot_labels.clone_from(&self.spot_labels);
        options
    }

    /// Refuses a mixture, which could send one cluster's credential to another.
    pub(crate) fn check_credentials(&self, has_token_callback: bool) -> Result<()> {
        let has_kubeconfig = self.kubeconfig.is_some() || self.kubeconfig_text.is_some();
        let has_token = self.token.is_some() || has_token_callback;
        let fault = match self.server {
            Some(_) if has_kubeconfig || self.context.is_some() => {
                "a server cannot be given together with a kubeconfig or a context"
            }
            None if has_token || self.certificate_authority.is_some() => {
                "a token or a certificate authority needs a server"
            }
            _ if self.token.is_some() && has_token_callback => {
                "there is both a token and a token callback"
            }
            _ if self.kubeconfig.is_some() && self.kubeconfig_text.is_some() => {
                "the kubeconfig is given both as a file and as text"
            }
            _ => return Ok(()),
        };
        Err(Error::input(codes::INVALID_ARGUMENT, fault)
            .with_help("give either one kubeconfig, or a server and one token"))
    }

    pub(crate) fn timeout(&self) -> Result<Duration> {
        match self.request_timeout.as_deref().map(parse_duration).transpose()? {
            Some(Duration::ZERO) => {
                Err(Error::input(codes::INVALID_DURATION, "the request timeout must be above zero"))
            }
            timeout => Ok(timeout.unwrap_or(DEFAULT_REQUEST_TIMEOUT)),
        }
    }
}

/// Leaves out every field that holds a credential, or might by mistake.
impl fmt::Debug for ConnectOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectOptions")
            .field("context", &self.context)
            .field("request_timeout", &self.request_timeout)
            .field("concurrency", &self.concurrency)
            .field("snapshot_options", &self.snapshot_options())
            .finish_non_exhaustive()
    }
}

/// The packages take a kubeconfig as an object too, which is kept as its JSON.
fn text_or_object<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(input)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        object @ Value::Object(_) => Ok(Some(object.to_string())),
        _ => Err(D::Error::custom("it must be a path, or a kubeconfig as text or as a mapping")),
    }
}
