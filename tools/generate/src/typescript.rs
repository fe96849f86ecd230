//! Writes the model as TypeScript, which the Node and Wasm packages compile.

use std::collections::{BTreeSet, HashSet};

use poolwright_bindings::Receiver;

use crate::{
    File, NOTICE,
    model::{Definition, Field, Model, Operation, Shape, Type},
    prose::{self, camel_case, list, pascal_case, wrap},
};

const INDENT: &str = "  ";
/// The options of the hand-written functions, which are named as arguments are.
const OPTIONS: [&str; 3] = ["ConnectOptions", "PrometheusOptions", "SnapshotOptions"];

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Module,
    Snapshot,
    Cluster,
}

pub fn files(model: &Model, codes: &BTreeSet<String>) -> Vec<File> {
    vec![types(model, codes), functions(model), snapshot_methods(model), cluster_methods(model)]
}

fn types(model: &Model, codes: &BTreeSet<String>) -> File {
    let json = "/** Any JSON value. */\nexport type Json = null | boolean | number | string | \
        Json[] | { [key: string]: Json };\n";
    let mut types = vec![json.to_owned(), code_union(codes)];
    types.extend(model.definitions.iter().map(definition));

    // An operation that both snapshots and clusters offer has one type for its options.
    let mut seen = HashSet::new();
    let methods = model.snapshot_methods().chain(model.cluster_methods());
    for operation in model.functions().chain(methods) {
        if !operation.keywords.is_empty() && seen.insert(options_name(operation)) {
            types.push(options_interface(operation));
        }
    }
    let text = format!("// {NOTICE}\n\n{}", types.join("\n"));
    File { path: "bindings/typescript/types.ts", text }
}

fn code_union(codes: &BTreeSet<String>) -> String {
    let docs = "/** The stable name of a finding or an error. Later releases will add more. */";
    let members: String = codes.iter().map(|code| format!("\n{INDENT}| {code:?}")).collect();
    format!("{docs}\nexport type Code ={members};\n")
}

fn functions(model: &Model) -> File {
    let import = r#"import { call } from "./engine.js";"#;
    let functions: Vec<_> = model.functions().map(|it| function(it, Home::Module)).collect();
    let text = module(import, ".", &functions.join("\n"));
    File { path: "bindings/typescript/functions.ts", text }
}

fn snapshot_methods(model: &Model) -> File {
    let import = r#"import { type CallOptions, Freeable } from "./receiver.js";"#;
    let class = class("SnapshotMethods", Home::Snapshot, model.snapshot_methods());
    File { path: "bindings/typescript/snapshot-methods.ts", text: module(import, ".", &class) }
}

fn cluster_methods(model: &Model) -> File {
    let shared = "../../bindings/typescript";
    let names = "type CallOptions, type ProgressOptions, Receiver";
    let import = format!(r#"import {{ {names} }} from "{shared}/receiver.js";"#);
    let class = class("ClusterMethods", Home::Cluster, model.cluster_methods());
    File { path: "node/lib/cluster-methods.ts", text: module(&import, shared, &class) }
}

/// `folder` is the way from the module to `types.ts`.
fn module(import: &str, folder: &str, body: &str) -> String {
    format!("// {NOTICE}\n\n{import}\nimport type * as types from \"{folder}/types.js\";\n\n{body}")
}

/// `module` is the prefix that reaches `types.ts`.
fn annotation(kind: &Type, module: &str, is_input: bool) -> String {
    let inner = |kind| annotation(kind, module, is_input);
    let joined = |kinds: &[Type], separator| {
        let kinds = kinds.iter().map(|kind| annotation(kind, module, is_input));
        kinds.collect::<Vec<_>>().join(separator)
    };
    let readonly = if is_input { "readonly " } else { "" };
    match kind {
        Type::Null => "null".into(),
        Type::Boolean => "boolean".into(),
        Type::Integer | Type::Float => "number".into(),
        Type::Text => "string".into(),
        Type::Timeout => "string | number".into(),
        Type::Code => format!("{module}Code"),
        Type::Open if is_input => "unknown".into(),
        Type::Open => format!("{module}Json"),
        Type::Constant(value) => value.to_string(),
        Type::Named(name) => format!("{module}{name}"),
        Type::List(item) => match inner(item) {
            item if item.contains(' ') => format!("{readonly}({item})[]"),
            item => format!("{readonly}{item}[]"),
        },
        Type::Tuple(items) => format!("{readonly}[{}]", joined(items, ", ")),
        Type::Map(value) => format!("Record<string, {}>", inner(value)),
        Type::Union(options) => joined(options, " | "),
    }
}

fn comment(text: &str, margin: &str) -> String {
    let lines = wrap(&text.replace("*/", "*\\/"), &format!("{margin} * "), "");
    match lines.lines().count() {
        0 => String::new(),
        1 => format!("{margin}/*{} */\n", lines.trim()),
        _ => format!("{margin}/**\n{lines}{margin} */\n"),
    }
}

/// What the hand-written code takes for an option besides its own type, and a sentence on that.
fn other_forms(record: &str, option: &str) -> (&'static str, &'static str) {
    match (record, option) {
        ("ConnectOptions", "kubeconfig") => ("object | ", prose::KUBECONFIG_FORMS),
        ("ConnectOptions", "token") => ("(() => string | Promise<string>) | ", prose::TOKEN_FORMS),
        ("ConnectOptions" | "PrometheusOptions", "certificate_authority") => ("Uint8Array | ", ""),
        _ => ("", ""),
    }
}

fn members(record: &str, fields: &[Field], is_input: bool, rename: fn(&str) -> String) -> String {
    let mut members = String::new();
    for field in fields {
        let mut name = rename(&field.name);
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            name = format!("{name:?}");
        }
        let (more, more_docs) = other_forms(record, &field.name);
        let kind = format!("{more}{}", annotation(&field.kind, "", is_input));
        let declaration = match (field.is_required, is_input) {
            (true, _) => format!("{name}: {kind}"),
            (false, true) => format!("{name}?: {kind} | undefined"),
            (false, false) => format!("{name}?: {kind}"),
        };
        members += &comment(&format!("{}{more_docs}", field.docs), INDENT);
        members += &format!("{INDENT}{declaration};\n");
    }
    members
}

