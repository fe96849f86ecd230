//! Keeps a HorizontalPodAutoscaler scaling at the same usage, when the requests that it divides by change.

use super::{
    container::ContainerSize,
    policy::{RESOURCES, is_worth_lowering, round_up},
};
use crate::snapshot::{ResourceMetric, Scaler};

/// What an autoscaler with no metrics goes by.
const DEFAULT_TARGET: u32 = 80;
/// Above this, pods would outgrow their requests before another is added.
const HIGHEST_TARGET: u32 = 90;

/// One utilization target, in percent.
pub(super) struct Retarget<'a> {
    pub scaler: &'a Scaler,
    /// The metric's index and its field, or neither for the one target of `autoscaling/v1`.
    pub metric: Option<(usize, &'static str)>,
    /// The index of its resource.
    pub at: usize,
    /// The one container that it goes by, if not by all.
    container: Option<&'a str>,
    pub current: u32,
    pub recommended: u32,
}

/// The targets that change. Requests that no target could follow are held back.
pub(super) fn retarget<'a>(
    scaler: &'a Scaler,
    containers: &mut [ContainerSize<'_>],
) -> Vec<Retarget<'a>> {
    let mut targets = targets(scaler);
    for target in &targets {
        let Retarget { at, current, .. } = *target;
        let mut own: Vec<_> = containers.iter_mut().filter(|it| target.goes_by(it)).collect();
        let obstacle = match scaler.metadata.controller() {
            Some(owner) => Some(format!("a {} sets its HPA's target", owner.kind)),
            None => own
                .iter()
                .any(|it| it.current[at] == 0)
                .then(|| "a request would switch its HPA on".into()),
        };
        if let Some(obstacle) = obstacle {
            own.iter_mut().for_each(|it| it.hold_one(at, &obstacle));
            continue;
        }
        let (before, after) = totals(own.iter().map(|it| &**it), at);
        let least = before * f64::from(current) / f64::from(current.max(HIGHEST_TARGET));
        if after < least {
            // Each gives back the same share of what it would have lost.
            let lost: f64 =
                own.iter().map(|it| it.current[at].saturating_sub(it.recommended[at]) as f64).sum();
            for container in own.iter_mut().filter(|it| it.recommended[at] < it.current[at]) {
                let (now, lower) = (container.current[at], container.recommended[at]);
                let lower = round_up(
                    lower + ((now - lower) as f64 * (least - after) / lost).ceil() as u64,
                    at,
                );
                container.recommended[at] = if is_worth_lowering(now, lower) { lower } else { now };
                container.note("its HPA lets it use more before it scales");
            }
        }
    }
    for target in &mut targets {
        let (before, after) = totals(containers.iter().filter(|it| target.goes_by(it)), target.at);
        if after > 0.0 {
            target.recommended =
                ((f64::from(target.current) * before / after).round() as u32).max(1);
        }
    }
    targets.retain(|target| target.recommended != target.current);
    targets
}

impl Retarget<'_> {
    fn goes_by(&self, container: &ContainerSize<'_>) -> bool {
        self.container.is_none_or(|name| name == container.name)
    }
}

/// The requests today, and as recommended.
fn totals<'s>(containers: impl Iterator<Item = &'s ContainerSize<'s>>, at: usize) -> (f64, f64) {
    containers.fold((0.0, 0.0), |(before, after), it| {
        (before + it.current[at] as f64, after + it.recommended[at] as f64)
    })
}

fn targets(scaler: &Scaler) -> Vec<Retarget<'_>> {
    let unchanged = |metric, at, container, current| Retarget {
        scaler,
        metric,
        at,
        container,
        current,
        recommended: current,
    };
    if scaler.spec.metrics.is_empty() {
        return vec![unchanged(
            None,
            0,
            None,
            scaler.spec.target_cpu_utilization.unwrap_or(DEFAULT_TARGET),
        )];
    }
    let metrics = scaler.spec.metrics.iter().enumerate().filter_map(|(index, metric)| {
        let of_pod = metric.resource.as_ref().map(|it| ("resource", it));
        let (field, ResourceMetric { name, container, target }) =
            of_pod.or(metric.container_resource.as_ref().map(|it| ("containerResource", it)))?;
        let at = RESOURCES.iter().position(|resource| name == resource)?;
        let container = Some(container.as_str()).filter(|name| !name.is_empty());
        Some(unchanged(Some((index, field)), at, container, target.average_utilization?))
    });
    metrics.collect()
}
