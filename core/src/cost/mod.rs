//! What nodes cost today, and what their pods would cost on GKE Autopilot.
//!
//! Amounts are US dollars. What has no known rate is named in the answer and left out of its
//! totals, never counted as free.

mod allocation;
mod autopilot;
mod bill;
mod card;
pub(crate) mod catalog;
mod change;
mod commitment;
mod gke_context;
mod machine;
mod machines;
mod market;
mod price_file;
mod rates;
mod regions;
mod report;
mod unused;
mod usage;
mod used;
mod weights;

pub use self::{
    autopilot::{
        AutopilotPod, AutopilotReport, AutopilotRequest, AutopilotTotal, ComputeClass, autopilot,
    },
    bill::LaterSaving,
    catalog::{CatalogRequest, PriceList, parse_catalog},
    change::CostChange,
    gke_context::{GkeContext, GkeContextRequest, parse_gke_context},
    machines::{Machine, MachineList, MachinesRequest, NodeResources, machines},
    rates::{Pricing, Rates},
    report::{CostGrouping, CostReport, CostRequest, CostRow, NodeCost, PoolCost, cost},
};
pub(crate) use self::{
    bill::{Account, Bill},
    change::{NodeChange, change},
    regions::provider_of,
    report::{autopilot_nodes, unpriced_finding},
};
pub use crate::machine_types::Provider;

/// The hours in a month, as the clouds count them.
pub const HOURS_PER_MONTH: f64 = 730.0;

const GIB: f64 = (1 << 30) as f64;

/// Rounds to billionths, which hides the noise of adding floats, and never gives `-0`.
fn rounded(amount: f64) -> f64 {
    (amount * 1e9).round() / 1e9 + 0.0
}

pub(crate) fn monthly(hourly: f64) -> f64 {
    (hourly * HOURS_PER_MONTH * 1e6).round() / 1e6 + 0.0
}

pub(crate) fn spot_rates_move(date: &str) -> String {
    format!("Spot rates are those of {date}, and move from day to day.")
}
