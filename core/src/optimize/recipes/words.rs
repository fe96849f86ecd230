//! A shell command, built up a flag at a time.

use crate::diagnostics::shell_word;

#[derive(Clone)]
pub(super) struct Command(Vec<String>);

impl Command {
    /// `start` is written as it is.
    pub fn new(start: &str) -> Self {
        Self(vec![start.into()])
    }

    pub fn operand(mut self, word: &str) -> Self {
        self.0.push(argument(word));
        self
    }

    /// A flag with no values is left out.
    pub fn values(mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values: Vec<_> = values.into_iter().map(|value| argument(&value.to_string())).collect();
        self.0.extend((!values.is_empty()).then(|| format!("{flag} {}", values.join(" "))));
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
        self.0.extend(is_wanted.then(|| words.into()));
        self
    }

    pub fn finish(self) -> String {
        self.0.join(" ")
    }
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
