//! Planning a migration: a cordon, and then a forecast of the drain.

use std::{borrow::Cow, collections::BTreeSet, time::SystemTime};

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    approval::Approval,
    cordon::{Cordon, CordonWork, NodeCordon},
    cordon_request::CordonRequest,
    exclusions,
    limits::RunLimits,
    node_pools::NodePoolEdits,
    pod_scope::PodScope,
    pool_checks,
    pool_names::distinct,
    request::MigrationRequest,
    surge::{self, Surge},
};
use crate::{
    Error, ErrorKind, Finding, Result, Severity, Snapshot,
    apimachinery::resources::CPU,
    codes,
    cost::{self, CostChange, NodeChange, Rates},
    diagnostics::{counted, options::SKIP_BLOCKED},
    node_template::NodeTemplate,
    placement::{
        CORDON, Expectation, Forecast, ForecastRequest, Growth, Move, MoveOutcome, forecast,
    },
    priorities::PriorityChange,
    snapshot::{Kind, Node, NodePool, Pod},
    undo::{
        intent::Intent,
        node_pool::{NodePoolEdit, is_capped, limit_before_our_cap},
        record::is_cordoned_by_us,
        start::Start,
    },
};

/// A migration's plan and, once it has run, its result.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Migration {
    /// The id to give to `undo`.
    pub id: String,
    /// The operation's command, such as `migrate old --to new`.
    pub command: String,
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
    /// The edit of the priority ConfigMap. Null if Karpenter scales every target.
    pub priorities: Option<PriorityChange>,
    /// Where each pod can go.
    pub moves: Vec<Move>,
    /// The pools that must add nodes.
    pub growth: Vec<Growth>,
    /// How many placeholder pods bring the new nodes up before any pod is moved.
    pub placeholders: usize,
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
    /// What the plan comes to, in a few sentences.
    pub summary: Vec<String>,
    /// The cluster, and the harm that the plan may do there.
    pub approval: Approval,
}

impl Migration {
    /// Whether running it would write nothing.
    #[doc(hidden)]
    pub fn is_idle(&self) -> bool {
        self.moves.len() == self.stayed.len()
            && self.surges.is_empty()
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
    /// The edit of the priorities, and the cordon.
    pub cordon: CordonWork<'a>,
    /// The Deployments to surge.
    pub surges: Vec<Surge>,
    pub(super) request: MigrationRequest,
    pub(super) limits: RunLimits,
    pub(super) scope: PodScope,
    /// How the cluster stood when an earlier run, or the migration that is rolled back, began.
    pub(super) earlier_start: Option<Start>,
    pub(super) source_nodes: Vec<&'a Node>,
    pub(super) uncordon: Vec<&'a Node>,
    pub(super) node_pool_edits: Vec<(String, NodePoolEdit)>,
    pub(super) expectations: Vec<Expectation>,
    /// Whether earlier batches of the same drain have moved pods.
    pub(super) follows_a_batch: bool,
}

impl<'a> MigrationWork<'a> {
    /// Plans a migration.
    pub fn new(
        snapshot: &'a Snapshot,
        request: &MigrationRequest,
        now: SystemTime,
    ) -> Result<Self> {
        request.check()?;
        let request = request.clone().pools(distinct(&request.pools)).to(distinct(&request.to));
        let mut first =
            CordonRequest::new(&request.pools).prioritize(&request.to).force(request.force);
        first.priority = request.priority;
        first.shaped = request.shapes()?.iter().map(|shape| shape.name().into()).collect();
        let scope = PodScope::of(&request);
        let is_source = |node: &Node| snapshot.is_in_pools(node, &request.pools);
        let is_target = |node: &Node| snapshot.is_in_pools(node, &request.to);
        let is_to_move = |pod: &Pod| {
            pod.is_drainable()
                && scope.includes(pod)
                && snapshot.node(&pod.node_name).is_some_and(is_source)
        };
        let has_work = snapshot.pods.iter().any(is_to_move)
            || NodePoolEdits::plan(snapshot, &request).has_work()
            || snapshot.nodes.iter().any(|node| is_target(node) && is_cordoned_by_us(node));
        let intent = Intent::Migrate(first.pool_change());
        let mut cordon = CordonWork::new(snapshot, &first, &intent, has_work, now)?;
        let earlier_start = cordon.operation.earlier_start.clone();
        let start = earlier_start
            .clone()
            .unwrap_or_else(|| Start::new(snapshot, &is_source, &is_target, request.surge));
        cordon.operation.set_start(start);
        Self::with_cordon(snapshot, request, cordon, scope, earlier_start)
    }

    /// Whether it may delete pods, and not only evict them.
    pub fn may_delete_pods(&self) -> bool {
        self.scope.deletes_unhealthy_pods()
    }

