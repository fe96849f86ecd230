//! The `poolwright` command: arguments and rendering, over the library.

mod choice;
mod cli;
mod commands;
mod compat;
mod context;
mod failure;
mod help;
mod logging;
mod output;
mod patches;
mod pricing;
mod progress;
mod signals;
mod status;
mod usage;

use std::{env, path::Path, process::ExitCode};

use clap::{FromArgMatches, error::ContextValue};
use poolwright_core::{Error, ErrorKind, Result, codes, steps::secrecy};

use crate::{cli::Cli, context::Context, status::Status};

fn main() -> ExitCode {
    poolwright_client::silence_caught_panics();
    let cli = parse_arguments();
    let context = Context::new(cli.global);
    let log_style = cli.command.log_style();
    let status = run(cli.command, &context).unwrap_or_else(|error| {
        match log_style {
            logging::Style::Json => {
                let help = error.help_text().map(output::with_flags);
                tracing::error!(code = error.code(), help, "{error}")
            }
            _ => failure::report(&error, &context),
        }
        Status::after(&error)
    });
    ExitCode::from(status as u8)
}

/// Started through a link with the name of a program that we replace, this acts as that program.
fn parse_arguments() -> Cli {
    let mut arguments: Vec<_> = env::args_os().collect();
    let name = arguments.first().and_then(|path| Path::new(path).file_stem()?.to_str());
    let mut command = help::by_job(<Cli as clap::CommandFactory>::command());
    match name.map(String::from) {
        Some(name) if compat::is_program(&name) => {
            arguments.splice(..1, ["poolwright", "compat", &name].map(Into::into));
        }
        Some(name) if name == "kubectl-poolwright" => {
            command = command.bin_name("kubectl poolwright")
        }
        _ => {}
    }
    compat::insert_separator(&mut arguments);
    let matches = command.try_get_matches_from(arguments);
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(exit_with_usage)
}

/// clap quotes the argument that it refuses, which may be a credential.
fn exit_with_usage(error: clap::Error) -> Cli {
    let is_secret = |value: &ContextValue| matches!(value, ContextValue::String(text) if secrecy::may_be_credential(text));
    if error.context().any(|(_, value)| is_secret(value)) {
        let message = format!("{}: {}\n", error.kind(), secrecy::WITHHELD);
        clap::Error::raw(error.kind(), message).exit()
    }
    error.exit()
}

fn run(command: cli::Command, context: &Context) -> Result<Status> {
    // The work is waiting on a server, so more threads would only cost memory.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(|error| {
        Error::new(
            ErrorKind::Incomplete,
            codes::NO_RUNTIME,
            format!("cannot start threads: {error}"),
        )
    })?;
    let outcome = runtime.block_on(command.run(context));
    // Without waiting for a name lookup or a credential plugin that hangs.
    runtime.shutdown_background();
    outcome
}
