//! The machine types that a set of pods may get, and the room that each has for them.

use wildmatch::WildMatch;

use super::{
    pod_sets::{PodSet, PoolRole},
    scope::Scope,
};
use crate::{
    Error, Result, codes,
    cost::provider_of,
    diagnostics::options::{ARCH, MACHINE_TYPES, PRICES},
    machine_types::{MachineType, NodeConfig, Provider, unknown_type},
    node_template::{NodeTemplate, PoolSettings, Surroundings},
    placement::{Amounts, Candidate, Simulation},
    snapshot::{CAPACITY_TYPE_LABEL, NODE_POOL_LABEL},
};

/// CPU in millicores, memory in bytes, and pods.
pub(super) type Size = [f64; 3];

/// No pod can select a pool by this name, which has a space.
const UNNAMED: &str = "new pool";

pub(super) fn size_of(amounts: &Amounts) -> Size {
    [amounts.cpu, amounts.memory, amounts.pods].map(|amount| amount as f64)
}

pub(super) fn fits(size: &Size, room: &Size) -> bool {
    size[0] <= room[0] && size[1] <= room[1] && size[2] <= room[2]
}

pub(super) fn total<'s>(sizes: impl Iterator<Item = &'s Size>) -> Size {
    sizes.fold([0.0; 3], |sum, size| std::array::from_fn(|at| sum[at] + size[at]))
}

/// A machine type, as one set of pods would have it.
pub(super) struct Choice {
    pub machine: &'static MachineType,
    pub config: NodeConfig,
    pub hourly: f64,
    /// One for each of the set's zones.
    pub templates: Vec<NodeTemplate>,
    /// What is left after the daemons.
    pub free: Amounts,
    /// What pods are given of that, which is less by the headroom.
    pub room: Size,
}

impl Choice {
    /// How many nodes would hold this much, if pods could be split.
    pub fn nodes_for(&self, demand: &Size) -> f64 {
        (0..3).map(|at| demand[at] / self.room[at]).fold(0.0, f64::max)
    }

    /// Whether a pod of this size could have an empty node of this type in some zone.
    pub fn suits(&self, candidate: &Candidate<'_, '_>, size: &Size) -> bool {
        fits(size, &self.room)
            && candidate.has_room_in(&self.free)
            && self.templates.iter().any(|it| candidate.accepts(&it.node))
    }
}

/// Where and how a set's machines are bought.
pub(super) struct Catalog<'s, 'a> {
    scope: &'s Scope<'a>,
    role: &'s PoolRole<'a>,
    provider: Provider,
    surroundings: Surroundings,
    /// Whether the set's disks are Hyperdisks, if it has any of Google's. Machines attach one sort or the other.
    has_hyperdisks: Option<bool>,
}

impl<'s, 'a> Catalog<'s, 'a> {
    pub fn new(
        scope: &'s Scope<'a>,
        set: &'s PodSet<'a>,
        simulation: &Simulation<'_>,
    ) -> Result<Self> {
        let nodes: Vec<_> = set.nodes.iter().map(|&id| &scope.snapshot.nodes[id]).collect();
        let provider = provider_of(set.role.region, None)?;
        let with_disk = set.pods.iter().find(|pod| {
            simulation
                .profile(pod.replacement)
                .volumes
                .attachments
                .iter()
                .any(|it| it.driver == Provider::Gcp.disk_driver())
        });
        let machine = with_disk
            .and_then(|pod| MachineType::find(scope.snapshot.nodes[pod.node].machine_type()?));
        let surroundings = Surroundings::new(scope.snapshot, &nodes);
        Ok(Self {
            scope,
            role: &set.role,
            provider,
            surroundings,
            has_hyperdisks: machine.as_ref().map(takes_hyperdisks),
        })
    }

