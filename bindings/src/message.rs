//! Requests from JSON text, and messages to it.

use poolwright_core::{
    Error, ErrorKind, Result, codes,
    steps::{OnlyMap, json_error_cause},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// Reads a request. The error's message starts with the path of the argument at fault.
pub fn decode<T: DeserializeOwned>(request: &str) -> Result<T> {
    let mut json = serde_json::Deserializer::from_str(request);
    serde_path_to_error::deserialize(OnlyMap(&mut json)).map_err(invalid_request)
}

fn invalid_request(fault: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let cause = without_value(json_error_cause(fault.inner()));
    let error = Error::input(codes::INVALID_REQUEST, cause);
    let is_about_the_whole = fault.path().iter().next().is_none();
    if is_about_the_whole { error } else { error.about(fault.path()) }
}

/// serde quotes a value of the wrong type, and that may be a credential under the wrong name.
fn without_value(cause: String) -> String {
    let parts = cause.strip_prefix("invalid type: ").and_then(|it| it.rsplit_once(", expected "));
    let Some((found, expected)) = parts else { return cause };
    let found_type = found.split(['"', '`']).next().unwrap_or_default().trim_end();
    format!("invalid type: {found_type}, expected {expected}")
}

pub(crate) fn encode(answer: &impl Serialize) -> Result<String> {
    serde_json::to_string(answer).map_err(internal)
}

/// The message that ends an operation, given its answer as JSON.
pub fn reply(outcome: Result<String>) -> String {
    match outcome {
        Ok(answer) => format!(r#"{{"answer":{answer}}}"#),
        Err(error) => {
            let mut details = serde_json::to_value(&error).unwrap_or(Value::Null);
            details["message"] = error.to_string().into();
            json!({ "error": details }).to_string()
        }
    }
}

pub(crate) fn unknown_operation(name: &str) -> Error {
    internal(format!("there is no operation {name:?}"))
}

pub(crate) fn internal(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Incomplete, codes::INTERNAL_ERROR, cause.to_string())
        .with_help("this is a fault in poolwright; please report it")
}
