//! Adding nodes, within the limits of the autoscaler and of Karpenter.

mod karpenter;
mod pools;
mod report;

use std::{cmp::Reverse, collections::BTreeMap};

use self::karpenter::Provisioner;
pub(crate) use self::pools::Outage;
use super::{
    ForecastRequest,
    templates::{self, NodeSort},
};
use crate::{
    Snapshot,
    node_groups::Groups,
    node_template::NodeTemplate,
    placement::{
        candidate::Candidate,
        daemons::Daemons,
        fit_error::FitError,
        node_pool_offers::Offers,
        presence::{NodeId, Presence},
        rules::taints,
        simulation::Simulation,
    },
    snapshot::{AWAITING_DRAIN, Kind, NodeTaint, Pod},
};

/// One sort of node that could be added.
struct ExpansionOption {
    sort: NodeSort,
    /// The pool's place among the targets.
    rank: Option<usize>,
    /// The node that would be added next.
    next_node: NodeId,
    /// The pool's nodes in the template's zone, added ones included.
    in_zone: usize,
    /// The index of its [`Provisioner`], if a NodePool has offered it.
    provisioner: Option<usize>,
}

/// A node that has been added.
struct AddedNode {
    option: usize,
    /// Its option's or, once it has been shrunk, a cheaper one.
    template: NodeTemplate,
    /// Whether the limits allow it.
    is_allowed: bool,
}

/// How many more nodes each group may have, each described pool, and the cluster in all.
#[derive(Clone)]
struct Headroom<'a> {
    groups: Vec<Option<u32>>,
    pools: BTreeMap<&'a str, u32>,
    total: Option<u32>,
}

/// Which pools may be asked for a node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pools {
    Targets,
    Others,
}

/// Whether the maximum sizes apply.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Limits {
    Kept,
    Ignored,
}

/// The nodes that the autoscaler and Karpenter would add.
pub(super) struct ScaleUp<'a> {
    snapshot: &'a Snapshot,
    groups: Groups,
    daemons: Daemons<'a>,
    options: Vec<ExpansionOption>,
    /// The options that hold for every pod. A NodePool's are offered for one pod at a time.
    standing: Vec<usize>,
    provisioners: Vec<Provisioner<'a>>,
    offers: Offers<'a>,
    added: BTreeMap<NodeId, AddedNode>,
    headroom: Headroom<'a>,
    /// The same before any node was added.
    first_headroom: Headroom<'a>,
    expendable_below: i32,
    /// The pools that the run keeps pods out of, with the taint that it gives their nodes.
    fenced: BTreeMap<&'a str, &'a NodeTaint>,
    pub outage: Outage,
    /// Whether the cluster autoscaler itself waits for a node.
    pub is_autoscaler_down: bool,
}

