//! Running counts of pods by topology domain, for the rules that look at other pods.
//!
//! Each distinct affinity term or spread constraint in the cluster has one group of counts, which
//! is updated as pods are bound and unbound. Checking a node is then a look-up, however many pods
//! there are.

use std::collections::BTreeSet;

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::pod_query::{self, Eligibility, PodQuery};
use crate::{
    Snapshot,
    node_template::HOSTNAME,
    placement::{
        presence::{NodeId, Presence},
        selector_index::SelectorIndex,
    },
    snapshot::{Node, Pod},
};

/// A count for each domain that has any.
#[derive(Debug, Default)]
pub(crate) struct DomainCounts(FxHashMap<Str, u32>);

impl DomainCounts {
    pub fn get(&self, domain: &str) -> u32 {
        self.0.get(domain).copied().unwrap_or_default()
    }

    pub fn has(&self, domain: &str) -> bool {
        self.0.contains_key(domain)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn least(&self) -> u32 {
        self.0.values().copied().min().unwrap_or_default()
    }

    fn add(&mut self, domain: Option<&str>, change: i32) {
        let Some(domain) = domain else { return };
        match self.get(domain).saturating_add_signed(change) {
            0 => self.0.remove(domain),
            count => self.0.insert(domain.into(), count),
        };
    }
}

/// The counts behind one affinity term or spread constraint.
#[derive(Debug)]
pub(crate) struct TopologyGroup<'a> {
    /// The node label whose values are the domains.
    pub key: &'a str,
    /// The pods that the term or constraint matches.
    pub matching: DomainCounts,
    /// The pods that have it as an anti-affinity term.
    pub anti_affine: DomainCounts,
    /// Whether some pod has it as an affinity term.
    pub is_sought: bool,
    /// The wider group, if this one is an exception to an anti-affinity term.
    pub exception_to: Option<usize>,
    /// The pods that have that term with this exception.
    pub excepting: DomainCounts,
    /// For a term between hosts that has many exceptions: the nodes with no matching pod.
    pub vacant_nodes: Option<BTreeSet<NodeId>>,
    /// For each of those exceptions: the nodes with a matching pod.
    pub occupied_nodes: Option<BTreeSet<NodeId>>,
    /// For a spread constraint, which of [`Topology::spread_nodes`] its pods count on.
    spread_nodes: Option<usize>,
}

/// The nodes over which pods spread, and how many of them each domain has.
#[derive(Debug)]
struct SpreadNodes<'a> {
    eligibility: Eligibility<'a>,
    is_eligible: Vec<bool>,
    domains: DomainCounts,
}

/// An anti-affinity term.
///
/// Tenants are kept apart by terms such as "any tenant but mine", and each pod matches all the
/// others' terms. So a `NotIn` is counted apart, as an exception, and the rest of the term is shared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AntiAffinity {
    pub group: usize,
    pub exception: Option<usize>,
}

/// With fewer exceptions than this, a search soon meets a node that a pod may share.
const MANY_EXCEPTIONS: usize = 8;

/// The ids of the topology groups that bear on a pod.
#[derive(Debug, Default)]
pub(crate) struct TopologyLinks {
    pub affinity: Vec<usize>,
    pub anti_affinity: Vec<AntiAffinity>,
    pub spread: Vec<usize>,
    /// The groups whose selectors match the pod.
    pub counted_in: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Topology<'a> {
    groups: Vec<TopologyGroup<'a>>,
    spread_nodes: Vec<SpreadNodes<'a>>,
    /// The groups that have `vacant_nodes`.
    with_vacancies: Vec<usize>,
}

/// Makes one group for each distinct term or constraint.
#[derive(Default)]
struct TopologyBuilder<'a> {
    topology: Topology<'a>,
    /// For each group, the queries that a pod must all match to count in it.
    queries: Vec<Vec<PodQuery<'a>>>,
    group_ids: FxHashMap<(Vec<PodQuery<'a>>, &'a str, Option<usize>), usize>,
    spread_node_ids: FxHashMap<Eligibility<'a>, usize>,
}

impl<'a> TopologyBuilder<'a> {
    fn add_terms_of(&mut self, pod: &'a Pod) -> TopologyLinks {
        let mut links = TopologyLinks::default();
        // Only a pod that matches all the affinity terms at once counts for any of them.
        let terms = &pod.spec.affinity.pod_affinity.required;
        for term in terms {
            let queries = terms.iter().map(|term| pod_query::of_affinity_term(pod, term)).collect();
            let group = self.group_id(queries, &term.topology_key, None);
            self.topology.groups[group].is_sought = true;
            links.affinity.push(group);
        }
        for term in &pod.spec.affinity.pod_anti_affinity.required {
            let mut query = pod_query::of_affinity_term(pod, term);
            let exception = query
                .take_exception()
                .map(|query| self.group_id(vec![query], &term.topology_key, None));
            let group = self.group_id(vec![query], &term.topology_key, None);
            if let Some(exception) = exception {
                self.topology.groups[exception].exception_to = Some(group);
            }
            links.anti_affinity.push(AntiAffinity { group, exception });
        }
        for constraint in pod_query::hard_constraints(&pod.spec) {
            let nodes = self.spread_nodes_id(Eligibility::of(&pod.spec, constraint));
            let queries = vec![pod_query::of_spread_constraint(pod, constraint)];
            links.spread.push(self.group_id(queries, &constraint.topology_key, Some(nodes)));
        }
        links
    }

