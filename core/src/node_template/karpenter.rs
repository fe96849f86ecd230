//! The nodes that a NodePool's requirements allow.

use std::collections::BTreeSet;

use super::{NodeTemplate, PoolSettings, Surroundings, is_platform_label};
use crate::{
    Labels, Snapshot,
    apimachinery::resources::EPHEMERAL_STORAGE,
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

impl NodeTemplate {
    /// Every node that the pool may launch and that has a price, the cheapest first. `chosen` has the
    /// values of its [`open_labels`]. There are none if the cloud or the region is unknown, or if
    /// the pool has an [`unmodelled_requirement`].
    pub fn of_node_pool(
        snapshot: &Snapshot,
        pool: &NodePool,
        chosen: &Labels,
        surroundings: &Surroundings,
        rates: &Rates,
    ) -> Vec<Self> {
        let Some(region) = surroundings.region.as_deref() else { return Vec::new() };
        let Ok(provider) = provider_of(region, None) else { return Vec::new() };
        let requirements = &pool.spec.template.spec.requirements;
        let allows = |key: &str, value: Option<&str>| {
            requirements.iter().all(|it| it.key != key || it.matches(value))
        };
        let is_required = |key: &str| requirements.iter().any(|it| it.key == key);
        if !allows(OS, Some("linux")) || unmodelled_requirement(pool).is_some() {
            return Vec::new();
        }

        let listed_zones = requirements.iter().filter(|it| it.key == ZONE && it.operator == "In");
        let mut zones: BTreeSet<_> =
            listed_zones.flat_map(|it| &it.values).map(|zone| Some(zone.as_str())).collect();
        zones.extend(surroundings.zone_choices());
        zones.retain(|zone| allows(ZONE, *zone));
        // Spot is taken only where the pool names it, which errs on the dear side.
        let markets = [("on-demand", false), ("spot", true)];
        let markets = markets.into_iter().filter(|(name, spot)| {
            allows(CAPACITY_TYPE_LABEL, Some(name)) && (!spot || is_required(CAPACITY_TYPE_LABEL))
        });
        let real_nodes: Vec<_> = snapshot.nodes_in(pool.name()).collect();
        let is_auto_mode = pool.spec.template.spec.node_class_ref.group == "eks.amazonaws.com";
        let prefix = if is_auto_mode { AUTO_MODE_PREFIX } else { provider.karpenter_prefix() };

        let is_launched = |machine: &&MachineType| {
            let is_small =
                [".nano", ".micro", ".small"].iter().any(|size| machine.name.ends_with(size));
            !((is_auto_mode || provider == Provider::Azure) && machine.vcpus < 2.0
                || is_auto_mode && is_small)
        };
        // The disk is the node class's, which only the pool's own nodes show.
        let own_disk =
            real_nodes.iter().filter_map(|node| node.status.capacity.get(EPHEMERAL_STORAGE)).min();
        let own_disk = own_disk.and_then(|bytes| u32::try_from(bytes.units() >> 30).ok());
        let disk_gib = own_disk.or(is_auto_mode.then_some(AUTO_MODE_DISK_GIB));

        let mut templates = Vec::new();
        for machine in MachineType::all(provider)
            .filter(is_launched)
            .filter(|it| allows(ARCH, Some(it.arch)) && allows(INSTANCE_TYPE, Some(&it.name)))
        {
            let labels = machine
                .karpenter_labels()
                .into_iter()
                .map(|(name, value)| (format!("{prefix}{name}"), value));
            let labels: Vec<_> = labels.collect();
            if !labels.iter().all(|(key, value)| allows(key, value.as_deref())) {
                continue;
            }
            let real = real_nodes.iter().find(|node| node.machine_type() == Some(&machine.name));
            for (market, spot) in markets
                .clone()
                .filter(|(_, spot)| rates.hourly_if_offered(machine, region, *spot).is_some())
            {
                let own = labels
                    .iter()
                    .filter_map(|(key, value)| Some((key.as_str(), value.as_deref()?)));
                let of_pool = [(NODE_POOL_LABEL, pool.name()), (CAPACITY_TYPE_LABEL, market)];
                let settings = PoolSettings {
                    name: pool.name().into(),
                    labels: own
                        .chain(of_pool)
                        .chain(is_auto_mode.then_some(AUTO_MODE))
                        .chain(chosen.iter())
                        .chain(pool.spec.template.metadata.labels.iter())
                        .collect(),
                    taints: pool.spec.template.spec.taints.to_vec(),
                    spot,
                    is_karpenter: true,
                    config: NodeConfig {
                        disk_gib: Some(disk_gib.unwrap_or(machine.default_disk_gib())),
                        ..NodeConfig::default()
                    },
                };
                let in_zone = |zone: &Option<&str>| {
                    Self::of_machine_type(machine, &settings, *zone, surroundings, rates)
                        .sized_as(real.copied())
                };
                templates.extend(zones.iter().map(in_zone));
            }
        }
        // The pool's DaemonSets bring the same drivers to a node of any type.
        let drivers = real_nodes.iter().filter_map(|node| node.csi_drivers.as_ref());
        let drivers = drivers.max_by_key(|drivers| drivers.len());
        templates.iter_mut().for_each(|it| it.node.csi_drivers = drivers.cloned());
        templates
            .sort_by(|a, b| a.hourly.unwrap_or_default().total_cmp(&b.hourly.unwrap_or_default()));
        templates
    }

    /// A real node of the same type knows its room better than any estimate.
    fn sized_as(mut self, real: Option<&Node>) -> Self {
        if let Some(real) = real.filter(|real| !real.is_down()) {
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
