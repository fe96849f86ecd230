//! Go's pattern grammar, read in one pass with no recursion.

use regex_syntax::hir::ClassUnicode;

use super::{
    MAX_SIZE, PatternError,
    class::{self, Alphabet},
};

const MAX_BYTES: usize = 16 << 10;
const MAX_DEPTH: usize = 100;
/// Go's own limit on a counted repeat, and on the product of nested ones.
const MAX_REPEAT: usize = 1000;
/// Looking a Unicode class up costs about as much as this many plain characters.
const UNICODE_CLASS_SIZE: usize = 20;

/// Part of a pattern, in the `regex` crate's syntax.
#[derive(Default)]
pub(super) struct Piece {
    pub text: String,
    pub size: usize,
    depth: usize,
    /// The largest product of nested repeat counts.
    copies: usize,
}

impl Piece {
    fn append(&mut self, next: Self) {
        self.text += &next.text;
        self.size += next.size;
        self.depth = self.depth.max(next.depth);
        self.copies = self.copies.max(next.copies);
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    fold_case: bool,
    multi_line: bool,
    dot_all: bool,
}

/// An open group, or the whole pattern.
#[derive(Default)]
struct Group {
    start: usize,
    flags: Flags,
    done: Piece,
    /// What a repeat would apply to.
    last: Option<Piece>,
    is_compound: bool,
}

impl Group {
    fn push(&mut self, piece: Option<Piece>) {
        if let Some(previous) = std::mem::replace(&mut self.last, piece) {
            self.done.append(previous);
            self.is_compound = true;
        }
    }

    fn close(mut self) -> Piece {
        match self.last.take() {
            Some(only) if !self.is_compound => return only,
            last => self.done.append(last.unwrap_or_default()),
        }
        Piece { text: format!("(?:{})", self.done.text), depth: self.done.depth + 1, ..self.done }
    }
}

struct Reader<'a> {
    pattern: &'a str,
    rest: &'a str,
    /// Where the construct being read starts.
    start: usize,
    alphabet: &'a Alphabet,
    group: Group,
    outer: Vec<Group>,
    unicode_classes: usize,
}

pub(super) fn translate(pattern: &str, alphabet: &Alphabet) -> Result<Piece, PatternError> {
    let limit = |reason| PatternError { reason, range: 0..pattern.len(), is_limit: true };
    if pattern.len() > MAX_BYTES {
        return Err(limit("it is longer than 16 KiB"));
    }
    let mut reader = Reader {
        pattern,
        rest: pattern,
        start: 0,
        alphabet,
        group: Group::default(),
        outer: Vec::new(),
        unicode_classes: 0,
    };
    let mut follows_repeat = false;
    while !reader.rest.is_empty() {
        reader.start = reader.offset();
        let counts = reader.counts();
        match counts {
            Some(_) if follows_repeat => {
                return Err(reader.error("invalid nested repetition operator"));
            }
            Some(counts) => reader.repeat(counts)?,
            None => reader.term()?,
        }
        follows_repeat = counts.is_some();
        if reader.group.last.as_ref().is_some_and(|last| last.depth > MAX_DEPTH) {
            return Err(limit("it nests more than 100 levels deep"));
        }
    }
    if !reader.outer.is_empty() {
        reader.start = reader.group.start;
        return Err(reader.error("missing closing )"));
    }
    let mut whole = reader.group.close();
    whole.size += reader.unicode_classes * UNICODE_CLASS_SIZE;
    if whole.size > MAX_SIZE {
        return Err(limit("its repeats stand for more than 20,000 characters"));
    }
    Ok(whole)
}

impl<'a> Reader<'a> {
    fn offset(&self) -> usize {
        self.pattern.len() - self.rest.len()
    }

