//! `poolwright compat` for cost_manager.

use poolwright_core::Result;

use crate::{Status, context::Context};

pub async fn run(_arguments: &[String], _context: &Context) -> Result<Status> {
    Err(poolwright_core::Error::input("unbuilt", "this command is not built yet"))
}
