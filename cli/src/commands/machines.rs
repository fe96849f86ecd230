//! `poolwright machines`.

use poolwright_core::{
    Result,
    cost::{Machine, MachineList, MachinesRequest, Provider, machines},
};

use crate::{
    choice::choice,
    context::Context,
    output::{self, Format, Page, Table, cell, hourly_money, or_dash},
    pricing::PricingArgs,
    status::Status,
};

#[derive(clap::Args)]
pub struct Args {
    /// The cloud [default: the one that has the region]
    #[arg(long, value_parser = choice::<Provider>(&["gcp", "aws", "azure"]))]
    provider: Option<Provider>,
    /// The region, such as us-central1, eu-west-2 or uksouth
    #[arg(long)]
    region: String,
    /// The most pods on a node [default: the platform's]
    #[arg(long, value_name = "N")]
    max_pods: Option<u32>,
    /// The version of Kubernetes, on which reservations depend [default: any from 1.29 to 1.36]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
    #[command(flatten)]
    pricing: PricingArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Status> {
    context.refuse_files()?;
    let mut request = MachinesRequest::new(args.region).pricing(args.pricing.load()?);
    request.provider = args.provider;
    request.max_pods = args.max_pods;
    request.kubernetes_version = args.kubernetes_version;
    let list = machines(&request)?;
    match context.format() {
        Format::Csv => print_csv(&list)?,
        _ => context.print(&list, |page| render(page, &list))?,
    }
    Ok(Status::Done)
}

fn render(page: &mut Page, list: &MachineList) {
    let mut table = Table::new(&[
        "TYPE",
        "ARCH",
        ">VCPUS",
        ">GIB",
        "GPUS",
        ">HOURLY",
        ">SPOT",
        ">ALLOCATABLE CPU",
        ">MEMORY",
        ">PODS",
    ]);
    for machine in &list.machines {
        let free = machine.allocatable;
        table.row([
            machine.machine_type.clone(),
            machine.arch.into(),
            machine.vcpus.to_string(),
            machine.memory_gib.to_string(),
            or_dash(machine.gpu_model.map(|model| format!("{} x {model}", machine.gpus))),
            or_dash(machine.hourly.map(hourly_money)),
            or_dash(machine.spot_hourly.map(hourly_money)),
            format!("{}m", free.cpu_millicores),
            format!("{}Mi", free.memory_bytes >> 20),
            free.pods.to_string(),
        ]);
    }
    page.table(&table);
    page.gap();
    page.notes(&list.notes);
}

fn print_csv(list: &MachineList) -> Result<()> {
    let header = [
        "machine_type",
        "arch",
        "vcpus",
        "memory_gib",
        "gpus",
        "gpu_model",
        "hourly",
        "spot_hourly",
        "cpu_millicores",
        "memory_bytes",
        "pods",
        "rates_date",
        "spot_rates_date",
    ];
    let row = |it: &Machine| {
        vec![
            it.machine_type.clone(),
            it.arch.into(),
            it.vcpus.to_string(),
            it.memory_gib.to_string(),
            it.gpus.to_string(),
            cell(it.gpu_model),
            cell(it.hourly),
            cell(it.spot_hourly),
            it.allocatable.cpu_millicores.to_string(),
            it.allocatable.memory_bytes.to_string(),
            it.allocatable.pods.to_string(),
            list.rates_date.clone(),
            cell(list.spot_rates_date.as_ref()),
        ]
    };
    output::csv(&header, list.machines.iter().map(row))
}
