//! The priorities inside a manifest or a dump: where each character is written, and how to
//! write them back.

use std::ops::Range;

use super::{
    line_diff::changed_lines,
    yaml::{
        lines::{line_break, line_end, line_start},
        quoting::double_quoted,
        tree::{Node, ReadError, TreeReader},
    },
};
use crate::{
    parsing::yaml::Style,
    snapshot::autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME},
};

const MAX_BYTES: usize = 8 << 20;

/// A ConfigMap in a file.
#[derive(Clone, Debug)]
pub(super) struct Manifest<'a> {
    file: &'a str,
    pub root: Node,
}

/// Whether a text is meant as Kubernetes objects, however broken it is.
pub(super) fn is_objects(text: &str) -> bool {
    let is_object_key = |member: &str| {
        let key =
            member.split_once(':').map(|(key, _)| key.trim_matches([' ', '\t', '-', '"', '\'']));
        matches!(key, Some("apiVersion" | "kind" | "items"))
    };
    let code = text.lines().filter_map(|line| line.split('#').next());
    code.flat_map(|line| line.split(['{', ','])).any(is_object_key)
}

fn name_of(object: &Node) -> Option<&str> {
    object.get("metadata")?.get("name")?.text()
}

pub(super) fn is_wanted(object: &Node) -> bool {
    let has_key = object.get("data").is_some_and(|data| data.get(PRIORITIES_KEY).is_some());
    object.get("kind").is_none_or(|kind| kind.text() == Some("ConfigMap"))
        && (has_key || name_of(object) == Some(PRIORITIES_NAME))
}

impl<'a> Manifest<'a> {
    /// The ConfigMaps that have the right name or the right key, in the order written.
    pub fn all(file: &'a str) -> Result<Vec<Self>, ReadError> {
        // Its whole tree is needed to find places in it. A large dump is read as a snapshot alone.
        if file.len() > MAX_BYTES {
            return Ok(Vec::new());
        }
        let mut reader = TreeReader::new(file, is_wanted);
        let mut found = Vec::new();
        while let Some(document) = reader.document()? {
            let items = document.get("items").unwrap_or(&document).items();
            let wanted = items.iter().chain([&document]).filter(|object| is_wanted(object));
            found.extend(wanted.map(|root| Self { file, root: root.clone() }));
        }
        Ok(found)
    }

    pub fn is_named_right(&self) -> bool {
        name_of(&self.root) == Some(PRIORITIES_NAME)
    }

    pub fn metadata(&self, field: &str) -> Option<&Node> {
        self.root.get("metadata")?.get(field)
    }

    pub fn namespace(&self) -> &str {
        self.metadata("namespace").and_then(Node::text).unwrap_or_default()
    }

    pub fn data(&self) -> &[(Node, Node)] {
        self.root.get("data").map_or(&[], Node::entries)
    }

    /// The key `priorities`, and its value.
    pub fn entry(&self) -> Option<&(Node, Node)> {
        self.data().iter().rfind(|(key, _)| key.text() == Some(PRIORITIES_KEY))
    }

    pub fn text(&self) -> Option<&str> {
        self.entry()?.1.text()
    }

    /// Where each visible character of the priorities is: its offset there, and its bytes in the
    /// file. Every style of YAML string keeps these in order, and changes only the blanks.
    pub fn characters(&self) -> Vec<(usize, Range<usize>)> {
        let Some((scalar, value)) = self.entry().and_then(|(_, v)| Some((v.scalar()?, v))) else {
            return Vec::new();
        };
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
        let key_end = self.entry().map_or(0, |(key, _)| key.range.end);
        let header = self.file[key_end..].find(['|', '>']).unwrap_or_default();
        line_end(self.file, key_end + header)
    }

    /// The file with other priorities, if it can be changed so that it reads back as them.
    pub fn with_text(&self, text: &str) -> Option<String> {
        let is_right = |file: &String| {
            let mut all = Manifest::all(file).unwrap_or_default().into_iter();
            let same = all.find(|other| other.root.range.start == self.root.range.start);
            same.is_some_and(|same| same.text().is_some_and(|read| read.lines().eq(text.lines())))
        };
        let guesses = match self.entry() {
            Some((key, value)) => [self.with_lines(key, text), self.with_string(key, value, text)],
            None => [self.with_key(text), None],
        };
        guesses.into_iter().flatten().find(is_right)
    }

    /// Changes the lines of a literal block, which stand one to one for those of its text.
    fn with_lines(&self, key: &Node, text: &str) -> Option<String> {
        let scalar = self.entry()?.1.scalar().filter(|scalar| scalar.style == Style::Block)?;
        let whole = |text: &str| text.lines().flat_map(|line| [line, "\n"]).collect::<String>();
        let old = whole(&scalar.text);
        let new = whole(text);
        let mut done = self.block_start();
        let eol = line_break(self.file, key.range.start);
        let mut pairs = self.file[done..].lines().zip(old.lines());
        let indent = match pairs.find(|(_, line)| !line.trim().is_empty()) {
            Some((written, line)) => written.strip_suffix(line)?.into(),
            None => self.indent_of(key) + "  ",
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

    fn with_string(&self, key: &Node, value: &Node, text: &str) -> Option<String> {
        let (start, space) = match value.scalar()?.style {
            Style::SingleQuoted | Style::DoubleQuoted => (value.range.start, ""),
            _ => (key.range.end + self.file[key.range.end..].find(':')? + 1, " "),
        };
        let rest = &self.file[value.range.end.max(start)..];
        Some([&self.file[..start], space, &double_quoted(text), rest].concat())
    }

    /// Adds the key to a block-style manifest, and `data` too if there is none.
    fn with_key(&self, text: &str) -> Option<String> {
        let eol = line_break(self.file, self.root.range.start);
        let outer = self.indent_of(&self.root.entries().first()?.0);
        let inner =
            self.data().first().map_or(format!("{outer}  "), |(key, _)| self.indent_of(key));
        let lines = indented(text, &format!("{inner}  "), eol);
        let block = format!("{inner}{PRIORITIES_KEY}: |{eol}{lines}");
        let data = self.root.entries().iter().rfind(|(key, _)| key.text() == Some("data"));
        let (kept, lines, end) = match data {
            Some((key, value)) if value.entries().is_empty() => {
                (key.range.start, format!("data:{eol}{block}"), key.range.start)
            }
            Some((key, _)) => (line_end(self.file, key.range.start), block, key.range.start),
            None => {
                let end = line_end(self.file, self.root.range.end);
                let gap = if self.file[..end].ends_with('\n') { "" } else { eol };
                (end, format!("{gap}{outer}data:{eol}{block}"), self.root.range.end)
            }
        };
        Some([&self.file[..kept], &lines, &self.file[line_end(self.file, end)..]].concat())
    }

    fn indent_of(&self, key: &Node) -> String {
        " ".repeat(key.range.start - line_start(self.file, key.range.start))
    }
}

fn indented(text: &str, indent: &str, eol: &str) -> String {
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
