//! The exit status.

use std::sync::atomic::Ordering;

use poolwright_core::{Error, ErrorKind, Finding, steps::INTERRUPTIONS};

use crate::signals::HAS_CANCELLED;

/// How a command ended. The numbers are the exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Findings = 3,
    /// Only in the chart's Job, which then starts another pod to carry on.
    CutShort = 75,
}

impl Status {
    pub fn after(error: &Error) -> Self {
        let is_cut_short = match error.kind() {
            // Somebody who has deleted a run's placeholders wants it to stop.
            ErrorKind::Cancelled => HAS_CANCELLED.load(Ordering::SeqCst),
            _ => INTERRUPTIONS.contains(&error.code()),
        };
        match error.kind() {
            ErrorKind::Input => Self::BadInput,
            ErrorKind::Blocked => Self::Findings,
            _ if is_cut_short && std::env::var_os("POOLWRIGHT_JOB").is_some() => Self::CutShort,
            _ => Self::Failed,
        }
    }

    /// `Findings` if any is an error.
    pub fn of(findings: &[Finding]) -> Self {
        if findings.iter().any(Finding::is_error) { Self::Findings } else { Self::Done }
    }
}
