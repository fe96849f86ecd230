//! What a plan says of work, data, quorums and the pods that others depend on.
#![allow(clippy::unwrap_used)]

mod objects;

use objects::*;
use poolwright_core::{
    Finding, Snapshot,
    migration::{Migration, plan_migration},
    placement::{MoveOutcome, Waiver},
};

const SAFE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// The objects of a small cluster in `cases/`, whose pool `old` is to be emptied.
struct Case(Vec<Value>);

impl Case {
    fn of(name: &str) -> Self {
        let path = format!("{}/tests/cases/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let list: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        Self(list["items"].as_array().unwrap().clone())
    }

    /// Patches the objects of this kind whose names start so.
    fn patch(mut self, kind: &str, name: &str, patch: Value) -> Self {
        let is_meant = |it: &&mut Value| {
            it["kind"] == kind && it["metadata"]["name"].as_str().unwrap().starts_with(name)
        };
        let meant: Vec<_> = self.0.iter_mut().filter(is_meant).collect();
        assert!(!meant.is_empty(), "no {kind} {name}");
        meant.into_iter().for_each(|it| *it = it.take().with(patch.clone()));
        self
    }

    fn without(mut self, kind: &str, name: &str) -> Self {
        self.0.retain(|it| it["kind"] != kind || it["metadata"]["name"] != name);
        self
    }

    fn and(mut self, object: Value) -> Self {
        self.0.push(object);
        self
    }

    /// It plans on a saved copy too, which must have kept all that the plan needs.
    fn plan(&self, flags: Value) -> Migration {
        let question = request(json!({ "pools": ["old"], "to": ["new"] }).with(flags));
        let (read, mut saved) = (snapshot(self.0.clone()), Vec::new());
        read.save(&mut saved).unwrap();
        let saved: Snapshot = String::from_utf8(saved).unwrap().parse().unwrap();
        let plan = plan_migration(&read, &question).unwrap();
        assert_eq!(plan.findings, plan_migration(&saved, &question).unwrap().findings);
        plan
    }

    fn findings(&self, flags: Value) -> Vec<Finding> {
        let noise = [
            "no-autoscaler",
            "not-checked",
            "needs-more-nodes",
            "unknown-target",
            "unknown-group",
            "karpenter-pool",
            "pool-empty",
            "surge-unsafe",
        ];
        let mut findings = self.plan(flags).findings;
        findings.retain(|it| !noise.contains(&it.code));
        findings
    }

    #[track_caller]
    fn gives_with(&self, flags: Value, expected: &[&str]) -> Vec<Finding> {
        let findings = self.findings(flags);
        assert_eq!(codes(&findings), expected, "{findings:#?}");
        findings
    }

    #[track_caller]
    fn gives(&self, expected: &[&str]) -> Vec<Finding> {
        self.gives_with(json!({}), expected)
    }
}

fn annotated(key: &str, value: &str) -> Value {
    json!({ "metadata": { "annotations": { key: value } } })
}

fn owned_by(api_version: &str, kind: &str, name: &str) -> Value {
    let owner =
        json!({ "apiVersion": api_version, "kind": kind, "name": name, "controller": true });
    json!({ "metadata": { "ownerReferences": [owner] } })
}

fn not_ready() -> Value {
    json!({ "status": { "conditions": [{ "type": "Ready", "status": "False" }] } })
}

#[track_caller]
fn assert_offers(finding: &Finding, waiver: &str) {
    assert!(finding.help.as_ref().unwrap().contains(&format!("\"{waiver}\"")), "{finding:#?}");
}

#[test]
fn work_is_waited_for_whoever_owns_it() {
    let bare = json!({ "metadata": { "ownerReferences": null } });
    for case in [
        Case::of("workflow-steps"),
        Case::of("spark-driver"),
        Case::of("ray-head"),
        Case::of("workflow-steps").patch("Pod", "", bare),
        Case::of("workflow-steps").patch("Pod", "", annotated(SAFE, "false")),
        Case::of("workflow-steps").patch(
            "Pod",
            "",
            json!({ "spec": { "restartPolicy": "OnFailure" } }),
        ),
    ] {
        let findings = case.findings(json!({}));
        assert!(
            !findings.is_empty() && findings.iter().all(|it| it.code == "job-awaited"),
            "{findings:#?}"
        );
        assert!(case.plan(json!({})).moves.iter().all(|it| it.outcome == MoveOutcome::NotReplaced));
        let forced = case.findings(json!({ "force": true }));
        assert!(forced.iter().any(|it| it.code == "job-interrupted"));
        assert!(forced.iter().all(|it| !it.is_error() && it.code != "job-awaited"));
    }
}

#[test]
fn the_waiver_for_a_cron_jobs_pod_outlasts_its_job() {
    let case =
        Case::of("workflow-steps").patch("Pod", "", owned_by("batch/v1", "Job", "backup-29811234"));
    assert_offers(&case.gives(&["warning job-awaited"])[0], "job-interrupted=app/backup");
}

#[test]
fn work_that_says_so_itself_is_evicted() {
    let case = Case::of("workflow-steps").patch("Pod", "", annotated(SAFE, "true"));
    case.gives(&["info job-interrupted"]);
    case.patch("Pod", "", annotated("poolwright/added-safe-to-evict", "v1"))
        .gives(&["warning job-awaited"]);
}

#[test]
fn pods_that_never_end_are_not_waited_for() {
    Case::of("workflow-steps")
        .patch("Pod", "", owned_by("kubevirt.io/v1", "VirtualMachineInstance", "vm"))
        .gives(&[]);
    let served =
        json!({ "metadata": { "labels": { "ray.io/originated-from-crd": "RayService" } } });
    let findings =
        Case::of("ray-head").patch("Pod", "rc-head", served).gives(&["warning single-replica"]);
    assert!(findings[0].message.contains("rc-head"));
}

#[test]
fn data_on_the_host_needs_consent_but_sockets_logs_and_reading_do_not() {
    let findings = Case::of("hostpath-data").gives(&["error hostpath-data"]);
    assert!(findings[0].message.contains("`data` (/var/lib/store)"));
    assert_offers(&findings[0], "hostpath-data=app/store");

    let at = |path, sort| {
        let volumes = json!([{ "name": "data", "hostPath": { "path": path, "type": sort } }]);
        Case::of("hostpath-data").patch("Pod", "", json!({ "spec": { "volumes": volumes } }))
    };
    for (path, sort) in
        [("/var/log/pods", ""), ("/dev/kvm", ""), ("/srv/agent", "Socket"), ("/srv/a.sock", "")]
    {
        at(path, sort).gives(&[]);
    }
    at("/devices/data", "").gives(&["error hostpath-data"]);

    let mounted = |read_only: [bool; 2]| {
        let container =
            |it| json!({ "name": "app", "volumeMounts": [{ "name": "data", "readOnly": it }] });
        let spec = json!({ "spec": { "containers": read_only.map(container) } });
        Case::of("hostpath-data").patch("Pod", "", spec)
    };
    mounted([true, true]).gives(&[]);
    mounted([true, false]).gives(&["error hostpath-data"]);
}

#[test]
fn a_host_path_behind_a_claim_needs_consent_unless_it_holds_the_pod_to_its_node() {
    let on_host = json!({ "spec": { "csi": null, "hostPath": { "path": "/data" } } });
    let case = Case::of("hyperdisk-to-pd-family").patch("PersistentVolume", "", on_host);
    case.gives(&[]);
    case.patch("PersistentVolume", "", json!({ "spec": { "nodeAffinity": null } }))
        .gives(&["error hostpath-data"]);
}

#[test]
fn only_an_applications_own_empty_dirs_need_consent() {
    let with = |names: &[&str]| {
        let volumes = Vec::from_iter(names.iter().map(|it| json!({ "name": it, "emptyDir": {} })));
        Case::of("hostpath-data").patch("Pod", "", json!({ "spec": { "volumes": volumes } }))
    };
    with(&["istio-envoy", "istio-data", "linkerd-identity-end-entity"]).gives(&[]);
    with(&["istio-backups"]).gives(&["error emptydir-data"]);

    let case = with(&["istio-envoy", "spool", "tmp"]).patch(
        "Pod",
        "",
        annotated(&format!("{SAFE}-local-volumes"), "tmp"),
    );
    let findings = case.gives(&["error emptydir-data"]);
    assert!(findings[0].message.starts_with("eviction deletes the data in the emptyDir `spool` ("));
    assert_offers(&findings[0], "emptydir-data=app/store");
    assert_offers(&findings[0], "spool");
    case.gives_with(json!({ "delete_emptydir_volumes": ["spool"] }), &["info emptydir-data"]);
}

#[test]
fn a_machine_must_take_the_type_of_disk() {
    let shaped = |machine: &str| json!({ "pool_shapes": [format!("new={machine}")] });
    let of_type = |disk_type: Value| {
        Case::of("pd-to-hyperdisk-family").patch(
            "StorageClass",
            "",
            json!({ "parameters": { "type": disk_type } }),
        )
    };
    let findings =
        of_type(json!("pd-balanced")).gives_with(shaped("c4-standard-8"), &["error unschedulable"]);
    assert!(findings[0].message.contains("c4-standard-8 can't attach a pd-balanced disk"));
    of_type(json!("pd-balanced")).gives_with(shaped("c3-standard-8"), &[]);
    // A class that names no type makes pd-standard disks.
    of_type(Value::Null).gives_with(shaped("c3-standard-8"), &["error unschedulable"]);

    let real = || Case::of("hyperdisk-to-pd-family");
    real().gives(&["error unschedulable"]);
    let says_so =
        json!({ "metadata": { "labels": { "disk-type.gke.io/hyperdisk-balanced": "true" } } });
    real().patch("Node", "m1", says_so).gives(&[]);

    let on_azure = |size| {
        let typed = |size| json!({ "metadata": { "labels": { "node.kubernetes.io/instance-type": size } } });
        let class = json!({ "provisioner": "disk.csi.azure.com", "parameters": { "type": null, "skuname": "Premium_LRS" } });
        real()
            .patch("StorageClass", "", class)
            .patch(
                "PersistentVolume",
                "",
                json!({ "spec": { "csi": { "driver": "disk.csi.azure.com" } } }),
            )
            .patch("Node", "n", typed("Standard_DS2_v2"))
            .patch("Node", "m", typed(size))
    };
    on_azure("Standard_D8s_v5").gives(&[]);
    on_azure("Standard_D8_v5").gives(&["error unschedulable"]);
}

#[test]
fn room_in_another_pool_does_not_keep_a_pod_from_a_node_that_cannot_attach_its_disk() {
    let other = json!({ "metadata": { "labels": { POOL_LABEL: "other" } } });
    let findings = Case::of("hyperdisk-to-pd-family")
        .patch("Node", "n2", other)
        .gives(&["error volume-unattachable", "warning outside-targets"]);
    assert_offers(&findings[0], "volume-unattachable=app/db");
}

#[test]
fn a_node_must_have_the_volumes_driver() {
    let expected = ["error unschedulable", "info daemonset-left"];
    let findings = Case::of("csi-driver-missing").gives(&expected);
    assert!(findings[0].message.contains("the CSI driver rbd.csi.ceph.com"));
    let inline = json!({ "spec": { "volumes": [{ "name": "d", "csi": { "driver": "rbd.csi.ceph.com" } }] } });
    Case::of("csi-driver-missing").patch("Pod", "db", inline).gives(&expected);

    let findings = Case::of("auto-mode-old-volumes")
        .gives_with(json!({ "to": ["general-purpose"] }), &["error unschedulable"]);
    assert!(findings[0].message.contains("the CSI driver ebs.csi.aws.com"));
}

#[test]
fn a_daemon_set_that_is_left_behind_is_named_and_stops_the_plan_if_it_serves() {
    let case = || Case::of("ingress-daemonset-left");
    assert_offers(&case().gives(&["error daemonset-left"])[0], "daemonset-left=ingress/ingress");
    case().patch("Node", "m1", json!({ "metadata": { "labels": { "role": "edge" } } })).gives(&[]);
    let elsewhere = json!({ "metadata": { "labels": { "eks.amazonaws.com/nodegroup": "other" } } });
    case().patch("Node", "n2", elsewhere).gives(&["warning daemonset-left"]);

    let service = |namespace, sort| json!({ "kind": "Service", "metadata": { "name": "in", "namespace": namespace }, "spec": { "type": sort, "selector": { "app": "ingress" } } });
    let quiet = case().patch("Pod", "ingress", json!({ "spec": { "hostNetwork": false } }));
    quiet.gives(&["warning daemonset-left"]);
    quiet.and(service("ingress", "ClusterIP")).gives(&["error daemonset-left"]);

    let system = json!({ "metadata": { "namespace": "kube-system" } });
    let own = case().patch("Pod", "ingress", system.clone()).patch("DaemonSet", "", system);
    own.gives(&["info daemonset-left"]);
    own.and(service("kube-system", "LoadBalancer")).gives(&["error daemonset-left"]);
}

#[test]
fn the_last_backend_of_a_webhook_must_be_able_to_come_back() {
    let case = |webhook: Value| {
        let mut case = Case::of("webhook-one-replica").without("Pod", "api-5d9c-0").patch(
            "Deployment",
            "policy",
            json!({ "spec": { "strategy": { "type": "Recreate" } } }),
        );
        let own = &mut case.0.last_mut().unwrap()["webhooks"][0];
        *own = own.take().with(webhook);
        case
    };
    assert_offers(&case(json!({})).gives(&["error last-backend"])[0], "last-backend=policy/policy");
    case(json!({ "failurePolicy": null })).gives(&["error last-backend"]);
    let ignored = || case(json!({ "failurePolicy": "Ignore" }));
    ignored().gives(&["warning single-replica"]);

    let comes_back = ["warning last-backend", "warning single-replica"];
    let not_its_own = json!([{ "key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["policy"] }]);
    case(json!({ "namespaceSelector": { "matchExpressions": not_its_own } })).gives(&comes_back);
    case(json!({ "objectSelector": { "matchLabels": { "checked": "true" } } })).gives(&comes_back);
    case(json!({ "rules": [{ "apiGroups": ["*"], "operations": ["*"], "resources": ["ingresses"] }] }))
        .gives(&comes_back);
    let api = json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": { "name": "v1.policy.example" },
        "spec": { "service": { "namespace": "policy", "name": "policy" } },
    });
    ignored().and(api).gives(&comes_back);
}

#[test]
fn a_plan_says_when_it_cannot_tell_who_backs_a_webhook() {
    let mentions = |case: Case| {
        let findings = case.plan(json!({})).findings;
        findings.iter().any(|it| it.code == "not-checked" && it.message.contains("webhook"))
    };
    assert!(mentions(Case::of("webhook-one-replica").without("Service", "policy")));
    assert!(!mentions(Case::of("ingress-daemonset-left")));
}

#[test]
fn members_with_no_budget_stay_while_another_is_down() {
    let shape = json!({ "pool_shapes": ["new=n2-standard-8"] });
    let set = || Case::of("pd-to-hyperdisk-family");
    let findings =
        set().patch("Pod", "db-2", not_ready()).gives_with(shape.clone(), &["warning quorum"]);
    assert!(findings[0].message.starts_with("db-2 is not Ready"));
    assert_offers(&findings[0], "quorum=app/db");
    set().without("Pod", "db-2").gives_with(shape.clone(), &["warning quorum"]);
    set()
        .patch("Pod", "", owned_by("etcd.example/v1", "EtcdCluster", "db"))
        .patch("Pod", "db-2", not_ready())
        .gives_with(shape.clone(), &["warning quorum"]);

    let budget = budget("db", json!({ "minAvailable": 1 }))
        .with(json!({ "metadata": { "namespace": "app" } }));
    set().patch("Pod", "db-2", not_ready()).and(budget).gives_with(shape, &[]);
}

#[test]
fn a_waiver_is_a_code_and_perhaps_a_workload() {
    for text in ["quorum", "bare-pod=shop/debug"] {
        assert_eq!(json!(serde_json::from_value::<Waiver>(json!(text)).unwrap()), text);
    }
    for text in ["", "no-room", "bare-pod=", "bare-pod=debug", "bare-pod=/a", "bare-pod=a/b/c"] {
        assert_eq!(text.parse::<Waiver>().unwrap_err().code(), "invalid-argument");
    }
    assert_eq!("bare-pods".parse::<Waiver>().unwrap_err().help(), Some("did you mean bare-pod?"));
}

#[test]
fn what_is_not_known_of_a_new_node_or_a_new_field_is_unknown() {
    for (name, target) in [
        ("nodeclass-small-disk", "default"),
        ("pod-eni-to-karpenter", "default"),
        ("k8s-dra-extended", "new"),
        ("k8s-135-workload-ref", "new"),
    ] {
        Case::of(name).gives_with(json!({ "to": [target] }), &["warning placement-unknown"]);
    }
}

#[test]
fn auto_modes_nodes_have_its_label() {
    Case::of("auto-mode-selector")
        .gives_with(json!({ "to": ["general-purpose"] }), &["error unschedulable"]);
}

#[test]
fn the_waiver_in_each_errors_help_lifts_it_for_that_workload_only() {
    let recreate = json!({ "spec": { "strategy": { "type": "Recreate" } } });
    let other = json!({ "metadata": { "labels": { POOL_LABEL: "other" } } });
    let web = || {
        Case::of("ingress-daemonset-left").without("Pod", "ingress-0").without("Pod", "ingress-1")
    };
    let spool = json!({ "spec": { "volumes": [{ "name": "spool", "emptyDir": {} }] } });
    for (case, waiver) in [
        (Case::of("hostpath-data"), "hostpath-data=app/store"),
        (Case::of("ingress-daemonset-left"), "daemonset-left=ingress/ingress"),
        (
            Case::of("webhook-one-replica").patch("Deployment", "policy", recreate),
            "last-backend=policy/policy",
        ),
        (
            Case::of("hyperdisk-to-pd-family").patch("Node", "n2", other),
            "volume-unattachable=app/db",
        ),
        (web().patch("Pod", "web", spool), "emptydir-data=app/web"),
        (web().patch("Pod", "web", annotated(SAFE, "false")), "do-not-evict=app/web"),
        (
            web().patch("Pod", "web-5d9c-0", json!({ "metadata": { "ownerReferences": null } })),
            "bare-pod=app/web-5d9c-0",
        ),
    ] {
        let is_clear = |allow: &str| case.plan(json!({ "allow": [allow] })).require_clear().is_ok();
        assert_offers(&case.findings(json!({}))[0], waiver);
        assert!(is_clear(waiver) && is_clear(waiver.split('=').next().unwrap()), "{waiver}");
        assert!(
            !is_clear(&format!("{waiver}x")) && !is_clear(&waiver.replace('=', "=x")),
            "{waiver}"
        );
        assert!(!is_clear("quorum"), "{waiver}");
    }
}

#[test]
fn a_last_backend_that_can_run_a_second_pod_is_surged() {
    let plan = Case::of("webhook-one-replica").plan(json!({ "no_downtime": true }));
    assert!(plan.require_clear().is_ok() && plan.surges.contains(&"policy/policy".into()));
}

#[test]
fn a_restart_is_named_and_is_an_error_where_no_downtime_is_asked_for() {
    let one = Case::of("pd-to-hyperdisk-family")
        .without("Pod", "db-1")
        .without("Pod", "db-2")
        .patch("StatefulSet", "db", json!({ "spec": { "replicas": 1 } }));
    let flags = json!({ "pool_shapes": ["new=n2-standard-8"] });
    one.gives_with(flags.clone(), &["warning single-replica"]);
    let strict = flags.with(json!({ "no_downtime": true, "force": true }));
    assert_offers(
        &one.gives_with(strict.clone(), &["error single-replica"])[0],
        "single-replica=app/db",
    );
    one.gives_with(
        strict.with(json!({ "allow": ["single-replica=app/db"] })),
        &["warning single-replica"],
    );
}

#[test]
fn a_waiver_evicts_work_and_none_is_reserved_for_otherwise() {
    let case = Case::of("workflow-steps")
        .patch("Pod", "", owned_by("batch/v1", "Job", "backup-29811234"))
        .without("Node", "m1")
        .without("Node", "m2");
    let flags = json!({ "pool_shapes": ["new=m5.2xlarge"] });
    assert_eq!(case.plan(flags.clone()).placeholders, 0);
    let waived = flags.with(json!({ "allow": ["job-interrupted=app/backup"] }));
    case.gives_with(waived.clone(), &["warning job-interrupted"]);
    assert_eq!(case.plan(waived).placeholders, 2);
}

#[test]
fn no_new_spot_node_is_counted_on_unless_it_is_a_target() {
    let spot = json!({ "metadata": { "labels": { "eks.amazonaws.com/nodegroup": "spot", "eks.amazonaws.com/capacityType": "SPOT" } } });
    let closed = json!({ "spec": { "taints": [{ "key": "closed", "effect": "NoSchedule" }] } });
    let case = Case::of("hostpath-data")
        .patch("Pod", "", json!({ "spec": { "volumes": null } }))
        .patch("Node", "m1", closed)
        .patch("Node", "m2", spot);
    let plan = case.plan(json!({}));
    assert!(
        plan.growth.is_empty() && plan.moves.iter().all(|it| it.outcome == MoveOutcome::Blocked)
    );
    assert!(case.plan(json!({ "to": ["spot"] })).require_clear().is_ok());
}

#[test]
fn a_pod_that_is_lost_or_stuck_or_that_preempts_real_work_needs_consent() {
    let web = || Case::of("hostpath-data").patch("Pod", "", json!({ "spec": { "volumes": null } }));
    let header = json!({ "kind": "List", "poolwright": { "format": 1, "complete": ["ReplicaSet"] }, "items": [] });
    let orphaned = web().without("ReplicaSet", "store-5d9c").and(header);

    let volume = json!({ "name": "d0", "persistentVolumeClaim": { "claimName": "d0-db-0" } });
    let shared = Case::of("hyperdisk-to-pd-family").without("StorageClass", "disk").patch(
        "Pod",
        "",
        json!({ "spec": { "volumes": [volume] } }),
    );

    let crowded = |victim: Value| {
        let victim = running("low", 1, "m1", &asking(json!({ "cpu": "7500m" })).with(victim));
        let groups = "nodeGroups:\n- name: eks-new-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f\n  health: {status: Healthy, cloudProviderTarget: 1, minSize: 0, maxSize: 1}\n";
        let case = web()
            .patch("Pod", "", json!({ "spec": { "priority": 10 } }))
            .without("Node", "m2")
            .and(config_map("cluster-autoscaler-status", json!({ "status": groups })));
        victim.into_iter().fold(case, Case::and)
    };
    let spare = json!({ "spec": { "priority": -1 } });
    crowded(spare.clone()).gives(&["warning preempts-pods"]);
    let batch = crowded(spare.with(json!({ "spec": { "restartPolicy": "Never" } })));

    for (case, waiver) in [
        (orphaned, "owner-gone=app/store"),
        (shared, "shared-volume=app/db"),
        (crowded(json!({})), "preempts-pods=app/store"),
        (batch, "preempts-pods=app/store"),
    ] {
        let code = waiver.split('=').next().unwrap();
        assert_offers(&case.gives(&[&format!("error {code}")])[0], waiver);
        for flags in [json!({ "force": true }), json!({ "allow": [waiver] })] {
            case.gives_with(flags, &[&format!("warning {code}")]);
        }
    }
}
