//! The user's label matchers. They are parsed and written out anew, so none can alter a query.

use serde_json::Value;

use crate::{Error, Result, codes};

/// Picks one cluster's series out of a shared store.
#[derive(Clone, Debug, Default)]
pub struct SeriesSelector(Vec<String>);

impl SeriesSelector {
    /// Reads matchers such as `cluster="prod"`, `cluster=prod` or `env=~"a|b"`.
    pub fn new(matchers: &[String]) -> Result<Self> {
        let read = |text: &String| {
            matcher(text).ok_or_else(|| {
                Error::input(codes::INVALID_ARGUMENT, format!("{text:?} is not a label matcher"))
                    .with_help(r#"give one matcher at a time, such as cluster="prod""#)
            })
        };
        matchers.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// The series of this name that meet our own matcher, and all of the user's.
    pub(super) fn series(&self, name: &str, own: &str) -> String {
        let matchers: Vec<_> = [own].into_iter().chain(self.0.iter().map(String::as_str)).collect();
        format!("{name}{{{}}}", matchers.join(","))
    }
}

fn matcher(text: &str) -> Option<String> {
    let (label, rest) = text.split_at(text.find(['=', '!'])?);
    let operator = ["=~", "!~", "!=", "="].into_iter().find(|it| rest.starts_with(it))?;
    let (label, value) = (label.trim(), rest[operator.len()..].trim());
    let is_label = label.starts_with(|c: char| !c.is_ascii_digit())
        && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let value: String = match value.chars().next() {
        Some('"') => serde_json::from_str(value).ok()?,
        Some('\'') => value[1..].strip_suffix('\'')?.into(),
        _ => value.into(),
    };
    // PromQL reads every escape that JSON writes.
    is_label.then(|| format!("{label}{operator}{}", Value::from(value)))
}

#[cfg(test)]
mod tests {
    use super::matcher;

    #[test]
    fn a_value_stays_text() {
        for spelling in ["cluster=prod", " cluster = \"prod\" ", "cluster='prod'"] {
            assert_eq!(matcher(spelling).unwrap(), r#"cluster="prod""#);
        }
        assert_eq!(matcher(r#"a!~b"} or up{c="\"#).unwrap(), r#"a!~"b\"} or up{c=\"\\""#);
        for wrong in ["prod", "=a", "1a=b", "a b=c", "a}=b", r#"a="b",c="d""#, "a!b", "a='"] {
            assert_eq!(matcher(wrong), None, "{wrong}");
        }
    }
}
