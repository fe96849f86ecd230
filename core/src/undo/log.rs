//! The operation log: who ran what, when, and how it ended. It outlives the nodes, but only the
//! records on the objects say what to restore. `docs/reference/formats.md` describes it.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{intent::OperationKind, record::Record};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, Timestamp, codes, snapshot::lean::is_default,
};

/// The ConfigMap that holds the log.
pub const LOG_NAME: &str = "poolwright-operations";
/// Its namespace, which every cluster has.
pub const LOG_NAMESPACE: &str = "kube-system";
/// The Lease beside it, through which runs take turns.
pub const TURN_LEASE: &str = "poolwright-run";
/// How often a run writes its entry, to show that it is alive.
pub const HEARTBEAT: Duration = Duration::from_secs(3);

const FORMAT: u32 = 1;
const SILENCE_OF_THE_DEAD: i64 = 20;
/// With the limits on an entry's texts, this keeps the log far below a ConfigMap's 1 MiB.
const MOST_ENTRIES: usize = 100;
const MOST_POOLS: usize = 10;
const LONGEST_TEXT: usize = 300;

/// One run of an operation, or its undoing or finishing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LogEntry {
    /// The operation's id.
    pub id: String,
    /// The operation's command, such as `migrate old --to new`.
    pub command: String,
    /// Who ran it, as the API server knows them. Null if the server did not say.
    pub user: Option<String>,
    /// When it began.
    pub started: Timestamp,
    /// When it ended, or last showed that it was alive.
    pub updated: Timestamp,
    /// How far it came, such as `soak`. Null unless it moves pods.
    pub phase: Option<String>,
    /// How it stands.
    pub outcome: Outcome,
    /// How many pods it has moved.
    pub moved: usize,
    /// How many pods it has yet to move.
    pub remaining: usize,
    /// Why it failed.
    pub error: Option<String>,
    /// The pools that it empties or cordons.
    pub pools: Vec<String>,
    /// The pools that it fills or uncordons.
    pub targets: Vec<String>,
}

/// How a run of an operation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It is running.
    Running,
    /// It has stopped showing that it is alive, without saying how it ended.
    Died,
    /// It did all its work.
    Succeeded,
    /// It did what it could, and left some pods where they were.
    Incomplete,
    /// It stopped with an error.
    Failed,
    /// Its user stopped it.
    Cancelled,
    /// It was undone.
    Undone,
    /// It is over for good, and has left nothing to undo.
    Finished,
}

impl Outcome {
    /// Whether nothing of the operation is left to undo.
    pub(crate) fn is_closed(self) -> bool {
        matches!(self, Self::Undone | Self::Finished)
    }
}

/// An entry as the ConfigMap holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredEntry {
    format: u32,
    /// Unix milliseconds, on the same scale as the records' `at`.
    pub(crate) at: i64,
    pub(crate) kind: Option<OperationKind>,
    /// Where the priority ConfigMap is, if the operation concerns it.
    pub(crate) namespace: Option<String>,
    /// The migration that it rolls back, if it is a rollback.
    #[serde(default, skip_serializing_if = "is_default")]
    rolls_back: Option<String>,
    /// Whether the run took its turn through the Lease, so that the Lease tells if it is alive.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_lease: bool,
    /// What it says.
    #[serde(flatten)]
    pub entry: LogEntry,
}

impl StoredEntry {
    /// The entry for a run that begins.
    pub(crate) fn begin(id: &str, record: &Record, pools: &[String]) -> Self {
        let started = Timestamp::from_unix_seconds(record.at / 1000);
        let few = |pools: &[String]| pools.iter().take(MOST_POOLS).map(|it| short(it)).collect();
        let is_about_pools = record.kind != Some(OperationKind::Taint);
        let entry = LogEntry {
            id: id.into(),
            command: short(&record.command),
            user: None,
            started,
            updated: started,
            phase: None,
            outcome: Outcome::Running,
            moved: 0,
            remaining: 0,
            error: None,
            pools: if is_about_pools { few(pools) } else { Vec::new() },
            targets: if is_about_pools { few(&record.raises) } else { Vec::new() },
        };
        Self {
            format: FORMAT,
            at: record.at,
            kind: record.kind,
            namespace: record.namespace.clone(),
            rolls_back: record.rolls_back.clone(),
            has_lease: false,
            entry,
        }
    }

