"""The licences of the dependencies that are compiled or bundled into an artifact."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .commands import run
from .release import ROOT

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.I)


class Dependency(NamedTuple):
    title: str
    folder: Path


def crates_of(package: str, rust_target: str) -> set[Dependency]:
    metadata = run(
        "cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={rust_target}"
    )
    tree = run(
        *["cargo", "tree", "--locked", f"--package={package}", f"--target={rust_target}"],
        *["--edges=normal,no-proc-macro", "--prefix=none"],
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return {
        Dependency(
            f"{it['name']} {it['version']} ({it['license']})", Path(it["manifest_path"]).parent
        )
        for it in json.loads(metadata)["packages"]
        if it["source"] and (it["name"], f"v{it['version']}") in linked
    }


def npm_packages(names: Iterable[str]) -> set[Dependency]:
    """These installed packages, and all that they depend on."""
    found: dict[str, Dependency] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name not in found:
            folder = ROOT / "node_modules" / name
            manifest = json.loads((folder / "package.json").read_bytes())
            found[name] = Dependency(
                f"{name} {manifest['version']} ({manifest['license']})", folder
            )
            waiting.extend(manifest.get("dependencies", {}))
    return set(found.values())


def text_of(dependencies: set[Dependency]) -> str:
    """Gives each distinct text once, under the names of the dependencies that carry it."""
    carriers = defaultdict(list)
    for title, folder in sorted(dependencies):
        files = [
            it for it in sorted(folder.iterdir()) if it.is_file() and LICENCE_FILE.match(it.name)
        ]
        texts = [it.read_text(encoding="utf-8", errors="replace").strip() for it in files]
        for text in texts or ["These name their licence, but carry no text of it."]:
            carriers[text].append(title)
    rule = "=" * 80
    sections = ["\n".join([rule, *titles, rule, "", text]) for text, titles in carriers.items()]
    return "\n\n".join(["poolwright contains the following software.", *sections]) + "\n"
