//! Pages of Google's Cloud Billing Catalog.

use serde::Deserialize;

use super::{
    Catalog,
    descriptions::{self, M2_PREMIUM},
    without_float_noise,
};
use crate::cost::{GIB, HOURS_PER_MONTH};

macro_rules! parts {
    ($(struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $($field: $type,)* }
    )*};
}

parts! {
    struct Sku { description: String, service_regions: Vec<String>, pricing_info: Vec<Info>, }
    struct Info { effective_time: String, pricing_expression: Expression, }
    struct Expression { usage_unit: String, display_quantity: Option<f64>, tiered_rates: Vec<Tier>, }
    struct Tier { unit_price: Money, }
    struct Money { currency_code: String, units: serde_json::Value, nanos: f64, }
}

impl Catalog {
    pub(super) fn add_sku(&mut self, sku: &Sku) {
        let Some((item, is_spot)) = descriptions::item_of(&sku.description) else { return };
        let Some(info) = sku.pricing_info.last() else { return };
        // Lower tiers are free allowances.
        let Some(Tier { unit_price }) = info.pricing_expression.tiered_rates.last() else { return };
        let Some(hourly) = hourly(&info.pricing_expression, unit_price) else {
            self.unreadable.insert(sku.description.clone());
            return;
        };
        self.note_date(&info.effective_time);
        for region in &sku.service_regions {
            self.add_rate(&item, region, is_spot, hourly);
        }
    }

    /// Adds the M2 premium to M1's on-demand rates.
    pub(super) fn derive_m2_rates(&mut self) {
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
