//! The answer of [`optimize`](super::optimize).

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Finding;

/// The cheapest pools that were found. Amounts are US dollars a month, for the pools that were asked about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Optimization {
    /// What they cost today. Null if one of their nodes has no price.
    pub monthly_before: Option<f64>,
    /// What the proposed pools cost, with those of `kept_nodes` that have a price.
    pub monthly_after: f64,
    /// What no answer with these machine types and this headroom can cost less than, even with fractions of nodes.
    pub monthly_lower_bound: f64,
    /// How far `monthly_after` is above that, as a share of it.
    pub gap: f64,
    /// Today's cost less the proposed one. Null if either is unknown.
    pub monthly_saving: Option<f64>,
    /// False if today's pools are within 5% of the proposed ones. `create` and `migrate` are then empty.
    pub worth_moving: bool,
    /// About how much more Arm machines would save, for the pods that select no architecture.
    pub arm_monthly_saving: f64,
    /// About how much more spot machines would save, for the pods that can stand them.
    pub spot_monthly_saving: f64,
    /// The verdict, in a sentence.
    pub headline: String,
    /// Why it is cheaper, how near the bound it is, and what else would save money.
    pub summary: Vec<String>,
    /// What the answer assumes.
    pub notes: Vec<String>,
    /// Today's pools, with one entry for each machine type that a pool has.
    pub current_pools: Vec<PoolSummary>,
    /// The proposed pools.
    pub pools: Vec<PoolSummary>,
    /// Their nodes, with a place for every pod that moves.
    pub nodes: Vec<ProposedNode>,
    /// Today's nodes that stay, with all their pods, because one of those cannot be placed.
    pub kept_nodes: Vec<String>,
    /// For each proposed pool, the command, resource or manifest that creates it. Words in capitals are to be filled in.
    pub create: Vec<String>,
    /// The commands that then move the pods.
    pub migrate: Vec<String>,
    /// The pods that stay or need a change, and what is unknown.
    pub findings: Vec<Finding>,
}

/// A pool of one machine type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolSummary {
    /// Its name.
    pub name: String,
    /// Its machine type. Empty if today's nodes do not tell theirs.
    pub machine_type: String,
    /// Whether its machines are spot ones.
    pub spot: bool,
    /// How many nodes it has.
    pub nodes: usize,
    /// What they cost. Null if they have no price.
    pub monthly: Option<f64>,
    /// The zones of its nodes.
    pub zones: Vec<String>,
    /// The labels that a proposed pool has to be given.
    pub labels: BTreeMap<String, String>,
    /// The taints that it has to be given, each as `key=value:Effect`.
    pub taints: Vec<String>,
    /// The pools that its pods come from.
    pub replaces: Vec<String>,
}

/// One node of a proposed pool.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ProposedNode {
    /// A name to tell it by.
    pub name: String,
    /// Its pool.
    pub pool: String,
    /// Its machine type.
    pub machine_type: String,
    /// Its zone.
    pub zone: Option<String>,
    /// The pods that it would hold besides its daemons, as `namespace/name`.
    pub pods: Vec<String>,
}
