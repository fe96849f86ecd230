//! What keeps a node, and the grouping of nodes by it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{BlockerCause, BlockerFix, ScaleDownNode, ScaleDownState};
use crate::{
    Finding, codes,
    diagnostics::{counted, money_for},
    snapshot::{Node, Pod},
};

/// Something that keeps nodes. The replicas of a workload share one.
#[derive(Clone)]
pub(super) struct Blocker {
    pub finding: Finding,
    /// What follows "held by". Blockers with equal words are one cause.
    pub held_by: String,
    pub fix: Option<BlockerFix>,
    /// Whether the node is of a sort that no autoscaler removes.
    pub is_unmanaged: bool,
}

impl Blocker {
    pub fn new(finding: Finding, held_by: impl Into<String>) -> Self {
        Self { finding, held_by: held_by.into(), fix: None, is_unmanaged: false }
    }

    fn as_cause(&self) -> BlockerCause {
        BlockerCause {
            code: self.finding.code,
            object: self.finding.object.clone(),
            held_by: self.held_by.clone(),
            nodes: Vec::new(),
            only_cause_of: 0,
            frees: Vec::new(),
            frees_monthly: None,
            headline: String::new(),
            frees_text: String::new(),
            monthly: None,
            unpriced: 0,
            help: self.finding.help.clone(),
            fix: None,
            fixes: Vec::new(),
        }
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
        if !self.0.iter().any(|(known, _)| {
            known.held_by == blocker.held_by && known.finding.object == blocker.finding.object
        }) {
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
        if self.0.iter().any(|(it, _)| it.is_unmanaged) {
            ScaleDownState::Unmanaged
        } else if self.is_empty() {
            ScaleDownState::Removable
        } else if self.has(codes::BEING_DELETED) {
            ScaleDownState::Leaving
        } else if is_busy {
            ScaleDownState::Busy
        } else if self.certain().next().is_some() {
            ScaleDownState::Held
        } else if self.has(codes::CHEAPER_NODE) {
            ScaleDownState::Replaceable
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

    /// The blockers that are known to hold the node.
    fn certain(&self) -> impl Iterator<Item = &Blocker> {
        let remarks = [
            codes::PLACEMENT_UNKNOWN,
            codes::NOT_CHECKED,
            codes::CHEAPER_NODE,
            codes::NO_CHEAPER_NODE,
        ];
        self.0
            .iter()
            .map(|(blocker, _)| &**blocker)
            .filter(move |blocker| !remarks.contains(&blocker.finding.code))
    }

    /// Whether patch files could lift all that holds the node, and nothing is in doubt.
    pub fn can_be_patched(&self) -> bool {
        let has_patch = |it: &Blocker| it.fix.as_ref().is_some_and(|fix| fix.manifest.is_some());
        self.certain().next().is_some()
            && self.certain().all(has_patch)
            && !self.has(codes::PLACEMENT_UNKNOWN)
    }

    /// What holds the node, if that is one cause and nothing is in doubt.
    pub fn only_cause(&self) -> Option<&Blocker> {
        let first = self.certain().next()?;
        (self.certain().all(|it| it.held_by == first.held_by)
            && !self.has(codes::PLACEMENT_UNKNOWN))
        .then_some(first)
    }
}

/// All that has been found out about one node.
pub(super) struct Verdict<'a> {
    pub node: ScaleDownNode,
    pub reasons: Reasons<'a>,
    /// What would become of it, if lifting its only cause would free it.
    pub freed: Option<Freed>,
    /// Whether patch files would free it.
    pub is_freed_by_patches: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Freed {
    Removed,
    /// By a node that saves so many dollars a month.
    Replaced(f64),
}

/// The nodes that one cause frees.
#[derive(Default)]
struct Frees<'a> {
    removed: Vec<&'a str>,
    by_replacing: Option<f64>,
    unpriced: usize,
}

/// What removing the nodes of these names would save a month, if that is known.
type Saving<'a> = &'a dyn Fn(&[&str]) -> Option<f64>;

/// Groups the held nodes by cause, the most costly first. Busy nodes are left out, because they
/// would stay even without their blockers.
pub(super) fn group(nodes: &[Verdict<'_>], saving: Saving<'_>) -> Vec<BlockerCause> {
    let mut causes: FxHashMap<&str, (BlockerCause, Frees<'_>)> = FxHashMap::default();
    for Verdict { node, reasons, freed, .. } in
        nodes.iter().filter(|it| it.node.state == ScaleDownState::Held)
    {
        for blocker in reasons.certain() {
            let (cause, frees) = causes
                .entry(&blocker.held_by)
                .or_insert_with(|| (blocker.as_cause(), Frees::default()));
            cause.object.take_if(|object| Some(&*object) != blocker.finding.object.as_ref());
            if cause.nodes.last() == Some(&node.name) {
                continue;
            }
            cause.nodes.push(node.name.clone());
            cause.only_cause_of += usize::from(reasons.only_cause().is_some());
            cause.unpriced += usize::from(node.monthly.is_none());
            match freed {
                Some(Freed::Removed) => frees.removed.push(&node.name),
                Some(Freed::Replaced(saving)) => *frees.by_replacing.get_or_insert(0.0) += saving,
                None => continue,
            }
            cause.frees.push(node.name.clone());
            frees.unpriced += usize::from(node.monthly.is_none());
        }
    }
    let mut fixed = FxHashSet::default();
    // A cause is lifted for good only if it is lifted for the pods on busy nodes too, as they move.
    for blocker in nodes.iter().flat_map(|verdict| verdict.reasons.certain()) {
        if let Some((cause, _)) = causes.get_mut(&*blocker.held_by)
            && let Some(fix) = &blocker.fix
            && fixed.insert((&blocker.held_by, &fix.object))
        {
            cause.fixes.push(fix.clone());
        }
    }
    let mut causes: Vec<_> =
        causes.into_values().map(|(cause, frees)| cause.finish(&frees, saving)).collect();
    causes.sort_by(|a, b| {
        let by_size = (b.nodes.len(), b.only_cause_of).cmp(&(a.nodes.len(), a.only_cause_of));
        b.monthly
            .unwrap_or_default()
            .total_cmp(&a.monthly.unwrap_or_default())
            .then(by_size)
            .then_with(|| a.held_by.cmp(&b.held_by))
    });
    causes
}

impl BlockerCause {
    fn finish(mut self, frees: &Frees<'_>, saving: Saving<'_>) -> Self {
        self.monthly = saving(&Vec::from_iter(self.nodes.iter().map(String::as_str)));
        let savings = saving(&frees.removed).into_iter().chain(frees.by_replacing);
        self.frees_monthly = savings.reduce(|a, b| a + b).map(to_cents);
        self.fix = self.fixes.first().cloned();
        let count = self.nodes.len();
        let price = price(self.monthly, count, self.unpriced)
            .map(|price| format!(", {price},"))
            .unwrap_or_default();
        self.headline = format!("{}{price} held by {}", counted(count, "node"), self.held_by);

        let saving = self::price(self.frees_monthly, self.frees.len(), frees.unpriced)
            .map(|price| format!(", and save {price}"));
        let shortfall = match (count - self.only_cause_of, self.only_cause_of - self.frees.len()) {
            (0, 0) => String::new(),
            (0, needed) => format!("; the cluster would still need {}", counted(needed, "node")),
            (others, 0) => format!("; something else holds {} too", counted(others, "node")),
            (others, needed) => format!(
                "; something else holds {} too, and the cluster would still need {needed}",
                counted(others, "node")
            ),
        };
        let freed = if self.frees.is_empty() {
            "no node".into()
        } else {
            counted(self.frees.len(), "node")
        };
        self.frees_text = format!(
            "Lifting this alone would free {freed}{}{shortfall}.",
            saving.unwrap_or_default()
        );
        self
    }
}

/// Such as `at least $140 a month`. `None` if none of the nodes has a price.
pub(super) fn price(monthly: Option<f64>, nodes: usize, unpriced: usize) -> Option<String> {
    let monthly = monthly.filter(|_| unpriced < nodes)?;
    Some(format!("{} a month", money_for(monthly, nodes, unpriced)))
}

/// Hides the noise of adding floats, and the `-0` that an empty sum gives.
pub(super) fn to_cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0 + 0.0
}
