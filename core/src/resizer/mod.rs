//! Sizes a container in proportion to its cluster.
//!
//! A [`ResizePolicy`] says how much the container needs, [`estimate_resources`] works that out for
//! one cluster size, and [`decide_resize`] says whether to write it now.

mod decision;
mod estimate;
pub(crate) mod nanny;
pub(crate) mod pass;
mod policy;
pub(crate) mod target;
mod units;

pub use self::{
    decision::{
        ContainerResources, DecideResizeRequest, ResizeAction, ResizeDecision, ResizeWait,
        ResizerState, decide_resize,
    },
    estimate::{
        EstimateRequest, ResourceAmounts, ResourceEstimate, ResourceRange, estimate_resources,
    },
    nanny::{NannyConfigRequest, apply_nanny_config},
    policy::{Estimator, ResizePolicy, ScalingMode},
    target::ResizeRequest,
};
