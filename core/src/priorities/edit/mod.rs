//! Adding and removing rules, in a file or in a cluster.
//!
//! This file holds the requests. `plan` decides which rules come and go, `rule_writer` changes the
//! YAML to match, and `revert` records an edit so that it can be undone.

mod plan;
mod revert;
mod rule_diff;
mod rule_writer;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::plan::Edit;
pub use self::plan::PriorityChange;
pub(crate) use self::{
    plan::{RuleChange, change},
    revert::TextEdit,
    rule_diff::{RuleDiff, is_rule_for, rules_in},
};
use super::input::Input;
use crate::{Error, Finding, Result, Snapshot, codes};

/// The priority that a pool is given unless another is asked for.
pub const DEFAULT_PRIORITY: i64 = 100;

/// Rules to add to a cluster's ConfigMap, or to remove from it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EditRequest {
    /// Pools, each of which stands for the pattern that matches its groups.
    pub pools: Vec<String>,
    /// Patterns, exactly as they are to be read.
    pub patterns: Vec<String>,
    /// Where to add them (100 when absent) or to remove them (everywhere when absent).
    pub priority: Option<i64>,
    /// Whether to work out the change and write nothing.
    pub dry_run: bool,
}

crate::setters! {
    EditRequest {
        pools: texts,
        patterns: texts,
        priority: some(i64),
        dry_run: switch,
    }
}

/// Rules to add to a file's text, or to remove from it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EditTextRequest {
    /// The bare priorities, a manifest, Helm values or a dump.
    pub text: String,
    /// Pools, each of which stands for the pattern that matches its groups.
    pub pools: Vec<String>,
    /// Patterns, exactly as they are to be read.
    pub patterns: Vec<String>,
    /// Where to add them (100 when absent) or to remove them (everywhere when absent).
    pub priority: Option<i64>,
    /// The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes.
    pub groups: Vec<String>,
    /// The autoscaler's version, such as `1.34`. With none known, the rules must suit every one.
    pub autoscaler_version: Option<String>,
}

impl EditTextRequest {
    /// An edit of `text`. Name at least one pool or pattern with the setters.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

crate::setters! {
    EditTextRequest {
        pools: texts,
        patterns: texts,
        priority: some(i64),
        groups: texts,
        autoscaler_version: text,
    }
}

/// A file's text after an edit.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EditedPriorities {
    /// The whole file. Only the lines concerned differ.
    pub text: String,
    /// What changed in its priorities.
    pub change: PriorityChange,
}

/// A cordon to try on a text.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PriorityPreviewRequest {
    /// The bare priorities, a manifest, Helm values or a dump. Empty where there are none yet.
    pub text: String,
    /// The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes.
    pub groups: Vec<String>,
    /// The pools to cordon. Their own rules at `priority` go.
    pub cordon: Vec<String>,
    /// The pools to give `priority`.
    pub prioritize: Vec<String>,
    /// 100 when absent.
    pub priority: Option<i64>,
    /// The autoscaler's version, such as `1.34`. With none known, the rules must suit every one.
    pub autoscaler_version: Option<String>,
}

impl PriorityPreviewRequest {
    /// A preview on `text`, which is empty where there are no priorities yet.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

crate::setters! {
    PriorityPreviewRequest {
        groups: texts,
        cordon: texts,
        prioritize: texts,
        priority: some(i64),
        autoscaler_version: text,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Add,
    Remove,
}

/// Adds rules to a file's text. Comments, order, quoting and line ends stay.
///
/// ```
/// use poolwright_core::priorities::{EditTextRequest, add};
/// let request = EditTextRequest::new("10: # the rest\n  - .*\n").pools(["spot"]);
/// assert_eq!(add(None, &request)?.text, "10: # the rest\n  - .*\n100:\n  - .*spot.*\n");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn add(snapshot: Option<&Snapshot>, request: &EditTextRequest) -> Result<EditedPriorities> {
    edit_text(snapshot, request, Action::Add)
}

/// Removes rules from a file's text. A rule that a pool shares with others stays.
///
/// ```
/// use poolwright_core::priorities::{EditTextRequest, remove};
/// let request = EditTextRequest::new("10: [.*]\n100: [.*spot.*]\n").pools(["spot"]);
/// assert_eq!(remove(None, &request)?.text, "10: [.*]\n");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn remove(snapshot: Option<&Snapshot>, request: &EditTextRequest) -> Result<EditedPriorities> {
    edit_text(snapshot, request, Action::Remove)
}

