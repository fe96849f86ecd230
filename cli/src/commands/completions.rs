//! `poolwright completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use poolwright_core::Result;

use crate::{Status, cli::Cli, output};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Status> {
    // Into memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "poolwright", &mut script);
    output::write(|out| out.write_all(&script)).map(|()| Status::Done)
}
