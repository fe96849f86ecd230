//! The stable names of findings and errors.
//!
//! ```
//! use poolwright_core::{Quantity, codes};
//! let error = "1,5".parse::<Quantity>().unwrap_err();
//! assert!(matches!(error.code(), codes::INVALID_QUANTITY));
//! ```

/// Declares a constant for each code.
macro_rules! codes {
    ($($(#[doc = $meaning:literal])+ $name:ident = $code:literal;)*) => {
        $($(#[doc = $meaning])+ pub const $name: &str = $code;)*
    };
}

mod cost;
mod errors;
mod plans;
mod priorities;
mod runs;
mod scale_down;

pub use self::{cost::*, errors::*, plans::*, priorities::*, runs::*, scale_down::*};
