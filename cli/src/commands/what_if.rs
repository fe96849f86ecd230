//! `poolwright what-if`.

use std::path::PathBuf;

use poolwright_client::{Scope, files};
use poolwright_core::{
    Result,
    text::some_of,
    what_if::{Scenario, WhatIfRequest, what_if},
};

use crate::{
    context::Context,
    output::{Page, Table, money},
    pricing::PricingArgs,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// Lose this zone, or each one in turn
    #[arg(long, value_name = "ZONE|each")]
    lose_zone: Option<String>,
    /// Lose so many nodes, the worst that can be found
    #[arg(long, value_name = "N")]
    lose_nodes: Option<usize>,
    /// Lose every spot node, with no new ones to be had
    #[arg(long)]
    lose_spot: bool,
    /// Scale every HorizontalPodAutoscaler to its maximum
    #[arg(long)]
    hpa_max: bool,
    /// Apply these manifests, such as the output of Helm or Kustomize; repeatable, and - is stdin
    #[arg(long, value_name = "FILE", num_args = 1..)]
    apply: Vec<PathBuf>,
    /// The namespace of the manifests that name none [default: default]
    #[arg(short, long, value_name = "NAMESPACE", requires = "apply")]
    namespace: Option<String>,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    context.refuse_csv()?;
    let mut request = WhatIfRequest::default()
        .lose_spot(args.lose_spot)
        .hpa_max(args.hpa_max)
        .pricing(args.pricing.load()?);
    (request.lose_zone, request.lose_nodes, request.namespace) =
        (args.lose_zone, args.lose_nodes, args.namespace);
    request.apply = args.apply.iter().map(|path| files::read_text(path)).collect::<Result<_>>()?;
    request.manifest_files = args.apply.iter().map(|path| files::display_name(path)).collect();
    request.check()?;
    let report = what_if(context.snapshot(Scope::EverythingWithUsage).await?, &request)?;
    context.print(&report, |page| {
        scenarios(page, &report.scenarios);
        page.findings(&report.findings);
        page.heading(&report.headline);
        page.notes(&report.notes);
    })?;
    Ok(if report.survives { Status::Done } else { Status::Findings })
}

/// A row for each, and then what each has to tell.
pub fn scenarios(page: &mut Page, all: &[Scenario]) {
    let mut table = Table::new(&[
        "SCENARIO",
        "SURVIVES",
        ">DOWN AT ONCE",
        ">STAY DOWN",
        ">PENDING",
        ">NODES LOST",
        ">ADDED",
        ">MONTHLY",
    ]);
    for it in all {
        let counts = [
            it.down_at_once.len(),
            it.down.len(),
            it.pending.len(),
            it.nodes_lost.len(),
            it.nodes_added,
        ];
        let verdict = [it.name.clone(), if it.survives { "yes" } else { "no" }.into()];
        table.row(
            verdict
                .into_iter()
                .chain(counts.map(|count| count.to_string()))
                .chain([it.monthly_after.map_or("unknown".into(), money)]),
        );
    }
    page.table(&table);
    for scenario in all {
        let is_chosen = scenario.name.contains("lose-nodes");
        if is_chosen || !scenario.findings.is_empty() || !scenario.growth.is_empty() {
            page.heading(&scenario.name);
        }
        if is_chosen {
            page.line(format!("Lost: {}", some_of(&scenario.nodes_lost)));
        }
        let growth = Vec::from_iter(
            scenario.growth.iter().map(|(pool, nodes)| format!("{nodes} to {pool}")),
        );
        if !growth.is_empty() {
            page.line(format!("Nodes added: {}", growth.join(", ")));
        }
        page.findings(&scenario.findings);
    }
    page.gap();
}
