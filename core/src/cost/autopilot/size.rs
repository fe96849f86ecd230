//! Autopilot's defaults, minimums, ratios and maximums. Bursting is taken to be on.

use super::ComputeClass::{self, *};
use crate::{
    Quantity,
    apimachinery::resources::{CPU, MEMORY, Resources},
    snapshot::{Container, Pod, PodMetrics, protection::SAFE_TO_EVICT},
};

const MIB: i64 = 1 << 20;
const GIB: i64 = 1 << 30;
const STORAGE: &str = "ephemeral-storage";
/// Far above any maximum, and far below where sums could overflow.
const CEILING: i64 = 1 << 52;

/// Millicores and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Size {
    pub cpu: i64,
    pub memory: i64,
    pub storage: i64,
}

struct Rules {
    default: Size,
    least: (i64, i64),
    most: (i64, i64),
    /// GiB for each vCPU: the least and the most.
    ratio: Option<(f64, f64)>,
    most_storage: i64,
}

impl Rules {
    fn of(class: ComputeClass, pod: &Pod, has_higher_minimums: bool) -> Self {
        let default = Size { cpu: 500, memory: 2 * GIB, storage: GIB };
        let by_pod = |least, raised, most: (i64, i64), ratio| Self {
            default,
            least: if has_higher_minimums { raised } else { least },
            most: (most.0 * 1000, most.1 * GIB),
            ratio: Some(ratio),
            most_storage: 10 * GIB,
        };
        let mut rules = match class {
            GeneralPurpose => by_pod((50, 52 * MIB), (500, GIB / 2), (30, 110), (1.0, 6.5)),
            Balanced => by_pod((250, GIB / 2), (1000, 4 * GIB), (222, 851), (1.0, 8.0)),
            ScaleOut => by_pod((250, GIB), (500, 2 * GIB), (54, 216), (4.0, 4.0)),
            ScaleOutArm64 => by_pod((250, GIB), (500, 2 * GIB), (43, 172), (4.0, 4.0)),
            Performance | Accelerator => {
                let default = Size { storage: GIB, ..Size::default() };
                Self {
                    default,
                    least: (0, 0),
                    most: (i64::MAX, i64::MAX),
                    ratio: None,
                    most_storage: 56 << 40,
                }
            }
        };
        if pod.is_daemon() {
            let default = Size { cpu: 50, memory: 100 * MIB, storage: 100 * MIB };
            rules = Self { default, least: (1, 2 * MIB), ratio: None, ..rules };
        } else if class == Balanced && has_higher_minimums {
            rules.default = Size { cpu: 2000, memory: 8 * GIB, ..default };
        }
        rules
    }
}

/// What a pod would be billed for, and why Autopilot would reject it, if it would.
pub(super) struct Adjusted {
    pub size: Size,
    pub notes: Vec<String>,
    pub rejection: Option<Rejection>,
}

pub(super) struct Rejection {
    pub reason: String,
    /// Whether a larger class could take it.
    pub is_too_large: bool,
}

pub(super) fn size(pod: &Pod, class: ComputeClass, usage: Option<&PodMetrics>) -> Adjusted {
    let has_anti_affinity = !pod.spec.affinity.pod_anti_affinity.required.is_empty();
    let higher_minimums = higher_minimums_reason(pod, has_anti_affinity);
    let rules = Rules::of(class, pod, higher_minimums.is_some());
    let mut notes = Vec::new();
    let mut size = total(pod, &rules, usage, &mut notes);

    let asked = size;
    let (least_cpu, least_memory) = rules.least;
    size.cpu = size.cpu.max(least_cpu);
    size.memory = size.memory.max(least_memory);
    let is_below = size != asked;
    if is_below {
        let reason = match higher_minimums {
            Some(why) if !pod.is_daemon() => format!(" for a pod with {why}"),
            _ => String::new(),
        };
        notes.push(format!("raised to {size}, the minimum{reason}"));
    }
    if let Some((low, high)) = rules.ratio {
        let before = size;
        size.memory = size.memory.max(memory_for(size.cpu, low));
        size.cpu = size.cpu.max(cpu_for(size.memory, high));
        let ratio = if low == high { format!("exactly {low}") } else { format!("{low} to {high}") };
        if size != before {
            notes.push(format!("raised to {size}, as {class} takes {ratio} GiB a vCPU"));
        }
    }
    if size.storage < 10 * MIB {
        size.storage = 10 * MIB;
        notes.push("ephemeral storage raised to the minimum of 10Mi".into());
    }

    let most = Size { cpu: rules.most.0, memory: rules.most.1, storage: 0 };
    let (reason, is_too_large) = if size.cpu > most.cpu || size.memory > most.memory {
        (format!("{size} is above the {class} maximum of {most}"), true)
    } else if size.storage > rules.most_storage {
        let [has, most] = [size.storage, rules.most_storage].map(Quantity::from_bytes);
        (format!("{has} of ephemeral storage is above the {class} maximum of {most}"), true)
    } else if is_below && has_anti_affinity && !pod.is_daemon() {
        let least = Size { cpu: least_cpu, memory: least_memory, storage: 0 };
        (format!("with pod anti-affinity it must ask for at least {least}, not {asked}"), false)
    } else {
        return Adjusted { size, notes, rejection: None };
    };
    Adjusted { size, notes, rejection: Some(Rejection { reason, is_too_large }) }
}

