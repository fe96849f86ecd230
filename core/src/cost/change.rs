//! What removing and adding nodes does to the bill.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Rates, monthly, rates::Quote};
use crate::{Snapshot, diagnostics::money, snapshot::Node};

/// What all of a cluster's nodes cost before and after a change, in US dollars.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CostChange {
    /// A month of the priced nodes, as they are.
    pub monthly_before: f64,
    /// A month of the priced nodes, once the change is made.
    pub monthly_after: f64,
    /// Whether a node has no price, and is left out of these amounts.
    pub partial: bool,
    /// Whether every removed and added node is known and has a price, so that the difference is right.
    pub difference_known: bool,
    /// Whether the added nodes are known only by their machine type, so that their number is an estimate.
    pub estimated: bool,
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
    let existing = |node| (node, snapshot.pool_of(node), 1);
    let before = total(rates, snapshot.nodes.iter().map(existing));
    let removed = total(rates, change.removed.iter().copied().map(existing));
    let added =
        total(rates, change.added.iter().map(|&(node, pool, count)| (node, Some(pool), count)));

    let unpriced_after = before.unpriced - removed.unpriced + added.unpriced;
    let has_total_after = unpriced_after == 0 || before.priced - removed.priced + added.priced > 0;
    let hourly_after = before.quote.hourly - removed.quote.hourly + added.quote.hourly;
    let mut cost = CostChange {
        monthly_before: monthly(before.quote.hourly),
        monthly_after: monthly(hourly_after.max(0.0)),
        partial: before.unpriced + added.unpriced > 0,
        difference_known: change.is_complete
            && has_total_after
            && removed.unpriced + added.unpriced == 0,
        estimated: change.is_estimate,
        headline: String::new(),
        rates_date: rates.date_of(before.quote + added.quote),
    };
    cost.headline = match (before.priced, before.unpriced) {
        (0, 1..) => "unknown, as no node has a price".into(),
        _ => cost.describe(before.has_spot || added.has_spot),
    };
    cost
}

impl CostChange {
    fn describe(&self, has_spot: bool) -> String {
        let at_least = if self.partial { "at least " } else { "" };
        let now = format!("{at_least}{} a month now", money(self.monthly_before));
        if !self.difference_known {
            return format!("{now}; what it will be is unknown");
        }
        let about = if self.estimated && !self.partial { "an estimated " } else { at_least };
        let spot = if has_spot { "; spot rates move" } else { "" };
        format!(
            "{now}, {about}{} once the emptied nodes are gone (rates of {}{spot})",
            money(self.monthly_after),
            self.rates_date
        )
    }

    /// For a change whose result turns out to depend on something unknown.
    pub(crate) fn forget_difference(&mut self) {
        if std::mem::take(&mut self.difference_known) {
            self.headline = self.describe(false);
        }
    }
}

#[derive(Default)]
struct Total<'a> {
    quote: Quote<'a>,
    priced: usize,
    unpriced: usize,
    has_spot: bool,
}

fn total<'a, 'n>(
    rates: &'a Rates,
    nodes: impl Iterator<Item = (&'n Node, Option<&'n str>, usize)>,
) -> Total<'a> {
    let mut total = Total::default();
    for (node, pool, count) in nodes {
        match rates.node(node, pool) {
            Ok(quote) => {
                total.quote = total.quote + quote * count as f64;
                total.priced += count;
                total.has_spot |= node.is_spot();
            }
            Err(_) => total.unpriced += count,
        }
    }
    total
}
