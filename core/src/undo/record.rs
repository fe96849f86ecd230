//! The annotation that an operation leaves on each object that it changes.
//! `docs/reference/formats.md` describes it: clusters hold these, so no field may change its
//! meaning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{intent::OperationKind, start::Start};
use crate::{
    Error, ErrorKind, Quantity, Result, codes,
    nodes::taints::TaintUndo,
    priorities::{RuleDiff, TextEdit},
    snapshot::{Metadata, Node, OwnerReference, lean::is_default},
};

const PREFIX: &str = "poolwright/undo.";
pub(super) const FORMAT: u32 = 1;
/// An object's annotations may fill 256 KiB, and are not ours alone.
const MOST_RECORDS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub format: u32,
    /// Absent from the records of release 0.1.0.
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Option<OperationKind>,
    pub command: String,
    /// Unix milliseconds, but later than every record that the writer could see.
    pub at: i64,
    /// What the operation takes away and gives, to tell when another has reversed it.
    #[serde(skip_serializing_if = "is_default")]
    pub lowers: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub raises: Vec<String>,
    /// Where the priority ConfigMap is, if the operation concerns it.
    #[serde(skip_serializing_if = "is_default")]
    pub namespace: Option<String>,
    /// The priority that it gives to pools or takes from them, unless that is the default.
    #[serde(skip_serializing_if = "is_default")]
    pub priority: Option<i64>,
    /// What it planned to do to the rules, to tell what is left if the ConfigMap loses its record.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: RuleDiff,
    #[serde(skip_serializing_if = "is_default")]
    pub cordon: Option<CordonUndo>,
    #[serde(skip_serializing_if = "is_default")]
    pub taints: Vec<TaintUndo>,
    #[serde(skip_serializing_if = "is_default")]
    pub priorities: Vec<TextEdit>,
    /// Whether the ConfigMap, or else only its key, was made for this edit.
    #[serde(skip_serializing_if = "is_default")]
    pub created: Option<Created>,
    /// The annotations that pause the scalers on a node, each with the value that it had before.
    #[serde(skip_serializing_if = "is_default")]
    pub paused: BTreeMap<String, Option<String>>,
    /// Whether the node was given the taint that keeps pods out.
    #[serde(skip_serializing_if = "is_default")]
    pub keeps_out: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub release: Option<ReleaseUndo>,
    /// The bounds that a HorizontalPodAutoscaler had before a surge that scaled its Deployment.
    #[serde(skip_serializing_if = "is_default")]
    pub bounds: Option<BoundsUndo>,
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<LimitUndo>,
    /// How the cluster stood when a migration began.
    #[serde(skip_serializing_if = "is_default")]
    pub start: Option<Start>,
    /// The id of the migration that a rollback takes back.
    #[serde(skip_serializing_if = "is_default")]
    pub rolls_back: Option<String>,
}

impl Record {
    pub fn is_migration(&self) -> bool {
        match self.kind {
            Some(kind) => kind == OperationKind::Migrate,
            None => self.command.starts_with("migrate "),
        }
    }

    /// The same operation's record for an object that it has not changed yet.
    pub fn blank(&self) -> Self {
        Self {
            cordon: None,
            taints: Vec::new(),
            priorities: Vec::new(),
            created: None,
            paused: BTreeMap::new(),
            keeps_out: false,
            release: None,
            bounds: None,
            limit: None,
            ..self.clone()
        }
    }

    /// Whether the operation names this pool, on either side.
    pub fn names(&self, pool: &str) -> bool {
        self.lowers.iter().chain(&self.raises).any(|name| name == pool)
    }
}

/// What tied a released pod to its ReplicaSet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReleaseUndo {
    pub template_hash: String,
    pub owners: Vec<OwnerReference>,
}

/// `spec.minReplicas` and `spec.maxReplicas`, before.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BoundsUndo {
    pub min: i32,
    pub max: i32,
}

