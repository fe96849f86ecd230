//! Findings, gathered so that a workload's replicas share one.

use rustc_hash::FxHashMap;

use crate::{
    Finding, Snapshot,
    snapshot::{Owner, Pod},
};

pub(crate) struct Findings<'a> {
    snapshot: &'a Snapshot,
    general: Vec<Finding>,
    /// The first pod that each finding is about, and how many pods it is about in all.
    by_owner: FxHashMap<(Owner<'a>, Finding), (&'a Pod, usize)>,
}

impl<'a> Findings<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, general: Vec::new(), by_owner: FxHashMap::default() }
    }

    pub fn add(&mut self, finding: Finding) {
        self.general.push(finding);
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.general.extend(findings);
    }

    /// Records a finding about a pod. Unless it names an object, it goes on the pod's owner.
    pub fn about(&mut self, pod: &'a Pod, finding: Finding) {
        let owner = self.snapshot.owner_of(pod);
        let (first, count) = self.by_owner.entry((owner, finding)).or_insert((pod, 0));
        *count += 1;
        if pod.metadata.name < first.metadata.name {
            *first = pod;
        }
    }

    /// The findings, gravest first.
    pub fn finish(self) -> Vec<Finding> {
        let mut findings = self.general;
        for ((owner, mut finding), (first, count)) in self.by_owner {
            if owner.kind != "Pod" || finding.object.is_some() {
                let more =
                    if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
                finding.message += &format!(" (pod {}{more})", first.metadata.full_name());
            }
            finding.object.get_or_insert_with(|| owner.to_string());
            findings.push(finding);
        }
        findings.sort_by(|a, b| {
            (a.severity, a.code, &a.object, &a.message)
                .cmp(&(b.severity, b.code, &b.object, &b.message))
        });
        findings.dedup();
        findings
    }
}
