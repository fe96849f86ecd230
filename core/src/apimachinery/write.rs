//! Changes to an object, as values that the client sends.

use serde_json::Value;

/// One write to one object. Each fails if the object has changed since it was read.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// The whole of a new object.
    Create(Value),
    /// A JSON merge patch.
    Patch(Value),
    /// A strategic merge patch.
    StrategicPatch(Value),
    /// Deletes the object, if it is still at this resource version.
    Delete(String),
}
