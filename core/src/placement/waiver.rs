//! The one way to accept a harm: a finding's code, for one workload or for all.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    apimachinery::labels::is_dns_subdomain,
    codes,
    diagnostics::{nearest, options::ALLOW},
    snapshot::Pod,
};

/// The characters of the hash that ends the name of a Deployment's or a Rollout's ReplicaSet.
const HASH_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
/// A CronJob ends the name of each Job with the minutes since 1970.
const SCHEDULE_DIGITS: usize = 8;

/// Accepts one harm, for one workload or for all. It is written `CODE` or `CODE=NAMESPACE/NAME`,
/// where the name is the workload's, or the pod's if nothing owns it.
///
/// ```
/// use poolwright_core::placement::Waiver;
/// let waiver: Waiver = "bare-pod=shop/debug".parse()?;
/// assert_eq!((waiver.code(), waiver.workload()), ("bare-pod", Some(("shop", "debug"))));
/// assert!("unschedulable".parse::<Waiver>().is_err());
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(into = "String")]
pub struct Waiver {
    code: &'static str,
    workload: Option<(String, String)>,
}

impl Waiver {
    /// The codes that can be waived.
    pub const CODES: &[&str] = &[
        codes::BARE_POD,
        codes::DAEMONSET_LEFT,
        codes::DO_NOT_EVICT,
        codes::EMPTYDIR_DATA,
        codes::HOSTPATH_DATA,
        codes::JOB_INTERRUPTED,
        codes::LANDS_ON_SPOT,
        codes::LAST_BACKEND,
        codes::LAST_READY_REPLICA,
        codes::OWNER_GONE,
        codes::PREEMPTS_PODS,
        codes::QUORUM,
        codes::SHARED_VOLUME,
        codes::SINGLE_REPLICA,
        codes::VOLUME_UNATTACHABLE,
    ];

    /// The code of the finding that it waives.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// The namespace and name of its workload, unless it is for all of them.
    pub fn workload(&self) -> Option<(&str, &str)> {
        self.workload.as_ref().map(|(namespace, name)| (namespace.as_str(), name.as_str()))
    }

    /// The narrowest one that covers this pod, and those that its workload makes later.
    pub(crate) fn of(code: &'static str, pod: &Pod) -> Self {
        Self { code, workload: Some((pod.namespace().into(), workload_name(pod).into())) }
    }

    /// What help says to do, such as `pass --allow bare-pod=shop/debug`.
    pub(crate) fn help(code: &'static str, pod: &Pod) -> String {
        format!("pass {}", ALLOW.with(Self::of(code, pod)))
    }

    pub(crate) fn covers(&self, code: &str, pod: &Pod) -> bool {
        self.code == code
            && self.workload().is_none_or(|(namespace, name)| {
                let mut owners = pod.metadata.owner_references.iter();
                namespace == pod.namespace()
                    && (name == workload_name(pod) || owners.any(|owner| owner.name == name))
            })
    }
}

/// It goes by the pod alone, so that a plan and a run agree whatever else they have read.
fn workload_name(pod: &Pod) -> &str {
    let owner = pod.owner();
    let Some((stem, suffix)) = owner.name.rsplit_once('-') else { return owner.name };
    let is_generated = match owner.kind {
        "ReplicaSet" => suffix.len() >= 4 && suffix.chars().all(|c| HASH_ALPHABET.contains(c)),
        "Job" => suffix.len() == SCHEDULE_DIGITS && suffix.chars().all(|c| c.is_ascii_digit()),
        _ => false,
    };
    if is_generated { stem } else { owner.name }
}

impl FromStr for Waiver {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (code, workload) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        let Some(&code) = Self::CODES.iter().find(|known| **known == code) else {
            let help = match nearest(code, Self::CODES.iter().copied()) {
                Some(nearest) => format!("did you mean {nearest}?"),
                None => format!("these can be: {}", Self::CODES.join(", ")),
            };
            let message = format!("{code:?} is not the code of a finding that can be waived");
            return Err(Error::input(codes::INVALID_ARGUMENT, message).with_help(help));
        };
        let Some(workload) = workload else { return Ok(Self { code, workload: None }) };
        match workload.split_once('/') {
            Some((namespace, name)) if is_dns_subdomain(namespace) && is_dns_subdomain(name) => {
                Ok(Self { code, workload: Some((namespace.into(), name.into())) })
            }
            _ => Err(Error::input(
                codes::INVALID_ARGUMENT,
                format!("the waiver {text:?} does not name a workload as NAMESPACE/NAME"),
            )
            .with_help(format!("write it as {code}=shop/web, or as {code} for every workload"))),
        }
    }
}

impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code)?;
        self.workload().map_or(Ok(()), |(namespace, name)| write!(f, "={namespace}/{name}"))
    }
}

impl From<Waiver> for String {
    fn from(waiver: Waiver) -> Self {
        waiver.to_string()
    }
}

impl<'de> Deserialize<'de> for Waiver {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(|error: Error| {
            let help = error.help().unwrap_or_default();
            serde::de::Error::custom(format_args!("{}; {help}", error.message()))
        })
    }
}

impl JsonSchema for Waiver {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Waiver".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
