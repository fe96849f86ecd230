//! What a pod alone says against its eviction, and the flags that overrule it.

use crate::{
    Finding, Severity, Timestamp, codes,
    diagnostics::options::{DELETE_EMPTYDIR_DATA, FORCE},
    snapshot::{
        Kind, Pod,
        protection::{DO_NOT_DISRUPT, SAFE_TO_EVICT},
    },
};

/// What Karpenter called `do-not-disrupt` before its v1beta1 API.
const DO_NOT_EVICT: &str = "karpenter.sh/do-not-evict";

/// What the user has agreed to lose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Consent<'a> {
    pub force: bool,
    pub delete_emptydir_data: bool,
    /// The names of the emptyDir volumes whose data may be lost in any case.
    pub delete_emptydir_volumes: &'a [String],
}

/// The errors that forbid evicting a pod, whatever its workload and its budget say.
pub(crate) fn objections(pod: &Pod, consent: Consent<'_>, now: Timestamp) -> Vec<Finding> {
    if pod.is_finished() || pod.is_terminating() {
        return Vec::new();
    }
    let findings = [consent.bare(pod), consent.protection(pod, &|| now), consent.local_data(pod)];
    let errors = findings.into_iter().flatten().filter(Finding::is_error);
    errors.map(|error| error.on(pod.metadata.describe(Kind::Pod))).collect()
}

impl Consent<'_> {
    pub fn unless_forced(self, error: Finding, remedy: &str) -> Finding {
        if self.force {
            return Finding { severity: Severity::Warning, ..error };
        }
        error.with_help(format!("{remedy}, or pass {FORCE} to evict regardless"))
    }

    pub fn bare(self, pod: &Pod) -> Option<Finding> {
        pod.metadata.controller().is_none().then(|| {
            let finding =
                Finding::error(codes::BARE_POD, "it has no controller, so nothing will replace it");
            self.unless_forced(finding, "put it under a controller")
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
            return Some(self.unless_forced(finding, "remove it from the pod template"));
        }
        [(SAFE_TO_EVICT, "false"), (DO_NOT_DISRUPT, "true")].into_iter().find_map(|(key, meant)| {
            let value = annotation(key).filter(|value| value.trim().eq_ignore_ascii_case(meant))?;
            let message = format!("`{key}: {value:?}` protects nothing: values must match exactly");
            let help = format!("write it as {meant:?}");
            Some(Finding::warning(codes::ANNOTATION_VALUE, message).with_help(help))
        })
    }

    pub fn local_data(self, pod: &Pod) -> Option<Finding> {
        let volumes = pod.spec.volumes.iter().filter(|volume| volume.empty_dir.is_some());
        let may_delete = |name: &&str| {
            self.delete_emptydir_data || self.delete_emptydir_volumes.iter().any(|it| it == name)
        };
        let (allowed, refused): (Vec<_>, Vec<_>) =
            volumes.map(|volume| volume.name.as_str()).partition(may_delete);
        let message = |names: &[&str]| {
            format!("eviction deletes the data in the emptyDir `{}`", names.join("`, `"))
        };
        if !refused.is_empty() {
            let finding = Finding::error(codes::EMPTYDIR_DATA, message(&refused));
            return Some(
                finding.with_help(format!("pass {DELETE_EMPTYDIR_DATA} if that data can be lost")),
            );
        }
        (!allowed.is_empty()).then(|| Finding::info(codes::EMPTYDIR_DATA, message(&allowed)))
    }
}
