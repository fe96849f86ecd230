//! The DaemonSet and static pods that a new node starts with.

use std::{borrow::Cow, collections::BTreeMap};

use super::{
    presence::{NodeId, PodId, Presence},
    profile::Amounts,
    rules::{node_affinity::NodeRequirements, taints},
    simulation::Simulation,
};
use crate::{
    Snapshot,
    node_template::{NodeTemplate, Origin},
    snapshot::{Kind, Node, Pod, PodSpec},
};

pub(crate) struct Daemons<'a> {
    /// By namespace and name.
    sets: BTreeMap<(&'a str, &'a str), DaemonSet<'a>>,
    /// The static pods of one worker, such as GKE's kube-proxy, and what they take.
    static_pods: Vec<PodId>,
    static_requests: Amounts,
}

struct DaemonSet<'a> {
    /// What chooses its nodes.
    spec: Cow<'a, PodSpec>,
    /// Whether that is its own template, and not worked out from a pod.
    has_template: bool,
    /// One of its pods, which shows what admission adds.
    sample: Option<PodId>,
    requests: Amounts,
}

impl<'a> Daemons<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let requests = |spec: &PodSpec| Amounts::of_pod(&spec.effective_requests());
        let mut sets = BTreeMap::new();
        for workload in snapshot.workloads(Kind::DaemonSet) {
            let spec = &*workload.spec.template.spec;
            if !spec.containers.is_empty() {
                let set = DaemonSet {
                    spec: Cow::Borrowed(spec),
                    has_template: true,
                    sample: None,
                    requests: requests(spec),
                };
                sets.insert(workload.metadata.key(), set);
            }
        }
        let mut daemons =
            Self { sets, static_pods: Vec::new(), static_requests: Amounts::default() };
        let worker = snapshot.nodes.iter().find(|node| node.unscaled_role().is_none());
        for (id, pod) in snapshot.pods.iter().enumerate().filter(|(_, pod)| pod.is_live()) {
            if pod.is_daemon() {
                let set = daemons.sets.entry(set_of(pod)).or_insert_with(|| DaemonSet {
                    spec: Cow::Owned(unpinned(&pod.spec)),
                    has_template: false,
                    sample: None,
                    requests: Amounts::default(),
                });
                if set.sample.is_none() {
                    (set.sample, set.requests) = (Some(id), requests(&pod.spec));
                }
            } else if pod.is_mirror() && worker.is_some_and(|node| pod.node_name == node.name()) {
                daemons.static_pods.push(id);
                daemons.static_requests.add(&requests(&pod.spec), 1);
            }
        }
        daemons
    }

    /// What chooses the nodes of each DaemonSet.
    pub fn specs(&self) -> impl Iterator<Item = &PodSpec> {
        self.sets.values().map(|set| &*set.spec)
    }

    /// Whether the DaemonSet of this pod would put one on the node.
    pub fn runs_on(&self, pod: &Pod, node: &Node) -> bool {
        self.sets.get(&set_of(pod)).is_some_and(|set| set.runs_on(node))
    }

    /// The same for a node of which some labels may be unknown.
    pub fn may_run_on(&self, pod: &Pod, template: &NodeTemplate) -> bool {
        let node = &template.node;
        let may_pass = |key: &str, test: &dyn Fn(Option<&str>) -> bool| {
            !template.knows_label(key) || test(node.label(key))
        };
        self.sets.get(&set_of(pod)).is_some_and(|set| {
            NodeRequirements::of(&set.spec).could_accept_if(&may_pass)
                && taints::untolerated(&set.spec.tolerations, node).is_none()
        })
    }

    /// What an estimated node has left for other pods.
    pub fn room_on(&self, node: &Node) -> Amounts {
        let mut room = Amounts::of(&node.status.allocatable);
        room.add(&self.static_requests, -1);
        for set in self.sets.values().filter(|set| set.runs_on(node)) {
            room.add(&set.requests, -1);
        }
        room
    }

    /// Adds such a node with its daemons, as absent from the cluster so far.
    pub fn add_node(&self, simulation: &mut Simulation<'_>, template: &NodeTemplate) -> NodeId {
        let node = template.instance(simulation.node_count());
        let mut sets: Vec<_> = self.sets.iter().filter(|(_, set)| set.runs_on(&node)).collect();
        let mut pods = self.static_pods.clone();
        if let Origin::Node(model) = template.origin {
            let is_on_every_node =
                |pod: &Pod| (pod.is_daemon() || pod.is_mirror()) && !pod.is_terminating();
            pods = simulation
                .pods_on(model)
                .iter()
                .copied()
                .filter(|&id| is_on_every_node(simulation.pod(id)))
                .collect();
            sets.retain(|(key, set)| {
                set.has_template && !pods.iter().any(|&id| set_of(simulation.pod(id)) == **key)
            });
        }

        let node_id = simulation.add_node(Cow::Owned(node), Presence::Absent);
        for (_, set) in sets {
            match set.sample {
                Some(pod) => pods.push(pod),
                None => simulation.reserve(node_id, &set.requests),
            }
        }
        for pod in pods {
            simulation.bind(pod, node_id);
        }
        node_id
    }
}

impl DaemonSet<'_> {
    fn runs_on(&self, node: &Node) -> bool {
        NodeRequirements::of(&self.spec).accepts(node)
            && taints::untolerated(&self.spec.tolerations, node).is_none()
    }
}

fn set_of(pod: &Pod) -> (&str, &str) {
    let owner = pod.owner();
    (owner.namespace, owner.name)
}

/// A DaemonSet's controller ties each pod to its node by `matchFields`.
fn unpinned(spec: &PodSpec) -> PodSpec {
    let mut spec = spec.clone();
    let required = &mut spec.affinity.node_affinity.required;
    for term in required.iter_mut().flat_map(|it| &mut it.node_selector_terms) {
        term.match_fields = Box::default();
    }
    required
        .take_if(|it| it.node_selector_terms.iter().any(|term| term.match_expressions.is_empty()));
    spec
}
