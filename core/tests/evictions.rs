//! What the eviction webhook answers, and how it ends the surges that are left to it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod objects;

use std::time::{Duration, SystemTime};

use objects::*;
use poolwright_core::{Timestamp, controllers::EvictionWebhookConfig, steps::*};

const START: u64 = 1_800_000_000;

fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(START + seconds)
}

/// A pod of the Deployment `web`, Ready since that second.
fn replica(name: &str, node: &str, ready_at: u64) -> Value {
    let owner = json!({ "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-1", "controller": true });
    let ready = json!({ "type": "Ready", "status": "True", "lastTransitionTime": Timestamp::from(at(ready_at)) });
    pod("web").with(json!({
        "metadata": { "name": format!("web-1-{name}"), "uid": name, "labels": { "pod-template-hash": "1" }, "ownerReferences": [owner] },
        "spec": { "nodeName": node },
        "status": { "phase": "Running", "conditions": [ready] },
    }))
}

fn cordoned(name: &str) -> Value {
    node(name, "old").with(json!({ "spec": { "unschedulable": true } }))
}

struct Replica(EvictionGuard);

impl Replica {
    fn seeing(objects: impl IntoIterator<Item = Value>) -> Self {
        let mut replica = Self(EvictionGuard::new(&EvictionWebhookConfig::default()).unwrap());
        objects.into_iter().for_each(|object| replica.see(object));
        replica
    }

    fn see(&mut self, object: Value) {
        let guard = &mut self.0;
        match object["kind"].as_str().unwrap().to_owned().as_str() {
            "Pod" => request::<CachedPod>(object).store(guard),
            "Deployment" => request::<CachedDeployment>(object).store(guard),
            "Node" => request::<CachedNode>(object).store(guard),
            "Namespace" => request::<CachedNamespace>(object).store(guard),
            "Service" => request::<CachedService>(object).store(guard),
            _ => request::<CachedClaim>(object).store(guard),
        }
    }

    fn admit(&mut self, name: &str, second: u64) -> Admission {
        let name = &format!("web-1-{name}");
        let attempt = EvictionAttempt { namespace: "default", name, uid: None, is_planned: false };
        self.0.admit(attempt, at(second))
    }

    /// The answer's variant.
    fn answer(&mut self, name: &str, second: u64) -> String {
        format!("{:?}", self.admit(name, second)).split(['(', ' ']).next().unwrap().into()
    }

    /// Has the pod surged at second 0, and gives it as it is then.
    fn release(&mut self, pod: Value) -> Value {
        let Admission::Surge(surge) = self.admit(pod["metadata"]["uid"].as_str().unwrap(), 0)
        else {
            panic!("it is not surged")
        };
        let Some(Write::Patch(patch)) = surge.release(&surge.pod) else {
            panic!("it is not released")
        };
        let released = pod.with(patch);
        assert!(surge.release(&request(released.clone())).is_none());
        self.see(released.clone());
        released
    }

    fn endings(&self, second: u64, was_refused: bool) -> Vec<&'static str> {
        let name = |ending: &SurgeEnding| match ending {
            SurgeEnding::Finish(_) => "finish",
            SurgeEnding::Cancel { mark: None, .. } => "cancel",
            SurgeEnding::Cancel { .. } => "give up",
        };
        self.0.abandoned(at(second), &|_| was_refused).iter().map(name).collect()
    }
}

#[test]
fn the_only_pod_is_held_until_its_replacement_is_available_by_any_replica() {
    let web = deployment("web", 1).with(json!({ "spec": { "minReadySeconds": 10 } }));
    let released =
        Replica::seeing([web.clone(), replica("a", "x", 0)]).release(replica("a", "x", 0));
    let mut other = Replica::seeing([web, released]);
    assert_eq!(other.answer("a", 5), "Hold");
    other.see(replica("b", "y", 20));
    assert_eq!([other.answer("a", 29), other.answer("a", 30)], ["Hold", "Allow"]);
}

