//! What becomes of the pods for which no node has room, and none may be added.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Destination, Scheduler};
use crate::{
    Finding, codes,
    diagnostics::{options::TO, some_of},
    placement::consent::Consent,
    placement::forecast::{
        MoveOutcome, PodToMove,
        findings::Findings,
        scale_up::{Limits, Pools},
    },
    snapshot::Pod,
};

impl<'a> Scheduler<'a> {
    pub(super) fn explain_unplaced(
        &mut self,
        unplaced: Vec<&mut PodToMove<'a>>,
        consent: Consent<'_>,
        findings: &mut Findings<'a>,
    ) {
        // Replicas share one diagnosis, and one failure to preempt.
        let mut diagnoses = FxHashMap::default();
        let mut cannot_preempt = FxHashSet::default();
        let mut beyond_maximum = Vec::new();
        let mut has_preempted = false;
        for moving in unplaced {
            let was_blocked = moving.outcome == MoveOutcome::Blocked;
            // A victim may leave room for more pods than the one that preempted it.
            if has_preempted && !was_blocked && self.place(moving, findings) {
                moving.is_reservable = false;
                continue;
            }
            let key = (self.simulation.profile_id(moving.replacement), moving.is_surged);
            let diagnosis = diagnoses.entry(key).or_insert_with(|| {
                self.invite_offers(moving);
                self.with_old_pod_gone(moving, |scheduler, candidate| {
                    scheduler.diagnose(moving, candidate)
                })
            });
            let is_without_room = diagnosis.as_ref().is_none_or(Finding::is_error);
            if is_without_room
                && !was_blocked
                && moving.pod.priority() > self.lowest_priority
                && !cannot_preempt.contains(&key)
            {
                if self.preempt(moving, consent, findings) {
                    has_preempted = true;
                    continue;
                }
                cannot_preempt.insert(key);
            }
            match diagnosis {
                Some(finding) if finding.is_error() => {
                    moving.outcome = MoveOutcome::Blocked;
                    findings.about(moving.pod, finding.clone());
                }
                _ if was_blocked => {}
                Some(finding) => findings.about(moving.pod, finding.clone()),
                None => beyond_maximum.push(moving),
            }
        }
        for moving in beyond_maximum {
            self.place_beyond_maximum(moving, findings);
        }
    }

    /// Places the pod where the scheduler would make room for it, if it can anywhere, or blocks
    /// it if that would evict real work.
    fn preempt(
        &mut self,
        moving: &mut PodToMove<'a>,
        consent: Consent<'_>,
        findings: &mut Findings<'a>,
    ) -> bool {
        let best = self.without_old_pod(moving, |this| {
            let Self { simulation, open_nodes, .. } = this;
            let choices = open_nodes.iter().filter_map(|&node| {
                let is_open = simulation.is_present(node);
                Some((node, is_open.then(|| simulation.victims(moving.replacement, node))??))
            });
            let choices: Vec<_> = choices.collect();
            choices.into_iter().min_by_key(|(_, victims)| {
                (victims.iter().map(|&id| simulation.pod(id).priority()).max(), victims.len())
            })
        });
        let Some((node_id, victims)) = best else { return false };

        let pods = || victims.iter().map(|&victim| self.simulation.pod(victim));
        let owners: BTreeSet<_> =
            pods().map(|pod| self.snapshot.owner_of(pod).to_string()).collect();
        let message = format!(
            "it fits only by preempting pods of lower priority, which may then stay Pending: {}",
            some_of(&Vec::from_iter(owners))
        );
        let finding = if pods().all(Pod::only_holds_room) {
            Finding::warning(codes::PREEMPTS_PODS, message)
                .with_help("if those pods matter, raise the target's maximum first")
        } else {
            let error = Finding::error(codes::PREEMPTS_PODS, message);
            consent.unless_allowed(error, moving.pod, "raise the target's maximum first")
        };
        if finding.is_error() {
            moving.outcome = MoveOutcome::Blocked;
        } else {
            victims.into_iter().for_each(|victim| self.remove(victim, node_id));
            self.move_to(moving, Destination::Node(node_id));
            self.settle(moving, node_id, findings);
            moving.is_reservable = false;
        }
        findings.about(moving.pod, finding);
        true
    }

    /// Counts the nodes that a pod would need beyond the maximum. Every other pod is settled by now.
    fn place_beyond_maximum(&mut self, moving: &mut PodToMove<'a>, findings: &mut Findings<'a>) {
        self.invite_offers(moving);
        let destination = self.with_old_pod_gone(moving, |scheduler, candidate| {
            let search = |pools| scheduler.search(candidate, pools, Limits::Ignored);
            search(Pools::Targets).or_else(|| search(Pools::Others))
        });
        let is_for_karpenter = matches!(destination, Some(Destination::New(option, _)) if self.scale_up.is_karpenters(option));
        if self.scale_up.is_expendable(moving.pod) && !is_for_karpenter {
            moving.is_reservable = false;
            let message = "no node has room for it, and nothing scales up for it: its priority is below the autoscaler's cutoff, so it will stay Pending";
            let help = "add nodes to the target first, or give it a higher priority";
            return findings.about(
                moving.pod,
                Finding::warning(codes::EXPENDABLE_PODS, message).with_help(help),
            );
        }

        let pool = destination
            .map(|destination| self.move_to(moving, destination))
            .and_then(|node_id| self.pool_of(node_id));
        let message = match pool {
            Some(pool) => format!("there is no room for it until pool {pool} may grow further"),
            None => "there is no room for it once the other pods have moved".into(),
        };
        let help = format!("raise the pool's maximum, or add a pool to {TO}");
        findings.about(moving.pod, Finding::error(codes::NO_ROOM, message).with_help(help));
        moving.outcome = MoveOutcome::Blocked;
    }
}