    fn error(&self, reason: &'static str) -> PatternError {
        PatternError { reason, range: self.start..self.offset(), is_limit: false }
    }

    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    /// Takes all up to and including `end`, or nothing.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// Takes a repeat operator. Braces that hold anything but counts are ordinary characters.
    fn counts(&mut self) -> Option<(usize, Option<usize>)> {
        let number = |digits: &str| {
            let is_number = digits.bytes().all(|c| c.is_ascii_digit())
                && (digits == "0" || digits.starts_with(|c| c != '0'));
            is_number.then(|| digits.parse().unwrap_or(usize::MAX))
        };
        let (operator, mut rest) = self.rest.split_at_checked(1)?;
        let counts = match operator {
            "*" => (0, None),
            "+" => (1, None),
            "?" => (0, Some(1)),
            "{" => {
                let inside = rest.split(|c: char| c != ',' && !c.is_ascii_digit()).next()?;
                rest = rest[inside.len()..].strip_prefix('}')?;
                match inside.split_once(',').unwrap_or((inside, inside)) {
                    (min, "") => (number(min)?, None),
                    (min, max) => (number(min)?, Some(number(max)?)),
                }
            }
            _ => return None,
        };
        // Laziness changes which match is found, not whether one is.
        self.rest = rest.strip_prefix('?').unwrap_or(rest);
        Some(counts)
    }

    fn repeat(&mut self, (min, max): (usize, Option<usize>)) -> Result<(), PatternError> {
        let most = max.unwrap_or(min);
        if most > MAX_REPEAT || min > most {
            return Err(self.error("invalid repeat count"));
        }
        let Some(inner) = self.group.last.take() else {
            return Err(self.error("missing argument to repetition operator"));
        };
        let copies = if max == Some(0) { 1 } else { inner.copies.max(1) * most.max(1) };
        if copies > MAX_REPEAT {
            return Err(self.error("invalid repeat count: nested repeats multiply to over 1000"));
        }
        let max = max.map(|max| max.to_string()).unwrap_or_default();
        self.group.last = Some(Piece {
            text: format!("(?:{}{{{min},{max}}})", inner.text),
            size: (inner.size.max(1) * most.max(1)).min(MAX_SIZE + 1),
            depth: inner.depth + 1,
            copies,
        });
        Ok(())
    }

    fn atom(&mut self, text: impl Into<String>) {
        self.group.push(Some(Piece { text: text.into(), size: 1, ..Piece::default() }));
    }

    fn range(&self, low: u32, high: u32) -> ClassUnicode {
        self.alphabet.select(class::between(low, high), self.group.flags.fold_case, false)
    }

    fn literal(&mut self, code: u32) {
        self.atom(class::to_regex(&self.range(code, code)));
    }

    fn term(&mut self) -> Result<(), PatternError> {
        if let Some(class) = self.class_escape()? {
            self.atom(class::to_regex(&class));
            return Ok(());
        }
        let flags = self.group.flags;
        match self.next().unwrap_or_default() {
            '(' => self.open()?,
            ')' => {
                let outer = self.outer.pop().ok_or_else(|| self.error("unexpected )"))?;
                let inner = std::mem::replace(&mut self.group, outer).close();
                self.group.push(Some(inner));
            }
            '|' => {
                self.atom("|");
                self.group.push(None);
            }
            '^' => self.atom(if flags.multi_line { "(?m:^)" } else { "^" }),
            '$' => self.atom(if flags.multi_line { "(?m:$)" } else { "$" }),
            '.' => self.atom(if flags.dot_all { "(?s:.)" } else { "." }),
            '[' => {
                let class = self.bracket()?;
                self.atom(class::to_regex(&class));
            }
            '\\' if self.eat("A") => self.atom("^"),
            '\\' if self.eat("z") => self.atom("$"),
            '\\' if self.eat("b") => self.atom(r"(?-u:\b)"),
            '\\' if self.eat("B") => self.atom(r"(?-u:\B)"),
            '\\' if self.eat("Q") => {
                let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                for character in quoted.chars() {
                    self.literal(character.into());
                }
            }
            '\\' => {
                let code = self.escape()?;
                self.literal(code);
            }
            other => self.literal(other.into()),
        }
        Ok(())
    }

