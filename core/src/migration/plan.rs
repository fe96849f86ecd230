//! Planning a migration: a cordon, and then a forecast of the drain.

use std::{
    collections::BTreeSet,
    time::{Duration, SystemTime},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    cordon::{Cordon, CordonRequest, CordonWork, NodeCordon},
    pool_names::distinct,
    surge::{
        Surge, {self},
    },
};
use crate::{
    Error, ErrorKind, Finding, Result, Severity, Snapshot, codes,
    cost::{
        CostChange, Pricing, Rates, {self},
    },
    diagnostics::{counted, options::SKIP_BLOCKED},
    parse_duration,
    placement::{ForecastRequest, Growth, Move, MoveOutcome, forecast},
    priorities::PriorityChange,
    snapshot::Pod,
    undo::intent::Intent,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Pools to empty, and pools to take their pods.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MigrationRequest {
    /// The pools to cordon and drain.
    pub pools: Vec<String>,
    /// The pools for the autoscaler to prefer. They need have no nodes yet.
    pub to: Vec<String>,
    /// The priority to lift them to. 100 when absent.
    pub priority: Option<i64>,
    /// Evict bare pods and pods that ask not to be, and accept a new pool with nearly another's
    /// name. Disruption budgets still hold.
    pub force: bool,
    /// Evict pods whose emptyDir data is lost with them.
    pub delete_emptydir_data: bool,
    /// Leave the pods that cannot move where they are, and move the rest.
    pub skip_blocked: bool,
    /// Start a single-replica Deployment's replacement before its old pod goes.
    pub surge: bool,
    /// One deadline for the whole run, such as `1h`; `0` for none. `30m` when absent.
    pub timeout: Option<String>,
    /// Prices and a discount, over the built-in rates.
    pub pricing: Pricing,
    /// Plan, and write nothing.
    pub dry_run: bool,
}

/// A migration's plan and, once it has run, its result.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Migration {
    /// The id to give to `undo`.
    pub id: String,
    /// Whether `undo` will know that id: not if the pools were already cordoned and lifted.
    pub undoable: bool,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Every node of the pools to empty.
    pub nodes: Vec<NodeCordon>,
    /// The edit of the priority ConfigMap. Null if Karpenter scales every target.
    pub priorities: Option<PriorityChange>,
    /// Where each pod can go.
    pub moves: Vec<Move>,
    /// The pools that must add nodes.
    pub growth: Vec<Growth>,
    /// The Deployments that get an extra replica meanwhile, as `namespace/name`.
    pub surges: Vec<String>,
    /// The cost now, and once the emptied nodes are gone and the new ones there.
    pub cost: CostChange,
    /// What would go wrong, the gravest first. An error stops the migration before any write.
    pub findings: Vec<Finding>,
    /// The pods that this run moved off the pools, as `namespace/name`.
    pub evicted: Vec<String>,
    /// The pods that `skip_blocked` leaves where they are.
    pub stayed: Vec<String>,
}

/// Says how a migration would go.
pub fn plan_migration(snapshot: &Snapshot, request: &MigrationRequest) -> Result<Migration> {
    let work = MigrationWork::new(snapshot, request, SystemTime::UNIX_EPOCH)?;
    Ok(Migration { dry_run: true, ..work.answer })
}

/// A plan, and what carrying it out takes.
#[derive(Debug)]
pub struct MigrationWork<'a> {
    /// The plan.
    pub answer: Migration,
    /// What comes before the drain.
    pub cordon: CordonWork<'a>,
    /// The Deployments to surge.
    pub surges: Vec<Surge>,
}

