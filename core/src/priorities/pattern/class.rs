//! Sets of characters.

use std::fmt::Write;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// The scripts that Go 1.26 finds by name. It finds none whose name has several words.
const SCRIPTS: &str = "adlam ahom arabic armenian avestan balinese bamum batak bengali bhaiksuki \
    bopomofo brahmi braille buginese buhid carian chakma cham cherokee chorasmian common coptic \
    cuneiform cypriot cyrillic deseret devanagari dogra duployan elbasan elymaic ethiopic georgian \
    glagolitic gothic grantha greek gujarati gurmukhi han hangul hanunoo hatran hebrew hiragana \
    inherited javanese kaithi kannada katakana kawi kharoshthi khmer khojki khudawadi lao latin \
    lepcha limbu lisu lycian lydian mahajani makasar malayalam mandaic manichaean marchen \
    medefaidrin miao modi mongolian mro multani myanmar nabataean nandinagari newa nko nushu ogham \
    oriya osage osmanya palmyrene phoenician rejang runic samaritan saurashtra sharada shavian \
    siddham sinhala sogdian soyombo sundanese syriac tagalog tagbanwa takri tamil tangsa tangut \
    telugu thaana thai tibetan tifinagh tirhuta toto ugaritic vai vithkuqi wancho yezidi yi";

/// The characters of the ids to be searched, in every case. Classes are cut down to these, which
/// keeps `\pL{1000}` as cheap as `a{1000}`.
pub(super) struct Alphabet(ClassUnicode);

impl Default for Alphabet {
    fn default() -> Self {
        Self(ClassUnicode::empty())
    }
}

impl Alphabet {
    pub fn of(ids: &[&str]) -> Self {
        let others = ids.iter().flat_map(|id| id.chars()).filter(|c| !c.is_ascii());
        let mut all = ClassUnicode::new(others.map(|c| ClassUnicodeRange::new(c, c)));
        all.push(ClassUnicodeRange::new('\0', '\x7f'));
        all.case_fold_simple();
        Self(all)
    }

    /// The part of `class` that matters here. Go folds case first, and negates afterwards.
    pub fn select(&self, mut class: ClassUnicode, fold: bool, negate: bool) -> ClassUnicode {
        class.intersect(&self.0);
        if fold {
            class.case_fold_simple();
        }
        if negate {
            class.symmetric_difference(&self.0);
        }
        class
    }
}

/// The characters between two code points. Go allows surrogates here, which no text holds.
pub(super) fn between(low: u32, high: u32) -> ClassUnicode {
    let low = char::from_u32(low).unwrap_or('\u{e000}');
    let high = char::from_u32(high).unwrap_or('\u{d7ff}');
    ClassUnicode::new((low <= high).then(|| ClassUnicodeRange::new(low, high)))
}

/// `[:name:]`, or the letter of `\d`, `\s` or `\w` after its backslash. All are ASCII in Go.
pub(super) fn ascii(name: &str) -> Option<ClassUnicode> {
    let bounds: &[u8] = match name {
        "alnum" => b"09AZaz",
        "alpha" => b"AZaz",
        "ascii" => b"\0\x7f",
        "blank" => b"\t\t  ",
        "cntrl" => b"\0\x1f\x7f\x7f",
        "digit" | r"\d" => b"09",
        "graph" => b"!~",
        "lower" => b"az",
        "print" => b" ~",
        "punct" => b"!/:@[`{~",
        "space" => b"\t\r  ",
        r"\s" => b"\t\n\x0c\r  ",
        "upper" => b"AZ",
        "word" | r"\w" => b"09AZaz__",
        "xdigit" => b"09AFaf",
        _ => return None,
    };
    let range = |&[low, high]: &[u8; 2]| ClassUnicodeRange::new(low.into(), high.into());
    Some(ClassUnicode::new(bounds.as_chunks().0.iter().map(range)))
}

/// `\p{name}`: a general category or a script, whatever its case and separators.
pub(super) fn unicode(name: &str) -> Option<ClassUnicode> {
    let name = name.replace(['_', '-', ' '], "").to_ascii_lowercase();
    let property = match name.as_str() {
        "cs" | "surrogate" => return Some(ClassUnicode::empty()),
        _ if name.starts_with("is") || !name.bytes().all(|c| c.is_ascii_lowercase()) => {
            return None;
        }
        _ if SCRIPTS.split(' ').any(|script| script == name) => "sc",
        _ => "gc",
    };
    let parsed = regex_syntax::parse(&format!(r"\p{{{property}={name}}}")).ok()?;
    match parsed.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Literal(only) => {
            let only = std::str::from_utf8(&only.0).ok()?.chars().next()?;
            Some(between(only.into(), only.into()))
        }
        _ => None,
    }
}

/// The class in the `regex` crate's syntax.
pub(super) fn to_regex(class: &ClassUnicode) -> String {
    if class.ranges().is_empty() {
        return "[a&&b]".into();
    }
    let mut text = String::from("[");
    for range in class.iter() {
        let (low, high) = (u32::from(range.start()), u32::from(range.end()));
        let _ = write!(text, r"\x{{{low:x}}}-\x{{{high:x}}}");
    }
    text + "]"
}
