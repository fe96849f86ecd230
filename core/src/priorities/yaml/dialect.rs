//! What the autoscaler's two YAML libraries make of a scalar.
//!
//! Both give unquoted text a YAML 1.1 type. The older then decodes straight into the target type;
//! the newer goes through JSON, so numbers and booleans are spelt afresh on the way.

use crate::{
    parsing::yaml::{Scalar, Style},
    snapshot::autoscaler::Version,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Until134,
    From135,
}

enum Typed {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text,
}

impl Dialect {
    /// The dialects that a version may use. The last is the one to go by where they differ.
    pub fn of(version: Option<Version>) -> &'static [Self] {
        match version {
            None => &[Self::Until134, Self::From135],
            Some(version) if version.minor < 35 => &[Self::Until134],
            Some(_) => &[Self::From135],
        }
    }

    pub fn priority(self, key: &Scalar<'_>) -> Option<i64> {
        match (self, typed(key)?) {
            (_, Typed::Int(number)) => number.try_into().ok(),
            (Self::Until134, Typed::Null) => Some(0),
            (Self::Until134, Typed::Float(number)) => {
                (number <= i64::MAX as f64).then_some(number as i64)
            }
            (Self::From135, Typed::Float(number)) => format_float(number).parse().ok(),
            (Self::From135, Typed::Text) => key.text.parse().ok(),
            _ => None,
        }
    }

    pub fn pattern(self, item: &Scalar<'_>) -> Option<String> {
        Some(match (self, typed(item)?) {
            (_, Typed::Null) => String::new(),
            (Self::Until134, _) | (_, Typed::Text) => item.text.to_string(),
            (_, Typed::Bool(value)) => value.to_string(),
            (_, Typed::Int(number)) => number.to_string(),
            (_, Typed::Float(number)) => format_float(number),
        })
    }
}

pub(crate) fn is_null(scalar: &Scalar<'_>) -> bool {
    matches!(typed(scalar), Some(Typed::Null))
}

/// `None` where the text does not fit its tag, and for `!!binary`, which is not modelled.
fn typed(scalar: &Scalar<'_>) -> Option<Typed> {
    match (scalar.tag.as_deref(), infer(&scalar.text)) {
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

fn infer(text: &str) -> Typed {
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

/// Go's shortest `%g` form of the nearest 32-bit float.
fn format_float(number: f64) -> String {
    let number = number as f32;
    let scientific = format!("{number:e}");
    let parts = scientific.split_once('e').and_then(|(m, e)| Some((m, e.parse::<i32>().ok()?)));
    match parts {
        Some((_, -4..=5)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if number.is_nan() => "NaN".into(),
        None => if number > 0.0 { "+Inf" } else { "-Inf" }.into(),
    }
}
