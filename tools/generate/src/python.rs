//! Writes the model as Python.

use serde_json::Value;

use crate::{
    File, NOTICE,
    model::{Definition, Field, Model, Operation, Shape, Type},
    prose::{self, list, wrap},
};

const INDENT: &str = "    ";
const KEYWORDS: &str = "and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while \
    with yield";

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Module,
    Snapshot,
    Cluster,
    AsyncCluster,
}

/// The names from the standard library that generated code may use, by module.
const STANDARD_NAMES: [(&str, &[&str]); 5] = [
    ("collections.abc", &["Awaitable", "Callable", "Mapping", "Sequence"]),
    ("datetime", &["timedelta"]),
    ("os", &["PathLike"]),
    ("threading", &["Event"]),
    ("typing", &["Literal", "NotRequired", "Protocol", "TypeAlias", "TypedDict", "cast"]),
];

const FIXED_TYPES: &str = r#"Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
"""Any JSON value."""


class KubernetesModel(Protocol):
    """An object of the official Kubernetes client, such as a `V1Node`."""

    def to_dict(self) -> Mapping[str, object]: ...
"#;

pub fn files(model: &Model) -> Vec<File> {
    let snapshot = class("SnapshotMethods", Home::Snapshot, model.snapshot_methods());
    let cluster = class("ClusterMethods", Home::Cluster, model.cluster_methods());
    let async_cluster = class("AsyncClusterMethods", Home::AsyncCluster, model.cluster_methods());
    vec![
        module("python/poolwright/types.py", "The types of arguments and answers.", &types(model)),
        module("python/poolwright/_functions.py", "The plain functions.", &functions(model)),
        module(
            "python/poolwright/_snapshot_methods.py",
            "The operations on a snapshot.",
            &snapshot,
        ),
        module("python/poolwright/_cluster_methods.py", "The operations on a cluster.", &cluster),
        module(
            "python/poolwright/_async_methods.py",
            "The operations on a cluster, for asyncio.",
            &async_cluster,
        ),
    ]
}

fn types(model: &Model) -> String {
    let definitions: Vec<_> = model.definitions.iter().map(definition).collect();
    let names = model.definitions.iter().map(|definition| definition.name.as_str());
    let exports = exports(names.chain(["Json", "KubernetesModel"]));
    format!("{exports}\n{FIXED_TYPES}\n\n{}", definitions.join("\n\n"))
}

fn functions(model: &Model) -> String {
    let names = model.functions().map(|operation| operation.name);
    let functions: Vec<_> = model.functions().map(|it| function(it, Home::Module)).collect();
    format!("{}\n\n{}", exports(names), functions.join("\n\n"))
}

fn module(path: &'static str, summary: &str, body: &str) -> File {
    File { path, text: format!("# {NOTICE}\n\"\"\"{summary}\"\"\"\n\n{}\n{body}", imports(body)) }
}

/// The imports that `body` needs.
fn imports(body: &str) -> String {
    let mut imports = String::new();
    for (module, names) in STANDARD_NAMES {
        let used: Vec<_> = names.iter().copied().filter(|name| is_used(name, body)).collect();
        if !used.is_empty() {
            imports += &format!("from {module} import {}\n", used.join(", "));
        }
    }
    if body.contains("_calls.") {
        imports += "\nfrom . import _calls, types\n";
    }
    imports
}

/// What follows a name tells a use of it in code from a mention in a docstring.
fn is_used(name: &str, body: &str) -> bool {
    let continuations = ["[", "(", " = ", ".", "):", " | None"];
    continuations.iter().any(|next| body.contains(&format!("{name}{next}")))
}

fn exports<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.map(|name| format!("{name:?}")).collect();
    names.sort();
    list("", INDENT, "__all__ = [", &names, "]")
}

