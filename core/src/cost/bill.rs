//! The price of a whole set of nodes. Commitments are not per node, so a saving is always the
//! difference between two bills.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    rc::Rc,
};

use compact_str::CompactString as Str;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Rates,
    commitment::{Commitment, Settlement, settle},
    machine::Price,
    market::Market,
    monthly,
    rates::Quote,
    rounded,
    usage::{Usage, family_of},
};
use crate::{
    Snapshot, Text,
    diagnostics::{counted, money, options::NO_SUSTAINED_USE},
    machine_types::MachineType,
    snapshot::Node,
};

/// What some nodes cost together: the fees of the commitments, and whatever those do not cover.
#[derive(Clone)]
pub(crate) struct Bill<'a> {
    rates: &'a Rates,
    /// Those in force in the cluster's clouds and regions, in their order of precedence.
    commitments: Vec<&'a Commitment>,
    lines: BTreeMap<Sort, Line<'a>>,
    unpriced: usize,
}

/// Nodes of one sort are billed alike.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Sort {
    machine_type: Str,
    region: Str,
    zone: Str,
    is_spot: bool,
    is_karpenter: bool,
    hourly_bits: u64,
}

#[derive(Clone)]
struct Line<'a> {
    price: Price<'a>,
    usage: Rc<Usage>,
    nodes: usize,
    /// How many capacity reservations these nodes hold. Each is billed with or without a node.
    reserved: usize,
}

/// What a change saves once some commitments have expired.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LaterSaving {
    /// The last day of those commitments, as `2027-06-30`.
    pub date: String,
    /// US dollars a month after that day, if they are not renewed. Negative if it costs more.
    pub monthly_saving: f64,
}

impl fmt::Display for LaterSaving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (date, amount) = (&self.date, money(self.monthly_saving.abs()));
        write!(f, "Once the commitments that end on {date} are gone, it ")?;
        match self.monthly_saving < 0.0 {
            true => write!(f, "costs {amount} a month more."),
            false => write!(f, "saves {amount} a month."),
        }
    }
}

/// The billed machines of one cluster, which outlive its snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Account {
    machines: Vec<(Usage, usize)>,
    commitments: Vec<(usize, Commitment)>,
    adjustments: Vec<Text>,
}

impl<'a> Bill<'a> {
    /// The bill for all of a snapshot's nodes, on the day of the snapshot.
    pub fn of(snapshot: &Snapshot, rates: &'a Rates) -> Self {
        let mut bill = Self { rates, commitments: Vec::new(), lines: BTreeMap::new(), unpriced: 0 };
        for node in &snapshot.nodes {
            if let Some(line) = bill.add_to_line(node, snapshot.pool_of(node), 1) {
                line.reserved += usize::from(node.is_reserved());
            }
        }
        if !rates.commitments.is_empty() {
            let today = day_of(snapshot);
            let is_near = |it: &&Commitment| bill.lines.values().any(|at| it.is_near(&at.usage));
            let in_force = rates.commitments.iter().filter(|it| it.expires >= today);
            bill.commitments = in_force.filter(is_near).collect();
        }
        bill
    }

    /// Adds so many nodes like this one.
    pub fn add(&mut self, node: &Node, pool: Option<&str>, count: usize) {
        self.add_to_line(node, pool, count);
    }

    /// Takes off a node that is on the bill.
    pub fn remove(&mut self, node: &Node, pool: Option<&str>) {
        let count = match self.rates.node(node, pool) {
            Ok(price) => self.lines.get_mut(&Sort::of(node, &price)).map(|line| &mut line.nodes),
            Err(_) => Some(&mut self.unpriced),
        };
        if let Some(count) = count {
            *count = count.saturating_sub(1);
        }
    }

    /// Dollars an hour, without the unpriced nodes.
    pub fn hourly(&self) -> f64 {
        rounded(self.settle_after("").total)
    }

    /// The dollars an hour of that which pay for commitments that no node uses.
    pub fn idle_commitments(&self) -> f64 {
        rounded(self.settle_after("").unused)
    }

    /// The same as [`hourly`](Self::hourly), unless there are nodes and none of them has a price.
    pub fn known_hourly(&self) -> Option<f64> {
        (self.unpriced == 0 || self.billed().next().is_some()).then(|| self.hourly())
    }

    pub fn can_price(&self, node: &Node, pool: Option<&str>) -> bool {
        self.rates.node(node, pool).is_ok()
    }

    /// How many of its nodes have no price.
    pub fn unpriced(&self) -> usize {
        self.unpriced
    }

    /// Whether each node adds its own price to the bill, and nothing else is on it.
    pub fn is_linear(&self) -> bool {
        self.commitments.is_empty() && self.lines.values().all(|line| line.reserved == 0)
    }

