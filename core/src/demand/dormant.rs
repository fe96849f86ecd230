//! The workloads that have no pod on a node now, and will have one.

use rustc_hash::FxHashSet;

use crate::{
    Snapshot,
    snapshot::{Kind, Metadata, Pod, PodTemplate},
};

/// A CronJob, a Job between tries, a workload at zero replicas, or one whose pod has no node yet.
#[derive(Debug)]
pub(crate) struct Dormant {
    /// As findings name it.
    pub workload: String,
    /// One of the pods that it will make.
    pub pod: Pod,
}

pub(crate) fn dormant(snapshot: &Snapshot) -> Vec<Dormant> {
    let is_busy_or_done = |pod: &&Pod| pod.is_jobs() && pod.phase() != "Failed";
    let jobs_with_pods: FxHashSet<_> = snapshot
        .pods
        .iter()
        .filter(is_busy_or_done)
        .map(Pod::owner)
        .map(|it| (it.namespace, it.name))
        .collect();

    let mut found = Vec::new();
    let mut add = |kind: Kind, owner: &Metadata, template: &PodTemplate| {
        let metadata = Metadata {
            name: owner.name.clone(),
            namespace: owner.namespace.clone(),
            labels: template.metadata.labels.clone(),
            ..Metadata::default()
        };
        let pod = Pod { metadata, spec: template.spec.clone(), ..Pod::default() };
        found.push(Dormant { workload: owner.describe(kind), pod });
    };
    for cron_job in &snapshot.cron_jobs {
        add(Kind::CronJob, &cron_job.metadata, &cron_job.spec.job_template.spec.template);
    }
    for job in snapshot.workloads(Kind::Job) {
        if !job.has_ended() && !jobs_with_pods.contains(&job.metadata.key()) {
            add(Kind::Job, &job.metadata, &job.spec.template);
        }
    }
    for kind in [Kind::Deployment, Kind::StatefulSet, Kind::ReplicaSet, Kind::ReplicationController]
    {
        for workload in snapshot.workloads(kind) {
            // A ReplicaSet at zero that something owns is an old revision.
            let is_revision = kind == Kind::ReplicaSet && workload.metadata.controller().is_some();
            if workload.desired_replicas() == 0 && !is_revision {
                add(kind, &workload.metadata, &workload.spec.template);
            }
        }
    }
    let is_waiting = |pod: &&Pod| pod.is_live() && pod.is_drainable() && pod.node_name().is_none();
    let mut waiting: Vec<_> = snapshot.pods.iter().filter(is_waiting).collect();
    waiting.dedup_by(|later, earlier| later.is_replica_of(earlier));
    let of_waiting =
        |pod: &Pod| Dormant { workload: snapshot.owner_of(pod).to_string(), pod: pod.clone() };
    found.extend(waiting.into_iter().map(of_waiting));
    found.retain(|dormant| !dormant.pod.spec.containers.is_empty());
    found
}
