//! The rules in a `priorities` text, and all that would make the autoscaler refuse it.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use super::{
    messages::{self, FindingAt},
    pattern,
    yaml::dialect::{self, Dialect},
};
use crate::{
    Error, Finding, codes,
    parsing::yaml::{Cause, Node, Place, ReadError, Reader, Style, Value},
    snapshot::autoscaler::Version,
};

/// What a ConfigMap can hold.
const MAX_BYTES: usize = 1 << 20;
const MAX_RULES: usize = 5_000;
/// For all patterns together, in the units of [`pattern::MAX_SIZE`].
const MAX_TOTAL_SIZE: usize = 250_000;

/// One key and its list, as written.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub priority: i64,
    pub key: Node,
    pub list: Node,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub priority: i64,
    pub pattern: String,
    pub item: Node,
}

/// A text as far as it could be read.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    /// `None` for a text of only comments.
    pub root: Option<Node>,
    /// In the order written, repeated keys included.
    pub entries: Vec<Entry>,
    /// Why the autoscaler would refuse it, and where its versions disagree.
    pub findings: Vec<FindingAt>,
}

impl Rules {
    pub fn read(text: &str, version: Option<Version>) -> Self {
        let mut rules = Self::parse(text, Dialect::of(version));
        if text.is_empty() {
            let finding =
                Finding::error(codes::EMPTY_PRIORITIES, "the priorities are an empty text");
            rules.findings.push((finding.with_help("add a rule, or write `{}` for none"), 0..0));
        }
        rules
    }

    /// As [`Self::read`], except that an empty text is valid, as an edit may start from one.
    pub fn parse(text: &str, dialects: &'static [Dialect]) -> Self {
        let mut reader = RuleReader { text, dialects, rules: Self::default(), count: 0 };
        match first_document(text) {
            Ok((root, second)) => {
                if let Some(root) = &root {
                    reader.mapping(root);
                    reader.check_patterns();
                }
                reader.rules.root = root;
                if let Some(at) = second {
                    let message = "the autoscaler reads only the first YAML document";
                    let finding = Finding::warning(codes::IGNORED_DOCUMENT, message)
                        .with_help("remove the `---` above this");
                    reader.rules.findings.push((finding, at..at + 1));
                }
            }
            Err(error) => reader.rules.findings.push(messages::bad_yaml(text, &error)),
        }
        reader.rules
    }

    pub fn is_valid(&self) -> bool {
        !self.findings.iter().any(|(finding, _)| finding.is_error())
    }

    /// The entries that count, highest first: a repeated key replaces its earlier list.
    pub fn effective(&self) -> impl Iterator<Item = &Entry> {
        let last: BTreeMap<_, _> = self.entries.iter().map(|e| (e.priority, e)).collect();
        last.into_values().rev()
    }

    /// The rules that count, highest first.
    pub fn all(&self) -> impl Iterator<Item = &Rule> {
        self.effective().flat_map(|entry| &entry.rules)
    }

    /// The entry that counts for a priority.
    pub fn entry(&self, priority: i64) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.priority == priority)
    }

    pub fn find(&self, priority: i64, pattern: &str) -> Option<&Rule> {
        self.entry(priority)?.rules.iter().find(|rule| rule.pattern == pattern)
    }
}

/// Whether a text has neither rules nor comments, so that deleting it loses nothing.
pub(crate) fn is_empty(text: &str) -> bool {
    let rules = Rules::parse(text, Dialect::of(None));
    !text.contains('#') && rules.findings.is_empty() && rules.all().next().is_none()
}

/// The first document, and where a second one with anything in it starts.
fn first_document(text: &str) -> Result<(Option<Node>, Option<usize>), ReadError> {
    if text.len() > MAX_BYTES {
        let reason = "it is larger than the 1 MiB that a ConfigMap holds".into();
        return Err(ReadError { cause: Cause::Limit(reason), place: Place::START, offset: 0 });
    }
    let mut reader = Reader::new(text);
    let first = reader.document()?;
    // Go's parsers descend from libyaml, as serde_yaml does, and it is stricter than YAML 1.2.
    let strict = serde_yaml::Deserializer::from_str(text).next().map(IgnoredAny::deserialize);
    if first.is_some()
        && let Some(Err(error)) = strict
    {
        let reason = error.to_string().split(" at ").next().unwrap_or_default().to_owned();
        let offset = error.location().map_or(0, |location| location.index());
        let cause = Cause::Refused(Error::input(codes::INVALID_YAML, reason));
        return Err(ReadError { cause, place: Place::START, offset });
    }
    let second = match reader.document() {
        Ok(second) => second.filter(|node| !node.range.is_empty()).map(|node| node.range.start),
        Err(error) => Some(error.offset),
    };
    Ok((first, second))
}

