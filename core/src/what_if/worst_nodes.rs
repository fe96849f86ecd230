//! The sets of nodes that are worth trying to lose.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::census::Service;
use crate::{
    placement::{
        Amounts, HOSTNAME, NodeId, NodeRequirements, Outage, PodVolumes, Rescheduler, Stage,
    },
    snapshot::Pod,
};

/// Each try takes time in proportion to the pods, so a large cluster gets fewer.
const POD_BUDGET: usize = 600_000;
const FEWEST_TRIES: usize = 6;
const MOST_TRIES: usize = 300;

/// Every set of `count` nodes if there are few, and otherwise the most promising ones.
pub(super) fn candidates(
    stage: &Stage<'_>,
    cluster: &Rescheduler<'_>,
    services: &[Service<'_>],
    outage: &Outage,
    count: usize,
) -> Vec<Vec<NodeId>> {
    let locations = cluster.locations();
    let workers =
        cluster.nodes().filter(|(_, node)| node.unscaled_role().is_none() && !outage.covers(node));
    let workers: BTreeMap<_, _> = workers.collect();
    let mut loads = BTreeMap::<NodeId, i64>::new();
    for (pod, node) in stage.pods().zip(&locations).filter(|(pod, _)| pod.is_drainable()) {
        let size = Amounts::of_pod(&pod.spec.effective_requests()).size();
        node.iter()
            .for_each(|&node| *loads.entry(node).or_default() += size.min(i32::MAX.into()) + 1);
    }
    let mut fullest: Vec<_> = workers.keys().copied().collect();
    fullest.sort_by_key(|node| Reverse(loads.get(node).copied()));

    let tries = (POD_BUDGET / locations.len().max(1)).clamp(FEWEST_TRIES, MOST_TRIES);
    if let Some(all) = combinations(&fullest, count.min(fullest.len()), tries) {
        return all;
    }
    // What cannot come back comes first, then the load of each pool, and then what is down for a while.
    let (mut stranding, mut interrupting) = (Vec::new(), Vec::new());
    for service in services.iter().filter(|service| service.needed > 0 && service.is_up(&locations))
    {
        if let Some(nodes) = fatal_nodes(service, &locations, &workers, count) {
            let is_stranded =
                service.pods.first().is_some_and(|&pod| is_tied(stage, stage.pod(pod)));
            if is_stranded { &mut stranding } else { &mut interrupting }.push(nodes);
        }
    }
    let mut by_pool = BTreeMap::<_, Vec<_>>::new();
    for &id in &fullest {
        by_pool.entry(stage.snapshot.pool_of(workers[&id])).or_default().push(id);
    }
    let mut pools: Vec<_> = by_pool.into_values().collect();
    pools.sort_by_key(Vec::len);
    let all_stranded = stranding.concat();
    stranding.truncate(tries / 2);
    let starts = [all_stranded, fullest.clone()]
        .into_iter()
        .chain(stranding)
        .chain(pools)
        .chain(interrupting);

    let mut seen = BTreeSet::new();
    let filled = starts.map(|start| {
        let mut nodes = BTreeSet::new();
        let _ =
            start.iter().chain(&fullest).any(|&node| nodes.insert(node) && nodes.len() == count);
        Vec::from_iter(nodes)
    });
    filled.filter(|nodes| seen.insert(nodes.clone())).take(tries).collect()
}

/// The fewest nodes without which a workload is down, if `count` are enough.
fn fatal_nodes<T>(
    service: &Service<'_>,
    locations: &[Option<NodeId>],
    workers: &BTreeMap<NodeId, T>,
    count: usize,
) -> Option<Vec<NodeId>> {
    let mut on_nodes = BTreeMap::<_, usize>::new();
    let nodes = service.pods.iter().filter_map(|&pod| locations[pod]);
    nodes
        .filter(|node| workers.contains_key(node))
        .for_each(|node| *on_nodes.entry(node).or_default() += 1);
    let mut left: usize = on_nodes.values().sum();
    let mut on_nodes = Vec::from_iter(on_nodes);
    on_nodes.sort_by_key(|(_, pods)| Reverse(*pods));
    let mut fatal = Vec::new();
    for (node, pods) in on_nodes.into_iter().take(count) {
        fatal.push(node);
        left -= pods;
        if left < service.needed {
            return Some(fatal);
        }
    }
    None
}

/// Whether the pod would be lost with its node.
fn is_tied(stage: &Stage<'_>, pod: &Pod) -> bool {
    let is_hostname = |key: &str| key == HOSTNAME;
    pod.metadata.controller().is_none()
        || NodeRequirements::of(&pod.spec).reads(&is_hostname)
        || PodVolumes::of(stage.snapshot, pod)
            .affinities()
            .any(|required| required.reads(&is_hostname))
}

/// All the ways to choose so many, unless there are more than `most`.
fn combinations(nodes: &[NodeId], count: usize, most: usize) -> Option<Vec<Vec<NodeId>>> {
    let mut chosen = vec![Vec::new()];
    for left in (0..count).rev() {
        let longer = chosen.iter().flat_map(|start: &Vec<usize>| {
            let next = start.last().map_or(0, |last| last + 1);
            (next..nodes.len() - left).map(move |at| [&start[..], &[at]].concat())
        });
        chosen = longer.take(most + 1).collect();
        (chosen.len() <= most).then_some(())?;
    }
    Some(
        chosen.into_iter().map(|places| places.into_iter().map(|at| nodes[at]).collect()).collect(),
    )
}
