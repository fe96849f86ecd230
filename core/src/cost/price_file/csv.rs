//! Price files as spreadsheets save them.

use csv::{ReaderBuilder, Trim};

use super::{Cell, Column, EXAMPLE, Sheet, commitment::is_commitment, invalid};
use crate::Result;

/// How far down the header may be, under a title or notes.
const HEADER_WITHIN: usize = 50;
const QUOTE_IT: &str = "if a price has a comma in it, put it in quotes";

pub(super) fn read(text: &str) -> Result<Sheet> {
    let Some((separator, rows_above)) = find_header(text) else {
        return Err(invalid("no row names an item column and a price column").with_help(EXAMPLE));
    };
    let mut sheet = Sheet { has_semicolons: separator == b';', ..Sheet::default() };
    let mut records = records(text, separator);
    for record in records.by_ref().take(rows_above) {
        let Some(cell) = record.first() else { continue };
        let value = |text: &str| Some(Cell { text: text.trim().into(), ..cell.clone() });
        match cell.text.strip_prefix('#').and_then(|note| note.trim().split_once(':')) {
            Some(("version", version)) => sheet.version = value(version),
            Some(("date", date)) => sheet.date = value(date),
            _ => {}
        }
    }
    let mut columns = Vec::new();
    for heading in records.next().unwrap_or_default() {
        columns.push(Column::read(&heading, columns.iter().flatten().copied())?);
    }
    for record in records {
        refuse_open_quote(&record, separator)?;
        if is_comment(&record) || is_header(&record) {
            continue;
        }
        if let Some(extra) = record.iter().skip(columns.len()).find(|cell| !cell.text.is_empty()) {
            return Err(extra.error("this row has more cells than the header").with_help(QUOTE_IT));
        }
        if separator == b',' && !record.iter().any(is_commitment) {
            refuse_split_amount(&columns, &record)?;
        }
        let cells = columns.iter().zip(record).filter(|(_, cell)| !cell.text.is_empty());
        sheet.rows.push(cells.filter_map(|(column, cell)| Some(((*column)?, cell))).collect());
    }
    Ok(sheet)
}

/// The separator under which a row reads as the header, and how many rows are above that one.
fn find_header(text: &str) -> Option<(u8, usize)> {
    b",;\t|".iter().find_map(|&separator| {
        let mut first_rows = records(text, separator).take(HEADER_WITHIN);
        Some((separator, first_rows.position(|record| is_header(&record))?))
    })
}

/// A note may span lines, but a cell that holds a row of prices has lost its closing quote.
fn refuse_open_quote(record: &[Cell], separator: u8) -> Result<()> {
    let is_row = |line: &str| {
        let mut cells =
            line.split(char::from(separator)).map(|it| it.trim_matches([' ', '"', '$']));
        cells.clone().count() >= record.len().max(2)
            && cells.any(|it| it.replace(',', ".").parse::<f64>().is_ok())
    };
    match record.iter().find(|cell| cell.text.lines().skip(1).any(is_row)) {
        Some(cell) => Err(cell
            .error("this cell opens a quote that takes in the rows below it")
            .with_help("close the quote, or remove it")),
        None => Ok(()),
    }
}

/// A bare `0,31` or `1,200` fills two cells, and its first half would read as the price.
fn refuse_split_amount(columns: &[Option<Column>], record: &[Cell]) -> Result<()> {
    use Column::*;
    for ([whole, rest], pair) in record.array_windows().zip(columns.array_windows()) {
        let Some(column) = pair[0].filter(|column| column.is_amount()) else { continue };
        let pair = pair.map(|column| column.filter(|column| !column.is_term()));
        let numbers = whole.text.parse::<u64>().ok().zip(rest.text.parse::<u64>().ok());
        let is_split = numbers.is_some_and(|(first, second)| match pair {
            _ if second > 0 && (first == 0 || rest.text.starts_with('0')) => true,
            [Some(Hourly), Some(SpotHourly)] | [Some(Monthly), Some(SpotMonthly)] => second > first,
            [Some(Monthly | SpotMonthly), None] if first < 10 && rest.text.len() == 3 => true,
            _ => record.len() > columns.len(),
        });
        if is_split {
            let message =
                format!("{}: {},{} reads as two cells", column.name(), whole.text, rest.text);
            let help = format!("{QUOTE_IT}; if they are two, write {}.0", whole.text);
            return Err(whole.error(message).with_help(help));
        }
    }
    Ok(())
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Vec<Cell>> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // Text in memory with rows of any length leaves the reader nothing to fail on.
    reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok).map(|record| {
        // The reader places a record where the one before it ended, ahead of any empty lines.
        let line = record.position().map_or(1, |at| {
            let rest = text.bytes().skip(at.byte() as usize);
            at.line() as usize + rest.take_while(|byte| *byte == b'\n').count()
        });
        // A quote after a space does not open a quoted field, so it is still here.
        let cell =
            |(text, column): (&str, _)| Cell { text: text.trim_matches('"').into(), line, column };
        record.iter().zip(1..).map(cell).collect()
    })
}

fn is_comment(record: &[Cell]) -> bool {
    record.first().is_some_and(|cell| cell.text.starts_with('#'))
}

fn is_header(record: &[Cell]) -> bool {
    let mut columns = record.iter().filter_map(|cell| Column::named(&cell.text));
    // A file of commitments may give each as a discount, and have no price at all.
    columns.clone().any(|column| column == Column::Item)
        && columns.any(|column| column.is_amount() || column == Column::Discount)
}
