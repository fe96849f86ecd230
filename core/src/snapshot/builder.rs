//! Gathers objects from any number of sources into one snapshot.

use std::{
    hash::Hash,
    io::{self},
};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_path_to_error::Track;

use super::{
    ConfigMap, DescribedPool, Kind, MachineGroup, Metadata, Object, Pod, PodSpec, Snapshot,
    SnapshotOptions, Workload,
    origins::Origins,
    save::{FORMAT, Header},
};
use crate::{
    Error, Labels, Result, Timestamp, codes, parsing::json::without_rust_types,
    snapshot::autoscaler::Autoscaler,
};

/// Of the text of one object, which is held in memory whole.
pub(super) const MAX_OBJECT_BYTES: usize = 64 << 20;
/// In one object. Each takes far more room in memory than in a file.
pub(super) const MAX_VALUES: usize = 1_000_000;
/// In the dumps of one snapshot. Kubernetes supports 150,000 pods, and a small gzip can hold far more.
pub(super) const MAX_OBJECTS: usize = 1_000_000;

/// Gathers objects into a [`Snapshot`]. Of two objects with one name, the later wins.
///
/// ```
/// use poolwright_core::snapshot::{SnapshotBuilder, SnapshotOptions};
/// let mut builder = SnapshotBuilder::default();
/// builder.read(&br#"{"kind": "NodeList", "items": [{"metadata": {"name": "a"}}]}"#[..])?;
/// builder.read(&b"kind: Node\nmetadata: {name: b}"[..])?;
/// assert_eq!(builder.finish(&SnapshotOptions::default())?.nodes().len(), 2);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct SnapshotBuilder {
    pub(super) snapshot: Snapshot,
    pub(super) origins: Origins,
    /// Where objects that name no namespace go, if not to `default`.
    pub(super) default_namespace: Option<compact_str::CompactString>,
    /// How many have been taken in from dumps.
    pub(super) objects: usize,
    // Replicas repeat these, so each distinct one is stored once.
    specs: FxHashSet<std::sync::Arc<PodSpec>>,
    labels: FxHashSet<Labels>,
}

impl SnapshotBuilder {
    /// Adds objects held as `k8s-openapi` types.
    #[cfg(feature = "k8s-openapi")]
    pub fn add<K: k8s_openapi::Resource + serde::Serialize>(&mut self, object: &K) -> Result<()> {
        let value =
            serde_json::to_value(object).map_err(|error| invalid_object(K::KIND, &error))?;
        Kind::find(K::API_VERSION, K::KIND).map_or(Ok(()), |kind| self.add_value(kind, value))
    }

    /// Declares that every object of `kind` has been read. If there were none, the cluster has none.
    pub fn mark_complete(&mut self, kind: Kind) {
        self.snapshot.complete.insert(kind);
    }

    /// Drops every object of `kind`, as when its listing has to start again.
    pub fn forget(&mut self, kind: Kind) {
        let snapshot = &mut self.snapshot;
        match kind {
            Kind::Node => snapshot.nodes.clear(),
            Kind::Pod => snapshot.pods.clear(),
            Kind::Namespace => snapshot.namespaces.clear(),
            Kind::ConfigMap => snapshot.config_maps.clear(),
            Kind::PodDisruptionBudget => snapshot.budgets.clear(),
            Kind::HorizontalPodAutoscaler => snapshot.scalers.clear(),
            Kind::VerticalPodAutoscaler => snapshot.vertical_scalers.clear(),
            Kind::LimitRange => snapshot.limit_ranges.clear(),
            Kind::PersistentVolume => snapshot.volumes.clear(),
            Kind::PersistentVolumeClaim => snapshot.claims.clear(),
            Kind::PodMetrics => snapshot.pod_metrics.clear(),
            Kind::CronJob => snapshot.cron_jobs.clear(),
            Kind::StorageClass => snapshot.storage_classes.clear(),
            Kind::CSINode => snapshot.csi_nodes.clear(),
            Kind::CSIDriver => snapshot.csi_drivers.clear(),
            Kind::Service => snapshot.services.clear(),
            Kind::APIService => snapshot.api_services.clear(),
            Kind::ValidatingWebhookConfiguration | Kind::MutatingWebhookConfiguration => {
                drop(snapshot.webhooks.remove(&kind))
            }
            Kind::NodePool => snapshot.node_pools.clear(),
            Kind::NodeClaim => snapshot.node_claims.clear(),
            Kind::MachineDeployment | Kind::MachineSet => {
                drop(snapshot.machine_groups.remove(&kind))
            }
            workload => drop(snapshot.workloads.remove(&workload)),
        }
        snapshot.seen.remove(&kind);
    }

