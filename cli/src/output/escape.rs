//! Keeps a user's text from acting on their terminal.

use std::borrow::Cow;

/// Spells out the characters that a terminal would obey, or that would reorder the line.
pub fn clean(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        c.is_control() && c != '\t'
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_active(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(super::clean("a\x1b[2J\nö\u{202e}"), r"a\u{1b}[2J\nö\u{202e}");
    }
}
