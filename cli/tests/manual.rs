//! The manual against the program. `UPDATE_GENERATED=1` writes the command reference.
#![allow(clippy::unwrap_used)]

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use poolwright_harness::poolwright;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap().replace("\r\n", "\n")
}

fn reference(command: &str) -> String {
    let help = poolwright!(command).arg("-h").env("COLUMNS", "100").exits(0).stdout;
    let own =
        help.split("\nGlobal options:").next().filter(|_| !command.is_empty()).unwrap_or(&help);
    let own = Vec::from_iter(own.lines().map(str::trim_end)).join("\n");
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below = names
        .filter(|name| !["", "help"].contains(name))
        .map(|name| reference(&format!("{command} {name}")));
    format!(
        "\n## poolwright{command}\n\n```text\n{}\n```\n{}",
        own.trim_end(),
        below.collect::<String>()
    )
}

#[test]
fn the_command_reference_is_the_programs_own_help() {
    let head = "# Commands\n\nGenerated from the program's help. The global options go with every command.\n";
    let text = head.to_owned() + &reference("");
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(root().join("docs/commands.md"), &text).unwrap();
    }
    assert!(read("docs/commands.md") == text, "run: UPDATE_GENERATED=1 cargo test --test manual");
}

fn sources(folder: &Path) -> String {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .map(|path| if path.is_dir() { sources(&path) } else { fs::read_to_string(path).unwrap() })
        .collect()
}

#[test]
fn every_code_is_listed_and_every_listed_code_exists() {
    let folders = ["core/src", "client/src", "cli/src", "bindings/src", "node/lib"];
    let source: String = folders.iter().map(|folder| sources(&root().join(folder))).collect();
    let page = read("docs/codes.md");
    let cells = page.lines().filter_map(|line| line.strip_prefix("| `")?.split(" | ").next());
    let listed: BTreeSet<_> =
        cells.flat_map(|cell| cell.split(['`', ',', ' '])).filter(|it| !it.is_empty()).collect();
    let unknown = listed.iter().filter(|code| !source.contains(&format!("\"{code}\"")));
    assert_eq!(Vec::from_iter(unknown), [&""; 0], "listed, but in no source file");

    let makers = [
        "Finding::error(",
        "Finding::warning(",
        "Finding::info(",
        "Finding::new(",
        "Error::input(",
        "Error::new(",
    ];
    let calls = makers.iter().flat_map(|maker| source.split(maker).skip(1));
    let made = calls.filter_map(|call| {
        let (before, rest) = call.split_once('"')?;
        (before.matches(',').count() <= 1 && !before.contains([')', '(', ';']))
            .then_some(rest.split('"').next()?)
    });
    let missing: BTreeSet<_> =
        made.filter(|code| !listed.contains(code) && !code.contains(' ')).collect();
    assert_eq!(missing, BTreeSet::new(), "missing from docs/codes.md");
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    let line = "migrate default-pool --to spot-pool -f";
    let plan = poolwright!(line).arg(root().join("docs/examples/cluster.json")).exits(0).stdout;
    let readme = read("README.md");
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(readme.contains(line) && shown.lines().count() > 10);
    shown
        .lines()
        .filter(|line| line.trim() != "…")
        .for_each(|line| assert!(plan.contains(line), "{line}"));
}
