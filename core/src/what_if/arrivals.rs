//! The pods that manifests and HorizontalPodAutoscalers would make.

use std::{collections::BTreeMap, sync::Arc};

use compact_str::{CompactString as Str, format_compact};
use rustc_hash::FxHashSet;

use crate::{
    Error, Finding, Result, Snapshot,
    apimachinery::selector::{Operator, Requirement},
    codes,
    demand::replicas_to_come,
    diagnostics::options::NAMESPACE,
    placement::{Daemons, host_ports},
    snapshot::{
        Container, Kind, MAKING_PODS, Metadata, Node, NodeSelector, NodeSelectorTerm, Owner,
        OwnerReference, Pod, PodSpec, Toleration, Volume, Workload, find, in_namespace, merge,
    },
};

/// In place of the UID of a pod that is yet to be created.
const NEW: &str = "new";
/// Twice what Kubernetes supports in one cluster.
const MOST_NEW_PODS: usize = 300_000;

pub(super) fn is_new(pod: &Pod) -> bool {
    pod.metadata.uid == NEW
}

/// Applies manifests. A new pod that takes the place of an old one names that one's node.
pub(super) fn apply(snapshot: &mut Snapshot, mut manifests: Snapshot) -> Result<Vec<Finding>> {
    let before = std::mem::take(&mut snapshot.workloads);
    let mut findings = Vec::new();
    let mut changed = Vec::new();
    for kind in MAKING_PODS {
        let known = before.get(&kind).map_or(&[][..], Vec::as_slice);
        for workload in manifests.workloads(kind) {
            let (namespace, name) = workload.metadata.key();
            let old = find(known, namespace, name);
            let namesake = known
                .iter()
                .find(|it| old.is_none() && namespace == "default" && it.metadata.name == name);
            findings.extend(namesake.map(|it| misplaced(kind, workload, it)));
            changed.push((kind, workload.clone(), old.cloned()));
        }
    }
    snapshot.workloads = before;
    let mut new_pods = std::mem::take(&mut manifests.pods);
    snapshot.merge(manifests);

    for pod in &mut new_pods {
        pod.metadata.uid = NEW.into();
        pod.spec = admit(snapshot, pod.namespace(), &pod.spec, None).into();
    }
    let mut removed = FxHashSet::default();
    let daemons = Daemons::of(snapshot);
    for (kind, workload, old) in &changed {
        let change = Change::new(snapshot, *kind, workload, old.as_ref());
        let (going, coming) = if *kind == Kind::DaemonSet {
            change.of_daemons(&daemons)
        } else {
            change.of_replicas(new_pods.len())?
        };
        removed.extend(going.iter().map(|pod| pod.metadata.full_name()));
        new_pods.extend(coming);
    }
    snapshot.pods.retain(|pod| !removed.contains(&pod.metadata.full_name()));
    merge(&mut snapshot.pods, new_pods);
    Ok(findings)
}

fn misplaced(kind: Kind, workload: &Workload, namesake: &Workload) -> Finding {
    let message =
        format!("it is taken to be new, although there is a {}", namesake.metadata.describe(kind));
    let help = format!("if the manifest is meant for that namespace, give it with {NAMESPACE}");
    Finding::warning(codes::NOT_CHECKED, message)
        .with_help(help)
        .on(workload.metadata.describe(kind))
}

/// One workload's manifest, beside the pods that it has now.
struct Change<'a> {
    snapshot: &'a Snapshot,
    workload: &'a Workload,
    owner: Owner<'a>,
    old: Option<&'a Workload>,
    pods: Vec<&'a Pod>,
    /// What its new pods are like, but for their names.
    model: Pod,
    /// Whether its pods would be any different to the scheduler.
    is_rollout: bool,
}

impl<'a> Change<'a> {
    fn new(
        snapshot: &'a Snapshot,
        kind: Kind,
        workload: &'a Workload,
        old: Option<&'a Workload>,
    ) -> Self {
        let (namespace, name) = workload.metadata.key();
        let owner = Owner { namespace, kind: kind.name(), name };
        let is_its = |pod: &&Pod| {
            pod.is_live() && (pod.owner() == owner || snapshot.workload_of(pod) == owner)
        };
        let pods: Vec<_> = in_namespace(&snapshot.pods, namespace).iter().filter(is_its).collect();
        let template = &workload.spec.template;
        let controller = OwnerReference {
            api_version: kind.api_version().into(),
            kind: kind.name().into(),
            name: name.into(),
            controller: true,
            ..OwnerReference::default()
        };
        let metadata = Metadata {
            namespace: namespace.into(),
            uid: NEW.into(),
            labels: template.metadata.labels.clone(),
            owner_references: [controller].into(),
            ..Metadata::default()
        };
        let running = pods.first().map(|pod| &*pod.spec).zip(old.map(|it| &*it.spec.template.spec));
        let model = Pod {
            metadata,
            spec: admit(snapshot, namespace, &template.spec, running).into(),
            ..Pod::default()
        };
        let is_rollout = old.is_none_or(|old| {
            old.spec.template.metadata.labels != template.metadata.labels
                || !schedule_alike(&old.spec.template.spec, &template.spec)
        });
        Self { snapshot, workload, owner, old, pods, model, is_rollout }
    }

