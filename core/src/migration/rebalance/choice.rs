//! Which nodes a pass empties. Each is tried with those before it, by the plan that the run follows.

use std::collections::BTreeSet;

use super::{
    Limits,
    candidates::{self, Candidate},
};
use crate::{
    Finding, Result, Snapshot, codes,
    cost::{Bill, Rates},
    diagnostics::{counted, money, options::PRICES},
    migration::{
        batch::Batch, caller::Caller, plan::Migration, spot_guard::SpotGuard, work::RunWork,
    },
    node_groups::Groups,
    placement::{Move, MoveOutcome},
    snapshot::{Kind, Owner, Pod},
};

/// Each trial is a whole plan, so a pass gives up after so many that have failed.
const MOST_FAILED_TRIALS: usize = 100;
/// In dollars an hour, what adding floats may be off by.
const NOISE: f64 = 1e-6;

pub(super) struct Choice {
    pub nodes: Vec<String>,
    /// One for each on-demand node that is left.
    pub skipped: Vec<Finding>,
    /// Whether the saving rests on nodes that are known only by a description.
    pub is_estimate: bool,
}

struct Chooser<'a> {
    snapshot: &'a Snapshot,
    work: &'a RunWork,
    limits: &'a Limits,
    groups: Groups,
    /// The bill without the nodes that are on their way out, and without those that are taken.
    bill: Bill<'a>,
    /// How many nodes each group has beyond its minimum, without the same.
    spare: Vec<i64>,
    /// The nodes that can be emptied together, each with what it and those before it save a month.
    taken: Vec<(Candidate<'a>, f64)>,
    is_estimate: bool,
    /// The workloads whose pods a trial has found no place for on spot.
    homeless: BTreeSet<Owner<'a>>,
    failed_trials: usize,
    skipped: Vec<Finding>,
}

pub(super) fn choose(
    snapshot: &Snapshot,
    work: &RunWork,
    caller: &Caller,
    guard: &SpotGuard,
    limits: &Limits,
) -> Result<Choice> {
    snapshot.require(Kind::Pod)?;
    let rates = Rates::new(&work.pricing)?;
    let mut chooser = Chooser::new(snapshot, work, limits, &rates);
    let mut open = Vec::new();
    for candidate in candidates::of(snapshot, work, caller, &chooser.groups.by_node(snapshot)) {
        if candidate.node.is_being_emptied() {
            chooser.count_as_gone(&candidate);
        }
        let reason = candidate
            .reason_to_keep(snapshot)
            .or_else(|| candidate.reason_to_stay(work, caller, guard))
            .or_else(|| candidate.reason_to_wait(snapshot, caller, limits.min_node_age));
        match reason {
            Some(reason) => chooser.skip(&candidate, reason),
            None => open.push((candidate.price_of_a_core(snapshot, &rates), candidate)),
        }
    }
    open.sort_by(|(a_price, a), (b_price, b)| {
        a.is_own.cmp(&b.is_own).then(b_price.total_cmp(a_price))
    });
    for (_, candidate) in open {
        chooser.consider(candidate)?;
    }
    Ok(chooser.finish())
}

impl<'a> Chooser<'a> {
    fn new(
        snapshot: &'a Snapshot,
        work: &'a RunWork,
        limits: &'a Limits,
        rates: &'a Rates,
    ) -> Self {
        let groups = Groups::of(snapshot);
        let spare = groups
            .all
            .iter()
            .map(|group| group.nodes.len() as i64 - group.status.min_size.map_or(0, i64::from));
        Self {
            snapshot,
            work,
            limits,
            spare: spare.collect(),
            groups,
            bill: Bill::of(snapshot, rates),
            taken: Vec::new(),
            is_estimate: false,
            homeless: BTreeSet::new(),
            failed_trials: 0,
            skipped: Vec::new(),
        }
    }

    fn skip(&mut self, candidate: &Candidate<'_>, reason: Finding) {
        self.skipped.push(reason.on(candidate.node.metadata.describe(Kind::Node)));
    }

    fn count_as_gone(&mut self, candidate: &Candidate<'_>) {
        self.bill.remove(candidate.node, self.snapshot.pool_of(candidate.node));
        candidate.group.into_iter().for_each(|group| self.spare[group] -= 1);
    }

    fn consider(&mut self, candidate: Candidate<'a>) -> Result<()> {
        let verdict = match self.reason_not_to_try(&candidate) {
            Some(reason) => Err(reason),
            None => self.try_with(&candidate)?,
        };
        match verdict {
            Ok(saving) => {
                self.count_as_gone(&candidate);
                self.taken.push((candidate, saving));
            }
            Err(reason) => self.skip(&candidate, reason),
        }
        Ok(())
    }

