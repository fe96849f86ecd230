//! The nodes that a NodePool's requirements allow.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
};

use super::{NodeTemplate, PoolSettings, Surroundings, is_platform_label};
use crate::{
    Labels, Snapshot,
    apimachinery::resources::{EPHEMERAL_STORAGE, Resources},
    cost::{Rates, provider_of},
    machine_types::{ARCH, INSTANCE_TYPE, MachineType, NodeConfig, OS, Provider, ZONE},
    snapshot::{
        CAPACITY_TYPE_LABEL, NODE_POOL_LABEL, Node, NodePool, NodePoolRequirement, PodSpec,
        platform::AUTO_MODE,
    },
};

const AUTO_MODE_PREFIX: &str = "eks.amazonaws.com/instance-";
/// The size of the data disk in Auto Mode's default NodeClass.
const AUTO_MODE_DISK_GIB: u32 = 80;

/// What a NodePool may launch. It makes templates only when asked, as there may be thousands.
pub(crate) struct Launcher<'a> {
    pool: &'a NodePool,
    /// The start of the labels that follow from a node's type.
    prefix: &'static str,
    zones: Vec<Option<String>>,
    real_nodes: Vec<&'a Node>,
    /// The first of those of each machine type.
    by_type: BTreeMap<&'a str, &'a Node>,
    /// Every type that has a price, the cheapest first. There are none if
    /// the cloud or the region is unknown, or if the pool has an [`unmodelled_requirement`].
    pub types: Vec<PricedType>,
}

/// A machine type in one market.
#[derive(Clone, Copy)]
pub(crate) struct PricedType {
    pub machine: &'static MachineType,
    pub spot: bool,
    /// Without any fee of the platform's.
    pub hourly: f64,
}

impl<'a> Launcher<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        pool: &'a NodePool,
        surroundings: &Surroundings,
        rates: &Rates,
    ) -> Self {
        let requirements = pool.spec.template.spec.requirements.iter();
        let listed_zones = requirements.filter(|it| it.key == ZONE && it.operator == "In");
        let mut zones: BTreeSet<_> =
            listed_zones.flat_map(|it| &it.values).map(|zone| Some(zone.as_str())).collect();
        zones.extend(surroundings.zone_choices());
        zones.retain(|zone| allows(pool, ZONE, *zone));
        let real_nodes: Vec<_> = snapshot.nodes_in(pool.name()).collect();
        let typed = real_nodes.iter().rev().filter_map(|&node| Some((node.machine_type()?, node)));
        let mut launcher = Self {
            pool,
            prefix: AUTO_MODE_PREFIX,
            zones: zones.into_iter().map(|zone| zone.map(String::from)).collect(),
            by_type: typed.collect(),
            real_nodes,
            types: Vec::new(),
        };
        if let Some(region) = surroundings.region.as_deref()
            && let Ok(provider) = provider_of(region, None)
            && !launcher.zones.is_empty()
            && allows(pool, OS, Some("linux"))
            && unmodelled_requirement(pool).is_none()
        {
            if !launcher.is_auto_mode() {
                launcher.prefix = provider.karpenter_prefix();
            }
            launcher.types = launcher.priced_types(provider, region, rates);
        }
        launcher
    }

    fn is_auto_mode(&self) -> bool {
        self.pool.spec.template.spec.node_class_ref.group == "eks.amazonaws.com"
    }

    fn priced_types(&self, provider: Provider, region: &str, rates: &Rates) -> Vec<PricedType> {
        let requirements = &self.pool.spec.template.spec.requirements;
        // Spot is taken only where the pool names it, which errs on the dear side.
        let names_market = requirements.iter().any(|it| it.key == CAPACITY_TYPE_LABEL);
        let markets = [false, true].into_iter().filter(|&spot| {
            allows(self.pool, CAPACITY_TYPE_LABEL, Some(market(spot))) && (!spot || names_market)
        });
        let mut priced = Vec::new();
        for machine in MachineType::all(provider).filter(|it| self.may_launch(it)) {
            let price = |spot| {
                Some(PricedType {
                    machine,
                    spot,
                    hourly: rates.hourly_if_offered(machine, region, spot)?,
                })
            };
            priced.extend(markets.clone().filter_map(price));
        }
        priced.sort_by(|a, b| a.hourly.total_cmp(&b.hourly));
        priced
    }

    fn may_launch(&self, machine: &MachineType) -> bool {
        let is_small = [".nano", ".micro", ".small"].iter().any(|it| machine.name.ends_with(it));
        let needs_two_cpus = self.is_auto_mode() || machine.provider == Provider::Azure;
        let labels = LazyCell::new(|| machine.karpenter_labels());
        let is_met = |requirement: &NodePoolRequirement| {
            let Some(name) = requirement.key.strip_prefix(self.prefix) else { return true };
            labels.iter().all(|(key, value)| *key != name || requirement.matches(value.as_deref()))
        };
        !(needs_two_cpus && machine.vcpus < 2.0 || self.is_auto_mode() && is_small)
            && allows(self.pool, ARCH, Some(machine.arch))
            && allows(self.pool, INSTANCE_TYPE, Some(&machine.name))
            && self.pool.spec.template.spec.requirements.iter().all(is_met)
    }

    /// The node class sizes the disk and the DaemonSets bring the drivers, whatever the type. Those
    /// of a node that has just joined may not have registered yet.
    fn sample(&self) -> Option<&'a Node> {
        let mut nodes = self.real_nodes.iter().copied();
        nodes.find(|node| !node.is_down() && node.csi_drivers.as_deref() != Some(&[]))
    }

    fn config(&self, machine: &MachineType) -> NodeConfig {
        let disk = self.sample().and_then(|node| node.status.capacity.get(EPHEMERAL_STORAGE));
        let default =
            if self.is_auto_mode() { AUTO_MODE_DISK_GIB } else { machine.default_disk_gib() };
        let disk_gib =
            disk.and_then(|bytes| u32::try_from(bytes.units() >> 30).ok()).or(Some(default));
        NodeConfig { disk_gib, ..NodeConfig::default() }
    }

    /// A real node of the same type knows its room better than any estimate.
    fn real_node(&self, machine: &MachineType) -> Option<&'a Node> {
        self.by_type.get(&*machine.name).copied().filter(|node| !node.is_down())
    }

    /// What the [`templates`](Self::templates) of a type have for pods.
    pub fn allocatable(&self, machine: &MachineType, surroundings: &Surroundings) -> Resources {
        if let Some(real) = self.real_node(machine) {
            return real.status.allocatable.clone();
        }
        let config = surroundings.config(machine, self.config(machine));
        machine.allocatable(&machine.capacity(config), config)
    }

    /// A node of one of its types for each zone. `chosen` has the values of its [`open_labels`].
    pub fn templates(
        &self,
        PricedType { machine, spot, .. }: PricedType,
        chosen: &Labels,
        surroundings: &Surroundings,
        rates: &Rates,
    ) -> Vec<NodeTemplate> {
        let pool = self.pool;
        let own = machine.karpenter_labels().into_iter();
        let own: Vec<_> =
            own.filter_map(|(name, value)| Some(([self.prefix, name].concat(), value?))).collect();
        let labels = (own.iter().map(|(key, value)| (key.as_str(), value.as_str())))
            .chain([(NODE_POOL_LABEL, pool.name()), (CAPACITY_TYPE_LABEL, market(spot))])
            .chain(self.is_auto_mode().then_some(AUTO_MODE))
            .chain(chosen.iter())
            .chain(pool.spec.template.metadata.labels.iter());
        let settings = PoolSettings {
            name: pool.name().into(),
            labels: labels.collect(),
            taints: pool.spec.template.spec.taints.to_vec(),
            spot,
            is_karpenter: true,
            config: self.config(machine),
        };
        let (sample, real) = (self.sample(), self.real_node(machine));
        let in_zone = |zone: &Option<String>| {
            let mut template = NodeTemplate::of_machine_type(
                machine,
                &settings,
                zone.as_deref(),
                surroundings,
                rates,
            );
            template.node.csi_drivers = sample.and_then(|node| node.csi_drivers.clone());
            template.sized_as(real)
        };
        self.zones.iter().map(in_zone).collect()
    }
}

