//! How far the autoscaler may shrink each group, and the cluster as a whole.

use super::{causes::Blocker, node_rules, settings::Settings};
use crate::{
    Finding, Snapshot, Timestamp,
    apimachinery::resources::{CPU, MEMORY},
    codes,
    diagnostics::{counted, options::POOL_LABEL},
    node_groups::{Group, Groups},
    placement::NodeId,
};

pub(super) struct Minimums<'a> {
    snapshot: &'a Snapshot,
    groups: Vec<Group>,
    group_of: Vec<Option<usize>>,
    /// How many more nodes each group may lose, where its minimum is known.
    spare_nodes: Vec<Option<u32>>,
    /// Whether a node in none of the groups is surely not autoscaled.
    are_groups_known: bool,
    spare_totals: Vec<SpareTotal>,
}

/// How much more of a resource the cluster may lose before it is below the minimum in `flag`.
struct SpareTotal {
    resource: &'static str,
    flag: &'static str,
    spare: i64,
}

impl<'a> Minimums<'a> {
    pub fn new(snapshot: &'a Snapshot, settings: &Settings, now: Timestamp) -> Self {
        let groups = Groups::of(snapshot);
        let group_of = groups.by_node(snapshot);
        let groups = groups.all;
        // A group whose nodes could not be identified may own any node that seems to be in none.
        let has_known_nodes =
            |group: &Group| !group.nodes.is_empty() || group.status.target_size == Some(0);
        Self {
            snapshot,
            group_of,
            spare_nodes: groups.iter().map(|group| spare_nodes(snapshot, group, now)).collect(),
            are_groups_known: snapshot.autoscaler.groups.is_some()
                && groups.iter().all(has_known_nodes),
            spare_totals: spare_totals(snapshot, settings, now),
            groups,
        }
    }

    /// Why the node's group cannot lose it, given the nodes [removed](Self::remove) so far.
    pub fn of_group(&self, node_id: NodeId) -> Option<Blocker> {
        let node = &self.snapshot.nodes[node_id];
        match self.group_of[node_id] {
            Some(id) if self.spare_nodes[id] == Some(0) => Some(at_minimum(&self.groups[id])),
            None if self.are_groups_known && !node.is_karpenter() => {
                Some(not_autoscaled(self.snapshot.pool_of(node)))
            }
            _ => None,
        }
    }

    /// Why the cluster as a whole cannot lose the node, given the nodes removed so far.
    pub fn of_cluster(&self, node_id: NodeId) -> impl Iterator<Item = Blocker> {
        let node = &self.snapshot.nodes[node_id];
        let broken = self.spare_totals.iter().filter(|SpareTotal { resource, spare, .. }| {
            node.status.capacity.amount(resource).units() > *spare && !node.is_karpenter()
        });
        broken.map(|SpareTotal { resource, flag, .. }| {
            let message = format!("the cluster would have less {resource} than {flag} allows");
            let finding = Finding::warning(codes::CLUSTER_MINIMUM, message)
                .with_help(format!("lower the first number of the autoscaler's {flag}"));
            Blocker::new(finding, format!("the autoscaler's {flag}"))
        })
    }

    pub fn remove(&mut self, node_id: NodeId) {
        self.count(node_id, -1);
    }

    pub fn restore(&mut self, node_id: NodeId) {
        self.count(node_id, 1);
    }

    fn count(&mut self, node_id: NodeId, change: i32) {
        if let Some(spare) = self.group_of[node_id].and_then(|id| self.spare_nodes[id].as_mut()) {
            *spare = spare.saturating_add_signed(change);
        }
        let capacity = &self.snapshot.nodes[node_id].status.capacity;
        for SpareTotal { resource, spare, .. } in &mut self.spare_totals {
            *spare = spare
                .saturating_add(capacity.amount(resource).units().saturating_mul(change.into()));
        }
    }

    /// What the node is, if no autoscaler manages such nodes and the status does not list it after all.
    pub fn unscaled_role(&self, node_id: NodeId) -> Option<&'static str> {
        let is_listed =
            self.snapshot.autoscaler.groups.is_some() && self.group_of[node_id].is_some();
        self.snapshot.nodes[node_id].unscaled_role().filter(|_| !is_listed)
    }

    /// Says for how many nodes the group and its minimum are unknown.
    pub fn gap(&self) -> Option<Finding> {
        let is_unknown = |&(node_id, group): &(NodeId, &Option<usize>)| {
            !self.snapshot.nodes[node_id].is_karpenter()
                && self.unscaled_role(node_id).is_none()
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

/// How many nodes the group may lose, if its minimum size is known.
fn spare_nodes(snapshot: &Snapshot, group: &Group, now: Timestamp) -> Option<u32> {
    // The status may be a little older than the nodes.
    let size = group.status.target_size.unwrap_or_default().max(group.nodes.len() as u32);
    let nodes = group.nodes.iter().map(|&node_id| &snapshot.nodes[node_id]);
    let being_deleted = nodes.filter(|node| node_rules::is_being_deleted(node, now)).count();
    Some(size.saturating_sub(being_deleted as u32).saturating_sub(group.status.min_size?))
}

fn spare_totals(snapshot: &Snapshot, settings: &Settings, now: Timestamp) -> Vec<SpareTotal> {
    let mut totals = Vec::new();
    for (resource, flag, minimum) in [
        (CPU, "--cores-total", settings.min_cores),
        (MEMORY, "--memory-total", settings.min_memory_gib.saturating_mul(1 << 30)),
    ] {
        if minimum > 0 {
            let nodes = snapshot.nodes.iter().filter(|n| !node_rules::is_being_deleted(n, now));
            let amounts = nodes.map(|node| node.status.capacity.amount(resource).units());
            let spare = amounts.fold(-minimum, i64::saturating_add);
            totals.push(SpareTotal { resource, flag, spare });
        }
    }
    totals
}

fn at_minimum(group: &Group) -> Blocker {
    let name = group.id().rsplit('/').next().unwrap_or_default();
    let least = group.status.min_size.unwrap_or_default();
    let held_by = format!("the minimum size of {least} of the group {name}");
    let mut finding =
        Finding::warning(codes::GROUP_MINIMUM, format!("removing it would break {held_by}"))
            .with_help("lower the group's minimum size");
    finding.object = group.pool.as_ref().map(|pool| format!("Pool {pool}"));
    Blocker::new(finding, held_by)
}

fn not_autoscaled(pool: Option<&str>) -> Blocker {
    let mut finding =
        Finding::warning(codes::NOT_AUTOSCALED, "it is in no group that the autoscaler manages")
            .with_help("turn on autoscaling for its pool, or remove it by hand");
    finding.object = pool.map(|pool| format!("Pool {pool}"));
    let place = pool.map_or("outside any pool".into(), |pool| format!("in pool {pool}"));
    Blocker::new(finding, format!("the lack of autoscaling {place}"))
}
