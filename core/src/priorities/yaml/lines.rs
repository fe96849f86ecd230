//! The lines around a byte offset.

/// Where the line that holds `offset` starts.
pub(crate) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

/// Where the line after the one that holds `offset` starts.
pub(crate) fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |at| offset + at + 1)
}

/// The line break that a text uses near `offset`.
pub(crate) fn line_break(text: &str, offset: usize) -> &'static str {
    let near = &text[..line_end(text, offset)];
    if near.rfind('\n').is_some_and(|at| near[..at].ends_with('\r')) { "\r\n" } else { "\n" }
}
