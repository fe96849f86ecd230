//! The labels that a node gets from its machine type.

use super::{MachineType, Provider};

pub(crate) const ARCH: &str = "kubernetes.io/arch";
pub(crate) const OS: &str = "kubernetes.io/os";
pub(crate) const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub(crate) const REGION: &str = "topology.kubernetes.io/region";
pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";

impl MachineType {
    /// The labels that Karpenter's provider for its cloud derives from it, without their prefix.
    /// One that it lacks has no value.
    pub fn karpenter_labels(&self) -> Vec<(&'static str, Option<String>)> {
        let text = |text: &str| Some(text.to_owned());
        let gpu = self.gpus.and_then(|(model, _)| model.split_once('-'));
        let mut labels = vec![
            ("cpu", Some(self.vcpus.to_string())),
            ("memory", Some((self.memory_gib * 1024.0).round().to_string())),
            ("gpu-manufacturer", gpu.map(|(maker, _)| maker.into())),
            ("gpu-name", gpu.map(|(_, name)| name.into())),
            ("gpu-count", self.gpus.map(|(_, count)| count.to_string())),
        ];
        let generation = Some(self.generation().to_string());
        match self.provider {
            Provider::Aws => {
                let (family, size) = self.name.split_once('.').unwrap_or_default();
                labels.extend([
                    ("category", text(self.category())),
                    ("family", text(family)),
                    ("generation", generation),
                    ("size", text(size)),
                    ("cpu-manufacturer", self.aws.cpu_maker.and_then(text)),
                    ("hypervisor", self.aws.hypervisor.and_then(text)),
                    ("local-nvme", self.aws.local_nvme_gb.and_then(text)),
                ]);
            }
            Provider::Azure => labels.extend([
                ("name", text(&self.name)),
                ("family", self.category().get(..1).and_then(text)),
                ("series", Some(self.family())),
                ("version", generation),
            ]),
            Provider::Gcp => {
                labels.extend([("family", Some(self.family())), ("generation", generation)])
            }
        }
        labels
    }
}
