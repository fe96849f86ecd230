//! Sends the requests that a run asks for. What the replies mean is for the run to say.

use poolwright_core::{
    Result,
    snapshot::{Kind, Metadata, Object},
    steps::{Action, ApiFailure, Eviction, NodeEdit, Operation, PodRef, Response, RunSpec, Write},
};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::command;
use crate::{
    Cluster, Control, Step,
    api::{CONFLICT_RETRIES, Call, Failure, Path, Query},
    temporary::{checkpoint_path, priority_classes},
};

/// The annotation on a run's Evictions, by which the webhook knows to leave them to the run's plan.
pub(crate) const PLANNED_BY: &str = "poolwright/operation";

pub(super) struct Executor<'a> {
    pub cluster: &'a Cluster,
    pub control: &'a Control,
    pub spec: &'a RunSpec,
    pub operation: Operation,
    pub stop_command: CancellationToken,
}

impl Executor<'_> {
    pub async fn execute(&self, action: Action) -> (Action, Response) {
        let response = self.try_execute(&action).await.unwrap_or_else(Response::Failed);
        (action, response)
    }

    async fn try_execute(&self, action: &Action) -> Result<Response, ApiFailure> {
        let Self { cluster, control, operation, .. } = self;
        let (api, id) = (&cluster.api, operation.id());
        match action {
            // These are the driver's own.
            Action::Watch | Action::Interrupt => {}
            Action::Read => {
                let read = cluster.read_without_pods(self.spec.required_kinds());
                return Ok(Response::Snapshot(cluster.with_log(read).await?.into()));
            }
            Action::ReadNode(name) => {
                let fields = Some(format!("spec.nodeName={name}"));
                let node = api.get(&Path::of(Kind::Node).named(name)).await?;
                let pods =
                    api.list(&Path::of(Kind::Pod), &Query { fields, ..Query::default() }).await?;
                return Ok(Response::Node(node, pods));
            }
            Action::EditPriorities { namespace, write, rules } => {
                cluster
                    .apply_rule_edit(namespace, write.clone(), rules, operation, control)
                    .await?;
            }
            Action::Undo(undone) => cluster.undo_if_recorded(undone, id, control).await?,
            Action::Revert(object) => cluster.revert_object(id, object).await?,
            Action::EditNode(node, edit) => drop(cluster.edit_node(node, operation, *edit).await?),
            Action::HoldNode(node, holds) => {
                cluster.edit_node(node, operation, NodeEdit::Hold(*holds)).await?;
            }
            Action::EditNodePool(name, edit) => {
                let decide = |pool: &Value| operation.edit_node_pool(pool, *edit);
                api.edit(&Path::of(Kind::NodePool).named(name), None, CONFLICT_RETRIES, decide)
                    .await?;
            }
            Action::ResetCheckpoint(data) => {
                let path = checkpoint_path(id);
                let map = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": path.name }, "data": data });
                api.delete_if_present(&path).await?;
                match api.write(&path, &Write::Create(map)).await {
                    // The first try had gone through.
                    Err(failure) if failure.is_conflict() => {}
                    outcome => outcome?,
                }
            }
            Action::SaveCheckpoint(data) => {
                api.write(&checkpoint_path(id), &Write::Patch(json!({ "data": data }))).await?;
            }
            Action::DeleteCheckpoint(id) => cluster.delete_checkpoint(id).await?,
            Action::CreatePriorityClass(class) => {
                api.write(&priority_classes(), &Write::Create(class.clone())).await?;
            }
            Action::DeletePriorityClass => cluster.delete_priority_classes(&|of| of == id).await?,
            Action::CreatePlaceholder(pod, manifest) => {
                api.write(&pod_path(pod), &Write::Create(manifest.clone())).await?;
            }
            Action::DeletePlaceholder(pod) => api.delete_if_present(&pod_path(pod)).await?,
            Action::DeletePlaceholders => cluster.delete_placeholders(id).await?,
            Action::Evict(eviction) => {
                self.make_room(eviction.placeholder.as_ref()).await;
                self.evict(eviction).await?;
                let PodRef { namespace, name } = &eviction.pod;
                let pod = json!({ "apiVersion": "v1", "kind": "Pod", "namespace": namespace, "name": name, "uid": eviction.uid });
                cluster.events.leave(api, pod, "Evicted", id).await;
            }
            Action::Release { pod, write, placeholder } => {
                self.make_room(placeholder.as_ref()).await;
                api.write(&Path::object(Kind::Pod, pod.metadata()), write).await?;
            }
            Action::GiveBack(id) => cluster.give_back_pods(id).await?,
            // It lists rather than gets, which takes no permission that the plan did not.
            Action::GetWorkload(key, kind) => {
                let query = Query {
                    fields: Some(format!("metadata.name={}", key.name)),
                    ..Query::default()
                };
                let found = api.list(&Path::of(*kind).within(&key.namespace), &query).await?.pop();
                return Ok(Response::Workload(found));
            }
            Action::RunCommand { command, node } => {
                let message = format!("running the command for Node {node}");
                control.report(Step::Changed, format!("Node {node}"), message, (0, 0));
                command::run(command, node, &self.stop_command).await?;
            }
        }
        Ok(Response::Done)
    }

    async fn make_room(&self, placeholder: Option<&PodRef>) {
        if let Some(placeholder) = placeholder {
            // If this fails, the replacement preempts it or the run deletes it later.
            let _ = self.cluster.api.impatient().delete_if_present(&pod_path(placeholder)).await;
        }
    }

    async fn evict(&self, eviction: &Eviction) -> Result<(), Failure> {
        let api = &self.cluster.api;
        let options = json!({ "preconditions": { "uid": eviction.uid }, "gracePeriodSeconds": eviction.grace_period });
        let pod = pod_path(&eviction.pod);
        if eviction.ignores_budget {
            return api.send_once::<IgnoredAny>(Call::delete(&pod, &options)).await.map(drop);
        }
        let annotations = json!({ PLANNED_BY: self.operation.id() });
        self.cluster.send_eviction(pod, options, annotations).await
    }
}

impl Cluster {
    /// Asks once, outside any run. False if the server says to try again later.
    pub(crate) async fn evict_if_allowed(&self, pod: &Metadata) -> Result<bool> {
        let options = json!({ "preconditions": { "uid": pod.uid() } });
        match self.send_eviction(Path::object(Kind::Pod, pod), options, json!({})).await {
            Err(failure) if failure.is(429) => Ok(false),
            Err(failure) if !failure.is_not_found() => Err(failure.into()),
            _ => Ok(true),
        }
    }

    async fn send_eviction(
        &self,
        pod: Path,
        options: Value,
        annotations: Value,
    ) -> Result<(), Failure> {
        let body = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": { "name": pod.name, "namespace": pod.namespace, "annotations": annotations },
            "deleteOptions": options,
        });
        self.api.send_once::<IgnoredAny>(Call::create(&pod.sub("eviction"), &body)).await.map(drop)
    }
}

fn pod_path(pod: &PodRef) -> Path {
    Path::of(Kind::Pod).within(&pod.namespace).named(&pod.name)
}
