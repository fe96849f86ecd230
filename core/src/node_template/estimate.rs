//! Works out a node from its machine type, or from a description of its pool.

use std::collections::BTreeSet;

use super::{HOSTNAME, NodeTemplate, Origin, UNNAMED, follows_from_machine, is_platform_label};
use crate::{
    Labels, Snapshot,
    apimachinery::resources::{CPU, EPHEMERAL_STORAGE, MEMORY, PODS, Resources},
    cost::Rates,
    machine_types::{ARCH, INSTANCE_TYPE, MachineType, NodeConfig, OS, Provider, REGION, ZONE},
    snapshot::{
        DescribedPool, Node, NodeTaint,
        platform::{Platform, is_spot_label},
    },
};

/// What a new node will have in common with some existing ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surroundings {
    pub region: Option<String>,
    /// Sorted.
    pub zones: Vec<String>,
    /// The labels that the platform puts on all of the cluster's nodes. DaemonSets select these.
    shared_labels: Labels,
    kubernetes_minor: Option<u32>,
    /// The lowest limit of pods among them.
    max_pods: Option<u32>,
    /// The smallest disk among them.
    disk_gib: Option<u32>,
}

/// What a pool gives its nodes, whatever their type.
#[derive(Clone, Debug, Default)]
pub(crate) struct PoolSettings {
    pub name: String,
    pub labels: Labels,
    pub taints: Vec<NodeTaint>,
    pub spot: bool,
    pub config: NodeConfig,
    /// Whether Karpenter labels its nodes, in place of the managed Kubernetes.
    pub is_karpenter: bool,
}

impl Surroundings {
    /// Those of the `neighbours` or, if there are none, of all the nodes.
    pub fn new(snapshot: &Snapshot, neighbours: &[&Node]) -> Self {
        let workers: Vec<_> =
            snapshot.nodes.iter().filter(|node| node.unscaled_role().is_none()).collect();
        let neighbours = if neighbours.is_empty() { &workers } else { neighbours };
        let region = neighbours.iter().chain(&workers).find_map(|node| node.region());
        let in_region = neighbours.iter().filter(|node| node.region() == region);

        let zones: BTreeSet<_> = in_region.filter_map(|node| node.zone()).collect();

        let is_shared = |&(key, value): &(&str, &str)| {
            is_platform_label(key)
                && !is_spot_label(key)
                && Platform::with_key(key).is_none()
                && !follows_from_machine(key)
                && workers.iter().all(|node| node.label(key) == Some(value))
        };
        let pods = |node: &&Node| {
            u32::try_from(node.allocatable(PODS).units()).ok().filter(|pods| *pods > 0)
        };
        let disk_gib = |node: &&Node| {
            u32::try_from(node.status.capacity.get(EPHEMERAL_STORAGE)?.units() >> 30).ok()
        };
        Self {
            region: region.map(String::from),
            zones: zones.into_iter().map(String::from).collect(),
            shared_labels: workers
                .iter()
                .take(1)
                .flat_map(|node| node.labels().iter())
                .filter(is_shared)
                .collect(),
            kubernetes_minor: neighbours.iter().filter_map(|node| node.kubernetes_minor()).max(),
            max_pods: neighbours.iter().filter_map(pods).min(),
            disk_gib: neighbours.iter().filter_map(disk_gib).min(),
        }
    }

    /// Each zone or, if none is known, one `None`.
    pub fn zone_choices(&self) -> Vec<Option<&str>> {
        let zones: Vec<_> = self.zones.iter().map(|zone| Some(zone.as_str())).collect();
        if zones.is_empty() { vec![None] } else { zones }
    }

    /// `given`, with what it leaves open taken from the neighbours: their limit of pods if that is
    /// below the default, and their disk if that is above it.
    pub fn config(&self, machine: &MachineType, given: NodeConfig) -> NodeConfig {
        // On EKS the limit follows from the type.
        let max_pods = self
            .max_pods
            .filter(|_| machine.provider != Provider::Aws)
            .map(|pods| pods.min(machine.default_max_pods()));
        let disk_gib = self.disk_gib.filter(|size| *size > machine.default_disk_gib());
        NodeConfig {
            max_pods: given.max_pods.or(max_pods),
            kubernetes_minor: given.kubernetes_minor.or(self.kubernetes_minor),
            disk_gib: given.disk_gib.or(disk_gib),
        }
    }

    /// The same, moved to where a description says that its pool is.
    fn of_pool(&self, pool: &DescribedPool) -> Self {
        let region =
            Some(pool.region.to_string()).filter(|it| !it.is_empty()).or(self.region.clone());
        let in_full = |zone: &str| match &region {
            Some(region) if zone.parse::<u8>().is_ok() => format!("{region}-{zone}"),
            _ => zone.to_owned(),
        };
        let zones = match &*pool.zones {
            [] => self.zones.clone(),
            zones => zones.iter().map(|zone| in_full(zone)).collect(),
        };
        Self { region, zones, ..self.clone() }
    }

    /// A node with the labels that tell where it is, and then `labels`.
    fn node<'a>(
        &'a self,
        zone: Option<&'a str>,
        labels: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Node {
        let place = [
            (HOSTNAME, Some(UNNAMED)),
            (OS, Some("linux")),
            (REGION, self.region.as_deref()),
            (ZONE, zone),
        ];
        let place = place.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let mut node = Node::default();
        node.metadata.name = UNNAMED.into();
        node.metadata.labels = self.shared_labels.iter().chain(place).chain(labels).collect();
        node
    }
}