struct RuleReader<'a> {
    text: &'a str,
    dialects: &'static [Dialect],
    rules: Rules,
    count: usize,
}

impl RuleReader<'_> {
    fn report(&mut self, finding: Finding, node: &Node) {
        self.rules.findings.push((finding, node.range.clone()));
    }

    /// Counts a key or an item, and says whether there is room for it.
    fn count_within_limit(&mut self, node: &Node) -> bool {
        self.count += 1;
        if self.count == MAX_RULES + 1 {
            self.report(messages::too_large("it has more than 5,000 keys and patterns"), node);
        }
        self.count <= MAX_RULES
    }

    fn mapping(&mut self, map: &Node) {
        if !matches!(map.value, Value::Map { .. }) && !map.scalar().is_some_and(dialect::is_null) {
            let finding = Finding::error(
                codes::INVALID_PRIORITIES,
                "this is not a map from priorities to lists",
            );
            self.report(finding.with_help(messages::SHAPE), map);
        }
        for (key, list) in map.entries() {
            if !self.count_within_limit(key) {
                return;
            }
            let is_merge = key.scalar().is_some_and(|k| k.text == "<<" && k.style == Style::Plain);
            match &list.value {
                // Of several merged maps, the first wins.
                Value::List { items, .. } if is_merge => {
                    for merged in items.iter().rev() {
                        self.mapping(merged);
                    }
                }
                Value::Map { .. } if is_merge => self.mapping(list),
                _ => self.entry(key, list),
            }
        }
    }

    fn entry(&mut self, key: &Node, list: &Node) {
        let read = |dialect: &Dialect| key.scalar().and_then(|key| dialect.priority(key));
        let readings: Vec<_> = self.dialects.iter().map(read).collect();
        if readings.contains(&None) {
            self.report(messages::bad_key(key), key);
        } else if let [Some(old), Some(new)] = readings[..]
            && old != new
        {
            self.report(messages::version_dependent(&old, &new, "write it as a whole number"), key);
        }
        let Some(priority) = readings.into_iter().flatten().next_back() else { return };
        if !matches!(list.value, Value::List { .. }) && !list.scalar().is_some_and(dialect::is_null)
        {
            self.report(messages::not_a_list(priority, list), list);
        }
        let mut rules = Vec::new();
        for item in list.items() {
            if !self.count_within_limit(item) {
                break;
            }
            let pattern = self.pattern(item, list);
            rules.extend(pattern.map(|pattern| Rule { priority, pattern, item: item.clone() }));
        }
        self.rules.entries.push(Entry { priority, key: key.clone(), list: list.clone(), rules });
    }

    fn pattern(&mut self, item: &Node, list: &Node) -> Option<String> {
        // In brackets, Go's parsers end unquoted text at a question mark.
        let is_in_brackets = list.is_flow() && !item.is_alias;
        let scalar = item.scalar().filter(|scalar| {
            !(is_in_brackets && scalar.style == Style::Plain && scalar.text.contains('?'))
        });
        let pattern = scalar.and_then(|scalar| self.dialects.last()?.pattern(scalar));
        if pattern.is_none() {
            self.report(messages::not_text(&self.text[item.range.clone()]), item);
        }
        pattern
    }

    fn check_patterns(&mut self) {
        let mut findings = Vec::new();
        let mut total = 0;
        for rule in self.rules.all() {
            let older = rule.item.scalar().and_then(|item| self.dialects.first()?.pattern(item));
            let older = older.filter(|older| *older != rule.pattern);
            let check = |pattern: &String| {
                pattern::check(pattern).map_err(|error| messages::bad_pattern(pattern, &error))
            };
            let finding = match older.as_ref().map_or(Ok(0), check).and(check(&rule.pattern)) {
                Ok(size) => {
                    total += size;
                    older
                        .map(|older| messages::version_dependent(&older, &rule.pattern, "quote it"))
                }
                Err(finding) => {
                    total += rule.pattern.len().min(pattern::MAX_SIZE);
                    Some(*finding)
                }
            };
            findings.extend(finding.map(|finding| (finding, rule.item.range.clone())));
            if total > MAX_TOTAL_SIZE {
                let finding = messages::too_large("its patterns stand for over 250,000 characters");
                findings.push((finding, rule.item.range.clone()));
                break;
            }
        }
        self.rules.findings.extend(findings);
    }
}
