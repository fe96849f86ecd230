//! What one process of controllers runs, and which of several such processes leads.

pub(crate) mod config;
mod cost_manager;
pub(crate) mod evictions;
pub(crate) mod lease;
pub(crate) mod rebalancer;
mod schedule;

pub use self::{
    config::{
        AnnotatorConfig, ControllersConfig, LeaderElectionConfig, ParseConfigRequest,
        parse_controllers_config,
    },
    cost_manager::parse_cost_manager_config,
    evictions::EvictionWebhookConfig,
};
pub use crate::migration::rebalance::RebalanceConfig;
