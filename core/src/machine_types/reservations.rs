//! A node's capacity, and what GKE, EKS and AKS keep back from pods. `docs/reference/machines.md`
//! has the sources.

use super::{MachineType, Provider};
use crate::{
    Quantity,
    apimachinery::resources::{CPU, EPHEMERAL_STORAGE, GPU, MEMORY, PODS, Resources},
};

const MIB: i64 = 1 << 20;
const GIB: i64 = 1 << 30;

/// Each is a width, and the share of it that is reserved.
type Bands = [(f64, f64)];
/// In millicores. EKS has the same.
pub(crate) const GKE_CPU: &Bands =
    &[(1000.0, 0.06), (1000.0, 0.01), (2000.0, 0.005), (f64::MAX, 0.0025)];
const AKS_CPU: &Bands = &[(1000.0, 0.06), (1000.0, 0.04), (2000.0, 0.02), (f64::MAX, 0.01)];
/// In thousands of MiB on GKE, and in GiB on AKS before 1.29.
pub(crate) const GKE_MEMORY: &Bands =
    &[(4.0, 0.25), (4.0, 0.2), (8.0, 0.1), (112.0, 0.06), (f64::MAX, 0.02)];

const DEFAULT_MAX_PODS: u32 = 110;
const GKE_SHARED_CORE_MILLICORES: f64 = 1060.0;
const EVICTION_THRESHOLD_MIB: f64 = 100.0;

/// What a pool says about its nodes besides their type. What is absent is the platform's default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NodeConfig {
    pub max_pods: Option<u32>,
    pub disk_gib: Option<u32>,
    /// Without it, the rules of 1.29 to 1.36 apply.
    pub kubernetes_minor: Option<u32>,
}

/// How much of `capacity` is reserved.
pub(crate) fn reserved(capacity: f64, bands: &Bands) -> f64 {
    let mut rest = capacity;
    let mut reserved = 0.0;
    for &(width, share) in bands {
        let in_band = rest.min(width);
        reserved += in_band * share;
        rest -= in_band;
    }
    reserved
}

/// Rounds down, without falling below a whole number through the noise of floats.
fn floor(amount: f64) -> i64 {
    (amount + 1e-6).floor() as i64
}

impl MachineType {
    /// The most pods that a node takes if its pool does not say.
    pub fn default_max_pods(&self) -> u32 {
        self.aws
            .addressable_pods
            .map_or(DEFAULT_MAX_PODS, |pods| pods.min(self.most_managed_pods()))
    }

    /// The limit that an EKS managed group sets, however many addresses there are.
    pub(super) fn most_managed_pods(&self) -> u32 {
        if self.vcpus < 30.0 { DEFAULT_MAX_PODS } else { 250 }
    }

    /// The size of the disk on which a node has so many bytes of ephemeral storage.
    pub fn disk_gib_behind(&self, capacity: f64) -> u32 {
        let gib = capacity / GIB as f64;
        let disk = match self.provider {
            Provider::Gcp => (gib + 4.25) / 0.984,
            Provider::Aws => gib + 0.075,
            Provider::Azure => gib / 0.967,
        };
        let default = self.default_disk_gib();
        if (disk / f64::from(default) - 1.0).abs() < 0.05 { default } else { disk.round() as u32 }
    }

    /// What its kubelet would report. Memory and disk are estimates, on the low side.
    pub fn capacity(&self, config: NodeConfig) -> Resources {
        let nominal_mib = self.memory_gib * 1024.0;
        let disk_gib = self.disk_gib(config);
        let (memory_mib, disk_gib) = match self.provider {
            Provider::Gcp => (gke_memory_capacity(nominal_mib), 0.984 * disk_gib - 4.25),
            Provider::Aws => {
                let firmware_mib = if self.arch == "arm64" { 64.0 } else { 0.0 };
                ((nominal_mib - firmware_mib) * 0.925, disk_gib - 0.075)
            }
            Provider::Azure => (nominal_mib * 0.955, disk_gib * 0.967),
        };
        let in_bytes = |mib: f64| Quantity::from_bytes(floor(mib).max(0) * MIB);
        let mut capacity = Resources::default();
        capacity.set(CPU, Quantity::from_millis(floor(self.vcpus * 1000.0)));
        capacity.set(MEMORY, in_bytes(memory_mib));
        capacity.set(EPHEMERAL_STORAGE, in_bytes(disk_gib * 1024.0));
        capacity.set(
            PODS,
            Quantity::from_count(config.max_pods.unwrap_or(self.default_max_pods()).into()),
        );
        if let Some((_, count)) = self.gpus.filter(|(model, _)| model.starts_with("nvidia")) {
            capacity.set(GPU, Quantity::from_count(floor(count)));
        }
        capacity
    }

