//! Taints: kubectl's syntax for them, and what an edit does to a node's list.

mod plan;
mod undo;

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::plan::{NodeTaints, TaintReport, TaintRequest, plan_taints};
pub(crate) use self::undo::TaintUndo;
use crate::{
    Error, Result, Timestamp,
    apimachinery::labels::{check_key, check_value},
    codes,
    diagnostics::{nearest, options::OVERWRITE},
    snapshot::{Node, NodeTaint},
};

/// The most specs in one edit, and the most taints in one list.
const MAX_TAINTS: usize = 1000;
const SYNTAX: &str = "write key=value:Effect or key:Effect to add, and key:Effect- or key- to \
                      remove; the effects are NoSchedule, PreferNoSchedule and NoExecute";

/// What a taint does to the pods that do not tolerate it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[non_exhaustive]
pub enum TaintEffect {
    /// They are not scheduled on the node.
    NoSchedule,
    /// They are scheduled elsewhere if possible.
    PreferNoSchedule,
    /// They are not scheduled on the node, and those that run there are evicted.
    NoExecute,
}

/// A taint. Its identity is its key plus its effect.
///
/// ```
/// let taint: poolwright_core::taints::Taint = "gpu=a100:NoSchedule".parse()?;
/// assert_eq!(taint.value, "a100");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Taint {
    /// A name, with an optional DNS prefix and `/`.
    pub key: String,
    /// May be empty.
    #[serde(default)]
    pub value: String,
    /// What it does to pods.
    pub effect: TaintEffect,
    /// When it was added, if its writer said so. Kubernetes' `timeAdded` is read too.
    #[serde(default, alias = "timeAdded")]
    pub time_added: Option<Timestamp>,
}

/// The taints that a spec ending in `-` takes away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaintRemoval {
    /// Their key.
    pub key: String,
    /// Their effect, or null for every effect.
    pub effect: Option<TaintEffect>,
}

/// Asks what some taint specs mean.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ParseTaintsRequest {
    /// As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-` removes.
    pub specs: Vec<String>,
}

impl ParseTaintsRequest {
    /// Asks about these specs.
    pub fn new(specs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { specs: specs.into_iter().map(Into::into).collect() }
    }
}

/// Valid taint specs, none of which contradicts another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaintEdit {
    /// The taints to add.
    pub add: Vec<Taint>,
    /// The taints to take away.
    pub remove: Vec<TaintRemoval>,
}

/// Asks what an edit does to a list of taints.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffTaintsRequest {
    /// The node's taints now.
    pub taints: Vec<Taint>,
    /// As for kubectl: `key=value:Effect` or `key:Effect` adds, `key:Effect-` or `key-` removes.
    pub specs: Vec<String>,
    /// Let a taint replace one with the same key and effect but another value.
    pub overwrite: bool,
    /// Let a taint replace every other with its key, whatever their effect.
    pub replace_by_key: bool,
}

impl DiffTaintsRequest {
    /// Asks what `specs` do to `taints`.
    pub fn new(
        taints: impl IntoIterator<Item = Taint>,
        specs: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            taints: taints.into_iter().collect(),
            specs: specs.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}

crate::setters! {
    DiffTaintsRequest {
        overwrite: switch,
        replace_by_key: switch,
    }
}

/// What an edit does to a list of taints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaintDiff {
    /// Whether the list is any different.
    pub changed: bool,
    /// The new list: the added taints, then the rest in their old order.
    pub taints: Vec<Taint>,
    /// The taints that are new, or have a new value.
    pub added: Vec<Taint>,
    /// The taints that are gone, or were replaced.
    pub removed: Vec<Taint>,
    /// The patch that gives a node the new list, in Kubernetes' spelling.
    pub patch: Value,
}

/// Reads and checks taint specs.
///
/// ```
/// use poolwright_core::taints::{ParseTaintsRequest, parse_taints};
/// let edit = parse_taints(&ParseTaintsRequest::new(["gpu=a100:NoSchedule", "old-"]))?;
/// assert_eq!(edit.add[0].value, "a100");
/// assert_eq!(edit.remove[0].key, "old");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn parse_taints(request: &ParseTaintsRequest) -> Result<TaintEdit> {
    parse_specs(&request.specs)
}

