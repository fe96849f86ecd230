//! Cordoning pools, moving their pods to others, and moving them back.

mod actions;
mod apply;
mod cordon;
mod deadline;
mod drain;
mod driver;
mod migrate;
mod preflight;
mod priorities;
mod progress;
mod rollback;
mod watches;

pub(crate) use self::priorities::priorities_need;
