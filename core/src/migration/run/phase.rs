//! The phases that a run goes through.

use compact_str::CompactString as Str;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Phase {
    Steer,
    Reserve,
    Cordon,
    Canary,
    /// The canary's workload and UID.
    Soak(usize, Str),
    Move,
    /// The emptied nodes of a roll that have yet to get their command.
    HandOver(Vec<String>),
    /// The cluster is being read for the next batch.
    Plan,
    /// The last replies are awaited.
    Stop,
    CleanUp,
    Over,
}

impl Phase {
    pub fn has_cordoned(&self) -> bool {
        !matches!(self, Self::Steer | Self::Plan | Self::Reserve)
    }

    pub fn is_emptying(&self) -> bool {
        matches!(self, Self::Reserve | Self::Cordon | Self::Canary | Self::Soak(..) | Self::Move)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Stop | Self::CleanUp | Self::Over)
    }
}
