//! What the questions about one workload have in common.

use super::{Scene, census::Census, clock::Clock, workload::WorkloadState};

/// Answers questions about one workload at one time.
pub(super) struct Judge<'a> {
    pub workload: &'a WorkloadState,
    pub scene: &'a Scene,
    pub clock: Clock,
    pub census: Census,
}

impl<'a> Judge<'a> {
    pub fn new(workload: &'a WorkloadState, scene: &'a Scene, clock: Clock) -> Self {
        Self { census: workload.census(scene, &clock), workload, scene, clock }
    }
}
