//! The cheapest pools that a cluster's pods really fit on. `docs/optimize.md` describes the method.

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
mod spot;

pub use self::{
    answer::{Optimization, PoolSummary, ProposedNode},
    request::{CommandLine, OptimizeRequest, Recipe},
};
use self::{proposal::Proposal, scope::Scope};
use crate::{Result, Snapshot, cost::Rates, snapshot::Kind};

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
    request.check()?;
    snapshot.require(Kind::Node)?;
    snapshot.require(Kind::Pod)?;
    let described = snapshot.with_descriptions(&request.descriptions)?;
    let snapshot = &*described.with_pool_names(&request.pools);
    let rates = Rates::new(&request.pricing)?;
    let scope = Scope::new(snapshot, request, &rates)?;
    let proposal = Proposal::best(&scope, &request.arch, request.spot)?;
    Ok(report::of(&scope, &proposal))
}
