//! The queries about one window, and what they have told of each pod's containers.

use compact_str::CompactString as Str;
use rustc_hash::FxHashMap;

use super::{
    period::{HOUR, Window},
    reply::{self, Refusal, Series, SeriesLabels},
    selector::SeriesSelector,
};

/// Leaves out the cgroups of whole pods, and their pause containers.
const CONTAINERS: &str = r#"container!="",container!="POD""#;
/// CPU is averaged over this many seconds, or over four scrapes if those take longer.
const CPU_STEP: f64 = 300.0;
/// With fewer samples than this, an hour is never taken to be covered.
const FEWEST_HOURLY_SAMPLES: f64 = 12.0;
/// Scrapes jitter, so an hour with this share of the usual samples has no gap.
const WHOLE: f64 = 0.9;

#[derive(Clone, Copy)]
enum Measure {
    /// How many samples each hour has. It goes first, as it tells how often the server scrapes.
    Samples,
    MemoryPeak,
    MemoryMean,
    CpuHigh,
    CpuMean,
    OomKills,
    Owners,
}

const MEASURES: [Measure; 7] = {
    use Measure::*;
    [Samples, MemoryPeak, MemoryMean, CpuHigh, CpuMean, OomKills, Owners]
};

/// A request to the query API.
#[derive(Debug)]
pub struct Query {
    /// Its path under the server's root.
    pub path: &'static str,
    /// Its parameters, not yet escaped.
    pub parameters: Vec<(&'static str, String)>,
}

/// One container of one pod, in one window.
#[derive(Default)]
pub(super) struct Seen {
    /// How much of each hour has samples, from 0 to 1.
    pub coverage: Vec<f32>,
    /// CPU in cores, then memory in bytes.
    pub high: [Option<f64>; 2],
    pub mean: [Option<f64>; 2],
    pub is_oom_killed: bool,
}

/// The namespace and name of a pod.
type PodKey = (Str, Str);

/// Asks about one window: send each [`query`](Self::query), and [`take`](Self::take) its reply.
pub struct Reading<'a> {
    selector: &'a SeriesSelector,
    pub(super) window: Window,
    asked: usize,
    hourly_samples: f64,
    pub(super) containers: FxHashMap<(PodKey, Str), Seen>,
    /// The kind and name of each pod's controller, where kube-state-metrics tells them.
    pub(super) owners: FxHashMap<PodKey, (Str, Str)>,
    pub(super) is_partial: bool,
}

impl<'a> Reading<'a> {
    /// Nothing has been asked yet.
    pub fn new(selector: &'a SeriesSelector, window: Window) -> Self {
        Self {
            selector,
            window,
            asked: 0,
            hourly_samples: FEWEST_HOURLY_SAMPLES,
            containers: FxHashMap::default(),
            owners: FxHashMap::default(),
            is_partial: false,
        }
    }

    /// The next query, if there is any more to ask.
    pub fn query(&self) -> Option<Query> {
        let is_empty = self.asked > 0 && self.containers.is_empty();
        let measure = *MEASURES.get(self.asked).filter(|_| !is_empty)?;
        // Thanos and VictoriaMetrics would otherwise answer from a part of their stores, or from averages.
        let fixed = [
            ("partial_response", "false"),
            ("deny_partial_response", "1"),
            ("max_source_resolution", "0s"),
        ];
        let mut parameters = Vec::from(fixed.map(|(name, value)| (name, value.to_owned())));
        parameters.push(("query", self.expression(measure)));
        let (first, end) = (self.window.start() + HOUR, self.window.end);
        let (path, times) = match measure {
            Measure::Samples => {
                ("/api/v1/query_range", vec![("start", first), ("end", end), ("step", HOUR)])
            }
            _ => ("/api/v1/query", vec![("time", end)]),
        };
        parameters.extend(times.into_iter().map(|(name, time)| (name, time.to_string())));
        Some(Query { path, parameters })
    }

