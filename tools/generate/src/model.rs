//! The operations and their types, in terms that every language can express.

use poolwright_bindings::{Description, Receiver, describe};
use poolwright_client::{ConnectOptions, ErrorKind, Progress, PrometheusOptions, Scope};
use poolwright_core::{Finding, OperationState, snapshot::SnapshotOptions};
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::{prose, schema::Reader};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Float,
    Text,
    /// A duration as text, or a number of seconds.
    Timeout,
    /// The name of a finding or an error.
    Code,
    /// Any JSON value.
    Open,
    Constant(Value),
    Named(String),
    List(Box<Type>),
    Tuple(Vec<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
}

impl Type {
    pub fn is_nullable(&self) -> bool {
        matches!(self, Self::Union(options) if options.contains(&Self::Null))
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub docs: String,
    pub kind: Type,
    pub is_required: bool,
    pub default: Option<Value>,
}

#[derive(Debug)]
pub enum Shape {
    /// An open record has other keys too.
    Record {
        fields: Vec<Field>,
        is_open: bool,
    },
    Alias(Type),
}

#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub docs: String,
    pub shape: Shape,
    /// Whether callers write it, rather than read it.
    pub is_input: bool,
}

pub struct Operation {
    pub name: &'static str,
    pub docs: String,
    pub receiver: Receiver,
    pub positional: Vec<Field>,
    pub keywords: Vec<Field>,
    pub answer: Type,
}

impl Operation {
    /// Sorts the request's `fields` into positional arguments and keywords, the required first.
    fn new(entry: &Description, mut fields: Vec<Field>, answer: Type) -> Self {
        let positional = take_required(&mut fields, &entry.positional, entry.name);
        let mut keywords = take_required(&mut fields, &entry.required, entry.name);
        keywords.append(&mut fields);
        let docs = prose::plain(&entry.docs);
        Self { name: entry.name, docs, receiver: entry.receiver, positional, keywords, answer }
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.positional.iter().chain(&self.keywords)
    }

    pub fn is_followed(&self) -> bool {
        self.receiver == Receiver::Cluster { is_followed: true }
    }
}

pub struct Model {
    /// Each comes after those that it mentions.
    pub definitions: Vec<Definition>,
    operations: Vec<Operation>,
}

impl Model {
    pub fn of_table() -> Self {
        let mut inputs = SchemaSettings::default().for_deserialize().into_generator();
        let mut outputs = SchemaSettings::default().for_serialize().into_generator();
        // The hand-written parts of the packages use these.
        let extra_inputs = [
            inputs.subschema_for::<SnapshotOptions>(),
            inputs.subschema_for::<ConnectOptions>(),
            inputs.subschema_for::<PrometheusOptions>(),
            inputs.subschema_for::<Scope>(),
        ];
        let extra_outputs = [
            outputs.subschema_for::<Finding>(),
            outputs.subschema_for::<ErrorKind>(),
            outputs.subschema_for::<Progress>(),
            outputs.subschema_for::<OperationState>(),
        ];
        // The reader needs every definition, so all the schemas are derived before any is read.
        let mut table = Vec::new();
        for entry in describe() {
            let request = (entry.request)(&mut inputs);
            let answer = (entry.answer)(&mut outputs);
            table.push((entry, request, answer));
        }

        let mut reader = Reader::new(inputs.definitions(), outputs.definitions());
        for schema in extra_inputs {
            reader.kind(schema.as_value(), "", true);
        }
        for schema in extra_outputs {
            reader.kind(schema.as_value(), "", false);
        }
        let mut operations = Vec::new();
        for (entry, request, answer) in table {
            let name = prose::pascal_case(entry.name);
            let fields = reader.fields(request.as_value(), &name, true);
            let answer = reader.kind(answer.as_value(), &name, false);
            operations.push(Operation::new(&entry, fields, answer));
        }
        Self { operations, definitions: reader.definitions }
    }

    pub fn functions(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| operation.receiver == Receiver::Nothing)
    }

    pub fn snapshot_methods(&self) -> impl Iterator<Item = &Operation> {
        let all = self.operations.iter();
        all.filter(|operation| matches!(operation.receiver, Receiver::Snapshot { .. }))
    }

    pub fn cluster_methods(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| {
            matches!(
                operation.receiver,
                Receiver::Snapshot { is_live: true } | Receiver::Cluster { .. }
            )
        })
    }
}

/// Removes the fields with these names. A caller must give each of them, unless it may be null.
fn take_required(fields: &mut Vec<Field>, names: &[&str], operation: &str) -> Vec<Field> {
    let mut taken = Vec::new();
    for name in names {
        let Some(index) = fields.iter().position(|field| field.name == *name) else {
            panic!("{operation} has no field {name}");
        };
        let mut field = fields.remove(index);
        field.is_required = !field.kind.is_nullable();
        taken.push(field);
    }
    taken
}
