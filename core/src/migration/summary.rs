//! A plan in few words: its summary, and its findings in groups.

use std::collections::BTreeSet;

use super::{plan::Migration, work::RunWork};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{counted, some_of},
    placement::MoveOutcome,
    snapshot::Kind,
};

/// Up to so many findings of one sort are shown one by one.
const UNGROUPED: usize = 3;

impl Migration {
    pub(super) fn summarize(&self, snapshot: &Snapshot, work: &RunWork) -> Vec<String> {
        let moving = self.moves.iter().filter(|step| step.outcome != MoveOutcome::Blocked).count();
        let mut sentences = vec![format!(
            "{} of {} will leave {}.",
            counted(moving - self.awaited.len(), "pod"),
            counted(self.approval.workloads.len(), "workload"),
            counted(self.nodes.len(), "node"),
        )];
        if work.spot_guard.is_some() && self.nodes.is_empty() {
            sentences = vec!["No on-demand node will be emptied.".into()];
        }
        for growth in self.growth.iter().filter(|growth| growth.nodes > 0) {
            let nodes = counted(growth.nodes as usize, "node");
            sentences.push(match (growth.estimated, growth.machine_types.as_slice()) {
                (false, _) => format!("The pool {} will add {nodes}.", growth.pool),
                (true, []) => format!("The pool {} will add an estimated {nodes}.", growth.pool),
                (true, types) => format!(
                    "The pool {} will add an estimated {nodes} ({}).",
                    growth.pool,
                    some_of(types)
                ),
            });
        }
        let is_about = |code| self.findings.iter().filter(move |finding| finding.code == code);
        if !snapshot.has(Kind::Pod) {
            sentences = vec!["What has to move is unknown, as the input holds no pods.".into()];
        }
        if self.moves.iter().any(|step| step.outcome == MoveOutcome::Unknown) {
            let is_empty = |pool: &&String| {
                is_about(codes::TARGET_EMPTY).any(|it| it.object == Some(format!("Pool {pool}")))
            };
            for pool in work.targets.iter().filter(is_empty) {
                sentences.push(format!("How many nodes the pool {pool} will add is unknown."));
            }
        }
        if !self.capped.is_empty() {
            let is_lifted = !self.stayed.is_empty() || !work.policy.exclude_namespaces.is_empty();
            let until = if is_lifted { ", until the run ends with pods left there" } else { "" };
            let pools = some_of(&self.capped);
            sentences.push(format!("Karpenter will be kept from growing {pools}{until}."));
        }
        if !self.surges.is_empty() {
            let surged = counted(self.surges.len(), "Deployment");
            sentences.push(format!("{surged} will start a replacement before the old pod goes."));
        }
        // Every harm is named in full, as nothing may go down that the plan did not name.
        let consequences = [
            (codes::SINGLE_REPLICA, "workload", "will be down briefly"),
            (codes::EMPTYDIR_DATA, "workload", "will lose emptyDir data"),
            (codes::HOSTPATH_DATA, "workload", "will leave hostPath data behind"),
            (codes::BARE_POD, "pod", "will not be replaced"),
            (codes::JOB_INTERRUPTED, "job", "will be interrupted"),
            (codes::PREEMPTS_PODS, "workload", "will preempt other pods"),
            (codes::EXPENDABLE_PODS, "workload", "will stay Pending"),
            (codes::JOB_AWAITED, "job", "will be waited for"),
        ];
        let blocked = self.findings.iter().filter(|it| it.is_error());
        let blocked: BTreeSet<_> = blocked.filter_map(|it| it.object.as_deref()).collect();
        for (code, noun, consequence) in consequences {
            let goes_ahead = |object: &&str| match noun {
                "job" => !blocked.contains(object),
                _ => self.approval.workloads.binary_search_by(|it| it.as_str().cmp(object)).is_ok(),
            };
            let accepted = is_about(code).filter(|it| !it.is_error());
            let objects: BTreeSet<_> = accepted.filter_map(|it| it.object.as_deref()).collect();
            let objects: Vec<_> = objects.into_iter().filter(goes_ahead).collect();
            if !objects.is_empty() {
                let count = counted(objects.len(), noun);
                sentences.push(format!("{count} {consequence}: {}.", objects.join(", ")));
            }
        }
        if !self.stayed.is_empty() {
            sentences.push(format!("{} will stay.", counted(self.stayed.len(), "blocked pod")));
        }
        if let Some(size) = work.roll.as_ref().and_then(|roll| roll.size) {
            sentences.push(format!("It drains {} at a time.", counted(size.get(), "node")));
        }
        sentences.extend(self.findings.iter().any(Finding::is_error).then(|| self.verdict()));
        sentences
    }

    /// Whether it can run, in one sentence. The summary of a plan with errors ends with it too.
    pub fn verdict(&self) -> String {
        match self.findings.iter().filter(|finding| finding.is_error()).count() {
            0 => "It can run.".into(),
            errors => format!("It cannot run, because of {}.", counted(errors, "error")),
        }
    }

    /// The findings, with each sort that occurs often shown as its first, which names the others.
    pub fn grouped_findings(&self) -> Vec<Finding> {
        // Findings with different causes or fixes stay apart.
        let sort = |finding: &Finding| {
            let names_its_own = [
                codes::EMPTYDIR_DATA,
                codes::HOSTPATH_DATA,
                codes::SURGE_UNSAFE,
                codes::LAST_BACKEND,
                codes::NODE_KEPT,
                codes::NEEDS_ON_DEMAND,
                codes::CANNOT_EMPTY,
                codes::SAVES_TOO_LITTLE,
                codes::LEFT_FOR_LATER,
            ];
            let cause = names_its_own.contains(&finding.code).then(|| finding.message.clone());
            (finding.severity, finding.code, cause, finding.help.clone())
        };
        let mut seen = BTreeSet::new();
        let mut grouped = Vec::new();
        for first in self.findings.iter().filter(|it| seen.insert(sort(it))) {
            let first_sort = sort(first);
            let alike: Vec<_> = self.findings.iter().filter(|it| sort(it) == first_sort).collect();
            let others: Option<Vec<_>> = alike[1..].iter().map(|it| it.object.clone()).collect();
            match others.filter(|_| alike.len() > UNGROUPED) {
                Some(others) => {
                    let message = format!("{}; likewise {}", first.message, some_of(&others));
                    grouped.push(Finding { message, ..first.clone() });
                }
                None => grouped.extend(alike.into_iter().cloned()),
            }
        }
        grouped
    }
}
