//! Says how a run stands, and how it ended.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::{
    Run,
    brake::outage_error,
    eligibility::{Eligibility, Wait, explain},
    event::PodCounts,
    phases::Phase,
    replacement::Health,
    retry::Attempt,
};
use crate::{
    Error, ErrorKind, Finding, OperationState, Result, Severity, codes,
    diagnostics::{
        counted,
        options::{DELETE_UNHEALTHY_PODS, NO_RESERVE},
        some_of,
    },
    format_duration,
    migration::{limits::timed_out, plan::Migration, request::OnFailure},
    snapshot::{Kind, Pod},
};

/// What to do about a run that has failed, once its placeholders and surges are cleaned up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterFailure {
    /// Leave everything as it is.
    Stop,
    /// Undo the operation: no pod has moved, so that puts everything back.
    Undo,
    /// Roll the operation back.
    RollBack,
}

impl Run {
    /// Where the pods stand. This looks at every pod, so do not call it at every event.
    pub fn pod_counts(&self) -> PodCounts {
        let mut counts = PodCounts::default();
        for (_, _, replacement) in self.replacements() {
            match replacement.health {
                Health::Ready => {}
                Health::Starting => counts.starting += 1,
                Health::Pending | Health::Unschedulable(_) => counts.pending += 1,
                Health::Doubtful(_) | Health::Failed(_) => counts.failing += 1,
            }
        }
        let has_left =
            |pod: &Pod| pod.is_terminating() || self.moved.contains_key(&pod.metadata.uid);
        let remaining = self.remaining_pods().filter(|(_, _, pod)| !has_left(pod)).count();
        counts.remaining = remaining.saturating_sub(self.blocked_pods.len());
        let awaited: usize =
            self.affected_workloads().map(|(_, workload)| workload.awaited()).sum();
        // The watch may not show a pod's eviction yet.
        let unseen =
            self.remaining_pods().filter(|(_, _, pod)| has_left(pod) && !pod.is_terminating());
        counts.moved = self.moved.len().saturating_sub(awaited + unseen.count());
        counts
    }

    /// How many pods have left the old pools.
    pub fn evicted_count(&self) -> usize {
        self.moved.len()
    }

    /// Adds events for the nodes that have fallen empty and the placeholders that have a node. This
    /// looks at every pod too.
    pub fn survey(&mut self) {
        if self.phase == Phase::Reserve {
            return self.events.extend(self.reservation.take_progress());
        }
        let pods = self.workloads.values().flat_map(|workload| workload.pods.values());
        let to_move =
            pods.filter(|pod| self.nodes.is_source(&pod.node_name) && self.scope.includes(pod));
        let occupied: FxHashSet<_> = to_move.map(|pod| pod.node_name.as_str()).collect();
        self.events.extend(self.nodes.take_drained(&occupied));
    }

    /// What the run is mainly waiting for. A soak needs no explaining.
    pub fn main_obstacle(&self) -> Option<Finding> {
        match self.phase {
            Phase::Reserve => self.reservation.unscheduled().into_iter().next(),
            Phase::Soak(..) => None,
            _ => {
                let outage = self.outages().into_iter().next().map(|outage| outage.finding);
                outage.or_else(|| {
                    self.obstacles().into_iter().map(|(_, it)| it).find(Finding::is_error)
                })
            }
        }
    }

    /// Each pod that is still on the old pools, as `namespace/name`, and why.
    fn obstacles(&self) -> Vec<(String, Finding)> {
        let mut obstacles = Vec::new();
        for (key, workload, pod) in self.remaining_pods() {
            let mut finding = match (self.eligibility(key, workload, pod), self.attempt(pod)) {
                (Eligibility::Blocked(finding), _) => *finding,
                (Eligibility::Waiting(wait), _) => explain(&wait, key, workload),
                // A pod that is between tries is stuck on what the server last said.
                (_, Some(Attempt::Deferred { reason, .. } | Attempt::Uncertain { reason, .. })) => {
                    explain(&Wait::Server(reason), key, workload)
                }
                _ => explain(&Wait::Server("its turn had not come"), key, workload),
            };
            let is_protected = !pod.is_ready() && self.budgets.covering(pod).next().is_some();
            if is_protected
                && finding.code == codes::EVICTION_DEFERRED
                && self.operation.rolls_back().is_some()
            {
                finding.help = Some(format!(
                    "its budget protects it though it is not Ready; pass {DELETE_UNHEALTHY_PODS}"
                ).into());
            }
            obstacles
                .push((pod.metadata.full_name(), finding.on(pod.metadata.describe(Kind::Pod))));
        }
        obstacles.sort_by(|a, b| a.0.cmp(&b.0));
        obstacles
    }

    pub(super) fn no_capacity(&self) -> Error {
        let targets = self.nodes.describe_targets();
        let waited = format_duration(Duration::from_secs(self.now.as_secs()));
        let message = format!("{targets} did not get the nodes that the pods need within {waited}");
        Error::new(ErrorKind::Incomplete, codes::NO_CAPACITY, message)
            .with_findings(self.reservation.unscheduled())
    }

