//! The stable names of findings and errors.
//!
//! ```
//! use poolwright_core::{Quantity, codes};
//! let error = "1,5".parse::<Quantity>().unwrap_err();
//! assert!(matches!(error.code(), codes::INVALID_QUANTITY));
//! ```

/// Declares a constant for each code.
///
/// `docs/reference/codes.md` is generated from the files of this folder. Each file starts with a
/// heading and an introduction. Each code's comment gives its meaning, and then a paragraph such as
/// `Severity: warning.` or `Exit status: 2.`
macro_rules! codes {
    ($($(#[doc = $meaning:literal])+ $name:ident = $code:literal;)*) => {
        $($(#[doc = $meaning])+ pub const $name: &str = $code;)*
    };
}

mod cost;
mod errors;
mod optimize;
mod plans;
mod priorities;
mod rebalance;
mod resizer;
mod runs;
mod scale_down;
mod usage;

pub use self::{
    cost::*, errors::*, optimize::*, plans::*, priorities::*, rebalance::*, resizer::*, runs::*,
    scale_down::*, usage::*,
};
