//! Finds the priorities in whatever was given, and places findings in the user's own file.

use std::{borrow::Cow, cell::OnceCell, collections::BTreeMap, ops::Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    advice,
    manifest::{
        Manifest, {self},
    },
    rules::{Placed, Rules},
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    parsing::{mistakes::recognize, position},
    snapshot::{
        Kind, SnapshotBuilder, SnapshotOptions,
        autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME, Version},
    },
};

/// Each finding's place costs a pass over the file, and nobody reads more.
const MAX_FINDINGS: usize = 200;

/// Which priorities to read.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PrioritiesRequest {
    /// The bare priorities, a ConfigMap manifest or a dump. The snapshot's own when absent.
    pub text: Option<String>,
    /// The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes.
    pub groups: Vec<String>,
    /// The autoscaler's version, such as `1.34`. With none known, the rules must suit every one.
    pub autoscaler_version: Option<String>,
}

/// The rules that the autoscaler goes by.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PriorityList {
    /// The patterns at each priority that has any.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    pub priorities: BTreeMap<i64, Vec<String>>,
    /// Where the text is missing, or is read differently by different versions.
    pub findings: Vec<Finding>,
}

/// The rules that the autoscaler goes by. Priorities that it would refuse are an error.
pub fn show(snapshot: Option<&Snapshot>, request: &PrioritiesRequest) -> Result<PriorityList> {
    let input = Input::of(snapshot, request)?;
    input.require_valid()?;
    let mut priorities = BTreeMap::<_, Vec<_>>::new();
    for rule in input.rules.all() {
        priorities.entry(rule.priority).or_default().push(rule.pattern.clone());
    }
    Ok(PriorityList { priorities, findings: input.findings(Vec::new()) })
}

/// What a text holds, for telling several files apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextKind {
    /// The `priorities` text alone.
    Bare,
    /// Kubernetes objects, among them a ConfigMap of priorities.
    Manifest,
    /// Other Kubernetes objects.
    Objects,
}

impl TextKind {
    /// What `text` is meant to be, whether or not it is valid.
    pub fn of(text: &str) -> Self {
        if !manifest::is_objects(text) {
            return Self::Bare;
        }
        let has_manifest = || Manifest::all(text).map_or(true, |all| !all.is_empty());
        let is_mentioned = text.contains(PRIORITIES_KEY) || text.contains(PRIORITIES_NAME);
        if is_mentioned && has_manifest() { Self::Manifest } else { Self::Objects }
    }
}

/// What the priorities are written in.
pub(super) enum Origin<'a> {
    /// A text of their own, which is the user's file or the value in a snapshot.
    Bare,
    Manifest(Manifest<'a>),
    /// A file of objects in which they have no place that we can point at.
    Objects,
}

pub(super) struct Input<'a> {
    pub snapshot: Cow<'a, Snapshot>,
    pub version: Option<Version>,
    /// `None` where there is no ConfigMap, or it lacks the key.
    pub text: Option<String>,
    pub rules: Rules,
    /// Without its byte-order mark.
    pub file: Option<&'a str>,
    pub origin: Origin<'a>,
    /// What is wrong around the text, with the bytes of the file that it is about.
    faults: Vec<(Finding, Option<Range<usize>>)>,
    characters: OnceCell<Vec<(usize, Range<usize>)>>,
}

impl<'a> Input<'a> {
    pub fn of(snapshot: Option<&'a Snapshot>, request: &'a PrioritiesRequest) -> Result<Self> {
        Self::open(snapshot, request.text.as_deref(), request.autoscaler_version.as_deref())
    }

    pub fn open(
        snapshot: Option<&'a Snapshot>,
        file: Option<&'a str>,
        version: Option<&str>,
    ) -> Result<Self> {
        let snapshot = match (snapshot, file) {
            (Some(snapshot), _) => Cow::Borrowed(snapshot),
            (_, Some(_)) => {
                Cow::Owned(SnapshotBuilder::default().finish(&SnapshotOptions::default())?)
            }
            _ => {
                return Err(Error::input(
                    codes::INVALID_ARGUMENT,
                    "there are no priorities to read",
                )
                .with_help("give a text or a snapshot"));
            }
        };
        let file = file.map(|file| file.trim_start_matches('\u{feff}'));
        let (text, rules, faults, characters) = Default::default();
        let origin = Origin::Bare;
        let mut input =
            Self { snapshot, version: None, text, rules, file, origin, faults, characters };
        match file {
            Some(file) if manifest::is_objects(file) => input.read_objects(file)?,
            Some(file) => input.text = Some(file.into()),
            None => input.read_snapshot(),
        }
        input.version = version.map(str::parse).transpose()?.or(input.snapshot.autoscaler.version);
        if let Some(text) = &input.text {
            input.rules = Rules::read(text, input.version);
        }
        input.mistaken_file().map_or(Ok(input), Err)
    }

