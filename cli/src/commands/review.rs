//! Showing a plan before it runs, and asking whether to go ahead.

use std::{
    io::{self, IsTerminal, Write},
    thread,
};

use poolwright_core::{Error, ErrorKind, Result, codes, migration::Migration};
use serde::Serialize;
use tokio::sync::oneshot;

use crate::{
    context::Context,
    output::{Format, Page, Tone},
    signals::stop_signal,
};

/// Shows the plan, and stops at its errors. JSON and YAML are one document, so they wait for the result.
pub fn review(
    answer: &impl Serialize,
    plan: Option<&Migration>,
    context: &Context,
    render: impl FnOnce(&mut Page),
) -> Result<()> {
    let clear = plan.map_or(Ok(()), Migration::require_clear);
    if matches!(context.format(), Format::Json | Format::Yaml) && clear.is_ok() {
        return Ok(());
    }
    context.print(answer, render)?;
    clear.map_err(|error| error.with_findings(Vec::new()))
}

pub async fn confirm(context: &Context, render: impl FnOnce(&mut Page)) -> Result<()> {
    if !io::stdin().is_terminal() {
        let message = "there is no terminal to ask on, so nothing was changed";
        return Err(Error::input(codes::NEEDS_CONFIRMATION, message)
            .with_help("pass --yes to go ahead, or --dry-run to see only the plan"));
    }
    if matches!(context.format(), Format::Json | Format::Yaml) || !io::stdout().is_terminal() {
        let mut page = Page::default();
        render(&mut page);
        page.eprint();
    }
    // A run that was refused leaves its signal handlers behind, so Ctrl-C has to be awaited here.
    let interrupted = stop_signal();
    let (sender, answer) = oneshot::channel();
    thread::spawn(move || sender.send(ask()));
    let is_agreed = tokio::select! {
        answer = answer => matches!(answer, Ok(Ok(true))),
        () = interrupted => false,
    };
    if is_agreed {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Cancelled, codes::CANCELLED, "nothing was changed"))
}

fn ask() -> io::Result<bool> {
    write!(io::stderr(), "Go ahead? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// Whether a run was refused because the cluster changed while the question waited. If so, this
/// shows the differences, and the caller asks again.
pub fn has_changed<T>(outcome: &Result<T>) -> bool {
    let Some(error) = outcome.as_ref().err().filter(|it| it.code() == codes::PLAN_CHANGED) else {
        return false;
    };
    let mut page = Page::default();
    page.toned(Tone::Doubtful, "The cluster has changed since that plan was made:");
    for difference in error.findings() {
        page.line(format!("  {}", difference.message));
    }
    page.gap();
    page.eprint();
    true
}
