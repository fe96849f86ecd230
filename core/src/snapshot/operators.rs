//! What is known of the operators that guard pods with budgets, or that inject sidecars into them.

use super::{Budget, OwnerReference, Pod};

pub(crate) struct Operator {
    pub name: &'static str,
    /// The API group of its custom resources.
    group: &'static str,
    /// What makes it open a budget that it keeps shut.
    pub cue: &'static str,
    /// The names of the local volumes that it injects, which hold nothing that outlives a pod. A
    /// `*` at the end stands for any ending.
    injected_volumes: &'static [&'static str],
}

const ON_CORDON: &str = "the node is cordoned";
const ON_EVICTION: &str = "the eviction is asked for";
/// For an operator that is not in the table.
pub(crate) const ON_EITHER: &str = "the node is cordoned and the eviction is asked for";

const OPERATORS: &[Operator] = &[
    guard("CloudNativePG", "postgresql.cnpg.io", ON_CORDON),
    guard("Longhorn", "longhorn.io", ON_CORDON),
    guard("KubeVirt", "kubevirt.io", ON_EVICTION),
    guard("Strimzi", "strimzi.io", ON_EVICTION),
    injector(
        "Istio",
        &[
            "istio-envoy",
            "istio-data",
            "istio-certs",
            "workload-socket",
            "credential-socket",
            "workload-certs",
        ],
    ),
    injector("Linkerd", &["linkerd-identity-*", "linkerd-proxy-*"]),
    injector("Consul", &["consul-connect-*"]),
    injector("Kuma", &["kuma-sidecar-tmp", "kuma-init-tmp"]),
    injector("Dapr", &["dapr-unix-domain-socket", "dapr-components-unix-domain-socket"]),
    injector("Vault", &["vault-secrets", "home-init", "home-sidecar", "vault-agent-cache"]),
    injector("Datadog", &["datadog-auto-instrumentation*"]),
    injector("OpenTelemetry", &["opentelemetry-auto-instrumentation*"]),
    injector("Cloud Storage FUSE", &["gke-gcsfuse-*"]),
];

const fn guard(name: &'static str, group: &'static str, cue: &'static str) -> Operator {
    Operator { name, group, cue, injected_volumes: &[] }
}

const fn injector(name: &'static str, injected_volumes: &'static [&'static str]) -> Operator {
    Operator { name, group: "", cue: ON_EITHER, injected_volumes }
}

impl Operator {
    /// The one that owns this budget, or this pod under it.
    pub fn guarding(budget: &Budget, pod: &Pod) -> Option<&'static Self> {
        budget
            .metadata
            .owner_references
            .iter()
            .chain(&pod.metadata.owner_references)
            .find_map(Self::of)
    }

    /// The one that controls this pod, and moves it on a cue.
    pub fn controlling(pod: &Pod) -> Option<&'static Self> {
        Self::of(pod.metadata.controller()?)
    }

    fn of(owner: &OwnerReference) -> Option<&'static Self> {
        let (group, _) = owner.api_version.split_once('/')?;
        OPERATORS.iter().find(|it| !it.group.is_empty() && group.ends_with(it.group))
    }

    /// The one that injects a volume of this name.
    pub fn injecting(volume: &str) -> Option<&'static Self> {
        let is_match = |name: &&str| {
            name.strip_suffix('*').map_or(volume == *name, |it| volume.starts_with(it))
        };
        OPERATORS.iter().find(|it| it.injected_volumes.iter().any(is_match))
    }
}
