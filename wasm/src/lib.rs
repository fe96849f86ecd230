//! Passes JSON text between the `poolwright-wasm` package and `poolwright-bindings`.

use std::{collections::BTreeMap, sync::OnceLock};

use poolwright_bindings::{Form, Mention, call_pure, call_snapshot, decode, in_javascript};
use poolwright_core::{Result, Snapshot, snapshot::SnapshotBuilder, text};
use wasm_bindgen::prelude::wasm_bindgen;

/// What the preview page calls its controls, by field. The package's other users have none.
static CONTROLS: OnceLock<BTreeMap<String, String>> = OnceLock::new();

/// Makes help name the controls of the preview page, which alone calls this, with a JSON object.
#[wasm_bindgen(js_name = nameControls)]
pub fn name_controls(controls: &str) {
    CONTROLS.get_or_init(|| decode(controls).unwrap_or_default());
}

/// A file's text, read as the command reads it. Only the preview page calls this.
#[wasm_bindgen(js_name = textOf)]
pub fn text_of(bytes: &[u8]) -> String {
    reply(text::decode(bytes).map(|text| serde_json::Value::from(text).to_string()))
}

fn spell(option: &Mention) -> String {
    let Some(controls) = CONTROLS.get() else { return in_javascript(option) };
    match (controls.get(&option.field), &option.form) {
        (Some(control), Form::Item(item)) => format!("`{item}` in {control}"),
        (Some(control), _) => control.clone(),
        (None, Form::Item(item)) => format!("{} {item} (on the command line only)", option.flag),
        (None, _) => format!("{} (on the command line only)", option.flag),
    }
}

fn reply(outcome: Result<String>) -> String {
    poolwright_bindings::reply(outcome, spell)
}

/// Runs an operation that needs only its request.
#[wasm_bindgen]
pub fn call(name: &str, request: &str) -> String {
    reply(call_pure(name, request, spell))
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
        reply(call_snapshot(&self.snapshot, name, request, spell))
    }
}
