//! Labels, and the rules for their keys and values, which taints share.

use std::{fmt, sync::Arc};

use compact_str::CompactString as Str;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An object's labels or annotations. Cheap to clone.
///
/// ```
/// let labels: poolwright_core::Labels = [("app", "web")].into_iter().collect();
/// assert_eq!(labels.get("app"), Some("web"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Arc<[(Str, Str)]>);

impl Labels {
    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    /// Keys and values, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads a map, keeping only the keys that `keep` accepts.
    pub(crate) fn deserialize_only<'de, D: Deserializer<'de>>(
        deserializer: D,
        keep: fn(&str) -> bool,
    ) -> Result<Self, D::Error> {
        deserializer.deserialize_map(LabelsVisitor { keep })
    }

    fn from_entries(mut entries: Vec<(Str, Str)>) -> Self {
        if entries.is_empty() {
            return Self::default();
        }
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            // Of two values for a key, the later wins.
            entries.reverse();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Self(entries.into())
    }
}

impl<K: AsRef<str>, V: AsRef<str>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let own = |(key, value): (K, V)| (key.as_ref().into(), value.as_ref().into());
        Self::from_entries(pairs.into_iter().map(own).collect())
    }
}

impl Serialize for Labels {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_only(deserializer, |_| true)
    }
}

struct LabelsVisitor {
    keep: fn(&str) -> bool,
}

impl<'de> de::Visitor<'de> for LabelsVisitor {
    type Value = Labels;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of strings")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Labels, A::Error> {
        #[derive(Deserialize)]
        struct Text(#[serde(deserialize_with = "crate::parsing::scalar::deserialize")] Str);

        let mut entries = Vec::new();
        while let Some(key) = map.next_key::<Str>()? {
            if (self.keep)(&key) {
                entries.push((key, map.next_value::<Text>()?.0));
            } else {
                map.next_value::<de::IgnoredAny>()?;
            }
        }
        Ok(Labels::from_entries(entries))
    }
}

/// Checks a label or taint key. The error says which rule it breaks.
pub(crate) fn check_key(key: &str) -> Result<(), String> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(p, name)| (Some(p), name));
    if prefix.is_some_and(|prefix| !is_dns_subdomain(prefix)) {
        return Err(format!("the part of key {key:?} before `/` must be a lower-case DNS name"));
    }
    if !is_name(name) {
        return Err(format!("key {key:?} must be {NAME_RULE}"));
    }
    Ok(())
}

/// Checks a label or taint value. The error says which rule it breaks.
pub(crate) fn check_value(value: &str) -> Result<(), String> {
    if value.is_empty() || is_name(value) {
        return Ok(());
    }
    Err(format!("value {value:?} must be {NAME_RULE}"))
}

const NAME_RULE: &str =
    "1 to 63 letters, digits, `-`, `_` or `.`, starting and ending with a letter or digit";

fn is_name(name: &str) -> bool {
    name.len() <= 63 && is_word(name, char::is_ascii_alphanumeric, "-_.")
}

/// Whether `name` could name a node, a Deployment or most other objects.
pub(crate) fn is_dns_subdomain(name: &str) -> bool {
    let is_plain = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 253 && name.split('.').all(|part| is_word(part, is_plain, "-"))
}

fn is_word(word: &str, is_plain: fn(&char) -> bool, inner: &str) -> bool {
    word.starts_with(|c| is_plain(&c))
        && word.ends_with(|c| is_plain(&c))
        && word.chars().all(|c| is_plain(&c) || inner.contains(c))
}