    /// Plans the drain that follows a planned cordon.
    pub(super) fn with_cordon(
        snapshot: &'a Snapshot,
        request: MigrationRequest,
        cordon: CordonWork<'a>,
        scope: PodScope,
        earlier_start: Option<Start>,
    ) -> Result<Self> {
        let limits = request.limits()?;
        let rates = Rates::new(&request.pricing)?;
        let Cordon { id, undoable, nodes, priorities, mut findings, .. } = cordon.answer.clone();
        let source_nodes: Vec<_> =
            nodes.iter().filter_map(|node| snapshot.node(&node.name)).collect();
        let target_nodes =
            request.to.iter().flat_map(|pool| snapshot.nodes_of(pool).unwrap_or_default());
        let uncordon: Vec<_> = target_nodes.filter(|node| is_cordoned_by_us(node)).collect();
        let NodePoolEdits { cap, uncap, findings: of_node_pools } =
            NodePoolEdits::plan(snapshot, &request);
        let steered = steered(snapshot, &uncordon, &uncap);
        let shapes = request.shapes()?;
        pool_checks::check_cloud(snapshot, &shapes)?;
        findings.extend(of_node_pools);
        findings.extend(pool_checks::unused_shapes(snapshot, &shapes));

        let source_names: FxHashSet<_> = source_nodes.iter().map(|node| node.name()).collect();
        let on_sources = || {
            let drainable = snapshot.pods.iter().filter(|pod| pod.is_drainable());
            drainable.filter(|pod| source_names.contains(pod.node_name.as_str()))
        };
        let pods: Vec<_> = on_sources().filter(|pod| scope.includes(pod)).collect();
        let excluded: Vec<_> =
            on_sources().filter(|pod| pod.is_live() && scope.is_excluded(pod)).collect();
        findings.extend(exclusions::findings(snapshot, &request, &excluded));
        let mut surge_plan = surge::plan(snapshot, &pods, &request, &id);
        let mut forecast = forecast(
            &steered,
            &ForecastRequest {
                pools: &request.pools,
                targets: &request.to,
                shapes: &shapes,
                rates: &rates,
                nodes: &source_nodes,
                pods: &pods,
                consent: request.consent(),
                surged: &surge_plan.pods,
                can_surge: &|pod| surge::is_possible(snapshot, pod),
                protected_unhealthy: scope.protected_unhealthy(),
            },
        );
        surge_plan.block_refused_pods(&mut forecast.moves);

        let mut obstacles = [surge_plan.findings, forecast.findings.clone()].concat();
        let mut stayed = Vec::new();
        // Without `force`, a last Ready replica would stay, and a Job's last try would be waited for.
        // Preemption needs no flag, but is harm that a reviewer must have seen.
        let needs_approval = |finding: &&Finding| {
            finding.code == codes::PREEMPTS_PODS
                || request.force
                    && [codes::SINGLE_REPLICA, codes::JOB_INTERRUPTED].contains(&finding.code)
        };
        let mut waived: Vec<_> = obstacles.iter().filter(needs_approval).cloned().collect();
        if request.skip_blocked {
            waived.extend(obstacles.iter().filter(|finding| finding.is_error()).cloned());
            for finding in &mut obstacles {
                finding.severity = finding.severity.max(Severity::Warning);
            }
            stayed.extend(blocked(&forecast.moves).map(|step| step.pod.clone()));
        }
        findings.extend(pool_checks::check_targets(&steered, &request.to, !pods.is_empty()));
        let named = snapshot.with_pool_names(&request.pools);
        let mut kept_nodes: Vec<_> = excluded.iter().map(|pod| pod.node_name.as_str()).collect();
        if scope.rollback.is_none() {
            findings.extend(pool_checks::check_balancing(snapshot, &request.pools, &request.to));
            for minimum in pool_checks::minimums(&named, &request.pools) {
                findings.push(minimum.finding);
                kept_nodes.extend(minimum.kept_nodes);
            }
        }
        findings.append(&mut obstacles);
        findings.sort_by_key(|finding| finding.severity);

        let cost = cost_change(snapshot, &rates, &request, &source_nodes, kept_nodes, &forecast);

        let mut surges = surge_plan.surges;
        surges.retain(|surge| surge.is_scaled_up || !stayed.contains(&surge.pod));
        let on_targets = || {
            forecast
                .expectations
                .iter()
                .filter(|expected| expected.is_on_target && expected.is_reservable)
        };
        let is_reserving =
            !request.no_reserve && on_targets().any(|expected| expected.needs_new_node);
        let placeholders = if is_reserving { on_targets().count() } else { 0 };
        let leaving = pods.iter().copied();
        let leaving: Vec<_> = leaving
            .filter(|pod| stayed.is_empty() || !stayed.contains(&pod.metadata.full_name()))
            .collect();
        let mut approval = Approval::new(snapshot, &request, &leaving, &waived);
        if cordon.operation.is_drain() {
            approval.nodes = nodes.iter().map(|node| node.name.clone()).collect();
        }
        let capped: Vec<_> =
            cap.iter().filter(|pool| !is_capped(pool)).map(|pool| pool.name().to_owned()).collect();
        let edits = [(&uncap, NodePoolEdit::Uncap), (&cap, NodePoolEdit::Cap)];
        let node_pool_edits = edits
            .iter()
            .flat_map(|(pools, edit)| pools.iter().map(|pool| (pool.name().to_owned(), *edit)))
            .collect();
        let mut answer = Migration {
            id,
            command: cordon.operation.command().into(),
            undoable: undoable || !uncordon.is_empty() || !capped.is_empty() || !uncap.is_empty(),
            capped,
            uncapped: uncap.iter().map(|pool| pool.name().into()).collect(),
            dry_run: request.dry_run,
            nodes,
            uncordoned: uncordon.iter().map(|node| node.name().into()).collect(),
            priorities,
            cost,
            moves: forecast.moves,
            growth: forecast.growth,
            placeholders,
            surges: surges
                .iter()
                .map(|surge| format!("{}/{}", surge.namespace, surge.name))
                .collect(),
            findings,
            evicted: Vec::new(),
            stayed,
            summary: Vec::new(),
            approval,
        };
        answer.summary = answer.summarize();
        let expectations = forecast.expectations;
        Ok(Self {
            answer,
            cordon,
            surges,
            request,
            limits,
            scope,
            earlier_start,
            source_nodes,
            uncordon,
            node_pool_edits,
            expectations,
            follows_a_batch: false,
        })
    }
}

/// The cluster as it will be once these nodes are uncordoned, and these NodePools may grow.
fn steered<'a>(
    snapshot: &'a Snapshot,
    nodes: &[&Node],
    node_pools: &[&NodePool],
) -> Cow<'a, Snapshot> {
    let mut steered = Cow::Borrowed(snapshot);
    for (index, pool) in
        snapshot.node_pools.iter().enumerate().filter(|(_, pool)| node_pools.contains(pool))
    {
        let limits = &mut steered.to_mut().node_pools[index].spec.limits;
        match limit_before_our_cap(pool).flatten() {
            Some(cpu) => limits.set(CPU, cpu),
            None => limits.remove(CPU),
        }
    }
    for node in nodes {
        if let Ok(index) = snapshot.nodes.binary_search_by(|other| other.name().cmp(node.name())) {
            let spec = &mut steered.to_mut().nodes[index].spec;
            spec.unschedulable = false;
            spec.taints = spec.taints.iter().filter(|taint| taint.key != CORDON).cloned().collect();
        }
    }
    steered
}

