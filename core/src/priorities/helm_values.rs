//! The priorities in the values of the autoscaler's Helm chart.
//!
//! The chart copies `expanderPriorities` into the ConfigMap if it is text, and writes it out as
//! YAML if it is a map. It makes the ConfigMap only if `extraArgs.expander` names `priority`.

use std::ops::Range;

use super::{
    embedded::{Embedded, indent_of},
    manifest::MAX_BYTES,
    messages::FindingAt,
    yaml::{dialect::is_null, lines::line_end},
};
use crate::{
    Error, Finding, Result, codes,
    parsing::{
        position,
        yaml::{Node, Reader, Value},
    },
    snapshot::autoscaler::Version,
};

const KEY: &str = "expanderPriorities";
/// Keys that give away the chart's values where [`KEY`] is missing.
const CHART_KEYS: [&str; 4] = ["autoDiscovery", "autoscalingGroups", "cloudProvider", "extraArgs"];
/// The first autoscaler that reads YAML as Helm does, and so takes a quoted priority.
const READS_LIKE_HELM: Version = Version { minor: 35, patch: None };

/// One chart's values: a whole file, or the part under a subchart's key.
pub(super) struct HelmValues<'a> {
    file: &'a str,
    chart: Node,
    key: Node,
    value: Node,
}

impl<'a> HelmValues<'a> {
    /// The values in a file that set priorities, or else those that leave them empty.
    pub fn find(file: &'a str) -> Result<Option<Self>> {
        if !file.contains(KEY) {
            return Ok(None);
        }
        let mut all = Vec::new();
        for chart in maps_in(file) {
            if let Some((key, value)) = chart.entries().iter().rfind(|(k, _)| k.text() == Some(KEY))
            {
                all.push(Self {
                    file,
                    key: key.clone(),
                    value: value.clone(),
                    chart: chart.clone(),
                });
            }
        }
        all.sort_by_key(Self::is_empty);
        let mut all = all.into_iter();
        let Some(first) = all.next() else { return Ok(None) };
        if let Some(second) = all.next().filter(|second| !second.is_empty()) {
            let message = format!("`{KEY}` is set for more than one chart");
            return Err(second.refusal(message, "give the values of one autoscaler"));
        }
        if first.value.is_alias && first.value.scalar().is_none() {
            let message = format!("`{KEY}` is an alias");
            return Err(first.refusal(message, "write the rules under this key itself"));
        }
        Ok(Some(first))
    }

    /// The error for the chart's values that say nothing of priorities.
    pub fn without_priorities(file: &str) -> Option<Error> {
        let is_chart = |map: &Node| CHART_KEYS.iter().any(|key| map.get(key).is_some());
        maps_in(file).iter().any(is_chart).then(|| {
            Error::input(codes::MISSING_OBJECTS, format!("these Helm values have no `{KEY}`"))
                .with_help(format!("add `{KEY}: {{}}` to the autoscaler's values"))
        })
    }

    fn refusal(&self, message: String, help: &str) -> Error {
        let (line, column) = position(self.file, self.key.range.start);
        Error::input(codes::INVALID_ARGUMENT, message).at(line, column).with_help(help)
    }

    /// Whether the chart makes no ConfigMap of them.
    fn is_empty(&self) -> bool {
        match &self.value.value {
            Value::Scalar(scalar) => scalar.text.is_empty() || is_null(scalar),
            _ => self.value.entries().is_empty() && self.value.items().is_empty(),
        }
    }