    /// What pods may request of a node with this capacity.
    pub fn allocatable(&self, capacity: &Resources, config: NodeConfig) -> Resources {
        let pods = capacity.amount(PODS).to_f64();
        let millicores = capacity.amount(CPU).millis() - floor(self.reserved_millicores(config));
        let memory = capacity.amount(MEMORY).units() - floor(self.reserved_mib(pods, config)) * MIB;
        let disk = capacity.amount(EPHEMERAL_STORAGE).units();
        // The kubelet holds its threshold of 10% in 32 bits.
        let disk_threshold = (disk as f64 * f64::from(0.1_f32)) as i64;
        let disk = disk - floor(self.reserved_disk_gib(config)) * GIB - disk_threshold;

        let mut allocatable = capacity.clone();
        allocatable.set(CPU, Quantity::from_millis(millicores.max(0)));
        allocatable.set(MEMORY, Quantity::from_bytes(memory.max(0)));
        allocatable.set(EPHEMERAL_STORAGE, Quantity::from_bytes(disk.max(0)));
        allocatable
    }

    fn disk_gib(&self, config: NodeConfig) -> f64 {
        config.disk_gib.unwrap_or(self.default_disk_gib()).into()
    }

    pub fn default_disk_gib(&self) -> u32 {
        match self.provider {
            Provider::Gcp => 100,
            Provider::Aws => 20,
            Provider::Azure => match self.vcpus as u32 {
                ..8 => 128,
                8..16 => 256,
                16..64 => 512,
                _ => 1024,
            },
        }
    }

    fn reserved_millicores(&self, config: NodeConfig) -> f64 {
        let millicores = self.vcpus * 1000.0;
        match self.provider {
            Provider::Gcp if self.is_shared_core() && self.vcpus > 1.0 => {
                GKE_SHARED_CORE_MILLICORES
            }
            Provider::Gcp if config.kubernetes_minor >= Some(37) => {
                reserved(millicores, GKE_CPU).min(1000.0)
            }
            Provider::Gcp | Provider::Aws => reserved(millicores, GKE_CPU),
            Provider::Azure => reserved(millicores, AKS_CPU),
        }
    }

    /// With the eviction threshold.
    fn reserved_mib(&self, pods: f64, config: NodeConfig) -> f64 {
        let nominal = self.memory_gib * 1024.0;
        let for_kubernetes = match self.provider {
            Provider::Gcp if nominal < 1024.0 => 255.0,
            Provider::Gcp => {
                let by_size = reserved(nominal / 1000.0, GKE_MEMORY) * 1000.0;
                if config.kubernetes_minor >= Some(37) {
                    by_size.min(15.0 * pods + 500.0)
                } else {
                    by_size
                }
            }
            // Amazon Linux goes by the addresses whatever the pool's limit, and Bottlerocket by that limit.
            Provider::Aws => {
                11.0 * self.aws.addressable_pods.map_or(pods, f64::from).max(pods) + 255.0
            }
            Provider::Azure if config.kubernetes_minor.is_some_and(|minor| minor < 29) => {
                return reserved(self.memory_gib, GKE_MEMORY) * 1024.0 + 750.0;
            }
            Provider::Azure => (20.0 * pods + 50.0).min(nominal / 4.0),
        };
        for_kubernetes + EVICTION_THRESHOLD_MIB
    }

    fn reserved_disk_gib(&self, config: NodeConfig) -> f64 {
        let disk = self.disk_gib(config);
        match self.provider {
            Provider::Gcp => (disk / 2.0).min(6.0 + 0.35 * disk).min(100.0),
            Provider::Aws => 1.0,
            Provider::Azure => 0.0,
        }
    }
}

