//! `poolwright priorities`.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use poolwright_client::{Scope, files};
use poolwright_core::{
    Error, Finding, Result, Snapshot, codes,
    pools::GroupSource,
    priorities::{
        EditRequest, EditTextRequest, PRIORITIES_NAME, PrioritiesRequest, PriorityChange,
        PriorityRanking, TextKind, {self},
    },
    snapshot::SnapshotBuilder,
    text::{
        Encoding, {self},
    },
};

use super::cordon;
use crate::{
    context::Context,
    output::{
        Format, Page, Table, Tone, group_name, or_dash, {self},
    },
    progress::Display,
    status::Status,
};

/// A larger file can only be a dump, and is streamed.
const LARGEST_MANIFEST: u64 = 8 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// A group's id; repeatable [default: from the status ConfigMap, or the nodes]
    #[arg(long = "group", value_name = "ID", global = true)]
    groups: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the rules as the autoscaler reads them
    Show,
    /// Find what is wrong or doubtful in the rules
    Lint,
    /// Show each group's priority, the rule that gives it, and who wins
    Rank,
    /// Add rules to the cluster's ConfigMap, or to a file
    Add(EditArgs),
    /// Remove rules from the cluster's ConfigMap, or from a file
    Remove(EditArgs),
}

#[derive(clap::Args)]
struct EditArgs {
    /// The pools whose rules these are
    #[arg(value_name = "POOL", value_delimiter = ',', required_unless_present = "patterns")]
    pools: Vec<String>,
    /// A pattern, exactly as the autoscaler is to read it; repeatable
    #[arg(long = "pattern", value_name = "REGEXP", allow_hyphen_values = true)]
    patterns: Vec<String>,
    /// At this priority [default: 100 to add, and every one to remove]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i64>,
    /// Replace the file given with -f, in place of printing it
    #[arg(long)]
    in_place: bool,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// The file that holds the rules, if one does, and whatever else is known of the cluster.
struct Source {
    file: Option<(PathBuf, Encoding, String)>,
    snapshot: Option<Snapshot>,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    if let (Action::Add(edit) | Action::Remove(edit), []) = (&args.action, context.files()) {
        return edit_cluster(edit, matches!(args.action, Action::Add(_)), &args.groups, context)
            .await;
    }
    let source = Source::read(context).await?;
    let mut request = PrioritiesRequest::default();
    request.text = source.file.as_ref().map(|(_, _, text)| text.clone());
    request.groups = args.groups;
    request.autoscaler_version.clone_from(&context.global.autoscaler_version);
    let snapshot = source.snapshot.as_ref();
    match args.action {
        Action::Show => {
            let list = priorities::show(snapshot, &request).map_err(|error| source.blame(error))?;
            context.print(&list, |page| {
                let mut table = Table::new(&[">PRIORITY", "PATTERN"]);
                for (priority, patterns) in list.priorities.iter().rev() {
                    patterns.iter().for_each(|pattern| table.row([&priority.to_string(), pattern]));
                }
                page.table(&table);
                source.render(page, &list.findings);
            })?;
        }
        Action::Lint => {
            let lint = priorities::lint(snapshot, &request).map_err(|error| source.blame(error))?;
            context.print(&lint, |page| match lint.findings.is_empty() {
                true => page.toned(Tone::Good, "No problems found."),
                false => source.render(page, &lint.findings),
            })?;
            return Ok(Status::of(&lint.findings));
        }
        Action::Rank => {
            let ranking =
                priorities::rank(snapshot, &request).map_err(|error| source.blame(error))?;
            context.print(&ranking, |page| {
                page.table(&ranking_table(&ranking));
                source.render(page, &ranking.findings);
            })?;
        }
        Action::Add(edit) => edit_file(&source, request, edit, true, context)?,
        Action::Remove(edit) => edit_file(&source, request, edit, false, context)?,
    }
    Ok(Status::Done)
}

impl Source {
    async fn read(context: &Context) -> Result<Self> {
        if context.files().is_empty() {
            return Ok(Self {
                file: None,
                snapshot: Some(context.snapshot(Scope::Priorities).await?.clone()),
            });
        }
        let (mut file, mut others) = (None, None::<SnapshotBuilder>);
        for path in context.files() {
            let name = files::display_name(path);
            let is_large = path.metadata().is_ok_and(|it| it.len() > LARGEST_MANIFEST);
            if is_large && let Ok(dump) = File::open(path) {
                others.get_or_insert_default().read(dump).map_err(|error| error.in_file(&name))?;
                continue;
            }
            let bytes = files::read(path)?;
            let text = text::decode(&bytes).map_err(|error| error.in_file(&name))?;
            let is_alone = context.files().len() == 1;
            if !is_alone && TextKind::of(&text) == TextKind::Objects {
                others
                    .get_or_insert_default()
                    .read(&bytes[..])
                    .map_err(|error| error.in_file(&name))?;
            } else if file
                .replace((path.clone(), Encoding::detect(&bytes), text.into_owned()))
                .is_some()
            {
                return Err(Error::input(
                    codes::INVALID_ARGUMENT,
                    "an earlier file holds priorities too",
                )
                .in_file(name)
                .with_help(
                    "give one such file; the others may hold nodes or the autoscaler's status",
                ));
            }
        }
        let options = context.snapshot_options();
        if let Some((_, _, text)) =
            file.as_ref().filter(|_| options != Default::default() || others.is_some())
        {
            // A dump has its own nodes to add. If it is broken, the command will say where.
            let mut whole = SnapshotBuilder::default();
            if whole.read(text.as_bytes()).is_ok() {
                others.get_or_insert_default().read(text.as_bytes())?;
            }
        }
        Ok(Self { file, snapshot: others.map(|builder| builder.finish(&options)).transpose()? })
    }

