//! `poolwright node`.

use poolwright_client::{
    Scope,
    nodes::{ConditionRequest, KubeletReport, KubeletRequest},
};
use poolwright_core::{
    Error, Result, codes,
    conditions::{ConditionEdit, NodeCondition},
    taints::{Taint, TaintRequest, plan_taints},
    text::{counted, some_of},
};

use super::changes::render_ending;
use crate::{
    context::Context,
    output::{Page, Table, or_dash},
    progress::Display,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    selection: SelectionArgs,
}

#[derive(clap::Args)]
struct SelectionArgs {
    /// Choose the nodes of these pools, in place of naming them
    #[arg(long = "pool", value_name = "POOL", value_delimiter = ',', global = true)]
    pools: Vec<String>,
    /// Choose the nodes with these labels, in place of naming them
    #[arg(short = 'l', long, global = true)]
    selector: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add or remove taints
    Taint(TaintArgs),
    /// Set or remove a condition
    Condition(ConditionArgs),
    /// Show a kubelet's running settings, or those in which several differ
    KubeletConfig {
        /// The nodes
        #[arg(value_name = "NODE")]
        nodes: Vec<String>,
    },
}

#[derive(clap::Args)]
struct TaintArgs {
    /// The nodes, then key=value:Effect to add, or key:Effect- or key- to remove
    #[arg(value_name = "NODE|SPEC", required = true)]
    words: Vec<String>,
    /// Let a taint replace one with the same key and effect
    #[arg(long)]
    overwrite: bool,
    /// Let a taint replace every other with its key, whatever their effect
    #[arg(long)]
    replace_by_key: bool,
    #[command(flatten)]
    write: WriteArgs,
}

#[derive(clap::Args)]
struct ConditionArgs {
    /// The nodes, then TYPE=True, TYPE=False or TYPE=Unknown to set, or TYPE- to remove
    #[arg(value_name = "NODE|SPEC", required = true)]
    words: Vec<String>,
    /// Why, in one word for programs
    #[arg(long)]
    reason: Option<String>,
    /// Why, for people
    #[arg(long, allow_hyphen_values = true)]
    message: Option<String>,
    /// Move the heartbeat time even if nothing else changes
    #[arg(long)]
    heartbeat: bool,
    /// Allow one of the kubelet's own types, such as Ready
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    write: WriteArgs,
}

#[derive(clap::Args)]
struct WriteArgs {
    /// How often to read a node again after a conflict [default: 50]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(Args { action, selection }: Args, context: &Context) -> Result<Status> {
    match action {
        Action::Taint(args) => taint(args, selection, context).await,
        Action::Condition(args) => condition(args, selection, context).await,
        Action::KubeletConfig { nodes } => {
            let mut request = KubeletRequest::default().nodes(nodes).pools(selection.pools);
            request.selector = selection.selector;
            let report = context.cluster().await?.kubelet_configs(&request).await?;
            context.print(&report, |page| render_kubelets(page, &report))?;
            Ok(if report.findings.is_empty() { Status::Done } else { Status::Failed })
        }
    }
}

/// The specs, and the nodes. No node's name looks like a spec.
fn split(words: Vec<String>) -> (Vec<String>, Vec<String>) {
    words.into_iter().partition(|word| word.contains([':', '=']) || word.ends_with('-'))
}

