//! What today's nodes have besides CPU and memory, and what their successors so must have too.

use crate::{
    Snapshot,
    apimachinery::resources::{EPHEMERAL_STORAGE, PODS},
    cost::monthly,
    machine_types::{MachineType, NodeConfig, PodLimit, Provider},
    snapshot::{DescribedPool, Node, Pod},
};

pub(super) const GKE_LOCAL_SSD: &str = "cloud.google.com/gke-local-ssd";
pub(super) const GKE_SCRATCH_SSD: &str = "cloud.google.com/gke-ephemeral-storage-local-ssd";
pub(super) const GKE_BLOCK_SSD: &str = "cloud.google.com/gke-local-nvme-ssd";
/// Each label of a GKE node with local SSDs, and where its pool's description counts them.
pub(super) const GKE_SSDS: [(&str, &str); 3] = [
    (GKE_LOCAL_SSD, "config/localSsdCount"),
    (GKE_SCRATCH_SSD, "config/ephemeralStorageLocalSsdConfig/localSsdCount"),
    (GKE_BLOCK_SSD, "config/localNvmeSsdBlockConfig/localSsdCount"),
];
const GKE_SSD_GIB: f64 = 375.0;
/// Settings that only some families support. A pool that has one keeps its family.
const TIED_TO_FAMILY: [&str; 7] = [
    "config/minCpuPlatform",
    "config/confidentialNodes/enabled",
    "config/advancedMachineFeatures/enableNestedVirtualization",
    "placementPolicy/type",
    "enableUltraSsd",
    "hostGroupId",
    "capacityReservationGroupId",
];

// Dollars for a GiB a month, in US regions.
const PD_STANDARD: f64 = 0.04;
const PD_BALANCED: f64 = 0.10;
const PD_SSD: f64 = 0.17;
const LOCAL_SSD: f64 = 0.08;
const GP3: f64 = 0.08;
const AZURE_PREMIUM: f64 = 0.154;

/// The disks and the networking of some nodes.
#[derive(Clone, Debug, Default)]
pub(super) struct Hardware {
    /// Today's type, or the largest of them.
    machine: Option<MachineType>,
    pub boot_disk_gib: Option<u32>,
    /// What one node's disks cost.
    pub disks_hourly: f64,
    /// On GKE, the label that tells what its local SSDs are for, and how many a node has.
    pub local_ssds: Option<(&'static str, u32)>,
    needs_local_disks: bool,
    keeps_family: bool,
    pod_limit: Option<PodLimit>,
    max_pods: Option<u32>,
}

impl Hardware {
    /// What the successors of all these nodes, with these pods, must have.
    pub fn of<'p>(
        snapshot: &Snapshot,
        nodes: &[&Node],
        mut pods: impl Iterator<Item = &'p Pod>,
    ) -> Self {
        let each: Vec<_> = nodes.iter().map(|node| Self::of_node(snapshot, node)).collect();
        let size =
            |it: &&Self| (it.local_ssds, it.machine.as_ref().map(|it| it.memory_gib.to_bits()));
        let mut all = each.iter().max_by_key(size).cloned().unwrap_or_default();
        for one in &each {
            all.boot_disk_gib = all.boot_disk_gib.max(one.boot_disk_gib);
            all.disks_hourly = all.disks_hourly.max(one.disks_hourly);
            all.pod_limit = all.pod_limit.into_iter().chain(one.pod_limit).min();
        }
        let has_local_disks = all.machine.as_ref().is_some_and(MachineType::has_local_disks);
        all.needs_local_disks |= has_local_disks && pods.any(writes_to_its_node);
        all
    }

