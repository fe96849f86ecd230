//! Pods, and the plain questions asked of them.

use std::{borrow::Cow, sync::Arc};

use compact_str::CompactString as Str;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    ConditionStatus, Container, Kind, Metadata, PodSpec, ResourceRequirements,
    container_state::{ContainerState, ContainerTrouble},
    lean::{Present, is_default, lean},
};
use crate::{Labels, Quantity, Timestamp, apimachinery::resources::Resources};

/// The label on a placeholder pod, and on their PriorityClass. Its value is the operation's id.
pub const PLACEHOLDER_LABEL: &str = "poolwright/placeholder";

/// The label on a pod that a surge has released from its ReplicaSet. Its value is the operation's id.
pub const RELEASED_LABEL: &str = "poolwright/released";

/// A pod.
///
/// ```
/// let snapshot: poolwright_core::Snapshot = "
/// kind: Pod
/// metadata: {name: web}
/// spec: {nodeName: a, containers: [{resources: {requests: {memory: 1Gi}}}]}"
///     .parse()?;
/// let pod = &snapshot.pods()[0];
/// assert_eq!(pod.node_name(), Some("a"));
/// assert_eq!(pod.requests("memory").to_string(), "1Gi");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "StoredPod")]
pub struct Pod {
    pub(crate) metadata: Metadata,
    pub(crate) node_name: Str,
    /// Within a snapshot, equal specs are one allocation.
    pub(crate) spec: Arc<PodSpec>,
    pub(crate) status: PodStatus,
    pub(crate) troubles: Box<[ContainerTrouble]>,
}

lean! {
    struct StoredPod {
        metadata: Metadata,
        spec: PodSpec,
        status: PodStatus,
    }

    pub(crate) struct PodStatus {
        phase: Str,
        start_time: Option<Timestamp>,
        /// Only `Ready`, `PodResizePending`, `DisruptionTarget`, and `PodScheduled` if it is false.
        #[serde(deserialize_with = "telling_conditions")]
        conditions: Box<[ConditionStatus]>,
        /// Only those that an in-place resize has made differ from the spec.
        #[serde(deserialize_with = "super::short_list::all")]
        container_statuses: Box<[ContainerStatus]>,
        init_container_statuses: Box<[ContainerStatus]>,
        /// What the pod as a whole holds, only if a resize has made that differ from its own requests.
        resources: Option<Box<ResourceRequirements>>,
        allocated_resources: Resources,
        extended_resource_claim_status: Option<Present>,
    }

    pub(crate) struct ContainerStatus {
        name: Str,
        resources: Option<ResourceRequirements>,
        allocated_resources: Resources,
        restart_count: u32,
        #[serde(skip_serializing)]
        state: ContainerState,
        last_state: ContainerState,
    }

    /// What the metrics API measured for a pod.
    pub(crate) struct PodMetrics {
        metadata: Metadata,
        containers: Box<[ContainerUsage]>,
    }

    pub(crate) struct ContainerUsage {
        name: Str,
        usage: Resources,
    }
}

impl From<StoredPod> for Pod {
    fn from(StoredPod { mut metadata, mut spec, mut status }: StoredPod) -> Self {
        metadata.managed_fields = Box::default();
        spec.drop_other_mounts();
        let containers =
            status.init_container_statuses.iter_mut().chain(&mut status.container_statuses);
        let troubles = containers.filter_map(ContainerStatus::take_trouble).collect();
        retain(&mut status.container_statuses, |state| state.differs_from(&spec.containers));
        retain(&mut status.init_container_statuses, |state| {
            state.differs_from(&spec.init_containers)
        });
        let asked = &spec.resources.requests;
        if status
            .held()
            .is_none_or(|held| asked.iter().all(|(name, amount)| held.amount(name) == amount))
        {
            status.resources = None;
            status.allocated_resources = Resources::default();
        }
        let node_name = std::mem::take(&mut spec.node_name);
        Self { metadata, node_name, spec: Arc::new(spec), status, troubles }
    }
}

fn telling_conditions<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Box<[ConditionStatus]>, D::Error> {
    super::short_list::only(input, |it: &ConditionStatus| {
        matches!(&*it.r#type, "Ready" | "PodResizePending" | "DisruptionTarget")
            || it.r#type == "PodScheduled" && !it.is_true()
    })
}

fn retain<T>(items: &mut Box<[T]>, keep: impl FnMut(&T) -> bool) {
    *items = std::mem::take(items).into_iter().filter(keep).collect();
}

impl Serialize for Pod {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Stored<'a> {
            metadata: &'a Metadata,
            spec: Spec<'a>,
            status: Cow<'a, PodStatus>,
        }
        #[derive(Serialize)]
        struct Spec<'a> {
            #[serde(rename = "nodeName", skip_serializing_if = "is_default")]
            node_name: &'a str,
            #[serde(flatten)]
            rest: &'a PodSpec,
        }
        let spec = Spec { node_name: &self.node_name, rest: &self.spec };
        Stored { metadata: &self.metadata, spec, status: self.status_to_save() }
            .serialize(serializer)
    }
}

