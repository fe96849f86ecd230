//! The module of `poolwright-wasm/priorities`. It is a crate of its own so that the linker leaves
//! out the plans, the reports and the prices.

use poolwright_bindings::{call_priorities, in_javascript, reply};
use wasm_bindgen::prelude::wasm_bindgen;

/// Runs an operation on a text of priorities. For any other operation it gives nothing.
#[wasm_bindgen(js_name = callPriorities)]
pub fn call(name: &str, request: &str) -> Option<String> {
    call_priorities(name, request, in_javascript).map(|it| reply(it, in_javascript))
}
