"""What today's code makes of the files and records that each release stored or accepted."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from . import cluster, plans, records
from .common import EXAMPLE, FOLDER, POOLWRIGHT, PROBE, Listing, answer, leaves, run

SAMPLES = FOLDER / "stored"
INPUTS = FOLDER / "inputs"
SNAPSHOT_OPTIONS = (
    "--pool-label team --spot-label a=b --autoscaler-namespace kube-system "
    "--autoscaler-version 1.34"
)


def write_samples(release: str) -> None:
    """Adds what this version stores. The samples of earlier versions stay."""
    folder = SAMPLES / release
    if (folder / "snapshot.json").exists():
        raise SystemExit(f"{folder} has a release's samples already")
    folder.mkdir(parents=True, exist_ok=True)
    files: list[str | Path] = ["-f", EXAMPLE, "-f", INPUTS / "rare-fields.yaml"]
    snapshot = run(POOLWRIGHT, "snapshot", *files, *SNAPSHOT_OPTIONS.split())
    (folder / "snapshot.json").write_text(snapshot, encoding="utf-8")
    records.write_samples(folder)
    plans.write_samples(folder)


def listing() -> Listing:
    facts = {}
    with cluster.start() as server:
        for path in sorted(SAMPLES.glob("*/*")):
            match path.stem.split("-")[0]:
                case "records":
                    found = records.listing(server, path)
                case "log":
                    found = records.log_listing(server, path)
                case "plan":
                    found = plans.listing(server, path)
                case "snapshot":
                    found = snapshot(path)
                case "controllers":
                    found = controllers(path)
                case "prices":
                    found = prices(path)
                case _:
                    raise SystemExit(f"the name of {path} does not say what it holds")
            name = path.relative_to(SAMPLES).as_posix()
            facts.update({f"{name} {subject}": found[subject] for subject in found})
    return facts


def snapshot(path: Path) -> Listing:
    """A field is read if every value of it is still there when the snapshot is saved again."""
    stored = fields(json.loads(path.read_text(encoding="utf-8")))
    saved = fields(json.loads(run(POOLWRIGHT, "snapshot", "-f", path)))
    facts: Listing = defaultdict(set)
    for (kind, field), values in stored.items():
        if values <= saved[kind, field]:
            facts[kind].add(field)
    return facts


def fields(snapshot: Any) -> dict[tuple[str, str], set[str]]:
    """The values of each kind's fields, each with the name of the object that has it."""
    found = defaultdict(set)
    for field, value in leaves(snapshot["poolwright"]):
        found["header", field].add(repr(value))
    for item in snapshot["items"]:
        for field, value in leaves(item):
            found[item["kind"], field].add(f"{item['metadata']['name']} {value!r}")
    return found


def controllers(path: Path) -> Listing:
    config = json.loads(run(PROBE, "config", path))
    settings = leaves(config)
    return {"settings": {f"{name} = {value}" for name, value in settings if value is not None}}


def prices(path: Path) -> Listing:
    """The file prices all that is in the input, so a new rate card changes nothing here."""
    options: list[str | Path] = ["--prices", path, "-f", INPUTS / "priced.yaml"]
    nodes = answer("cost", *options)["nodes"]
    pods = answer("cost", "autopilot", *options)["pods"]
    return {
        "nodes": {f"{node['name']} costs {node['hourly']}" for node in nodes},
        "pods": {f"{pod['pod']} costs {pod['hourly']}" for pod in pods},
    }
