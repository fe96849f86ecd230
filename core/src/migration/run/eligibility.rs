//! Whether each pod may be moved now and, if not, why.

use super::{
    Scene,
    budgets::TrackedBudget,
    judge::Judge,
    retry::Attempt,
    workload::{Controller, Member, Reading},
};
use crate::{
    Finding, codes,
    migration::keep_out,
    placement::{Consent, Waiver, objections},
    snapshot::{Kind, Pod},
};

pub(super) enum Verdict<'a> {
    Go(Method),
    /// Time may change that.
    Wait(Wait<'a>),
    /// It stays.
    Blocked(Box<Finding>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    /// Evict it, at the cost of this budget.
    Evict(Option<usize>),
    /// Release it from its ReplicaSet, and evict it once its replacement is available.
    Release,
}

pub(super) enum Wait<'a> {
    Terminating,
    Budget(usize, &'a TrackedBudget),
    Replacement,
    /// It is the last Ready replica, and its siblings are down.
    Siblings,
    /// Another member of its group is down.
    Quorum,
    /// It runs to completion.
    Work,
    /// It may go to spot, which is closed until the on-demand pods have moved.
    Spot,
    /// What the server last said.
    Server(&'a str),
}

impl Verdict<'_> {
    pub fn budget(&self) -> Option<usize> {
        match self {
            Self::Go(Method::Evict(budget)) => *budget,
            Self::Wait(Wait::Budget(budget, _)) => Some(*budget),
            _ => None,
        }
    }
}

impl Scene {
    pub(super) fn is_on_demand(&self, pod: &Pod) -> bool {
        let node = self.nodes.get(&pod.node_name);
        node.is_some_and(|node| keep_out::is_on_demand(pod, node, self.work.consent()))
    }
}

impl<'a> Judge<'a> {
    pub fn verdict(&self, member: &'a Member) -> Verdict<'a> {
        let Self { workload, scene, census, .. } = *self;
        let pod = &member.pod;
        let blocked = |finding: Finding| {
            Verdict::Blocked(finding.on(pod.metadata.describe(Kind::Pod)).into())
        };
        match &member.attempt {
            _ if pod.is_terminating() => return Verdict::Wait(Wait::Terminating),
            Some(Attempt::Sent | Attempt::Accepted) => return Verdict::Wait(Wait::Terminating),
            Some(
                Attempt::Deferred { retry_at, reason, .. }
                | Attempt::Uncertain { retry_at, reason },
            ) if !self.clock.has_reached(*retry_at) => return Verdict::Wait(Wait::Server(reason)),
            // A surge that fails never turns into an eviction.
            Some(Attempt::Refused(reason)) if member.is_being_released => {
                let message = format!("{} could not be surged: {reason}", workload.key);
                return blocked(Finding::error(codes::SURGE_FAILED, message));
            }
            Some(Attempt::Refused(reason)) => {
                return blocked(Finding::error(codes::EVICTION_REFUSED, reason));
            }
            _ => {}
        }
        if !scene.skipped.is_empty() && scene.skipped.contains(&pod.metadata.full_name()) {
            return blocked(Finding::warning(codes::POD_SKIPPED, "the plan found it blocked"));
        }
        if pod.is_finished() {
            return Verdict::Go(Method::Evict(None));
        }
        let siblings = workload.members.values().map(|member| &member.pod);
        if self.consent(codes::JOB_INTERRUPTED).awaits(pod, siblings) {
            return Verdict::Wait(Wait::Work);
        }
        if let Some(finding) = self.objection(member) {
            return blocked(finding);
        }
        if scene.nodes.is_keeping_out() && member.is_replica() && !scene.is_on_demand(pod) {
            return Verdict::Wait(Wait::Spot);
        }
        let is_unknown = matches!(workload.controller, Controller::Replicated(_))
            && !matches!(workload.reading, Reading::At(_));
        if is_unknown && workload.progress.standing.is_none() {
            return Verdict::Wait(Wait::Replacement);
        }
        if pod.phase() == "Pending" {
            return Verdict::Go(Method::Evict(None));
        }
        let mut covering = scene.budgets.covering(pod);
        let budget = covering.next();
        if covering.next().is_some() {
            let message = "it is under more than one PodDisruptionBudget";
            let finding = Finding::error(codes::OVERLAPPING_BUDGETS, message);
            return blocked(
                finding.with_help("delete all but one of them, or narrow their selectors"),
            );
        }
        if !pod.is_ready() {
            // It serves nobody. Whether a budget minds is for the server to say.
            return Verdict::Go(Method::Evict(None));
        }
        let verdict = match member.is_replica() {
            true => self.of_replica(member, budget),
            false => self.of_released_pod(budget),
        };
        match verdict {
            // Its siblings are not on their way, and it has waited a whole ready timeout for them.
            Verdict::Wait(wait @ (Wait::Siblings | Wait::Quorum))
                if census.awaited == 0
                    && self
                        .clock
                        .has_waited(scene.phase_began, scene.work.limits.ready_timeout) =>
            {
                blocked(self.explain(&wait, pod))
            }
            Verdict::Go(Method::Evict(_))
                if member.is_replica() && self.is_unnamed_restart(pod) =>
            {
                let message = format!("{} would be down, which the plan did not say", workload.key);
                let finding = Finding::error(codes::SINGLE_REPLICA, message);
                blocked(finding.with_help("run the same command again, for a plan that does"))
            }
            verdict => verdict,
        }
    }

    fn of_replica(
        &self,
        member: &Member,
        budget: Option<(usize, &'a TrackedBudget)>,
    ) -> Verdict<'a> {
        let Self { workload, census, .. } = *self;
        let pod = &member.pod;
        let others_leaving = census.leaving - usize::from(member.may_be_leaving());
        let others_available =
            census.available - usize::from(workload.is_available(member, &self.clock));
        let is_last = others_available <= others_leaving;
        let is_busy = census.awaited + others_leaving + census.released > 0;
        // A sibling that is Ready may be about to be available.
        let is_settling = census.has_young_pod || census.ready - 1 > others_available;
        if workload.treatment.surge.is_some()
            && workload.is_service()
            && (is_last || workload.treatment.is_budget_shut || member.is_being_released)
        {
            return match is_busy || is_settling {
                true => Verdict::Wait(Wait::Replacement),
                false => Verdict::Go(Method::Release),
            };
        }
        // An operator may be waiting to be asked, and the server keeps to the budget anyway.
        let may_ask = |tracked: &TrackedBudget| tracked.budget.is_operators(pod) && !is_busy;
        let needs_all =
            workload.needs_quorum || workload.progress.is_overdue && !workload.is_per_node;
        let is_another_down = others_available + 1 < census.size;
        let must_stay_up = workload.is_service() && !workload.is_per_node && census.size > 1;
        Verdict::Wait(match budget {
            // A budget counts the pods that are Ready, though they may not be available yet.
            Some((id, tracked))
                if !tracked.allows_eviction(census.ready - census.available)
                    && !may_ask(tracked) =>
            {
                Wait::Budget(id, tracked)
            }
            None if is_busy => Wait::Replacement,
            None if needs_all && is_another_down && !self.permits(codes::QUORUM, pod) => {
                Wait::Quorum
            }
            None if is_settling && !needs_all => Wait::Replacement,
            _ if is_last
                && must_stay_up
                && (is_busy || !self.permits(codes::LAST_READY_REPLICA, pod)) =>
            {
                Wait::Siblings
            }
            _ => return Verdict::Go(Method::Evict(budget.map(|(id, _)| id))),
        })
    }

    fn of_released_pod(&self, budget: Option<(usize, &'a TrackedBudget)>) -> Verdict<'a> {
        let Self { workload, census, .. } = *self;
        let was_crashing = workload.progress.standing.as_ref().is_some_and(|it| it.crashing > 0);
        // Its Deployment may have been scaled to nothing.
        let is_replaced = census.available > 0 || census.size == 0 || was_crashing;
        match budget {
            _ if census.awaited > 0 || !is_replaced => Verdict::Wait(Wait::Replacement),
            Some((id, tracked)) if !tracked.allows_eviction(0) => {
                Verdict::Wait(Wait::Budget(id, tracked))
            }
            _ => Verdict::Go(Method::Evict(budget.map(|(id, _)| id))),
        }
    }

    /// Whether evicting the pod would take down a workload that the plan did not name.
    fn is_unnamed_restart(&self, pod: &Pod) -> bool {
        let Self { workload, census, scene, .. } = *self;
        let policy = &scene.work.policy;
        let has_asked_for_it = (policy.force || policy.no_surge) && !policy.no_downtime;
        let is_accepted = has_asked_for_it && scene.work.approved.is_none();
        census.size <= 1
            && workload.is_service()
            && !workload.is_per_node
            && !workload.treatment.may_restart
            && !is_accepted
            && !self.permits(codes::SINGLE_REPLICA, pod)
    }

    /// The user's consent, or none if an approved plan did not show this harm to this workload.
    fn consent(&self, code: &str) -> Consent<'a> {
        let work = &self.scene.work;
        match &work.approved {
            Some(approved) if !approved.waives(code, &self.workload.treatment.name) => {
                Consent::default()
            }
            _ => work.consent(),
        }
    }

    fn permits(&self, code: &str, pod: &Pod) -> bool {
        self.consent(code).allows(code, pod)
    }

    /// Why a pod must stay. The plan has ruled most of this out, but pods turn up later too.
    fn objection(&self, member: &Member) -> Option<Finding> {
        let (pod, work, began) = (&member.pod, &self.scene.work, self.scene.epoch);
        if member.keeps_returning {
            let message =
                format!("the pods of {} keep landing on cordoned nodes", self.workload.key);
            let finding = Finding::error(codes::KEEPS_RETURNING, message);
            return Some(finding.with_help("remove what lets them: a toleration, or a nodeName"));
        }
        if let Some(cause) = work.spot_guard.as_ref().and_then(|guard| guard.objection(pod))
            && member.is_replica()
        {
            let message = format!("it should stay on demand, as {cause}");
            return Some(Finding::error(codes::NEEDS_ON_DEMAND, message));
        }
        let is_approved = |object: &str| {
            work.approved.as_ref().is_none_or(|it| it.waives(codes::DO_NOT_EVICT, object))
        };
        if self.scene.nodes.is_protected(&pod.node_name)
            && !(work.consent().allows(codes::DO_NOT_EVICT, pod)
                && is_approved(&format!("Node {}", pod.node_name)))
        {
            let message = format!("its node {} asks not to be disrupted", pod.node_name);
            let finding = Finding::error(codes::DO_NOT_EVICT, message);
            return Some(finding.with_help("run the same command again, for a plan that says so"));
        }
        // The run that released a pod had its consent, and the pod has no controller only since.
        let finding = objections(pod, Consent::default(), began)
            .into_iter()
            .next()
            .filter(|_| member.is_replica())?;
        // Consent that was given to a plan does not stretch to what turns up after it.
        if work.approved.as_ref().is_some_and(|approved| !approved.covers(pod, began)) {
            return Some(
                finding.with_help("it was not in the plan that was approved; make a new plan"),
            );
        }
        objections(pod, work.consent(), began).into_iter().next()
    }

    /// What a pod is waiting for, as a finding on no object yet.
    pub fn explain(&self, wait: &Wait<'_>, pod: &Pod) -> Finding {
        let (key, cause) = (&self.workload.key, self.slowest_replica());
        let waiver = |code| Waiver::help(code, pod);
        match wait {
            Wait::Terminating => {
                let message = format!("it is still stopping on {}", pod.node_name);
                Finding::error(codes::POD_TERMINATING, message)
                    .with_help("check its grace period and finalizers, and that its node is up")
            }
            Wait::Server(reason) => {
                Finding::error(codes::EVICTION_DEFERRED, format!("it is not evicted yet: {reason}"))
            }
            Wait::Spot => self.explain(&Wait::Server("the on-demand pods move first"), pod),
            Wait::Budget(_, TrackedBudget { budget, .. }) => {
                let (name, status) =
                    (budget.metadata.describe(Kind::PodDisruptionBudget), &budget.status);
                let message = format!(
                    "{name} allows no eviction ({} healthy, {} needed){cause}",
                    status.current_healthy, status.desired_healthy
                );
                let mut finding = Finding::error(codes::WAITING_FOR_BUDGET, message);
                if self
                    .workload
                    .replicas()
                    .any(|it| status.disrupted_pods.get(it.pod.name()).is_some())
                {
                    let help =
                        "an eviction that was cut short counts against the budget for two minutes";
                    finding = finding.with_help(help);
                }
                finding
            }
            Wait::Replacement => self.explain_replacement(),
            Wait::Siblings => {
                let message = format!("it is the last Ready replica of {key}{cause}");
                let waiver = waiver(codes::LAST_READY_REPLICA);
                Finding::error(codes::LAST_READY_REPLICA, message).with_help(format!(
                    "get the other replicas Ready, or {waiver} to evict it regardless"
                ))
            }
            Wait::Quorum => {
                let message = format!("another member of {key} is down{cause}");
                let waiver = waiver(codes::QUORUM);
                Finding::error(codes::QUORUM, message).with_help(format!(
                    "get that member Ready, or {waiver} to evict this one regardless"
                ))
            }
            Wait::Work => {
                let message = format!("it runs to completion for {key}, so it is left to finish");
                let waiver = waiver(codes::JOB_INTERRUPTED);
                Finding::error(codes::JOB_AWAITED, message)
                    .with_help(format!("wait for it, or {waiver} to evict it"))
            }
        }
    }

    /// Says that the workload waits for a replacement, and why.
    pub fn explain_replacement(&self) -> Finding {
        let (key, cause) = (&self.workload.key, self.slowest_replica());
        let message = format!("{key} is waiting for a replacement{cause}");
        Finding::error(codes::WAITING_FOR_REPLACEMENT, message)
    }

    /// The replica that the others are most likely waiting for.
    fn slowest_replica(&self) -> String {
        let slowest =
            self.workload.replicas().find(|it| !self.workload.is_available(it, &self.clock));
        match slowest.map(|member| &member.pod) {
            Some(pod) if pod.node_name().is_none() => {
                format!(": {} fits on no node yet", pod.name())
            }
            Some(pod) if pod.is_ready() => format!(": {} is not available yet", pod.name()),
            Some(pod) => format!(": {} is not Ready", pod.name()),
            None if self.census.live < self.census.size => {
                ": a replica has not been created".into()
            }
            None => String::new(),
        }
    }
}
