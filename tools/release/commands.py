"""Running other programs."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .release import ROOT, ReleaseError


def run(
    program: str | Path,
    *arguments: str | Path,
    cwd: Path = ROOT,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> str:
    """Gives what the program printed. `env` adds to the environment."""
    # On Windows this also finds npm.cmd, which `subprocess` would not.
    found = shutil.which(program)
    if not found:
        raise ReleaseError(f"{program} is missing: docs/releasing.md lists what to install")
    done = subprocess.run(
        [found, *arguments],
        cwd=cwd,
        env={**os.environ, "KUBECONFIG": "/nonexistent", **(env or {})},
        input=stdin,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    if done.returncode != 0:
        command = " ".join(map(str, [program, *arguments]))
        raise ReleaseError(f"this ended with status {done.returncode}: {command}\n{done.stdout}")
    return done.stdout


def expect(text: str, output: str) -> None:
    if text not in output:
        raise ReleaseError(f"expected {text!r} in:\n{output}")
