//! Manifests, which say what is to be, among the objects of a dump, which say what is.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use super::{Kind, Object, Snapshot, SnapshotBuilder, SnapshotOptions, Workload};
use crate::{Error, Finding, Result, codes, diagnostics::some_of};

/// The kinds whose manifests make pods as soon as they are applied.
pub(crate) const MAKING_PODS: [Kind; 6] = [
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
    Kind::ReplicaSet,
    Kind::ReplicationController,
];

impl Snapshot {
    /// Reads manifests. Those that name no namespace are put in this one.
    pub(crate) fn of_manifests(text: &str, namespace: Option<&str>) -> Result<Self> {
        let mut builder = SnapshotBuilder::default();
        builder.default_namespace = namespace.map(Into::into);
        builder.read(text.as_bytes())?;
        let read = builder.finish(&SnapshotOptions::default())?;
        if !read.nodes.is_empty() {
            return Err(Error::input(
                codes::INVALID_ARGUMENT,
                "this has nodes, so it is a dump and not a manifest",
            )
            .with_help("give what you would give to `kubectl apply`"));
        }
        Ok(read)
    }

    /// Takes in the objects of some manifests, in place of any that have their names.
    pub(crate) fn merge(&mut self, manifests: Self) {
        for (kind, workloads) in manifests.workloads {
            merge(self.workloads.entry(kind).or_default(), workloads);
        }
        merge(&mut self.pods, manifests.pods);
        merge(&mut self.namespaces, manifests.namespaces);
        merge(&mut self.scalers, manifests.scalers);
        merge(&mut self.limit_ranges, manifests.limit_ranges);
        merge(&mut self.storage_classes, manifests.storage_classes);
        // A manifest does not tell what its claim or volume is bound to, or how its NodePool stands.
        add_new(&mut self.claims, manifests.claims);
        add_new(&mut self.volumes, manifests.volumes);
        add_new(&mut self.node_pools, manifests.node_pools);
    }

    /// The warning for workloads that no API server has seen, and that so count for nothing.
    pub(crate) fn unapplied_manifests(&self) -> Option<Finding> {
        let is_manifest = |(_, workload): &(Kind, &Workload)| {
            workload.metadata.uid.is_empty()
                && workload.metadata.controller().is_none()
                && workload.desired_replicas() > 0
                && !workload.spec.template.spec.containers.is_empty()
        };
        let all = MAKING_PODS
            .into_iter()
            .flat_map(|kind| self.workloads(kind).iter().map(move |it| (kind, it)));
        let mut manifests: Vec<_> = all.filter(is_manifest).collect();
        // In a dump that was written by hand, no object has a UID.
        if !manifests.is_empty() && self.pods.iter().all(|pod| pod.metadata.uid.is_empty()) {
            let owners = self.pods.iter().map(|pod| self.workload_of(pod));
            let owners: FxHashSet<_> = owners.map(|it| (it.namespace, it.name)).collect();
            manifests.retain(|(_, workload)| !owners.contains(&workload.metadata.key()));
        }
        let names = Vec::from_iter(manifests.iter().map(|(kind, it)| it.metadata.describe(kind)));
        let message = format!(
            "only the pods that run are counted, and not those that a manifest would make: {}",
            some_of(&names)
        );
        let help =
            "to see what a manifest would change, give it to `poolwright what-if --apply FILE`";
        (!names.is_empty())
            .then(|| Finding::warning(codes::MANIFEST_IGNORED, message).with_help(help))
    }
}

/// The warnings for the objects in some manifests that have containers, and of which it is unknown
/// what pods they make.
pub(crate) fn unfollowed_workloads(text: &str) -> Vec<Finding> {
    fn has_containers(value: &Value) -> bool {
        let mut fields = value.as_object().into_iter().flatten();
        fields.any(|(key, field)| key == "containers" && field.is_array() || has_containers(field))
    }
    let documents =
        serde_yaml::Deserializer::from_str(text).map_while(|it| Value::deserialize(it).ok());
    let objects = documents.flat_map(|document| {
        let items = document.as_array().or(document["items"].as_array()).cloned();
        items.unwrap_or(vec![document])
    });
    let unfollowed = objects.filter(has_containers).filter_map(|object| {
        let (kind, version) =
            (object["kind"].as_str()?, object["apiVersion"].as_str().unwrap_or_default());
        let is_followed = Kind::find(version, kind)
            .is_some_and(|it| it == Kind::Pod || MAKING_PODS.contains(&it));
        let finding = Finding::warning(
            codes::NOT_CHECKED,
            "its pods are not counted, because it is not of a kind that is simulated",
        )
        .with_help("to count them, give a Deployment or a Job with the same template");
        (!is_followed).then(|| {
            finding.on(format_args!(
                "{kind} {}",
                object["metadata"]["name"].as_str().unwrap_or_default()
            ))
        })
    });
    unfollowed.collect()
}

/// Of two objects with one name, the newer wins.
pub(crate) fn merge<T: Object>(sorted: &mut Vec<T>, newer: Vec<T>) {
    let older = std::mem::replace(sorted, newer);
    add_new(sorted, older);
}

fn add_new<T: Object>(sorted: &mut Vec<T>, others: Vec<T>) {
    sorted.extend(others);
    sorted.sort_by(|a, b| a.metadata().key().cmp(&b.metadata().key()));
    sorted.dedup_by(|later, earlier| later.metadata().key() == earlier.metadata().key());
}
