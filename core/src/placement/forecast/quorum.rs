//! Which StatefulSets, and which groups of an operator's pods, have a member down.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    Snapshot,
    snapshot::{Owner, Pod, in_namespace},
};

/// Works out one namespace at a time, when it is first asked about.
pub(super) struct Quorums<'a> {
    snapshot: &'a Snapshot,
    faults: FxHashMap<&'a str, FxHashMap<Owner<'a>, String>>,
}

impl<'a> Quorums<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, faults: FxHashMap::default() }
    }

    /// Says which member of the pod's group is down, if it is in a group and one is.
    pub fn fault(&mut self, pod: &'a Pod) -> Option<&str> {
        if !pod.is_group_member() {
            return None;
        }
        let (snapshot, namespace) = (self.snapshot, pod.namespace());
        let faults = self.faults.entry(namespace).or_insert_with(|| faults(snapshot, namespace));
        faults.get(&snapshot.owner_of(pod)).map(String::as_str)
    }
}

fn faults<'a>(snapshot: &'a Snapshot, namespace: &str) -> FxHashMap<Owner<'a>, String> {
    let mut faults = FxHashMap::default();
    // How many more pods each StatefulSet wants. An operator's group may consist of several.
    let mut missing = BTreeMap::new();
    let pods = in_namespace(&snapshot.pods, namespace).iter();
    for pod in pods.filter(|pod| pod.is_group_member() && pod.phase() != "Succeeded") {
        let owner = snapshot.owner_of(pod);
        if !pod.is_live() || !pod.is_healthy() {
            faults.entry(owner).or_insert_with(|| format!("{} is not Ready", pod.name()));
        }
        if let Some(set) = snapshot.controller_of(&pod.metadata) {
            let count =
                missing.entry((owner, set.metadata.name())).or_insert(set.desired_replicas());
            *count = count.saturating_sub(1);
        }
    }
    for ((owner, set), _) in missing.into_iter().filter(|(_, count)| *count > 0) {
        faults.entry(owner).or_insert_with(|| format!("a member of {set} is missing"));
    }
    faults
}
