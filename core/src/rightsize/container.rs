//! The requests of one container, within its limits and its namespace's.

use super::policy::{Observed, RESOURCES, amount, is_worth_lowering, round_up};
use crate::{
    apimachinery::resources::Resources,
    snapshot::{Container, LimitRangeItem},
};

pub(super) struct ContainerSize<'a> {
    pub name: &'a str,
    pub is_sidecar: bool,
    pub current: [u64; 2],
    pub limits: [Option<u64>; 2],
    pub recommended: [u64; 2],
    pub observed: Observed,
    /// What has kept a request from where its usage would put it.
    pub reasons: Vec<String>,
}

/// The least and the most that LimitRanges allow as a request beside this limit.
pub(super) fn bounds(ranges: &[&LimitRangeItem], limit: Option<u64>, at: usize) -> (u64, u64) {
    let given = |all: &Resources| all.get(RESOURCES[at]);
    let by_ratio = |range: &LimitRangeItem| {
        let ratio = given(&range.max_limit_request_ratio)?.to_f64();
        Some((limit? as f64 / ratio.max(1.0)).ceil() as u64)
    };
    let least = ranges
        .iter()
        .filter_map(|range| given(&range.min).map(|it| amount(it, at)).max(by_ratio(range)))
        .max();
    let most = ranges.iter().filter_map(|range| Some(amount(given(&range.max)?, at))).min();
    (least.unwrap_or_default(), most.unwrap_or(u64::MAX))
}

impl<'a> ContainerSize<'a> {
    pub fn new(container: &'a Container, observed: Observed, ranges: &[&LimitRangeItem]) -> Self {
        let requests = container.resources.defaulted_requests();
        let current = [0, 1].map(|at| amount(requests.amount(RESOURCES[at]), at));
        let limits = [0, 1].map(|at| {
            container
                .resources
                .limits
                .get(RESOURCES[at])
                .map(|it| amount(it, at))
                .filter(|it| *it > 0)
        });
        let mut reasons = Vec::new();
        let recommended = [0, 1].map(|at| {
            // A pod that is older than its LimitRange has yet to get the default limit.
            let default = ranges
                .iter()
                .find_map(|range| range.default.get(RESOURCES[at]))
                .map(|it| amount(it, at));
            let (current, limit) = (current[at], limits[at].or(default));
            let wanted = observed.wanted(at, current, limit);
            let (least, most) = bounds(ranges, limit, at);
            let least = if least > wanted { round_up(least, at) } else { least };
            let allowed = wanted.max(least).min(most).min(limit.unwrap_or(u64::MAX));
            if wanted != current && allowed != wanted {
                let name = ["CPU", "memory"][at];
                reasons.push(if Some(allowed) == limit && allowed < wanted {
                    format!("at its {name} limit")
                } else {
                    format!("a LimitRange on {name}")
                });
            }
            let is_worth_it = wanted > current && allowed > current
                || wanted < current && is_worth_lowering(current, allowed);
            if is_worth_it { allowed } else { current }
        });
        Self {
            name: &container.name,
            is_sidecar: container.is_sidecar(),
            current,
            limits,
            recommended,
            observed,
            reasons,
        }
    }

    /// Leaves its requests as they are, if there is a reason to.
    pub fn hold(&mut self, reason: Option<String>) {
        if let Some(reason) = reason.filter(|_| self.is_changed()) {
            (self.recommended, self.reasons) = (self.current, vec![reason]);
        }
    }

    pub fn hold_one(&mut self, at: usize, reason: &str) {
        if std::mem::replace(&mut self.recommended[at], self.current[at]) != self.current[at] {
            self.note(reason);
        }
    }

    pub fn note(&mut self, reason: &str) {
        if !self.reasons.iter().any(|known| known == reason) {
            self.reasons.push(reason.into());
        }
    }

    pub fn is_changed(&self) -> bool {
        self.recommended != self.current
    }

    pub fn is_raised(&self) -> bool {
        (0..2).any(|at| self.recommended[at] > self.current[at])
    }
}
