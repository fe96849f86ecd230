//! What a failed eviction means, and when to try it again.

use std::time::Duration;

use super::action::ApiFailure;

/// A refusal that looks final is still tried again: a webhook's may be a hiccup.
const TRIES_WHEN_REFUSED: u32 = 3;
const PAUSE_WHEN_REFUSED: Duration = Duration::from_millis(500);
/// How often to ask for an eviction that an operator is expected to allow in time.
pub(super) const ASK_OPERATOR_EVERY: Duration = Duration::from_secs(5);

/// How far the eviction of one pod has come.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Attempt {
    Sent,
    /// The server has accepted it, and the watch has yet to show it.
    Accepted,
    /// No clear reply came, so the pod may be on its way out. It is tried again at `retry_at`.
    Uncertain {
        retry_at: Duration,
        reason: String,
    },
    /// The server said "not now", because of a budget or for another reason.
    Deferred {
        retry_at: Duration,
        is_by_budget: bool,
        reason: String,
    },
    /// The server will not do it.
    Refused(String),
}

impl Attempt {
    /// What follows from the failure of the eviction's try number `tries`.
    pub fn after(failure: &ApiFailure, tries: u32, is_operators: bool, now: Duration) -> Self {
        let reason = failure.error.to_string();
        let asked = failure.retry_after.unwrap_or_default();
        let is_by_budget = failure.has_reason("DisruptionBudget");
        let defer = |pause, reason| Self::Deferred { retry_at: now + pause, is_by_budget, reason };

        match failure.status {
            // The request itself is the operator's cue to move the pod, or to lift its budget.
            Some(_) if is_operators && (is_by_budget || is_denial(failure)) => {
                defer(ASK_OPERATOR_EVERY, reason)
            }
            // The server asks for 10 s while a budget's status lags, which the next event mends.
            Some(429) if is_by_budget => defer(backoff(tries), reason),
            Some(429 | 500..) if is_denial(failure) => defer(ASK_OPERATOR_EVERY, reason),
            // A 404 may be a proxy's or a webhook's, and a 409 another pod of that name, or a race
            // at the budget. If the pod is really gone, the watch will show it.
            Some(401 | 404 | 409 | 429) => defer(asked + backoff(tries), reason),
            Some(_) if failure.has_reason("NamespaceTerminating") => defer(backoff(tries), reason),
            None | Some(500..) => {
                Self::Uncertain { retry_at: now + asked + backoff(tries), reason }
            }
            Some(_) if tries < TRIES_WHEN_REFUSED => defer(PAUSE_WHEN_REFUSED, reason),
            Some(_) => Self::Refused(reason),
        }
    }

    /// Whether the pod is, or may be, on its way out.
    pub fn may_be_leaving(&self) -> bool {
        matches!(self, Self::Sent | Self::Accepted | Self::Uncertain { .. })
    }
}

/// Whether an admission webhook or policy refused the request. It may choose any status for that.
pub(super) fn is_denial(failure: &ApiFailure) -> bool {
    let message = failure.error.message();
    message.contains("denied the request") || message.contains("denied request")
}

/// The pause after so many tries: doubling from 25 ms to 5 s.
fn backoff(tries: u32) -> Duration {
    Duration::from_millis(25 << tries.saturating_sub(1).min(8)).min(Duration::from_secs(5))
}
