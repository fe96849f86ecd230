//! `poolwright optimize`.

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    optimize::{Optimization, OptimizeRequest, PoolSummary, Recipe, optimize},
    text::{counted, some_of},
};

use crate::{
    choice::choice,
    context::Context,
    output::{Page, Table, money},
    pricing::{PricingArgs, percentage},
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// The pools whose pods to find new pools for [default: every autoscaled pool]
    #[arg(value_name = "POOL", value_delimiter = ',')]
    pools: Vec<String>,
    /// How much of each node's room to leave free [default: 10]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    headroom: Option<f64>,
    /// The most pools for each set of pods that stays apart [default: 3]
    #[arg(long, value_name = "N")]
    max_pools: Option<usize>,
    /// Choose only among these types, such as 'n2d-*'; repeatable [default: current general-purpose, compute and memory families]
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    machine_type: Vec<String>,
    /// Choose among these architectures, amd64 or arm64 [default: each pod's present one]
    #[arg(long, value_delimiter = ',')]
    arch: Vec<String>,
    /// Move the pods that can stand it to spot machines
    #[arg(long)]
    spot: bool,
    /// How to write down the new pools [default: karpenter where it runs the old ones, and otherwise commands]
    #[arg(long, value_name = "FORM", value_parser = choice::<Recipe>(&["commands", "terraform", "karpenter"]))]
    emit: Option<Recipe>,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = OptimizeRequest::default()
        .pools(args.pools)
        .machine_types(args.machine_type)
        .arch(args.arch)
        .spot(args.spot)
        .pricing(args.pricing.load()?);
    request.headroom = args.headroom;
    request.max_pools = args.max_pools;
    request.emit = args.emit;
    request.check()?;
    let answer = optimize(context.snapshot(Scope::Everything).await?, &request)?;
    context.print(&answer, |page| render(page, &answer))?;
    Ok(Status::Done)
}

fn render(page: &mut Page, answer: &Optimization) {
    let mut table = Table::new(&["", "POOL", "TYPE", ">NODES", ">MONTHLY", "IN PLACE OF"]);
    for (heading, pools) in [("Today", &answer.current_pools), ("Proposed", &answer.pools)] {
        for (index, pool) in pools.iter().enumerate() {
            table.row(row(if index == 0 { heading } else { "" }, pool));
        }
    }
    page.table(&table);
    if !answer.kept_nodes.is_empty() {
        page.line(format!(
            "{} would stay: {}",
            counted(answer.kept_nodes.len(), "node"),
            some_of(&answer.kept_nodes)
        ));
    }
    page.gap();
    page.findings(&answer.findings);
    page.heading(&answer.headline);
    answer.summary.iter().for_each(|sentence| page.line(sentence));

    for (heading, steps) in
        [("Create the pools", &answer.create), ("Move the pods", &answer.migrate)]
    {
        if !steps.is_empty() {
            page.heading(heading);
            steps.iter().flat_map(|step| step.lines()).for_each(|line| page.line(line));
        }
    }
    page.gap();
    page.notes(&answer.notes);
}

fn row(heading: &str, pool: &PoolSummary) -> [String; 6] {
    [
        heading.into(),
        pool.name.clone(),
        format!("{}{}", pool.machine_type, if pool.spot { ", spot" } else { "" }),
        pool.nodes.to_string(),
        pool.monthly.map_or("unpriced".into(), money),
        some_of(&pool.replaces),
    ]
}
