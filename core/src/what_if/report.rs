//! The answer of [`what_if`](super::what_if).

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Finding, Text};

/// How a cluster fares in some scenarios. Amounts are US dollars a month, for all its priced nodes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WhatIfReport {
    /// Whether it survives them all.
    pub survives: bool,
    /// What the nodes cost today. Null if none has a price.
    pub monthly_before: Option<f64>,
    /// One for each zone if each is to be lost in turn, and otherwise one.
    pub scenarios: Vec<Scenario>,
    /// The verdict, in a sentence.
    pub headline: String,
    /// What the answer assumes.
    pub notes: Vec<Text>,
    /// What could not be checked.
    pub findings: Vec<Finding>,
}

/// How a cluster stands once the scheduler and the autoscalers have done what they can.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Scenario {
    /// What happens, such as `hpa-max,lose-zone=us-east-1a`.
    pub name: String,
    /// Whether none of its findings is an error.
    pub survives: bool,
    /// Whether it would survive if the scheduler took the pods in the best order. The rest then
    /// tells of a bad one.
    pub depends_on_order: bool,
    /// The workloads that stay down: they have no pod left, or are StatefulSets without a majority.
    pub down: Vec<String>,
    /// The workloads that are down in the moment of the loss, whether or not they come back.
    pub down_at_once: Vec<String>,
    /// The workloads of which some pod finds no node.
    pub pending: Vec<String>,
    /// The nodes that are lost.
    pub nodes_lost: Vec<String>,
    /// How many nodes are added, within the pools' bounds.
    pub nodes_added: usize,
    /// The same for each pool that grows.
    pub growth: BTreeMap<String, usize>,
    /// How many more nodes each pool would add, if its maximum allowed it.
    pub beyond_maximum: BTreeMap<String, u32>,
    /// What the nodes cost then, without the lost ones. Null if a lost or added node has no price.
    pub monthly_after: Option<f64>,
    /// Why each workload is down or Pending, with the narrowest fix.
    pub findings: Vec<Finding>,
}