    /// Records when the objects were read.
    pub fn set_time(&mut self, time: Timestamp) {
        self.snapshot.taken_at = Some(time);
    }

    /// Where the autoscaler keeps its status, going by the Deployments read so far: the namespace,
    /// which its priorities share, and the ConfigMap's name.
    #[doc(hidden)]
    pub fn autoscaler_status_place(&self, options: &SnapshotOptions) -> Result<(String, String)> {
        let autoscaler = Autoscaler::find(&self.snapshot, options)?;
        Ok((autoscaler.namespace.clone(), autoscaler.status_name().to_owned()))
    }

    /// The snapshot of all that was read.
    pub fn finish(self, options: &SnapshotOptions) -> Result<Snapshot> {
        let mut snapshot = self.snapshot;
        let options = &options.or(snapshot.options.clone());
        Origins::check_system_namespaces(&snapshot)?;
        sort(&mut snapshot.nodes);
        sort(&mut snapshot.pods);
        sort(&mut snapshot.namespaces);
        sort(&mut snapshot.config_maps);
        sort(&mut snapshot.budgets);
        snapshot.workloads.values_mut().for_each(sort);
        sort(&mut snapshot.scalers);
        sort(&mut snapshot.vertical_scalers);
        sort(&mut snapshot.limit_ranges);
        sort(&mut snapshot.volumes);
        sort(&mut snapshot.claims);
        sort(&mut snapshot.pod_metrics);
        sort(&mut snapshot.cron_jobs);
        sort(&mut snapshot.storage_classes);
        sort(&mut snapshot.csi_nodes);
        sort(&mut snapshot.csi_drivers);
        sort(&mut snapshot.services);
        snapshot.webhooks.values_mut().for_each(sort);
        sort(&mut snapshot.api_services);
        sort(&mut snapshot.node_pools);
        sort(&mut snapshot.node_claims);
        snapshot.machine_groups.values_mut().for_each(sort);
        let machine_groups = snapshot.machine_groups.values().flatten();
        snapshot.described_pools.extend(machine_groups.filter_map(MachineGroup::describe));
        sort(&mut snapshot.described_pools);
        for node in &mut snapshot.nodes {
            if let Some(csi_node) = super::find(&snapshot.csi_nodes, "", node.name()) {
                node.volume_limits = Some(csi_node.volume_limits());
                node.csi_drivers =
                    Some(csi_node.spec.drivers.iter().map(|it| it.name.clone()).collect());
            }
        }
        snapshot.has_only_some_pods |= self.origins.is_of_two_namespaces(&snapshot);
        options.apply(&mut snapshot)?;
        snapshot.autoscaler = Autoscaler::find(&snapshot, options)?;
        Ok(snapshot)
    }

    pub(super) fn add_header(&mut self, header: Value) -> Result<()> {
        let format = header["format"].as_u64().unwrap_or_default();
        if format > FORMAT.into() {
            let message = format!("this snapshot has format {format}, from a newer poolwright");
            return Err(Error::input(codes::NEWER_FORMAT, message).with_help("upgrade poolwright"));
        }
        let header = Header::deserialize(header).map_err(|e| invalid_object("the header", &e))?;
        self.snapshot
            .complete
            .extend(header.complete.iter().filter_map(|name| Kind::find("", name)));
        self.snapshot.taken_at = self.snapshot.taken_at.max(header.taken_at);
        self.snapshot.has_only_some_pods |= header.has_only_some_pods;
        self.snapshot.described_pools.extend(header.described_pools);
        header.usage.into_iter().for_each(|usage| usage.attach(&mut self.snapshot));
        let Header { pool_label, autoscaler_namespace, autoscaler_version, spot_labels, .. } =
            header;
        let saved =
            SnapshotOptions { pool_label, autoscaler_namespace, autoscaler_version, spot_labels };
        self.snapshot.options = saved.or(std::mem::take(&mut self.snapshot.options));
        self.origins.note_saved(header.complete.contains("Node"));
        Ok(())
    }

    pub(super) fn is_full(&self) -> bool {
        self.objects + self.snapshot.described_pools.len() > MAX_OBJECTS
    }