    /// Notes how the run has ended.
    pub fn end(&mut self, error: Option<&Error>) {
        self.entry.error = error.map(|error| short(&format!("{}: {error}", error.code())));
        self.entry.outcome = match error.map(Error::kind) {
            Some(ErrorKind::Cancelled) => Outcome::Cancelled,
            Some(_) => Outcome::Failed,
            None if self.entry.remaining > 0 => Outcome::Incomplete,
            None if self.kind == Some(OperationKind::Rollback) => Outcome::Finished,
            None => Outcome::Succeeded,
        };
    }

    /// A merge patch that stores it, and that drops the oldest of the `known` keys if there are too
    /// many. Each run writes only its own key, so runs never conflict.
    pub fn patch(&self, known: &[String], user: Option<&str>, now: Timestamp) -> Value {
        let mut stored = self.clone();
        stored.entry.user = user.map(short);
        stored.entry.updated = now;
        let excess = (known.len() + 1).saturating_sub(MOST_ENTRIES);
        let mut data: Map<_, _> =
            known.iter().take(excess).map(|key| (key.clone(), Value::Null)).collect();
        data.insert(self.key(), json!(stored).to_string().into());
        json!({ "data": data })
    }

    /// A merge patch that takes it out again, for a run that has done nothing.
    pub fn withdrawal(&self) -> Value {
        json!({ "data": { self.key(): null } })
    }

    fn key(&self) -> String {
        format!("{:013}.{}", self.at, self.entry.id)
    }

    /// Whether both are entries of one run.
    pub fn is_same_run(&self, other: &Self) -> bool {
        self.key() == other.key()
    }

    /// What it tells of an operation whose records have gone with their nodes.
    pub(crate) fn summary(&self) -> Record {
        let LogEntry { command, pools, targets, .. } = self.entry.clone();
        let lowers = if self.kind == Some(OperationKind::Drain) { Vec::new() } else { pools };
        Record { kind: self.kind, command, lowers, raises: targets, ..Record::default() }
    }

    fn is_live(&self) -> bool {
        self.entry.outcome == Outcome::Running
    }

    /// A rollback undoes its migration before it moves a pod.
    fn has_undone(&self, id: &str) -> bool {
        self.rolls_back.as_deref() == Some(id)
            && (self.entry.moved > 0 || self.entry.outcome == Outcome::Finished)
    }
}

fn short(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].into()
}

/// The entries of a snapshot's log, the latest first. Those that cannot be read are left out.
pub(crate) struct Log(Vec<StoredEntry>);