impl Pod {
    fn status_to_save(&self) -> Cow<'_, PodStatus> {
        let mut status = Cow::Borrowed(&self.status);
        for trouble in &self.troubles {
            let Some(kill) = trouble.oom_kill() else { continue };
            let killed = ContainerStatus {
                name: trouble.container.clone(),
                restart_count: trouble.restarts.max(1),
                last_state: ContainerState { terminated: Some(kill.clone()), waiting: None },
                ..ContainerStatus::default()
            };
            let all = &mut status.to_mut().container_statuses;
            *all = std::mem::take(all).into_iter().chain([killed]).collect();
        }
        status
    }
}

impl PodStatus {
    /// What the pod as a whole holds on its node, if the kubelet reports it.
    fn held(&self) -> Option<Resources> {
        let mut held = self.resources.as_ref()?.requests.clone();
        held.raise_to(&self.allocated_resources);
        Some(held)
    }
}

impl ContainerStatus {
    fn take_trouble(&mut self) -> Option<ContainerTrouble> {
        use std::mem::take;
        ContainerTrouble::of(
            &self.name,
            take(&mut self.restart_count),
            take(&mut self.state),
            take(&mut self.last_state),
        )
    }

    /// What the container holds on its node, if the kubelet reports it.
    fn held(&self) -> Option<Resources> {
        let mut held = self.resources.as_ref()?.requests.clone();
        held.raise_to(&self.allocated_resources);
        Some(held)
    }

    fn differs_from(&self, containers: &[Container]) -> bool {
        let asked = containers.iter().find(|container| container.name == self.name);
        self.held().zip(asked).is_some_and(|(held, asked)| held != asked.resources.requests)
    }
}

impl Pod {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        &self.metadata.namespace
    }

    /// Its labels.
    pub fn labels(&self) -> &Labels {
        &self.metadata.labels
    }

    /// The node that it is bound to, once it has been scheduled.
    pub fn node_name(&self) -> Option<&str> {
        Some(self.node_name.as_str()).filter(|name| !name.is_empty())
    }

    /// Its phase, such as `Running`. Empty for a manifest with no status.
    pub fn phase(&self) -> &str {
        &self.status.phase
    }

    /// How much of a resource, such as `cpu`, the scheduler counts for it, with its init containers
    /// and its overhead.
    pub fn requests(&self, resource: &str) -> Quantity {
        self.held_requests().amount(resource)
    }

    /// How many containers it has: regular, init and ephemeral.
    pub fn container_count(&self) -> u32 {
        let spec = &self.spec;
        (spec.containers.len() + spec.init_containers.len() + spec.ephemeral_containers.len())
            as u32
    }

    pub(crate) fn priority(&self) -> i32 {
        self.spec.priority.unwrap_or_default()
    }

    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub(crate) fn is_live(&self) -> bool {
        !self.is_finished() && !self.is_terminating()
    }

    /// The operation that made it, if it is a placeholder.
    pub(crate) fn placeholder_of(&self) -> Option<&str> {
        self.metadata.labels.get(PLACEHOLDER_LABEL)
    }

    /// The operation that has released it from its ReplicaSet, if one has.
    pub(crate) fn released_by(&self) -> Option<&str> {
        self.metadata.labels.get(RELEASED_LABEL).filter(|_| self.metadata.controller().is_none())
    }

    pub(crate) fn is_placeholder(&self) -> bool {
        self.placeholder_of().is_some()
    }

    /// Whether its controller is a custom resource.
    pub(crate) fn is_operators(&self) -> bool {
        self.metadata.controller().is_some_and(|owner| owner.known_kind().is_none())
    }

    /// Whether a Job controls it.
    pub(crate) fn is_jobs(&self) -> bool {
        self.metadata.controller().is_some_and(|owner| owner.known_kind() == Some(Kind::Job))
    }

    /// Whether its `Ready` condition is true.
    pub fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(|c| c.r#type == "Ready" && c.is_true())
    }

    /// When it last became Ready, if it is Ready and says so.
    pub(crate) fn ready_since(&self) -> Option<Timestamp> {
        let ready = self.status.conditions.iter().find(|c| c.r#type == "Ready" && c.is_true())?;
        ready.last_transition_time
    }

    /// Whether the scheduler has tried it, and found no node.
    pub(crate) fn is_unschedulable(&self) -> bool {
        self.status.conditions.iter().any(|c| c.r#type == "PodScheduled")
    }

    /// Whether it only mirrors a static pod, which the kubelet runs from a file.
    pub(crate) fn is_mirror(&self) -> bool {
        self.metadata.annotations.get("kubernetes.io/config.mirror").is_some()
    }

    /// Whether a DaemonSet, of any API group, controls it.
    pub(crate) fn is_daemon(&self) -> bool {
        self.metadata.controller().is_some_and(|owner| owner.kind == "DaemonSet")
    }

    /// Whether an in-place resize makes it hold something other than its spec asks for.
    pub(crate) fn is_resizing(&self) -> bool {
        self.status.resources.is_some()
            || !(self.status.container_statuses.is_empty()
                && self.status.init_container_statuses.is_empty())
    }

    /// What the scheduler counts against the node that this pod is on.
    pub(crate) fn held_requests(&self) -> Resources {
        if !self.is_resizing() {
            return self.spec.effective_requests();
        }
        let status = &self.status;
        let infeasible = status.conditions.iter().any(|c| c.reason == "Infeasible");
        let mut of_whole_pod = self.spec.resources.requests.clone();
        if let Some(held) = status.held() {
            for (name, asked) in self.spec.resources.requests.iter() {
                let held = held.get(name).unwrap_or(asked);
                of_whole_pod.set(name, if infeasible { held } else { held.max(asked) });
            }
        }
        self.spec.total_requests(&of_whole_pod, |container| {
            let sidecars = status.init_container_statuses.iter().filter(|_| container.is_sidecar());
            let mut states = status.container_statuses.iter().chain(sidecars);
            let mut requests = container.resources.defaulted_requests();
            match states.find(|state| state.name == container.name).and_then(ContainerStatus::held)
            {
                Some(held) if infeasible => return held,
                Some(held) => requests.raise_to(&held),
                None => {}
            }
            requests
        })
    }

    /// DaemonSet and mirror pods belong to their node, and would only come back. A placeholder
    /// belongs to the operation that made it.
    pub(crate) fn is_drainable(&self) -> bool {
        !self.is_daemon() && !self.is_mirror() && !self.is_placeholder()
    }

    /// Whether it is Ready, or is a manifest that says nothing of its readiness.
    pub(crate) fn is_healthy(&self) -> bool {
        self.is_ready() || self.status.conditions.is_empty() && self.status.phase != "Pending"
    }

    pub(crate) fn claim_names(&self) -> impl Iterator<Item = &str> {
        let sources = self.spec.volumes.iter().filter_map(|v| v.persistent_volume_claim.as_ref());
        sources.map(|source| source.claim_name.as_str())
    }

    /// Whether it is there to be preempted. A negative priority marks such pods, but people give it
    /// to batch work and to databases for tests too.
    pub(crate) fn only_holds_room(&self) -> bool {
        self.priority() < 0 && !self.runs_to_completion() && self.spec.volumes.is_empty()
    }

    /// Whether the scheduler could not tell the two apart.
    pub(crate) fn is_replica_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.spec, &other.spec)
            && self.metadata.namespace == other.metadata.namespace
            && self.metadata.labels == other.metadata.labels
    }
}

