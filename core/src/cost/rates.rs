//! The rates in force: the user's price files over the built-in card, less a discount.

use std::{
    iter::Sum,
    ops::{Add, Mul},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    card::CARD,
    commitment::Commitment,
    market::Market,
    price_file::{OnDemand, PriceFile},
    rounded,
};
use crate::{Error, Result, codes, snapshot::Node};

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
    /// Leave out Google's sustained-use discount, which invoiced accounts do not get.
    pub no_sustained_use: bool,
}

crate::setters! {
    Pricing {
        prices: texts,
        discount: value(f64),
        no_sustained_use: switch,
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
    pub(super) files: Vec<PriceFile>,
    /// Those of all the files, in their order of precedence.
    pub(super) commitments: Vec<Commitment>,
    pub(super) discount: f64,
    pub(super) no_sustained_use: bool,
}

/// Dollars an hour, and the date of the oldest dated rate that went into them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Quote<'a> {
    pub hourly: f64,
    /// The part of that which is at list prices. The user's own are what they pay already.
    pub at_list: f64,
    /// Whether a price file gave any of it.
    pub is_given: bool,
    pub date: Option<&'a str>,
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
        let name = |at: usize| format!("price file {}", at + 1);
        let read = |(at, text): (usize, &String)| {
            PriceFile::read(text).map_err(|error| error.in_unnamed_file(name(at)))
        };
        let files = pricing.prices.iter().enumerate().map(read).collect::<Result<_>>()?;
        let no_sustained_use = pricing.no_sustained_use;
        let rates = Self { files, commitments: Vec::new(), discount, no_sustained_use };
        let of_machine = |name: &str, market: Market<'_>| Some(rates.machine(name, market)?.hourly);
        let on_demand = OnDemand { of_machine: &of_machine, paid_share: rates.paid_share() };
        let mut commitments = Vec::new();
        for (at, file) in rates.files.iter().enumerate() {
            for row in &file.commitments {
                commitments
                    .push(row.read(&on_demand).map_err(|error| error.in_unnamed_file(name(at)))?);
            }
        }
        commitments.sort_by(|a, b| {
            let (a, b) = (a.precedence(), b.precedence());
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
        });
        Ok(Self { commitments, ..rates })
    }

    /// What a node costs an hour, or `None` if its type, region or spot rate is unknown. Commitments
    /// belong to a whole cluster, so only [`cost`](super::cost) counts them.
    pub fn hourly(&self, node: &Node) -> Option<f64> {
        self.node(node, node.pool(None)).ok().map(|price| rounded(price.hourly()))
    }

    /// What a node of this pool costs an hour, whatever its labels say of its pool.
    pub(crate) fn hourly_in_pool(&self, node: &Node, pool: &str) -> Option<f64> {
        self.node(node, Some(pool)).ok().map(|price| rounded(price.hourly()))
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
            let at_list = if file.is_list { hourly } else { 0.0 };
            Some(
                Quote { hourly, at_list, is_given: true, date: file.date.as_deref() }
                    * self.paid_share(),
            )
        })
    }

    pub(super) fn built_in(&self, item: &str, market: Market<'_>) -> Option<Quote<'_>> {
        let (hourly, date) = CARD.rate(item, market.region, market.spot)?;
        Some(
            Quote { hourly, at_list: hourly, is_given: false, date: Some(date) }
                * self.paid_share(),
        )
    }
}

impl Add for Quote<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let date = self.date.into_iter().chain(other.date).min();
        Self {
            hourly: self.hourly + other.hourly,
            at_list: self.at_list + other.at_list,
            is_given: self.is_given || other.is_given,
            date,
        }
    }
}

impl Mul<f64> for Quote<'_> {
    type Output = Self;

    fn mul(self, count: f64) -> Self {
        Self { hourly: self.hourly * count, at_list: self.at_list * count, ..self }
    }
}

impl Sum for Quote<'_> {
    fn sum<I: Iterator<Item = Self>>(quotes: I) -> Self {
        quotes.fold(Self::default(), Add::add)
    }
}
