//! Markdown in which the user's names and our messages stay text.

use super::finding::{Finding, Severity};

/// A finding, as an item of a list.
pub(crate) fn describe(finding: &Finding) -> String {
    let severity = match finding.severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Info => "Note",
    };
    let object = finding.object.as_ref().map(|object| format!("{object}: ")).unwrap_or_default();
    format!("**{severity}** `{}`: {}", finding.code, escape(&(object + &finding.message)))
}

pub(crate) fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// Keeps names and messages from becoming links, HTML or emphasis.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if r"\`*_[]<>&|~#@$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// An indented block. Unlike a fence, it cannot be closed by its own text. Whatever would be
/// invisible, or would move the text about, is spelt out.
pub(crate) fn verbatim(text: &str) -> String {
    let spell = |character: char| match character {
        '\n' => "\n    ".to_owned(),
        '\t' | '"' | '\'' | '\\' => character.into(),
        _ => character.escape_debug().collect(),
    };
    format!("    {}", String::from_iter(text.chars().map(spell)))
}
