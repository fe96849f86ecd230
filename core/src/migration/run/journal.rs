//! What has happened in a run.

use std::collections::BTreeMap;

use compact_str::CompactString as Str;

use super::event::Event;
use crate::{Finding, migration::checkpoint::Standing};

#[derive(Debug, Default)]
pub(super) struct Journal {
    /// What the user has yet to be told.
    pub events: Vec<Event>,
    /// What came up on the way, for the result.
    pub findings: Vec<Finding>,
    /// The pods that have left the old nodes, as `namespace/name`, by UID.
    pub moved: BTreeMap<Str, String>,
    /// How many of this batch's replacements have become available.
    pub proven: usize,
    /// The workloads that the checkpoint has yet to hear of.
    pub noted: Vec<Standing>,
    /// The UIDs of the pods whose replacements exist, and whose placeholders can therefore go.
    pub replaced: Vec<Str>,
}

impl Journal {
    /// Shows a finding at once and keeps it for the result, unless that is done already.
    pub fn warn(&mut self, finding: Finding) {
        let is_same =
            |known: &Finding| known.code == finding.code && known.object == finding.object;
        if !self.findings.iter().any(is_same) {
            self.events.push(Event::Warning(finding.clone()));
            self.findings.push(finding);
        }
    }

    /// Counts a pod as moved, once.
    pub fn record_move(&mut self, uid: &str, name: String, verb: &'static str) {
        if !self.moved.contains_key(uid) {
            let count = self.moved.len() + 1;
            self.events.push(Event::Left { pod: format!("Pod {name}"), verb, count });
            self.moved.insert(uid.into(), name);
        }
    }

    pub fn evicted(&self) -> Vec<String> {
        let mut pods: Vec<_> = self.moved.values().cloned().collect();
        pods.sort();
        pods
    }
}
