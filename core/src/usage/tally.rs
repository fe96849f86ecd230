//! Adds up the readings of all windows, for each container of each workload.

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::{
    period::{HOUR, Window},
    reading::{Reading, Seen},
    workloads::Workloads,
};
use crate::{
    Snapshot, Timestamp,
    snapshot::{ContainerHistory, Measured, Owner, UsageHistory},
};

/// Pods that ran for less of a window than this, together, do not set its CPU. They were starting up.
const LEAST_POD_SHARE: f64 = 0.25;
/// The same for windows, of the whole period. One day in fourteen counts.
const LEAST_WINDOW_SHARE: f64 = 0.05;
/// From cores and bytes to the units of a history.
const SCALES: [f64; 2] = [1000.0, 1.0];

/// The usage that has been read so far.
pub struct Tally<'a> {
    workloads: Workloads<'a>,
    sums: FxHashMap<(Owner<'a>, Str), Sum>,
    history: UsageHistory,
}

/// Each array has CPU, then memory.
#[derive(Default)]
struct Sum {
    hours: [f64; 2],
    /// The means times their pods' hours, and those hours.
    means: [(f64, f64); 2],
    /// Each window's CPU, with its hours.
    cpu_highs: Vec<(f64, f64)>,
    memory_peak: Option<f64>,
    last_seen: i64,
    is_oom_killed: bool,
}

impl<'a> Tally<'a> {
    /// It keeps the usage of this snapshot's workloads, and of no others.
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            workloads: Workloads::of(snapshot),
            sums: FxHashMap::default(),
            history: UsageHistory::default(),
        }
    }

    /// Adds a reading that has no more to ask. Their order does not matter.
    pub fn add(&mut self, reading: &Reading<'_>) {
        let mut by_workload = FxHashMap::<_, Vec<_>>::default();
        for ((key @ (namespace, pod), container), seen) in &reading.containers {
            let controller = reading.owners.get(key).map(|(kind, name)| (&**kind, &**name));
            if let Some(workload) = self.workloads.of_pod(namespace, pod, controller) {
                by_workload.entry((workload, container.clone())).or_default().push(seen);
            }
        }
        for (key, pods) in by_workload {
            self.sums.entry(key).or_default().add(reading.window, &pods);
        }
        let history = &mut self.history;
        history.until = history.until.max(Timestamp::from_unix_seconds(reading.window.end));
        history.hours += reading.window.hours;
        history.is_partial |= reading.is_partial;
    }

    /// What a snapshot keeps of it all.
    pub fn finish(self) -> UsageHistory {
        let summarize = |((workload, container), mut sum): ((Owner<'_>, Str), Sum)| {
            let highs =
                [top(&mut sum.cpu_highs, sum.hours[0] * LEAST_WINDOW_SHARE), sum.memory_peak];
            let [cpu, memory] = [0, 1].map(|at| {
                let (high, (total, hours)) = (highs[at]?, sum.means[at]);
                let mean = if hours > 0.0 { total / hours } else { high };
                let [mean, high] = [mean, high].map(|it| (it * SCALES[at]).round() as u64);
                Some(Measured { hours: sum.hours[at].round() as u32, mean, high })
            });
            ContainerHistory {
                namespace: workload.namespace.into(),
                kind: workload.kind.into(),
                name: workload.name.into(),
                container,
                last_seen: Timestamp::from_unix_seconds(sum.last_seen),
                cpu,
                memory,
                oom_killed: sum.is_oom_killed,
            }
        };
        UsageHistory { containers: self.sums.into_iter().map(summarize).collect(), ..self.history }
    }
}

impl Sum {
    fn add(&mut self, window: Window, pods: &[&Seen]) {
        let hours_of = |pod: &Seen| f64::from(pod.coverage.iter().sum::<f32>());
        // An hour is as well covered as its best pod, however many replicas there are.
        let best_in = |hour: usize, at: usize| {
            let measured = pods.iter().filter(|pod| pod.high[at].is_some());
            f64::from(
                measured.filter_map(|pod| pod.coverage.get(hour).copied()).fold(0.0, f32::max),
            )
        };
        let all_hours = 0..window.hours as usize;
        let hours = [0, 1].map(|at| all_hours.clone().map(|hour| best_in(hour, at)).sum::<f64>());
        if let Some(last) = all_hours.rev().find(|&hour| best_in(hour, 1) > 0.0) {
            self.last_seen = self.last_seen.max(window.start() + (last as i64 + 1) * HOUR);
        }
        for (at, (total, weight)) in self.means.iter_mut().enumerate() {
            self.hours[at] += hours[at];
            for (mean, hours) in pods.iter().filter_map(|pod| Some((pod.mean[at]?, hours_of(pod))))
            {
                (*total, *weight) = (*total + mean * hours, *weight + hours);
            }
        }
        let mut highs: Vec<_> =
            pods.iter().filter_map(|pod| Some((pod.high[0]?, hours_of(pod)))).collect();
        self.cpu_highs
            .extend(top(&mut highs, hours[0] * LEAST_POD_SHARE).map(|high| (high, hours[0])));
        self.memory_peak =
            pods.iter().filter_map(|pod| pod.high[1]).chain(self.memory_peak).reduce(f64::max);
        self.is_oom_killed |= pods.iter().any(|pod| pod.is_oom_killed);
    }
}

/// The highest value that is reached, or passed, for so many hours in all.
fn top(values: &mut [(f64, f64)], hours: f64) -> Option<f64> {
    values.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = hours;
    let reaching = values.iter().find(|(_, own)| {
        left -= own;
        left <= 0.0
    });
    Some(reaching.or(values.last())?.0)
}
