//! The status ConfigMap: YAML from 1.30, and free text before.

use serde::Deserialize;

/// What the autoscaler reports about one group.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GroupStatus {
    pub id: String,
    pub min_size: Option<u32>,
    pub max_size: Option<u32>,
    /// The size that the cloud provider has been asked for.
    pub target_size: Option<u32>,
    /// Whether scale-ups are suspended after failures.
    pub is_backing_off: bool,
    /// What the cloud provider said of the last failure.
    pub backoff_reason: Option<String>,
}

/// The groups, or `None` if the text is in neither form or the autoscaler is still starting.
pub(crate) fn parse(text: &str) -> Option<Vec<GroupStatus>> {
    if text.trim_start().starts_with("Cluster-autoscaler status") {
        return text.contains("Cluster-wide:").then(|| parse_text(text));
    }
    parse_yaml(text)
}

fn parse_yaml(text: &str) -> Option<Vec<GroupStatus>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        autoscaler_status: Option<String>,
        node_groups: Option<Vec<Group>>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Group {
        name: String,
        #[serde(default)]
        health: Condition,
        #[serde(default)]
        scale_up: Condition,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Condition {
        status: String,
        min_size: Option<u32>,
        max_size: Option<u32>,
        cloud_provider_target: Option<u32>,
        backoff_info: BackoffInfo,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct BackoffInfo {
        error_code: Option<String>,
        error_message: Option<String>,
    }

    let status: Status = serde_yaml::from_str(text).ok()?;
    let is_running = status.autoscaler_status.as_deref() == Some("Running");
    let groups = status.node_groups.or_else(|| is_running.then(Vec::new))?;
    let convert = |Group { name, health, scale_up }| GroupStatus {
        id: name,
        min_size: health.min_size,
        max_size: health.max_size,
        target_size: health.cloud_provider_target,
        is_backing_off: scale_up.status == "Backoff",
        backoff_reason: scale_up.backoff_info.error_message.or(scale_up.backoff_info.error_code),
    };
    Some(groups.into_iter().map(convert).collect())
}

fn parse_text(text: &str) -> Vec<GroupStatus> {
    let mut groups: Vec<GroupStatus> = Vec::new();
    for (key, value) in text.lines().filter_map(|line| line.trim().split_once(':')) {
        let number = |name| value.split_once(name)?.1.split([' ', ',', ')']).next()?.parse().ok();
        match (key, groups.last_mut()) {
            ("Name", _) => {
                groups.push(GroupStatus { id: value.trim().into(), ..Default::default() })
            }
            ("Health", Some(group)) => {
                group.min_size = number("minSize=");
                group.max_size = number("maxSize=");
                group.target_size = number("cloudProviderTarget=");
            }
            ("ScaleUp", Some(group)) => group.is_backing_off = value.trim().starts_with("Backoff"),
            _ => {}
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_read_the_same() {
        let yaml = "autoscalerStatus: Running
nodeGroups:
- health: {cloudProviderTarget: 3, maxSize: 9, minSize: 1}
  name: https://example.com/a
  scaleUp: {status: Backoff}";
        let text = "Cluster-autoscaler status at 2024-05-01 10:00:00:
Cluster-wide:
  Health:      Healthy (ready=3)

NodeGroups:
  Name:        https://example.com/a
  Health:      Healthy (ready=3 cloudProviderTarget=3 (minSize=1, maxSize=9))
               LastProbeTime:      2024-05-01 10:00:00
  ScaleUp:     Backoff (ready=3 cloudProviderTarget=3)";
        let group = GroupStatus {
            id: "https://example.com/a".into(),
            min_size: Some(1),
            max_size: Some(9),
            target_size: Some(3),
            is_backing_off: true,
            backoff_reason: None,
        };
        assert_eq!(parse(yaml), Some(vec![group]));
        assert_eq!(parse(text), parse(yaml));
    }

    #[test]
    fn a_starting_autoscaler_tells_nothing() {
        for text in [
            "Initializing",
            "autoscalerStatus: Initializing",
            "Cluster-autoscaler status at x:\nInitializing",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
