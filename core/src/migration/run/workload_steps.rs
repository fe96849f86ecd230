//! The requests about whole workloads: reading them again, and the later steps of their surges.

use super::{
    Run,
    action::Action,
    phases::Phase,
    workload::{Controller, READ_EVERY, Reading},
};
use crate::snapshot::{Kind, Pod};

impl Run {
    /// Reads the workloads that may want fewer pods by now, that have lost one, or that are Jobs.
    pub(super) fn next_reads(&mut self, room: usize) -> Vec<Action> {
        let mut actions = Vec::new();
        for key in &self.affected {
            let Some(workload) = self.workloads.get_mut(key) else { continue };
            if actions.len() == room
                || matches!(workload.reading, Reading::Sent | Reading::Unavailable)
            {
                continue;
            }
            let is_stale = self.now >= workload.read_at + READ_EVERY;
            let is_short = self.now >= workload.complete_at + READ_EVERY;
            // A Job may use up its retries while its pods wait for their turn.
            let is_job_stale = matches!(workload.reading, Reading::None)
                || self.now >= workload.read_at + 2 * READ_EVERY;
            let has_job_pod = || workload.live().any(|pod| self.nodes.is_source(&pod.node_name));
            let kind = match workload.controller {
                Controller::Replicated(kind) if workload.lost.is_some() || is_short && is_stale => {
                    kind
                }
                Controller::Job if is_job_stale && has_job_pod() => Kind::Job,
                _ => continue,
            };
            workload.reading = Reading::Sent;
            workload.read_at = self.now;
            actions.push(Action::GetWorkload(key.clone(), kind));
        }
        actions
    }

    /// The next step of each surge that has started.
    pub(super) fn next_surge_steps(&mut self) -> Vec<Action> {
        // A canary on a target is soaking by now. One that landed elsewhere makes way for the next.
        let may_finish = !matches!(self.phase, Phase::Soak(..)) && !self.is_paused();
        let mut actions = Vec::new();
        for (key, surge) in &mut self.surges {
            let Some(workload) = self.workloads.get(key) else { continue };
            let is_old =
                |pod: &&Pod| self.nodes.is_source(&pod.node_name) && self.scope.includes(pod);
            let old: Vec<_> = workload.live().filter(is_old).collect();
            actions.extend(surge.next(key, workload, &old, may_finish, self.now));
        }
        if self.request.force {
            // A pod that cannot be surged is then evicted.
            let failed = self.surges.extract_if(.., |_, surge| surge.failure().is_some());
            self.abandoned_surges.extend(failed.map(|(key, _)| key));
        }
        actions
    }
}
