//! Running counts of pods by topology domain, for the rules that look at other pods.
//!
//! Each distinct term or constraint in the cluster has one tally, which is kept up as pods come
//! and go. Checking a node is then a look-up, however many pods there are.

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::{
    rules::{
        pod_affinity,
        spread::{
            Eligibility, {self},
        },
    },
    selector_index::SelectorIndex,
    simulation::{HostId, Presence},
};
use crate::{
    Labels, Selector, Snapshot,
    apimachinery::selector::{Operator, Requirement},
    snapshot::{Node, Pod, find},
};

/// The label that the API server gives every namespace.
pub(super) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// A set of pods, by labels and namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Query<'a> {
    /// `None` matches no pod.
    pub selector: Option<Selector>,
    pub namespaces: Vec<&'a str>,
    pub namespace_selector: Option<&'a Selector>,
}

impl Query<'_> {
    /// Folds in `matchLabelKeys` or `mismatchLabelKeys`, unless the API server has done so.
    pub fn narrow(&mut self, pod: &Pod, keys: &[Str], operator: Operator) {
        let Some(Selector { match_expressions: tests, .. }) = &mut self.selector else { return };
        for key in keys {
            let Some(value) = pod.metadata.labels.get(key) else { continue };
            let test = Requirement { key: key.clone(), operator, values: vec![value.into()] };
            if !tests.contains(&test) {
                tests.push(test);
            }
        }
    }

    fn matches(&self, snapshot: &Snapshot, pod: &Pod) -> bool {
        let namespace = pod.metadata.namespace();
        let is_selected = |selector: &Selector| {
            let stored = find(&snapshot.namespaces, "", namespace).map(|n| &n.metadata.labels);
            let labels = stored.into_iter().flat_map(Labels::iter);
            selector.matches(&labels.chain([(NAMESPACE_NAME, namespace)]).collect())
        };
        self.selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels))
            && (self.namespaces.contains(&namespace)
                || self.namespace_selector.is_some_and(is_selected))
    }
}

/// A count for each domain that has any.
#[derive(Debug, Default)]
pub(super) struct Counts(FxHashMap<Str, u32>);

impl Counts {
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

#[derive(Debug)]
pub(super) struct Tally<'a> {
    pub key: &'a str,
    /// The pods that the term or constraint matches.
    pub matching: Counts,
    /// The pods that have it as an anti-affinity term.
    pub repelling: Counts,
    /// For a spread constraint, the nodes on which pods count.
    field: Option<usize>,
}

/// The nodes over which pods spread, and how many of them each domain has.
#[derive(Debug)]
struct Field<'a> {
    eligibility: Eligibility<'a>,
    members: Vec<bool>,
    domains: Counts,
}

/// The tallies that bear on a pod.
#[derive(Debug, Default)]
pub(super) struct Ties {
    pub affinity: Vec<usize>,
    pub anti_affinity: Vec<usize>,
    pub spread: Vec<usize>,
    pub counted_in: Vec<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Census<'a> {
    tallies: Vec<Tally<'a>>,
    fields: Vec<Field<'a>>,
}

impl<'a> Census<'a> {
    /// An empty census for pods like these, and the ties of each.
    pub fn new(snapshot: &Snapshot, pods: &[&'a Pod]) -> (Self, Vec<Ties>) {
        let Self { mut tallies, mut fields } = Self::default();
        let (mut tally_ids, mut field_ids) = (FxHashMap::default(), FxHashMap::default());
        let mut queries_of: Vec<Vec<Query<'a>>> = Vec::new();
        let mut tally = |queries: Vec<Query<'a>>, key: &'a str, field| {
            *tally_ids.entry((queries, key, field)).or_insert_with_key(|(queries, ..)| {
                let (matching, repelling) = Default::default();
                tallies.push(Tally { key, matching, repelling, field });
                queries_of.push(queries.clone());
                tallies.len() - 1
            })
        };
        let mut field = |eligibility: Eligibility<'a>| {
            *field_ids.entry(eligibility.clone()).or_insert_with(|| {
                fields.push(Field { eligibility, members: Vec::new(), domains: Counts::default() });
                fields.len() - 1
            })
        };
        let mut all_ties = Vec::with_capacity(pods.len());
        for &pod in pods {
            let mut ties = Ties::default();
            // Only a pod that matches all the affinity terms at once counts for any of them.
            let wanted = &pod.spec.affinity.pod_affinity.required;
            for term in wanted {
                let queries = wanted.iter().map(|term| pod_affinity::query(pod, term)).collect();
                ties.affinity.push(tally(queries, &term.topology_key, None));
            }
            for term in &pod.spec.affinity.pod_anti_affinity.required {
                let queries = vec![pod_affinity::query(pod, term)];
                ties.anti_affinity.push(tally(queries, &term.topology_key, None));
            }
            for constraint in spread::hard_constraints(&pod.spec) {
                let field = field(Eligibility::of(&pod.spec, constraint));
                let queries = vec![spread::query(pod, constraint)];
                ties.spread.push(tally(queries, &constraint.topology_key, Some(field)));
            }
            all_ties.push(ties);
        }

        let mut index = SelectorIndex::default();
        for (id, queries) in queries_of.iter().enumerate() {
            if let Some(query @ Query { selector: Some(selector), .. }) = queries.first() {
                let is_local = query.namespaces.len() == 1 && query.namespace_selector.is_none();
                index.insert(id, query.namespaces.first().copied().filter(|_| is_local), selector);
            }
        }
        for (pod, ties) in pods.iter().zip(&mut all_ties) {
            ties.counted_in = index.candidates(&pod.metadata);
            ties.counted_in.retain(|&id| queries_of[id].iter().all(|q| q.matches(snapshot, pod)));
        }
        (Self { tallies, fields }, all_ties)
    }

    pub fn tally(&self, id: usize) -> &Tally<'a> {
        &self.tallies[id]
    }

    /// How many domains a spread constraint's tally has, empty ones included.
    pub fn domain_count(&self, id: usize) -> usize {
        self.tallies[id].field.map_or(0, |field| self.fields[field].domains.len())
    }

    /// Records a node, or a change in its presence. No pod may be counted on it at the time.
    pub fn enrol(&mut self, host: HostId, node: &Node, presence: Presence) {
        for Field { eligibility, members, domains } in &mut self.fields {
            members.resize(members.len().max(host + 1), false);
            let is_member = eligibility.includes(node, presence);
            if std::mem::replace(&mut members[host], is_member) != is_member {
                domains.add(node.label(eligibility.key), if is_member { 1 } else { -1 });
            }
        }
    }

    /// Counts a pod in (1) or out (-1).
    pub fn count(&mut self, pod: &Pod, ties: &Ties, host: HostId, node: &Node, change: i32) {
        for &id in &ties.counted_in {
            let tally = &mut self.tallies[id];
            if tally.field.is_none_or(|id| self.fields[id].members[host] && !pod.is_terminating()) {
                tally.matching.add(node.label(tally.key), change);
            }
        }
        for &id in &ties.anti_affinity {
            let tally = &mut self.tallies[id];
            tally.repelling.add(node.label(tally.key), change);
        }
    }
}
