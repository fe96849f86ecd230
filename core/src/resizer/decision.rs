//! Whether to resize now: the ranges, the delays and the back-off, as a state machine.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ResizePolicy, ResourceAmounts, ResourceEstimate, ScalingMode,
    policy::{Formula, Rules},
};
use crate::{Error, ErrorKind, Result, apimachinery::backoff::Backoff, codes};

const AFTER_REVERTS: Backoff =
    Backoff { first: Duration::from_secs(60), longest: Duration::from_secs(3600) };
/// A revert of a write that has lasted this long counts as the first in a row.
const SETTLED_MS: u64 = 2 * AFTER_REVERTS.longest.as_millis() as u64;

/// A container's `resources`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ContainerResources {
    /// What it asks for.
    pub requests: ResourceAmounts,
    /// What it may use.
    pub limits: ResourceAmounts,
}

crate::setters! {
    ContainerResources {
        requests: value(ResourceAmounts),
        limits: value(ResourceAmounts),
    }
}

/// What a resizer remembers between passes. The default is that of one just started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ResizerState {
    /// When it last wrote.
    pub last_change_ms: u64,
    /// What it last wrote, until that is seen to be undone.
    pub written: Option<ContainerResources>,
    /// How many of its writes in a row were undone.
    pub reverts: u32,
    /// It writes nothing before this time.
    pub backoff_until_ms: u64,
}

/// Asks for one pass of a resizer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DecideResizeRequest {
    /// How much the container needs.
    pub policy: ResizePolicy,
    /// The number of nodes, or of containers if the policy counts those.
    pub size: u32,
    /// What the container has now.
    pub current: ContainerResources,
    /// The time, in milliseconds since the resizer started.
    pub now_ms: u64,
    /// The `state` of the last decision that was carried out.
    pub state: ResizerState,
}

impl DecideResizeRequest {
    /// Asks about a container that has `current` now, in a cluster of this size.
    pub fn new(policy: ResizePolicy, size: u32, current: ContainerResources) -> Self {
        Self { policy, size, current, ..Self::default() }
    }
}

crate::setters! {
    DecideResizeRequest {
        now_ms: value(u64),
        state: value(ResizerState),
    }
}

/// What the container's amounts call for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ResizeAction {
    /// They are acceptable.
    Keep,
    /// One is too small.
    Up,
    /// One is too large.
    Down,
    /// One is missing. No delay applies.
    Set,
}

/// Why a resize is put off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ResizeWait {
    /// The scale-up or scale-down delay has not run out.
    Delay,
    /// Something keeps undoing the resizer's writes.
    Backoff,
    /// The cluster has no nodes, which the range estimator takes for a fault.
    NoNodes,
}

/// The outcome of one pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ResizeDecision {
    /// What the amounts call for.
    pub action: ResizeAction,
    /// The amounts to merge into the container's now. Null to keep them, or to wait.
    pub write: Option<ContainerResources>,
    /// Why the action is put off, if it is.
    pub wait: Option<ResizeWait>,
    /// How much longer a delay or a back-off lasts.
    pub wait_ms: u64,
    /// Whether this pass found the last write undone.
    pub reverted: bool,
    /// The ranges for this size.
    pub estimate: ResourceEstimate,
    /// What to pass next time. If the write fails, pass the old state again.
    pub state: ResizerState,
}

/// Decides one pass. Resources that the policy does not manage play no part.
///
/// ```
/// use poolwright_core::resizer::*;
/// let policy = ResizePolicy::default().cpu("100m").extra_cpu("10m").requests_only(true);
/// let current = ContainerResources::default().requests([("cpu".into(), "150m".parse()?)].into());
/// let decision = decide_resize(&DecideResizeRequest::new(policy, 10, current))?;
/// assert_eq!(decision.action, ResizeAction::Up);
/// assert_eq!(decision.write.unwrap().requests["cpu"].to_string(), "190m");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn decide_resize(request: &DecideResizeRequest) -> Result<ResizeDecision> {
    let DecideResizeRequest { policy, size, current, now_ms: now, state } = request;
    let rules = policy.rules()?;
    let estimate = rules.estimate(*size);
    let action = first_violation(&rules, policy.requests_only, &estimate, current);
    let mut state = state.clone();

    let needs_resize = action != ResizeAction::Keep;
    let reverted =
        needs_resize && state.written.take_if(|written| !current.holds(written)).is_some();
    if reverted {
        state.count_revert(*now);
    }
    let delay = match action {
        ResizeAction::Up => rules.scale_up_delay.as_millis() as u64,
        ResizeAction::Down => rules.scale_down_delay.as_millis() as u64,
        ResizeAction::Keep | ResizeAction::Set => 0,
    };
    let delayed_until = state.last_change_ms.saturating_add(delay);
    let needs_nodes = matches!(rules.formula, Formula::Range { .. })
        && policy.scaling_mode == ScalingMode::NodeProportional;
    let (wait, until) = if !needs_resize {
        (None, 0)
    } else if needs_nodes && *size == 0 {
        (Some(ResizeWait::NoNodes), 0)
    } else if *now < state.backoff_until_ms {
        (Some(ResizeWait::Backoff), state.backoff_until_ms)
    } else if *now < delayed_until {
        (Some(ResizeWait::Delay), delayed_until)
    } else {
        (None, 0)
    };

    let mut write = None;
    if needs_resize && wait.is_none() {
        let range = &estimate.recommended;
        let amounts = if action == ResizeAction::Down { &range.upper } else { &range.lower };
        write = Some(resources_for(amounts, policy.requests_only, current)?);
        if !reverted && state.written.is_some() {
            state.reverts = 0;
        }
        state.last_change_ms = *now;
        state.written.clone_from(&write);
    }
    let wait_ms = until.saturating_sub(*now);
    Ok(ResizeDecision { action, write, wait, wait_ms, reverted, estimate, state })
}

