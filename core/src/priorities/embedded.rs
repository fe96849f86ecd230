//! Priorities that are one string in a larger file: where each character is written, and how to
//! write them back.

use std::ops::Range;

use super::{
    line_diff::changed_lines,
    yaml::{
        lines::{line_break, line_end, line_start},
        quoting::double_quoted,
    },
};
use crate::parsing::yaml::{Node, Style};

/// A key in a file, and its value. Each `with_` method is a guess, which its caller reads back.
#[derive(Clone, Copy)]
pub(super) struct Embedded<'a> {
    pub file: &'a str,
    pub key: &'a Node,
    pub value: &'a Node,
}

impl Embedded<'_> {
    /// Where each visible character of the priorities is: its offset there, and its bytes in the
    /// file. Every style of YAML string keeps these in order, and changes only the blanks.
    pub fn characters(&self) -> Vec<(usize, Range<usize>)> {
        let value = self.value;
        let Some(scalar) = value.scalar() else { return Vec::new() };
        let is_quoted = matches!(scalar.style, Style::SingleQuoted | Style::DoubleQuoted);
        let mut at = match scalar.style {
            Style::Block => self.block_start(),
            _ => value.range.start + usize::from(is_quoted),
        };
        let mut written = Vec::new();
        while !value.is_alias
            && let Some(rest) = self.file.get(at..value.range.end)
            && let Some((length, is_blank)) = first_character(rest, scalar.style)
        {
            if !is_blank {
                written.push(at..at + length);
            }
            at += length;
        }
        let visible = scalar.text.char_indices().filter(|(_, c)| !c.is_ascii_whitespace());
        visible.map(|(offset, _)| offset).zip(written).collect()
    }

    /// Where the line after `priorities: |` starts.
    fn block_start(&self) -> usize {
        let key_end = self.key.range.end;
        let header = self.file[key_end..].find(['|', '>']).unwrap_or_default();
        line_end(self.file, key_end + header)
    }

    /// Changes the lines of a literal block, which stand one to one for those of its text.
    pub fn with_lines(&self, text: &str) -> Option<String> {
        let scalar = self.value.scalar().filter(|scalar| scalar.style == Style::Block)?;
        let whole = |text: &str| text.lines().flat_map(|line| [line, "\n"]).collect::<String>();
        let old = whole(&scalar.text);
        let new = whole(text);
        let mut done = self.block_start();
        let eol = line_break(self.file, self.key.range.start);
        let mut pairs = self.file[done..].lines().zip(old.lines());
        let indent = match pairs.find(|(_, line)| !line.trim().is_empty()) {
            Some((written, line)) => written.strip_suffix(line)?.into(),
            None => indent_of(self.file, self.key) + "  ",
        };
        let skip = |from, lines: &str| lines.lines().fold(from, |at, _| line_end(self.file, at));
        let mut file = self.file[..done].to_owned();
        let mut old_done = 0;
        for (old_run, new_run) in changed_lines(&old, &new) {
            let start = skip(done, &old[old_done..old_run.start]);
            file += &self.file[done..start];
            if !file.ends_with('\n') {
                file += eol;
            }
            file += &indented(&new[new_run], &indent, eol);
            old_done = old_run.end;
            done = skip(start, &old[old_run]);
        }
        file += &self.file[done..];
        if !self.file.ends_with('\n') && file.ends_with(eol) {
            file.truncate(file.len() - eol.len());
        }
        Some(file)
    }

    /// Puts a quoted string in place of the value.
    pub fn with_string(&self, text: &str) -> Option<String> {
        let (start, space) = match self.value.scalar().map(|scalar| scalar.style) {
            Some(Style::SingleQuoted | Style::DoubleQuoted) => (self.value.range.start, ""),
            _ => (self.after_colon()?, " "),
        };
        let rest = &self.file[self.value.range.end.max(start)..];
        Some([&self.file[..start], space, &double_quoted(text), rest].concat())
    }

    /// Puts a literal block in place of an empty value, such as `{}`.
    pub fn with_block(&self, text: &str) -> Option<String> {
        let start = self.after_colon()?;
        let value_end = self.value.range.end.max(start);
        let end = line_end(self.file, value_end);
        let comment = self.file[value_end..end].trim_end();
        let eol = line_break(self.file, start);
        let lines = indented(text, &(indent_of(self.file, self.key) + "  "), eol);
        Some([&self.file[..start], " |-", comment, eol, &lines, &self.file[end..]].concat())
    }

    fn after_colon(&self) -> Option<usize> {
        let key_end = self.key.range.end;
        Some(key_end + self.file[key_end..].find(':')? + 1)
    }
}

pub(super) fn indent_of(file: &str, key: &Node) -> String {
    " ".repeat(key.range.start - line_start(file, key.range.start))
}

pub(super) fn indented(text: &str, indent: &str, eol: &str) -> String {
    text.lines().flat_map(|line| [if line.is_empty() { "" } else { indent }, line, eol]).collect()
}

/// How many bytes spell the first character of a string's source, and whether it is a blank.
fn first_character(written: &str, style: Style) -> Option<(usize, bool)> {
    let first = written.chars().next()?;
    let code = |digits: usize| {
        let code = u32::from_str_radix(written.get(2..2 + digits)?, 16).ok()?;
        let is_surrogate_pair = (0xd800..0xdc00).contains(&code);
        let is_blank = u8::try_from(code).is_ok_and(|byte| byte.is_ascii_whitespace());
        Some((if is_surrogate_pair { 12 } else { 2 + digits }, is_blank))
    };
    match (style, first) {
        (Style::SingleQuoted, '\'') => Some((2, false)),
        (Style::DoubleQuoted, '\\') => match written.chars().nth(1)? {
            'x' => code(2),
            'u' => code(4),
            'U' => code(8),
            next => Some((2, next.is_ascii_whitespace() || "fnrt".contains(next))),
        },
        _ => Some((first.len_utf8(), first.is_ascii_whitespace())),
    }
}
