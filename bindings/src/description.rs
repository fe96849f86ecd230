//! What the generator needs to know of an operation.

use poolwright_client::{Cluster, Control, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};

/// What an operation is a method of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// It is a plain function.
    Nothing,
    /// A snapshot.
    Snapshot {
        /// Whether a cluster offers it too.
        is_live: bool,
    },
    /// A cluster.
    Cluster {
        /// Whether it reports progress.
        is_followed: bool,
    },
}

/// One entry in the table of operations.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its name, in snake case.
    pub name: &'static str,
    /// Its documentation.
    pub docs: String,
    /// What it is a method of.
    pub receiver: Receiver,
    /// The request's fields that are given by position.
    pub positional: Vec<&'static str>,
    /// The other fields that must be given.
    pub required: Vec<&'static str>,
    /// The request's schema.
    pub request: fn(&mut SchemaGenerator) -> Schema,
    /// The answer's schema, or a reference to it.
    pub answer: fn(&mut SchemaGenerator) -> Schema,
}

/// An entry's name, arguments and lines of documentation, as they stand in the table.
type Heading = (&'static str, &'static str, &'static [&'static str]);

impl Description {
    /// The call is never made: only its types are wanted.
    pub(crate) fn new<R: JsonSchema, S, A: JsonSchema>(
        heading: Heading,
        receiver: Receiver,
        _call: impl Fn(&R, &S) -> Result<A>,
    ) -> Self {
        Self::typed::<R, A>(heading, receiver)
    }

    pub(crate) fn of_async<R: JsonSchema, A: JsonSchema>(
        heading: Heading,
        receiver: Receiver,
        _call: impl AsyncFn(&R, &Cluster, &Control) -> Result<A>,
    ) -> Self {
        Self::typed::<R, A>(heading, receiver)
    }

    fn typed<R: JsonSchema, A: JsonSchema>(heading: Heading, receiver: Receiver) -> Self {
        let (name, arguments, docs) = heading;
        let (positional, required) = arguments.split_once(';').unwrap_or((arguments, ""));
        let names = |list: &'static str| {
            list.split(['(', ',', ')']).map(str::trim).filter(|name| !name.is_empty()).collect()
        };
        Self {
            name,
            docs: docs.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n"),
            receiver,
            positional: names(positional),
            required: names(required),
            request: R::json_schema,
            answer: SchemaGenerator::subschema_for::<A>,
        }
    }
}
