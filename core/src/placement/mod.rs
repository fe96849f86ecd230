//! The scheduler's hard rules, simulated: where a pod fits, and how emptying a pool would go.

mod budgets;
mod candidate;
mod consent;
mod daemons;
mod dependencies;
mod fit;
mod fit_error;
mod forecast;
mod node_bucket;
mod node_pool_offers;
mod offer;
mod offer_range;
mod preemption;
mod presence;
mod profile;
mod rule;
mod rules;
mod selector_index;
mod shortlist;
mod simulation;
pub(crate) mod spot;
mod waiver;

pub(crate) use self::{
    budgets::Budgets,
    candidate::Candidate,
    consent::{Consent, objections},
    daemons::Daemons,
    dependencies::depended_on,
    fit_error::{FitError, Reason},
    forecast::{
        Expectation, Forecast, ForecastRequest, Forecaster, Layout, Luck, Obstacle, Outage,
        ProtectedUnhealthy, Replacements, Rescheduled, Rescheduler, Reshaping, Site, Stage,
        findings::Findings, forecast,
    },
    node_pool_offers::Offers,
    offer::Offer,
    presence::{NodeId, PodId, Presence},
    profile::{Amounts, PodVolumes},
    rules::{
        host_ports,
        node_affinity::{HOSTNAME, NodeRequirements},
        pod_affinity::TOO_FAR,
        pod_query::{hard_constraints, minds_zones_of_others},
        resources::{INSUFFICIENT, TOO_MANY_PODS},
        taints::{CORDON, tolerates_cordon, tolerates_key},
    },
    selector_index::SelectorIndex,
    simulation::Simulation,
};
pub use self::{
    fit::{FitReport, FitRequest, FitVerdict, NodeRefusal, fit},
    forecast::{Growth, Move, MoveOutcome},
    waiver::Waiver,
};
