//! The autoscaler's flags and version, as far as they bear on scale-down.

use std::collections::BTreeMap;

use super::report::{AutoscalerFlag, AutoscalerSettings, FlagSource};
use crate::{
    Error, Finding, Result, Snapshot, codes,
    diagnostics::{nearest, options::AUTOSCALER_FLAGS},
    parse_duration,
    snapshot::autoscaler::{Autoscaler, Version, boolean},
};

/// The release whose rules apply when the snapshot does not tell.
const NEWEST: Version = Version { minor: 36, patch: None };

pub(super) struct Settings {
    pub version: Version,
    pub is_enabled: bool,
    pub removes_unready: bool,
    pub threshold: f64,
    pub gpu_threshold: f64,
    pub ignores_daemons: bool,
    pub ignores_mirrors: bool,
    pub expendable_below: i64,
    pub skips_custom_controllers: bool,
    pub skips_system_pods: bool,
    pub skips_local_storage: bool,
    pub min_replicas: i64,
    /// After how many seconds a `kube-system` pod stops blocking; `None` before 1.33, for never.
    pub system_pod_timeout: Option<i64>,
    pub min_cores: i64,
    pub min_memory_gib: i64,
    pub max_unready_percent: f64,
    pub tolerated_unready: i64,
    /// Whether Karpenter runs, and treats scheduling preferences as rules.
    pub respects_preferences: bool,
    /// The platform that runs the autoscaler, if its user does not.
    pub provider: Option<&'static str>,
}

impl Settings {
    /// The settings, and the account of them for the report. `given` flags win.
    pub fn read(
        snapshot: &Snapshot,
        given: &BTreeMap<String, String>,
        findings: &mut Vec<Finding>,
    ) -> Result<(Self, AutoscalerSettings)> {
        let autoscaler = &snapshot.autoscaler;
        let platform = snapshot
            .nodes
            .iter()
            .filter(|_| autoscaler.object.is_none())
            .find_map(|node| node.managed_platform());
        findings.extend(autoscaler.meant_to_be_false.iter().map(|name| {
    let message = format!("`--{name} false` sets the flag to true, because a boolean flag takes no separate value");
    Finding::warning(codes::FLAG_VALUE_IGNORED, message).with_help(format!("write it as --{name}=false"))
}));
        let given = given
            .iter()
            .map(|(name, value)| (name.trim_start_matches('-').replace('_', "-"), &**value));
        let managed = platform.map_or(&[][..], |platform| platform.managed_flags);
        let mut flags =
            Flags { autoscaler, managed, given: given.collect(), findings, used: Vec::new() };
        let version = autoscaler.version.unwrap_or(NEWEST);
        let settings = Self {
            version,
            is_enabled: flags.get("scale-down-enabled", "true", boolean)?,
            removes_unready: flags.get("scale-down-unready-enabled", "true", boolean)?,
            threshold: flags.get("scale-down-utilization-threshold", "0.5", number)?,
            gpu_threshold: flags.get("scale-down-gpu-utilization-threshold", "0.5", number)?,
            ignores_daemons: flags.get("ignore-daemonsets-utilization", "false", boolean)?,
            ignores_mirrors: flags.get("ignore-mirror-pods-utilization", "false", boolean)?,
            expendable_below: flags.get("expendable-pods-priority-cutoff", "-10", integer)?,
            skips_custom_controllers: flags.get(
                "skip-nodes-with-custom-controller-pods",
                "true",
                boolean,
            )?,
            skips_system_pods: flags.get("skip-nodes-with-system-pods", "true", boolean)?,
            skips_local_storage: flags.get("skip-nodes-with-local-storage", "true", boolean)?,
            min_replicas: flags.get("min-replica-count", "0", integer)?,
            // The misspelling is the autoscaler's own.
            system_pod_timeout: (version.minor >= 33)
                .then(|| flags.get("blocking-system-pod-distruption-timeout", "1h", seconds))
                .transpose()?,
            min_cores: flags.get("cores-total", "0:320000", minimum)?,
            min_memory_gib: flags.get("memory-total", "0:6400000", minimum)?,
            max_unready_percent: flags.get("max-total-unready-percentage", "45", number)?,
            tolerated_unready: flags.get("ok-total-unready-count", "3", integer)?,
            respects_preferences: snapshot.nodes.iter().any(|node| node.is_karpenter())
                && flags.get("preference-policy", "Respect", is_respect)?,
            provider: platform.map(|platform| platform.name),
        };
        let account = AutoscalerSettings {
            object: autoscaler.object.clone(),
            provider: settings.provider,
            version: version.to_string(),
            version_assumed: autoscaler.version.is_none(),
            flags: flags.finish()?,
        };
        Ok((settings, account))
    }

