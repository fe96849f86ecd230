//! `poolwright prices`.

use poolwright_core::Result;

use crate::{Status, context::Context};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, _context: &Context) -> Result<Status> {
    Err(poolwright_core::Error::input("unbuilt", "this command is not built yet"))
}
