//! Writes the JavaScript glue for a Wasm module: `poolwright-wasm-bindgen MODULE FOLDER NAME`.
//!
//! The glue's generator must be the very version that the module was built with. Sharing a lock
//! file sees to that, where an installed `wasm-bindgen` would not.

use std::{env, error::Error};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [module, folder, name] = &arguments[..] else {
        return Err("usage: poolwright-wasm-bindgen MODULE FOLDER NAME".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name(&name.to_string_lossy()).web(true)?.typescript(true);
    Ok(bindgen.omit_default_module_path(true).remove_name_section(true).generate(folder)?)
}
