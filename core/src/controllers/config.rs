//! The configuration of `poolwright run`.

use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::SystemTime,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    evictions::EvictionWebhookConfig,
    lease::LeaseTimes,
    rebalancer::{RebalanceMemory, Rebalancer},
};
use crate::{
    Error, Result,
    annotator::{AnnotateRequest, decision::Annotator},
    apimachinery::names::check_name,
    codes,
    config_file::{
        document::Document,
        field::{Checked, InField, Invalid, invalid_config, period},
    },
    migration::rebalance::RebalanceConfig,
    resizer::ResizeRequest,
};

const VERSION: u32 = 1;

/// The controllers to run in one process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct ControllersConfig {
    /// The version of this format: 1.
    pub version: u32,
    /// Where to serve `/healthz`, `/readyz` and `/metrics`, such as `:8080`. Default: nowhere.
    pub listen: Option<String>,
    /// A second address at which to serve the same.
    pub metrics_listen: Option<String>,
    /// How replicas agree on which of them acts.
    pub leader_election: LeaderElectionConfig,
    /// The safe-to-evict annotator, if it is to run.
    pub annotator: Option<AnnotatorConfig>,
    /// The containers to resize.
    pub resizers: Vec<ResizeRequest>,
    /// The webhook that surges for everybody's evictions, if it is to run.
    pub eviction_webhook: Option<EvictionWebhookConfig>,
    /// Moving pods back to spot, if that is to run.
    pub rebalance: Option<RebalanceConfig>,
    /// Log what would change, write nothing, and take no part in the election.
    pub dry_run: bool,
}

crate::setters! {
    ControllersConfig {
        listen: text,
        metrics_listen: text,
        leader_election: value(LeaderElectionConfig),
        annotator: some(AnnotatorConfig),
        resizers: value(Vec<ResizeRequest>),
        eviction_webhook: some(EvictionWebhookConfig),
        rebalance: some(RebalanceConfig),
        dry_run: switch,
    }
}

/// The annotator as a controller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct AnnotatorConfig {
    /// Only pods whose namespace has these labels, written as for `kubectl -l`. Default: all.
    pub namespace_selector: Option<String>,
    /// Also annotate bare, Job, DaemonSet, mirror, finished and terminating pods.
    pub all_pods: bool,
}

crate::setters! {
    AnnotatorConfig {
        namespace_selector: text,
        all_pods: switch,
    }
}

/// How replicas agree, through a Lease, on which of them acts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct LeaderElectionConfig {
    /// Default: true. Without an election, every replica acts.
    pub enabled: bool,
    /// The Lease's namespace. Default: that of the context, or of the pod.
    pub namespace: Option<String>,
    /// The Lease's name. Default: `poolwright`.
    pub name: Option<String>,
    /// How soon another replica takes over from a leader that has died. Default: `15s`.
    pub lease_duration: Option<String>,
    /// How long a leader that cannot renew the Lease keeps acting. Default: `10s`.
    pub renew_deadline: Option<String>,
    /// The time between attempts to take or renew the Lease. Default: `2s`.
    pub retry_period: Option<String>,
}

crate::setters! {
    LeaderElectionConfig {
        enabled: switch,
        namespace: text,
        name: text,
        lease_duration: duration,
        renew_deadline: duration,
        retry_period: duration,
    }
}

/// Asks what a configuration file says.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ParseConfigRequest {
    /// The file's text, in YAML or JSON.
    pub text: String,
}

impl ParseConfigRequest {
    /// Asks about a file with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into() }
    }
}

/// Reads and checks the file of `poolwright run --config`. An error has the line at fault.
///
/// ```
/// use poolwright_core::controllers::{ParseConfigRequest, parse_controllers_config};
/// let text = "version: 1\nannotator:\n  namespace_selector: team in (";
/// let request = ParseConfigRequest::new(text);
/// let error = parse_controllers_config(&request).unwrap_err();
/// assert_eq!((error.code(), error.position()), ("invalid-selector", Some((3, 3))));
/// ```
pub fn parse_controllers_config(request: &ParseConfigRequest) -> Result<ControllersConfig> {
    let document = Document::read(&request.text)?;
    document.check(|config: ControllersConfig| {
        let switches = [
            ("annotator", "write `annotator: {}` to annotate in every namespace, or remove it"),
            ("eviction_webhook", "give it `tls_cert_file` and `tls_key_file`, or remove it"),
            ("rebalance", "write `rebalance: {}` to run it with its defaults, or remove it"),
        ];
        if let Some((key, help)) = switches.into_iter().find(|(key, _)| document.is_blank(key)) {
            let error = invalid_config("with nothing under it, this could mean on or off");
            return Err(Invalid::new(key, error.with_help(help)));
        }
        config.check().map(|()| config)
    })
}

impl ControllersConfig {
    /// Checks all that can be checked without a cluster.
    ///
    /// ```
    /// use poolwright_core::controllers::{AnnotatorConfig, ControllersConfig};
    /// let config = ControllersConfig::default().listen(":8080");
    /// assert_eq!(config.validate().unwrap_err().message(), "there is no controller to run");
    /// assert!(config.annotator(AnnotatorConfig::default()).validate().is_ok());
    /// ```
    pub fn validate(&self) -> Result<()> {
        Ok(self.check()?)
    }

