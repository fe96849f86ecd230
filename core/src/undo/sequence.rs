//! Where a run stands among earlier operations: which one it carries on, and its id and time.

use std::time::SystemTime;

use super::{
    intent::{Intent, OperationKind},
    log::{Log, Outcome, StoredEntry},
    record::Record,
    recorded::{ChangedObject, Recorded, RecordedOperation},
};
use crate::Snapshot;

/// An operation that the log does not know is taken to have finished, if it is older than this.
const ABANDONED_AFTER_MS: i64 = 24 * 60 * 60 * 1000;

/// The latest operation with this id stem, unless a later one has reversed part of it.
pub(super) fn find_resumable<'r, 'a>(
    earlier: &'r [RecordedOperation<'a>],
    stem: &str,
    intent: &Intent,
) -> Option<&'r RecordedOperation<'a>> {
    let overlap =
        |ours: &[String], theirs: &[String]| ours.iter().any(|name| theirs.contains(name));
    let lowers = intent.lowers();
    let raises = intent.raises();
    for operation in earlier {
        if operation.id.starts_with(stem) {
            return Some(operation);
        }
        let has_reversed_it = overlap(&lowers, &operation.summary.raises)
            || overlap(&raises, &operation.summary.lowers);
        // A rollback undoes the migration that has reversed it, and so can always carry on.
        if has_reversed_it && intent.kind() != OperationKind::Rollback {
            break;
        }
    }
    None
}

pub(super) fn has_finished(
    operation: &RecordedOperation<'_>,
    log: &Log,
    snapshot: &Snapshot,
) -> bool {
    // Placeholders and surges are found by the id, so whoever has left one has not finished.
    let has_cleaned_up = !operation.objects.iter().any(ChangedObject::is_temporary);
    let age =
        snapshot.time().unix_seconds().saturating_mul(1000).saturating_sub(operation.summary.at);
    has_cleaned_up
        && operation.summary.rolls_back.is_none()
        && match log.outcome_of(operation.id) {
            Some(outcome) => outcome == Outcome::Succeeded,
            None => age > ABANDONED_AFTER_MS,
        }
}

/// An id may be given out again once its operation has been undone.
pub(super) fn unused_id(earlier: &[RecordedOperation<'_>], log: &Log, stem: &str) -> String {
    let is_used = |id: &str| {
        let is_still_in_effect = |stored: &StoredEntry| {
            matches!(stored.entry.outcome, Outcome::Succeeded | Outcome::Finished)
                && stored.kind != Some(OperationKind::Rollback)
        };
        earlier.iter().any(|operation| operation.id == id)
            || log.latest_of(id).is_some_and(is_still_in_effect)
    };
    let mut id = stem.to_owned();
    let mut number = 1;
    while is_used(&id) {
        number += 1;
        id = format!("{stem}-{number}");
    }
    id
}

/// `now` in Unix milliseconds, but after every earlier operation even if the clocks disagree.
pub(super) fn later_than_all(earlier: &[RecordedOperation<'_>], log: &Log, now: SystemTime) -> i64 {
    let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let now = i64::try_from(since_epoch.as_millis()).unwrap_or(i64::MAX);
    let latest = earlier.first().map(|latest| latest.summary.at).max(log.latest_time());
    latest.map_or(now, |latest| now.max(latest.saturating_add(1)))
}

/// The log's entry for undoing or finishing the operation that `summary` describes.
pub(super) fn closing_entry(
    snapshot: &Snapshot,
    id: &str,
    summary: &Record,
    outcome: Outcome,
    now: SystemTime,
) -> StoredEntry {
    let at = later_than_all(&Recorded::of(snapshot).operations, &Log::of(snapshot), now);
    let mut stored = StoredEntry::begin(id, &Record { at, ..summary.clone() }, &summary.lowers);
    stored.entry.outcome = outcome;
    stored
}
