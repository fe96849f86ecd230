//! Bare priorities, as a ConfigMap that can be applied.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    input::{Input, Origin},
    yaml::{lines::line_break, quoting::double_quoted},
};
use crate::{Result, snapshot::autoscaler::PRIORITIES_NAME};

/// Asks for bare priorities as a manifest.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ManifestRequest {
    /// The priorities.
    pub text: String,
    /// The autoscaler's namespace. `kube-system` when absent.
    pub namespace: Option<String>,
}

impl ManifestRequest {
    /// Asks for `text` as a manifest.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), namespace: None }
    }
}

crate::setters! {
    ManifestRequest {
        namespace: text,
    }
}

/// The ConfigMap that holds some bare priorities, ready for `kubectl apply`, with their comments
/// and line ends. `None` if the text is a manifest or Helm values already.
///
/// ```
/// use poolwright_core::priorities::{ManifestRequest, to_manifest};
/// let manifest = to_manifest(&ManifestRequest::new("10: [.*]\n"))?.unwrap();
/// assert!(manifest.ends_with("data:\n  priorities: |\n    10: [.*]\n"));
/// assert_eq!(to_manifest(&ManifestRequest::new(manifest))?, None);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn to_manifest(request: &ManifestRequest) -> Result<Option<String>> {
    let input = Input::open(None, Some(&request.text), None)?;
    let (Origin::Bare, Some(text)) = (&input.origin, &input.text) else { return Ok(None) };
    let namespace = request.namespace.as_deref().unwrap_or(input.snapshot.autoscaler_namespace());
    let empty = [
        "apiVersion: v1",
        "kind: ConfigMap",
        "metadata:",
        &format!("  name: {PRIORITIES_NAME}"),
        &format!("  namespace: {}", double_quoted(namespace)),
        "",
    ]
    .join(line_break(text, 0));
    Input::open(None, Some(&empty), None)?.file_with(text).map(Some)
}
