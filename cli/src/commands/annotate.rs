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
        let mut annotator = AnnotatorConfig::default().all_pods(args.all_pods);
        annotator.namespace_selector = args.namespace_selector;
        let config = ControllersConfig::default()
            .annotator(annotator)
            .leader_election(LeaderElectionConfig::disabled())
            .dry_run(args.dry_run);
        return super::run::run_controllers(&config, context).await;
    }
    let mut request =
        AnnotateRequest::default().all_pods(args.all_pods).undo(args.undo).dry_run(args.dry_run);
    request.namespace_selector = args.namespace_selector;
    let report = match context.files() {
        [] => context.cluster().await?.annotate(&request, &Display::new(context).control).await?,
        _ => plan_annotations(context.snapshot(Scope::Everything).await?, &request)?,
    };
    context.print(&report, |page| render(page, &report))?;
    Ok(Status::Done)
}

fn render(page: &mut Page, report: &AnnotateReport) {
    for pod in &report.changed {
        page.line(pod);
    }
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
