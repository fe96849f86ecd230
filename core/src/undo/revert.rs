//! Taking an operation back, one object at a time.

use std::time::SystemTime;

use serde_json::{Value, json};

use super::{
    Restoration, UNCHANGED, UndoRequest, Undone, holds,
    intent::EVICTION,
    log::{Log, Outcome, StoredEntry},
    node_pool,
    operation::with_taints,
    priorities::PriorityUndo,
    record::{CordonUndo, Record, Records, read},
    recorded::{ChangedObject, Recorded, RecordedOperation, unreadable_record},
    release,
    sequence::closing_entry,
    surge_label,
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot,
    apimachinery::write::Write,
    codes,
    diagnostics::{counted, nearest, options::AUTOSCALER_NAMESPACE},
    nodes::taints::Taint,
    snapshot::{Kind, Node, PLACEHOLDER_LABEL, Scaler, Workload, autoscaler::PRIORITIES_NAME},
};

/// An object that may hold a record.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectRef {
    /// Its kind.
    pub kind: Kind,
    /// Its namespace, if it has one.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl ObjectRef {
    pub(crate) fn of(object: &ChangedObject<'_>) -> Self {
        let (namespace, name) = object.metadata.key();
        Self { kind: object.kind, namespace: namespace.into(), name: name.into() }
    }
}

impl std::fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// What undoing one operation takes.
#[derive(Clone, Debug, Default)]
pub struct UndoWork {
    /// The answer, as yet with no changes.
    pub answer: Undone,
    /// The objects, in waves. The latest records go last, so that an undo that is cut short
    /// leaves its operation the latest.
    pub waves: Vec<Vec<ObjectRef>>,
    /// The placeholder pods that it has left.
    pub placeholders: Vec<ObjectRef>,
    /// The ids of the operations whose checkpoints are of no more use afterwards.
    pub checkpoints: Vec<String>,
    /// The ids of the other operations that have records.
    pub others: Vec<String>,
    /// What to add to the log afterwards.
    pub log_entry: Option<StoredEntry>,
    priorities: PriorityUndo,
}

impl UndoWork {
    /// Finds the operation that is asked for.
    pub fn new(snapshot: &Snapshot, request: &UndoRequest, now: SystemTime) -> Result<Self> {
        let Recorded { mut operations, mut findings } = Recorded::of(snapshot);
        // The webhook's surges come and go, and are never what somebody means by the latest.
        operations.retain(|it| request.id.is_some() || !it.id.starts_with(EVICTION));
        let mut answer =
            Undone { dry_run: request.dry_run, cluster: snapshot.identity(), ..Undone::default() };
        let wanted = request.id.as_deref();
        if wanted == Some(UNCHANGED) {
            findings.push(Finding::info(codes::NOTHING_TO_UNDO, "that command changed nothing"));
            return Ok(Self { answer: Undone { findings, ..answer }, ..Self::default() });
        }
        let log = Log::of(snapshot);
        if let Some(logged) = only_in_log(&log, &operations, wanted, &|_| true) {
            let id = &logged.entry.id;
            findings.push(nothing_left(snapshot, logged)?);
            answer.id = Some(id.clone());
            answer.command = Some(logged.entry.command.clone());
            return Ok(Self {
                answer: Undone { findings, ..answer },
                checkpoints: vec![id.clone()],
                others: operations.iter().map(|other| other.id.into()).collect(),
                log_entry: (!logged.entry.outcome.is_closed())
                    .then(|| closing_entry(snapshot, id, &logged.summary(), Outcome::Undone, now)),
                ..Self::default()
            });
        }
        let Some(operation) =
            operations.iter().find(|operation| wanted.is_none_or(|id| operation.id == id))
        else {
            if let Some(id) = wanted {
                return Err(unknown_operation(id, &operations).with_findings(findings));
            }
            findings.push(Finding::info(codes::NOTHING_TO_UNDO, "there is no operation to undo"));
            return Ok(Self { answer: Undone { findings, ..answer }, ..Self::default() });
        };
        if wanted.is_none() && !snapshot.has(Kind::ConfigMap) {
            let message = "the priority ConfigMap cannot be read, and may hold a later operation";
            let id = operation.id;
            let command = &operation.summary.command;
            return Err(Error::new(ErrorKind::Cluster, codes::FORBIDDEN, message)
                .with_help(format!("to take back `{command}`, run `poolwright undo {id}`")));
        }
        if operation.objects.iter().any(|object| !object.is_readable) {
            let Finding { code, message, help, .. } =
                unreadable_record(operation.id, Some(&operation.summary));
            return Err(
                Error::new(ErrorKind::Blocked, code, message).with_help(help.unwrap_or_default())
            );
        }
        if operation.summary.is_migration() {
            let message = "undo does not move pods back: they stay where they are now";
            let finding = Finding::info(codes::PODS_STAY, message);
            findings.push(finding.with_help("to move them back as well, use `poolwright rollback` in place of `undo`, or migrate the other way"));
        }
        let (priorities, warning) = PriorityUndo::new(snapshot, operation, &operations);
        findings.extend(warning);
        answer.id = Some(operation.id.into());
        answer.command = Some(operation.summary.command.clone());
        answer.findings = findings;

        let placeholders = operation.objects.iter().filter(|object| is_placeholder(object));
        let others = operations.iter().filter(|other| other.id != operation.id);
        Ok(Self {
            answer,
            waves: waves(operation),
            placeholders: placeholders.map(ObjectRef::of).collect(),
            checkpoints: [operation.id.into()]
                .into_iter()
                .chain(operation.summary.rolls_back.clone())
                .collect(),
            others: others.map(|other| other.id.into()).collect(),
            // A rollback removes its own records as it ends, and writes its own entry.
            log_entry: (operation.summary.rolls_back.is_none()
                || log.outcome_of(operation.id) != Some(Outcome::Running))
            .then(|| {
                closing_entry(snapshot, operation.id, &operation.summary, Outcome::Undone, now)
            }),
            priorities,
        })
    }

