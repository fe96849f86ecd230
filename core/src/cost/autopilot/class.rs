//! Which class a pod selects or, where it selects none, needs.

use super::ComputeClass::{self, *};
use crate::{
    apimachinery::selector::Operator,
    cost::machine::{ACCELERATOR, ACCELERATOR_COUNT, GPU},
    snapshot::{Node, Pod},
};

const CLASS: &str = "cloud.google.com/compute-class";
const FAMILY: &str = "cloud.google.com/machine-family";
const ARCH: &str = "kubernetes.io/arch";
const TPU: &str = "google.com/tpu";
const COMPUTE_OPTIMIZED: &[&str] = &["c2", "c2d", "h3", "h4d"];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Choice<'a> {
    pub class: ComputeClass,
    /// Whether the pod's own selectors name the class, so that it cannot move to a larger one.
    pub is_selected: bool,
    pub is_arm: bool,
    pub is_spot: bool,
    /// The machine series, in the Performance class.
    pub family: &'a str,
    pub accelerator: Option<&'a str>,
    /// In a class that is billed by the node, whether it gets one to itself.
    pub is_alone: bool,
}

pub(super) fn choose<'a>(
    pod: &'a Pod,
    node: Option<&'a Node>,
    has_scale_out_arm: &dyn Fn() -> bool,
    notes: &mut Vec<String>,
) -> Choice<'a> {
    let selects = |key| selected(pod, node, key);
    let named = selects(CLASS).map(str::to_lowercase).unwrap_or_default();
    let is_arm_named = selects(ARCH) == Some("arm64") || named.starts_with("autopilot-arm");
    let is_on_arm =
        selects(ARCH).is_none() && node.is_some_and(|node| node.label(ARCH) == Some("arm64"));
    let is_arm = is_arm_named
        || is_on_arm && !matches!(&*named, "balanced" | "autopilot" | "autopilot-spot");
    let is_spot = is_spot(pod, node, &named, notes);
    let mut choice = Choice {
        class: GeneralPurpose,
        is_selected: true,
        is_arm,
        is_spot,
        family: selects(FAMILY).unwrap_or(if is_arm { "c4a" } else { "c4" }),
        accelerator: None,
        is_alone: named == "performance",
    };
    let requests = pod.spec.effective_requests();
    let series = node.and_then(|node| node.machine_type()?.split('-').next());
    let mut needs = |class, why: &str, selector: String| {
        notes.push(format!("{why}, so it needs the {class} class: select {selector}"));
        class
    };
    choice.class = match &*named {
        _ if !requests.amount(GPU).is_zero() || !requests.amount(TPU).is_zero() => {
            choice.accelerator = selects(ACCELERATOR).or_else(|| node?.accelerator());
            choice.is_alone =
                selects(ACCELERATOR).is_some() && selects(ACCELERATOR_COUNT).is_none();
            if selects(ACCELERATOR).is_some() || requests.amount(GPU).is_zero() {
                Accelerator
            } else {
                let model = choice.accelerator.unwrap_or("MODEL");
                needs(Accelerator, "it asks for GPUs", format!("{ACCELERATOR}: {model}"))
            }
        }
        "balanced" => Balanced,
        "scale-out" if is_arm => ScaleOutArm64,
        "scale-out" => ScaleOut,
        "performance" => Performance,
        _ if selects(FAMILY).is_some() => Performance,
        "autopilot" | "autopilot-spot" | "autopilot-arm" | "autopilot-arm-spot" => GeneralPurpose,
        _ => {
            choice.is_selected = false;
            match series.filter(|series| COMPUTE_OPTIMIZED.contains(series)) {
                // A DaemonSet's pod runs wherever there is a node, and calls for none.
                _ if pod.is_daemon() || is_arm_named => GeneralPurpose,
                Some(series) => {
                    choice.family = series;
                    needs(
                        Performance,
                        "it runs on a compute-optimized node",
                        format!("{FAMILY}: {series}"),
                    )
                }
                None if is_arm && has_scale_out_arm() => needs(
                    ScaleOutArm64,
                    "it runs on Arm",
                    format!("{CLASS}: Scale-Out and {ARCH}: arm64"),
                ),
                None if is_arm => needs(GeneralPurpose, "it runs on Arm", format!("{ARCH}: arm64")),
                None => GeneralPurpose,
            }
        }
    };
    if !named.is_empty() && !choice.is_selected {
        notes.push(format!(
            "its compute class {named} is not built in, so it is priced as if it had none"
        ));
    }
    choice
}

fn is_spot(pod: &Pod, node: Option<&Node>, class: &str, notes: &mut Vec<String>) -> bool {
    let keys = ["cloud.google.com/gke-spot", "cloud.google.com/gke-preemptible"];
    if keys.iter().any(|key| selected(pod, node, key) == Some("true"))
        || matches!(class, "autopilot-spot" | "autopilot-arm-spot")
    {
        return true;
    }
    let is_on_spot = node.is_some_and(Node::is_spot);
    if is_on_spot && !pod.is_daemon() {
        notes.push(format!(
            "it runs on a spot node, so it is priced as Spot: select {}: \"true\"",
            keys[0]
        ));
    }
    is_on_spot
}

/// The value of a label that a pod insists on. Of several, that of its node today, or the first.
fn selected<'a>(pod: &'a Pod, node: Option<&'a Node>, key: &str) -> Option<&'a str> {
    pod.spec.node_selector.get(key).or_else(|| {
        let mut values = Vec::new();
        for term in &pod.spec.affinity.node_affinity.required.as_ref()?.node_selector_terms {
            let mut tests = term.match_expressions.iter();
            values.extend(
                &tests.find(|test| test.key == key && test.operator == Operator::In)?.values,
            );
        }
        let today = node
            .and_then(|node| node.label(key))
            .filter(|today| values.iter().any(|value| value == today));
        today.or(values.first().map(|value| value.as_str()))
    })
}

impl Choice<'_> {
    pub fn is_by_node(&self) -> bool {
        matches!(self.class, Performance | Accelerator)
    }

    /// The classes that a pod too large for this one could select, the cheapest first.
    pub fn larger(&self) -> &'static [ComputeClass] {
        match self.class {
            _ if self.is_selected || self.is_by_node() => &[],
            GeneralPurpose if self.is_arm => &[ScaleOutArm64, Performance],
            GeneralPurpose => &[Balanced, Performance],
            _ => &[Performance],
        }
    }
}