/// Applies taint specs to a list. Adding a taint that is there, or removing one that is not,
/// changes nothing.
///
/// ```
/// use poolwright_core::taints::{DiffTaintsRequest, diff_taints};
/// let taints = ["old:NoExecute".parse()?];
/// let request = DiffTaintsRequest::new(taints, ["gpu=a100:NoSchedule", "old-"]);
/// let diff = diff_taints(&request)?;
/// assert_eq!(diff.taints, ["gpu=a100:NoSchedule".parse()?]);
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn diff_taints(request: &DiffTaintsRequest) -> Result<TaintDiff> {
    let TaintEdit { add, remove } = parse_specs(&request.specs)?;
    check_count(request.taints.len())?;

    let mut kept = Vec::new();
    let mut removed = Vec::new();
    for old in &request.taints {
        let is_removed = match add.iter().find(|new| new.has_identity_of(old)) {
            Some(new) if new.value == old.value => false,
            Some(_) if request.overwrite || request.replace_by_key => true,
            Some(new) => {
                let message = format!("{old} is already set, and {new} would replace it");
                return Err(Error::input(codes::TAINT_EXISTS, message)
                    .with_help(format!("pass {OVERWRITE} to change its value")));
            }
            None => {
                remove.iter().any(|removal| removal.covers(old))
                    || request.replace_by_key && add.iter().any(|new| new.key == old.key)
            }
        };
        if is_removed {
            removed.push(old.clone());
        } else {
            kept.push(old.clone());
        }
    }

    let is_new = |new: &Taint| !kept.iter().any(|old| old.has_identity_of(new));
    let added: Vec<_> = add.into_iter().filter(is_new).collect();
    let taints: Vec<_> = added.iter().cloned().chain(kept).collect();
    let stored: Vec<_> = taints.iter().map(Taint::to_stored).collect();
    Ok(TaintDiff {
        changed: !(added.is_empty() && removed.is_empty()),
        patch: json!({ "spec": { "taints": stored } }),
        taints,
        added,
        removed,
    })
}

fn parse_specs(specs: &[String]) -> Result<TaintEdit> {
    check_count(specs.len())?;
    let mut edit = TaintEdit::default();
    for spec in specs {
        match spec.strip_suffix('-') {
            Some(rest) => edit.remove.push(parse_removal(rest).map_err(|why| invalid(spec, why))?),
            None => edit.add.push(spec.parse()?),
        }
    }
    for (index, taint) in edit.add.iter().enumerate() {
        let clash = if edit.add.iter().take(index).any(|other| other.has_identity_of(taint)) {
            "added twice"
        } else if edit.remove.iter().any(|removal| removal.covers(taint)) {
            "both added and removed"
        } else {
            continue;
        };
        let message = format!("taint {}:{} is {clash}", taint.key, taint.effect);
        return Err(
            Error::input(codes::CONFLICTING_TAINTS, message).with_help("keep one of the two")
        );
    }
    Ok(edit)
}

fn check_count(count: usize) -> Result<()> {
    if count > MAX_TAINTS {
        let message = format!("{count} taints are more than the {MAX_TAINTS} that one edit takes");
        return Err(Error::input(codes::INPUT_TOO_LARGE, message));
    }
    Ok(())
}

fn parse_removal(text: &str) -> Result<TaintRemoval, String> {
    if text.contains([':', '=']) {
        let Taint { key, effect, .. } = parse_taint(text)?;
        return Ok(TaintRemoval { key, effect: Some(effect) });
    }
    check_key(text)?;
    Ok(TaintRemoval { key: text.into(), effect: None })
}

fn parse_taint(text: &str) -> Result<Taint, String> {
    let (pair, effect) = text.rsplit_once(':').ok_or("it has no effect")?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    check_key(key)?;
    check_value(value)?;
    let effect = TaintEffect::named(effect)?;
    Ok(Taint { key: key.into(), value: value.into(), effect, time_added: None })
}

fn invalid(spec: &str, why: String) -> Error {
    Error::input(codes::INVALID_TAINT, format!("bad taint {spec:?}: {why}")).with_help(SYNTAX)
}

impl TaintEffect {
    const ALL: [Self; 3] = [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute];

    fn named(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|known| known.name() == name).ok_or_else(|| {
            let guess = nearest(name, Self::ALL.map(Self::name));
            let guess = guess.map(|name| format!("; did you mean {name}?")).unwrap_or_default();
            format!("{name:?} is not an effect{guess}")
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::NoSchedule => "NoSchedule",
            Self::PreferNoSchedule => "PreferNoSchedule",
            Self::NoExecute => "NoExecute",
        }
    }
}

impl Taint {
    /// The taints of a node.
    pub(crate) fn all_of(node: &Node) -> Result<Vec<Self>> {
        let read = |taint: &NodeTaint| {
            let effect = TaintEffect::named(&taint.effect).map_err(|why| {
                invalid(&taint.key, why).about(format_args!("node {}", node.name()))
            })?;
            Ok(Self {
                key: taint.key.to_string(),
                value: taint.value.to_string(),
                effect,
                time_added: taint.time_added,
            })
        };
        node.spec.taints.iter().map(read).collect()
    }

    /// As a Node's `spec.taints` holds it.
    pub(crate) fn to_stored(&self) -> NodeTaint {
        NodeTaint {
            key: self.key.as_str().into(),
            value: self.value.as_str().into(),
            effect: self.effect.name().into(),
            time_added: self.time_added,
        }
    }

    fn has_identity_of(&self, other: &Self) -> bool {
        self.effect == other.effect && self.key == other.key
    }
}

impl TaintRemoval {
    fn covers(&self, taint: &Taint) -> bool {
        self.key == taint.key && self.effect.is_none_or(|effect| effect == taint.effect)
    }
}

impl FromStr for Taint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_taint(text).map_err(|why| invalid(text, why))
    }
}

impl fmt::Display for TaintEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}
