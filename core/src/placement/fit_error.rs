//! Why a node refuses a pod.

use std::fmt;

use crate::snapshot::NodeTaint;

/// The first rule that fails. The rules between pods carry their topology key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FitError<'a> {
    Cordoned,
    Taint(&'a NodeTaint),
    NodeAffinity,
    HostPort,
    TooManyPods,
    Insufficient(&'a str),
    Claim(&'a str),
    VolumeLimit,
    VolumeBinding,
    VolumeAffinity,
    VolumeZone,
    NoTopologyLabel(&'a str),
    Spread(&'a str),
    Affinity(&'a str),
    AntiAffinity(&'a str),
    /// By the anti-affinity of a pod that is there already.
    ExistingAntiAffinity(&'a str),
}

impl FitError<'_> {
    /// The rule's stable name.
    pub fn rule(self) -> &'static str {
        match self {
            Self::Cordoned => "cordon",
            Self::Taint(_) => "taint",
            Self::NodeAffinity => "node-affinity",
            Self::HostPort => "host-port",
            Self::TooManyPods => "pod-count",
            Self::Insufficient(_) => "resources",
            Self::VolumeLimit => "volume-limit",
            Self::VolumeBinding => "volume-binding",
            Self::Claim(_) => "claim",
            Self::VolumeAffinity => "volume-affinity",
            Self::VolumeZone => "volume-zone",
            Self::NoTopologyLabel(_) | Self::Spread(_) => "topology-spread",
            Self::Affinity(_) => "pod-affinity",
            Self::AntiAffinity(_) => "pod-anti-affinity",
            Self::ExistingAntiAffinity(_) => "existing-anti-affinity",
        }
    }

    /// How far through the scheduler's filters the pod got.
    pub fn stage(self) -> u8 {
        match self {
            Self::Cordoned | Self::Taint(_) => 0,
            Self::NodeAffinity => 1,
            Self::HostPort => 2,
            Self::TooManyPods | Self::Insufficient(_) => 3,
            Self::VolumeLimit
            | Self::VolumeBinding
            | Self::Claim(_)
            | Self::VolumeAffinity
            | Self::VolumeZone => 4,
            Self::NoTopologyLabel(_) | Self::Spread(_) => 5,
            Self::Affinity(_) | Self::AntiAffinity(_) | Self::ExistingAntiAffinity(_) => 6,
        }
    }

    /// Whether taking other pods off the node might get the pod past this rule.
    pub fn may_yield_to_preemption(self) -> bool {
        matches!(
            self,
            Self::HostPort
                | Self::TooManyPods
                | Self::Insufficient(_)
                | Self::VolumeLimit
                | Self::Spread(_)
                | Self::AntiAffinity(_)
                | Self::ExistingAntiAffinity(_)
        )
    }

    /// What would get the pod past this rule.
    pub fn remedy(self) -> String {
        match self {
            Self::Cordoned => "uncordon a node outside the pools being emptied".into(),
            Self::Taint(taint) => {
                format!(
                    "add a toleration for {} to the pod template, or remove the taint",
                    taint.key
                )
            }
            Self::NodeAffinity => {
                "change the pod template's nodeSelector or node affinity, or label the target"
                    .into()
            }
            Self::HostPort => "drop the hostPort, or free that port on the target's nodes".into(),
            Self::TooManyPods => "move to a pool that allows more pods a node".into(),
            Self::Insufficient(name) => {
                format!("request less {name}, or move to a pool whose nodes have more")
            }
            Self::VolumeLimit => {
                "move to a pool whose nodes attach more volumes, or that has more nodes".into()
            }
            Self::VolumeBinding => {
                "give the target a node where its StorageClass has or can make a volume".into()
            }
            Self::Claim(_) => "restore the claim and its volume first".into(),
            Self::VolumeAffinity | Self::VolumeZone => {
                "give the target a node where the volume is, or move the data first".into()
            }
            Self::NoTopologyLabel(key) => format!("give the target's nodes the label {key}"),
            Self::Spread(key) => format!(
                "give the target nodes in every {key}, or set `nodeTaintsPolicy: Honor` on the \
                 constraint so that cordoned nodes stop counting"
            ),
            Self::Affinity(_) => {
                "move the pods that it must be near as well, or make the affinity preferred".into()
            }
            Self::AntiAffinity(key) | Self::ExistingAntiAffinity(key) => {
                format!("give the target another {key}, or make the anti-affinity preferred")
            }
        }
    }
}

/// In the words of the scheduler's own events, which operators search for.
impl fmt::Display for FitError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let predicate = match self {
            Self::TooManyPods => return f.write_str("Too many pods"),
            Self::Insufficient(name) => return write!(f, "Insufficient {name}"),
            Self::Claim(fault) => return write!(f, "node(s) can't be used, as {fault}"),
            Self::Taint(NodeTaint { key, value, .. }) => {
                return write!(f, "node(s) had untolerated taint {{{key}: {value}}}");
            }
            Self::Cordoned => "were unschedulable",
            Self::NodeAffinity => "didn't match Pod's node affinity/selector",
            Self::HostPort => "didn't have free ports for the requested pod ports",
            Self::VolumeLimit => "exceed max volume count",
            Self::VolumeBinding => "didn't find available persistent volumes to bind",
            Self::VolumeAffinity => "had volume node affinity conflict",
            Self::VolumeZone => "had no available volume zone",
            Self::NoTopologyLabel(_) => {
                "didn't match pod topology spread constraints (missing required label)"
            }
            Self::Spread(_) => "didn't match pod topology spread constraints",
            Self::Affinity(_) => "didn't match pod affinity rules",
            Self::AntiAffinity(_) => "didn't match pod anti-affinity rules",
            Self::ExistingAntiAffinity(_) => "didn't satisfy existing pods anti-affinity rules",
        };
        write!(f, "node(s) {predicate}")
    }
}

/// How many nodes refuse a pod for each reason.
#[derive(Debug, Default)]
pub(crate) struct Diagnosis<'a>(Vec<(FitError<'a>, usize)>);

impl<'a> Diagnosis<'a> {
    pub fn add(&mut self, fit_error: FitError<'a>, nodes: usize) {
        match self.0.iter_mut().find(|(known, _)| *known == fit_error) {
            Some((_, count)) => *count += nodes,
            None if nodes > 0 => self.0.push((fit_error, nodes)),
            None => {}
        }
    }

    /// The scheduler's summary: `0/3 nodes are available: 3 Insufficient cpu`.
    pub fn summary(&self, total: usize) -> String {
        let refused: usize = self.0.iter().map(|(_, count)| count).sum();
        let mut reasons: Vec<_> = self.0.iter().map(|(why, n)| format!("{n} {why}")).collect();
        reasons.sort();
        let colon = if reasons.is_empty() { "" } else { ": " };
        let available = total.saturating_sub(refused);
        format!("{available}/{total} nodes are available{colon}{}", reasons.join(", "))
    }
}
