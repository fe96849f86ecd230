//! `nodeSelector` and required node affinity.

use crate::{
    Labels,
    apimachinery::selector::{Operator, Requirement},
    snapshot::{Node, NodeSelector, NodeSelectorTerm, PodSpec},
};

pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
const NAME_FIELD: &str = "metadata.name";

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
        self.selector.get(HOSTNAME).is_none()
            && self.selector.get(key).is_none_or(|wanted| wanted == value)
            && self.required.is_none_or(|terms| terms.could_accept(key, value))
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

    pub(crate) fn could_accept(&self, key: &str, value: &str) -> bool {
        self.node_selector_terms.iter().any(|term| {
            let names_nodes = |test: &Requirement| {
                test.operator == Operator::In && matches!(&*test.key, HOSTNAME | NAME_FIELD)
            };
            let mut tests = term.match_expressions.iter().chain(&term.match_fields);
            tests.all(|test| !names_nodes(test) && (test.key != key || test.matches(Some(value))))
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
