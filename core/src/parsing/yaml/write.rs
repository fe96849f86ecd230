//! serde_yaml writes YAML 1.2, in which `yes` and `1_000` are strings. kubectl reads YAML 1.1.

use granit_parser::{Event, Parser, ScalarStyle};
use serde::Serialize;

use super::Typed;

/// YAML in which each string is a string in both versions.
pub fn to_yaml(value: &impl Serialize) -> Result<String, serde_yaml::Error> {
    let text = serde_yaml::to_string(value)?;
    let (mut quoted, mut done) = (String::new(), 0);
    for (event, span) in Parser::new_from_str(&text).map_while(Result::ok) {
        if let Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } = event
            && let Some(range) = span.byte_range()
            && is_mistaken(&value)
        {
            quoted.extend([&text[done..range.start], "'", &value, "'"]);
            done = range.end;
        }
    }
    Ok(quoted + &text[done..])
}

/// Whether serde_yaml meant this unquoted text as a string, and YAML 1.1 makes something else of it.
fn is_mistaken(text: &str) -> bool {
    let is_meant = matches!(text, "null" | "true" | "false" | ".nan" | ".inf" | "-.inf");
    let is_date = text.get(..10).is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok());
    let is_base_60 = text.split(':').all(|it| it.replace('_', "").parse::<f64>().is_ok());
    let is_typed = !matches!(Typed::of_plain(text), Typed::Text) || matches!(text, "<<" | "=");
    !is_meant
        && text.parse::<f64>().is_err()
        && (is_typed || is_base_60 || is_date)
        && !text.contains('\'')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn what_only_yaml_1_1_would_retype_is_quoted() {
        for text in
            "yes no y N on Off 1_000 0X1F 0777 1e3 1_0.5 12:30 2026-07-30 true ~ <<".split(' ')
        {
            let written = super::to_yaml(&json!({ text: [text] })).unwrap();
            assert_eq!(written, format!("'{text}':\n- '{text}'\n"));
        }
        let others = json!([true, null, 1000, -1.5, "é", "500m", "a: yes\nb: no\n", "yes"]);
        let written =
            "- true\n- null\n- 1000\n- -1.5\n- é\n- 500m\n- |\n  a: yes\n  b: no\n- 'yes'\n";
        assert_eq!(super::to_yaml(&others).unwrap(), written);
    }
}