/// `module` is the prefix that reaches `types.py`.
fn annotation(kind: &Type, module: &str, is_input: bool) -> String {
    let inner = |kind| annotation(kind, module, is_input);
    let (sequence, mapping) = if is_input { ("Sequence", "Mapping") } else { ("list", "dict") };
    match kind {
        Type::Null => "None".into(),
        Type::Boolean => "bool".into(),
        Type::Integer => "int".into(),
        Type::Float => "float".into(),
        Type::Text | Type::Code => "str".into(),
        Type::Timeout => "str | float | timedelta".into(),
        Type::Open if is_input => "object".into(),
        Type::Open => format!("{module}Json"),
        Type::Constant(value) => format!("Literal[{}]", literal(value)),
        Type::Named(name) => format!("{module}{name}"),
        Type::List(item) => format!("{sequence}[{}]", inner(item)),
        Type::Tuple(items) => {
            let mut items: Vec<_> = items.iter().map(inner).collect();
            items.dedup();
            format!("{sequence}[{}]", items.join(" | "))
        }
        Type::Map(value) => format!("{mapping}[str, {}]", inner(value)),
        Type::Union(options) => {
            options.iter().map(inner).collect::<Vec<_>>().join(" | ").replace("] | Literal[", ", ")
        }
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => other.to_string(),
    }
}

fn docstring(text: &str, margin: &str) -> String {
    let text = wrap(&text.replace('\\', "\\\\"), margin, "");
    match (text.trim(), text.lines().count()) {
        ("", _) => String::new(),
        (line, 1) if !line.ends_with('"') => format!("{margin}\"\"\"{line}\"\"\"\n"),
        (lines, _) => format!("{margin}\"\"\"{lines}\n{margin}\"\"\"\n"),
    }
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && KEYWORDS.split(' ').all(|keyword| keyword != name)
}

fn definition(definition: &Definition) -> String {
    match &definition.shape {
        Shape::Alias(kind) => {
            let kind = annotation(kind, "", definition.is_input);
            let docs = docstring(&definition.docs, "");
            format!("{}: TypeAlias = {kind}\n{docs}", definition.name)
        }
        Shape::Record { fields, .. } if fields.iter().all(|field| is_identifier(&field.name)) => {
            typed_dict_class(definition, fields)
        }
        Shape::Record { fields, .. } => typed_dict_call(definition, fields),
    }
}

fn typed_dict_class(
    Definition { name, docs, is_input, .. }: &Definition,
    fields: &[Field],
) -> String {
    let mut text = format!("class {name}(TypedDict):\n{}\n", docstring(docs, INDENT));
    for field in fields {
        text += &format!("{INDENT}{}: {}\n", field.name, field_annotation(name, field, *is_input));
        let (_, more_docs) = other_forms(name, &field.name);
        text += &docstring(&format!("{}{more_docs}", field.docs), INDENT);
    }
    text
}

/// The form of `TypedDict` that allows keys which are not identifiers.
fn typed_dict_call(
    Definition { name, docs, is_input, .. }: &Definition,
    fields: &[Field],
) -> String {
    let mut members = String::new();
    for field in fields {
        members += &wrap(&field.docs, "    # ", "");
        members +=
            &format!("{INDENT}{:?}: {},\n", field.name, field_annotation(name, field, *is_input));
    }
    format!("{name} = TypedDict({name:?}, {{\n{members}}})\n{}", docstring(docs, ""))
}

/// What the hand-written code takes for an option besides its own type, and a sentence on that.
fn other_forms(record: &str, option: &str) -> (&'static str, &'static str) {
    match (record, option) {
        ("ConnectOptions", "kubeconfig") => {
            ("PathLike[str] | Mapping[str, object] | bytes | ", prose::KUBECONFIG_FORMS)
        }
        ("ConnectOptions", "certificate_authority") => ("PathLike[str] | bytes | ", ""),
        ("ConnectOptions", "token") => {
            ("Callable[[], str | Awaitable[str]] | ", prose::TOKEN_FORMS)
        }
        ("PrometheusOptions", "certificate_authority") => ("PathLike[str] | ", ""),
        _ => ("", ""),
    }
}

fn field_annotation(record: &str, field: &Field, is_input: bool) -> String {
    let (more, _) = other_forms(record, &field.name);
    let kind = format!("{more}{}", annotation(&field.kind, "", is_input));
    if field.is_required { kind } else { format!("NotRequired[{kind}]") }
}

fn class<'a>(name: &str, home: Home, methods: impl Iterator<Item = &'a Operation>) -> String {
    let methods: Vec<_> = methods.map(|method| function(method, home)).collect();
    format!("\nclass {name}(_calls.Receiver):\n{INDENT}__slots__ = ()\n\n{}", methods.join("\n"))
}

fn variable(field: &Field) -> String {
    format!("{}{}", field.name, if is_identifier(&field.name) { "" } else { "_" })
}