fn allows(pool: &NodePool, key: &str, value: Option<&str>) -> bool {
    pool.spec.template.spec.requirements.iter().all(|it| it.key != key || it.matches(value))
}

fn market(spot: bool) -> &'static str {
    if spot { "spot" } else { "on-demand" }
}

impl NodeTemplate {
    fn sized_as(mut self, real: Option<&Node>) -> Self {
        if let Some(real) = real {
            self.node.status.allocatable.clone_from(&real.status.allocatable);
            self.node.volume_limits.clone_from(&real.volume_limits);
        }
        self
    }
}

/// The key of a requirement that picks machine types by something that is not known of them, such
/// as their network bandwidth. One that only excludes some is taken to exclude none.
pub(crate) fn unmodelled_requirement(pool: &NodePool) -> Option<&str> {
    let prefixes = Provider::ALL.map(|provider| (provider.karpenter_prefix(), provider));
    let is_unmodelled = |key: &&str| {
        prefixes.iter().chain(&[(AUTO_MODE_PREFIX, Provider::Aws)]).any(|(prefix, provider)| {
            let Some(name) = key.strip_prefix(prefix) else { return false };
            let mut labels =
                MachineType::all(*provider).take(1).flat_map(MachineType::karpenter_labels);
            labels.all(|(known, _)| known != name)
        })
    };
    let requirements = pool.spec.template.spec.requirements.iter();
    requirements.filter(|it| !it.matches(None)).map(|it| it.key.as_str()).find(is_unmodelled)
}

/// The values that Karpenter would choose, for such a pod, of the user's labels that a pool's requirements leave open.
pub(crate) fn open_labels(pool: &NodePool, pod: &PodSpec) -> Labels {
    let is_users = |it: &&NodePoolRequirement| {
        !is_platform_label(&it.key) && !it.key.starts_with("karpenter.") && it.key != INSTANCE_TYPE
    };
    let terms = pod.affinity.node_affinity.required.iter().flat_map(|it| &it.node_selector_terms);
    let tests: Vec<_> = terms.take(1).flat_map(|term| &term.match_expressions).collect();
    let requirements = pool.spec.template.spec.requirements.iter().filter(is_users);
    let chosen = requirements.filter_map(|requirement| {
        let key = requirement.key.as_str();
        let tests = || tests.iter().filter(|test| test.key == key);
        let named = tests()
            .flat_map(|test| &test.values)
            .chain(&requirement.values)
            .map(|value| value.as_str());
        let suits_both = |value: &&str| {
            requirement.matches(Some(value)) && tests().all(|test| test.matches(Some(value)))
        };
        Some((key, pod.node_selector.get(key).into_iter().chain(named).find(suits_both)?))
    });
    chosen.collect()
}
