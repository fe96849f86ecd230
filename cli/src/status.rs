//! The exit status.

use poolwright_core::Finding;

/// How a command ended. The numbers are the exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Findings = 3,
}

impl Status {
    /// `Findings` if any is an error.
    pub fn of(findings: &[Finding]) -> Self {
        if findings.iter().any(Finding::is_error) { Self::Findings } else { Self::Done }
    }
}
