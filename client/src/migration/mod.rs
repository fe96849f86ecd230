//! Cordoning pools, moving their pods to others, and moving them back.

mod actions;
mod apply;
mod command;
mod cordon;
mod driver;
mod migrate;
mod preflight;
mod priorities;
mod progress;
mod run;
mod turn;

pub(crate) use self::{actions::PLANNED_BY, preflight::own_pod, priorities::priorities_need};
