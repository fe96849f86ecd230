//! A snapshot written as a Kubernetes `List`.

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use serde::{Deserialize, Serialize, Serializer, ser::SerializeSeq};

use super::{DescribedPool, Kind, Snapshot, SnapshotOptions, UsageHistory};
use crate::Timestamp;

pub(super) const FORMAT: u32 = 1;

/// What a saved snapshot adds to the `List`, under the key `poolwright`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Header {
    pub format: u32,
    pub taken_at: Option<Timestamp>,
    /// Names rather than `Kind`s, so that a release can add one without a new format.
    pub complete: BTreeSet<String>,
    #[serde(skip_serializing_if = "super::lean::is_default")]
    pub has_only_some_pods: bool,
    /// They are no Kubernetes objects, and so have no place among the items.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub described_pools: Vec<DescribedPool>,
    /// The options that it was read with. Those that it is read with again come first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool_label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaler_namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaler_version: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spot_labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageHistory>,
}

impl Snapshot {
    /// Writes the snapshot as JSON with one object a line, which suits `grep` and `diff`.
    pub fn save(&self, out: impl Write) -> io::Result<()> {
        let mut json = serde_json::Serializer::with_formatter(out, LinePerItem { depth: 0 });
        self.serialize(&mut json)?;
        writeln!(json.into_inner())
    }
}

struct LinePerItem {
    depth: usize,
}

impl serde_json::ser::Formatter for LinePerItem {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(if self.depth == 2 { b"\n{" } else { b"{" })
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"}")
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct List<'a> {
            api_version: &'a str,
            kind: &'a str,
            poolwright: Header,
            items: Items<'a>,
        }
        let complete = self.complete.iter().map(Kind::to_string).collect();
        let SnapshotOptions { pool_label, autoscaler_namespace, autoscaler_version, spot_labels } =
            self.options.clone();
        let poolwright = Header {
            format: FORMAT,
            taken_at: self.taken_at,
            complete,
            has_only_some_pods: self.has_only_some_pods,
            described_pools: self.described_pools.clone(),
            pool_label,
            autoscaler_namespace,
            autoscaler_version,
            spot_labels,
            usage: self.usage.clone(),
        };
        List { api_version: "v1", kind: "List", poolwright, items: Items(self) }
            .serialize(serializer)
    }
}

struct Items<'a>(&'a Snapshot);

impl Serialize for Items<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let snapshot = self.0;
        let mut items = serializer.serialize_seq(None)?;
        append(&mut items, Kind::Node, &snapshot.nodes)?;
        append(&mut items, Kind::Namespace, &snapshot.namespaces)?;
        append(&mut items, Kind::ConfigMap, &snapshot.config_maps)?;
        append(&mut items, Kind::PodDisruptionBudget, &snapshot.budgets)?;
        for (kind, workloads) in &snapshot.workloads {
            append(&mut items, *kind, workloads)?;
        }
        append(&mut items, Kind::CronJob, &snapshot.cron_jobs)?;
        append(&mut items, Kind::HorizontalPodAutoscaler, &snapshot.scalers)?;
        append(&mut items, Kind::VerticalPodAutoscaler, &snapshot.vertical_scalers)?;
        append(&mut items, Kind::LimitRange, &snapshot.limit_ranges)?;
        append(&mut items, Kind::PersistentVolume, &snapshot.volumes)?;
        append(&mut items, Kind::PersistentVolumeClaim, &snapshot.claims)?;
        append(&mut items, Kind::StorageClass, &snapshot.storage_classes)?;
        append(&mut items, Kind::CSINode, &snapshot.csi_nodes)?;
        append(&mut items, Kind::CSIDriver, &snapshot.csi_drivers)?;
        append(&mut items, Kind::Service, &snapshot.services)?;
        for (kind, configurations) in &snapshot.webhooks {
            append(&mut items, *kind, configurations)?;
        }
        append(&mut items, Kind::APIService, &snapshot.api_services)?;
        append(&mut items, Kind::NodePool, &snapshot.node_pools)?;
        append(&mut items, Kind::NodeClaim, &snapshot.node_claims)?;
        for (kind, groups) in &snapshot.machine_groups {
            append(&mut items, *kind, groups)?;
        }
        append(&mut items, Kind::Pod, &snapshot.pods)?;
        append(&mut items, Kind::PodMetrics, &snapshot.pod_metrics)?;
        items.end()
    }
}

fn append<S: SerializeSeq, T: Serialize>(
    items: &mut S,
    kind: Kind,
    objects: &[T],
) -> Result<(), S::Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Item<'a, T> {
        api_version: &'a str,
        kind: Kind,
        #[serde(flatten)]
        object: &'a T,
    }
    let api_version = kind.api_version();
    objects
        .iter()
        .try_for_each(|object| items.serialize_element(&Item { api_version, kind, object }))
}
