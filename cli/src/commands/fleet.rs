//! `poolwright fleet`.

use poolwright_client::{contexts, fleet};
use poolwright_core::{
    Error, Result, codes,
    fleet::{ClusterRow, Fleet},
};

use crate::{
    context::Context,
    output::{self, Format, Page, Table, Tone, cell, money},
    pricing::PricingArgs,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// More contexts, after those given with --context
    #[arg(value_name = "CONTEXT")]
    more_contexts: Vec<String>,
    /// Read every context of the kubeconfig
    #[arg(long, conflicts_with = "more_contexts")]
    all_contexts: bool,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let pricing = args.pricing.load()?;
    let options = context.connect_options();
    let named = [context.global.context.clone(), args.more_contexts].concat();
    let fleet = match (context.files(), named.is_empty(), args.all_contexts) {
        ([], false, false) => fleet::read_contexts(&named, &options, &pricing).await,
        ([], true, true) => fleet::read_contexts(&all_contexts(context)?, &options, &pricing).await,
        (files @ [_, ..], true, false) => {
            fleet::read_dumps(files, &context.snapshot_options(), &pricing)
        }
        _ => {
            let error = Error::input(
                codes::INVALID_ARGUMENT,
                "the clusters have to be named in exactly one way",
            );
            return Err(error.with_help(
                "give --context for each, or --all-contexts, or -f for each cluster's snapshot",
            ));
        }
    };
    match context.format() {
        Format::Csv => print_csv(&fleet)?,
        _ => context.print(&fleet, |page| render(page, &fleet))?,
    }
    Ok(if fleet.failed > 0 { Status::Failed } else { Status::Done })
}

fn all_contexts(context: &Context) -> Result<Vec<String>> {
    let none = || {
        Error::input(codes::INVALID_KUBECONFIG, "the kubeconfig has no contexts")
            .with_help("set KUBECONFIG, or give --kubeconfig")
    };
    Some(contexts(&context.connect_options())?).filter(|names| !names.is_empty()).ok_or_else(none)
}

fn amounts(row: &ClusterRow) -> [Option<f64>; 4] {
    [row.monthly, row.idle_monthly, row.held_monthly, row.optimize_saving_monthly]
}

fn render(page: &mut Page, fleet: &Fleet) {
    let mut table = Table::new(&[
        "CLUSTER",
        ">NODES",
        ">MONTHLY",
        ">IDLE",
        ">HELD",
        ">OPTIMIZE SAVES",
        "PROBLEM",
    ]);
    for row in &fleet.clusters {
        let at_least = if row.unpriced_nodes > Some(0) { "at least " } else { "" };
        let amounts = amounts(row).map(|amount| {
            amount.map_or("unknown".into(), |amount| format!("{at_least}{}", money(amount)))
        });
        let facts =
            [row.name.clone(), row.nodes.map_or("unknown".into(), |nodes| nodes.to_string())];
        table.row(facts.into_iter().chain(amounts).chain([cell(row.error.as_ref())]));
    }
    page.table(&table);
    for row in fleet.clusters.iter().filter(|row| !row.findings.is_empty()) {
        page.heading(&row.name);
        page.findings(&row.findings);
    }
    page.heading(&fleet.headline);
    page.toned(
        Tone::Faint,
        "Amounts are in US dollars a month. Idle, held and saved money overlap, and do not add up.",
    );
    page.notes(&fleet.notes);
}

fn print_csv(fleet: &Fleet) -> Result<()> {
    let header = [
        "cluster",
        "nodes",
        "unpriced_nodes",
        "monthly",
        "idle_monthly",
        "held_monthly",
        "optimize_saving_monthly",
        "error",
    ];
    let cells = |row: &ClusterRow| {
        let facts = [row.name.clone(), cell(row.nodes), cell(row.unpriced_nodes)];
        facts.into_iter().chain(amounts(row).map(cell)).chain([cell(row.error.as_ref())]).collect()
    };
    output::csv(&header, fleet.clusters.iter().map(cells))
}
