//! What the user tells about a snapshot.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Snapshot, pools::PoolNaming};
use crate::{Error, Result, apimachinery::labels, codes};

/// What a snapshot cannot always tell for itself.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SnapshotOptions {
    /// The node label that names a pool, or several with commas between them. Detected when absent.
    pub pool_label: Option<String>,
    /// Where the cluster autoscaler keeps its ConfigMaps. Detected when absent.
    pub autoscaler_namespace: Option<String>,
    /// The cluster autoscaler's version, such as `1.34`. Read from its image when absent.
    pub autoscaler_version: Option<String>,
    /// More labels that mark a spot node, each as `key` or `key=value`.
    pub spot_labels: Vec<String>,
}

crate::setters!(SnapshotOptions {
    pool_label: text,
    autoscaler_namespace: text,
    autoscaler_version: text,
    spot_labels: texts,
});

impl SnapshotOptions {
    /// Checks the options, and gives them to a snapshot whose lists are sorted.
    pub(super) fn apply(&self, snapshot: &mut Snapshot) -> Result<()> {
        for label in self.pool_label.iter().flat_map(|labels| labels.split(',')) {
            labels::check_key(label).map_err(|reason| {
                Error::input(codes::INVALID_POOL_LABEL, format!("bad pool label: {reason}"))
            })?;
        }
        for text in &self.spot_labels {
            let selector: crate::Selector = text.parse()?;
            for node in &mut snapshot.nodes {
                node.is_marked_spot |= !selector.is_empty() && selector.matches(node.labels());
            }
        }
        snapshot.naming = PoolNaming::new(&snapshot.nodes, self.pool_label.clone());
        snapshot.options = self.clone();
        Ok(())
    }

    /// These options, with those of `other` wherever these say nothing.
    pub(super) fn or(&self, other: Self) -> Self {
        let given = self.clone();
        Self {
            pool_label: given.pool_label.or(other.pool_label),
            autoscaler_namespace: given.autoscaler_namespace.or(other.autoscaler_namespace),
            autoscaler_version: given.autoscaler_version.or(other.autoscaler_version),
            spot_labels: if given.spot_labels.is_empty() {
                other.spot_labels
            } else {
                given.spot_labels
            },
        }
    }
}
