//! What the autoscaler's two YAML libraries make of a scalar.
//!
//! Both give unquoted text a YAML 1.1 type. The older then decodes straight into the target type;
//! the newer goes through JSON, so numbers and booleans are spelt afresh on the way.

use crate::{
    parsing::yaml::{Scalar, Typed},
    snapshot::autoscaler::Version,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Until134,
    From135,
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

    pub fn priority(self, key: &Scalar) -> Option<i64> {
        match (self, Typed::of(key)?) {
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

    pub fn pattern(self, item: &Scalar) -> Option<String> {
        Some(match (self, Typed::of(item)?) {
            (_, Typed::Null) => String::new(),
            (Self::Until134, _) | (_, Typed::Text) => item.text.to_string(),
            (_, Typed::Bool(value)) => value.to_string(),
            (_, Typed::Int(number)) => number.to_string(),
            (_, Typed::Float(number)) => format_float(number),
        })
    }
}

pub(crate) fn is_null(scalar: &Scalar) -> bool {
    matches!(Typed::of(scalar), Some(Typed::Null))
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
