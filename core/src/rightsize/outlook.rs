//! The nodes that a cluster needs once some edits are made.

use std::{collections::BTreeMap, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    policy::{RESOURCES, amount, quantity},
    sizing::Sizing,
};
use crate::{
    Finding, Result, Snapshot, codes,
    cost::{self, CostChange, NodeChange, Rates},
    demand::Demand,
    placement::{NodeId, Obstacle, PodId, Rescheduled, Rescheduler, Reshaping, Stage},
    scale_down::spare_nodes,
    snapshot::{NodeTaint, Owner, PodSpec, Toleration},
};

pub(super) struct Outlook {
    /// The nodes that can go.
    pub spare: Vec<NodeId>,
    /// How many each pool has to add, for raised requests.
    pub growth: BTreeMap<String, usize>,
    pub cost: CostChange,
    /// The workloads whose raised requests fit nowhere.
    pub findings: Vec<Finding>,
}

impl Outlook {
    /// `demand` is that of the snapshot as it is.
    pub fn of(
        snapshot: &Snapshot,
        demand: &Demand,
        rates: &Rates,
        edits: &[&Sizing<'_>],
    ) -> Result<Self> {
        let (mut after, raised) = edited(snapshot, edits);
        let (mut new_nodes, mut growth, mut findings) = (Vec::new(), BTreeMap::new(), Vec::new());
        if !raised.is_empty() {
            let end;
            (end, findings) = make_room(&after, rates, &raised);
            for id in raised {
                let node = end.locations[id].and_then(|node| snapshot.nodes.get(node));
                after.pods[id].node_name = node.map(|node| node.name().into()).unwrap_or_default();
            }
            (new_nodes, growth) = (end.new_nodes, end.growth);
        }
        keep_room_in_use(&mut after, demand);
        keep_off_spot(&mut after);
        let spare = spare_nodes(&after)?;
        let removed: Vec<_> = spare.iter().map(|&id| &snapshot.nodes[id]).collect();
        let added = new_nodes.iter().map(|it| (&it.node, it.pool.as_str(), 1)).collect();
        let cost = cost::change(
            snapshot,
            rates,
            &NodeChange { removed: &removed, added, is_complete: true, is_estimate: false },
        );
        Ok(Self { spare, growth, cost, findings })
    }

    /// By how many nodes the cluster shrinks.
    pub fn fewer_nodes(&self) -> i64 {
        self.spare.len() as i64 - self.growth.values().sum::<usize>() as i64
    }
}

/// The snapshot with new requests, and the pods of which one is raised. Every pod is still on its node.
pub(super) fn edited(snapshot: &Snapshot, edits: &[&Sizing<'_>]) -> (Snapshot, Vec<PodId>) {
    let edits: FxHashMap<_, _> = edits.iter().map(|edit| (edit.workload, *edit)).collect();
    let (mut after, mut raised) = (snapshot.clone(), Vec::new());
    // Replicas go on sharing one spec.
    let mut specs = FxHashMap::default();
    let mut resize = |spec: &mut Arc<PodSpec>, edit: &Sizing<'_>| {
        let key = (Arc::as_ptr(spec), std::ptr::from_ref(edit).addr());
        *spec = Arc::clone(specs.entry(key).or_insert_with(|| Arc::new(edit.resized(spec))));
    };
    for (id, (old, pod)) in
        snapshot.pods.iter().zip(&mut after.pods).enumerate().filter(|_| !edits.is_empty())
    {
        if let Some(edit) = edits.get(&snapshot.workload_of(old)).filter(|_| old.is_live()) {
            resize(&mut pod.spec, edit);
            pod.status.container_statuses = Box::default();
            raised.extend((edit.is_raised() && old.node_name().is_some()).then_some(id));
        }
    }
    for ((kind, all), workloads) in snapshot.workloads.iter().zip(after.workloads.values_mut()) {
        for (old, workload) in all.iter().zip(workloads) {
            let (namespace, name) = old.metadata.key();
            let above = old.metadata.controller().map(|it| Owner {
                namespace,
                kind: &it.kind,
                name: &it.name,
            });
            let owner = above.unwrap_or(Owner { namespace, kind: kind.name(), name });
            if let Some(edit) = edits.get(&owner) {
                resize(&mut workload.spec.template.spec, edit);
            }
        }
    }
    (after, raised)
}

impl Sizing<'_> {
    fn resized(&self, spec: &PodSpec) -> PodSpec {
        let mut spec = spec.clone();
        for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
            for size in self.containers.iter().filter(|size| size.name == container.name) {
                for at in (0..2).filter(|&at| size.recommended[at] != size.current[at]) {
                    container
                        .resources
                        .requests
                        .set(RESOURCES[at], quantity(size.recommended[at], at));
                }
            }
        }
        spec
    }
}

