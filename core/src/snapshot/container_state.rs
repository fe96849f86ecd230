//! What a kubelet says of a container that has crashed or cannot start.
//!
//! Messages can name images and Secrets, so only an OOM kill is saved.

use std::fmt;

use compact_str::CompactString as Str;

use super::lean::lean;
use crate::Timestamp;

/// Every container waits for these reasons on its way up.
const STARTING_REASONS: [&str; 3] = ["", "ContainerCreating", "PodInitializing"];

lean! {
    pub(crate) struct ContainerState {
        waiting: Option<Waiting>,
        terminated: Option<Terminated>,
    }

    pub(crate) struct Waiting {
        reason: Str,
        message: Str,
    }

    pub(crate) struct Terminated {
        reason: Str,
        exit_code: i32,
        finished_at: Option<Timestamp>,
    }
}

/// A container that has restarted, has failed, or waits for an unusual reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ContainerTrouble {
    pub container: Str,
    pub restarts: u32,
    pub waiting: Option<Waiting>,
    /// How its latest run ended.
    pub terminated: Option<Terminated>,
}

impl ContainerTrouble {
    /// How its latest run ended, if that was for lack of memory.
    pub fn oom_kill(&self) -> Option<&Terminated> {
        self.terminated.as_ref().filter(|it| it.reason == "OOMKilled")
    }

    pub fn of(
        container: &Str,
        restarts: u32,
        state: ContainerState,
        last_state: ContainerState,
    ) -> Option<Self> {
        let waiting = state.waiting.filter(|it| !STARTING_REASONS.contains(&it.reason.as_str()));
        let failed = state.terminated.filter(|it| it.exit_code != 0);
        if restarts == 0 && waiting.is_none() && failed.is_none() {
            return None;
        }
        Some(Self {
            container: container.clone(),
            restarts,
            waiting,
            terminated: failed.or(last_state.terminated),
        })
    }
}

/// Such as `container main is in CrashLoopBackOff, and last ended with OOMKilled (exit code 137)`.
impl fmt::Display for ContainerTrouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "container {}", self.container)?;
        let ending = self.terminated.as_ref().map(|Terminated { reason, exit_code, .. }| {
            format!("last ended with {reason} (exit code {exit_code})")
        });
        match (&self.waiting, ending) {
            (Some(waiting), Some(ending)) => write!(f, " is in {}, and {ending}", waiting.reason),
            (Some(Waiting { reason, message }), None) if message.is_empty() => {
                write!(f, " is in {reason}")
            }
            (Some(Waiting { reason, message }), None) => write!(f, " is in {reason} ({message})"),
            (None, Some(ending)) => write!(f, " {ending}"),
            (None, None) => f.write_str(" has restarted"),
        }
    }
}