    /// The types that the request allows. It is an error if there are none.
    pub fn choices(&self) -> Result<Vec<Choice>> {
        let (request, region) = (self.scope.request, self.role.region);
        for pattern in &request.machine_types {
            let matcher = WildMatch::new_case_insensitive(pattern);
            if !MachineType::all(self.provider).any(|machine| matcher.matches(&machine.name)) {
                return Err(unknown_type(pattern).about(self.provider));
            }
        }
        let choices = self.choices_of(&self.architectures(), self.role.spot);
        if !choices.is_empty() {
            return Ok(choices);
        }
        let market = if self.role.spot { "a spot rate" } else { "a rate" };
        let named = if request.machine_types.is_empty() {
            String::new()
        } else {
            format!(" that matches {}", request.machine_types.join(", "))
        };
        let message = format!(
            "no {} machine type{named} has {market} in {region}, and room for pods",
            self.architectures().join(" or ")
        );
        Err(Error::input(codes::UNKNOWN_MACHINE_TYPE, message)
            .with_help(format!("widen {MACHINE_TYPES} or {ARCH}, or give the rates with {PRICES}")))
    }

    /// The types that it would allow with Arm as well, or as spot machines.
    pub fn alternatives(&self, with_arm: bool, spot: bool) -> Vec<Choice> {
        let mut architectures = self.architectures();
        architectures.extend(with_arm.then_some("arm64"));
        self.choices_of(&architectures, spot)
    }

    pub fn architectures(&self) -> Vec<&str> {
        match &self.scope.request.arch[..] {
            [] => vec![self.role.arch],
            given => given.iter().map(String::as_str).collect(),
        }
    }

    fn choices_of(&self, architectures: &[&str], spot: bool) -> Vec<Choice> {
        let Scope { request, rates, daemons, .. } = self.scope;
        let patterns: Vec<_> =
            request.machine_types.iter().map(|it| WildMatch::new_case_insensitive(it)).collect();
        let is_allowed = |machine: &&MachineType| {
            let is_named = if patterns.is_empty() {
                machine.is_recommended()
            } else {
                patterns.iter().any(|it| it.matches(&machine.name))
            };
            is_named
                && architectures.contains(&machine.arch)
                && self.has_hyperdisks.is_none_or(|has| has == takes_hyperdisks(machine))
        };
        let usable = 1.0 - request.headroom_percent() / 100.0;
        let choice = |machine: &'static MachineType| {
            let hourly = rates
                .hourly_if_offered(machine, self.role.region, spot)
                .filter(|hourly| *hourly > 0.0)?;
            let settings = self.settings(machine, spot);
            let zones = self.surroundings.zone_choices().into_iter();
            let templates: Vec<_> = zones
                .map(|zone| {
                    NodeTemplate::of_machine_type(
                        machine,
                        &settings,
                        zone,
                        &self.surroundings,
                        rates,
                    )
                })
                .collect();
            let free = templates
                .iter()
                .map(|it| daemons.room_on(&it.node))
                .min_by_key(|free| (free.cpu, free.memory))?;
            let room = size_of(&free).map(|amount| (amount * usable).floor());
            let config = self.surroundings.config(machine, NodeConfig::default());
            room.iter().all(|amount| *amount >= 1.0).then_some(Choice {
                machine,
                config,
                hourly,
                templates,
                free,
                room,
            })
        };
        MachineType::all(self.provider).filter(is_allowed).filter_map(choice).collect()
    }

    /// Pods that select their pool by name are placed as if they had been changed, so the old name stays here.
    fn settings(&self, machine: &MachineType, spot: bool) -> PoolSettings {
        let role = self.role;
        let mut labels = Vec::new();
        if role.is_karpenter {
            let own = machine.karpenter_labels().into_iter();
            labels.extend(own.filter_map(|(name, value)| {
                Some((format!("{}{name}", self.provider.karpenter_prefix()), value?))
            }));
            labels.push((NODE_POOL_LABEL.into(), UNNAMED.into()));
            labels
                .push((CAPACITY_TYPE_LABEL.into(), if spot { "spot" } else { "on-demand" }.into()));
        }
        labels.extend(
            role.labels.iter().chain(&role.names).map(|&(key, value)| (key.into(), value.into())),
        );
        PoolSettings {
            name: UNNAMED.into(),
            labels: labels.into_iter().collect(),
            taints: role.node_taints(),
            spot,
            config: NodeConfig::default(),
            is_karpenter: role.is_karpenter,
        }
    }
}

fn takes_hyperdisks(machine: &MachineType) -> bool {
    machine.generation() >= 4
}
