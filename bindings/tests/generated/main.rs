//! Generates the Python and TypeScript functions and types from the table of operations, and fails
//! if the committed files differ. `UPDATE_GENERATED=1` writes them instead.

// A schema that cannot be translated is for a maintainer to see to, at once.
#![allow(clippy::panic, clippy::unwrap_used)]

mod model;
mod prose;
mod python;
mod schema;
mod typescript;

use std::{env, fs, path::Path};

const NOTICE: &str = "Generated from bindings/src/operations.rs. Do not edit.";

#[test]
fn the_committed_bindings_are_those_of_the_table() {
    let model = model::Model::of_table();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut stale = Vec::new();
    for (name, text) in python::files(&model).into_iter().chain(typescript::files(&model)) {
        let path = root.join(name);
        if fs::read_to_string(&path).is_ok_and(|old| old.replace("\r\n", "\n") == text) {
            continue;
        }
        match env::var_os("UPDATE_GENERATED") {
            Some(_) => fs::write(path, text).unwrap(),
            None => stale.push(name),
        }
    }
    assert!(
        stale.is_empty(),
        "out of date: {stale:?}\nrun: UPDATE_GENERATED=1 cargo test --workspace --test generated"
    );
}
