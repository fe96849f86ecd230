//! The JSON of `gcloud container node-pools list`, `aws eks describe-nodegroup` and
//! `az aks nodepool list`.

use compact_str::CompactString as Str;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::DescribedPool;
use crate::{
    Labels, Quantity,
    snapshot::{Metadata, NodeTaint, lean::lean, node::minor_version},
};

lean! {
    struct GkePool {
        name: Str,
        version: Str,
        locations: Box<[Str]>,
        instance_group_urls: Box<[Str]>,
        max_pods_constraint: GkeMaxPods,
        config: GkeConfig,
        autoscaling: GkeAutoscaling,
    }

    struct GkeMaxPods {
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        max_pods_per_node: Str,
    }

    struct GkeConfig {
        machine_type: Str,
        disk_size_gb: Option<u32>,
        image_type: Str,
        spot: bool,
        preemptible: bool,
        labels: Labels,
        taints: Box<[NodeTaint]>,
        accelerators: Box<[GkeAccelerator]>,
    }

    struct GkeAccelerator {
        accelerator_type: Str,
        accelerator_count: Quantity,
    }

    struct GkeAutoscaling {
        enabled: bool,
        min_node_count: u32,
        max_node_count: u32,
        total_min_node_count: u32,
        total_max_node_count: Option<u32>,
    }

    struct EksReply {
        nodegroup: EksPool,
    }

    struct EksPool {
        nodegroup_name: Str,
        nodegroup_arn: Str,
        version: Str,
        instance_types: Box<[Str]>,
        disk_size: Option<u32>,
        capacity_type: Str,
        ami_type: Str,
        labels: Labels,
        taints: Box<[NodeTaint]>,
        scaling_config: EksScaling,
        resources: EksResources,
    }

    struct EksScaling {
        min_size: Option<u32>,
        max_size: Option<u32>,
    }

    struct EksResources {
        auto_scaling_groups: Box<[Metadata]>,
    }

    struct AksPool {
        name: Str,
        vm_size: Str,
        orchestrator_version: Str,
        enable_auto_scaling: bool,
        min_count: Option<u32>,
        max_count: Option<u32>,
        max_pods: Option<u32>,
        #[serde(alias = "osDiskSizeGB")]
        os_disk_size_gb: Option<u32>,
        os_type: Str,
        mode: Str,
        availability_zones: Box<[Str]>,
        scale_set_priority: Str,
        node_labels: Labels,
        node_taints: Box<[Str]>,
    }
}

type Parsed<T> = Result<T, serde_path_to_error::Error<serde_json::Error>>;

impl DescribedPool {
    /// Reads a pool, without nulls, as a cloud's command line prints it. `None` if it is not one.
    pub(in crate::snapshot) fn from_cloud(value: &Value) -> Option<Parsed<Self>> {
        fn read<T: DeserializeOwned>(value: &Value) -> Parsed<T> {
            serde_path_to_error::deserialize(value)
        }
        let has = |pointer| value.pointer(pointer).is_some();
        let pool = if has("/config/machineType") && has("/name") {
            read(value).map(GkePool::describe)
        } else if has("/nodegroup/nodegroupName") {
            read(value).map(|reply: EksReply| reply.nodegroup.describe())
        } else if has("/vmSize") && has("/name") {
            read(value).map(AksPool::describe)
        } else {
            return None;
        };
        let description = value.get("nodegroup").unwrap_or(value).clone();
        Some(pool.map(|pool| Self { description, ..pool }))
    }
}

