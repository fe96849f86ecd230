//! What an operation has moved, and how those workloads stood before. `docs/reference/formats.md`
//! describes it.
//!
//! A workload is written here before its first pod is touched. So a rerun or a rollback knows which
//! pods are the operation's doing, and no other can stop it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    apimachinery::hash::fingerprint,
    snapshot::{Pod, lean::is_default},
    undo::intent::REBALANCE,
};

const FORMAT: &str = "1";
const WORKLOAD_KEY: &str = "workload.";

/// The name of the ConfigMap that holds an operation's checkpoint, beside the operation log.
pub fn checkpoint_name(id: &str) -> String {
    // Only one pass of `rebalance` is ever unfinished, and a Role can name a ConfigMap that keeps its name.
    let id = if id.starts_with(REBALANCE) { REBALANCE } else { id };
    format!("poolwright-checkpoint-{id}")
}

/// That ConfigMap.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct StoredCheckpoint {
    data: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Checkpoint {
    /// Whether the latest batch's canary has stayed Ready for its soak.
    pub has_soaked: bool,
    /// By names such as `Deployment shop/web`.
    pub workloads: BTreeMap<String, Standing>,
}

/// How a workload stood just before its first pod was moved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Standing {
    pub workload: String,
    /// How many pods it was meant to have.
    pub replicas: usize,
    /// How many of them were missing or not available.
    #[serde(skip_serializing_if = "is_default")]
    pub down: usize,
    /// How many were Ready, but only between crashes.
    #[serde(skip_serializing_if = "is_default")]
    pub crashing: usize,
    /// How many were on the nodes to empty.
    pub to_move: usize,
    /// The hashes of the UIDs of those that ran elsewhere, which are thus no replacements.
    #[serde(skip_serializing_if = "is_default")]
    pub others: Vec<u32>,
}

impl Standing {
    pub fn hash(pod: &Pod) -> u32 {
        fingerprint(&pod.metadata.uid) as u32
    }

    pub fn ran_elsewhere(&self, pod: &Pod) -> bool {
        self.others.contains(&Self::hash(pod))
    }
}

impl Checkpoint {
    /// `None` if it is damaged or in a later format. The records of the operation still tell enough.
    pub fn read(stored: &StoredCheckpoint) -> Option<Self> {
        stored.data.get("format").filter(|format| *format == FORMAT)?;
        let mut workloads = BTreeMap::new();
        for (_, text) in stored.data.iter().filter(|(key, _)| key.starts_with(WORKLOAD_KEY)) {
            let standing: Standing = serde_json::from_str(text).ok()?;
            workloads.insert(standing.workload.clone(), standing);
        }
        let has_soaked = stored.data.get("soaked").is_some_and(|value| value == "true");
        Some(Self { has_soaked, workloads })
    }

    /// The ConfigMap's `data`, with only these workloads. Each has its own key, so adding one to a
    /// large checkpoint takes a small patch.
    pub fn data<'a>(&self, workloads: impl IntoIterator<Item = &'a String>) -> Value {
        let mut data = json!({ "format": FORMAT, "soaked": self.has_soaked.to_string() });
        for standing in workloads.into_iter().filter_map(|name| self.workloads.get(name)) {
            let key = format!("{WORKLOAD_KEY}{:016x}", fingerprint(&standing.workload));
            data[key] = json!(standing).to_string().into();
        }
        data
    }
}
