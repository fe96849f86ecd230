//! Requests from JSON text, and messages to it.

use poolwright_core::{
    Error, ErrorKind, Result, codes,
    steps::{Form, Mention, OnlyMap, Spelling, Spelt, json_error_cause},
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
    let error = |cause| Error::input(codes::INVALID_REQUEST, cause);
    match (fault.path().iter().count(), expected_fields(&cause)) {
        (0, _) => error(&*cause),
        (1, Some(fields)) => error("unknown field").with_help(fields).about(fault.path()),
        _ => error(&*cause).about(fault.path()),
    }
}

/// The fields that serde lists after an unknown one, as options, so that each language spells them.
fn expected_fields(cause: &str) -> Option<String> {
    let (_, listed) = cause.strip_prefix("unknown field ")?.rsplit_once(", expected ")?;
    let option = |field: &str| {
        Mention { field: field.into(), flag: String::new(), form: Form::Value }.to_string()
    };
    let options: Vec<_> = listed.split('`').skip(1).step_by(2).map(option).collect();
    Some(format!("expected one of {}", options.join(", ")))
}

/// serde quotes a value of the wrong type, and that may be a credential under the wrong name.
fn without_value(cause: String) -> String {
    let parts = cause.strip_prefix("invalid type: ").and_then(|it| it.rsplit_once(", expected "));
    let Some((found, expected)) = parts else { return cause };
    let found_type = found.split(['"', '`']).next().unwrap_or_default().trim_end();
    format!("invalid type: {found_type}, expected {expected}")
}

pub(crate) fn encode(answer: &impl Serialize, spelling: Spelling) -> Result<String> {
    serde_json::to_string(&Spelt(answer, spelling)).map_err(internal)
}

/// The message that ends an operation, given its answer as JSON.
pub fn reply(outcome: Result<String>, spelling: Spelling) -> String {
    match outcome {
        Ok(answer) => format!(r#"{{"answer":{answer}}}"#),
        Err(error) => {
            let mut details = serde_json::to_value(Spelt(&error, spelling)).unwrap_or(Value::Null);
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
