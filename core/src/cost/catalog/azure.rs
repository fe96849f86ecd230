//! Pages of Azure's Retail Prices API.

use serde::Deserialize;

use super::Catalog;
use crate::{
    Error, Result, codes, cost::card::CARD, diagnostics::nearest, machine_types::Provider,
};

/// No field tells the operating system, or that a product is no ordinary machine. Its name does.
const OTHER_PRODUCTS: [&str; 5] =
    ["Windows", "Cloud Services", "CloudServices", "Dedicated Host", "DedicatedHost"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Meter {
    arm_sku_name: String,
    arm_region_name: String,
    sku_name: String,
    meter_name: String,
    product_name: String,
    service_name: String,
    r#type: String,
    retail_price: f64,
    currency_code: String,
    unit_of_measure: String,
    effective_start_date: String,
}

impl Meter {
    fn is_for_a_linux_machine(&self) -> bool {
        matches!(&*self.service_name, "Virtual Machines" | "")
            && matches!(&*self.r#type, "Consumption" | "")
            && !OTHER_PRODUCTS.iter().any(|word| self.product_name.contains(word))
            && !self.product_name.ends_with(" Win")
            && ![&self.sku_name, &self.meter_name].iter().any(|name| name.contains("Low Priority"))
    }
}

impl Catalog {
    /// Fails if the pages so far have no rate in this region.
    pub fn require_azure_region(&self, region: &str) -> Result<()> {
        let name = region.to_lowercase();
        if self.file.rates.values().any(|regions| regions.contains_key(&name)) {
            return Ok(());
        }
        let help =
            match nearest(&name, CARD.regions(Provider::Azure)).filter(|meant| *meant != name) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "name a region as nodes do, such as uksouth".into(),
            };
        let message = format!("Azure lists no prices for the region {region:?}");
        Err(Error::input(codes::INVALID_ARGUMENT, message).with_help(help))
    }

    pub(super) fn add_meter(&mut self, meter: &Meter) {
        if !meter.is_for_a_linux_machine() {
            return;
        }
        if !matches!(&*meter.currency_code, "USD" | "")
            || !matches!(&*meter.unit_of_measure, "1 Hour" | "")
        {
            self.unreadable.insert(meter.arm_sku_name.clone());
            return;
        }
        self.note_date(&meter.effective_start_date);
        let is_spot = meter.sku_name.ends_with(" Spot");
        self.add_machine_rate(
            &meter.arm_sku_name,
            &meter.arm_region_name,
            is_spot,
            meter.retail_price,
        );
    }
}
