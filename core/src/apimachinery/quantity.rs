//! Kubernetes resource quantities, exactly.

use std::{
    borrow::Cow,
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    ops::{Add, Mul, Sub},
    str::FromStr,
};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, Result, codes};

const ONE: i128 = 1_000_000_000;
const MILLI: i128 = 1_000_000;
/// 10^27 units: far beyond any real amount, and leaves room to add up.
const MAX_NANOS: i128 = 10_i128.pow(36);
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An amount such as `250m` or `1.5Gi`, held as a whole number of billionths.
///
/// It parses, adds and prints as Kubernetes does. Equality looks at the amount alone, and
/// arithmetic saturates. As in Go, a bare suffix such as `Mi` deserializes as zero; parsing, which
/// is for what people type, refuses it.
///
/// ```
/// use poolwright_core::Quantity;
/// let sum = "1.5Gi".parse::<Quantity>()? + "512Mi".parse()?;
/// assert_eq!(sum.to_string(), "2Gi");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    nanos: i128,
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Format {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

impl Quantity {
    /// So many thousandths, such as millicores.
    pub const fn from_millis(millis: i64) -> Self {
        Self { nanos: millis as i128 * MILLI, format: Format::Decimal }
    }

    /// So many bytes, printed with a binary suffix where one fits.
    pub const fn from_bytes(bytes: i64) -> Self {
        Self { nanos: bytes as i128 * ONE, format: Format::Binary }
    }

    /// So many pods, GPUs or volumes.
    pub(crate) const fn from_count(count: i64) -> Self {
        Self::from_millis(count.saturating_mul(1000))
    }

    /// The amount in thousandths, rounded away from zero.
    pub fn millis(self) -> i64 {
        self.rounded_to(MILLI)
    }

    /// The amount in whole units, rounded away from zero.
    pub fn units(self) -> i64 {
        self.rounded_to(ONE)
    }

    /// The nearest float, for ratios and prices.
    pub fn to_f64(self) -> f64 {
        self.nanos as f64 / ONE as f64
    }

    /// Whether the amount is zero.
    pub fn is_zero(self) -> bool {
        self.nanos == 0
    }

    /// Whether the amount is below zero.
    pub fn is_negative(self) -> bool {
        self.nanos < 0
    }

    /// The exact amount in billionths.
    pub fn nanos(self) -> i128 {
        self.nanos
    }

    /// What the API server stores for this amount: rounded up to thousandths.
    pub fn as_stored(self) -> Self {
        let nanos = div_away_from_zero(self.nanos, MILLI).saturating_mul(MILLI);
        Self { nanos, ..self }
    }

    fn rounded_to(self, unit: i128) -> i64 {
        div_away_from_zero(self.nanos, unit).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// Parses as Go does, where the digits may be missing.
    fn parse_lenient(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(malformed(text));
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (format, power_of_two, power_of_ten) =
            parse_suffix(suffix).ok_or_else(|| malformed(text))?;

        let scale = power_of_ten + 9 - fraction.len() as i64;
        let digits = whole.bytes().chain(fraction.bytes()).map(|digit| digit - b'0');
        let nanos = match (scaled_up(digits, power_of_two, scale), format) {
            // Go caps binary amounts, and only those, at the largest 64-bit integer.
            (nanos, Format::Binary) => nanos.unwrap_or(MAX_NANOS).min(i128::from(i64::MAX) * ONE),
            (Some(nanos), _) if nanos <= MAX_NANOS => nanos,
            _ => {
                return Err(Error::input(
                    codes::INVALID_QUANTITY,
                    format!("{text:?} is too large"),
                )
                .with_help("quantities go up to 1e27"));
            }
        };
        let is_fraction = format == Format::Binary && (1..ONE).contains(&nanos);
        Ok(Self {
            nanos: if text.starts_with('-') { -nanos } else { nanos },
            format: if is_fraction { Format::Decimal } else { format },
        })
    }
}

fn div_away_from_zero(value: i128, unit: i128) -> i128 {
    value / unit + (value % unit).signum()
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The format, and the powers of two and ten, that a suffix stands for.
fn parse_suffix(suffix: &str) -> Option<(Format, u32, i64)> {
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((Format::Decimal, 0, index as i64 * 3 - 9));
    }
    if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((Format::Binary, index as u32 * 10, 0));
    }
    let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((Format::Exponent, 0, exponent.into()))
}

/// `digits` x 2^`power_of_two` x 10^`scale`, rounded up; `None` on overflow.
fn scaled_up(
    digits: impl DoubleEndedIterator<Item = u8>,
    power_of_two: u32,
    scale: i64,
) -> Option<i128> {
    // Long multiplication from the last digit, so that any number of digits stays exact.
    let mut digits = digits.rev();
    let mut place = scale;
    let mut total = 0_i128;
    let mut carry = 0_u64;
    let mut inexact = false;
    loop {
        match digits.next() {
            Some(digit) => carry += u64::from(digit) << power_of_two,
            None if carry == 0 => return total.checked_add(inexact.into()),
            None => {}
        }
        match (carry % 10, u32::try_from(place)) {
            (0, _) => {}
            (_, Err(_)) if place < 0 => inexact = true,
            (digit, place) => {
                let worth = 10_i128.checked_pow(place.ok()?)?.checked_mul(digit.into())?;
                total = total.checked_add(worth)?;
            }
        }
        carry /= 10;
        place += 1;
    }
}

fn malformed(text: &str) -> Error {
    Error::input(codes::INVALID_QUANTITY, format!("{text:?} is not a quantity")).with_help(
        "write a number and an optional suffix with no space, such as 250m, 1.5 or 512Mi",
    )
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !text.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit()) {
            return Err(malformed(text));
        }
        Self::parse_lenient(text)
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reduce = |mut number: i128, base: i128, most: usize| {
            let mut steps = 0;
            while steps < most && number % base == 0 {
                number /= base;
                steps += 1;
            }
            (number, steps)
        };
        let is_whole_kibibytes = self.nanos % ONE == 0 && (self.nanos / ONE).abs() >= 1024;
        match self.format {
            _ if self.is_zero() => f.write_str("0"),
            Format::Binary if is_whole_kibibytes => {
                let (number, steps) = reduce(self.nanos / ONE, 1024, BINARY_SUFFIXES.len() - 1);
                write!(f, "{number}{}", BINARY_SUFFIXES[steps])
            }
            Format::Exponent => match reduce(self.nanos, 1000, usize::MAX) {
                (number, 3) => write!(f, "{number}"),
                (number, steps) => write!(f, "{number}e{}", steps as i64 * 3 - 9),
            },
            Format::Binary | Format::Decimal => {
                let (number, steps) = reduce(self.nanos, 1000, DECIMAL_SUFFIXES.len() - 1);
                write!(f, "{number}{}", DECIMAL_SUFFIXES[steps])
            }
        }
    }
}

/// The sum is printed like the left side, unless that is zero.
impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let format = if self.is_zero() { other.format } else { self.format };
        Self { nanos: self.nanos.saturating_add(other.nanos), format }
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(Self { nanos: other.nanos.saturating_neg(), ..other })
    }
}

impl Mul<u64> for Quantity {
    type Output = Self;

    fn mul(self, times: u64) -> Self {
        Self { nanos: self.nanos.saturating_mul(times.into()), ..self }
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

impl Hash for Quantity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.nanos.hash(state);
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = crate::parsing::scalar::deserialize(deserializer)?;
        Self::parse_lenient(text.trim()).map_err(de::Error::custom)
    }
}

impl JsonSchema for Quantity {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
