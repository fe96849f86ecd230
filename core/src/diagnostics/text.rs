//! Sentences that mention options, which each front end spells in its own way.
//!
//! `format!` can only make a string, so an option displays as its data between two marks, and
//! [`Text::from`] takes those out again. The mark holds a random number that is never shown, so no
//! name or pattern of a user's can pass for one.

use std::{
    borrow::Cow,
    fmt,
    hash::{BuildHasher, RandomState},
    ops::Deref,
    sync::LazyLock,
};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize, Serializer};

static MARK: LazyLock<String> =
    LazyLock::new(|| format!("\u{fdd0}{}\u{fdd1}", RandomState::new().hash_one(())));

/// How a front end writes an option.
pub type Spelling = fn(&Mention) -> String;

/// An option that a [`Text`] mentions. Display it only into a string that becomes a `Text`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mention {
    /// The field of the request, such as `pool_label`.
    pub field: String,
    /// Its flag, such as `--pool-label`.
    pub flag: String,
    /// What is to be done with it.
    pub form: Form,
}

/// What a sentence says to do with an option.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Form {
    /// Turn it on.
    Switch,
    /// Give it some value.
    Value,
    /// Put exactly this in its list.
    Item(String),
    /// Read files in place of a cluster, which is a flag in one place and a function elsewhere.
    Files,
}

impl Mention {
    /// The [`Spelling`] of this crate's own callers.
    pub fn in_rust(&self) -> String {
        let field = &self.field;
        match &self.form {
            Form::Switch => format!("`.{field}(true)`"),
            Form::Item(item) => format!("`.{field}([{item:?}])`"),
            Form::Value | Form::Files => format!("`{field}`"),
        }
    }
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{0}{1}{0}", *MARK, serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// A sentence, such as a finding's help. It reads, prints and serializes as a plain string, in which
/// options are spelt as in Rust.
///
/// ```
/// use poolwright_core::{Snapshot, pools::pools};
/// let snapshot: Snapshot = "{kind: Node, metadata: {name: a}}".parse()?;
/// let help = pools(&snapshot)?.findings[1].help.clone().unwrap_or_default();
/// assert!(help.ends_with("name yours with `pool_label`"));
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text {
    plain: String,
    /// Each with the byte of `plain` at which it starts.
    mentions: Vec<(usize, Mention)>,
}

impl Text {
    /// The sentence as a Rust caller reads it.
    pub fn as_str(&self) -> &str {
        &self.plain
    }

    /// The values that it says to add to this option's list.
    pub(crate) fn items_of(&self, option: impl Into<Mention>) -> impl Iterator<Item = &str> {
        let field = option.into().field;
        self.mentions.iter().filter_map(move |(_, mention)| match &mention.form {
            Form::Item(value) if mention.field == field => Some(value.as_str()),
            _ => None,
        })
    }

    /// The sentence as another front end's user reads it.
    #[doc(hidden)]
    pub fn spelt(&self, spelling: Spelling) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for (start, mention) in &self.mentions {
            text.extend([&self.plain[done..*start], &spelling(mention)]);
            done = start + mention.in_rust().len();
        }
        text + &self.plain[done..]
    }
}

impl From<&str> for Text {
    fn from(marked: &str) -> Self {
        let mut text = Self::default();
        for (piece, is_mention) in marked.split(&*MARK).zip([false, true].into_iter().cycle()) {
            match is_mention.then(|| serde_json::from_str::<Mention>(piece).ok()).flatten() {
                Some(mention) => {
                    let start = text.plain.len();
                    text.plain += &mention.in_rust();
                    text.mentions.push((start, mention));
                }
                None => text.plain += piece,
            }
        }
        text
    }
}

impl From<String> for Text {
    fn from(marked: String) -> Self {
        match has_mentions(&marked) {
            true => marked.as_str().into(),
            false => Self { plain: marked, mentions: Vec::new() },
        }
    }
}

impl From<&String> for Text {
    fn from(marked: &String) -> Self {
        marked.as_str().into()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.plain
    }
}

pub(super) fn has_mentions(marked: &str) -> bool {
    marked.contains('\u{fdd0}')
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.plain
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.plain
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.plain == *other
    }
}

/// `{:#}` keeps the options as options, for a longer sentence that will become a `Text` too.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() { f.write_str(&self.spelt(Mention::to_string)) } else { f.pad(self) }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(f)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Which lets `Spelt` ask for the options.
        serializer.collect_str(self)
    }
}

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Finding,
        diagnostics::{
            options::{ALLOW, FORCE},
            spelt::Spelt,
        },
    };

    const FLAG: Spelling = |option| option.flag.clone();

    #[test]
    fn help_is_plain_in_rust_and_spelt_only_at_the_edge() {
        let help = format!("pass {FORCE}, or {}", ALLOW.with("a=\"b\""));
        let finding = Finding::info(crate::codes::BARE_POD, "message").with_help(help);
        let plain = r#"pass `.force(true)`, or `.allow(["a=\"b\""])`"#;
        assert_eq!(finding.help.as_deref(), Some(plain));
        assert_eq!(serde_json::json!([&finding])[0]["help"], plain);
        assert_eq!(
            serde_json::json!(Spelt([&finding], FLAG))[0]["help"],
            "pass --force, or --allow"
        );
    }

    #[test]
    fn a_users_text_is_never_taken_for_an_option() {
        let data = serde_json::to_string(&Mention::from(FORCE)).unwrap();
        for name in ["`.force(true)`".into(), format!("\u{fdd0}1\u{fdd1}{data}\u{fdd0}1\u{fdd1}")] {
            let text = Text::from(format!("rename {name}, or pass {FORCE}"));
            assert_eq!(text.spelt(FLAG), format!("rename {name}, or pass --force"));
        }
    }
}
