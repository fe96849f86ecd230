//! `poolwright completions`.

use clap_complete::Shell;
use poolwright_core::Result;

use crate::{output, status::Status};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<Status> {
    // Into memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "poolwright", &mut script);
    output::write(|out| out.write_all(&script)).map(|()| Status::Done)
}
