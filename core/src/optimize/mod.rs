//! The cheapest pools that a cluster's pods really fit on. `docs/concepts/optimize.md` describes
//! the method.

mod answer;
mod bound;
mod explain;
mod findings;
mod hardware;
mod labels;
mod limits;
mod measures;
mod mixes;
mod node_pool_rules;
mod offers;
mod outcome;
mod plan;
mod pod_sets;
mod pool_names;
mod pools;
mod proposal;
mod recipes;
mod report;
mod request;
mod resize;
mod scope;
mod search;
mod settings;
mod shortlist;
mod survival;

pub use self::{
    answer::{Optimization, PoolSummary, ProposedNode},
    request::{CommandLine, OptimizeRequest, Recipe},
};
use self::{plan::Review, pools::Pools, proposal::Proposal, scope::Scope, survival::Survival};
use crate::{
    Error, ErrorKind, Result, Snapshot, codes, cost::Rates, migration::Plan, rightsize::Rightsized,
    snapshot::Kind, what_if,
};

/// How often it solves again, for pods that the plan for a proposal could not move, or not as proposed.
const MOST_REVISIONS: usize = 2;
/// Each try of a shorter list of edits is a whole search, so a large cluster gets fewer.
const POD_BUDGET: usize = 2000;

/// Chooses machine types and node counts for the pods of some pools, and places every pod to prove it.
///
/// ```
/// use poolwright_core::{Snapshot, optimize::{OptimizeRequest, optimize}};
///
/// let snapshot: Snapshot = "
/// - kind: Node
///   metadata: {name: a, labels: {eks.amazonaws.com/nodegroup: main,
///     node.kubernetes.io/instance-type: r5.4xlarge, topology.kubernetes.io/region: us-east-1}}
/// - {kind: Pod, metadata: {name: web}, spec: {nodeName: a, containers: [{resources: {requests: {cpu: 1}}}]}}"
///     .parse()?;
/// let answer = optimize(&snapshot, &OptimizeRequest::default())?;
/// assert!(answer.worth_moving);
/// assert_eq!(answer.nodes[0].pods, ["default/web"]);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn optimize(snapshot: &Snapshot, request: &OptimizeRequest) -> Result<Optimization> {
    Ok(solve(snapshot, request, false)?.0)
}

/// The proposal of [`optimize`] as a plan, which `apply` carries out once its pools exist. It fails
/// if the pools should be left as they are, or if the request's policy does not accept a harm.
pub fn propose_optimization(snapshot: &Snapshot, request: &OptimizeRequest) -> Result<Plan> {
    optimize_and_propose(snapshot, request)?.1
}

/// Both answers, from one search.
#[doc(hidden)]
pub fn optimize_and_propose(
    snapshot: &Snapshot,
    request: &OptimizeRequest,
) -> Result<(Optimization, Result<Plan>)> {
    let (answer, plan) = solve(snapshot, request, true)?;
    let none = || {
        let error = Error::new(
            ErrorKind::Blocked,
            codes::NOTHING_TO_PLAN,
            "no change is proposed, so there is no plan",
        );
        Err(error.with_help("leave the pools as they are"))
    };
    Ok((answer, plan.unwrap_or_else(none)))
}

fn solve(
    snapshot: &Snapshot,
    request: &OptimizeRequest,
    wants_plan: bool,
) -> Result<(Optimization, Option<Result<Plan>>)> {
    request.check()?;
    snapshot.require(Kind::Node)?;
    snapshot.require(Kind::Pod)?;
    let described = snapshot.with_descriptions(&request.descriptions)?;
    let snapshot = &*described.with_pool_names(&request.pools);
    let rates = Rates::new(&request.pricing)?;
    if !request.rightsize {
        return solve_as_requested(Scope::new(snapshot, request, &rates)?, wants_plan);
    }
    let cost = |edited: &Snapshot| {
        let scope = Scope::new(edited, request, &rates)?;
        Ok(Proposal::best(&scope, &request.arch, request.spot)?.bill.hourly())
    };
    let tries = POD_BUDGET / snapshot.pods.len().max(1);
    let chosen = Rightsized::choose(snapshot, &recipes::connection_flags(request), tries, cost)?;
    let mut scope = Scope::new(&chosen.snapshot, request, &rates)?;
    scope.awaits_edits = !chosen.edits.is_empty();
    let (mut answer, plan) = solve_as_requested(scope, wants_plan)?;
    let plan = plan.map(|plan| match chosen.edits.is_empty() {
        true => plan,
        false => Err(Error::new(
            ErrorKind::Blocked,
            codes::NOTHING_TO_PLAN,
            "the edits replace the pods that a plan would name",
        )
        .with_help("make the edits, and save the plan once the pods have restarted")),
    });
    report::add_edits(&mut answer, chosen);
    Ok((answer, plan))
}

fn solve_as_requested(
    mut scope: Scope<'_>,
    wants_plan: bool,
) -> Result<(Optimization, Option<Result<Plan>>)> {
    let (request, scenarios) = (scope.request, scope.request.scenarios()?);
    let mut revisions = 0;
    loop {
        let proposal = Proposal::best(&scope, &request.arch, request.spot)?;
        let mut pools = Pools::of(&scope, &proposal);
        let (survival, review) = if report::figures(&scope, &proposal, &pools).worth_moving {
            (
                Survival::ensure(&scope, &proposal, &mut pools, &scenarios)?,
                Review::of(&scope, &proposal, &pools),
            )
        } else {
            (Survival::as_they_are(&scope, &scenarios)?, Review::default())
        };
        if !review.asks_for_revision(&scope) || revisions == MOST_REVISIONS {
            let mut answer = report::figures(&scope, &proposal, &pools);
            report::complete(&mut answer, &scope, &proposal, &pools, &review);
            answer.summary.extend(survival.sentences());
            answer.scenarios = survival.scenarios;
            let gaps = scenarios.iter().flat_map(|events| what_if::gaps(scope.snapshot, events));
            for finding in gaps.chain(scope.snapshot.unapplied_manifests()) {
                answer.findings.extend((!answer.findings.contains(&finding)).then_some(finding));
            }
            return Ok((
                answer,
                wants_plan.then(|| review.plan(&scope, &proposal, &pools)).flatten(),
            ));
        }
        drop(pools);
        drop(proposal);
        scope.blocked.extend(review.blocked);
        scope.surge_zones.extend(review.surge_zones);
        revisions += 1;
    }
}
