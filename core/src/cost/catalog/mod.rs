//! The clouds' price lists, read into a price file.

mod aws;
mod azure;
mod descriptions;
mod google;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::price_file::{LIST_MARK, PriceFile};
use crate::{
    Error, Finding, Result, apimachinery::labels::is_dns_subdomain, codes, diagnostics::some_of,
    parsing::encoding::decode,
};

/// Asks for a price file made of pages of the clouds' price lists.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CatalogRequest {
    /// The JSON of each page: of Google's `services.skus.list`, of Azure's Retail Prices API, of
    /// `aws ec2 describe-spot-price-history`, or of `aws pricing get-products`.
    pub pages: Vec<String>,
    /// Write YAML in place of CSV.
    pub yaml: bool,
}

impl CatalogRequest {
    /// Asks for a price file made of these pages.
    pub fn new(pages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { pages: pages.into_iter().map(Into::into).collect(), yaml: false }
    }
}

crate::setters! {
    CatalogRequest {
        yaml: switch,
    }
}

/// A price file.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriceList {
    /// Its text, for `--prices` or `pricing.prices`.
    pub text: String,
    /// How many rates it holds.
    pub rates: usize,
    /// The day on which the newest of them took effect.
    pub date: Option<String>,
    /// The rates that were left out, and why.
    pub findings: Vec<Finding>,
}

/// Turns pages of price lists into a price file. What prices something else is passed over.
///
/// ```
/// use poolwright_core::cost::{CatalogRequest, parse_catalog};
/// let page = r#"{"skus": [{
///     "description": "Nvidia L4 GPU running in Americas",
///     "serviceRegions": ["us-central1"],
///     "pricingInfo": [{"pricingExpression":
///         {"usageUnit": "h", "tieredRates": [{"unitPrice": {"nanos": 560000000}}]}}]
/// }]}"#;
/// let list = parse_catalog(&CatalogRequest::new([page]))?;
/// assert!(list.text.contains("gpu/nvidia-l4,us-central1,0.56,"));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn parse_catalog(request: &CatalogRequest) -> Result<PriceList> {
    let mut catalog = Catalog::default();
    for (page, number) in request.pages.iter().zip(1..) {
        catalog.read(page.as_bytes()).map_err(|error| error.about(format!("page {number}")))?;
    }
    catalog.finish(request.yaml)
}

/// A page of any of the lists. Each has its own keys.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", expecting = "a page of prices")]
struct Page {
    #[serde(rename = "skus")]
    skus: Option<Vec<google::Sku>>,
    #[serde(rename = "Items")]
    meters: Option<Vec<azure::Meter>>,
    spot_price_history: Option<Vec<aws::SpotPriceChange>>,
    price_list: Option<Vec<String>>,
    #[serde(rename = "nextPageToken", alias = "NextPageLink")]
    next_page_token: Option<String>,
    #[serde(alias = "error")]
    error: Option<serde::de::IgnoredAny>,
}

/// The rates in the pages so far.
#[derive(Debug, Default)]
pub struct Catalog {
    file: PriceFile,
    /// Items, each with a region and whether for spot, to which SKUs give different prices.
    ambiguous: BTreeSet<(String, String, bool)>,
    /// Descriptions of SKUs that we know, in a unit or currency that we do not.
    unreadable: BTreeSet<String>,
    spot_history: aws::SpotHistory,
}

impl Catalog {
    /// Takes in a page of any of the lists, and gives what leads to the next: Google's token, or Azure's URL.
    pub fn read(&mut self, json: &[u8]) -> Result<Option<String>> {
        let invalid = |why: &str| {
            Error::input(
                codes::INVALID_CATALOG,
                format!("this is not a page of a price list: {why}"),
            )
        };
        let page: Page = serde_json::from_str(&decode(json)?)
            .map_err(|error| invalid(&error.to_string()).with_source(error))?;
        if page.error.is_some() {
            return Err(invalid("it reports an error"));
        }
        for sku in page.skus.iter().flatten() {
            self.add_sku(sku);
        }
        for meter in page.meters.iter().flatten() {
            self.add_meter(meter);
        }
        for change in page.spot_price_history.into_iter().flatten() {
            self.spot_history.add(change);
        }
        for product in page.price_list.iter().flatten() {
            self.add_product(product)
                .map_err(|error| invalid(&format!("in PriceList, {error}")))?;
        }
        Ok(page.next_page_token.filter(|token| !token.is_empty()))
    }

