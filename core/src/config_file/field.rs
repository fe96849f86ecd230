//! Errors that know which setting they are about, so that a file's line can be found for them.

use std::time::Duration;

use crate::{Error, Result, codes, parse_duration};

pub(crate) type Checked<T> = Result<T, Invalid>;

pub(crate) struct Invalid {
    /// Such as `resizers[0].policy.cpu`; empty for the whole.
    pub path: String,
    error: Error,
}

impl Invalid {
    pub fn new(path: impl Into<String>, error: Error) -> Self {
        Self { path: path.into(), error }
    }
}

impl From<Invalid> for Error {
    fn from(Invalid { path, error }: Invalid) -> Self {
        if path.is_empty() { error } else { error.about(path) }
    }
}

pub(crate) trait InField<T> {
    /// Places a failure under `field`.
    fn in_field(self, field: &str) -> Checked<T>;
}

impl<T> InField<T> for Result<T> {
    fn in_field(self, field: &str) -> Checked<T> {
        self.map_err(|error| Invalid::new(field, error))
    }
}

impl<T> InField<T> for Checked<T> {
    fn in_field(self, field: &str) -> Checked<T> {
        self.map_err(|Invalid { path, error }| Invalid::new(join(field, &path), error))
    }
}

pub(crate) fn join(parent: &str, child: &str) -> String {
    [parent, if parent.is_empty() || child.is_empty() { "" } else { "." }, child].concat()
}

/// Checks an `apiVersion` or a `kind`.
pub(crate) fn check_type(given: &Option<String>, expected: &str) -> Result<()> {
    match given.as_deref() {
        Some(given) if given == expected => Ok(()),
        Some(given) => Err(invalid_config(format!("{given:?} should be {expected}"))),
        None => Err(invalid_config(format!("this is missing, and should be {expected}"))),
    }
}

/// Reads the time between two runs of a loop. A very short one would keep a CPU busy.
pub(crate) fn period(text: &str) -> Result<Duration> {
    match parse_duration(text)? {
        period if period >= Duration::from_millis(10) => Ok(period),
        _ => Err(Error::input(codes::INVALID_DURATION, format!("{text:?} is shorter than 10ms"))),
    }
}

pub(crate) fn invalid_config(message: impl Into<String>) -> Error {
    Error::input(codes::INVALID_CONFIG, message)
}