    /// The pods that go, and those that come.
    fn of_replicas(&self, so_far: usize) -> Result<(Vec<&'a Pod>, Vec<Pod>)> {
        let (spec, scaler) = (&self.workload.spec, self.snapshot.scaler_of(self.owner));
        // Without `replicas`, an apply leaves them as they are.
        let wanted =
            spec.replicas.or(spec.parallelism).or(self.old.and_then(|old| old.spec.replicas));
        let mut wanted = wanted.unwrap_or(self.pods.len().max(1) as i32);
        if let Some(scaler) = scaler.filter(|_| wanted > 0) {
            wanted =
                wanted.min(scaler.spec.max_replicas).max(scaler.spec.min_replicas.unwrap_or(1));
        }
        let has_ended = self.old.is_some_and(Workload::has_ended);
        let wanted = if has_ended { 0 } else { usize::try_from(wanted).unwrap_or_default() };
        check_count(self.owner, so_far.saturating_add(wanted))?;

        let mut pods = self.pods.clone();
        // The controllers remove the pods that have no node first, and a StatefulSet its last.
        pods.sort_by_key(|pod| (pod.node_name().is_none(), pod.name().len(), pod.name()));
        let kept = if self.is_rollout {
            0
        } else {
            pods.iter().filter(|pod| pod.node_name().is_some()).count().min(wanted)
        };
        let new_pod = |at: usize| match pods.get(at) {
            Some(old) => self.in_place_of(old),
            None => named(self.model.clone(), self.owner, at),
        };
        Ok((pods[kept..].to_vec(), (kept..wanted).map(new_pod).collect()))
    }

    fn in_place_of(&self, old: &Pod) -> Pod {
        let mut pod = Pod { node_name: old.node_name.clone(), ..self.model.clone() };
        pod.metadata.name = old.metadata.name.clone();
        let claims: Vec<_> =
            old.spec.volumes.iter().filter(|volume| is_own_claim(old, volume)).collect();
        if !claims.is_empty() {
            let spec = Arc::make_mut(&mut pod.spec);
            spec.volumes = spec.volumes.iter().chain(claims).cloned().collect();
        }
        pod
    }

    fn of_daemons(&self, daemons: &Daemons<'_>) -> (Vec<&'a Pod>, Vec<Pod>) {
        if !self.is_rollout {
            return Default::default();
        }
        let nodes = self
            .snapshot
            .nodes
            .iter()
            .filter(|node| !node.is_down() && daemons.runs_on(&self.model, node));
        let on_node = |(at, node): (usize, &Node)| {
            let mut pod =
                Pod { node_name: node.name().into(), ..named(self.model.clone(), self.owner, at) };
            let spec = Arc::make_mut(&mut pod.spec);
            let own = Requirement {
                key: "metadata.name".into(),
                operator: Operator::In,
                values: vec![node.name().into()],
            };
            let term = NodeSelectorTerm { match_fields: [own].into(), ..Default::default() };
            spec.affinity.node_affinity.required =
                Some(NodeSelector { node_selector_terms: [term].into() });
            // Its controller lets it onto cordoned nodes, and `runs_on` has looked at the other taints.
            spec.tolerations =
                [Toleration { operator: "Exists".into(), ..Default::default() }].into();
            pod
        };
        (self.pods.clone(), nodes.enumerate().map(on_node).collect())
    }
}

/// No real pod has a space in its name.
fn named(mut pod: Pod, owner: Owner<'_>, number: usize) -> Pod {
    pod.metadata.name = format_compact!("{} {} {number}", owner.name, owner.kind);
    pod
}

/// A StatefulSet makes a claim for each of its pods, and names it after the pod.
fn is_own_claim(pod: &Pod, volume: &Volume) -> bool {
    let claim = volume.persistent_volume_claim.as_ref();
    claim.is_some_and(|claim| claim.claim_name == format!("{}-{}", volume.name, pod.name()))
}

fn schedule_alike(old: &PodSpec, new: &PodSpec) -> bool {
    let volumes = |spec: &PodSpec| {
        Vec::from_iter(spec.volumes.iter().map(|it| it.persistent_volume_claim.clone()))
    };
    old.effective_requests() == new.effective_requests()
        && (&old.node_selector, &old.affinity, &old.tolerations)
            == (&new.node_selector, &new.affinity, &new.tolerations)
        && (&old.topology_spread_constraints, &old.priority_class_name)
            == (&new.topology_spread_constraints, &new.priority_class_name)
        && host_ports::of(old) == host_ports::of(new)
        && volumes(old) == volumes(new)
}

