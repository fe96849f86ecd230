//! The name that gcloud gives a kubeconfig context.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, codes};

/// Asks what a context's name says.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GkeContextRequest {
    /// Such as `gke_shop_us-central1-a_prod`.
    pub name: String,
}

impl GkeContextRequest {
    /// Asks about the context with this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

/// Where a GKE cluster is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct GkeContext {
    /// The project's id.
    pub project: String,
    /// A zone or a region.
    pub location: String,
    /// That region, or the zone's.
    pub region: String,
    /// The cluster's name.
    pub cluster: String,
}

/// Reads `gke_PROJECT_LOCATION_CLUSTER`. Nothing else in poolwright needs a context named so.
///
/// ```
/// use poolwright_core::cost::{GkeContextRequest, parse_gke_context};
/// let request = GkeContextRequest::new("gke_shop_us-central1-a_prod");
/// assert_eq!(parse_gke_context(&request)?.region, "us-central1");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn parse_gke_context(request: &GkeContextRequest) -> Result<GkeContext> {
    match request.name.split('_').collect::<Vec<_>>()[..] {
        ["gke", project, location, cluster] if ![project, location, cluster].contains(&"") => {
            let region = location.rsplit_once('-').filter(|(_, zone)| zone.len() == 1);
            let region = region.map_or(location, |(region, _)| region).into();
            Ok(GkeContext {
                project: project.into(),
                location: location.into(),
                region,
                cluster: cluster.into(),
            })
        }
        _ => Err(Error::input(
            codes::INVALID_NAME,
            format!("gcloud would not name a context {:?}", request.name),
        )
        .with_help("its names are gke_PROJECT_LOCATION_CLUSTER")),
    }
}
