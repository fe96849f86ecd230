//! How cheap and how quick `optimize` is.

use crate::report::Report;

pub fn run(_: &mut Report) {
    todo!()
}
