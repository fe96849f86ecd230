//! Marking pods as safe to evict: in one pass, or for as long as it runs.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream::FuturesUnordered};
use poolwright_core::{
    Result,
    annotator::{AnnotateReport, AnnotateRequest},
    snapshot::{Kind, Metadata, Namespace, Object, Pod},
    steps::{Annotation, Annotator, Marking},
};
use serde::Deserialize;

use crate::{
    Cluster, Control,
    api::{CONFLICT_RETRIES, Change, Edited, Page, Path, Query, backoff},
    controllers::Status,
};

/// A pod's namespace and name.
type Place = (String, String);

/// All that is kept of a pod until it is written.
struct Due {
    version: String,
    annotation: Annotation,
}

fn due(pod: &Metadata, marking: Marking) -> Option<Due> {
    let Marking::Write(annotation) = marking else { return None };
    Some(Due { version: pod.resource_version().into(), annotation })
}

fn place(pod: &Metadata) -> Place {
    (pod.namespace().into(), pod.name().into())
}

pub(crate) fn needs(
    annotator: &Annotator,
    verbs: &[&'static str],
    dry_run: bool,
) -> Vec<(&'static str, Path)> {
    let namespaces = (!annotator.selects_every_namespace()).then_some(Kind::Namespace);
    let kinds = namespaces.into_iter().chain([Kind::Pod]);
    let mut needs: Vec<_> =
        kinds.flat_map(|kind| verbs.iter().map(move |verb| (*verb, Path::of(kind)))).collect();
    if !dry_run {
        needs.extend(["get", "patch"].map(|verb| (verb, Path::of(Kind::Pod))));
    }
    needs
}

impl Cluster {
    /// Marks pods as safe for the autoscaler to evict, or takes those marks back. A value that is
    /// already there always stays. To keep at it, see [`run_controllers`](Self::run_controllers).
    pub async fn annotate(
        &self,
        request: &AnnotateRequest,
        control: &Control,
    ) -> Result<AnnotateReport> {
        control.run(self.annotate_once(request, control)).await
    }

    async fn annotate_once(
        &self,
        request: &AnnotateRequest,
        control: &Control,
    ) -> Result<AnnotateReport> {
        #[derive(Deserialize)]
        struct Pods {
            items: Option<Vec<Pod>>,
        }
        let annotator = Annotator::new(request)?;
        self.api.require(&needs(&annotator, &["list"], request.dry_run)).await?;
        let mut selected = None;
        if !annotator.selects_every_namespace() {
            let query = Query { metadata_only: true, ..Query::default() };
            let all: Vec<Namespace> = self.api.list(&Path::of(Kind::Namespace), &query).await?;
            let chosen =
                all.iter().map(Object::metadata).filter(|it| annotator.selects(it.labels()));
            selected = Some(chosen.map(|it| it.name().to_owned()).collect::<BTreeSet<_>>());
        }
        let (mut report, mut pending) = (AnnotateReport::new(request), Vec::new());
        let take = |page: Page<'_>| {
            let Page::Json(json) = page else {
                (report, pending) = (AnnotateReport::new(request), Vec::new());
                return Ok(());
            };
            let pods: Pods = serde_json::from_slice(json).map_err(|error| error.to_string())?;
            for pod in pods.items.unwrap_or_default() {
                if selected.as_ref().is_none_or(|names| names.contains(pod.metadata().namespace()))
                {
                    let marking = annotator.judge_pod(&pod);
                    report.record(pod.metadata(), marking);
                    pending.extend(
                        due(pod.metadata(), marking).map(|due| (place(pod.metadata()), due)),
                    );
                }
            }
            Ok(())
        };
        self.api.pages(&Path::of(Kind::Pod), &Query::default(), take).await?;
        if !request.dry_run {
            report.changed.clear();
            let mut jobs = Vec::new();
            for (place, due) in &pending {
                jobs.push((
                    format!("Pod {}/{}", place.0, place.1),
                    Box::pin(self.mark(&annotator, place, due)),
                ));
            }
            self.each("annotate", jobs, |object, edited, count| {
                if edited != Edited::Written {
                    return report.unchanged += 1;
                }
                report.changed.push(object.trim_start_matches("Pod ").into());
                control.report_change(object, count);
            })
            .await?;
        }
        report.changed.sort();
        Ok(report)
    }

    async fn mark(
        &self,
        annotator: &Annotator,
        (namespace, name): &Place,
        due: &Due,
    ) -> Result<Edited> {
        let path = Path::of(Kind::Pod).within(namespace).named(name);
        match self.api.write(&path, &due.annotation.at(&due.version)).await {
            Ok(()) => Ok(Edited::Written),
            Err(failure) if failure.is_not_found() => Ok(Edited::Gone),
            Err(failure) if failure.is_conflict() => {
                let decide = |pod: &Pod| {
                    let due = self::due(pod.metadata(), annotator.judge_pod(pod));
                    Ok(due.map(|due| due.annotation.at(&due.version)))
                };
                Box::pin(self.api.edit(&path, None, CONFLICT_RETRIES, decide)).await
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// Runs until it is dropped.
    pub(crate) async fn keep_annotating(
        &self,
        annotator: &Annotator,
        dry_run: bool,
        status: &Status,
    ) {
        let mut query = Query { metadata_only: true, ..Query::default() };
        let mut namespaces = match annotator.selects_every_namespace() {
            true => futures::stream::pending().boxed(),
            false => self.api.watch::<Namespace>(&Path::of(Kind::Namespace), &query),
        };
        // Metadata does not tell the phase, so the server leaves the finished pods out.
        query.fields = annotator.skips_finished().then(|| crate::resizer::UNFINISHED.into());
        let mut pods = self.api.watch::<Namespace>(&Path::of(Kind::Pod), &query);
        let mut queue = Queue {
            selected: (!annotator.selects_every_namespace()).then(BTreeSet::new),
            ..Queue::default()
        };
        let (mut writing, mut resting) = (FuturesUnordered::new(), FuturesUnordered::new());
        let mut starting = Some(status.starting());
        loop {
            while let Some((place, due)) =
                (writing.len() < self.concurrency).then(|| queue.pop()).flatten()
            {
                writing.push(async move {
                    let outcome = if dry_run {
                        Ok(Edited::Written)
                    } else {
                        self.mark(annotator, &place, &due).await
                    };
                    (place, due, outcome)
                });
            }
            tokio::select! {
                Some(change) = namespaces.next() => match change {
                    Ok(change) => queue.see_namespace(annotator, change),
                    Err(failure) => status.watch_failed("annotator", failure),
                },
                Some(change) = pods.next() => match change {
                    Ok(Change::InitDone) => drop(starting.take()),
                    Ok(change) => queue.see_pod(annotator, change),
                    Err(failure) => status.watch_failed("annotator", failure),
                },
                Some((place, due, outcome)) = writing.next() => match outcome {
                    Ok(Edited::Written) => status.annotated(&format!("{}/{}", place.0, place.1)),
                    Ok(_) => {}
                    Err(error) => {
                        status.failed("annotator", &error);
                        resting.push(async move {
                            tokio::time::sleep(backoff(u32::MAX)).await;
                            (place, due)
                        });
                    }
                },
                Some(((namespace, name), due)) = resting.next() => {
                    queue.due.entry(namespace).or_default().entry(name).or_insert(due);
                }
            }
        }
    }
}

/// The pods that lack the annotation, in every namespace: one may be relabelled at any moment.
#[derive(Default)]
struct Queue {
    due: BTreeMap<String, BTreeMap<String, Due>>,
    /// `None` for every namespace.
    selected: Option<BTreeSet<String>>,
}

impl Queue {
    fn see_namespace(&mut self, annotator: &Annotator, change: Change<Namespace>) {
        let Some(selected) = &mut self.selected else { return };
        match change {
            Change::Init => selected.clear(),
            Change::InitApply(it) | Change::Apply(it)
                if annotator.selects(it.metadata().labels()) =>
            {
                selected.insert(it.metadata().name().into());
            }
            Change::InitApply(it) | Change::Apply(it) | Change::Delete(it) => {
                selected.remove(it.metadata().name());
            }
            Change::InitDone => {}
        }
    }

    fn see_pod(&mut self, annotator: &Annotator, change: Change<Namespace>) {
        let (pod, is_gone) = match &change {
            Change::InitApply(pod) | Change::Apply(pod) => (pod.metadata(), false),
            Change::Delete(pod) => (pod.metadata(), true),
            Change::Init | Change::InitDone => return self.due.clear(),
        };
        let pods = self.due.entry(pod.namespace().into()).or_default();
        match due(pod, annotator.judge(pod, false)).filter(|_| !is_gone) {
            Some(due) => pods.insert(pod.name().into(), due),
            None => pods.remove(pod.name()),
        };
        if pods.is_empty() {
            self.due.remove(pod.namespace());
        }
    }

    fn pop(&mut self) -> Option<(Place, Due)> {
        let is_selected =
            |name: &&String| self.selected.as_ref().is_none_or(|all| all.contains(*name));
        let namespace = self.due.keys().find(is_selected)?.clone();
        let pods = self.due.get_mut(&namespace)?;
        let (name, due) = pods.pop_first()?;
        if pods.is_empty() {
            self.due.remove(&namespace);
        }
        Some(((namespace, name), due))
    }
}
