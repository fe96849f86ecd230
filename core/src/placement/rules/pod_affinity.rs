//! Required affinity and anti-affinity between pods.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    counts::{DomainCounts, GroupIds},
    pod_query,
};
use crate::{Snapshot, node_template::HOSTNAME, placement::rule::*, snapshot::Node};

pub(crate) static TOO_NEAR: Reason = Reason {
    name: "pod-anti-affinity",
    wording: "node(s) didn't match pod anti-affinity rules",
    remedy: "give the target another $1, or make the anti-affinity preferred",
    blame: "the pod affinity rules",
    relief: "make the affinity or anti-affinity preferred",
    yields_to_preemption: true,
    is_shared: |_, key, varies| !varies(key),
};
static UNWELCOME: Reason = Reason {
    name: "existing-anti-affinity",
    wording: "node(s) didn't satisfy existing pods anti-affinity rules",
    ..TOO_NEAR
};
pub(crate) static TOO_FAR: Reason = Reason {
    name: "pod-affinity",
    wording: "node(s) didn't match pod affinity rules",
    remedy: "move the pods that it must be near as well, or make the affinity preferred",
    yields_to_preemption: false,
    ..TOO_NEAR
};

/// With fewer exceptions than this, a search soon meets a node that a pod may share.
const MANY_EXCEPTIONS: usize = 8;
/// So it does with fewer replicas than this, or fewer than half as many as there are nodes.
const MANY_REPLICAS: usize = 64;

#[derive(Default)]
pub(crate) struct PodAffinity<'a> {
    groups: Vec<Group<'a>>,
    /// The groups that have `vacant_nodes`.
    with_vacancies: Vec<usize>,
    /// For each pod: the groups that it must be near, those that it must avoid, and its own.
    seeks: Vec<Vec<usize>>,
    avoids: Vec<Vec<AntiAffinity>>,
    counted_in: Vec<Vec<usize>>,
}

/// The counts behind one distinct term.
#[derive(Default)]
struct Group<'a> {
    /// The node label whose values are the domains.
    key: &'a str,
    /// The pods that the term matches.
    matching: DomainCounts,
    /// The pods that have it as an anti-affinity term.
    anti_affine: DomainCounts,
    /// Whether some pod has it as an affinity term.
    is_sought: bool,
    /// The wider group, if this one is an exception to an anti-affinity term.
    exception_to: Option<usize>,
    /// The pods that have that term with this exception.
    excepting: DomainCounts,
    /// For a term between hosts that has many exceptions or pods: the nodes with no matching pod.
    vacant_nodes: Option<BTreeSet<NodeId>>,
    /// For each of those exceptions: the nodes with a matching pod.
    occupied_nodes: Option<BTreeSet<NodeId>>,
}

/// Tenants are kept apart by terms such as "any tenant but mine", and each pod matches all the
/// others' terms. So a `NotIn` is counted apart, as an exception, and the rest of the term is shared.
#[derive(Clone, Copy)]
struct AntiAffinity {
    group: usize,
    exception: Option<usize>,
}

