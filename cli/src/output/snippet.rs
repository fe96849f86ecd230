//! Findings, each under the line of the user's text that it is about.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use poolwright_core::{Finding, Severity, steps::secrecy::may_be_credential};

use super::{
    Page,
    escape::{clean, is_terminal_control},
    with_flags,
};

impl Page {
    pub fn findings_in(&mut self, findings: &[Finding], name: &str, text: &str) {
        for finding in findings {
            let Some((number, line)) = line_of(finding, text) else {
                self.findings(std::slice::from_ref(finding));
                continue;
            };
            // Each character is replaced by exactly one, so that the columns stay true.
            let line = line.replace(is_terminal_control, "\u{fffd}");
            let offset =
                |column: usize| line.char_indices().nth(column).map_or(line.len(), |(at, _)| at);
            let start = finding.column.unwrap_or(1).saturating_sub(1);
            let span = offset(start)..offset(start.saturating_add(finding.length.unwrap_or(1)));
            let level = match finding.severity {
                Severity::Error => Level::ERROR,
                Severity::Warning => Level::WARNING,
                Severity::Info => Level::INFO,
            };
            let snippet = Snippet::source(&line).line_start(number).path(clean(name));
            let title = level.primary_title(clean(&finding.message)).id(finding.code);
            let help = finding.help.as_ref().map(with_flags).unwrap_or_default();
            let group = title
                .element(snippet.annotation(AnnotationKind::Primary.span(span)))
                .elements(help.lines().map(|help| Level::HELP.message(clean(help))));
            self.styled(&Renderer::styled().render(&[group]));
            self.gap();
        }
    }
}

/// The number and the text of the line that a finding is about, unless it may be a credential.
fn line_of<'a>(finding: &Finding, text: &'a str) -> Option<(usize, &'a str)> {
    let number = finding.line?;
    let line = text.lines().nth(number.checked_sub(1)?)?;
    (!may_be_credential(line)).then_some((number, line))
}
