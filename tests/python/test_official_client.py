import json
import pickle
from datetime import UTC, datetime

import pytest
from kubernetes import client, config

import poolwright
from poolwright import Snapshot

THEN = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
FORMS = {
    "objects": lambda it: it,
    "to_dict": lambda it: it.to_dict(),
    "json": lambda it: client.ApiClient().sanitize_for_serialization(it),
}


@pytest.fixture(scope="module")
def api(shop):
    with config.new_client_from_config(str(shop())) as api:
        yield api


@pytest.fixture(scope="module")
def lists(api):
    """A list of each kind, as the client reads it from the server."""
    core, apps = client.CoreV1Api(api), client.AppsV1Api(api)
    labels = {"my_label": "a"}
    container = {"name": "a", "image": "a", "ports": [{"containerPort": 1, "hostIP": "127.0.0.1"}]}
    pod = {"containers": [container], "nodeSelector": labels, "restartPolicy": "Always"}
    template = {"metadata": {"labels": labels, "annotations": labels}, "spec": pod}
    controller = {"replicas": 0, "selector": labels, "template": template}
    core.create_namespaced_replication_controller(
        "default", {"metadata": {"name": "old"}, "spec": controller}
    )
    job = {"suspend": True, "template": {"spec": {**pod, "restartPolicy": "Never"}}}
    client.BatchV1Api(api).create_namespaced_job(
        "default", {"metadata": {"name": "once"}, "spec": job}
    )
    storage, named = client.StorageV1Api(api), {"metadata": {"name": "disk.example.com"}}
    storage.create_storage_class({**named, "provisioner": "disk.example.com"})
    storage.create_csi_driver({**named, "spec": {"storageCapacity": True}})
    driver = {"name": "disk.example.com", "nodeID": "a", "allocatable": {"count": 3}}
    storage.create_csi_node({**named, "spec": {"drivers": [driver]}})
    return [
        core.list_node(),
        core.list_namespace(),
        core.list_pod_for_all_namespaces(),
        core.list_config_map_for_all_namespaces(),
        core.list_persistent_volume(),
        core.list_persistent_volume_claim_for_all_namespaces(),
        core.list_replication_controller_for_all_namespaces(),
        apps.list_deployment_for_all_namespaces(),
        apps.list_replica_set_for_all_namespaces(),
        apps.list_stateful_set_for_all_namespaces(),
        apps.list_daemon_set_for_all_namespaces(),
        client.BatchV1Api(api).list_job_for_all_namespaces(),
        client.PolicyV1Api(api).list_pod_disruption_budget_for_all_namespaces(),
        client.AutoscalingV2Api(api).list_horizontal_pod_autoscaler_for_all_namespaces(),
        storage.list_storage_class(),
        storage.list_csi_node(),
        storage.list_csi_driver(),
        client.SchedulingV1Api(api).list_priority_class(),
    ]


@pytest.mark.parametrize("form", ["objects", "to_dict"])
def test_its_lists_and_their_items_give_the_same_snapshot_as_json(lists, form):
    convert = FORMS[form]
    expected = Snapshot.from_objects(map(FORMS["json"], lists))
    assert len(expected.plan_migration(["default-pool"], to=["spot-pool"])["moves"]) == 18
    for objects in [
        [convert(it) for it in lists],
        [convert(item) for it in lists for item in it.items],
        [[convert(item) for item in it.items] for it in lists],
    ]:
        assert Snapshot.from_objects(objects).dump() == expected.dump()
    assert Snapshot.from_objects(convert(lists[0])).pools()["pools"]


def test_its_to_dict_form_is_refused_as_text(lists):
    pod = {**lists[2].items[0].to_dict(), "api_version": "v1", "kind": "Pod"}
    for value in [pod, [pod], lists[2].to_dict()]:
        with pytest.raises(poolwright.InputError, match="api_version"):
            Snapshot.parse(json.dumps(value, default=str))


@pytest.mark.parametrize("form", FORMS)
def test_a_diff_of_taints_is_written_back_with_its_times(api, form):
    core = client.CoreV1Api(api)
    name = core.list_node().items[0].metadata.name
    old = client.V1Taint(key="old", effect="NoSchedule", time_added=THEN)
    node = core.patch_node(name, {"spec": {"taints": [old]}})
    diff = poolwright.diff_taints(map(FORMS[form], node.spec.taints), ["new:NoSchedule"])
    diff = pickle.loads(pickle.dumps(diff))
    assert [it["time_added"] for it in diff["taints"]] == [None, "2026-01-02T03:04:05Z"]

    node.spec.taints = diff["taints"]
    for body in [{"spec": {"taints": diff["taints"]}}, {"spec": node.spec}, diff["patch"]]:
        written = core.patch_node(name, body, field_validation="Strict").spec.taints
        assert [(it.key, it.time_added) for it in written] == [("new", None), ("old", THEN)]
    assert not poolwright.diff_taints(diff["taints"], ["new:NoSchedule"])["changed"]


@pytest.mark.parametrize("form", FORMS)
def test_a_diff_of_conditions_is_written_back_with_its_times(api, form):
    core = client.CoreV1Api(api)
    name = core.list_node().items[0].metadata.name
    old = client.V1NodeCondition(type="Old", status="True", last_transition_time=THEN)
    node = core.patch_node_status(name, {"status": {"conditions": [old]}})

    def write(body):
        written = core.patch_node_status(name, body, field_validation="Strict")
        return {it.type: it.last_transition_time for it in written.status.conditions}

    before = {it.type: it.last_transition_time for it in node.status.conditions}
    conditions = [FORMS[form](it) for it in node.status.conditions]
    diff = poolwright.diff_conditions(conditions, {"type": "Drained", "status": "True"}, now=THEN)
    removal = poolwright.diff_conditions(diff["conditions"], {"type": "Drained", "remove": True})
    for body in [{"status": {"conditions": diff["conditions"]}}, diff["patch"]]:
        assert write(body) == {**before, "Drained": THEN}
        assert write(removal["patch"]) == before


def test_a_node_with_no_taints_has_none():
    diff = poolwright.diff_taints(client.V1NodeSpec().taints, ["a:NoSchedule"])
    assert diff["patch"] == {"spec": {"taints": [{"key": "a", "effect": "NoSchedule"}]}}
