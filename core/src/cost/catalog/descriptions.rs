//! Which item a SKU prices. Only its whole description tells: `usageType` misleads.

/// M2 machines cost M1's rates, and this on top.
pub(super) const M2_PREMIUM: &str = "m2-premium";

/// The item of a price file, and whether this is its spot rate.
pub(super) fn item_of(description: &str) -> Option<(String, bool)> {
    fee(description).or_else(|| autopilot(description)).or_else(|| compute(description))
}

fn look_up(table: &[(&str, &'static str)], key: &str) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
}

fn fee(description: &str) -> Option<(String, bool)> {
    const FEES: &[(&str, &str)] = &[
        ("Autopilot", "autopilot"),
        ("Zonal", "zonal"),
        ("Regional", "regional"),
        ("Extended Period", "extended-period"),
    ];
    let kind = look_up(FEES, description.strip_suffix(" Kubernetes Clusters")?)?;
    Some((format!("autopilot/cluster-fee/{kind}"), false))
}

fn autopilot(description: &str) -> Option<(String, bool)> {
    const ITEMS: &[(&str, &str)] = &[
        ("Pod mCPU Requests", "general-purpose/vcpu"),
        ("Pod Memory Requests", "general-purpose/memory_gib"),
        ("Arm Pod CPU", "general-purpose-arm/vcpu"),
        ("Arm Pod Memory", "general-purpose-arm/memory_gib"),
        ("Balanced Pod mCPU Requests", "balanced/vcpu"),
        ("Balanced Pod Memory Requests", "balanced/memory_gib"),
        ("Scale-Out x86 Pod mCPU Requests", "scale-out-x86/vcpu"),
        ("Scale-Out x86 Pod Memory Requests", "scale-out-x86/memory_gib"),
        ("Scale-Out Arm Pod mCPU Requests", "scale-out-arm/vcpu"),
        ("Scale-Out Arm Pod Memory Requests", "scale-out-arm/memory_gib"),
        ("Pod Ephemeral Storage Requests", "pod-storage/ephemeral_gib"),
        ("SSD Pod Ephemeral Storage Requests", "pod-storage/ephemeral_ssd_gib"),
        ("Hyperdisk Balanced Storage", "pod-storage/hyperdisk_balanced_gib"),
        ("Performance CPU Premium", "performance-premium/vcpu"),
        ("Performance Memory Premium", "performance-premium/memory_gib"),
        ("Accelerator CPU Premium", "accelerator-premium/vcpu"),
        ("Accelerator Memory Premium", "accelerator-premium/memory_gib"),
        ("T4 Premium", "accelerator-premium/nvidia-tesla-t4"),
        ("L4 Premium", "accelerator-premium/nvidia-l4"),
        ("A100 40GB Premium", "accelerator-premium/nvidia-tesla-a100"),
        ("A100 80GB Premium", "accelerator-premium/nvidia-a100-80gb"),
        ("H100 80GB Premium", "accelerator-premium/nvidia-h100-80gb"),
        ("H100 MEGA Premium", "accelerator-premium/nvidia-h100-mega-80gb"),
        ("H200 ULTRA Premium", "accelerator-premium/nvidia-h200-141gb"),
        ("TPU v5e Premium", "accelerator-premium/tpu-v5e"),
        ("TPU v5p Premium", "accelerator-premium/tpu-v5p"),
        ("TPU v6e Premium", "accelerator-premium/tpu-v6e"),
        ("TPU 7x Premium", "accelerator-premium/tpu-7x"),
        ("PD Balanced Premium", "node-premium/pd_balanced_gib"),
        ("Local SSD Premium", "node-premium/local_ssd_gib"),
    ];
    let rest = description.strip_prefix("Autopilot ")?;
    // Nearly all end in their region.
    let rest = rest
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("))
        .map_or(rest, |(rest, _)| rest);
    let plain = rest.replacen("Spot ", "", 1);
    Some((format!("autopilot/{}", look_up(ITEMS, &plain)?), plain != rest))
}

fn compute(description: &str) -> Option<(String, bool)> {
    const OTHERS: &[(&str, &str)] = &[
        ("Nvidia Tesla T4 GPU", "gpu/nvidia-tesla-t4"),
        ("Nvidia Tesla P4 GPU", "gpu/nvidia-tesla-p4"),
        ("Nvidia Tesla P100 GPU", "gpu/nvidia-tesla-p100"),
        ("Nvidia Tesla V100 GPU", "gpu/nvidia-tesla-v100"),
        ("Nvidia Tesla A100 GPU", "gpu/nvidia-tesla-a100"),
        ("Nvidia Tesla A100 80GB GPU", "gpu/nvidia-a100-80gb"),
        ("Nvidia L4 GPU", "gpu/nvidia-l4"),
        ("Nvidia H100 80GB GPU", "gpu/nvidia-h100-80gb"),
        ("Nvidia H100 80GB Mega GPU", "gpu/nvidia-h100-mega-80gb"),
        ("Nvidia H100 80GB Plus GPU", "gpu/nvidia-h100-mega-80gb"),
        ("H200 141GB GPU", "gpu/nvidia-h200-141gb"),
        ("RTX 6000 96GB", "gpu/nvidia-rtx-pro-6000"),
        ("Micro Instance with burstable CPU", "machine/f1-micro"),
        ("Small Instance with 1 VCPU", "machine/g1-small"),
        ("SSD backed Local Storage", "local_ssd_gib"),
    ];
    let what = match description.split_once(" running in ") {
        Some((what, _)) => what,
        None if description.starts_with("SSD backed") => description.split(" in ").next()?,
        None => return None,
    };
    let spot = what
        .strip_prefix("Spot Preemptible ")
        .or(what.strip_suffix(" attached to Spot Preemptible VMs"));
    let (what, is_spot) = (spot.unwrap_or(what), spot.is_some());
    Some((look_up(OTHERS, what).map(String::from).or_else(|| unit_rate(what))?, is_spot))
}

/// `FAMILY [Custom [Extended]] [Instance] Core|Ram`.
fn unit_rate(what: &str) -> Option<String> {
    const NAMED: &[(&str, &str)] = &[
        ("N1 Predefined", "n1"),
        ("Compute optimized", "c2"),
        ("Memory-optimized", "m1"),
        ("M3 Memory-optimized", "m3"),
        ("Memory Optimized Upgrade Premium for Memory-optimized", M2_PREMIUM),
        ("A3Plus", "a3-mega"),
        ("A3Ultra", "a3-ultra"),
        ("M4Ultramem224", "m4-ultramem-224"),
    ];
    let (rest, resource) = what.rsplit_once(' ')?;
    let resource = look_up(&[("Core", "vcpu"), ("Ram", "memory_gib")], resource)?;
    let rest = rest.strip_suffix(" Instance").unwrap_or(rest);
    let kinds = [("Custom Extended", "-custom-extended"), ("Custom", "-custom"), ("", "")];
    let (name, kind) = kinds
        .iter()
        .find_map(|(words, kind)| Some((rest.strip_suffix(words)?.trim_end(), kind)))?;
    let series = name.strip_suffix(" AMD").or(name.strip_suffix(" Arm")).unwrap_or(name);
    let is_series = matches!(
        series.as_bytes(),
        [b'A'..=b'Z', b'0'..=b'9'] | [b'A'..=b'Z', b'0'..=b'9', b'A'..=b'Z']
    );
    let family = match look_up(NAMED, name) {
        Some(family) => family.into(),
        None if name.is_empty() && !kind.is_empty() => "n1".into(),
        None => is_series.then(|| series.to_lowercase())?,
    };
    Some(format!("family/{family}{kind}/{resource}"))
}
