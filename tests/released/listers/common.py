"""What the listers share."""

import json
import os
import subprocess
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeAlias

Listing: TypeAlias = dict[str, set[str]]
"""The facts about each subject, such as a function, a field or a flag."""

REQUIRES = "requires "
"""Starts a fact that binds the caller. Every other fact is a promise to the caller."""

FOLDER = Path(__file__).resolve().parents[1]
ROOT = FOLDER.parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
POOLWRIGHT = TARGET / "debug/poolwright"
PROBE = TARGET / "debug/probe"
EXAMPLE = ROOT / "docs/examples/cluster.json"


def run(*command: str | Path, stdin: str = "", statuses: Collection[int] = (0,)) -> str:
    """Runs a command in the repository's root, and gives its stdout."""
    done = subprocess.run(command, cwd=ROOT, input=stdin, capture_output=True, encoding="utf-8")
    if done.returncode not in statuses:
        words = " ".join(map(str, command))
        raise SystemExit(f"`{words}` exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def answer(*arguments: str | Path) -> Any:
    """What poolwright prints as JSON. Status 3 may come with an answer that has findings."""
    text = run(POOLWRIGHT, "-o", "json", *arguments, statuses=(0, 3))
    if not text:
        raise SystemExit(f"`poolwright {' '.join(map(str, arguments))}` was blocked by findings")
    return json.loads(text)


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in some JSON, with its path. The items of a list share one path."""
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for item in value:
            yield from leaves(item, f"{path}[]")
    else:
        yield path, value
