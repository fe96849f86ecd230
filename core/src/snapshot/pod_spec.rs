//! What a pod or a pod template asks for.

use compact_str::CompactString as Str;
use serde::Deserializer;

use super::{
    ClaimSpec, CsiSource, HostPath, NodeSelector, NodeSelectorTerm, ResourceRequirements,
    lean::{Present, lean},
};
use crate::{Labels, Selector, apimachinery::resources::Resources, snapshot::autoscaler};

lean! {
    pub(crate) struct PodSpec {
        /// Empty on a `Pod`, which holds its own so that replicas can share a spec.
        node_name: Str,
        #[serde(deserialize_with = "containers")]
        containers: Box<[Container]>,
        #[serde(deserialize_with = "containers")]
        init_containers: Box<[Container]>,
        ephemeral_containers: Box<[Present]>,
        resources: ResourceRequirements,
        overhead: Resources,
        resource_claims: Box<[Present]>,
        node_selector: Labels,
        affinity: Affinity,
        #[serde(deserialize_with = "super::short_list::all")]
        tolerations: Box<[Toleration]>,
        topology_spread_constraints: Box<[SpreadConstraint]>,
        #[serde(deserialize_with = "storage_volumes")]
        volumes: Box<[Volume]>,
        host_network: bool,
        priority: Option<i32>,
        priority_class_name: Str,
        preemption_policy: Str,
        restart_policy: Str,
        scheduler_name: Str,
        scheduling_gates: Box<[Present]>,
        /// Kubernetes 1.35 called it `workloadRef`.
        scheduling_group: Option<Present>,
        workload_ref: Option<Present>,
        eviction_responders: Box<[Present]>,
        termination_grace_period_seconds: Option<i64>,
    }

    pub(crate) struct Container {
        name: Str,
        resources: ResourceRequirements,
        #[serde(deserialize_with = "super::short_list::all")]
        ports: Box<[Port]>,
        /// Only those of claims and of paths on the node.
        #[serde(deserialize_with = "super::short_list::all")]
        volume_mounts: Box<[VolumeMount]>,
        restart_policy: Str,
        /// Kept for the cluster autoscaler only, which shows its version there.
        image: Str,
        #[serde(skip_serializing)]
        command: Vec<Str>,
        /// Kept for the cluster autoscaler only: its harmless flags, each as `--name=value`.
        args: Vec<Str>,
    }

    pub(crate) struct Port {
        container_port: i32,
        host_port: i32,
        #[serde(rename = "hostIP")]
        host_ip: Str,
        protocol: Str,
    }

    pub(crate) struct Toleration {
        key: Str,
        operator: Str,
        #[serde(deserialize_with = "crate::parsing::scalar::deserialize")]
        value: Str,
        effect: Str,
    }

    pub(crate) struct Affinity {
        node_affinity: NodeAffinity,
        pod_affinity: PodAffinity,
        pod_anti_affinity: PodAffinity,
    }

    pub(crate) struct NodeAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Option<NodeSelector>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        preferred: Box<[NodePreference]>,
    }

    pub(crate) struct NodePreference {
        preference: NodeSelectorTerm,
    }

    pub(crate) struct PodAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Box<[PodAffinityTerm]>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        preferred: Box<[PodPreference]>,
    }

    pub(crate) struct PodPreference {
        pod_affinity_term: PodAffinityTerm,
    }

    pub(crate) struct PodAffinityTerm {
        label_selector: Option<Selector>,
        namespaces: Box<[Str]>,
        namespace_selector: Option<Selector>,
        topology_key: Str,
        match_label_keys: Box<[Str]>,
        mismatch_label_keys: Box<[Str]>,
    }

    pub(crate) struct SpreadConstraint {
        max_skew: i32,
        topology_key: Str,
        when_unsatisfiable: Str,
        label_selector: Option<Selector>,
        min_domains: Option<i32>,
        node_affinity_policy: Str,
        node_taints_policy: Str,
        match_label_keys: Box<[Str]>,
    }

    pub(crate) struct Volume {
        name: Str,
        empty_dir: Option<EmptyDir>,
        host_path: Option<HostPath>,
        csi: Option<CsiSource>,
        persistent_volume_claim: Option<ClaimSource>,
        ephemeral: Option<EphemeralSource>,
        gce_persistent_disk: Option<Present>,
        aws_elastic_block_store: Option<Present>,
        azure_disk: Option<Present>,
        iscsi: Option<Present>,
        rbd: Option<Present>,
    }

    pub(crate) struct EphemeralSource {
        volume_claim_template: Option<Box<ClaimTemplate>>,
    }

    pub(crate) struct ClaimTemplate {
        spec: ClaimSpec,
    }

    pub(crate) struct VolumeMount {
        name: Str,
        read_only: bool,
    }

    pub(crate) struct EmptyDir {
        medium: Str,
    }

    pub(crate) struct ClaimSource {
        claim_name: Str,
        read_only: bool,
    }
}

