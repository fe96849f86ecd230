//! Amounts that are valid, but were probably meant in another unit.

use super::ResizePolicy;
use crate::{Finding, Quantity, codes};

/// A bare number of CPUs from which millicores were probably meant: as a base, and for each node.
const MANY_CPUS: [i64; 2] = [20, 1];
/// A bare number of bytes below which mebibytes were probably meant, likewise.
const FEW_BYTES: [i64; 2] = [1 << 16, 1 << 10];

impl ResizePolicy {
    pub(super) fn unit_slips(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (field, amounts) in [
            ("cpu", [&self.cpu, &self.extra_cpu]),
            ("memory", [&self.memory, &self.extra_memory]),
            ("storage", [&self.storage, &self.extra_storage]),
        ] {
            for (at, (role, text)) in ["base", "extra"].into_iter().zip(amounts).enumerate() {
                let Some(text) = text.as_deref() else { continue };
                let slip = match field {
                    "cpu" => cpu_slip(text, MANY_CPUS[at]),
                    _ => bytes_slip(text, FEW_BYTES[at]),
                };
                findings.extend(slip.map(|(meaning, meant)| {
                    let message = format!("the {role} {field}, `{text}`, is {meaning}");
                    Finding::warning(codes::UNIT_SLIP, message)
                        .with_help(format!("did you mean `{meant}`?"))
                }));
            }
        }
        findings
    }
}

/// An amount that is not zero, with its number and its suffix as they are written.
fn parts(text: &str) -> Option<(Quantity, &str, &str)> {
    let amount = text.parse::<Quantity>().ok().filter(|amount| !amount.is_zero())?;
    let (number, suffix) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    Some((amount, number, suffix))
}

/// What a doubtful amount of CPU means, and what was probably meant.
fn cpu_slip(text: &str, many: i64) -> Option<(String, String)> {
    let (amount, number, suffix) = parts(text)?;
    let is_slip =
        !matches!(suffix, "m" | "u" | "n") && amount >= Quantity::from_millis(many * 1000);
    let noun = if amount.units() == 1 { "CPU" } else { "CPUs" };
    is_slip.then(|| (format!("{} whole {noun}", amount.to_f64()), format!("{number}m")))
}

/// The same for memory and storage.
fn bytes_slip(text: &str, few: i64) -> Option<(String, String)> {
    let (amount, number, suffix) = parts(text)?;
    // Kubernetes itself writes `1.1Gi` as a large number of thousandths, which is no slip.
    let is_slip = matches!(suffix, "" | "m" | "u" | "n") && amount < Quantity::from_bytes(few);
    is_slip.then(|| (format!("{} bytes", amount.to_f64()), format!("{number}Mi")))
}
