//! Estimates what Arm or spot machines would save beyond a proposal, without placing any pod.

use super::{
    catalog::{Catalog, Choice},
    mixes::MixRules,
    packing::Item,
    pod_sets::PodSet,
    scope::{Scope, ScopedPod},
    shortlist, spot,
};
use crate::{
    machine_types::ARCH,
    placement::{Budgets, NodeRequirements, Simulation},
};

/// A smaller share of the cost is within an estimate's error.
const LEAST_SHARE: f64 = 0.02;

/// A set of pods, and the rules of the mix that is proposed for it.
pub(super) struct Estimator<'e, 'a> {
    pub scope: &'e Scope<'a>,
    pub set: &'e PodSet<'a>,
    pub rules: &'e MixRules<'e>,
    pub items: &'e [Item],
    pub simulation: &'e Simulation<'e>,
}

impl<'a> Estimator<'_, 'a> {
    /// For the pods that do not ask for an architecture, unless Arm is allowed already.
    pub fn share_saved_by_arm(&self, catalog: &Catalog<'_, '_>) -> Option<f64> {
        if catalog.architectures().contains(&"arm64") {
            return None;
        }
        let is_portable = |pod: ScopedPod| {
            !NodeRequirements::of(&self.simulation.pod(pod.replacement).spec).tests_label(ARCH)
        };
        let is_spot = self.set.role.spot;
        self.share_saved(is_portable, &catalog.alternatives(true, is_spot), is_spot)
    }

    /// For the pods that can stand spot, unless it is used or asked for already.
    pub fn share_saved_by_spot(
        &self,
        catalog: &Catalog<'_, '_>,
        budgets: &Budgets<'a>,
    ) -> Option<f64> {
        if self.scope.request.spot || self.set.role.spot {
            return None;
        }
        let can_stand_spot = |pod| spot::objection(self.scope, budgets, pod).is_none();
        self.share_saved(can_stand_spot, &catalog.alternatives(false, true), true)
    }

    /// Estimates are compared only with each other, as all leave out what packing wastes.
    fn share_saved(
        &self,
        can_move: impl Fn(ScopedPod) -> bool,
        alternatives: &[Choice],
        is_spot: bool,
    ) -> Option<f64> {
        let (mut moving, mut staying) = (Vec::new(), Vec::new());
        for (item, &pod) in self.items.iter().zip(&self.set.pods) {
            let group = if can_move(pod) { &mut moving } else { &mut staying };
            group.push(item.clone());
        }
        let before = self.rules.estimate(self.set.role.spot)?;
        let after = self.hourly(alternatives, &moving, is_spot)?
            + self.hourly(self.rules.choices, &staying, self.set.role.spot)?;
        let share = 1.0 - after / before;
        (share >= LEAST_SHARE).then_some(share)
    }

    fn hourly(&self, choices: &[Choice], items: &[Item], is_spot: bool) -> Option<f64> {
        if items.is_empty() {
            return Some(0.0);
        }
        if choices.is_empty() {
            return None;
        }
        shortlist::rules(self.scope, self.set, choices, items, self.simulation).estimate(is_spot)
    }
}