    /// Whether a node exactly at the threshold may go.
    pub fn removes_at_threshold(&self) -> bool {
        self.has_fix(&[(32, 6), (33, 4), (34, 3), (35, 0)])
    }

    /// Whether the departing node still counts as a topology domain while its pods are placed.
    pub fn keeps_departing_node(&self) -> bool {
        self.has_fix(&[(33, 5), (34, 4), (35, 1)])
    }

    pub fn knows_on_completion(&self) -> bool {
        self.version.minor >= 36
    }

    /// Whether the release has a change that these patch releases, and all later minors, got.
    fn has_fix(&self, releases: &[(u32, u32)]) -> bool {
        let Version { minor, patch } = self.version;
        match releases.iter().find(|(fixed, _)| *fixed >= minor) {
            Some(&(fixed, first)) => fixed == minor && patch.is_none_or(|patch| patch >= first),
            None => true,
        }
    }
}

struct Flags<'a> {
    autoscaler: &'a Autoscaler,
    /// Those not yet asked for.
    given: BTreeMap<String, &'a str>,
    /// The defaults of the provider that runs it.
    managed: &'a [(&'a str, &'a str)],
    findings: &'a mut Vec<Finding>,
    used: Vec<AutoscalerFlag>,
}

impl Flags<'_> {
    fn get<T>(&mut self, name: &str, default: &str, parse: fn(&str) -> Option<T>) -> Result<T> {
        let (value, source) = match (self.given.remove(name), self.autoscaler.flag(name)) {
            (Some(value), _) => (value, FlagSource::Given),
            (None, Some(value)) if parse(value).is_some() => (value, FlagSource::Cluster),
            (None, unreadable) => {
                if let Some(value) = unreadable {
                    let message = format!(
                        "the autoscaler's --{name}={value} cannot be read, so {default} is assumed"
                    );
                    let help = format!("give the real value: {AUTOSCALER_FLAGS} {name}=VALUE");
                    self.findings
                        .push(Finding::warning(codes::FLAG_UNREADABLE, message).with_help(help));
                }
                self.managed
                    .iter()
                    .find(|(known, _)| *known == name)
                    .map_or((default, FlagSource::Default), |(_, value)| {
                        (value, FlagSource::Provider)
                    })
            }
        };
        self.used.push(AutoscalerFlag { name: name.into(), value: value.into(), source });
        parse(value).ok_or_else(|| {
            Error::input(codes::INVALID_FLAG, format!("{value:?} is no value for the flag {name}"))
                .with_help(format!("write it like its default: {name}={default}"))
        })
    }

    fn finish(self) -> Result<Vec<AutoscalerFlag>> {
        let Some(unknown) = self.given.into_keys().next() else { return Ok(self.used) };
        let known = self.used.iter().map(|flag| flag.name.as_str());
        let help = match nearest(&unknown, known.clone()) {
            Some(nearest) => format!("did you mean {nearest}?"),
            None => format!("the flags that count are: {}", Vec::from_iter(known).join(", ")),
        };
        let message = format!("{unknown:?} is not a scale-down flag of this autoscaler version");
        Err(Error::input(codes::INVALID_FLAG, message).with_help(help))
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn is_respect(policy: &str) -> Option<bool> {
    ["Ignore", "Respect"].contains(&policy).then_some(policy == "Respect")
}

fn integer(text: &str) -> Option<i64> {
    text.parse().ok()
}

fn seconds(text: &str) -> Option<i64> {
    parse_duration(text).ok()?.as_secs().try_into().ok()
}

/// The first half of `MIN:MAX`.
fn minimum(text: &str) -> Option<i64> {
    integer(text.split_once(':')?.0)
}
