//! How a code must show in what a command prints.

use serde::Deserialize;
use serde_json::Value;

use super::Outcome;

/// How the last command of a case ends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The finding's severity. With none, the code is that of the command's failure.
    severity: Option<String>,
    #[serde(default)]
    status: i32,
    /// Whether the finding explains a failure, and so is on stderr in place of stdout.
    #[serde(default)]
    on_stderr: bool,
}

impl Expectation {
    /// Gives the words that came with `code`, or says how the commands fell short.
    pub fn check(&self, code: &str, outcomes: &[Outcome]) -> Result<String, String> {
        let (last, earlier) = outcomes.split_last().ok_or("it runs nothing")?;
        if let Some(failed) = earlier.iter().find(|it| it.finished.status != Some(0)) {
            return Err(format!("`{}` failed:{}", failed.line, failed.finished));
        }
        let finished = &last.finished;
        if finished.status != Some(self.status) {
            return Err(format!("the status is {:?}:{finished}", finished.status));
        }
        let found = match &self.severity {
            None => failure(&finished.stderr, code),
            Some(severity) if self.on_stderr => in_text(&finished.stderr, severity, code),
            Some(severity) => match serde_json::from_str(&finished.stdout) {
                Ok(answer) => in_json(&answer, severity, code),
                Err(_) => in_text(&finished.stdout, severity, code),
            },
        };
        found.ok_or_else(|| format!("the code is not printed as expected:{finished}"))
    }
}

/// The failure comes last, after the findings that explain it.
fn failure(stderr: &str, code: &str) -> Option<String> {
    let last = stderr.lines().rfind(|line| line.starts_with("error["))?;
    in_text(&stderr[stderr.rfind(last)?..], "error", code)
}

/// The line with the code, and the indented lines that belong to it.
fn in_text(text: &str, severity: &str, code: &str) -> Option<String> {
    let label = format!("{severity}[{code}]: ");
    let mut lines = text.split_inclusive('\n').skip_while(|line| !line.starts_with(&label));
    let first = lines.next()?;
    let rest: String = lines.take_while(|line| line.starts_with(' ')).collect();
    Some(format!("{first}{rest}"))
}

/// The first finding with the code, at any depth.
fn in_json(value: &Value, severity: &str, code: &str) -> Option<String> {
    match value {
        Value::Object(_) if value["code"] == code && value["severity"] == severity => {
            Some(format!("{value:#}\n"))
        }
        Value::Object(fields) => fields.values().find_map(|it| in_json(it, severity, code)),
        Value::Array(items) => items.iter().find_map(|it| in_json(it, severity, code)),
        _ => None,
    }
}
