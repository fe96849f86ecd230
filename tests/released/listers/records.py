"""Undo records and surge labels: writing samples of them, and undoing those of any release."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

from . import cluster
from .cluster import Cluster
from .common import POOLWRIGHT, Listing, leaves

RECORDS = ("poolwright/undo.", "poolwright/surge")
RULES = "# ours\n5: []\n10: # keep\n  - '.*old.*' # why\n20: [a, .*spare.*]\n"

# Each sample has the data of its priority ConfigMap, if it has one, and then some commands.
SAMPLES: dict[str, tuple[dict[str, str] | None, list[str]]] = {
    "edits": (
        {"priorities": RULES},
        [
            "cordon old --prioritize new --priority 5",
            "priorities remove spare",
            "priorities add --pattern b --priority 30",
            "node taint old-0 a=2:NoSchedule b- c:NoExecute --overwrite",
            "uncordon old",
        ],
    ),
    "new-config-map": (None, ["migrate old --to new --yes"]),
    "new-key": ({}, ["priorities add new"]),
    "drain": (None, ["drain old-0 spare-0 --batch 1 --yes"]),
}
# These leave an entry of each ordinary kind in the operation log.
LOGGED = [
    "cordon spare",
    "undo",
    "migrate old --to new --yes",
    "rollback --yes",
    "drain spare-0 --yes",
    "node taint new-0 c:NoSchedule",
]


def write_samples(folder: Path) -> None:
    with cluster.start() as server:
        for name, (data, commands) in SAMPLES.items():
            config_maps = [] if data is None else [cluster.config_map(data)]
            server.reset(cluster.nodes() + config_maps)
            for line in commands:
                server.poolwright(line)
            save(server.objects(), folder / f"records-{name}.json")
        server.reset(cluster.nodes())
        for line in LOGGED:
            server.poolwright(line)
        save(server.objects(with_log=True), folder / "log.json")
        kill_during_surge(server)
        save(server.objects(), folder / "records-surge.json")


def save(objects: list[Any], path: Path) -> None:
    path.write_text(json.dumps(objects, indent=1) + "\n", encoding="utf-8")


def kill_during_surge(server: Cluster) -> None:
    """No controller runs, so the second replica never comes, and the surge stays."""
    pod = cluster.pod("web")
    template = {"metadata": {"labels": {"app": "web"}}}
    template["spec"] = {"containers": pod["spec"]["containers"]}
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    bounds = {"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 1}
    server.reset(cluster.ready_nodes())
    metadata: dict[str, Any] = {"name": "web", "namespace": "default"}
    scaler = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "spec": bounds}
    server.kubectl("create", "--filename=-", stdin=json.dumps(scaler | {"metadata": metadata}))

    counts = ["replicas", "readyReplicas", "availableReplicas", "observedGeneration"]
    ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    for kind, name in [("Deployment", "web"), ("ReplicaSet", "web-1"), ("Pod", "web-1-a")]:
        item = pod if kind == "Pod" else {"apiVersion": "apps/v1", "kind": kind, "spec": spec}
        item["metadata"] = metadata | {
            "name": name,
            "labels": {"app": "web", "pod-template-hash": "1"},
        }
        made = server.kubectl("create", "--filename=-", "--output=json", stdin=json.dumps(item))
        status = ready if kind == "Pod" else dict.fromkeys([*counts, "updatedReplicas"], 1)
        patch = [
            "--subresource=status",
            "--type=merge",
            f"--patch={json.dumps({'status': status})}",
        ]
        server.kubectl("patch", kind, name, *patch)
        owner = {"kind": kind, "uid": json.loads(made)["metadata"]["uid"], "controller": True}
        metadata["ownerReferences"] = [target | owner | {"name": name}]

    words = ["migrate", "old", "--to", "new", "--surge", "--no-reserve", "--yes"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [POOLWRIGHT, server.kubeconfig, *words], stdout=quiet, stderr=quiet
    ) as run:
        while "surge" not in server.kubectl("get", "deployment", "web", "--show-labels"):
            if run.poll() is not None:
                raise SystemExit("the migration ended without a surge")
            time.sleep(0.1)
        run.kill()


def log_listing(server: Cluster, path: Path) -> Listing:
    """A field of an entry is read if `status` prints it."""
    objects = json.loads(path.read_text(encoding="utf-8"))
    server.reset(objects)
    [log] = [item for item in objects if item["metadata"]["name"] == cluster.LOG]
    facts: Listing = {}
    for operation in {key.split(".")[1] for key in log["data"]}:
        status = server.poolwright(f"status {operation}")
        facts[operation] = {f"{name} = {value}" for name, value in leaves(status)}
    facts["undone"] = {server.poolwright("undo")["id"]}
    return facts


def listing(server: Cluster, path: Path) -> Listing:
    objects = json.loads(path.read_text(encoding="utf-8"))
    server.reset(objects)
    facts: Listing = {"history": set()}
    for position, past in enumerate(server.poolwright("history")["operations"], start=1):
        facts["history"].add(f"{position}: {past['id']} at {past['time']} is {past['command']}")
        # The dry run of a taint has no id.
        if not past["command"].startswith("node taint") and not past["surged"]:
            # Whether it would be carried on depends on what later records lower and raise.
            again = server.poolwright(f"{past['command']} --dry-run")["id"]
            facts["history"].add(f"{position}: run again, it is {again}")
    facts["undone"] = undo_all(server)

    # Once somebody else has edited the rules, undo goes by other fields of the record.
    for item in objects:
        if "priorities" in item.get("data", {}):
            item["data"]["priorities"] = "1:\n- theirs\n" + item["data"]["priorities"]
    server.reset(objects)
    facts["undone after an edit"] = undo_all(server)
    return facts


def undo_all(server: Cluster) -> set[str]:
    """Undoes each operation, the latest first, and describes the cluster after each."""
    facts = set()
    for step, _ in enumerate(server.poolwright("history")["operations"], start=1):
        server.poolwright("undo")
        objects = server.objects()
        facts.add(f"{step}: {len(objects)} objects")
        facts.update(f"{step}: {describe(item)}" for item in objects)
    return facts


def describe(item: Any) -> str:
    metadata = item["metadata"]
    keys = [*metadata.get("annotations", {}), *metadata.get("labels", {})]
    records = sorted(key for key in keys if key.startswith(RECORDS))
    if item["kind"] == "Deployment":
        state = {"replicas": item["spec"]["replicas"]}
    elif item["kind"] == "HorizontalPodAutoscaler":
        state = {bound: item["spec"][bound] for bound in ("minReplicas", "maxReplicas")}
    else:
        state = item.get("spec", item.get("data"))
    return f"{metadata['name']} is {state} with {records}"
