//! The amounts that suit a cluster of a given size.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::policy::{Formula, ResizePolicy, Rules};
use crate::{Finding, Quantity, Result};

/// Amounts by resource name.
pub type ResourceAmounts = BTreeMap<String, Quantity>;

/// Asks what a container needs in a cluster of a given size.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EstimateRequest {
    /// How much the container needs.
    pub policy: ResizePolicy,
    /// The number of nodes, or of containers if the policy counts those.
    pub size: u32,
}

impl EstimateRequest {
    /// Asks what `policy` gives for a cluster of this size.
    pub fn new(policy: ResizePolicy, size: u32) -> Self {
        Self { policy, size }
    }
}

/// What a container needs in a cluster of a given size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResourceEstimate {
    /// Amounts within this range are left alone.
    pub acceptable: ResourceRange,
    /// A container that is too small gets the lower end; one that is too large, the upper.
    pub recommended: ResourceRange,
    /// What is doubtful in the policy.
    pub findings: Vec<Finding>,
}

/// A range of amounts, both ends included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResourceRange {
    /// The least of each resource.
    pub lower: ResourceAmounts,
    /// The most of each resource.
    pub upper: ResourceAmounts,
}

/// Works out what a container needs.
///
/// ```
/// use poolwright_core::resizer::{EstimateRequest, ResizePolicy, estimate_resources};
/// let policy = ResizePolicy::default().cpu("100m").extra_cpu("10m");
/// let estimate = estimate_resources(&EstimateRequest::new(policy, 10))?;
/// assert_eq!(estimate.acceptable.lower["cpu"].to_string(), "180m");
/// assert_eq!(estimate.recommended.upper["cpu"].to_string(), "210m");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn estimate_resources(request: &EstimateRequest) -> Result<ResourceEstimate> {
    Ok(request.policy.rules()?.estimate(request.size))
}

impl Rules {
    pub(super) fn estimate(&self, size: u32) -> ResourceEstimate {
        let size = u64::from(size);
        let findings = self.findings.clone();
        match self.formula {
            Formula::Range { acceptance, recommendation } => ResourceEstimate {
                acceptable: self.around(size, acceptance),
                recommended: self.around(size, recommendation),
                findings,
            },
            Formula::Exact { threshold, first_step } => {
                let mut step = first_step.unwrap_or(size);
                while step < size {
                    step += step / 2;
                }
                let recommended = self.around(step, 0);
                ResourceEstimate {
                    acceptable: within(&recommended.lower, threshold),
                    recommended,
                    findings,
                }
            }
        }
    }

    fn around(&self, size: u64, percent: u64) -> ResourceRange {
        let margin = (size * percent).div_ceil(100);
        let at = |size: u64| {
            self.resources.iter().map(|r| (r.name.into(), r.base + r.extra * size)).collect()
        };
        ResourceRange { lower: at(size - margin), upper: at(size + margin) }
    }
}

/// addon-resizer 1.8 cuts the ratio of actual to expected to two decimals before it compares, so
/// the upper end is just short of one more percent.
fn within(expected: &ResourceAmounts, threshold: u64) -> ResourceRange {
    let mut range = ResourceRange::default();
    for (name, &amount) in expected {
        let of_units = if name == "cpu" { Quantity::from_millis } else { Quantity::from_bytes };
        let units_in = |percent: u64| {
            let hundred_units = of_units(100).nanos().unsigned_abs();
            let units = (amount * percent).nanos().unsigned_abs().div_ceil(hundred_units);
            i64::try_from(units).unwrap_or(i64::MAX)
        };
        range.lower.insert(name.clone(), of_units(units_in(100 - threshold)).min(amount));
        range.upper.insert(name.clone(), of_units(units_in(101 + threshold) - 1).max(amount));
    }
    range
}