impl NodeTemplate {
    pub fn of_machine_type(
        machine: &MachineType,
        pool: &PoolSettings,
        zone: Option<&str>,
        surroundings: &Surroundings,
        rates: &Rates,
    ) -> Self {
        let family = machine.family();
        let mut labels = vec![
            (ARCH, machine.arch),
            (INSTANCE_TYPE, &machine.name),
            ("beta.kubernetes.io/arch", machine.arch),
            ("beta.kubernetes.io/os", "linux"),
            ("beta.kubernetes.io/instance-type", &machine.name),
        ];
        // Each cloud's disks are bound to their zone by a label of their own.
        let disk_zone = match machine.provider {
            Provider::Gcp => "topology.gke.io/zone",
            Provider::Aws => "topology.ebs.csi.aws.com/zone",
            Provider::Azure => "topology.disk.csi.azure.com/zone",
        };
        labels.extend(zone.into_iter().flat_map(|zone| {
            [(disk_zone, zone), ("failure-domain.beta.kubernetes.io/zone", zone)]
        }));
        if !pool.is_karpenter {
            labels.extend(managed_labels(machine.provider, pool, &family));
        }

        let config = surroundings.config(machine, pool.config);
        let mut node = surroundings.node(zone, labels.into_iter().chain(pool.labels.iter()));
        node.spec.taints = pool.taints.as_slice().into();
        node.status.capacity = machine.capacity(config);
        node.status.allocatable = machine.allocatable(&node.status.capacity, config);
        node.is_marked_spot = pool.spot;
        Self::new(&pool.name, node, Origin::Description, rates)
    }

    /// One for each of the pool's zones. There are none if the size of its nodes cannot be told.
    pub fn of_description(
        snapshot: &Snapshot,
        pool: &DescribedPool,
        surroundings: &Surroundings,
        rates: &Rates,
    ) -> Vec<Self> {
        let surroundings = surroundings.of_pool(pool);
        let own_label = snapshot
            .options
            .pool_label
            .iter()
            .filter_map(|labels| Some((labels.split(',').next()?, pool.name())));
        let mut settings = PoolSettings {
            name: pool.name().into(),
            labels: own_label.chain(pool.metadata.labels.iter()).collect(),
            taints: pool.taints.to_vec(),
            spot: pool.spot,
            config: NodeConfig {
                max_pods: pool.max_pods,
                disk_gib: pool.disk_gib,
                kubernetes_minor: pool.kubernetes_minor,
            },
            is_karpenter: false,
        };
        // Any of several types may come, so only the smallest can be counted on.
        let machines = pool.machine_types.iter().filter_map(|name| MachineType::find(name));
        let machine = machines.min_by_key(|it| (it.vcpus.to_bits(), it.memory_gib.to_bits()));
        if let Some(machine) = &machine {
            settings.taints.extend(
                default_taints(machine, pool.spot).filter(|taint| !pool.taints.contains(taint)),
            );
        } else if [CPU, MEMORY].iter().any(|name| pool.capacity.get(name).is_none()) {
            return Vec::new();
        }

        let in_zone = |zone| {
            let mut node = match &machine {
                Some(machine) => {
                    Self::of_machine_type(machine, &settings, zone, &surroundings, rates).node
                }
                None => {
                    let mut node = surroundings.node(zone, settings.labels.iter());
                    node.spec.taints = pool.taints.clone();
                    node
                }
            };
            node.status.capacity.raise_to(&pool.capacity);
            node.status.allocatable.raise_to(&pool.capacity);
            node.volume_limits =
                Some(pool.volume_limits.clone()).filter(|limits| *limits != Resources::default());

            let origin =
                if pool.is_partial { Origin::PartialDescription } else { Origin::Description };
            Self::new(pool.name(), node, origin, rates)
        };
        surroundings.zone_choices().into_iter().map(in_zone).collect()
    }
}

/// The labels that GKE, EKS or AKS gives the nodes of a pool.
fn managed_labels<'a>(
    provider: Provider,
    pool: &'a PoolSettings,
    family: &'a str,
) -> Vec<(&'a str, &'a str)> {
    let mut labels = vec![(provider.pool_label(), pool.name.as_str())];
    match provider {
        Provider::Gcp => {
            labels.push(("cloud.google.com/machine-family", family));
            labels.push((
                "cloud.google.com/gke-provisioning",
                if pool.spot { "spot" } else { "standard" },
            ));
            labels.extend(pool.spot.then_some(("cloud.google.com/gke-spot", "true")));
        }
        Provider::Aws => labels
            .push(("eks.amazonaws.com/capacityType", if pool.spot { "SPOT" } else { "ON_DEMAND" })),
        Provider::Azure => {
            labels.push(("agentpool", &pool.name));
            labels.extend(pool.spot.then_some(("kubernetes.azure.com/scalesetpriority", "spot")));
        }
    }
    labels
}

/// The taints that GKE or AKS gives such a pool unasked.
pub(crate) fn default_taints(
    machine: &MachineType,
    spot: bool,
) -> impl Iterator<Item = NodeTaint> + use<> {
    let taint = match machine.provider {
        Provider::Gcp if machine.arch == "arm64" => Some((ARCH, "arm64")),
        Provider::Azure if spot => Some(("kubernetes.azure.com/scalesetpriority", "spot")),
        _ => None,
    };
    taint.map(|(key, value)| NodeTaint::new(key, value, "NoSchedule")).into_iter()
}
