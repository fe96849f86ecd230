//! One row for each of many clusters: what it costs, and what could be saved.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Error, Finding, Result, Snapshot, Text, Timestamp, codes,
    cost::{Account, Bill, CostRequest, Pricing, Rates, cost, monthly},
    diagnostics::{counted, money},
    optimize::{OptimizeRequest, optimize},
    scale_down::{BlockersRequest, blockers},
};

/// Many clusters, in US dollars a month.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fleet {
    /// One for each cluster, in the order in which they were named.
    pub clusters: Vec<ClusterRow>,
    /// What the clusters cost whose cost is known. Null if there are none.
    pub total_monthly: Option<f64>,
    /// The part of that which is paid for commitments that no cluster uses.
    pub unused_commitments_monthly: f64,
    /// How many clusters could not be read.
    pub failed: usize,
    /// The total in a sentence, which says what it leaves out.
    pub headline: String,
    /// What the figures rest on, in sentences.
    pub notes: Vec<Text>,
}

/// One cluster. An amount that is unknown is null, and never zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ClusterRow {
    /// Its context or its file.
    pub name: String,
    /// Why it could not be read, if it could not.
    pub error: Option<String>,
    /// The stable code of that error.
    pub error_code: Option<&'static str>,
    /// How many nodes it has.
    pub nodes: Option<usize>,
    /// How many of them have no price, and are left out of the amounts.
    pub unpriced_nodes: Option<usize>,
    /// What its nodes cost.
    pub monthly: Option<f64>,
    /// The part of that which no pod asks for.
    pub idle_monthly: Option<f64>,
    /// What the underused nodes cost that something keeps from being removed.
    pub held_monthly: Option<f64>,
    /// What `optimize` would save with its defaults. Zero if it says to leave the pools as they are.
    pub optimize_saving_monthly: Option<f64>,
    /// Why some of those are unknown.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    account: Account,
    /// The share of what its nodes cost that no pod asks for.
    #[serde(skip)]
    idle_share: Option<f64>,
}

impl ClusterRow {
    /// The row of a cluster that has been read. `now` is for a dump that does not record its own time.
    ///
    /// ```
    /// use poolwright_core::{cost::Pricing, fleet::ClusterRow};
    ///
    /// let snapshot = "{kind: Node, metadata: {name: a}}".parse()?;
    /// let row = ClusterRow::new("lab", &snapshot, &Pricing::default(), None);
    /// assert_eq!((row.nodes, row.monthly), (Some(1), None));
    /// # Ok::<(), poolwright_core::Error>(())
    /// ```
    pub fn new(name: &str, snapshot: &Snapshot, pricing: &Pricing, now: Option<Timestamp>) -> Self {
        Self::measure(name, snapshot, pricing, now)
            .unwrap_or_else(|error| Self::failed(name, &error))
    }

    /// The row of a cluster that could not be read.
    pub fn failed(name: &str, error: &Error) -> Self {
        Self {
            name: name.into(),
            error: Some(error.to_string()),
            error_code: Some(error.code()),
            ..Self::default()
        }
    }

    fn measure(
        name: &str,
        snapshot: &Snapshot,
        pricing: &Pricing,
        now: Option<Timestamp>,
    ) -> Result<Self> {
        let cost = cost(snapshot, &CostRequest::default().pricing(pricing.clone()))?;
        let blockers = blockers(
            snapshot,
            &BlockersRequest { now, pricing: pricing.clone(), ..BlockersRequest::default() },
        )?;
        let of_nodes = |it: Option<f64>| Some(it? - cost.unused_commitments_hourly);
        let idle_share = of_nodes(cost.idle_hourly)
            .zip(of_nodes(cost.total_hourly))
            .map(|(idle, all)| if all > 0.0 { idle / all } else { 0.0 });
        let mut findings = cost.findings;
        let saving = match optimize(snapshot, &OptimizeRequest::default().pricing(pricing.clone()))
        {
            Ok(answer) => {
                answer.monthly_saving.map(|saving| if answer.worth_moving { saving } else { 0.0 })
            }
            Err(error) => {
                findings.push(Finding::warning(
                    codes::NOT_CHECKED,
                    format!("it cannot be optimized: {error}"),
                ));
                None
            }
        };
        Ok(Self {
            name: name.into(),
            nodes: Some(cost.nodes.len()),
            unpriced_nodes: Some(cost.unpriced.len()),
            monthly: cost.total_monthly,
            idle_monthly: cost.idle_hourly.map(monthly),
            held_monthly: cost.total_monthly.and(blockers.held_monthly),
            optimize_saving_monthly: saving,
            findings,
            idle_share,
            account: Bill::of(snapshot, &Rates::new(pricing)?).account(),
            ..Self::default()
        })
    }
}

impl Fleet {
    /// Adds up rows that were made with one [`Pricing`]. The clusters share its commitments.
    pub fn new(mut clusters: Vec<ClusterRow>) -> Self {
        let accounts: Vec<_> = clusters.iter().map(|row| &row.account).collect();
        let mut notes = Vec::from_iter(Account::notes(&accounts));
        let mut unused = 0.0;
        if let Some((shares, unused_hourly)) = Account::settle_together(&accounts) {
            unused = monthly(unused_hourly);
            for (row, hourly) in clusters.iter_mut().zip(shares) {
                row.monthly = row.monthly.map(|_| monthly(hourly));
                row.idle_monthly = row.idle_share.map(|share| monthly(hourly * share));
            }
            notes.push(
                format!(
                    "The clusters share the commitments, of which {} a month goes unused. What one \
                 holds or would save is reckoned as if it had them all.",
                    money(unused)
                )
                .into(),
            );
        }
        let total_monthly = clusters
            .iter()
            .filter_map(|row| row.monthly)
            .reduce(|a, b| a + b)
            .map(|sum| ((sum + unused) * 1e6).round() / 1e6);
        let failed = clusters.iter().filter(|row| row.error.is_some()).count();
        let unpriced: usize = clusters.iter().filter_map(|row| row.unpriced_nodes).sum();
        let gaps = [(failed, "failed cluster"), (unpriced, "unpriced node")];
        let gaps: Vec<_> = gaps
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
        let headline = match total_monthly {
            None => "Total: unknown".into(),
            Some(total) if gaps.is_empty() => format!("Total: {} a month", money(total)),
            Some(total) => {
                format!("Partial total, without {}: {} a month", gaps.join(" and "), money(total))
            }
        };
        Self {
            clusters,
            total_monthly,
            unused_commitments_monthly: unused,
            failed,
            headline,
            notes,
        }
    }
}
