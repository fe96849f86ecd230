//! Emptying a control plane, or one namespace of it.

use serde_json::{Value, json};

use crate::{Api, admission_policy_version, fixtures::With, wait_until};

/// Owners first, so that nothing is made again.
const WIPED_IN_NAMESPACES: &[(&str, &str)] = &[
    ("apis/apps/v1", "deployments"),
    ("apis/apps/v1", "statefulsets"),
    ("apis/apps/v1", "daemonsets"),
    ("apis/apps/v1", "replicasets"),
    ("apis/batch/v1", "cronjobs"),
    ("apis/batch/v1", "jobs"),
    ("apis/policy/v1", "poddisruptionbudgets"),
    ("apis/autoscaling/v2", "horizontalpodautoscalers"),
    ("api/v1", "pods"),
    ("api/v1", "persistentvolumeclaims"),
    ("api/v1", "services"),
    ("api/v1", "serviceaccounts"),
    ("api/v1", "configmaps"),
    ("api/v1", "resourcequotas"),
    ("apis/coordination.k8s.io/v1", "leases"),
];

impl Api {
    /// Removes the nodes, workloads, pods, volumes, namespaces and admission rules that a test made.
    pub fn wipe(&self) {
        // These go first, as they could refuse the other deletions.
        self.wipe_admission_rules();
        let is_ours = |object: &Value| {
            let name = object["metadata"]["name"].as_str().unwrap();
            !["kube-", "kubernetes", "apiserver-", "extension-apiserver-"]
                .iter()
                .any(|start| name.starts_with(start))
                || object["spec"].get("template").is_some()
                || object["spec"].get("containers").is_some()
        };
        let wipe = |(root, plural): &(&str, &str)| {
            let mut left = self.list(&format!("/{root}/{plural}"));
            left.retain(is_ours);
            let mut paths: Vec<_> =
                left.iter().map(|object| wipe_path(root, plural, object)).collect();
            paths.dedup();
            for path in &paths {
                let _ = self.try_send(
                    "DELETE",
                    path,
                    &json!({ "gracePeriodSeconds": 0, "propagationPolicy": "Background" }),
                );
            }
            paths.len()
        };
        wait_until("the plane is empty", || {
            WIPED_IN_NAMESPACES.iter().map(wipe).sum::<usize>() == 0
        });
        self.delete("/api/v1/nodes");
        self.delete("/api/v1/persistentvolumes");
        self.delete("/apis/storage.k8s.io/v1/storageclasses");
        self.delete("/apis/storage.k8s.io/v1/csinodes");
        self.wipe_priority_classes();
        self.wipe_default_namespace_labels();
        for namespace in
            self.list("/api/v1/namespaces").iter().filter(|namespace| is_ours(namespace))
        {
            let name = namespace["metadata"]["name"].as_str().unwrap();
            if name != "default" {
                self.finalize_namespace(name);
            }
        }
    }

    /// Deletes a namespace as its controller would: it refuses new objects, and then loses those
    /// that it has. The real controller does not run, as it could reach into the next test.
    pub fn delete_namespace(&self, name: &str) {
        self.delete(&format!("/api/v1/namespaces/{name}"));
        // The controller keeps no order either, so pods may go before their owners.
        for (root, plural) in WIPED_IN_NAMESPACES.iter().rev() {
            let collection = format!("/{root}/namespaces/{name}/{plural}");
            self.try_send("DELETE", &collection, &Value::Null).unwrap();
        }
        let pods = format!("/api/v1/namespaces/{name}/pods");
        wait_until("its pods have stopped", || self.list(&pods).is_empty());
        self.finalize_namespace(name);
    }

    fn finalize_namespace(&self, name: &str) {
        let path = format!("/api/v1/namespaces/{name}");
        let bare =
            self.get(&path).with(json!({ "metadata": { "resourceVersion": null }, "spec": null }));
        self.try_send("PUT", &format!("{path}/finalize"), &bare).unwrap();
        wait_until("the namespace is gone", || {
            self.try_send("DELETE", &path, &Value::Null).is_err()
        });
    }

    fn wipe_admission_rules(&self) {
        for plural in ["validatingadmissionpolicybindings", "validatingadmissionpolicies"] {
            self.delete(&format!("/apis/{}/{plural}", admission_policy_version()));
        }
        for plural in ["validatingwebhookconfigurations", "mutatingwebhookconfigurations"] {
            self.delete(&format!("/apis/admissionregistration.k8s.io/v1/{plural}"));
        }
    }

    fn wipe_priority_classes(&self) {
        const CLASSES: &str = "/apis/scheduling.k8s.io/v1/priorityclasses";
        for class in self.list(CLASSES) {
            let name = class["metadata"]["name"].as_str().unwrap();
            if !name.starts_with("system-") {
                // The garbage collector may get there first.
                let _ = self.try_send("DELETE", &format!("{CLASSES}/{name}"), &Value::Null);
            }
        }
    }

    fn wipe_default_namespace_labels(&self) {
        // The server puts its own label back.
        self.patch("/api/v1/namespaces/default", json!({ "metadata": { "labels": null } }));
    }
}

/// Kubernetes keeps ConfigMaps, Leases and a Service of its own, so those go one by one.
fn wipe_path(root: &str, plural: &str, object: &Value) -> String {
    let field = |key: &str| object["metadata"][key].as_str().unwrap();
    let collection = format!("/{root}/namespaces/{}/{plural}", field("namespace"));
    match plural {
        "configmaps" | "leases" | "services" => format!("{collection}/{}", field("name")),
        _ => collection,
    }
}
