//! What poolwright tells its user: errors, findings, their codes and their wording.

pub mod codes;
pub(crate) mod error;
pub(crate) mod finding;
pub(crate) mod markdown;
mod money;
pub mod options;
pub mod secrecy;
mod shell;
pub(crate) mod spelt;
mod suggestion;
pub(crate) mod text;
mod wording;

pub(crate) use self::{
    money::money_for,
    shell::{naming_pool, path_operand},
    suggestion::nearest,
};
pub use self::{
    money::{hourly_money, money},
    shell::{shell_path, shell_word},
    wording::{counted, some_of},
};
