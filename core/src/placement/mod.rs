//! The scheduler's hard rules, simulated: where a pod fits, and how emptying a pool would go.

mod budgets;
mod census;
mod fit;
mod forecast;
mod misfit;
mod objections;
mod rules;
mod selector_index;
mod shelves;
mod simulation;

pub(crate) use self::{
    budgets::Budgets,
    forecast::{Departure, forecast},
    misfit::Misfit,
    objections::objection,
    rules::taints::tolerates_cordon,
    simulation::{HostId, PodId, Presence, Simulation},
};
pub use self::{
    fit::{FitReport, FitRequest, FitVerdict, NodeRefusal, fit},
    forecast::{Growth, Move, MoveOutcome},
};
