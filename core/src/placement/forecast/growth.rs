//! Adding nodes, within the autoscaler's limits.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    Departure, Growth,
    notes::Notes,
    templates::{
        Template, {self},
    },
};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{counted, options::TO},
    node_groups::Groups,
    placement::{
        misfit::Misfit,
        simulation::{Applicant, HostId, Presence, Simulation},
    },
    snapshot::{Kind, Node},
};

/// A template, and how it has been used.
struct Supply<'a> {
    template: Template<'a>,
    /// The pool's place among the targets.
    rank: Option<usize>,
    /// The node that would be added next.
    spare: HostId,
    /// The pool's nodes in the template's zone, added ones included.
    in_zone: usize,
    added: u32,
    forbidden: u32,
}

/// Which pools may be asked for a node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Targets,
    Others,
}

pub(super) struct Suppliers<'a> {
    snapshot: &'a Snapshot,
    groups: Groups,
    supplies: Vec<Supply<'a>>,
    /// How many more nodes each group may have, and the cluster in all.
    headroom: Vec<Option<u32>>,
    total_headroom: Option<u32>,
    built: usize,
}

impl<'a> Suppliers<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        departure: &Departure<'_>,
        simulation: &mut Simulation<'a>,
    ) -> Self {
        let groups = Groups::of(snapshot);
        let templates =
            templates::of(snapshot, &groups, &|pool| !departure.pools.iter().any(|p| p == pool));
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
        let (headroom, supplies) = (headroom.collect(), Vec::new());
        let mut suppliers = Self { snapshot, groups, supplies, headroom, total_headroom, built: 0 };

        let mut in_zone: BTreeMap<_, usize> = BTreeMap::new();
        templates.iter().for_each(|t| *in_zone.entry((t.pool, t.zone)).or_default() += t.like);
        for template in templates {
            let rank = departure.targets.iter().position(|target| target == template.pool);
            if rank.is_some() || !suppliers.is_fixed(&template) {
                let spare = template.build(snapshot, simulation, suppliers.built);
                suppliers.built += 1;
                let in_zone = in_zone.get(&(template.pool, template.zone)).copied().unwrap_or(0);
                let supply = Supply { template, rank, spare, in_zone, added: 0, forbidden: 0 };
                suppliers.supplies.push(supply);
            }
        }
        suppliers
    }

    /// Whether it is known that no autoscaler adds such nodes.
    fn is_fixed(&self, template: &Template<'_>) -> bool {
        self.snapshot.autoscaler.groups.is_some()
            && template.group.is_none()
            && !self.snapshot.nodes[template.model].is_karpenter()
    }

    fn has_headroom(&self, supply: &Supply<'_>) -> bool {
        self.total_headroom != Some(0)
            && supply.template.group.is_none_or(|group| self.headroom[group] != Some(0))
    }

    /// The supply whose next node would take the pod. Zones are kept even.
    pub fn offer(
        &self,
        applicant: &Applicant<'_, '_>,
        source: Source,
        within_limits: bool,
    ) -> Option<usize> {
        let offers = self.supplies.iter().enumerate().filter(|(_, supply)| {
            supply.rank.is_some() == (source == Source::Targets)
                && (!within_limits || self.has_headroom(supply))
                && applicant.check(supply.spare).is_ok()
        });
        let best = offers
            .min_by_key(|(_, s)| (s.rank, s.template.pool, s.in_zone, Reverse(s.template.like)));
        best.map(|(id, _)| id)
    }

    /// Adds a supply's next node to the cluster, as a destination in `tier`.
    pub fn take(&mut self, id: usize, simulation: &mut Simulation<'a>, tier: u8) -> HostId {
        let is_allowed = self.has_headroom(&self.supplies[id]);
        let supply = &mut self.supplies[id];
        let Template { pool, zone, group, .. } = supply.template;
        *(if is_allowed { &mut supply.added } else { &mut supply.forbidden }) += 1;
        let next = supply.template.build(self.snapshot, simulation, self.built);
        self.built += 1;
        let host = std::mem::replace(&mut supply.spare, next);
        simulation.set_presence(host, Presence::Present);
        simulation.open(host, tier);

        let group_headroom = group.and_then(|group| self.headroom[group].as_mut());
        for left in group_headroom.into_iter().chain(&mut self.total_headroom) {
            *left -= u32::from(is_allowed);
        }
        let neighbours = self.supplies.iter_mut();
        neighbours
            .filter(|s| (s.template.pool, s.template.zone) == (pool, zone))
            .for_each(|s| s.in_zone += 1);
        host
    }

    /// Why a target's next node would refuse the pod, for each sort of node that it has.
    pub fn refusals<'s>(&self, applicant: &Applicant<'s, '_>, target: &str) -> Vec<Misfit<'s>> {
        let supplies = self.supplies.iter().filter(|supply| supply.template.pool == target);
        supplies.filter_map(|supply| applicant.check(supply.spare).err()).collect()
    }

    /// Whether the pool has a group that may grow, and whose nodes no template stands for.
    pub fn has_unseen_group(&self, pool: &str) -> bool {
        self.groups.of_pool(pool).any(|group| {
            let is_its = |id: usize| std::ptr::eq(&self.groups.all[id], group);
            group.status.max_size != Some(0)
                && !self.supplies.iter().any(|supply| supply.template.group.is_some_and(is_its))
        })
    }

    pub fn maximum(&self, pool: &str) -> Option<u32> {
        let mut sizes = self.groups.of_pool(pool).map(|group| group.status.max_size).peekable();
        sizes.peek()?;
        sizes.try_fold(0, |total: u32, size| Some(total.saturating_add(size?)))
    }

    /// What each pool must add, and the nodes that the limits do allow.
    pub fn report(&self, notes: &mut Notes<'_>) -> (Vec<Growth>, Vec<(&'a Node, u32)>) {
        let mut all = Vec::new();
        self.supplies.iter().for_each(|supply| self.note_backoff(supply, notes));
        let mut by_pool: BTreeMap<&str, Vec<&Supply<'_>>> = BTreeMap::new();
        self.supplies.iter().for_each(|s| by_pool.entry(s.template.pool).or_default().push(s));
        for (pool, supplies) in by_pool {
            let growth = Growth {
                pool: pool.into(),
                nodes: supplies.iter().map(|supply| supply.added + supply.forbidden).sum(),
                beyond_maximum: supplies.iter().map(|supply| supply.forbidden).sum(),
                current: supplies.iter().map(|supply| supply.template.like as u32).sum(),
                maximum: self.maximum(pool),
            };
            if growth.nodes > 0 {
                notes.add(self.describe(&growth, &supplies).on(format_args!("Pool {pool}")));
                all.push(growth);
            }
        }
        let used = self.supplies.iter().filter(|supply| supply.added > 0);
        (all, used.map(|s| (&self.snapshot.nodes[s.template.model], s.added)).collect())
    }

    fn describe(&self, growth: &Growth, supplies: &[&Supply<'_>]) -> Finding {
        let Growth { pool, nodes, current, beyond_maximum, .. } = growth;
        let needs = format!("pool {pool} needs {}", counted(*nodes as usize, "more node"));
        if let Some(capped) = supplies.iter().find(|supply| supply.forbidden > 0) {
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
        let is_karpenter = |s: &&Supply<'_>| self.snapshot.nodes[s.template.model].is_karpenter();
        if let Some(most) = growth.maximum {
            let message = format!("{needs}: it has {current}, and may have up to {most}");
            return Finding::info(codes::NEEDS_MORE_NODES, message);
        }
        let (detail, help) = if supplies.iter().any(is_karpenter) {
            (
                " of the sizes that it has; Karpenter may choose others",
                "check the NodePool's limits",
            )
        } else if supplies.iter().all(|supply| self.is_fixed(&supply.template)) {
            (
                ", and the autoscaler does not manage it",
                "add them first, or turn on its autoscaling",
            )
        } else {
            (", and its maximum is unknown", "check that it can scale that far, or add them first")
        };
        Finding::warning(codes::NEEDS_MORE_NODES, needs + detail).with_help(help)
    }

    fn note_backoff(&self, supply: &Supply<'_>, notes: &mut Notes<'_>) {
        let group = supply.template.group.map(|group| &self.groups.all[group]);
        if let Some(group) = group.filter(|group| group.status.is_backing_off && supply.added > 0) {
            let message = format!("scale-ups of the group {} are failing, and on hold", group.id());
            let finding = Finding::warning(codes::SCALE_UP_BACKOFF, message)
                .with_help("check quotas and stock in the autoscaler's events before you drain");
            notes.add(finding.on(format_args!("Pool {}", supply.template.pool)));
        }
    }
}