    fn group_id(
        &mut self,
        queries: Vec<PodQuery<'a>>,
        key: &'a str,
        spread_nodes: Option<usize>,
    ) -> usize {
        let entry = self.group_ids.entry((queries, key, spread_nodes));
        *entry.or_insert_with_key(|(queries, ..)| {
            self.topology.groups.push(TopologyGroup {
                key,
                matching: DomainCounts::default(),
                anti_affine: DomainCounts::default(),
                is_sought: false,
                exception_to: None,
                excepting: DomainCounts::default(),
                vacant_nodes: None,
                occupied_nodes: None,
                spread_nodes,
            });
            self.queries.push(queries.clone());
            self.queries.len() - 1
        })
    }

    fn spread_nodes_id(&mut self, eligibility: Eligibility<'a>) -> usize {
        *self.spread_node_ids.entry(eligibility.clone()).or_insert_with(|| {
            let all = &mut self.topology.spread_nodes;
            all.push(SpreadNodes {
                eligibility,
                is_eligible: Vec::new(),
                domains: DomainCounts::default(),
            });
            all.len() - 1
        })
    }

    /// Has the nodes noted on which tenants that keep apart may go.
    fn track_tenants(&mut self) {
        let Topology { groups, with_vacancies, .. } = &mut self.topology;
        let mut exceptions: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (id, group) in groups.iter().enumerate().filter(|(_, group)| group.key == HOSTNAME) {
            if let Some(wider) = group.exception_to {
                exceptions.entry(wider).or_default().push(id);
            }
        }
        for (wider, ids) in exceptions.into_iter().filter(|(_, ids)| ids.len() >= MANY_EXCEPTIONS) {
            groups[wider].vacant_nodes = Some(BTreeSet::new());
            with_vacancies.push(wider);
            for id in ids {
                groups[id].occupied_nodes = Some(BTreeSet::new());
            }
        }
    }

    fn index(&self) -> SelectorIndex {
        let mut index = SelectorIndex::default();
        for (id, queries) in self.queries.iter().enumerate() {
            let Some(query) = queries.first() else { continue };
            let Some(selector) = &query.selector else { continue };
            let only_namespace = match (&query.namespaces[..], query.namespace_selector) {
                ([namespace], None) => Some(*namespace),
                _ => None,
            };
            index.insert(id, only_namespace, selector);
        }
        index
    }
}

impl<'a> Topology<'a> {
    /// Empty counts for pods like these, and each pod's links to them.
    pub fn new(snapshot: &Snapshot, pods: &[&'a Pod]) -> (Self, Vec<TopologyLinks>) {
        let mut builder = TopologyBuilder::default();
        let mut all_links: Vec<_> = pods.iter().map(|pod| builder.add_terms_of(pod)).collect();
        builder.track_tenants();
        let index = builder.index();
        for (pod, links) in pods.iter().zip(&mut all_links) {
            links.counted_in = index.candidates(&pod.metadata);
            links
                .counted_in
                .retain(|&id| builder.queries[id].iter().all(|query| query.matches(snapshot, pod)));
        }
        (builder.topology, all_links)
    }

    pub fn group(&self, id: usize) -> &TopologyGroup<'a> {
        &self.groups[id]
    }

    /// How many domains a spread constraint's group has, empty ones included.
    pub fn domain_count(&self, id: usize) -> usize {
        self.groups[id].spread_nodes.map_or(0, |nodes| self.spread_nodes[nodes].domains.len())
    }

    /// Records a node, or a change in its presence. No pod may be counted on it at the time.
    pub fn update_node(&mut self, id: NodeId, node: &Node, presence: Presence) {
        for &group in &self.with_vacancies {
            self.groups[group].vacant_nodes.get_or_insert_default().insert(id);
        }

        for SpreadNodes { eligibility, is_eligible, domains } in &mut self.spread_nodes {
            is_eligible.resize(is_eligible.len().max(id + 1), false);
            let was_eligible = is_eligible[id];
            is_eligible[id] = eligibility.includes(node, presence);
            if is_eligible[id] != was_eligible {
                domains.add(node.label(eligibility.key), if was_eligible { -1 } else { 1 });
            }
        }
    }

    /// Counts a pod in (1) or out (-1).
    pub fn count(
        &mut self,
        pod: &Pod,
        links: &TopologyLinks,
        node_id: NodeId,
        node: &Node,
        change: i32,
    ) {
        for &id in &links.counted_in {
            let group = &mut self.groups[id];
            let counts_here = match group.spread_nodes {
                Some(nodes) => {
                    self.spread_nodes[nodes].is_eligible[node_id] && !pod.is_terminating()
                }
                None => true,
            };
            if counts_here {
                group.count(node_id, node, change);
            }
        }
        for &AntiAffinity { group, exception } in &links.anti_affinity {
            let domain = node.label(self.groups[group].key);
            self.groups[group].anti_affine.add(domain, change);
            if let Some(exception) = exception {
                self.groups[exception].excepting.add(domain, change);
            }
        }
    }
}

impl TopologyGroup<'_> {
    fn count(&mut self, node_id: NodeId, node: &Node, change: i32) {
        let domain = node.label(self.key);
        self.matching.add(domain, change);
        for (nodes, wanted) in [(&mut self.vacant_nodes, false), (&mut self.occupied_nodes, true)] {
            let Some(nodes) = nodes else { continue };
            if domain.is_some_and(|domain| self.matching.has(domain)) == wanted {
                nodes.insert(node_id);
            } else {
                nodes.remove(&node_id);
            }
        }
    }
}

impl TopologyLinks {
    /// Whether no rule between pods concerns the pod.
    pub fn is_empty(&self) -> bool {
        self.affinity.is_empty()
            && self.anti_affinity.is_empty()
            && self.spread.is_empty()
            && self.counted_in.is_empty()
    }
}
