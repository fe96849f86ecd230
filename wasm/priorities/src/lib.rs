//! The module of `poolwright-wasm/priorities`. It is a crate of its own so that the linker leaves
//! out the plans, the reports and the prices.

use poolwright_bindings::{Language, call_priorities, reply};
use wasm_bindgen::prelude::wasm_bindgen;

/// Runs when the module is loaded.
#[wasm_bindgen(start)]
pub fn start() {
    Language::JavaScript.select();
}

/// Runs an operation on a text of priorities. For any other operation it gives nothing.
#[wasm_bindgen(js_name = callPriorities)]
pub fn call(name: &str, request: &str) -> Option<String> {
    call_priorities(name, request).map(reply)
}
