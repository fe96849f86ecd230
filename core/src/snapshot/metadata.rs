//! What every object has.

use std::fmt;

use compact_str::CompactString as Str;
use serde::{Deserialize, Deserializer};

use super::{
    Kind,
    lean::{Present, lean},
};
use crate::{Labels, Selector, Timestamp};

/// The label that the API server gives every namespace.
pub(crate) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// Other annotations are dropped on reading: they can hold anything, whole manifests with their
/// secrets included.
const KEPT_ANNOTATIONS: &[&str] = &[
    "poolwright/",
    "cluster-autoscaler.kubernetes.io/",
    "capacity.cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/do-not-",
    "kubernetes.io/config.mirror",
    "cluster.x-k8s.io/",
    "batch.kubernetes.io/job-index-failure-count",
    "controller.kubernetes.io/pod-deletion-cost",
    "deployment.kubernetes.io/revision",
    "descheduler.alpha.kubernetes.io/evict",
    "pv.kubernetes.io/bind-completed",
    "volume.kubernetes.io/selected-node",
    "storageclass.kubernetes.io/is-default-class",
    "machine.openshift.io/",
    "oci.oraclecloud.com/node-pool-id",
    "topology.crane.io/",
    "meta.helm.sh/",
    "argocd.argoproj.io/tracking-id",
    "resources.gardener.cloud/origin",
];

lean! {
    /// The parts of `metadata` that poolwright uses.
    pub struct Metadata {
        name: Str,
        namespace: Str,
        uid: Str,
        resource_version: Str,
        generation: i64,
        creation_timestamp: Option<Timestamp>,
        deletion_timestamp: Option<Timestamp>,
        labels: Labels,
        #[serde(deserialize_with = "kept_annotations")]
        annotations: Labels,
        #[serde(deserialize_with = "super::short_list::all")]
        owner_references: Box<[OwnerReference]>,
        #[serde(deserialize_with = "distinct_managers")]
        managed_fields: Box<[FieldManager]>,
    }

    pub(crate) struct OwnerReference {
        api_version: Str,
        kind: Str,
        name: Str,
        uid: Str,
        controller: bool,
    }

    pub(crate) struct FieldManager {
        manager: Str,
        #[serde(rename = "fieldsV1")]
        fields: ManagedFields,
    }

    /// Of all that a manager has set, only whether that includes a node's cordon.
    pub(crate) struct ManagedFields {
        #[serde(rename = "f:spec")]
        spec: ManagedSpec,
    }

    pub(crate) struct ManagedSpec {
        #[serde(rename = "f:unschedulable")]
        unschedulable: Option<Present>,
    }

    /// A namespace, or any other object of which only the metadata matters.
    pub struct Namespace {
        metadata: Metadata,
    }
}

fn kept_annotations<'de, D: Deserializer<'de>>(input: D) -> Result<Labels, D::Error> {
    Labels::deserialize_only(input, is_kept_annotation)
}

pub(crate) fn is_kept_annotation(key: &str) -> bool {
    KEPT_ANNOTATIONS.iter().any(|kept| key.starts_with(kept))
}

fn distinct_managers<'de, D: Deserializer<'de>>(input: D) -> Result<Box<[FieldManager]>, D::Error> {
    let mut managers = Vec::<FieldManager>::deserialize(input)?;
    managers.dedup();
    Ok(managers.into())
}

impl Metadata {
    /// The object's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its namespace; empty for a node and other cluster-wide objects.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// What tells it from an earlier or later object of the same name.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// The version that was read, for use as a write's precondition.
    pub fn resource_version(&self) -> &str {
        &self.resource_version
    }

    /// Its labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// `namespace/name`, or the name alone for a cluster-wide object.
    pub fn full_name(&self) -> String {
        match self.namespace.as_str() {
            "" => self.name.to_string(),
            namespace => [namespace, "/", &self.name].concat(),
        }
    }

    /// How findings name the object: `Pod shop/web-0`.
    pub(crate) fn describe(&self, kind: impl fmt::Display) -> String {
        format!("{kind} {}", self.full_name())
    }

    pub(crate) fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    pub(crate) fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

impl OwnerReference {
    /// The owner's kind, if it is one of Kubernetes' own.
    pub fn known_kind(&self) -> Option<Kind> {
        Kind::find(&self.api_version, &self.kind)
    }
}

impl Selector {
    /// Whether, as a `namespaceSelector`, it goes by more than the namespace's name.
    pub(crate) fn reads_namespace_labels(&self) -> bool {
        self.match_labels.iter().any(|(key, _)| key != NAMESPACE_NAME)
            || self.match_expressions.iter().any(|test| test.key != NAMESPACE_NAME)
    }
}
