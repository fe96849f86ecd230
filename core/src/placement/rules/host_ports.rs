//! Ports that a pod opens on its node.

use crate::{placement::fit_error::FitError, snapshot::PodSpec};

const ANY_ADDRESS: &str = "0.0.0.0";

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

pub(crate) fn check(
    wanted: &[HostPort<'_>],
    used: &[HostPort<'_>],
) -> Result<(), FitError<'static>> {
    let clash = |a: &HostPort<'_>, b: &HostPort<'_>| {
        (a.number, a.protocol) == (b.number, b.protocol)
            && (a.address == b.address || a.address == ANY_ADDRESS || b.address == ANY_ADDRESS)
    };
    let is_taken = wanted.iter().any(|a| used.iter().any(|b| clash(a, b)));
    if is_taken { Err(FitError::HostPort) } else { Ok(()) }
}
