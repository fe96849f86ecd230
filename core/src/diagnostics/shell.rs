//! Quoting for the commands that messages suggest.

/// Quotes `word`, if need be, so that a POSIX shell reads it as one word.
#[doc(hidden)]
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
