//! The record of an edit, and how to take it back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    dialect::Dialect,
    diff::changed_lines,
    editor::{Editor, RuleSet},
    input::Input,
    tree::{line_end, line_start},
};
use crate::{Result, apimachinery::hash::fingerprint};

/// Reads whatever an edit can have been made on, whichever version it was made for.
const LENIENT: &[Dialect] = &[Dialect::Until134, Dialect::From135];

/// What an edit changed. Stored in undo records, so its JSON never changes meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TextEdit {
    /// The 64-bit FNV-1a of the edited text, in hex.
    sum: String,
    hunks: Vec<Hunk>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    added: Vec<(i64, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed: Vec<Removed>,
    /// The priorities that had a key, but no rules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hollow: Vec<i64>,
}

/// Whole lines that were replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hunk {
    /// Where `new` starts in the edited text, in bytes.
    at: usize,
    old: String,
    new: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Removed {
    priority: i64,
    pattern: String,
    /// How it and its key were written, if as a block list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    lines: Option<(Lines, Lines)>,
}

/// The line above, the lines themselves, and the line below; all without the last line break.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lines(String, String, String);

impl TextEdit {
    /// The edit that turns one valid text into another. `before` is empty for a new ConfigMap.
    pub fn between(before: &str, after: &str) -> Self {
        let (old, new) = (Editor::new(before, LENIENT), Editor::new(after, LENIENT));
        let (old_rules, new_rules) = (old.rule_set(), new.rule_set());
        let mut removed = Vec::new();
        for entry in old.rules.effective() {
            for rule in &entry.rules {
                if !new_rules.contains(&(rule.priority, rule.pattern.clone())) {
                    let lines = (!entry.list.is_flow() && !entry.list.is_alias).then(|| {
                        let around = |range| Lines::of(old.lines(), range);
                        (around(old.line_of(&entry.key)), around(old.item_lines(&rule.item)))
                    });
                    let pattern = rule.pattern.clone();
                    removed.push(Removed { priority: rule.priority, pattern, lines });
                }
            }
        }
        let hunk = |(old, new): (Range<usize>, Range<usize>)| Hunk {
            at: new.start,
            old: before[old].into(),
            new: after[new].into(),
        };
        Self {
            sum: checksum(after),
            hunks: changed_lines(before, after).into_iter().map(hunk).collect(),
            added: new_rules.difference(&old_rules).cloned().collect(),
            removed,
            hollow: hollow_keys(&old).collect(),
        }
    }

    /// `current` without this edit. Whatever others have changed since stays.
    pub fn revert(&self, current: &str) -> Result<String> {
        let exact = || self.undo_hunks(current, |hunk| Some(hunk.at));
        if let Some(text) = (checksum(current) == self.sum).then(exact).flatten() {
            return Ok(text);
        }
        let mut editor = Editor::new(current, LENIENT);
        if editor.rules.entries.is_empty() && !editor.rules.is_valid() {
            Input::open(None, Some(current), None)?.require_editable()?;
        }
        let mut wanted = editor.rule_set();
        wanted.retain(|rule| !self.added.contains(rule));
        wanted.extend(self.removed.iter().map(|rule| (rule.priority, rule.pattern.clone())));
        if wanted == editor.rule_set() {
            return Ok(current.into());
        }
        // Lines that were rewritten, and are still as we left them, get their old spelling back.
        let find_once = |hunk: &Hunk| {
            let mut places = current.match_indices(&hunk.new).map(|(at, _)| at);
            let is_whole = |&at: &usize| {
                line_start(current, at) == at
                    && (hunk.new.ends_with('\n') || at + hunk.new.len() == current.len())
            };
            places.next().filter(is_whole).filter(|_| places.next().is_none())
        };
        if let Some(text) = self.undo_hunks(current, find_once) {
            let mut undone = Editor::new(&text, LENIENT);
            // The key's other rules may have gone since, and then it goes with the last of them.
            let is_emptied =
                |key| !self.hollow.contains(&key) && self.added.iter().any(|it| it.0 == key);
            let is_tidy = !text.is_empty() && !hollow_keys(&undone).any(is_emptied);
            if is_tidy && undone.rules.is_valid() && undone.accept(text.clone(), &wanted) {
                return Ok(text);
            }
        }
        // Restoring first keeps a key, and its comment, that would otherwise fall empty.
        for removed in &self.removed {
            removed.restore(&mut editor)?;
        }
        for (priority, pattern) in &self.added {
            editor.remove(*priority, pattern)?;
        }
        Ok(editor.text().into())
    }

