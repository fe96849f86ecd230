//! The annotator as a controller, which watches pods and namespaces.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream::FuturesUnordered};
use poolwright_core::{
    snapshot::{Kind, Namespace, Object},
    steps::Annotator,
};

use super::status::Status;
use crate::{
    Cluster,
    annotator::{PendingPatch, PodKey},
    api::{Change, Edited, Path, Query, backoff},
    field_selectors::UNFINISHED_PODS,
};

/// A `Namespace` holds only metadata, so it can stand for an object of any kind.
type MetadataOnly = Namespace;

impl Cluster {
    /// Runs until it is dropped.
    pub(super) async fn keep_annotating(
        &self,
        annotator: &Annotator,
        dry_run: bool,
        status: &Status,
    ) {
        let mut query = Query { metadata_only: true, ..Query::default() };
        let mut namespaces = if annotator.selects_every_namespace() {
            futures::stream::pending().boxed()
        } else {
            self.api.watch::<Namespace>(&Path::of(Kind::Namespace), &query)
        };
        if annotator.skips_finished() {
            // Metadata does not tell the phase, so the server leaves the finished pods out.
            query.fields = Some(UNFINISHED_PODS.into());
        }
        let mut pods = self.api.watch::<MetadataOnly>(&Path::of(Kind::Pod), &query);
        let mut queue = WorkQueue::new(annotator);
        let mut writing = FuturesUnordered::new();
        let mut backing_off = FuturesUnordered::new();
        let mut starting = Some(status.starting());
        loop {
            while writing.len() < self.concurrency {
                let Some((pod, patch)) = queue.pop() else { break };
                writing.push(async move {
                    let outcome = if dry_run {
                        Ok(Edited::Written)
                    } else {
                        self.patch_pod(annotator, &pod, &patch).await
                    };
                    (pod, patch, outcome)
                });
            }
            tokio::select! {
                Some(change) = namespaces.next() => match change {
                    Ok(change) => queue.apply_namespace_change(change),
                    Err(failure) => status.watch_failed("annotator", failure),
                },
                Some(change) = pods.next() => match change {
                    Ok(Change::InitDone) => drop(starting.take()),
                    Ok(change) => queue.apply_pod_change(change),
                    Err(failure) => status.watch_failed("annotator", failure),
                },
                Some((pod, patch, outcome)) = writing.next() => match outcome {
                    Ok(Edited::Written) => status.annotated(&pod.to_string()),
                    Ok(_) => {}
                    Err(error) => {
                        status.failed("annotator", &error);
                        backing_off.push(async move {
                            tokio::time::sleep(backoff(u32::MAX)).await;
                            (pod, patch)
                        });
                    }
                },
                Some((pod, patch)) = backing_off.next() => queue.requeue(pod, patch),
            }
        }
    }
}

/// The pods that lack the annotation. It holds those of every namespace, because a namespace may
/// be relabelled at any moment.
struct WorkQueue<'a> {
    annotator: &'a Annotator,
    /// By namespace, and then by name.
    pending: BTreeMap<String, BTreeMap<String, PendingPatch>>,
    /// `None` stands for every namespace.
    selected: Option<BTreeSet<String>>,
}

impl<'a> WorkQueue<'a> {
    fn new(annotator: &'a Annotator) -> Self {
        let selected =
            if annotator.selects_every_namespace() { None } else { Some(BTreeSet::new()) };
        Self { annotator, pending: BTreeMap::new(), selected }
    }

    fn apply_namespace_change(&mut self, change: Change<Namespace>) {
        let Some(selected) = &mut self.selected else { return };
        match change {
            Change::Init => selected.clear(),
            Change::InitApply(it) | Change::Apply(it)
                if self.annotator.selects(it.metadata().labels()) =>
            {
                selected.insert(it.metadata().name().into());
            }
            Change::InitApply(it) | Change::Apply(it) | Change::Delete(it) => {
                selected.remove(it.metadata().name());
            }
            Change::InitDone => {}
        }
    }

    fn apply_pod_change(&mut self, change: Change<MetadataOnly>) {
        let (pod, patch) = match &change {
            Change::InitApply(pod) | Change::Apply(pod) => {
                let pod = pod.metadata();
                (pod, PendingPatch::new(pod, self.annotator.decide_from_metadata(pod, false)))
            }
            Change::Delete(pod) => (pod.metadata(), None),
            Change::Init | Change::InitDone => return self.pending.clear(),
        };
        let pods = self.pending.entry(pod.namespace().into()).or_default();
        match patch {
            Some(patch) => pods.insert(pod.name().into(), patch),
            None => pods.remove(pod.name()),
        };
        if pods.is_empty() {
            self.pending.remove(pod.namespace());
        }
    }

    /// Puts back a patch that failed, unless the watch has brought a newer one.
    fn requeue(&mut self, pod: PodKey, patch: PendingPatch) {
        self.pending.entry(pod.namespace).or_default().entry(pod.name).or_insert(patch);
    }

    fn pop(&mut self) -> Option<(PodKey, PendingPatch)> {
        let is_selected =
            |name: &&String| self.selected.as_ref().is_none_or(|all| all.contains(*name));
        let namespace = self.pending.keys().find(is_selected)?.clone();
        let pods = self.pending.get_mut(&namespace)?;
        let (name, patch) = pods.pop_first()?;
        if pods.is_empty() {
            self.pending.remove(&namespace);
        }
        Some((PodKey { namespace, name }, patch))
    }
}
