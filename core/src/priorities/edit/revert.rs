//! The record of an edit, and how to take it back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    rule_diff::RuleDiff,
    rule_writer::{LENIENT, RuleSet, RuleWriter},
};
use crate::{
    Result,
    apimachinery::hash::fingerprint,
    priorities::{
        input::Input,
        line_diff::changed_lines,
        yaml::lines::{line_break, line_end, line_start},
    },
};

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
    #[serde(rename = "hollow", skip_serializing_if = "Vec::is_empty")]
    empty_keys: Vec<i64>,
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
        let old = RuleWriter::new(before, LENIENT);
        let old_rules = old.rule_set();
        let new_rules = RuleWriter::new(after, LENIENT).rule_set();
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
            empty_keys: empty_keys(&old).collect(),
        }
    }

    /// The rules that these edits added and removed.
    pub fn rules_of(edits: &[Self]) -> RuleDiff {
        let added: RuleSet = edits.iter().flat_map(|edit| edit.added.clone()).collect();
        let removed = edits.iter().flat_map(|edit| &edit.removed);
        let removed: RuleSet = removed.map(|rule| (rule.priority, rule.pattern.clone())).collect();
        RuleDiff { added: Vec::from_iter(added), removed: Vec::from_iter(removed) }
    }

    /// Whether `text` is exactly as this edit left it.
    pub fn resulted_in(&self, text: &str) -> bool {
        checksum(text) == self.sum
    }

    /// `current` without this edit. Whatever others have changed since stays.
    pub fn revert(&self, current: &str) -> Result<String> {
        if self.resulted_in(current)
            && let Some(text) = self.undo_hunks(current, |hunk| Some(hunk.at))
        {
            return Ok(text);
        }
        let mut writer = RuleWriter::new(current, LENIENT);
        if writer.rules.entries.is_empty() && !writer.rules.is_valid() {
            Input::open(None, Some(current), None)?.require_editable()?;
        }
        let mut wanted = writer.rule_set();
        wanted.retain(|rule| !self.added.contains(rule));
        wanted.extend(self.removed.iter().map(|rule| (rule.priority, rule.pattern.clone())));
        if wanted == writer.rule_set() {
            return Ok(current.into());
        }
        if let Some(text) = self.undo_moved_hunks(current, &wanted) {
            return Ok(text);
        }
        // Restoring first keeps a key, and its comment, that would otherwise fall empty.
        for removed in &self.removed {
            removed.restore(&mut writer)?;
        }
        for (priority, pattern) in &self.added {
            writer.remove(*priority, pattern)?;
        }
        Ok(writer.text().into())
    }

    /// Gives rewritten lines their old spelling back, if they are still as the edit left them and
    /// the result holds the `wanted` rules.
    fn undo_moved_hunks(&self, current: &str, wanted: &RuleSet) -> Option<String> {
        let text = self.undo_hunks(current, |hunk| hunk.only_place_in(current))?;
        let mut undone = RuleWriter::new(&text, LENIENT);
        // The key's other rules may have gone since, and then it goes with the last of them.
        let is_emptied = |key| {
            !self.empty_keys.contains(&key)
                && self.added.iter().any(|(priority, _)| *priority == key)
        };
        let leaves_empty_part = text.is_empty() || empty_keys(&undone).any(is_emptied);
        (!leaves_empty_part && undone.rules.is_valid() && undone.accept(text.clone(), wanted))
            .then_some(text)
    }

    fn undo_hunks(&self, current: &str, place: impl Fn(&Hunk) -> Option<usize>) -> Option<String> {
        let mut text = String::new();
        let mut done = 0;
        for hunk in &self.hunks {
            let at = place(hunk)?;
            text += current.get(done..at)?;
            text += &hunk.old;
            done = current.len() - current[at..].strip_prefix(&hunk.new)?.len();
        }
        Some(text + &current[done..])
    }
}