    fn read_snapshot(&mut self) {
        let Some(config_map) = self.snapshot.priority_config_map() else {
            let namespace = self.snapshot.autoscaler_namespace();
            let mut others = self.snapshot.config_maps.iter().map(|other| &other.metadata);
            let elsewhere = others.find(|other| other.name() == PRIORITIES_NAME);
            let finding = advice::no_config_map(namespace, elsewhere.map(|m| m.namespace()));
            return self.faults.push((finding, None));
        };
        self.text = config_map.data.get(PRIORITIES_KEY).cloned();
        if self.text.is_none() {
            let key = config_map.data.keys().next().map(String::as_str);
            self.faults.push((advice::wrong_key(key), None));
        }
    }

    fn read_objects(&mut self, file: &'a str) -> Result<()> {
        self.origin = Origin::Objects;
        let manifests = Manifest::all(file);
        let parsed = match (&self.snapshot, &manifests) {
            (Cow::Borrowed(_), Ok(_)) => None,
            _ => Some(file.parse::<Snapshot>()),
        };
        let is_not_text =
            |manifest: &Manifest| manifest.entry().is_some() && manifest.text().is_none();
        match (parsed, &manifests) {
            (Some(Ok(own)), _) if matches!(self.snapshot, Cow::Owned(_)) => {
                self.snapshot = Cow::Owned(own);
            }
            (Some(Err(error)), Err(syntax)) if error.code() == codes::INVALID_YAML => {
                let (finding, range) = advice::bad_yaml(file, syntax);
                self.faults.push((finding, Some(range)));
                return Ok(());
            }
            (Some(Err(error)), Ok(all))
                if error.code() == codes::INVALID_OBJECT && all.iter().any(is_not_text) => {}
            (Some(Err(error)), _) => return Err(error),
            _ => {}
        }
        let namespace = self.snapshot.autoscaler_namespace();
        let fit = |m: &Manifest| {
            (m.is_named_right(), m.namespace() == namespace, m.namespace().is_empty())
        };
        match manifests.map(|all| all.into_iter().max_by_key(fit)) {
            Ok(Some(manifest)) => self.read_manifest(manifest),
            Ok(None) if !self.snapshot.has(Kind::Node) && self.snapshot.config_maps.is_empty() => {
                let message = format!("the input holds no ConfigMap named {PRIORITIES_NAME}");
                return Err(Error::input(codes::MISSING_OBJECTS, message)
                    .with_help("give its manifest, or the text of its `priorities` key"));
            }
            // Also for JSON that is not YAML, such as one object on each line.
            _ => self.read_snapshot(),
        }
        Ok(())
    }

    fn read_manifest(&mut self, manifest: Manifest<'a>) {
        let range = |field| manifest.metadata(field).map(|node| node.range.clone());
        if !manifest.is_named_right() {
            self.faults.push((advice::wrong_name(), range("name")));
        }
        let wanted = self.snapshot.autoscaler_namespace();
        if self.snapshot.autoscaler.object.is_some()
            && !["", wanted].contains(&manifest.namespace())
        {
            self.faults.push((advice::wrong_namespace(wanted), range("namespace")));
        }
        match manifest.entry() {
            Some((key, value)) if value.text().is_none() => {
                self.faults.push((advice::not_a_string(), Some(key.range.clone())));
            }
            Some(_) => self.text = manifest.text().map(String::from),
            None => {
                let key = manifest.data().first().map(|(key, _)| key);
                let finding = advice::wrong_key(key.and_then(|key| key.text()));
                self.faults.push((finding, key.map(|key| key.range.clone()).or(range("name"))));
            }
        }
        self.origin = Origin::Manifest(manifest);
    }

    /// A Helm template, or kubectl's table, given in place of the priorities.
    fn mistaken_file(&self) -> Option<Error> {
        let text = self.text.as_deref().filter(|_| self.file.is_some())?;
        let is_odd = !self.rules.is_valid() || self.rules.all().any(|r| r.pattern.contains("{{"));
        let error = is_odd.then(|| recognize(text))??;
        let place = text.find("{{").and_then(|at| self.position(at..at + 2));
        Some(place.into_iter().fold(error, |error, (line, column, _)| error.at(line, column)))
    }

