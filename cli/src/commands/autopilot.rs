//! `poolwright cost autopilot`.

use std::collections::BTreeMap;

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    cost::{AutopilotPod, AutopilotReport, AutopilotRequest, Pricing, autopilot},
    text::counted,
};

use crate::{
    context::Context,
    output::{self, Format, Page, Table, cell, hourly_and_monthly},
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// Take the greater of each container's request and its usage, from the metrics API
    #[arg(long)]
    usage: bool,
    /// The namespaces to leave out; a last * is any ending [default: kube-system,gke-gmp-system,gmp-system,gke-managed-*]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    system_namespaces: Option<Vec<String>>,
    /// The Google Cloud region to price in [default: that of each pod's node]
    #[arg(long)]
    region: Option<String>,
}

pub async fn run(args: Args, pricing: Pricing, context: &Context) -> Result<Status> {
    let mut request = AutopilotRequest::default().usage(args.usage).pricing(pricing);
    request.system_namespaces = args.system_namespaces;
    request.region = args.region;
    let scope = if args.usage { Scope::EverythingWithUsage } else { Scope::Pools };
    let report = autopilot(context.snapshot(scope).await?, &request)?;
    match context.format() {
        Format::Csv => print_csv(&report)?,
        _ => context.print(&report, |page| render(page, &report, context.verbosity() > 0))?,
    }
    Ok(Status::Done)
}

pub fn render(page: &mut Page, report: &AutopilotReport, is_verbose: bool) {
    // Replicas that come out alike share a row.
    let mut rows = BTreeMap::<_, Vec<&AutopilotPod>>::new();
    for pod in &report.pods {
        let key = (
            &pod.workload,
            pod.class,
            pod.spot,
            pod.cpu,
            pod.memory,
            pod.hourly.is_some(),
            &pod.adjustments,
        );
        rows.entry(key).or_default().push(pod);
    }
    let mut table =
        Table::new(&["WORKLOAD", ">PODS", "CLASS", ">CPU", ">MEMORY", ">HOURLY", ">MONTHLY"]);
    for ((workload, class, spot, cpu, memory, ..), pods) in &rows {
        let class = if *spot { format!("{class} Spot") } else { class.to_string() };
        let facts = [
            workload.to_string(),
            pods.len().to_string(),
            class,
            cpu.to_string(),
            memory.to_string(),
        ];
        table.row(
            facts.into_iter().chain(hourly_and_monthly(pods.iter().map(|pod| pod.hourly).sum())),
        );
    }
    page.table(&table);

    // Nearly every container gets the default storage, which is not worth a line each.
    let is_shown = |note: &&String| is_verbose || !note.ends_with("of ephemeral storage");
    let mut notes = Vec::new();
    for (workload, .., adjustments) in rows.keys() {
        notes.extend(
            adjustments.iter().filter(is_shown).map(|note| format!("  {workload}: {note}")),
        );
    }
    notes.dedup();
    if !notes.is_empty() {
        page.heading("Adjusted");
        for note in &notes {
            page.line(note);
        }
    }
    page.gap();
    page.findings(&report.findings);
    page.gap();
    page.table(&comparison(report));
    page.notes(&report.notes);
    if !report.rejected.is_empty() {
        page.heading(format!("Autopilot would reject {}", counted(report.rejected.len(), "pod")));
        page.findings(&report.rejected);
    }
}

fn comparison(report: &AutopilotReport) -> Table {
    let partial = |is_partial| if is_partial { " (partial)" } else { "" };
    let standard = format!(">STANDARD{}", partial(report.standard_partial));
    let autopilot = format!(">AUTOPILOT{}", partial(report.partial));
    let mut table =
        Table::new(&["", &standard, &autopilot, ">1-YEAR COMMITMENT", ">3-YEAR COMMITMENT"]);
    let hourly =
        report.totals.iter().map(|it| it.hourly.map_or("unknown".into(), output::hourly_money));
    table.row(["Hourly".into()].into_iter().chain(hourly));
    table.row(["Monthly"].into_iter().chain(report.totals.iter().map(|it| &*it.monthly_text)));
    table
}

fn print_csv(report: &AutopilotReport) -> Result<()> {
    let mut notes = Page::default();
    notes.findings(&report.findings);
    notes.findings(&report.rejected);
    notes.eprint();
    let header = [
        "pod",
        "workload",
        "node",
        "class",
        "spot",
        "vcpu",
        "memory_gib",
        "gpus",
        "machine",
        "hourly",
        "adjustments",
        "rates_date",
    ];
    let row = |pod: &AutopilotPod| {
        vec![
            pod.pod.clone(),
            pod.workload.clone(),
            pod.node.clone(),
            pod.class.to_string(),
            if pod.spot { "yes" } else { "no" }.into(),
            pod.cpu.to_f64().to_string(),
            (pod.memory.to_f64() / f64::from(1 << 30)).to_string(),
            pod.gpus.to_string(),
            cell(pod.machine.as_ref()),
            cell(pod.hourly),
            pod.adjustments.join(". "),
            report.rates_date.clone(),
        ]
    };
    let fee = header.map(|column| match column {
        "pod" => "(cluster fee)".into(),
        "hourly" => report.cluster_fee_hourly.to_string(),
        "rates_date" => report.rates_date.clone(),
        _ => String::new(),
    });
    output::csv(&header, report.pods.iter().map(row).chain([fee.into()]))
}
