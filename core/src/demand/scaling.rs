//! The replicas that HorizontalPodAutoscalers may add.

use std::collections::BTreeMap;

use crate::{
    Snapshot,
    snapshot::{Owner, in_namespace},
};

/// How many more pods each autoscaled workload has at its maximum.
pub(crate) fn replicas_to_come(snapshot: &Snapshot) -> BTreeMap<Owner<'_>, usize> {
    let mut to_come = BTreeMap::new();
    for scalers in snapshot.scalers.chunk_by(|a, b| a.metadata.namespace == b.metadata.namespace) {
        let namespace = scalers[0].metadata.namespace();
        for scaler in scalers {
            let target = &scaler.spec.scale_target_ref;
            let owner = Owner { namespace, kind: &target.kind, name: &target.name };
            to_come.insert(owner, usize::try_from(scaler.spec.max_replicas).unwrap_or_default());
        }
        let pods = in_namespace(&snapshot.pods, namespace).iter();
        for pod in pods.filter(|pod| pod.is_live() && pod.node_name().is_some()) {
            to_come.entry(snapshot.owner_of(pod)).and_modify(|left| *left = left.saturating_sub(1));
        }
    }
    to_come
}
