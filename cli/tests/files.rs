//! The command line on files, with no cluster.
#![allow(clippy::unwrap_used)]

use std::{fs, process::Stdio};

use poolwright_harness::{Program, fixtures::*, poolwright};
use serde_json::json;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples/cluster.json");

fn on_example(line: &str) -> Program {
    poolwright!(line).arg("-f").arg(EXAMPLE)
}

#[test]
fn the_json_has_the_fields_that_scripts_rely_on() {
    for (line, pointers) in [
        ("priorities show", "/priorities/50/0"),
        ("priorities lint", "/findings"),
        ("priorities rank", "/groups/0/id /groups/0/priority /winners/0"),
        ("migrate default-pool --to spot-pool", "/findings /moves/0/pod /moves/0/from /moves/0/to"),
        ("blockers", "/nodes/0/name /nodes/0/removable /nodes/0/reasons"),
        ("cost", "/total_hourly /pools/0/name /pools/0/hourly /unpriced"),
        ("cost autopilot", "/total_hourly /pods/0/pod /pods/0/class /pods/0/hourly"),
        ("resize estimate --nodes 3 --cpu 1", "/acceptable/lower/cpu /recommended/upper/cpu"),
    ] {
        let answer = on_example(line).line("-o json").exits(0).json();
        pointers.split(' ').for_each(|it| assert!(answer.pointer(it).is_some(), "{line}: {it}"));
    }
}

#[test]
fn the_exit_status_tells_findings_from_bad_input() {
    on_example("migrate spot-pool --to default-pool").exits(3).stdout_has("emptydir-data");
    on_example("migrate default-pol --to spot-pool")
        .exits(2)
        .stderr_has("did you mean default-pool?");
    on_example("migrate default-pool --to spot-pool --timeout soon").exits(2).stderr_has("timeout");
    on_example("undo").exits(2).stderr_has("needs-cluster");
    poolwright!("pools -f missing.json").exits(2).stderr_has("missing.json");
    poolwright!("pools").exits(2).stderr_has("no kubeconfig");
    let lint = poolwright!("priorities lint -f -").stdin("10:\n- \"*spot*\u{202e}\"\n").exits(3);
    assert!(!lint.stdout_has("stdin:2:3").stdout.contains(['\u{202e}', '\x1b']));
}

#[test]
fn a_file_is_edited_in_place_in_its_own_encoding_or_not_at_all() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let file = tempfile::NamedTempFile::new().unwrap();
    let add = |flags| {
        poolwright!("priorities add spot --priority 10").line(flags).arg("-f").arg(file.path())
    };
    fs::write(&file, utf16("\u{feff}10: # low\r\n- a\r\n")).unwrap();
    add("--in-place --dry-run").exits(0).stdout_has("+- .*spot.*");
    add("--in-place").exits(0);
    assert_eq!(fs::read(&file).unwrap(), utf16("\u{feff}10: # low\r\n- a\r\n- .*spot.*\r\n"));
    fs::write(&file, "10: [(]").unwrap();
    add("--in-place").exits(3);
    assert_eq!(fs::read(&file).unwrap(), b"10: [(]");
    poolwright!("priorities remove a -f -")
        .stdin("1:\n- .*a.*\n- b\n")
        .exits(0)
        .stdout_has("1:\n- b\n");
}

#[test]
fn rules_in_one_file_are_ranked_on_the_groups_of_another() {
    let nodes = json!([node("a", "old"), node("b", "spot")]).to_string();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "7: [spot]").unwrap();
    let ranking = poolwright!("priorities rank -o json -f - -f")
        .arg(file.path())
        .stdin(nodes)
        .exits(0)
        .json();
    assert_eq!(
        (&ranking["groups"][0]["pool"], &ranking["groups"][0]["priority"]),
        (&json!("spot"), &json!(7))
    );
}

#[test]
fn csv_adds_up_and_holds_no_formula() {
    let total = on_example("cost -o json").exits(0).json()["total_hourly"].as_f64().unwrap();
    for by in ["pool", "node", "namespace", "workload"] {
        let text = on_example(&format!("cost -o csv --by {by}")).exits(0).stdout;
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let column = reader.headers().unwrap().iter().position(|name| name == "hourly").unwrap();
        let sum: f64 =
            reader.records().map(|row| row.unwrap()[column].parse::<f64>().unwrap()).sum();
        assert!((sum - total).abs() < 1e-6, "{by}");
    }
    poolwright!("cost -o csv -f -")
        .stdin(node("a", "=1+1").to_string())
        .exits(0)
        .stdout_has("\n'=1+1,1,1,,");
}

#[test]
fn the_calculators_json_keeps_its_shape() {
    let printed = poolwright!("compat autopilot-cost-calculator -json -f").arg(EXAMPLE).exits(0);
    let keys = printed.stdout.lines().skip(2).take(13).filter_map(|line| line.split('"').nth(1));
    let expected = "Name Workloads Name Node_name Containers Cpu Memory Storage AcceleratorType AcceleratorAmount Cost ComputeClass";
    assert_eq!(Vec::from_iter(keys).join(" "), expected);
    assert!(printed.stdout.starts_with("{\n    \"gke-shop-default-pool"));
    let file = tempfile::NamedTempFile::new().unwrap();
    poolwright!("compat autopilot-cost-calculator -json -f")
        .arg(EXAMPLE)
        .arg("-json-file")
        .arg(file.path())
        .exits(0);
    assert_eq!(fs::read_to_string(file).unwrap(), printed.stdout);
}

#[test]
#[cfg(unix)]
fn it_answers_to_other_names_and_survives_a_closed_pipe() {
    let folder = tempfile::tempdir().unwrap();
    for (name, usage) in
        [("kubectl-poolwright", "Usage: kubectl poolwright"), ("pod_nanny", "--extra-cpu")]
    {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_poolwright"), folder.path().join(name))
            .unwrap();
        Program::new(folder.path().join(name)).arg("-h").exits(0).stdout_has(usage);
    }
    poolwright!("completions bash").exits(0).stdout_has("kubelet-config");
    let mut child = on_example("snapshot").0.stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}
