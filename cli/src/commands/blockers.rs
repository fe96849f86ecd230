//! `poolwright blockers`.

use std::{path::PathBuf, time::SystemTime};

use poolwright_client::Scope;
use poolwright_core::{
    Result,
    scale_down::{BlockerCause, BlockersReport, BlockersRequest, ScaleDownNode, blockers},
};

use crate::{
    context::Context,
    output::{Page, Table, Tone, money},
    patches,
    pricing::PricingArgs,
    status::Status,
};

const FIXES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Report only on these nodes or pools, and spell out each node's reasons
    #[arg(value_name = "NODE|POOL", value_delimiter = ',')]
    only: Vec<String>,
    /// Assume this autoscaler flag, such as skip-nodes-with-local-storage=false; repeatable
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    autoscaler_flag: Vec<String>,
    /// Write the fixes into this new folder, as a Kustomize component
    #[arg(long, value_name = "FOLDER")]
    write_patches: Option<PathBuf>,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Status> {
    let mut request = BlockersRequest::default()
        .only(args.only)
        .patch_files(args.write_patches.is_some())
        .pricing(args.pricing.load()?)
        .now(SystemTime::now().into());
    for flag in &args.autoscaler_flag {
        let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
        request = request.flag(name, value);
    }
    let report = blockers(context.snapshot(Scope::Everything).await?, &request)?;
    context.refuse_csv()?;
    let written = args
        .write_patches
        .map(|folder| patches::write(&folder, &report.patch_files))
        .transpose()?;
    context.print(&report, |page| {
        render(page, &report, !request.only.is_empty());
        written.into_iter().for_each(|sentence| page.line(sentence));
    })?;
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
    page.heading(&report.headline);
    page.notes(&report.notes);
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
            node.state.name(),
            &codes.join(", "),
        ]);
    }
    table
}

fn render_cause(page: &mut Page, cause: &BlockerCause) {
    page.heading(&cause.headline);
    page.line(format!("  {}", cause.frees_text));
    page.help(cause.help.as_ref());
    for fix in cause.fixes.iter().take(FIXES_SHOWN) {
        let by_hand = || format!("merge into the manifest of {}: {}", fix.object, fix.patch);
        page.labelled(Tone::Good, "  fix", &fix.command.clone().unwrap_or_else(by_hand));
    }
    if cause.fixes.len() > FIXES_SHOWN {
        page.toned(
            Tone::Faint,
            format!("  and {} more; -o json lists them all", cause.fixes.len() - FIXES_SHOWN),
        );
    }
    if cause.fixes.iter().any(|fix| fix.restarts_pods) {
        page.labelled(
            Tone::Faint,
            "  note",
            "a patch of a pod template restarts the workload's pods",
        );
    }
}
