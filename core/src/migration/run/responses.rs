//! Takes in the replies to what the run has sent.

use std::time::Duration;

use super::{
    Run,
    action::{Action, ApiFailure, Eviction, NodeEdit, Response},
    event::Event,
    retry::{Attempt, is_denial},
    surges::Outcome,
    workload::Reading,
    workload_key::WorkloadKey,
};
use crate::{
    Finding, codes,
    migration::{node_pools, placeholders, surge_writes::SurgeStep},
    undo::node_pool::NodePoolEdit,
};

impl Run {
    /// Takes in how an action went, `now` being the time since the run began.
    pub fn record(&mut self, action: &Action, response: Response, now: Duration) {
        self.now = now;
        match action {
            Action::GetWorkload(key, _) => self.record_reading(key, response),
            Action::Surge(key, step) => self.record_surge_step(key, step, response),
            Action::Evict(eviction) => self.record_eviction(eviction, response.into_failure()),
            Action::CreatePriorityClass(_) => {
                self.reservation.record_class(response.into_failure().as_ref())
            }
            // Whatever is left over is deleted when the run ends.
            Action::DeletePlaceholder(_) => self.reservation.record_deletion(),
            Action::CreatePlaceholder(pod, _) => {
                match self.reservation.record_creation(&pod.name, response.into_failure(), now) {
                    Some(error)
                        if matches!(error.code(), codes::UNREACHABLE | codes::UNAUTHORIZED) =>
                    {
                        self.failure = Some(error)
                    }
                    Some(error) => self.warn(placeholders::refused(error.message())),
                    None => {}
                }
            }
            // A migration has never needed the right to change NodePools.
            Action::EditNodePool(name, NodePoolEdit::Cap) if matches!(&response, Response::Failed(failure) if failure.error.code() == codes::FORBIDDEN) =>
            {
                self.warn(node_pools::not_capped(name, "you are not allowed to get and patch it"));
                self.record_write(action);
            }
            Action::EditNodePool(..)
            | Action::EditPriorities { .. }
            | Action::Undo(_)
            | Action::EditNode(..) => match response.into_failure() {
                Some(failure) => self.failure = Some(failure.error),
                None => self.record_write(action),
            },
        }
    }

    fn record_write(&mut self, action: &Action) {
        if let Action::EditNode(node, NodeEdit::Cordon) = action {
            return self.events.extend(self.nodes.record_cordon(node.name()));
        }
        self.steering_unanswered -= 1;
        if let Action::EditNode(node, NodeEdit::Uncordon | NodeEdit::UncordonForGood) = action {
            self.events.push(Event::Uncordoned { node: format!("Node {}", node.name()) });
        }
    }

    fn record_eviction(&mut self, eviction: &Eviction, failure: Option<ApiFailure>) {
        let Eviction { pod, uid, budget, is_operators, .. } = eviction;
        if let Some(budget) = budget {
            self.budgets.record_reply(&pod.namespace, budget, failure.is_none());
        }
        let Some((attempt, tries)) = self.attempts.get_mut(uid) else { return };
        let name = format!("{}/{}", pod.namespace, pod.name);
        let Some(failure) = failure else {
            *attempt = Attempt::Accepted;
            return self.record_move(
                uid,
                name,
                if eviction.ignores_budget { "deleted" } else { "evicted" },
            );
        };
        *attempt = Attempt::after(&failure, *tries, *is_operators, self.now);
        if *is_operators && matches!(attempt, Attempt::Deferred { .. }) {
            self.cued.entry(uid.clone()).or_insert(self.now);
        }
        if is_denial(&failure) {
            let finding = Finding::warning(codes::EVICTION_DEFERRED, failure.error.message());
            self.warn(finding.on(format_args!("Pod {name}")));
        }
    }

    fn record_reading(&mut self, key: &WorkloadKey, response: Response) {
        let Some(workload) = self.workloads.get_mut(key) else { return };
        match response {
            Response::Workload(found) => {
                workload.apply_reading(found);
                if let Some(surge) = self.surges.get_mut(key) {
                    surge.apply_replicas(workload.desired);
                }
            }
            Response::Failed(failure) if matches!(failure.status, Some(403 | 404)) => {
                workload.apply_refused_reading()
            }
            _ => workload.reading = Reading::None,
        }
    }

    fn record_surge_step(&mut self, key: &WorkloadKey, step: &SurgeStep, response: Response) {
        let Some(surge) = self.surges.get_mut(key) else { return };
        match surge.record(step, response, self.now) {
            Outcome::ScaledUp => self.events.push(Event::Surged { deployment: key.to_string() }),
            Outcome::ScaledDown => {
                self.workloads.entry(key.clone()).and_modify(|workload| workload.desired = 1);
            }
            Outcome::Abandoned => {
                self.surges.remove(key);
            }
            Outcome::Nothing => {}
        }
    }
}

impl Response {
    fn into_failure(self) -> Option<ApiFailure> {
        match self {
            Self::Failed(failure) => Some(failure),
            Self::Done | Self::Workload(_) => None,
        }
    }
}
