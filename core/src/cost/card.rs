//! The built-in rate card. `tools/rates/README.md` gives its layout and sources.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(super) static CARD: LazyLock<Card> = LazyLock::new(|| Card::read(include_str!("card.txt")));

#[derive(Default)]
pub(super) struct Card {
    /// In the card's order: by series, then by size.
    pub types: Vec<MachineType>,
    type_index: FxHashMap<&'static str, usize>,
    tables: Vec<Table>,
}

struct Table {
    date: &'static str,
    regions: Vec<&'static str>,
    /// Each item's cells, one a region. Few are ever looked at, so they stay text.
    rows: FxHashMap<&'static str, &'static str>,
}

pub(super) struct MachineType {
    pub name: &'static str,
    pub series: &'static str,
    /// How many times its series' rate it costs. Zero if that rate says nothing about it.
    pub size: f64,
    /// Known for Compute Engine only.
    pub shape: Option<Shape>,
}

pub(super) struct Shape {
    pub vcpus: f64,
    pub memory_gib: f64,
    /// The model and count of its built-in GPUs.
    pub gpus: Option<(&'static str, f64)>,
    /// Absent where unit rates do not add up to its price.
    pub billed: Option<BilledParts>,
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
        for (keyword, rest) in text.lines().filter_map(|line| line.split_once(' ')) {
            let (name, cells) = rest.split_once(' ').unwrap_or((rest, ""));
            match (keyword, card.tables.last_mut()) {
                ("series", _) => series = name,
                ("type", _) => {
                    card.type_index.insert(name, card.types.len());
                    let mut words = cells.split(' ');
                    let size = number(words.next()).unwrap_or_default();
                    card.types.push(MachineType { name, series, size, shape: Shape::read(words) });
                }
                ("table", _) => {
                    let regions = cells.split(' ').collect();
                    card.tables.push(Table { date: name, regions, rows: FxHashMap::default() });
                }
                ("rate", Some(table)) => {
                    table.rows.insert(name, cells);
                }
                _ => {}
            }
        }
        card
    }

    pub fn machine_type(&self, name: &str) -> Option<&MachineType> {
        self.types.get(*self.type_index.get(name)?)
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

impl Shape {
    fn read(mut words: impl Iterator<Item = &'static str>) -> Option<Self> {
        let vcpus = number(words.next())?;
        let memory_gib = number(words.next())?;
        let gpus = words.next().zip(number(words.next())).filter(|(model, _)| *model != "-");
        let mut billed = || {
            let family = words.next()?;
            let vcpus = number(words.next())?;
            Some(BilledParts { family, vcpus, local_ssd_gib: number(words.next())? })
        };
        Some(Self { vcpus, memory_gib, gpus, billed: billed() })
    }
}

fn number(word: Option<&str>) -> Option<f64> {
    word?.parse().ok()
}
