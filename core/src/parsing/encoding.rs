//! Text files as people really save them: with a byte-order mark, or as UTF-16.

use std::borrow::Cow;

use super::position;
use crate::{Error, Result, codes};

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
    ///
    /// ```
    /// let encoding = poolwright_core::text::Encoding::detect(b"\xff\xfeh\0i\0");
    /// assert_eq!(encoding.encode("ok"), b"\xff\xfeo\0k\0");
    /// ```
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
        let text = if self.bom { format!("{BOM}{text}") } else { text.to_owned() };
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
                    let readable = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
                    Err(not_text(&readable).with_source(error))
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
            Err(error) => return Err(not_text(&text).with_source(error)),
        }
    }
    if odd_byte.is_empty() { Ok(text.into()) } else { Err(not_text(&text)) }
}

fn not_text(readable: &str) -> Error {
    let (line, column) = position(readable, readable.len());
    Error::input(codes::INVALID_ENCODING, "this is not UTF-8 or UTF-16 text")
        .at(line, column)
        .with_help("save the file as UTF-8; unpack it first if it is compressed")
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
