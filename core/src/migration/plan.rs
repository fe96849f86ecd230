//! The answer of a migration or a drain: its plan, and then its result.

use schemars::JsonSchema;
use serde::Serialize;

use super::{approval::Approval, cordon::NodeCordon};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    cost::CostChange,
    diagnostics::{counted, options::SKIP_BLOCKED},
    placement::{Growth, Move},
    priorities::PriorityChange,
    snapshot::SnapshotOptions,
    undo::operation::Operation,
};

/// A migration's plan and, once it has run, its result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Migration {
    /// The id to give to `undo`.
    pub id: String,
    /// The operation's command, such as `migrate old --to new`.
    pub command: String,
    /// The whole request as a command line, with every option that is not a default.
    pub request: String,
    /// The shell command that runs for each emptied node, if there is one.
    pub after_node: Option<String>,
    /// Whether `undo` will know that id: not if the pools were already cordoned and lifted.
    pub undoable: bool,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Every node of the pools to empty.
    pub nodes: Vec<NodeCordon>,
    /// The nodes of the targets that an earlier operation cordoned, and that this one uncordons.
    pub uncordoned: Vec<String>,
    /// The NodePools that get `limits.cpu: "0"`, so that Karpenter does not grow them again.
    pub capped: Vec<String>,
    /// The NodePools among the targets that an earlier operation capped, and that this one lets grow.
    pub uncapped: Vec<String>,
    /// The nodes that the cluster autoscaler and Karpenter must leave alone while they are emptied.
    pub paused: Vec<String>,
    /// The spot pools that are tainted for the run, so that no on-demand pod lands there.
    pub kept_out: Vec<String>,
    /// The edit of the priority ConfigMap. Null if Karpenter scales every target.
    pub priorities: Option<PriorityChange>,
    /// Where each pod can go.
    pub moves: Vec<Move>,
    /// The pools that must add nodes.
    pub growth: Vec<Growth>,
    /// How many placeholder pods bring the new nodes up before any pod is moved.
    pub placeholders: usize,
    /// The Deployments whose replacement is available before their old pod goes, as `namespace/name`.
    pub surges: Vec<String>,
    /// The pods that run to completion, and are waited for, as `namespace/name`.
    pub awaited: Vec<String>,
    /// The cost now, and once the emptied nodes are gone and the new ones there.
    pub cost: CostChange,
    /// What would go wrong, the gravest first. An error stops the migration before any write.
    pub findings: Vec<Finding>,
    /// The pods that this run moved off the pools, as `namespace/name`.
    pub evicted: Vec<String>,
    /// The pods that `skip_blocked` leaves where they are.
    pub stayed: Vec<String>,
    /// What the plan comes to, in a few sentences.
    pub summary: Vec<String>,
    /// The cluster, and the harm that the plan may do there.
    pub approval: Approval,
    #[serde(skip)]
    pub(super) options: SnapshotOptions,
}

impl Migration {
    /// The plan of an operation that empties nothing yet.
    pub(super) fn of(operation: &Operation, dry_run: bool, snapshot: &Snapshot) -> Self {
        Self {
            id: operation.id().into(),
            command: operation.command().into(),
            dry_run,
            options: snapshot.options.clone(),
            ..Self::default()
        }
    }

    /// Adds the plan of a batch.
    pub(super) fn add(&mut self, batch: Self) {
        if self.nodes.is_empty() {
            self.cost = batch.cost;
        }
        self.undoable |= batch.undoable;
        self.nodes.extend(batch.nodes);
        self.paused.extend(batch.paused);
        self.moves.extend(batch.moves);
        self.placeholders += batch.placeholders;
        self.awaited.extend(batch.awaited);
        self.stayed.extend(batch.stayed);
        self.approval.extend(batch.approval);
        add_new(&mut self.surges, batch.surges);
        add_new(&mut self.kept_out, batch.kept_out);
        add_new(&mut self.findings, batch.findings);
        for growth in batch.growth {
            match self.growth.iter_mut().find(|known| known.pool == growth.pool) {
                Some(known) if known.nodes < growth.nodes => *known = growth,
                Some(_) => {}
                None => self.growth.push(growth),
            }
        }
    }

    /// Whether running it would write nothing.
    #[doc(hidden)]
    pub fn is_idle(&self) -> bool {
        self.moves.len() == self.stayed.len()
            && self.uncordoned.is_empty()
            && self.capped.is_empty()
            && self.uncapped.is_empty()
            && !self.nodes.iter().any(|node| node.changed)
            && !self.priorities.as_ref().is_some_and(PriorityChange::is_needed)
    }

    /// Fails if a finding of severity `error` stops the migration.
    pub fn require_clear(&self) -> Result<()> {
        let errors: Vec<_> = self.findings.iter().filter(|f| f.is_error()).cloned().collect();
        if errors.is_empty() {
            return Ok(());
        }
        let message =
            format!("the plan has {}, so nothing was changed", counted(errors.len(), "error"));
        let help = if errors.iter().any(|error| error.code == codes::TARGET_CORDONED) {
            "fix them, and run the same command again".into()
        } else {
            format!("fix them, or pass {SKIP_BLOCKED} to move only the other pods")
        };
        Err(Error::new(ErrorKind::Blocked, codes::MIGRATION_BLOCKED, message)
            .with_help(help)
            .with_findings(errors))
    }
}

fn add_new<T: Clone + Eq + std::hash::Hash>(list: &mut Vec<T>, mut more: Vec<T>) {
    let known: rustc_hash::FxHashSet<_> = list.iter().collect();
    more.retain(|item| !known.contains(item));
    list.extend(more);
}
