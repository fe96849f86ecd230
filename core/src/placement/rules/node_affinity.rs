//! `nodeSelector` and required node affinity.

pub(crate) use crate::node_template::HOSTNAME;
use crate::{
    Labels,
    apimachinery::selector::{Operator, Requirement},
    placement::rule::*,
    snapshot::{Node, NodeSelector, NodeSelectorTerm, PodSpec},
};

pub(crate) const NAME_FIELD: &str = "metadata.name";

pub(crate) static MISMATCH: Reason = Reason {
    name: "node-affinity",
    wording: "node(s) didn't match Pod's node affinity/selector",
    remedy: "change the pod template's nodeSelector or node affinity, or label the target",
    blame: "the node affinity",
    relief: "widen its nodeSelector or affinity",
    yields_to_preemption: false,
    is_shared: |pod, _, varies| !NodeRequirements::of(&pod.pod.spec).reads(varies),
};

#[derive(Default)]
pub(crate) struct NodeAffinity;

impl<'a> Rule<'a> for NodeAffinity {
    const SCOPE: Scope = Scope::Selection;

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        let is_accepted = NodeRequirements::of(&pod.pod.spec).accepts(site.node);
        if is_accepted { Ok(()) } else { Err(MISMATCH.error()) }
    }
}

/// Whether a node may have a value of this label, or lack it, so as to pass this test.
pub(crate) type MayPass<'a> = &'a dyn Fn(&str, &dyn Fn(Option<&str>) -> bool) -> bool;

/// All that a pod demands of a node's labels and name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeRequirements<'a> {
    selector: &'a Labels,
    required: Option<&'a NodeSelector>,
}

impl<'a> NodeRequirements<'a> {
    pub fn of(spec: &'a PodSpec) -> Self {
        let required = spec.affinity.node_affinity.required.as_ref();
        Self { selector: &spec.node_selector, required }
    }

    pub fn is_empty(self) -> bool {
        self.selector.is_empty() && self.required.is_none()
    }

    pub fn accepts(self, node: &Node) -> bool {
        self.selector.iter().all(|(key, value)| node.label(key) == Some(value))
            && self.required.is_none_or(|terms| terms.accepts(node, Some(node.name())))
    }

    /// Whether a node that does not exist yet could match, knowing only one of its labels.
    pub fn could_accept(self, key: &str, value: &str) -> bool {
        self.could_accept_if(&|tested, test| tested != key || test(Some(value)))
    }

    /// Whether a node that does not exist yet could match, given what is known of its labels.
    pub fn could_accept_if(self, may_pass: MayPass<'_>) -> bool {
        self.selector
            .iter()
            .all(|(key, wanted)| key != HOSTNAME && may_pass(key, &|value| value == Some(wanted)))
            && self.required.is_none_or(|terms| terms.could_accept_if(may_pass))
    }

    /// Lists of labels, of each of which a node must have one.
    pub fn needed_labels(self) -> impl Iterator<Item = Vec<(&'a str, &'a str)>> {
        self.selector
            .iter()
            .map(|label| vec![label])
            .chain(self.required.and_then(NodeSelector::needed_labels))
    }

    /// Every label that it tests, with the values that it names. There are none if it goes by more than equality.
    pub fn tests(self) -> impl Iterator<Item = (&'a str, Vec<&'a str>)> {
        let terms = self.required.into_iter().flat_map(|it| &it.node_selector_terms);
        let tested = terms.flat_map(|term| &term.match_expressions).map(|test| {
            let values = test
                .values
                .iter()
                .filter(|_| matches!(test.operator, Operator::In | Operator::NotIn));
            (test.key.as_str(), values.map(|value| value.as_str()).collect())
        });
        self.selector.iter().map(|(key, value)| (key, vec![value])).chain(tested)
    }

    /// Whether it tests this very label.
    pub fn tests_label(self, key: &str) -> bool {
        self.tests().any(|(tested, _)| tested == key)
    }

    /// Whether the verdict hangs on the node's name, or on a label for which `test` holds.
    pub fn reads(self, test: &dyn Fn(&str) -> bool) -> bool {
        self.selector.iter().any(|(key, _)| test(key))
            || self.required.is_some_and(|terms| terms.reads(test))
    }
}

impl NodeSelector {
    /// With no `name`, `matchFields` is left unevaluated, as it is for a volume.
    pub(crate) fn accepts(&self, node: &Node, name: Option<&str>) -> bool {
        self.node_selector_terms.iter().any(|term| {
            let is_named = |name| term.match_fields.iter().all(|test| field_matches(test, name));
            term.match_expressions.iter().all(|test| test.matches(node.label(&test.key)))
                && name.is_none_or(is_named)
                && is_well_formed(term)
        })
    }

    /// Labels of which a node must have one: from each term, those that are most likely to name few nodes.
    pub(crate) fn needed_labels(&self) -> Option<Vec<(&str, &str)>> {
        let mut labels = Vec::new();
        for term in &self.node_selector_terms {
            let tests = term
                .match_fields
                .iter()
                .chain(&term.match_expressions)
                .filter(|test| test.operator == Operator::In);
            let test = tests.min_by_key(|test| {
                (!matches!(&*test.key, HOSTNAME | NAME_FIELD), test.key.contains("kubernetes.io/"))
            })?;
            labels.extend(test.values.iter().map(|value| (test.key.as_str(), value.as_str())));
        }
        Some(labels)
    }

    pub(crate) fn could_accept_if(&self, may_pass: MayPass<'_>) -> bool {
        self.node_selector_terms.iter().any(|term| {
            let names_nodes = |test: &Requirement| {
                test.operator == Operator::In && matches!(&*test.key, HOSTNAME | NAME_FIELD)
            };
            let mut tests = term.match_expressions.iter().chain(&term.match_fields);
            tests
                .all(|test| !names_nodes(test) && may_pass(&test.key, &|value| test.matches(value)))
                && is_well_formed(term)
        })
    }

    pub(crate) fn reads(&self, test: &dyn Fn(&str) -> bool) -> bool {
        self.node_selector_terms.iter().any(|term| {
            !term.match_fields.is_empty() || term.match_expressions.iter().any(|e| test(&e.key))
        })
    }
}

fn field_matches(test: &Requirement, name: &str) -> bool {
    test.matches(Some(if test.key == NAME_FIELD { name } else { "" }))
}

/// An empty or malformed term accepts no node, and leaves the other terms alone.
fn is_well_formed(term: &NodeSelectorTerm) -> bool {
    let is_field_test = |test: &Requirement| {
        matches!(test.operator, Operator::In | Operator::NotIn) && test.values.len() == 1
    };
    !(term.match_expressions.is_empty() && term.match_fields.is_empty())
        && term.match_expressions.iter().all(|test| test.check().is_ok())
        && term.match_fields.iter().all(is_field_test)
}
