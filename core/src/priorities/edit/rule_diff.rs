//! The rules that an edit added and removed, apart from how they were written.

use serde::{Deserialize, Serialize};

use super::rule_writer::{LENIENT, RuleSet, RuleWriter};
use crate::{Result, Snapshot, priorities::candidates::Candidates};

/// Stored in undo records, so its JSON never changes meaning. Each rule is a priority and a pattern.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RuleDiff {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<(i64, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<(i64, String)>,
}

impl RuleDiff {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    /// The part of it that still holds in `text`.
    pub fn in_effect(mut self, text: &str) -> Self {
        let rules = rules_in(text);
        self.added.retain(|rule| rules.contains(rule));
        self.removed.retain(|rule| !rules.contains(rule));
        self
    }

    /// `text`, with the same rules added and removed.
    pub fn apply(&self, text: &str) -> Result<String> {
        let mut writer = RuleWriter::new(text, LENIENT);
        for (priority, pattern) in &self.added {
            writer.add(*priority, pattern)?;
        }
        for (priority, pattern) in &self.removed {
            writer.remove(*priority, pattern)?;
        }
        Ok(writer.text().into())
    }
}

pub(crate) fn rules_in(text: &str) -> RuleSet {
    RuleWriter::new(text, LENIENT).rule_set()
}

/// Whether a pattern is one of these names, or is there for the pools that they name.
pub(crate) fn is_rule_for(snapshot: &Snapshot, pattern: &str, names: &[String]) -> bool {
    names.iter().any(|name| name == pattern)
        || Candidates::new(snapshot, &[], &Vec::from_iter(names))
            .is_ok_and(|candidates| candidates.is_own_rule(pattern, names))
}
