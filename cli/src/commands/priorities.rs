//! `poolwright priorities`.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use poolwright_client::{Scope, files};
use poolwright_core::{
    Error, Finding, Result, Snapshot, codes,
    priorities::{
        self, EditRequest, EditTextRequest, PRIORITIES_NAME, PrioritiesRequest, PriorityRanking,
        TextKind,
    },
    snapshot::SnapshotBuilder,
    text::{self, Encoding},
};

use super::changes::{print_cordon, render_change};
use crate::{
    context::Context,
    output::{self, Format, Page, Table, Tone, group_name, or_dash},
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
    file: Option<RulesFile>,
    snapshot: Option<Snapshot>,
}

struct RulesFile {
    path: PathBuf,
    encoding: Encoding,
    text: String,
}

#[derive(Clone, Copy)]
enum EditKind {
    Add,
    Remove,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let Args { action, groups } = args;
    match action {
        Action::Show => show(groups, context).await,
        Action::Lint => lint(groups, context).await,
        Action::Rank => rank(groups, context).await,
        Action::Add(args) => edit(EditKind::Add, args, groups, context).await,
        Action::Remove(args) => edit(EditKind::Remove, args, groups, context).await,
    }
}

async fn show(groups: Vec<String>, context: &Context) -> Result<Status> {
    let source = Source::read(context).await?;
    let list = source.ask(priorities::show, groups, context)?;
    context.print(&list, |page| {
        let mut table = Table::new(&[">PRIORITY", "PATTERN"]);
        for (priority, patterns) in list.priorities.iter().rev() {
            for pattern in patterns {
                table.row([&priority.to_string(), pattern]);
            }
        }
        page.table(&table);
        source.render(page, &list.findings);
    })?;
    Ok(Status::Done)
}

async fn lint(groups: Vec<String>, context: &Context) -> Result<Status> {
    let source = Source::read(context).await?;
    let lint = source.ask(priorities::lint, groups, context)?;
    context.print(&lint, |page| {
        if lint.findings.is_empty() {
            page.toned(Tone::Good, "No problems found.");
        } else {
            source.render(page, &lint.findings);
        }
    })?;
    Ok(Status::of(&lint.findings))
}

async fn rank(groups: Vec<String>, context: &Context) -> Result<Status> {
    let source = Source::read(context).await?;
    let ranking = source.ask(priorities::rank, groups, context)?;
    context.print(&ranking, |page| {
        page.table(&ranking_table(&ranking));
        source.render(page, &ranking.findings);
    })?;
    Ok(Status::Done)
}

async fn edit(
    kind: EditKind,
    args: EditArgs,
    groups: Vec<String>,
    context: &Context,
) -> Result<Status> {
    if context.files().is_empty() {
        return edit_cluster(kind, args, &groups, context).await;
    }
    edit_file(kind, args, groups, &Source::read(context).await?, context)?;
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
        let mut file = None;
        let mut others: Option<SnapshotBuilder> = None;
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
                let builder = others.get_or_insert_default();
                builder.read(&bytes[..]).map_err(|error| error.in_file(&name))?;
                continue;
            }
            if file.is_some() {
                let help =
                    "give one such file; the others may hold nodes or the autoscaler's status";
                let error =
                    Error::input(codes::INVALID_ARGUMENT, "an earlier file holds priorities too");
                return Err(error.in_file(name).with_help(help));
            }
            let encoding = Encoding::detect(&bytes);
            file = Some(RulesFile { path: path.clone(), encoding, text: text.into_owned() });
        }
        let options = context.snapshot_options();
        let needs_snapshot = options != Default::default() || others.is_some();
        // A dump has its own nodes to add. If it is broken, the command will say where.
        if needs_snapshot
            && let Some(file) = &file
            && SnapshotBuilder::default().read(file.text.as_bytes()).is_ok()
        {
            others.get_or_insert_default().read(file.text.as_bytes())?;
        }
        Ok(Self { file, snapshot: others.map(|builder| builder.finish(&options)).transpose()? })
    }

    /// Runs one of the operations that only read the rules.
    fn ask<T>(
        &self,
        operation: fn(Option<&Snapshot>, &PrioritiesRequest) -> Result<T>,
        groups: Vec<String>,
        context: &Context,
    ) -> Result<T> {
        let mut request = PrioritiesRequest::default().groups(groups);
        request.text = self.file.as_ref().map(|file| file.text.clone());
        request.autoscaler_version.clone_from(&context.global.autoscaler_version);
        operation(self.snapshot.as_ref(), &request).map_err(|error| self.name_file(error))
    }

    /// Names the file in an error that is about its content.
    fn name_file(&self, error: Error) -> Error {
        match &self.file {
            Some(file) if error.position().is_some() || !error.findings().is_empty() => {
                error.in_file(files::display_name(&file.path))
            }
            _ => error,
        }
    }

    fn render(&self, page: &mut Page, findings: &[Finding]) {
        page.gap();
        if let Some(file) = &self.file {
            page.findings_in(findings, &files::display_name(&file.path), &file.text);
        } else {
            let text = self.snapshot.as_ref().and_then(Snapshot::priorities_text);
            page.findings_in(findings, PRIORITIES_NAME, text.unwrap_or_default());
        }
    }
}

async fn edit_cluster(
    kind: EditKind,
    args: EditArgs,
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
    let mut request =
        EditRequest::default().pools(args.pools).patterns(args.patterns).dry_run(args.dry_run);
    request.priority = args.priority;
    let cluster = context.cluster().await?;
    let display = Display::new(context);
    let answer = match kind {
        EditKind::Add => cluster.add_priorities(&request, &display.control).await?,
        EditKind::Remove => cluster.remove_priorities(&request, &display.control).await?,
    };
    print_cordon(&answer, "cordon", context)
}

fn edit_file(
    kind: EditKind,
    args: EditArgs,
    groups: Vec<String>,
    source: &Source,
    context: &Context,
) -> Result<()> {
    let Some(RulesFile { path, encoding, text }) = &source.file else {
        return Err(Error::input(codes::INVALID_ARGUMENT, "none of the files holds priorities"));
    };
    if args.in_place && path == Path::new("-") {
        return Err(Error::input(codes::INVALID_ARGUMENT, "stdin cannot be edited in place")
            .with_help("leave out --in-place"));
    }
    let mut request =
        EditTextRequest::new(text).pools(args.pools).patterns(args.patterns).groups(groups);
    request.priority = args.priority;
    request.autoscaler_version.clone_from(&context.global.autoscaler_version);
    let edited = match kind {
        EditKind::Add => priorities::add(source.snapshot.as_ref(), &request),
        EditKind::Remove => priorities::remove(source.snapshot.as_ref(), &request),
    };
    let edited = edited.map_err(|error| source.name_file(error))?;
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
        let pool = or_dash(group.pool.as_ref());
        let rule = or_dash(group.pattern.as_ref());
        let verdict = if group.wins { "wins" } else { "" };
        table.row([group_name(&group.id), &pool, &or_dash(group.priority), &rule, verdict]);
    }
    table
}
