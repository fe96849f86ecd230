//! Showing a plan before it runs, and asking whether to go ahead.

use std::io::{self, IsTerminal, Write};

use poolwright_core::{Error, ErrorKind, Result, codes, migration::Migration};
use serde::Serialize;

use crate::{
    context::Context,
    output::{Format, Page},
};

/// Shows the plan, and stops at its errors. JSON and YAML are one document, so they wait for the result.
pub fn review(
    answer: &impl Serialize,
    plan: Option<&Migration>,
    context: &Context,
    render: impl FnOnce(&mut Page),
) -> Result<()> {
    let clear = plan.map_or(Ok(()), Migration::require_clear);
    if context.format() != Format::Table && clear.is_ok() {
        return Ok(());
    }
    context.print(answer, render)?;
    clear.map_err(|error| error.with_findings(Vec::new()))
}

pub fn confirm(context: &Context, render: impl FnOnce(&mut Page)) -> Result<()> {
    if !io::stdin().is_terminal() {
        let message = "there is no terminal to ask on, so nothing was changed";
        return Err(Error::input(codes::NEEDS_CONFIRMATION, message)
            .with_help("pass --yes to go ahead, or --dry-run to see only the plan"));
    }
    if context.format() != Format::Table || !io::stdout().is_terminal() {
        let mut page = Page::default();
        render(&mut page);
        page.eprint();
    }
    let mut answer = String::new();
    let asked =
        write!(io::stderr(), "Go ahead? [y/N] ").and_then(|()| io::stdin().read_line(&mut answer));
    if asked.is_ok() && matches!(&*answer.trim().to_lowercase(), "y" | "yes") {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Cancelled, codes::CANCELLED, "nothing was changed"))
}
