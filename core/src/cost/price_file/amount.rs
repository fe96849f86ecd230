//! Amounts of money as spreadsheets write them: `0.31`, `0,31`, `$1,370.50`, `1 370,5`.

use super::{Cell, Column};
use crate::Result;

pub(super) const DOLLARS_ONLY: &str = "convert it: every price is in US dollars";
const MAX_DOLLARS: f64 = 1e9;

/// What the rest of a file says about `1,234` and `1.234`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Notation {
    has_decimal_points: bool,
    has_decimal_commas: bool,
    has_semicolons: bool,
}

impl Notation {
    pub fn of<'a>(amounts: impl Iterator<Item = &'a str>, has_semicolons: bool) -> Self {
        let mut notation =
            Self { has_decimal_points: false, has_decimal_commas: false, has_semicolons };
        for figure in amounts.map(figure).filter(|figure| !is_ambiguous(figure)) {
            notation.has_decimal_points |= decimal_mark(&figure) == Some('.');
            notation.has_decimal_commas |= decimal_mark(&figure) == Some(',');
        }
        notation
    }

    /// `None` for a cell that says that there is no price.
    pub fn read(self, cell: &Cell, column: Column) -> Result<Option<f64>> {
        let refuse = |problem: &str, help: &str| {
            cell.error(format!("{}: {:?} {problem}", column.name(), cell.text)).with_help(help)
        };
        let figure = figure(&cell.text);
        if matches!(figure.as_str(), "-" | "–" | "—" | "n/a" | "#n/a" | "na" | "null" | "none")
        {
            return Ok(None);
        }
        if figure.contains(['€', '£', '¥', '₹']) || figure.contains("eur") {
            return Err(refuse("is not in dollars", DOLLARS_ONLY));
        }
        let mut mark = decimal_mark(&figure);
        if is_ambiguous(&figure) {
            let is_hourly = matches!(column, Column::Hourly | Column::SpotHourly);
            match (mark, self.has_decimal_points, self.has_decimal_commas) {
                (Some('.'), true, false) | (Some(','), false, true) => {}
                (Some('.'), false, false) if !self.has_semicolons || is_hourly => {}
                (Some(','), false, false) if self.has_semicolons && is_hourly => {}
                (Some(','), true, false) | (Some('.'), false, true) if !is_hourly => mark = None,
                _ => {
                    let help =
                        "drop the separator if it marks thousands, or else add a 0 at the end";
                    return Err(refuse("can be read in two ways", help));
                }
            }
        }
        match parse(&figure, mark) {
            // Adding zero turns -0 into 0.
            Some(amount) if (0.0..=MAX_DOLLARS).contains(&amount) => Ok(Some(amount + 0.0)),
            Some(_) => Err(refuse("is out of range", "give a price from 0 to a billion dollars")),
            None => Err(refuse("is not a number", "write dollars as a number, such as 0.31")),
        }
    }
}

/// Without the currency, and without the separators that can only mark thousands.
fn figure(text: &str) -> String {
    let mut figure = text.to_lowercase().replace("usd", "").replace("us$", "");
    figure.retain(|c| !matches!(c, '$' | '\'' | '’'));
    let mut groups = figure.split_whitespace();
    let mut joined = String::from(groups.next().unwrap_or_default());
    for group in groups {
        let is_thousands = group.bytes().take_while(u8::is_ascii_digit).count() == 3;
        joined.extend([if is_thousands { "" } else { " " }, group]);
    }
    joined
}

/// The last separator, unless it is repeated and so marks thousands.
fn decimal_mark(figure: &str) -> Option<char> {
    let last = figure.chars().rfind(|c| matches!(c, '.' | ','))?;
    (figure.matches(last).count() == 1).then_some(last)
}

fn is_ambiguous(figure: &str) -> bool {
    figure.split_once(['.', ',']).is_some_and(|(whole, rest)| {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        matches!(whole.as_bytes(), [b'1'..=b'9', ..] if whole.len() <= 3)
            && rest.len() == 3
            && is_digits(whole)
            && is_digits(rest)
    })
}

fn parse(figure: &str, decimal_mark: Option<char>) -> Option<f64> {
    let split = decimal_mark.and_then(|mark| figure.rsplit_once(mark));
    let (whole, fraction) = split.unwrap_or((figure, ""));
    if whole.split(['.', ',']).skip(1).any(|thousands| thousands.len() != 3) {
        return None;
    }
    let point = if split.is_some() { "." } else { "" };
    let amount = [&whole.replace(['.', ','], ""), point, fraction].concat().parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite())
}
