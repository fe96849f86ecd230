"""A real API server on loopback, for the commands that read or write undo records."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .common import PROBE, answer, run

RESOURCES = "nodes,configmaps,deployments,horizontalpodautoscalers"
LOG = "poolwright-operations"
PRIORITIES = "cluster-autoscaler-priority-expander"
# What the server adds to an object, and would refuse or replace in a new one.
SERVER_FIELDS = ["uid", "resourceVersion", "creationTimestamp", "generation"]


class Cluster:
    def __init__(self, kubeconfig: str) -> None:
        self.kubeconfig = f"--kubeconfig={kubeconfig}"
        self.cache = f"--cache-dir={os.path.dirname(kubeconfig)}/cache"

    def poolwright(self, line: str) -> Any:
        return answer(self.kubeconfig, *shlex.split(line))

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        program = shutil.which("kubectl", path=os.environ.get("KUBEBUILDER_ASSETS")) or "kubectl"
        options = [self.kubeconfig, self.cache]
        return run(program, *options, *arguments, stdin=stdin)

    def reset(self, objects: list[Any]) -> None:
        """Leaves the cluster with these objects and no others."""
        everything = ["--all", "--all-namespaces", "--wait=false"]
        self.kubectl("delete", f"{RESOURCES},replicasets,pods", *everything)
        items = {"apiVersion": "v1", "kind": "List", "items": objects}
        # Undo leaves a cordon alone if the field's manager is somebody else.
        options = ["--field-manager=poolwright", "--validate=false", "--filename=-"]
        self.kubectl("create", *options, stdin=json.dumps(items))

    def objects(self, *, with_log: bool = False) -> list[Any]:
        """The objects that hold records, in a form that `reset` takes."""
        config_maps = [PRIORITIES, LOG] if with_log else [PRIORITIES]
        found = []
        listed = self.kubectl("get", RESOURCES, "--all-namespaces", "--output=json")
        for item in json.loads(listed)["items"]:
            if item["kind"] == "ConfigMap" and item["metadata"]["name"] not in config_maps:
                continue
            item.pop("status", None)
            for name in SERVER_FIELDS:
                item["metadata"].pop(name, None)
            found.append(item)
        return found


@contextmanager
def start() -> Iterator[Cluster]:
    """The server stops when its stdin closes, at the end of the `with`."""
    pipe = subprocess.PIPE
    with subprocess.Popen([PROBE, "api-server"], stdin=pipe, stdout=pipe, text=True) as server:
        kubeconfig = server.stdout.readline().strip() if server.stdout else ""
        if not kubeconfig:
            raise SystemExit("the API server did not start")
        yield Cluster(kubeconfig)


def nodes() -> list[Any]:
    """Two nodes in the pool `old`, of which the second is cordoned, and one each in two others."""
    taints = [
        {"key": "a", "value": "1", "effect": "NoSchedule"},
        {"key": "b", "effect": "NoExecute", "timeAdded": "2026-01-02T03:04:05Z"},
    ]
    return [
        node("old-0", "old", {"taints": taints}),
        node("old-1", "old", {"unschedulable": True}),
        node("new-0", "new", {}),
        node("spare-0", "spare", {}),
    ]


def node(name: str, pool: str, spec: dict[str, Any]) -> Any:
    metadata = {"name": name, "labels": {"cloud.google.com/gke-nodepool": pool}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec}


def ready_nodes() -> list[Any]:
    room = {"cpu": "4", "memory": "16Gi", "pods": "110"}
    status = {"capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    names = ["old-0", "old-1", "new-0", "spare-0"]
    return [node(name, name.split("-")[0], {}) | {"status": status} for name in names]


def pod(name: str, **spec: Any) -> Any:
    """A pod on `old-0`, which needs no kubelet to be deleted."""
    metadata = {"name": name, "namespace": "default", "labels": {"app": name}}
    spec |= {"nodeName": "old-0", "terminationGracePeriodSeconds": 0}
    spec["containers"] = [{"name": "main", "image": "pause"}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def config_map(data: dict[str, str]) -> Any:
    metadata = {"name": PRIORITIES, "namespace": "kube-system"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
