//! Names the DaemonSets that run on the old nodes and would run on no target.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Scheduler;
use crate::{
    Finding, Snapshot, codes,
    placement::forecast::{ForecastRequest, findings::Findings},
    snapshot::{Kind, Owner, Pod},
};

/// The starts of the names of the namespaces where platforms run their own agents.
const PLATFORM_NAMESPACES: [&str; 7] =
    ["kube-system", "kube-flannel", "calico-system", "gke-", "gmp-", "openshift-", "amazon-"];

/// Where the pods of one DaemonSet run.
struct Whereabouts<'a> {
    sample: &'a Pod,
    on_sources: bool,
    on_targets: bool,
    elsewhere: bool,
}

impl<'a> Scheduler<'a> {
    pub fn report_daemons_left(&self, request: &ForecastRequest<'_>, findings: &mut Findings<'a>) {
        let snapshot = self.snapshot;
        // Nothing can be said of a target whose nodes are unknown.
        let is_known = |pool: &String| self.scale_up.target_templates().any(|it| it.pool == *pool);
        let has_nodes =
            |pool: &String| self.targets.iter().any(|it| it.name == *pool && it.sample.is_some());
        if request.targets.is_empty()
            || !request.targets.iter().all(|it| has_nodes(it) || is_known(it))
        {
            return;
        }
        let target_nodes: Vec<_> = snapshot
            .nodes
            .iter()
            .filter(|node| snapshot.is_in_pools(node, request.targets))
            .collect();
        let sources: FxHashSet<_> = request.nodes.iter().map(|node| node.name()).collect();
        let targets: FxHashSet<_> = target_nodes.iter().map(|node| node.name()).collect();
        let mut sets: BTreeMap<Owner<'a>, Whereabouts<'a>> = BTreeMap::new();
        for pod in snapshot.pods.iter().filter(|pod| pod.is_daemon() && pod.is_live()) {
            let Some(node) = pod.node_name() else { continue };
            let none =
                Whereabouts { sample: pod, on_sources: false, on_targets: false, elsewhere: false };
            let set = sets.entry(pod.owner()).or_insert(none);
            set.on_sources |= sources.contains(node);
            set.on_targets |= targets.contains(node);
            set.elsewhere |= !sources.contains(node);
        }
        let daemons = self.scale_up.daemons();
        for (owner, set) in sets.into_iter().filter(|(_, it)| it.on_sources && !it.on_targets) {
            let will_run = target_nodes.iter().any(|node| daemons.runs_on(set.sample, node))
                || self.scale_up.target_templates().any(|it| daemons.may_run_on(set.sample, it));
            if !will_run {
                findings.add(left_behind(snapshot, request, &set).on(owner));
                if !set.elsewhere {
                    findings.extend(
                        snapshot.gap(Kind::Service, "which DaemonSets serve one is not checked"),
                    );
                }
            }
        }
    }
}

fn left_behind(
    snapshot: &Snapshot,
    request: &ForecastRequest<'_>,
    set: &Whereabouts<'_>,
) -> Finding {
    let pod = set.sample;
    let message = "it runs on the old nodes and would run on no target";
    let remedy = "change its node selector, affinity or tolerations to suit the targets";
    // People put their ingress into kube-system too.
    let faces_outside = snapshot
        .services_of(pod)
        .any(|service| matches!(&*service.spec.r#type, "LoadBalancer" | "NodePort"));
    if !faces_outside && PLATFORM_NAMESPACES.iter().any(|it| pod.namespace().starts_with(it)) {
        return Finding::info(codes::DAEMONSET_LEFT, message);
    }
    let ports = pod.spec.containers.iter().flat_map(|container| &container.ports);
    let served = match snapshot.services_of(pod).next() {
        Some(service) => Some(format!("the Service {}", service.metadata.name)),
        None => (pod.spec.host_network || ports.into_iter().any(|port| port.host_port > 0))
            .then(|| "the host's network".into()),
    };
    match served.filter(|_| !set.elsewhere) {
        Some(served) => {
            let message =
                format!("{message}, so it will have no pod to serve {served} once they go");
            request.consent.unless_allowed(
                Finding::error(codes::DAEMONSET_LEFT, message),
                pod,
                remedy,
            )
        }
        None => Finding::warning(codes::DAEMONSET_LEFT, message)
            .with_help(format!("if the pods that move need it, {remedy}")),
    }
}
