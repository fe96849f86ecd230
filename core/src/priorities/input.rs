//! Finds the priorities in whatever was given, and places findings in the user's own file.

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    helm_values::HelmValues,
    manifest::{self, Manifest},
    messages::{self, FindingAt},
    own_snapshot,
    rules::Rules,
};
use crate::{
    Error, ErrorKind, Finding, Result, Snapshot, codes,
    parsing::{mistakes::recognize, position},
    snapshot::{
        ConfigMap, Kind,
        autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME, Version},
    },
};

/// Placing a finding takes a pass over the file, so their number is bounded.
const MAX_FINDINGS: usize = 200;

/// Which priorities to read.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PrioritiesRequest {
    /// The bare priorities, a manifest, Helm values or a dump. The snapshot's own when absent.
    pub text: Option<String>,
    /// The groups' ids. When empty, those in the status ConfigMap, or else those of the nodes.
    pub groups: Vec<String>,
    /// The autoscaler's version, such as `1.34`. With none known, the rules must suit every one.
    pub autoscaler_version: Option<String>,
}

crate::setters! {
    PrioritiesRequest {
        text: text,
        groups: texts,
        autoscaler_version: text,
    }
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
    /// Values for the autoscaler's Helm chart, with `expanderPriorities`.
    HelmValues,
}

impl TextKind {
    /// What `text` is meant to be, whether or not it is valid.
    ///
    /// ```
    /// use poolwright_core::priorities::TextKind;
    /// assert_eq!(TextKind::of("10: [.*]"), TextKind::Bare);
    /// assert_eq!(TextKind::of("kind: Node"), TextKind::Objects);
    /// ```
    pub fn of(text: &str) -> Self {
        if !matches!(helm_values_in(text), Ok(None)) {
            return Self::HelmValues;
        }
        if !manifest::is_objects(text) {
            return Self::Bare;
        }
        let has_manifest = || Manifest::all(text).map_or(true, |all| !all.is_empty());
        let is_mentioned = text.contains(PRIORITIES_KEY) || text.contains(PRIORITIES_NAME);
        if is_mentioned && has_manifest() { Self::Manifest } else { Self::Objects }
    }
}

/// The Helm values in a file, unless it holds the ConfigMap itself too.
fn helm_values_in(file: &str) -> Result<Option<HelmValues<'_>>> {
    let values = HelmValues::find(file);
    let has_manifest = || Manifest::all(file).is_ok_and(|all| !all.is_empty());
    if matches!(values, Ok(None)) || has_manifest() { Ok(None) } else { values }
}