    /// Undoes the operation with this id, on whatever objects [`revert`](Self::revert) is given.
    pub fn of(id: &str) -> Self {
        Self { answer: Undone { id: Some(id.into()), ..Undone::default() }, ..Self::default() }
    }

    /// What deleting the placeholders comes to, if there are any.
    pub fn placeholder_deletion(&self) -> Option<Restoration> {
        let object = counted(self.placeholders.len(), "placeholder pod");
        (!self.placeholders.is_empty()).then(|| Restoration { object, change: "deleted".into() })
    }

    /// The write that restores an object, as the server gave it, and what that write does.
    pub fn revert(&self, kind: Kind, object: &Value) -> Result<Option<(Write, Restoration)>> {
        let id = self.answer.id.as_deref().unwrap_or_default();
        let object_name =
            read::<Node>(&json!({ "metadata": object["metadata"] }))?.metadata.describe(kind);
        let reverted = match kind {
            Kind::Node => node(id, &read(object)?)?,
            Kind::Pod => release::give_back(&read(object)?)
                .map(|write| (write, "given back to its ReplicaSet")),
            Kind::ConfigMap => self.priorities.revert(id, &read(object)?, object)?,
            Kind::NodePool => node_pool::revert(id, &read(object)?)
                .map(|(patch, outcome)| (Write::Patch(patch), outcome)),
            Kind::HorizontalPodAutoscaler => scaler(id, &read(object)?),
            _ => deployment(id, &read(object)?),
        };
        Ok(reverted.map(|(write, change)| {
            (write, Restoration { object: object_name, change: change.into() })
        }))
    }
}

/// The operation that is meant, if its records have all gone, as they do with deleted nodes. With
/// no id, that is the latest one of the wanted sort.
pub(crate) fn only_in_log<'l>(
    log: &'l Log,
    recorded: &[RecordedOperation<'_>],
    id: Option<&str>,
    is_wanted: &dyn Fn(&Record) -> bool,
) -> Option<&'l StoredEntry> {
    let logged = match id {
        Some(id) => log.latest_of(id)?,
        None => {
            let latest = log.open().find(|stored| is_wanted(&stored.summary()))?;
            let is_later =
                |it: &RecordedOperation<'_>| is_wanted(&it.summary) && it.summary.at > latest.at;
            (!recorded.iter().any(is_later)).then_some(latest)?
        }
    };
    let has_records = |it: &RecordedOperation<'_>| {
        it.id == logged.entry.id || it.summary.rolls_back.as_ref() == Some(&logged.entry.id)
    };
    (!recorded.iter().any(has_records)).then_some(logged)
}

/// Says that nothing of an operation is left. Fails if a record may be where the snapshot cannot see.
pub(crate) fn nothing_left(snapshot: &Snapshot, logged: &StoredEntry) -> Result<Finding> {
    let was_read = |namespace: &&String| {
        snapshot.has(Kind::ConfigMap) && snapshot.autoscaler_namespace() == *namespace
    };
    let unread = logged.namespace.as_ref().filter(|namespace| !was_read(namespace));
    if let Some(namespace) = unread.filter(|_| !logged.entry.outcome.is_closed()) {
        let message = format!(
            "`{}` may have a record on the priority ConfigMap in {namespace}, which was not read",
            logged.entry.command
        );
        return Err(Error::input(codes::UNKNOWN_OPERATION, message).with_help(format!(
            "give that namespace as {AUTOSCALER_NAMESPACE}, with the right to read it"
        )));
    }
    let reason = match logged.entry.outcome {
        Outcome::Undone => "it has been undone already",
        Outcome::Finished => "it has been finished",
        _ => "no object holds a record of it, which happens when its nodes are deleted",
    };
    let message = format!("nothing of `{}` is left: {reason}", logged.entry.command);
    Ok(Finding::info(codes::NOTHING_LEFT, message))
}

