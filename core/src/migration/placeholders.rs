//! Placeholder pods: stand-ins for the pods to come, which make the autoscaler add their nodes.

use std::{collections::BTreeMap, time::Duration};

use compact_str::CompactString as Str;
use serde_json::{Value, json};

use super::{batch::Batch, keep_out::is_on_demand, layout::Anchor, work::RunWork};
use crate::{
    Finding, Selector, Snapshot,
    apimachinery::hash::fingerprint,
    codes,
    machine_types::ZONE,
    placement::{
        Expectation, HOSTNAME, PodVolumes, hard_constraints, host_ports, minds_zones_of_others,
        tolerates_cordon,
    },
    snapshot::{
        PLACEHOLDER_LABEL, Pod, PodAffinityTerm,
        platform::is_label,
        protection::{DO_NOT_DISRUPT, SAFE_TO_EVICT},
    },
    undo::holds::KEEP_OUT,
};

/// They never need to run, so it does no harm if this cannot be pulled.
const IMAGE: &str = "registry.k8s.io/pause:3.10";
/// Placeholders for the replicas of one workload share this label.
const GROUP_LABEL: &str = "poolwright/placeholder-group";

/// Just below the priority of a pod with no PriorityClass, and above the autoscaler's usual cutoff.
const PRIORITY: i32 = -1;
/// After `kill -9`, they stop holding nodes this long after the run's deadline.
const OUTLIVE_DEADLINE_BY: Duration = Duration::from_secs(300);

/// The labels by which the clouds' scalers know the spot nodes that they have yet to add.
const SPOT_LABELS: [(&str, &str); 5] = [
    ("cloud.google.com/gke-preemptible", "true"),
    ("cloud.google.com/gke-spot", "true"),
    ("eks.amazonaws.com/capacityType", "SPOT"),
    ("karpenter.sh/capacity-type", "spot"),
    ("kubernetes.azure.com/scalesetpriority", "spot"),
];

#[derive(Debug)]
pub(super) struct Placeholder {
    pub name: String,
    /// The UID and the workload of the pod that it stands in for.
    pub for_uid: Str,
    pub for_workload: String,
    pub pod: Value,
}

#[derive(Debug, Default)]
pub(super) struct Placeholders {
    pub namespace: String,
    pub pods: Vec<Placeholder>,
    /// So many of those, the first, stand for a node and not for a pod.
    pub anchors: usize,
    pub priority_class: Option<Value>,
    /// Whether only a cordon can keep them off the old pools, as no label tells the targets
    /// from the nodes to empty.
    pub needs_cordon_first: bool,
    pub refusal: Option<Finding>,
}

/// The name of an operation's PriorityClass.
pub fn priority_class_name(id: &str) -> String {
    format!("poolwright-placeholder-{id}")
}

/// The warning for placeholders that could not be created.
pub(super) fn refused(reason: &str) -> Finding {
    let message = format!(
        "the new nodes are not reserved, so only the canary shows whether they come: {reason}"
    );
    Finding::warning(codes::RESERVE_REFUSED, message)
        .with_help("allow pods to be created and deleted, with no quota, in the namespace of the kubeconfig's context, in default or in kube-system")
}

impl Placeholders {
    pub fn plan(snapshot: &Snapshot, work: &RunWork, batch: &Batch) -> Self {
        let rights = &work.placeholder_rights;
        let namespace = match rights.namespace(snapshot) {
            _ if batch.answer.placeholders == 0 => return Self::default(),
            Ok(namespace) => namespace,
            Err(reason) => return Self { refusal: Some(refused(reason)), ..Self::default() },
        };
        let operation = &work.operation;
        let shaper = Shaper { snapshot, work, pool_labels: pool_labels(snapshot, work) };
        // Names differ from batch to batch, as earlier placeholders may still be there.
        let first_node = batch.answer.nodes.first().map_or("", |node| &node.name);
        let salt = fingerprint(&format!("{}{first_node}", operation.time_ms())) % 0x100_0000;
        let prefix = format!("poolwright-{}-{salt:x}", operation.id());
        let mut groups = BTreeMap::new();
        let anchors = batch.anchors.iter().enumerate().filter_map(|(at, anchor)| {
            let name = format!("{prefix}-node-{at}");
            let mut pod = shaper.anchor(anchor, &format!("{prefix}-nodes"))?;
            pod["metadata"]["name"] = name.as_str().into();
            pod["metadata"]["namespace"] = namespace.into();
            Some(Placeholder {
                for_uid: name.as_str().into(),
                name,
                for_workload: format!("Pool {}", anchor.pool),
                pod,
            })
        });
        let mut pods: Vec<_> = anchors.collect();
        let anchors = pods.len();
        let reserved = || {
            batch
                .expectations
                .iter()
                .filter(|expected| expected.is_on_target && expected.is_reservable)
        };
        let replacements =
            snapshot.replacements(reserved().map(|expected| &snapshot.pods[expected.pod]));
        for (expected, replacement) in reserved().zip(&replacements) {
            let pod = replacement.as_ref().unwrap_or(&snapshot.pods[expected.pod]);
            let next_group = groups.len();
            let group = *groups.entry(pod.owner()).or_insert(next_group);
            let name = format!("{prefix}-{}", pods.len());
            let mut manifest = shaper.manifest(pod, expected, &format!("{prefix}-{group}"));
            manifest["metadata"]["name"] = name.as_str().into();
            manifest["metadata"]["namespace"] = namespace.into();
            pods.push(Placeholder {
                name,
                for_uid: pod.metadata.uid.clone(),
                for_workload: snapshot.owner_of(pod).to_string(),
                pod: manifest,
            });
        }
        Self {
            namespace: namespace.into(),
            pods,
            anchors,
            priority_class: rights.priority_class.then(|| priority_class(snapshot, operation.id())),
            needs_cordon_first: shaper.pool_labels.is_empty()
                || batch.answer.nodes.iter().any(|node| work.targets.contains(&node.pool)),
            refusal: None,
        }
    }
}

