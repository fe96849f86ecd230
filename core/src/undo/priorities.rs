//! Taking an operation's edit of the priorities back, given what has happened to them since.

use serde_json::{Value, json};

use super::{
    record::{Created, Record, Records},
    recorded::RecordedOperation,
};
use crate::{
    Finding, Result, Snapshot,
    apimachinery::write::Write,
    codes,
    priorities::{self, DEFAULT_PRIORITY, RuleDiff, TextEdit, is_rule_for, rules_in},
    snapshot::{
        ConfigMap, Kind,
        autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME},
    },
};

/// How much of an edit is to be taken back. By default, all of it.
#[derive(Clone, Debug, Default)]
pub(super) struct PriorityUndo {
    /// Whether the owner has ranked the groups anew, so that the text stays as it is.
    is_reranked: bool,
    dependents: Vec<Dependent>,
}

/// A later operation that would have made part of the same edit, and that takes that part over.
#[derive(Clone, Debug)]
struct Dependent {
    id: String,
    /// Its record, in case the ConfigMap holds none yet.
    blank: Record,
    rules: RuleDiff,
}

impl PriorityUndo {
    /// The plan, and a warning if it leaves part of the edit that no other operation takes over.
    pub fn new(
        snapshot: &Snapshot,
        operation: &RecordedOperation<'_>,
        all: &[RecordedOperation<'_>],
    ) -> (Self, Option<Finding>) {
        let namespace = snapshot.autoscaler_namespace();
        if operation.summary.namespace.as_deref() != Some(namespace)
            || !snapshot.has(Kind::ConfigMap)
        {
            return Default::default();
        }
        let object = format!("ConfigMap {namespace}/{PRIORITIES_NAME}");
        let text = snapshot.priorities_text().unwrap_or_default();
        let records = snapshot.priority_config_map().map(|it| Records::of(&it.metadata));
        let recorded = records.as_ref().and_then(|it| Some((it, it.get(operation.id)?)));

        let (edited_at, rules) = match recorded {
            Some((_, record)) => (record.at, TextEdit::rules_of(&record.priorities)),
            None => (operation.summary.at, operation.summary.rules.clone()),
        };
        let mut rules = rules.in_effect(text);
        let later = all.iter().rev().filter(|other| {
            other.id != operation.id
                && other.summary.at > edited_at
                && other.summary.namespace == operation.summary.namespace
        });
        let dependents =
            later.filter_map(|other| Dependent::take_from(&mut rules, other, snapshot)).collect();

        let Some((records, record)) = recorded else {
            let lost = (!rules.is_empty()).then(|| record_lost(&rules).on(object));
            return (Self::default(), lost);
        };
        let mut our_edits = records.all.iter().flat_map(|(_, record)| &record.priorities);
        let is_reranked = !our_edits.any(|edit| edit.resulted_in(text))
            && is_reranked(snapshot, text, record, &rules);
        (Self { is_reranked, dependents }, is_reranked.then(|| reranked(&rules).on(object)))
    }

    /// The write that restores the ConfigMap, and what it does.
    pub fn revert(
        &self,
        id: &str,
        config_map: &ConfigMap,
        object: &Value,
    ) -> Result<Option<(Write, &'static str)>> {
        let mut records = Records::of(&config_map.metadata);
        let Some(record) = records.get(id).cloned() else { return Ok(None) };
        records.remove(id);
        let unchanged = |records: Records<'_>, outcome| {
            Ok(Some((Write::Patch(records.with(json!({}))), outcome)))
        };
        let Some(current) = config_map.data.get(PRIORITIES_KEY) else {
            return unchanged(records, "left as it is: it has no rules");
        };
        if self.is_reranked {
            return unchanged(records, "left as it is: the groups have been ranked anew");
        }
        let mut text =
            record.priorities.iter().try_rfold(current.clone(), |text, edit| edit.revert(&text))?;

        let mut others = Vec::new();
        for Dependent { id, blank, rules } in &self.dependents {
            let kept = rules.apply(&text)?;
            let mut theirs = records.get(id).unwrap_or(blank).clone();
            theirs.priorities.push(TextEdit::between(&text, &kept));
            records.put(id, &theirs);
            others.push((id.as_str(), theirs));
            text = kept;
        }
        others.extend(records.all.iter().filter(|(other, _)| *other != id).cloned());

        let text = match (record.created, others.into_iter().next()) {
            (Some(created), Some((id, next_record))) => {
                records.put(id, &Record { created: Some(created), ..next_record });
                Some(text)
            }
            (Some(created), None) if priorities::is_empty(&text) => {
                if created == Created::ConfigMap && holds_nothing_else(object) {
                    let version = config_map.metadata.resource_version().into();
                    return Ok(Some((Write::Delete(version), "deleted")));
                }
                None
            }
            _ => Some(text),
        };
        let outcome = match (text.as_ref() == Some(current), self.dependents.is_empty()) {
            (true, true) => "left as it is: its rules have been changed since",
            (true, false) => "left as it is, for a later operation",
            (false, true) => "rules restored",
            (false, false) => "rules restored, except those that a later operation relies on",
        };
        let change = json!({ "data": { PRIORITIES_KEY: text } });
        Ok(Some((Write::Patch(records.with(change)), outcome)))
    }
}

