//! The requests of one workload's containers, within the rules that bind them together.

use std::collections::BTreeMap;

use super::{
    container::{ContainerSize, bounds},
    policy::{Observed, RESOURCES, STEPS},
    targets::{Retarget, retarget},
};
use crate::{
    Snapshot,
    snapshot::{Container, Kind, LimitRangeItem, Metadata, Owner, Pod, PodSpec, find},
};

/// An add-on with this label is put back as it was within a minute.
const RECONCILED: (&str, &str) = ("addonmanager.kubernetes.io/mode", "Reconcile");

pub(super) struct Sizing<'a> {
    pub workload: Owner<'a>,
    pub replicas: usize,
    pub containers: Vec<ContainerSize<'a>>,
    /// The targets of its HorizontalPodAutoscaler that have to change with the requests.
    pub retargets: Vec<Retarget<'a>>,
    /// Whether it uses resources, and is left without requests only to keep its QoS class.
    pub is_best_effort: bool,
}

/// Every workload that runs for long or runs again, sorted.
pub(super) fn all<'a>(snapshot: &'a Snapshot, namespace: Option<&str>) -> Vec<Sizing<'a>> {
    let mut workloads = BTreeMap::<_, Vec<_>>::new();
    for cron_job in &snapshot.cron_jobs {
        let (namespace, name) = cron_job.metadata.key();
        workloads.insert(Owner { namespace, kind: Kind::CronJob.name(), name }, Vec::new());
    }
    for pod in snapshot
        .pods
        .iter()
        .filter(|pod| pod.is_live() && !pod.is_placeholder() && !pod.is_mirror())
    {
        workloads.entry(snapshot.workload_of(pod)).or_default().push(pod);
    }
    workloads.retain(|workload, _| {
        workload.kind != "Job" && namespace.is_none_or(|it| it == workload.namespace)
    });
    workloads
        .into_iter()
        .filter_map(|(workload, pods)| Sizing::of(snapshot, workload, &pods))
        .collect()
}

/// A workload's object, and the template of its pods.
fn definition<'a>(
    snapshot: &'a Snapshot,
    Owner { namespace, kind, name }: Owner<'_>,
) -> Option<(&'a Metadata, &'a PodSpec)> {
    let (metadata, spec) = match Kind::find("", kind)? {
        Kind::CronJob => find(&snapshot.cron_jobs, namespace, name)
            .map(|it| (&it.metadata, &it.spec.job_template.spec))?,
        kind => {
            find(snapshot.workloads(kind), namespace, name).map(|it| (&it.metadata, &it.spec))?
        }
    };
    Some((metadata, &*spec.template.spec)).filter(|(_, spec)| !spec.containers.is_empty())
}

impl<'a> Sizing<'a> {
    fn of(snapshot: &'a Snapshot, workload: Owner<'a>, pods: &[&'a Pod]) -> Option<Self> {
        let (metadata, template) = definition(snapshot, workload).unzip();
        let newest = pods.iter().max_by_key(|pod| pod.metadata.creation_timestamp);
        let spec = newest.map(|pod| &*pod.spec).or(template)?;
        let ranges = snapshot.limit_ranges(workload.namespace, "Container");
        let size = |container: &'a Container| {
            let observed = Observed::of(snapshot, workload, pods, &container.name);
            let mut size = ContainerSize::new(container, observed, &ranges);
            size.hold(template.and_then(|template| foreign_requests(container, template)));
            size
        };
        let containers = spec.running_containers().map(size).collect();
        let mut sizing = Self {
            workload,
            replicas: pods.len(),
            containers,
            retargets: Vec::new(),
            is_best_effort: false,
        };

        let left_to = match metadata {
            _ if workload.kind == "Pod" => Some("a bare pod".into()),
            _ if Kind::find("", workload.kind).is_none() => {
                Some(format!("left to its {}", workload.kind))
            }
            Some(it) if it.labels.get(RECONCILED.0) == Some(RECONCILED.1) => {
                Some("left to the add-on manager".into())
            }
            _ if spec.resources != Default::default() => {
                Some("the pod has requests of its own".into())
            }
            _ => metadata
                .and_then(Metadata::controller)
                .map(|owner| format!("left to its {}", owner.kind)),
        };
        let of_vpa = || {
            Some(format!(
                "left to the VPA {}",
                snapshot.vertical_scaler_of(workload)?.metadata.name
            ))
        };
        sizing.hold(of_vpa().or(left_to));
        sizing.keep_qos_class(spec);
        sizing.obey(&snapshot.limit_ranges(workload.namespace, "Pod"));
        if let Some(scaler) = snapshot.scaler_of(workload) {
            sizing.retargets = retarget(scaler, &mut sizing.containers);
        }
        Some(sizing)
    }

