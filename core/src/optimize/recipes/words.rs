//! A shell command, built up a flag at a time.

use crate::diagnostics::shell_word;

#[derive(Clone)]
pub(super) struct Command {
    words: Vec<String>,
    /// Operands that would be taken for flags, and so go last, after `--`.
    last: Vec<String>,
}

impl Command {
    /// `start` is written as it is.
    pub fn new(start: &str) -> Self {
        Self { words: vec![start.into()], last: Vec::new() }
    }

    pub fn operand(mut self, word: &str) -> Self {
        let place = if is_like_a_flag(word) { &mut self.last } else { &mut self.words };
        place.push(argument(word));
        self
    }

    /// A flag with no values is left out.
    pub fn values(mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        let arguments = values.iter().map(|value| argument(value));
        if values.iter().any(|value| is_like_a_flag(value)) {
            self.words.extend(arguments.map(|value| format!("{flag}={value}")));
        } else if !values.is_empty() {
            self.words.extend([flag.into()].into_iter().chain(arguments));
        }
        self
    }

    pub fn value(self, flag: &str, value: impl ToString) -> Self {
        self.values(flag, [value])
    }

    /// The flag, once for each value.
    pub fn repeated(self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        values.into_iter().fold(self, |command, value| command.value(flag, value))
    }

    pub fn list(self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        self.values(flag, (!values.is_empty()).then(|| values.join(",")))
    }

    pub fn words(mut self, words: &str, is_wanted: bool) -> Self {
        self.words.extend(is_wanted.then(|| words.into()));
        self
    }

    pub fn finish(self) -> String {
        let separator = Vec::from_iter((!self.last.is_empty()).then(|| "--".into()));
        [self.words, separator, self.last].concat().join(" ")
    }
}

fn is_like_a_flag(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

/// As [`shell_word`], but it leaves more of what a shell passes on unchanged without quotes.
fn argument(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-./_=,:@%".contains(c);
    match word {
        "" => "''".into(),
        _ if word.chars().all(is_plain) => word.into(),
        _ => shell_word(word),
    }
}
