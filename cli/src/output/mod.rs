//! Data goes to stdout, and everything else to stderr. A closed pipe is not a failure.

mod escape;
mod money;
mod page;
mod snippet;
mod spelling;
mod spreadsheet;
mod table;

use std::io::{self, BufWriter, Write};

use poolwright_core::{Error, ErrorKind, Result, codes, steps::Spelt, text::to_yaml};
use serde::Serialize;

pub use self::{
    escape::clean,
    money::{hourly_and_monthly, hourly_money, money},
    page::{Page, Tone},
    spelling::{as_flag, with_flags},
    spreadsheet::{cell, csv},
    table::{Table, bar, group_name, or_dash},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Yaml,
    Csv,
    Markdown,
}

/// Writes to stdout exactly what `write` does.
pub fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    check(write(&mut stdout).and_then(|()| stdout.flush()))
}

pub fn json<T: Serialize>(answer: &T) -> Result<()> {
    write(|out| {
        serde_json::to_writer_pretty(&mut *out, &Spelt(answer, as_flag))?;
        writeln!(out)
    })
}

pub fn yaml<T: Serialize>(answer: &T) -> Result<()> {
    write(|out| {
        out.write_all(to_yaml(&Spelt(answer, as_flag)).map_err(io::Error::other)?.as_bytes())
    })
}

fn check(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(ErrorKind::Incomplete, codes::UNWRITABLE_FILE, error.to_string())
                .in_file("stdout")
                .with_source(error))
        }
        _ => Ok(()),
    }
}