/// The cluster autoscaler's formula for Container-Optimized OS, less the most that it was seen to overstate.
fn gke_memory_capacity(nominal_mib: f64) -> f64 {
    const OVERSTATED_MIB: f64 = 17.0;
    let kernel = nominal_mib / 64.0 + 16.0 + (0.00175 * nominal_mib).min(248.0);
    let bounce_buffer = if nominal_mib > 3072.0 { 64.0 } else { 0.0 };
    let small_machine = if nominal_mib <= 8192.0 { 8.0 } else { 0.0 };
    nominal_mib - kernel - bounce_buffer - small_machine - OVERSTATED_MIB
}

#[cfg(test)]
mod tests {
    use super::*;

    type RealNode = (&'static str, [u32; 3], [i64; 2], [i64; 3]);

    /// From public `kubectl describe node` output; where that named no type, this has one of its size.
    /// Each has its type, Kubernetes minor, disk in GiB and pods; its capacity of memory and disk in
    /// KiB; and its allocatable millicores, KiB of memory and bytes of disk.
    #[rustfmt::skip]
    const REAL_NODES: [RealNode; 14] = [
        ("e2-medium", [32, 100, 110], [4_025_932, 98_831_908], [940, 2_880_076, 47_060_071_478]),
        ("e2-small", [32, 100, 110], [2_024_160, 98_831_908], [940, 1_397_472, 47_060_071_478]),
        ("t3.medium", [32, 20, 17], [3_931_728, 20_893_676], [1930, 3_376_720, 18_181_869_946]),
        ("t3.large", [32, 50, 35], [8_006_060, 52_350_956], [1930, 7_248_300, 47_172_899_146]),
        ("g4dn.xlarge", [32, 20, 29], [16_164_852, 20_893_676], [3920, 15_474_676, 18_181_869_946]),
        ("m5.xlarge", [32, 100, 58], [15_735_928, 104_779_756], [3920, 14_719_096, 95_491_281_146]),
        ("m5.2xlarge", [32, 100, 58], [32_332_244, 104_779_756], [7910, 31_315_412, 95_491_281_146]),
        ("p4d.24xlarge", [32, 300, 737], [1_176_300_008, 314_494_956], [95690, 1_167_634_920, 288_764_809_146]),
        ("t4g.small", [32, 20, 11], [1_895_992, 20_949_996], [1930, 1_408_568, 18_233_774_458]),
        ("Standard_D8s_v5", [32, 128, 110], [32_859_916, 129_886_128], [7820, 30_453_516, 119_703_055_367]),
        ("Standard_D2s_v5", [32, 128, 250], [8_130_044, 129_886_128], [1900, 5_930_492, 119_703_055_367]),
        ("Standard_DS2_v2", [28, 128, 110], [7_116_264, 129_886_128], [1900, 4_670_952, 119_703_055_367]),
        ("Standard_NC6s_v3", [28, 128, 110], [115_397_144, 129_886_128], [5840, 105_863_704, 119_703_055_367]),
        ("Standard_F2s_v2", [28, 256, 100], [4_025_836, 259_966_896], [1900, 2_209_260, 239_585_490_957]),
    ];

    #[test]
    fn real_nodes_come_out_exact_and_their_capacity_is_never_overstated() {
        for (name, [minor, disk, pods], [memory_ki, disk_ki], [millicores, free_ki, free_disk]) in
            REAL_NODES
        {
            let machine = MachineType::named(name).unwrap();
            let config = NodeConfig {
                max_pods: Some(pods),
                disk_gib: Some(disk),
                kubernetes_minor: Some(minor),
            };
            let mut capacity = machine.capacity(config);
            for (resource, real_ki) in [(MEMORY, memory_ki), (EPHEMERAL_STORAGE, disk_ki)] {
                let share = capacity.amount(resource).to_f64() / (real_ki * 1024) as f64;
                assert!(
                    (0.94..=1.0).contains(&share),
                    "{name}: {resource} is {share} of the real one"
                );
                capacity.set(resource, Quantity::from_bytes(real_ki * 1024));
            }
            let free = machine.allocatable(&capacity, config);
            let found = [
                free.amount(CPU).millis(),
                free.amount(MEMORY).units(),
                free.amount(EPHEMERAL_STORAGE).units(),
            ];
            assert_eq!(found, [millicores, free_ki * 1024, free_disk], "{name}");
        }
    }
}