#[test]
fn what_cannot_or_need_not_be_surged_is_let_through() {
    let (web, only) = (deployment("web", 1), replica("a", "x", 0));
    let opt_out = |field: &str| json!({ "metadata": { field: { "poolwright/surge": "false" } } });
    let claim = json!({ "spec": { "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "data" } }] } });
    let with_mode = |mode| json!({ "kind": "PersistentVolumeClaim", "metadata": { "name": "data", "namespace": "default" }, "spec": { "accessModes": [mode] } });
    let by_hash =
        service("web").with(json!({ "spec": { "selector": { "pod-template-hash": "1" } } }));
    for (changes, expected) in [
        (vec![], "Surge"),
        (vec![replica("b", "x", 0)], "Allow"),
        (vec![namespace("default").with(opt_out("labels"))], "Allow"),
        (vec![namespace("default").with(opt_out("labels")), namespace("default")], "Surge"),
        (vec![web.clone().with(opt_out("annotations"))], "Allow"),
        (vec![only.clone().with(opt_out("labels"))], "Allow"),
        (vec![only.clone().with(json!({ "status": { "conditions": [] } }))], "Allow"),
        (vec![deployment("web", 0)], "Allow"),
        (
            vec![web.clone().with(json!({ "spec": { "strategy": { "type": "Recreate" } } }))],
            "CannotSurge",
        ),
        (vec![only.clone().with(claim.clone()), with_mode("ReadWriteOnce")], "CannotSurge"),
        (vec![only.clone().with(claim), with_mode("ReadWriteMany")], "Surge"),
        (vec![by_hash], "CannotSurge"),
    ] {
        let mut replica =
            Replica::seeing([web.clone(), only.clone()].into_iter().chain(changes.clone()));
        assert_eq!(replica.answer("a", 0), expected, "{changes:?}");
    }

    let mut replica = Replica::seeing([web, only]);
    let attempt =
        EvictionAttempt { namespace: "default", name: "web-1-a", uid: None, is_planned: false };
    for attempt in [
        EvictionAttempt { name: "unknown", ..attempt },
        EvictionAttempt { uid: Some("an earlier pod's"), ..attempt },
        EvictionAttempt { is_planned: true, ..attempt },
    ] {
        assert!(matches!(replica.0.admit(attempt, at(0)), Admission::Allow), "{attempt:?}");
    }
    CachedPod::retain(&mut replica.0, &|_| false);
    assert_eq!(replica.answer("a", 0), "Allow");
}

#[test]
fn evictions_of_every_replica_at_once_leave_one() {
    let cluster =
        || [deployment("web", 3), replica("a", "x", 0), replica("b", "x", 0), replica("c", "y", 0)];
    let mut alone = Replica::seeing(cluster());
    assert_eq!(["a", "b", "c"].map(|pod| alone.answer(pod, 0)), ["Allow", "Allow", "Surge"]);
    // The first two were refused by a budget, and are still there.
    assert_eq!(alone.answer("c", 10), "Allow");

    // Under a drain, each may be answered by a replica that knows nothing of the others' answers.
    let taint = json!({ "key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule" });
    let scaled_down = node("y", "old").with(json!({ "spec": { "taints": [taint] } }));
    let drained =
        || Replica::seeing(cluster().into_iter().chain([cordoned("x"), scaled_down.clone()]));
    assert_eq!(["a", "b", "c"].map(|pod| drained().answer(pod, 0)), ["Surge", "Allow", "Allow"]);
}

#[test]
fn it_gives_up_after_max_wait_and_does_not_begin_again_at_once() {
    let mut guard = Replica::seeing([deployment("web", 1), replica("a", "x", 0)]);
    guard.release(replica("a", "x", 0));
    assert_eq!(guard.answer("a", 299), "Hold");
    let is_repeat = |admission| matches!(admission, Admission::GiveUp { is_repeat: true, .. });
    assert_eq!([guard.admit("a", 300), guard.admit("a", 305)].map(is_repeat), [false, true]);

    assert_eq!([guard.endings(314, false), guard.endings(315, false)], [vec![], vec!["give up"]]);
    let ending = guard.0.abandoned(at(315), &|_| false).remove(0);
    let SurgeEnding::Cancel { mark: Some(Write::Patch(mark)), .. } = ending else {
        panic!("{ending:?}")
    };
    guard.see(replica("a", "x", 0).with(mark));
    assert_eq!([guard.answer("a", 914), guard.answer("a", 915)], ["CannotSurge", "Surge"]);
}

#[test]
fn an_abandoned_surge_is_finished_unless_that_is_refused_or_would_lose_data() {
    let mut guard = Replica::seeing([deployment("web", 1), replica("a", "x", 0)]);
    let released = guard.release(replica("a", "x", 0));
    guard.see(replica("b", "y", 20));
    assert_eq!([guard.endings(34, false), guard.endings(35, true)], [vec![], vec!["finish"]]);
    assert_eq!([guard.endings(900, false), guard.endings(900, true)], [["finish"], ["give up"]]);

    guard.see(
        released
            .clone()
            .with(json!({ "spec": { "volumes": [{ "name": "data", "emptyDir": {} }] } })),
    );
    assert_eq!(guard.endings(35, false), ["cancel"]);
    guard.see(cordoned("x"));
    assert_eq!(guard.endings(35, false), ["finish"]);

    // A run's own surges are for that run to end.
    let of_a_run =
        released.with(json!({ "metadata": { "labels": { objects::RELEASED_LABEL: "0a1b2c3d" } } }));
    guard.see(of_a_run);
    assert!(guard.endings(900, false).is_empty());
}

#[test]
fn an_undo_with_no_id_does_not_take_a_surge_for_the_latest_operation() {
    let released =
        Replica::seeing([deployment("web", 1), replica("a", "x", 0)]).release(replica("a", "x", 0));
    let id = released["metadata"]["labels"][objects::RELEASED_LABEL].clone();
    let cluster = snapshot([released, priorities("")]);
    let undone = |fields| UndoWork::new(&cluster, &request(fields), at(0)).unwrap().answer.id;
    assert_eq!(
        [undone(json!({})), undone(json!({ "id": id }))].map(|it| json!(it)),
        [Value::Null, id]
    );
}
