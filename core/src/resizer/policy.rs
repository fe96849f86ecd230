//! How much a container needs, as the user writes it and as it is once checked.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Finding, Quantity, Result, codes,
    config_file::field::{Checked, InField, Invalid},
    parse_duration,
};

/// 1Ei, which leaves room to multiply by any cluster size.
const MAX_QUANTITY: Quantity = Quantity::from_bytes(1 << 60);

/// How the cluster's size becomes an amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Estimator {
    /// Accepts the amounts for a range of sizes around the real one, as addon-resizer 2 does.
    Range,
    /// The amount for the exact size, give or take a threshold, as addon-resizer 1.8 does.
    Linear,
    /// Like `linear`, with the size rounded up to steps that each grow by half.
    Exponential,
}

/// What the cluster's size is a count of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ScalingMode {
    /// Every node, ready or not.
    #[default]
    NodeProportional,
    /// The regular, init and ephemeral containers of every unfinished pod.
    ContainerProportional,
}

/// How much a container needs: a base, plus an extra for each node or container.
///
/// A resource without a base is not managed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct ResizePolicy {
    /// The base amount of CPU, such as `100m`.
    pub cpu: Option<String>,
    /// The CPU to add for each node or container.
    pub extra_cpu: Option<String>,
    /// The base amount of memory, such as `64Mi`.
    pub memory: Option<String>,
    /// The memory to add for each node or container.
    pub extra_memory: Option<String>,
    /// The base amount of `ephemeral-storage`.
    pub storage: Option<String>,
    /// The `ephemeral-storage` to add for each node or container.
    pub extra_storage: Option<String>,
    /// Default: `linear` if there is a threshold, or else `range`.
    pub estimator: Option<Estimator>,
    /// For `range`: by what percentage the size may be off before a resize. Default: 20.
    pub acceptance_offset: Option<i64>,
    /// For `range`: by what percentage the size that a resize aims at is off. Default: 10.
    pub recommendation_offset: Option<i64>,
    /// For `linear` and `exponential`: by what percentage an amount may be off. Default: 0.
    pub threshold: Option<i64>,
    /// For `exponential`: the first step, at least 2. Default: 16.
    pub min_cluster_size: Option<i64>,
    /// What to count.
    pub scaling_mode: ScalingMode,
    /// Manage requests and leave limits alone. By default limits are set equal to requests.
    pub requests_only: bool,
    /// How long after the last change to put off growing, such as `1m30s`.
    pub scale_up_delay: Option<String>,
    /// How long after the last change to put off shrinking.
    pub scale_down_delay: Option<String>,
}

crate::setters! {
    ResizePolicy {
        cpu: text,
        extra_cpu: text,
        memory: text,
        extra_memory: text,
        storage: text,
        extra_storage: text,
        estimator: some(Estimator),
        acceptance_offset: some(i64),
        recommendation_offset: some(i64),
        threshold: some(i64),
        min_cluster_size: some(i64),
        scaling_mode: value(ScalingMode),
        requests_only: switch,
        scale_up_delay: duration,
        scale_down_delay: duration,
    }
}

pub(super) struct Rules {
    pub resources: Vec<ManagedResource>,
    pub formula: Formula,
    pub scale_up_delay: Duration,
    pub scale_down_delay: Duration,
    pub findings: Vec<Finding>,
}

pub(super) struct ManagedResource {
    pub name: &'static str,
    pub base: Quantity,
    pub extra: Quantity,
}

#[derive(Clone, Copy)]
pub(super) enum Formula {
    Range { acceptance: u64, recommendation: u64 },
    Exact { threshold: u64, first_step: Option<u64> },
}

/// What a policy gives for one resource, which it may not manage.
struct Amounts {
    name: &'static str,
    /// The policy's field for the base amount.
    field: &'static str,
    base: Option<Quantity>,
    extra: Quantity,
}

impl ResizePolicy {
    /// The rules of a policy that manages something.
    pub(super) fn rules(&self) -> Checked<Rules> {
        let formula = self.formula()?;
        let [scale_up_delay, scale_down_delay] = self.delays()?;
        let mut resources = Vec::new();
        for Amounts { name, field, base, extra } in self.amounts()? {
            match base {
                Some(base) => resources.push(ManagedResource { name, base, extra }),
                None if extra.is_zero() => {}
                None => {
                    let error = invalid(format!("{extra} has no base amount of {field} to add to"));
                    let error = error.with_help(format!("give {field} too; it may be 0"));
                    return Err(Invalid::new(format!("extra_{field}"), error));
                }
            }
        }
        if resources.is_empty() {
            let error = invalid("there is no resource to manage".into());
            return Err(Invalid::new("", error.with_help("give cpu, memory or storage")));
        }
        Ok(Rules {
            resources,
            formula,
            scale_up_delay,
            scale_down_delay,
            findings: self.unit_slips(),
        })
    }