pub(crate) fn unknown_operation(id: &str, known: &[RecordedOperation<'_>]) -> Error {
    let help = match nearest(id, known.iter().map(|operation| operation.id)) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None => "it may be undone already; `poolwright history` lists the rest".into(),
    };
    Error::input(codes::UNKNOWN_OPERATION, format!("no operation is {id:?}")).with_help(help)
}

/// The ConfigMap first, and the objects with the latest records last.
fn waves(operation: &RecordedOperation<'_>) -> Vec<Vec<ObjectRef>> {
    let mut waves = Vec::new();
    if let Some(namespace) = operation.summary.namespace.clone() {
        waves.push(vec![ObjectRef {
            kind: Kind::ConfigMap,
            namespace,
            name: PRIORITIES_NAME.into(),
        }]);
    }
    let mut objects: Vec<_> = operation
        .objects
        .iter()
        .filter(|object| object.kind != Kind::ConfigMap && !is_placeholder(object))
        .collect();
    objects.sort_by_key(|object| object.at);
    let (earlier, latest) =
        objects.split_at(objects.partition_point(|object| object.at < operation.summary.at));
    for wave in [earlier, latest].into_iter().filter(|wave| !wave.is_empty()) {
        waves.push(wave.iter().map(|object| ObjectRef::of(object)).collect());
    }
    waves
}

fn is_placeholder(object: &ChangedObject<'_>) -> bool {
    object.metadata.labels.get(PLACEHOLDER_LABEL).is_some()
}

type Reverted = Option<(Write, &'static str)>;

fn node(id: &str, node: &Node) -> Result<Reverted> {
    let mut records = Records::of(&node.metadata);
    let Some(record) = records.get(id).cloned() else { return Ok(None) };
    records.remove(id);
    let (mut change, mut outcome) = match record.cordon {
        Some(ours) => cordon(ours, &record, &mut records, node),
        None if record.taints.is_empty() => (json!({}), "record removed"),
        None => (json!({}), "left as it is: its taints have been changed since"),
    };
    if holds::lift(node, id, &record, &mut records, &mut change) && record.cordon.is_none() {
        outcome = if record.keeps_out { "open to pods again" } else { "open to the scalers again" };
    }
    if !record.taints.is_empty() {
        let current = Taint::all_of(node)?;
        let taints = record.taints.iter().rfold(current.clone(), |t, undo| undo.revert(&t));
        if taints != current {
            change["spec"]["taints"] = with_taints(&taints)["spec"]["taints"].take();
            outcome = if record.cordon.is_some() { outcome } else { "taints restored" };
        }
    }
    Ok(Some((Write::Patch(records.with(change)), outcome)))
}

fn cordon(
    ours: CordonUndo,
    record: &Record,
    records: &mut Records<'_>,
    node: &Node,
) -> (Value, &'static str) {
    let next = records.all.iter().find(|(_, later)| later.at > record.at && later.cordon.is_some());
    if let Some((id, mut later)) = next.cloned() {
        // Undoing that one now leads back to the state before both.
        if let Some(theirs) = later.cordon.as_mut().filter(|theirs| theirs.was == ours.set) {
            theirs.was = ours.was;
            records.put(id, &later);
        }
        return (json!({}), "left as it is, for a later operation");
    }
    let outcome = match (ours.was, node.spec.unschedulable) {
        (true, true) => "stays cordoned, as it was before",
        (false, false) => "is uncordoned already",
        (_, now) if now != ours.set => "left as it is: it has been changed since",
        (false, true) if node.is_cordoned_by_another() => "stays cordoned by somebody else",
        (was, _) => {
            let change = json!({ "spec": { "unschedulable": was.then_some(true) } });
            return (change, if was { "cordoned again" } else { "uncordoned" });
        }
    };
    (json!({}), outcome)
}

fn deployment(id: &str, deployment: &Workload) -> Reverted {
    surge_label::read(deployment).filter(|(owner, _)| *owner == id)?;
    let outcome = match deployment.spec.replicas {
        Some(2) => "extra replica removed",
        _ => "left as it is: it has been scaled since",
    };
    Some((Write::Patch(surge_label::lower(deployment, id)), outcome))
}

fn scaler(id: &str, scaler: &Scaler) -> Reverted {
    let mut records = Records::of(&scaler.metadata);
    let bounds = records.get(id)?.bounds?;
    records.remove(id);
    let mut change = json!({ "metadata": { "labels": { surge_label::AUTOSCALER_LABEL: null } } });
    let mut outcome = "left as it is: its bounds have been changed since";
    if scaler.spec.min_replicas == Some(2) {
        change["spec"]["minReplicas"] = bounds.min.into();
        if scaler.spec.max_replicas == 2 {
            change["spec"]["maxReplicas"] = bounds.max.min(2).into();
        }
        outcome = "minReplicas restored";
    }
    Some((Write::Patch(records.with(change)), outcome))
}
