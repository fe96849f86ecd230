"""Packing and installing npm packages."""

import json
from pathlib import Path
from typing import Any

from .commands import run
from .release import Release, read


def manifest_to_publish(path: str) -> dict[str, Any]:
    """A manifest of the repository's, without what only a build from source needs."""
    manifest: dict[str, Any] = json.loads(read(path))
    for key in ["scripts", "devDependencies", "files"]:
        manifest.pop(key, None)
    return manifest


def pack(release: Release, folder: Path, manifest: dict[str, Any]) -> None:
    """Packs everything in the folder."""
    if release.repository:
        manifest = {
            **manifest,
            "repository": {"type": "git", "url": f"git+{release.repository}.git"},
        }
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    run("npm", "pack", "--loglevel=error", "--pack-destination", release.out, cwd=folder)


def install(project: Path, *tarballs: Path) -> None:
    """Installs into a new project. It is offline, so no registry stands in for a missing file."""
    (project / "package.json").write_text('{"type": "module"}', encoding="utf-8")
    options = ["--offline", "--no-audit", "--no-fund", f"--cache={project}/cache"]
    run("npm", "install", *options, *tarballs, cwd=project)


def evaluate(project: Path, script: str, *arguments: str | Path) -> str:
    return run("node", "--input-type=module", "--eval", script, *arguments, cwd=project)
