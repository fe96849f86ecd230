//! The rates in force: the user's price files over the built-in card, less a discount.

use std::{
    collections::BTreeSet,
    iter::Sum,
    ops::{Add, Mul},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{card::CARD, market::Market, price_file::PriceFile, rounded};
use crate::{Error, Finding, Result, Snapshot, codes, diagnostics::nearest, snapshot::Node};

/// Where prices come from, beyond the built-in list rates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pricing {
    /// The text of price files, each CSV or YAML. For one item, a later file wins over an earlier
    /// one, and any file over the built-in rates.
    pub prices: Vec<String>,
    /// A percentage to take off every rate, from 0 to below 100.
    pub discount: f64,
}

crate::setters! {
    Pricing {
        prices: texts,
        discount: value(f64),
    }
}

/// Prices nodes.
///
/// ```
/// use poolwright_core::{Snapshot, cost::{Pricing, Rates}};
/// let snapshot: Snapshot = "kind: Node
/// metadata: {name: a, labels: {node.kubernetes.io/instance-type: rack-server}}".parse()?;
/// assert_eq!(Rates::new(&Pricing::default())?.hourly(&snapshot.nodes()[0]), None);
///
/// let pricing = Pricing::default().prices(["item,hourly\nrack-server,0.80"]).discount(25.0);
/// assert_eq!(Rates::new(&pricing)?.hourly(&snapshot.nodes()[0]), Some(0.6));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rates {
    files: Vec<PriceFile>,
    discount: f64,
}

/// Dollars an hour, and the date of the oldest dated rate that went into them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Quote<'a> {
    pub hourly: f64,
    date: Option<&'a str>,
}

impl Rates {
    /// Reads the price files. A bad one's error names its row and column.
    pub fn new(pricing: &Pricing) -> Result<Self> {
        let discount = pricing.discount;
        if !(0.0..100.0).contains(&discount) {
            return Err(Error::input(
                codes::INVALID_DISCOUNT,
                format!("cannot take {discount}% off"),
            )
            .with_help("give a percentage from 0 to below 100, such as 15"));
        }
        let read = |(text, number): (&String, usize)| {
            PriceFile::read(text).map_err(|error| error.in_file(format!("price file {number}")))
        };
        let files = pricing.prices.iter().zip(1..).map(read).collect::<Result<_>>()?;
        Ok(Self { files, discount })
    }

    /// What a node costs an hour, or `None` if its type, region or spot rate is unknown.
    pub fn hourly(&self, node: &Node) -> Option<f64> {
        self.node(node, node.pool(None)).ok().map(|quote| rounded(quote.hourly))
    }

    /// [`Self::hourly`] for each node, and the date of the oldest rate used. `pool/NAME` prices go
    /// by the snapshot's own pool label.
    pub(crate) fn hourly_of_all(&self, snapshot: &Snapshot) -> (Vec<Option<f64>>, String) {
        let quote = |node| self.node(node, snapshot.pool_of(node)).ok();
        let quotes: Vec<_> = snapshot.nodes.iter().map(quote).collect();
        let total = quotes.iter().flatten().copied().sum();
        (
            quotes.iter().map(|quote| quote.map(|it| rounded(it.hourly))).collect(),
            self.date_of(total),
        )
    }

    /// What a node of this pool costs an hour, whatever its labels say of its pool.
    pub(crate) fn hourly_in_pool(&self, node: &Node, pool: &str) -> Option<f64> {
        self.node(node, Some(pool)).ok().map(|quote| rounded(quote.hourly))
    }

