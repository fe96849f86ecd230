//! The YAML 1.1 type that Go's libraries give a scalar.

use super::{Scalar, Style};

pub(crate) enum Typed {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text,
}

impl Typed {
    /// `None` where the text does not fit its tag, and for `!!binary`, which is not modelled.
    pub fn of(scalar: &Scalar) -> Option<Typed> {
        match (scalar.tag.as_deref(), Self::of_plain(&scalar.text)) {
            (None, inferred) if scalar.style == Style::Plain => Some(inferred),
            (Some("float"), Typed::Int(number)) => Some(Typed::Float(number as f64)),
            (Some("null"), inferred @ Typed::Null)
            | (Some("bool"), inferred @ Typed::Bool(_))
            | (Some("int"), inferred @ Typed::Int(_))
            | (Some("float"), inferred @ Typed::Float(_)) => Some(inferred),
            (Some("null" | "bool" | "int" | "float" | "binary"), _) => None,
            _ => Some(Typed::Text),
        }
    }

    pub fn of_plain(text: &str) -> Typed {
        let is_one_of = |words: &str| words.split(' ').any(|word| word == text);
        match text.bytes().next() {
            None => Typed::Null,
            _ if is_one_of("~ null Null NULL") => Typed::Null,
            _ if is_one_of("y Y yes Yes YES true True TRUE on On ON") => Typed::Bool(true),
            _ if is_one_of("n N no No NO false False FALSE off Off OFF") => Typed::Bool(false),
            _ if is_one_of(".nan .NaN .NAN") => Typed::Float(f64::NAN),
            _ if is_one_of(".inf .Inf .INF +.inf +.Inf +.INF") => Typed::Float(f64::INFINITY),
            _ if is_one_of("-.inf -.Inf -.INF") => Typed::Float(f64::NEG_INFINITY),
            Some(b'.') => float(text),
            Some(b'+' | b'-' | b'0'..=b'9') => {
                let digits = text.replace('_', "");
                integer(&digits).map_or_else(|| float(&digits), Typed::Int)
            }
            _ => Typed::Text,
        }
    }
}

/// An integer in any of Go's bases that fits 64 bits.
fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = u64::from_str_radix(digits, radix).ok()?;
    let number = if text.starts_with('-') { -i128::from(size) } else { size.into() };
    (unsigned == text || i64::try_from(number).is_ok()).then_some(number)
}

fn float(text: &str) -> Typed {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map_or(Typed::Text, Typed::Float)
}