fn definition(Definition { name, docs, shape, is_input }: &Definition) -> String {
    let docs = comment(docs, "");
    match shape {
        Shape::Alias(kind) => {
            format!("{docs}export type {name} = {};\n", annotation(kind, "", *is_input))
        }
        Shape::Record { fields, is_open } => {
            let rename = if OPTIONS.contains(&name.as_str()) { camel_case } else { str::to_owned };
            let rest = if *is_open { "  [key: string]: unknown;\n" } else { "" };
            let members = members(name, fields, *is_input, rename);
            format!("{docs}export interface {name} {{\n{members}{rest}}}\n")
        }
    }
}

fn options_name(operation: &Operation) -> String {
    let owner = match operation.receiver {
        Receiver::Nothing => "",
        Receiver::Snapshot { .. } => "Snapshot",
        Receiver::Cluster { .. } => "Cluster",
    };
    format!("{owner}{}Options", pascal_case(operation.name))
}

fn options_interface(operation: &Operation) -> String {
    let docs = format!("/** The options of `{}`. */", camel_case(operation.name));
    let name = options_name(operation);
    let members = members(&name, &operation.keywords, true, camel_case);
    format!("{docs}\nexport interface {name} {{\n{members}}}\n")
}

fn class<'a>(name: &str, home: Home, methods: impl Iterator<Item = &'a Operation>) -> String {
    let methods: Vec<_> = methods.map(|method| function(method, home)).collect();
    let heading = match home {
        Home::Snapshot => format!("abstract class {name} extends Freeable"),
        _ => format!("class {name} extends Receiver"),
    };
    format!("export {heading} {{\n{}}}\n", methods.join("\n"))
}

fn function(operation: &Operation, home: Home) -> String {
    let margin = if home == Home::Module { "" } else { INDENT };
    let mut docs = operation.docs.clone();
    for field in &operation.positional {
        docs += &format!("\n@param {} {}", camel_case(&field.name), field.docs);
    }
    [
        comment(&docs, margin),
        signature(operation, home, margin),
        body(operation, home, &format!("{margin}{INDENT}")),
        format!("{margin}}}\n"),
    ]
    .concat()
}

fn signature(operation: &Operation, home: Home, margin: &str) -> String {
    let mut parameters = Vec::new();
    for field in &operation.positional {
        let kind = annotation(&field.kind, "types.", true);
        parameters.push(parameter(&camel_case(&field.name), &kind, field.is_required));
    }
    if let Some(kind) = options_type(operation, home) {
        // TypeScript lets nothing required follow something optional.
        let is_required = operation.keywords.iter().any(|field| field.is_required)
            && operation.positional.iter().all(|field| field.is_required);
        parameters.push(parameter("options", &kind, is_required));
    }
    let name = camel_case(operation.name);
    let answer = annotation(&operation.answer, "types.", false);
    let (open, close) = match home {
        Home::Module => (format!("export function {name}("), format!("): {answer} {{")),
        _ => (format!("{name}("), format!("): Promise<{answer}> {{")),
    };
    list(margin, INDENT, &open, &parameters, &close)
}

fn parameter(name: &str, kind: &str, is_required: bool) -> String {
    let mark = if is_required { "" } else { "?" };
    format!("{name}{mark}: {kind}")
}

/// The type of the last parameter: the operation's keywords, and what every method takes.
fn options_type(operation: &Operation, home: Home) -> Option<String> {
    let mut parts = Vec::new();
    if !operation.keywords.is_empty() {
        parts.push(format!("types.{}", options_name(operation)));
    }
    match home {
        Home::Module => {}
        _ if operation.is_followed() => parts.push("ProgressOptions".to_owned()),
        _ => parts.push("CallOptions".to_owned()),
    }
    if parts.is_empty() { None } else { Some(parts.join(" & ")) }
}

fn body(operation: &Operation, home: Home, margin: &str) -> String {
    let names: Vec<_> = operation.positional.iter().map(|field| camel_case(&field.name)).collect();
    let positional =
        if names.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", names.join(", ")) };
    let mut arguments = vec![format!("{:?}", operation.name), positional];
    if options_type(operation, home).is_some() {
        arguments.push("options".to_owned());
    }
    let call = if home == Home::Module { "return call(" } else { "return this.ask(" };
    list(margin, INDENT, call, &arguments, ");")
}
