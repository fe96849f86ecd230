//! Runs of the command line that are written as data, in `tests/codes` and `tests/output`.
//!
//! `tests/codes/README.md` describes the fields.

mod expectation;
mod mocks;
mod objects;

use std::{collections::BTreeMap, fs, path::Path};

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::expectation::Expectation;
use self::{
    mocks::{CatalogReply, ProxyRule},
    objects::Object,
};
use crate::{ControlPlane, Finished, Program, catalog, repository, snapshot, wait_until};

/// Some command lines, and all that they need.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// One command on each line. Only kubectl's begin with the program's name.
    pub run: String,
    pub expect: Option<Expectation>,
    #[serde(default = "two_nodes")]
    nodes: Vec<String>,
    #[serde(default)]
    objects: Vec<Object>,
    #[serde(default)]
    complete: Vec<String>,
    #[serde(default)]
    stdin: String,
    repeat_stdin: Option<usize>,
    #[serde(default)]
    files: BTreeMap<String, FileContent>,
    #[serde(default)]
    proxy: Vec<ProxyRule>,
    #[serde(default)]
    catalog: Vec<CatalogReply>,
    stop_at: Option<String>,
    first_lines: Option<usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum FileContent {
    Text(String),
    Bytes(Vec<u8>),
}

fn two_nodes() -> Vec<String> {
    vec!["old-0".into(), "new-0".into()]
}

/// One command of a case, after it has run.
pub struct Outcome {
    pub line: String,
    pub finished: Finished,
}

/// Reads a file of the repository that maps names to cases.
pub fn load(path: &str) -> BTreeMap<String, Case> {
    let text = fs::read_to_string(repository().join(path)).unwrap();
    // Reading it as a plain value refuses a name that is there twice.
    serde_yaml::from_str::<serde_yaml::Value>(&text).unwrap_or_else(|e| panic!("{path}: {e}"));
    serde_yaml::from_str(&text).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The text of a snapshot of these commands.
pub fn transcript(outcomes: &[Outcome]) -> String {
    let describe =
        |it: &Outcome| snapshot::transcript(&format!("poolwright {}", it.line), &it.finished);
    outcomes.iter().map(describe).collect()
}

impl Case {
    /// Runs the case with no cluster. Its objects are in the file `cluster.json`.
    pub fn run_on_files(&self, binary: &str) -> Vec<Outcome> {
        assert!(self.proxy.is_empty(), "a proxy needs a cluster");
        let folder = self.write_files();
        fs::write(folder.path().join("cluster.json"), self.dump().to_string()).unwrap();
        let (endpoint, _server) =
            catalog::serve(self.catalog.iter().map(CatalogReply::reply).collect());
        let run = |line: &str| {
            let program = self.program(binary, &line.replace("$CATALOG", &endpoint), folder.path());
            self.finish(line, program)
        };
        self.run.lines().map(run).collect()
    }

    /// Runs the case on an empty control plane, and leaves that empty again.
    pub fn run_on_cluster(&self, binary: &str, plane: &ControlPlane) -> Vec<Outcome> {
        let folder = self.write_files();
        self.create_objects(plane);
        let rules = self.proxy.clone();
        let proxy = plane.proxy(move |request| mocks::action(&rules, request));
        let address = proxy.url.trim_start_matches("http://");
        let mut outcomes = Vec::new();
        for line in self.run.lines() {
            if let Some(arguments) = line.strip_prefix("kubectl ") {
                let mut kubectl = plane.kubectl("");
                kubectl.0.args(words(arguments));
                kubectl.exits(0);
                continue;
            }
            let program = self.program(binary, &line.replace("$PROXY", address), folder.path());
            outcomes.push(self.finish(line, program.on(&proxy.kubeconfig)));
        }
        plane.wipe();
        outcomes
    }

    fn write_files(&self) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let example = repository().join("docs/examples/cluster.json");
        fs::copy(example, folder.path().join("example.json")).unwrap();
        for (name, content) in &self.files {
            let bytes = match content {
                FileContent::Text(text) => text.as_bytes(),
                FileContent::Bytes(bytes) => bytes,
            };
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        folder
    }

    fn dump(&self) -> Value {
        let items = objects::expand(&self.nodes, &self.objects);
        let header = json!({ "format": 1, "complete": self.complete });
        json!({ "apiVersion": "v1", "kind": "List", "poolwright": header, "items": items })
    }

    /// The workloads start while there is only the first node, so that their place is certain.
    fn create_objects(&self, plane: &ControlPlane) {
        let all = objects::expand(&self.nodes, &self.objects);
        let (nodes, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|object| object["kind"] == "Node");
        let mut nodes = nodes.into_iter();
        plane.create_all(nodes.next());
        plane.create_all(others);
        plane.settle();
        plane.create_all(nodes);
    }

    fn program(&self, binary: &str, line: &str, folder: &Path) -> Program {
        let stdin = self.stdin.repeat(self.repeat_stdin.unwrap_or(1));
        let mut program = Program::new(binary).env("COLUMNS", "100").stdin(stdin);
        program.0.args(words(line)).current_dir(folder);
        program
    }

    fn finish(&self, line: &str, program: Program) -> Outcome {
        let mut running = program.start();
        if let Some(text) = &self.stop_at {
            wait_until(&format!("it logs {text:?} or ends"), || {
                running.stderr().contains(text) || !running.is_running()
            });
            if running.is_running() {
                running.signal("TERM");
            }
        }
        let mut finished = running.wait();
        if let Some(count) = self.first_lines {
            finished.stdout = finished.stdout.split_inclusive('\n').take(count).collect();
        }
        Outcome { line: line.into(), finished }
    }
}

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| panic!("a quote is left open in: {line}"))
}

/// Runs each case in a file of `tests/codes`, and checks that it gives the code that it is named by.
/// Returns the words that came with each code.
#[track_caller]
pub fn check_codes(file: &str, run: impl Fn(&Case) -> Vec<Outcome>) -> String {
    let mut words = String::new();
    let mut failures = String::new();
    for (code, case) in load(&format!("tests/codes/{file}.yaml")) {
        let expectation = case.expect.as_ref().unwrap_or_else(|| panic!("{code} expects nothing"));
        match expectation.check(&code, &run(&case)) {
            Ok(found) => words += &format!("# {code}\n{found}\n"),
            Err(reason) => failures += &format!("\n=== {code}: {reason}"),
        }
    }
    assert!(failures.is_empty(), "in tests/codes/{file}.yaml:{failures}");
    words
}