    /// Sentences that give the dates of these nodes' rates.
    pub(crate) fn notes<'n>(
        &self,
        nodes: impl Iterator<Item = (&'n Node, Option<&'n str>)>,
    ) -> Vec<String> {
        let priced =
            nodes.filter_map(|(node, pool)| Some((node.is_spot(), self.node(node, pool).ok()?)));
        let priced: Vec<_> = priced.collect();
        let mut notes = Vec::new();
        if !priced.is_empty() {
            let date = self.date_of(priced.iter().map(|(_, quote)| *quote).sum());
            notes.push(format!(
                "Amounts are in US dollars, at the rates of {date}, without disks or network."
            ));
        }
        let spot: Quote<'_> =
            priced.iter().filter(|(is_spot, _)| *is_spot).map(|(_, quote)| *quote).sum();
        notes.extend(spot.date.map(super::spot_rates_move));
        notes
    }

    /// The date of the newest rates, as `2026-07-30`. Reports give that of the oldest they used.
    fn date(&self) -> &str {
        self.files.iter().filter_map(|file| file.date.as_deref()).fold(CARD.date(), Ord::max)
    }

    pub(super) fn date_of(&self, total: Quote<'_>) -> String {
        total.date.unwrap_or(self.date()).into()
    }

    /// The share of the list price that is paid.
    pub(super) fn paid_share(&self) -> f64 {
        1.0 - self.discount / 100.0
    }

    pub(super) fn rate(&self, item: &str, market: Market<'_>) -> Option<Quote<'_>> {
        self.given(item, market).or_else(|| self.built_in(item, market))
    }

    /// The rate that the price files give.
    pub(super) fn given(&self, item: &str, market: Market<'_>) -> Option<Quote<'_>> {
        self.files.iter().rev().find_map(|file| {
            let hourly = file.rate(item, market)?;
            Some(Quote { hourly, date: file.date.as_deref() } * self.paid_share())
        })
    }

    /// Warns of each price for a pool that was probably meant to apply, and does not.
    pub(super) fn unused(&self, snapshot: &Snapshot) -> Vec<Finding> {
        let items: BTreeSet<_> = self.files.iter().flat_map(|file| file.rates.keys()).collect();
        let pools = snapshot.pool_names();
        let has_no_price = |pool: &&str| !items.contains(&format!("pool/{}", pool.to_lowercase()));
        let mut findings = Vec::new();
        for item in &items {
            let Some(name) = item.strip_prefix("pool/") else { continue };
            if let Some(pool) = pools.iter().find(|pool| pool.eq_ignore_ascii_case(name)) {
                findings.extend(self.uncovered_market(snapshot, pool, item));
            } else if let Some(nearest) = nearest(name, pools.iter().copied().filter(has_no_price))
            {
                let finding =
                    Finding::warning(codes::PRICE_UNUSED, format!("{item} names no pool"));
                findings.push(finding.with_help(format!("did you mean {nearest}?")));
            }
        }
        findings
    }

    /// Warns if a node of `pool` is in a market for which `item` has no rate.
    fn uncovered_market(&self, snapshot: &Snapshot, pool: &str, item: &str) -> Option<Finding> {
        let mut markets = snapshot.nodes_of(pool).ok()?.into_iter().map(Node::market);
        let message =
            markets.find(|market| self.given(item, *market).is_none())?.missing_rate(item);
        let help = "spot nodes take spot_hourly or spot_monthly; an empty region means every one";
        Some(
            Finding::warning(codes::PRICE_UNUSED, format!("your prices have {message}"))
                .with_help(help),
        )
    }

    pub(super) fn built_in(&self, item: &str, market: Market<'_>) -> Option<Quote<'_>> {
        let (hourly, date) = CARD.rate(item, market.region, market.spot)?;
        Some(Quote { hourly, date: Some(date) } * self.paid_share())
    }
}

impl Add for Quote<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let date = self.date.into_iter().chain(other.date).min();
        Self { hourly: self.hourly + other.hourly, date }
    }
}

impl Mul<f64> for Quote<'_> {
    type Output = Self;

    fn mul(self, count: f64) -> Self {
        Self { hourly: self.hourly * count, ..self }
    }
}

impl Sum for Quote<'_> {
    fn sum<I: Iterator<Item = Self>>(quotes: I) -> Self {
        quotes.fold(Self::default(), Add::add)
    }
}
