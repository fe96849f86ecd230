//! The machine types that a set of pods may get, and the room that each has for them.

use std::rc::Rc;

use wildmatch::WildMatch;

use super::{
    hardware::Hardware,
    labels::Maker,
    node_pool_rules::{AUTO_MODE, NodePoolRules},
    pod_sets::PodSet,
    scope::Scope,
};
use crate::{
    Error, Result, codes,
    diagnostics::options::{ARCH, MACHINE_TYPES, PRICES},
    machine_types::{MachineType, NodeConfig, Provider, unknown_type},
    node_template::{NodeTemplate, PoolSettings, Surroundings, ZonalTemplates, is_zone_label},
    packing::{Choice, size_of},
    placement::{Candidate, NodeRequirements, Simulation},
    snapshot::{CAPACITY_TYPE_LABEL, NODE_POOL_LABEL},
};

/// No pod can select a pool by this name, which has a space.
const UNNAMED: &str = "new pool";
/// The least that AKS takes for a system pool.
const AKS_SYSTEM_VCPUS: f64 = 4.0;

/// A machine type, as one set of pods would have it.
pub(super) struct Offer {
    pub machine: &'static MachineType,
    pub settings: PoolSettings,
    pub config: NodeConfig,
    /// What the machine costs, without its disks.
    pub hourly: f64,
}

/// What a set may get. The two lists go together.
#[derive(Default)]
pub(super) struct Offers {
    pub choices: Vec<Choice>,
    pub offers: Vec<Offer>,
    /// Types of up to so many vCPUs may be any share of the set, because its pods fit nothing smaller.
    pub unavoidable_vcpus: f64,
}

impl Offers {
    /// Keeps little more than the price of the other types, as there may be hundreds of sets.
    pub fn keep_details_of(&mut self, chosen: &[usize]) {
        for (at, (choice, offer)) in self.choices.iter_mut().zip(&mut self.offers).enumerate() {
            if !chosen.contains(&at) {
                (choice.templates, offer.settings) = Default::default();
            }
        }
    }
}

/// Where and how a set's machines are bought.
pub(super) struct Catalog<'s, 'a> {
    scope: &'s Scope<'a>,
    set: &'s PodSet<'a>,
    hardware: &'s Hardware,
    architectures: Vec<&'s str>,
    patterns: Vec<WildMatch>,
    surroundings: Surroundings,
    /// All but the first of its zones.
    other_zones: Rc<[String]>,
    has_zonal_daemons: bool,
    node_pool: NodePoolRules<'a>,
    /// What the daemons use beyond their requests.
    daemons_excess: [f64; 2],
}

impl<'s, 'a> Catalog<'s, 'a> {
    pub fn new(
        scope: &'s Scope<'a>,
        set: &'s PodSet<'a>,
        hardware: &'s Hardware,
        architectures: &'s [String],
    ) -> Self {
        let nodes: Vec<_> = set.nodes.iter().map(|&id| &scope.snapshot.nodes[id]).collect();
        let surroundings = Surroundings::new(scope.snapshot, &nodes);
        let is_zonal = |spec| NodeRequirements::of(spec).tests().any(|(key, _)| is_zone_label(key));
        Self {
            scope,
            set,
            hardware,
            architectures: match architectures {
                [] => vec![set.role.arch],
                given => given.iter().map(String::as_str).collect(),
            },
            patterns: scope
                .request
                .machine_types
                .iter()
                .map(|it| WildMatch::new_case_insensitive(it))
                .collect(),
            other_zones: surroundings.zones.iter().skip(1).cloned().collect(),
            has_zonal_daemons: scope.daemons.specs().any(is_zonal),
            surroundings,
            node_pool: NodePoolRules::of(scope.snapshot, &nodes),
            daemons_excess: scope.demand.daemons_excess(set.nodes.iter().copied()),
        }
    }

    pub fn zones(&self) -> Vec<Option<&str>> {
        self.surroundings.zone_choices()
    }