    /// Adds a whole document or list item. `hint` is the kind of a typed list's items.
    pub(super) fn add_document(&mut self, mut value: Value, hint: Option<Kind>) -> Result<()> {
        if self.is_full() {
            return Err(too_many_objects());
        }
        let text = |key: &str| value[key].as_str().unwrap_or_default().to_owned();
        let (api_version, kind) = (text("apiVersion"), text("kind"));
        if value.get("api_version").is_some() {
            return Err(in_snake_case());
        }
        if let Some(header) = value.get_mut("poolwright") {
            self.add_header(header.take())?;
        }
        let is_list = kind.ends_with("List") || kind.is_empty() && value["items"].is_array();
        let items = match (&mut value, hint) {
            (Value::Array(items), _) => std::mem::take(items),
            (Value::Object(list), _) if is_list => match list.remove("items") {
                Some(Value::Array(items)) => items,
                _ => Vec::new(),
            },
            (Value::Object(_), Some(hint)) if kind.is_empty() => {
                return self.add_value(hint, value);
            }
            (Value::Object(_), _) if !kind.is_empty() => {
                return Kind::find(&api_version, &kind)
                    .map_or(Ok(()), |k| self.add_value(k, value));
            }
            _ => return self.add_described_pool(value),
        };
        self.origins.note_list(&kind);
        match item_kind(&api_version, &kind) {
            Items::Skipped => Ok(()),
            Items::Of(kind) => items.into_iter().try_for_each(|i| self.add_document(i, Some(kind))),
            Items::Mixed => items.into_iter().try_for_each(|item| self.add_document(item, None)),
        }
    }

    /// Adds a pool as a cloud's command line prints it.
    fn add_described_pool(&mut self, mut value: Value) -> Result<()> {
        drop_nulls(&mut value);
        let pool = DescribedPool::from_cloud(&value).ok_or_else(not_an_object)?;
        let pool = pool.map_err(|error| invalid_object("a node pool's description", &error))?;
        self.snapshot.described_pools.push(pool);
        Ok(())
    }

