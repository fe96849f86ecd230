//! The scheduler's hard rules, simulated: where a pod fits, and how emptying a pool would go.

mod budgets;
mod candidate;
mod consent;
mod fit;
mod fit_error;
mod forecast;
mod node_bucket;
mod presence;
mod rules;
mod selector_index;
mod simulation;

pub(crate) use self::{
    budgets::Budgets,
    candidate::Candidate,
    consent::{Consent, objections},
    fit_error::FitError,
    forecast::{Expectation, Forecast, ForecastRequest, ProtectedUnhealthy, forecast},
    presence::{NodeId, PodId, Presence},
    rules::{
        host_ports,
        node_affinity::{HOSTNAME, NodeRequirements},
        pod_query::hard_constraints,
        taints::{CORDON, tolerates_cordon},
        volumes::PodVolumes,
    },
    simulation::Simulation,
};
pub use self::{
    fit::{FitReport, FitRequest, FitVerdict, NodeRefusal, fit},
    forecast::{Growth, Move, MoveOutcome},
};
