//! A pod's status, as a kubelet writes it.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use serde_json::{Value, json};

use crate::{fixtures::With, items};

/// What all of a pod's containers are doing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    ContainerCreating,
    ImagePullBackOff,
    NotReady,
    Ready,
    CrashLoopBackOff,
    /// They ended with this exit code, and will not be restarted.
    Exited(i32),
}

/// The merge patch that puts `pod` in `state`.
pub(super) fn patch(pod: &Value, state: State) -> Value {
    let now = json!(Time(Timestamp::now()));
    let phase = match state {
        State::ContainerCreating | State::ImagePullBackOff => "Pending",
        State::NotReady | State::Ready | State::CrashLoopBackOff => "Running",
        State::Exited(0) => "Succeeded",
        State::Exited(_) => "Failed",
    };
    let containers = items(&pod["spec"]["containers"]).iter();
    let containers: Vec<_> = containers.map(|it| container_status(it, state, &now)).collect();
    json!({ "status": {
        "phase": phase,
        "conditions": conditions(pod, state, &now),
        "containerStatuses": containers,
        "startTime": pod["metadata"]["creationTimestamp"],
    } })
}

/// The pod's conditions, with those that have not changed left as they are.
fn conditions(pod: &Value, state: State, now: &Value) -> Vec<Value> {
    let holds = json!({ "status": "True" });
    let readiness = match state {
        State::Ready => holds.clone(),
        State::Exited(0) => json!({ "status": "False", "reason": "PodCompleted" }),
        State::Exited(_) => json!({ "status": "False", "reason": "PodFailed" }),
        _ => json!({ "status": "False", "reason": "ContainersNotReady" }),
    };
    let wanted = [
        ("PodScheduled", &holds),
        ("Initialized", &holds),
        ("ContainersReady", &readiness),
        ("Ready", &readiness),
    ];
    let mut conditions = items(&pod["status"]["conditions"]).to_vec();
    for (kind, value) in wanted {
        if !conditions.iter().any(|it| it["type"] == kind && it["status"] == value["status"]) {
            conditions.retain(|it| it["type"] != kind);
            conditions.push(json!({ "type": kind, "lastTransitionTime": now }).with(value.clone()));
        }
    }
    conditions
}

fn container_status(container: &Value, state: State, now: &Value) -> Value {
    let (name, image) = (&container["name"], &container["image"]);
    let terminated = |code: i32| {
        let reason = if code == 0 { "Completed" } else { "Error" };
        json!({ "terminated": { "exitCode": code, "reason": reason, "startedAt": now, "finishedAt": now } })
    };
    let waiting = |reason: &str, message: String| json!({ "waiting": { "reason": reason, "message": message } });
    let details = match state {
        State::ContainerCreating => {
            json!({ "state": { "waiting": { "reason": "ContainerCreating" } } })
        }
        State::ImagePullBackOff => {
            json!({ "state": waiting("ImagePullBackOff", format!("Back-off pulling image {image}")) })
        }
        State::NotReady | State::Ready => {
            json!({ "started": true, "state": { "running": { "startedAt": now } } })
        }
        State::CrashLoopBackOff => {
            let name = name.as_str().unwrap();
            let message = format!("back-off 10s restarting failed container={name}");
            json!({ "restartCount": 1, "state": waiting("CrashLoopBackOff", message), "lastState": terminated(1) })
        }
        State::Exited(code) => json!({ "state": terminated(code) }),
    };
    let is_ready = state == State::Ready;
    json!({ "name": name, "image": image, "imageID": "", "ready": is_ready, "started": false, "restartCount": 0 })
        .with(details)
}
