//! Adding nodes, within the autoscaler's limits.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    ForecastRequest, Growth,
    findings::Findings,
    templates::{self, NodeTemplate},
};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{counted, options::TO},
    node_groups::Groups,
    placement::{
        candidate::Candidate,
        fit_error::FitError,
        presence::{NodeId, Presence},
        simulation::Simulation,
    },
    snapshot::{Kind, Node},
};

/// One sort of node that could be added, and how many of it have been.
struct ExpansionOption<'a> {
    template: NodeTemplate<'a>,
    /// The pool's place among the targets.
    rank: Option<usize>,
    /// The node that would be added next.
    next_node: NodeId,
    /// The pool's nodes in the template's zone, added ones included.
    in_zone: usize,
    added: u32,
    beyond_maximum: u32,
}

/// Which pools may be asked for a node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pools {
    Targets,
    Others,
}

/// Whether the autoscaler's maximum sizes apply.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limits {
    Kept,
    Ignored,
}

/// The nodes that the autoscaler would add.
pub(super) struct ScaleUp<'a> {
    snapshot: &'a Snapshot,
    groups: Groups,
    options: Vec<ExpansionOption<'a>>,
    /// How many more nodes each group may have, and the cluster in all.
    headroom: Vec<Option<u32>>,
    total_headroom: Option<u32>,
    built: usize,
}

