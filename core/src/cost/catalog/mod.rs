//! Google's Cloud Billing Catalog, read into a price file.

mod descriptions;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GIB, HOURS_PER_MONTH, price_file::PriceFile};
use crate::{
    Error, Finding, Result, apimachinery::labels::is_dns_subdomain, codes, diagnostics::some_of,
    parsing::encoding::decode,
};

/// M2 machines cost M1's rates, and this on top.
const M2_PREMIUM: &str = "m2-premium";

/// Asks for a price file made of replies of the Catalog API.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CatalogRequest {
    /// The JSON of each page of `services.skus.list`, for Compute Engine and Kubernetes Engine.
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

/// Turns pages of the Catalog into a price file. SKUs that price something else are passed over.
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a page of SKUs")]
struct Page {
    skus: Option<Vec<Sku>>,
    next_page_token: Option<String>,
    error: Option<serde::de::IgnoredAny>,
}

macro_rules! parts {
    ($(struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct $name { $($field: $type,)* }
    )*};
}

parts! {
    struct Sku { description: String, service_regions: Vec<String>, pricing_info: Vec<Info>, }
    struct Info { effective_time: String, pricing_expression: Expression, }
    struct Expression { usage_unit: String, display_quantity: Option<f64>, tiered_rates: Vec<Tier>, }
    struct Tier { unit_price: Money, }
    struct Money { currency_code: String, units: serde_json::Value, nanos: f64, }
}

/// The rates in the pages so far.
#[derive(Debug, Default)]
pub struct Catalog {
    file: PriceFile,
    /// Items, each with a region and whether for spot, to which SKUs give different prices.
    ambiguous: BTreeSet<(String, String, bool)>,
    /// Descriptions of SKUs that we know, in a unit or currency that we do not.
    unreadable: BTreeSet<String>,
}

impl Catalog {
    /// Takes in a page, and gives the token of the next.
    pub fn read(&mut self, json: &[u8]) -> Result<Option<String>> {
        let invalid = |why: &str| {
            Error::input(
                codes::INVALID_CATALOG,
                format!("this is not a page of the Billing Catalog: {why}"),
            )
        };
        let page: Page = serde_json::from_str(&decode(json)?)
            .map_err(|error| invalid(&error.to_string()).with_source(error))?;
        if page.error.is_some() {
            return Err(invalid("it reports an error"));
        }
        for sku in page.skus.iter().flatten() {
            self.add(sku);
        }
        Ok(page.next_page_token.filter(|token| !token.is_empty()))
    }

    fn add(&mut self, sku: &Sku) {
        let Some((item, is_spot)) = descriptions::item_of(&sku.description) else { return };
        let Some(info) = sku.pricing_info.last() else { return };
        // Lower tiers are free allowances. No tier, or a price of nothing, is no price.
        let Some(Tier { unit_price }) = info.pricing_expression.tiered_rates.last() else { return };
        let Some(hourly) = hourly(&info.pricing_expression, unit_price) else {
            self.unreadable.insert(sku.description.clone());
            return;
        };
        let day =
            info.effective_time.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok());
        self.file.date = self.file.date.take().max(day.map(String::from));
        if hourly == 0.0 {
            return;
        }
        let is_plain = |region: &&String| is_dns_subdomain(region);
        for region in sku.service_regions.iter().filter(is_plain) {
            let prices =
                self.file.rates.entry(item.clone()).or_default().entry(region.clone()).or_default();
            if prices[usize::from(is_spot)].replace(hourly).is_some_and(|other| other != hourly) {
                self.ambiguous.insert((item.clone(), region.clone(), is_spot));
            }
        }
    }

    /// The price file. One with no rates is an error, so that it never replaces a good one.
    pub fn finish(mut self, as_yaml: bool) -> Result<PriceList> {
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

    /// Adds the M2 premium to M1's on-demand rates.
    fn derive_m2_rates(&mut self) {
        for resource in ["vcpu", "memory_gib"] {
            let [premium, m1, m2] =
                [M2_PREMIUM, "m1", "m2"].map(|family| format!("family/{family}/{resource}"));
            let mut regions = self.file.rates.remove(&premium).unwrap_or_default();
            for (region, prices) in &mut regions {
                let base = self.file.rates.get(&m1).and_then(|regions| regions.get(region)?[0]);
                *prices = [
                    base.zip(prices[0]).map(|(base, premium)| without_float_noise(base + premium)),
                    None,
                ];
            }
            self.file.rates.insert(m2, regions);
        }
    }
}

/// Dollars an hour for a whole vCPU, GiB or GPU.
fn hourly(expression: &Expression, price: &Money) -> Option<f64> {
    let units = match &price.units {
        serde_json::Value::String(text) => text.parse().ok()?,
        other => other.as_f64().unwrap_or(0.0),
    };
    let per_hour = match expression.usage_unit.as_str() {
        "h" | "GiBy.h" => 1.0,
        "GBy.h" => GIB / 1e9,
        "GiBy.mo" => 1.0 / HOURS_PER_MONTH,
        _ => return None,
    };
    // Autopilot's CPUs are priced by the thousandth, and shown by the thousand.
    let whole = expression.display_quantity.filter(|quantity| *quantity > 0.0).unwrap_or(1.0);
    let hourly = without_float_noise((units + price.nanos / 1e9) * whole * per_hour);
    (matches!(&*price.currency_code, "USD" | "") && (0.0..1e6).contains(&hourly)).then_some(hourly)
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
        "# List prices in US dollars from the Google Cloud Billing Catalog.\n{mark}version: 1\n{date}{header}\n"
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