    /// The error of a run whose deadline has passed.
    pub fn timed_out(&mut self, now: Duration) -> Error {
        self.now = now;
        if self.phase == Phase::Reserve {
            return self.no_capacity();
        }
        let outages = self.outages();
        let is_starved =
            outages.first().is_some_and(|outage| outage.finding.code == codes::NO_CAPACITY);
        if is_starved && self.proven == 0 {
            return outage_error(outages);
        }
        let mut findings: Vec<_> = outages.into_iter().map(|outage| outage.finding).collect();
        findings.extend(self.obstacles().into_iter().map(|(_, finding)| finding));
        timed_out(self.limits.timeout.unwrap_or(now)).with_findings(findings)
    }

    /// Fills in the result of a run that [is done](Self::is_done), or says which pods are left.
    pub fn conclude(&self, answer: &mut Migration) -> Result<()> {
        let (pods, obstacles): (Vec<_>, Vec<_>) = self.obstacles().into_iter().unzip();
        if !pods.is_empty() && !self.request.skip_blocked {
            let message = format!("{} could not be moved", counted(pods.len(), "pod"));
            return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_help("the rest have moved; mend these, and run the same command again")
                .with_findings(obstacles));
        }
        answer.evicted.extend(self.evicted());
        answer.stayed = pods;
        answer.findings.extend_from_slice(&self.findings);
        let unforeseen = obstacles.into_iter().filter(Finding::is_error);
        answer
            .findings
            .extend(unforeseen.map(|finding| Finding { severity: Severity::Warning, ..finding }));
        answer.findings.extend(self.unfinished_replacements());
        Ok(())
    }

    fn evicted(&self) -> Vec<String> {
        let mut pods: Vec<_> = self.moved.values().cloned().collect();
        pods.sort();
        pods
    }

    /// The workloads whose last replacements are not Ready, which `no_wait` does not wait for.
    fn unfinished_replacements(&self) -> Vec<Finding> {
        let mut pending = Vec::new();
        let mut starting = Vec::new();
        for (key, workload) in self.affected_workloads() {
            if !workload.is_service() || workload.awaited() == 0 {
                continue;
            }
            if workload.live().any(Pod::is_unschedulable) {
                pending.push(key.to_string());
            } else {
                starting.push(key.to_string());
            }
        }
        let mut findings = Vec::new();
        if !pending.is_empty() {
            let message = format!("some replacements fit on no node yet: {}", some_of(&pending));
            let help = "check that the autoscaler adds nodes to the target";
            findings.push(Finding::warning(codes::REPLACEMENTS_PENDING, message).with_help(help));
        }
        if !starting.is_empty() {
            let message =
                format!("the last replacements are not Ready yet: {}", some_of(&starting));
            findings.push(Finding::info(codes::REPLACEMENTS_STARTING, message));
        }
        findings
    }

    /// What to do about the run's failure.
    pub fn after_failure(&self, error: &Error) -> AfterFailure {
        let is_stopped_on_purpose =
            error.kind() == ErrorKind::Cancelled || error.code() == codes::UNCORDONED_MEANWHILE;
        // All that is left to fail then is the cleaning up.
        let has_succeeded = self.is_done() && error.code() != codes::PODS_REMAIN;
        if is_stopped_on_purpose || has_succeeded || self.operation.rolls_back().is_some() {
            AfterFailure::Stop
        } else if self.request.on_failure == OnFailure::Rollback {
            AfterFailure::RollBack
        } else if error.code() == codes::NO_CAPACITY && self.proven == 0 && !self.has_moved_before {
            AfterFailure::Undo
        } else {
            AfterFailure::Stop
        }
    }

    /// The run's error with its id, what was done so far, and the way on. `is_reverted` says
    /// whether the operation has been undone or rolled back since.
    pub fn describe_failure(&self, error: Error, is_reverted: bool) -> Error {
        let id = self.operation.rolls_back().unwrap_or(self.operation.id());
        let state = OperationState {
            id: id.into(),
            phase: self.phase_name(),
            cordoned: self.nodes.cordoned.iter().cloned().collect(),
            evicted: self.evicted(),
            reverted: is_reverted,
            is_drain: self.operation.is_drain(),
        };
        let capacity = "check the target's quota, stock, maximum and taints";
        let error = match error.code() {
            codes::NO_CAPACITY if self.phase == Phase::Reserve => error.with_help(format!(
                "{capacity}; if the pods may as well go elsewhere, pass {NO_RESERVE}"
            )),
            codes::NO_CAPACITY => {
                error.with_help(format!("{capacity}, and run the same command again"))
            }
            codes::REPLACEMENT_UNHEALTHY => error.with_help(
                "see the pod's events and logs, mend the cause, and run the same command again",
            ),
            _ => error,
        };
        error.with_operation(state)
    }

    /// The phase that it is in, such as `soak`.
    pub fn phase_name(&self) -> &'static str {
        match self.phase {
            Phase::Steer => "steer",
            Phase::Reserve => "reserve",
            Phase::Cordon => "cordon",
            Phase::Canary => "canary",
            Phase::Soak(..) => "soak",
            Phase::Move | Phase::Done if self.remaining_pods().next().is_some() => "move",
            Phase::Move | Phase::Done => "verify",
        }
    }
}
