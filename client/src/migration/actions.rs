//! Sends the requests that a run asks for. What the replies mean is for the run to say.

use poolwright_core::{
    Result, codes,
    snapshot::{Kind, Object, Workload},
    steps::{
        Action, ApiFailure, Eviction, Operation, PodRef, Response, WorkloadKey, Write,
        surge::{self, SurgeStep},
    },
    undo::UndoRequest,
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::{
    Cluster, Control,
    api::{CONFLICT_RETRIES, Call, Edited, Failure, Path, Query},
    temporary::{deployment_path, priority_classes},
};

impl Cluster {
    pub(super) async fn execute(
        &self,
        action: &Action,
        operation: &Operation,
        control: &Control,
    ) -> Response {
        self.try_execute(action, operation, control).await.unwrap_or_else(Response::Failed)
    }

    async fn try_execute(
        &self,
        action: &Action,
        operation: &Operation,
        control: &Control,
    ) -> Result<Response, ApiFailure> {
        match action {
            Action::EditPriorities { namespace, write, rules } => {
                self.apply_rule_edit(namespace, write.clone(), rules, operation, control).await?;
            }
            Action::Undo(id) => self.undo_if_recorded(id, control).await?,
            Action::EditNode(node, edit) => drop(self.edit_node(node, operation, *edit).await?),
            Action::EditNodePool(name, edit) => {
                let decide = |pool: &Value| operation.edit_node_pool(pool, *edit);
                self.api
                    .edit(&Path::of(Kind::NodePool).named(name), None, CONFLICT_RETRIES, decide)
                    .await?;
            }
            Action::CreatePriorityClass(class) => {
                self.api.write(&priority_classes(), &Write::Create(class.clone())).await?
            }
            Action::CreatePlaceholder(pod, manifest) => {
                self.api.write(&pod_path(pod), &Write::Create(manifest.clone())).await?
            }
            Action::DeletePlaceholder(pod) => self.api.delete_if_present(&pod_path(pod)).await?,
            Action::Evict(eviction) => {
                self.evict(eviction).await?;
                let PodRef { namespace, name, .. } = &eviction.pod;
                let pod = json!({ "apiVersion": "v1", "kind": "Pod", "namespace": namespace, "name": name, "uid": eviction.uid });
                self.events.leave(&self.api, pod, "Evicted", operation.id()).await;
            }
            Action::GetWorkload(key, kind) => {
                return Ok(Response::Workload(self.get_workload(key, *kind).await?));
            }
            Action::Surge(key, step) => return self.take_surge_step(key, step, operation).await,
        }
        Ok(Response::Done)
    }

    /// An operation that has no records left, or never had any, needs no undoing.
    pub(super) async fn undo_if_recorded(&self, id: &str, control: &Control) -> Result<()> {
        match self.undo(&UndoRequest::default().id(id), control).await {
            Err(error) if error.code() != codes::UNKNOWN_OPERATION => Err(error),
            _ => Ok(()),
        }
    }

    async fn evict(&self, eviction: &Eviction) -> Result<(), Failure> {
        if let Some(placeholder) = &eviction.placeholder {
            // If this fails, the replacement preempts it or the run deletes it later.
            let _ = self.api.impatient().delete_if_present(&pod_path(placeholder)).await;
        }
        let options = json!({ "preconditions": { "uid": eviction.uid }, "gracePeriodSeconds": eviction.grace_period });
        let pod = pod_path(&eviction.pod);
        if eviction.ignores_budget {
            return self.api.send_once::<IgnoredAny>(Call::delete(&pod, &options)).await.map(drop);
        }
        let body = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": { "name": eviction.pod.name, "namespace": eviction.pod.namespace },
            "deleteOptions": options,
        });
        self.api.send_once::<IgnoredAny>(Call::create(&pod.sub("eviction"), &body)).await.map(drop)
    }

    /// Lists rather than gets, which takes no permission that the plan did not.
    async fn get_workload(
        &self,
        key: &WorkloadKey,
        kind: Kind,
    ) -> Result<Option<Box<Workload>>, Failure> {
        let query =
            Query { fields: Some(format!("metadata.name={}", key.name)), ..Query::default() };
        Ok(self.api.list(&Path::of(kind).within(&key.namespace), &query).await?.pop())
    }

    async fn take_surge_step(
        &self,
        key: &WorkloadKey,
        step: &SurgeStep,
        operation: &Operation,
    ) -> Result<Response, ApiFailure> {
        match step {
            SurgeStep::ScaleUp => {
                let before = self.edit_deployment(key, |it| surge::scale_up(it, operation)).await?;
                Ok(Response::Workload(before))
            }
            SurgeStep::HoldAutoscalers => {
                let path = Path::of(Kind::HorizontalPodAutoscaler).within(&key.namespace);
                let autoscalers: Vec<Value> = self.api.list(&path, &Query::default()).await?;
                for autoscaler in
                    autoscalers.iter().filter(|it| surge::is_autoscaler_of(it, &key.name))
                {
                    let path = path
                        .clone()
                        .named(autoscaler["metadata"]["name"].as_str().unwrap_or_default());
                    let hold = |current: &Value| Ok(surge::hold_autoscaler(current, operation));
                    self.api.edit(&path, Some(autoscaler), CONFLICT_RETRIES, hold).await?;
                }
                Ok(Response::Done)
            }
            SurgeStep::MarkOldPod(pod) => {
                self.api
                    .write(&Path::object(Kind::Pod, pod.metadata()), &surge::remove_first(pod))
                    .await?;
                Ok(Response::Done)
            }
            SurgeStep::ScaleDown { available } => {
                let before =
                    self.edit_deployment(key, |it| surge::scale_down(it, *available)).await?;
                if !before.as_ref().is_some_and(|it| surge::awaits_availability(it, *available)) {
                    self.release_autoscalers(operation.id(), Some(key)).await?;
                }
                Ok(Response::Workload(before))
            }
        }
    }

    /// Gives the Deployment as it was last read, unless it is gone.
    async fn edit_deployment(
        &self,
        key: &WorkloadKey,
        decide: impl Fn(&Workload) -> Option<Write>,
    ) -> Result<Option<Box<Workload>>> {
        let mut last_read = None;
        let decide = |found: &Workload| {
            last_read = Some(Box::new(found.clone()));
            Ok(decide(found))
        };
        let path = deployment_path(&key.namespace, &key.name);
        let edited = self.api.edit(&path, None, CONFLICT_RETRIES, decide).await?;
        Ok(last_read.filter(|_| edited != Edited::Gone))
    }
}

fn pod_path(pod: &PodRef) -> Path {
    Path::of(Kind::Pod).within(&pod.namespace).named(&pod.name)
}
