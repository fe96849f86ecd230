//! A proposal as a plan that `apply` runs, and what would make that plan be refused.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    answer::ProposedNode,
    labels::SPOT_ONLY,
    outcome::Outcome,
    pools::{NewPool, Pools},
    proposal::Proposal,
    scope::{Reason, Scope, Staying},
};
use crate::{
    Finding, Result, Severity,
    diagnostics::options::ALLOW,
    migration::{self, Migration, Plan, PlannedNode, ProposalRequest, RunPolicy, spec::RunSpec},
    node_template::default_taints,
    placement::{MoveOutcome, PodId},
    snapshot::{NODE_POOL_LABEL, find},
};

/// What a plan for a proposal would say.
#[derive(Default)]
pub(super) struct Review {
    /// The harms that it takes, and that the request has not accepted.
    pub waivers: Vec<String>,
    /// The errors, as warnings.
    pub findings: Vec<Finding>,
    /// The pods that cannot be moved, whatever is accepted.
    pub blocked: Staying,
    /// Where surged pods have to go, if that takes more nodes than the proposal has.
    pub surge_zones: BTreeMap<PodId, String>,
    /// The plan with the request's own policy.
    preview: Option<Result<Migration>>,
}

/// What is assumed of the workloads that the findings ask to be changed.
#[derive(Clone, Copy, PartialEq)]
enum Changes {
    /// The pools are described as they will be, so a plan shows whether the changes have been made.
    ToBeChecked,
    /// The pools are described as the unchanged workloads would need them.
    Assumed,
}

impl Review {
    pub fn of(scope: &Scope<'_>, proposal: &Proposal<'_>, pools: &Pools<'_>) -> Self {
        let preview = |policy: RunPolicy| {
            RunSpec::from(request(scope, proposal, pools, Changes::Assumed).policy(policy))
                .plan(scope.snapshot)
        };
        let mut policy = scope.request.run_policy();
        let first = preview(policy.clone());
        let mut review = Self::default();
        let errors = |plan: &Migration| {
            Vec::from_iter(plan.findings.iter().filter(|it| it.is_error()).cloned())
        };
        match &first {
            Ok(plan) => review.findings = errors(plan),
            Err(error) => review.findings.push(Finding {
                help: error.help_text().cloned(),
                ..Finding::warning(error.code(), error.message())
            }),
        }
        let offered = review
            .findings
            .iter()
            .flat_map(|finding| finding.help.iter().flat_map(|help| help.items_of(ALLOW)));
        review.waivers = Vec::from_iter(BTreeSet::from_iter(offered.map(String::from)));
        review.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);

        policy.allow.extend_from_slice(&review.waivers);
        let waived = (!review.waivers.is_empty()).then(|| preview(policy));
        if let Ok(plan) = waived.as_ref().unwrap_or(&first) {
            review.blocked = blocked(scope, plan, &errors(plan));
            let added: usize = plan.growth.iter().map(|it| it.nodes as usize).sum();
            if added > pools.new.iter().map(|it| it.summary.nodes).sum() {
                review.surge_zones = surge_zones(scope, plan);
            }
        }
        Self { preview: Some(first), ..review }
    }

    /// Whether the proposal has to be made again, with what the plan has found.
    pub fn asks_for_revision(&self, scope: &Scope<'_>) -> bool {
        !self.blocked.is_empty()
            || self.surge_zones.iter().any(|(pod, zone)| scope.surge_zones.get(pod) != Some(zone))
    }

    /// Fails if the plan has errors. There is none for a proposal that empties no node.
    pub fn plan(
        self,
        scope: &Scope<'_>,
        proposal: &Proposal<'_>,
        pools: &Pools<'_>,
    ) -> Option<Result<Plan>> {
        let request = request(scope, proposal, pools, Changes::ToBeChecked)
            .policy(scope.request.run_policy());
        Some(self.preview?.and_then(|preview| Plan::new(&request.into(), &preview)))
    }
}

/// A proposal places pods as if the old ones had gone, but a surged one still counts in its zone.
fn surge_zones(scope: &Scope<'_>, plan: &Migration) -> BTreeMap<PodId, String> {
    let by_name: BTreeMap<_, _> =
        plan.moves.iter().filter_map(|it| Some((&it.pod, it.surge_zone.as_ref()?))).collect();
    let zone_of = |id: PodId| by_name.get(&scope.snapshot.pods[id].metadata.full_name());
    scope.pods.iter().filter_map(|pod| Some((pod.id, zone_of(pod.id)?.to_string()))).collect()
}

