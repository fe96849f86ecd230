//! What a caller asks of a migration.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::{MaxUnavailable, RunLimits, parse_limit};
use crate::{
    Error, Result, apimachinery::timeout::Timeout, codes, cost::Pricing,
    diagnostics::options::TIMEOUT, placement::Consent, snapshot::DescribedPool,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const DEFAULT_SOAK: Duration = Duration::from_secs(30);
const DEFAULT_CAPACITY_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const DEFAULT_READY_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// Pools to empty, and pools to take their pods.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MigrationRequest {
    /// The pools to cordon and drain.
    pub pools: Vec<String>,
    /// The pools for the autoscaler to prefer. They need have no nodes yet.
    pub to: Vec<String>,
    /// What the nodes of targets that have none will be, each as `POOL=TYPE`, such as `new=e2-standard-8`.
    /// After that may come `,spot`, `,label:KEY=VALUE` and `,taint:KEY=VALUE:EFFECT`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pool_shapes: Vec<String>,
    /// The priority to lift them to. 100 when absent.
    pub priority: Option<i64>,
    /// Evict bare pods, pods that ask not to be, last Ready replicas and Jobs' last tries, and
    /// accept a new pool with nearly another's name. Disruption budgets still hold.
    pub force: bool,
    /// Evict pods whose emptyDir data is lost with them.
    pub delete_emptydir_data: bool,
    /// The names of emptyDir volumes whose data may be lost, if not all may be.
    pub delete_emptydir_volumes: Vec<String>,
    /// The namespaces whose pods stay where they are.
    pub exclude_namespaces: Vec<String>,
    /// Leave the pods that cannot move where they are, and move the rest.
    pub skip_blocked: bool,
    /// Start a single-replica Deployment's replacement before its old pod goes.
    pub surge: bool,
    /// One deadline for the whole run, such as `1h`; `0` for none. `30m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub timeout: Option<String>,
    /// How long the first replacement must stay Ready before any other pod is moved. When absent,
    /// `30s`, or a tenth of `timeout` if that is less.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub soak: Option<String>,
    /// The most pods that may be without a Ready replacement at once: a number, or a percentage of
    /// the pods to move. `25%` when absent.
    pub max_unavailable: Option<MaxUnavailable>,
    /// How long to wait for new nodes; `0` for no limit. `10m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub capacity_timeout: Option<String>,
    /// How long each replacement has to become Ready; `0` for no limit. `5m` when absent.
    #[serde(deserialize_with = "Timeout::as_text")]
    #[schemars(with = "Option<Timeout>")]
    pub ready_timeout: Option<String>,
    /// What to do if the migration fails. It stops when absent.
    pub on_failure: OnFailure,
    /// Do not bring the new nodes up with placeholder pods first.
    pub no_reserve: bool,
    /// End as soon as the pods have left, without waiting for the last replacements to be Ready.
    pub no_wait: bool,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
    /// Plan, and write nothing.
    pub dry_run: bool,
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

crate::setters!(MigrationRequest {
    pools: texts,
    to: texts,
    pool_shapes: texts,
    priority: some(i64),
    force: switch,
    delete_emptydir_data: switch,
    delete_emptydir_volumes: texts,
    exclude_namespaces: texts,
    skip_blocked: switch,
    surge: switch,
    timeout: duration,
    soak: duration,
    max_unavailable: some(MaxUnavailable),
    capacity_timeout: duration,
    ready_timeout: duration,
    on_failure: value(OnFailure),
    no_reserve: switch,
    no_wait: switch,
    pricing: value(Pricing),
    dry_run: switch,
});

impl MigrationRequest {
    /// Asks for the pods of `pools` to be moved to the pools `to`.
    ///
    /// ```
    /// use std::time::Duration;
    /// use poolwright_core::migration::{MaxUnavailable, MigrationRequest, OnFailure};
    /// let request = MigrationRequest::new(["old"], ["spot"])
    ///     .timeout(Duration::from_secs(3600))
    ///     .max_unavailable(MaxUnavailable::Percent(10))
    ///     .on_failure(OnFailure::Rollback);
    /// assert_eq!(request.check()?, Some(Duration::from_secs(3600)));
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub fn new(
        pools: impl IntoIterator<Item = impl Into<String>>,
        to: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self::default().pools(pools).to(to)
    }

    /// Checks all that can be checked without a cluster, and gives the time limit.
    pub fn check(&self) -> Result<Option<Duration>> {
        for (pools, what) in [(&self.pools, "to empty"), (&self.to, "to move to")] {
            if pools.is_empty() {
                let message = format!("no pool {what} is named");
                return Err(Error::input(codes::INVALID_ARGUMENT, message)
                    .with_help("`poolwright pools` lists them"));
            }
        }
        self.shapes()?;
        Ok(self.limits()?.timeout)
    }

    pub(super) fn shapes(&self) -> Result<Vec<DescribedPool>> {
        let read = |text: &String| {
            let shape = DescribedPool::from_shape(text)?;
            if self.to.iter().any(|target| target == shape.name()) {
                return Ok(shape);
            }
            Err(Error::input(
                codes::INVALID_ARGUMENT,
                format!("the pool {:?} has a shape, but is not a target", shape.name()),
            )
            .with_help(format!("the targets are: {}", self.to.join(", "))))
        };
        self.pool_shapes.iter().map(read).collect()
    }

    pub(super) fn consent(&self) -> Consent<'_> {
        Consent {
            force: self.force,
            delete_emptydir_data: self.delete_emptydir_data,
            delete_emptydir_volumes: &self.delete_emptydir_volumes,
            ..Consent::default()
        }
    }

    pub(super) fn limits(&self) -> Result<RunLimits> {
        let unless_zero = |name, text, default| -> Result<Option<Duration>> {
            Ok(Some(parse_limit(name, text)?.unwrap_or(default)).filter(|limit| !limit.is_zero()))
        };
        let timeout = unless_zero("timeout", &self.timeout, DEFAULT_TIMEOUT)?;
        let default_soak = timeout.map_or(DEFAULT_SOAK, |timeout| DEFAULT_SOAK.min(timeout / 10));
        let soak = parse_limit("soak", &self.soak)?.unwrap_or(default_soak);
        if timeout.is_some_and(|timeout| soak >= timeout) {
            return Err(Error::input(
                codes::INVALID_DURATION,
                "the soak is as long as the whole run may take",
            )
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
        })
    }
}
