//! The company's nodes and disks.

use serde_json::json;

use crate::{
    Api,
    fixtures::{self, With, ZONE_LABEL},
};

pub(super) const SPOT_LABEL: &str = "cloud.google.com/gke-spot";
pub(super) const STORAGE_CLASS: &str = "standard-rwo";
const STORAGE: &str = "storage.k8s.io/v1";
const DRIVER: &str = "pd.csi.storage.gke.io";
const ZONES: [&str; 3] = ["a", "b", "c"];

/// Adds a node in each zone. The spot nodes are the largest, so the scheduler prefers them.
pub(super) fn create_pool(api: &Api, pool: &str) {
    let (series, cpus) = match pool {
        "general" => ("e2", 4),
        "modern" => ("n2", 4),
        _ => ("n2", 16),
    };
    let size = json!({ "cpu": cpus.to_string(), "memory": format!("{}Gi", cpus * 4) });
    api.create_all(ZONES.into_iter().flat_map(|zone| {
        let name = format!("{pool}-{zone}");
        let node = fixtures::node(&name, pool).with(json!({
            "metadata": { "labels": {
                "kubernetes.io/arch": "amd64",
                "kubernetes.io/os": "linux",
                "node.kubernetes.io/instance-type": format!("{series}-standard-{cpus}"),
                "topology.kubernetes.io/region": "us-central1",
                ZONE_LABEL: format!("us-central1-{zone}"),
                SPOT_LABEL: (pool == "spot").then_some("true"),
            }},
            "spec": { "providerID": format!("gce://example-company/us-central1-{zone}/{name}") },
            "status": { "capacity": size, "allocatable": size },
        }));
        let drivers = json!([{ "name": DRIVER, "nodeID": name, "allocatable": { "count": 15 } }]);
        [node, json!({ "apiVersion": STORAGE, "kind": "CSINode", "metadata": { "name": name }, "spec": { "drivers": drivers } })]
    }));
}

/// Gives each member of `data/db` a bound claim in its own zone, as the volume controllers would.
pub(super) fn create_volumes(api: &Api) {
    api.create(json!({
        "apiVersion": STORAGE, "kind": "StorageClass", "metadata": { "name": STORAGE_CLASS },
        "provisioner": DRIVER, "parameters": { "type": "pd-balanced" }, "volumeBindingMode": "WaitForFirstConsumer",
    }));
    let (size, modes) = (json!({ "storage": "10Gi" }), ["ReadWriteOnce"]);
    for (member, zone) in ZONES.iter().enumerate() {
        let (claim, volume) = (format!("data-db-{member}"), format!("disk-{zone}"));
        let in_zone = json!({ "key": ZONE_LABEL, "operator": "In", "values": [format!("us-central1-{zone}")] });
        api.create(json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": volume },
            "spec": {
                "storageClassName": STORAGE_CLASS, "accessModes": modes, "capacity": size,
                "csi": { "driver": DRIVER, "volumeHandle": volume },
                "claimRef": { "namespace": "data", "name": claim },
                "nodeAffinity": { "required": { "nodeSelectorTerms": [{ "matchExpressions": [in_zone] }] } },
            },
        }));
        api.create(json!({
            "apiVersion": "v1", "kind": "PersistentVolumeClaim",
            "metadata": { "name": claim, "namespace": "data", "annotations": { "pv.kubernetes.io/bind-completed": "yes" } },
            "spec": { "storageClassName": STORAGE_CLASS, "accessModes": modes, "resources": { "requests": size }, "volumeName": volume },
        }));
        let bound = json!({ "status": { "phase": "Bound" } });
        api.patch(&format!("/api/v1/persistentvolumes/{volume}/status"), bound.clone());
        api.patch(&format!("/api/v1/namespaces/data/persistentvolumeclaims/{claim}/status"), bound);
    }
}
