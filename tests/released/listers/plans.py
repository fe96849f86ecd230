"""Saved plans: writing samples of them, and applying those of any release."""

import json
import shlex
import tempfile
from pathlib import Path
from typing import Any

from . import cluster, records
from .cluster import Cluster
from .common import FOLDER, Listing

OPTIONS = (
    "--timeout 2m --soak 0s --max-unavailable 2 --capacity-timeout 1m --ready-timeout 1m "
    "--no-reserve --no-wait --force --delete-emptydir-volume spool --exclude-namespace kube-public "
    "--skip-blocked --surge --on-failure rollback --discount 10 --autoscaler-version 1.34 "
    "--pool-label cloud.google.com/gke-nodepool --autoscaler-namespace kube-system "
    f"--prices {shlex.quote(str(FOLDER / 'inputs/plan-prices.csv'))}"
)
SAMPLES = {
    "migrate-least": "migrate spare --to new",
    "migrate": f"migrate old --to new,empty --pool-shape empty=e2-standard-4 "
    f"--priority 7 {OPTIONS}",
    "drain": (
        "drain --pool old --selector cloud.google.com/gke-nodepool "
        f"--pod-selector app!=unselected --grace-period 0 {OPTIONS}"
    ),
    "roll": "drain old-0 old-1 --batch 1 --after-node true --force --delete-emptydir-data",
}


def objects() -> list[Any]:
    """Whether each pod goes depends on another option of the plan."""
    excluded = cluster.pod("excluded")
    excluded["metadata"]["namespace"] = "kube-public"
    spool = cluster.pod("spool", volumes=[{"name": "spool", "emptyDir": {}}])
    return [*cluster.ready_nodes(), cluster.pod("bare"), cluster.pod("unselected"), excluded, spool]


def write_samples(folder: Path) -> None:
    with cluster.start() as server:
        server.reset(objects())
        for name, line in SAMPLES.items():
            server.poolwright(f"{line} --save-plan {shlex.quote(f'{folder}/plan-{name}.json')}")


def listing(server: Cluster, path: Path) -> Listing:
    server.reset(objects())
    # Only the cluster's identity is new.
    plan = json.loads(path.read_text(encoding="utf-8"))
    uid = server.kubectl("get", "namespace", "kube-system", "--output=jsonpath={.metadata.uid}")
    plan["approval"]["cluster"]["uid"] = uid
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        json.dump(plan, file)
        file.flush()
        done = server.poolwright(f"apply {shlex.quote(file.name)}")
    pods = server.kubectl("get", "pods", "--all-namespaces", "--output=name").split()
    facts = {f"id {done['id']}", f"leaves {pods}", f"costs {done['cost']['monthly_before']}"}
    return {"applied": facts | {records.describe(item) for item in server.objects()}}