    pub fn of_node(snapshot: &Snapshot, node: &Node) -> Self {
        let pool = snapshot.pool_of(node).and_then(|pool| snapshot.described_pool(pool));
        let text = |path| pool.and_then(|it| it.setting(path)).and_then(|it| it.as_str());
        let Some(machine) = node.machine_type().and_then(MachineType::find) else {
            return Self { boot_disk_gib: pool.and_then(|it| it.disk_gib), ..Self::default() };
        };

        let local_ssds = local_ssds(node, pool);
        let is_scratch_local = local_ssds.is_some_and(|(label, _)| label == GKE_SCRATCH_SSD);
        let storage = node.status.capacity.get(EPHEMERAL_STORAGE).filter(|_| !is_scratch_local);
        let seen = storage.map(|bytes| machine.disk_gib_behind(bytes.to_f64()));
        let boot_disk_gib =
            pool.and_then(|it| it.disk_gib).or(seen).unwrap_or(machine.default_disk_gib());
        let is_boot_disk_local = text("osDiskType") == Some("Ephemeral")
            || node.label("kubernetes.azure.com/storageprofile") == Some("ephemeral");
        let rate = match (
            machine.provider,
            text("config/diskType").or(node.label("cloud.google.com/gke-boot-disk")),
        ) {
            (Provider::Gcp, Some("pd-standard")) => PD_STANDARD,
            (Provider::Gcp, Some("pd-ssd")) => PD_SSD,
            (Provider::Gcp, _) => PD_BALANCED,
            (Provider::Aws, _) => GP3,
            (Provider::Azure, _) if is_boot_disk_local => 0.0,
            (Provider::Azure, _) => AZURE_PREMIUM,
        };
        // A type that comes with local disks has them in its price.
        let attached =
            local_ssds.filter(|_| !machine.has_local_disks()).map_or(0, |(_, count)| count);
        let disks_monthly =
            f64::from(boot_disk_gib) * rate + f64::from(attached) * GKE_SSD_GIB * LOCAL_SSD;

        let pods = u32::try_from(node.allocatable(PODS).units()).ok().filter(|pods| *pods > 0);
        let has_eni_config = ["vpc.amazonaws.com/eniConfig", "k8s.amazonaws.com/eniConfig"]
            .iter()
            .any(|key| node.label(key).is_some());
        Self {
            boot_disk_gib: Some(boot_disk_gib),
            disks_hourly: disks_monthly / monthly(1.0),
            local_ssds,
            needs_local_disks: local_ssds.is_some()
                || is_boot_disk_local
                || text("kubeletDiskType") == Some("Temporary"),
            keeps_family: TIED_TO_FAMILY
                .iter()
                .any(|path| pool.and_then(|it| it.setting(path)).is_some_and(|it| *it != false)),
            pod_limit: pods
                .filter(|_| machine.provider == Provider::Aws)
                .map(|pods| PodLimit::shown_by(&machine, pods, has_eni_config)),
            max_pods: pool.and_then(|it| it.max_pods),
            machine: Some(machine),
        }
    }

    /// Whether it asks for a type that is not recommended in general.
    pub fn calls_for(&self, machine: &MachineType) -> bool {
        let is_same_family =
            self.machine.as_ref().is_some_and(|it| it.family() == machine.family());
        self.needs_local_disks && machine.name.ends_with("-lssd")
            || self.keeps_family && is_same_family
    }

    pub fn allows(&self, machine: &MachineType) -> bool {
        let Some(today) = &self.machine else { return true };
        let is_same_family = today.family() == machine.family();
        let has_the_disks = match machine.provider {
            _ if !self.needs_local_disks => true,
            // How many SSDs a machine may have goes by its family, and the least rises with its size.
            Provider::Gcp if !today.has_local_disks() => {
                let may_attach =
                    is_same_family || today.family() == "n2" && machine.family() == "n2d";
                may_attach && machine.vcpus <= today.vcpus
            }
            // An ephemeral OS disk has to fit on the local one, which grows with the machine.
            Provider::Azure if self.disks_hourly == 0.0 => {
                let fits = machine.vcpus * 37.5 >= self.boot_disk_gib.unwrap_or_default().into();
                machine.has_local_disks() && fits || is_same_family && machine.vcpus >= today.vcpus
            }
            _ => machine.has_local_disks(),
        };
        has_the_disks && (is_same_family || !self.keeps_family)
    }

    /// Where pods write to a local SSD, the size of that is taken from today's nodes instead.
    pub fn config(&self, machine: &MachineType) -> NodeConfig {
        NodeConfig {
            max_pods: self.pod_limit.map(|limit| limit.on(machine)).or(self.max_pods),
            disk_gib: self
                .boot_disk_gib
                .filter(|_| self.local_ssds.is_none_or(|(label, _)| label != GKE_SCRATCH_SSD)),
            kubernetes_minor: None,
        }
    }

    /// Whether the limit of pods comes from a launch template, or from how the network is set up.
    pub fn has_own_pod_limit(&self) -> bool {
        self.pod_limit.is_some_and(|limit| limit != PodLimit::ByAddresses)
    }
}

fn local_ssds(node: &Node, pool: Option<&DescribedPool>) -> Option<(&'static str, u32)> {
    GKE_SSDS.into_iter().find_map(|(label, path)| {
        let described = pool
            .and_then(|it| it.setting(path))
            .and_then(|count| u32::try_from(count.as_u64()?).ok());
        let gib = node.status.capacity.amount(EPHEMERAL_STORAGE).to_f64() / f64::from(1 << 30);
        let seen = if label == GKE_SCRATCH_SSD { (gib / GKE_SSD_GIB).round() as u32 } else { 1 };
        let count = described.or((node.label(label) == Some("true")).then_some(seen.max(1)))?;
        (count > 0).then_some((label, count))
    })
}

fn writes_to_its_node(pod: &Pod) -> bool {
    let is_data = |volume: &crate::snapshot::Volume| match &volume.host_path {
        Some(path) => pod.keeps_data_at(volume, path),
        None => volume.is_local() && !pod.is_scratch(volume),
    };
    pod.spec.volumes.iter().any(is_data)
}
