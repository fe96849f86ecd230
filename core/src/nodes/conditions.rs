//! Node conditions: what setting or removing one does to a node's list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Error, Result, Timestamp,
    apimachinery::{labels::check_key, write::Write},
    codes,
    diagnostics::options::FORCE,
};

const KUBELET_TYPES: [&str; 4] = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];
const STATUSES: [&str; 3] = ["True", "False", "Unknown"];
// The bounds that Kubernetes puts on `metav1.Condition`.
const MAX_REASON_BYTES: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 32 * 1024;

/// A node condition. Kubernetes' camel-case names are read too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct NodeCondition {
    /// What it is about, such as `KernelDeadlock`. A node has one condition of each type.
    pub r#type: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    /// Why, in one word for programs.
    pub reason: String,
    /// Why, for people.
    pub message: String,
    /// When it was last written.
    #[serde(alias = "lastHeartbeatTime")]
    pub last_heartbeat_time: Option<Timestamp>,
    /// When its status last changed.
    #[serde(alias = "lastTransitionTime")]
    pub last_transition_time: Option<Timestamp>,
}

/// A change to one condition.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConditionEdit {
    /// The condition's type.
    pub r#type: String,
    /// `True`, `False` or `Unknown`, in any case. Required unless `remove` is set.
    pub status: Option<String>,
    /// Why, in one word for programs. If left out, the old one stays until the status changes.
    pub reason: Option<String>,
    /// Why, for people. If left out, the old one stays until the status changes.
    pub message: Option<String>,
    /// Take the condition away.
    pub remove: bool,
    /// Move the heartbeat time even when nothing else changes.
    pub heartbeat: bool,
    /// Allow one of the kubelet's own types, such as `Ready`.
    pub force: bool,
}

crate::setters! {
    ConditionEdit {
        reason: text,
        message: text,
        heartbeat: switch,
        force: switch,
    }
}

impl ConditionEdit {
    /// Sets the condition of this type to `True`, `False` or `Unknown`.
    pub fn new(r#type: impl Into<String>, status: impl Into<String>) -> Self {
        Self { r#type: r#type.into(), status: Some(status.into()), ..Self::default() }
    }

    /// Removes the condition of this type.
    ///
    /// ```
    /// use poolwright_core::conditions::ConditionEdit;
    /// assert!(ConditionEdit::removal("Drained").validate().is_ok());
    /// assert!(ConditionEdit::removal("Ready").validate().is_err());
    /// ```
    pub fn removal(r#type: impl Into<String>) -> Self {
        Self { r#type: r#type.into(), remove: true, ..Self::default() }
    }
}

/// Asks what an edit does to a list of conditions.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffConditionsRequest {
    /// The node's conditions now.
    pub conditions: Vec<NodeCondition>,
    /// The change.
    pub edit: ConditionEdit,
    /// The time to write. Required unless the edit removes.
    pub now: Option<Timestamp>,
}

impl DiffConditionsRequest {
    /// Asks what `edit` does to `conditions`.
    pub fn new(conditions: impl IntoIterator<Item = NodeCondition>, edit: ConditionEdit) -> Self {
        Self { conditions: conditions.into_iter().collect(), edit, now: None }
    }
}

crate::setters! {
    DiffConditionsRequest {
        now: some(Timestamp),
    }
}

/// What an edit does to a list of conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ConditionDiff {
    /// Whether the list is any different.
    pub changed: bool,
    /// The new list, in the old order. A new type goes last.
    pub conditions: Vec<NodeCondition>,
    /// The edited condition as it was, if the node had it.
    pub before: Option<NodeCondition>,
    /// The edited condition as it becomes, unless it is removed.
    pub after: Option<NodeCondition>,
    /// The strategic merge patch of a node's status that makes this edit, in Kubernetes' spelling.
    pub patch: Value,
}

/// What an edit does to one node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ConditionChange {
    /// The node's name.
    pub name: String,
    /// Whether the condition is any different.
    pub changed: bool,
    /// The condition as it was, if the node had it.
    pub before: Option<NodeCondition>,
    /// The condition as it becomes, unless it is removed.
    pub after: Option<NodeCondition>,
}