    /// What follows `(`: a group, or flags for the rest of this one.
    fn open(&mut self) -> Result<(), PatternError> {
        const UNSUPPORTED: &str = "invalid or unsupported Perl syntax";
        let mut flags = self.group.flags;
        if self.eat("?<=") || self.eat("?<!") {
            return Err(self.error(UNSUPPORTED));
        } else if self.eat("?P<") || self.eat("?<") {
            let name = self.until(">").unwrap_or_default();
            if name.is_empty() || !name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
                return Err(self.error("invalid named capture"));
            }
        } else if self.eat("?") {
            let mut on = true;
            let mut previous = None;
            loop {
                let next = self.next();
                match next {
                    Some('i') => flags.fold_case = on,
                    Some('m') => flags.multi_line = on,
                    Some('s') => flags.dot_all = on,
                    Some('U') => {}
                    Some('-') if on => on = false,
                    Some(':') if previous != Some('-') => break,
                    Some(')') if previous != Some('-') => {
                        self.group.flags = flags;
                        return Ok(());
                    }
                    _ => return Err(self.error(UNSUPPORTED)),
                }
                previous = next;
            }
        }
        let inner = Group { start: self.start, flags, ..Group::default() };
        self.outer.push(std::mem::replace(&mut self.group, inner));
        Ok(())
    }

    /// The character that a backslash, already taken, stands for.
    fn escape(&mut self) -> Result<u32, PatternError> {
        let first = self.next().ok_or_else(|| self.error("trailing backslash"))?;
        let hex = |digits: &str| {
            if digits.starts_with('+') { None } else { u32::from_str_radix(digits, 16).ok() }
        };
        let code = match first {
            '0'..='7' => {
                let more = self.rest.chars().take(2).map_while(|c| c.to_digit(8));
                let count = more.clone().count();
                let code = more.fold(u32::from(first) - u32::from('0'), |sum, n| sum * 8 + n);
                self.rest = &self.rest[count..];
                // One digit alone would be a back-reference.
                (first == '0' || count > 0).then_some(code)
            }
            'x' if self.eat("{") => self.until("}").and_then(hex).filter(|c| *c <= 0x10_ffff),
            'x' => self.rest.split_at_checked(2).and_then(|(digits, rest)| {
                self.rest = rest;
                hex(digits)
            }),
            'a' => Some(7),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            _ => (first.is_ascii() && !first.is_ascii_alphanumeric()).then_some(first.into()),
        };
        code.ok_or_else(|| self.error("invalid escape sequence"))
    }

    /// Takes `\d`, `\pL` or the like.
    fn class_escape(&mut self) -> Result<Option<ClassUnicode>, PatternError> {
        let Some((escape, rest)) = self.rest.split_at_checked(2) else { return Ok(None) };
        let lower = escape.to_ascii_lowercase();
        let mut negate = lower != escape;
        let class = match lower.as_str() {
            r"\d" | r"\s" | r"\w" => {
                self.rest = rest;
                class::ascii(&lower)
            }
            r"\p" => {
                self.rest = rest;
                self.unicode_classes += 1;
                let name = match self.next() {
                    Some('{') => self.until("}").unwrap_or_default(),
                    letter => &rest[..letter.map_or(0, char::len_utf8)],
                };
                negate ^= name.starts_with('^');
                class::unicode(name.strip_prefix('^').unwrap_or(name))
            }
            _ => return Ok(None),
        };
        self.named(class, negate).map(Some)
    }

    fn named(
        &self,
        class: Option<ClassUnicode>,
        negate: bool,
    ) -> Result<ClassUnicode, PatternError> {
        let class = class.ok_or_else(|| self.error("unknown character class"))?;
        Ok(self.alphabet.select(class, self.group.flags.fold_case, negate))
    }

    /// What follows `[`.
    fn bracket(&mut self) -> Result<ClassUnicode, PatternError> {
        let negate = self.eat("^");
        let mut class = self.bracket_member()?;
        while !self.eat("]") {
            class.union(&self.bracket_member()?);
        }
        Ok(self.alphabet.select(class, false, negate))
    }

    fn bracket_member(&mut self) -> Result<ClassUnicode, PatternError> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|r| r.split_once(":]")) {
            self.rest = rest;
            let class = class::ascii(name.strip_prefix('^').unwrap_or(name));
            return self.named(class.filter(|_| !name.contains('\\')), name.starts_with('^'));
        }
        if let Some(class) = self.class_escape()? {
            return Ok(class);
        }
        let low = self.bracket_character()?;
        let is_range = !self.rest.starts_with("-]") && self.eat("-");
        let high = if is_range { self.bracket_character()? } else { low };
        if high < low {
            return Err(self.error("invalid character class range"));
        }
        Ok(self.range(low, high))
    }

    fn bracket_character(&mut self) -> Result<u32, PatternError> {
        match self.next() {
            None => Err(self.error("missing closing ]")),
            Some('\\') => self.escape(),
            Some(other) => Ok(other.into()),
        }
    }
}
