//! The built-in rate card. `tools/rates/README.md` gives its layout and sources.

use std::{collections::BTreeSet, sync::LazyLock};

use rustc_hash::FxHashMap;

use crate::machine_types::Provider;

pub(super) static CARD: LazyLock<Card> = LazyLock::new(|| Card::read(include_str!("card.txt")));

#[derive(Default)]
pub(super) struct Card {
    /// By their names in lower case.
    types: FxHashMap<&'static str, PricedType>,
    tables: Vec<Table>,
}

struct Table {
    date: &'static str,
    /// Absent from the table of Google's unit rates, which has regions that nobody can use.
    provider: Option<Provider>,
    regions: Vec<&'static str>,
    /// Each item's cells, one a region. Few are ever looked at, so they stay text.
    rows: FxHashMap<&'static str, &'static str>,
}

/// How a machine type is priced.
pub(super) struct PricedType {
    pub series: &'static str,
    /// How many times its series' rate it costs. Zero if that rate says nothing about it.
    pub size: f64,
    /// Only for Compute Engine's types whose unit rates add up to their price.
    pub billed: Option<BilledParts>,
    /// The regions that offer its series and not this type, with spaces between them.
    unlisted: &'static str,
}

pub(super) struct BilledParts {
    pub family: &'static str,
    pub vcpus: f64,
    pub local_ssd_gib: f64,
}

impl Card {
    fn read(text: &'static str) -> Self {
        let mut card = Self::default();
        let mut series = "";
        let mut latest_type = "";
        for (keyword, rest) in text.lines().filter_map(|line| line.split_once(' ')) {
            let (name, cells) = rest.split_once(' ').unwrap_or((rest, ""));
            match (keyword, card.tables.last_mut()) {
                ("series", _) => series = name,
                ("type", _) => {
                    latest_type = name;
                    let mut words = cells.split(' ');
                    let size = number(words.next()).unwrap_or_default();
                    let billed = BilledParts::read(words);
                    card.types.insert(name, PricedType { series, size, billed, unlisted: "" });
                }
                ("unlisted", _) => {
                    card.types.entry(latest_type).and_modify(|known| known.unlisted = rest);
                }
                ("table", _) => {
                    let mut words = cells.split(' ');
                    let provider = words.next().and_then(|word| word.parse().ok());
                    card.tables.push(Table {
                        date: name,
                        provider,
                        regions: words.collect(),
                        rows: FxHashMap::default(),
                    });
                }
                ("rate", Some(table)) => {
                    table.rows.insert(name, cells);
                }
                _ => {}
            }
        }
        card
    }

    pub fn machine_type(&self, name: &str) -> Option<&PricedType> {
        self.types.get(name)
    }

    /// The regions in which a provider's machines have prices, sorted.
    pub fn regions(&self, provider: Provider) -> BTreeSet<&'static str> {
        let tables = self.tables.iter().filter(|table| table.provider == Some(provider));
        tables.flat_map(|table| table.regions.iter().copied()).collect()
    }

    /// Dollars an hour, and the day on which that was the list price.
    pub fn rate(&self, item: &str, region: &str, spot: bool) -> Option<(f64, &'static str)> {
        self.tables.iter().find_map(|table| {
            let cells = table.rows.get(item)?;
            let cell = cells.split(' ').nth(table.regions.iter().position(|r| *r == region)?)?;
            Some((number(cell.split('/').nth(spot.into()))?, table.date))
        })
    }

    pub fn lists(&self, item: &str) -> bool {
        self.tables.iter().any(|table| table.rows.contains_key(item))
    }

    /// The date of its newest rates.
    pub fn date(&self) -> &'static str {
        self.tables.iter().map(|table| table.date).max().unwrap_or_default()
    }
}

impl PricedType {
    pub fn is_unlisted_in(&self, region: &str) -> bool {
        self.unlisted.split(' ').any(|unlisted| unlisted == region)
    }
}

impl BilledParts {
    fn read(mut words: impl Iterator<Item = &'static str>) -> Option<Self> {
        Some(Self {
            family: words.next()?,
            vcpus: number(words.next())?,
            local_ssd_gib: number(words.next())?,
        })
    }
}

fn number(word: Option<&str>) -> Option<f64> {
    word?.parse().ok()
}
