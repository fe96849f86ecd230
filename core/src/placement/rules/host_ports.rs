//! Ports that a pod opens on its node.

use super::counts::Taken;
use crate::{Snapshot, placement::rule::*, snapshot::PodSpec};

const ANY_ADDRESS: &str = "0.0.0.0";

static IN_USE: Reason = Reason {
    name: "host-port",
    wording: "node(s) didn't have free ports for the requested pod ports",
    remedy: "drop the hostPort, or free that port on the target's nodes",
    blame: "the hostPort",
    relief: "use a Service in place of the hostPort",
    yields_to_preemption: true,
    is_shared: |_, _, _| false,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HostPort<'a> {
    number: i32,
    protocol: &'a str,
    address: &'a str,
}

pub(crate) fn of(spec: &PodSpec) -> Vec<HostPort<'_>> {
    let sidecars = spec.init_containers.iter().filter(|container| container.is_sidecar());
    let ports = spec.containers.iter().chain(sidecars).flat_map(|container| &container.ports);
    ports
        .map(|port| HostPort {
            number: match port.host_port {
                0 if spec.host_network => port.container_port,
                number => number,
            },
            protocol: if port.protocol.is_empty() { "TCP" } else { &port.protocol },
            address: if port.host_ip.is_empty() { ANY_ADDRESS } else { &port.host_ip },
        })
        .filter(|port| port.number > 0)
        .collect()
}

#[derive(Default)]
pub(crate) struct HostPorts<'a> {
    wanted: Vec<Vec<HostPort<'a>>>,
    taken: Taken<HostPort<'a>>,
}

impl<'a> Rule<'a> for HostPorts<'a> {
    const SCOPE: Scope = Scope::Room;

    fn prepare(&mut self, _: &'a Snapshot, pods: &[PodProfile<'a>]) {
        self.wanted = pods.iter().map(|it| of(&it.pod.spec)).collect();
    }

    fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
        !self.wanted[pod.id].is_empty()
    }

    fn check<'s>(&'s self, pod: &'s PodProfile<'a>, site: &Site<'s, '_>) -> Verdict<'s> {
        let clash = |a: &HostPort<'_>, b: &HostPort<'_>| {
            (a.number, a.protocol) == (b.number, b.protocol)
                && (a.address == b.address || a.address == ANY_ADDRESS || b.address == ANY_ADDRESS)
        };
        let is_taken = |a| self.taken.on(site.id).iter().any(|b| clash(a, b));
        if self.wanted[pod.id].iter().any(is_taken) { Err(IN_USE.error()) } else { Ok(()) }
    }

    fn count(&mut self, &Binding { profile, id, .. }: &Binding<'_, 'a>, change: i32) {
        self.taken.count(id, &self.wanted[profile.id], change);
    }
}
