//! Findings, each under the line of the user's text that it is about.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use poolwright_core::{Finding, Severity};

use super::{Page, clean};

impl Page {
    pub fn findings_in(&mut self, findings: &[Finding], name: &str, text: &str) {
        for finding in findings {
            let line = finding
                .line
                .and_then(|number| Some((number, text.lines().nth(number.checked_sub(1)?)?)));
            let Some((number, line)) = line else {
                self.findings(std::slice::from_ref(finding));
                continue;
            };
            // One character for one, so that the columns stay true.
            let is_plain = |c: char| clean(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8();
            let line: String =
                line.chars().map(|c| if is_plain(c) { c } else { '\u{fffd}' }).collect();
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
            let help = finding.help.iter().flat_map(|help| help.lines());
            let group = title
                .element(snippet.annotation(AnnotationKind::Primary.span(span)))
                .elements(help.map(|help| Level::HELP.message(clean(help))));
            self.styled(&Renderer::styled().render(&[group]));
            self.gap();
        }
    }
}