    fn undo_hunks(&self, current: &str, place: impl Fn(&Hunk) -> Option<usize>) -> Option<String> {
        let (mut text, mut done) = (String::new(), 0);
        for hunk in &self.hunks {
            let at = place(hunk)?;
            text += current.get(done..at)?;
            text += &hunk.old;
            done = current.len() - current[at..].strip_prefix(&hunk.new)?.len();
        }
        Some(text + &current[done..])
    }
}

impl Removed {
    fn restore(&self, editor: &mut Editor) -> Result<()> {
        let mut wanted = editor.rule_set();
        if !wanted.insert((self.priority, self.pattern.clone())) {
            return Ok(());
        }
        let Some((key, item)) = &self.lines else {
            return editor.add(self.priority, &self.pattern);
        };
        let is_restored = match editor.rules.entry(self.priority) {
            Some(_) => item.put_back(editor, self.priority, &wanted),
            None => {
                // Comments that stood between the two stayed behind, above where the item was.
                let is_adjacent = key.2 == item.1 || !editor.lines().contains(&key.2);
                let both = match is_adjacent {
                    true => Lines(key.0.clone(), [&*key.1, &item.1].join("\n"), item.2.clone()),
                    false => key.clone(),
                };
                let unchanged = editor.rule_set();
                both.put_back(editor, self.priority, if is_adjacent { &wanted } else { &unchanged })
                    && (is_adjacent || item.put_back(editor, self.priority, &wanted))
            }
        };
        if is_restored {
            return Ok(());
        }
        // The layout has changed, so only the comment can be carried over.
        editor.add(self.priority, &self.pattern)?;
        let comment = item.1.rfind(" #").filter(|_| !self.pattern.contains(" #"));
        let added = editor.rules.find(self.priority, &self.pattern).map(|rule| rule.item.range.end);
        if let Some((comment, end)) = comment.zip(added) {
            editor.accept(editor.spliced(end..end, &item.1[comment..]), &wanted);
        }
        Ok(())
    }
}

impl Lines {
    fn of(text: &str, range: Range<usize>) -> Self {
        let above = line_start(text, range.start.saturating_sub(1))..range.start;
        let below = range.end..line_end(text, range.end);
        let bare = |range: Range<usize>| text[range].lines().collect::<Vec<_>>().join("\n");
        Self(bare(above), bare(range), bare(below))
    }

    /// Inserts the lines beside an old neighbour or, failing that, after their list or the text.
    fn put_back(&self, editor: &mut Editor, priority: i64, wanted: &RuleSet) -> bool {
        /// Bounds the work on a text that repeats one line many times.
        const MAX_TRIES: usize = 16;
        let Self(above, lines, below) = self;
        let (mut after_above, mut before_below, mut at) = (Vec::new(), Vec::new(), 0);
        for line in editor.lines().split_inclusive('\n') {
            let bare = line.trim_end_matches(['\r', '\n']);
            before_below.extend((bare == below).then_some(at));
            at += line.len();
            after_above.extend((bare == above).then_some(at));
        }
        let is_first = above.is_empty() && after_above.is_empty();
        let between = after_above.iter().copied().filter(|at| before_below.contains(at));
        let list = editor.rules.entry(priority).map(|entry| entry.list.range.end);
        let end = list.map_or(at, |end| line_end(editor.lines(), end));
        let places: Vec<usize> = (between.take(MAX_TRIES))
            .chain(after_above.iter().copied().take(MAX_TRIES))
            .chain(before_below.iter().copied().take(MAX_TRIES))
            .chain(is_first.then_some(0))
            .chain([end])
            .collect();
        let eol = super::tree::line_break(editor.lines(), 0);
        let lines = lines.replace('\n', eol) + eol;
        places.into_iter().any(|at| match editor.lines().trim() {
            "{}" => editor.accept(lines.clone(), wanted),
            _ => editor.accept(editor.spliced(at..at, &lines), wanted),
        })
    }
}

fn hollow_keys(editor: &Editor) -> impl Iterator<Item = i64> {
    editor.rules.entries.iter().filter(|entry| entry.rules.is_empty()).map(|entry| entry.priority)
}

fn checksum(text: &str) -> String {
    format!("{:016x}", fingerprint(text))
}