impl Hunk {
    /// Where its new lines start, if `text` holds them once, and as whole lines.
    fn only_place_in(&self, text: &str) -> Option<usize> {
        let mut places = text.match_indices(&self.new);
        let (at, _) = places.next()?;
        let starts_line = line_start(text, at) == at;
        let ends_line = self.new.ends_with('\n') || at + self.new.len() == text.len();
        (starts_line && ends_line && places.next().is_none()).then_some(at)
    }
}

impl Removed {
    fn restore(&self, writer: &mut RuleWriter) -> Result<()> {
        let mut wanted = writer.rule_set();
        if !wanted.insert((self.priority, self.pattern.clone())) {
            return Ok(());
        }
        let Some((key, item)) = &self.lines else {
            return writer.add(self.priority, &self.pattern);
        };
        let is_restored = match writer.rules.entry(self.priority) {
            Some(_) => item.put_back(writer, self.priority, &wanted),
            None => self.restore_with_key(writer, key, item, &wanted),
        };
        if is_restored {
            return Ok(());
        }
        // The layout has changed, so only the comment can be carried over.
        writer.add(self.priority, &self.pattern)?;
        let Lines(_, item_text, _) = item;
        if !self.pattern.contains(" #")
            && let Some(comment) = item_text.rfind(" #")
            && let Some(rule) = writer.rules.find(self.priority, &self.pattern)
        {
            let end = rule.item.range.end;
            writer.accept(writer.spliced(end..end, &item_text[comment..]), &wanted);
        }
        Ok(())
    }

    /// Puts back a rule whose key went with it.
    fn restore_with_key(
        &self,
        writer: &mut RuleWriter,
        key: &Lines,
        item: &Lines,
        wanted: &RuleSet,
    ) -> bool {
        let Lines(above_key, key_text, below_key) = key;
        let Lines(_, item_text, below_item) = item;
        // Comments that stood between the two stayed behind, above where the item was.
        let is_adjacent = below_key == item_text || !writer.lines().contains(below_key);
        if is_adjacent {
            let both =
                Lines(above_key.clone(), format!("{key_text}\n{item_text}"), below_item.clone());
            return both.put_back(writer, self.priority, wanted);
        }
        let unchanged = writer.rule_set();
        key.put_back(writer, self.priority, &unchanged)
            && item.put_back(writer, self.priority, wanted)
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
    fn put_back(&self, writer: &mut RuleWriter, priority: i64, wanted: &RuleSet) -> bool {
        /// Bounds the work on a text that repeats one line many times.
        const MAX_TRIES: usize = 16;
        let Self(above, lines, below) = self;
        let mut after_above = Vec::new();
        let mut before_below = Vec::new();
        let mut at = 0;
        for line in writer.lines().split_inclusive('\n') {
            let bare = line.trim_end_matches(['\r', '\n']);
            if bare == below {
                before_below.push(at);
            }
            at += line.len();
            if bare == above {
                after_above.push(at);
            }
        }
        let is_first = above.is_empty() && after_above.is_empty();
        let between = after_above.iter().copied().filter(|at| before_below.contains(at));
        let list = writer.rules.entry(priority).map(|entry| entry.list.range.end);
        let end = list.map_or(at, |end| line_end(writer.lines(), end));
        let places: Vec<usize> = (between.take(MAX_TRIES))
            .chain(after_above.iter().copied().take(MAX_TRIES))
            .chain(before_below.iter().copied().take(MAX_TRIES))
            .chain(is_first.then_some(0))
            .chain([end])
            .collect();
        let eol = line_break(writer.lines(), 0);
        let lines = lines.replace('\n', eol) + eol;
        places.into_iter().any(|at| match writer.lines().trim() {
            "{}" => writer.accept(lines.clone(), wanted),
            _ => writer.accept(writer.spliced(at..at, &lines), wanted),
        })
    }
}

fn empty_keys(writer: &RuleWriter) -> impl Iterator<Item = i64> {
    writer.rules.entries.iter().filter(|entry| entry.rules.is_empty()).map(|entry| entry.priority)
}

fn checksum(text: &str) -> String {
    format!("{:016x}", fingerprint(text))
}
