//! The operations and their types, in terms that every language can express.

use poolwright_bindings::{Description, Receiver, describe};
use poolwright_client::{ConnectOptions, ErrorKind, Progress, Scope};
use poolwright_core::{Finding, snapshot::SnapshotOptions};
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
        let taken = [
            inputs.subschema_for::<SnapshotOptions>(),
            inputs.subschema_for::<ConnectOptions>(),
            inputs.subschema_for::<Scope>(),
        ];
        let given = [
            outputs.subschema_for::<Finding>(),
            outputs.subschema_for::<ErrorKind>(),
            outputs.subschema_for::<Progress>(),
        ];
        let table: Vec<_> = describe()
            .into_iter()
            .map(|entry| ((entry.request)(&mut inputs), (entry.answer)(&mut outputs), entry))
            .collect();

        let mut reader = Reader::new(inputs.definitions(), outputs.definitions());
        for (schemas, is_input) in [(taken, true), (given, false)] {
            schemas.iter().for_each(|schema| drop(reader.kind(schema.as_value(), "", is_input)));
        }
        let operations = table.into_iter().map(|(request, answer, entry)| {
            let name = prose::pascal_case(entry.name);
            let fields = reader.fields(request.as_value(), &name, true);
            operation(entry, fields, reader.kind(answer.as_value(), &name, false))
        });
        Self { operations: operations.collect(), definitions: reader.definitions }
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

fn operation(entry: Description, mut keywords: Vec<Field>, answer: Type) -> Operation {
    let mut take = |name: &&str| {
        let index = keywords.iter().position(|field| field.name == *name);
        keywords.remove(index.unwrap_or_else(|| panic!("{} has no field {name}", entry.name)))
    };
    let mut positional: Vec<_> = entry.positional.iter().map(&mut take).collect();
    let mut required: Vec<_> = entry.required.iter().map(&mut take).collect();
    for field in positional.iter_mut().chain(&mut required) {
        field.is_required = !field.kind.is_nullable();
    }
    required.extend(keywords);
    let Description { name, docs, receiver, .. } = entry;
    Operation { name, docs: prose::plain(&docs), receiver, positional, keywords: required, answer }
}
