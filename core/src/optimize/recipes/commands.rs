//! The gcloud, aws and az commands that create a pool. It starts at its minimum, as the plan reserves its nodes.

use serde_json::Value;

use super::{
    draft::{Draft, effect_in_capitals},
    words::Command,
};
use crate::{
    machine_types::Provider,
    optimize::settings::{Form, Setting},
    snapshot::NodeTaint,
};

pub(super) fn of(draft: &Draft<'_>) -> String {
    let Draft { pool, zones, disk_gib, max_pods, .. } = draft;
    let (summary, (least, most)) = (&pool.summary, pool.limits);
    let labels = summary.labels.iter().map(|(key, value)| format!("{key}={value}"));
    let command = draft.place.command(["create", "create-nodegroup", "add"], &summary.name);
    let command = match draft.place.provider {
        Provider::Gcp => command
            .value("--machine-type", &summary.machine_type)
            .words("--spot", summary.spot)
            .list("--node-locations", zones)
            .list("--node-labels", labels)
            .list("--node-taints", &pool.taints)
            .value("--max-pods-per-node", max_pods)
            .values("--disk-size", disk_gib)
            .value("--num-nodes 0 --enable-autoscaling --total-min-nodes", least)
            .value("--total-max-nodes", most),
        Provider::Aws => command
            .value("--instance-types", &summary.machine_type)
            .words("--capacity-type SPOT", summary.spot)
            .list("--labels", labels)
            .values("--taints", pool.taints.iter().map(eks_taint))
            .values("--disk-size", disk_gib)
            .value("--scaling-config", format!("minSize={least},maxSize={most},desiredSize={least}")),
        Provider::Azure => command
            .value("--node-vm-size", &summary.machine_type)
            .words("--mode System", pool.solved.set.role.is_aks_system())
            .words("--priority Spot", summary.spot)
            .values("--zones", zones)
            .values("--labels", labels)
            .list("--node-taints", &pool.taints)
            .value("--max-pods", max_pods)
            .values("--node-osdisk-size", disk_gib)
            .value(&format!("--node-count {least} --enable-cluster-autoscaler --min-count {least} --max-count"), most),
    };
    let add =
        |command, (setting, value)| with_setting(command, setting, value, draft.place.provider);
    draft.settings.iter().fold(command, add).finish()
}

/// EKS refuses an empty value, and takes none.
fn eks_taint(taint: &NodeTaint) -> String {
    let value =
        if taint.value.is_empty() { String::new() } else { format!("value={},", taint.value) };
    format!("key={},{value}effect={}", taint.key, effect_in_capitals(taint))
}

fn with_setting(command: Command, setting: &Setting, value: &Value, provider: Provider) -> Command {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let entries: Vec<_> = match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| format!("{key}={}", text(field))).collect()
        }
        _ => vec![text(value)],
    };
    let (flag, is_plain) = (setting.flag, |entry: &String| {
        !entry.contains([',', ' ', '"', '\'', '[', '{', '\n']) && !entry.ends_with('=')
    });
    match setting.form {
        Form::Switch => command.words(flag, *value == true),
        Form::SwitchOrNo if *value == true => command.words(flag, true),
        Form::SwitchOrNo => command.words(&flag.replacen("--", "--no-", 1), true),
        Form::Field(_) if value.is_null() => command.words(flag, true),
        Form::Field(key) => command.value(flag, format!("{key}={}", text(value))),
        Form::Words => command.values(flag, entries),
        Form::Json => command.values(flag, (!entries.is_empty()).then_some(value)),
        Form::Joined
            if !(value.is_array() || value.is_object()) || entries.iter().all(is_plain) =>
        {
            command.list(flag, entries)
        }
        Form::Joined if provider == Provider::Aws => command.value(flag, value),
        // gcloud takes any other separator between two carets.
        Form::Joined => {
            let separator = (1..)
                .map(|length| "~".repeat(length) + ":")
                .find(|it| !entries.iter().any(|entry| entry.contains(it)));
            let separator = separator.unwrap_or_default();
            command.value(flag, format!("^{separator}^{}", entries.join(&separator)))
        }
    }
}