    /// The slow path: it forgives nulls, and names the field at fault.
    fn add_value(&mut self, kind: Kind, mut value: Value) -> Result<()> {
        drop_nulls(&mut value);
        let name = value["metadata"]["name"].as_str().unwrap_or("with no name").to_owned();
        // Any other ConfigMap is dropped anyway, and need not be well formed.
        let is_lenient = kind == Kind::ConfigMap && !name.contains("autoscaler");
        let mut track = Track::new();
        let outcome =
            self.add_typed(kind, serde_path_to_error::Deserializer::new(&value, &mut track));
        match outcome {
            Err(error) if !is_lenient => {
                let path = track.path();
                let field = if path.iter().next().is_some() {
                    format!(", at {path}")
                } else {
                    String::new()
                };
                Err(invalid_object(&format!("{kind} {name}{field}"), &error))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn add_typed<'de, D: Deserializer<'de>>(
        &mut self,
        kind: Kind,
        input: D,
    ) -> Result<(), D::Error> {
        macro_rules! read {
            ($type:ty) => {{
                let mut object = <$type>::deserialize(input)?;
                self.tidy(kind, &mut object.metadata);
                object
            }};
            ($type:ty => $list:ident) => {{
                let object = read!($type);
                self.snapshot.$list.push(object);
            }};
        }
        match kind {
            Kind::Node => match read!(super::Node) {
                node if node.name().is_empty() => {
                    return Err(serde::de::Error::missing_field("name"));
                }
                node => self.snapshot.nodes.push(node),
            },
            Kind::Namespace => read!(super::Namespace => namespaces),
            Kind::PodDisruptionBudget => read!(super::Budget => budgets),
            Kind::HorizontalPodAutoscaler => read!(super::Scaler => scalers),
            Kind::VerticalPodAutoscaler => read!(super::VerticalScaler => vertical_scalers),
            Kind::LimitRange => read!(super::LimitRange => limit_ranges),
            Kind::PersistentVolume => read!(super::PersistentVolume => volumes),
            Kind::PersistentVolumeClaim => read!(super::Claim => claims),
            Kind::CronJob => read!(super::CronJob => cron_jobs),
            Kind::PodMetrics => read!(super::PodMetrics => pod_metrics),
            Kind::StorageClass => read!(super::StorageClass => storage_classes),
            Kind::CSINode => read!(super::CsiNode => csi_nodes),
            Kind::CSIDriver => read!(super::CsiDriver => csi_drivers),
            Kind::Service => read!(super::Service => services),
            Kind::APIService => read!(super::ApiService => api_services),
            Kind::ValidatingWebhookConfiguration | Kind::MutatingWebhookConfiguration => {
                let configuration = read!(super::WebhookConfiguration);
                self.snapshot.webhooks.entry(kind).or_default().push(configuration);
            }
            Kind::NodePool => read!(super::NodePool => node_pools),
            Kind::NodeClaim => read!(super::NodeClaim => node_claims),
            Kind::MachineDeployment | Kind::MachineSet => {
                let group = read!(MachineGroup);
                self.snapshot.machine_groups.entry(kind).or_default().push(group);
            }
            Kind::ConfigMap => {
                let config_map = read!(ConfigMap);
                self.snapshot.config_maps.extend(config_map.without_secrets());
            }
            Kind::Pod => {
                let mut pod = read!(Pod);
                share(&mut self.specs, &mut pod.spec);
                self.snapshot.pods.push(pod);
            }
            Kind::Deployment
            | Kind::ReplicaSet
            | Kind::StatefulSet
            | Kind::DaemonSet
            | Kind::Job
            | Kind::ReplicationController => {
                let mut workload = read!(Workload);
                std::sync::Arc::make_mut(&mut workload.spec.template.spec).drop_other_mounts();
                share(&mut self.specs, &mut workload.spec.template.spec);
                self.snapshot.workloads.entry(kind).or_default().push(workload);
            }
        }
        self.snapshot.seen.insert(kind);
        self.objects += 1;
        Ok(())
    }

    fn tidy(&mut self, kind: Kind, metadata: &mut Metadata) {
        // Who wrote matters for a ConfigMap, and for a node only as to who cordoned it.
        if kind != Kind::ConfigMap && !metadata.managed_fields.is_empty() {
            let all = std::mem::take(&mut metadata.managed_fields).into_iter();
            metadata.managed_fields = all.filter(|entry| entry.may_have_cordoned()).collect();
        }
        // A priority ConfigMap's manifest often leaves its namespace to `kubectl -n`.
        if !kind.is_namespaced() {
            metadata.namespace.clear();
        } else if metadata.namespace.is_empty() && kind != Kind::ConfigMap {
            metadata.namespace = self.default_namespace.clone().unwrap_or("default".into());
        }
        if kind == Kind::Pod {
            share(&mut self.labels, &mut metadata.labels);
        }
    }
}

/// What a list's own kind says about its items.
#[derive(Clone, Copy)]
pub(super) enum Items {
    Mixed,
    Of(Kind),
    Skipped,
}

pub(super) fn item_kind(api_version: &str, list_kind: &str) -> Items {
    match list_kind.strip_suffix("List").unwrap_or_default() {
        "" => Items::Mixed,
        name => Kind::find(api_version, name).map_or(Items::Skipped, Items::Of),
    }
}

pub(super) fn share<T: Clone + Eq + Hash>(known: &mut FxHashSet<T>, value: &mut T) {
    match known.get(value) {
        Some(shared) => *value = shared.clone(),
        None => drop(known.insert(value.clone())),
    }
}

fn sort<T: Object>(objects: &mut Vec<T>) {
    // Objects are large, so their keys are sorted, and then each is moved once.
    let mut keys: Vec<_> = objects.iter().map(|it| it.metadata().key()).zip(0..).collect();
    keys.sort();
    let mut sources: Vec<usize> = keys.into_iter().map(|(_, at)| at).collect();
    for start in 0..sources.len() {
        let mut at = start;
        while sources[at] != start {
            let source = std::mem::replace(&mut sources[at], at);
            objects.swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
    objects.dedup_by(|later, earlier| {
        let is_repeat = later.metadata().key() == earlier.metadata().key();
        if is_repeat {
            std::mem::swap(later, earlier);
        }
        is_repeat
    });
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

pub(super) fn unreadable(error: io::Error) -> Error {
    Error::input(codes::UNREADABLE_FILE, format!("cannot be read: {error}")).with_source(error)
}

pub(super) fn object_too_large() -> Error {
    Error::input(codes::INPUT_TOO_LARGE, "one object is larger than 64 MiB")
}

pub(super) fn too_many_objects() -> Error {
    Error::input(codes::INPUT_TOO_LARGE, "the input holds over a million objects")
        .with_help("give one cluster at a time; a larger one can be read live")
}

pub(super) fn not_an_object() -> Error {
    Error::input(codes::NOT_KUBERNETES, "this is not a Kubernetes object: it has no `kind`")
        .with_help(
            "give what `poolwright snapshot` or `kubectl get nodes,pods,pdb -A -o json` writes",
        )
}

/// Read as it is, such an object would seem to have no node, no owner and no requests.
fn in_snake_case() -> Error {
    Error::input(codes::NOT_KUBERNETES, "this has Python's keys, such as `api_version`")
        .with_help("save it with `kubectl get -o json`, or give it to `Snapshot.from_objects`")
}

fn invalid_object(place: &str, error: &dyn std::fmt::Display) -> Error {
    let cause = without_rust_types(&error.to_string());
    Error::input(codes::INVALID_OBJECT, format!("{place}: {cause}"))
        .with_help("correct that field, or save the dump again")
}