    /// Whether a commitment is tied to this type's family in this region.
    pub fn is_committed(&self, machine: &MachineType, region: &str) -> bool {
        let family = family_of(machine);
        self.commitments.iter().any(|it| it.region == region && it.family() == Some(&family))
    }

    /// Dollars an hour that removing these nodes would save.
    pub fn saving_without<'n>(
        &self,
        nodes: impl IntoIterator<Item = (&'n Node, Option<&'n str>)>,
    ) -> f64 {
        let nodes = nodes.into_iter();
        if self.is_linear() {
            let prices = nodes.filter_map(|(node, pool)| self.rates.node(node, pool).ok());
            return rounded(prices.map(|price| price.hourly()).sum());
        }
        let mut after = self.clone();
        nodes.for_each(|(node, pool)| after.remove(node, pool));
        rounded(self.hourly() - after.hourly())
    }

    /// What `after` saves over this bill after each day on which commitments end.
    pub fn savings_after_expiries(&self, after: &Self) -> Vec<LaterSaving> {
        let mut dates: Vec<_> = self.commitments.iter().map(|it| &it.expires).collect();
        dates.sort();
        dates.dedup();
        let saving = |date: &String| LaterSaving {
            date: date.clone(),
            monthly_saving: monthly(self.settle_after(date).total - after.settle_after(date).total),
        };
        dates.into_iter().map(saving).collect()
    }

    /// What each of the snapshot's nodes costs an hour, with its share of the commitments that it
    /// uses, and the fees that no node uses. Together they make the bill.
    pub fn shares(&self, snapshot: &Snapshot) -> (Vec<Option<f64>>, f64) {
        let Settlement { each, unused, .. } = self.settle_after("");
        let each: BTreeMap<_, _> = self.lines.keys().zip(each).collect();
        let share = |node| {
            let price = self.rates.node(node, snapshot.pool_of(node)).ok()?;
            each.get(&Sort::of(node, &price)).copied()
        };
        (snapshot.nodes.iter().map(share).collect(), rounded(unused))
    }

    /// The date of the oldest rate on it, or that was on it before nodes were removed.
    pub fn rates_date(&self) -> String {
        self.rates.date_of(self.lines.values().map(|line| line.price.quote).sum())
    }

    pub(super) fn has_spot(&self) -> bool {
        self.lines.keys().any(|sort| sort.is_spot)
    }

    pub(super) fn has_commitment(&self, commitment: &Commitment) -> bool {
        self.commitments.iter().any(|own| std::ptr::eq(*own, commitment))
    }

    /// Sentences that say what the amounts rest on.
    pub fn notes(&self) -> Vec<Text> {
        let mut notes = Vec::new();
        if !self.lines.is_empty() {
            notes.push(format!(
                "Amounts are in US dollars, at the rates of {}, without disks or network.",
                self.rates_date()
            ));
        }
        let spot = self.lines.iter().filter(|(sort, _)| sort.is_spot);
        let spot: Quote<'_> = spot.map(|(_, line)| line.price.quote).sum();
        notes.extend(spot.date.map(super::spot_rates_move));
        let adjustments = self.adjustments().into_iter().map(|(_, sentence)| sentence);
        notes.into_iter().map(Text::from).chain(adjustments).collect()
    }

    /// Whatever makes it differ from list prices, in a few words and in a sentence.
    pub(super) fn adjustments(&self) -> Vec<(String, Text)> {
        let any = |test: fn(&Line<'_>) -> bool| self.lines.values().any(test);
        let mut found = Vec::new();
        let mut add = |words: &str, sentence: String| found.push((words.into(), sentence.into()));
        if any(|line| line.price.quote.is_given) {
            add("your prices", "Your price files are used wherever they give a rate.".into());
        }
        if self.rates.discount > 0.0 && !self.lines.is_empty() {
            let off = format!("{}% off", self.rates.discount);
            add(&off, format!("Your discount takes {off} every rate."));
        }
        if any(|line| line.price.sustained_use > 0.0) {
            let sentence = format!(
                "Google's sustained-use discount for a whole month is taken off. An invoiced \
                 account gets none: pass {NO_SUSTAINED_USE}."
            );
            add("sustained use", sentence);
        }
        if any(|line| line.price.fee > 0.0) {
            let sentence = "EKS Auto Mode's fee is included, at about 12% of the on-demand price.";
            add("Auto Mode's fee", sentence.into());
        }
        if any(|line| line.reserved > 0) {
            let sentence = "A capacity reservation is billed whether or not a node uses it.";
            add("capacity reservations", sentence.into());
        }
        if !self.commitments.is_empty() {
            let count = counted(self.commitments.len(), "commitment");
            let Settlement { fees, unused, .. } = self.settle_after("");
            let [fees, unused] = [fees, unused].map(|hourly| money(monthly(hourly)));
            let sentence = format!("{fees} a month is for {count}, of which {unused} goes unused.");
            add(&count, sentence);
        }
        found
    }

    pub fn account(&self) -> Account {
        let numbered = self.rates.commitments.iter().enumerate();
        let own = numbered.filter(|(_, it)| self.has_commitment(it));
        let alone = Self { commitments: Vec::new(), ..self.clone() };
        Account {
            machines: self.billed().map(|line| (Usage::clone(&line.usage), line.count())).collect(),
            commitments: own.map(|(number, it)| (number, it.clone())).collect(),
            adjustments: alone.adjustments().into_iter().map(|(_, sentence)| sentence).collect(),
        }
    }

    fn add_to_line(
        &mut self,
        node: &Node,
        pool: Option<&str>,
        count: usize,
    ) -> Option<&mut Line<'a>> {
        let Ok(price) = self.rates.node(node, pool) else {
            self.unpriced += count;
            return None;
        };
        let line = self.lines.entry(Sort::of(node, &price)).or_insert_with(|| {
            let usage = Usage::of_node(node, &price, self.rates).into();
            Line { price, usage, nodes: 0, reserved: 0 }
        });
        line.nodes += count;
        Some(line)
    }

    fn billed(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.values().filter(|line| line.count() > 0)
    }

    /// With only the commitments that outlast this day.
    fn settle_after(&self, date: &str) -> Settlement {
        let machines: Vec<_> = self.lines.values().map(|it| (&*it.usage, it.count())).collect();
        settle(self.commitments.iter().copied().filter(|it| *it.expires > *date), &machines)
    }
}

