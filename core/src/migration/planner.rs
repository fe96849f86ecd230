//! What the plans of an operation's batches share, so that it is worked out once.

use std::{borrow::Cow, collections::BTreeSet};

use rustc_hash::FxHashMap;

use super::{keep_out, work::RunWork};
use crate::{
    Result, Snapshot, Timestamp,
    apimachinery::resources::CPU,
    codes,
    cost::Rates,
    placement::{Budgets, CORDON, ForecastRequest, PodId},
    snapshot::{Node, Pod},
    undo::{holds::without_holds, node_pool::limit_before_our_cap},
};

pub(super) struct Planner<'a> {
    pub snapshot: &'a Snapshot,
    pub work: &'a RunWork,
    pub rates: Rates,
    /// The cluster once the steering is done.
    pub steered: Cow<'a, Snapshot>,
    /// The cluster, with the pools to empty going by the names that they were given.
    pub named: Cow<'a, Snapshot>,
    pub budgets: Budgets<'a>,
    pub now: Timestamp,
    pub spot_nodes: Vec<&'a Node>,
    /// The drainable pods of each node to empty.
    residents: FxHashMap<&'a str, Vec<PodId>>,
}

/// The nodes of one batch, and their pods. Each list is in the snapshot's order.
pub(super) struct Load<'a> {
    pub sources: Vec<&'a Node>,
    /// The pods that are in the run's scope, and those that are not.
    pub all: Vec<&'a Pod>,
    pub staying: Vec<&'a Pod>,
    /// Of those in scope, the ones that need no new place, and the ones that do.
    pub unreplaced: Vec<&'a Pod>,
    pub pods: Vec<&'a Pod>,
    /// Of the latter, the ones that have to be kept off spot, and the others.
    pub on_demand: Vec<&'a Pod>,
    pub others: Vec<&'a Pod>,
}

impl Load<'_> {
    pub fn has_source(&self, node: &Node) -> bool {
        self.sources.binary_search_by(|source| source.name().cmp(node.name())).is_ok()
    }
}

impl<'a> Planner<'a> {
    /// For batches among the nodes of these names, or for the work's pools.
    pub fn new(snapshot: &'a Snapshot, work: &'a RunWork, names: &[String]) -> Result<Self> {
        let sources = work.sources(snapshot, names).into_iter();
        let mut residents: FxHashMap<_, _> = sources.map(|it| (it.name(), Vec::new())).collect();
        for (id, pod) in snapshot.pods.iter().enumerate() {
            if let Some(pods) = residents.get_mut(&*pod.node_name).filter(|_| pod.is_drainable()) {
                pods.push(id);
            }
        }
        Ok(Self {
            snapshot,
            work,
            rates: Rates::new(&work.pricing)?,
            steered: steered(snapshot, work),
            named: snapshot.with_pool_names(&work.pools),
            budgets: Budgets::new(snapshot),
            now: snapshot.time(),
            spot_nodes: keep_out::spot_nodes(snapshot, work),
            residents,
        })
    }

    pub fn load(&self, names: &[String]) -> Load<'a> {
        let Self { snapshot, work, .. } = *self;
        let sources = work.sources(snapshot, names);
        let residents = sources.iter().filter_map(|node| self.residents.get(node.name()));
        let mut ids: Vec<_> = residents.flatten().copied().collect();
        ids.sort_unstable();
        ids.dedup();
        let (all, staying): (Vec<_>, Vec<_>) =
            ids.into_iter().map(|id| &snapshot.pods[id]).partition(|pod| work.scope.includes(pod));
        let (unreplaced, pods): (Vec<&Pod>, Vec<_>) =
            all.iter().partition(|pod| pod.released_by().is_some() || self.is_spared(pod));
        let (on_demand, others) = pods.iter().partition(|pod| {
            let node = snapshot.node(&pod.node_name);
            node.is_some_and(|node| keep_out::is_on_demand(pod, node, work.consent()))
        });
        Load { sources, all, staying, unreplaced, pods, on_demand, others }
    }

    /// A request that empties no node yet.
    pub fn request(&self) -> ForecastRequest<'_> {
        static NONE_SURGED: BTreeSet<String> = BTreeSet::new();
        let work = self.work;
        ForecastRequest {
            pools: &work.pools,
            targets: &work.targets,
            shapes: &work.shapes,
            layout: &[],
            rates: &self.rates,
            nodes: &[],
            pods: &[],
            consent: work.consent(),
            surged: &NONE_SURGED,
            can_surge: &|_| false,
            protected_unhealthy: work.scope.protected_unhealthy(),
        }
    }

    /// Whether it is work that the flags would interrupt, but that the approved plan did not show.
    fn is_spared(&self, pod: &Pod) -> bool {
        self.work.approved.as_ref().is_some_and(|approved| {
            pod.is_live()
                && pod.runs_to_completion()
                && !pod.may_be_evicted()
                && self.work.consent().allows(codes::JOB_INTERRUPTED, pod)
                && !approved
                    .waives(codes::JOB_INTERRUPTED, &self.snapshot.owner_of(pod).to_string())
        })
    }
}

/// The cluster as it will be once our own cordons, caps and holds no longer stand in the way.
fn steered<'a>(snapshot: &'a Snapshot, work: &RunWork) -> Cow<'a, Snapshot> {
    let mut steered = Cow::Borrowed(snapshot);
    for (index, pool) in snapshot.node_pools.iter().enumerate() {
        if work.opening.uncapped.iter().any(|name| name == pool.name()) {
            let limits = &mut steered.to_mut().node_pools[index].spec.limits;
            match limit_before_our_cap(pool).flatten() {
                Some(cpu) => limits.set(CPU, cpu),
                None => limits.remove(CPU),
            }
        }
    }
    for (index, node) in snapshot.nodes.iter().enumerate() {
        if let Some(bare) = without_holds(node) {
            steered.to_mut().nodes[index] = bare;
        }
        if work.opening.uncordoned.binary_search_by(|it| it.as_str().cmp(node.name())).is_ok() {
            let spec = &mut steered.to_mut().nodes[index].spec;
            spec.unschedulable = false;
            spec.taints = spec.taints.iter().filter(|taint| taint.key != CORDON).cloned().collect();
        }
    }
    steered
}
