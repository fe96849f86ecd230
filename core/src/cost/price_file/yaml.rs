//! Price files in YAML or JSON.

use super::{Cell, Column, EXAMPLE, Sheet};
use crate::{
    Error, Result, codes,
    parsing::yaml::{Node, Reader, Style, Value},
};

/// Whether some line opens the list of prices, or the file itself is a list or JSON.
pub(super) fn is_yaml(text: &str) -> bool {
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let mut lines = text.lines().map(str::trim).filter(is_content).peekable();
    let openings = ["{", "[", "- ", "---", "%YAML", "version:"];
    lines.peek().is_some_and(|first| *first == "-" || openings.iter().any(|o| first.starts_with(o)))
        || lines.any(|line| line.replace(['"', '\'', ' '], "").starts_with("prices:"))
}

pub(super) fn read(text: &str) -> Result<Sheet> {
    let (mut reader, mut sheet) = (Reader::new(text), Sheet::default());
    loop {
        let mut add_row = |key: Option<&str>, item: &Node| {
            if key.is_none_or(|key| key == "prices") {
                sheet.rows.push(row(item)?);
            }
            Ok(false)
        };
        let document = reader.filtered(&mut add_row);
        let document = document.map_err(|error| error.into_error(codes::INVALID_PRICES))?;
        let Some(document) = document else { return Ok(sheet) };
        if cell(&document, "").is_ok_and(|it| !it.text.is_empty()) {
            return Err(expected("a list of prices", &document));
        }
        for (key, value) in document.entries() {
            let key = cell(key, "a key")?;
            match key.text.as_str() {
                "version" => sheet.version = Some(value_of(&key, value)?),
                "date" => sheet.date = Some(value_of(&key, value)?),
                "prices" if matches!(value.value, Value::List { .. }) => {}
                "prices" => return Err(expected("a list of prices", value)),
                other => {
                    let message = format!("{other:?} is not version, date or prices");
                    return Err(key.error(message).with_help(EXAMPLE));
                }
            }
        }
    }
}

fn row(item: &Node) -> Result<Vec<(Column, Cell)>> {
    if !matches!(item.value, Value::Map { .. }) {
        return Err(expected("a map with an item and a price", item));
    }
    let mut row: Vec<(Column, Cell)> = Vec::new();
    for (key, value) in item.entries() {
        let key = cell(key, "a key")?;
        let value = value_of(&key, value)?;
        // `{hourly: 0,31}` is YAML for a price of 0 and a key 31.
        if key.text.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(key.error("a comma splits this price in two").with_help("write a point"));
        }
        let column = Column::read(&key, row.iter().map(|(column, _)| *column))?;
        row.extend(column.filter(|_| !value.text.is_empty()).map(|column| (column, value)));
    }
    Ok(row)
}

fn value_of(key: &Cell, value: &Node) -> Result<Cell> {
    cell(value, "one value").map_err(|error| error.about(&key.text))
}

fn cell(node: &Node, what: &str) -> Result<Cell> {
    let scalar = node.scalar().ok_or_else(|| expected(what, node))?;
    let is_null = scalar.style == Style::Plain && matches!(&*scalar.text, "~" | "null");
    let text = if is_null { "" } else { scalar.text.trim() };
    Ok(Cell { text: text.into(), line: node.place.line, column: node.place.column })
}

fn expected(what: &str, found: &Node) -> Error {
    found.place.locate(super::invalid(format!("expected {what}"))).with_help(EXAMPLE)
}