    /// Whether the request lets the set keep the machines that it has.
    pub fn allows_todays(&self) -> bool {
        let mut types =
            self.set.nodes.iter().map(|&id| self.scope.snapshot.nodes[id].machine_type());
        self.architectures.contains(&self.set.role.arch)
            && (self.patterns.is_empty()
                || types.all(|name| name.is_some_and(|name| self.is_named(name))))
    }

    fn is_named(&self, name: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    fn is_usual(&self, machine: &MachineType) -> bool {
        machine.is_recommended() || self.hardware.calls_for(machine)
    }

    fn is_wanted(&self, machine: &MachineType) -> bool {
        let is_named = if self.patterns.is_empty() {
            self.is_usual(machine)
        } else {
            self.is_named(&machine.name)
        };
        is_named && self.architectures.contains(&machine.arch)
    }

    /// The types that the request allows, and that can take the place of today's nodes. It is an
    /// error if the request allows none that is on offer.
    pub fn offers(&self, simulation: &Simulation<'_>) -> Result<Offers> {
        self.check_request()?;
        let (scope, role) = (self.scope, &self.set.role);
        let is_of_today =
            |machine: &MachineType| machine.arch == role.arch && self.is_usual(machine);
        let machines =
            MachineType::all(role.provider).filter(|it| self.is_wanted(it) || is_of_today(it));
        let mut all: Vec<_> =
            machines.filter(|it| self.can_stand_in(it)).filter_map(|it| self.offer(it)).collect();

        // The scheduler may put a pod on any of the set's nodes, so each must let it grow as it can today.
        for (limit, todays_gib) in self.memory_limits() {
            all.retain(|(choice, offer)| {
                choice.free.memory as f64 >= limit || offer.machine.memory_gib >= todays_gib
            });
        }
        for pod in self.set.guests(scope, simulation) {
            let (candidate, requests) =
                (Candidate::new(simulation, pod), &simulation.profile(pod).requests);
            all.retain(|(choice, _)| choice.suits(&candidate, &size_of(requests)));
        }

        // It goes by the usual types whatever was asked for, so that a narrower choice is held to the same rule.
        all.sort_by_key(|(_, offer)| offer.machine.vcpus.to_bits());
        let smallest = self.set.replicas(simulation).filter_map(|replicas| {
            let candidate = Candidate::new(simulation, replicas[0].replacement);
            let size = scope.largest(replicas, simulation);
            let holds = |(choice, offer): &&(Choice, Offer)| {
                is_of_today(offer.machine) && choice.suits(&candidate, &size)
            };
            all.iter().find(holds).map(|(_, offer)| offer.machine.vcpus)
        });
        let unavoidable_vcpus = smallest.fold(0.0, f64::max);
        let (choices, offers) =
            all.into_iter().filter(|(_, it)| self.is_wanted(it.machine)).unzip();
        Ok(Offers { choices, offers, unavoidable_vcpus })
    }

    /// For each size of today's machines, the highest memory limit of a pod on one, and that size.
    fn memory_limits(&self) -> Vec<(f64, f64)> {
        let mut by_type = std::collections::BTreeMap::new();
        for pod in self.set.pods.iter().chain(&self.set.fallback) {
            let need = self.scope.demand.need(pod.id);
            if need.memory_limit > need.requested[1] {
                let node = &self.scope.snapshot.nodes[pod.node];
                let (highest, _) = by_type.entry(node.machine_type()).or_insert((0.0, node));
                *highest = need.memory_limit.max(*highest);
            }
        }
        let with_size = |(name, (limit, node)): (Option<&str>, (f64, &crate::snapshot::Node))| {
            let seen = node.allocatable("memory").to_f64() / f64::from(1 << 30);
            (limit, name.and_then(MachineType::find).map_or(seen, |it| it.memory_gib))
        };
        by_type.into_iter().map(with_size).collect()
    }

    fn check_request(&self) -> Result<()> {
        let (request, role) = (self.scope.request, &self.set.role);
        for (text, pattern) in request.machine_types.iter().zip(&self.patterns) {
            if !MachineType::all(role.provider).any(|machine| pattern.matches(&machine.name)) {
                return Err(unknown_type(text).about(role.provider));
            }
        }
        if MachineType::all(role.provider).any(|it| self.is_wanted(it) && self.offer(it).is_some())
        {
            return Ok(());
        }
        let market = if role.spot { "a spot rate" } else { "a rate" };
        let named = match &request.machine_types[..] {
            [] => String::new(),
            patterns => format!(" that matches {}", patterns.join(", ")),
        };
        let message = format!(
            "no {} machine type{named} has {market} in {}, and room for pods",
            self.architectures.join(" or "),
            role.region
        );
        Err(Error::input(codes::UNKNOWN_MACHINE_TYPE, message)
            .with_help(format!("widen {MACHINE_TYPES} or {ARCH}, or give the rates with {PRICES}")))
    }

    fn can_stand_in(&self, machine: &MachineType) -> bool {
        let is_fit_for_system =
            machine.vcpus >= AKS_SYSTEM_VCPUS && !machine.name.starts_with("Standard_B");
        self.hardware.allows(machine)
            && self.node_pool.allows(machine)
            && (is_fit_for_system || !self.set.role.is_aks_system())
    }

    fn offer(&self, machine: &'static MachineType) -> Option<(Choice, Offer)> {
        let (Scope { rates, daemons, .. }, role) = (self.scope, &self.set.role);
        let listed = rates
            .hourly_if_offered(machine, role.region, role.spot)
            .filter(|hourly| *hourly > 0.0)?;
        let settings = self.settings(machine);
        let zone = self.surroundings.zones.first().map(String::as_str);
        let first =
            NodeTemplate::of_machine_type(machine, &settings, zone, &self.surroundings, rates);
        // A node's price has the platform's fee too.
        let hourly = first.hourly.unwrap_or(listed);
        let templates = ZonalTemplates::new(first, Rc::clone(&self.other_zones));
        let free = templates
            .iter()
            .take(if self.has_zonal_daemons { usize::MAX } else { 1 })
            .map(|it| daemons.room_on(&it.node))
            .min_by_key(|free| (free.cpu, free.memory))?;
        let room = self.scope.room_in(&size_of(&free), &self.daemons_excess);
        let offer = Offer {
            machine,
            config: self.surroundings.config(machine, settings.config),
            settings,
            hourly,
        };
        let choice = Choice { hourly: hourly + self.hardware.disks_hourly, templates, free, room };
        room.iter().all(|amount| *amount >= 1.0).then_some((choice, offer))
    }

    /// Pods that select a label which no new pool can have are placed as if they had been changed,
    /// so the old label stays here.
    fn settings(&self, machine: &MachineType) -> PoolSettings {
        let role = &self.set.role;
        let mut labels = Vec::new();
        if role.maker == Maker::Karpenter {
            labels.extend(self.node_pool.labels_of(machine));
            labels.push((NODE_POOL_LABEL.into(), UNNAMED.into()));
            labels.push((
                CAPACITY_TYPE_LABEL.into(),
                if role.spot { "spot" } else { "on-demand" }.into(),
            ));
            labels.extend(
                self.node_pool.is_auto_mode.then(|| (AUTO_MODE.0.into(), AUTO_MODE.1.into())),
            );
        }
        let of_ssds = self.hardware.local_ssds.filter(|_| role.provider == Provider::Gcp);
        labels.extend(of_ssds.map(|(label, _)| (label.into(), "true".into())));
        labels.extend(role.labels.iter().map(|&(key, value)| (key.into(), value.into())));
        PoolSettings {
            name: UNNAMED.into(),
            labels: labels.into_iter().collect::<crate::Labels>(),
            taints: role.node_taints(),
            spot: role.spot,
            config: self.hardware.config(machine),
            is_karpenter: role.maker == Maker::Karpenter,
        }
    }
}
