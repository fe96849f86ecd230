//! `poolwright optimize`.

use std::path::PathBuf;

use poolwright_client::{Scope, files};
use poolwright_core::{
    Result,
    optimize::{
        CommandLine, Optimization, OptimizeRequest, PoolSummary, Recipe, optimize,
        optimize_and_propose,
    },
    text::{counted, some_of},
};

use super::{apply::save, rightsize, run_options::PolicyArgs, what_if};
use crate::{
    choice::choice,
    context::Context,
    output::{Format, Page, Table, money},
    pricing::{PricingArgs, percentage},
    status::Status,
    usage::UsageArgs,
};

#[derive(clap::Args)]
#[command(mut_group("PolicyArgs", |group| group.requires("save_plan")))]
pub struct Args {
    /// The pools whose pods to find new pools for [default: every autoscaled pool]
    #[arg(value_name = "POOL", value_delimiter = ',')]
    pools: Vec<String>,
    /// How much of each node's room to leave free [default: 10]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    headroom: Option<f64>,
    /// The most pools for each set of pods that stays apart; unless it is given, each further one must save 3% and $50 a month [default: 3]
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
    /// Give the new pools the settings of the old ones, as gcloud, aws, az or kubectl describes them; repeatable
    #[arg(long, value_name = "FILE", num_args = 1..)]
    describe: Vec<PathBuf>,
    /// Choose the requests too, by the containers' usage
    #[arg(long)]
    rightsize: bool,
    /// Make the pools survive lose-zone[=ZONE], lose-nodes=N, lose-spot or hpa-max; join those that happen together with commas; repeatable
    #[arg(long, value_name = "SCENARIO", num_args = 1..)]
    survive: Vec<String>,
    /// Save the proposal as a plan for `apply`
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,
    #[command(flatten)]
    pricing: PricingArgs,
    #[command(flatten)]
    usage: UsageArgs,
    #[command(flatten, next_help_heading = "Options of the saved plan")]
    policy: PolicyArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = OptimizeRequest::default()
        .pools(args.pools)
        .machine_types(args.machine_type)
        .arch(args.arch)
        .spot(args.spot)
        .rightsize(args.rightsize)
        .survive(args.survive)
        .policy(args.policy.policy())
        .pricing(args.pricing.load()?);
    request.headroom = args.headroom;
    request.max_pools = args.max_pools;
    request.emit = args.emit;
    request.descriptions =
        args.describe.iter().map(|path| files::read_text(path)).collect::<Result<_>>()?;
    let texts =
        |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy().into()).collect();
    request.command_line = CommandLine {
        kubeconfig: context.global.kubeconfig.clone(),
        context: context.global.context.first().cloned(),
        price_files: texts(&args.pricing.prices),
        description_files: texts(&args.describe),
        usage_flags: args.usage.flags(),
        plan_file: args.save_plan.as_ref().map(|path| path.to_string_lossy().into()),
    };
    request.check()?;
    context.refuse_csv()?;
    let snapshot = args.usage.snapshot(context, Scope::EverythingWithUsage).await?;
    let (answer, saved) = match &args.save_plan {
        Some(path) => optimize_and_propose(snapshot, &request)
            .map(|(answer, plan)| (answer, plan.and_then(|plan| save(&plan, path))))?,
        None => (optimize(snapshot, &request)?, Ok(())),
    };
    // A script reads one JSON value, which is then the error.
    if saved.is_ok() || context.format() == Format::Table {
        context.print(&answer, |page| render(page, &answer))?;
    }
    let survives = answer.scenarios.iter().all(|scenario| scenario.survives);
    saved.map(|()| if survives { Status::Done } else { Status::Findings })
}

fn render(page: &mut Page, answer: &Optimization) {
    page.table(&table(answer));
    if !answer.kept_nodes.is_empty() {
        page.line(format!(
            "{} would stay: {}",
            counted(answer.kept_nodes.len(), "node"),
            some_of(&answer.kept_nodes)
        ));
    }
    page.gap();
    if !answer.edits.is_empty() {
        rightsize::containers(page, &answer.containers, false);
    }
    if !answer.scenarios.is_empty() {
        what_if::scenarios(page, &answer.scenarios);
    }
    page.findings(&answer.findings);
    page.heading(&answer.headline);
    answer.summary.iter().for_each(|sentence| page.line(sentence));
    rightsize::edits(page, &answer.edits);

    // A plan that is saved before anything else is done is of the proposal on the screen.
    let (save, apply) = answer.migrate.split_at(answer.migrate.len().saturating_sub(1));
    let steps = [
        ("Check first", &answer.prepare[..]),
        ("Save the plan", save),
        ("Create the pools", &answer.create),
        ("Move the pods", apply),
        ("Once they have moved", &answer.finish),
    ];
    for (heading, steps) in steps.into_iter().filter(|(_, steps)| !steps.is_empty()) {
        page.heading(heading);
        steps.iter().flat_map(|step| step.lines()).for_each(|line| page.line(line));
    }
    page.gap();
    page.notes(&answer.notes);
}

/// Each half adds up to its amount in the headline.
fn table(answer: &Optimization) -> Table {
    let mut table = Table::new(&["", "POOL", "TYPE", ">NODES", ">MONTHLY", "IN PLACE OF"]);
    let today = answer.current_pools.iter().map(|pool| row(pool, String::new()));
    let proposed = answer.pools.iter().map(|pool| {
        row(pool, if pool.is_new { some_of(&pool.replaces) } else { "(same pool)".into() })
    });
    let kept = answer.kept_pools.iter().map(|pool| row(pool, "(nodes that stay)".into()));
    let halves = [
        ("Today", Vec::from_iter(today), answer.commitments_before),
        ("Proposed", Vec::from_iter(proposed.chain(kept)), answer.commitments_after),
    ];
    for (heading, mut rows, commitments) in halves {
        if commitments != 0.0 {
            rows.push(["", "(commitments)", "", "", &money(commitments), ""].map(String::from));
        }
        rows.iter_mut().take(1).for_each(|first| first[0] = heading.into());
        rows.into_iter().for_each(|row| table.row(row));
    }
    table
}

fn row(pool: &PoolSummary, in_place_of: String) -> [String; 6] {
    [
        String::new(),
        pool.name.clone(),
        format!("{}{}", pool.machine_type, if pool.spot { ", spot" } else { "" }),
        pool.nodes.to_string(),
        pool.monthly.map_or("unpriced".into(), money),
        in_place_of,
    ]
}