/// The pods that a plan cannot move, each with the error about its workload.
fn blocked(scope: &Scope<'_>, plan: &Migration, errors: &[Finding]) -> Staying {
    let snapshot = scope.snapshot;
    let names: BTreeSet<_> = plan
        .moves
        .iter()
        .filter(|it| it.outcome == MoveOutcome::Blocked)
        .map(|it| &it.pod)
        .collect();
    let Some(first) = errors.first().filter(|_| !names.is_empty()) else { return Vec::new() };
    let by_object: BTreeMap<_, _> =
        errors.iter().filter_map(|error| Some((error.object.as_ref()?, error))).collect();
    let pods =
        scope.pods.iter().filter(|pod| names.contains(&snapshot.pods[pod.id].metadata.full_name()));
    pods.map(|&pod| {
        let owner = snapshot.owner_of(&snapshot.pods[pod.id]).to_string();
        let error = by_object.get(&owner).copied().or((errors.len() == 1).then_some(first));
        let codes = || {
            Vec::from_iter(BTreeSet::from_iter(errors.iter().map(|error| error.code))).join(", ")
        };
        (
            pod,
            Reason::Refused(
                error.map_or_else(codes, |it| it.code.into()),
                error.and_then(|it| it.help.clone()),
            ),
        )
    })
    .collect()
}

fn request(
    scope: &Scope<'_>,
    proposal: &Proposal<'_>,
    pools: &Pools<'_>,
    changes: Changes,
) -> ProposalRequest {
    let (snapshot, staying) = (scope.snapshot, proposal.staying_nodes());
    let mut leaving = BTreeMap::<_, Vec<_>>::new();
    for &id in scope.nodes.iter().filter(|id| !staying.contains(id)) {
        leaving.entry(scope.pool_of(id)).or_default().push(snapshot.nodes[id].name());
    }
    // A pool that is resized may grow again, even from nothing.
    let is_retired = |(pool, nodes): &(&str, Vec<&str>)| {
        nodes.len() == snapshot.nodes_in(pool).count()
            && pools.resized.iter().all(|it| it.name != *pool)
    };
    let (retired, shrunk): (Vec<_>, Vec<_>) = leaving.into_iter().partition(is_retired);

    // A set that is left as it is takes no pods.
    let untouched = proposal
        .sets
        .iter()
        .filter(|it| matches!(it.outcome, Outcome::Resize(_)) && it.moved.is_empty());
    let untouched: BTreeSet<_> =
        untouched.flat_map(|it| &it.set.nodes).map(|&id| snapshot.nodes[id].name()).collect();
    let planned = |node: &ProposedNode| {
        let is_new = pools.new.iter().any(|pool| pool.summary.name == node.pool);
        let is_elsewhere = |name: &&String| {
            let pod = name
                .split_once('/')
                .and_then(|(namespace, name)| find(&snapshot.pods, namespace, name));
            pod.is_some_and(|pod| pod.node_name != node.name)
        };
        (is_new || !untouched.contains(&*node.name)).then(|| PlannedNode {
            pool: node.pool.clone(),
            name: (!is_new).then(|| node.name.clone()),
            zone: node.zone.clone(),
            pods: node.pods.iter().filter(|name| is_new || is_elsewhere(name)).cloned().collect(),
        })
    };
    ProposalRequest::default()
        .pools(retired.iter().map(|(pool, _)| *pool))
        .shrunk(shrunk.iter().map(|(pool, _)| *pool))
        .nodes(shrunk.iter().flat_map(|(_, nodes)| nodes.iter().copied()))
        .new_pools(pools.new.iter().map(|pool| new_pool(scope, pool, changes)).collect())
        .layout(pools.nodes.iter().filter_map(planned).collect())
        .pricing(scope.request.pricing.clone())
}

fn new_pool(scope: &Scope<'_>, pool: &NewPool<'_>, changes: Changes) -> migration::NewPool {
    let (summary, offer, role) = (&pool.summary, pool.offer, &pool.solved.set.role);
    let is_had = |&(key, value): &(&str, &str)| {
        changes == Changes::Assumed || role.maker.substitute(scope.snapshot, key, value).is_none()
    };
    let is_node_pool = pool.is_node_pool;
    let mut labels = summary.labels.clone();
    let planned =
        offer.settings.labels.iter().filter(|(key, _)| *key != NODE_POOL_LABEL || !is_node_pool);
    labels.extend(planned.filter(is_had).map(|(key, value)| (key.into(), value.into())));
    if is_node_pool {
        let selected = role
            .labels
            .iter()
            .find(|(key, _)| *key == NODE_POOL_LABEL && changes == Changes::Assumed);
        labels.insert(
            NODE_POOL_LABEL.into(),
            selected.map_or(&*summary.name, |(_, name)| name).into(),
        );
    }

    let mut taints = offer.settings.taints.clone();
    if changes == Changes::ToBeChecked {
        let of_platform = default_taints(offer.machine, role.spot)
            .filter(|taint| !is_node_pool && !taints.contains(taint));
        taints.extend(Vec::from_iter(
            of_platform.chain(pool.taints.iter().filter(|it| it.key == SPOT_ONLY).cloned()),
        ));
    }
    migration::NewPool {
        name: summary.name.clone(),
        machine_type: summary.machine_type.clone(),
        spot: summary.spot,
        is_node_pool,
        zones: pool.zones.iter().map(ToString::to_string).collect(),
        labels,
        taints: taints.iter().map(ToString::to_string).collect(),
        max_pods: offer.config.max_pods,
        disk_gib: offer.config.disk_gib,
    }
}
