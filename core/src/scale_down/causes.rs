//! What keeps a node, and the grouping of nodes by it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::report::{BlockerCause, BlockerFix, ScaleDownNode, ScaleDownState};
use crate::{
    Finding, codes,
    snapshot::{Node, Pod},
};

/// Something that keeps nodes. The replicas of a workload share one.
pub(super) struct Blocker {
    pub finding: Finding,
    /// What follows "held by". Blockers with equal words are one cause.
    pub held_by: String,
    pub fix: Option<BlockerFix>,
}

impl Blocker {
    pub fn new(finding: Finding, held_by: impl Into<String>) -> Self {
        Self { finding, held_by: held_by.into(), fix: None }
    }

    pub fn fixed_by(self, fix: Option<BlockerFix>) -> Self {
        Self { fix, ..self }
    }
}

/// The blockers on one node, each with the first pod that brings it there.
#[derive(Default)]
pub(super) struct Reasons<'a>(Vec<(Rc<Blocker>, Option<&'a Pod>)>);

impl<'a> Reasons<'a> {
    pub fn add(&mut self, blocker: impl Into<Rc<Blocker>>, pod: Option<&'a Pod>) {
        let blocker = blocker.into();
        if !self.0.iter().any(|(known, _)| known.held_by == blocker.held_by) {
            self.0.push((blocker, pod));
        }
    }

    pub fn extend(&mut self, blockers: impl IntoIterator<Item = impl Into<Rc<Blocker>>>) {
        for blocker in blockers {
            self.add(blocker, None);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn has(&self, code: &str) -> bool {
        self.0.iter().any(|(blocker, _)| blocker.finding.code == code)
    }

    pub fn state(&self, node: &Node) -> ScaleDownState {
        // Karpenter has no threshold: to it, a node is busy if its pods have nowhere to go.
        let is_busy = self.has(codes::NOT_UNDERUSED)
            || self.has(codes::NO_ROOM_ELSEWHERE) && node.is_karpenter();
        if self.is_empty() {
            ScaleDownState::Removable
        } else if self.has(codes::BEING_DELETED) {
            ScaleDownState::Leaving
        } else if is_busy {
            ScaleDownState::Busy
        } else if self.certain().next().is_some() {
            ScaleDownState::Held
        } else {
            ScaleDownState::Unknown
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let describe = |(blocker, pod): &(Rc<Blocker>, Option<&Pod>)| {
            let mut finding = blocker.finding.clone();
            if let Some(pod) = pod.filter(|pod| pod.metadata.controller().is_some()) {
                finding.message += &format!(" (pod {})", pod.metadata.full_name());
            }
            finding
        };
        self.0.iter().map(describe).collect()
    }

    fn certain(&self) -> impl Iterator<Item = &Blocker> {
        let blockers = self.0.iter().map(|(blocker, _)| &**blocker);
        blockers.filter(|blocker| blocker.finding.code != codes::PLACEMENT_UNKNOWN)
    }
}

/// Groups the held nodes by cause, the most costly first. Busy nodes are left out, because they
/// would stay even without their blockers.
pub(super) fn group(nodes: &[(ScaleDownNode, Reasons<'_>)]) -> Vec<BlockerCause> {
    let mut causes: FxHashMap<&str, BlockerCause> = FxHashMap::default();
    for (node, reasons) in nodes.iter().filter(|(node, _)| node.state == ScaleDownState::Held) {
        for Blocker { finding, held_by, fix } in reasons.certain() {
            let cause = causes.entry(held_by).or_insert_with(|| BlockerCause {
                code: finding.code,
                object: finding.object.clone(),
                held_by: held_by.clone(),
                nodes: Vec::new(),
                only_cause_of: 0,
                monthly: 0.0,
                unpriced: 0,
                help: finding.help.clone(),
                fix: fix.clone(),
            });
            cause.nodes.push(node.name.clone());
            cause.only_cause_of += usize::from(node.reasons.len() == 1);
            cause.monthly += node.monthly.unwrap_or_default();
            cause.unpriced += usize::from(node.monthly.is_none());
        }
    }
    let mut causes: Vec<_> = causes.into_values().collect();
    for cause in &mut causes {
        cause.monthly = to_cents(cause.monthly);
    }
    causes.sort_by(|a, b| {
        let by_size = (b.nodes.len(), b.only_cause_of).cmp(&(a.nodes.len(), a.only_cause_of));
        b.monthly.total_cmp(&a.monthly).then(by_size).then_with(|| a.held_by.cmp(&b.held_by))
    });
    causes
}

/// Hides the noise of adding floats, and the `-0` that an empty sum gives.
pub(super) fn to_cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0 + 0.0
}