/// What makes higher minimums apply to a pod, if anything does.
fn higher_minimums_reason(pod: &Pod, has_anti_affinity: bool) -> Option<&'static str> {
    let is_separating = |key: &str| {
        !["cloud.google.com/", "kubernetes.io/", "k8s.io/", "nvidia.com/"]
            .iter()
            .any(|own| key.contains(own))
            && pod.spec.tolerations.iter().any(|toleration| toleration.key == key)
    };
    let terms =
        pod.spec.affinity.node_affinity.required.iter().flat_map(|it| &it.node_selector_terms);
    let tested = terms.flat_map(|term| &term.match_expressions).map(|test| test.key.as_str());
    if has_anti_affinity {
        Some("anti-affinity")
    } else if pod.metadata.annotations.get(SAFE_TO_EVICT) == Some("false") {
        Some("safe-to-evict: \"false\"")
    } else {
        let mut keys = pod.spec.node_selector.iter().map(|(key, _)| key).chain(tested);
        keys.any(is_separating).then_some("workload separation")
    }
}

/// The greater of the largest init container and the sum of those that keep running.
fn total(pod: &Pod, rules: &Rules, usage: Option<&PodMetrics>, notes: &mut Vec<String>) -> Size {
    let (sidecars, inits): (Vec<_>, Vec<_>) =
        pod.spec.init_containers.iter().partition(|c| c.is_sidecar());
    let whole = Size::of(&pod.spec.resources.defaulted_requests());
    let mut sum = Size::default();
    for container in pod.spec.containers.iter().chain(sidecars) {
        let mut ignored = Vec::new();
        let is_overruled = whole.cpu > 0 && whole.memory > 0;
        let size =
            of_container(container, rules, usage, if is_overruled { &mut ignored } else { notes });
        sum = sum.combined(size, |a, b| (a + b).min(CEILING));
    }
    if whole != Size::default() {
        sum = sum.combined(whole, |containers, pod| if pod > 0 { pod } else { containers });
        notes.push("its pod-level requests stand for its containers'".into());
    }
    let peak = inits.iter().fold(sum, |peak, init| {
        peak.combined(Size::of(&init.resources.defaulted_requests()), i64::max)
    });
    if peak != sum {
        notes.push("an init container asks for more than the others together".into());
    }
    peak
}

fn of_container(
    container: &Container,
    rules: &Rules,
    usage: Option<&PodMetrics>,
    notes: &mut Vec<String>,
) -> Size {
    let name = &container.name;
    let mut size = Size::of(&container.resources.defaulted_requests());
    let (low, high) = rules.ratio.unwrap_or_default();
    let asked = size;
    match (size.cpu, size.memory, rules.ratio) {
        (0, 0, _) => size = Size { storage: size.storage, ..rules.default },
        (0, memory, Some(_)) => size.cpu = cpu_for(memory, high),
        (cpu, 0, Some(_)) => size.memory = memory_for(cpu, low),
        (0, _, None) => size.cpu = rules.default.cpu,
        (_, 0, None) => size.memory = rules.default.memory,
        _ => {}
    }
    if size != asked {
        notes.push(format!("container {name} lacks a request, and gets {size}"));
    }
    if size.storage == 0 {
        size.storage = rules.default.storage;
        let storage = Quantity::from_bytes(size.storage);
        notes.push(format!("container {name} gets the default {storage} of ephemeral storage"));
    }
    let used = usage.and_then(|pod| pod.containers.iter().find(|used| used.name == *name));
    let raised =
        size.combined(used.map(|used| Size::of(&used.usage)).unwrap_or_default(), i64::max);
    if raised != size {
        notes.push(format!("container {name} uses more than it asks for: {raised}"));
    }
    raised
}

/// In whole MiB, rounded up.
fn memory_for(cpu: i64, gib_per_vcpu: f64) -> i64 {
    ((cpu as f64 * gib_per_vcpu * 1024.0 / 1000.0 - 1e-9).ceil() as i64).min(CEILING / MIB) * MIB
}

/// In whole millicores, rounded up. If the memory is only above the ratio because it was itself
/// rounded up to a whole MiB, this rounds down.
fn cpu_for(memory: i64, gib_per_vcpu: f64) -> i64 {
    let exact = |memory: i64| memory as f64 / GIB as f64 / gib_per_vcpu * 1000.0;
    let lower = exact(memory).floor() as i64;
    if lower > 0 && memory_for(lower, gib_per_vcpu) >= memory {
        lower
    } else {
        exact(memory).ceil() as i64
    }
}

impl Size {
    fn of(amounts: &Resources) -> Self {
        let bounded = |amount: i64| amount.clamp(0, CEILING);
        let [memory, storage] = [MEMORY, STORAGE].map(|name| bounded(amounts.amount(name).units()));
        Self { cpu: bounded(amounts.amount(CPU).millis()), memory, storage }
    }

    fn combined(self, other: Self, by: impl Fn(i64, i64) -> i64) -> Self {
        Self {
            cpu: by(self.cpu, other.cpu),
            memory: by(self.memory, other.memory),
            storage: by(self.storage, other.storage),
        }
    }

    pub fn vcpus(self) -> f64 {
        self.cpu as f64 / 1000.0
    }

    pub fn memory_gib(self) -> f64 {
        self.memory as f64 / GIB as f64
    }

    pub fn storage_gib(self) -> f64 {
        self.storage as f64 / GIB as f64
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} CPU and {}",
            Quantity::from_millis(self.cpu),
            Quantity::from_bytes(self.memory)
        )
    }
}
