//! Days as people and spreadsheets write them.

use jiff::civil::Date;

use super::Cell;
use crate::Result;

/// With a space for each separator.
const FORMS: [&str; 7] =
    ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];

/// The day as `2026-07-30`. Any time after it is dropped.
pub(super) fn read(cell: &Cell, name: &str) -> Result<String> {
    let words = cell.text.split(['-', '/', '.', ',', ' ']).filter(|word| !word.is_empty());
    let mut words: Vec<_> = words.take(3).collect();
    if let [_, _, last] = &mut words[..] {
        *last = last.split('T').next().unwrap_or(last);
    }
    let text = words.join(" ");
    let days = FORMS.iter().filter_map(|form| Date::strptime(form, &text).ok());
    let mut days = days.filter(|day| day.year() >= 1000);
    let problem = match days.next() {
        Some(day) if days.all(|other| other == day) => return Ok(day.to_string()),
        Some(_) => "can be read in two ways",
        None => "is not a date",
    };
    Err(cell
        .error(format!("{name}: {:?} {problem}", cell.text))
        .with_help("write it as 2026-07-30"))
}
