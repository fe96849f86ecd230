//! Releasing a pod from its ReplicaSet, which then starts a replacement beside it, and giving it back.
//!
//! The Deployment is not touched, so GitOps and autoscalers have nothing to revert.

use serde_json::json;

use super::{
    operation::Operation,
    record::{Record, Records, ReleaseUndo},
};
use crate::{
    apimachinery::write::Write,
    snapshot::{Metadata, Pod, RELEASED_LABEL},
};

pub(crate) const TEMPLATE_HASH: &str = "pod-template-hash";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";

impl Operation {
    /// Releases a pod. Its Deployment, which has this UID, becomes its owner, so that the pod is
    /// still deleted with it.
    pub(crate) fn release(&self, pod: &Pod, deployment_uid: &str) -> Write {
        let template_hash = pod.labels().get(TEMPLATE_HASH).unwrap_or_default().into();
        let undo = ReleaseUndo { template_hash, owners: pod.metadata.owner_references.to_vec() };
        let owner = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": pod.owner().name, "uid": deployment_uid });
        let change = json!({ "metadata": {
            "labels": { TEMPLATE_HASH: null, RELEASED_LABEL: self.id() },
            "ownerReferences": [owner],
        }});
        let note = |record: &mut Record| record.release = Some(undo);
        Write::Patch(self.recorded(&pod.metadata, change, note))
    }
}

/// Gives a released pod back. If a rollout has retired its ReplicaSet since, that removes it.
pub fn give_back(pod: &Pod) -> Option<Write> {
    let id = pod.released_by().filter(|_| !pod.is_terminating())?;
    let mut records = Records::of(&pod.metadata);
    let ReleaseUndo { template_hash, mut owners } = records.get(id)?.release.clone()?;
    // The ReplicaSet then adopts the pod, with flags that may take more rights than we have.
    owners.iter_mut().for_each(|owner| owner.controller = false);
    records.remove(id);
    let mut patch = records.with(json!({ "metadata": {
        "uid": pod.metadata.uid,
        "labels": { TEMPLATE_HASH: template_hash, RELEASED_LABEL: null },
        "ownerReferences": owners,
    }}));
    // Its kubelet keeps changing a pod's version, and nothing here depends on what that writes.
    patch["metadata"].as_object_mut()?.remove("resourceVersion");
    Some(Write::Patch(patch))
}

/// The replica that a surge has added, and the write that makes its ReplicaSet remove that one, and
/// not the original. `surged` is the released pod, or the Deployment that an earlier release scaled
/// up, and `pods` are those of its namespace.
pub fn mark_surplus<'a>(pods: &'a [Pod], surged: &Metadata) -> Option<(&'a Pod, Write)> {
    let deployment = surged.owner_references.iter().find(|owner| owner.kind == "Deployment");
    let name = deployment.map_or(surged.name(), |owner| &owner.name);
    let is_replica = |pod: &&Pod| {
        let owner = pod.owner();
        pod.is_live()
            && pod.released_by().is_none()
            && (owner.kind, owner.name) == ("Deployment", name)
            && pod.metadata.creation_timestamp >= surged.creation_timestamp
    };
    let pod = pods.iter().filter(is_replica).max_by_key(|pod| pod.metadata.creation_timestamp)?;
    let annotations = json!({ DELETION_COST: i32::MIN.to_string() });
    let patch = json!({ "metadata": { "uid": pod.metadata.uid, "annotations": annotations } });
    Some((pod, Write::Patch(patch)))
}