/// What admission would make of a template. `running` is one of today's pods with today's template,
/// and what the first has beyond the second is taken to be injected.
fn admit(
    snapshot: &Snapshot,
    namespace: &str,
    template: &PodSpec,
    running: Option<(&PodSpec, &PodSpec)>,
) -> PodSpec {
    let mut spec = template.clone();
    for container in spec.containers.iter_mut().chain(&mut spec.init_containers) {
        let mut requests = container.resources.defaulted_requests();
        for range in snapshot.limit_ranges(namespace, "Container") {
            for (name, amount) in [&range.default_request, &range.default, &range.max, &range.min]
                .into_iter()
                .flat_map(|it| it.iter())
            {
                requests.set(name, requests.get(name).unwrap_or(amount));
            }
        }
        container.resources.requests = requests;
    }
    if let Some((pod, old)) = running {
        let with_injected = |own: &[Container], of_pod: &[Container], of_old: &[Container]| {
            let is_injected =
                |it: &&Container| own.iter().chain(of_old).all(|known| known.name != it.name);
            own.iter().chain(of_pod.iter().filter(is_injected)).cloned().collect()
        };
        spec.containers = with_injected(&spec.containers, &pod.containers, &old.containers);
        spec.init_containers =
            with_injected(&spec.init_containers, &pod.init_containers, &old.init_containers);
        spec.overhead = pod.overhead.clone();
    }
    spec.priority = spec.priority.or_else(|| priority_of(snapshot, &spec.priority_class_name));
    spec
}

/// PriorityClasses are not read, so the value is that of a pod which has the class.
fn priority_of(snapshot: &Snapshot, class: &Str) -> Option<i32> {
    match class.as_str() {
        "" => None,
        "system-cluster-critical" => Some(2_000_000_000),
        "system-node-critical" => Some(2_000_001_000),
        _ => snapshot.pods.iter().find(|pod| pod.spec.priority_class_name == class)?.spec.priority,
    }
}

/// The pods that every HorizontalPodAutoscaler adds on its way to its maximum.
pub(super) fn at_maxima(snapshot: &Snapshot) -> Result<Vec<Pod>> {
    let mut to_come = replicas_to_come(snapshot);
    let mut models = BTreeMap::new();
    for pod in snapshot.pods.iter().filter(|pod| pod.is_live() && !snapshot.scalers.is_empty()) {
        let owner = snapshot.owner_of(pod);
        if let Some(count) = to_come.get_mut(&owner) {
            *count = count.saturating_sub(usize::from(is_new(pod) && pod.node_name().is_none()));
            let age = |pod: &Pod| (is_new(pod), pod.metadata.creation_timestamp);
            let model = models.entry(owner).or_insert(pod);
            *model = std::cmp::max_by_key(*model, pod, |it| age(it));
        }
    }
    let mut pods = Vec::new();
    for (owner, count) in to_come {
        let Some(mut model) = models
            .get(&owner)
            .map(|pod| another(snapshot, pod))
            .or_else(|| from_zero(snapshot, owner))
        else {
            continue;
        };
        check_count(owner, pods.len().saturating_add(count))?;
        model.metadata.uid = NEW.into();
        pods.extend((0..count).map(|number| named(model.clone(), owner, number)));
    }
    Ok(pods)
}

/// One more replica, whose own volumes are made wherever it lands.
fn another(snapshot: &Snapshot, pod: &Pod) -> Pod {
    let like = snapshot.replacements([pod]).pop().flatten().unwrap_or_else(|| pod.clone());
    let mut spec = PodSpec::clone(&like.spec);
    spec.volumes = spec.volumes.into_iter().filter(|volume| !is_own_claim(pod, volume)).collect();
    Pod { metadata: like.metadata, spec: spec.into(), ..Pod::default() }
}

/// The first pod of a workload that has none, as when KEDA has scaled it to zero.
fn from_zero(snapshot: &Snapshot, owner: Owner<'_>) -> Option<Pod> {
    let kind = Kind::find("", owner.kind)?;
    let workload = find(snapshot.workloads(kind), owner.namespace, owner.name)?;
    Some(Change::new(snapshot, kind, workload, None).model)
}

fn check_count(owner: Owner<'_>, pods: usize) -> Result<()> {
    if pods <= MOST_NEW_PODS {
        return Ok(());
    }
    let message = format!(
        "{owner} would bring the new pods to more than {MOST_NEW_PODS}, which no cluster runs"
    );
    Err(Error::input(codes::INPUT_TOO_LARGE, message)
        .with_help("lower its replicas, or its autoscaler's maximum"))
}
