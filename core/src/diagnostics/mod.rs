//! What poolwright tells its user: errors, findings, their codes and their wording.

pub mod codes;
pub(crate) mod error;
pub(crate) mod finding;
pub mod options;
mod shell;
mod suggestion;
mod wording;

pub(crate) use self::suggestion::nearest;
pub use self::{
    shell::shell_word,
    wording::{counted, some_of},
};
