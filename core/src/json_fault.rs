//! Which field a JSON error is about.
//!
//! Working that out from the error's place keeps one copy of each deserializer in the Wasm module,
//! where wrapping them to track the path would add another.

/// The path of the field at fault, such as `spec.containers[0].name`, and the cause. The error
/// must come from reading `json`, written on one line.
pub fn json_fault(json: &[u8], error: &serde_json::Error) -> (String, String) {
    enum Level {
        Key(String),
        Index(Option<usize>),
    }
    let read = json.get(..error.column()).unwrap_or(json);
    // An error in a map's last value is placed after the map's end.
    let is_about_map = error.to_string().starts_with("missing field");
    let read = read.strip_suffix(b"}").filter(|_| !is_about_map).unwrap_or(read);
    let (mut levels, mut text, mut bytes) = (Vec::new(), Vec::new(), read.iter());
    let mut is_key_next = false;
    while let Some(&byte) = bytes.next() {
        if let Some(Level::Index(index @ None)) = levels.last_mut() {
            *index = Some(0);
        }
        match (byte, levels.last_mut()) {
            (b'"', level) => {
                text.clear();
                while let Some(&byte) = bytes.next().filter(|byte| **byte != b'"') {
                    text.extend(if byte == b'\\' { bytes.next() } else { Some(&byte) });
                }
                if let (Some(Level::Key(key)), true) = (level, is_key_next) {
                    *key = String::from_utf8_lossy(&text).into();
                }
            }
            (b'{', _) => levels.push(Level::Key(String::new())),
            (b'[', _) => levels.push(Level::Index(None)),
            (b'}' | b']', _) => drop(levels.pop()),
            (b',', Some(Level::Index(Some(index)))) => *index += 1,
            _ => {}
        }
        is_key_next = matches!(byte, b'{' | b',') || is_key_next && byte == b' ';
    }
    let part = |level: Level| match level {
        Level::Key(key) if !key.is_empty() => format!(".{key}"),
        Level::Index(Some(index)) => format!("[{index}]"),
        _ => String::new(),
    };
    let path: String = levels.into_iter().map(part).collect();
    let (cause, place) =
        (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
    (path.trim_start_matches('.').into(), cause.strip_suffix(&place).unwrap_or(&cause).into())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap as Map;

    #[test]
    fn the_path_leads_to_the_wrong_value() {
        for (json, path) in [
            (r#"{"a":[{"b\"":1},{"c":2, "d": "x,"}]}"#, "a[1].d"),
            (r#"{"a":[],"b":{"c":1}}"#, "b"),
            (r#"{"a":[{"b":[1]}]}"#, "a[0].b"),
        ] {
            let error =
                serde_json::from_str::<Map<String, Vec<Map<String, u8>>>>(json).unwrap_err();
            assert_eq!(super::json_fault(json.as_bytes(), &error).0, path);
        }
    }
}
