//! The settings of the eviction webhook.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    config_file::field::{Checked, InField, Invalid, invalid_config, period},
};

/// The webhook that starts a Deployment's replacement before anybody evicts its only pod.
///
/// ```
/// use poolwright_core::controllers::{ControllersConfig, EvictionWebhookConfig};
/// let webhook = EvictionWebhookConfig::new("/tls/tls.crt", "/tls/tls.key");
/// assert!(ControllersConfig::default().eviction_webhook(webhook).validate().is_ok());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct EvictionWebhookConfig {
    /// Where to serve `/evictions`. Default: `:8443`.
    pub listen: Option<String>,
    /// The file with the serving certificate, in PEM. It is read again when it changes.
    pub tls_cert_file: String,
    /// The file with that certificate's key.
    pub tls_key_file: String,
    /// How long an eviction may be held for its replacement. Default: `5m`.
    pub max_wait: Option<String>,
}

crate::setters!(EvictionWebhookConfig { listen: text, max_wait: duration });

impl EvictionWebhookConfig {
    /// A webhook that serves with the certificate and the key in these files.
    pub fn new(tls_cert_file: impl Into<String>, tls_key_file: impl Into<String>) -> Self {
        let (tls_cert_file, tls_key_file) = (tls_cert_file.into(), tls_key_file.into());
        Self { tls_cert_file, tls_key_file, ..Self::default() }
    }

    /// Where it listens.
    pub fn address(&self) -> &str {
        self.listen.as_deref().unwrap_or(":8443")
    }

    pub(super) fn longest_wait(&self) -> Result<Duration> {
        period(self.max_wait.as_deref().unwrap_or("5m"))
    }

    pub(crate) fn check(&self) -> Checked<()> {
        let files = [("tls_cert_file", &self.tls_cert_file), ("tls_key_file", &self.tls_key_file)];
        if let Some((field, _)) = files.into_iter().find(|(_, path)| path.is_empty()) {
            let error = invalid_config("this is missing, and webhooks are called only over TLS");
            return Err(Invalid::new(field, error.with_help("name a file in PEM")));
        }
        self.longest_wait().map(drop).in_field("max_wait")
    }
}
