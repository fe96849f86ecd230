//! Finds the pods that the scheduler may bind to a node which cannot attach their volumes.
//!
//! That another node could take such a pod does not help: the scheduler cannot tell them apart.

use super::Scheduler;
use crate::{
    Finding, codes,
    placement::{
        candidate::Candidate,
        consent::Consent,
        forecast::{MoveOutcome, PodToMove, findings::Findings},
        rule::Scope,
        rules::disks,
    },
};

impl<'a> Scheduler<'a> {
    pub(super) fn report_unattachable(
        &mut self,
        pods: &mut [PodToMove<'a>],
        consent: Consent<'_>,
        findings: &mut Findings<'a>,
    ) {
        let mut unsuited = std::mem::take(&mut self.unsuited);
        let destinations =
            || self.open_nodes.iter().copied().chain(self.scale_up.next_target_nodes());
        for moving in pods.iter_mut().filter(|it| it.is_expected()) {
            let wanted =
                self.simulation.rules.disks.of(self.simulation.profile(moving.replacement));
            if wanted.is_empty() {
                continue;
            }
            let refusal = |id| disks::check(wanted, self.simulation.node(id)).err();
            let nodes = unsuited
                .entry(wanted.to_vec())
                .or_insert_with(|| destinations().filter(|&id| refusal(id).is_some()).collect());
            // The simulation has moved the pods by now, so their spread no longer tells.
            let candidate = Candidate::new(&self.simulation, moving.replacement);
            let trap = nodes.iter().filter(|&&id| !self.is_set_aside(id)).find_map(|&id| {
                let error = candidate.check_only(id, |scope| scope != Scope::Cluster).err()?;
                (Some(error) == refusal(id)).then_some((id, error))
            });
            let Some((id, error)) = trap else { continue };
            let place = match self.pool_of(id).or_else(|| self.scale_up.pool_of_next(id)) {
                Some(pool) => format!("a node of pool {pool}"),
                None => format!("the node {}", self.simulation.node(id).name()),
            };
            let message = format!(
                "the scheduler may put its replacement on {place}, where it would never start: {error}"
            );
            let finding = Finding::error(codes::VOLUME_UNATTACHABLE, message);
            let remedy = "keep it off those nodes with a node affinity";
            let finding = consent.unless_allowed(finding, moving.pod, remedy);
            if finding.is_error() {
                moving.outcome = MoveOutcome::Blocked;
            }
            findings.about(moving.pod, finding);
        }
        self.unsuited = unsuited;
    }
}