    fn blame(&self, error: Error) -> Error {
        match &self.file {
            Some((path, ..)) if error.position().is_some() || !error.findings().is_empty() => {
                error.in_file(files::display_name(path))
            }
            _ => error,
        }
    }

    fn render(&self, page: &mut Page, findings: &[Finding]) {
        page.gap();
        match (&self.file, &self.snapshot) {
            (Some((path, _, text)), _) => {
                page.findings_in(findings, &files::display_name(path), text)
            }
            (None, snapshot) => {
                let text = snapshot.as_ref().and_then(Snapshot::priorities_text);
                page.findings_in(findings, PRIORITIES_NAME, text.unwrap_or_default());
            }
        }
    }
}

async fn edit_cluster(
    args: &EditArgs,
    is_adding: bool,
    groups: &[String],
    context: &Context,
) -> Result<Status> {
    if args.in_place || !groups.is_empty() {
        return Err(Error::input(
            codes::INVALID_ARGUMENT,
            "--in-place and --group are for editing a file",
        )
        .with_help("name the file with -f, or leave them out to edit the cluster"));
    }
    let mut request = EditRequest::default();
    (request.pools, request.patterns) = (args.pools.clone(), args.patterns.clone());
    (request.priority, request.dry_run) = (args.priority, args.dry_run);
    let (cluster, display) = (context.cluster().await?, Display::new(context));
    let answer = match is_adding {
        true => cluster.add_priorities(&request, &display.control).await?,
        false => cluster.remove_priorities(&request, &display.control).await?,
    };
    cordon::print(&answer, "cordon", context)
}

fn edit_file(
    source: &Source,
    read: PrioritiesRequest,
    args: EditArgs,
    is_adding: bool,
    context: &Context,
) -> Result<()> {
    let Some((path, encoding, text)) = &source.file else {
        return Err(Error::input(codes::INVALID_ARGUMENT, "none of the files holds priorities"));
    };
    if args.in_place && path == Path::new("-") {
        return Err(Error::input(codes::INVALID_ARGUMENT, "stdin cannot be edited in place")
            .with_help("leave out --in-place"));
    }
    let mut request = EditTextRequest::default();
    (request.text, request.groups, request.autoscaler_version) =
        (text.clone(), read.groups, read.autoscaler_version);
    (request.pools, request.patterns, request.priority) =
        (args.pools, args.patterns, args.priority);
    let edit = if is_adding { priorities::add } else { priorities::remove };
    let edited = edit(source.snapshot.as_ref(), &request).map_err(|error| source.blame(error))?;
    if !args.in_place && !args.dry_run && context.format() == Format::Table {
        let mut notes = Page::default();
        notes.findings(&edited.change.findings);
        notes.eprint();
        return output::write(|out| out.write_all(&encoding.encode(&edited.text)));
    }
    context.refuse_csv()?;
    if args.in_place && !args.dry_run && edited.change.is_needed() {
        files::replace(path, &encoding.encode(&edited.text))?;
    }
    context.print(&edited, |page| {
        render_change(page, &edited.change);
        page.gap();
        page.findings(&edited.change.findings);
    })
}

fn ranking_table(ranking: &PriorityRanking) -> Table {
    let mut table = Table::new(&["GROUP", "POOL", ">PRIORITY", "RULE", ""]);
    for group in &ranking.groups {
        let (pool, rule) = (or_dash(group.pool.as_ref()), or_dash(group.pattern.as_ref()));
        let verdict = if group.wins { "wins" } else { "" };
        table.row([group_name(&group.id), &pool, &or_dash(group.priority), &rule, verdict]);
    }
    table
}

/// The diff, and the ranking before and after it.
pub fn render_change(page: &mut Page, change: &PriorityChange) {
    if !change.is_needed() {
        return page.heading("The priorities stay as they are");
    }
    page.heading(if change.before.is_some() {
        "Edit the priorities"
    } else {
        "Create the priorities"
    });
    page.diff(&change.diff);
    let mut table = Table::new(&["  GROUP", "BEFORE", "AFTER"]);
    // With only the pools that were named to go by, there is no telling who wins.
    let is_telling = change
        .ranking_after
        .groups
        .iter()
        .any(|it| Some(&it.id) != it.pool.as_ref() || it.source != GroupSource::Guessed);
    for after in &change.ranking_after.groups {
        let before = change.ranking_before.groups.iter().find(|before| before.id == after.id);
        let [before, now] = [before, Some(after)].map(|group| {
            let wins = if group.is_some_and(|it| is_telling && it.wins && it.priority.is_some()) {
                " wins"
            } else {
                ""
            };
            format!("{}{wins}", or_dash(group.and_then(|group| group.priority)))
        });
        table.row([format!("  {}", group_name(&after.id)), before, now]);
    }
    if !change.ranking_after.groups.is_empty() {
        page.gap();
        page.table(&table);
    }
}
