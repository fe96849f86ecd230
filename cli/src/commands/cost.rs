//! `poolwright cost`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    cost::{CostGrouping, CostReport, CostRequest, HOURS_PER_MONTH, NodeCost, cost},
    snapshot::Kind,
    text::counted,
};

use super::autopilot;
use crate::{
    choice::choice,
    context::Context,
    output::{
        Format, Page, Table, Tone, bar, cell, hourly_money, money, or_dash, {self},
    },
    pricing::PricingArgs,
    status::Status,
};

const IDLE: &str = "(idle)";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// What to share the cost out by
    #[arg(long, default_value = "pool", value_parser = choice::<CostGrouping>(&["pool", "node", "namespace", "workload"]))]
    by: CostGrouping,
    #[command(flatten)]
    pricing: PricingArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what the pods would cost on GKE Autopilot
    Autopilot(autopilot::Args),
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let pricing = args.pricing.load()?;
    if let Some(Action::Autopilot(args)) = args.action {
        return autopilot::run(args, pricing, context).await;
    }
    let mut request = CostRequest::default();
    (request.by, request.pricing) = (args.by, pricing);
    let scope = if args.by == CostGrouping::Workload { Scope::Everything } else { Scope::Pools };
    let snapshot = context.snapshot(scope).await?;
    let report = cost(snapshot, &request)?;
    match context.format() {
        Format::Csv => print_csv(&report)?,
        _ => context.print(&report, |page| render(page, &report, snapshot.has(Kind::Pod)))?,
    }
    Ok(Status::Done)
}

pub fn amounts(hourly: Option<f64>) -> [String; 2] {
    let unpriced = || "unpriced".into();
    [
        hourly.map_or_else(unpriced, hourly_money),
        or_dash(hourly.map(|it| money(it * HOURS_PER_MONTH))),
    ]
}

fn render(page: &mut Page, report: &CostReport, has_pods: bool) {
    let percent = |part: Option<f64>, whole: Option<f64>| {
        or_dash(
            part.zip(whole.filter(|whole| *whole > 0.0))
                .map(|(part, whole)| format!("{:.0}%", part / whole * 100.0)),
        )
    };
    let share = |hourly: Option<f64>| {
        hourly
            .filter(|_| report.total_hourly > 0.0)
            .map(|hourly| bar(hourly / report.total_hourly))
            .unwrap_or_default()
    };
    let mut table;
    match report.by {
        CostGrouping::Pool => {
            table = Table::new(&["POOL", ">NODES", ">HOURLY", ">MONTHLY", ">IDLE", "SHARE"]);
            for pool in &report.pools {
                let ([hourly, monthly], idle) =
                    (amounts(pool.hourly), percent(pool.idle_hourly, pool.hourly));
                table.row([
                    pool.name.clone(),
                    pool.nodes.to_string(),
                    hourly,
                    monthly,
                    idle,
                    share(pool.hourly),
                ]);
            }
        }
        CostGrouping::Node => {
            table = Table::new(&[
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
                let facts =
                    inventory(node).map(|fact| or_dash(Some(fact).filter(|fact| !fact.is_empty())));
                table.row(
                    facts
                        .into_iter()
                        .chain(amounts(node.hourly))
                        .chain([percent(node.idle_hourly, node.hourly)]),
                );
            }
        }
        by => {
            let name = if by == CostGrouping::Namespace { "NAMESPACE" } else { "WORKLOAD" };
            table = Table::new(&[name, ">PODS", ">HOURLY", ">MONTHLY", "SHARE"]);
            let rows =
                report.rows.iter().map(|row| (row.name.as_str(), row.pods.to_string(), row.hourly));
            for (name, pods, cost) in rows.chain([(IDLE, String::new(), report.idle_hourly)]) {
                let [hourly, monthly] = amounts(cost);
                table.row([name.into(), pods, hourly, monthly, share(cost)]);
            }
        }
    }
    page.table(&table);
    page.gap();
    page.findings(&report.findings);
    let [hourly, monthly] = amounts(Some(report.total_hourly));
    let idle = report
        .idle_share
        .filter(|_| has_pods)
        .map(|idle| format!(", {:.0}% of it idle", idle * 100.0));
    let (total, missing) = (
        format!("{hourly} an hour, {monthly} a month{}", idle.unwrap_or_default()),
        report.unpriced.len(),
    );
    page.heading(match missing {
        0 => format!("Total: {total}"),
        _ if missing == report.nodes.len() => "Total: unknown, as every node is unpriced".into(),
        _ => format!("Partial total, without {}: {total}", counted(missing, "unpriced node")),
    });
    page.toned(
        Tone::Faint,
        format!("US dollars, at the rates of {}; no disks or network.", report.rates_date),
    );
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
    match report.by {
        CostGrouping::Pool => output::csv(
            &["pool", "nodes", "unpriced_nodes", "hourly", "monthly", "idle_hourly", "rates_date"],
            report.pools.iter().map(|it| {
                row(
                    &[it.name.clone(), it.nodes.to_string(), it.unpriced.to_string()],
                    &[it.hourly, it.monthly, it.idle_hourly],
                )
            }),
        ),
        CostGrouping::Node => output::csv(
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
                .map(|it| row(&inventory(it), &[it.hourly, it.monthly, it.idle_hourly])),
        ),
        by => {
            let name = if by == CostGrouping::Namespace { "namespace" } else { "workload" };
            let rows = report.rows.iter().map(|it| {
                row(
                    &[it.name.clone(), it.pods.to_string(), it.unpriced_pods.to_string()],
                    &[it.hourly, it.monthly],
                )
            });
            let monthly =
                report.idle_hourly.map(|idle| (idle * HOURS_PER_MONTH * 1e6).round() / 1e6);
            let idle =
                row(&[IDLE.into(), String::new(), String::new()], &[report.idle_hourly, monthly]);
            output::csv(
                &[name, "pods", "unpriced_pods", "hourly", "monthly", "rates_date"],
                rows.chain([idle]),
            )
        }
    }
}
