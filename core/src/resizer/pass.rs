//! One pass of a resizer, which may read its Deployment several times.

use super::{
    decision::{ContainerResources, DecideResizeRequest, ResizeDecision, decide_resize},
    target::ResizeTarget,
};
use crate::{Result, apimachinery::write::Write};

/// Decides what to write after each read of the Deployment, of which there is another after
/// every conflict.
#[derive(Clone, Debug)]
pub struct ResizePass {
    request: DecideResizeRequest,
    outcome: Option<ResizeOutcome>,
}

/// What a pass decided, and what it saw when it did.
#[derive(Clone, Debug)]
pub struct ResizeOutcome {
    /// What the container had.
    pub before: ContainerResources,
    /// What that called for.
    pub decision: ResizeDecision,
    /// The field managers that had set its amounts, the latest first.
    pub managers: Vec<String>,
}

impl ResizePass {
    /// Starts a pass. The request's `current` and `now_ms` are replaced at each read.
    pub fn new(request: DecideResizeRequest) -> Self {
        Self { request, outcome: None }
    }

    /// The write that the container calls for, as it was just read.
    pub fn decide(&mut self, target: &ResizeTarget, now_ms: u64) -> Result<Option<Write>> {
        let last_write = self.outcome.as_ref().and_then(|last| last.decision.write.as_ref());
        if last_write.is_some_and(|amounts| target.resources().holds(amounts)) {
            // The write went through and only its reply was lost, so that decision stands.
            return Ok(None);
        }
        self.request.current = target.resources().clone();
        self.request.now_ms = now_ms;
        let decision = decide_resize(&self.request)?;
        let patch = decision.write.as_ref().map(|amounts| target.patch(amounts));
        let managed = decision.estimate.recommended.lower.keys().map(String::as_str);
        let managers = target.managers_of(managed).into_iter().map(String::from).collect();
        let before = target.resources().clone();
        self.outcome = Some(ResizeOutcome { before, decision, managers });
        Ok(patch.map(Write::StrategicPatch))
    }

    /// The decision that stands, or `None` if the Deployment was never read.
    pub fn finish(self) -> Option<ResizeOutcome> {
        self.outcome
    }
}
