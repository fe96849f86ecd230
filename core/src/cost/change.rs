//! What removing and adding nodes does to the bill.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Bill, LaterSaving, Rates, monthly};
use crate::{Snapshot, diagnostics::money, snapshot::Node};

/// What all of a cluster's nodes cost before and after a change, in US dollars.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CostChange {
    /// A month of the priced nodes, as they are. Null if no node has a price.
    pub monthly_before: Option<f64>,
    /// A month of the priced nodes, once the change is made. Null if the difference is unknown.
    pub monthly_after: Option<f64>,
    /// Whether a node has no price, and is left out of these amounts.
    pub partial: bool,
    /// Whether every removed and added node is known and has a price, so that the difference is right.
    pub difference_known: bool,
    /// Whether the added nodes are known only by their machine type, so that their number is an estimate.
    pub estimated: bool,
    /// What the change saves after each day on which commitments end.
    pub later_savings: Vec<LaterSaving>,
    /// All of that in a sentence, which says what is unknown.
    pub headline: String,
    /// The date of the oldest rate used.
    pub rates_date: String,
}

/// What a change does to the nodes.
pub(crate) struct NodeChange<'a> {
    pub removed: &'a [&'a Node],
    /// Each sort of new node, with its pool and how many of it there are.
    pub added: Vec<(&'a Node, &'a str, usize)>,
    /// Whether no other nodes are needed.
    pub is_complete: bool,
    pub is_estimate: bool,
}

/// Prices the snapshot's nodes, as they are and after a change.
pub(crate) fn change(snapshot: &Snapshot, rates: &Rates, change: &NodeChange<'_>) -> CostChange {
    let before = Bill::of(snapshot, rates);
    let mut after = before.clone();
    change.removed.iter().for_each(|node| after.remove(node, snapshot.pool_of(node)));
    let unpriced_kept = after.unpriced();
    change.added.iter().for_each(|&(node, pool, count)| after.add(node, Some(pool), count));

    let are_all_priced = before.unpriced() == unpriced_kept && after.unpriced() == unpriced_kept;
    let hourly_before = before.known_hourly();
    let hourly_after = hourly_before.and(after.known_hourly());
    let hourly_after = hourly_after.filter(|_| change.is_complete && are_all_priced);
    let mut cost = CostChange {
        monthly_before: hourly_before.map(monthly),
        monthly_after: hourly_after.map(monthly),
        partial: before.unpriced() + after.unpriced() > 0,
        difference_known: hourly_after.is_some(),
        estimated: change.is_estimate,
        later_savings: hourly_after.map_or(Vec::new(), |_| before.savings_after_expiries(&after)),
        headline: String::new(),
        rates_date: after.rates_date(),
    };
    let adjustments: Vec<_> = after.adjustments().into_iter().map(|(words, _)| words).collect();
    let mut basis = format!("rates of {}", cost.rates_date);
    if !adjustments.is_empty() {
        basis += &format!(", with {}", adjustments.join(", "));
    }
    if after.has_spot() {
        basis += "; spot rates move";
    }
    cost.headline = cost.describe(&basis);
    cost
}

impl CostChange {
    fn describe(&self, basis: &str) -> String {
        let Some(before) = self.monthly_before else {
            return "unknown, as no node has a price".into();
        };
        let at_least = if self.partial { "at least " } else { "" };
        let now = format!("{at_least}{} a month now", money(before));
        let Some(after) = self.monthly_after else {
            return format!("{now}; what it will be is unknown");
        };
        let about = if self.estimated && !self.partial { "an estimated " } else { at_least };
        let later: String = self.later_savings.iter().map(|it| format!(" {it}")).collect();
        let stop = if later.is_empty() { "" } else { "." };
        format!(
            "{now}, {about}{} once the emptied nodes are gone ({basis}){stop}{later}",
            money(after)
        )
    }

    /// For a change whose result turns out to depend on something unknown.
    pub(crate) fn forget_difference(&mut self) {
        self.monthly_after = None;
        self.difference_known = false;
        self.later_savings.clear();
        self.headline = self.describe("");
    }
}
