//! Prices the classes that are billed by the node, where pods pay shares of a whole machine.

use std::collections::BTreeMap;

use super::{
    ComputeClass,
    bill::{Bill, Charge},
    class::Choice,
    machines::{self, Machine, Need, NoMachine},
};
use crate::{
    apimachinery::resources::{CPU, MEMORY},
    cost::{GIB, Rates, allocation::shares_of, rounded, weights::nominal_weights},
    snapshot::Pod,
};

/// Pods with equal keys share one machine.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MachineKey<'a> {
    node: &'a str,
    accelerator: Option<&'a str>,
    family: &'a str,
    is_spot: bool,
    /// The index of the bill, for a pod that gets a machine to itself.
    sole_pod: Option<usize>,
}

/// The pods on a node that are not themselves billed by the node.
#[derive(Default)]
struct OtherPods {
    /// The indices of the DaemonSet pods' bills.
    daemons: Vec<usize>,
    /// Whether those are paid for already: by another machine, or beside pods that pay by the pod.
    are_billed: bool,
    /// What the system's DaemonSet pods request, as in [`Bill::amounts`].
    reserved: [f64; 3],
}

/// Prices the machines. Pods that share a node today, and may on Autopilot, share one there.
/// The DaemonSet pods among `system` are free, but take up room.
pub(super) fn charge<'a>(bills: &mut [Bill<'a>], system: &[&Pod], rates: &'a Rates) {
    let machines = group_by_machine(bills);
    let mut others_by_node = other_pods(machines.keys().map(|key| key.node), bills, system);
    for (key, mut payers) in machines {
        let Some(others) = others_by_node.get_mut(key.node) else { continue };
        let machine = match find_machine(bills, &payers, others, rates) {
            Ok(machine) => machine,
            Err(charge) => {
                for payer in payers {
                    bills[payer].charge = charge.clone();
                }
                continue;
            }
        };
        if !others.are_billed {
            others.are_billed = true;
            for &daemon in &others.daemons {
                bills[daemon].choice.class = bills[payers[0]].choice.class;
            }
            payers.extend(&others.daemons);
        }
        split_price(&machine, &payers, bills);
    }
}

/// The indices of the bills that share each machine.
fn group_by_machine<'a>(bills: &[Bill<'a>]) -> BTreeMap<MachineKey<'a>, Vec<usize>> {
    let mut machines = BTreeMap::<_, Vec<usize>>::new();
    for (index, Bill { pod, choice, charge, .. }) in bills.iter().enumerate() {
        if choice.is_by_node() && !matches!(charge, Charge::Rejected(_)) {
            let key = MachineKey {
                node: &pod.node_name,
                accelerator: choice.accelerator,
                family: choice.family,
                is_spot: choice.is_spot,
                sole_pod: choice.is_alone.then_some(index),
            };
            machines.entry(key).or_default().push(index);
        }
    }
    machines
}

fn other_pods<'a>(
    nodes: impl Iterator<Item = &'a str>,
    bills: &[Bill<'_>],
    system: &[&Pod],
) -> BTreeMap<&'a str, OtherPods> {
    let mut by_node: BTreeMap<_, _> = nodes.map(|node| (node, OtherPods::default())).collect();
    for (index, bill) in bills.iter().enumerate().filter(|(_, bill)| !bill.choice.is_by_node()) {
        match by_node.get_mut(bill.pod.node_name.as_str()) {
            Some(others) if bill.pod.is_daemon() => others.daemons.push(index),
            Some(others) => others.are_billed = true,
            None => {}
        }
    }
    for pod in system.iter().filter(|pod| pod.is_daemon()) {
        let Some(others) = by_node.get_mut(pod.node_name.as_str()) else { continue };
        let requests = pod.spec.effective_requests();
        others.reserved[0] += requests.amount(CPU).to_f64();
        others.reserved[1] += requests.amount(MEMORY).to_f64() / GIB;
    }
    by_node
}

/// The smallest machine for the payers and the node's DaemonSet pods, or else each payer's charge.
fn find_machine<'a>(
    bills: &[Bill<'a>],
    payers: &[usize],
    others: &OtherPods,
    rates: &'a Rates,
) -> Result<Machine<'a>, Charge<'a>> {
    let first = &bills[payers[0]];
    let Choice { class, family, accelerator, .. } = first.choice;
    if class == ComputeClass::Accelerator && accelerator.is_none() {
        return Err(Charge::Unpriced("no known GPU model".into()));
    }
    let [vcpus, memory_gib, gpus] = std::array::from_fn(|resource| {
        let pods = payers.iter().chain(&others.daemons);
        let requested: f64 = pods.map(|&index| bills[index].amounts()[resource]).sum();
        others.reserved[resource] + requested
    });
    let amounts = [vcpus, memory_gib, rounded(gpus).ceil()];
    let need = Need { market: first.market(), family, accelerator, amounts };
    machines::smallest(&need, rates).map_err(|failure| match failure {
        NoMachine::Unpriced(why) => Charge::Unpriced(why),
        NoMachine::TooLarge => Charge::Rejected(format!(
            "no machine for {} is large enough",
            accelerator.unwrap_or(family)
        )),
    })
}

fn split_price<'a>(machine: &Machine<'a>, payers: &[usize], bills: &mut [Bill<'a>]) {
    let requests: Vec<_> = payers.iter().map(|&payer| bills[payer].amounts()).collect();
    let [vcpus, memory_gib, gpus] = machine.amounts;
    // With nothing given as allocatable, the payers share the whole machine, used or not.
    let shares = shares_of(nominal_weights(vcpus, memory_gib, gpus), [0.0; 3], &requests);
    let whole: f64 = shares.iter().sum();
    for (&payer, share) in payers.iter().zip(shares) {
        let share = if whole > 0.0 { share / whole } else { 1.0 / payers.len() as f64 };
        bills[payer].charge_for_machine(machine, share);
    }
}
