//! Whether each pod may be evicted now and, if not, why.

use std::time::Duration;

use compact_str::CompactString as Str;

use super::{
    Allowance, Attempt, Drain, Verdict,
    replicas::{Count, Key, Replicas},
    surging::Stage,
};
use crate::{
    Finding, Severity, codes,
    diagnostics::some_of,
    placement::objection,
    snapshot::{Kind, Pod},
};

const CHARGED: &str = "an eviction that was cut short counts against the budget for two minutes";

pub(super) enum Gate<'a> {
    /// It may go, at the cost of this budget.
    Open(Option<Str>),
    /// Time may open it.
    Waiting(Wait<'a>),
    /// It stays.
    Shut(Box<Finding>),
}

pub(super) enum Wait<'a> {
    Leaving,
    Surge,
    Budget(&'a Allowance),
    Replacement,
    Server(&'a str),
}

impl Drain {
    pub(super) fn gate<'a>(
        &'a self,
        key: &Key,
        replicas: &Replicas,
        pod: &Pod,
        now: Duration,
    ) -> Gate<'a> {
        let shut =
            |finding: Finding| Gate::Shut(Box::new(finding.on(pod.metadata.describe(Kind::Pod))));
        let attempt = |pod: &Pod| self.attempts.get(&pod.metadata.uid).map(|(attempt, _)| attempt);
        match attempt(pod) {
            _ if pod.is_terminating() => return Gate::Waiting(Wait::Leaving),
            Some(Attempt::Sent | Attempt::Accepted) => return Gate::Waiting(Wait::Leaving),
            Some(Attempt::Deferred { until, reason }) if now < *until => {
                return Gate::Waiting(Wait::Server(reason));
            }
            Some(Attempt::Refused(reason)) => {
                return shut(Finding::error(codes::EVICTION_REFUSED, reason));
            }
            _ => {}
        }
        if let Some(finding) = self.objection(key, pod) {
            return shut(finding);
        }
        if self.surges.contains_key(key) && !pod.is_finished() {
            return Gate::Waiting(Wait::Surge);
        }
        if pod.is_finished() || pod.status.phase == "Pending" {
            return Gate::Open(None);
        }
        let budgets =
            self.budgets.get(pod.metadata.namespace()).into_iter().flat_map(|all| all.values());
        let mut covering = budgets.filter(|allowance| allowance.budget.covers(pod));
        match (covering.next(), covering.next()) {
            (Some(_), Some(_)) => shut(
                Finding::error(
                    codes::OVERLAPPING_BUDGETS,
                    "it is under more than one PodDisruptionBudget",
                )
                .with_help("delete all but one of them, or narrow their selectors"),
            ),
            // It serves nobody. Whether a budget minds is for the server to say.
            _ if !pod.is_ready() => Gate::Open(None),
            (Some(allowance), _) => {
                let Allowance { budget, spent, in_flight } = allowance;
                match budget.status.disruptions_allowed > *spent.max(in_flight) {
                    true => Gate::Open(Some(budget.metadata.name.clone())),
                    false => Gate::Waiting(Wait::Budget(allowance)),
                }
            }
            (None, _) => {
                // An eviction that seemed to fail may have gone through, so that pod stays first.
                let is_going = |other: &Pod| {
                    other.metadata.uid != pod.metadata.uid
                        && other.is_ready()
                        && attempt(other)
                            .is_some_and(|attempt| !matches!(attempt, Attempt::Refused(_)))
                };
                let is_turn = attempt(pod).is_some() || !replicas.live().any(is_going);
                match is_turn && replicas.is_whole(now) {
                    true => Gate::Open(None),
                    false => Gate::Waiting(Wait::Replacement),
                }
            }
        }
    }

    /// Why a pod must stay. The plan has ruled most of this out, but pods turn up later too.
    fn objection(&self, key: &Key, pod: &Pod) -> Option<Finding> {
        if !self.skipped.is_empty() && self.skipped.contains(&pod.metadata.full_name()) {
            return Some(Finding::warning(codes::POD_SKIPPED, "the plan found it blocked"));
        }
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
        objection(pod, self.request.force, self.request.delete_emptydir_data, self.began)
    }

    /// Whether there is anything left to do or to wait for.
    pub fn verdict(&self, now: Duration) -> Verdict {
        let may_return = |key| self.workloads.get(key).is_some_and(|it| it.may_return(now));
        let is_going = self.hosts.values().any(|host| !host.was_cordoned)
            || self.surges.values().any(|surge| surge.is_open())
            || (self.residents()).any(|(key, replicas, pod)| {
                !matches!(self.gate(key, replicas, pod, now), Gate::Shut(_))
            })
            || self.touched.iter().any(may_return);
        if is_going { Verdict::Going } else { Verdict::Over }
    }

    /// How many pods are yet to be evicted.
    pub fn left(&self) -> usize {
        let is_asked = |pod: &Pod| {
            matches!(
                self.attempts.get(&pod.metadata.uid),
                Some((Attempt::Sent | Attempt::Accepted, _))
            )
        };
        let waiting =
            self.residents().filter(|(_, _, pod)| !pod.is_terminating() && !is_asked(pod));
        // The watch may show one of these gone before its reply has come.
        let sent = self.attempts.values().filter(|(attempt, _)| matches!(attempt, Attempt::Sent));
        let is_lowered = |key| self.surges.get(key).is_some_and(|it| it.stage == Stage::Lowered);
        let waiting = waiting.filter(|(key, ..)| !is_lowered(*key));
        sent.count() + waiting.count().saturating_sub(self.skipped.len())
    }

    /// Each pod that is still on the pools, as `namespace/name`, and why.
    pub fn obstacles(&self, now: Duration) -> Vec<(String, Finding)> {
        let explain = |(key, replicas, pod): (&Key, &Replicas, &Pod)| {
            // A pod that is between tries is stuck on what the server last said.
            let deferred = match self.attempts.get(&pod.metadata.uid) {
                Some((Attempt::Deferred { reason, .. }, _)) => reason,
                _ => "its turn had not come",
            };
            let finding = match self.gate(key, replicas, pod, now) {
                Gate::Shut(finding) => *finding,
                Gate::Waiting(wait) => self.explain(&wait, key, replicas, pod),
                Gate::Open(_) => self.explain(&Wait::Server(deferred), key, replicas, pod),
            };
            (pod.metadata.full_name(), finding)
        };
        let mut obstacles: Vec<_> = self.residents().map(explain).collect();
        obstacles.sort_by(|a, b| a.0.cmp(&b.0));
        obstacles
    }

    fn explain(&self, wait: &Wait<'_>, key: &Key, replicas: &Replicas, pod: &Pod) -> Finding {
        let finding = match wait {
            Wait::Leaving => Finding::error(
                codes::POD_TERMINATING,
                format!("it is still stopping on {}", pod.node_name),
            )
            .with_help("check its grace period and finalizers, and that its node is up"),
            Wait::Server(reason) => {
                Finding::error(codes::EVICTION_DEFERRED, format!("it is not evicted yet: {reason}"))
            }
            Wait::Budget(Allowance { budget, .. }) => {
                let (name, status) =
                    (budget.metadata.describe(Kind::PodDisruptionBudget), &budget.status);
                let counts = format!(
                    "{} healthy, {} needed",
                    status.current_healthy, status.desired_healthy
                );
                let message = format!("{name} allows no eviction ({counts}){}", laggard(replicas));
                let finding = Finding::error(codes::WAITING_FOR_BUDGET, message);
                let is_charged =
                    |pod: &Pod| status.disrupted_pods.get(&pod.metadata.name).is_some();
                match replicas.live().any(is_charged) {
                    true => finding.with_help(CHARGED),
                    false => finding,
                }
            }
            Wait::Replacement | Wait::Surge => {
                let message = format!("{key} is waiting for a replacement{}", laggard(replicas));
                Finding::error(codes::WAITING_FOR_REPLACEMENT, message)
            }
        };
        finding.on(pod.metadata.describe(Kind::Pod))
    }

    /// Whether a drain that ends with these obstacles has done as it was asked.
    pub fn may_leave(&self, obstacles: &[Finding]) -> bool {
        self.request.skip_blocked || obstacles.is_empty()
    }

    /// What the plan could not tell: the obstacles that came up since, and the workloads whose
    /// last replacements are not Ready yet, which a drain does not wait for.
    pub fn parting_notes(&self, obstacles: Vec<Finding>) -> Vec<Finding> {
        let new = obstacles.into_iter().filter(Finding::is_error);
        let mut notes: Vec<_> =
            new.map(|it| Finding { severity: Severity::Warning, ..it }).collect();
        let touched = self.touched.iter().filter_map(|key| Some((key, self.workloads.get(key)?)));
        let short =
            touched.filter(|(_, it)| it.count != Count::Unpromised && !it.is_whole(Duration::MAX));
        let (mut homeless, mut starting) = (Vec::new(), Vec::new());
        for (key, replicas) in short {
            let is_homeless = replicas.live().any(Pod::is_unschedulable);
            if is_homeless { &mut homeless } else { &mut starting }.push(key.to_string());
        }
        if !homeless.is_empty() {
            let message = format!("some replacements fit on no node yet: {}", some_of(&homeless));
            let help = "check that the autoscaler adds nodes to the target";
            notes.push(Finding::warning(codes::REPLACEMENTS_PENDING, message).with_help(help));
        }
        if !starting.is_empty() {
            let message =
                format!("the last replacements are not Ready yet: {}", some_of(&starting));
            notes.push(Finding::info(codes::REPLACEMENTS_STARTING, message));
        }
        notes
    }
}

/// The replica that the others are most likely waiting for.
fn laggard(replicas: &Replicas) -> String {
    match replicas.live().find(|pod| !pod.is_ready()) {
        Some(pod) if pod.node_name.is_empty() => {
            format!(": {} fits on no node yet", pod.metadata.name)
        }
        Some(pod) => format!(": {} is not Ready", pod.metadata.name),
        None if replicas.shortfall() > 0 => ": a replica has not been created".into(),
        None => String::new(),
    }
}