/// A NodePool's `spec.limits.cpu`, before and after.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LimitUndo {
    pub was: Option<Quantity>,
    pub set: Option<Quantity>,
}

/// `spec.unschedulable`, before and after.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CordonUndo {
    pub was: bool,
    pub set: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Created {
    ConfigMap,
    Key,
}

/// An object's records by id, and the annotations that have changed since they were read.
pub(crate) struct Records<'a> {
    metadata: &'a Metadata,
    /// Oldest first.
    pub all: Vec<(&'a str, Record)>,
    /// The ids of those that are damaged, or in a later format.
    pub unreadable: Vec<(&'a str, Option<Record>)>,
    changes: Map<String, Value>,
}

impl<'a> Records<'a> {
    pub fn of(metadata: &'a Metadata) -> Self {
        let mut all = Vec::new();
        let mut unreadable = Vec::new();
        for (key, text) in metadata.annotations.iter() {
            let Some(id) = key.strip_prefix(PREFIX) else { continue };
            match serde_json::from_str::<Record>(text) {
                Ok(record) if record.format == FORMAT => all.push((id, record)),
                _ => unreadable.push((id, common_fields(text))),
            }
        }
        all.sort_by_key(|(id, record)| (record.at, *id));
        Self { metadata, all, unreadable, changes: Map::new() }
    }

    pub fn get(&self, id: &str) -> Option<&Record> {
        self.all.iter().find(|(known, _)| *known == id).map(|(_, record)| record)
    }

    /// Whether one of our operations holds this node cordoned.
    pub fn holds_cordon(&self) -> bool {
        self.all.iter().any(|(_, record)| record.cordon.is_some_and(|cordon| cordon.set))
    }

    pub fn put(&mut self, id: &str, record: &Record) {
        self.changes.insert([PREFIX, id].concat(), json!(record).to_string().into());
        if self.get(id).is_none() {
            let excess = (self.all.len() + 1).saturating_sub(MOST_RECORDS);
            let oldest: Vec<_> = self.all.iter().take(excess).map(|(id, _)| *id).collect();
            for id in oldest {
                self.remove(id);
            }
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.changes.insert([PREFIX, id].concat(), Value::Null);
    }

    /// Sets or removes another annotation in the same write.
    pub fn annotate(&mut self, key: &str, value: Option<&str>) {
        self.changes.insert(key.into(), value.into());
    }

    /// `change`, with the records' own changes and a precondition: one write does both, or neither.
    pub fn with(self, mut change: Value) -> Value {
        change["metadata"]["annotations"] = self.changes.into();
        if !self.metadata.resource_version.is_empty() {
            change["metadata"]["resourceVersion"] = self.metadata.resource_version().into();
        }
        change
    }
}

/// The fields that every format keeps, so that an older program can still list the operation.
fn common_fields(text: &str) -> Option<Record> {
    let value: Value = serde_json::from_str(text).ok()?;
    Some(Record {
        format: value["format"].as_u64()?.try_into().ok()?,
        command: value["command"].as_str()?.into(),
        at: value["at"].as_i64()?,
        ..Record::default()
    })
}

/// Whether a node is cordoned only because of our own operations.
pub(crate) fn is_cordoned_by_us(node: &Node) -> bool {
    let records = Records::of(&node.metadata);
    let cordons: Vec<_> = records.all.iter().filter_map(|(_, record)| record.cordon).collect();
    // The latest operations that left it cordoned, back to the one that found it uncordoned.
    let is_our_doing =
        cordons.iter().rev().take_while(|cordon| cordon.set).any(|cordon| !cordon.was);
    node.is_unschedulable() && is_our_doing && !node.is_cordoned_by_another()
}

/// Reads an object as the server gave it.
pub(super) fn read<T: DeserializeOwned>(object: &Value) -> Result<T> {
    T::deserialize(object).map_err(|error| {
        Error::new(
            ErrorKind::Cluster,
            codes::API_ERROR,
            format!("the reply makes no sense: {error}"),
        )
    })
}
