//! The spot pools that pods may move to, and what their nodes will be.

use std::collections::BTreeMap;

use super::RebalanceGoal;
use crate::{
    Error, Finding, Result, Snapshot, codes,
    diagnostics::options::{POOL_SHAPES, TO},
    machine_types::MachineType,
    migration::{caller::Caller, policy::RunPolicy, pool_names::distinct, request::target_shapes},
    node_groups::Groups,
    node_template::{follows_from_machine, is_platform_label, lasting_taints},
    snapshot::{DescribedPool, Node, NodePool},
};

pub(super) struct Targets {
    pub pools: Vec<String>,
    /// For those that have no nodes.
    pub shapes: Vec<DescribedPool>,
    pub findings: Vec<Finding>,
}

impl Targets {
    pub fn find(
        snapshot: &Snapshot,
        goal: &RebalanceGoal,
        policy: &RunPolicy,
        caller: &Caller,
    ) -> Result<Self> {
        // A later shape wins, so what the user says comes after what a controller remembers.
        let remembered = caller.controller.iter().flat_map(|it| &it.shapes);
        let mut shapes: Vec<_> =
            remembered.filter_map(|text| DescribedPool::from_shape(text).ok()).collect();
        shapes.extend(target_shapes(&goal.pool_shapes, &goal.to)?);
        shapes.retain(|shape| !snapshot.has_nodes_in(shape.name()));
        let mut targets = Self { pools: distinct(&goal.to), shapes, findings: Vec::new() };

        if targets.pools.is_empty() {
            let mut names = snapshot.pool_names();
            names.extend(snapshot.node_pools.iter().map(NodePool::name));
            names
                .extend(snapshot.described_pools.iter().chain(&targets.shapes).map(|it| it.name()));
            names.retain(|pool| targets.is_spot(snapshot, pool) == Some(true));
            targets.pools = names.into_iter().map(String::from).collect();
        }
        for pool in targets.pools.clone() {
            match targets.is_spot(snapshot, &pool) {
                Some(true) => {}
                Some(false) => return Err(not_spot(&pool)),
                None => targets.assume_shape(snapshot, &pool, policy)?,
            }
        }
        if targets.pools.is_empty() {
            let message = "no pool is known to be spot, so there is nowhere to move to";
            let help = format!("if a spot pool has no nodes now, name it with {TO}");
            targets.findings.push(Finding::warning(codes::NO_SPOT_POOL, message).with_help(help));
        }
        Ok(targets)
    }

    /// `None` if nothing tells what its nodes are.
    fn is_spot(&self, snapshot: &Snapshot, pool: &str) -> Option<bool> {
        if snapshot.has_nodes_in(pool) {
            return Some(snapshot.nodes_in(pool).all(Node::is_spot));
        }
        if let Some(node_pool) = snapshot.node_pool(pool) {
            return Some(node_pool.spec.template.spec.requirements.iter().any(|it| {
                it.key == "karpenter.sh/capacity-type"
                    && it.operator == "In"
                    && *it.values == ["spot"]
            }));
        }
        let shape = self.shapes.iter().rfind(|shape| shape.name() == pool);
        shape.or(snapshot.described_pool(pool)).map(|shape| shape.spot)
    }

    /// A stock-out often leaves a pool with no node to go by. The run prices the nodes that really
    /// come before it moves any pod, so a guess is safe unless nothing is reserved.
    fn assume_shape(&mut self, snapshot: &Snapshot, pool: &str, policy: &RunPolicy) -> Result<()> {
        let is_listed = Groups::of(snapshot).of_pool(pool).next().is_some();
        let mut counts = BTreeMap::<_, usize>::new();
        for node in snapshot.nodes.iter().filter(|node| !node.is_spot()) {
            let known = node.machine_type().filter(|it| MachineType::find(it).is_some());
            known.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
        }
        let commonest = counts.into_iter().max_by_key(|(_, count)| *count);
        let Some((machine_type, _)) = commonest.filter(|_| is_listed && !policy.no_reserve) else {
            let error = snapshot.unknown_pool(pool);
            let help = error.help().unwrap_or_default();
            let help =
                format!("{help} If it is a pool with no nodes, describe it with {POOL_SHAPES}");
            return Err(error.with_help(help));
        };
        self.shapes.push(DescribedPool::from_shape(&format!("{pool}={machine_type},spot"))?);
        let message = format!(
            "it has no nodes, so they are taken to be spot {machine_type}; no pod moves unless those that come lower the bill"
        );
        let finding = Finding::warning(codes::TARGET_EMPTY, message)
            .with_help(format!("give its machine type with {POOL_SHAPES}"));
        self.findings.push(finding.on(format_args!("Pool {pool}")));
        Ok(())
    }
}

fn not_spot(pool: &str) -> Error {
    Error::input(codes::INVALID_ARGUMENT, format!("the pool {pool} is not all spot")).with_help(
        "name a spot pool, and add `,spot` to its shape if it has one; `migrate` moves pods to any pool",
    )
}

/// Brings the shapes of the spot pools up to date, by name. A pool that has lost all its nodes keeps
/// its shape for as long as the autoscaler lists it.
pub(crate) fn remember_shapes(snapshot: &Snapshot, shapes: &mut BTreeMap<String, String>) {
    let groups = Groups::of(snapshot);
    let is_listed = |pool: &str| groups.of_pool(pool).next().is_some();
    shapes.retain(|pool, _| {
        !snapshot.has_nodes_in(pool) && (snapshot.autoscaler.groups.is_none() || is_listed(pool))
    });
    for pool in snapshot.pool_names() {
        let is_spot =
            |_: &&Node| snapshot.nodes_in(pool).all(|it| it.is_spot() && !it.is_karpenter());
        let Some(node) = snapshot.nodes_in(pool).next().filter(is_spot) else { continue };
        let Some(machine_type) = node.machine_type() else { continue };
        let labels = node
            .labels()
            .iter()
            .filter(|(key, _)| !is_platform_label(key) && !follows_from_machine(key));
        let labels = labels.map(|(key, value)| format!(",label:{key}={value}"));
        let taints = lasting_taints(snapshot, node).filter(|it| !it.key.starts_with("poolwright/"));
        let rest: String = labels.chain(taints.map(|taint| format!(",taint:{taint}"))).collect();
        shapes.insert(pool.into(), format!("{pool}={machine_type},spot{rest}"));
    }
}
