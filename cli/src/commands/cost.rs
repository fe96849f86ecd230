//! `poolwright cost`.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use poolwright_client::Scope;
use poolwright_core::{
    Result,
    cost::{CostGrouping, CostReport, CostRequest, HOURS_PER_MONTH, NodeCost, cost},
};

use super::autopilot;
use crate::{
    choice::choice,
    context::Context,
    output::{self, Format, Page, Table, bar, cell, hourly_and_monthly},
    pricing::PricingArgs,
    status::Status,
    usage::UsageArgs,
};

const IDLE: &str = "(idle)";
const UNUSED: &str = "(unused commitments)";
const GROUPINGS: &[&str] = &["pool", "node", "namespace", "workload", "label:KEY"];

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// What to share the cost out by: a pool, a node, a namespace, a workload, or a label such as label:team
    #[arg(long, default_value = "pool", value_parser = GroupingParser)]
    by: CostRequest,
    #[command(flatten)]
    pricing: PricingArgs,
    #[command(flatten)]
    usage: UsageArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what the pods would cost on GKE Autopilot
    Autopilot(autopilot::Args),
}

/// Reads `label:KEY` as well as the plain choices.
#[derive(Clone)]
struct GroupingParser;

impl TypedValueParser for GroupingParser {
    type Value = CostRequest;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<CostRequest, clap::Error> {
        match value.to_str().and_then(|text| text.strip_prefix("label:")) {
            Some(key) => Ok(CostRequest::default().by(CostGrouping::Label).label(key)),
            None => {
                Ok(CostRequest::default()
                    .by(choice(GROUPINGS).parse_ref(command, argument, value)?))
            }
        }
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(GROUPINGS.iter().map(PossibleValue::new)))
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let pricing = args.pricing.load()?;
    if let Some(Action::Autopilot(args)) = args.action {
        return autopilot::run(args, pricing, context).await;
    }
    let request = args.by.pricing(pricing);
    let scope = if matches!(request.by, CostGrouping::Workload | CostGrouping::Label) {
        Scope::Everything
    } else {
        Scope::Pools
    };
    let snapshot = args.usage.snapshot(context, scope).await?;
    let report = cost(snapshot, &request)?;
    match context.format() {
        Format::Csv => print_csv(&report)?,
        _ => context.print(&report, |page| render(page, &report))?,
    }
    Ok(Status::Done)
}

fn render(page: &mut Page, report: &CostReport) {
    let mut table = match report.by {
        CostGrouping::Pool => pool_table(report),
        CostGrouping::Node => node_table(report),
        _ => pod_table(report, &row_header(report).to_uppercase()),
    };
    if report.used_hourly.is_some() {
        add_usage(&mut table, report);
    }
    page.table(&table);
    page.gap();
    page.findings(&report.findings);
    page.heading(&report.headline);
    page.notes(&report.notes);
}

/// Sets what is used beside what is requested, in front of the last columns.
fn add_usage(table: &mut Table, report: &CostReport) {
    let parts = |hourly: Option<f64>, idle: Option<f64>, used| {
        (percent(used, hourly), percent(hourly.zip(idle).map(|(all, idle)| all - idle), hourly))
    };
    let (used, requested): (Vec<_>, Vec<_>) = match report.by {
        CostGrouping::Pool => {
            report.pools.iter().map(|it| parts(it.hourly, it.idle_hourly, it.used_hourly)).unzip()
        }
        CostGrouping::Node => {
            report.nodes.iter().map(|it| parts(it.hourly, it.idle_hourly, it.used_hourly)).unzip()
        }
        _ => {
            let used = report
                .rows
                .iter()
                .map(|row| hourly_and_monthly(row.used_hourly))
                .map(|[_, monthly]| monthly);
            return table.insert_before("SHARE", ">USED", used.collect());
        }
    };
    table.insert_before("IDLE", ">USED", used);
    table.insert_before("IDLE", ">REQUESTED", requested);
}

/// A column that comes last, so that the others keep their places.
fn used_column(report: &CostReport) -> Option<Vec<Option<f64>>> {
    report.used_hourly.map(|_| match report.by {
        CostGrouping::Pool => report.pools.iter().map(|it| it.used_hourly).collect(),
        CostGrouping::Node => report.nodes.iter().map(|it| it.used_hourly).collect(),
        _ => report.rows.iter().map(|it| it.used_hourly).collect(),
    })
}

