//! Any text, written as a YAML string.

pub(crate) fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A string that JSON and YAML both read as `text`.
pub(crate) fn double_quoted(text: &str) -> String {
    let escape = |character| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => r"\n".into(),
        '\r' => r"\r".into(),
        _ if needs_escape(character) => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Whether only an escape in double quotes can spell the character.
pub(crate) fn needs_escape(character: char) -> bool {
    character.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(character)
}
