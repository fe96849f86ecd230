//! Which of today's workloads a pod belonged to, even if the pod is long gone.

use crate::{
    Snapshot,
    snapshot::{Kind, Owner, find},
};

/// A generated name is cut to this length before it gets its five random characters.
const LONGEST_PREFIX: usize = 58;
/// The characters that Kubernetes makes hashes of, which spell no words.
const HASH_LETTERS: &str = "bcdfghjklmnpqrstvwxz";

pub(super) struct Workloads<'a> {
    snapshot: &'a Snapshot,
    /// The namespace, name and kind of each, sorted.
    known: Vec<(&'a str, &'a str, &'a str)>,
}

impl<'a> Workloads<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let of_pods = snapshot.pods.iter().map(|pod| snapshot.workload_of(pod));
        let mut known: Vec<_> = of_pods.map(|it| (it.namespace, it.name, it.kind)).collect();
        for kind in [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet] {
            let all = snapshot.workloads(kind).iter().map(|it| &it.metadata);
            known.extend(all.map(|it| (it.namespace(), it.name(), kind.name())));
        }
        let cron_jobs = snapshot.cron_jobs.iter().map(|it| &it.metadata);
        known.extend(cron_jobs.map(|it| (it.namespace(), it.name(), Kind::CronJob.name())));
        known.sort_unstable();
        known.dedup();
        Self { snapshot, known }
    }

    /// `controller` is the kind and name that kube-state-metrics has for the pod.
    pub fn of_pod(
        &self,
        namespace: &str,
        pod: &str,
        controller: Option<(&str, &str)>,
    ) -> Option<Owner<'a>> {
        if let Some(pod) = find(&self.snapshot.pods, namespace, pod) {
            return Some(self.snapshot.workload_of(pod));
        }
        let Some((kind, name)) = controller else { return self.by_name(namespace, pod) };
        let above = || match kind {
            "ReplicaSet" => {
                self.named(namespace, name.rsplit_once('-')?.0, &["Deployment", "Rollout"])
            }
            "Job" => self.named(namespace, name.rsplit_once('-')?.0, &["CronJob"]),
            _ => None,
        };
        self.named(namespace, name, &[kind]).or_else(above)
    }

    /// Each controller names its pods in its own way. The longest name that fits wins.
    fn by_name(&self, namespace: &str, pod: &str) -> Option<Owner<'a>> {
        let by_suffix = || {
            let (stem, suffix) = pod.rsplit_once('-')?;
            let of_set = suffix
                .parse::<u32>()
                .ok()
                .and_then(|_| self.named(namespace, stem, &["StatefulSet"]));
            let generated = || {
                let direct = self.named(namespace, stem, &["DaemonSet", "Job", "ReplicaSet"]);
                direct.or_else(|| self.above(namespace, stem))
            };
            of_set.or_else(|| generated().filter(|_| suffix.len() == 5))
        };
        by_suffix().or_else(|| self.by_cut_name(namespace, pod))
    }

    /// The workload that names its ReplicaSets or Jobs so: with a hash, or with a time.
    fn above(&self, namespace: &str, controller: &str) -> Option<Owner<'a>> {
        let (name, hash) = controller.rsplit_once('-')?;
        let is_no_word = hash.contains(|c: char| c.is_ascii_digit())
            || hash.chars().all(|c| HASH_LETTERS.contains(c));
        self.named(namespace, name, &["Deployment", "Rollout", "CronJob"])
            .filter(|_| hash.len() >= 5 && is_no_word)
    }

    /// A long name loses its hash, or the end of its workload's name too.
    fn by_cut_name(&self, namespace: &str, pod: &str) -> Option<Owner<'a>> {
        let prefix = pod.get(..LONGEST_PREFIX).filter(|_| pod.len() == LONGEST_PREFIX + 5)?;
        let later =
            self.known[self.known.partition_point(|it| *it < (namespace, prefix, ""))..].iter();
        let mut longer =
            later.take_while(|(own, name, _)| *own == namespace && name.starts_with(prefix));
        match (longer.next(), longer.next()) {
            (Some(&(namespace, name, kind)), None) => Some(Owner { namespace, kind, name }),
            (None, _) => {
                self.named(namespace, prefix.rsplit_once('-')?.0, &["Deployment", "CronJob"])
            }
            _ => None,
        }
    }

    fn named(&self, namespace: &str, name: &str, kinds: &[&str]) -> Option<Owner<'a>> {
        let place =
            |kind: &&str| self.known.binary_search_by(|it| it.cmp(&(namespace, name, kind))).ok();
        let (namespace, name, kind) = self.known[kinds.iter().find_map(place)?];
        Some(Owner { namespace, kind, name })
    }
}
