//! The plan for emptying one set of nodes: a forecast, and how each workload is to be treated.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString as Str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    approval::Approval,
    cordon::CordonWork,
    cost_change::cost_change,
    exclusions, keep_out,
    layout::{self, Anchor},
    plan::Migration,
    planner::{Load, Planner},
    pool_checks,
    surge::{self, SurgePlan},
    work::RunWork,
    workload_key::WorkloadKey,
};
use crate::{
    Finding, Result, Severity, Snapshot, codes,
    placement::{
        Expectation, Forecast, ForecastRequest, Layout, Move, MoveOutcome, PodId, Site,
        depended_on, forecast,
    },
    snapshot::{Node, Pod},
};

#[derive(Debug)]
pub(super) struct Batch {
    pub answer: Migration,
    pub expectations: Vec<Expectation>,
    pub anchors: Vec<Anchor>,
    pub treatments: BTreeMap<WorkloadKey, Treatment>,
    /// The spot nodes that are tainted, or `None` if no pod has to be kept off spot.
    pub kept_out: Option<FxHashSet<Str>>,
}

/// What the plan has decided about a workload.
#[derive(Clone, Debug, Default)]
pub(super) struct Treatment {
    /// What findings call it, which for a CronJob's pod is the CronJob.
    pub name: String,
    /// The UID of its Deployment, if it can be surged.
    pub surge: Option<Str>,
    /// Whether every pod has to be surged, as its budget spares none.
    pub is_budget_shut: bool,
    /// Whether the plan has it go down while its only pod is replaced.
    pub may_restart: bool,
    /// Whether it backs a fail-closed webhook or an aggregated API.
    pub is_depended_on: bool,
    /// Whether the plan sends a pod of it to a pool that is not a target.
    pub leaves_targets: bool,
}

impl Batch {
    /// Plans for the nodes of these names, or for the work's pools.
    pub fn plan(snapshot: &Snapshot, work: &RunWork, names: &[String]) -> Result<Self> {
        Ok(Planner::new(snapshot, work, names)?.batch(names))
    }
}

impl Planner<'_> {
    /// Plans for the nodes of these names, or for the work's pools.
    pub fn batch(&self, names: &[String]) -> Batch {
        let load = &self.load(names);
        let mut closed = keep_out::nodes(&self.spot_nodes, &load.on_demand);
        closed.retain(|node| !load.has_source(node));
        let forecasts = &|spot, request: &ForecastRequest<'_>| match spot {
            Spot::Open => forecast(&self.steered, request),
            Spot::Closed => forecast(&keep_out::tainted(&self.steered, &closed), request),
        };
        Draft { planner: self, load, closed: &closed, forecasts }.batch()
    }
}

/// A plan without its cost, and what the rest is worked out from.
struct Outline<'a> {
    answer: Migration,
    forecast: Forecast,
    surges: SurgePlan,
    anchors: Vec<Anchor>,
    /// The nodes that stay once they have been emptied.
    kept_nodes: Vec<&'a str>,
    has_unschedulable: bool,
}

/// Makes a forecast on the cluster as it is steered, with the spot nodes closed or not.
pub(super) type Forecasts<'f> = dyn Fn(Spot, &ForecastRequest<'_>) -> Forecast + 'f;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spot {
    Open,
    Closed,
}

/// One batch, while it is being planned.
pub(super) struct Draft<'p, 'a> {
    pub planner: &'p Planner<'a>,
    pub load: &'p Load<'a>,
    /// The spot nodes that its on-demand pods are kept off.
    pub closed: &'p [&'a Node],
    pub forecasts: &'p Forecasts<'p>,
}

