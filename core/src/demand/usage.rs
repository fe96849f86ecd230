//! What a pod is known to use, from its workload's history and from the metrics API's sample.

use super::{CpuAndMemory, amounts};
use crate::{
    Snapshot,
    snapshot::{Container, Pod, find},
};

/// A shorter history has not seen a whole day, so it tells only the least that a pod needs.
const TELLING_HOURS: u32 = 24;

/// The most that a pod has been seen to use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Used {
    pub most: CpuAndMemory,
    /// Whether all its containers have been seen, so that nothing has to be assumed of them.
    pub is_known: bool,
}

impl Used {
    pub fn of(snapshot: &Snapshot, pod: &Pod) -> Self {
        let Some(history) = &snapshot.usage else {
            let sample = find(&snapshot.pod_metrics, pod.namespace(), pod.name());
            let containers = sample.iter().flat_map(|it| &it.containers);
            let each = containers.map(|it| Self { most: amounts(&it.usage), is_known: true });
            return each.reduce(Self::plus).unwrap_or_default();
        };
        let workload = snapshot.workload_of(pod);
        let of_container = |container: &Container| {
            let sample = sample_of(snapshot, pod, &container.name);
            let measured = snapshot
                .history_of(workload, &container.name)
                .map(|it| it.measured())
                .unwrap_or_default();
            let limits = amounts(&container.resources.limits);
            let most = [0, 1].map(|at| {
                // A pod of another revision may have had a higher limit.
                let high = measured[at].map_or(0.0, |it| it.high as f64);
                let high = if limits[at] > 0.0 { high.min(limits[at]) } else { high };
                high.max(sample.unwrap_or_default()[at])
            });
            let is_telling =
                measured.iter().all(|it| it.is_some_and(|it| it.hours >= TELLING_HOURS));
            Self { most, is_known: sample.is_some() || is_telling && !history.is_partial }
        };
        pod.spec.running_containers().map(of_container).reduce(Self::plus).unwrap_or_default()
    }

    fn plus(self, other: Self) -> Self {
        Self {
            most: [0, 1].map(|at| self.most[at] + other.most[at]),
            is_known: self.is_known && other.is_known,
        }
    }
}

/// What the metrics API measured for one of a pod's containers.
pub(crate) fn sample_of(snapshot: &Snapshot, pod: &Pod, container: &str) -> Option<CpuAndMemory> {
    let sample = find(&snapshot.pod_metrics, pod.namespace(), pod.name())?;
    Some(amounts(&sample.containers.iter().find(|it| it.name == container)?.usage))
}
