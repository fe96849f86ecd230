//! One module a command: its arguments, and how its answer looks.

pub mod annotate;
pub mod apply;
pub mod autopilot;
pub mod blockers;
mod changes;
pub mod completions;
pub mod cordon;
pub mod cost;
pub mod drain;
pub mod fleet;
pub mod machines;
pub mod migrate;
pub mod node;
pub mod operations;
pub mod optimize;
mod plan;
pub mod pools;
pub mod prices;
pub mod priorities;
pub mod rebalance;
pub mod resize;
mod review;
pub mod rollback;
pub mod run;
mod run_options;
pub mod snapshot;
pub mod undo;
