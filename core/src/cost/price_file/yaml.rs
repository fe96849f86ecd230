//! Price files in YAML or JSON, read event by event so that every value keeps its place.

use super::{Cell, Column, EXAMPLE, Sheet};
use crate::{
    Error, Result, codes,
    parsing::yaml::{Anchored, Counted, Event, EventKind, Limits, Reader, Style},
};

/// The format fixes the depth, and an alias may only stand for one short text, so neither needs
/// another bound.
const LIMITS: Limits =
    Limits { max_depth: usize::MAX, max_size: usize::MAX, counted: Counted::Aliases };

/// No name or price is longer, and aliases to longer text could fill the memory.
const MAX_ALIASED_BYTES: usize = 256;

/// Whether some line opens the list of prices, or the file itself is a list or JSON.
pub(super) fn is_yaml(text: &str) -> bool {
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let mut lines = text.lines().map(str::trim).filter(is_content).peekable();
    let openings = ["{", "[", "- ", "---", "%YAML", "version:"];
    lines.peek().is_some_and(|first| *first == "-" || openings.iter().any(|o| first.starts_with(o)))
        || lines.any(|line| line.replace(['"', '\'', ' '], "").starts_with("prices:"))
}

pub(super) fn read(text: &str) -> Result<Sheet> {
    let mut reader = SheetReader { yaml: Reader::new(text, LIMITS), sheet: Sheet::default() };
    loop {
        match reader.next()? {
            (Token::End, _) => return Ok(reader.sheet),
            (Token::List, _) => reader.rows()?,
            (Token::Map, _) => reader.document()?,
            (Token::Text, cell) if cell.text.is_empty() => {}
            (_, cell) => return Err(expected("a list of prices", &cell)),
        }
    }
}

enum Token {
    Map,
    List,
    Text,
    End,
}

/// The text of an anchored scalar, unless it is longer than [`MAX_ALIASED_BYTES`].
#[derive(Clone)]
struct ShortText(Option<String>);

impl Anchored for ShortText {}

struct SheetReader<'a> {
    yaml: Reader<'a, ShortText>,
    sheet: Sheet,
}

impl SheetReader<'_> {
    fn next(&mut self) -> Result<(Token, Cell)> {
        let event = self.yaml.next().map_err(|error| error.into_error(codes::INVALID_PRICES))?;
        let mut cell =
            Cell { text: String::new(), line: event.place.line, column: event.place.column };
        let token = match event.kind {
            EventKind::MappingStart { .. } => Token::Map,
            EventKind::SequenceStart { .. } => Token::List,
            EventKind::End => Token::End,
            EventKind::Scalar(_) | EventKind::Alias(_) => {
                cell.text =
                    self.text(&event).ok_or_else(|| expected("an alias of one value", &cell))?;
                Token::Text
            }
        };
        Ok((token, cell))
    }

    /// The text of a scalar or of an alias. `None` for an alias of anything but a short text.
    fn text(&mut self, event: &Event<'_>) -> Option<String> {
        let open = self.yaml.open(event, 0).ok()?;
        let text = match &event.kind {
            EventKind::Alias(anchor) => self.yaml.expand(*anchor).ok()??.0?,
            EventKind::Scalar(scalar) => {
                let is_null = scalar.style == Style::Plain && matches!(&*scalar.text, "~" | "null");
                if is_null { String::new() } else { scalar.text.trim().into() }
            }
            _ => return None,
        };
        let short = ShortText((text.len() <= MAX_ALIASED_BYTES).then(|| text.clone()));
        self.yaml.close(open, &short).ok()?;
        Some(text)
    }

    /// The next of a map's keys, or `None` at its end.
    fn key(&mut self) -> Result<Option<Cell>> {
        match self.next()? {
            (Token::Text, key) => Ok(Some(key)),
            (Token::End, _) => Ok(None),
            (_, cell) => Err(expected("a key", &cell)),
        }
    }

    fn value(&mut self, key: &Cell) -> Result<Cell> {
        match self.next()? {
            (Token::Text, cell) => Ok(cell),
            (_, cell) => Err(expected("one value", &cell).about(&key.text)),
        }
    }

    fn document(&mut self) -> Result<()> {
        while let Some(key) = self.key()? {
            match key.text.as_str() {
                "version" => self.sheet.version = Some(self.value(&key)?),
                "date" => self.sheet.date = Some(self.value(&key)?),
                "prices" => match self.next()? {
                    (Token::List, _) => self.rows()?,
                    (_, cell) => return Err(expected("a list of prices", &cell)),
                },
                other => {
                    return Err(key
                        .error(format!("{other:?} is not version, date or prices"))
                        .with_help(EXAMPLE));
                }
            }
        }
        Ok(())
    }

    fn rows(&mut self) -> Result<()> {
        loop {
            match self.next()? {
                (Token::End, _) => return Ok(()),
                (Token::Map, _) => self.row()?,
                (_, cell) => return Err(expected("a map with an item and a price", &cell)),
            }
        }
    }

    fn row(&mut self) -> Result<()> {
        let mut row: Vec<(Column, Cell)> = Vec::new();
        while let Some(key) = self.key()? {
            let value = self.value(&key)?;
            // `{hourly: 0,31}` is YAML for a price of 0 and a key 31.
            if key.text.starts_with(|c: char| c.is_ascii_digit()) {
                return Err(key
                    .error("a comma splits this price in two")
                    .with_help("write a point"));
            }
            let column = Column::read(&key, row.iter().map(|(column, _)| *column))?;
            if let Some(column) = column
                && !value.text.is_empty()
            {
                row.push((column, value));
            }
        }
        self.sheet.rows.push(row);
        Ok(())
    }
}

fn expected(what: &str, found: &Cell) -> Error {
    found.error(format!("expected {what}")).with_help(EXAMPLE)
}
