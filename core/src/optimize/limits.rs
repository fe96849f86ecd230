//! The fewest and the most nodes that each new pool may have.

use std::collections::BTreeMap;

use super::{outcome::SolvedSet, scope::Scope};
use crate::{
    apimachinery::resources::{CPU, MEMORY},
    machine_types::MachineType,
    packing::{Mix, Size, node_count, total},
    placement::{HOSTNAME, host_ports},
    snapshot::{Node, Owner},
};

/// The fewest and the most nodes.
pub(super) type Limits = (usize, usize);

/// Whether more room is planned beyond the requests than half of the headroom. The
/// autoscaler counts only requests, and would take it away.
pub(super) fn holds_unrequested_room(scope: &Scope<'_>, solved: &SolvedSet<'_>) -> bool {
    let planned = total(solved.items.iter().map(|item| &item.size));
    let requested = total(solved.items.iter().map(|item| &item.requests));
    (0..2).any(|at| {
        planned[at] - requested[at] > planned[at] * scope.request.headroom_percent() / 200.0
    })
}

/// The limits of each type of a mix, over all of its zones.
pub(super) fn of_mix<'a>(
    scope: &Scope<'a>,
    solved: &SolvedSet<'a>,
    mix: &Mix,
    to_come: &BTreeMap<Owner<'a>, usize>,
) -> Vec<Limits> {
    let machine = |choice: usize| solved.offers.offers[choice].machine;
    let vcpus: f64 = mix.iter().map(|&(choice, count)| machine(choice).vcpus * count as f64).sum();
    let gib: f64 =
        mix.iter().map(|&(choice, count)| machine(choice).memory_gib * count as f64).sum();
    let (old_vcpus, old_gib) = old_ceiling(scope, solved);
    let growth = (old_vcpus / vcpus).max(old_gib / gib).max(2.0);

    let is_held = holds_unrequested_room(scope, solved);
    let mut minimum = solved.set.minimum(scope).min(node_count(mix));
    let largest =
        mix.iter().map(|(choice, _)| *choice).max_by_key(|&it| machine(it).memory_gib.to_bits());
    let limits = |&(choice, count): &(usize, usize)| {
        let least = if is_held { count } else { minimum.min(count) };
        minimum = minimum.saturating_sub(least);
        let more =
            if Some(choice) == largest { nodes_to_come(scope, solved, choice, to_come) } else { 0 };
        let most = ((count as f64 * growth).ceil() as usize).max(count + more);
        (least, most)
    };
    mix.iter().map(limits).collect()
}

/// The vCPUs and GiB up to which the set's pools may grow today. One with no known maximum counts as it is.
fn old_ceiling(scope: &Scope<'_>, solved: &SolvedSet<'_>) -> (f64, f64) {
    let size = |node: &Node| match node.machine_type().and_then(MachineType::find) {
        Some(machine) => (machine.vcpus, machine.memory_gib),
        None => {
            (node.allocatable(CPU).to_f64(), node.allocatable(MEMORY).to_f64() / f64::from(1 << 30))
        }
    };
    let mut ceiling = (0.0, 0.0);
    for pool in solved.set.pools(scope).into_keys() {
        let sizes: Vec<_> = scope.snapshot.nodes_in(pool).map(size).collect();
        let most = scope.limits_of(pool).1.unwrap_or_default().max(sizes.len()) as f64;
        ceiling.0 += most * sizes.iter().map(|it| it.0).fold(0.0, f64::max);
        ceiling.1 += most * sizes.iter().map(|it| it.1).fold(0.0, f64::max);
    }
    ceiling
}

/// How many more nodes of a type hold the replicas that autoscalers may add, and the pods that
/// may come back from spot. Each replica counts as its part of a node that has only such replicas.
fn nodes_to_come<'a>(
    scope: &Scope<'a>,
    solved: &SolvedSet<'a>,
    choice: usize,
    to_come: &BTreeMap<Owner<'a>, usize>,
) -> usize {
    let snapshot = scope.snapshot;
    let room = &solved.offers.choices[choice].room;
    let mut workloads = BTreeMap::<_, (usize, f64)>::new();
    let own = solved.set.pods.iter().map(|pod| (pod, 0)).filter(|_| !to_come.is_empty());
    for (pod, returning) in own.chain(solved.set.fallback.iter().map(|pod| (pod, 1))) {
        let (need, pod) = (scope.demand.need(pod.id), &snapshot.pods[pod.id]);
        let owner = snapshot.owner_of(pod);
        let (count, part) = workloads
            .entry(owner)
            .or_insert((to_come.get(&owner).copied().unwrap_or_default(), 0.0));
        let size: Size = [need.planned[0], need.planned[1], 1.0];
        let fitting =
            (0..3).map(|at| (room[at] / size[at]).floor()).fold(f64::MAX, f64::min).max(1.0);
        let is_alone = !host_ports::of(&pod.spec).is_empty()
            || pod
                .spec
                .affinity
                .pod_anti_affinity
                .required
                .iter()
                .any(|term| term.topology_key == HOSTNAME);
        *count += returning;
        *part = part.max(if is_alone { 1.0 } else { 1.0 / fitting });
    }
    workloads.into_values().map(|(count, part)| count as f64 * part).sum::<f64>().ceil() as usize
}
