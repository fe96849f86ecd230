//! What the autoscaler's groups and flags mean for a migration's pools.

use crate::{
    Error, Finding, Result, Severity, Snapshot,
    apimachinery::resources::{CPU, MEMORY},
    codes,
    diagnostics::{counted, naming_pool},
    machine_types::MachineType,
    node_groups::{Group, Groups},
    snapshot::{DescribedPool, Kind, Node, autoscaler::boolean},
};

/// The autoscaler takes groups for similar if their nodes' resources are about this close.
const SIMILAR_WITHIN: f64 = 0.05;

/// Says which targets are cordoned, or cannot grow for now.
pub(super) fn check_targets(
    snapshot: &Snapshot,
    targets: &[String],
    has_pods_to_move: bool,
) -> Vec<Finding> {
    if targets.is_empty() {
        return Vec::new();
    }
    let groups = Groups::of(snapshot);
    let mut findings = backoffs(snapshot, targets);
    for pool in targets {
        let Some(mut finding) = cordoned_target(snapshot, pool) else { continue };
        if has_pods_to_move && !may_grow(snapshot, &groups, pool) {
            finding.severity = Severity::Error;
            finding.message += ", and it cannot grow";
        }
        findings.push(finding);
    }
    findings
}

/// The warning for a pool that is to take pods, if all its nodes are cordoned.
pub(super) fn cordoned_target(snapshot: &Snapshot, pool: &str) -> Option<Finding> {
    snapshot.nodes_of(pool).ok()?.iter().all(|node| node.is_unschedulable()).then(|| {
        let message = format!("every node of the pool {pool} is cordoned");
        let command = naming_pool("poolwright uncordon {pool}", pool);
        let help = format!("run `{command}` first, for them to take pods");
        Finding::warning(codes::TARGET_CORDONED, message).with_help(help)
    })
}

/// False only if that is known.
fn may_grow(snapshot: &Snapshot, groups: &Groups, pool: &str) -> bool {
    if snapshot.nodes_of(pool).unwrap_or_default().iter().any(|node| node.is_karpenter()) {
        return true;
    }
    if snapshot.autoscaler.groups.is_none() {
        let would_be_seen =
            snapshot.is_complete(Kind::Deployment) && snapshot.is_complete(Kind::ConfigMap);
        return snapshot.autoscaler.object.is_some() || !would_be_seen;
    }
    let is_below_maximum =
        |group: &Group| group.status.max_size.is_none_or(|most| group.nodes.len() < most as usize);
    groups.of_pool(pool).any(is_below_maximum)
}

/// A warning for each group of these pools whose scale-ups the autoscaler has put on hold.
pub fn backoffs(snapshot: &Snapshot, targets: &[String]) -> Vec<Finding> {
    let groups = Groups::of(snapshot);
    let mut findings = Vec::new();
    for pool in targets {
        for group in groups.of_pool(pool).filter(|group| group.status.is_backing_off) {
            let reason = group.status.backoff_reason.as_ref().map(|reason| format!(": {reason}"));
            let message = format!(
                "scale-ups of the group {} are failing, and on hold{}",
                group.id(),
                reason.unwrap_or_default()
            );
            let finding = Finding::warning(codes::SCALE_UP_BACKOFF, message)
                .with_help("check quotas and stock in the autoscaler's events before you drain");
            findings.push(finding.on(format_args!("Pool {pool}")));
        }
    }
    findings
}

/// The autoscaler splits a scale-up among similar groups after the expander has chosen one.
pub(super) fn check_balancing(
    snapshot: &Snapshot,
    pools: &[String],
    targets: &[String],
) -> Vec<Finding> {
    if snapshot.autoscaler.flag("balance-similar-node-groups").and_then(boolean) != Some(true) {
        return Vec::new();
    }
    let sample = |pool: &String| snapshot.nodes_of(pool).ok()?.first().copied();
    let mut findings = Vec::new();
    for pool in pools {
        let Some(old) = sample(pool) else { continue };
        // A target with no nodes may turn out to be similar.
        let Some(target) = targets
            .iter()
            .filter(|target| !snapshot.is_karpenter_pool(target))
            .find(|target| sample(target).is_none_or(|new| are_similar(old, new)))
        else {
            continue;
        };
        let message = format!(
            "the autoscaler runs with --balance-similar-node-groups, which may split a scale-up of \
             {target} with {pool} whatever the priorities say, so the old pool can grow too"
        );
        let help = format!(
            "lower the maximum of {pool} to its present size, or turn that flag off for the time being"
        );
        findings.push(
            Finding::warning(codes::BALANCED_GROUPS, message)
                .with_help(help)
                .on(format_args!("Pool {pool}")),
        );
    }
    findings
}

