"""Undo records and surge labels: writing samples of them, and undoing those of any release."""

import json
from pathlib import Path
from typing import Any

from . import cluster
from .cluster import Cluster
from .common import Listing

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
}


def write_samples(folder: Path) -> None:
    with cluster.start() as server:
        for name, (data, commands) in SAMPLES.items():
            config_maps = [] if data is None else [cluster.config_map(data)]
            server.reset(cluster.nodes() + config_maps)
            for line in commands:
                server.poolwright(line)
            text = json.dumps(server.objects(), indent=1)
            (folder / f"records-{name}.json").write_text(text + "\n", encoding="utf-8")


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
    records = sorted(key for key in keys if key.startswith("poolwright/"))
    if item["kind"] == "Deployment":
        state = {"replicas": item["spec"]["replicas"]}
    else:
        state = item.get("spec", item.get("data"))
    return f"{metadata['name']} is {state} with {records}"
