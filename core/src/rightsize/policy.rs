//! What one container should request, going by its usage alone.

use crate::{
    Quantity, Snapshot,
    apimachinery::resources::{CPU, MEMORY},
    demand::sample_of,
    snapshot::{Measured, Owner, Pod},
};

/// The order of every pair of amounts: CPU in millicores, and memory in bytes.
pub(super) const RESOURCES: [&str; 2] = [CPU, MEMORY];

const MIB: u64 = 1 << 20;
const DAY_HOURS: u32 = 24;
/// A shorter history has not seen every day of the week.
const LEAST_HOURS: u32 = 7 * DAY_HOURS;
/// A running container that has not been seen for so many seconds may have changed since.
const STALE_AFTER: i64 = 6 * 3600;
/// What a lowered request keeps above the usage. Short of CPU a container is slow, but short of
/// memory it is killed. `docs/benchmarks.md` tells how memory's was chosen.
const MARGINS: [f64; 2] = [1.15, 1.5];
const LEAST_SPARE: [u64; 2] = [0, 16 * MIB];
/// A raised request has less, as the usage has just shown how far it goes.
const RAISED_MARGIN: f64 = 1.15;
/// Requests are multiples of these.
pub(super) const STEPS: [u64; 2] = [10, 4 * MIB];
/// A restart is not worth less than a tenth of a request.
const WORTH_LOWERING: f64 = 0.9;

/// What is known of one container, over all the pods of its workload.
#[derive(Clone, Debug, Default)]
pub(super) struct Observed {
    pub history: [Option<Measured>; 2],
    /// The most that the metrics API measures in any pod now.
    pub sample: Option<[u64; 2]>,
    pub is_oom_killed: bool,
    /// Why the history may have missed something.
    doubt: Option<&'static str>,
}

impl Observed {
    pub fn of(snapshot: &Snapshot, workload: Owner<'_>, pods: &[&Pod], container: &str) -> Self {
        let history = snapshot.history_of(workload, container);
        let samples = pods.iter().filter_map(|pod| sample_of(snapshot, pod, container));
        let doubt = snapshot.usage.as_ref().zip(history).and_then(|(all, own)| {
            let is_stale = all.until.unix_seconds() - own.last_seen.unix_seconds() > STALE_AFTER;
            let stale = (is_stale && !pods.is_empty()).then_some("no recent samples");
            all.is_partial.then_some("Prometheus' answers were partial").or(stale)
        });
        Self {
            history: history.map(|it| it.measured()).unwrap_or_default(),
            sample: samples
                .map(|it| it.map(|amount| amount as u64))
                .reduce(|a, b| [0, 1].map(|at| a[at].max(b[at]))),
            is_oom_killed: history.is_some_and(|it| it.oom_killed)
                || pods.iter().any(|pod| pod.was_oom_killed(container)),
            doubt,
        }
    }

    /// What a request has to cover. One sample of CPU may be a burst, but memory that is held is needed.
    pub fn used(&self, at: usize) -> Option<u64> {
        let sample = self.sample.map(|sample| sample[at]).filter(|_| RESOURCES[at] == MEMORY);
        self.history[at].map(|it| it.high).max(sample)
    }

    pub fn hours(&self) -> u32 {
        self.history.iter().flatten().map(|it| it.hours).max().unwrap_or_default()
    }

    /// Why the history is no ground for lowering this request.
    pub fn shortcoming(&self, at: usize) -> Option<&'static str> {
        match self.history[at] {
            None if self.hours() == 0 => Some("no history"),
            None => Some(["no history of CPU", "no history of memory"][at]),
            Some(it) if it.hours < LEAST_HOURS => Some("less than a week of history"),
            Some(_) => self.doubt,
        }
    }

    /// The request that it should have, before any rule of the cluster's has its say.
    pub fn wanted(&self, at: usize, current: u64, limit: Option<u64>) -> u64 {
        let with = |used: u64, margin: f64| round_up((used as f64 * margin) as u64, at);
        let used = self.used(at);
        if RESOURCES[at] == MEMORY && self.is_oom_killed {
            // It has reached its limit, whatever the scrapes saw.
            let seen = used.filter(|used| *used > current).map(|used| with(used, RAISED_MARGIN));
            return limit.or(seen).unwrap_or_default().max(current);
        }
        match used {
            Some(used) if used > current => with(used, RAISED_MARGIN),
            Some(used) if self.shortcoming(at).is_none() => {
                let lower =
                    with(used, MARGINS[at]).max(round_up(used.saturating_add(LEAST_SPARE[at]), at));
                if is_worth_lowering(current, lower) { lower } else { current }
            }
            _ => current,
        }
    }

    /// The usage, in a few words.
    pub fn describe(&self) -> Vec<String> {
        let amounts = (0..2).filter_map(|at| {
            let used = self.used(at)?;
            // Bytes would tell too much.
            let used =
                quantity(if at == 0 { used } else { used.div_ceil(MIB).saturating_mul(MIB) }, at);
            Some(format!("{} {used}", ["CPU p95", "memory peak"][at]))
        });
        let amounts = Vec::from_iter(amounts).join(", ");
        let period = match self.hours() {
            0 => "now".into(),
            hours if hours < 2 * DAY_HOURS => format!("in {hours}h"),
            hours => format!("in {}d", (hours + 1) / DAY_HOURS),
        };
        let mut words =
            Vec::from_iter((!amounts.is_empty()).then(|| format!("{amounts} {period}")));
        words.extend(self.is_oom_killed.then(|| "OOM-killed".into()));
        words.extend((0..2).find_map(|at| self.shortcoming(at)).map(String::from));
        words
    }
}

pub(super) fn is_worth_lowering(current: u64, lower: u64) -> bool {
    lower as f64 <= current as f64 * WORTH_LOWERING
}

pub(super) fn round_up(amount: u64, at: usize) -> u64 {
    amount.div_ceil(STEPS[at]).max(1).saturating_mul(STEPS[at])
}

pub(super) fn quantity(amount: u64, at: usize) -> Quantity {
    let amount = amount.try_into().unwrap_or(i64::MAX);
    if at == 0 { Quantity::from_millis(amount) } else { Quantity::from_bytes(amount) }
}

pub(super) fn amount(quantity: Quantity, at: usize) -> u64 {
    (if at == 0 { quantity.millis() } else { quantity.units() }).try_into().unwrap_or_default()
}