fn parameter(field: &Field) -> String {
    let (name, kind) = (variable(field), annotation(&field.kind, "types.", true));
    match &field.default {
        // The official client has objects of its own for these, and `None` for an empty list.
        _ if field.is_required && matches!(name.as_str(), "taints" | "conditions") => {
            format!(
                "{name}: {kind} | Sequence[types.KubernetesModel | Mapping[str, object]] | None"
            )
        }
        _ if field.is_required => format!("{name}: {kind}"),
        Some(value @ (Value::Bool(_) | Value::Number(_))) => {
            format!("{name}: {kind} = {}", literal(value))
        }
        _ if field.kind.is_nullable() => format!("{name}: {kind} = None"),
        _ => format!("{name}: {kind} | None = None"),
    }
}

/// A keyword that steers a long operation, and is no part of its request.
struct Control {
    name: &'static str,
    annotation: &'static str,
    docs: &'static str,
}

const ON_PROGRESS: Control = Control {
    name: "on_progress",
    annotation: "Callable[[types.Progress], object]",
    docs: "Called at each step. If it raises, the work stops.",
};
const STOP: Control = Control {
    name: "stop",
    annotation: "Event",
    docs: "Set it, from any thread, to stop the work.",
};

fn controls(operation: &Operation, home: Home) -> &'static [Control] {
    match home {
        _ if !operation.is_followed() => &[],
        Home::Cluster => &[ON_PROGRESS, STOP],
        // Asynchronous work is stopped by cancelling its task.
        _ => &[ON_PROGRESS],
    }
}

fn function(operation: &Operation, home: Home) -> String {
    let margin = if home == Home::Module { "" } else { INDENT };
    let body_margin = format!("{margin}{INDENT}");
    let docs = function_docs(operation, home, &body_margin);
    [
        signature(operation, home, margin),
        docstring(&docs, &body_margin),
        body(operation, home, &body_margin),
    ]
    .concat()
}

fn signature(operation: &Operation, home: Home, margin: &str) -> String {
    let mut keywords: Vec<_> = operation.keywords.iter().map(parameter).collect();
    for control in controls(operation, home) {
        keywords.push(format!("{}: {} | None = None", control.name, control.annotation));
    }
    let mut parameters = Vec::new();
    if home != Home::Module {
        parameters.push("self".to_owned());
    }
    parameters.extend(operation.positional.iter().map(parameter));
    if !keywords.is_empty() {
        parameters.push("*".to_owned());
        parameters.extend(keywords);
    }
    let def = if home == Home::AsyncCluster { "async def" } else { "def" };
    let open = format!("{def} {}(", operation.name);
    let close = format!(") -> {}:", annotation(&operation.answer, "types.", false));
    list(margin, INDENT, &open, &parameters, &close)
}

fn function_docs(operation: &Operation, home: Home, margin: &str) -> String {
    let mut arguments = Vec::new();
    for field in operation.fields() {
        arguments.push(format!("{}: {}", variable(field), field.docs));
    }
    for control in controls(operation, home) {
        arguments.push(format!("{}: {}", control.name, control.docs));
    }
    if arguments.is_empty() {
        return operation.docs.clone();
    }
    // The lines are wrapped at their final width. `docstring` then puts the margin back.
    let arguments = wrap(&arguments.join("\n"), &format!("{margin}{INDENT}"), INDENT);
    let docs = format!("{}\n\nArgs:\n{arguments}", operation.docs);
    docs.replace(&format!("\n{margin}"), "\n")
}

fn body(operation: &Operation, home: Home, margin: &str) -> String {
    let entry = |field: &Field| format!("{:?}: {}", field.name, variable(field));
    let entries: Vec<_> = operation.fields().map(entry).collect();
    let call = match home {
        Home::Module => "_calls.call(",
        Home::AsyncCluster => "await _calls.run_async(self, ",
        Home::Snapshot | Home::Cluster => "_calls.run(self, ",
    };
    let mut arguments = format!("{:?}, _request", operation.name);
    for control in controls(operation, home) {
        arguments += &format!(", {}", control.name);
    }
    let answer = annotation(&operation.answer, "types.", false);
    [
        list(margin, INDENT, "_request: dict[str, object] = {", &entries, "}"),
        format!("{margin}_answer = {call}{arguments})\n"),
        format!("{margin}return cast({answer:?}, _answer)\n"),
    ]
    .concat()
}
