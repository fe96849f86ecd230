//! The scheduler's filters: one ordered list of rules, each in a file of its own with its state.

pub(super) mod disks;
pub(crate) mod host_ports;
pub(super) mod node_affinity;
pub(super) mod pod_affinity;
pub(super) mod pod_query;
pub(super) mod resources;
pub(super) mod spread;
pub(super) mod taints;
pub(super) mod unmodelled;
pub(super) mod volume_limits;
pub(super) mod volumes;

mod counts;

use super::{fit_error::FitError, rule::*};
use crate::{Snapshot, snapshot::Node};

/// Declares `Rules`, each of whose methods calls the [`Rule`] method of its name on every rule.
macro_rules! rules {
    ($($name:ident: $rule:ty,)*) => {
        #[derive(Default)]
        pub(super) struct Rules<'a> {
            $(pub $name: $rule,)*
        }

        impl<'a> Rules<'a> {
            pub fn prepare(&mut self, snapshot: &'a Snapshot, pods: &[PodProfile<'a>]) {
                $(self.$name.prepare(snapshot, pods);)*
            }

            pub fn singles_out(&self, pod: &PodProfile<'a>) -> bool {
                $(self.$name.singles_out(pod))||*
            }

            /// Runs the rules whose scope is `wanted`, up to the first that refuses.
            pub fn check<'s>(
                &'s self,
                pod: &'s PodProfile<'a>,
                site: &Site<'s, '_>,
                mut wanted: impl FnMut(Scope) -> bool,
            ) -> Verdict<'s> {
                let mut stage = 0;
                $(
                    stage += 1;
                    if wanted(<$rule>::SCOPE) && let Err(error) = self.$name.check(pod, site) {
                        return Err(FitError { stage, ..error });
                    }
                )*
                Ok(())
            }

            pub fn holds(&self, pods: &[&PodProfile<'a>], site: &Site<'_, '_>) -> bool {
                $(self.$name.holds(pods, site))&&*
            }

            pub fn update_node(&mut self, id: NodeId, node: &Node, presence: Presence) {
                $(self.$name.update_node(id, node, presence);)*
            }

            pub fn count(&mut self, binding: &Binding<'_, 'a>, change: i32) {
                $(self.$name.count(binding, change);)*
            }
        }
    };
}

// In the scheduler's order.
rules! {
    taints: taints::Taints,
    node_affinity: node_affinity::NodeAffinity,
    host_ports: host_ports::HostPorts<'a>,
    resources: resources::Requests,
    volume_limits: volume_limits::VolumeLimits<'a>,
    volumes: volumes::Volumes,
    spread: spread::Spread<'a>,
    pod_affinity: pod_affinity::PodAffinity<'a>,
    // The scheduler lacks this one. It is last, so that its refusal means that a pod would be bound.
    disks: disks::Disks<'a>,
}
