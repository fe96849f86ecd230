//! Price files in YAML or JSON, read event by event so that every value keeps its place.

use granit_parser::{Event, Parser, ScalarStyle, StrInput};
use rustc_hash::FxHashMap;

use super::{Cell, Column, EXAMPLE, Sheet, invalid};
use crate::{Error, Result};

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
    let options = granit_parser::options! { emit_comments: false };
    let parser = Parser::new_from_str_with_options(text, options);
    let mut reader = Reader { parser, anchors: FxHashMap::default(), sheet: Sheet::default() };
    loop {
        match reader.next()? {
            (Token::Finish, _) => return Ok(reader.sheet),
            (Token::List, _) => reader.rows()?,
            (Token::Map, _) => reader.document()?,
            (Token::Text, cell) if cell.text.is_empty() => {}
            (_, cell) => return Err(expected("a list of prices", &cell)),
        }
    }
}

#[derive(PartialEq)]
enum Token {
    Map,
    List,
    Text,
    End,
    Finish,
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, String>,
    sheet: Sheet,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<(Token, Cell)> {
        loop {
            let next = self.parser.next_event().ok_or_else(|| invalid("it ends too soon"))?;
            let (event, span) = next.map_err(|error| {
                invalid(format!("this is not valid YAML: {}", error.info()))
                    .at(error.marker().line(), error.marker().col() + 1)
            })?;
            let (line, column) = (span.start.line(), span.start.col() + 1);
            let mut cell = Cell { text: String::new(), line, column };
            let anchor = event.anchor_id();
            let token = match event {
                Event::MappingStart { .. } => Token::Map,
                Event::SequenceStart { .. } => Token::List,
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Token::End,
                Event::StreamEnd { .. } => Token::Finish,
                Event::Scalar { value, style, .. } => {
                    if !matches!(style, ScalarStyle::Plain { .. })
                        || !matches!(&*value, "~" | "null")
                    {
                        cell.text = value.trim().into();
                    }
                    if let Some(anchor) = anchor
                        && cell.text.len() <= MAX_ALIASED_BYTES
                    {
                        self.anchors.insert(anchor, cell.text.clone());
                    }
                    Token::Text
                }
                Event::Alias { anchor_id, .. } => {
                    let text = self.anchors.get(&anchor_id).cloned();
                    cell.text = text.ok_or_else(|| expected("an alias of one value", &cell))?;
                    Token::Text
                }
                _ => continue,
            };
            return Ok((token, cell));
        }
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
            row.extend(column.zip(Some(value).filter(|value| !value.text.is_empty())));
        }
        self.sheet.rows.push(row);
        Ok(())
    }
}

fn expected(what: &str, found: &Cell) -> Error {
    found.error(format!("expected {what}")).with_help(EXAMPLE)
}