fn priority_class(snapshot: &Snapshot, id: &str) -> Value {
    // The autoscaler adds no node for a pod below its cutoff.
    let cutoff = snapshot.autoscaler.expendable_below();
    json!({
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": { "name": priority_class_name(id), "labels": { PLACEHOLDER_LABEL: id } },
        "value": cutoff.max(PRIORITY),
        "preemptionPolicy": "Never",
        "description": "For poolwright's placeholder pods, which give way to real ones.",
    })
}

/// The targets that each label may name. Empty if one of them has no label.
fn pool_labels<'a>(snapshot: &'a Snapshot, work: &'a RunWork) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut labels: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for target in &work.targets {
        let mut keys = snapshot.keys_of_pool(target);
        if !snapshot.has_nodes_in(target) && snapshot.node_pool(target).is_none() {
            let shape = work.shapes.iter().find(|shape| shape.name() == target);
            keys.extend(shape.and_then(|shape| shape.pool_key()));
        }
        if keys.is_empty() || !keys.iter().all(|key| is_label(key)) {
            return BTreeMap::new();
        }
        for key in keys {
            labels.entry(key).or_default().push(target);
        }
    }
    labels
}

/// Shapes a placeholder like a pod.
struct Shaper<'a> {
    snapshot: &'a Snapshot,
    work: &'a RunWork,
    pool_labels: BTreeMap<&'a str, Vec<&'a str>>,
}

impl Shaper<'_> {
    fn manifest(&self, pod: &Pod, expected: &Expectation, group: &str) -> Value {
        let mut manifest = self.bare(json!(pod.spec.effective_requests()), group);
        self.select_nodes(&mut manifest["spec"], pod, expected);
        keep_apart(&mut manifest["spec"], pod, group);
        manifest
    }

    /// One that takes next to no room, and shares its node with no other of its group.
    fn anchor(&self, anchor: &Anchor, group: &str) -> Option<Value> {
        let (key, _) = self
            .pool_labels
            .iter()
            .filter(|(_, pools)| pools.contains(&&*anchor.pool))
            .find(|(key, _)| anchor.keys.iter().any(|it| it == **key))?;
        let mut manifest = self.bare(json!({ "cpu": "1m", "memory": "16Mi" }), group);
        let spec = &mut manifest["spec"];
        spec["tolerations"] = anchor.tolerations.clone();
        spec["nodeSelector"] = anchor.node_selector.clone();
        spec["nodeSelector"][key] = anchor.pool.as_str().into();
        let apart = json!({ "labelSelector": { "matchLabels": { GROUP_LABEL: group } }, "topologyKey": HOSTNAME });
        spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            json!([apart]);
        Some(manifest)
    }

    fn bare(&self, requests: Value, group: &str) -> Value {
        let operation = &self.work.operation;
        let lifetime = self
            .work
            .limits
            .timeout
            .map(|timeout| (timeout + OUTLIVE_DEADLINE_BY).as_secs().min(i32::MAX as u64));
        let mut manifest = operation.with_record(json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "labels": { PLACEHOLDER_LABEL: operation.id(), GROUP_LABEL: group, "sidecar.istio.io/inject": "false" },
            },
            "spec": {
                "containers": [container(requests)],
                "activeDeadlineSeconds": lifetime,
                "terminationGracePeriodSeconds": 0,
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "securityContext": { "runAsNonRoot": true, "runAsUser": 65535, "seccompProfile": { "type": "RuntimeDefault" } },
            },
        }));
        let annotations = &mut manifest["metadata"]["annotations"];
        annotations[SAFE_TO_EVICT] = "false".into();
        annotations[DO_NOT_DISRUPT] = "true".into();
        annotations["linkerd.io/inject"] = "disabled".into();
        manifest
    }

    /// The nodes that the pod itself may use, narrowed to the targets and, if it matters, to a zone.
    fn select_nodes(&self, spec: &mut Value, pod: &Pod, expected: &Expectation) {
        let mut tolerations = pod.spec.tolerations.to_vec();
        if self.pool_labels.is_empty() {
            tolerations.retain(|toleration| !tolerates_cordon(std::slice::from_ref(toleration)));
        }
        let node = self.snapshot.node(&pod.node_name);
        let is_on_demand = node.is_some_and(|node| is_on_demand(pod, node, self.work.consent()));
        let may_use_spot =
            (!is_on_demand).then(|| json!({ "key": KEEP_OUT, "operator": "Exists" }));
        spec["tolerations"] = tolerations.iter().map(|it| json!(it)).chain(may_use_spot).collect();
        spec["nodeSelector"] = json!(pod.spec.node_selector);
        if let Some(zone) = expected.zone.as_deref().filter(|_| self.is_bound_to_zone(pod)) {
            spec["nodeSelector"][ZONE] = zone.into();
        }
        let own_terms =
            pod.spec.affinity.node_affinity.required.as_ref().map(|it| &it.node_selector_terms);
        let mut terms: Vec<Value> =
            own_terms.into_iter().flatten().map(|term| json!(term)).collect();
        match Vec::from_iter(&self.pool_labels)[..] {
            [] if is_on_demand && self.work.targets.is_empty() => {
                terms.resize(terms.len().max(1), json!({}));
                for (key, value) in SPOT_LABELS {
                    let test = json!({ "key": key, "operator": "NotIn", "values": [value] });
                    terms = terms.iter().map(|term| with_expression(term, &test)).collect();
                }
            }
            [] => {}
            [(key, pools)] if pools.len() == 1 => spec["nodeSelector"][key] = pools[0].into(),
            ref labels => {
                if terms.is_empty() {
                    terms.push(json!({}));
                }
                let pool_tests: Vec<_> = labels
                    .iter()
                    .map(|(key, pools)| json!({ "key": key, "operator": "In", "values": pools }))
                    .collect();
                terms = terms
                    .iter()
                    .flat_map(|term| pool_tests.iter().map(|test| with_expression(term, test)))
                    .collect();
            }
        }
        if !terms.is_empty() {
            spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!({ "nodeSelectorTerms": terms });
        }
    }

    fn is_bound_to_zone(&self, pod: &Pod) -> bool {
        minds_zones_of_others(&pod.spec) || PodVolumes::of(self.snapshot, pod).is_zonal()
    }
}

