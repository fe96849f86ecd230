//! Keeps a user's text from acting on their terminal.

use std::borrow::Cow;

/// Spells out the characters that a terminal would obey, or that would reorder the line.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_terminal_control) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_terminal_control(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

pub(super) fn is_terminal_control(character: char) -> bool {
    let is_bidi_control = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_bidi_control || character.is_control() && character != '\t'
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(super::clean("a\x1b[2J\nö\u{202e}"), r"a\u{1b}[2J\nö\u{202e}");
    }
}