/// Sets or removes one condition. Its transition time moves only when its status does.
///
/// ```
/// use poolwright_core::conditions::{ConditionEdit, DiffConditionsRequest, diff_conditions};
/// let edit = ConditionEdit::new("Drained", "True");
/// let request = DiffConditionsRequest::new([], edit).now("2026-01-02T03:04:05Z".parse()?);
/// assert_eq!(diff_conditions(&request)?.conditions[0].last_transition_time, request.now);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn diff_conditions(request: &DiffConditionsRequest) -> Result<ConditionDiff> {
    let DiffConditionsRequest { conditions, edit, now } = request;
    let position = conditions.iter().position(|condition| condition.r#type == edit.r#type);
    let before = position.and_then(|index| conditions.get(index));
    let after = match (edit.checked_status()?, now) {
        (None, _) => None,
        (Some(status), Some(now)) => Some(edit.set(status, before, *now)),
        (Some(_), None) => return Err(invalid("`now` is needed to set a condition".into())),
    };

    let others = conditions.iter().filter(|condition| condition.r#type != edit.r#type);
    let mut conditions: Vec<_> = others.cloned().collect();
    if let Some(after) = &after {
        conditions.insert(position.unwrap_or(conditions.len()), after.clone());
    }
    Ok(ConditionDiff {
        changed: before != after.as_ref(),
        conditions,
        before: before.cloned(),
        patch: status_patch(&edit.r#type, after.as_ref()),
        after,
    })
}

/// Conditions merge by type, so the kubelet's are not in the patch at all.
fn status_patch(r#type: &str, after: Option<&NodeCondition>) -> Value {
    let item = match after {
        None => json!({ "type": r#type, "$patch": "delete" }),
        Some(after) => json!({
            "type": after.r#type,
            "status": after.status,
            "reason": after.reason,
            "message": after.message,
            "lastHeartbeatTime": after.last_heartbeat_time,
            "lastTransitionTime": after.last_transition_time,
        }),
    };
    json!({ "status": { "conditions": [item] } })
}

impl ConditionEdit {
    /// Checks the edit without a node to apply it to.
    pub fn validate(&self) -> Result<()> {
        self.checked_status().map(drop)
    }

    /// What the edit does to a node as the server gave it, and the write to its status.
    #[doc(hidden)]
    pub fn on(&self, node: &Value, now: Timestamp) -> Result<(ConditionChange, Option<Write>)> {
        let name = node["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        let mut all = node["status"]["conditions"].as_array().into_iter().flatten();
        let stored = all.find(|condition| condition["type"] == self.r#type);
        let current = stored.map(NodeCondition::deserialize).transpose();
        let current =
            current.map_err(|error| invalid(format!("node {name}: {error}")).with_source(error))?;
        let request = DiffConditionsRequest::new(current, self.clone()).now(now);
        let ConditionDiff { changed, before, after, mut patch, .. } = diff_conditions(&request)?;
        patch["metadata"] = json!({ "resourceVersion": node["metadata"]["resourceVersion"] });
        let write = changed.then_some(Write::StrategicPatch(patch));
        Ok((ConditionChange { name, changed, before, after }, write))
    }

    /// The status to set, or `None` to remove.
    fn checked_status(&self) -> Result<Option<&'static str>> {
        let name = &self.r#type;
        check_key(name).map_err(|why| invalid(format!("bad condition type: {why}")))?;
        if !self.force && KUBELET_TYPES.contains(&name.as_str()) {
            let message = format!("condition {name} is the kubelet's, and pods are evicted by it");
            return Err(Error::input(codes::KUBELET_CONDITION, message)
                .with_help(format!("use a type of your own, or pass {FORCE}")));
        }
        for (field, text, most) in [
            ("reason", &self.reason, MAX_REASON_BYTES),
            ("message", &self.message, MAX_MESSAGE_BYTES),
        ] {
            if text.as_ref().is_some_and(|text| text.len() > most) {
                return Err(invalid(format!("the {field} of {name} is longer than {most} bytes")));
            }
        }
        let sets_more = self.reason.is_some() || self.message.is_some() || self.heartbeat;
        match (&self.status, self.remove) {
            (None, true) if !sets_more => Ok(None),
            (_, true) => Err(invalid(format!("condition {name} is both set and removed"))),
            (None, false) => Err(invalid(format!("condition {name} has no status"))),
            (Some(status), false) => {
                let known = STATUSES.into_iter().find(|known| known.eq_ignore_ascii_case(status));
                known.map(Some).ok_or_else(|| invalid(format!("{status:?} is not a status")))
            }
        }
    }

    fn set(&self, status: &str, before: Option<&NodeCondition>, now: Timestamp) -> NodeCondition {
        let mut after = match before {
            Some(old) if old.status == status => old.clone(),
            _ => NodeCondition {
                r#type: self.r#type.clone(),
                status: status.into(),
                last_transition_time: Some(now),
                ..NodeCondition::default()
            },
        };
        after.reason = self.reason.clone().unwrap_or(after.reason);
        after.message = self.message.clone().unwrap_or(after.message);
        if self.heartbeat || before != Some(&after) {
            after.last_heartbeat_time = Some(now);
        }
        after
    }
}

fn invalid(message: String) -> Error {
    Error::input(codes::INVALID_CONDITION, message)
        .with_help("give a type with a status of True, False or Unknown, or a type to remove")
}
