//! Adds and removes rules by changing as few bytes as it can.
//!
//! Each edit is a guess at the text's layout, kept only if reading the result gives exactly the
//! rules that were meant.

use std::{collections::BTreeSet, ops::Range};

use crate::{
    Error, ErrorKind, Result, codes,
    parsing::yaml::{Node, Style, Value},
    priorities::{
        messages::code_span,
        rules::{Entry, Rules},
        yaml::{
            dialect::Dialect,
            lines::{line_break, line_end, line_start},
            quoting::{double_quoted, needs_escape, single_quoted},
        },
    },
};

/// An undo record does not say which autoscaler version an edit was made for, so both dialects are read.
pub(super) const LENIENT: &[Dialect] = &[Dialect::Until134, Dialect::From135];

/// Rules, each as its priority and its pattern.
pub(crate) type RuleSet = BTreeSet<(i64, String)>;

/// How the list that takes a pattern is written: in brackets, or as one dash a line.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Flow,
    Block,
}

pub(super) struct RuleWriter {
    /// Always ends in a line break, unless it is empty.
    text: String,
    /// Whether that last break was added here, and must be taken off again.
    is_unterminated: bool,
    dialects: &'static [Dialect],
    eol: &'static str,
    pub rules: Rules,
}

impl RuleWriter {
    pub fn new(text: &str, dialects: &'static [Dialect]) -> Self {
        let is_unterminated = !text.is_empty() && !text.ends_with('\n');
        let eol = line_break(text, 0);
        let rules = Rules::parse(text, dialects);
        let text = [text, if is_unterminated { eol } else { "" }].concat();
        Self { text, is_unterminated, dialects, eol, rules }
    }

    /// The text in whole lines, which the ranges in [`Self::rules`] index.
    pub fn lines(&self) -> &str {
        &self.text
    }

    pub fn text(&self) -> &str {
        self.trim(&self.text)
    }