    /// Refuses priorities that the autoscaler would refuse.
    pub fn require_valid(&self) -> Result<()> {
        self.refuse_if(|_| true)
    }

    /// As [`Self::require_valid`], but an edit can start from an empty text, or from none.
    pub fn require_editable(&self) -> Result<()> {
        // Rules under a misspelt key would be hidden for good behind a new one.
        let has_other_key =
            self.snapshot.priority_config_map().is_some_and(|it| !it.data.is_empty());
        self.refuse_if(|finding| match finding.code {
            codes::EMPTY_PRIORITIES => false,
            codes::WRONG_DATA_KEY => has_other_key,
            _ => true,
        })
    }

    fn refuse_if(&self, counts: impl Fn(&Finding) -> bool) -> Result<()> {
        let all =
            self.faults.iter().map(|(f, _)| f).chain(self.rules.findings.iter().map(|(f, _)| f));
        if all.filter(|finding| finding.is_error()).any(counts) {
            return Err(advice::refused(self.findings(Vec::new())));
        }
        Ok(())
    }

    /// What reading found, and `more` about the text, in the order of the file.
    pub fn findings(&self, mut more: Vec<Placed>) -> Vec<Finding> {
        more.extend(self.rules.findings.iter().cloned());
        more.sort_by_key(|(finding, range)| (finding.severity, range.start));
        let left_out = more.len().saturating_sub(MAX_FINDINGS);
        more.truncate(MAX_FINDINGS);
        more.sort_by_key(|(_, range)| range.start);
        let around = self.faults.iter().map(|(finding, range)| {
            (
                finding.clone(),
                self.file.zip(range.clone()).map(|(file, range)| measure(file, range)),
            )
        });
        let inside = more.into_iter().map(|(finding, range)| (finding, self.position(range)));
        let config_map = self.snapshot.priority_config_map().filter(|_| self.file.is_none());
        let place = |(mut finding, position): (Finding, Option<_>)| {
            if let Some((line, column, length)) = position {
                (finding.line, finding.column, finding.length) =
                    (Some(line), Some(column), Some(length));
            }
            finding.object = config_map.map(|found| found.metadata.describe(Kind::ConfigMap));
            finding
        };
        let rest = (left_out > 0).then(|| {
            Finding::info(codes::MORE_FINDINGS, format!("{left_out} more findings are left out"))
        });
        around.chain(inside).map(place).chain(rest).collect()
    }

    /// The line, column and length, in the user's file, of some bytes of the text.
    pub fn position(&self, range: Range<usize>) -> Option<(usize, usize, usize)> {
        let manifest = match &self.origin {
            Origin::Bare => return Some(measure(self.text.as_deref()?, range)),
            Origin::Manifest(manifest) => manifest,
            Origin::Objects => return None,
        };
        let characters = self.characters.get_or_init(|| manifest.characters());
        let index = |offset| characters.partition_point(|(at, _)| *at < offset);
        let first = characters.get(index(range.start)).or(characters.last());
        let first = first.map_or(&manifest.entry()?.0.range, |(_, bytes)| bytes);
        let end = characters[..index(range.end)].last().map_or(0, |(_, bytes)| bytes.end);
        Some(measure(self.file?, first.start..end.max(first.end)))
    }

    /// The user's file with other priorities in it.
    pub fn file_with(&self, text: &str) -> Result<String> {
        let file = match &self.origin {
            Origin::Bare => Some(text.into()),
            Origin::Manifest(manifest) => manifest.with_text(text),
            Origin::Objects => None,
        };
        file.ok_or_else(|| {
            let message = "this file has no `priorities` text that can be changed";
            Error::new(ErrorKind::Blocked, codes::UNEDITABLE_PRIORITIES, message).with_help(format!(
                "give a manifest of the ConfigMap {PRIORITIES_NAME}, with `priorities: |` under `data`"
            ))
        })
    }
}

/// The line, the column, and the length as far as the end of that line.
fn measure(file: &str, range: Range<usize>) -> (usize, usize, usize) {
    let (line, column) = position(file, range.start);
    let covered = file.get(range).and_then(|covered| covered.lines().next()).unwrap_or_default();
    (line, column, covered.chars().count().max(1))
}