impl Dependent {
    /// Takes out of `rules` those that `operation` relies on, if there are any.
    fn take_from(
        rules: &mut RuleDiff,
        operation: &RecordedOperation<'_>,
        snapshot: &Snapshot,
    ) -> Option<Self> {
        let summary = &operation.summary;
        let take = |list: &mut Vec<(i64, String)>, names: &[String]| {
            let is_relied_on = |(priority, pattern): &mut (i64, String)| {
                *priority == summary.priority.unwrap_or(DEFAULT_PRIORITY)
                    && is_rule_for(snapshot, pattern, names)
            };
            list.extract_if(.., is_relied_on).collect()
        };
        let rules = RuleDiff {
            added: take(&mut rules.added, &summary.raises),
            removed: take(&mut rules.removed, &summary.lowers),
        };
        (!rules.is_empty()).then(|| Self { id: operation.id.into(), blank: summary.blank(), rules })
    }
}

/// Whether a rule that would come back no longer has its place: the pools that took that place have
/// left it, or the pattern has been given another priority.
fn is_reranked(snapshot: &Snapshot, text: &str, record: &Record, rules: &RuleDiff) -> bool {
    let current = rules_in(text);
    rules.removed.iter().any(|(priority, pattern)| {
        let has_moved = current.iter().any(|(_, other)| other == pattern);
        let mut peers = current.iter().filter(|(other, _)| other == priority);
        let targets_have_left = !record.raises.is_empty()
            && !current.is_empty()
            && !peers.any(|(_, peer)| is_rule_for(snapshot, peer, &record.raises));
        has_moved || targets_have_left
    })
}

/// Whether it has only its priorities and one record, so that nobody else has a stake in it.
fn holds_nothing_else(config_map: &Value) -> bool {
    let metadata = &config_map["metadata"];
    let maps = [
        &config_map["data"],
        &config_map["binaryData"],
        &metadata["labels"],
        &metadata["annotations"],
    ];
    maps.iter().filter_map(|map| map.as_object()).map(|map| map.len()).sum::<usize>() == 2
}

fn reranked(rules: &RuleDiff) -> Finding {
    let message = format!("the groups have been ranked anew, so {}", describe(rules));
    Finding::warning(codes::RANKING_REPLACED, message)
        .with_help("check the new ranking with `poolwright priorities rank`")
}

fn record_lost(rules: &RuleDiff) -> Finding {
    let message = format!("it has lost the operation's record, so {}", describe(rules));
    Finding::warning(codes::RECORD_LOST, message).with_help(
        "restore the rules with `poolwright priorities add` and `poolwright priorities remove`",
    )
}

/// What stays undone, as in "`.*spot.*` stays at priority 100".
fn describe(rules: &RuleDiff) -> String {
    let added =
        rules.added.iter().map(|(at, pattern)| format!("`{pattern}` stays at priority {at}"));
    let removed = rules
        .removed
        .iter()
        .map(|(at, pattern)| format!("`{pattern}` is not put back at priority {at}"));
    added.chain(removed).collect::<Vec<_>>().join(", and ")
}