    /// Checks a policy whose base amounts may come from elsewhere.
    pub(super) fn check_fields(&self) -> Checked<()> {
        self.formula()?;
        self.delays()?;
        self.amounts()?;
        Ok(())
    }

    fn amounts(&self) -> Checked<Vec<Amounts>> {
        let mut amounts = Vec::new();
        for (name, field, base, extra) in [
            ("cpu", "cpu", &self.cpu, &self.extra_cpu),
            ("memory", "memory", &self.memory, &self.extra_memory),
            ("ephemeral-storage", "storage", &self.storage, &self.extra_storage),
        ] {
            let base = base.as_deref().map(amount).transpose().in_field(field)?;
            let extra =
                amount(extra.as_deref().unwrap_or("0")).in_field(&format!("extra_{field}"))?;
            amounts.push(Amounts { name, field, base, extra });
        }
        Ok(amounts)
    }

    fn delays(&self) -> Checked<[Duration; 2]> {
        let parse = |text: &Option<String>| parse_duration(text.as_deref().unwrap_or("0"));
        Ok([
            parse(&self.scale_up_delay).in_field("scale_up_delay")?,
            parse(&self.scale_down_delay).in_field("scale_down_delay")?,
        ])
    }

    fn formula(&self) -> Checked<Formula> {
        let acceptance = percentage(self.acceptance_offset, 20).in_field("acceptance_offset")?;
        let recommendation =
            percentage(self.recommendation_offset, 10).in_field("recommendation_offset")?;
        let threshold = percentage(self.threshold, 0).in_field("threshold")?;
        let first_step = self.min_cluster_size.unwrap_or(16);
        if !(2..=i64::from(u32::MAX)).contains(&first_step) {
            let error = invalid(format!("{first_step} is not between 2 and {}", u32::MAX));
            return Err(Invalid::new("min_cluster_size", error));
        }

        let implied = if self.threshold.is_some() { Estimator::Linear } else { Estimator::Range };
        let estimator = self.estimator.unwrap_or(implied);
        let is_range = estimator == Estimator::Range;
        for (field, is_unused) in [
            ("threshold", is_range && self.threshold.is_some()),
            ("acceptance_offset", !is_range && self.acceptance_offset.is_some()),
            ("recommendation_offset", !is_range && self.recommendation_offset.is_some()),
        ] {
            if is_unused {
                let error = invalid("this estimator does not use it".into()).with_help(
                    "the range estimator takes offsets; linear and exponential take a threshold",
                );
                return Err(Invalid::new(field, error));
            }
        }
        if !is_range {
            let first_step = (estimator == Estimator::Exponential).then_some(first_step as u64);
            return Ok(Formula::Exact { threshold, first_step });
        }
        if acceptance < recommendation {
            let error = invalid(format!(
                "the acceptance offset, {acceptance}, is below the recommendation offset, \
                 {recommendation}, so no resize would ever be accepted"
            ));
            let given =
                self.acceptance_offset.map_or("recommendation_offset", |_| "acceptance_offset");
            return Err(Invalid::new(
                given,
                error.with_help("raise the first or lower the second"),
            ));
        }
        Ok(Formula::Range { acceptance, recommendation })
    }
}

pub(super) fn amount(text: &str) -> Result<Quantity> {
    let amount: Quantity = text.parse()?;
    if amount.is_negative() || amount > MAX_QUANTITY {
        let message = format!("{text:?} is not between 0 and {MAX_QUANTITY}");
        return Err(Error::input(codes::INVALID_QUANTITY, message));
    }
    Ok(amount)
}

fn percentage(given: Option<i64>, default: u64) -> Result<u64> {
    match given {
        None => Ok(default),
        Some(percent @ 0..=100) => Ok(percent as u64),
        Some(other) => Err(invalid(format!("{other} is not a percentage from 0 to 100"))),
    }
}

pub(super) fn invalid(message: String) -> Error {
    Error::input(codes::INVALID_RESIZER, message)
}
