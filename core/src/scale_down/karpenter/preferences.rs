//! Karpenter treats a pod's scheduling preferences as rules, for as long as a new node could meet them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    Finding, Snapshot, codes,
    diagnostics::options::AUTOSCALER_FLAGS,
    placement::PodId,
    scale_down::causes::Blocker,
    snapshot::{Node, Owner, Pod, PodSpec},
};

/// Copies of the pods on Karpenter's nodes that have preferences, with those made required.
#[derive(Default)]
pub(in crate::scale_down) struct StrictPods {
    /// The simulation's extra pods.
    pub pods: Vec<Pod>,
    /// The id of each original's copy.
    pub ids: FxHashMap<PodId, PodId>,
}

impl StrictPods {
    pub fn of(snapshot: &Snapshot) -> Self {
        let (mut strict, mut specs) = (Self::default(), FxHashMap::default());
        for (id, pod) in snapshot.pods.iter().enumerate() {
            let spec = specs.entry(Arc::as_ptr(&pod.spec)).or_insert_with(|| required(&pod.spec));
            if let Some(spec) = spec
                && snapshot.node(&pod.node_name).is_some_and(Node::is_karpenter)
            {
                strict.ids.insert(id, snapshot.pods.len() + strict.pods.len());
                let (metadata, spec) = (pod.metadata.clone(), Arc::clone(spec));
                strict.pods.push(Pod { metadata, spec, ..Pod::default() });
            }
        }
        strict
    }
}

/// `None` if it prefers nothing about other pods.
fn required(spec: &PodSpec) -> Option<Arc<PodSpec>> {
    let mut spread = spec.topology_spread_constraints.iter();
    if spec.affinity.pod_affinity.preferred.is_empty()
        && spec.affinity.pod_anti_affinity.preferred.is_empty()
        && spread.all(|it| it.when_unsatisfiable != "ScheduleAnyway")
    {
        return None;
    }
    let mut spec = spec.clone();
    for terms in [&mut spec.affinity.pod_affinity, &mut spec.affinity.pod_anti_affinity] {
        let preferred = terms.preferred.iter().map(|it| &it.pod_affinity_term);
        terms.required = terms.required.iter().chain(preferred).cloned().collect();
    }
    for constraint in &mut spec.topology_spread_constraints {
        constraint.when_unsatisfiable = "DoNotSchedule".into();
    }
    Some(Arc::new(spec))
}

pub(in crate::scale_down) fn unmet_preferences(owner: Owner<'_>) -> Blocker {
    let message = "no node that stays meets its pod's preferred affinity or spread, which Karpenter treats as rules";
    let help = format!(
        "drop those preferences, or run Karpenter with PREFERENCE_POLICY=Ignore; if it has that, say so: {AUTOSCALER_FLAGS} preference-policy=Ignore"
    );
    let finding = Finding::warning(codes::NO_PLACE, message).with_help(help);
    Blocker::new(finding.on(owner), format!("the scheduling preferences of {owner}"))
}
