//! A request as its reviewer reads it: the command, with every option that is not a default.
//!
//! `apply` compares this with what a saved plan shows, so an option's spelling must never change.

use serde_json::{Map, Value, json};

use super::{
    policy::RunPolicy,
    spec::{Goal, RunSpec},
};
use crate::{diagnostics::shell_word, snapshot::SnapshotOptions};

/// The flags that are not named after their fields.
const FLAGS: [(&str, &str); 5] = [
    ("delete_emptydir_volumes", "delete-emptydir-volume"),
    ("exclude_namespaces", "exclude-namespace"),
    ("pool_shapes", "pool-shape"),
    ("pools", "pool"),
    ("zones", "zone"),
];
/// Prices change nothing that runs, and the command for each node is shown by itself.
const NOT_SHOWN: [&str; 3] = ["after_node", "dry_run", "pricing"];

impl RunSpec {
    /// Such as `poolwright migrate old --to new --soak 0`.
    pub(super) fn command_line(&self, options: &SnapshotOptions) -> String {
        let (verb, positional) = match self.goal {
            Goal::Migrate(_) => ("migrate", "pools"),
            Goal::Drain(_) => ("drain", "nodes"),
            Goal::RollBack(_) => ("rollback", "id"),
            Goal::Proposal(_) => ("proposal", "pools"),
            Goal::Rebalance(_) => ("rebalance", ""),
        };
        let mut goal = fields(json!(self.goal));
        let mut words = vec!["poolwright".to_owned(), verb.into()];
        // A proposal is no command that can be typed, and is shown by what it reserves.
        if let Goal::Proposal(proposal) = &self.goal {
            words.remove(0);
            goal.insert("reserve".into(), json!(proposal.reservations()));
        }
        words.extend(goal.remove(positional).iter().flat_map(values));
        let options = json!({
            "pool_label": options.pool_label,
            "autoscaler_namespace": options.autoscaler_namespace,
            "autoscaler_version": options.autoscaler_version,
        });
        words.extend([flags(&goal), self.policy.flags(), flags(&fields(options))].concat());
        words.join(" ")
    }
}

impl RunPolicy {
    /// The flags for those of its options that are not at their defaults.
    pub(crate) fn flags(&self) -> Vec<String> {
        flags(&fields(json!(self)))
    }
}

fn flags(fields: &Map<String, Value>) -> Vec<String> {
    let mut words = Vec::new();
    for (field, value) in sorted(fields) {
        let renamed = FLAGS.iter().find(|(known, _)| known == field);
        let flag = renamed.map_or_else(|| field.replace('_', "-"), |(_, flag)| (*flag).into());
        match value {
            _ if NOT_SHOWN.contains(&field.as_str()) => {}
            Value::String(text) if field == "on_failure" && text == "stop" => {}
            Value::Bool(true) => words.push(format!("--{flag}")),
            _ => words.extend(values(value).iter().map(|value| format!("--{flag} {value}"))),
        }
    }
    words
}

fn fields(value: Value) -> Map<String, Value> {
    serde_json::from_value(value).unwrap_or_default()
}

/// A map's own order depends on how serde_json was built.
fn sorted(fields: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut sorted = Vec::from_iter(fields);
    sorted.sort_by_key(|(field, _)| *field);
    sorted
}

fn values(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(values).collect(),
        Value::String(text) if text.is_empty() => vec!["''".into()],
        Value::String(text) => vec![shell_word(text)],
        Value::Number(number) => vec![number.to_string()],
        _ => Vec::new(),
    }
}
