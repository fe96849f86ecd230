//! Says how a run stands.

use std::time::Duration;

use super::{
    Run,
    assessment::Count,
    clock::Clock,
    eligibility::{Verdict, Wait},
    event::{Event, PodCounts},
    judge::Judge,
    outage::{Outage, outage_error},
    phase::Phase,
    retry::Attempt,
};
use crate::{
    Error, ErrorKind, Finding, Result, Severity, codes,
    diagnostics::{counted, options::DELETE_UNHEALTHY_PODS, some_of},
    format_duration,
    migration::limits::timed_out,
    snapshot::Kind,
    undo::log::LogEntry,
};

impl Run {
    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.journal.events)
    }

    /// Where the pods stand.
    pub fn pod_counts(&self) -> PodCounts {
        let tally = self.workloads.tally;
        PodCounts {
            moved: self.evicted_count().saturating_sub(tally[Count::Unproven]),
            starting: tally[Count::Starting],
            pending: tally[Count::Pending],
            failing: tally[Count::Failing],
            remaining: tally[Count::Remaining].saturating_sub(self.scene.skipped.len()),
        }
    }

    /// How many pods have left the old nodes.
    pub fn evicted_count(&self) -> usize {
        self.journal.moved.len()
    }

    /// Brings the run's entry in the log up to date. It counts as the run's result or error does.
    pub fn update_entry(&self, entry: &mut LogEntry) {
        entry.phase = Some(self.phase_name().into());
        entry.moved = self.evicted_count();
        entry.remaining = match self.ending.is_settled {
            true => self.answer.stayed.len(),
            false => self.workloads.tally[Count::Remaining],
        };
    }

    /// What the run is mainly waiting for. A soak needs no explaining.
    pub fn main_obstacle(&self) -> Option<Finding> {
        match self.scene.phase {
            Phase::Reserve => self.reservation.unscheduled().into_iter().next(),
            Phase::Canary | Phase::Move => {
                let outage = self.outages().into_iter().next().map(|outage| outage.finding);
                let obstacle =
                    || self.obstacles().into_iter().map(|(_, it)| it).find(Finding::is_error);
                let kept_off_spot = || {
                    let judge = self.judges().find(Judge::keeps_spot_closed)?;
                    self.scene.nodes.is_keeping_out().then(|| judge.explain_replacement())
                };
                outage.or_else(obstacle).or_else(kept_off_spot)
            }
            _ => None,
        }
    }

    pub(super) fn phase_name(&self) -> &'static str {
        match self.scene.phase {
            Phase::Steer | Phase::Plan => "steer",
            Phase::Reserve => "reserve",
            Phase::Cordon => "cordon",
            Phase::Canary if self.workloads.tally[Count::Unsettled] > 0 => "canary",
            Phase::Soak(..) => "soak",
            Phase::Canary | Phase::Move if self.workloads.tally[Count::Remaining] > 0 => "move",
            Phase::Canary | Phase::Move | Phase::HandOver(_) => "verify",
            Phase::Stop | Phase::CleanUp | Phase::Over => self.ending.phase,
        }
    }

    fn judges(&self) -> impl Iterator<Item = Judge<'_>> {
        let affected = self.workloads.affected();
        affected.map(|(_, workload)| Judge::new(workload, &self.scene, Clock::at(self.scene.now)))
    }

    /// Each workload that the run has left short of replicas. Those that end it come first.
    pub(super) fn outages(&self) -> Vec<Outage> {
        let mut outages: Vec<_> = self.judges().filter_map(|judge| judge.outage()).collect();
        outages.sort_by_key(|outage| !outage.is_final);
        outages
    }

    /// Each pod that is still on the old nodes, as `namespace/name`, and why.
    fn obstacles(&self) -> Vec<(String, Finding)> {
        let mut obstacles = Vec::new();
        for judge in self.judges() {
            for member in judge.workload.to_move() {
                let pod = &member.pod;
                let mut finding = match (judge.verdict(member), &member.attempt) {
                    (Verdict::Blocked(finding), _) => *finding,
                    (Verdict::Wait(wait), _) => judge.explain(&wait, pod),
                    // A pod that is between tries is stuck on what the server last said.
                    (
                        _,
                        Some(Attempt::Deferred { reason, .. } | Attempt::Uncertain { reason, .. }),
                    ) => judge.explain(&Wait::Server(reason), pod),
                    _ => judge.explain(&Wait::Server("its turn had not come"), pod),
                };
                let is_protected =
                    !pod.is_ready() && self.scene.budgets.covering(pod).next().is_some();
                let is_rollback = self.scene.work.scope.rollback.is_some();
                if is_protected && is_rollback && finding.code == codes::EVICTION_DEFERRED {
                    finding = finding.with_help(format!(
                        "its budget protects it though it is not Ready; pass {DELETE_UNHEALTHY_PODS}"
                    ));
                }
                obstacles
                    .push((pod.metadata.full_name(), finding.on(pod.metadata.describe(Kind::Pod))));
            }
        }
        obstacles.sort_by(|a, b| a.0.cmp(&b.0));
        obstacles
    }

    pub(super) fn no_capacity(&self) -> Error {
        let targets = match &self.scene.work.targets[..] {
            [] => "the cluster".into(),
            pools => pools.join(", "),
        };
        let waited = self.scene.now.saturating_sub(self.scene.phase_began).as_secs_f64().round();
        let waited = format_duration(Duration::from_secs(waited as u64));
        let message = format!("{targets} did not get the nodes that the pods need within {waited}");
        Error::new(ErrorKind::Incomplete, codes::NO_CAPACITY, message)
            .with_findings(self.reservation.unscheduled())
    }

    /// The error of a batch whose time is up.
    pub(super) fn timed_out(&self) -> Error {
        if self.scene.phase == Phase::Reserve {
            return self.no_capacity();
        }
        let outages = self.outages();
        let is_starved = outages.first().is_some_and(|it| it.finding.code == codes::NO_CAPACITY);
        if is_starved && self.journal.proven == 0 {
            return outage_error(outages);
        }
        let mut findings: Vec<_> = outages.into_iter().map(|outage| outage.finding).collect();
        findings.extend(self.obstacles().into_iter().map(|(_, finding)| finding));
        timed_out(self.scene.work.limits.timeout.unwrap_or_default()).with_findings(findings)
    }

    /// Adds a batch that has done all that it could to the result, or says which pods are left.
    pub(super) fn conclude_batch(&mut self) -> Result<()> {
        let (pods, obstacles): (Vec<_>, Vec<_>) = self.obstacles().into_iter().unzip();
        let (count, work) = (counted(pods.len(), "pod"), &self.scene.work);
        self.answer.stayed = pods;
        if !obstacles.is_empty() && (!work.policy.skip_blocked || work.roll.is_some()) {
            self.ending.is_settled = true;
            let help = match work.roll {
                Some(_) => "the drain goes no further; mend these, and run the same command again",
                None => "the rest have moved; mend these, and run the same command again",
            };
            let message = format!("{count} could not be moved");
            return Err(Error::new(ErrorKind::Incomplete, codes::PODS_REMAIN, message)
                .with_help(help)
                .with_findings(obstacles));
        }
        let unforeseen = obstacles.into_iter().filter(Finding::is_error);
        let unforeseen =
            unforeseen.map(|finding| Finding { severity: Severity::Warning, ..finding });
        let findings: Vec<_> = unforeseen.chain(self.unfinished_replacements()).collect();
        self.journal.findings.extend(findings);
        Ok(())
    }

    /// The workloads whose last replacements are not available, which `no_wait` does not wait for.
    fn unfinished_replacements(&self) -> Vec<Finding> {
        let (mut pending, mut starting) = (Vec::new(), Vec::new());
        for Judge { workload, .. } in
            self.judges().filter(|it| it.workload.is_service() && it.census.awaited > 0)
        {
            let has_no_room = workload.replicas().any(|member| member.pod.is_unschedulable());
            if has_no_room { &mut pending } else { &mut starting }.push(workload.key.to_string());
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
}
