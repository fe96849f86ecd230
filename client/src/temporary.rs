//! Removes what a migration sets up only for its own duration: placeholders, their PriorityClass,
//! the pods that it has released, and its checkpoint. A run's end and `undo` both use this.

use std::time::Duration;

use poolwright_core::{
    Result,
    snapshot::{Kind, Metadata, Namespace, Object, Pod},
    steps::{
        LOG_NAMESPACE, PLACEHOLDER_LABEL, RELEASED_LABEL, checkpoint_name, give_back, mark_surplus,
        priority_class_name,
    },
};

use crate::{
    Cluster,
    api::{Path, Query},
};

/// The ReplicaSet controller has to see a pod's deletion cost before it is asked to remove one.
const CONTROLLER_LAG: Duration = Duration::from_millis(100);

pub(crate) fn priority_classes() -> Path {
    Path::new("scheduling.k8s.io/v1", "priorityclasses")
}

pub(crate) fn checkpoint_path(id: &str) -> Path {
    Path::of(Kind::ConfigMap).within(LOG_NAMESPACE).named(&checkpoint_name(id))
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

    pub(crate) async fn delete_checkpoint(&self, id: &str) -> Result<()> {
        match self.api.delete_if_present(&checkpoint_path(id)).await {
            // Whoever may not delete it has not kept it either.
            Err(failure) if !failure.is(403) => Err(failure.into()),
            _ => Ok(()),
        }
    }

    /// Cancels an operation's surges.
    pub(crate) async fn give_back_pods(&self, id: &str) -> Result<()> {
        let query = Query { labels: Some(format!("{RELEASED_LABEL}={id}")), ..Query::default() };
        let released: Vec<Pod> = self.api.list(&Path::of(Kind::Pod), &query).await?;
        let mut jobs = Vec::new();
        for (pod, write) in
            released.iter().filter_map(|pod| Some((pod.metadata(), give_back(pod)?)))
        {
            let job = async move {
                self.keep_original_pod(pod).await;
                match self.api.write(&Path::object(Kind::Pod, pod), &write).await {
                    Err(failure) if !failure.is_not_found() => Err(failure.into()),
                    _ => Ok(()),
                }
            };
            jobs.push((format!("Pod {}", pod.full_name()), job));
        }
        self.each("give back", jobs, |_, (), _| {}).await
    }

    /// Has a surge that is cancelled lose its new pod. If this fails the ReplicaSet chooses for
    /// itself, which is better than leaving a pod too many.
    pub(crate) async fn keep_original_pod(&self, surged: &Metadata) {
        let path = Path::of(Kind::Pod).within(surged.namespace());
        let pods: Vec<Pod> = self.api.list(&path, &Query::default()).await.unwrap_or_default();
        let Some((pod, write)) = mark_surplus(&pods, surged) else { return };
        match self.api.write(&path.named(pod.name()), &write).await {
            Ok(()) => tokio::time::sleep(CONTROLLER_LAG).await,
            Err(failure) => {
                tracing::debug!(
                    action = failure.action,
                    "the ReplicaSet chooses which pod to remove"
                );
            }
        }
    }
}
