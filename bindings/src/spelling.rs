//! Options, as each package's user writes them.

use poolwright_core::steps::{Form, Mention};
use serde_json::json;

/// As keyword arguments.
pub fn in_python(Mention { field, form, .. }: &Mention) -> String {
    match form {
        Form::Switch => format!("`{field}=True`"),
        Form::Value => format!("`{field}`"),
        Form::Item(item) => format!("`{field}={}`", json!([item])),
        Form::Files => "`Snapshot.load`".into(),
    }
}

/// As the properties of an options object.
pub fn in_javascript(Mention { field, form, .. }: &Mention) -> String {
    let name = camel_case(field);
    match form {
        Form::Switch => format!("`{name}: true`"),
        Form::Value => format!("`{name}`"),
        Form::Item(item) => format!("`{name}: {}`", json!([item])),
        Form::Files => "`Snapshot.load`".into(),
    }
}

fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let mut name = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(letters);
    }
    name
}

#[cfg(test)]
mod tests {
    use poolwright_core::steps::options::{ALLOW, POOL_LABEL, SKIP_BLOCKED};

    use super::*;

    #[test]
    fn each_language_spells_an_option_its_own_way() {
        for (option, python, javascript) in [
            (SKIP_BLOCKED.into(), "`skip_blocked=True`", "`skipBlocked: true`"),
            (POOL_LABEL.into(), "`pool_label`", "`poolLabel`"),
            (ALLOW.with("a=b/c"), r#"`allow=["a=b/c"]`"#, r#"`allow: ["a=b/c"]`"#),
        ] {
            assert_eq!([in_python(&option), in_javascript(&option)], [python, javascript]);
        }
    }
}
