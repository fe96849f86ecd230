//! What a cluster's pods would cost on GKE Autopilot. `docs/reference/autopilot.md` lists the
//! assumptions.

mod bill;
mod class;
mod machines;
mod node_billing;
mod report;
mod size;

use std::collections::BTreeMap;

use self::bill::{Bill, Charge};
pub use self::report::{
    AutopilotPod, AutopilotReport, AutopilotRequest, AutopilotTotal, ComputeClass,
};
use super::{Rates, market::Market, monthly, rates::Quote, report::unpriced_finding, rounded};
use crate::{
    Finding, Result, Snapshot, codes,
    diagnostics::{
        counted,
        options::{PRICES, REGION},
    },
    snapshot::{Kind, Pod, find},
};

const SYSTEM_NAMESPACES: &[&str] =
    &["kube-system", "gke-gmp-system", "gmp-system", "gke-managed-*"];
/// What flexible commitments for one and for three years take off.
const COMMITMENTS: [f64; 2] = [0.28, 0.46];

/// Classifies, adjusts and prices every pod that Autopilot would bill.
///
/// ```
/// use poolwright_core::cost::{AutopilotRequest, autopilot};
/// let snapshot = "{kind: Pod, metadata: {name: a}, spec: {nodeName: n, containers: [{name: a}]}}";
/// let request = AutopilotRequest::default().region("us-central1");
/// assert_eq!(autopilot(&snapshot.parse()?, &request)?.pods[0].cpu.to_string(), "500m");
/// # Ok::<(), poolwright_core::Error>(())
/// ```
pub fn autopilot(snapshot: &Snapshot, request: &AutopilotRequest) -> Result<AutopilotReport> {
    snapshot.require(Kind::Pod)?;
    let rates = Rates::new(&request.pricing)?;
    let is_running = |pod: &&Pod| !pod.node_name.is_empty() && !pod.is_finished();
    let running = snapshot.pods.iter().filter(is_running);
    let (system, billable): (Vec<_>, Vec<_>) = running.partition(|pod| request.is_system(pod));
    let usage_of = |pod: &Pod| {
        let (namespace, name) = pod.metadata.key();
        if request.usage { find(&snapshot.pod_metrics, namespace, name) } else { None }
    };
    let region = request.region.as_deref().map(str::to_lowercase);
    let bills = billable
        .iter()
        .map(|pod| Bill::new(snapshot, pod, region.as_deref(), usage_of(pod), &rates));
    let mut bills: Vec<_> = bills.collect();
    node_billing::charge(&mut bills, &system, &rates);

    let Totals { sum, spot, storage, committable, reasons, unpriced, rejected } =
        Totals::of(&bills);
    let help = &format!("name a Google Cloud region with {REGION}, or give the rate with {PRICES}");
    let explain =
        |(why, names): (&String, &Vec<String>)| unpriced_finding("pod", why, names).with_help(help);
    let mut findings: Vec<_> = reasons.iter().map(explain).collect();
    findings.extend(snapshot.partial_dump());
    let unmeasured = billable.iter().filter(|pod| usage_of(pod).is_none()).count();
    if request.usage && unmeasured > 0 {
        findings.push(no_usage(unmeasured, billable.len()));
    }

    let fee =
        rates.rate("autopilot/cluster-fee/autopilot", Market { region: "global", spot: false });
    let fee = fee.unwrap_or_default();
    let total = sum + fee;
    let today = super::Bill::of(snapshot, &rates);
    let standard = today.known_hourly().filter(|_| !snapshot.nodes.is_empty());
    let is_known = bills.is_empty() || unpriced.len() + rejected.len() < bills.len();
    let known = is_known.then_some(total.hourly);
    let [one_year_hourly, three_year_hourly] =
        COMMITMENTS.map(|off| known.map(|total| rounded(total - committable * off)));
    let rates_date = standard.map(|_| today.rates_date()).into_iter().chain([rates.date_of(total)]);
    Ok(AutopilotReport {
        total_hourly: known.map(rounded),
        total_monthly: known.map(monthly),
        one_year_hourly,
        three_year_hourly,
        spot_hourly: known.map(|_| rounded(spot)),
        storage_hourly: known.map(|_| rounded(storage)),
        cluster_fee_hourly: rounded(fee.hourly),
        partial: !(unpriced.is_empty() && rejected.is_empty() && snapshot.has_all_pods()),
        standard_hourly: standard.map(|hourly| rounded(hourly + fee.hourly)),
        standard_partial: today.unpriced() > 0,
        rates_date: rates_date.min().unwrap_or_default(),
        usage: unmeasured < billable.len(),
        system_pods: system.len(),
        pods: bills.into_iter().map(|bill| bill.describe(snapshot)).collect(),
        unpriced,
        rejected,
        findings,
        totals: Vec::new(),
        notes: today
            .adjustments()
            .into_iter()
            .map(|(_, it)| format!("Standard: {it:#}").into())
            .collect(),
    }
    .with_words())
}

/// What the bills add up to, and the pods that are left out of that. Amounts are hourly.
#[derive(Default)]
struct Totals<'a> {
    sum: Quote<'a>,
    spot: f64,
    storage: f64,
    /// The part that commitments apply to.
    committable: f64,
    /// The unpriced pods, by the reason why.
    reasons: BTreeMap<String, Vec<String>>,
    unpriced: Vec<String>,
    rejected: Vec<Finding>,
}

impl<'a> Totals<'a> {
    fn of(bills: &[Bill<'a>]) -> Self {
        let mut totals = Self::default();
        for Bill { pod, choice, charge, .. } in bills {
            match charge {
                Charge::Priced { compute, storage } => {
                    totals.sum = totals.sum + *compute + *storage;
                    totals.storage += storage.hourly;
                    let is_scale_out = matches!(
                        choice.class,
                        ComputeClass::ScaleOut | ComputeClass::ScaleOutArm64
                    );
                    if choice.is_spot {
                        totals.spot += compute.hourly;
                    } else if !is_scale_out {
                        totals.committable += compute.hourly;
                    }
                }
                Charge::Unpriced(why) => {
                    totals.reasons.entry(why.clone()).or_default().push(pod.metadata.full_name());
                    totals.unpriced.push(pod.metadata.full_name());
                }
                Charge::Rejected(why) => {
                    let finding = Finding::warning(codes::AUTOPILOT_REJECTS, why);
                    totals.rejected.push(finding.on(pod.metadata.describe(Kind::Pod)));
                }
            }
        }
        totals
    }
}

fn no_usage(unmeasured: usize, billable: usize) -> Finding {
    if unmeasured < billable {
        let message = format!(
            "no usage was measured for {}, so their requests stand",
            counted(unmeasured, "pod")
        );
        return Finding::info(codes::NO_USAGE, message);
    }
    Finding::warning(
        codes::NO_USAGE,
        "there is no usage from the metrics API, so this goes by requests alone",
    )
    .with_help("install metrics-server; for a file, save it with `poolwright snapshot --usage`")
}

impl AutopilotRequest {
    fn is_system(&self, pod: &Pod) -> bool {
        let namespace = pod.metadata.namespace();
        let is_it = |name: &str| {
            name.strip_suffix('*').map_or(name == namespace, |start| namespace.starts_with(start))
        };
        match &self.system_namespaces {
            Some(names) => names.iter().any(|name| is_it(name)),
            None => SYSTEM_NAMESPACES.iter().any(|name| is_it(name)),
        }
    }
}