impl Log {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self::read(snapshot.live.operation_log.iter().flat_map(BTreeMap::values), || {
            snapshot.time()
        })
    }

    fn read<'a>(texts: impl Iterator<Item = &'a String>, now: impl Fn() -> Timestamp) -> Self {
        let read = texts.filter_map(|text| serde_json::from_str::<StoredEntry>(text).ok());
        let mut entries: Vec<_> = read.filter(|stored| stored.format == FORMAT).collect();
        entries.sort_by_key(|stored| Reverse(stored.at));
        for stored in entries.iter_mut().filter(|stored| stored.is_live()) {
            let silence = now().unix_seconds() - stored.entry.updated.unix_seconds();
            if silence > SILENCE_OF_THE_DEAD {
                stored.entry.outcome = Outcome::Died;
            }
        }
        // The write that says that a migration was undone may have been lost.
        for at in 0..entries.len() {
            let (later, id) = (&entries[..at], &entries[at].entry.id);
            if later.iter().any(|it| it.has_undone(id)) && later.iter().all(|it| it.entry.id != *id)
            {
                entries[at].entry.outcome = Outcome::Undone;
            }
        }
        Self(entries)
    }

    pub fn entries(&self) -> Vec<LogEntry> {
        self.0.iter().map(|stored| stored.entry.clone()).collect()
    }

    /// When the latest entry began, in Unix milliseconds.
    pub fn latest_time(&self) -> Option<i64> {
        self.0.first().map(|stored| stored.at)
    }

    /// The entry of the latest command. A rollback begins by undoing its migration, whose entry is
    /// then the later one, but does not say how the command went.
    fn latest(&self) -> Option<&StoredEntry> {
        match self.0.as_slice() {
            [undone, rollback, ..]
                if undone.entry.outcome == Outcome::Undone
                    && rollback.kind == Some(OperationKind::Rollback)
                    && rollback.entry.pools == undone.entry.targets =>
            {
                Some(rollback)
            }
            entries => entries.first(),
        }
    }

    /// The entry that says how an operation stands now.
    pub fn latest_of(&self, id: &str) -> Option<&StoredEntry> {
        self.0.iter().find(|stored| stored.entry.id == id)
    }

    pub fn outcome_of(&self, id: &str) -> Option<Outcome> {
        self.latest_of(id).map(|stored| stored.entry.outcome)
    }

    /// Whether a run of this operation, which is still open, has come as far as its phases.
    pub fn has_begun_to_move(&self, id: &str) -> bool {
        let runs = self.0.iter().map(|stored| &stored.entry).filter(|entry| entry.id == id);
        runs.take_while(|entry| !entry.outcome.is_closed()).any(|entry| entry.phase.is_some())
    }

    /// The runs of the operations that have been neither undone nor finished.
    pub fn open(&self) -> impl Iterator<Item = &StoredEntry> {
        self.0.iter().filter(|it| !self.outcome_of(&it.entry.id).is_some_and(Outcome::is_closed))
    }

    /// A warning for each live run that concerns one of these pools.
    pub fn overlaps(&self, pools: &[String]) -> Vec<Finding> {
        let warn = |LogEntry { id, command, user, pools: from, targets, .. }: &LogEntry| {
            let shared = from.iter().chain(targets).find(|pool| pools.contains(pool))?;
            let user = user.as_deref().unwrap_or("somebody");
            let message =
                format!("{user} is running `{command}` ({id}), which also concerns {shared}");
            let help = format!("follow it with `poolwright status {id}`");
            Some(Finding::warning(codes::OPERATION_RUNNING, message).with_help(help))
        };
        let live = self.open().filter(|stored| stored.is_live());
        live.filter_map(|stored| warn(&stored.entry)).collect()
    }
}

/// The live runs in the log's `data` that move pods.
pub fn live_runs(data: &BTreeMap<String, String>, now: Timestamp) -> Vec<StoredEntry> {
    use OperationKind::{Drain, Migrate, Rollback};
    let mut entries = Log::read(data.values(), || now).0;
    entries.retain(|it| it.is_live() && matches!(it.kind, Some(Migrate | Drain | Rollback)));
    entries
}

/// Which operations to report on.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StatusRequest {
    /// The operation's id. When absent, every one that is running, or else the latest.
    pub id: Option<String>,
}

crate::setters!(StatusRequest { id: text });

/// How some operations stand.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OperationStatus {
    /// The latest first. Empty if the log is.
    pub operations: Vec<LogEntry>,
}

/// Picks the entries that were asked for from a snapshot's log.
pub fn status(snapshot: &Snapshot, request: &StatusRequest) -> Result<OperationStatus> {
    let log = Log::of(snapshot);
    let mut chosen: Vec<_> = match &request.id {
        Some(id) => vec![log.latest_of(id).ok_or_else(|| {
            Error::input(codes::UNKNOWN_OPERATION, format!("the log has no operation {id:?}"))
                .with_help("`poolwright history` lists them")
        })?],
        None => log.0.iter().filter(|stored| stored.is_live()).collect(),
    };
    if chosen.is_empty() {
        chosen.extend(log.latest());
    }
    Ok(OperationStatus { operations: chosen.into_iter().map(|it| it.entry.clone()).collect() })
}
