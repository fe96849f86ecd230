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

RESOURCES = "nodes,configmaps,deployments"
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
        options = [self.kubeconfig, self.cache, "--namespace=kube-system"]
        return run(program, *options, *arguments, stdin=stdin)

    def reset(self, objects: list[Any]) -> None:
        """Leaves the cluster with these objects and no others."""
        self.kubectl("delete", RESOURCES, "--all", "--wait=false")
        items = {"apiVersion": "v1", "kind": "List", "items": objects}
        # Undo leaves a cordon alone if the field's manager is somebody else.
        options = ["--field-manager=poolwright", "--validate=false", "--filename=-"]
        self.kubectl("create", *options, stdin=json.dumps(items))

    def objects(self) -> list[Any]:
        """The nodes, the Deployments and the priority ConfigMap, in a form that `reset` takes."""
        found = []
        for item in json.loads(self.kubectl("get", RESOURCES, "--output=json"))["items"]:
            if item["kind"] == "ConfigMap" and item["metadata"]["name"] != PRIORITIES:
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


def config_map(data: dict[str, str]) -> Any:
    metadata = {"name": PRIORITIES, "namespace": "kube-system"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