fn blocked(moves: &[Move]) -> impl Iterator<Item = &Move> {
    moves.iter().filter(|step| step.outcome == MoveOutcome::Blocked)
}

/// The cost before, and once the emptied nodes other than `kept_nodes` are gone.
fn cost_change(
    snapshot: &Snapshot,
    rates: &Rates,
    request: &MigrationRequest,
    source_nodes: &[&Node],
    kept_nodes: Vec<&str>,
    forecast: &Forecast,
) -> CostChange {
    let mut kept: BTreeSet<&str> = kept_nodes.into_iter().collect();
    if request.skip_blocked {
        kept.extend(blocked(&forecast.moves).map(|step| step.from.as_str()));
    }
    let removed: Vec<_> =
        source_nodes.iter().copied().filter(|node| !kept.contains(node.name())).collect();
    // A pool that nothing describes does not tell what its new nodes will cost.
    let is_undescribed = |pool: &String| {
        !snapshot.has_nodes_in(pool) && forecast.added.iter().all(|it| it.pool != *pool)
    };
    let has_unplaced = forecast.moves.iter().any(|step| step.outcome == MoveOutcome::Unknown);
    // An unschedulable pod needs some other node, whose cost is unknown.
    let needs_other_nodes =
        !request.skip_blocked && forecast.findings.iter().any(|it| it.code == codes::UNSCHEDULABLE);
    let change = NodeChange {
        removed: &removed,
        added: forecast.added.iter().map(|it| (&it.node, it.pool.as_str(), 1)).collect(),
        is_complete: snapshot.has(Kind::Pod)
            && !needs_other_nodes
            && !(has_unplaced && request.to.iter().any(is_undescribed)),
        is_estimate: forecast.added.iter().any(NodeTemplate::is_estimate),
    };
    cost::change(snapshot, rates, &change)
}