impl<'a> ScaleUp<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        request: &ForecastRequest<'a>,
        simulation: &mut Simulation<'a>,
    ) -> Self {
        let groups = Groups::of(snapshot);
        let sorts = templates::of(snapshot, &groups, request);
        let headroom = groups.all.iter().map(|group| {
            // Nodes that have been asked for are either on their way or left out of the dump.
            let asked = group.status.target_size.filter(|_| !snapshot.is_complete(Kind::Node));
            let size = (group.nodes.len() as u32).max(asked.unwrap_or_default());
            Some(group.status.max_size?.saturating_sub(size))
        });
        let pool_headroom = snapshot.described_pools.iter().filter_map(|pool| {
            Some((
                pool.name(),
                pool.max_size?.saturating_sub(snapshot.nodes_in(pool.name()).count() as u32),
            ))
        });
        let most =
            snapshot.autoscaler.flag("max-nodes-total").and_then(|most| most.parse::<u32>().ok());
        let is_fence = |taint: &&NodeTaint| {
            taint.key.starts_with("poolwright/") && taint.key != AWAITING_DRAIN
        };
        let fenced = snapshot.nodes.iter().filter_map(|node| {
            let fence = node.spec.taints.iter().find(is_fence)?;
            Some((snapshot.pool_of(node)?, fence))
        });
        let headroom = Headroom {
            groups: headroom.collect(),
            pools: pool_headroom.collect(),
            total: most
                .filter(|most| *most > 0)
                .map(|most| most.saturating_sub(snapshot.nodes.len() as u32)),
        };
        let mut scale_up = Self {
            fenced: fenced.collect(),
            outage: Outage::default(),
            is_autoscaler_down: false,
            snapshot,
            first_headroom: headroom.clone(),
            headroom,
            groups,
            daemons: Daemons::of(snapshot),
            options: Vec::new(),
            standing: Vec::new(),
            provisioners: Vec::new(),
            offers: Offers::new(snapshot, request.rates),
            added: BTreeMap::new(),
            expendable_below: snapshot.autoscaler.expendable_below(),
        };
        scale_up.find_provisioners(request);

        let mut in_zone: BTreeMap<_, usize> = BTreeMap::new();
        let place_of = |sort: &NodeSort| {
            (sort.template.pool.clone(), sort.template.node.zone().map(String::from))
        };
        for sort in &sorts {
            *in_zone.entry(place_of(sort)).or_default() += sort.existing_nodes;
        }
        for sort in sorts {
            let rank = request.targets.iter().position(|target| *target == sort.template.pool);
            if scale_up.is_told_by_node_pool(&sort.template.pool)
                || rank.is_none() && scale_up.is_fixed(&sort)
            {
                continue;
            }
            let next_node = scale_up.daemons.add_node(simulation, &sort.template);
            let in_zone = in_zone.get(&place_of(&sort)).copied().unwrap_or_default();
            scale_up.standing.push(scale_up.options.len());
            scale_up.options.push(ExpansionOption {
                sort,
                rank,
                next_node,
                in_zone,
                provisioner: None,
            });
        }
        scale_up
    }

    /// Whether it is known that no autoscaler adds such nodes.
    fn is_fixed(&self, sort: &NodeSort) -> bool {
        let NodeTemplate { pool, node, .. } = &sort.template;
        let is_unlisted = self.snapshot.autoscaler.groups.is_some() && sort.group.is_none();
        let is_described_so =
            self.snapshot.described_pool(pool).is_some_and(|pool| !pool.is_autoscaled);
        (is_unlisted || is_described_so || node.unscaled_role().is_some()) && !node.is_karpenter()
    }

    fn open_options(&self) -> impl Iterator<Item = (usize, &ExpansionOption)> {
        let offered = self.provisioners.iter().flat_map(|provisioner| &provisioner.offered);
        let all = self.standing.iter().chain(offered).map(|&id| (id, &self.options[id]));
        all.filter(|(_, option)| {
            let node = &option.sort.template.node;
            !self.outage.covers(node) && (!self.is_autoscaler_down || node.is_karpenter())
        })
    }

    fn has_headroom(&self, option: &ExpansionOption) -> bool {
        let NodeSort { template, group, .. } = &option.sort;
        let has_own_room = self.headroom.pools.get(template.pool.as_str()) != Some(&0);
        if template.node.is_karpenter() {
            return self
                .provisioner_of(&template.pool)
                .map_or(has_own_room, |it| it.has_room_for(&template.node));
        }
        self.headroom.total != Some(0)
            && has_own_room
            && group.is_none_or(|group| self.headroom.groups[group] != Some(0))
    }

    /// Whether the cluster autoscaler adds no node for this pod, because of its low priority.
    pub fn is_expendable(&self, pod: &Pod) -> bool {
        pod.priority() < self.expendable_below
    }

    /// The option whose next node would take the pod. Zones are kept even.
    pub fn best_option(
        &self,
        candidate: &Candidate<'_, '_>,
        pools: Pools,
        limits: Limits,
    ) -> Option<usize> {
        let is_allowed = |option: &ExpansionOption| {
            self.has_headroom(option)
                && (!self.is_expendable(candidate.pod())
                    || option.sort.template.node.is_karpenter())
        };
        let fitting = self.open_options().filter(|(_, option)| {
            option.rank.is_some() == (pools == Pools::Targets)
                && (pools == Pools::Targets
                    || !self.is_fenced(&option.sort.template, candidate.pod()))
                && (limits == Limits::Ignored || is_allowed(option))
                && candidate.check(option.next_node).is_ok()
        });
        let best =
            fitting.min_by_key(|(_, ExpansionOption { sort, rank, in_zone, provisioner, .. })| {
                // Among NodePools the weight decides, and not the order in which the targets are named.
                let rank = if provisioner.is_some() { None } else { *rank };
                (rank, *provisioner, &sort.template.pool, *in_zone, Reverse(sort.existing_nodes))
            });
        best.map(|(id, _)| id)
    }

    /// A pod that tolerates the fence gets through it.
    fn is_fenced(&self, template: &NodeTemplate, pod: &Pod) -> bool {
        self.fenced.get(template.pool.as_str()).is_some_and(|fence| {
            taints::untolerated_among(&pod.spec.tolerations, std::slice::from_ref(fence)).is_some()
        })
    }

    pub fn is_karpenters(&self, option: usize) -> bool {
        self.options[option].sort.template.node.is_karpenter()
    }

    /// Adds an option's next node to the cluster, as a destination in `tier`.
    pub fn add_node(&mut self, id: usize, simulation: &mut Simulation<'a>, tier: u8) -> NodeId {
        let is_allowed = self.has_headroom(&self.options[id]);
        let option = &mut self.options[id];
        let (template, group) = (option.sort.template.clone(), option.sort.group);
        let node_id =
            std::mem::replace(&mut option.next_node, self.daemons.add_node(simulation, &template));
        simulation.set_presence(node_id, Presence::Present);
        simulation.add_destination(node_id, tier);

        if is_allowed {
            let of_group = group.and_then(|group| self.headroom.groups[group].as_mut());
            let of_pool = self.headroom.pools.get_mut(template.pool.as_str());
            for left in of_group.into_iter().chain(of_pool).chain(&mut self.headroom.total) {
                *left = left.saturating_sub(1);
            }
            self.count_against_limits(&template.pool, &template.node, 1);
        }
        self.count_in_zone(&template, 1);
        self.added.insert(node_id, AddedNode { option: id, template, is_allowed });
        node_id
    }

    fn count_in_zone(&mut self, template: &NodeTemplate, change: isize) {
        for option in &mut self.options {
            let own = &option.sort.template;
            if own.pool == template.pool && own.node.zone() == template.node.zone() {
                option.in_zone = option.in_zone.saturating_add_signed(change);
            }
        }
    }

    /// Takes the added nodes out of the cluster again. They have no pods but their daemons by now.
    pub fn take_back(&mut self, simulation: &mut Simulation<'a>) {
        for (id, AddedNode { template, is_allowed, .. }) in std::mem::take(&mut self.added) {
            simulation.set_presence(id, Presence::Absent);
            self.count_in_zone(&template, -1);
            if is_allowed {
                self.count_against_limits(&template.pool, &template.node, -1);
            }
        }
        self.headroom.clone_from(&self.first_headroom);
        self.provisioners.iter_mut().for_each(Provisioner::withdraw_offers);
    }

    /// Adds a node that is reserved, whatever sort its pool would add unasked.
    pub fn add_reserved(
        &mut self,
        template: &NodeTemplate,
        simulation: &mut Simulation<'a>,
        tier: u8,
    ) -> NodeId {
        let is_alike = |option: &ExpansionOption| {
            let own = &option.sort.template;
            own.pool == template.pool && own.node.zone() == template.node.zone()
        };
        let known = self.options.iter().position(|it| {
            is_alike(it) && it.provisioner.is_none() && it.sort.template.node == template.node
        });
        let option = known.unwrap_or_else(|| {
            let sibling = self.options.iter().find(|it| is_alike(it));
            let sort = NodeSort {
                template: template.clone(),
                group: sibling.and_then(|it| it.sort.group),
                existing_nodes: 0,
                is_multi_zone: sibling.is_some_and(|it| it.sort.is_multi_zone),
            };
            let (rank, next_node) =
                (sibling.and_then(|it| it.rank), self.daemons.add_node(simulation, template));
            self.options.push(ExpansionOption {
                sort,
                rank,
                next_node,
                in_zone: 0,
                provisioner: None,
            });
            self.options.len() - 1
        });
        self.add_node(option, simulation, tier)
    }

    /// The pool of a node that has been added.
    pub fn pool_of(&self, node: NodeId) -> Option<&str> {
        Some(&self.added.get(&node)?.template.pool)
    }

    /// The templates that a pool may add now.
    pub fn templates_of(&self, pool: &str) -> impl Iterator<Item = &NodeTemplate> {
        self.open_options()
            .map(|(_, option)| &option.sort.template)
            .filter(move |template| template.pool == pool)
    }

    /// Every node that the targets have been found able to add.
    pub fn target_templates(&self) -> impl Iterator<Item = &NodeTemplate> {
        self.target_options().map(|option| &option.sort.template)
    }

    /// The same nodes, as they stand ready in the simulation.
    pub fn next_target_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.target_options().map(|option| option.next_node)
    }

    pub fn pool_of_next(&self, node: NodeId) -> Option<&str> {
        Some(&self.options.iter().find(|option| option.next_node == node)?.sort.template.pool)
    }

    fn target_options(&self) -> impl Iterator<Item = &ExpansionOption> {
        self.options.iter().filter(|option| option.rank.is_some())
    }

    pub fn daemons(&self) -> &Daemons<'a> {
        &self.daemons
    }

    /// Why a target's next node would refuse the pod, for each sort of node that it has.
    pub fn refusals<'s>(
        &self,
        candidate: &Candidate<'s, '_>,
        target: &str,
    ) -> Vec<(&NodeTemplate, FitError<'s>)> {
        let options = self
            .open_options()
            .map(|(_, option)| option)
            .filter(|option| option.sort.template.pool == target);
        options
            .filter_map(|option| {
                Some((&option.sort.template, candidate.check(option.next_node).err()?))
            })
            .collect()
    }

    /// Whether an added node may really come up in a zone that the pod cannot use.
    pub fn may_be_in_wrong_zone(&self, node: NodeId, candidate: &Candidate<'_, '_>) -> bool {
        let Some(sort) = self.added.get(&node).map(|added| &self.options[added.option].sort) else {
            return false;
        };
        let is_sibling = |other: &&NodeSort| {
            other.group == sort.group && other.template.pool == sort.template.pool
        };
        let is_in_another_zone =
            |other: &&NodeSort| other.template.node.zone() != sort.template.node.zone();
        let siblings = self.open_options().map(|(_, option)| &option.sort).filter(is_sibling);
        sort.is_multi_zone
            && siblings
                .filter(is_in_another_zone)
                .any(|other| !candidate.accepts(&other.template.node))
    }

    /// Whether the pool has a group that may grow, and whose nodes no template stands for.
    pub fn has_unseen_group(&self, pool: &str) -> bool {
        let is_seen =
            |group| self.open_options().any(|(_, option)| option.sort.group == Some(group));
        self.groups
            .ids_of_pool(pool)
            .into_iter()
            .any(|group| self.groups.all[group].status.max_size != Some(0) && !is_seen(group))
    }

    pub fn maximum(&self, pool: &str) -> Option<u32> {
        let sizes: Option<Vec<_>> =
            self.groups.of_pool(pool).map(|group| group.status.max_size).collect();
        let listed = sizes.and_then(|sizes| sizes.into_iter().reduce(u32::saturating_add));
        listed.or_else(|| self.snapshot.described_pool(pool)?.max_size)
    }
}
