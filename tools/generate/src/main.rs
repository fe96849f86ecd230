//! Writes the Python and TypeScript functions and types from the table of operations.

// A schema that cannot be translated is for a maintainer to see to, at once.
#![allow(clippy::expect_used, clippy::panic)]

mod codes;
mod model;
mod prose;
mod python;
mod schema;
mod typescript;

use std::{fs, io, path::Path, process::ExitCode};

use clap::Parser;

use crate::model::Model;

const NOTICE: &str = "Generated from bindings/src/operations.rs. Do not edit.";

/// Writes the Python and TypeScript bindings from bindings/src/operations.rs.
#[derive(Parser)]
#[command(name = "generate")]
struct Args {
    /// Write nothing, and fail if a file is out of date
    #[arg(long)]
    check: bool,
}

/// A generated file. Its path starts at the root of the repository.
struct File {
    path: &'static str,
    text: String,
}

fn main() -> io::Result<ExitCode> {
    let args = Args::parse();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let model = Model::of_table();
    let mut stale = python::files(&model);
    stale.extend(typescript::files(&model, &codes::all(&root)?));
    stale.retain(|file| !is_current(file, &root));

    if args.check && !stale.is_empty() {
        for file in &stale {
            eprintln!("error: {} is out of date", file.path);
        }
        eprintln!("help: run `cargo run --package poolwright-generate`");
        return Ok(ExitCode::FAILURE);
    }
    for file in &stale {
        fs::write(root.join(file.path), &file.text)?;
        eprintln!("wrote {}", file.path);
    }
    Ok(ExitCode::SUCCESS)
}

/// Git may have changed the line ends on checkout, which is not drift.
fn is_current(file: &File, root: &Path) -> bool {
    let committed = fs::read_to_string(root.join(file.path));
    committed.is_ok_and(|text| text.replace("\r\n", "\n") == file.text)
}