    fn check(&self) -> Checked<()> {
        if self.version != VERSION {
            let message = format!("this poolwright reads version {VERSION}, not {}", self.version);
            return Err(Invalid::new("version", invalid_config(message)));
        }
        for (field, address) in [("listen", &self.listen), ("metrics_listen", &self.metrics_listen)]
        {
            address.as_deref().map(listen_address).transpose().in_field(field)?;
        }
        self.leader_election.check().in_field("leader_election")?;
        if let Some(webhook) = &self.eviction_webhook {
            listen_address(webhook.address()).in_field("eviction_webhook.listen")?;
            webhook.check().in_field("eviction_webhook")?;
        }
        if let Some(rebalance) = &self.rebalance {
            Rebalancer::checked(rebalance, RebalanceMemory::default(), SystemTime::UNIX_EPOCH)
                .in_field("rebalance")?;
        }
        if let Some(annotator) = &self.annotator {
            Annotator::new(&annotator.request(false)).in_field("annotator.namespace_selector")?;
        } else if self.resizers.is_empty()
            && self.eviction_webhook.is_none()
            && self.rebalance.is_none()
        {
            let error = invalid_config("there is no controller to run");
            let help = "add `annotator`, `resizers`, `eviction_webhook` or `rebalance`";
            return Err(Invalid::new("", error.with_help(help)));
        }
        let mut seen = BTreeMap::new();
        for (index, resizer) in self.resizers.iter().enumerate() {
            let path = format!("resizers[{index}]");
            resizer.check().in_field(&path)?;
            let target = (&resizer.namespace, &resizer.deployment, &resizer.container);
            if let Some(first) = seen.insert(target, index) {
                let error = invalid_config(format!("resizers[{first}] has the same container"));
                return Err(Invalid::new(path, error.with_help("give each container one resizer")));
            }
        }
        Ok(())
    }
}

impl AnnotatorConfig {
    /// The request for one pass with these settings.
    #[doc(hidden)]
    pub fn request(&self, dry_run: bool) -> AnnotateRequest {
        let Self { namespace_selector, all_pods } = self.clone();
        AnnotateRequest { namespace_selector, all_pods, dry_run, undo: false }
    }
}

impl LeaderElectionConfig {
    /// The settings of a process that acts alone.
    pub fn disabled() -> Self {
        Self { enabled: false, ..Self::default() }
    }

    /// The Lease's name.
    pub fn lease_name(&self) -> &str {
        self.name.as_deref().unwrap_or("poolwright")
    }

    /// The three durations.
    #[doc(hidden)]
    pub fn times(&self) -> Result<LeaseTimes> {
        Ok(self.check()?)
    }

    fn check(&self) -> Checked<LeaseTimes> {
        self.namespace.as_deref().map(check_name).transpose().in_field("namespace")?;
        check_name(self.lease_name()).in_field("name")?;
        let read = |field, text: &Option<String>, default| {
            period(text.as_deref().unwrap_or(default)).in_field(field)
        };
        let lease = read("lease_duration", &self.lease_duration, "15s")?;
        let renew = read("renew_deadline", &self.renew_deadline, "10s")?;
        let retry = read("retry_period", &self.retry_period, "2s")?;
        if renew >= lease {
            let message = format!("{renew:?} must be less than the lease duration, {lease:?}");
            return Err(Invalid::new("renew_deadline", invalid_config(message)));
        }
        if retry >= renew {
            let message = format!("{retry:?} must be less than the renew deadline, {renew:?}");
            return Err(Invalid::new("retry_period", invalid_config(message)));
        }
        Ok(LeaseTimes { lease_duration: lease, renew_deadline: renew, retry_period: retry })
    }
}

/// Reads an address to listen on: `127.0.0.1:8080`, `localhost:8080`, `[::]:8080`, or `:8080` for
/// every interface.
pub fn listen_address(text: &str) -> Result<SocketAddr> {
    let on = |ip: Ipv4Addr, port: &str| Some(SocketAddr::new(IpAddr::V4(ip), port.parse().ok()?));
    let address = match text.split_once(':') {
        Some(("", port)) => on(Ipv4Addr::UNSPECIFIED, port),
        Some(("localhost", port)) => on(Ipv4Addr::LOCALHOST, port),
        _ => text.parse().ok(),
    };
    address.ok_or_else(|| {
        Error::input(codes::INVALID_ADDRESS, format!("{text:?} is not an address to listen on"))
            .with_help("write an IP address and a port, such as 127.0.0.1:8080, or just :8080")
    })
}

impl Default for ControllersConfig {
    fn default() -> Self {
        Self {
            version: VERSION,
            listen: None,
            metrics_listen: None,
            leader_election: LeaderElectionConfig::default(),
            annotator: None,
            resizers: Vec::new(),
            eviction_webhook: None,
            rebalance: None,
            dry_run: false,
        }
    }
}

impl Default for LeaderElectionConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            namespace: None,
            name: None,
            lease_duration: None,
            renew_deadline: None,
            retry_period: None,
        }
    }
}
