//! The answer of [`optimize`](super::optimize).

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Finding, Text,
    cost::LaterSaving,
    rightsize::{ContainerRecommendation, RequestEdit},
    what_if::Scenario,
};

/// The cheapest pools that were found. Amounts are US dollars a month, for the pools that were
/// asked about. Those that begin with `monthly` are for machines alone.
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
    /// Today's cost less the proposed one. Null if a node that goes has no price, or the dump has
    /// only some of the pods.
    pub monthly_saving: Option<f64>,
    /// The saving after each day on which commitments expire.
    pub later_savings: Vec<LaterSaving>,
    /// What commitments add to the rates of today's pools. Negative if they lower the bill.
    pub commitments_before: f64,
    /// The same with the proposed pools.
    pub commitments_after: f64,
    /// About what the boot disks and the attached local SSDs of today's nodes cost.
    pub disks_monthly_before: f64,
    /// The same with the proposed pools.
    pub disks_monthly_after: f64,
    /// The nodes that stay and have no price. They are in no amount.
    pub unpriced_nodes: Vec<String>,
    /// False if today's pools are within 5% of the proposed ones. There are then no steps.
    pub worth_moving: bool,
    /// How much more would be saved with Arm machines allowed.
    pub arm_monthly_saving: f64,
    /// How much more would be saved with `spot`.
    pub spot_monthly_saving: f64,
    /// False if those two are zero only because there are too many pods to solve for them too.
    pub further_savings_known: bool,
    /// The verdict, in a sentence.
    pub headline: String,
    /// Why it is cheaper, and what else would save money.
    pub summary: Vec<String>,
    /// What the answer assumes.
    pub notes: Vec<Text>,
    /// Today's pools, with one entry for each machine type that a pool has.
    pub current_pools: Vec<PoolSummary>,
    /// The proposed pools: new ones, and those of today that stay or are only resized.
    pub pools: Vec<PoolSummary>,
    /// Their nodes, with a place for every pod that moves.
    pub nodes: Vec<ProposedNode>,
    /// Today's nodes that stay, with all their pods, because one of those cannot be placed or
    /// the node is paid for in any case.
    pub kept_nodes: Vec<String>,
    /// Those nodes, by pool and machine type.
    pub kept_pools: Vec<PoolSummary>,
    /// With `rightsize`, the edits of requests that the proposal rests on. They come before all other steps.
    pub edits: Vec<RequestEdit>,
    /// With `rightsize`, what each container should request.
    pub containers: Vec<ContainerRecommendation>,
    /// How the cluster fares in each scenario of `survive`: with the proposed pools or, if those
    /// are not worth moving to, with today's. Their amounts are for all its nodes.
    pub scenarios: Vec<Scenario>,
    /// The commands to run first, which describe the old pools and check the zones.
    pub prepare: Vec<String>,
    /// For each new pool, the command, resource or manifest that creates it. Words in capitals are to be filled in.
    pub create: Vec<String>,
    /// The commands that then move the pods.
    pub migrate: Vec<String>,
    /// The commands that then remove the old pools, or set the minimums of those that stay.
    pub finish: Vec<String>,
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
    /// Whether it has to be created.
    pub is_new: bool,
    /// How many nodes it has.
    pub nodes: usize,
    /// The fewest nodes that its autoscaler may leave it. Null if that is unknown.
    pub min_nodes: Option<usize>,
    /// The most that it may have. Null if that is unknown, or it has no limit.
    pub max_nodes: Option<usize>,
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
    /// Its name or, for a new node, a name to tell it by.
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
