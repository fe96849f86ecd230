//! The rates in force: the user's price files over the built-in card, less a discount.

use std::{
    collections::BTreeSet,
    ops::{Add, Mul},
};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{card::CARD, price_file::PriceFile, tidy};
use crate::{Error, Finding, Result, Snapshot, codes, diagnostics::nearest, snapshot::Node};

/// Where prices come from, beyond the built-in list rates.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pricing {
    /// The text of price files, each CSV or YAML. For one item, a later file wins over an earlier
    /// one, and any file over the built-in rates.
    pub prices: Vec<String>,
    /// A percentage to take off every rate, from 0 to below 100.
    pub discount: f64,
}

/// Prices nodes.
///
/// ```
/// use poolwright_core::{Snapshot, cost::{Pricing, Rates}};
/// let snapshot: Snapshot = "kind: Node
/// metadata: {name: a, labels: {node.kubernetes.io/instance-type: rack-server}}".parse()?;
/// let mut pricing = Pricing::default();
/// assert_eq!(Rates::new(&pricing)?.hourly(&snapshot.nodes()[0]), None);
///
/// pricing.prices.push("item,hourly\nrack-server,0.80".into());
/// pricing.discount = 25.0;
/// assert_eq!(Rates::new(&pricing)?.hourly(&snapshot.nodes()[0]), Some(0.6));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rates {
    files: Vec<PriceFile>,
    discount: f64,
}

/// Where and how something is bought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Market<'a> {
    /// Empty if unknown.
    pub region: &'a str,
    pub spot: bool,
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
        self.node(node, node.pool(None)).ok().map(|quote| tidy(quote.hourly))
    }

    /// [`Self::hourly`] for each node, and the date of the oldest rate used. `pool/NAME` prices go
    /// by the snapshot's own pool label.
    pub(crate) fn hourly_of_all(&self, snapshot: &Snapshot) -> (Vec<Option<f64>>, String) {
        let quote = |node| self.node(node, snapshot.pool_of(node)).ok();
        let quotes: Vec<_> = snapshot.nodes.iter().map(quote).collect();
        let total = quotes.iter().flatten().fold(Quote::default(), |sum, quote| sum + *quote);
        (quotes.iter().map(|quote| quote.map(|it| tidy(it.hourly))).collect(), self.date_of(total))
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

    /// Prices for a pool that are near misses: in its name, or in its nodes' region or market.
    pub(super) fn unused(&self, snapshot: &Snapshot) -> Vec<Finding> {
        let items = self.files.iter().flat_map(|file| file.rates.keys());
        let (named, pools): (BTreeSet<_>, _) = (items.collect(), snapshot.pool_names());
        let miss = |item: &String| {
            let name = item.strip_prefix("pool/")?;
            let Some(pool) = pools.iter().find(|pool| pool.eq_ignore_ascii_case(name)) else {
                let is_free =
                    |pool: &&str| !named.contains(&format!("pool/{}", pool.to_lowercase()));
                let nearest = nearest(name, pools.iter().copied().filter(is_free))?;
                return Some((format!("{item} names no pool"), format!("did you mean {nearest}?")));
            };
            let mut markets = snapshot.nodes_of(pool).ok()?.into_iter().map(Node::market);
            let message = markets.find(|market| self.given(item, *market).is_none())?.lacks(item);
            let help =
                "spot nodes take spot_hourly or spot_monthly; an empty region means every one";
            Some((format!("your prices have {message}"), help.into()))
        };
        let warn = |(message, help): (String, String)| {
            Finding::warning(codes::PRICE_UNUSED, message).with_help(help)
        };
        named.iter().copied().filter_map(miss).map(warn).collect()
    }

    pub(super) fn built_in(&self, item: &str, market: Market<'_>) -> Option<Quote<'_>> {
        let (hourly, date) = CARD.rate(item, market.region, market.spot)?;
        Some(Quote { hourly, date: Some(date) } * self.paid_share())
    }
}

impl Market<'_> {
    /// Says why `what` has no price.
    pub fn lacks(self, what: &str) -> String {
        let rate = if self.spot { "spot rate" } else { "rate" };
        match self.region {
            "" => format!("no {rate} for {what} without a region label"),
            region => format!("no {rate} for {what} in {region}"),
        }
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
