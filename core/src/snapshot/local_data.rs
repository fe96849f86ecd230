//! Which of a pod's volumes hold data that stays behind on its node.

use super::{
    HostPath, Pod, PodSpec, Volume, operators::Operator, protection::SAFE_TO_EVICT_LOCAL_VOLUMES,
};

/// Where a node keeps its sockets, devices, logs and own files. Every node has those anew.
const SYSTEM_PATHS: [&str; 19] = [
    "/boot",
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/proc",
    "/run",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/share",
    "/usr/src",
    "/home/kubernetes",
    "/opt/cni",
    "/var/lib/containerd",
    "/var/lib/docker/containers",
    "/var/lib/kubelet",
    "/var/log",
    "/var/run",
];

impl HostPath {
    /// Whether an application may keep data there. It may if the path is unknown.
    pub fn may_hold_data(&self) -> bool {
        let is_within = |folder: &&str| {
            self.path.strip_prefix(folder).is_some_and(|it| it.is_empty() || it.starts_with('/'))
        };
        !matches!(&*self.r#type, "Socket" | "CharDevice" | "BlockDevice")
            && ![".sock", ".socket", ".log"].iter().any(|ending| self.path.ends_with(ending))
            && !SYSTEM_PATHS.iter().any(is_within)
    }
}

impl PodSpec {
    /// Whether the volume is mounted, and only ever read-only.
    pub fn only_reads(&self, volume: &Volume) -> bool {
        let containers = self.containers.iter().chain(&self.init_containers);
        let mut mounts = containers
            .flat_map(|container| &container.volume_mounts)
            .filter(|mount| mount.name == volume.name)
            .peekable();
        volume.persistent_volume_claim.as_ref().is_some_and(|source| source.read_only)
            || mounts.peek().is_some() && mounts.all(|mount| mount.read_only)
    }

    /// Keeps only the mounts that may lead to a path on the node. A token's is named anew for each
    /// pod, and would keep replicas from sharing a spec.
    pub(super) fn drop_other_mounts(&mut self) {
        let may_be_on_host = |name: &str| {
            self.volumes.iter().any(|volume| {
                volume.name == name
                    && (volume.host_path.is_some() || volume.persistent_volume_claim.is_some())
            })
        };
        for container in self.containers.iter_mut().chain(&mut self.init_containers) {
            let mounts = std::mem::take(&mut container.volume_mounts).into_iter();
            container.volume_mounts = mounts.filter(|mount| may_be_on_host(&mount.name)).collect();
        }
    }
}

impl Pod {
    /// Whether the volume is a well-known sidecar's, or the pod says that its data may be lost.
    pub(crate) fn is_scratch(&self, volume: &Volume) -> bool {
        let listed = self.metadata.annotations.get(SAFE_TO_EVICT_LOCAL_VOLUMES).unwrap_or_default();
        Operator::injecting(&volume.name).is_some()
            || listed.split(',').any(|name| name.trim() == volume.name)
    }

    /// Whether the volume leads to a path on the node where this pod may have written data.
    pub(crate) fn keeps_data_at(&self, volume: &Volume, path: &HostPath) -> bool {
        path.may_hold_data() && !self.spec.only_reads(volume) && !self.is_scratch(volume)
    }
}
