//! Amounts of resources, as the scheduler adds them up.

use compact_str::CompactString as Str;

use crate::apimachinery::resources::{CPU, MEMORY, PODS, Resources};

/// Resources as the scheduler counts them: CPU in millicores, and the rest in whole units.
#[derive(Clone, Debug, Default)]
pub(crate) struct Amounts {
    pub cpu: i64,
    pub memory: i64,
    pub pods: i64,
    pub other: Vec<(Str, i64)>,
}

impl Amounts {
    pub fn of(resources: &Resources) -> Self {
        let mut amounts = Self::default();
        for (name, amount) in resources.iter().filter(|(_, amount)| !amount.is_negative()) {
            match name {
                CPU => amounts.cpu = amount.millis(),
                MEMORY => amounts.memory = amount.units(),
                PODS => amounts.pods = amount.units(),
                _ => amounts.other.push((name.into(), amount.units())),
            }
        }
        amounts
    }

    /// What one pod with these requests takes.
    pub fn of_pod(requests: &Resources) -> Self {
        Self { pods: 1, ..Self::of(requests) }
    }

    /// Adds `other`, or takes it away if `sign` is -1.
    pub fn add(&mut self, other: &Self, sign: i64) {
        let add = |total: &mut i64, more: i64| *total = total.saturating_add(more * sign);
        add(&mut self.cpu, other.cpu);
        add(&mut self.memory, other.memory);
        add(&mut self.pods, other.pods);
        for (name, more) in &other.other {
            match self.other.iter_mut().find(|(known, _)| known == name) {
                Some((_, total)) => add(total, *more),
                None => self.other.push((name.clone(), more * sign)),
            }
        }
    }

    /// The names of what it has any of, besides CPU, memory and pods.
    pub fn other_names(&self) -> impl Iterator<Item = &str> {
        self.other.iter().filter(|(_, amount)| *amount > 0).map(|(name, _)| name.as_str())
    }

    /// One figure to order pods by. A core counts as 4 GB, the ratio of general-purpose machines.
    pub fn size(&self) -> i64 {
        self.cpu.max(self.memory / 4_000_000)
    }

    /// GPUs and other extended resources, all added up.
    pub fn devices(&self) -> i64 {
        let devices = self.other.iter().filter(|(name, _)| name.contains('/'));
        devices.fold(0, |total, (_, amount)| total.saturating_add(*amount.max(&0)))
    }

    pub fn get(&self, name: &str) -> i64 {
        match name {
            CPU => self.cpu,
            MEMORY => self.memory,
            _ => self.other(name),
        }
    }

    pub fn other(&self, name: &str) -> i64 {
        self.other.iter().find(|(known, _)| known == name).map_or(0, |(_, amount)| *amount)
    }
}

impl<'a> std::iter::Sum<&'a Self> for Amounts {
    fn sum<I: Iterator<Item = &'a Self>>(amounts: I) -> Self {
        let mut total = Self::default();
        amounts.for_each(|more| total.add(more, 1));
        total
    }
}
