//! The one error type of every poolwright crate.

use std::{fmt, ops::Deref, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use super::{finding::Finding, secrecy::without_credentials, text::Text};

/// A `Result` whose error is poolwright's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure an [`Error`] is, for callers that do not need its exact code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or a file is wrong. Nothing was written.
    Input,
    /// Findings of severity `error` stopped the operation. Nothing was written.
    Blocked,
    /// A server could not be reached, or refused a request.
    Cluster,
    /// Some of the work is done. Running the operation again carries on.
    Incomplete,
    /// The caller cancelled the operation. Running it again carries on.
    Cancelled,
}

/// How far a migration or a rollback had come when it failed.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OperationState {
    /// The id to give to `undo` or `rollback`.
    pub id: String,
    /// Where it stopped: `steer`, `reserve`, `cordon`, `canary`, `soak`, `move` or `verify`.
    pub phase: &'static str,
    /// The nodes that this run cordoned.
    pub cordoned: Vec<String>,
    /// The pods that this run moved off the pools, as `namespace/name`.
    pub evicted: Vec<String>,
    /// Whether all of that has been taken back, so that there is nothing left to undo.
    pub reverted: bool,
    /// Whether it is a drain, which can be undone but not rolled back.
    pub is_drain: bool,
}

/// A failure, with a stable [`code`](Self::code), its place and its fix.
///
/// ```
/// let error = "1,5".parse::<poolwright_core::Quantity>().unwrap_err();
/// assert_eq!(error.code(), "invalid-quantity");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{}{message}", self.place())]
struct Details {
    kind: ErrorKind,
    code: &'static str,
    message: String,
    /// What the message starts by naming, such as a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    help: Option<Text>,
    file: Option<String>,
    /// Whether `file` is a description and no path, so that `file:3:3` would be misread.
    #[serde(skip)]
    is_unnamed: bool,
    line: Option<usize>,
    column: Option<usize>,
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<OperationState>,
    #[serde(skip)]
    source: Option<Source>,
}

/// The failure underneath. It is only ever read, and it plays no part in comparing errors.
#[derive(Clone, Debug)]
struct Source(Arc<dyn std::error::Error + Send + Sync>);

/// So that `source` gives the failure itself, which callers can downcast, and not the `Arc`.
impl Deref for Source {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Error {
    /// An error of any kind. `code` is kebab-case and never changes.
    ///
    /// Whatever in the message looks like a credential is left out.
    pub fn new(kind: ErrorKind, code: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            code,
            message: without_credentials(&Text::from(message.into())),
            subject: None,
            help: None,
            file: None,
            is_unnamed: false,
            line: None,
            column: None,
            findings: Vec::new(),
            operation: None,
            source: None,
        }))
    }

    /// An error in an argument or a file.
    pub fn input(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, code, message)
    }

    /// Adds what the user can do about it.
    pub fn with_help(mut self, help: impl Into<Text>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds the findings that explain it.
    pub fn with_findings(mut self, findings: Vec<Finding>) -> Self {
        self.0.findings = findings;
        self
    }

    /// Keeps the failure that caused this one, for [`source`](std::error::Error::source).
    ///
    /// ```
    /// use std::{error::Error as _, io};
    /// use poolwright_core::{Error, codes};
    /// let error = Error::input(codes::UNREADABLE_FILE, "cannot be read")
    ///     .with_source(io::Error::from(io::ErrorKind::NotFound));
    /// assert!(error.source().is_some_and(|source| source.is::<io::Error>()));
    /// ```
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Source(Arc::new(source)));
        self
    }

    pub(crate) fn with_operation(mut self, operation: OperationState) -> Self {
        self.0.operation = Some(operation);
        self
    }

    /// Names the file at fault.
    pub fn in_file(mut self, file: impl Into<String>) -> Self {
        (self.0.file, self.0.is_unnamed) = (Some(file.into()), false);
        self
    }

    /// Describes a file that was given as text, such as `price file 1`.
    pub(crate) fn in_unnamed_file(mut self, description: String) -> Self {
        (self.0.file, self.0.is_unnamed) = (Some(description), true);
        self
    }

    /// Names the line and column at fault, both counted from 1.
    pub fn at(mut self, line: usize, column: usize) -> Self {
        self.0.line = Some(line);
        self.0.column = Some(column);
        self
    }

    /// Puts `subject`, such as a flag or a field, in front of the message.
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self.0.subject = Some(subject.to_string());
        self
    }

    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The stable, kebab-case name of the failure.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// What went wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The same, with its options still known to be options.
    #[doc(hidden)]
    pub fn help_text(&self) -> Option<&Text> {
        self.0.help.as_ref()
    }

    /// The line and column at fault.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.0.line.zip(self.0.column)
    }

    /// What a migration or a rollback had done when it failed.
    pub fn operation(&self) -> Option<&OperationState> {
        self.0.operation.as_ref()
    }

    /// The findings that explain it, if any.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }
}

impl Details {
    fn place(&self) -> String {
        match (&self.file, self.line.zip(self.column)) {
            (Some(file), Some((line, column))) if self.is_unnamed => {
                format!("{file}, line {line}, column {column}: ")
            }
            (Some(file), Some((line, column))) => format!("{file}:{line}:{column}: "),
            (Some(file), None) => format!("{file}: "),
            (None, Some((line, column))) => format!("line {line}, column {column}: "),
            (None, None) => String::new(),
        }
    }
}
