//! How a failure looks.

use poolwright_core::{Error, OperationState, text::counted};
use serde::Serialize;

use crate::{
    context::Context,
    output::{Format, Page, Tone},
};

/// Prints a failure, with its findings and its fix.
pub fn report(error: &Error, context: &Context) {
    let mut page = Page::default();
    // A workload that is down is both the error and its first finding.
    if !matches!(error.findings(), [only] if only.message == error.message()) {
        page.findings(error.findings());
    }
    page.labelled(Tone::Bad, &format!("error[{}]", error.code()), &error.to_string());
    page.help(error.help_text());
    if let Some(operation) = error.operation() {
        render_operation(&mut page, operation, context);
        print_for_scripts(error, context);
    }
    page.eprint();
}

fn render_operation(page: &mut Page, operation: &OperationState, context: &Context) {
    let OperationState { id, phase, cordoned, evicted, .. } = operation;
    page.gap();
    page.line(format!(
        "Operation {id} stopped in its {phase} phase, with {} cordoned and {} evicted.",
        counted(cordoned.len(), "node"),
        counted(evicted.len(), "pod"),
    ));
    if operation.reverted {
        page.line("Everything was put back.");
    } else if operation.is_drain {
        page.line(format!("To uncordon its nodes: {}", context.command("undo", id)));
    } else {
        page.line(format!(
            "To take it back, and its pods too: {}",
            context.command("rollback", id)
        ));
    }
}

/// With `-o json` or `-o yaml`, the error is the command's one document.
fn print_for_scripts(error: &Error, context: &Context) {
    #[derive(Serialize)]
    struct Failed<'a> {
        error: &'a Error,
    }
    if matches!(context.format(), Format::Json | Format::Yaml) {
        // The same is on its way to stderr.
        let _ = context.print(&Failed { error }, |_| {});
    }
}