    fn reason_not_to_try(&self, candidate: &Candidate<'a>) -> Option<Finding> {
        let (node, max_nodes) = (candidate.node, self.limits.max_nodes);
        let pool = self.snapshot.pool_of(node);
        let mut without = self.bill.clone();
        without.remove(node, pool);
        let homeless =
            candidate.pods.iter().map(|pod| pod.owner()).find(|it| self.homeless.contains(it));
        Some(if candidate.group.is_some_and(|group| self.spare[group] <= 0) {
            Finding::info(codes::NODE_KEPT, "the minimum size of its group would keep it")
        } else if !self.bill.can_price(node, pool) {
            Finding::info(codes::SAVES_TOO_LITTLE, "it has no price")
                .with_help(format!("give one with {PRICES}"))
        } else if without.idle_commitments() > self.bill.idle_commitments() + NOISE {
            Finding::info(
                codes::SAVES_TOO_LITTLE,
                "a commitment pays for it, and would be left idle",
            )
        } else if candidate.pods.is_empty() && self.taken.len() + 1 >= max_nodes {
            empty()
        } else if self.taken.len() >= max_nodes || self.failed_trials >= MOST_FAILED_TRIALS {
            let message = format!("a pass empties at most {}", counted(max_nodes, "node"));
            Finding::info(codes::LEFT_FOR_LATER, message)
        } else if candidate.is_own && self.best_count() > 0 {
            Finding::info(codes::LEFT_FOR_LATER, "this runs on it, so it comes last")
        } else {
            no_place(homeless?)
        })
    }

    /// What the taken nodes and this one save together, or why they cannot all be emptied.
    fn try_with(&mut self, candidate: &Candidate<'a>) -> Result<Result<f64, Finding>> {
        let together = || self.taken.iter().map(|(it, _)| it).chain([candidate]);
        let names: Vec<_> = together().map(|it| it.node.name().to_owned()).collect();
        let plan = Batch::plan(self.snapshot, self.work, &names)?.answer;
        let is_astray = |step: &&Move| match step.outcome {
            MoveOutcome::NotReplaced => false,
            MoveOutcome::Blocked => true,
            _ => !step.pool.as_ref().is_some_and(|pool| self.work.targets.contains(pool)),
        };
        let pod_of = |step: &Move| -> Option<&'a Pod> {
            together()
                .flat_map(|it| &it.pods)
                .find(|it| it.metadata.full_name() == step.pod)
                .copied()
        };
        let astray = plan.moves.iter().filter(is_astray).find_map(pod_of).map(Pod::owner);
        let reason = match (
            obstacle(&plan),
            astray,
            plan.cost.monthly_before.zip(plan.cost.monthly_after),
        ) {
            (Some(reason), ..) => reason,
            (_, Some(owner), _) => {
                // Among other nodes' pods, it may merely have come last.
                self.homeless.extend(self.taken.is_empty().then_some(owner));
                no_place(owner)
            }
            (.., None) => Finding::info(codes::SAVES_TOO_LITTLE, "the new nodes have no price")
                .with_help(format!("give one with {PRICES}")),
            (.., Some((before, after))) => {
                self.is_estimate |= plan.cost.estimated;
                return Ok(Ok(before - after));
            }
        };
        self.failed_trials += 1;
        Ok(Err(reason))
    }

    /// How many of the taken nodes, from the first, save the most beyond the minimum for each.
    ///
    /// The empty ones come first. They would go in any case, so their saving does not count: they are
    /// cordoned only so that the pods do not land there.
    fn best_count(&self) -> usize {
        let empty = self.taken.iter().take_while(|(it, _)| it.pods.is_empty()).count();
        let free = self.taken[..empty].last().map_or(0.0, |(_, saving)| *saving);
        let margin = |count: usize| {
            self.taken[count - 1].1 - free - self.limits.min_saving * (count - empty) as f64
        };
        let best = (empty + 1..=self.taken.len()).max_by(|a, b| margin(*a).total_cmp(&margin(*b)));
        best.filter(|&count| margin(count) >= 0.0 && self.taken[count - 1].1 > free).unwrap_or(0)
    }

    fn finish(mut self) -> Choice {
        let message =
            format!("emptying it would save less than {} a month", money(self.limits.min_saving));
        for (candidate, _) in self.taken.split_off(self.best_count()) {
            let too_little = Finding::info(codes::SAVES_TOO_LITTLE, &message);
            self.skip(&candidate, if candidate.pods.is_empty() { empty() } else { too_little });
        }
        let mut nodes: Vec<_> =
            self.taken.iter().map(|(it, _)| it.node.name().to_owned()).collect();
        nodes.sort();
        self.skipped.sort_by(|a, b| a.object.cmp(&b.object));
        Choice { nodes, skipped: self.skipped, is_estimate: self.is_estimate }
    }
}

/// An error of the plan, or something that the run would have to wait for with its nodes cordoned.
fn obstacle(plan: &Migration) -> Option<Finding> {
    let waits = [codes::BUDGET_USED_UP, codes::BUDGET_STALE, codes::JOB_AWAITED];
    let found = plan.findings.iter().find(|it| it.is_error() || waits.contains(&it.code))?;
    let subject = found.object.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
    let finding = Finding::info(codes::CANNOT_EMPTY, subject + &found.message);
    Some(Finding { help: found.help.clone(), ..finding })
}

fn no_place(owner: Owner<'_>) -> Finding {
    Finding::info(codes::CANNOT_EMPTY, format!("the spot pools have no place for {owner}"))
        .with_help("check their maximum, their taints, and what the pod selects")
}

fn empty() -> Finding {
    Finding::info(codes::NODE_KEPT, "it is empty already, and is left to the autoscaler")
}
