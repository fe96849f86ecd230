"""What is being released, and where its files go."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from .platforms import Platform

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "docs/examples/cluster.json"


class ReleaseError(Exception):
    """A failure whose message says all that there is to say."""


@dataclass(frozen=True)
class Release:
    version: str
    out: Path
    platform: Platform
    profile: str
    # The project's URL, or empty if it was not given.
    repository: str

    @property
    def is_optimized(self) -> bool:
        return self.profile == "release"

    def built(self, pattern: str) -> Path:
        """The one file of the release that matches."""
        files = list(self.out.glob(pattern))
        if len(files) != 1:
            raise ReleaseError(
                f"{self.out} has {len(files)} files like {pattern}, and needs one: "
                "build it first, in a folder with no earlier release"
            )
        return files[0]


def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def agreed_version(tag: str | None) -> str:
    """The workspace's version, once every other manifest and the tag are seen to agree."""
    version: str = tomllib.loads(read("Cargo.toml"))["workspace"]["package"]["version"]
    others = {
        path: json.loads(read(path))["version"] for path in ["package.json", "wasm/package.json"]
    }
    chart = read("deploy/chart/Chart.yaml")
    for key, value in re.findall(r"^(version|appVersion): (\S+)", chart, re.M):
        others[f"{key} in deploy/chart/Chart.yaml"] = value
    for place, other in others.items():
        if other != version:
            raise ReleaseError(f"{place} says {other}, but Cargo.toml says {version}: change one")
    if tag and tag != f"v{version}":
        raise ReleaseError(f"the tag is {tag}, but Cargo.toml says {version}: tag v{version}")
    return version
