//! Price files. CSV and YAML are both read into rows of cells, and checked here.

mod amount;
mod column;
mod commitment;
mod csv;
mod date;
mod item;
mod yaml;

use std::collections::BTreeMap;

pub(super) use self::commitment::OnDemand;
use self::{
    amount::Notation,
    column::Column,
    commitment::{CommitmentRow, is_commitment},
};
use super::{HOURS_PER_MONTH, market::Market};
use crate::{Error, Result, codes, parsing::mistakes::pasted};

const VERSION: &str = "1";
/// Starts a file whose rates are the clouds' list prices. Files that users keep have it.
pub(super) const LIST_MARK: &str = "# List prices";
const MAX_BYTES: usize = 16 << 20;
const EXAMPLE: &str = "a price file is CSV with a header such as `item,region,hourly,spot_hourly`, \
    or YAML with a list `prices` of maps with those keys";

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct PriceFile {
    pub date: Option<String>,
    /// Whether automatic discounts still come off its rates.
    pub is_list: bool,
    pub commitments: Vec<CommitmentRow>,
    /// Dollars an hour by item, then by region (empty for any), on demand and then spot.
    pub rates: BTreeMap<String, BTreeMap<String, [Option<f64>; 2]>>,
}

/// A value as it was written, and where.
#[derive(Clone, Debug, PartialEq)]
struct Cell {
    text: String,
    line: usize,
    /// The field's number in CSV, and the character's in YAML.
    column: usize,
}

/// A file's content, before any of it is checked.
#[derive(Default)]
struct Sheet {
    version: Option<Cell>,
    date: Option<Cell>,
    /// Each row's cells that are not empty.
    rows: Vec<Vec<(Column, Cell)>>,
    has_semicolons: bool,
}

impl PriceFile {
    pub fn read(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|error| pasted(text).unwrap_or(error))
    }

    fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::input(codes::INPUT_TOO_LARGE, "is larger than 16 MiB"));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let sheet = if yaml::is_yaml(&text) { yaml::read(&text) } else { csv::read(&text) }?;
        if let Some(version) = sheet.version.as_ref().filter(|version| version.text != VERSION) {
            let message = format!("format version {:?} is not known", version.text);
            return Err(version.error(message).with_help("upgrade poolwright, or write version 1"));
        }
        let mut file = Self {
            date: sheet.date.as_ref().map(|cell| date::read(cell, "date")).transpose()?,
            is_list: text.trim_start_matches('"').starts_with(LIST_MARK),
            ..Self::default()
        };
        let cells = sheet.rows.iter().flatten().filter(|(column, _)| column.is_amount());
        let notation = Notation::of(cells.map(|(_, cell)| &*cell.text), sheet.has_semicolons);
        let mut added = Vec::new();
        for row in &sheet.rows {
            added.extend(file.add(row, notation)?);
        }
        if added.is_empty() && file.commitments.is_empty() {
            return Err(invalid("there are no prices in it").with_help(EXAMPLE));
        }
        for (cell, item, region) in added {
            if let Some(partner) = file.missing_partner(&item, &region) {
                return Err(cell
                    .error(format!("{item} prices nothing without {partner}"))
                    .with_help("add that row, with the same region and columns; 0 is allowed"));
            }
        }
        Ok(file)
    }

    pub fn rate(&self, item: &str, market: Market<'_>) -> Option<f64> {
        let regions = self.rates.get(item)?;
        [market.region, ""]
            .iter()
            .find_map(|region| regions.get(*region)?[usize::from(market.spot)])
    }

    /// False for one of a pair of unit rates, if the file lacks the other.
    pub fn has_partner(&self, item: &str, region: &str, spot: bool) -> bool {
        item::partner(item)
            .is_none_or(|partner| self.rate(&partner, Market { region, spot }).is_some())
    }

    fn missing_partner(&self, item: &str, region: &str) -> Option<String> {
        let lacks = |spot| {
            self.rate(item, Market { region, spot }).is_some()
                && !self.has_partner(item, region, spot)
        };
        if lacks(false) || lacks(true) { item::partner(item) } else { None }
    }

    /// Gives the row's item cell, item and region, unless the row is empty or a commitment.
    fn add<'a>(
        &mut self,
        row: &'a [(Column, Cell)],
        notation: Notation,
    ) -> Result<Option<(&'a Cell, String, String)>> {
        let Some((_, first)) = row.iter().find(|(column, _)| !column.is_term()) else {
            return Ok(None);
        };
        let named = cell_in(row, Column::Item).ok_or_else(|| {
            first.error("item: this row has none").with_help("name a machine type, or pool/NAME")
        })?;
        if let Some(other) =
            cell_in(row, Column::Currency).filter(|c| !c.text.eq_ignore_ascii_case("usd"))
        {
            return Err(other
                .error(format!("currency: {:?} is not USD", other.text))
                .with_help(amount::DOLLARS_ONLY));
        }
        if is_commitment(named) {
            let (item, cells) = (named.clone(), row.to_vec());
            self.commitments.push(CommitmentRow { item, cells, notation });
            return Ok(None);
        }
        let item = item::read(named)?;
        let prices = [
            hourly_price(row, Column::Hourly, Column::Monthly, notation)?,
            hourly_price(row, Column::SpotHourly, Column::SpotMonthly, notation)?,
        ];
        if prices == [None, None] {
            return Err(named
                .error(format!("hourly: {} has no price", named.text))
                .with_help("give hourly, monthly or spot_hourly, or remove the row"));
        }
        let region = region_in(row);
        let known = self.rates.entry(item.clone()).or_default().entry(region.clone()).or_default();
        for (known, price) in known.iter_mut().zip(prices) {
            if known.zip(price).is_some_and(|(known, price)| known != price) {
                return Err(named
                    .error(format!("item: an earlier row gives {} another price", named.text))
                    .with_help("remove one of the two, or give each its own region"));
            }
            *known = known.or(price);
        }
        Ok(Some((named, item, region)))
    }
}

fn cell_in(row: &[(Column, Cell)], wanted: Column) -> Option<&Cell> {
    row.iter().find(|(column, _)| *column == wanted).map(|(_, cell)| cell)
}

/// In lower case, and empty for every region.
fn region_in(row: &[(Column, Cell)]) -> String {
    let region = cell_in(row, Column::Region).map(|cell| cell.text.to_lowercase());
    region.filter(|r| !matches!(&**r, "*" | "any" | "all" | "global" | "-")).unwrap_or_default()
}

/// The row's price by the hour or, failing that, its price by the month as one by the hour.
fn hourly_price(
    row: &[(Column, Cell)],
    by_hour: Column,
    by_month: Column,
    notation: Notation,
) -> Result<Option<f64>> {
    let amount = |column| cell_in(row, column).map_or(Ok(None), |cell| notation.read(cell, column));
    let monthly = amount(by_month)?;
    Ok(amount(by_hour)?.or(monthly.map(|amount| amount / HOURS_PER_MONTH)))
}

impl Cell {
    fn error(&self, message: impl Into<String>) -> Error {
        invalid(message).at(self.line, self.column)
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::input(codes::INVALID_PRICES, message)
}
