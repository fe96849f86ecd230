//! What to ask Prometheus, and how its answers become a [`UsageHistory`](crate::snapshot::UsageHistory).
//!
//! The period is cut into [`Window`]s of a day. A [`Reading`] asks a fixed list of queries about one
//! of them, for all containers at once, and a [`Tally`] adds the readings up by workload.

mod period;
mod reading;
mod reply;
mod selector;
mod tally;
mod workloads;

pub use self::{
    period::{Window, windows},
    reading::{Query, Reading},
    reply::Refusal,
    selector::SeriesSelector,
    tally::Tally,
};
