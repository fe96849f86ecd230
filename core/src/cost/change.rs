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
    let total = |nodes: &mut dyn Iterator<Item = (&Node, usize)>| {
        let (mut sum, mut is_whole) = (Quote::default(), true);
        for (node, count) in nodes.filter(|(_, count)| *count > 0) {
            match rates.node(node, snapshot.pool_of(node)) {
                Ok(quote) => sum = sum + quote * count as f64,
                Err(_) => is_whole = false,
            }
        }
        (sum, is_whole)
    };
    let (before, knows_all) = total(&mut snapshot.nodes.iter().map(|node| (node, 1)));
    let (saved, knows_removed) = total(&mut removed.iter().map(|node| (*node, 1)));
    let (spent, knows_added) = total(&mut added.iter().copied());
    CostChange {
        monthly_before: monthly(before.hourly),
        monthly_after: monthly((before.hourly - saved.hourly + spent.hourly).max(0.0)),
        partial: !(knows_all && knows_added),
        difference_known: knows_removed && knows_added,
        rates_date: rates.date_of(before + spent),
    }
}
