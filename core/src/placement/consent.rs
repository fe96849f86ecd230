//! What a pod alone says against its eviction, and the flags that overrule it.

use super::waiver::Waiver;
use crate::{
    Finding, Severity, Timestamp, codes,
    diagnostics::options::DELETE_EMPTYDIR_VOLUMES,
    snapshot::{
        HostPath, Kind, Pod, Volume,
        protection::{DO_NOT_DISRUPT, SAFE_TO_EVICT},
    },
};

/// What Karpenter called `do-not-disrupt` before its v1beta1 API.
const DO_NOT_EVICT: &str = "karpenter.sh/do-not-evict";

/// What `force` waives, for every workload.
const FORCED: [&str; 7] = [
    codes::BARE_POD,
    codes::DO_NOT_EVICT,
    codes::JOB_INTERRUPTED,
    codes::LAST_READY_REPLICA,
    codes::OWNER_GONE,
    codes::PREEMPTS_PODS,
    codes::SHARED_VOLUME,
];

/// What the user has agreed to lose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Consent<'a> {
    pub force: bool,
    pub delete_emptydir_data: bool,
    /// The names of the emptyDir volumes whose data may be lost in any case.
    pub delete_emptydir_volumes: &'a [String],
    pub allow: &'a [Waiver],
    /// Whether a workload that would restart is an error.
    pub no_downtime: bool,
}

/// The errors that forbid evicting a pod, whatever its workload and its budget say.
pub(crate) fn objections(pod: &Pod, consent: Consent<'_>, now: Timestamp) -> Vec<Finding> {
    if pod.is_finished() || pod.is_terminating() {
        return Vec::new();
    }
    let findings = [
        consent.bare(pod),
        consent.protection(pod, &|| now),
        consent.empty_dirs(pod),
        consent.host_paths(pod, |volume| volume.host_path.as_ref()),
    ];
    let errors = findings.into_iter().flatten().filter(Finding::is_error);
    errors.map(|error| error.on(pod.metadata.describe(Kind::Pod))).collect()
}

impl Consent<'_> {
    /// Whether the user accepts this harm to this pod.
    pub fn allows(self, code: &str, pod: &Pod) -> bool {
        self.force && FORCED.contains(&code)
            || self.delete_emptydir_data && code == codes::EMPTYDIR_DATA
            || self.allow.iter().any(|waiver| waiver.covers(code, pod))
    }

    /// Whether the pod is left to finish its work, in place of being evicted. That comes before any
    /// objection. `siblings` must include the pods that have the same controller.
    pub fn awaits<'p>(self, pod: &Pod, siblings: impl IntoIterator<Item = &'p Pod>) -> bool {
        let gives_it_up = |waiver: &Waiver| {
            waiver.workload().is_some()
                && pod.metadata.controller().is_none()
                && waiver.covers(codes::BARE_POD, pod)
        };
        pod.is_live()
            && pod.runs_to_completion_among(siblings)
            && !pod.may_be_evicted()
            && !self.allows(codes::JOB_INTERRUPTED, pod)
            && !self.allow.iter().any(gives_it_up)
    }

    /// The error with its remedy and its waiver as help or, if it is waived, the same as a warning.
    pub fn unless_allowed(self, error: Finding, pod: &Pod, remedy: &str) -> Finding {
        if self.allows(error.code, pod) {
            return Finding { severity: Severity::Warning, ..error };
        }
        let help = format!("{remedy}, or {} to accept that", Waiver::help(error.code, pod));
        error.with_help(help)
    }

    pub fn bare(self, pod: &Pod) -> Option<Finding> {
        pod.metadata.controller().is_none().then(|| {
            let finding =
                Finding::error(codes::BARE_POD, "it has no controller, so nothing will replace it");
            // Whoever accepts the loss of its work knows that nothing does that work again.
            if pod.runs_to_completion() && self.allows(codes::JOB_INTERRUPTED, pod) {
                return Finding { severity: Severity::Warning, ..finding };
            }
            self.unless_allowed(finding, pod, "put it under a controller")
        })
    }

    pub fn protection(self, pod: &Pod, now: &dyn Fn() -> Timestamp) -> Option<Finding> {
        let annotation = |key| pod.metadata.annotations.get(key);
        let marks = [
            (
                SAFE_TO_EVICT,
                annotation(SAFE_TO_EVICT).filter(|v| ["false", "on-completion"].contains(v)),
            ),
            (DO_NOT_DISRUPT, pod.karpenter_protection(now)),
            (DO_NOT_EVICT, annotation(DO_NOT_EVICT).filter(|value| *value == "true")),
        ];
        if let Some((key, value)) = marks.iter().find_map(|(key, value)| Some((key, (*value)?))) {
            let message = format!("the annotation `{key}: {value:?}` asks not to be evicted");
            let finding = Finding::error(codes::DO_NOT_EVICT, message);
            return Some(self.unless_allowed(finding, pod, "remove it from the pod template"));
        }
        [(SAFE_TO_EVICT, "false"), (DO_NOT_DISRUPT, "true")].into_iter().find_map(|(key, meant)| {
            let value = annotation(key).filter(|value| value.trim().eq_ignore_ascii_case(meant))?;
            let message = format!("`{key}: {value:?}` protects nothing: values must match exactly");
            let help = format!("write it as {meant:?}");
            Some(Finding::warning(codes::ANNOTATION_VALUE, message).with_help(help))
        })
    }

    pub fn empty_dirs(self, pod: &Pod) -> Option<Finding> {
        let volumes = pod.spec.volumes.iter();
        let volumes = volumes.filter(|it| it.empty_dir.is_some() && !pod.is_scratch(it));
        let may_delete = |name: &&str| {
            self.allows(codes::EMPTYDIR_DATA, pod)
                || self.delete_emptydir_volumes.iter().any(|it| it == name)
        };
        let (allowed, refused): (Vec<_>, Vec<_>) =
            volumes.map(|volume| volume.name.as_str()).partition(may_delete);
        let message = |names: &[&str]| {
            format!("eviction deletes the data in the emptyDir `{}`", names.join("`, `"))
        };
        if refused.is_empty() {
            return (!allowed.is_empty())
                .then(|| Finding::info(codes::EMPTYDIR_DATA, message(&allowed)));
        }
        let by_name = refused.iter().map(|name| DELETE_EMPTYDIR_VOLUMES.with(*name).to_string());
        Some(Finding::error(codes::EMPTYDIR_DATA, message(&refused)).with_help(format!(
            "if that data can be lost, {}, or {} for every workload",
            Waiver::help(codes::EMPTYDIR_DATA, pod),
            Vec::from_iter(by_name).join(" "),
        )))
    }

    /// `path_of` gives the path on the node that a volume leads to, if it leads to one.
    pub fn host_paths<'p>(
        self,
        pod: &'p Pod,
        path_of: impl Fn(&'p Volume) -> Option<&'p HostPath>,
    ) -> Option<Finding> {
        let describe = |volume: &'p Volume| {
            let HostPath { path, .. } =
                path_of(volume).filter(|it| pod.keeps_data_at(volume, it))?;
            let place = if path.is_empty() { String::new() } else { format!(" ({path})") };
            Some(format!("`{}`{place}", volume.name))
        };
        let volumes: Vec<_> = pod.spec.volumes.iter().filter_map(describe).collect();
        (!volumes.is_empty()).then(|| {
            let volumes = volumes.join(", ");
            let message = format!("the data in the hostPath {volumes} stays on the old node");
            let error = Finding::error(codes::HOSTPATH_DATA, message);
            self.unless_allowed(error, pod, "move the data to a volume that can follow the pod")
        })
    }
}
