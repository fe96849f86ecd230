//! Gathers the records that are spread over a cluster's objects, by operation.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    intent::OperationKind,
    record::{FORMAT, Record, Records},
    start::Start,
    surge_label,
};
use crate::{
    Finding, Snapshot, Timestamp, codes,
    snapshot::{Kind, Metadata, Pod},
};

/// All that one operation has left in a cluster.
pub(crate) struct RecordedOperation<'a> {
    pub id: &'a str,
    /// What its records have in common, with the latest time of them all.
    pub summary: Record,
    pub objects: Vec<ChangedObject<'a>>,
}

impl RecordedOperation<'_> {
    /// How the cluster stood when its first run began.
    pub fn start(&self) -> Start {
        let first_write = self.objects.iter().map(|object| object.at).min().unwrap_or_default();
        self.summary
            .start
            .clone()
            .unwrap_or_else(|| Start::at(Timestamp::from_unix_seconds(first_write / 1000)))
    }
}

/// An object that holds one of an operation's records.
pub(crate) struct ChangedObject<'a> {
    pub kind: Kind,
    pub metadata: &'a Metadata,
    /// When the record was written, in Unix milliseconds.
    pub at: i64,
    pub is_readable: bool,
}

impl ChangedObject<'_> {
    /// Whether it is a placeholder or part of a surge, which a run that ends does not leave.
    pub fn is_temporary(&self) -> bool {
        !matches!(self.kind, Kind::Node | Kind::ConfigMap | Kind::NodePool)
    }
}

/// The operations that a snapshot holds records of.
pub(crate) struct Recorded<'a> {
    /// The latest first.
    pub operations: Vec<RecordedOperation<'a>>,
    /// One for each operation with a record that cannot be read.
    pub findings: Vec<Finding>,
}

impl<'a> Recorded<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let config_map = snapshot.priority_config_map().map(|it| (Kind::ConfigMap, &it.metadata));
        let nodes = snapshot.nodes.iter().map(|node| (Kind::Node, &node.metadata));
        let is_ours = |pod: &&Pod| pod.is_placeholder() || pod.released_by().is_some();
        let pods = snapshot.pods.iter().filter(is_ours).filter(|pod| !pod.is_terminating());
        let pods = pods.map(|pod| (Kind::Pod, &pod.metadata));
        let scalers =
            snapshot.scalers.iter().map(|it| (Kind::HorizontalPodAutoscaler, &it.metadata));
        let node_pools = snapshot.node_pools.iter().map(|pool| (Kind::NodePool, &pool.metadata));
        let mut by_id = BTreeMap::new();
        let mut findings = BTreeMap::new();
        for (kind, metadata) in
            config_map.into_iter().chain(nodes).chain(pods).chain(scalers).chain(node_pools)
        {
            let records = Records::of(metadata);
            for (id, record) in records.all {
                let object = ChangedObject { kind, metadata, at: record.at, is_readable: true };
                add(&mut by_id, id, record, object);
            }
            for (id, common_fields) in records.unreadable {
                let finding = unreadable_record(id, common_fields.as_ref());
                findings.entry(id).or_insert(finding.on(metadata.describe(kind)));
                if let Some(record) = common_fields {
                    let object =
                        ChangedObject { kind, metadata, at: record.at, is_readable: false };
                    add(&mut by_id, id, record, object);
                }
            }
        }
        for deployment in snapshot.workloads(Kind::Deployment) {
            let Some((id, at)) = surge_label::read(deployment) else { continue };
            let record = Record {
                kind: Some(OperationKind::Migrate),
                command: "migrate --surge".into(),
                at,
                ..Record::default()
            };
            let metadata = &deployment.metadata;
            let object = ChangedObject { kind: Kind::Deployment, metadata, at, is_readable: true };
            add(&mut by_id, id, record, object);
        }
        let mut operations: Vec<_> = by_id.into_values().collect();
        operations.sort_by_key(|operation| Reverse((operation.summary.at, operation.id)));
        Self { operations, findings: findings.into_values().collect() }
    }
}

fn add<'a>(
    by_id: &mut BTreeMap<&'a str, RecordedOperation<'a>>,
    id: &'a str,
    record: Record,
    object: ChangedObject<'a>,
) {
    let first = || RecordedOperation { id, summary: record.clone(), objects: Vec::new() };
    let RecordedOperation { summary, objects, .. } = by_id.entry(id).or_insert_with(first);
    objects.push(object);
    summary.at = summary.at.max(record.at);
    summary.format = summary.format.max(record.format);
    // A later run of it may have had no need of the ConfigMap.
    summary.namespace = summary.namespace.take().or(record.namespace);
    if summary.rules.is_empty() {
        summary.rules = record.rules;
    }
    summary.start = summary.start.take().or(record.start);
}

pub(super) fn unreadable_record(id: &str, common_fields: Option<&Record>) -> Finding {
    let (problem, help) = match common_fields {
        Some(record) if record.format > FORMAT => {
            ("was written by a newer poolwright", "upgrade to undo it".into())
        }
        _ => ("is damaged", format!("revert it by hand, and remove poolwright/undo.{id}")),
    };
    Finding::warning(codes::UNREADABLE_RECORD, format!("the record of operation {id} {problem}"))
        .with_help(help)
}