    fn hold(&mut self, reason: Option<String>) {
        self.containers.iter_mut().for_each(|container| container.hold(reason.clone()));
    }

    fn keep_qos_class(&mut self, spec: &PodSpec) {
        let init = spec.init_containers.iter().filter(|it| !it.is_sidecar());
        let init: Vec<_> =
            init.map(|it| ContainerSize::new(it, Observed::default(), &[])).collect();
        let all = || self.containers.iter().chain(&init);
        let is_guaranteed = |requests: fn(&ContainerSize<'_>) -> [u64; 2]| {
            all().all(|it| requests(it).map(Some) == it.limits)
        };
        if all().all(|it| it.current == [0, 0] && it.limits == [None; 2]) {
            self.is_best_effort = self.is_changed();
            self.hold(Some("BestEffort, which a request would end".into()));
        } else if is_guaranteed(|it| it.current) {
            self.hold(Some("Guaranteed, so the limits would have to change too".into()));
        } else if is_guaranteed(|it| it.recommended) {
            // One step below a limit is enough to stay Burstable.
            let raised = |at| {
                self.containers
                    .iter()
                    .position(|it| it.recommended[at] > it.current[at])
                    .map(|own| (own, at))
            };
            if let Some((own, at)) = raised(0).or(raised(1)) {
                let container = &mut self.containers[own];
                container.recommended[at] =
                    container.recommended[at].saturating_sub(STEPS[at]).max(container.current[at]);
            }
        }
    }

    /// Leaves a resource alone if the pod as a whole would break a LimitRange.
    fn obey(&mut self, ranges: &[&LimitRangeItem]) {
        for at in 0..2 {
            let total =
                self.containers.iter().map(|it| it.recommended[at]).fold(0, u64::saturating_add);
            let limit =
                self.containers.iter().filter_map(|it| it.limits[at]).reduce(u64::saturating_add);
            let (least, most) = bounds(ranges, limit, at);
            if !(least..=most).contains(&total) {
                self.containers.iter_mut().for_each(|it| it.hold_one(at, "a LimitRange for pods"));
            }
        }
    }

    pub fn is_changed(&self) -> bool {
        self.containers.iter().any(ContainerSize::is_changed)
    }

    pub fn is_raised(&self) -> bool {
        self.containers.iter().any(ContainerSize::is_raised)
    }

    /// What its edit takes off the requests of all its pods, with a core counted as 4 GB.
    pub fn freed(&self) -> u64 {
        let freed =
            |it: &ContainerSize<'_>, at: usize| it.current[at].saturating_sub(it.recommended[at]);
        let each =
            self.containers.iter().map(|it| freed(it, 0).saturating_add(freed(it, 1) / 4_000_000));
        each.fold(0, u64::saturating_add).saturating_mul(self.replicas as u64)
    }
}

/// Why an edit of the template would not reach this container of a running pod.
fn foreign_requests(running: &Container, template: &PodSpec) -> Option<String> {
    let Some(own) = template.running_containers().find(|it| it.name == running.name) else {
        return Some("injected, so not in the template".into());
    };
    let (asked, got) = (own.resources.defaulted_requests(), running.resources.defaulted_requests());
    let differs =
        RESOURCES.iter().any(|name| asked.get(name).is_some_and(|it| it != got.amount(name)));
    differs.then(|| "its pods' requests are not the template's".into())
}