    /// A price of nothing is no price, and a name that no file could hold is no name.
    fn add_rate(&mut self, item: &str, region: &str, is_spot: bool, hourly: f64) {
        let is_plain = item.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        if !(hourly > 0.0 && hourly < 1e6 && is_plain && is_dns_subdomain(region)) {
            return;
        }
        let prices =
            self.file.rates.entry(item.into()).or_default().entry(region.into()).or_default();
        if prices[usize::from(is_spot)].replace(hourly).is_some_and(|other| other != hourly) {
            self.ambiguous.insert((item.into(), region.into(), is_spot));
        }
    }

    fn add_machine_rate(&mut self, name: &str, region: &str, is_spot: bool, hourly: f64) {
        if !name.is_empty() && !name.contains('/') {
            self.add_rate(&format!("machine/{}", name.to_lowercase()), region, is_spot, hourly);
        }
    }

    fn note_date(&mut self, time: &str) {
        let day = time.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok());
        self.file.date = self.file.date.take().max(day.map(String::from));
    }

    /// The price file. One with no rates is an error, so that it never replaces a good one.
    pub fn finish(mut self, as_yaml: bool) -> Result<PriceList> {
        self.add_spot_history();
        self.drop_ambiguous_rates();
        self.derive_m2_rates();
        let rows = self.file.usable_rows();
        let rates = rows.values().map(|prices| prices.iter().flatten().count()).sum();
        if rates == 0 {
            return Err(Error::input(
                codes::INVALID_CATALOG,
                "the catalog holds no rate that poolwright knows",
            ));
        }
        let ambiguous: Vec<_> =
            self.ambiguous.iter().map(|(item, region, _)| format!("{item} in {region}")).collect();
        let left_out = [
            (ambiguous, "several SKUs give different prices"),
            (Vec::from_iter(self.unreadable.clone()), "the unit or the currency is unknown"),
        ];
        let findings = left_out.iter().filter(|(names, _)| !names.is_empty());
        let findings = findings.map(|(names, why)| {
            Finding::warning(codes::RATE_LEFT_OUT, format!("{why} for {}", some_of(names)))
        });
        let date = self.file.date.clone();
        Ok(PriceList {
            text: write(&rows, date.as_deref(), as_yaml),
            rates,
            date,
            findings: findings.collect(),
        })
    }

    fn drop_ambiguous_rates(&mut self) {
        for (item, region, is_spot) in &self.ambiguous {
            let prices = self.file.rates.get_mut(item).and_then(|regions| regions.get_mut(region));
            if let Some(prices) = prices {
                prices[usize::from(*is_spot)] = None;
            }
        }
    }
}

fn without_float_noise(amount: f64) -> f64 {
    (amount * 1e12).round() / 1e12
}

type Rows<'a> = BTreeMap<(&'a str, &'a str), [Option<f64>; 2]>;

impl PriceFile {
    /// Its rates, without a vCPU rate that has no memory rate beside it, or the other way round.
    fn usable_rows(&self) -> Rows<'_> {
        let mut rows = Rows::new();
        for (item, regions) in &self.rates {
            for (region, prices) in regions {
                let keep = |spot: bool| {
                    prices[usize::from(spot)].filter(|_| self.has_partner(item, region, spot))
                };
                let prices = [keep(false), keep(true)];
                if prices != [None, None] {
                    rows.insert((item.as_str(), region.as_str()), prices);
                }
            }
        }
        rows
    }
}

fn write(rows: &Rows<'_>, date: Option<&str>, as_yaml: bool) -> String {
    let (mark, header) =
        if as_yaml { ("", "prices:") } else { ("# ", "item,region,hourly,spot_hourly") };
    let date = date.map(|date| format!("{mark}date: {date}\n")).unwrap_or_default();
    let mut text = format!(
        "{LIST_MARK} in US dollars from the clouds' own lists.\n{mark}version: 1\n{date}{header}\n"
    );
    for ((item, region), prices) in rows {
        let cell = |price: Option<f64>, label: &str| {
            price.map(|price| format!("{label}{price}")).unwrap_or_default()
        };
        let [hourly, spot_hourly] = *prices;
        text += &if as_yaml {
            let hourly = cell(hourly, ", hourly: ");
            let spot_hourly = cell(spot_hourly, ", spot_hourly: ");
            format!("- {{item: {item}, region: {region}{hourly}{spot_hourly}}}\n")
        } else {
            format!("{item},{region},{},{}\n", cell(hourly, ""), cell(spot_hourly, ""))
        };
    }
    text
}
