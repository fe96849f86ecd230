//! The Autopilot cost calculator's command line, and its JSON.

use std::{collections::BTreeMap, path::PathBuf};

use poolwright_client::{Scope, files};
use poolwright_core::{
    Error, Result, codes,
    cost::{self, AutopilotPod, AutopilotRequest, ComputeClass, CostRequest, NodeCost},
};
use serde::Serialize;
use serde_json::{Serializer, ser::PrettyFormatter};

use crate::{
    commands::autopilot,
    context::Context,
    output::{self, Page},
    status::Status,
};

/// Prices the cluster's pods on GKE Autopilot.
#[derive(clap::Parser)]
#[command(name = "autopilot-cost-calculator")]
struct Flags {
    /// Print JSON, keyed by node
    #[arg(long)]
    json: bool,
    /// Write that JSON to this file
    #[arg(long, requires = "json")]
    json_file: Option<PathBuf>,
    /// Read this file in place of a cluster; repeatable
    #[arg(long, alias = "f", value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// The kubeconfig
    #[arg(long)]
    kubeconfig: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Node<'a> {
    name: &'a str,
    workloads: Option<Vec<Workload<'a>>>,
    instance_type: &'a str,
    region: &'a str,
    spot: bool,
    /// Null in place of a sum that lacks a pod.
    cost: Option<f64>,
    accelerator: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Workload<'a> {
    name: &'a str,
    #[serde(rename = "Node_name")]
    node_name: &'a str,
    containers: usize,
    cpu: i64,
    /// Both in decimal megabytes.
    memory: i64,
    storage: i64,
    accelerator_type: &'a str,
    accelerator_amount: u32,
    cost: Option<f64>,
    compute_class: u8,
}

pub async fn run(arguments: &[String], context: &Context) -> Result<Status> {
    let flags: Flags = super::go_flags::parse(arguments);
    let mut context = super::with_kubeconfig(context, flags.kubeconfig);
    context.global.files.extend(flags.filename);
    let snapshot = context.snapshot(Scope::Pools).await?;
    let report = cost::autopilot(snapshot, &AutopilotRequest::default())?;
    if !flags.json {
        context.print(&report, |page| autopilot::render(page, &report, false))?;
        return Ok(Status::Done);
    }
    let mut notes = Page::default();
    notes.findings(&report.findings);
    notes.findings(&report.rejected);
    notes.eprint();

    let today = cost::cost(snapshot, &CostRequest::default())?;
    let mut nodes: BTreeMap<_, _> =
        today.nodes.iter().map(|it| (it.name.as_str(), node(it))).collect();
    for pod in &report.pods {
        if let Some(node) = nodes.get_mut(pod.node.as_str()) {
            node.workloads.get_or_insert_default().push(workload(pod));
            node.cost = node.cost.zip(pod.hourly).map(|(sum, more)| sum + more);
        }
    }
    let mut json = Vec::new();
    let written = nodes.serialize(&mut Serializer::with_formatter(
        &mut json,
        PrettyFormatter::with_indent(b"    "),
    ));
    written.map_err(|error| {
        Error::input(codes::UNWRITABLE_FILE, error.to_string()).with_source(error)
    })?;
    json.push(b'\n');
    match flags.json_file.filter(|path| !path.as_os_str().is_empty()) {
        Some(path) => files::replace(&path, &json)?,
        None => output::write(|out| out.write_all(&json))?,
    }
    Ok(Status::Done)
}

fn node(node: &NodeCost) -> Node<'_> {
    Node {
        name: &node.name,
        workloads: None,
        instance_type: node.machine_type.as_deref().unwrap_or_default(),
        region: node.region.as_deref().unwrap_or_default(),
        spot: node.spot,
        cost: Some(0.0),
        accelerator: node.accelerator.as_deref().unwrap_or_default(),
    }
}

fn workload(pod: &AutopilotPod) -> Workload<'_> {
    Workload {
        name: pod.pod.split_once('/').map_or(&pod.pod, |(_, name)| name),
        node_name: &pod.node,
        containers: pod.containers,
        cpu: pod.cpu.millis(),
        memory: pod.memory.units() / 1_000_000,
        storage: pod.ephemeral_storage.units() / 1_000_000,
        accelerator_type: pod.accelerator.as_deref().unwrap_or_default(),
        accelerator_amount: pod.gpus,
        cost: pod.hourly,
        compute_class: match pod.class {
            ComputeClass::Balanced => 1,
            ComputeClass::ScaleOut => 2,
            ComputeClass::ScaleOutArm64 => 3,
            ComputeClass::Performance => 4,
            ComputeClass::Accelerator => 5,
            _ => 0,
        },
    }
}