impl Account {
    /// Says once whatever, apart from commitments, makes some cluster's bill differ from list prices.
    pub fn notes(accounts: &[&Self]) -> BTreeSet<Text> {
        accounts.iter().flat_map(|it| it.adjustments.clone()).collect()
    }

    /// Bills clusters that were priced alike as one, so that each commitment is paid once. Gives
    /// each cluster's dollars an hour and the unused fees, unless there are no commitments.
    pub fn settle_together(accounts: &[&Self]) -> Option<(Vec<f64>, f64)> {
        let commitments = accounts.iter().flat_map(|it| &it.commitments);
        let commitments: BTreeMap<_, _> = commitments.map(|(number, it)| (number, it)).collect();
        commitments.first_key_value()?;
        let machines = accounts.iter().flat_map(|it| &it.machines);
        let machines: Vec<_> = machines.map(|(usage, count)| (usage, *count)).collect();
        let Settlement { each, unused, .. } = settle(commitments.into_values(), &machines);
        let mut each = each.into_iter();
        let share = |account: &&Self| {
            account.machines.iter().zip(&mut each).map(|((_, count), it)| it * *count as f64).sum()
        };
        Some((accounts.iter().map(share).collect(), unused))
    }
}

impl Usage {
    fn of_node(node: &Node, price: &Price<'_>, rates: &Rates) -> Self {
        let hourly = if node.is_spot() { 0.0 } else { price.quote.hourly };
        let market = Market { spot: false, ..node.market() };
        let for_gpus = rates.attached_gpus(node, market).map_or(0.0, |it| it.hourly);
        let usage = match node.machine_type().and_then(MachineType::find) {
            Some(machine) => Self::of_type(&machine, hourly, for_gpus),
            None => Self {
                provider: super::provider_of(market.region, None).ok(),
                on_demand: [0.0, 0.0, hourly],
                ..Self::default()
            },
        };
        Self {
            region: market.region.into(),
            zone: node.zone().unwrap_or_default().into(),
            size: if node.is_windows() { 0.0 } else { usage.size },
            sustained_use: if hourly > 0.0 { price.sustained_use / hourly } else { 0.0 },
            uncoverable: price.quote.hourly - hourly + price.fee,
            ..usage
        }
    }
}

impl Sort {
    fn of(node: &Node, price: &Price<'_>) -> Self {
        Self {
            machine_type: node.machine_type().unwrap_or_default().into(),
            region: node.region().unwrap_or_default().into(),
            zone: node.zone().unwrap_or_default().into(),
            is_spot: node.is_spot(),
            is_karpenter: node.is_karpenter(),
            hourly_bits: price.hourly().to_bits(),
        }
    }
}

impl Line<'_> {
    fn count(&self) -> usize {
        self.nodes.max(self.reserved)
    }
}

/// As `2026-12-25`.
pub(super) fn day_of(snapshot: &Snapshot) -> String {
    snapshot.time().to_string().chars().take(10).collect()
}
