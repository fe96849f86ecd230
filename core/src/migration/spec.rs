//! What a run is to do, and how.

use std::time::{Duration, SystemTime};

use serde::Serialize;

use super::{
    caller::Caller,
    drain::{DrainGoal, DrainRequest},
    plan::Migration,
    policy::RunPolicy,
    proposal::{ProposalGoal, ProposalRequest},
    rebalance::{RebalanceGoal, RebalanceRequest},
    request::{MigrationGoal, MigrationRequest},
    rollback::{RollbackGoal, RollbackRequest},
    work::RunWork,
};
use crate::{Result, Snapshot, snapshot::Kind, undo::intent::Intent};

/// A goal, and one policy. Each of the documented requests converts to this.
#[derive(Clone, Debug)]
pub struct RunSpec {
    /// What it is to do.
    pub goal: Goal,
    /// How it goes about that.
    pub policy: RunPolicy,
    /// Who asks.
    pub caller: Caller,
}

/// What a run is to do. Each goal comes to a [`RunWork`], and nothing after that asks which it was.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Goal {
    /// Move the pods of some pools to others.
    Migrate(MigrationGoal),
    /// Empty some nodes.
    Drain(DrainGoal),
    /// Undo a migration, and move its pods back.
    RollBack(RollbackGoal),
    /// Carry out what `optimize` has proposed.
    Proposal(ProposalGoal),
    /// Move the pods of some on-demand nodes to spot.
    Rebalance(RebalanceGoal),
}

impl RunSpec {
    /// Checks all that can be checked without a cluster, and gives the time limit.
    pub fn check(&self) -> Result<Option<Duration>> {
        match &self.goal {
            Goal::Migrate(goal) => goal.check()?,
            Goal::Drain(goal) => goal.check(&self.policy)?,
            Goal::RollBack(_) => {}
            Goal::Proposal(goal) => goal.check()?,
            Goal::Rebalance(goal) => goal.check()?,
        }
        Ok(self.policy.limits()?.timeout)
    }

    /// The kinds without which its plan would be wrong, rather than merely incomplete.
    pub fn required_kinds(&self) -> &'static [Kind] {
        match self.goal {
            // It does not edit the priorities.
            Goal::Drain(_) | Goal::Rebalance(_) => {
                &[Kind::Node, Kind::Pod, Kind::PodDisruptionBudget]
            }
            _ => &[Kind::Node, Kind::Pod, Kind::PodDisruptionBudget, Kind::ConfigMap],
        }
    }

    /// What names its operation, if the request alone tells.
    pub(super) fn intent(&self) -> Option<Intent> {
        match &self.goal {
            Goal::Migrate(goal) => Some(goal.intent()),
            Goal::Drain(goal) => goal.intent().ok(),
            Goal::RollBack(_) | Goal::Proposal(_) | Goal::Rebalance(_) => None,
        }
    }

    pub(super) fn after_node(&self) -> Option<&String> {
        let Goal::Drain(goal) = &self.goal else { return None };
        goal.after_node.as_ref()
    }

    /// What it takes on this cluster.
    pub fn work(&self, snapshot: &Snapshot, now: SystemTime) -> Result<RunWork> {
        self.check()?;
        let policy = &self.policy;
        let mut work = match &self.goal {
            Goal::Migrate(goal) => goal.work(snapshot, policy, now),
            Goal::Drain(goal) => goal.work(snapshot, policy, now),
            Goal::RollBack(goal) => goal.work(snapshot, policy, now),
            Goal::Proposal(goal) => goal.work(snapshot, policy, now),
            Goal::Rebalance(goal) => goal.work(snapshot, policy, &self.caller, now),
        }?;
        work.opening.request = self.command_line(&snapshot.options);
        work.opening.after_node = self.after_node().cloned();
        Ok(work)
    }

    /// Says how it would go, from a snapshot alone.
    pub fn plan(&self, snapshot: &Snapshot) -> Result<Migration> {
        let preview = self.work(snapshot, SystemTime::UNIX_EPOCH)?.preview(snapshot)?;
        Ok(Migration { dry_run: true, ..preview.answer })
    }
}

impl From<MigrationRequest> for RunSpec {
    fn from(request: MigrationRequest) -> Self {
        let (goal, policy) = request.split();
        Self { goal: Goal::Migrate(goal), policy, caller: Caller::default() }
    }
}

impl From<DrainRequest> for RunSpec {
    fn from(request: DrainRequest) -> Self {
        let (goal, policy) = request.split();
        Self { goal: Goal::Drain(goal), policy, caller: Caller::default() }
    }
}

impl From<RollbackRequest> for RunSpec {
    fn from(request: RollbackRequest) -> Self {
        let (goal, policy) = request.split();
        Self { goal: Goal::RollBack(goal), policy, caller: Caller::default() }
    }
}

impl From<ProposalRequest> for RunSpec {
    fn from(request: ProposalRequest) -> Self {
        let (goal, policy) = request.split();
        Self { goal: Goal::Proposal(goal), policy, caller: Caller::default() }
    }
}

impl From<RebalanceRequest> for RunSpec {
    fn from(request: RebalanceRequest) -> Self {
        let (goal, policy) = request.split();
        Self { goal: Goal::Rebalance(goal), policy, caller: Caller::default() }
    }
}
