//! Text for a person. Whatever goes through here cannot act on their terminal.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use poolwright_core::{Finding, Result, Severity, Text};

use super::{Table, clean, with_flags};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Doubtful,
    Bad,
}

/// Lines to print together. Colour is dropped off a terminal, and under `NO_COLOR`.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.toned(Tone::Plain, text);
    }

    pub fn toned(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.push(tone, text.as_ref());
        self.0.push('\n');
    }

    /// An empty line, unless the page is empty or ends in one.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.gap();
        self.toned(Tone::Strong, text);
    }

    /// What an answer rests on.
    pub fn notes(&mut self, notes: &[impl Clone + Into<Text>]) {
        notes.iter().for_each(|note| self.toned(Tone::Faint, with_flags(&note.clone().into())));
    }

    pub fn table(&mut self, table: &Table) {
        for (index, line) in table.lines().enumerate() {
            self.toned(if index == 0 { Tone::Faint } else { Tone::Plain }, line);
        }
    }

    /// A unified diff, indented.
    pub fn diff(&mut self, diff: &str) {
        for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
            let tone = match line.chars().next() {
                Some('+') => Tone::Good,
                Some('-') => Tone::Bad,
                Some('@') => Tone::Faint,
                _ => Tone::Plain,
            };
            self.toned(tone, format!("  {line}").trim_end());
        }
    }

    pub fn findings(&mut self, findings: &[Finding]) {
        for finding in findings {
            let (tone, severity) = match finding.severity {
                Severity::Error => (Tone::Bad, "error"),
                Severity::Warning => (Tone::Doubtful, "warning"),
                Severity::Info => (Tone::Faint, "info"),
            };
            let mut parts = Vec::new();
            if let Some(object) = &finding.object
                && !finding.message.to_lowercase().contains(&object.to_lowercase())
            {
                parts.push(object.clone());
            }
            if let Some(line) = finding.line {
                parts.push(format!("line {line}"));
            }
            parts.push(finding.message.clone());
            self.labelled(tone, &format!("{severity}[{}]", finding.code), &parts.join(": "));
            self.help(finding.help.as_ref());
        }
    }

    /// `label: text`, with only the label in colour.
    pub fn labelled(&mut self, tone: Tone, label: &str, text: &str) {
        self.push(tone, label);
        self.line(format!(": {text}"));
    }

    pub fn help(&mut self, help: Option<&Text>) {
        let help = help.map(with_flags).unwrap_or_default();
        let mut lines = help.lines();
        if let Some(first) = lines.next() {
            self.labelled(Tone::Faint, "  help", first);
        }
        for line in lines {
            self.line(format!("        {line}"));
        }
    }

    /// Text that is already styled, and was made only of [`clean`] parts.
    pub fn styled(&mut self, text: &str) {
        self.0 += text;
        self.0.push('\n');
    }

    pub fn print(&self) -> Result<()> {
        super::check(anstream::stdout().write_all(self.0.as_bytes()))
    }

    pub fn eprint(&self) {
        // With stderr gone there is nobody left to tell.
        let _ = anstream::stderr().write_all(self.0.as_bytes());
    }

    fn push(&mut self, tone: Tone, text: &str) {
        let style = match tone {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Doubtful => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
        };
        self.0 += &format!("{style}{}{style:#}", clean(&with_flags(&text.into())));
    }
}
