//! What a snapshot tells about the cluster autoscaler: its flags, version and status.

mod flags;
mod status;

use std::{collections::BTreeMap, fmt, str::FromStr};

pub(crate) use self::{
    flags::{boolean, harmless_flags, is_its_container},
    status::GroupStatus,
};
pub(crate) use super::config_map::PRIORITIES_KEY;
pub use super::config_map::PRIORITIES_NAME;
use super::config_map::{STATUS_KEY, STATUS_NAME};
use crate::{
    Error, Result, Snapshot,
    apimachinery::labels,
    codes,
    snapshot::{ConfigMap, Kind, SnapshotOptions},
};

const DEFAULT_NAMESPACE: &str = "kube-system";

/// A release of the cluster autoscaler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub minor: u32,
    /// `None` where only `1.34` is known.
    pub patch: Option<u32>,
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let release = text.strip_prefix('v').unwrap_or(text).split(['-', '+']).next()?;
            let numbers: Option<Vec<u32>> = release.split('.').map(|n| n.parse().ok()).collect();
            match numbers?[..] {
                [1, minor] => Some(Self { minor, patch: None }),
                [1, minor, patch] => Some(Self { minor, patch: Some(patch) }),
                _ => None,
            }
        };
        parse().ok_or_else(|| {
            Error::input(
                codes::INVALID_VERSION,
                format!("{text:?} is not a cluster autoscaler version"),
            )
            .with_help("write it as 1.34 or 1.34.2")
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Autoscaler {
    /// What runs it, as findings name it. `None` where the provider runs it out of sight.
    pub object: Option<String>,
    pub version: Option<Version>,
    pub namespace: String,
    /// The groups in its status ConfigMap, if there is one that can be read.
    pub groups: Option<Vec<GroupStatus>>,
    /// The boolean flags that are true, although a `false` follows them.
    pub meant_to_be_false: Vec<String>,
    flags: BTreeMap<String, String>,
}

impl Autoscaler {
    pub fn find(snapshot: &Snapshot, options: &SnapshotOptions) -> Result<Self> {
        let deployments = snapshot.workloads(Kind::Deployment).iter();
        let runners = deployments
            .map(|deployment| {
                (Kind::Deployment, &deployment.metadata, &deployment.spec.template.spec)
            })
            .chain(snapshot.pods.iter().map(|pod| (Kind::Pod, &pod.metadata, &pod.spec)));
        let wanted = options.autoscaler_namespace.as_deref();
        let mut found = runners.filter_map(|(kind, metadata, spec)| {
            let container = spec.containers.iter().find(|c| is_its_container(&c.name, &c.image))?;
            let tag = container.image.split('@').next().and_then(|name| name.rsplit_once(':'));
            let flags = flags::by_name(&container.args);
            let namespace = match flags.get("namespace") {
                // A variable, such as `$(POD_NAMESPACE)`.
                Some(value) if value.contains('$') => wanted.unwrap_or(metadata.namespace()),
                value => value.map_or(DEFAULT_NAMESPACE, String::as_str),
            };
            Some(Self {
                object: Some(metadata.describe(kind)),
                version: tag.and_then(|(_, tag)| tag.parse().ok()),
                namespace: namespace.into(),
                groups: None,
                meant_to_be_false: flags::meant_to_be_false(&container.args),
                flags,
            })
        });
        if let Some(namespace) = wanted.filter(|namespace| !labels::is_dns_subdomain(namespace)) {
            return Err(Error::input(
                codes::INVALID_NAME,
                format!("{namespace:?} is not a namespace name"),
            ));
        }
        let running = found.find(|found| wanted.is_none_or(|wanted| found.namespace == wanted));
        let mut autoscaler = running.unwrap_or_else(|| {
            Self::out_of_sight(wanted.unwrap_or_else(|| likely_namespace(&snapshot.config_maps)))
        });
        if let Some(version) = &options.autoscaler_version {
            autoscaler.version = Some(version.parse()?);
        }
        let status = autoscaler.config_map(snapshot, autoscaler.status_name());
        autoscaler.groups = status.and_then(|status| status::parse(status.data.get(STATUS_KEY)?));
        Ok(autoscaler)
    }

    fn out_of_sight(namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..Self::default() }
    }

    /// A flag's value, by its name without dashes. A bare flag reads as `true`.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags.get(name).map(String::as_str)
    }

    /// Pods of a lower priority than this cause no scale-up.
    pub fn expendable_below(&self) -> i32 {
        self.flag("expendable-pods-priority-cutoff")
            .and_then(|cutoff| cutoff.parse().ok())
            .unwrap_or(-10)
    }

    pub fn status_name(&self) -> &str {
        self.flag("status-config-map-name").unwrap_or(STATUS_NAME)
    }

    fn config_map<'a>(&self, snapshot: &'a Snapshot, name: &str) -> Option<&'a ConfigMap> {
        let find =
            |namespace| snapshot.config_maps.iter().find(|c| c.metadata.key() == (namespace, name));
        find(self.namespace.as_str()).or_else(|| find(""))
    }
}

/// With nothing running in sight, a dump's own ConfigMaps tell the namespace.
fn likely_namespace(config_maps: &[ConfigMap]) -> &str {
    let named = config_maps.iter().map(|it| it.metadata.namespace()).filter(|it| !it.is_empty());
    named.min_by_key(|name| (*name != DEFAULT_NAMESPACE, *name)).unwrap_or(DEFAULT_NAMESPACE)
}

impl Snapshot {
    /// A snapshot of nothing but priority ConfigMaps, in the order of their namespaces.
    pub(crate) fn of_priorities(config_maps: Vec<ConfigMap>) -> Self {
        let autoscaler = Autoscaler::out_of_sight(likely_namespace(&config_maps));
        Self { config_maps, autoscaler, ..Self::default() }
    }

    /// The ConfigMap from which the autoscaler reads its priorities.
    pub(crate) fn priority_config_map(&self) -> Option<&ConfigMap> {
        self.autoscaler.config_map(self, PRIORITIES_NAME)
    }

    /// The text of the autoscaler's priorities, if there is any.
    pub fn priorities_text(&self) -> Option<&str> {
        self.priority_config_map()?.data.get(PRIORITIES_KEY).map(String::as_str)
    }
}
