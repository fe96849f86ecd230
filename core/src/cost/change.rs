//! What removing and adding nodes does to the bill.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Rates, monthly, rates::Quote};
use crate::{Snapshot, snapshot::Node};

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
    /// The date of the oldest rate used.
    pub rates_date: String,
}

/// Prices the snapshot's nodes, and then the same without `removed` and with so many more like
/// each of `added`.
pub(crate) fn change(
    snapshot: &Snapshot,
    rates: &Rates,
    removed: &[&Node],
    added: &[(&Node, usize)],
) -> CostChange {
    let before = total(snapshot, rates, snapshot.nodes.iter().map(|node| (node, 1)));
    let removed = total(snapshot, rates, removed.iter().map(|node| (*node, 1)));
    let added = total(snapshot, rates, added.iter().copied());
    let hourly_after = before.quote.hourly - removed.quote.hourly + added.quote.hourly;
    CostChange {
        monthly_before: monthly(before.quote.hourly),
        monthly_after: monthly(hourly_after.max(0.0)),
        partial: before.is_partial || added.is_partial,
        difference_known: !removed.is_partial && !added.is_partial,
        rates_date: rates.date_of(before.quote + added.quote),
    }
}

#[derive(Default)]
struct Total<'a> {
    quote: Quote<'a>,
    /// Whether a node was left out because it has no price.
    is_partial: bool,
}

fn total<'a, 'n>(
    snapshot: &Snapshot,
    rates: &'a Rates,
    counted_nodes: impl Iterator<Item = (&'n Node, usize)>,
) -> Total<'a> {
    let mut total = Total::default();
    for (node, count) in counted_nodes.filter(|(_, count)| *count > 0) {
        match rates.node(node, snapshot.pool_of(node)) {
            Ok(quote) => total.quote = total.quote + quote * count as f64,
            Err(_) => total.is_partial = true,
        }
    }
    total
}
