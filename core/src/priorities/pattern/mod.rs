//! Patterns, accepted, refused and matched as by Go's `regexp`.
//!
//! The `regex` crate has the same matching power but another syntax, so each pattern is parsed by
//! Go's grammar and written out again in a form that has one meaning in both.

mod class;
mod syntax;

use std::ops::Range;

// Ids are short, so the one engine that handles every pattern is quick enough, and much smaller.
use regex_automata::nfa::thompson::pikevm::PikeVM;

use self::class::Alphabet;

/// The most characters that a pattern may stand for once its counted repeats are written out.
pub(super) const MAX_SIZE: usize = 20_000;

const SPECIAL: &str = r"\.+*?()|[]{}^$";

/// Why Go, or one of our limits, refuses a pattern.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PatternError {
    pub reason: &'static str,
    /// The bytes at fault.
    pub range: Range<usize>,
    /// Whether Go might have accepted it.
    pub is_limit: bool,
}

/// The pattern's size, in the units of [`MAX_SIZE`].
pub(super) fn check(pattern: &str) -> Result<usize, PatternError> {
    syntax::translate(pattern, &Alphabet::default()).map(|piece| piece.size)
}

/// Whether `pattern` is found in each of `ids`. A refused pattern is found in none.
pub(super) fn search(pattern: &str, ids: &[&str]) -> Vec<bool> {
    if let Some(text) = plain_text(pattern) {
        return ids.iter().map(|id| id.contains(text)).collect();
    }
    if ids.is_empty() {
        return Vec::new();
    }
    let required = required_text(pattern);
    let compile = |piece: syntax::Piece| {
        // Our own limits on size and depth have been applied, and are the tighter ones.
        let syntax = regex_automata::util::syntax::Config::new().nest_limit(u32::MAX);
        PikeVM::builder().syntax(syntax).build(&piece.text).ok()
    };
    let Some(matcher) = syntax::translate(pattern, &Alphabet::of(ids)).ok().and_then(compile)
    else {
        return vec![false; ids.len()];
    };
    let mut cache = matcher.create_cache();
    ids.iter().map(|id| id.contains(required) && matcher.is_match(&mut cache, *id)).collect()
}

/// A pattern that matches exactly `text`, spelt as Go's `regexp.QuoteMeta` spells it.
///
/// ```
/// assert_eq!(poolwright_core::priorities::quote_meta("m5.large-1"), r"m5\.large-1");
/// ```
pub fn quote_meta(text: &str) -> String {
    let mut quoted = String::new();
    for character in text.chars() {
        if SPECIAL.contains(character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    quoted
}

/// Whether it is one of the usual ways to say "every group".
pub(super) fn is_catch_all(pattern: &str) -> bool {
    matches!(pattern.trim_start_matches('^'), "" | "." | ".*" | ".+" | ".*$" | ".+$" | "(.*)")
}

/// The text that a pattern such as `.*spot.*` looks for, if that is all that it does.
fn plain_text(pattern: &str) -> Option<&str> {
    let text = pattern.strip_prefix(".*").unwrap_or(pattern);
    let text = text.strip_suffix(".*").unwrap_or(text);
    (text.len() < MAX_SIZE / 2 && !text.contains(|c| SPECIAL.contains(c))).then_some(text)
}

/// Some text that every match holds, which rules most ids out far sooner than the engine does. It may be empty.
fn required_text(pattern: &str) -> &str {
    // After any of these, a character may be optional or may not stand for itself.
    if pattern.contains(['|', '(']) {
        return "";
    }
    let mut rest = pattern;
    let mut longest = "";
    while !rest.is_empty() {
        let (run, after) = rest.split_at(rest.find(|c| SPECIAL.contains(c)).unwrap_or(rest.len()));
        let is_repeated = after.starts_with(['*', '?', '{']);
        let run = if is_repeated {
            &run[..run.floor_char_boundary(run.len().saturating_sub(1))]
        } else {
            run
        };
        longest = if run.len() > longest.len() { run } else { longest };
        rest = match after.as_bytes() {
            [b'\\', b'b' | b'.' | b'-' | b'/', ..] => &after[2..],
            [b'.' | b'*' | b'+' | b'?' | b'^' | b'$', ..] => &after[1..],
            _ => "",
        };
    }
    longest
}
