//! Watches every replacement, and stops the run when one fails.

use std::time::Duration;

use super::{
    Run,
    event::Event,
    phases::Phase,
    replacement::{Health, Replacement, unschedulable},
    workload::{Controller, WorkloadState},
    workload_key::WorkloadKey,
};
use crate::{Error, ErrorKind, Finding, Result, codes, diagnostics::counted, snapshot::Pod};

/// How long the scheduler gets to preempt a placeholder for a replacement.
const PREEMPTION_PATIENCE: Duration = Duration::from_secs(3);

/// Why a workload has fewer Ready replicas than it should.
pub(super) struct Outage {
    /// `no-capacity` or `replacement-unhealthy`, on the workload.
    pub finding: Finding,
    /// Whether it ends the run.
    pub is_final: bool,
}

impl Run {
    /// Whether the workload's new pods are there because of this run.
    fn is_being_replaced(&self, key: &WorkloadKey, workload: &WorkloadState) -> bool {
        let is_surged = || self.surges.get(key).is_some_and(|surge| surge.has_begun());
        workload.controller != Controller::RunOnce && (workload.departures > 0 || is_surged())
    }

    pub(super) fn replacements(&self) -> impl Iterator<Item = (&WorkloadKey, &Pod, &Replacement)> {
        let replaced =
            self.affected_workloads().filter(|(key, it)| self.is_being_replaced(key, it));
        replaced.flat_map(|(key, workload)| {
            replacements_of(workload).map(move |(pod, it)| (key, pod, it))
        })
    }

    /// Brings what is known of each workload and replacement up to the present time.
    pub(super) fn observe_workloads(&mut self) {
        let patience =
            if self.reservation.is_preemptible() { PREEMPTION_PATIENCE } else { Duration::ZERO };
        let mut is_room_short = false;
        let mut never_replaced = Vec::new();
        for key in &self.affected {
            let is_being_replaced =
                self.workloads.get(key).is_some_and(|it| self.is_being_replaced(key, it));
            let Some(workload) = self.workloads.get_mut(key) else { continue };
            workload.advance(self.now);
            if !is_being_replaced {
                continue;
            }
            if workload.is_overdue {
                never_replaced.push(key.to_string());
            }
            for (uid, replacement) in &mut workload.new_pods {
                let Some(pod) = workload.pods.get(uid) else { continue };
                let had_been_ready = replacement.has_been_ready();
                replacement.observe(pod, self.nodes.health(&pod.node_name), &self.limits, self.now);
                if replacement.has_been_ready() && !had_been_ready {
                    workload.replaced = workload.departures.min(workload.replaced + 1);
                    self.proven += 1;
                    self.events
                        .push(Event::Ready { pod: format!("Pod {}", pod.metadata.full_name()) });
                }
                is_room_short |= pod.is_unschedulable() && replacement.waited(self.now) >= patience;
            }
            if !self.surges.contains_key(key) && !is_worse_than_before(workload, false) {
                // It is no worse than it was, so the replicas that are in trouble are not waited for.
                workload.tolerated = workload.tolerated.max(
                    troubled(workload).count()
                        + unready_old_pods(workload).min(workload.unready_before),
                );
            }
        }
        if is_room_short && self.phase.has_cordoned() {
            self.reservation.delete_all_soon();
        }
        for workload in never_replaced {
            let message = "its operator has not replaced a pod that was evicted";
            let help =
                "that is normal if it runs one pod for each node; otherwise, check the operator";
            self.warn(Finding::warning(codes::NOT_REPLACED, message).with_help(help).on(workload));
        }
    }

    /// Whether a replacement is in a trouble that it may yet get out of.
    pub(super) fn is_paused(&self) -> bool {
        self.affected_workloads().any(|(key, workload)| {
            workload.lost.is_some()
                || self.is_being_replaced(key, workload)
                    && is_worse_than_before(workload, self.surges.contains_key(key))
        })
    }

    /// Fails if a replacement has, leading with what is down and why.
    pub(super) fn check_replacements(&self) -> Result<()> {
        // Replacements from an earlier run may be waiting for the very nodes that are being reserved.
        let is_due = self.phase.has_cordoned()
            || self.phase == Phase::Reserve && self.operation.rolls_back().is_none();
        let may_have_failed =
            || self.is_paused() || self.affected_workloads().any(|(key, it)| self.is_late(key, it));
        if !is_due || !may_have_failed() {
            return Ok(());
        }
        let outages = self.outages();
        match outages.first().filter(|outage| outage.is_final) {
            Some(_) => Err(outage_error(outages)),
            None => Ok(()),
        }
    }