fn are_similar(left: &Node, right: &Node) -> bool {
    [CPU, MEMORY].into_iter().all(|resource| {
        let [left, right] = [left, right].map(|node| node.allocatable(resource).to_f64());
        (left - right).abs() <= SIMILAR_WITHIN * left.max(right)
    })
}

/// A pool to empty that the autoscaler will not shrink to nothing.
pub(super) struct Minimum<'a> {
    pub finding: Finding,
    /// As many of its nodes as must stay.
    pub kept_nodes: Vec<&'a str>,
}

pub(super) fn minimums<'a>(snapshot: &'a Snapshot, pools: &[String]) -> Vec<Minimum<'a>> {
    let groups = Groups::of(snapshot);
    let mut minimums = Vec::new();
    for pool in pools {
        let mut kept: Vec<&Node> = Vec::new();
        let mut maximum = 0;
        for group in groups.of_pool(pool) {
            let least = group.status.min_size.unwrap_or_default() as usize;
            kept.extend(group.nodes.iter().take(least).map(|&index| &snapshot.nodes[index]));
            maximum = maximum.max(group.status.max_size.unwrap_or_default());
        }
        let Some(sample) = kept.first() else { continue };
        let message = format!(
            "the minimum size of {pool} keeps {} running once they are empty, and the cost counts them",
            counted(kept.len(), "node")
        );
        let finding = Finding::warning(codes::OLD_POOL_STAYS, message)
            .with_help(lower_minimum(sample, maximum));
        minimums.push(Minimum {
            finding: finding.on(format_args!("Pool {pool}")),
            kept_nodes: kept.iter().map(|node| node.name()).collect(),
        });
    }
    minimums
}

/// How to let the pool of this node shrink to nothing, on its platform.
fn lower_minimum(node: &Node, maximum: u32) -> String {
    match node.platforms().next().and_then(|(platform, pool)| Some((platform.lower_minimum?, pool)))
    {
        Some((command, pool)) => {
            let command = naming_pool(&command.replace("{max}", &maximum.to_string()), pool);
            format!("set its minimum to 0: {command}")
        }
        None => "set its group's minimum size to 0".into(),
    }
}

/// Refuses a shape whose machine type is of a cloud that the cluster is not in.
pub(super) fn check_cloud(snapshot: &Snapshot, shapes: &[DescribedPool]) -> Result<()> {
    let cloud_of = |machine_type: &str| Some(MachineType::listed(machine_type)?.provider);
    let clouds = || snapshot.nodes.iter().filter_map(|node| cloud_of(node.machine_type()?));
    for machine_type in shapes.iter().flat_map(|shape| &shape.machine_types) {
        if let (Some(cloud), Some(own)) = (cloud_of(machine_type), clouds().next())
            && clouds().all(|other| other != cloud)
        {
            let message =
                format!("{machine_type} is a machine type of {cloud}, but the nodes are on {own}");
            return Err(Error::input(codes::UNKNOWN_MACHINE_TYPE, message)
                .with_help("`poolwright machines` lists the types of the cluster's region"));
        }
    }
    Ok(())
}

/// Says which shapes give way to what is really known of their pools.
pub(super) fn unused_shapes(snapshot: &Snapshot, shapes: &[DescribedPool]) -> Vec<Finding> {
    let is_known = |pool: &&str| snapshot.has_nodes_in(pool) || snapshot.node_pool(pool).is_some();
    let explain = |pool| {
        Finding::info(
            codes::SHAPE_UNUSED,
            format!("the shape of {pool} is not used, as the cluster tells what its nodes are"),
        )
    };
    shapes.iter().map(DescribedPool::name).filter(is_known).map(explain).collect()
}
