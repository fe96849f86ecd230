//! Reservations, committed use and savings plans: what each covers, and the order in which they apply.

use compact_str::CompactString as Str;

use super::usage::{Part, Usage};
use crate::machine_types::Provider;

/// A promise to pay every hour, used or not.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Commitment {
    /// As the price file has it, such as `reservation/m6i.xlarge`.
    pub item: String,
    pub covers: Covers,
    pub provider: Option<Provider>,
    /// Empty for every region.
    pub region: Str,
    /// Dollars an hour, for all of it.
    pub fee: f64,
    /// Its last day, as `2027-06-30`.
    pub expires: String,
    /// Whether others use what this cluster leaves, so that only the used part is on its bill.
    pub is_shared: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Covers {
    /// A reservation. Without a zone, it may cover other sizes of the type's family.
    Machines { like: Box<Usage>, count: f64 },
    /// Google's committed use: so many vCPUs, or GiB, of one family.
    Resource { family: Str, part: Part, amount: f64 },
    /// A savings plan or a flexible commitment, whose fee buys usage at this share off.
    Spending { family: Option<Str>, discount: f64 },
}

/// What is paid for an hour of some machines.
pub(super) struct Settlement {
    /// For one machine of each sort: its share of the fees, and what is left on demand.
    pub each: Vec<f64>,
    /// The fees on this bill, which leave out what others use of a shared commitment.
    pub fees: f64,
    /// The part of those that covers nothing.
    pub unused: f64,
    pub total: f64,
}

impl Commitment {
    /// Whether it is in the cloud and the region of this machine, whatever the type.
    pub fn is_near(&self, usage: &Usage) -> bool {
        usage.provider.is_some_and(|own| self.provider.is_none_or(|it| it == own))
            && (self.region.is_empty() || self.region == usage.region)
    }

    pub fn family(&self) -> Option<&str> {
        match &self.covers {
            Covers::Machines { like, .. } => Some(&like.family),
            Covers::Resource { family, .. } => Some(family),
            Covers::Spending { family, .. } => family.as_deref(),
        }
    }

    /// The clouds apply the narrowest first, and then the plan that takes most off.
    pub fn precedence(&self) -> (u8, f64) {
        match &self.covers {
            Covers::Machines { like, .. } => (u8::from(like.zone.is_empty()), 0.0),
            Covers::Resource { .. } => (2, 0.0),
            Covers::Spending { family, discount } => (3 + u8::from(family.is_none()), -discount),
        }
    }

    /// How much it holds: machines, vCPUs, GiB, or dollars at on-demand rates.
    fn capacity(&self) -> f64 {
        match self.covers {
            Covers::Machines { count, .. } => count,
            Covers::Resource { amount, .. } => amount,
            Covers::Spending { discount, .. } => self.fee / (1.0 - discount),
        }
    }

    /// How much of its capacity it takes to cover one part of one machine. `None` if it cannot.
    fn needs(&self, usage: &Usage, part: Part) -> Option<f64> {
        if !self.is_near(usage) || self.family().is_some_and(|family| family != usage.family) {
            return None;
        }
        let dollars = usage.on_demand[part as usize];
        match &self.covers {
            Covers::Machines { like, .. } => {
                Some(usage.counts_as(like)? * dollars / usage.on_demand.iter().sum::<f64>())
            }
            Covers::Resource { part: own, .. } => (*own == part).then(|| usage.amount(part)),
            // Google's cover vCPUs and memory, but no GPUs.
            Covers::Spending { .. } => {
                (usage.provider != Some(Provider::Gcp) || part != Part::Rest).then_some(dollars)
            }
        }
    }
}

/// Applies the commitments, which are in their order of precedence, to so many machines of each sort.
pub(super) fn settle<'c>(
    commitments: impl IntoIterator<Item = &'c Commitment>,
    machines: &[(&Usage, usize)],
) -> Settlement {
    // The share of each part of each sort that is still on demand.
    let mut open: Vec<_> = machines
        .iter()
        .map(|(usage, count)| usage.on_demand.map(|it| f64::from(it > 0.0 && *count > 0)))
        .collect();
    let mut smallest_first = Vec::from_iter(0..machines.len());
    smallest_first.sort_by(|&a, &b| machines[a].0.size.total_cmp(&machines[b].0.size));

    let mut each = vec![0.0; machines.len()];
    let mut unused = 0.0;
    for commitment in commitments {
        let capacity = commitment.capacity();
        let mut left = capacity;
        for &at in &smallest_first {
            let (usage, count) = machines[at];
            let needs = Part::ALL.map(|part| {
                let share = open[at][part as usize];
                if share > 0.0 { commitment.needs(usage, part).unwrap_or(0.0) * share } else { 0.0 }
            });
            let wanted = needs.iter().sum::<f64>() * count as f64;
            if wanted <= 0.0 {
                continue;
            }
            let taken = wanted.min(left);
            left -= taken;
            each[at] += commitment.fee * taken / capacity / count as f64;
            for (share, _) in open[at].iter_mut().zip(needs).filter(|(_, need)| *need > 0.0) {
                *share *= 1.0 - taken / wanted;
            }
        }
        if !commitment.is_shared {
            unused += commitment.fee * left / capacity;
        }
    }

    let used = each.iter().zip(machines).map(|(each, (_, count))| each * *count as f64);
    let (fees, mut total) = (unused + used.sum::<f64>(), unused);
    for (((usage, count), open), each) in machines.iter().zip(open).zip(&mut each) {
        let on_demand: f64 = usage.on_demand.iter().zip(open).map(|(it, share)| it * share).sum();
        *each += on_demand * (1.0 - usage.sustained_use) + usage.uncoverable;
        total += *each * *count as f64;
    }
    Settlement { each, fees, unused, total }
}
