//! How far the autoscaler may shrink each group, and the cluster as a whole.

use super::{causes::Obstacle, node_rules, settings::Settings};
use crate::{
    Finding, Snapshot, Timestamp,
    apimachinery::resources::{CPU, MEMORY},
    codes,
    diagnostics::{counted, options::POOL_LABEL},
    node_groups::{Group, Groups},
    placement::NodeId,
};

pub(super) struct Floors<'a> {
    snapshot: &'a Snapshot,
    groups: Vec<Group>,
    group_of: Vec<Option<usize>>,
    /// How many more nodes each group may lose, where its minimum is known.
    spare_nodes: Vec<Option<u32>>,
    /// Whether a node in none of the groups is surely not autoscaled.
    are_groups_known: bool,
    /// A resource, its flag, and how much more of it the cluster may lose.
    spare_totals: Vec<(&'static str, &'static str, i64)>,
}

impl<'a> Floors<'a> {
    pub fn new(snapshot: &'a Snapshot, settings: &Settings, now: Timestamp) -> Self {
        let groups = Groups::of(snapshot).all;
        let mut group_of = vec![None; snapshot.nodes.len()];
        for (id, group) in groups.iter().enumerate() {
            group.nodes.iter().for_each(|&host| group_of[host] = Some(id));
        }
        let spare = |group: &Group| {
            // The status may be a little older than the nodes.
            let size = group.status.target_size.unwrap_or_default().max(group.nodes.len() as u32);
            let leaving = group
                .nodes
                .iter()
                .filter(|&&host| node_rules::is_being_deleted(&snapshot.nodes[host], now));
            Some(size.saturating_sub(leaving.count() as u32).saturating_sub(group.status.min_size?))
        };
        // A group whose nodes could not be told may own any node that seems to be in none.
        let is_placed = |g: &Group| !g.nodes.is_empty() || g.status.target_size == Some(0);
        let limits = [
            (CPU, "--cores-total", settings.min_cores),
            (MEMORY, "--memory-total", settings.min_memory_gib.saturating_mul(1 << 30)),
        ];
        let spare_total = |(resource, flag, least): (&'static str, _, i64)| {
            let nodes = snapshot.nodes.iter().filter(|n| !node_rules::is_being_deleted(n, now));
            let amounts = nodes.map(|node| node.status.capacity.amount(resource).units());
            (least > 0).then(|| (resource, flag, amounts.fold(-least, i64::saturating_add)))
        };
        Self {
            snapshot,
            group_of,
            spare_nodes: groups.iter().map(spare).collect(),
            are_groups_known: snapshot.autoscaler.groups.is_some() && groups.iter().all(is_placed),
            spare_totals: limits.into_iter().filter_map(spare_total).collect(),
            groups,
        }
    }

    /// Why the node's group cannot lose it, given the nodes [removed](Self::remove) so far.
    pub fn of_group(&self, host: NodeId) -> Option<Obstacle> {
        let node = &self.snapshot.nodes[host];
        match self.group_of[host] {
            Some(id) if self.spare_nodes[id] == Some(0) => Some(at_minimum(&self.groups[id])),
            None if self.are_groups_known && !node.is_karpenter() => {
                Some(not_autoscaled(self.snapshot.pool_of(node)))
            }
            _ => None,
        }
    }

    /// Why the cluster cannot, likewise.
    pub fn of_cluster(&self, host: NodeId) -> impl Iterator<Item = Obstacle> {
        let node = &self.snapshot.nodes[host];
        let broken = self.spare_totals.iter().filter(|(resource, _, spare)| {
            node.status.capacity.amount(resource).units() > *spare && !node.is_karpenter()
        });
        broken.map(|(resource, flag, _)| {
            let message = format!("the cluster would have less {resource} than {flag} allows");
            let finding = Finding::warning(codes::CLUSTER_MINIMUM, message)
                .with_help(format!("lower the first number of the autoscaler's {flag}"));
            Obstacle::new(finding, format!("the autoscaler's {flag}"))
        })
    }

    pub fn remove(&mut self, host: NodeId) {
        if let Some(spare) = self.group_of[host].and_then(|id| self.spare_nodes[id].as_mut()) {
            *spare = spare.saturating_sub(1);
        }
        let capacity = &self.snapshot.nodes[host].status.capacity;
        for (resource, _, spare) in &mut self.spare_totals {
            *spare = spare.saturating_sub(capacity.amount(resource).units());
        }
    }

    /// Says for how many nodes the group and its minimum are unknown.
    pub fn gap(&self) -> Option<Finding> {
        let is_unknown = |&(host, group): &(NodeId, &Option<usize>)| {
            !self.snapshot.nodes[host].is_karpenter()
                && group.map_or(!self.are_groups_known, |id| self.spare_nodes[id].is_none())
        };
        let unknown = self.group_of.iter().enumerate().filter(is_unknown).count();
        let (cause, help) = match self.snapshot.autoscaler.groups {
            Some(_) => ("does not tell the group of", format!("name the pools with {POOL_LABEL}")),
            None => {
                ("is not in the input, so nothing tells the group of", "add it to the dump".into())
            }
        };
        let message = format!(
            "the ConfigMap {} {cause} {}: taken as autoscaled, with no minimum size",
            self.snapshot.autoscaler.status_name(),
            counted(unknown, "node"),
        );
        (unknown > 0).then(|| Finding::warning(codes::NOT_CHECKED, message).with_help(help))
    }
}

fn at_minimum(group: &Group) -> Obstacle {
    let name = group.id().rsplit('/').next().unwrap_or_default();
    let least = group.status.min_size.unwrap_or_default();
    let holder = format!("the minimum size of {least} of the group {name}");
    let mut finding =
        Finding::warning(codes::GROUP_MINIMUM, format!("removing it would break {holder}"))
            .with_help("lower the group's minimum size");
    finding.object = group.pool.as_ref().map(|pool| format!("Pool {pool}"));
    Obstacle::new(finding, holder)
}

fn not_autoscaled(pool: Option<&str>) -> Obstacle {
    let mut finding =
        Finding::warning(codes::NOT_AUTOSCALED, "it is in no group that the autoscaler manages")
            .with_help("turn on autoscaling for its pool, or remove it by hand");
    finding.object = pool.map(|pool| format!("Pool {pool}"));
    let place = pool.map_or("outside any pool".into(), |pool| format!("in pool {pool}"));
    Obstacle::new(finding, format!("the lack of autoscaling {place}"))
}