    pub fn embedded(&self) -> Embedded<'_> {
        Embedded { file: self.file, key: &self.key, value: &self.value }
    }

    /// The bytes of the file that hold the rules, if those are written as a map and not as text.
    pub fn map_range(&self) -> Option<Range<usize>> {
        if self.value.scalar().is_some() || self.is_empty() {
            return None;
        }
        if self.value.is_flow() {
            return Some(self.value.range.clone());
        }
        Some(line_end(self.file, self.key.range.end)..line_end(self.file, self.value.range.end))
    }

    pub fn text(&self) -> Option<&str> {
        match self.map_range() {
            Some(range) => self.file.get(range),
            None => self.value.text().filter(|_| !self.is_empty()),
        }
    }

    /// The version whose parser reads the rules. A map is read by Helm before any autoscaler.
    pub fn reader(&self, autoscaler: Option<Version>) -> Option<Version> {
        if self.map_range().is_some() { Some(READS_LIKE_HELM) } else { autoscaler }
    }

    /// Why the rules may not reach the autoscaler as they are meant.
    pub fn findings(&self, autoscaler: Option<Version>) -> Vec<FindingAt> {
        let mut findings = Vec::new();
        if self.is_empty() {
            let message = format!("`{KEY}` is empty, so the chart makes no ConfigMap");
            let finding = Finding::warning(codes::NO_PRIORITIES, message).with_help("add a rule");
            findings.push((finding, self.key.range.clone()));
        }
        let takes_quotes = autoscaler.is_some_and(|it| it.minor >= READS_LIKE_HELM.minor);
        if self.map_range().is_some() && !takes_quotes {
            let message =
                "Helm puts a map's priorities in quotes, which autoscalers up to 1.34 refuse";
            let finding = Finding::warning(codes::VERSION_DEPENDENT, message)
                .with_help(format!("make it text: write `{KEY}: |-`, with the rules under it"));
            findings.push((finding, self.key.range.clone()));
        }
        // Where there is no `extraArgs` at all, another values file is likely to hold it.
        if let Some(arguments) = self.chart.get("extraArgs") {
            let expander = arguments.get("expander");
            let names = expander.and_then(Node::text).unwrap_or_default();
            if !names.split(',').any(|name| name == "priority") {
                let message = "`extraArgs.expander` does not name `priority`, so the chart makes no ConfigMap";
                let finding = Finding::warning(codes::EXPANDER_NOT_PRIORITY, message)
                    .with_help("set it to `priority,least-waste`, unless another values file does");
                findings.push((finding, expander.unwrap_or(&self.key).range.clone()));
            }
        }
        findings
    }

    /// The file with other priorities, if it can be changed so that it reads back as them.
    pub fn with_text(&self, text: &str) -> Option<String> {
        let embedded = self.embedded();
        let guesses = match self.map_range() {
            Some(range) => [Some(self.with_map(range, text)), None],
            None if self.is_empty() => [embedded.with_block(text), embedded.with_string(text)],
            None => [embedded.with_lines(text), embedded.with_string(text)],
        };
        let is_right = |file: &String| {
            let Ok(Some(values)) = HelmValues::find(file) else { return false };
            let read = values.text().unwrap_or("{}");
            rule_lines(read).eq(rule_lines(text))
        };
        guesses.into_iter().flatten().find(is_right)
    }

    fn with_map(&self, range: Range<usize>, text: &str) -> String {
        // A block map that has lost its last rule comes back as `{}`, with no indent.
        let needs_indent = !self.value.is_flow() && text.starts_with('{');
        let indent = if needs_indent { indent_of(self.file, &self.key) + "  " } else { "".into() };
        [&self.file[..range.start], &indent, text, &self.file[range.end..]].concat()
    }
}

/// The lines that say something. A map does not take in the comments after its last rule.
fn rule_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !matches!(*line, "" | "{}") && !line.starts_with('#'))
}

/// Each document's map, and the maps under its keys at any depth. Aliases are not followed.
fn maps_in(file: &str) -> Vec<Node> {
    let mut maps = Vec::new();
    let mut reader = Reader::new(file);
    while file.len() <= MAX_BYTES
        && let Ok(Some(document)) = reader.filtered(&mut |_, _| Ok(false))
    {
        maps.push(document);
    }
    let mut next = 0;
    while let Some(map) = maps.get(next).cloned() {
        let values = map.entries().iter().map(|(_, value)| value);
        maps.extend(values.filter(|it| !it.is_alias && !it.entries().is_empty()).cloned());
        next += 1;
    }
    maps
}
