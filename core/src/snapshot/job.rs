//! What a Job makes of a pod that is evicted.

use compact_str::CompactString as Str;

use super::lean::lean;

/// How a container that does not handle SIGTERM ends.
const TERMINATED_BY_SIGNAL: i32 = 143;

lean! {
    pub(crate) struct PodFailurePolicy {
        rules: Box<[PodFailureRule]>,
    }

    pub(crate) struct PodFailureRule {
        action: Str,
        on_exit_codes: Option<OnExitCodes>,
        on_pod_conditions: Box<[OnPodCondition]>,
    }

    pub(crate) struct OnExitCodes {
        operator: Str,
        values: Box<[i32]>,
    }

    pub(crate) struct OnPodCondition {
        r#type: Str,
    }
}

impl PodFailurePolicy {
    /// The action of the first rule that an evicted pod matches. Without one, the failure counts.
    pub fn action_on_eviction(&self) -> &str {
        self.rules.iter().find(|rule| rule.matches_eviction()).map_or("Count", |rule| &rule.action)
    }
}

impl PodFailureRule {
    fn matches_eviction(&self) -> bool {
        let matches_code = |codes: &OnExitCodes| {
            codes.values.contains(&TERMINATED_BY_SIGNAL) == (codes.operator == "In")
        };
        self.on_pod_conditions.iter().any(|condition| condition.r#type == "DisruptionTarget")
            || self.on_exit_codes.as_ref().is_some_and(matches_code)
    }
}
