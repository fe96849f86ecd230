//! What `aws ec2 describe-spot-price-history` and `aws pricing get-products` print.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Catalog, without_float_noise};
use crate::Timestamp;

/// The attributes of the product that a node is. Others are other systems, licences or reservations.
const PLAIN_LINUX: [(&str, &str); 5] = [
    ("operatingSystem", "Linux"),
    ("preInstalledSw", "NA"),
    ("capacitystatus", "Used"),
    ("marketoption", "OnDemand"),
    ("tenancy", "Shared"),
];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct SpotPriceChange {
    availability_zone: String,
    instance_type: String,
    product_description: String,
    spot_price: String,
    timestamp: Timestamp,
}

/// The latest price in each zone, by machine type and region.
#[derive(Debug, Default)]
pub(super) struct SpotHistory(BTreeMap<(String, String), BTreeMap<String, (Timestamp, f64)>>);

impl SpotHistory {
    pub fn add(&mut self, change: SpotPriceChange) {
        let Ok(price) = change.spot_price.parse() else { return };
        let region = change.availability_zone.trim_end_matches(|c: char| c.is_ascii_lowercase());
        if change.product_description.starts_with("Linux/UNIX") {
            let zones = self.0.entry((change.instance_type, region.into())).or_default();
            let latest = zones.entry(change.availability_zone).or_insert((change.timestamp, price));
            if change.timestamp > latest.0 {
                *latest = (change.timestamp, price);
            }
        }
    }
}

impl Catalog {
    /// A region's spot rate is the mean of its zones'.
    pub(super) fn add_spot_history(&mut self) {
        for ((name, region), zones) in std::mem::take(&mut self.spot_history.0) {
            let mean = zones.values().map(|(_, price)| price).sum::<f64>() / zones.len() as f64;
            self.add_machine_rate(&name, &region, true, without_float_noise(mean));
            for (time, _) in zones.values() {
                self.note_date(&time.to_string());
            }
        }
    }

    pub(super) fn add_product(&mut self, json: &str) -> serde_json::Result<()> {
        let entry: Value = serde_json::from_str(json)?;
        let attribute = |name: &str| entry["product"]["attributes"][name].as_str();
        if PLAIN_LINUX
            .iter()
            .any(|(name, wanted)| attribute(name).is_some_and(|value| value != *wanted))
        {
            return Ok(());
        }
        let Some(name) = attribute("instanceType") else { return Ok(()) };
        let Some(region) = attribute("regionCode") else {
            return Err(serde::de::Error::custom(format!("{name:?} has no regionCode")));
        };
        self.note_date(entry["publicationDate"].as_str().unwrap_or_default());
        let dimensions =
            values(&entry["terms"]["OnDemand"]).flat_map(|term| values(&term["priceDimensions"]));
        for hourly in dimensions.filter_map(|it| it["pricePerUnit"]["USD"].as_str()?.parse().ok()) {
            self.add_machine_rate(name, region, false, hourly);
        }
        Ok(())
    }
}

fn values(map: &Value) -> impl Iterator<Item = &Value> {
    map.as_object().into_iter().flat_map(|map| map.values())
}
