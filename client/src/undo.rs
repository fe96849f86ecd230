//! Listing operations, and taking them back.

use std::time::SystemTime;

use poolwright_core::{
    Finding, Result, codes,
    migration::CordonRequest,
    snapshot::{Kind, Metadata, Object},
    steps::{LegacyUndo, ObjectRef, PLACEHOLDER_LABEL, UndoWork},
    undo::{self, History, Restoration, UndoRequest, Undone},
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Cluster, Control, Scope, Step,
    api::{CONFLICT_RETRIES, Path, need},
    migration::priorities_need,
};

impl Cluster {
    /// The operations that can be undone, the latest first.
    pub async fn history(&self) -> Result<History> {
        Ok(undo::history(&self.read_records().await?))
    }

    /// Takes back what one operation changed, and only that. Pods do not move back:
    /// [`rollback`](Self::rollback) does that too.
    pub async fn undo(&self, request: &UndoRequest, control: &Control) -> Result<Undone> {
        control
            .run(async { self.take_back(&self.plan_undo(request).await?, request, control).await })
            .await
    }

    /// Undoes an operation for a rollback. One that has no records left, or never had any, needs no
    /// undoing. The checkpoints stay until the rollback undoes itself, as it goes by them.
    pub(crate) async fn undo_if_recorded(
        &self,
        id: &str,
        rollback: &str,
        control: &Control,
    ) -> Result<()> {
        let request = UndoRequest::default().id(id);
        match self.plan_undo(&request).await {
            Ok(mut work) => {
                work.checkpoints.retain(|_| id == rollback);
                self.take_back(&work, &request, control).await.map(drop)
            }
            Err(error) if error.code() == codes::UNKNOWN_OPERATION => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Takes back what an operation has done to one object.
    pub(crate) async fn revert_object(&self, id: &str, object: &ObjectRef) -> Result<()> {
        let work = UndoWork::of(id);
        let revert = |found: &Value| Ok(work.revert(object.kind, found)?.map(|(write, _)| write));
        match self.api.edit(&path(object), None, CONFLICT_RETRIES, revert).await {
            // Then it could not be changed either.
            Err(error) if error.code() == codes::FORBIDDEN => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    async fn plan_undo(&self, request: &UndoRequest) -> Result<UndoWork> {
        UndoWork::new(&self.read_records().await?, request, SystemTime::now())
    }

    async fn take_back(
        &self,
        work: &UndoWork,
        request: &UndoRequest,
        control: &Control,
    ) -> Result<Undone> {
        let undone = self.revert(work, request, control).await?;
        if let Some(entry) = work.log_entry.as_ref().filter(|_| !request.dry_run) {
            self.add_to_log(entry).await;
        }
        Ok(undone)
    }

    async fn revert(
        &self,
        work: &UndoWork,
        request: &UndoRequest,
        control: &Control,
    ) -> Result<Undone> {
        // Every object is read and judged before any is written, so a refusal changes nothing.
        let mut waves = Vec::new();
        let mut answer = work.answer.clone();
        let mut needs = Vec::new();
        for wave in &work.waves {
            let reads: Vec<_> = wave
                .iter()
                .map(|reference| (reference.to_string(), self.read_object(reference)))
                .collect();
            let mut objects = Vec::new();
            self.each("read", reads, |_, found, _| objects.extend(found)).await?;
            objects.sort_by_key(|(reference, _)| reference.to_string());
            for (reference, object) in &objects {
                let Some((write, change)) = work.revert(reference.kind, object)? else { continue };
                let any = if reference.kind == Kind::Node {
                    Path::of(Kind::Node)
                } else {
                    path(reference)
                };
                needs.push(need(any, &write));
                answer.changes.push(change);
            }
            waves.push(objects);
        }
        answer.changes.extend(work.placeholder_deletion());
        if request.dry_run {
            return Ok(answer);
        }
        needs.dedup();
        self.api.require(&needs).await?;

        let total = answer.changes.len();
        let mut changes = Vec::new();
        if let Some(id) = answer.id.as_ref().filter(|_| !work.placeholders.is_empty()) {
            match self.delete_placeholders(id).await {
                Ok(()) => changes.extend(work.placeholder_deletion()),
                // Undoing takes no right to delete pods, so the rest goes on without it.
                Err(error) if !self.may_delete(&work.placeholders).await? => {
                    let message = format!("the placeholders are left: {error}");
                    let help = format!(
                        "have them deleted: kubectl delete pods -A -l {PLACEHOLDER_LABEL}={id}"
                    );
                    answer
                        .findings
                        .push(Finding::warning(codes::NOT_DONE, message).with_help(help));
                }
                Err(error) => return Err(error),
            }
        }
        self.delete_priority_classes(&|id| work.others.iter().all(|other| other != id)).await?;
        // Once the last record has gone, nothing would show that a checkpoint is left.
        for id in &work.checkpoints {
            self.delete_checkpoint(id).await?;
        }
        for wave in &waves {
            let mut jobs = Vec::new();
            for (reference, object) in wave {
                jobs.push((reference.to_string(), self.restore(work, reference, object)));
            }
            self.each("restore", jobs, |object, change: Option<Restoration>, _| {
                let Some(change) = change else { return };
                let message = format!("{object}: {}", change.change);
                changes.push(change);
                control.report(Step::Restored, object, message, (changes.len(), total));
            })
            .await?;
        }
        changes.sort_by(|a, b| a.object.cmp(&b.object));
        answer.changes = changes;
        Ok(answer)
    }

    async fn may_delete(&self, pods: &[ObjectRef]) -> Result<bool> {
        let namespace = pods.first().map_or("", |pod| &pod.namespace);
        Ok(self.api.may("delete", &Path::of(Kind::Pod).within(namespace)).await?)
    }

    async fn read_object<'a>(
        &self,
        reference: &'a ObjectRef,
    ) -> Result<Option<(&'a ObjectRef, Value)>> {
        let mut object: Option<Value> = self.api.get(&path(reference)).await?;
        if let Some(Value::Object(fields)) = &mut object {
            fields.remove("status");
        }
        Ok(object.map(|object| (reference, object)))
    }

    async fn restore(
        &self,
        work: &UndoWork,
        reference: &ObjectRef,
        object: &Value,
    ) -> Result<Option<Restoration>> {
        if matches!(reference.kind, Kind::Pod | Kind::Deployment)
            && let Ok(surged) = Metadata::deserialize(&object["metadata"])
        {
            self.keep_original_pod(&surged).await;
        }
        let mut last = None;
        let decide = |object: &Value| {
            let (write, change) = work.revert(reference.kind, object)?.unzip();
            last = change.or(last.take());
            Ok(write)
        };
        self.api.edit(&path(reference), Some(object), CONFLICT_RETRIES, decide).await?;
        Ok(last)
    }

    /// Undoes a cordon that is known by its request, as k8s-nodepool-cordon's `-undo` does: by
    /// poolwright's record of it or, if that program did it, by what the cluster shows.
    pub async fn undo_cordon(&self, request: &CordonRequest, control: &Control) -> Result<Undone> {
        let snapshot =
            control.run(self.read(Scope::Priorities, &[Kind::Node, Kind::ConfigMap])).await?;
        if let Some(id) = LegacyUndo::recorded(&snapshot, request) {
            let undo = UndoRequest::default().id(id).dry_run(request.dry_run);
            return self.undo(&undo, control).await;
        }
        let mut work = LegacyUndo::new(&snapshot, request)?;
        let rules = work.rules.take();
        let apply = async {
            let mut needs =
                Vec::from_iter(rules.iter().map(|write| priorities_need(&snapshot, write)));
            needs.extend(work.nodes.first().map(|_| ("patch", Path::of(Kind::Node))));
            self.api.require(&needs).await?;
            let mut jobs = Vec::new();
            for &node in &work.nodes {
                jobs.push((format!("Node {}", node.metadata().name()), async move {
                    let path = Path::object(Kind::Node, node.metadata());
                    self.api
                        .edit(&path, Some(node), CONFLICT_RETRIES, |node| {
                            Ok(LegacyUndo::uncordon(node))
                        })
                        .await
                }));
            }
            // The rules go last: they are the evidence that a second try would need.
            self.each("uncordon", jobs, |object, _, count| {
                control.report(
                    Step::Restored,
                    object.clone(),
                    format!("{object}: uncordoned"),
                    count,
                );
            })
            .await?;
            match rules {
                Some(write) => {
                    self.write_priorities(snapshot.autoscaler_namespace(), write, |fresh| {
                        LegacyUndo::rules(fresh, request)
                    })
                    .await
                }
                None => Ok(()),
            }
        };
        if !request.dry_run {
            control.run(apply).await?;
        }
        Ok(work.answer)
    }
}

pub(crate) fn path(reference: &ObjectRef) -> Path {
    Path::of(reference.kind).within(&reference.namespace).named(&reference.name)
}
