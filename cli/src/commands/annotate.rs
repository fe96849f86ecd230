//! `poolwright annotate`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    annotator::{AnnotateReport, AnnotateRequest, plan_annotations},
    controllers::{AnnotatorConfig, ControllersConfig, LeaderElectionConfig},
    text::counted,
};

use crate::{context::Context, output::Page, progress::Display, status::Status};

#[derive(clap::Args)]
pub struct Args {
    /// Only pods whose namespace has these labels, such as 'team in (a,b),!critical'
    #[arg(long, value_name = "SELECTOR")]
    namespace_selector: Option<String>,
    /// Also bare, Job, DaemonSet, mirror and finished pods
    #[arg(long)]
    all_pods: bool,
    /// Keep going until stopped
    #[arg(short, long)]
    pub watch: bool,
    /// Remove the annotations that poolwright added
    #[arg(long, conflicts_with = "watch")]
    undo: bool,
    /// List the pods, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    if args.watch {
        let (mut config, mut annotator) =
            (ControllersConfig::default(), AnnotatorConfig::default());
        (annotator.namespace_selector, annotator.all_pods) =
            (args.namespace_selector, args.all_pods);
        (config.annotator, config.dry_run) = (Some(annotator), args.dry_run);
        config.leader_election = LeaderElectionConfig::disabled();
        return super::run::host(&config, context).await;
    }
    let mut request = AnnotateRequest::default();
    (request.namespace_selector, request.all_pods) = (args.namespace_selector, args.all_pods);
    (request.undo, request.dry_run) = (args.undo, args.dry_run);
    let report = match context.files() {
        [] => context.cluster().await?.annotate(&request, &Display::new(context).control).await?,
        _ => plan_annotations(context.snapshot(Scope::Everything).await?, &request)?,
    };
    context.print(&report, |page| render(page, &report))?;
    Ok(Status::Done)
}

fn render(page: &mut Page, report: &AnnotateReport) {
    report.changed.iter().for_each(|pod| page.line(pod));
    let (verb, rest) = match (report.undo, report.dry_run) {
        (false, false) => ("Annotated", "already had a value"),
        (false, true) => ("Would annotate", "already have a value"),
        (true, false) => ("Removed the annotation from", "had none of ours"),
        (true, true) => ("Would remove the annotation from", "have none of ours"),
    };
    page.heading(format!(
        "{verb} {}; {} {rest}.",
        counted(report.changed.len(), "pod"),
        report.unchanged
    ));
    if !report.skipped.is_empty() {
        let reasons: Vec<_> =
            report.skipped.iter().map(|(why, count)| format!("{count} {why}")).collect();
        let pods = counted(report.skipped.values().sum(), "pod");
        page.line(format!("Skipped {pods}: {}. --all-pods includes them.", reasons.join(", ")));
    }
}