async fn taint(args: TaintArgs, selection: SelectionArgs, context: &Context) -> Result<Status> {
    let (specs, nodes) = split(args.words);
    let mut request = TaintRequest::new(specs)
        .nodes(nodes)
        .pools(selection.pools)
        .overwrite(args.overwrite)
        .replace_by_key(args.replace_by_key)
        .dry_run(args.write.dry_run);
    request.selector = selection.selector;
    request.retries = args.write.retries;
    request.choice()?;
    let report = match context.files() {
        [] => context.cluster().await?.taint(&request, &Display::new(context).control).await?,
        _ => plan_taints(context.snapshot(Scope::Nodes).await?, &request)?,
    };
    context.print(&report, |page| {
        let list = |taints: &[Taint]| {
            let texts: Vec<_> = taints.iter().map(Taint::to_string).collect();
            or_dash((!texts.is_empty()).then(|| texts.join(" ")))
        };
        let mut table = Table::new(&["NODE", "ADDED", "REMOVED", "TAINTS"]);
        for node in &report.nodes {
            table.row([
                node.name.clone(),
                list(&node.added),
                list(&node.removed),
                list(&node.taints),
            ]);
        }
        page.table(&table);
        let has_changed = !report.dry_run && report.nodes.iter().any(|node| node.changed);
        let id = if has_changed { report.id.as_ref() } else { None };
        render_ending(page, id.map(|id| context.command("undo", id)));
    })?;
    Ok(Status::Done)
}

async fn condition(
    args: ConditionArgs,
    selection: SelectionArgs,
    context: &Context,
) -> Result<Status> {
    let (specs, nodes) = split(args.words);
    let [spec] = &specs[..] else {
        return Err(Error::input(
            codes::INVALID_CONDITION,
            format!("{} given, and one is needed", counted(specs.len(), "condition")),
        )
        .with_help(
            "write TYPE=True, TYPE=False or TYPE=Unknown to set one, or TYPE- to remove it",
        ));
    };
    let mut edit = parse_condition(spec).heartbeat(args.heartbeat).force(args.force);
    edit.reason = args.reason;
    edit.message = args.message;
    edit.validate()?;
    let mut request =
        ConditionRequest::new(edit).nodes(nodes).pools(selection.pools).dry_run(args.write.dry_run);
    request.selector = selection.selector;
    request.retries = args.write.retries;
    let report =
        context.cluster().await?.set_condition(&request, &Display::new(context).control).await?;
    context.print(&report, |page| {
        let describe = |it: &Option<NodeCondition>| {
            or_dash(it.as_ref().map(|it| format!("{} {}", it.status, it.reason)))
        };
        let mut table = Table::new(&["NODE", "BEFORE", "AFTER"]);
        for node in &report.nodes {
            table.row([node.name.clone(), describe(&node.before), describe(&node.after)]);
        }
        page.table(&table);
        if report.dry_run || report.nodes.iter().all(|node| !node.changed) {
            render_ending(page, None);
        }
    })?;
    Ok(Status::Done)
}

/// Reads `TYPE=STATUS` or `TYPE-`. Anything else gives an edit with no status, which is invalid.
fn parse_condition(spec: &str) -> ConditionEdit {
    if let Some((name, status)) = spec.split_once('=') {
        return ConditionEdit::new(name, status);
    }
    if let Some(name) = spec.strip_suffix('-') {
        return ConditionEdit::removal(name);
    }
    let mut edit = ConditionEdit::default();
    edit.r#type = spec.into();
    edit
}

fn render_kubelets(page: &mut Page, report: &KubeletReport) {
    let show = |value: &serde_json::Value| match value {
        serde_json::Value::Null => "(not set)".into(),
        serde_json::Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    if let [config] = report.nodes.values().collect::<Vec<_>>()[..] {
        let mut table = Table::new(&["SETTING", "VALUE"]);
        for (path, value) in config.by_path() {
            table.row([path, show(value)]);
        }
        page.table(&table);
    } else if report.differences.is_empty() {
        page.line(format!(
            "All {} have the same settings.",
            counted(report.nodes.len(), "kubelet")
        ));
    } else {
        let mut table = Table::new(&["SETTING", "VALUE", "NODES"]);
        for difference in &report.differences {
            for value in &difference.values {
                table.row([difference.setting.clone(), show(&value.value), some_of(&value.nodes)]);
            }
        }
        page.table(&table);
    }
    page.findings(&report.findings);
}
