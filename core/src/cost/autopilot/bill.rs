//! What each pod is charged: for its own requests, or for its share of a machine.

use std::collections::BTreeMap;

use super::{
    AutopilotPod,
    ComputeClass::*,
    class::{
        Choice, {self},
    },
    machines::{
        Need, NoMachine, {self},
    },
    size::{
        Size, {self},
    },
};
use crate::{
    Quantity, Snapshot,
    apimachinery::resources::{CPU, MEMORY},
    cost::{
        GIB, Rates,
        machine::GPU,
        rates::{Market, Quote},
        report::{nominal_weights, shares_of},
        tidy,
    },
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
    /// Pods in classes that are billed by the node are priced afterwards, by [`charge`].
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
                (choice.class, choice.is_alone, sized) = (class, true, fitting);
            }
        }
        notes.append(&mut sized.notes);
        let gpus = if choice.class == Accelerator {
            pod.spec.effective_requests().amount(GPU).units()
        } else {
            0
        };
        let (gpus, charge) = (gpus.clamp(0, 1 << 16) as u32, Charge::Unpriced(String::new()));
        let offered = node.and_then(|node| Some(node.gpus()? / node.size_in(GPU)));
        let gpu_share = offered.unwrap_or(1.0).min(1.0);
        if gpus > 0 && gpu_share < 1.0 {
            notes.push("it shares a GPU today, and is taken to keep doing so".into());
            choice.is_alone = false;
        }
        let (size, machine) = (sized.size, None);
        let mut bill = Self { pod, choice, charge, region, size, gpus, gpu_share, machine, notes };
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

    fn market(&self) -> Market<'a> {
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
            rates.rate(item, market).ok_or_else(|| market.lacks(item))
        };
        let compute = rate(items[0], market)? * self.size.vcpus()
            + rate(items[1], market)? * self.size.memory_gib();
        // Storage has no Spot rate.
        let storage =
            rate("autopilot/pod-storage/ephemeral_ssd_gib", Market { spot: false, ..market })?;
        Ok(Charge::Priced { compute, storage: storage * self.size.storage_gib() })
    }

    fn amounts(&self) -> [f64; 3] {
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
                Charge::Priced { compute, storage } => Some(tidy(compute.hourly + storage.hourly)),
                _ => None,
            },
            adjustments: self.notes,
        }
    }
}

/// What else is on a node whose machine is paid for.
#[derive(Default)]
struct Neighbours {
    daemons: Vec<usize>,
    /// Whether those are paid for already: by another machine, or beside pods that pay by the pod.
    are_billed: bool,
    /// What the system's own take, as in [`Bill::amounts`].
    reserved: [f64; 3],
}

/// Prices the machines. Pods that share a node today, and may on Autopilot, share one there.
/// The DaemonSet pods among `system` are free, but take up room.
pub(super) fn charge<'a>(bills: &mut [Bill<'a>], system: &[&Pod], rates: &'a Rates) {
    let mut machines = BTreeMap::<_, Vec<usize>>::new();
    for (index, Bill { pod, choice, charge, .. }) in bills.iter().enumerate() {
        if choice.is_by_node() && !matches!(charge, Charge::Rejected(_)) {
            let kind = (
                choice.accelerator,
                choice.family,
                choice.is_spot,
                choice.is_alone.then_some(index),
            );
            machines.entry((pod.node_name.as_str(), kind)).or_default().push(index);
        }
    }
    let mut neighbours: BTreeMap<_, Neighbours> =
        machines.keys().map(|(node, _)| (*node, Default::default())).collect();
    for (index, bill) in bills.iter().enumerate().filter(|(_, bill)| !bill.choice.is_by_node()) {
        match neighbours.get_mut(bill.pod.node_name.as_str()) {
            Some(here) if bill.pod.is_daemon() => here.daemons.push(index),
            Some(here) => here.are_billed = true,
            None => {}
        }
    }
    for pod in system.iter().filter(|pod| pod.is_daemon()) {
        let Some(here) = neighbours.get_mut(pod.node_name.as_str()) else { continue };
        let requests = pod.spec.effective_requests();
        here.reserved[0] += requests.amount(CPU).to_f64();
        here.reserved[1] += requests.amount(MEMORY).to_f64() / GIB;
    }
    for ((node, _), mut payers) in machines {
        let Some(Neighbours { daemons, are_billed, reserved }) = neighbours.get_mut(node) else {
            continue;
        };
        let [vcpus, memory_gib, gpus] = std::array::from_fn(|at| {
            let own = payers.iter().chain(&*daemons).map(|&it| bills[it].amounts()[at]);
            reserved[at] + own.sum::<f64>()
        });
        let amounts = [vcpus, memory_gib, tidy(gpus).ceil()];
        let (first, own) = (&bills[payers[0]], payers.len());
        let Choice { class, family, accelerator, .. } = first.choice;
        let found = match (class, accelerator) {
            (Accelerator, None) => Err(NoMachine::Unpriced("no known GPU model".into())),
            _ => machines::smallest(
                &Need { market: first.market(), family, accelerator, amounts },
                rates,
            ),
        };
        let machine = match found {
            Ok(machine) => machine,
            Err(failure) => {
                let charge = match failure {
                    NoMachine::Unpriced(why) => Charge::Unpriced(why),
                    NoMachine::TooLarge => Charge::Rejected(format!(
                        "no machine for {} is large enough",
                        accelerator.unwrap_or(family)
                    )),
                };
                payers.iter().for_each(|&it| bills[it].charge = charge.clone());
                continue;
            }
        };
        if !std::mem::replace(are_billed, true) {
            payers.extend(&*daemons);
        }
        let requests: Vec<_> = payers.iter().map(|&it| bills[it].amounts()).collect();
        let [vcpus, memory_gib, gpus] = machine.amounts;
        // With no room given, the payers share all of it, used or not.
        let shares = shares_of(nominal_weights(vcpus, memory_gib, gpus), [0.0; 3], &requests);
        let whole: f64 = shares.iter().sum();
        for (at, (&payer, share)) in payers.iter().zip(shares).enumerate() {
            let share = if whole > 0.0 { share / whole } else { 1.0 / payers.len() as f64 };
            let bill = &mut bills[payer];
            bill.charge =
                Charge::Priced { compute: machine.quote * share, storage: Quote::default() };
            bill.notes.push(format!(
                "pays {:.0}% of one {}, which is billed whole",
                share * 100.0,
                machine.name
            ));
            bill.machine = Some(machine.name.clone());
            if at >= own {
                bill.choice.class = class;
            }
        }
    }
}