impl<'p, 'a> Draft<'p, 'a> {
    /// The plan in full, which a run can carry out.
    pub fn batch(&self) -> Batch {
        let Planner { snapshot, work, rates, .. } = self.planner;
        let Outline { mut answer, forecast, surges, anchors, kept_nodes, has_unschedulable } =
            self.outline();
        let sources = &self.load.sources;
        answer.cost =
            cost_change(snapshot, rates, work, sources, kept_nodes, &forecast, has_unschedulable);
        let treatments = self.treatments(&self.load.all, &surges, &forecast.expectations);
        let kept_out = (!self.load.on_demand.is_empty())
            .then(|| self.closed().map(|node| node.metadata.name.clone()).collect());
        let Forecast { moves, growth, awaited, expectations, .. } = forecast;
        let answer = Migration { moves, growth, awaited, ..answer };
        Batch { answer, expectations, anchors, treatments, kept_out }
    }

    /// What a preview shows of a later batch.
    pub fn answer(&self) -> Migration {
        let Outline { answer, forecast, .. } = self.outline();
        let Forecast { moves, growth, awaited, .. } = forecast;
        Migration { moves, growth, awaited, ..answer }
    }

    /// The closed nodes, less those that it empties.
    fn closed(&self) -> impl Iterator<Item = &'a Node> {
        self.closed.iter().copied().filter(|node| !self.load.has_source(node))
    }

    fn outline(&self) -> Outline<'p> {
        let Planner { snapshot, work, steered, named, .. } = self.planner;
        let Load { sources, all, staying, unreplaced, pods, .. } = self.load;
        let (layout, surges, mut forecast) = self.forecast_with_layout();
        for pod in unreplaced {
            let (pod_name, from) = (pod.metadata.full_name(), pod.node_name.to_string());
            forecast.awaited.extend(pod.released_by().is_none().then(|| pod_name.clone()));
            let outcome = MoveOutcome::NotReplaced;
            forecast.moves.push(Move {
                pod: pod_name,
                from,
                to: None,
                pool: None,
                outcome,
                surge_zone: None,
            });
        }
        forecast.moves.sort_by(|a, b| a.pod.split_once('/').cmp(&b.pod.split_once('/')));

        let mut answer = Migration::default();
        let mut obstacles = std::mem::take(&mut forecast.findings);
        let has_unschedulable = obstacles.iter().any(|it| it.code == codes::UNSCHEDULABLE);
        obstacles.extend(self.refused_surges(pods, &surges, &mut forecast.moves));
        let mut waived = Approval::waived_among(&obstacles, work.consent());
        if work.policy.skip_blocked {
            waived.extend(obstacles.iter().filter(|finding| finding.is_error()).cloned());
            for finding in &mut obstacles {
                finding.severity = finding.severity.max(Severity::Warning);
            }
            let blocked = forecast.moves.iter().filter(|it| it.outcome == MoveOutcome::Blocked);
            answer.stayed = blocked.map(|step| step.pod.clone()).collect();
        }
        let blocked = forecast.moves.iter().filter(|it| it.outcome == MoveOutcome::Blocked);
        let unmoved: FxHashSet<_> = blocked.map(|it| &it.pod).chain(&forecast.awaited).collect();
        let is_leaving =
            |pod: &&Pod| unmoved.is_empty() || !unmoved.contains(&pod.metadata.full_name());
        let leaving: Vec<_> = all.iter().copied().filter(is_leaving).collect();

        let pools: BTreeSet<_> =
            self.closed().map(|node| snapshot.pool_of(node).unwrap_or(node.name())).collect();
        answer.kept_out = pools.into_iter().map(String::from).collect();
        answer.findings = exclusions::findings(snapshot, work, staying);
        answer.findings.extend(keep_out::finding(&answer.kept_out));
        answer.findings.extend(snapshot.partial_dump());
        let mut kept_nodes: Vec<_> = exclusions::kept_nodes(work, staying).collect();
        answer.findings.extend(pool_checks::check_targets(
            steered,
            &work.targets,
            !pods.is_empty(),
        ));
        if work.proposal.is_some() {
            answer.findings.extend(layout::beyond_proposal(&layout, &forecast));
        }
        if work.scope.rollback.is_none() && !work.pools.is_empty() {
            let balancing = pool_checks::check_balancing(snapshot, &work.pools, &work.targets);
            answer.findings.extend(balancing);
            // A proposal's own steps remove the old pools, whatever their minimums.
            for minimum in pool_checks::minimums(named, &work.pools)
                .into_iter()
                .filter(|_| work.proposal.is_none())
            {
                answer.findings.push(minimum.finding);
                kept_nodes.extend(minimum.kept_nodes);
            }
        }
        answer.approval = Approval::new(
            steered,
            work.consent(),
            &work.targets,
            self.planner.now,
            &leaving,
            &waived,
            &obstacles,
        );
        answer.findings.append(&mut obstacles);
        let cordon = CordonWork::of_nodes(named, sources, work.operation.clone(), true).answer;
        (answer.undoable, answer.nodes) = (cordon.undoable, cordon.nodes);
        let source_names = || sources.iter().map(|node| node.name().to_owned());
        answer.paused = source_names().filter(|_| all.len() > answer.stayed.len()).collect();
        answer.approval.nodes = source_names().filter(|_| work.pools.is_empty()).collect();
        let reserved =
            || forecast.expectations.iter().filter(|it| it.is_on_target && it.is_reservable);
        let anchors = layout::anchors(steered, &layout);
        if !work.policy.no_reserve
            && (!anchors.is_empty() || reserved().any(|expected| expected.needs_new_node))
        {
            answer.placeholders = anchors.len() + reserved().count();
        }
        let is_surged = |pod: &&&Pod| {
            pod.released_by().is_some()
                || !surges.pods.is_empty() && surges.pods.contains(&pod.metadata.full_name())
        };
        let surged = leaving.iter().filter(is_surged).map(|pod| snapshot.owner_of(pod));
        let surged: BTreeSet<_> =
            surged.map(|it| format!("{}/{}", it.namespace, it.name)).collect();
        answer.surges = Vec::from_iter(surged);

        Outline { answer, forecast, surges, anchors, kept_nodes, has_unschedulable }
    }

    /// The forecast on the proposal's nodes or, where that takes fewer, on the packer's.
    fn forecast_with_layout(&self) -> (Vec<(Site, Vec<PodId>)>, SurgePlan, Forecast) {
        let Planner { steered, work, rates, .. } = self.planner;
        let sources = &self.load.sources;
        let with = |layout: Vec<_>| {
            let (surges, forecast) = self.forecast_with_surges(&layout);
            (layout, surges, forecast)
        };
        if let Some(proposal) = &work.proposal {
            return with(layout::of_proposal(steered, proposal, sources, rates));
        }
        let plain = with(Vec::new());
        let packed = layout::tighter(steered, work, sources, &plain.2).map(with);
        let is_better = |forecast: &Forecast| {
            forecast.added.len() < plain.2.added.len()
                && forecast.expectations.len() >= plain.2.expectations.len()
        };
        match packed.filter(|(.., forecast)| is_better(forecast)) {
            Some(packed) => packed,
            None => plain,
        }
    }

    /// A pod whose replacement fits only once it has gone, as under anti-affinity, is not surged.
    fn forecast_with_surges(&self, layout: &Layout) -> (SurgePlan, Forecast) {
        let Planner { snapshot, work, budgets, .. } = self.planner;
        let mut surges = surge::plan(snapshot, budgets, work, &self.load.pods);
        let surged = self.forecast(layout, &surges.pods);
        let blocked = |forecast: &Forecast| -> BTreeSet<String> {
            let blocked = forecast.moves.iter().filter(|it| it.outcome == MoveOutcome::Blocked);
            blocked.map(|step| step.pod.clone()).collect()
        };
        let doubtful = &blocked(&surged) & &surges.pods;
        if doubtful.is_empty() {
            return (surges, surged);
        }
        let crowded = &doubtful - &blocked(&self.forecast(layout, &(&surges.pods - &doubtful)));
        if crowded.is_empty() {
            return (surges, surged);
        }
        surges.pods = &surges.pods - &crowded;
        let reason = "its replacement fits only once it has gone";
        surges.obstacles.extend(crowded.into_iter().map(|pod| (pod, reason.into())));
        let forecast = self.forecast(layout, &surges.pods);
        (surges, forecast)
    }

    fn forecast(&self, layout: &Layout, surged: &BTreeSet<String>) -> Forecast {
        let Load { sources, pods, on_demand, others, .. } = self.load;
        let Planner { snapshot, work, .. } = self.planner;
        let on = |spot, pods: &[&Pod], layout: &Layout| {
            let can_surge =
                &|pod: &Pod| work.policy.no_surge && surge::deployment(snapshot, work, pod).is_ok();
            let request = self.planner.request();
            let request =
                ForecastRequest { layout, nodes: sources, pods, surged, can_surge, ..request };
            (self.forecasts)(spot, &request)
        };
        if self.closed().next().is_none() {
            return on(Spot::Open, pods, layout);
        }
        // Each reserved node belongs to one of the two forecasts.
        let is_for_others = |id: &PodId| {
            others
                .binary_search_by(|it| it.metadata.key().cmp(&snapshot.pods[*id].metadata.key()))
                .is_ok()
        };
        let (later, first): (Vec<_>, Vec<_>) =
            layout.iter().cloned().partition(|(_, pods)| pods.first().is_some_and(is_for_others));
        let mut forecast = on(Spot::Closed, on_demand, &first);
        if !others.is_empty() {
            keep_out::join(&mut forecast, on(Spot::Open, others, &later));
        }
        forecast
    }

    /// One finding for each Deployment that cannot have the surge that it needs.
    fn refused_surges(
        &self,
        pods: &[&Pod],
        surges: &SurgePlan,
        moves: &mut [Move],
    ) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for pod in pods.iter().filter(|_| !surges.obstacles.is_empty()) {
            let name = pod.metadata.full_name();
            let Some(obstacle) = surges.obstacles.get(&name) else { continue };
            let finding =
                surge::unsafe_finding(self.planner.snapshot, self.planner.work, pod, obstacle);
            if finding.is_error()
                && let Some(step) = moves.iter_mut().find(|step| step.pod == name)
            {
                (step.outcome, step.to, step.pool) = (MoveOutcome::Blocked, None, None);
            }
            if findings.last() != Some(&finding) {
                findings.push(finding);
            }
        }
        findings
    }

    fn treatments(
        &self,
        pods: &[&Pod],
        surges: &SurgePlan,
        expectations: &[Expectation],
    ) -> BTreeMap<WorkloadKey, Treatment> {
        let Planner { snapshot, work, .. } = *self.planner;
        let mut sizes: FxHashMap<_, usize> = pods.iter().map(|pod| (pod.owner(), 0)).collect();
        for pod in snapshot.pods.iter().filter(|pod| pod.is_live()) {
            sizes.entry(pod.owner()).and_modify(|size| *size += 1);
        }
        let mut treatments = BTreeMap::new();
        for pod in pods.iter().filter(|pod| pod.is_live()) {
            treatments.entry(WorkloadKey::of(pod)).or_insert_with(|| {
                let name = pod.metadata.full_name();
                let can_surge = !work.policy.no_surge && !surges.obstacles.contains_key(&name);
                let deployment = surge::deployment(snapshot, work, pod).ok().filter(|_| can_surge);
                let desired = snapshot.controller_of(&pod.metadata).and_then(|it| it.spec.replicas);
                Treatment {
                    name: snapshot.owner_of(pod).to_string(),
                    surge: deployment.map(|deployment| deployment.metadata.uid.clone()),
                    is_budget_shut: surges.under_shut_budget.contains(&WorkloadKey::of(pod)),
                    may_restart: deployment.is_none()
                        && desired.map_or(sizes.get(&pod.owner()) <= Some(&1), |it| it <= 1)
                        && (!work.policy.no_downtime
                            || work.consent().allows(codes::SINGLE_REPLICA, pod)),
                    is_depended_on: depended_on(snapshot, pod).is_some(),
                    leaves_targets: false,
                }
            });
        }
        for expected in expectations.iter().filter(|expected| !expected.is_on_target) {
            let key = WorkloadKey::of(&snapshot.pods[expected.pod]);
            treatments.entry(key).and_modify(|treatment| treatment.leaves_targets = true);
        }
        treatments
    }
}
