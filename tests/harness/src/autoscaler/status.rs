//! The status ConfigMap, in the YAML form that the autoscaler writes from 1.30.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::NodeGroup;
use crate::{
    Api,
    fixtures::{AUTOSCALER_STATUS, With, config_map},
};

pub(super) fn of_group(group: &NodeGroup, registered: usize, booting: usize) -> Value {
    let scale_up = if group.is_stocked_out {
        let message = "The zone does not have enough resources available to fulfill the request.";
        let info = json!({ "errorCode": "RESOURCE_POOL_EXHAUSTED", "errorMessage": message });
        json!({ "status": "Backoff", "backoffInfo": info })
    } else {
        json!({ "status": if booting > 0 { "InProgress" } else { "NoActivity" } })
    };
    json!({
        "name": group.id(),
        "health": {
            "status": "Healthy",
            "nodeCounts": {
                "registered": { "total": registered, "ready": registered, "notStarted": 0 },
                "longUnregistered": 0,
                "unregistered": booting,
            },
            "cloudProviderTarget": registered + booting,
            "minSize": 0,
            "maxSize": group.max_size,
        },
        "scaleUp": scale_up,
        "scaleDown": { "status": "NoCandidates" },
    })
}

pub(super) fn write(api: &Api, groups: &Value) -> kube::Result<()> {
    let time = Timestamp::now().strftime("%F %T%.f +0000 UTC").to_string();
    let status = json!({
        "time": time,
        "autoscalerStatus": "Running",
        "clusterWide": { "health": { "status": "Healthy" } },
        "nodeGroups": groups,
    });
    let (collection, name) = AUTOSCALER_STATUS.rsplit_once('/').unwrap();
    let annotations = json!({ "cluster-autoscaler.kubernetes.io/last-updated": time });
    let object = config_map(name, json!({ "status": serde_yaml::to_string(&status).unwrap() }))
        .with(json!({ "metadata": { "annotations": annotations } }));
    match api.try_send("PUT", AUTOSCALER_STATUS, &object) {
        Err(kube::Error::Api(status)) if status.code == 404 => {
            api.try_send("POST", collection, &object).map(drop)
        }
        outcome => outcome.map(drop),
    }
}