/// addon-resizer 1.8 and 2 check in different orders. The order settles the direction when one
/// amount is too small and another too large.
fn first_violation(
    rules: &Rules,
    requests_only: bool,
    estimate: &ResourceEstimate,
    current: &ContainerResources,
) -> ResizeAction {
    let lists = [&current.limits, &current.requests].into_iter().skip(requests_only.into());
    let names = rules.resources.iter().map(|resource| resource.name);
    let checks: Vec<_> = match rules.formula {
        Formula::Range { .. } => {
            lists.flat_map(|list| names.clone().map(move |name| (list, name))).collect()
        }
        Formula::Exact { .. } => {
            names.flat_map(|name| lists.clone().map(move |list| (list, name))).collect()
        }
    };
    let violation = checks.into_iter().find_map(|(list, name)| {
        // The API server rounds up, possibly past the range; what we would write must be acceptable.
        let stored = estimate.recommended.upper.get(name)?.as_stored();
        let upper = stored.max(*estimate.acceptable.upper.get(name)?);
        match list.get(name) {
            None => Some(ResizeAction::Set),
            Some(actual) if actual < estimate.acceptable.lower.get(name)? => Some(ResizeAction::Up),
            Some(actual) => (*actual > upper).then_some(ResizeAction::Down),
        }
    });
    violation.unwrap_or(ResizeAction::Keep)
}

fn resources_for(
    amounts: &ResourceAmounts,
    requests_only: bool,
    current: &ContainerResources,
) -> Result<ContainerResources> {
    if !requests_only {
        return Ok(ContainerResources { requests: amounts.clone(), limits: amounts.clone() });
    }
    for (name, amount) in amounts {
        if let Some(limit) = current.limits.get(name).filter(|limit| amount > limit) {
            let message =
                format!("a {name} request of {amount} would be above the limit of {limit}");
            return Err(Error::new(ErrorKind::Cluster, codes::REQUEST_ABOVE_LIMIT, message)
                .with_help("raise or remove the limit, or let the resizer manage limits too"));
        }
    }
    Ok(ContainerResources { requests: amounts.clone(), limits: ResourceAmounts::new() })
}

impl ContainerResources {
    /// Whether these are what writing `written` leaves behind, allowing for the server's rounding.
    pub fn holds(&self, written: &Self) -> bool {
        let holds = |list: &ResourceAmounts, written: &ResourceAmounts| {
            let stored = |name| list.get(name).map(|amount| amount.as_stored());
            written.iter().all(|(name, amount)| stored(name) == Some(amount.as_stored()))
        };
        holds(&self.requests, &written.requests) && holds(&self.limits, &written.limits)
    }
}

/// As `cpu 200m, memory 64Mi`, with each limit that differs from its request.
impl std::fmt::Display for ContainerResources {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let describe = |(name, request)| match self.limits.get(name) {
            Some(limit) if limit != request => format!("{name} {request} (limit {limit})"),
            _ => format!("{name} {request}"),
        };
        let amounts: Vec<_> = self.requests.iter().map(describe).collect();
        f.write_str(&if amounts.is_empty() { "no requests".into() } else { amounts.join(", ") })
    }
}

impl ResizerState {
    /// One revert may come from a single deployment, so it is corrected at once. More mean that
    /// another controller manages the amounts. Each write restarts the pods, so this backs off.
    fn count_revert(&mut self, now: u64) {
        let had_settled = now.saturating_sub(self.last_change_ms) > SETTLED_MS;
        self.reverts = if had_settled { 1 } else { self.reverts.saturating_add(1) };
        if self.reverts > 1 {
            let pause = AFTER_REVERTS.after(self.reverts - 1);
            self.backoff_until_ms = now.saturating_add(pause.as_millis() as u64);
        }
    }
}
