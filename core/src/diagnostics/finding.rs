//! Things worth telling the user, as data.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::text::Text;

/// How much a [`Finding`] matters. The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Stops an operation before it writes.
    Error,
    /// Probably not what was meant, but stops nothing.
    Warning,
    /// Good to know.
    Info,
}

/// One observation about an object, or about a place in a text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The stable, kebab-case name of this sort of finding.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// What the user can do about it.
    pub help: Option<Text>,
    /// The object concerned, such as `Pod shop/web-0` or `Node a`.
    pub object: Option<String>,
    /// The line in the user's own text, counted from 1.
    pub line: Option<usize>,
    /// The column in that line, in characters, counted from 1.
    pub column: Option<usize>,
    /// How many characters the finding covers from there.
    pub length: Option<usize>,
}

impl Finding {
    /// A finding of any severity.
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            message: Text::from(message.into()).into(),
            help: None,
            object: None,
            line: None,
            column: None,
            length: None,
        }
    }

    /// A finding that stops an operation.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// A finding that stops nothing.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// A finding that only informs.
    pub fn info(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Info, code, message)
    }

    /// Adds what the user can do about it.
    pub fn with_help(mut self, help: impl Into<Text>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Names the object concerned.
    pub fn on(mut self, object: impl fmt::Display) -> Self {
        self.object = Some(object.to_string());
        self
    }

    /// Whether this finding stops an operation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