/// What the priorities are written in.
pub(super) enum Origin<'a> {
    /// A text of their own, which is the user's file or the value in a snapshot.
    Bare,
    Manifest(Manifest<'a>),
    HelmValues(HelmValues<'a>),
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
    outer_findings: Vec<(Finding, Option<Range<usize>>)>,
    /// The result of `Embedded::characters`, once a position has been asked for.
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
            (_, Some(_)) => Cow::Owned(Snapshot::of_priorities(Vec::new())),
            _ => {
                return Err(Error::input(
                    codes::INVALID_ARGUMENT,
                    "there are no priorities to read",
                )
                .with_help("give a text or a snapshot"));
            }
        };
        let file = file.map(|file| file.trim_start_matches('\u{feff}'));
        let mut input = Self {
            snapshot,
            version: None,
            text: None,
            rules: Rules::default(),
            file,
            origin: Origin::Bare,
            outer_findings: Vec::new(),
            characters: OnceCell::new(),
        };
        let values = file.map(helm_values_in).transpose()?.flatten();
        match file {
            _ if values.is_some() => {}
            Some(file) if manifest::is_objects(file) => input.read_objects(file)?,
            Some(file) => input.text = Some(file.into()),
            None => input.read_snapshot(),
        }
        input.version = version.map(str::parse).transpose()?.or(input.snapshot.autoscaler.version);
        if let Some(values) = values {
            input.read_helm_values(values);
        }
        if let Some(text) = &input.text {
            input.rules = Rules::read(text, input.version);
        }
        input.mistaken_file().map_or(Ok(input), Err)
    }

    fn read_helm_values(&mut self, values: HelmValues<'a>) {
        let findings = values.findings(self.version).into_iter();
        self.outer_findings.extend(findings.map(|(finding, range)| (finding, Some(range))));
        self.version = values.reader(self.version);
        self.text = values.text().map(String::from);
        self.origin = Origin::HelmValues(values);
    }

    fn read_snapshot(&mut self) {
        let Some(config_map) = self.snapshot.priority_config_map() else {
            let namespace = self.snapshot.autoscaler_namespace();
            let mut others = self.snapshot.config_maps.iter().map(|other| &other.metadata);
            let elsewhere = others.find(|other| other.name() == PRIORITIES_NAME);
            let finding = messages::no_config_map(namespace, elsewhere.map(|m| m.namespace()));
            self.outer_findings.push((finding, None));
            return;
        };
        self.text = config_map.data.get(PRIORITIES_KEY).cloned();
        if self.text.is_none() {
            let key = config_map.data.keys().next().map(String::as_str);
            self.outer_findings.push((messages::wrong_key(key), None));
        }
    }

    fn read_objects(&mut self, file: &'a str) -> Result<()> {
        self.origin = Origin::Objects;
        let manifests = Manifest::all(file);
        let parsed = match (&self.snapshot, &manifests) {
            (Cow::Borrowed(_), Ok(_)) => None,
            _ => Some(own_snapshot::of(file)),
        };
        let is_not_text =
            |manifest: &Manifest| manifest.entry().is_some() && manifest.text().is_none();
        match (parsed, &manifests) {
            (Some(Ok(own)), _) if matches!(self.snapshot, Cow::Owned(_)) => {
                self.snapshot = Cow::Owned(own);
            }
            (Some(Err(error)), Err(syntax)) if error.code() == codes::INVALID_YAML => {
                let (finding, range) = messages::bad_yaml(file, syntax);
                self.outer_findings.push((finding, Some(range)));
                return Ok(());
            }
            (Some(Err(error)), Ok(all))
                if error.code() == codes::INVALID_OBJECT && all.iter().any(is_not_text) => {}
            (Some(Err(error)), _) => return Err(error),
            _ => {}
        }
        let namespace = self.snapshot.autoscaler_namespace();
        // Of several, the autoscaler would read the one with the right name in its own namespace.
        let fit = |it: &Manifest| {
            (it.is_named_right(), it.namespace() == namespace, it.namespace().is_empty())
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
            self.outer_findings.push((messages::wrong_name(), range("name")));
        }
        let wanted = self.snapshot.autoscaler_namespace();
        if self.snapshot.autoscaler.object.is_some()
            && !["", wanted].contains(&manifest.namespace())
        {
            self.outer_findings.push((messages::wrong_namespace(wanted), range("namespace")));
        }
        match manifest.entry() {
            Some((key, value)) if value.text().is_none() => {
                self.outer_findings.push((messages::not_a_string(), Some(key.range.clone())));
            }
            Some(_) => self.text = manifest.text().map(String::from),
            None => {
                let key = manifest.data().first().map(|(key, _)| key);
                let finding = messages::wrong_key(key.and_then(|key| key.text()));
                self.outer_findings
                    .push((finding, key.map(|key| key.range.clone()).or(range("name"))));
            }
        }
        self.origin = Origin::Manifest(manifest);
    }

    /// Adds what would keep the manifest from being applied. That does not bear on ranking or edits.
    pub fn check_manifest(&mut self) {
        if let Origin::Manifest(manifest) = &self.origin {
            let findings = manifest.findings().into_iter().take(MAX_FINDINGS);
            self.outer_findings.extend(findings.map(|(finding, range)| (finding, Some(range))));
        }
    }

    /// A Helm template, values with no priorities, or kubectl's table, given in place of the priorities.
    fn mistaken_file(&self) -> Option<Error> {
        self.file?;
        let text = self.text.as_deref()?;
        let has_braces = self.rules.all().any(|rule| rule.pattern.contains("{{"));
        if self.rules.is_valid() && !has_braces {
            return None;
        }
        let error = recognize(text).or_else(|| HelmValues::without_priorities(text))?;
        Some(match text.find("{{").and_then(|at| self.position(at..at + 2)) {
            Some(position) => error.at(position.line, position.column),
            None => error,
        })
    }

    /// The snapshot's ConfigMap, unless the priorities come from a file.
    pub fn cluster_config_map(&self) -> Option<&ConfigMap> {
        if self.file.is_some() { None } else { self.snapshot.priority_config_map() }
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
        let all = self
            .outer_findings
            .iter()
            .map(|(f, _)| f)
            .chain(self.rules.findings.iter().map(|(f, _)| f));
        if all.filter(|finding| finding.is_error()).any(counts) {
            return Err(messages::refused(self.findings(Vec::new())));
        }
        Ok(())
    }

    /// What reading found, and `more` about the text, in the order of the file.
    pub fn findings(&self, mut more: Vec<FindingAt>) -> Vec<Finding> {
        more.extend(self.rules.findings.iter().cloned());
        more.sort_by_key(|(finding, range)| (finding.severity, range.start));
        let left_out = more.len().saturating_sub(MAX_FINDINGS);
        more.truncate(MAX_FINDINGS);
        more.sort_by_key(|(_, range)| range.start);

        let mut findings = Vec::new();
        for (finding, range) in &self.outer_findings {
            let position =
                self.file.zip(range.clone()).map(|(file, range)| Position::of(file, range));
            findings.push(self.located(finding.clone(), position));
        }
        for (finding, range) in more {
            findings.push(self.located(finding, self.position(range)));
        }
        if left_out > 0 {
            let message = format!("{left_out} more findings are left out");
            findings.push(Finding::info(codes::MORE_FINDINGS, message));
        }
        findings
    }

    fn located(&self, mut finding: Finding, position: Option<Position>) -> Finding {
        if let Some(position) = position {
            finding.line = Some(position.line);
            finding.column = Some(position.column);
            finding.length = Some(position.length);
        }
        finding.object = self.cluster_config_map().map(|it| it.metadata.describe(Kind::ConfigMap));
        finding
    }

    /// The line, column and length, in the user's file, of some bytes of the text.
    pub fn position(&self, range: Range<usize>) -> Option<Position> {
        let embedded = match &self.origin {
            Origin::Bare => return Some(Position::of(self.text.as_deref()?, range)),
            Origin::Manifest(manifest) => manifest.embedded()?,
            Origin::HelmValues(values) => match values.map_range() {
                Some(Range { start, .. }) => {
                    return Some(Position::of(self.file?, start + range.start..start + range.end));
                }
                None => values.embedded(),
            },
            Origin::Objects => return None,
        };
        let characters = self.characters.get_or_init(|| embedded.characters());
        let index = |offset| characters.partition_point(|(at, _)| *at < offset);
        let first = characters.get(index(range.start)).or(characters.last());
        let first = first.map_or(&embedded.key.range, |(_, bytes)| bytes);
        let end = characters[..index(range.end)].last().map_or(0, |(_, bytes)| bytes.end);
        Some(Position::of(self.file?, first.start..end.max(first.end)))
    }

    /// The user's file with other priorities in it.
    pub fn file_with(&self, text: &str) -> Result<String> {
        let file = match &self.origin {
            Origin::Bare => Some(text.into()),
            Origin::Manifest(manifest) => manifest.with_text(text),
            Origin::HelmValues(values) => values.with_text(text),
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

/// Where some bytes of a file are, in characters.
pub(super) struct Position {
    pub line: usize,
    pub column: usize,
    /// This stops at the end of the line.
    pub length: usize,
}

impl Position {
    fn of(file: &str, range: Range<usize>) -> Self {
        let (line, column) = position(file, range.start);
        let covered =
            file.get(range).and_then(|covered| covered.lines().next()).unwrap_or_default();
        Self { line, column, length: covered.chars().count().max(1) }
    }
}
