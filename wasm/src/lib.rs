//! Passes JSON text between the `poolwright-wasm` package and `poolwright-bindings`.

use poolwright_bindings::{Language, call_pure, call_snapshot, decode, reply};
use poolwright_core::{Snapshot, snapshot::SnapshotBuilder};
use wasm_bindgen::prelude::wasm_bindgen;

/// Runs when the module is loaded.
#[wasm_bindgen(start)]
pub fn start() {
    Language::JavaScript.select();
}

/// Makes help name the controls of the preview page, which alone calls this.
#[wasm_bindgen(js_name = selectPageLanguage)]
pub fn select_page_language() {
    Language::Page.select();
}

/// Runs an operation that needs only its request.
#[wasm_bindgen]
pub fn call(name: &str, request: &str) -> String {
    reply(call_pure(name, request))
}

/// A snapshot: `read` each dump, `finish`, then `call` operations. Each gives a message.
#[wasm_bindgen]
#[derive(Default)]
pub struct Handle {
    builder: SnapshotBuilder,
    snapshot: Snapshot,
}

#[wasm_bindgen]
impl Handle {
    /// An empty one.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a dump's objects.
    pub fn read(&mut self, source: &[u8]) -> String {
        reply(self.builder.read(source).map(|()| "null".into()))
    }

    /// Ends the reading.
    pub fn finish(&mut self, options: &str) -> String {
        let builder = std::mem::take(&mut self.builder);
        reply(decode(options).and_then(|options| builder.finish(&options)).map(|snapshot| {
            self.snapshot = snapshot;
            "null".into()
        }))
    }

    /// Runs an operation on the snapshot.
    pub fn call(&self, name: &str, request: &str) -> String {
        reply(call_snapshot(&self.snapshot, name, request))
    }
}