/// Why a pod is not Ready.
impl Pod {
    /// How often its containers have restarted, in all.
    pub(crate) fn restarts(&self) -> u32 {
        self.troubles.iter().fold(0, |total, trouble| total.saturating_add(trouble.restarts))
    }

    pub(crate) fn was_oom_killed(&self, container: &str) -> bool {
        self.troubles.iter().any(|it| it.container == container && it.oom_kill().is_some())
    }

    pub(crate) fn has_crashed_since(&self, time: Timestamp) -> bool {
        self.troubles.iter().any(|trouble| {
            trouble.terminated.as_ref().is_some_and(|it| it.finished_at >= Some(time))
        })
    }

    /// Why a container is waiting, such as `CrashLoopBackOff`. Empty if none is, or only to start.
    pub(crate) fn waiting_reason(&self) -> &str {
        self.troubles
            .iter()
            .find_map(|trouble| trouble.waiting.as_ref())
            .map_or("", |it| &it.reason)
    }

    /// What is wrong with the container that is worst off.
    pub(crate) fn describe_containers(&self) -> Option<String> {
        let waiting = self.troubles.iter().find(|trouble| trouble.waiting.is_some());
        waiting.or(self.troubles.first()).map(ContainerTrouble::to_string)
    }

    /// Why the scheduler found no node for it.
    pub(crate) fn scheduler_message(&self) -> Option<&str> {
        let message = &self.status.conditions.iter().find(|c| c.r#type == "PodScheduled")?.message;
        // What follows says why preemption would not help, at great length.
        message.split(". preemption:").next().filter(|message| !message.is_empty())
    }

    /// Why it is being deleted, if that is by an eviction, a preemption or the loss of its node.
    pub(crate) fn disruption_reason(&self) -> Option<&str> {
        let condition = self.status.conditions.iter().find(|c| c.r#type == "DisruptionTarget")?;
        condition.is_true().then_some(&condition.reason)
    }
}