/// Moves the raised pods for which their nodes have become too small.
fn make_room(snapshot: &Snapshot, rates: &Rates, raised: &[PodId]) -> (Rescheduled, Vec<Finding>) {
    let (stage, as_they_are) = (Stage::new(snapshot, rates, Vec::new()), Reshaping::default());
    let mut cluster = Rescheduler::new(&stage, &as_they_are);
    let mut raised = raised.to_vec();
    raised.sort_by_key(|&id| snapshot.pods[id].is_daemon());
    cluster.relieve(&raised);
    cluster.settle();
    let end = cluster.finish();
    let by_workload: BTreeMap<_, _> =
        end.pending.iter().map(|it| (snapshot.workload_of(stage.pod(it.0)), it)).collect();
    let describe = |(workload, (pod, obstacle)): (Owner<'_>, &(PodId, Obstacle))| {
        let (cause, help) = obstacle.explain(&stage, *pod, &end);
        let message = format!("with the raised requests, a pod would stay Pending: {cause}");
        Finding::warning(codes::STAYS_PENDING, message)
            .with_help(format!("first {help}"))
            .on(workload)
    };
    let findings = by_workload.into_iter().map(describe).collect();
    (end, findings)
}

/// Lets each pod hold what it uses beyond its requests, so that no node is filled past its real load.
fn keep_room_in_use(snapshot: &mut Snapshot, demand: &Demand) {
    let mut latest: Option<(Arc<PodSpec>, [u64; 2], Arc<PodSpec>)> = None;
    for (id, pod) in snapshot.pods.iter_mut().enumerate() {
        let needed = demand.need(id).whatever_its_requests().map(|it| it as u64);
        if needed == [0, 0] {
            continue;
        }
        if !latest
            .as_ref()
            .is_some_and(|(spec, known, _)| Arc::ptr_eq(spec, &pod.spec) && *known == needed)
        {
            let (requests, mut spec) = (pod.spec.effective_requests(), Arc::clone(&pod.spec));
            for (at, name) in RESOURCES.into_iter().enumerate() {
                let excess = needed[at].saturating_sub(amount(requests.amount(name), at));
                if excess > 0 {
                    let overhead = &mut Arc::make_mut(&mut spec).overhead;
                    overhead.set(name, overhead.amount(name) + quantity(excess, at));
                }
            }
            latest = Some((Arc::clone(&pod.spec), needed, spec));
        }
        latest.iter().for_each(|(.., spec)| pod.spec = Arc::clone(spec));
    }
}

/// A drain does not put on-demand pods on spot nodes, so their room frees no on-demand node.
fn keep_off_spot(snapshot: &mut Snapshot) {
    const KEY: &str = "poolwright/spot-pods-only";
    let mut spot = FxHashSet::default();
    for node in snapshot.nodes.iter_mut().filter(|node| node.is_spot()) {
        node.spec.taints =
            [&node.spec.taints[..], &[NodeTaint::new(KEY, "", "NoSchedule")]].concat().into();
        spot.insert(node.metadata.name.clone());
    }
    let toleration = [Toleration { key: KEY.into(), ..Toleration::default() }];
    // The old spec is kept, so that no other can get its address.
    let mut specs = FxHashMap::default();
    for pod in snapshot.pods.iter_mut().filter(|pod| spot.contains(&pod.node_name)) {
        let (_, tolerant) = specs.entry(Arc::as_ptr(&pod.spec)).or_insert_with(|| {
            let tolerations = [&pod.spec.tolerations[..], &toleration].concat().into();
            (Arc::clone(&pod.spec), Arc::new(PodSpec { tolerations, ..PodSpec::clone(&pod.spec) }))
        });
        pod.spec = Arc::clone(tolerant);
    }
}
