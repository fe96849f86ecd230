//! The manual against the program. `UPDATE_GENERATED=1` writes the command and code references.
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

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap().replace("\r\n", "\n")
}

fn reference(command: &str) -> String {
    let help = poolwright!(command).arg("-h").env("COLUMNS", "100").exits(0).stdout;
    let own =
        help.split("\nGlobal options:").next().filter(|_| !command.is_empty()).unwrap_or(&help);
    let own = Vec::from_iter(own.lines().map(str::trim_end)).join("\n");
    // The first page lists them by job, and has no other entries before its options.
    let heading = if command.is_empty() { "Usage:" } else { "Commands:" };
    let listed = help
        .lines()
        .skip_while(|line| !line.starts_with(heading))
        .take_while(|line| !line.to_lowercase().ends_with("options:") && *line != "Arguments:");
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
        fs::write(root().join("docs/reference/commands.md"), &text).unwrap();
    }
    assert!(
        read("docs/reference/commands.md") == text,
        "run: UPDATE_GENERATED=1 cargo test --test manual"
    );
}

const CODES_FOLDER: &str = "core/src/diagnostics/codes";

const CODES_INTRODUCTION: &str = "# Codes

Every finding and every error has a `code` that never changes, so scripts can rely on it. A finding \
also has a `severity`, a `message`, `help`, and an `object` or a `line` and `column`. A finding of \
severity `error` in a plan stops the operation before it writes anything.

In Rust, each code is a constant in `poolwright_core::codes`. This page is generated from their \
documentation.
";

/// One file of the codes' folder.
struct CodeFile {
    heading: String,
    introduction: String,
    codes: Vec<Code>,
}

/// A constant and its doc comment.
struct Code {
    constant: String,
    code: String,
    meaning: String,
    /// `Severity` or `Exit status`.
    label: String,
    value: String,
}

/// Joins the lines of a doc comment, and returns its first paragraph and its second.
fn two_paragraphs(lines: &[&str]) -> (String, String) {
    let paragraphs: Vec<_> = lines.split(|line| line.is_empty()).collect();
    assert_eq!(paragraphs.len(), 2, "expected two paragraphs in {lines:?}");
    (paragraphs[0].join(" "), paragraphs[1].join(" "))
}

impl Code {
    fn parse(constant: &str, literal: &str, comment: &[&str]) -> Self {
        let (meaning, last) = two_paragraphs(comment);
        let (label, value) = last.trim_end_matches('.').split_once(": ").unwrap();
        Self {
            constant: constant.into(),
            code: literal.trim_matches(['"', ';']).into(),
            meaning,
            label: label.into(),
            value: value.into(),
        }
    }
}

impl CodeFile {
    fn parse(source: &str) -> Self {
        let mut header = Vec::new();
        let mut comment = Vec::new();
        let mut codes = Vec::new();
        for line in source.lines().map(str::trim) {
            if let Some(text) = line.strip_prefix("//!") {
                header.push(text.trim());
            } else if let Some(text) = line.strip_prefix("///") {
                comment.push(text.trim());
            } else if let Some((constant, literal)) = line.split_once(" = ") {
                codes.push(Code::parse(constant, literal, &comment));
                comment.clear();
            }
        }
        let (heading, introduction) = two_paragraphs(&header);
        Self { heading: heading.trim_start_matches("# ").into(), introduction, codes }
    }

    fn to_markdown(&self) -> String {
        let label = &self.codes[0].label;
        let mut text = format!("\n## {}\n\n{}\n\n", self.heading, self.introduction);
        text += &format!("| Code | {label} | Meaning |\n|---|---|---|\n");
        for code in &self.codes {
            assert_eq!(&code.label, label, "in the comment of {}", code.constant);
            text += &format!("| `{}` | {} | {} |\n", code.code, code.value, code.meaning);
        }
        text
    }
}

