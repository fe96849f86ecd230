//! Requests and answers for the core's value types, which Rust callers use directly.

use std::collections::BTreeMap;

use poolwright_core::{Quantity, Result, Selector, Snapshot, snapshot::Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::message::internal;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ParseQuantityRequest {
    /// A quantity, such as `250m` or `1.5Gi`.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SumQuantitiesRequest {
    /// The quantities to add. A leading `-` subtracts one.
    quantities: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompareQuantitiesRequest {
    /// A quantity.
    left: String,
    /// The quantity to compare it with.
    right: String,
}

/// A Kubernetes quantity. JavaScript rounds numbers above 2^53; `canonical` is always exact.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ParsedQuantity {
    /// As the API server would write it.
    canonical: Quantity,
    /// In thousandths, such as millicores, rounded away from zero.
    millis: i64,
    /// In whole units, such as bytes, rounded away from zero.
    units: i64,
}

impl From<Quantity> for ParsedQuantity {
    fn from(quantity: Quantity) -> Self {
        Self { canonical: quantity, millis: quantity.millis(), units: quantity.units() }
    }
}

pub(crate) fn parse_quantity(request: &ParseQuantityRequest) -> Result<ParsedQuantity> {
    request.text.parse::<Quantity>().map(Into::into)
}

pub(crate) fn sum_quantities(request: &SumQuantitiesRequest) -> Result<ParsedQuantity> {
    let add = |sum: Quantity, text: &String| Ok(sum + text.parse()?);
    request.quantities.iter().try_fold(Quantity::default(), add).map(Into::into)
}

pub(crate) fn compare_quantities(request: &CompareQuantitiesRequest) -> Result<i8> {
    Ok(request.left.parse::<Quantity>()?.cmp(&request.right.parse()?) as i8)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MatchSelectorRequest {
    /// A label selector as kubectl takes it, such as `app=web,tier notin (cache)`.
    selector: String,
    /// An object's labels.
    labels: BTreeMap<String, String>,
}

pub(crate) fn matches_selector(request: &MatchSelectorRequest) -> Result<bool> {
    Ok(request.selector.parse::<Selector>()?.matches(&request.labels.iter().collect()))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DumpCommandRequest {
    /// Make it fail on a cluster without Karpenter. Its kinds are dumped wherever they exist.
    karpenter: bool,
}

pub(crate) fn dump_command(request: &DumpCommandRequest) -> Result<String> {
    Ok(Kind::dump_command(request.karpenter))
}

pub(crate) fn dump(snapshot: &Snapshot) -> Result<String> {
    let mut json = Vec::new();
    snapshot.save(&mut json).map_err(internal)?;
    String::from_utf8(json).map_err(internal)
}