impl<'a> ScaleUp<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        request: &ForecastRequest<'_>,
        simulation: &mut Simulation<'a>,
    ) -> Self {
        let groups = Groups::of(snapshot);
        let templates =
            templates::of(snapshot, &groups, &|pool| !request.pools.iter().any(|p| p == pool));
        let headroom = groups.all.iter().map(|group| {
            // Nodes that have been asked for are either on their way or left out of the dump.
            let asked = group.status.target_size.filter(|_| !snapshot.is_complete(Kind::Node));
            let size = (group.nodes.len() as u32).max(asked.unwrap_or_default());
            Some(group.status.max_size?.saturating_sub(size))
        });
        let most = snapshot.autoscaler.flag("max-nodes-total").and_then(|most| most.parse().ok());
        let total_headroom = most
            .filter(|most| *most > 0)
            .map(|m: u32| m.saturating_sub(snapshot.nodes.len() as u32));
        let headroom = headroom.collect();
        let mut scale_up =
            Self { snapshot, groups, options: Vec::new(), headroom, total_headroom, built: 0 };

        let mut in_zone: BTreeMap<_, usize> = BTreeMap::new();
        for template in &templates {
            *in_zone.entry((template.pool, template.zone)).or_default() += template.existing_nodes;
        }
        for template in templates {
            let rank = request.targets.iter().position(|target| target == template.pool);
            if rank.is_some() || !scale_up.is_fixed(&template) {
                let next_node = template.build(snapshot, simulation, scale_up.built);
                scale_up.built += 1;
                let in_zone = in_zone.get(&(template.pool, template.zone)).copied().unwrap_or(0);
                let option = ExpansionOption {
                    template,
                    rank,
                    next_node,
                    in_zone,
                    added: 0,
                    beyond_maximum: 0,
                };
                scale_up.options.push(option);
            }
        }
        scale_up
    }

    /// Whether it is known that no autoscaler adds such nodes.
    fn is_fixed(&self, template: &NodeTemplate<'_>) -> bool {
        self.snapshot.autoscaler.groups.is_some()
            && template.group.is_none()
            && !self.snapshot.nodes[template.model].is_karpenter()
    }

    fn has_headroom(&self, option: &ExpansionOption<'_>) -> bool {
        self.total_headroom != Some(0)
            && option.template.group.is_none_or(|group| self.headroom[group] != Some(0))
    }

    /// The option whose next node would take the pod. Zones are kept even.
    pub fn best_option(
        &self,
        candidate: &Candidate<'_, '_>,
        pools: Pools,
        limits: Limits,
    ) -> Option<usize> {
        let fitting = self.options.iter().enumerate().filter(|(_, option)| {
            option.rank.is_some() == (pools == Pools::Targets)
                && (limits == Limits::Ignored || self.has_headroom(option))
                && candidate.check(option.next_node).is_ok()
        });
        let best = fitting.min_by_key(|(_, option)| {
            (
                option.rank,
                option.template.pool,
                option.in_zone,
                Reverse(option.template.existing_nodes),
            )
        });
        best.map(|(id, _)| id)
    }

    /// Adds an option's next node to the cluster, as a destination in `tier`.
    pub fn add_node(&mut self, id: usize, simulation: &mut Simulation<'a>, tier: u8) -> NodeId {
        let is_allowed = self.has_headroom(&self.options[id]);
        let option = &mut self.options[id];
        let NodeTemplate { pool, zone, group, .. } = option.template;
        if is_allowed {
            option.added += 1;
        } else {
            option.beyond_maximum += 1;
        }
        let next = option.template.build(self.snapshot, simulation, self.built);
        self.built += 1;
        let node_id = std::mem::replace(&mut option.next_node, next);
        simulation.set_presence(node_id, Presence::Present);
        simulation.add_destination(node_id, tier);

        let group_headroom = group.and_then(|group| self.headroom[group].as_mut());
        for left in group_headroom.into_iter().chain(&mut self.total_headroom) {
            *left -= u32::from(is_allowed);
        }
        for option in &mut self.options {
            if option.template.pool == pool && option.template.zone == zone {
                option.in_zone += 1;
            }
        }
        node_id
    }

    /// Why a target's next node would refuse the pod, for each sort of node that it has.
    pub fn refusals<'option>(
        &self,
        candidate: &Candidate<'option, '_>,
        target: &str,
    ) -> Vec<FitError<'option>> {
        let options = self.options.iter().filter(|option| option.template.pool == target);
        options.filter_map(|option| candidate.check(option.next_node).err()).collect()
    }

    /// Whether the pool has a group that may grow, and whose nodes no template stands for.
    pub fn has_unseen_group(&self, pool: &str) -> bool {
        self.groups.of_pool(pool).any(|group| {
            let is_its = |id: usize| std::ptr::eq(&self.groups.all[id], group);
            group.status.max_size != Some(0)
                && !self.options.iter().any(|option| option.template.group.is_some_and(is_its))
        })
    }

    pub fn maximum(&self, pool: &str) -> Option<u32> {
        let mut sizes = self.groups.of_pool(pool).map(|group| group.status.max_size).peekable();
        sizes.peek()?;
        sizes.try_fold(0, |total: u32, size| Some(total.saturating_add(size?)))
    }

    /// What each pool must add, and the nodes that the limits do allow.
    pub fn report(&self, findings: &mut Findings<'_>) -> (Vec<Growth>, Vec<(&'a Node, u32)>) {
        let mut all = Vec::new();
        let mut by_pool: BTreeMap<&str, Vec<&ExpansionOption<'_>>> = BTreeMap::new();
        for option in &self.options {
            by_pool.entry(option.template.pool).or_default().push(option);
        }
        for (pool, options) in by_pool {
            let growth = Growth {
                pool: pool.into(),
                nodes: options.iter().map(|option| option.added + option.beyond_maximum).sum(),
                beyond_maximum: options.iter().map(|option| option.beyond_maximum).sum(),
                current: options.iter().map(|option| option.template.existing_nodes as u32).sum(),
                maximum: self.maximum(pool),
            };
            if growth.nodes > 0 {
                findings.add(self.describe(&growth, &options).on(format_args!("Pool {pool}")));
                all.push(growth);
            }
        }
        let used = self.options.iter().filter(|option| option.added > 0);
        (
            all,
            used.map(|option| (&self.snapshot.nodes[option.template.model], option.added))
                .collect(),
        )
    }

    fn describe(&self, growth: &Growth, options: &[&ExpansionOption<'_>]) -> Finding {
        let Growth { pool, nodes, current, beyond_maximum, .. } = growth;
        let needs = format!("pool {pool} needs {}", counted(*nodes as usize, "more node"));
        if let Some(capped) = options.iter().find(|option| option.beyond_maximum > 0) {
            let group = capped.template.group.filter(|&group| self.headroom[group] == Some(0));
            let limit = match group.map(|group| &self.groups.all[group]) {
                Some(group) => {
                    let most = group.status.max_size.unwrap_or_default();
                    format!("the maximum of {most} for the group {}", group.id())
                }
                None => "the autoscaler's --max-nodes-total".into(),
            };
            let message = format!("{needs}, but {limit} leaves it {beyond_maximum} short");
            return Finding::error(codes::POOL_AT_MAXIMUM, message).with_help(format!(
                "raise the maximum by {beyond_maximum}, or add a pool to {TO}"
            ));
        }
        let is_karpenter = |option: &&ExpansionOption<'_>| {
            self.snapshot.nodes[option.template.model].is_karpenter()
        };
        if let Some(most) = growth.maximum {
            let message = format!("{needs}: it has {current}, and may have up to {most}");
            return Finding::info(codes::NEEDS_MORE_NODES, message);
        }
        let (detail, help) = if options.iter().any(is_karpenter) {
            (
                " of the sizes that it has; Karpenter may choose others",
                "check the NodePool's limits",
            )
        } else if options.iter().all(|option| self.is_fixed(&option.template)) {
            (
                ", and the autoscaler does not manage it",
                "add them first, or turn on its autoscaling",
            )
        } else {
            (", and its maximum is unknown", "check that it can scale that far, or add them first")
        };
        Finding::warning(codes::NEEDS_MORE_NODES, needs + detail).with_help(help)
    }
}
