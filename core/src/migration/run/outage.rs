//! The brake: whether a workload's replacements have failed, and how.

use super::{
    judge::Judge,
    phase::Phase,
    replacement::{Health, unschedulable},
    workload::Controller,
};
use crate::{
    Error, ErrorKind, Finding, codes,
    diagnostics::{counted, options::NO_SURGE},
};

/// Why the run has left a workload with fewer available replicas than it should have.
pub(super) struct Outage {
    /// On the workload.
    pub finding: Finding,
    /// Whether it ends the run.
    pub is_final: bool,
}

impl Judge<'_> {
    pub fn outage(&self) -> Option<Outage> {
        let Self { workload, scene, census, .. } = self;
        let outage = |code, cause: String, is_final: bool| {
            let (key, replicas) = (&workload.key, counted(census.size, "replica"));
            let ready = (census.ready + census.released).min(census.size);
            let message = format!("{key} has {ready} of {replicas} Ready: {cause}");
            // Replacements from an earlier run may be waiting for the very nodes that are being reserved.
            let is_final = is_final && (code != codes::NO_CAPACITY || scene.phase.has_cordoned());
            Some(Outage { finding: Finding::error(code, message).on(key), is_final })
        };

        let troubled = workload.replacements().filter(|(_, it)| it.health.problem().is_some());
        if workload.is_worse_than_before(census)
            && let Some((pod, worst)) = troubled.min_by_key(|(_, it)| !it.health.is_final())
        {
            let is_canary = matches!(&scene.phase, Phase::Soak(_, uid) if *uid == pod.metadata.uid);
            let code = match worst.health {
                Health::Unschedulable(_) => codes::NO_CAPACITY,
                _ => codes::REPLACEMENT_UNHEALTHY,
            };
            let cause = format!("its replacement {} {}", pod.name(), worst.health.problem()?);
            return outage(code, cause, worst.health.is_final() || is_canary);
        }
        if let Some(lost) = &workload.progress.lost {
            return outage(codes::REPLACEMENT_UNHEALTHY, lost.clone(), true);
        }
        if census.awaited == 0 {
            return None;
        }
        if matches!(workload.controller, Controller::Replicated(_))
            && census.live < workload.desired
            && self.clock.has_waited(workload.progress.complete_at, scene.work.limits.ready_timeout)
        {
            let cause = "no replacement has been created; check its events and quota";
            let mut outage = outage(codes::REPLACEMENT_UNHEALTHY, cause.into(), true)?;
            if census.released > 0 {
                outage.finding = outage.finding.with_help(format!(
                    "if a quota has no room for a second pod, raise it, or pass {NO_SURGE} to let it restart"
                ));
            }
            return Some(outage);
        }
        let (pod, _) = workload.replacements().find(|(_, it)| it.health != Health::Ready)?;
        let (code, state) = match pod.node_name() {
            None => (codes::NO_CAPACITY, unschedulable(pod)),
            Some(node) => (codes::WAITING_FOR_REPLACEMENT, format!("is starting on {node}")),
        };
        outage(code, format!("its replacement {} {state}", pod.name()), false)
    }
}

/// The error for the first outage, with the others as its findings.
pub(super) fn outage_error(outages: Vec<Outage>) -> Error {
    let findings: Vec<_> = outages.into_iter().map(|outage| outage.finding).collect();
    let (code, message) = findings
        .first()
        .map_or((codes::REPLACEMENT_UNHEALTHY, ""), |first| (first.code, &first.message));
    Error::new(ErrorKind::Incomplete, code, message).with_findings(findings)
}