/// Every file with this extension in a folder of the repository, or below it.
fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(root().join(&folder)).unwrap() {
        let path = folder.as_ref().join(entry.unwrap().file_name());
        if root().join(&path).is_dir() {
            found.extend(files(path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found
}

fn code_files() -> Vec<CodeFile> {
    let mut parsed = Vec::new();
    for path in files(CODES_FOLDER, "rs") {
        if !path.ends_with("mod.rs") {
            parsed.push(CodeFile::parse(&read(path)));
        }
    }
    parsed.sort_by(|a, b| a.heading.cmp(&b.heading));
    parsed
}

/// The product's Rust, without its comment lines and without the codes' own folder.
fn rust_source() -> String {
    let mut source = String::new();
    for folder in ["core/src", "client/src", "cli/src", "bindings/src"] {
        for path in files(folder, "rs").iter().filter(|path| !path.starts_with(CODES_FOLDER)) {
            let text = read(path);
            let lines = text.split_inclusive('\n');
            source.extend(lines.filter(|line| !line.trim_start().starts_with("//")));
        }
    }
    source
}

#[test]
fn the_code_reference_is_the_constants_own_documentation() {
    let sections: String = code_files().iter().map(CodeFile::to_markdown).collect();
    let text = CODES_INTRODUCTION.to_owned() + &sections;
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(root().join("docs/reference/codes.md"), &text).unwrap();
    }
    assert!(
        read("docs/reference/codes.md") == text,
        "run: UPDATE_GENERATED=1 cargo test --test manual"
    );
}

#[test]
fn every_code_is_used() {
    let rust = rust_source();
    let is_not_in_a_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let used: BTreeSet<_> = rust
        .split("codes::")
        .skip(1)
        .filter_map(|rest| rest.split(is_not_in_a_name).next())
        .collect();
    // TypeScript cannot name the constants, and raises `freed` itself.
    let typescript: String = files("node/lib", "ts").iter().map(read).collect();

    let mut unused = Vec::new();
    for Code { constant, code, .. } in code_files().into_iter().flat_map(|file| file.codes) {
        if !used.contains(constant.as_str()) && !typescript.contains(&format!("code: \"{code}\"")) {
            unused.push(constant);
        }
    }
    assert!(unused.is_empty(), "nothing raises {unused:?}");
}

#[test]
fn no_finding_or_error_is_made_from_a_string_literal() {
    // Each constructor, with the number of arguments that come before the code.
    let constructors = [
        ("Finding::error(", 0),
        ("Finding::warning(", 0),
        ("Finding::info(", 0),
        ("Finding::new(", 1),
        ("Error::input(", 0),
        ("Self::input(", 0),
        ("Error::new(", 1),
    ];
    // The standard library's `Error::new` takes a message where ours takes a code.
    let source = rust_source().replace("io::Error::new(", "");
    let mut literals = Vec::new();
    for (constructor, position) in constructors {
        for arguments in source.split(constructor).skip(1) {
            let code = arguments.split(',').nth(position).unwrap().trim();
            if code.starts_with('"') {
                literals.push(code);
            }
        }
    }
    assert!(literals.is_empty(), "declare {literals:?} in {CODES_FOLDER}, and use the constants");
}

fn pages() -> impl Iterator<Item = PathBuf> {
    files("docs", "md").into_iter().chain(["README.md", "CHANGELOG.md"].map(Into::into))
}

/// Checks that `printed` is `shown`, in which a line of `…` stands for any number of lines.
fn is_shown_by(printed: &[&str], shown: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "…" => {
            (0..=printed.len()).any(|skipped| is_shown_by(&printed[skipped..], rest))
        }
        Some((line, rest)) => printed.first() == Some(line) && is_shown_by(&printed[1..], rest),
    }
}

/// Runs each command of a `console` block, and compares the lines below it. No `…` may hide a warning.
fn check_example(page: &Path, block: &str, plan: &Path) {
    for example in block.strip_prefix("$ poolwright ").unwrap().split("\n$ poolwright ") {
        let (command, shown) = example.split_once('\n').unwrap();
        let mut program = poolwright!(command.replace("plan.json", plan.to_str().unwrap()));
        program.0.current_dir(root());
        let stdout = program.exits(if shown.contains("error[") { 3 } else { 0 }).stdout;
        let printed: Vec<_> = stdout.trim_end().lines().map(str::trim_end).collect();
        let shown: Vec<_> = shown.lines().collect();
        let page = page.display();
        assert!(is_shown_by(&printed, &shown), "in {page}, `{command}` prints:\n{stdout}");
        let is_hidden_warning = |line: &&&str| {
            (line.starts_with("warning[") || line.starts_with("error[")) && !shown.contains(line)
        };
        assert_eq!(printed.iter().find(is_hidden_warning), None, "in {page}");
    }
}

#[test]
fn the_manual_shows_what_its_commands_print() {
    let mut checked = 0;
    for page in pages() {
        let folder = tempfile::tempdir().unwrap();
        let plan = folder.path().join("plan.json");
        for rest in read(&page).split("```console\n").skip(1) {
            check_example(&page, rest.split("```").next().unwrap(), &plan);
            checked += 1;
        }
    }
    assert!(checked > 0, "no example was found");
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let text = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    text.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = read(&page);
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor =
                || read(&path).lines().any(|it| it.starts_with('#') && anchor(it) == wanted);
            if !root().join(&path).exists() || !wanted.is_empty() && !has_anchor() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
