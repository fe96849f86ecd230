//! Writes the model as TypeScript, which the Node and Wasm packages compile.

use poolwright_bindings::Receiver;

use crate::{
    NOTICE,
    model::{Definition, Field, Model, Operation, Shape, Type},
    prose::{camel_case, list, pascal_case, wrap},
};

const INDENT: &str = "  ";
/// The options of the hand-written functions, which are named as arguments are.
const OPTIONS: [&str; 2] = ["ConnectOptions", "SnapshotOptions"];

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Module,
    Snapshot,
    Cluster,
}

pub fn files(model: &Model) -> Vec<(&'static str, String)> {
    let mut types = vec![
        "/** Any JSON value. */\nexport type Json = null | boolean | number | string | Json[] | \
         { [key: string]: Json };\n"
            .to_owned(),
    ];
    types.extend(model.definitions.iter().map(definition));
    let mut seen = Vec::new();
    for operation in
        model.functions().chain(model.snapshot_methods()).chain(model.cluster_methods())
    {
        let (name, docs) = (options_name(operation), camel_case(operation.name));
        if !operation.keywords.is_empty() && !seen.contains(&name) {
            let members = members(&operation.keywords, true, camel_case);
            types.push(format!(
                "/** The options of `{docs}`. */\nexport interface {name} {{\n{members}}}\n"
            ));
            seen.push(name);
        }
    }
    let functions: Vec<_> = model.functions().map(|f| function(f, Home::Module)).collect();
    let module = |imports: &str, from: &str, body: String| {
        format!(
            "// {NOTICE}\n\n{imports}\nimport type * as types from \"{from}/types.js\";\n\n{body}"
        )
    };
    vec![
        ("bindings/typescript/types.ts", format!("// {NOTICE}\n\n{}", types.join("\n"))),
        (
            "bindings/typescript/functions.ts",
            module("import { call } from \"./engine.js\";", ".", functions.join("\n")),
        ),
        (
            "bindings/typescript/snapshot-methods.ts",
            module(
                "import { type CallOptions, Receiver } from \"./receiver.js\";",
                ".",
                class("SnapshotMethods", Home::Snapshot, model.snapshot_methods()),
            ),
        ),
        (
            "node/lib/cluster-methods.ts",
            module(
                "import { type CallOptions, type ProgressOptions, Receiver } from \
                 \"../../bindings/typescript/receiver.js\";",
                "../../bindings/typescript",
                class("ClusterMethods", Home::Cluster, model.cluster_methods()),
            ),
        ),
    ]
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

fn members(fields: &[Field], is_input: bool, rename: fn(&str) -> String) -> String {
    let member = |field: &Field| {
        let (mut name, kind) = (rename(&field.name), annotation(&field.kind, "", is_input));
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            name = format!("{name:?}");
        }
        let declaration = match (field.is_required, is_input) {
            (true, _) => format!("{name}: {kind}"),
            (false, true) => format!("{name}?: {kind} | undefined"),
            (false, false) => format!("{name}?: {kind}"),
        };
        format!("{}{INDENT}{declaration};\n", comment(&field.docs, INDENT))
    };
    fields.iter().map(member).collect()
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
            let members = members(fields, *is_input, rename);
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

fn class<'a>(name: &str, home: Home, methods: impl Iterator<Item = &'a Operation>) -> String {
    let methods: Vec<_> = methods.map(|method| function(method, home)).collect();
    format!("export class {name} extends Receiver {{\n{}}}\n", methods.join("\n"))
}

fn function(operation: &Operation, home: Home) -> String {
    let Operation { name, positional, keywords, .. } = operation;
    let margin = if home == Home::Module { "" } else { INDENT };
    let (mut docs, mut parameters) = (operation.docs.clone(), Vec::new());
    for field in positional {
        let (name, mark) = (camel_case(&field.name), if field.is_required { "" } else { "?" });
        parameters.push(format!("{name}{mark}: {}", annotation(&field.kind, "types.", true)));
        docs += &format!("\n@param {name} {}", field.docs);
    }
    let own = (!keywords.is_empty()).then(|| format!("types.{}", options_name(operation)));
    let common = match home {
        Home::Module => None,
        _ if operation.is_followed() => Some("ProgressOptions".into()),
        _ => Some("CallOptions".into()),
    };
    let options = Vec::from_iter(own.into_iter().chain(common)).join(" & ");

    let variables: Vec<_> = positional.iter().map(|field| camel_case(&field.name)).collect();
    let variables = format!("{{ {} }}", variables.join(", ")).replace("{  }", "{}");
    let mut arguments = vec![format!("{name:?}"), variables];
    if !options.is_empty() {
        // TypeScript lets nothing required follow something optional.
        let is_required = keywords.iter().any(|field| field.is_required)
            && positional.iter().all(|field| field.is_required);
        parameters.push(format!("options{}: {options}", if is_required { "" } else { "?" }));
        arguments.push("options".into());
    }
    let answer = annotation(&operation.answer, "types.", false);
    let (export, answer, call) = match home {
        Home::Module => ("export function ", answer, "return call("),
        _ => ("", format!("Promise<{answer}>"), "return this.ask("),
    };
    let open = format!("{export}{}(", camel_case(name));
    [
        comment(&docs, margin),
        list(margin, INDENT, &open, &parameters, &format!("): {answer} {{")),
        list(&format!("{margin}{INDENT}"), INDENT, call, &arguments, ");"),
        format!("{margin}}}\n"),
    ]
    .concat()
}