    fn trim<'a>(&self, text: &'a str) -> &'a str {
        match text.strip_suffix('\n') {
            Some(line) if self.is_unterminated => line.strip_suffix('\r').unwrap_or(line),
            _ => text,
        }
    }

    pub fn rule_set(&self) -> RuleSet {
        rule_set(&self.rules)
    }

    /// Takes `text` if it holds the `wanted` rules, and no more errors than there were.
    pub fn accept(&mut self, text: String, wanted: &RuleSet) -> bool {
        let rules = Rules::parse(self.trim(&text), self.dialects);
        let errors = |rules: &Rules| rules.findings.iter().filter(|(f, _)| f.is_error()).count();
        let is_right = errors(&rules) <= errors(&self.rules) && rule_set(&rules) == *wanted;
        if is_right {
            self.text = text;
            self.rules = rules;
        }
        is_right
    }

    pub fn spliced(&self, range: Range<usize>, new: &str) -> String {
        [&self.text[..range.start], new, &self.text[range.end..]].concat()
    }

    pub fn add(&mut self, priority: i64, pattern: &str) -> Result<()> {
        let mut wanted = self.rule_set();
        if !wanted.insert((priority, pattern.into())) {
            return Ok(());
        }
        let guess = match self.rules.entry(priority) {
            Some(entry) => self.with_item(entry, pattern),
            None => self.with_entry(priority, pattern),
        };
        if self.accept(guess, &wanted) { Ok(()) } else { Err(uneditable(priority, pattern)) }
    }

    /// Removes every copy of the rule, and its key if that leaves it empty.
    pub fn remove(&mut self, priority: i64, pattern: &str) -> Result<()> {
        while let Some(entry) = self.rules.entry(priority).cloned()
            && let Some(index) = entry.rules.iter().position(|rule| rule.pattern == pattern)
        {
            let mut wanted = self.rule_set();
            if entry.rules.iter().filter(|rule| rule.pattern == pattern).count() == 1 {
                wanted.remove(&(priority, pattern.into()));
            }
            let item = &entry.rules[index].item;
            let without_item = if entry.list.is_flow() {
                self.without_member(item.range.clone())
            } else {
                self.spliced(self.item_lines(item), "")
            };
            let without_key = (entry.list.items().len() == 1).then(|| self.without_entry(&entry));
            // A key stays where an earlier one of its number would otherwise take effect.
            let mut guesses = without_key.into_iter().chain([without_item]);
            let length = self.text.len();
            if entry.list.is_alias
                || !guesses.any(|guess| guess.len() < length && self.accept(guess, &wanted))
            {
                return Err(uneditable(priority, pattern));
            }
        }
        Ok(())
    }

    /// The whole lines of a block list's item, from its dash on.
    pub fn item_lines(&self, item: &Node) -> Range<usize> {
        let mut start = line_start(&self.text, item.range.start);
        let is_continued = |start: usize| {
            let before = &self.text[start..line_end(&self.text, start).min(item.range.start)];
            !before.trim_start().starts_with('-')
        };
        while start > 0 && is_continued(start) {
            start = line_start(&self.text, start - 1);
        }
        start..line_end(&self.text, item.range.end)
    }

    pub fn line_of(&self, node: &Node) -> Range<usize> {
        line_start(&self.text, node.range.start)..line_end(&self.text, node.range.start)
    }

    fn indent_at(&self, offset: usize) -> &str {
        let line = &self.text[line_start(&self.text, offset)..];
        &line[..line.len() - line.trim_start_matches(' ').len()]
    }

    /// The pattern as YAML, quoted like the last one in the text.
    fn quoted(&self, pattern: &str, list: List, neighbour: Option<&Node>) -> String {
        let last = || self.rules.entries.iter().flat_map(|entry| entry.list.items()).next_back();
        let style = neighbour.or_else(last).and_then(Node::scalar).map(|scalar| scalar.style);
        let is_safe = |c: char| {
            c.is_ascii_alphanumeric()
                || r".*+^$()|\/_-".contains(c)
                || list == List::Block && "[]{},?".contains(c)
        };
        let can_be_plain =
            (pattern.starts_with(".*") || pattern.starts_with('^')) && pattern.chars().all(is_safe);
        match style {
            _ if pattern.contains(needs_escape) => double_quoted(pattern),
            Some(Style::DoubleQuoted) => double_quoted(pattern),
            Some(Style::Plain) | None if can_be_plain => pattern.into(),
            _ => single_quoted(pattern),
        }
    }

    /// A block list's item under a key with this indent, laid out like the text's others.
    fn item_line(&self, indent: &str, pattern: &str) -> String {
        let mut lists = self.rules.entries.iter().filter(|e| !e.list.is_flow() && !e.list.is_alias);
        let model = lists.find_map(|entry| entry.list.items().first());
        let indent = model.map_or(indent, |item| self.indent_at(self.item_lines(item).start));
        format!("{indent}- {}{}", self.quoted(pattern, List::Block, None), self.eol)
    }

    fn with_item(&self, entry: &Entry, pattern: &str) -> String {
        let list = &entry.list;
        let last = list.items().last();
        if list.is_flow() {
            let item = self.quoted(pattern, List::Flow, last);
            return self.with_member(list, last.map(|last| last.range.clone()), &item);
        }
        if let Some(last) = last {
            let lines = self.item_lines(last);
            let indent = self.indent_at(lines.start);
            let item = self.quoted(pattern, List::Block, Some(last));
            return self.spliced(lines.end..lines.end, &format!("{indent}- {item}{}", self.eol));
        }
        // The value is null: `10:` or `10: ~`.
        let colon = self.text[entry.key.range.end..].find(':').map_or(0, |at| at + 1);
        let start = entry.key.range.end + colon;
        let null = start..list.range.end.max(start);
        if self.rules.root.as_ref().is_some_and(Node::is_flow) {
            return self.spliced(null, &format!(" [{}]", self.quoted(pattern, List::Flow, None)));
        }
        let end = line_end(&self.text, null.end);
        let line = self.item_line(self.indent_at(entry.key.range.start), pattern);
        self.spliced(null.start..end, &[&self.text[null.end..end], &line].concat())
    }

    fn with_entry(&self, priority: i64, pattern: &str) -> String {
        let block = |indent: &str| {
            format!("{indent}{priority}:{}{}", self.eol, self.item_line(indent, pattern))
        };
        let Some(root) = &self.rules.root else {
            return [self.text.as_str(), &block("")].concat();
        };
        let Some((key, list)) = root.entries().last() else {
            return self.in_place_of_empty(root, &block(""));
        };
        let quote = match key.scalar().map(|key| key.style) {
            Some(Style::DoubleQuoted) => "\"",
            _ => "",
        };
        let flow =
            format!("{quote}{priority}{quote}: [{}]", self.quoted(pattern, List::Flow, None));
        if root.is_flow() {
            return self.with_member(root, Some(key.range.start..list.range.end), &flow);
        }
        let indent = self.indent_at(key.range.start);
        let mut end = line_end(&self.text, root.range.end);
        // Comments that are indented under the last list belong to it.
        while self.indent_at(end).len() > indent.len()
            && self.text[end..].trim_start_matches(' ').starts_with('#')
        {
            end = line_end(&self.text, end);
        }
        if list.is_flow() && !list.items().is_empty() {
            self.spliced(end..end, &[indent, &flow, self.eol].concat())
        } else {
            self.spliced(end..end, &block(indent))
        }
    }

    /// Puts lines where `{}`, `~` or an empty document stood.
    fn in_place_of_empty(&self, root: &Node, lines: &str) -> String {
        let start = line_start(&self.text, root.range.start);
        if root.range.is_empty() && start == root.range.start {
            return self.spliced(start..start, lines);
        }
        let end = line_end(&self.text, root.range.end);
        let rest = [&self.text[start..root.range.start], &self.text[root.range.end..end]].concat();
        let rest = if rest.trim().is_empty() { "" } else { rest.trim_start() };
        self.spliced(start..end, &[rest, lines].concat())
    }

    /// Adds the last member of something in brackets.
    fn with_member(&self, brackets: &Node, last: Option<Range<usize>>, member: &str) -> String {
        let Some(last) = last else {
            let inside = brackets.range.start + 1;
            return self.spliced(inside..inside, member);
        };
        let indent = self.indent_at(last.start);
        let end = line_end(&self.text, last.end);
        if line_start(&self.text, last.start) + indent.len() < last.start
            || brackets.range.end <= end
        {
            return self.spliced(last.end..last.end, &format!(", {member}"));
        }
        let rest = &self.text[last.end..end];
        let (before, after) =
            if rest.trim_start().starts_with(',') { ("", ",") } else { (",", "") };
        self.spliced(last.end..end, &[before, rest, indent, member, after, self.eol].concat())
    }

    /// Removes a member of something in brackets, with one comma.
    fn without_member(&self, member: Range<usize>) -> String {
        let after = self.text[member.end..].trim_start_matches(' ');
        let comma = after.strip_prefix(',');
        let rest = comma.unwrap_or(after).trim_start_matches(' ');
        let start = line_start(&self.text, member.start);
        let is_alone =
            self.text[start..member.start].trim().is_empty() && rest.starts_with(['\r', '\n', '#']);
        let cut = match comma {
            _ if is_alone => start..line_end(&self.text, member.end),
            Some(_) => member.start..self.text.len() - rest.len(),
            None => member,
        };
        let before = self.text[..cut.start].trim_end();
        // The last member has no comma after it, so the one before it goes.
        let without_comma = if comma.is_none() { before.strip_suffix(',') } else { None };
        match without_comma {
            Some(kept) if is_alone => {
                [kept, &self.text[before.len()..cut.start], &self.text[cut.end..]].concat()
            }
            Some(kept) => self.spliced(kept.len()..cut.end, ""),
            None => self.spliced(cut, ""),
        }
    }

    /// Removes an entry of one item. Comments on lines of their own stay.
    fn without_entry(&self, entry: &Entry) -> String {
        let whole = entry.key.range.start..entry.list.range.end.max(entry.key.range.end);
        if self.rules.root.as_ref().is_some_and(Node::is_flow) {
            return self.without_member(whole);
        }
        let key = self.line_of(&entry.key);
        let item = match &entry.list.value {
            Value::List { is_flow: false, items } if !entry.list.is_alias => {
                items.first().map(|item| self.item_lines(item))
            }
            _ => None,
        };
        let between = item.and_then(|item| self.text.get(key.end..item.start)).unwrap_or_default();
        let text = self.spliced(key.start..line_end(&self.text, whole.end), between);
        // The autoscaler refuses an empty text.
        if text.trim().is_empty() { ["{}", self.eol].concat() } else { text }
    }
}

fn rule_set(rules: &Rules) -> RuleSet {
    rules.all().map(|rule| (rule.priority, rule.pattern.clone())).collect()
}

fn uneditable(priority: i64, pattern: &str) -> Error {
    let message = format!(
        "the rule {} at priority {priority} cannot be changed without changing others",
        code_span(pattern)
    );
    Error::new(ErrorKind::Blocked, codes::UNEDITABLE_PRIORITIES, message)
        .with_help("write that priority as a plain list, with no anchors, aliases or tags")
}
