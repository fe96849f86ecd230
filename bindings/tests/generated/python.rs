//! Writes the model as Python.

use serde_json::Value;

use crate::{
    NOTICE,
    model::{Definition, Field, Model, Operation, Shape, Type},
    prose::{list, wrap},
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

pub fn files(model: &Model) -> Vec<(&'static str, String)> {
    let functions: Vec<_> = model.functions().map(|f| function(f, Home::Module)).collect();
    let functions = exports(model.functions().map(|f| f.name)) + "\n\n" + &functions.join("\n\n");
    let snapshot = class("SnapshotMethods", Home::Snapshot, model.snapshot_methods());
    let cluster = class("ClusterMethods", Home::Cluster, model.cluster_methods());
    let async_cluster = class("AsyncClusterMethods", Home::AsyncCluster, model.cluster_methods());
    let methods = |of, class| module(&format!("The operations on {of}."), &format!("\n{class}"));
    let definitions: Vec<_> = model.definitions.iter().map(definition).collect();
    let names = model.definitions.iter().map(|definition| definition.name.as_str());
    let types = format!(
        "{}\nJson: TypeAlias = \"bool | int | float | str | list[Json] | dict[str, Json] | None\"\n\
         \"\"\"Any JSON value.\"\"\"\n\n\n{}",
        exports(names.chain(["Json"])),
        definitions.join("\n\n"),
    );
    vec![
        ("python/poolwright/types.py", module("The types of arguments and answers.", &types)),
        ("python/poolwright/_functions.py", module("The plain functions.", &functions)),
        ("python/poolwright/_snapshot_methods.py", methods("a snapshot", snapshot)),
        ("python/poolwright/_cluster_methods.py", methods("a cluster", cluster)),
        ("python/poolwright/_async_methods.py", methods("a cluster, for asyncio", async_cluster)),
    ]
}

/// Puts the imports that `body` needs in front of it.
fn module(summary: &str, body: &str) -> String {
    let import = |(source, names): (&str, &[&str])| {
        let is_used = |name: &&str| {
            ["[", "(", " = ", ".", "):", " | None"]
                .iter()
                .any(|next| body.contains(&format!("{name}{next}")))
        };
        let used: Vec<_> = names.iter().copied().filter(is_used).collect();
        (!used.is_empty()).then(|| format!("from {source} import {}\n", used.join(", ")))
    };
    let standard: [(_, &[_]); 4] = [
        ("collections.abc", &["Callable", "Mapping", "Sequence"]),
        ("os", &["PathLike"]),
        ("threading", &["Event"]),
        ("typing", &["Literal", "NotRequired", "TypeAlias", "TypedDict", "cast"]),
    ];
    let mut imports: String = standard.into_iter().filter_map(import).collect();
    if body.contains("_calls.") {
        imports += "\nfrom . import _calls, types\n";
    }
    format!("# {NOTICE}\n\"\"\"{summary}\"\"\"\n\n{imports}\n{body}")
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
        Type::Text => "str".into(),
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

fn definition(Definition { name, docs, shape, is_input }: &Definition) -> String {
    let fields = match shape {
        Shape::Alias(kind) => {
            let kind = annotation(kind, "", *is_input);
            return format!("{name}: TypeAlias = {kind}\n{}", docstring(docs, ""));
        }
        Shape::Record { fields, .. } => fields,
    };
    let kind = |field: &Field| {
        let path = if field.name == "kubeconfig" { "PathLike[str] | " } else { "" };
        let kind = format!("{path}{}", annotation(&field.kind, "", *is_input));
        if field.is_required { kind } else { format!("NotRequired[{kind}]") }
    };
    if fields.iter().all(|field| is_identifier(&field.name)) {
        let member = |field: &Field| {
            format!("{INDENT}{}: {}\n{}", field.name, kind(field), docstring(&field.docs, INDENT))
        };
        let members: String = fields.iter().map(member).collect();
        return format!("class {name}(TypedDict):\n{}\n{members}", docstring(docs, INDENT));
    }
    let member = |field: &Field| {
        format!("{}{INDENT}{:?}: {},\n", wrap(&field.docs, "    # ", ""), field.name, kind(field))
    };
    let members: String = fields.iter().map(member).collect();
    format!("{name} = TypedDict({name:?}, {{\n{members}}})\n{}", docstring(docs, ""))
}

fn class<'a>(name: &str, home: Home, methods: impl Iterator<Item = &'a Operation>) -> String {
    let methods: Vec<_> = methods.map(|method| function(method, home)).collect();
    format!("class {name}(_calls.Receiver):\n{INDENT}__slots__ = ()\n\n{}", methods.join("\n"))
}

fn variable(field: &Field) -> String {
    format!("{}{}", field.name, if is_identifier(&field.name) { "" } else { "_" })
}

fn parameter(field: &Field) -> String {
    let (name, kind) = (variable(field), annotation(&field.kind, "types.", true));
    match &field.default {
        _ if field.is_required => format!("{name}: {kind}"),
        Some(value @ (Value::Bool(_) | Value::Number(_))) => {
            format!("{name}: {kind} = {}", literal(value))
        }
        _ if field.kind.is_nullable() => format!("{name}: {kind} = None"),
        _ => format!("{name}: {kind} | None = None"),
    }
}

fn function(operation: &Operation, home: Home) -> String {
    let Operation { name, positional, keywords, .. } = operation;
    let margin = if home == Home::Module { "" } else { INDENT };
    let body = format!("{margin}{INDENT}");
    let fields = || positional.iter().chain(keywords);

    let mut named: Vec<_> = keywords.iter().map(parameter).collect();
    let mut notes: Vec<_> = fields().map(|f| format!("{}: {}", variable(f), f.docs)).collect();
    let mut controls = String::new();
    if operation.is_followed() {
        named.push("on_progress: Callable[[types.Progress], object] | None = None".into());
        notes.push("on_progress: Called at each step. If it raises, the work stops.".into());
        controls += ", on_progress";
    }
    if operation.is_followed() && home == Home::Cluster {
        named.push("stop: Event | None = None".into());
        notes.push("stop: Set it, from any thread, to stop the work.".into());
        controls += ", stop";
    }
    let mut parameters = Vec::from_iter((home != Home::Module).then(|| "self".to_owned()));
    parameters.extend(positional.iter().map(parameter));
    parameters.extend((!named.is_empty()).then(|| "*".into()));
    parameters.extend(named);

    let mut docs = operation.docs.clone();
    if !notes.is_empty() {
        docs +=
            &format!("\n\nArgs:\n{}", wrap(&notes.join("\n"), &format!("{body}{INDENT}"), INDENT));
        docs = docs.replace(&format!("\n{body}"), "\n");
    }
    let answer = annotation(&operation.answer, "types.", false);
    let entries: Vec<_> = fields().map(|f| format!("{:?}: {}", f.name, variable(f))).collect();
    let (def, call) = match home {
        Home::Module => ("def", "_calls.call("),
        Home::AsyncCluster => ("async def", "await _calls.run_async(self._handle, "),
        _ => ("def", "_calls.run(self._handle, "),
    };
    [
        list(margin, INDENT, &format!("{def} {name}("), &parameters, &format!(") -> {answer}:")),
        docstring(&docs, &body),
        list(&body, INDENT, "_request: dict[str, object] = {", &entries, "}"),
        format!("{body}_answer = {call}{name:?}, _request{controls})\n"),
        format!("{body}return cast({answer:?}, _answer)\n"),
    ]
    .concat()
}
