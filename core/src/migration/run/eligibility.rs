//! Whether each pod may be evicted now and, if not, why.

use super::{
    Run,
    budgets::TrackedBudget,
    retry::Attempt,
    workload::{Reading, WorkloadState},
    workload_key::WorkloadKey,
};
use crate::{
    Finding, codes,
    diagnostics::options::FORCE,
    placement::{Consent, objections},
    snapshot::{Kind, Pod},
};

pub(super) enum Eligibility<'a> {
    /// It may go, at the cost of this budget.
    Evictable(Option<&'a TrackedBudget>),
    /// Time may change that.
    Waiting(Wait<'a>),
    /// It stays.
    Blocked(Box<Finding>),
}

pub(super) enum Wait<'a> {
    /// It is stopping on this node.
    Terminating(&'a str),

    Surge,
    Budget(&'a TrackedBudget),
    Replacement,
    /// It is the last Ready replica, and its siblings are down.
    Siblings,
    /// Its Job would fail for good, or has yet to be read.
    Job,
    /// What the server last said.
    Server(&'a str),
}

impl Run {
    pub(super) fn is_blocked(
        &self,
        key: &WorkloadKey,
        workload: &WorkloadState,
        pod: &Pod,
    ) -> bool {
        matches!(self.eligibility(key, workload, pod), Eligibility::Blocked(_))
    }

    pub(super) fn eligibility<'a>(
        &'a self,
        key: &WorkloadKey,
        workload: &WorkloadState,
        pod: &'a Pod,
    ) -> Eligibility<'a> {
        use Eligibility::{Evictable, Waiting};
        let blocked = |finding: Finding| {
            Eligibility::Blocked(Box::new(finding.on(pod.metadata.describe(Kind::Pod))))
        };
        match self.attempt(pod) {
            _ if pod.is_terminating() => return Waiting(Wait::Terminating(&pod.node_name)),
            Some(Attempt::Sent | Attempt::Accepted) => {
                return Waiting(Wait::Terminating(&pod.node_name));
            }
            Some(
                Attempt::Deferred { retry_at, reason, .. }
                | Attempt::Uncertain { retry_at, reason },
            ) if self.now < *retry_at => {
                return Waiting(Wait::Server(reason));
            }
            Some(Attempt::Refused(reason)) => {
                return blocked(Finding::error(codes::EVICTION_REFUSED, reason));
            }
            _ => {}
        }
        if !self.blocked_pods.is_empty() && self.blocked_pods.contains(&pod.metadata.full_name()) {
            return blocked(Finding::warning(codes::POD_SKIPPED, "the plan found it blocked"));
        }
        if self.would_fail_job(workload, pod) {
            return Waiting(Wait::Job);
        }
        if let Some(finding) = self.objection(key, pod) {
            return blocked(finding);
        }
        if pod.is_finished() {
            return Evictable(None);
        }
        if self.surges.contains_key(key) {
            return Waiting(Wait::Surge);
        }

        if pod.phase() == "Pending" {
            return Evictable(None);
        }
        let mut covering = self.budgets.covering(pod);
        let budget = covering.next();
        if covering.next().is_some() {
            let finding = Finding::error(
                codes::OVERLAPPING_BUDGETS,
                "it is under more than one PodDisruptionBudget",
            );
            return blocked(
                finding.with_help("delete all but one of them, or narrow their selectors"),
            );
        }
        if !pod.is_ready() {
            // It serves nobody. Whether a budget minds is for the server to say.
            return Evictable(None);
        }
        // An operator may be waiting to be asked, and the server keeps to the budget anyway.
        let may_ask = |tracked: &TrackedBudget| {
            tracked.budget.is_operators(pod)
                && workload.awaited() + self.leaving_siblings(workload, pod) == 0
        };
        let wait = match budget {
            Some(tracked) if !tracked.allows_eviction() && !may_ask(tracked) => {
                Wait::Budget(tracked)
            }
            None if self.leaving_siblings(workload, pod) > 0 || !workload.is_whole(self.now) => {
                Wait::Replacement
            }
            _ if self.is_last_ready_replica(workload, pod) => Wait::Siblings,
            _ => return Evictable(budget),
        };
        if self.is_waiting_in_vain(workload, &wait) {
            return blocked(explain(&wait, key, workload));
        }
        Waiting(wait)
    }

    /// Why a pod must stay. The plan has ruled most of this out, but pods turn up later too.
    fn objection(&self, key: &WorkloadKey, pod: &Pod) -> Option<Finding> {
        if let Some(reason) = self.surges.get(key).and_then(|surge| surge.failure()) {
            return Some(Finding::error(
                codes::SURGE_FAILED,
                format!("{key} could not be surged: {reason}"),
            ));
        }
        if self.returned.contains(&pod.metadata.uid) && !pod.is_finished() {
            let message = format!("the pods of {key} keep landing on cordoned nodes");
            let finding = Finding::error(codes::KEEPS_RETURNING, message);
            return Some(finding.with_help("remove what lets them: a toleration, or a nodeName"));
        }
        let finding = objections(pod, Consent::default(), self.began).into_iter().next()?;
        // Consent that was given to a plan does not stretch to what turns up after it.
        if self.approved.as_ref().is_some_and(|approved| !approved.covers(pod, self.began)) {
            return Some(
                finding.with_help("it was not in the plan that was approved; make a new plan"),
            );
        }
        objections(pod, self.request.consent(), self.began).into_iter().next()
    }

    fn would_fail_job(&self, workload: &WorkloadState, pod: &Pod) -> bool {
        if self.request.force || !pod.is_jobs() || pod.is_finished() {
            return false;
        }
        match &workload.reading {
            Reading::None | Reading::Sent => true,
            Reading::Unavailable => false,
            Reading::Read(job) => {
                // The Job's status may not count the pods that have just left yet.
                let to_evict = workload.live().filter(|pod| self.is_to_move(pod)).count();
                job.fails_if_evicted(
                    pod,
                    to_evict + workload.departures - workload.departures_when_read,
                )
            }
        }
    }

    /// How many other Ready replicas are, or may be, on their way out.
    pub(super) fn leaving_siblings(&self, workload: &WorkloadState, pod: &Pod) -> usize {
        let siblings = workload.live().filter(|other| other.metadata.uid != pod.metadata.uid);
        siblings
            .filter(|other| {
                other.is_ready() && self.attempt(other).is_some_and(Attempt::may_be_leaving)
            })
            .count()
    }

    fn is_last_ready_replica(&self, workload: &WorkloadState, pod: &Pod) -> bool {
        let is_exempt = self.request.force || workload.is_per_node || !workload.is_service();
        !is_exempt
            && workload.size() > 1
            && workload.ready() <= 1 + self.leaving_siblings(workload, pod)
    }

    /// Whether the pod has waited a whole ready timeout for siblings that are not on their way.
    fn is_waiting_in_vain(&self, workload: &WorkloadState, wait: &Wait<'_>) -> bool {
        let since = match wait {
            Wait::Siblings if workload.awaited() == 0 => self.phase_began,
            Wait::Replacement if workload.is_overdue => workload.complete_at,
            _ => return false,
        };
        self.now.saturating_sub(since) >= self.limits.ready_timeout
    }
}

/// What a pod is waiting for, as a finding on no object yet.
pub(super) fn explain(wait: &Wait<'_>, key: &WorkloadKey, workload: &WorkloadState) -> Finding {
    let cause = slowest_replica(workload);
    match wait {
        Wait::Terminating(node) => {
            Finding::error(codes::POD_TERMINATING, format!("it is still stopping on {node}"))
                .with_help("check its grace period and finalizers, and that its node is up")
        }
        Wait::Server(reason) => {
            Finding::error(codes::EVICTION_DEFERRED, format!("it is not evicted yet: {reason}"))
        }
        Wait::Budget(TrackedBudget { budget, .. }) => {
            let name = budget.metadata.describe(Kind::PodDisruptionBudget);
            let status = &budget.status;
            let counts =
                format!("{} healthy, {} needed", status.current_healthy, status.desired_healthy);
            let finding = Finding::error(
                codes::WAITING_FOR_BUDGET,
                format!("{name} allows no eviction ({counts}){cause}"),
            );
            if workload.live().any(|pod| status.disrupted_pods.get(pod.name()).is_some()) {
                return finding.with_help(
                    "an eviction that was cut short counts against the budget for two minutes",
                );
            }
            finding
        }
        Wait::Replacement | Wait::Surge => Finding::error(
            codes::WAITING_FOR_REPLACEMENT,
            format!("{key} is waiting for a replacement{cause}"),
        ),
        Wait::Siblings => Finding::error(
            codes::LAST_READY_REPLICA,
            format!("it is the last Ready replica of {key}{cause}"),
        )
        .with_help(format!("get the other replicas Ready, or pass {FORCE} to evict it regardless")),
        Wait::Job => Finding::error(
            codes::JOB_AWAITED,
            format!("evicting it would fail {key} for good, so it is left to finish"),
        )
        .with_help(format!("wait for the Job, or pass {FORCE} to evict it regardless")),
    }
}

/// The replica that the others are most likely waiting for.
fn slowest_replica(workload: &WorkloadState) -> String {
    match workload.live().find(|pod| !pod.is_ready()) {
        Some(pod) if pod.node_name().is_none() => format!(": {} fits on no node yet", pod.name()),
        Some(pod) => format!(": {} is not Ready", pod.name()),
        None if workload.shortfall() > 0 => ": a replica has not been created".into(),
        None => String::new(),
    }
}