impl<'a> Rule<'a> for PodAffinity<'a> {
    const SCOPE: Scope = Scope::Cluster;

    fn prepare(&mut self, snapshot: &'a Snapshot, pods: &[PodProfile<'a>]) {
        let mut ids = GroupIds::default();
        for &PodProfile { pod, .. } in pods {
            // Only a pod that matches all the affinity terms at once counts for any of them.
            let terms = &pod.spec.affinity.pod_affinity.required;
            let queries = || terms.iter().map(|it| pod_query::of_affinity_term(pod, it)).collect();
            self.seeks.push(terms.iter().map(|it| ids.id(queries(), &*it.topology_key)).collect());
            let avoided = pod.spec.affinity.pod_anti_affinity.required.iter().map(|term| {
                let mut query = pod_query::of_affinity_term(pod, term);
                let mut id = |query| ids.id(vec![query], &*term.topology_key);
                AntiAffinity { exception: query.take_exception().map(&mut id), group: id(query) }
            });
            self.avoids.push(avoided.collect());
        }
        let (keys, counted_in) = ids.finish(snapshot, pods);
        self.groups = keys.into_iter().map(|key| Group { key, ..Group::default() }).collect();
        self.counted_in = counted_in;
        self.seeks.iter().flatten().for_each(|&id| self.groups[id].is_sought = true);
        for &AntiAffinity { group, exception } in self.avoids.iter().flatten() {
            exception.inspect(|&id| self.groups[id].exception_to = Some(group));
        }
        self.track_tenants();
        self.track_crowds(pods, snapshot.nodes.len());
    }

    fn singles_out(&self, &PodProfile { id, .. }: &PodProfile<'a>) -> bool {
        self.seeks[id].len() + self.avoids[id].len() + self.counted_in[id].len() > 0
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        let (seeks, counted_in) = (&self.seeks[pod.id], &self.counted_in[pod.id]);
        let domain = |group: &Group<'_>| site.node.label(group.key);
        // The first of a group of pods that seek one another may go anywhere.
        let is_first = || {
            seeks.iter().all(|id| self.groups[*id].matching.len() == 0 && counted_in.contains(id))
        };
        for group in seeks.iter().map(|&id| &self.groups[id]) {
            if !domain(group).is_some_and(|it| group.matching.get(it) > 0 || is_first()) {
                return Err(TOO_FAR.about(group.key));
            }
        }
        for term in &self.avoids[pod.id] {
            let group = &self.groups[term.group];
            let excepted = |it| term.exception.map_or(0, |id| self.groups[id].matching.get(it));
            if domain(group).is_some_and(|it| group.matching.get(it) > excepted(it)) {
                return Err(TOO_NEAR.about(group.key));
            }
        }
        let own_groups = || counted_in.iter().map(|&id| (id, &self.groups[id]));
        for (id, group) in own_groups().filter(|(_, group)| group.anti_affine.len() > 0) {
            let exceptions = || own_groups().filter(|(_, other)| other.exception_to == Some(id));
            let excepting = |it| exceptions().map(|(_, other)| other.excepting.get(it)).sum();
            if domain(group).is_some_and(|it| group.anti_affine.get(it) > excepting(it)) {
                return Err(UNWELCOME.about(group.key));
            }
        }
        Ok(())
    }

    fn update_node(&mut self, id: NodeId, _: &Node, _: Presence) {
        for &group in &self.with_vacancies {
            self.groups[group].vacant_nodes.get_or_insert_default().insert(id);
        }
    }

    fn count(&mut self, &Binding { profile, id, node, .. }: &Binding<'_, 'a>, change: i32) {
        for &group in &self.counted_in[profile.id] {
            let Group { key, matching, vacant_nodes, occupied_nodes, .. } = &mut self.groups[group];
            let domain = node.label(key);
            matching.add(domain, change);
            for (nodes, wanted) in [(vacant_nodes, false), (occupied_nodes, true)] {
                let Some(nodes) = nodes else { continue };
                if domain.is_some_and(|domain| matching.get(domain) > 0) == wanted {
                    nodes.insert(id);
                } else {
                    nodes.remove(&id);
                }
            }
        }
        for &AntiAffinity { group, exception } in &self.avoids[profile.id] {
            let domain = node.label(self.groups[group].key);
            self.groups[group].anti_affine.add(domain, change);
            exception.inspect(|&id| self.groups[id].excepting.add(domain, change));
        }
    }
}

impl PodAffinity<'_> {
    /// Has the nodes noted on which tenants that keep apart may go.
    fn track_tenants(&mut self) {
        let mut exceptions: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (id, group) in self.groups.iter().enumerate().filter(|(_, it)| it.key == HOSTNAME) {
            group.exception_to.inspect(|&wider| exceptions.entry(wider).or_default().push(id));
        }
        for (wider, ids) in exceptions.into_iter().filter(|(_, ids)| ids.len() >= MANY_EXCEPTIONS) {
            self.groups[wider].vacant_nodes = Some(BTreeSet::new());
            self.with_vacancies.push(wider);
            ids.into_iter().for_each(|id| self.groups[id].occupied_nodes = Some(BTreeSet::new()));
        }
    }

    /// The same for the replicas that keep apart and are on most nodes.
    fn track_crowds(&mut self, pods: &[PodProfile<'_>], nodes: usize) {
        let mut sizes: FxHashMap<usize, usize> = FxHashMap::default();
        for pod in pods {
            self.exclusive_group(pod.id)
                .inspect(|&id| *sizes.entry(id).or_default() += pod.replicas);
        }
        for (id, _) in sizes.into_iter().filter(|(_, size)| *size >= MANY_REPLICAS.max(nodes / 2)) {
            if self.groups[id].vacant_nodes.replace(BTreeSet::new()).is_none() {
                self.with_vacancies.push(id);
            }
        }
    }

    /// For a pod that most nodes refuse: those of its own tenant, and the vacant ones.
    pub fn open_nodes(&self, profile: usize) -> Option<[&BTreeSet<NodeId>; 2]> {
        static NONE: BTreeSet<NodeId> = BTreeSet::new();
        self.avoids[profile].iter().find_map(|term| {
            let own =
                term.exception.map_or(Some(&NONE), |id| self.groups[id].occupied_nodes.as_ref());
            Some([own?, self.groups[term.group].vacant_nodes.as_ref()?])
        })
    }

    /// Whether the pod must be near other pods, or others must be near it.
    pub fn binds(&self, profile: usize) -> bool {
        !self.seeks[profile].is_empty()
            || self.counted_in[profile].iter().any(|&id| self.groups[id].is_sought)
    }

    /// A number that the pod shares with the pods that can never be on one node with it or each other.
    pub fn exclusive_group(&self, profile: usize) -> Option<usize> {
        let terms = self.avoids[profile].iter().filter(|term| term.exception.is_none());
        let is_own = |id: &usize| self.counted_in[profile].contains(id);
        terms.map(|term| term.group).find(|id| is_own(id) && self.groups[*id].key == HOSTNAME)
    }
}