/// Command lines can hold secrets, so only the autoscaler's known flags get past this.
fn containers<'de, D: Deserializer<'de>>(input: D) -> Result<Box<[Container]>, D::Error> {
    let mut containers = super::short_list::all::<Container, D>(input)?;
    for container in &mut containers {
        let mut words = std::mem::take(&mut container.command);
        words.append(&mut std::mem::take(&mut container.args));
        if autoscaler::is_its_container(&container.name, &container.image) {
            container.args = autoscaler::harmless_flags(&words);
        } else {
            container.image = Str::default();
        }
    }
    Ok(containers)
}

/// Drops ConfigMap, Secret and token volumes: they decide nothing, and their names vary by pod.
fn storage_volumes<'de, D: Deserializer<'de>>(input: D) -> Result<Box<[Volume]>, D::Error> {
    super::short_list::only(input, |it: &Volume| {
        *it != Volume { name: it.name.clone(), ..Volume::default() }
    })
}

impl Volume {
    /// Whether its data is on the node's disk.
    pub fn is_local(&self) -> bool {
        self.host_path.is_some()
            || self.empty_dir.as_ref().is_some_and(|dir| dir.medium != "Memory")
    }

    /// Whether it attaches a disk to the node without a claim.
    pub fn is_inline_disk(&self) -> bool {
        let Self { gce_persistent_disk, aws_elastic_block_store, azure_disk, iscsi, rbd, .. } =
            self;
        [gce_persistent_disk, aws_elastic_block_store, azure_disk, iscsi, rbd]
            .iter()
            .any(|it| it.is_some())
    }
}

impl Container {
    /// Whether this init container keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }
}

impl PodSpec {
    /// Whether it runs the cluster autoscaler, which is the only container to keep its image.
    pub fn is_autoscalers(&self) -> bool {
        self.containers.iter().any(|container| !container.image.is_empty())
    }

    /// The containers that run for as long as the pod does.
    pub fn running_containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(self.init_containers.iter().filter(|it| it.is_sidecar()))
    }

    /// What the scheduler reserves for a new pod with this spec.
    pub fn effective_requests(&self) -> Resources {
        self.total_requests(&self.resources.requests, |container| {
            container.resources.defaulted_requests()
        })
    }

    pub(super) fn total_requests(
        &self,
        of_whole_pod: &Resources,
        requests_of: impl Fn(&Container) -> Resources,
    ) -> Resources {
        let mut running = Resources::default();
        let mut init_peak = Resources::default();
        for container in &self.init_containers {
            let mut requests = requests_of(container);
            if container.is_sidecar() {
                running.add(&requests);
            } else {
                requests.add(&running);
                init_peak.raise_to(&requests);
            }
        }
        for container in &self.containers {
            running.add(&requests_of(container));
        }
        running.raise_to(&init_peak);
        for (name, amount) in of_whole_pod.iter() {
            if matches!(name, "cpu" | "memory") || name.starts_with("hugepages-") {
                running.set(name, amount);
            }
        }
        running.add(&self.overhead);
        running
    }
}