fn write_csv(
    report: &CostReport,
    headers: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<()> {
    let Some(used) = used_column(report) else { return output::csv(headers, rows) };
    let with_used = |(at, row): (usize, Vec<String>)| {
        [row, vec![cell(used.get(at).copied().flatten())]].concat()
    };
    output::csv(&[headers, &["used_hourly"]].concat(), rows.enumerate().map(with_used))
}

fn pool_table(report: &CostReport) -> Table {
    let mut table = Table::new(&["POOL", ">NODES", ">HOURLY", ">MONTHLY", ">IDLE", "SHARE"]);
    for pool in &report.pools {
        let [hourly, _] = hourly_and_monthly(pool.hourly);
        let monthly = pool.monthly_text.clone();
        let idle = percent(pool.idle_hourly, pool.hourly);
        let share = share_bar(report, pool.hourly);
        table.row([pool.name.clone(), pool.nodes.to_string(), hourly, monthly, idle, share]);
    }
    if let Some(unused) = unused_commitments(report) {
        let [hourly, monthly] = hourly_and_monthly(Some(unused));
        let share = share_bar(report, Some(unused));
        table.row([UNUSED.into(), String::new(), hourly, monthly, "100%".into(), share]);
    }
    table
}

fn node_table(report: &CostReport) -> Table {
    let mut table = Table::new(&[
        "NODE",
        "POOL",
        "TYPE",
        "REGION",
        "SPOT",
        "ACCELERATOR",
        ">HOURLY",
        ">MONTHLY",
        ">IDLE",
    ]);
    for node in &report.nodes {
        let facts = inventory(node).map(|fact| if fact.is_empty() { "-".into() } else { fact });
        let idle = percent(node.idle_hourly, node.hourly);
        table.row(facts.into_iter().chain(hourly_and_monthly(node.hourly)).chain([idle]));
    }
    if let Some(unused) = unused_commitments(report) {
        let amounts = hourly_and_monthly(Some(unused));
        table.row(unused_facts(6).into_iter().chain(amounts).chain(["100%".into()]));
    }
    table
}

/// One row for each namespace or workload, and one for what no pod asks for.
fn pod_table(report: &CostReport, first_header: &str) -> Table {
    let mut table = Table::new(&[first_header, ">PODS", ">HOURLY", ">MONTHLY", "SHARE"]);
    for row in &report.rows {
        let [hourly, _] = hourly_and_monthly(row.hourly);
        table.row([
            row.name.clone(),
            row.pods.to_string(),
            hourly,
            row.monthly_text.clone(),
            share_bar(report, row.hourly),
        ]);
    }
    let [hourly, monthly] = hourly_and_monthly(report.idle_hourly);
    table.row([IDLE.into(), String::new(), hourly, monthly, share_bar(report, report.idle_hourly)]);
    table
}

fn unused_commitments(report: &CostReport) -> Option<f64> {
    Some(report.unused_commitments_hourly).filter(|unused| *unused > 0.0)
}

/// The first so many cells of the row for unused commitments.
fn unused_facts(cells: usize) -> Vec<String> {
    let mut facts = vec![String::new(); cells];
    facts[0] = UNUSED.into();
    facts
}

fn monthly(hourly: f64) -> f64 {
    (hourly * HOURS_PER_MONTH * 1e6).round() / 1e6
}

fn percent(part: Option<f64>, whole: Option<f64>) -> String {
    match (part, whole) {
        (Some(part), Some(whole)) if whole > 0.0 => format!("{:.0}%", part / whole * 100.0),
        _ => "-".into(),
    }
}

fn share_bar(report: &CostReport, hourly: Option<f64>) -> String {
    match hourly.zip(report.total_hourly) {
        Some((hourly, total)) if total > 0.0 => bar(hourly / total),
        _ => String::new(),
    }
}

fn inventory(node: &NodeCost) -> [String; 6] {
    let count = if node.gpus > 0 { format!("{} x ", node.gpus) } else { String::new() };
    [
        node.name.clone(),
        cell(node.pool.as_ref()),
        cell(node.machine_type.as_ref()),
        cell(node.region.as_ref()),
        if node.spot { "yes" } else { "no" }.into(),
        cell(node.accelerator.as_ref().map(|model| count + model)),
    ]
}

/// Whatever it goes by, the `hourly` column adds up to the total.
fn print_csv(report: &CostReport) -> Result<()> {
    let mut notes = Page::default();
    notes.findings(&report.findings);
    notes.eprint();
    let row = |facts: &[String], amounts: &[Option<f64>]| {
        let amounts = amounts.iter().map(|amount| cell(*amount));
        facts.iter().cloned().chain(amounts).chain([report.rates_date.clone()]).collect()
    };
    let unused = |cells| {
        let amounts = |hourly| [hourly, monthly(hourly), hourly].map(Some);
        unused_commitments(report).map(|hourly| row(&unused_facts(cells), &amounts(hourly)))
    };
    match report.by {
        CostGrouping::Pool => write_csv(
            report,
            &["pool", "nodes", "unpriced_nodes", "hourly", "monthly", "idle_hourly", "rates_date"],
            report
                .pools
                .iter()
                .map(|it| {
                    row(
                        &[it.name.clone(), it.nodes.to_string(), it.unpriced.to_string()],
                        &[it.hourly, it.monthly, it.idle_hourly],
                    )
                })
                .chain(unused(3)),
        ),
        CostGrouping::Node => write_csv(
            report,
            &[
                "node",
                "pool",
                "type",
                "region",
                "spot",
                "accelerator",
                "hourly",
                "monthly",
                "idle_hourly",
                "rates_date",
            ],
            report
                .nodes
                .iter()
                .map(|it| row(&inventory(it), &[it.hourly, it.monthly, it.idle_hourly]))
                .chain(unused(6)),
        ),
        _ => {
            let name = row_header(report);
            let rows = report.rows.iter().map(|it| {
                row(
                    &[it.name.clone(), it.pods.to_string(), it.unpriced_pods.to_string()],
                    &[it.hourly, it.monthly],
                )
            });
            let idle_hourly = report.idle_hourly;
            let monthly = idle_hourly.map(monthly);
            let idle = row(&[IDLE.into(), String::new(), String::new()], &[idle_hourly, monthly]);
            write_csv(
                report,
                &[name, "pods", "unpriced_pods", "hourly", "monthly", "rates_date"],
                rows.chain([idle]),
            )
        }
    }
}

fn row_header(report: &CostReport) -> &str {
    report.label.as_deref().unwrap_or(if report.by == CostGrouping::Namespace {
        "namespace"
    } else {
        "workload"
    })
}
