//! # The resizer
//!
//! These findings come with an estimate, and with each pass of a resizer.

codes! {
    /// An amount is valid, but was probably meant in another unit, such as `40m` of memory, which
    /// is 0.04 bytes.
    ///
    /// Severity: warning.
    UNIT_SLIP = "unit-slip";
}
