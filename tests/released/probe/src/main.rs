//! Gives the listers of `tests/released` what only Rust code can reach.

use std::{error::Error, fs, io, path::PathBuf};

use clap::Parser;
use poolwright_bindings::{Receiver, describe};
use poolwright_client::Progress;
use poolwright_core::controllers::{ParseConfigRequest, parse_controllers_config};
use poolwright_harness::ControlPlane;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

#[derive(Parser)]
enum Command {
    /// Print the JSON schemas of every operation's request and answer
    Schemas,
    /// Print a configuration of the controllers as it is understood
    Config { file: PathBuf },
    /// Print the kubeconfig of an API server that has no controllers, and run it until stdin ends
    ApiServer,
}

fn main() -> Result<(), Box<dyn Error>> {
    match Command::parse() {
        Command::Schemas => println!("{}", schemas()),
        Command::Config { file } => {
            let mut request = ParseConfigRequest::default();
            request.text = fs::read_to_string(file)?;
            println!("{}", json!(parse_controllers_config(&request)?));
        }
        Command::ApiServer => {
            let plane = ControlPlane::start_bare();
            println!("{}", plane.kubeconfig().display());
            io::copy(&mut io::stdin(), &mut io::sink())?;
        }
    }
    Ok(())
}

/// The schemas of requests and those of answers, each by its operation's or its type's name.
fn schemas() -> Value {
    let mut inputs = SchemaSettings::default().for_deserialize().into_generator();
    let mut outputs = SchemaSettings::default().for_serialize().into_generator();
    let mut requests = Map::new();
    let mut answers = Map::new();
    for operation in describe() {
        let name = match operation.receiver {
            Receiver::Nothing => operation.name.to_owned(),
            Receiver::Snapshot { .. } => format!("snapshot.{}", operation.name),
            Receiver::Cluster { .. } => format!("cluster.{}", operation.name),
        };
        requests.insert(name.clone(), (operation.request)(&mut inputs).into());
        answers.insert(name, (operation.answer)(&mut outputs).into());
    }
    outputs.subschema_for::<Progress>();
    requests.extend(inputs.definitions().clone());
    answers.extend(outputs.definitions().clone());
    json!({ "request": requests, "answer": answers })
}