impl<'a> MigrationWork<'a> {
    /// Plans a migration.
    pub fn new(
        snapshot: &'a Snapshot,
        request: &MigrationRequest,
        now: SystemTime,
    ) -> Result<Self> {
        request.check()?;
        let rates = Rates::new(&request.pricing)?;
        let (pools, targets) = (distinct(&request.pools), distinct(&request.to));
        let MigrationRequest { priority, force, delete_emptydir_data, dry_run, .. } = *request;
        let first = CordonRequest {
            pools: pools.clone(),
            prioritize: targets.clone(),
            priority,
            force,
            dry_run,
        };
        let cordon = CordonWork::new(snapshot, &first, &Intent::Migrate(first.pool_change()), now)?;
        let Cordon { id, undoable, nodes, priorities, mut findings, .. } = cordon.answer.clone();

        let names: rustc_hash::FxHashSet<_> = nodes.iter().map(|node| node.name.as_str()).collect();
        let is_leaving = |pod: &&Pod| names.contains(pod.node_name.as_str()) && pod.is_drainable();
        let mut pods: Vec<_> = snapshot.pods.iter().filter(is_leaving).collect();
        let surging = surge::plan(snapshot, &pods, request, &id);
        let is_refused = |pod: &&Pod| surging.refused.contains(&pod.metadata.full_name());
        let refused: Vec<_> =
            pods.extract_if(.., |pod| !surging.refused.is_empty() && is_refused(pod)).collect();
        let (pools, targets, pods, surged) = (&pools, &targets, &pods, &surging.pods);
        let mut forecast = forecast(
            snapshot,
            &ForecastRequest { pools, targets, pods, force, delete_emptydir_data, surged },
        );
        forecast.moves.extend(refused.into_iter().map(Move::blocked));
        forecast.moves.sort_by(|a, b| a.pod.cmp(&b.pod));

        let blocked = || forecast.moves.iter().filter(|step| step.outcome == MoveOutcome::Blocked);
        let held: BTreeSet<_> =
            blocked().filter(|_| request.skip_blocked).map(|m| &*m.from).collect();
        let emptied = nodes.iter().filter(|node| !held.contains(node.name.as_str()));
        let emptied: Vec<_> = emptied.filter_map(|node| snapshot.node(&node.name)).collect();
        let added: Vec<_> = forecast.added.iter().map(|&(node, n)| (node, n as usize)).collect();
        let mut cost = cost::change(snapshot, &rates, &emptied, &added);
        // A pool with no nodes does not tell what its new ones will cost.
        cost.difference_known &= targets.iter().all(|pool| snapshot.nodes_of(pool).is_ok())
            || forecast.moves.iter().all(|step| step.outcome != MoveOutcome::Unknown);

        let mut obstacles = [surging.findings, forecast.findings].concat();
        let mut stayed = Vec::new();
        if request.skip_blocked {
            obstacles.iter_mut().for_each(|f| f.severity = f.severity.max(Severity::Warning));
            stayed.extend(blocked().map(|step| step.pod.clone()));
        }
        findings.append(&mut obstacles);
        findings.sort_by_key(|finding| finding.severity);
        let is_staying = |surge: &Surge| !surge.is_raised && stayed.contains(&surge.pod);
        let surges: Vec<_> = surging.surges.into_iter().filter(|s| !is_staying(s)).collect();
        let answer = Migration {
            id,
            undoable,
            dry_run,
            nodes,
            priorities,
            moves: forecast.moves,
            growth: forecast.growth,
            surges: surges
                .iter()
                .map(|surge| format!("{}/{}", surge.namespace, surge.name))
                .collect(),
            cost,
            findings,
            evicted: Vec::new(),
            stayed,
        };
        Ok(Self { answer, cordon, surges })
    }
}

crate::setters!(MigrationRequest {
    pools: texts,
    to: texts,
    priority: some(i64),
    force: switch,
    delete_emptydir_data: switch,
    skip_blocked: switch,
    surge: switch,
    timeout: duration,
    pricing: value(Pricing),
    dry_run: switch,
});

impl MigrationRequest {
    /// Asks for the pods of `pools` to be moved to the pools `to`.
    pub fn new(
        pools: impl IntoIterator<Item = impl Into<String>>,
        to: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self::default().pools(pools).to(to)
    }

    /// Checks all that can be checked without a cluster, and gives the time limit.
    pub fn check(&self) -> Result<Option<Duration>> {
        for (pools, what) in [(&self.pools, "to empty"), (&self.to, "to move to")] {
            if pools.is_empty() {
                return Err(Error::input(
                    codes::INVALID_ARGUMENT,
                    format!("no pool {what} is named"),
                )
                .with_help("`poolwright pools` lists them"));
            }
        }
        let timeout = self.timeout.as_deref().map(parse_duration).transpose();
        let timeout = timeout.map_err(|error| error.about("timeout"))?;
        Ok(Some(timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|timeout| !timeout.is_zero()))
    }
}

impl Migration {
    /// Fails if a finding of severity `error` stops the migration.
    pub fn require_clear(&self) -> Result<()> {
        let errors: Vec<_> = self.findings.iter().filter(|f| f.is_error()).cloned().collect();
        if errors.is_empty() {
            return Ok(());
        }
        let message =
            format!("the plan has {}, so nothing was changed", counted(errors.len(), "error"));
        Err(Error::new(ErrorKind::Blocked, codes::MIGRATION_BLOCKED, message)
            .with_help(format!("fix them, or pass {SKIP_BLOCKED} to move only the other pods"))
            .with_findings(errors))
    }
}

impl Move {
    fn blocked(pod: &Pod) -> Self {
        let (from, outcome) = (pod.node_name.to_string(), MoveOutcome::Blocked);
        Self { pod: pod.metadata.full_name(), from, to: None, pool: None, outcome }
    }
}
