//! What a failed eviction means, and when to try it again.

use std::time::Duration;

use super::clock::{ASK_OPERATOR_EVERY, PAUSE_WHEN_REFUSED};
use crate::{apimachinery::backoff::Backoff, migration::action::ApiFailure};

const TRIES_WHEN_REFUSED: u32 = 3;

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
        let backoff = Backoff::REQUEST.after(tries);
        let defer = |pause, reason| Self::Deferred { retry_at: now + pause, is_by_budget, reason };

        match failure.status {
            // The request itself is the operator's cue to move the pod, or to lift its budget.
            Some(_) if is_operators && (is_by_budget || is_denial(failure)) => {
                defer(ASK_OPERATOR_EVERY, reason)
            }
            // The server asks for 10 s while a budget's status lags, which the next event mends.
            Some(429) if is_by_budget => defer(backoff, reason),
            Some(429 | 500..) if is_denial(failure) => defer(ASK_OPERATOR_EVERY, reason),
            Some(401 | 429) => defer(asked + backoff, reason),
            Some(_) if failure.has_reason("NamespaceTerminating") => defer(backoff, reason),
            // After a 404 or a 409 the pod may be gone, which the watch will show. But the first may
            // also be a proxy's or a webhook's, and the second a race at the budget.
            None | Some(404 | 409 | 500..) => {
                Self::Uncertain { retry_at: now + asked + backoff, reason }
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