fn with_expression(term: &Value, expression: &Value) -> Value {
    let mut expressions = term["matchExpressions"].as_array().cloned().unwrap_or_default();
    expressions.push(expression.clone());
    let mut term = term.clone();
    term["matchExpressions"] = expressions.into();
    term
}

/// One container that has these requests, and that the `restricted` standard allows.
fn container(requests: Value) -> Value {
    // Devices and huge pages need a limit, and so does any resource under some quotas.
    json!({
        "name": "pause",
        "image": IMAGE,
        "resources": { "requests": requests, "limits": requests },
        "securityContext": { "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } },
    })
}

/// Keeps the placeholders of one workload on separate nodes, as far as its replicas must be.
fn keep_apart(spec: &mut Value, pod: &Pod, group: &str) {
    let siblings = json!({ "matchLabels": { GROUP_LABEL: group } });
    let is_about_replicas =
        |selector: &Option<Selector>| selector.as_ref().is_some_and(|it| it.matches(pod.labels()));
    let by_node: Vec<_> = pod
        .spec
        .affinity
        .pod_anti_affinity
        .required
        .iter()
        .filter(|term| term.topology_key == HOSTNAME)
        .collect();
    let mut terms: Vec<_> = by_node.iter().map(|term| from_another_namespace(term, pod)).collect();
    // The `restricted` standard forbids host ports, so anti-affinity has their effect instead.
    if by_node.iter().any(|term| is_about_replicas(&term.label_selector))
        || !host_ports::of(&pod.spec).is_empty()
    {
        terms.push(json!({ "labelSelector": siblings, "topologyKey": HOSTNAME }));
    }
    if !terms.is_empty() {
        spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            terms.into();
    }
    let spread = hard_constraints(&pod.spec)
        .find(|it| it.topology_key == HOSTNAME && is_about_replicas(&it.label_selector));
    if let Some(constraint) = spread {
        spec["topologySpreadConstraints"] = json!([{
            "maxSkew": constraint.max_skew,
            "topologyKey": HOSTNAME,
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": siblings,
            "nodeTaintsPolicy": "Honor",
        }]);
    }
}

/// A pod's anti-affinity term, for a placeholder that need not be in the pod's namespace.
fn from_another_namespace(term: &PodAffinityTerm, pod: &Pod) -> Value {
    let mut term = PodAffinityTerm {
        match_label_keys: Box::default(),
        mismatch_label_keys: Box::default(),
        ..term.clone()
    };
    if term.namespaces.is_empty() && term.namespace_selector.is_none() {
        term.namespaces = [pod.metadata.namespace.clone()].into();
    }
    json!(term)
}
