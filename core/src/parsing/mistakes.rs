//! Recognizes what people pass by mistake, to say more than "this is not valid YAML".

use super::position;
use crate::{Error, codes};

/// Says what unreadable text is, where it is something that people often pass by mistake.
pub(crate) fn recognize(text: &str) -> Option<Error> {
    if let Some(error) = pasted(text) {
        return Some(error);
    }
    let first_word = text.split_whitespace().next()?;
    if matches!(first_word, "NAME" | "NAMESPACE") {
        return Some(
            Error::input(
                codes::KUBECTL_TABLE,
                "this is a table printed by kubectl, not the objects",
            )
            .with_help("add `-o json` to the kubectl command"),
        );
    }
    if is_kubectls_list(text) {
        return (!text.contains("\nkind: ")).then(|| truncated(text.lines().count()));
    }
    let is_template_action = |(at, _): &(usize, &str)| {
        let inside = text[at + 2..].trim_start_matches(['-', ' ']);
        inside.starts_with(|c: char| ".$/".contains(c) || c.is_ascii_lowercase())
    };
    let (line, column) = position(text, text.match_indices("{{").find(is_template_action)?.0);
    Some(
        Error::input(
            codes::UNRENDERED_TEMPLATE,
            "this is a Helm template that has not been rendered",
        )
        .at(line, column)
        .with_help("render it first: helm template CHART | poolwright … -f -"),
    )
}

/// Says what copying from a web page or a chat has left in a text that cannot be read.
pub(crate) fn pasted(text: &str) -> Option<Error> {
    let (offset, what, help) = if text.trim_start().starts_with("```") {
        (text.find("```")?, "a Markdown fence", "remove the lines of backticks")
    } else {
        let first =
            [":\u{a0}", "\n\u{a0}", "-\u{a0}"].iter().filter_map(|it| text.find(it)).min()?;
        (first + 1, "a no-break space", "replace each with a plain space")
    };
    let (line, column) = position(text, offset);
    Some(
        Error::input(codes::PASTED_TEXT, format!("there is {what} here"))
            .at(line, column)
            .with_help(help),
    )
}

/// Whether the text begins as the lists do that kubectl writes.
pub(crate) fn is_kubectls_list(text: &str) -> bool {
    text.starts_with("apiVersion: v1") && text.contains("\nitems:")
}

/// The error for a list that kubectl began, and did not finish in so many lines.
pub(crate) fn truncated(lines: usize) -> Error {
    Error::input(codes::TRUNCATED_INPUT, "the list ends before its `kind`: the dump is truncated")
        .at(lines, 1)
        .with_help("save it again, and let the command finish")
}
