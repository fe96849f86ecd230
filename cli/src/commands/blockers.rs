//! `poolwright blockers`.

use std::time::SystemTime;

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    scale_down::{
        AutoscalerSettings, BlockerCause, BlockersReport, BlockersRequest, FlagSource,
        ScaleDownNode, ScaleDownState, blockers,
    },
    text::counted,
};

use crate::{
    context::Context,
    output::{Page, Table, Tone, money},
    pricing::PricingArgs,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// Report only on these nodes or pools, and spell out each node's reasons
    #[arg(value_name = "NODE|POOL", value_delimiter = ',')]
    only: Vec<String>,
    /// Assume this autoscaler flag, such as skip-nodes-with-local-storage=false; repeatable
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    autoscaler_flag: Vec<String>,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = BlockersRequest::default()
        .only(args.only)
        .pricing(args.pricing.load()?)
        .now(SystemTime::now().into());
    for flag in &args.autoscaler_flag {
        let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
        request = request.flag(name, value);
    }
    let report = blockers(context.snapshot(Scope::Everything).await?, &request)?;
    context.print(&report, |page| render(page, &report, !request.only.is_empty()))?;
    Ok(Status::Done)
}

fn render(page: &mut Page, report: &BlockersReport, is_detailed: bool) {
    page.table(&table(&report.nodes));
    for node in report.nodes.iter().filter(|node| is_detailed && !node.removable) {
        page.heading(&node.name);
        page.findings(&node.reasons);
    }
    for cause in &report.causes {
        render_cause(page, cause);
    }
    page.gap();
    page.findings(&report.findings);
    page.heading(summary(report));
    if report.nodes.iter().any(|node| node.monthly.is_some()) {
        page.toned(Tone::Faint, format!("Rates of {}", report.rates_date));
    }
    page.toned(Tone::Faint, assumptions(&report.autoscaler));
}

fn table(nodes: &[ScaleDownNode]) -> Table {
    let mut table = Table::new(&["NODE", "POOL", ">USED", ">MONTHLY", "STATE", "REASONS"]);
    for node in nodes {
        let mut codes = Vec::new();
        for reason in &node.reasons {
            if !codes.contains(&reason.code) {
                codes.push(reason.code);
            }
        }
        table.row([
            node.name.as_str(),
            node.pool.as_deref().unwrap_or("-"),
            &node.utilization.map_or("-".into(), |share| format!("{:.0}%", share * 100.0)),
            &node.monthly.map_or("-".into(), money),
            word(node.state),
            &codes.join(", "),
        ]);
    }
    table
}

fn render_cause(page: &mut Page, cause: &BlockerCause) {
    let count = cause.nodes.len();
    let price = price(cause.monthly, count, cause.unpriced).map(|price| format!(", {price},"));
    let nodes = counted(count, "node");
    let price = price.unwrap_or_default();
    page.heading(format!("{nodes}{price} held by {}", cause.held_by));
    if cause.only_cause_of < count {
        let others = counted(count - cause.only_cause_of, "node");
        page.labelled(Tone::Faint, "  note", &format!("something else holds {others} too"));
    }
    page.help(cause.help.as_deref());
    if let Some(fix) = &cause.fix {
        let by_hand = || format!("merge into the manifest of {}: {}", fix.object, fix.patch);
        page.labelled(Tone::Good, "  fix", &fix.command.clone().unwrap_or_else(by_hand));
    }
}

/// Such as `3 removable ($293 a month), 1 held ($97.82 a month), 5 busy`.
fn summary(report: &BlockersReport) -> String {
    let states = [
        (ScaleDownState::Removable, Some(report.removable_monthly)),
        (ScaleDownState::Held, Some(report.held_monthly)),
        (ScaleDownState::Busy, None),
        (ScaleDownState::Leaving, None),
        (ScaleDownState::Unknown, None),
    ];
    let describe = |(state, monthly): (ScaleDownState, Option<f64>)| {
        let nodes = report.nodes.iter().filter(|node| node.state == state);
        let unpriced = nodes.clone().filter(|n| n.monthly.is_none()).count();
        let count = nodes.count();
        let price = monthly.and_then(|monthly| price(monthly, count, unpriced));
        let price = price.map(|price| format!(" ({price})")).unwrap_or_default();
        (count > 0 || monthly.is_some()).then(|| format!("{count} {}{price}", word(state)))
    };
    let parts: Vec<_> = states.into_iter().filter_map(describe).collect();
    format!("{}: {}", counted(report.nodes.len(), "node"), parts.join(", "))
}

fn price(monthly: f64, nodes: usize, unpriced: usize) -> Option<String> {
    let hedge = if unpriced > 0 { "at least " } else { "" };
    (unpriced < nodes).then(|| format!("{hedge}{} a month", money(monthly)))
}

fn word(state: ScaleDownState) -> &'static str {
    match state {
        ScaleDownState::Removable => "removable",
        ScaleDownState::Held => "held",
        ScaleDownState::Busy => "busy",
        ScaleDownState::Leaving => "leaving",
        _ => "unknown",
    }
}

fn assumptions(autoscaler: &AutoscalerSettings) -> String {
    let AutoscalerSettings { object, version, version_assumed, flags, .. } = autoscaler;
    let assumed = if *version_assumed { " (assumed)" } else { "" };
    let source = match object {
        Some(object) => format!("the flags of {object}"),
        None => "its default flags, as no Deployment of it was found".into(),
    };
    let mut text = format!("Rules of cluster autoscaler {version}{assumed}, with {source}");
    for (source, lead) in [(FlagSource::Cluster, ":"), (FlagSource::Given, "; given:")] {
        let flags = flags.iter().filter(|flag| flag.source == source);
        let flags: String = flags.map(|flag| format!(" --{}={}", flag.name, flag.value)).collect();
        if !flags.is_empty() {
            text.extend([lead, &flags]);
        }
    }
    text
}
