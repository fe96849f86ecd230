//! `poolwright rightsize`.

use std::path::PathBuf;

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    rightsize::{
        ContainerRecommendation, RequestAction, RequestEdit, RightsizeReport, RightsizeRequest,
        rightsize,
    },
};

use crate::{
    context::Context,
    output::{self, Format, Page, Table, Tone},
    patches,
    pricing::PricingArgs,
    status::Status,
    usage::UsageArgs,
};

/// With more containers, those that need no edit are listed only with `-v`.
const MOST_LISTED: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// Edit only this namespace's workloads
    #[arg(short, long, value_name = "NAMESPACE")]
    namespace: Option<String>,
    /// Write the edits into this new folder, as a Kustomize component
    #[arg(long, value_name = "FOLDER")]
    write_patches: Option<PathBuf>,
    #[command(flatten)]
    pricing: PricingArgs,
    #[command(flatten)]
    usage: UsageArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    context.refuse_csv()?;
    let mut request = RightsizeRequest::default()
        .patch_files(args.write_patches.is_some())
        .pricing(args.pricing.load()?);
    request.namespace = args.namespace;
    request.connection_flags = context.connection_flags();
    let report =
        rightsize(args.usage.snapshot(context, Scope::EverythingWithUsage).await?, &request)?;
    let written = args
        .write_patches
        .map(|folder| patches::write(&folder, &report.patch_files))
        .transpose()?;
    match context.format() {
        Format::Markdown => output::write(|out| out.write_all(report.to_markdown().as_bytes()))?,
        _ => context
            .print(&report, |page| render(page, &report, written, context.verbosity() > 0))?,
    }
    Ok(Status::Done)
}

fn render(page: &mut Page, report: &RightsizeReport, written: Option<String>, is_verbose: bool) {
    containers(page, &report.containers, is_verbose || report.containers.len() <= MOST_LISTED);
    page.findings(&report.findings);
    page.heading(&report.headline);
    report.summary.iter().for_each(|sentence| page.line(sentence));
    match written {
        Some(sentence) => page.line(sentence),
        None => edits(page, &report.edits),
    }
    if let Some(drain) = &report.drain {
        page.heading("Once the pods have restarted");
        page.line(drain);
    }
    page.gap();
    page.notes(&report.notes);
}

pub fn containers(page: &mut Page, all: &[ContainerRecommendation], lists_all: bool) {
    let is_listed = |row: &&ContainerRecommendation| {
        lists_all || matches!(row.action, RequestAction::Raise | RequestAction::Lower)
    };
    let (listed, others): (Vec<_>, Vec<_>) = all.iter().partition(is_listed);
    let mut table = Table::new(&["", "WORKLOAD", "CONTAINER", "CPU", "MEMORY", "EVIDENCE"]);
    for alike in listed.chunk_by(|a, b| a.action == b.action) {
        let heading = match alike[0].action {
            RequestAction::Raise => "Raise",
            RequestAction::Lower => "Lower",
            RequestAction::SavesNothing => "No saving",
            _ => "Keep",
        };
        for (row, heading) in alike.iter().zip([heading].into_iter().chain(std::iter::repeat(""))) {
            table.row([heading.into()].into_iter().chain(row.cells()));
        }
    }
    if !listed.is_empty() {
        page.table(&table);
    }
    if !others.is_empty() {
        page.toned(
            Tone::Faint,
            format!("Containers that need no edit: {}. -o json lists them all.", others.len()),
        );
    }
    page.gap();
}

pub fn edits(page: &mut Page, edits: &[RequestEdit]) {
    if !edits.is_empty() {
        page.heading("Make the edits, here or in your manifests");
        edits.iter().flat_map(|edit| &edit.commands).for_each(|command| page.line(command));
    }
}
