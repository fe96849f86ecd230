//! The findings about a text of priorities, each with its fix.

use std::{fmt::Debug, ops::Range};

use super::{
    pattern::{self, PatternError},
    yaml::{
        dialect::Dialect,
        lines::{line_end, line_start},
        quoting::single_quoted,
    },
};
use crate::{
    Error, ErrorKind, Finding, Severity, codes,
    diagnostics::options::AUTOSCALER_NAMESPACE,
    parsing::yaml::{Cause, Node, ReadError, Style},
    snapshot::autoscaler::PRIORITIES_NAME,
};

/// A finding, and the bytes of the `priorities` text that it is about.
pub(super) type FindingAt = (Finding, Range<usize>);

pub(super) const SHAPE: &str =
    "write each priority as `10:`, and under it one `- PATTERN` line for each pattern";

/// A user's text for a message: on one line, and cut if it is long.
pub(super) fn code_span(text: &str) -> String {
    const LONGEST: usize = 200;
    let mut span = String::from("`");
    for character in text.chars().take(LONGEST) {
        match character {
            ' ' => span.push(' '),
            _ if character.is_control() || character.is_whitespace() => {
                span.extend(character.escape_default());
            }
            _ => span.push(character),
        }
    }
    span + if text.chars().nth(LONGEST).is_some() { "…`" } else { "`" }
}

pub(super) fn too_large(reason: &str) -> Finding {
    Finding::error(codes::INPUT_TOO_LARGE, format!("this is refused: {reason}"))
        .with_help("use fewer and simpler rules")
}

pub(super) fn bad_yaml(text: &str, error: &ReadError) -> FindingAt {
    let offset = text.floor_char_boundary(error.offset);
    if let Cause::Limit(reason) = &error.cause {
        return (too_large(reason), offset..offset);
    }
    let finding =
        Finding::error(codes::INVALID_YAML, format!("this is not valid YAML: {}", error.cause));
    let start = line_start(text, offset);
    let line = text[start..line_end(text, offset)].trim_end();
    let content = line.trim_start();
    if line[..line.len() - content.len()].contains('\t') {
        return (finding.with_help("indent with spaces, not tabs"), start..start + 1);
    }
    let item = content.strip_prefix("- ").map(str::trim_start).filter(|item| !item.is_empty());
    let Some(item) = item else {
        let help = if content.starts_with(['-', '–', '—']) {
            "start each item with `-` and a space"
        } else if content.contains('*') {
            "patterns are not globs: write `.*` for `*`, in quotes"
        } else {
            "check this line's indentation and quotes against the lines above it"
        };
        return (finding.with_help(help), offset..offset);
    };
    let at = start + line.len() - item.len();
    let item = item.split(" #").next().unwrap_or(item).trim_end();
    let help = match item.chars().next() {
        Some('*') => glob_fix(item),
        Some('"') if item.contains('\\') => format!(
            "a backslash is special in double quotes: write {}",
            code_span(&single_quoted(item.trim_matches('"')))
        ),
        Some('"' | '\'') => "close the quotes, with nothing after them".into(),
        Some(first) if "[]{}%@`&!|>,?:".contains(first) => {
            format!("quote the pattern: {}", code_span(&single_quoted(item)))
        }
        _ => "indent it as the other items of its list, under a key that ends in `:`".into(),
    };
    (finding.with_help(help), at..at + item.len())
}

pub(super) fn glob_fix(glob: &str) -> String {
    let fixed = glob.replace(".*", "*").split('*').map(pattern::quote_meta).collect::<Vec<_>>();
    format!("patterns are regular expressions, not globs: write {}", code_span(&fixed.join(".*")))
}

pub(super) fn bad_pattern(pattern: &str, error: &PatternError) -> Box<Finding> {
    if error.is_limit {
        return too_large(error.reason).into();
    }
    let part = &pattern[error.range.clone()];
    let help = match part {
        "*" if pattern.starts_with('*') => glob_fix(pattern),
        "(?!" | "(?=" | "(?<!" | "(?<=" => {
            "Go has no look-around: give the other groups a higher priority instead".into()
        }
        _ => "correct it, or put `\\` before a character that is meant literally; \
              one bad pattern disables every rule"
            .into(),
    };
    let message = format!(
        "{} is not a Go pattern: {}: {}",
        code_span(pattern),
        error.reason,
        code_span(part)
    );
    Finding::error(codes::INVALID_PATTERN, message).with_help(help).into()
}

