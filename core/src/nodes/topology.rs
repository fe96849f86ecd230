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

impl TopologyAwarenessRequest {
    /// Asks about an object with these labels or annotations.
    pub fn new(
        attributes: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        Self {
            attributes: attributes
                .into_iter()
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
        }
    }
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

impl NumaZoneRequest {
    /// Asks about the NUMA node with this number.
    pub fn new(id: u32) -> Self {
        Self { id }
    }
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
/// let request = TopologyAwarenessRequest::new([(AWARENESS_ATTRIBUTE, "T")]);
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
/// assert_eq!(numa_zone(&NumaZoneRequest::new(1))?.name, "node1");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn numa_zone(request: &NumaZoneRequest) -> Result<NumaZone> {
    Ok(NumaZone { name: format!("node{}", request.id) })
}