/// What `cordon` would do to the priorities in a text, with no cluster.
///
/// ```
/// use poolwright_core::priorities::{PriorityPreviewRequest, preview};
/// let request =
///     PriorityPreviewRequest::new("100:\n- .*old.*\n").cordon(["old"]).prioritize(["spot"]);
/// assert_eq!(preview(&request)?.text, "100:\n- .*spot.*\n");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn preview(request: &PriorityPreviewRequest) -> Result<EditedPriorities> {
    let input = Input::open(None, Some(&request.text), request.autoscaler_version.as_deref())?;
    let edit = Edit {
        add_pools: &request.prioritize,
        remove_pools: &request.cordon,
        cordoned: &request.cordon,
        priority: request.priority.unwrap_or(DEFAULT_PRIORITY),
        ..Edit::default()
    };
    EditedPriorities::new(&request.text, &input, edit.plan(&input, &request.groups)?)
}

/// Plans `priorities add` or `priorities remove` on the snapshot's ConfigMap.
pub(crate) fn edit_cluster(
    snapshot: &Snapshot,
    request: &EditRequest,
    adding: bool,
) -> Result<PriorityChange> {
    let action = if adding { Action::Add } else { Action::Remove };
    plan_request(&Input::open(Some(snapshot), None, None)?, &[], request, action)
}

fn edit_text(
    snapshot: Option<&Snapshot>,
    request: &EditTextRequest,
    action: Action,
) -> Result<EditedPriorities> {
    let EditTextRequest { text, pools, patterns, priority, groups, autoscaler_version } = request;
    let input = Input::open(snapshot, Some(text), autoscaler_version.as_deref())?;
    let rules = EditRequest {
        pools: pools.clone(),
        patterns: patterns.clone(),
        priority: *priority,
        dry_run: false,
    };
    EditedPriorities::new(text, &input, plan_request(&input, groups, &rules, action)?)
}

impl EditedPriorities {
    fn new(text: &str, input: &Input, change: PriorityChange) -> Result<Self> {
        if !change.is_needed() {
            return Ok(Self { text: text.into(), change });
        }
        let byte_order_mark = &text[..text.len() - input.file.unwrap_or(text).len()];
        Ok(Self { text: [byte_order_mark, &input.file_with(&change.after)?].concat(), change })
    }
}

fn plan_request(
    input: &Input,
    groups: &[String],
    request: &EditRequest,
    action: Action,
) -> Result<PriorityChange> {
    let EditRequest { pools, patterns, priority, .. } = request;
    if pools.is_empty() && patterns.is_empty() {
        return Err(Error::input(codes::INVALID_ARGUMENT, "no pool or pattern is named")
            .with_help("name at least one"));
    }
    let base = Edit { priority: priority.unwrap_or(DEFAULT_PRIORITY), ..Edit::default() };
    let edit = match action {
        Action::Add => Edit { add_pools: pools, add_patterns: patterns, ..base },
        Action::Remove => Edit {
            remove_pools: pools,
            remove_patterns: patterns,
            is_everywhere: priority.is_none(),
            ..base
        },
    };
    let mut change = edit.plan(input, groups)?;
    if action == Action::Remove && !change.is_needed() {
        let place = priority.map(|priority| format!(" at priority {priority}")).unwrap_or_default();
        let names = [&pools[..], patterns].concat().join(" or ");
        let finding =
            Finding::warning(codes::NO_SUCH_RULE, format!("no rule{place} is for {names} alone"));
        change
            .findings
            .push(finding.with_help("see `priorities show`, and name the exact pattern"));
    }
    Ok(change)
}
