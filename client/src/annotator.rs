//! One pass that marks pods as safe to evict. `controllers` does the same from a watch.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
};

use poolwright_core::{
    Result,
    annotator::{AnnotateReport, AnnotateRequest},
    snapshot::{Kind, Metadata, Namespace, Object, Pod},
    steps::{AnnotateAction, AnnotationPatch, Annotator, Write},
};
use serde::Deserialize;

use crate::{
    Cluster, Control,
    api::{CONFLICT_RETRIES, Edited, Page, Path, Query},
};

/// A pod's namespace and name.
pub(crate) struct PodKey {
    pub namespace: String,
    pub name: String,
}

impl PodKey {
    fn of(pod: &Metadata) -> Self {
        Self { namespace: pod.namespace().into(), name: pod.name().into() }
    }
}

impl fmt::Display for PodKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// All that is kept of a pod until it is written.
pub(crate) struct PendingPatch {
    resource_version: String,
    patch: AnnotationPatch,
}

impl PendingPatch {
    /// `None` unless `action` is a write.
    pub fn new(pod: &Metadata, action: AnnotateAction) -> Option<Self> {
        let AnnotateAction::Write(patch) = action else { return None };
        Some(Self { resource_version: pod.resource_version().into(), patch })
    }

    fn write(&self) -> Write {
        self.patch.at(&self.resource_version)
    }
}

pub(crate) fn permissions(
    annotator: &Annotator,
    read_verbs: &[&'static str],
    dry_run: bool,
) -> Vec<(&'static str, Path)> {
    let mut permissions = Vec::new();
    let mut allow = |verbs: &[&'static str], kind| {
        permissions.extend(verbs.iter().map(|verb| (*verb, Path::of(kind))));
    };
    if !annotator.selects_every_namespace() {
        allow(read_verbs, Kind::Namespace);
    }
    allow(read_verbs, Kind::Pod);
    if !dry_run {
        allow(&["get", "patch"], Kind::Pod);
    }
    permissions
}

impl Cluster {
    /// Marks pods as safe for the autoscaler to evict, or takes those marks back. A value that is
    /// already there always stays. To keep at it, see [`run_controllers`](Self::run_controllers).
    ///
    /// ```no_run
    /// # async fn example(cluster: poolwright_client::Cluster) -> poolwright_client::Result<()> {
    /// use poolwright_client::{Control, core::annotator::AnnotateRequest};
    /// let request = AnnotateRequest::default().namespace_selector("team=shop");
    /// println!("{:?}", cluster.annotate(&request, &Control::default()).await?.changed);
    /// # Ok(()) }
    /// ```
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
        let annotator = Annotator::new(request)?;
        self.api.require(&permissions(&annotator, &["list"], request.dry_run)).await?;
        let (mut report, pending) = self.list_pending_patches(&annotator, request).await?;
        if !request.dry_run {
            report.changed.clear();
            let mut jobs = Vec::new();
            let pods: HashMap<_, _> =
                pending.iter().map(|(pod, _)| (format!("Pod {pod}"), pod)).collect();
            for (pod, patch) in &pending {
                jobs.push((format!("Pod {pod}"), Box::pin(self.patch_pod(&annotator, pod, patch))));
            }
            self.each("annotate", jobs, |object, edited, count| {
                if edited == Edited::Written {
                    report.changed.extend(pods.get(&object).map(ToString::to_string));
                    control.report_change(object, count);
                } else {
                    report.unchanged += 1;
                }
            })
            .await?;
        }
        report.changed.sort();
        Ok(report)
    }

    /// Reads the pods a page at a time, and keeps only the patches that they need.
    async fn list_pending_patches(
        &self,
        annotator: &Annotator,
        request: &AnnotateRequest,
    ) -> Result<(AnnotateReport, Vec<(PodKey, PendingPatch)>)> {
        #[derive(Deserialize)]
        struct Pods {
            items: Option<Vec<Pod>>,
        }
        let namespaces = self.selected_namespaces(annotator).await?;
        let mut report = AnnotateReport::new(request);
        let mut pending = Vec::new();
        let read_page = |page: Page<'_>| {
            let Page::Json(json) = page else {
                report = AnnotateReport::new(request);
                pending.clear();
                return Ok(());
            };
            let pods: Pods = serde_json::from_slice(json).map_err(|error| error.to_string())?;
            for pod in pods.items.unwrap_or_default() {
                let metadata = pod.metadata();
                if namespaces.as_ref().is_some_and(|names| !names.contains(metadata.namespace())) {
                    continue;
                }
                let action = annotator.decide(&pod);
                report.record(metadata, action);
                if let Some(patch) = PendingPatch::new(metadata, action) {
                    pending.push((PodKey::of(metadata), patch));
                }
            }
            Ok(())
        };
        self.api.pages(&Path::of(Kind::Pod), &Query::default(), read_page).await?;
        Ok((report, pending))
    }

    /// `None` stands for every namespace.
    async fn selected_namespaces(&self, annotator: &Annotator) -> Result<Option<BTreeSet<String>>> {
        if annotator.selects_every_namespace() {
            return Ok(None);
        }
        let query = Query { metadata_only: true, ..Query::default() };
        let all: Vec<Namespace> = self.api.list(&Path::of(Kind::Namespace), &query).await?;
        let selected = all.iter().map(Object::metadata).filter(|it| annotator.selects(it.labels()));
        Ok(Some(selected.map(|it| it.name().to_owned()).collect()))
    }

    /// Sends the patch. After a conflict, it reads the pod and decides again.
    pub(crate) async fn patch_pod(
        &self,
        annotator: &Annotator,
        pod: &PodKey,
        patch: &PendingPatch,
    ) -> Result<Edited> {
        let path = Path::of(Kind::Pod).within(&pod.namespace).named(&pod.name);
        match self.api.write(&path, &patch.write()).await {
            Ok(()) => Ok(Edited::Written),
            Err(failure) if failure.is_not_found() => Ok(Edited::Gone),
            Err(failure) if failure.is_conflict() => {
                let decide = |pod: &Pod| {
                    let patch = PendingPatch::new(pod.metadata(), annotator.decide(pod));
                    Ok(patch.as_ref().map(PendingPatch::write))
                };
                Box::pin(self.api.edit(&path, None, CONFLICT_RETRIES, decide)).await
            }
            Err(failure) => Err(failure.into()),
        }
    }
}
