//! The options that every run has, whatever its goal. They are declared once, here.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::{MaxUnavailable, RunLimits, parse_limit};
use crate::{
    Error, Result, codes,
    diagnostics::options::{NO_SURGE, SURGE, TIMEOUT},
    placement::Consent,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const DEFAULT_SOAK: Duration = Duration::from_secs(30);
const DEFAULT_CAPACITY_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const DEFAULT_READY_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// Declares a request: the fields of its goal, and then those of a [`RunPolicy`]. Serde's `flatten`
/// would do that too, but could not name a misspelt or mistyped field in its errors.
macro_rules! run_request {
    ($(#[$doc:meta])* $name:ident $(= $goal:ident)? { $($own:tt)* }) => {
        $crate::migration::policy::run_request!(@declare $(#[$doc])* $name $(= $goal)? { $($own)* } {
            /// Harms to accept, each as `CODE` or `CODE=NAMESPACE/NAME`. An error's help gives the exact one.
            allow: Vec<String> => texts,
            /// Evict bare pods, pods that ask not to be, last Ready replicas and running Jobs, and
            /// accept a name that is nearly another's. Disruption budgets still hold.
            force: bool => switch,
            /// Evict pods whose emptyDir data is lost with them.
            delete_emptydir_data: bool => switch,
            /// The names of emptyDir volumes whose data may be lost, if not all may be.
            delete_emptydir_volumes: Vec<String> => texts,
            /// The namespaces whose pods stay where they are.
            exclude_namespaces: Vec<String> => texts,
            /// Leave the pods that cannot move where they are, and move the rest.
            skip_blocked: bool => switch,
            /// Refuse a single-replica Deployment that cannot be surged. The others are surged in any case.
            surge: bool => switch,
            /// Evict a Deployment's only pod without starting its replacement first.
            no_surge: bool => switch,
            /// Refuse any workload that would be down while its only pod is replaced.
            no_downtime: bool => switch,
            /// The time limit for the whole run, or for each batch of a drain, such as `1h`; `0` for
            /// none. `30m` when absent.
            #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
            #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
            timeout: Option<String> => duration,
            /// How long the first replacement must stay Ready before any other pod is moved. When absent,
            /// `30s`, or a tenth of `timeout` if that is less.
            #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
            #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
            soak: Option<String> => duration,
            /// The most pods that may be without a Ready replacement at once: a number, or a percentage of
            /// the pods to move. `25%` when absent.
            max_unavailable: Option<MaxUnavailable> => some(MaxUnavailable),
            /// How long to wait for new nodes; `0` for no limit. `10m` when absent.
            #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
            #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
            capacity_timeout: Option<String> => duration,
            /// How long each replacement has to become Ready; `0` for no limit. `5m` when absent.
            #[serde(deserialize_with = "crate::apimachinery::timeout::Timeout::as_text")]
            #[schemars(with = "Option<crate::apimachinery::timeout::Timeout>")]
            ready_timeout: Option<String> => duration,
            /// Do not bring the new nodes up with placeholder pods first.
            no_reserve: bool => switch,
            /// End as soon as the pods have left, without waiting for the last replacements to be Ready.
            no_wait: bool => switch,
            /// Plan, and write nothing.
            dry_run: bool => switch,
        });
    };
    (@declare $(#[$doc:meta])* $name:ident {} {
        $($(#[$attribute:meta])* $field:ident: $type:ty => $setter:ident $(($taken:ty))?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name { $($(#[$attribute])* pub $field: $type,)* }

        $crate::setters!($name { $($field: $setter $(($taken))?,)* });
    };
    (@declare $(#[$doc:meta])* $name:ident = $goal:ident {
        $($(#[$own_attribute:meta])* $own:ident: $own_type:ty => $own_setter:ident $(($own_taken:ty))?,)*
    } {
        $($(#[$attribute:meta])* $field:ident: $type:ty => $setter:ident $(($taken:ty))?,)*
    }) => {
        $crate::migration::policy::run_request!(@declare $(#[$doc])* $name {} {
            $($(#[$own_attribute])* $own: $own_type => $own_setter $(($own_taken))?,)*
            $($(#[$attribute])* $field: $type => $setter $(($taken))?,)*
        });

        #[doc = concat!("What a [`", stringify!($name), "`] asks for, without its policy.")]
        #[derive(Clone, Debug, Default, serde::Serialize)]
        pub struct $goal { $(pub(super) $own: $own_type,)* }

        impl $name {
            /// Sets all the options that a [`RunPolicy`](crate::migration::RunPolicy) has.
            #[must_use]
            pub fn policy(self, policy: $crate::migration::RunPolicy) -> Self {
                Self { $($field: policy.$field,)* ..self }
            }

            pub(super) fn split(self) -> ($goal, $crate::migration::RunPolicy) {
                let policy = $crate::migration::RunPolicy { $($field: self.$field,)* };
                ($goal { $($own: self.$own,)* }, policy)
            }
        }
    };
}
pub(crate) use run_request;

run_request! {
    /// How a migration, a drain or a rollback goes about its work. Each of their requests has these
    /// options too, and takes them all at once with `policy`.
    ///
    /// ```
    /// use poolwright_core::migration::{DrainRequest, MigrationRequest, RunPolicy};
    /// let careful = RunPolicy::default().no_downtime(true).allow(["bare-pod=shop/debug"]);
    /// let migration = MigrationRequest::new(["old"], ["new"]).policy(careful.clone());
    /// let drain = DrainRequest::default().nodes(["a"]).policy(careful);
    /// assert!(migration.no_downtime && drain.no_downtime);
    /// ```
    RunPolicy {}
}

impl RunPolicy {
    pub(crate) fn check(&self) -> Result<()> {
        self.limits().map(drop)
    }

    /// Checks the options, and fills in their defaults.
    pub(super) fn limits(&self) -> Result<RunLimits> {
        if self.surge && self.no_surge {
            let message = format!("{SURGE} and {NO_SURGE} contradict each other");
            return Err(Error::input(codes::INVALID_ARGUMENT, message)
                .with_help("leave out one of the two"));
        }
        let unless_zero = |name, text, default| -> Result<Option<Duration>> {
            Ok(Some(parse_limit(name, text)?.unwrap_or(default)).filter(|limit| !limit.is_zero()))
        };
        let timeout = unless_zero("timeout", &self.timeout, DEFAULT_TIMEOUT)?;
        let default_soak = timeout.map_or(DEFAULT_SOAK, |timeout| DEFAULT_SOAK.min(timeout / 10));
        let soak = parse_limit("soak", &self.soak)?.unwrap_or(default_soak);
        if timeout.is_some_and(|timeout| soak >= timeout) {
            let message = "the soak is as long as the whole run may take";
            return Err(Error::input(codes::INVALID_DURATION, message)
                .with_help(format!("shorten it, or raise {TIMEOUT}")));
        }
        let capacity_timeout =
            unless_zero("capacity timeout", &self.capacity_timeout, DEFAULT_CAPACITY_TIMEOUT)?;
        let ready_timeout =
            unless_zero("ready timeout", &self.ready_timeout, DEFAULT_READY_TIMEOUT)?;
        Ok(RunLimits {
            timeout,
            soak,
            capacity_timeout: capacity_timeout.unwrap_or(Duration::MAX),
            ready_timeout: ready_timeout.unwrap_or(Duration::MAX),
            max_unavailable: self.max_unavailable.unwrap_or_default().checked()?,
            waivers: self.allow.iter().map(|waiver| waiver.parse()).collect::<Result<_>>()?,
        })
    }

    pub(super) fn consent<'a>(&'a self, limits: &'a RunLimits) -> Consent<'a> {
        Consent {
            force: self.force,
            delete_emptydir_data: self.delete_emptydir_data,
            delete_emptydir_volumes: &self.delete_emptydir_volumes,
            allow: &limits.waivers,
            no_downtime: self.no_downtime,
        }
    }
}

/// What to do when a migration fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnFailure {
    /// Evict no more pods, and leave the rest as it is. The same request carries on.
    #[default]
    Stop,
    /// Undo the migration, and move its pods back.
    Rollback,
}
