//! Finds the priority ConfigMap in a manifest or a dump, and writes other priorities into it.

use super::{
    embedded::{Embedded, indent_of, indented},
    messages::{self, FindingAt},
    yaml::{
        lines::{line_break, line_end},
        quoting::double_quoted,
    },
};
use crate::{
    parsing::yaml::{Node, ReadError, Reader},
    snapshot::autoscaler::{PRIORITIES_KEY, PRIORITIES_NAME},
};

pub(super) const MAX_BYTES: usize = 8 << 20;
/// A ConfigMap's fields, and YAML's merge key.
const KEYS: [&str; 7] = ["apiVersion", "kind", "metadata", "data", "binaryData", "immutable", "<<"];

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
        let mut reader = Reader::new(file);
        let mut found = Vec::new();
        while let Some(document) = reader.filtered(&mut |_, item| Ok(is_wanted(item)))? {
            let items = document.get("items").unwrap_or(&document).items();
            let wanted = items.iter().chain([&document]).filter(|object| is_wanted(object));
            found.extend(wanted.map(|root| Self { file, root: root.clone() }));
        }
        Ok(found)
    }

    pub fn is_named_right(&self) -> bool {
        name_of(&self.root) == Some(PRIORITIES_NAME)
    }

    /// What kubectl would refuse at its top level, with the bytes of the file that that is about.
    pub fn findings(&self) -> Vec<FindingAt> {
        let keys = || self.root.entries().iter().map(|(key, _)| key);
        let unknown = keys().filter_map(|key| {
            let name = key.text().filter(|name| !KEYS.contains(name))?;
            Some((messages::unknown_key(name), key.range.clone()))
        });
        // The items of a list may leave their type to it.
        let first = keys().next().filter(|key| indent_of(self.file, key).is_empty());
        let is_typed = self.root.get("apiVersion").and(self.root.get("kind")).is_some();
        let untyped =
            first.filter(|_| !is_typed).map(|key| (messages::untyped(), key.range.clone()));
        untyped.into_iter().chain(unknown).collect()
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

    pub fn embedded(&self) -> Option<Embedded<'_>> {
        self.entry().map(|(key, value)| Embedded { file: self.file, key, value })
    }

    /// The file with other priorities, if it can be changed so that it reads back as them.
    pub fn with_text(&self, text: &str) -> Option<String> {
        let is_right = |file: &String| {
            let mut all = Manifest::all(file).unwrap_or_default().into_iter();
            let same = all.find(|other| other.root.range.start == self.root.range.start);
            same.is_some_and(|same| same.text().is_some_and(|read| read.lines().eq(text.lines())))
        };
        let guesses = match self.embedded() {
            Some(embedded) => [embedded.with_lines(text), embedded.with_string(text)],
            None => [self.with_key("|", text), self.with_key(&double_quoted(text), "")],
        };
        guesses.into_iter().flatten().find(is_right)
    }

    /// Adds the key to a block-style manifest, and `data` too if there is none. `value` stands
    /// on the key's line, and `lines` under it.
    fn with_key(&self, value: &str, lines: &str) -> Option<String> {
        let eol = line_break(self.file, self.root.range.start);
        let outer = indent_of(self.file, &self.root.entries().first()?.0);
        let inner =
            self.data().first().map_or(format!("{outer}  "), |(key, _)| indent_of(self.file, key));
        let lines = indented(lines, &format!("{inner}  "), eol);
        let block = format!("{inner}{PRIORITIES_KEY}: {value}{eol}{lines}");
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
}
