//! The first page of help, which lists the commands by job.

use std::fmt::Write;

use clap::{Command, builder::StyledStr};

const JOBS: [(&str, &[&str]); 6] = [
    ("Cut the bill", &["cost", "optimize", "rightsize", "blockers", "fleet", "machines", "prices"]),
    ("Look at a cluster", &["pools", "what-if", "snapshot"]),
    ("Move pods", &["migrate", "drain", "rebalance", "apply"]),
    ("Follow a move, or take it back", &["status", "history", "finish", "undo", "rollback"]),
    ("Edit pools and nodes", &["cordon", "uncordon", "priorities", "node"]),
    ("Run controllers", &["run", "annotate", "resize"]),
];

/// clap can put options under headings, but not commands, so they go into its template.
pub fn by_job(command: Command) -> Command {
    let names = Vec::from_iter(command.get_subcommands().map(Command::get_name));
    let width = names.iter().map(|name| name.len()).max().unwrap_or_default();
    let has_job = |name: &&str| JOBS.iter().any(|(_, names)| names.contains(name));
    let others = Vec::from_iter(names.into_iter().filter(|name| !has_job(name)));
    let (header, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());

    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (job, names) in JOBS.into_iter().chain([("Other commands", &*others)]) {
        let _ = writeln!(template, "\n{header}{job}:{header:#}");
        for listed in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) =
                (listed.get_name(), listed.get_about().cloned().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    let _ = write!(template, "\n{header}Global options:{header:#}\n{{options}}");
    command.help_template(template)
}
