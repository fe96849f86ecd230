//! Text files as people really save them: with a byte-order mark, or as UTF-16.

use std::borrow::Cow;

use crate::{Error, Result};

const BOM: char = '\u{feff}';

/// How a file was saved, so that an edit can be saved the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    units: Units,
    bom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Units {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Tells the encoding from the first bytes of a file.
    pub fn detect(bytes: &[u8]) -> Self {
        let (units, bom) = match bytes {
            [0xef, 0xbb, 0xbf, ..] => (Units::Utf8, true),
            [0xff, 0xfe, ..] => (Units::Utf16Le, true),
            [0xfe, 0xff, ..] => (Units::Utf16Be, true),
            [1..=255, 0, ..] => (Units::Utf16Le, false),
            [0, 1..=255, ..] => (Units::Utf16Be, false),
            _ => (Units::Utf8, false),
        };
        Self { units, bom }
    }

    /// The bytes of `text` in this encoding.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let text: String = self.bom.then_some(BOM).into_iter().chain(text.chars()).collect();
        match self.units {
            Units::Utf8 => text.into_bytes(),
            Units::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub(crate) fn is_utf8(self) -> bool {
        self.units == Units::Utf8
    }
}

/// The text of a UTF-8 or UTF-16 file, without its byte-order mark. Line ends are left alone.
///
/// ```
/// assert_eq!(poolwright_core::text::decode(b"\xff\xfeh\0i\0")?, "hi");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let unit = match Encoding::detect(bytes).units {
        Units::Utf16Le => u16::from_le_bytes,
        Units::Utf16Be => u16::from_be_bytes,
        Units::Utf8 => {
            return match std::str::from_utf8(bytes) {
                Ok(text) => Ok(text.trim_start_matches(BOM).into()),
                Err(error) => {
                    Err(not_text(&String::from_utf8_lossy(&bytes[..error.valid_up_to()])))
                }
            };
        }
    };
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match decoded {
            Ok(BOM) if text.is_empty() => {}
            Ok(character) => text.push(character),
            Err(_) => return Err(not_text(&text)),
        }
    }
    if odd_byte.is_empty() { Ok(text.into()) } else { Err(not_text(&text)) }
}

fn not_text(readable: &str) -> Error {
    let (line, column) = position(readable, readable.len());
    Error::input("invalid-encoding", "this is not UTF-8 or UTF-16 text")
        .at(line, column)
        .with_help("save the file as UTF-8; unpack it first if it is compressed")
}

/// The line and column, both from 1, of a byte offset.
pub(crate) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, last_line.chars().count() + 1)
}

/// Says what copying from a web page or a chat has left in a text that cannot be read.
pub(crate) fn pasted(text: &str) -> Option<Error> {
    let fence = text.trim_start().starts_with("```").then(|| text.find("```")).flatten();
    let hard_space =
        || [":\u{a0}", "\n\u{a0}", "-\u{a0}"].iter().filter_map(|it| text.find(it)).min();
    let (offset, what, help) = match (fence, hard_space()) {
        (Some(at), _) => (at, "a Markdown fence", "remove the lines of backticks"),
        (None, at) => (at? + 1, "a no-break space", "replace each with a plain space"),
    };
    let (line, column) = position(text, offset);
    Some(
        Error::input("pasted-text", format!("there is {what} here"))
            .at(line, column)
            .with_help(help),
    )
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= (word.len() / 3).max(1))
        .min()
        .map(|(_, candidate)| candidate)
}

/// The 64-bit FNV-1a hash. Undo records hold it, so it must never change.
pub(crate) fn fingerprint(text: &str) -> u64 {
    let step = |sum: u64, byte: u8| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// One word to a POSIX shell.
#[doc(hidden)]
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A count with its noun, such as `1 node` or `3 nodes`.
#[doc(hidden)]
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
#[doc(hidden)]
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if rest.len() > 1 => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_the_same_and_is_written_back() {
        for units in [Units::Utf8, Units::Utf16Le, Units::Utf16Be] {
            for bom in [true, false] {
                let bytes = Encoding { units, bom }.encode("a: pöol\r\n");
                assert_eq!(decode(&bytes).unwrap(), "a: pöol\r\n");
                assert_eq!(Encoding::detect(&bytes), Encoding { units, bom });
            }
        }
    }

    #[test]
    fn a_bad_byte_is_placed() {
        assert_eq!(decode(b"ok\nab\xe9").unwrap_err().position(), Some((2, 3)));
    }
}