impl GkePool {
    fn describe(self) -> DescribedPool {
        let Self { config, autoscaling, .. } = &self;
        let mut labels = vec![os(config.image_type.starts_with("WINDOWS"))];
        if config.preemptible {
            labels.push(("cloud.google.com/gke-preemptible", "true"));
        }
        let gpus = config.accelerators.first();
        labels.extend(gpus.map(|it| ("cloud.google.com/gke-accelerator", &*it.accelerator_type)));
        // The plain bounds hold for each zone.
        let in_all_zones = |count: u32| count.saturating_mul(self.locations.len().max(1) as u32);
        let (min_size, max_size) = match autoscaling.total_max_node_count {
            Some(most) => (autoscaling.total_min_node_count, most),
            None => {
                (in_all_zones(autoscaling.min_node_count), in_all_zones(autoscaling.max_node_count))
            }
        };
        let region = self.locations.first().and_then(|zone| zone.rsplit_once('-'));
        let mut pool = DescribedPool {
            metadata: metadata(&self.name, labels, &config.labels),
            source: "gcloud".into(),
            machine_types: [config.machine_type.clone()].into(),
            spot: config.spot || config.preemptible,
            taints: config.taints.iter().map(with_kubernetes_effect).collect(),
            region: region.map_or("", |(region, _)| region).into(),
            zones: self.locations.clone(),
            max_pods: self.max_pods_constraint.max_pods_per_node.parse().ok(),
            disk_gib: config.disk_size_gb,
            kubernetes_minor: minor_version(&self.version),
            is_autoscaled: autoscaling.enabled,
            min_size: autoscaling.enabled.then_some(min_size),
            max_size: autoscaling.enabled.then_some(max_size),
            groups: self.instance_group_urls.clone(),
            ..DescribedPool::default()
        };
        if let Some(gpus) = gpus {
            pool.capacity.set("nvidia.com/gpu", gpus.accelerator_count);
        }
        pool
    }
}

impl EksPool {
    fn describe(self) -> DescribedPool {
        let labels = vec![os(self.ami_type.starts_with("WINDOWS"))];
        let groups = self.resources.auto_scaling_groups.iter();
        DescribedPool {
            metadata: metadata(&self.nodegroup_name, labels, &self.labels),
            source: "aws".into(),
            machine_types: self.instance_types,
            spot: self.capacity_type == "SPOT",
            taints: self.taints.iter().map(with_kubernetes_effect).collect(),
            region: self.nodegroup_arn.split(':').nth(3).unwrap_or_default().into(),
            disk_gib: self.disk_size,
            kubernetes_minor: minor_version(&self.version),
            is_autoscaled: true,
            min_size: self.scaling_config.min_size,
            max_size: self.scaling_config.max_size,
            groups: groups.map(|group| group.name.clone()).collect(),
            ..DescribedPool::default()
        }
    }
}

impl AksPool {
    fn describe(self) -> DescribedPool {
        let mode = if self.mode == "System" { "system" } else { "user" };
        let labels = vec![os(self.os_type == "Windows"), ("kubernetes.azure.com/mode", mode)];
        DescribedPool {
            metadata: metadata(&self.name, labels, &self.node_labels),
            source: "az".into(),
            machine_types: [self.vm_size].into(),
            spot: self.scale_set_priority == "Spot",
            taints: self.node_taints.iter().filter_map(|taint| NodeTaint::parse(taint)).collect(),
            zones: self.availability_zones,
            max_pods: self.max_pods,
            disk_gib: self.os_disk_size_gb.filter(|size| *size > 0),
            kubernetes_minor: minor_version(&self.orchestrator_version),
            is_autoscaled: self.enable_auto_scaling,
            min_size: self.min_count.filter(|_| self.enable_auto_scaling),
            max_size: self.max_count.filter(|_| self.enable_auto_scaling),
            ..DescribedPool::default()
        }
    }
}

fn os(is_windows: bool) -> (&'static str, &'static str) {
    ("kubernetes.io/os", if is_windows { "windows" } else { "linux" })
}

fn metadata(name: &str, implied: Vec<(&str, &str)>, given: &Labels) -> Metadata {
    let labels = implied.into_iter().chain(given.iter()).collect();
    Metadata { name: name.into(), labels, ..Metadata::default() }
}

fn with_kubernetes_effect(taint: &NodeTaint) -> NodeTaint {
    let effect = match taint.effect.as_str() {
        "NO_SCHEDULE" => "NoSchedule",
        "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
        "NO_EXECUTE" => "NoExecute",
        other => other,
    };
    NodeTaint::new(&taint.key, &taint.value, effect)
}
