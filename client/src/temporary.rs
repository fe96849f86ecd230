//! Removes what a migration sets up only for its own duration: placeholders, their PriorityClass,
//! and the extra replicas and raised minimums of surges. A run's end and `undo` both use this.

use std::time::Duration;

use poolwright_core::{
    Result,
    snapshot::{Kind, Namespace, Object, Pod, Workload},
    steps::{
        AUTOSCALER_LABEL, PLACEHOLDER_LABEL, UndoWork, WorkloadKey, priority_class_name, surge,
    },
};
use serde_json::Value;

use crate::{
    Cluster,
    api::{CONFLICT_RETRIES, Path, Query},
};

/// The ReplicaSet controller has to see a pod's deletion cost before it is asked to remove one.
const CONTROLLER_LAG: Duration = Duration::from_millis(100);

pub(crate) fn priority_classes() -> Path {
    Path::new("scheduling.k8s.io/v1", "priorityclasses")
}

pub(crate) fn deployment_path(namespace: &str, name: &str) -> Path {
    Path::of(Kind::Deployment).within(namespace).named(name)
}

/// The metadata of the objects that match a label selector.
fn labelled(selector: String) -> Query {
    Query { labels: Some(selector), metadata_only: true, ..Query::default() }
}

impl Cluster {
    /// Deletes an operation's placeholders, wherever they are, and then their PriorityClass.
    pub(crate) async fn delete_placeholders(&self, id: &str) -> Result<()> {
        let query = labelled(format!("{PLACEHOLDER_LABEL}={id}"));
        let placeholders: Vec<Namespace> = self.api.list(&Path::of(Kind::Pod), &query).await?;
        let mut jobs = Vec::new();
        for pod in placeholders.iter().map(Object::metadata) {
            let delete =
                async move { Ok(self.api.delete_if_present(&Path::object(Kind::Pod, pod)).await?) };
            jobs.push((format!("Pod {}", pod.full_name()), delete));
        }
        self.each("delete", jobs, |_, (), _| {}).await?;
        match self.api.delete_if_present(&priority_classes().named(&priority_class_name(id))).await
        {
            // Whoever may not delete it has not created it either.
            Err(failure) if !failure.is(403) => Err(failure.into()),
            _ => Ok(()),
        }
    }

    /// Deletes the placeholders' PriorityClasses of the operations whose id `is_chosen`. One may be
    /// all that a killed run has left.
    pub(crate) async fn delete_priority_classes(
        &self,
        is_chosen: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<()> {
        let classes: Vec<Namespace> = self
            .api
            .list_if_allowed(&priority_classes(), &labelled(PLACEHOLDER_LABEL.into()))
            .await?;
        for class in classes.iter().map(Object::metadata) {
            if class.labels().get(PLACEHOLDER_LABEL).is_some_and(is_chosen) {
                match self.api.delete_if_present(&priority_classes().named(class.name())).await {
                    Err(failure) if failure.is(403) => {
                        tracing::warn!("not allowed to {}", failure.action)
                    }
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }

    /// Gives their bounds back to the HorizontalPodAutoscalers that an operation holds: those of
    /// one Deployment, or all.
    pub(crate) async fn release_autoscalers(
        &self,
        id: &str,
        deployment: Option<&WorkloadKey>,
    ) -> Result<()> {
        const KIND: Kind = Kind::HorizontalPodAutoscaler;
        let path = Path::of(KIND).within(deployment.map_or("", |key| &key.namespace));
        let query = Query { labels: Some(format!("{AUTOSCALER_LABEL}={id}")), ..Query::default() };
        let held: Vec<Value> = self.api.list_if_allowed(&path, &query).await?;
        let undo = UndoWork::of(id);
        for autoscaler in held
            .iter()
            .filter(|it| deployment.is_none_or(|key| surge::is_autoscaler_of(it, &key.name)))
        {
            let [namespace, name] = ["namespace", "name"]
                .map(|key| autoscaler["metadata"][key].as_str().unwrap_or_default());
            let revert = |current: &Value| Ok(undo.revert(KIND, current)?.map(|(write, _)| write));
            self.api
                .edit(
                    &Path::of(KIND).within(namespace).named(name),
                    Some(autoscaler),
                    CONFLICT_RETRIES,
                    revert,
                )
                .await?;
        }
        Ok(())
    }

    /// Takes a surge's extra replica away before its time.
    pub(crate) async fn cancel_surge(
        &self,
        key: &WorkloadKey,
        is_old_node: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<()> {
        self.keep_original_pod(&key.namespace, &key.name, is_old_node).await;
        let scale_down = |deployment: &Workload| Ok(surge::scale_down(deployment, 0));
        self.api
            .edit(&deployment_path(&key.namespace, &key.name), None, CONFLICT_RETRIES, scale_down)
            .await
            .map(drop)
    }

    /// Has a surged Deployment remove its new pod when it is scaled back. If this fails the
    /// ReplicaSet chooses for itself, which is better than leaving the extra replica.
    pub(crate) async fn keep_original_pod(
        &self,
        namespace: &str,
        deployment: &str,
        is_old_node: &(dyn Fn(&str) -> bool + Sync),
    ) {
        let listed =
            self.api.list::<Pod>(&Path::of(Kind::Pod).within(namespace), &Query::default()).await;
        let pods = listed.unwrap_or_default();
        let writes = surge::keep_original(&pods, deployment, is_old_node);
        for (pod, write) in &writes {
            if let Err(failure) =
                self.api.write(&Path::object(Kind::Pod, pod.metadata()), write).await
            {
                tracing::debug!(
                    action = failure.action,
                    "the ReplicaSet chooses which pod to remove"
                );
            }
        }
        if !writes.is_empty() {
            tokio::time::sleep(CONTROLLER_LAG).await;
        }
    }
}
