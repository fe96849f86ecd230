//! Reads the JSON schemas that schemars derives into the model.

use serde_json::{Map, Value};

use crate::{
    model::{Definition, Field, Shape, Type},
    prose,
};

pub struct Reader<'a> {
    inputs: &'a Map<String, Value>,
    outputs: &'a Map<String, Value>,
    pub definitions: Vec<Definition>,
}

impl<'a> Reader<'a> {
    pub fn new(inputs: &'a Map<String, Value>, outputs: &'a Map<String, Value>) -> Self {
        Self { inputs, outputs, definitions: Vec::new() }
    }

    /// `name` is what to call the type if it is a record that has no name of its own.
    pub fn kind(&mut self, schema: &Value, name: &str, is_input: bool) -> Type {
        if schema.get("properties").is_some() {
            return self.define(schema, name, is_input);
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return self.reference(reference.trim_start_matches("#/$defs/"), is_input);
        }
        if let Some(value) = schema.get("const") {
            return Type::Constant(value.clone());
        }
        if let Some(values) = schema["enum"].as_array() {
            return union(values.iter().cloned().map(Type::Constant));
        }
        if let Some(options) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            let kind = |option| self.kind(option, &format!("{name}{}", tag(option)), is_input);
            return union(options.iter().map(kind));
        }
        if schema["format"] == "timeout" {
            return union([Type::Timeout, Type::Null]);
        }
        assert!(schema.get("allOf").is_none(), "{name}: cannot translate {schema}");
        match &schema["type"] {
            Value::Array(json_types) => {
                union(json_types.iter().map(|it| self.of_json_type(it, schema, name, is_input)))
            }
            json_type => self.of_json_type(json_type, schema, name, is_input),
        }
    }

    /// Reads `schema` as one of the JSON types that it allows.
    fn of_json_type(
        &mut self,
        json_type: &Value,
        schema: &Value,
        name: &str,
        is_input: bool,
    ) -> Type {
        match json_type.as_str() {
            Some("null") => Type::Null,
            Some("boolean") => Type::Boolean,
            Some("integer") => Type::Integer,
            Some("number") => Type::Float,
            Some("string") => Type::Text,
            Some("array") => match schema["prefixItems"].as_array() {
                Some(items) => {
                    Type::Tuple(items.iter().map(|item| self.kind(item, name, is_input)).collect())
                }
                None => Type::List(self.kind(&schema["items"], name, is_input).into()),
            },
            Some("object") => Type::Map(self.kind(map_values(schema), name, is_input).into()),
            _ => Type::Open,
        }
    }

    pub fn fields(&mut self, schema: &Value, owner: &str, is_input: bool) -> Vec<Field> {
        let is_plain = ["oneOf", "anyOf", "allOf", "$ref"].iter().all(|key| schema[key].is_null());
        assert!(is_plain, "{owner}: cannot translate a flattened enum: {schema}");
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let rank = |name: &str| required.iter().position(|known| known == name);
        let mut fields = Vec::new();
        for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
            let kind = self.kind(schema, &format!("{owner}{}", prose::pascal_case(name)), is_input);
            let unit = if schema["format"] == "timeout" { " A number is seconds." } else { "" };
            fields.push(Field {
                name: name.clone(),
                docs: docs(schema) + unit,
                kind: if name == "code" && kind == Type::Text { Type::Code } else { kind },
                is_required: rank(name).is_some(),
                default: schema.get("default").cloned(),
            });
        }
        // Only the list of required fields keeps the order of the Rust source.
        fields.sort_by_key(|field| rank(&field.name).unwrap_or(usize::MAX));
        fields
    }

    /// A record that goes both ways gets two definitions, since callers may leave fields out.
    fn reference(&mut self, name: &str, is_input: bool) -> Type {
        let (input, output) = (self.inputs.get(name), self.outputs.get(name));
        match (input.filter(|_| is_input), output) {
            (Some(input), Some(output)) if input.get("properties").is_some() => {
                let full = self.define(output, name, false);
                union([self.define(input, &format!("{name}Input"), true), full])
            }
            (_, Some(output)) => self.define(output, name, false),
            (input, None) => self.define(input.expect("a reference has a definition"), name, true),
        }
    }

    fn define(&mut self, schema: &Value, name: &str, is_input: bool) -> Type {
        assert!(!name.ends_with(char::is_numeric), "two Rust types share the name of {name}");
        if self.definitions.iter().all(|known| known.name != name) {
            let shape = match schema.get("properties") {
                Some(_) => Shape::Record {
                    fields: self.fields(schema, name, is_input),
                    is_open: schema.get("additionalProperties").is_some_and(|more| more != false),
                },
                None => Shape::Alias(self.kind(schema, name, is_input)),
            };
            let docs = docs(schema) + &choices(schema);
            self.definitions.push(Definition { name: name.into(), docs, shape, is_input });
        }
        Type::Named(name.into())
    }
}

fn union(options: impl IntoIterator<Item = Type>) -> Type {
    let mut flat = Vec::new();
    for option in options {
        match option {
            Type::Union(nested) => flat.extend(nested),
            Type::Constant(Value::Null) => flat.push(Type::Null),
            single => flat.push(single),
        }
    }
    if flat.len() == 1 { flat.remove(0) } else { Type::Union(flat) }
}

/// The schema of a map's values. A map whose keys are numbers has a pattern for them.
fn map_values(schema: &Value) -> &Value {
    let patterns = schema["patternProperties"].as_object();
    let patterned = patterns.and_then(|patterns| patterns.values().next());
    patterned.unwrap_or(&schema["additionalProperties"])
}

/// What tells one variant of an enum from the others: a constant, or else its first field's name.
fn tag(variant: &Value) -> String {
    let Some(fields) = variant["properties"].as_object() else { return String::new() };
    let constant = fields.values().find_map(|field| field["const"].as_str());
    let first_name = fields.keys().next().map(String::as_str);
    prose::pascal_case(constant.or(first_name).unwrap_or_default())
}

fn docs(schema: &Value) -> String {
    prose::plain(schema["description"].as_str().unwrap_or_default())
}

/// The documentation of an enum's values, as a list.
fn choices(schema: &Value) -> String {
    let mut list = String::new();
    for variant in schema["oneOf"].as_array().into_iter().flatten() {
        if let Some(value) = variant["const"].as_str() {
            list += &format!("\n- `{value}`: {}", docs(variant));
        }
    }
    if list.is_empty() { list } else { format!("\n{list}") }
}