    fn expression(&self, measure: Measure) -> String {
        // Two scrapes of one container overlap, and so do its runs before and after a restart.
        let merged = |inner: String| format!("max by (namespace,pod,container) ({inner})");
        let (series, hours) = (|name, own| self.selector.series(name, own), self.window.hours);
        let memory = series("container_memory_working_set_bytes", CONTAINERS);
        let cpu = || {
            let seconds = CPU_STEP.max(4.0 * HOUR as f64 / self.hourly_samples).round();
            let rate = format!(
                "rate({}[{seconds}s])",
                series("container_cpu_usage_seconds_total", CONTAINERS)
            );
            format!("{}[{hours}h:{CPU_STEP}s]", merged(rate))
        };
        match measure {
            Measure::Samples => merged(format!("count_over_time({memory}[1h])")),
            // On the raw series, because a subquery would step over short peaks.
            Measure::MemoryPeak => merged(format!("max_over_time({memory}[{hours}h])")),
            Measure::MemoryMean => merged(format!("avg_over_time({memory}[{hours}h])")),
            Measure::CpuHigh => format!("quantile_over_time(0.95, {})", cpu()),
            Measure::CpuMean => format!("avg_over_time({})", cpu()),
            Measure::OomKills => {
                let reasons = series(
                    "kube_pod_container_status_last_terminated_reason",
                    r#"reason="OOMKilled""#,
                );
                merged(format!("max_over_time({reasons}[{hours}h])"))
            }
            Measure::Owners => format!(
                "max by (namespace,pod,owner_kind,owner_name) (max_over_time({}[{hours}h]))",
                series("kube_pod_owner", r#"owner_is_controller!="false""#)
            ),
        }
    }

    /// Takes the body of the reply to the last query, whatever its HTTP status.
    pub fn take(&mut self, body: &[u8]) -> Result<(), Refusal> {
        let Some(&measure) = MEASURES.get(self.asked) else { return Ok(()) };
        let (all, is_partial) = reply::parse(body)?;
        self.is_partial |= is_partial;
        self.asked += 1;
        if let Measure::Samples = measure {
            self.hourly_samples = usual_count(&all).max(FEWEST_HOURLY_SAMPLES);
        }
        for series in all {
            let value = series.value();
            let coverage = matches!(measure, Measure::Samples).then(|| self.coverage(&series));
            let SeriesLabels { namespace, pod, container, owner_kind, owner_name } = series.metric;
            if let Measure::Owners = measure {
                self.owners.insert((namespace, pod), (owner_kind, owner_name));
                continue;
            }
            let seen = self.containers.entry(((namespace, pod), container)).or_default();
            match measure {
                Measure::CpuHigh => seen.high[0] = value,
                Measure::CpuMean => seen.mean[0] = value,
                Measure::MemoryPeak => seen.high[1] = value,
                Measure::MemoryMean => seen.mean[1] = value,
                Measure::OomKills => seen.is_oom_killed = value > Some(0.0),
                Measure::Samples | Measure::Owners => seen.coverage = coverage.unwrap_or_default(),
            }
        }
        Ok(())
    }

    fn coverage(&self, counts: &Series) -> Vec<f32> {
        let mut hours = vec![0.0; self.window.hours as usize];
        for (time, count) in counts.points() {
            // A query frontend may move the steps back to the full hour.
            let at = time.saturating_sub(self.window.start() + 1).div_euclid(HOUR);
            if let Some(hour) = usize::try_from(at).ok().and_then(|at| hours.get_mut(at)) {
                let share = count / self.hourly_samples;
                *hour = if share >= WHOLE { 1.0 } else { share as f32 };
            }
        }
        hours
    }
}

/// How many samples a whole hour has, going by the fullest hour of the median container.
fn usual_count(counts: &[Series]) -> f64 {
    let fullest = |series: &Series| series.points().map(|(_, count)| count).fold(0.0, f64::max);
    let mut all: Vec<_> = counts.iter().map(fullest).collect();
    all.sort_by(f64::total_cmp);
    all.get(all.len() / 2).copied().unwrap_or_default()
}