    /// Each workload that the run has left short of Ready replicas. Those that end it come first.
    pub(super) fn outages(&self) -> Vec<Outage> {
        let replaced =
            self.affected_workloads().filter(|(key, it)| self.is_being_replaced(key, it));
        let mut outages: Vec<_> =
            replaced.filter_map(|(key, workload)| self.outage(key, workload)).collect();
        outages.sort_by_key(|outage| !outage.is_final);
        outages
    }

    fn outage(&self, key: &WorkloadKey, workload: &WorkloadState) -> Option<Outage> {
        let outage = |code, cause: String, is_final| {
            let replicas = counted(workload.size(), "replica");
            let message = format!("{key} has {} of {replicas} Ready: {cause}", workload.ready());
            Some(Outage { finding: Finding::error(code, message).on(key), is_final })
        };

        if let Some((pod, worst)) = troubled(workload).min_by_key(|(_, it)| !it.health.is_final())
            && is_worse_than_before(workload, self.surges.contains_key(key))
        {
            let is_canary = matches!(&self.phase, Phase::Soak(_, uid) if *uid == pod.metadata.uid);
            let code = match worst.health {
                Health::Unschedulable(_) => codes::NO_CAPACITY,
                _ => codes::REPLACEMENT_UNHEALTHY,
            };
            let cause = format!("its replacement {} {}", pod.name(), worst.health.problem()?);
            return outage(code, cause, worst.health.is_final() || is_canary);
        }
        if let Some(lost) = &workload.lost {
            return outage(codes::REPLACEMENT_UNHEALTHY, lost.description.clone(), lost.is_checked);
        }
        if !self.is_awaited(key, workload) {
            return None;
        }
        if self.is_late(key, workload) {
            return outage(
                codes::REPLACEMENT_UNHEALTHY,
                "no replacement has been created; check its events and quota".into(),
                true,
            );
        }
        let (pod, _) = replacements_of(workload).find(|(pod, _)| !pod.is_ready())?;
        match pod.node_name() {
            None => outage(
                codes::NO_CAPACITY,
                format!("its replacement {} {}", pod.name(), unschedulable(pod)),
                false,
            ),
            Some(node) => outage(
                codes::WAITING_FOR_REPLACEMENT,
                format!("its replacement {} is starting on {node}", pod.name()),
                false,
            ),
        }
    }

    /// Whether a replacement that a controller owes has not even been created in time.
    fn is_late(&self, key: &WorkloadKey, workload: &WorkloadState) -> bool {
        matches!(workload.controller, Controller::Replicated(_))
            && self.now.saturating_sub(workload.complete_at) >= self.limits.ready_timeout
            && self.is_awaited(key, workload)
    }

    fn is_awaited(&self, key: &WorkloadKey, workload: &WorkloadState) -> bool {
        workload.awaited() > 0 || self.surges.get(key).is_some_and(|surge| surge.is_open())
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

fn replacements_of(workload: &WorkloadState) -> impl Iterator<Item = (&Pod, &Replacement)> {
    workload
        .new_pods
        .iter()
        .filter_map(|(uid, replacement)| Some((workload.pods.get(uid)?, replacement)))
}

fn troubled(workload: &WorkloadState) -> impl Iterator<Item = (&Pod, &Replacement)> {
    replacements_of(workload).filter(|(_, replacement)| replacement.health.problem().is_some())
}

fn unready_old_pods(workload: &WorkloadState) -> usize {
    workload
        .live()
        .filter(|pod| !pod.is_ready() && !workload.new_pods.contains_key(&pod.metadata.uid))
        .count()
}

/// Whether its replacements are in more trouble than its old pods were.
fn is_worse_than_before(workload: &WorkloadState, is_surged: bool) -> bool {
    let in_trouble = troubled(workload).count();
    if in_trouble == 0 || is_surged {
        // A surge's new pod stands beside the old one, which it is to replace.
        return in_trouble > workload.unready_before;
    }
    let crashing = troubled(workload).filter(|(pod, _)| pod.restarts() > 0).count();
    in_trouble + unready_old_pods(workload)
        > workload.unready_before + workload.crashing_before.min(crashing)
}
