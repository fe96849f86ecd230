//! The topology conventions of crane's scheduler and agent.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;

/// The attribute that asks for NUMA-aware placement.
pub const AWARENESS_ATTRIBUTE: &str = "topology.crane.io/topology-awareness";

/// Asks whether an object wants NUMA-aware placement.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TopologyAwarenessRequest {
    /// The object's labels or annotations.
    pub attributes: BTreeMap<String, String>,
}

/// Whether an object wants NUMA-aware placement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TopologyAwareness {
    /// Null if the attribute is absent or is not one of Go's spellings of a boolean.
    pub aware: Option<bool>,
}

/// Asks for the name of a NUMA node's zone.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NumaZoneRequest {
    /// The NUMA node's number.
    pub id: u32,
}

/// A zone of a `NodeResourceTopology`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NumaZone {
    /// Such as `node0`.
    pub name: String,
}

/// Reads [`AWARENESS_ATTRIBUTE`].
///
/// ```
/// use poolwright_core::topology::*;
/// let mut request = TopologyAwarenessRequest::default();
/// request.attributes.insert(AWARENESS_ATTRIBUTE.into(), "T".into());
/// assert_eq!(topology_awareness(&request)?.aware, Some(true));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn topology_awareness(request: &TopologyAwarenessRequest) -> Result<TopologyAwareness> {
    let aware = match request.attributes.get(AWARENESS_ATTRIBUTE).map(String::as_str) {
        Some("1" | "t" | "T" | "TRUE" | "true" | "True") => Some(true),
        Some("0" | "f" | "F" | "FALSE" | "false" | "False") => Some(false),
        _ => None,
    };
    Ok(TopologyAwareness { aware })
}

/// Names a NUMA node's zone.
///
/// ```
/// use poolwright_core::topology::{NumaZoneRequest, numa_zone};
/// let mut request = NumaZoneRequest::default();
/// request.id = 1;
/// assert_eq!(numa_zone(&request)?.name, "node1");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn numa_zone(request: &NumaZoneRequest) -> Result<NumaZone> {
    Ok(NumaZone { name: format!("node{}", request.id) })
}
