//! What a snapshot keeps of the containers' usage over time.

use compact_str::CompactString as Str;

use super::{Owner, Pod, Snapshot, lean::lean};
use crate::Timestamp;

lean! {
    /// A summary of what Prometheus has recorded.
    pub struct UsageHistory {
        /// When the period ends, and how many hours were asked for.
        until: Timestamp,
        hours: u32,
        /// Whether the server said that an answer may lack data, so that a peak may be missing.
        is_partial: bool,
        /// Sorted by workload, then container.
        containers: Vec<ContainerHistory>,
    }

    /// One container of a workload, over all the pods that the workload has had.
    pub(crate) struct ContainerHistory {
        namespace: Str,
        kind: Str,
        name: Str,
        container: Str,
        /// The end of the last hour in which it was seen.
        last_seen: Timestamp,
        /// In millicores.
        cpu: Option<Measured>,
        /// The working set, in bytes.
        memory: Option<Measured>,
        oom_killed: bool,
    }

    #[derive(Copy)]
    pub(crate) struct Measured {
        /// For how long there are samples.
        hours: u32,
        mean: u64,
        /// Of memory, the peak. Of CPU, the 95th percentile of the busiest day.
        high: u64,
    }
}

impl UsageHistory {
    /// Puts it in the place of whatever history a snapshot has.
    pub fn attach(mut self, snapshot: &mut Snapshot) {
        self.containers
            .sort_by(|a, b| (a.workload(), &a.container).cmp(&(b.workload(), &b.container)));
        snapshot.usage = Some(self);
    }
}

impl ContainerHistory {
    pub fn workload(&self) -> Owner<'_> {
        Owner { namespace: &self.namespace, kind: &self.kind, name: &self.name }
    }

    /// CPU, then memory.
    pub fn measured(&self) -> [Option<Measured>; 2] {
        [self.cpu, self.memory]
    }
}

impl Snapshot {
    /// Whether it has the history of its containers' usage, from Prometheus.
    pub fn has_usage_history(&self) -> bool {
        self.usage.is_some()
    }

    pub(crate) fn history_of(
        &self,
        workload: Owner<'_>,
        container: &str,
    ) -> Option<&ContainerHistory> {
        let all = &self.usage.as_ref()?.containers;
        let at =
            all.binary_search_by(|it| (it.workload(), &*it.container).cmp(&(workload, container)));
        all.get(at.ok()?)
    }

    /// What holds the template of a pod. Unlike its owner, that is never the operator above a
    /// StatefulSet, whose sets may differ widely in size.
    pub(crate) fn workload_of<'a>(&'a self, pod: &'a Pod) -> Owner<'a> {
        match pod.owner() {
            own @ Owner { kind: "StatefulSet" | "DaemonSet", .. } => own,
            _ => self.owner_of(pod),
        }
    }
}
