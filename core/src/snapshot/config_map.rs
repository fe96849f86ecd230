//! The autoscaler's two ConfigMaps.

use std::collections::BTreeMap;

use super::{Metadata, lean::lean};

/// The name of the ConfigMap that holds the priorities.
pub const PRIORITIES_NAME: &str = "cluster-autoscaler-priority-expander";
pub(crate) const PRIORITIES_KEY: &str = "priorities";
pub(super) const STATUS_NAME: &str = "cluster-autoscaler-status";
pub(super) const STATUS_KEY: &str = "status";

lean! {
    /// A ConfigMap.
    pub struct ConfigMap {
        metadata: Metadata,
        data: BTreeMap<String, String>,
        immutable: bool,
    }
}

impl ConfigMap {
    pub(crate) fn is_status(&self) -> bool {
        let stamp = self.metadata.annotations.get("cluster-autoscaler.kubernetes.io/last-updated");
        self.metadata.name == STATUS_NAME || stamp.is_some() && self.data.contains_key(STATUS_KEY)
    }

    /// Any other ConfigMap or value could hold secrets. Other keys stay, emptied, for `lint`.
    pub(super) fn without_secrets(mut self) -> Option<Self> {
        let kept = match self.metadata.name.as_str() {
            PRIORITIES_NAME => PRIORITIES_KEY,
            _ if self.is_status() => STATUS_KEY,
            _ => return None,
        };
        self.data.iter_mut().filter(|(key, _)| *key != kept).for_each(|(_, value)| value.clear());
        Some(self)
    }
}
