//! One module a command: its arguments, and how its answer looks.

pub mod annotate;
pub mod blockers;
pub mod completions;
pub mod cost;
pub mod node;
pub mod pools;
pub mod prices;
pub mod priorities;
pub mod resize;
pub mod run;
pub mod snapshot;