pub(super) fn bad_key(key: &Node) -> Finding {
    let Some(key) = key.scalar() else {
        return Finding::error(codes::INVALID_PRIORITY, "this key is not a number")
            .with_help(SHAPE);
    };
    let written = code_span(&key.text);
    let (message, help) = match (Dialect::Until134.priority(key), Dialect::From135.priority(key)) {
        (_, Some(priority)) if key.style != Style::Plain => {
            let message = format!("autoscalers up to 1.34 refuse the quoted priority {written}");
            return Finding::error(codes::QUOTED_PRIORITY, message)
                .with_help(format!("remove the quotes: `{priority}:`"));
        }
        (Some(priority), _) => (
            format!("autoscalers from 1.35 refuse the priority {written}"),
            format!("write `{priority}:`, as earlier ones read it"),
        ),
        _ if key.text == "priorities" => (
            format!("{written} is not a priority"),
            "give only the text under this key, or the whole ConfigMap".into(),
        ),
        _ => (
            format!("{written} is not a priority"),
            "use a whole number of up to 64 bits; the highest wins".into(),
        ),
    };
    Finding::error(codes::INVALID_PRIORITY, message).with_help(help)
}

pub(super) fn not_a_list(priority: i64, value: &Node) -> Finding {
    let help = match value.text().filter(|text| !text.is_empty()) {
        Some(text) if text.starts_with(['-', '–', '—']) => {
            "start each item with `-` and a space".into()
        }
        Some(text) => format!("put it on a line of its own: {}", code_span(&format!("- {text}"))),
        None => SHAPE.into(),
    };
    Finding::error(codes::INVALID_PRIORITIES, format!("priority {priority} does not hold a list"))
        .with_help(help)
}

pub(super) fn not_text(written: &str) -> Finding {
    Finding::error(
        codes::INVALID_PRIORITIES,
        format!("YAML does not read {} as text", code_span(written)),
    )
    .with_help(format!("quote the pattern: {}", code_span(&single_quoted(written))))
}

pub(super) fn version_dependent(old: &dyn Debug, new: &dyn Debug, help: &str) -> Finding {
    let message = format!("autoscalers up to 1.34 read this as {old:?}, and later ones as {new:?}");
    Finding::warning(codes::VERSION_DEPENDENT, message).with_help(help)
}

pub(super) fn never_wins(priority: i64) -> Finding {
    Finding::warning(codes::NEVER_WINS, format!("priority {priority} can never win"))
        .with_help("the autoscaler ignores priorities below -1: use 0 or more")
}

/// This is only certain with a complete list of groups, as nodes do not show the empty ones.
pub(super) fn unmatched_rule(pattern: &str, is_certain: bool) -> Finding {
    let message = format!("{} matches no known group", code_span(pattern));
    let mut finding = Finding::warning(codes::UNMATCHED_RULE, message)
        .with_help("patterns are matched against group ids, which `priorities rank` lists");
    if !is_certain {
        finding.severity = Severity::Info;
    }
    finding
}

pub(super) fn no_config_map(namespace: &str, elsewhere: Option<&str>) -> Finding {
    let message = format!("there is no ConfigMap {namespace}/{PRIORITIES_NAME}");
    Finding::warning(codes::NO_PRIORITIES, message).with_help(match elsewhere {
        Some(other) => {
            format!("the one in {other} is not read: move it, or check {AUTOSCALER_NAMESPACE}")
        }
        None => "`priorities add POOL` creates it".into(),
    })
}

pub(super) fn wrong_key(found: Option<&str>) -> Finding {
    let help = match found {
        Some(key) => format!("rename {} to `priorities`", code_span(key)),
        None => "put the rules under `data`, after `priorities: |`".into(),
    };
    Finding::error(codes::WRONG_DATA_KEY, "the ConfigMap has no `priorities` key").with_help(help)
}

pub(super) fn unknown_key(key: &str) -> Finding {
    let message = format!("a ConfigMap has no field {}, so kubectl refuses it", code_span(key));
    Finding::error(codes::INVALID_MANIFEST, message)
        .with_help("remove it or, if it is a priority, indent it under `priorities: |`")
}

pub(super) fn untyped() -> Finding {
    Finding::warning(codes::INVALID_MANIFEST, "kubectl refuses a manifest that lacks its type")
        .with_help("start it with `apiVersion: v1` and `kind: ConfigMap`")
}

pub(super) fn not_a_string() -> Finding {
    Finding::error(
        codes::PRIORITIES_NOT_TEXT,
        "a ConfigMap holds only text, and this value is not text",
    )
    .with_help("write `priorities: |`, and indent the rules under it")
}

pub(super) fn wrong_name() -> Finding {
    Finding::warning(codes::WRONG_CONFIG_MAP_NAME, "the autoscaler reads no ConfigMap of this name")
        .with_help(format!("name it {PRIORITIES_NAME}"))
}

pub(super) fn wrong_namespace(wanted: &str) -> Finding {
    Finding::warning(codes::WRONG_NAMESPACE, "the autoscaler reads no ConfigMap in this namespace")
        .with_help(format!("move it to {wanted}"))
}

pub(super) fn refused(findings: Vec<Finding>) -> Error {
    let message = "the priorities are invalid, so the autoscaler ignores them all";
    Error::new(ErrorKind::Blocked, codes::INVALID_PRIORITIES, message)
        .with_findings(findings)
        .with_help("correct them first; `poolwright priorities lint` shows each place")
}
