//! What each pod is charged: for its own requests, or for its share of a machine.

use super::{
    AutopilotPod,
    ComputeClass::*,
    class::{self, Choice},
    machines::Machine,
    size::{self, Size},
};
use crate::{
    Quantity, Snapshot,
    cost::{Rates, machine::GPU, market::Market, rates::Quote, rounded},
    snapshot::{Pod, PodMetrics},
};

pub(super) struct Bill<'a> {
    pub pod: &'a Pod,
    pub choice: Choice<'a>,
    pub charge: Charge<'a>,
    region: &'a str,
    size: Size,
    gpus: u32,
    /// The part of a whole GPU that each of them is.
    gpu_share: f64,
    machine: Option<String>,
    notes: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Charge<'a> {
    Priced { compute: Quote<'a>, storage: Quote<'a> },
    Unpriced(String),
    Rejected(String),
}

impl<'a> Bill<'a> {
    /// Pods in classes that are billed by the node are priced afterwards, by `node_billing`.
    pub fn new(
        snapshot: &'a Snapshot,
        pod: &'a Pod,
        region: Option<&'a str>,
        usage: Option<&PodMetrics>,
        rates: &'a Rates,
    ) -> Self {
        let node = snapshot.node(&pod.node_name);
        let region = region.or_else(|| node?.region()).unwrap_or_default();
        let has_scale_out_arm =
            || rates.rate("autopilot/scale-out-arm/vcpu", Market { region, spot: false }).is_some();
        let mut notes = Vec::new();
        let mut choice = class::choose(pod, node, &has_scale_out_arm, &mut notes);
        let mut sized = size::size(pod, choice.class, usage);
        if let Some(first) =
            sized.rejection.as_ref().filter(|it| it.is_too_large && !pod.is_daemon())
        {
            let mut larger =
                choice.larger().iter().map(|class| (*class, size::size(pod, *class, usage)));
            if let Some((class, fitting)) = larger.find(|(_, sized)| sized.rejection.is_none()) {
                notes.push(format!("{}, so it needs the {class} class", first.reason));
                choice.class = class;
                choice.is_alone = true;
                sized = fitting;
            }
        }
        notes.append(&mut sized.notes);
        let gpus = if choice.class == Accelerator {
            pod.spec.effective_requests().amount(GPU).units()
        } else {
            0
        };
        let gpus = gpus.clamp(0, 1 << 16) as u32;
        let offered = node.and_then(|node| Some(node.gpus()? / node.capacity_of(GPU)));
        let gpu_share = offered.unwrap_or(1.0).min(1.0);
        if gpus > 0 && gpu_share < 1.0 {
            notes.push("it shares a GPU today, and is taken to keep doing so".into());
            choice.is_alone = false;
        }
        let mut bill = Self {
            pod,
            choice,
            charge: Charge::Unpriced(String::new()),
            region,
            size: sized.size,
            gpus,
            gpu_share,
            machine: None,
            notes,
        };
        if bill.choice.class == Balanced && bill.choice.is_arm && bill.choice.is_selected {
            bill.charge = Charge::Rejected("it selects arm64, which Balanced lacks".into());
            return bill;
        }
        match sized.rejection {
            Some(rejection) => bill.charge = Charge::Rejected(rejection.reason),
            None if !bill.choice.is_by_node() => {
                bill.charge = bill.by_pod(rates).unwrap_or_else(Charge::Unpriced)
            }
            None => {}
        }
        bill
    }

    pub fn market(&self) -> Market<'a> {
        Market { region: self.region, spot: self.choice.is_spot }
    }

    fn by_pod(&self, rates: &'a Rates) -> Result<Charge<'a>, String> {
        let market = self.market();
        let items = match self.choice.class {
            Balanced => ["autopilot/balanced/vcpu", "autopilot/balanced/memory_gib"],
            ScaleOut => ["autopilot/scale-out-x86/vcpu", "autopilot/scale-out-x86/memory_gib"],
            ScaleOutArm64 => ["autopilot/scale-out-arm/vcpu", "autopilot/scale-out-arm/memory_gib"],
            _ if self.choice.is_arm
                && rates.rate("autopilot/general-purpose-arm/vcpu", market).is_some() =>
            {
                ["autopilot/general-purpose-arm/vcpu", "autopilot/general-purpose-arm/memory_gib"]
            }
            _ => ["autopilot/general-purpose/vcpu", "autopilot/general-purpose/memory_gib"],
        };
        let rate = |item: &str, market: Market<'_>| {
            rates.rate(item, market).ok_or_else(|| market.missing_rate(item))
        };
        let compute = rate(items[0], market)? * self.size.vcpus()
            + rate(items[1], market)? * self.size.memory_gib();
        // Storage has no Spot rate.
        let storage =
            rate("autopilot/pod-storage/ephemeral_ssd_gib", Market { spot: false, ..market })?;
        Ok(Charge::Priced { compute, storage: storage * self.size.storage_gib() })
    }

    /// Charges the pod `share` of a machine, in place of its own requests.
    pub fn charge_for_machine(&mut self, machine: &Machine<'a>, share: f64) {
        self.charge = Charge::Priced { compute: machine.quote * share, storage: Quote::default() };
        self.machine = Some(machine.name.clone());
        self.notes.push(format!(
            "pays {:.0}% of one {}, which is billed whole",
            share * 100.0,
            machine.name
        ));
    }

    /// Its vCPUs, GiB and GPUs.
    pub fn amounts(&self) -> [f64; 3] {
        [self.size.vcpus(), self.size.memory_gib(), f64::from(self.gpus) * self.gpu_share]
    }

    pub fn describe(self, snapshot: &Snapshot) -> AutopilotPod {
        let Self { pod, choice, size, .. } = self;
        AutopilotPod {
            pod: pod.metadata.full_name(),
            workload: snapshot.owner_of(pod).to_string(),
            node: pod.node_name.to_string(),
            containers: pod.spec.containers.len(),
            class: choice.class,
            spot: choice.is_spot,
            cpu: Quantity::from_millis(size.cpu),
            memory: Quantity::from_bytes(size.memory),
            ephemeral_storage: Quantity::from_bytes(size.storage),
            gpus: self.gpus,
            accelerator: choice.accelerator.map(String::from),
            machine: self.machine,
            hourly: match self.charge {
                Charge::Priced { compute, storage } => {
                    Some(rounded(compute.hourly + storage.hourly))
                }
                _ => None,
            },
            adjustments: self.notes,
        }
    }
}
