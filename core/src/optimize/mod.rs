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

pub use self::{
    answer::{Optimization, PoolSummary, ProposedNode},
    request::{CommandLine, OptimizeRequest, Recipe},
};
use self::{plan::Review, pools::Pools, proposal::Proposal, scope::Scope};
use crate::{
    Error, ErrorKind, Result, Snapshot, codes, cost::Rates, migration::Plan, snapshot::Kind,
};

/// How often it solves again, for pods that the plan for a proposal could not move.
const MOST_REVISIONS: usize = 2;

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
    let mut scope = Scope::new(snapshot, request, &rates)?;
    let mut revisions = 0;
    loop {
        let proposal = Proposal::best(&scope, &request.arch, request.spot)?;
        let pools = Pools::of(&scope, &proposal);
        let mut answer = report::figures(&scope, &proposal, &pools);
        let review = if answer.worth_moving {
            Review::of(&scope, &proposal, &pools)
        } else {
            Review::default()
        };
        if review.blocked.is_empty() || revisions == MOST_REVISIONS {
            report::complete(&mut answer, &scope, &proposal, &pools, &review);
            return Ok((
                answer,
                wants_plan.then(|| review.plan(&scope, &proposal, &pools)).flatten(),
            ));
        }
        drop(pools);
        drop(proposal);
        scope.blocked.extend(review.blocked);
        revisions += 1;
    }
}
