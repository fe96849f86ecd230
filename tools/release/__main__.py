"""The command line: `python -m tools.release build|smoke [ARTIFACT]...`."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from . import chart, cli, image, index, node, page, python, wasm
from .platforms import PLATFORMS, host_platform
from .release import ROOT, Release, ReleaseError, agreed_version


class Artifact(NamedTuple):
    """Each step is given an empty folder to work in."""

    build: Callable[[Release, Path], None]
    smoke: Callable[[Release, Path], None]


ARTIFACTS = {
    "cli": Artifact(cli.build, cli.smoke),
    "image": Artifact(image.build, image.smoke),
    "wheel": Artifact(python.build_wheel, python.smoke_wheel),
    "sdist": Artifact(python.build_sdist, python.smoke_sdist),
    "npm": Artifact(node.build_package, node.smoke_package),
    "addon": Artifact(node.build_addon, node.smoke_addon),
    "wasm": Artifact(wasm.build, wasm.smoke),
    "page": Artifact(page.build, page.smoke),
    "chart": Artifact(chart.build, chart.smoke),
    # Last, since it lists the others.
    "index": Artifact(index.build, index.smoke),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.release")
    parser.add_argument("step", choices=Artifact._fields)
    parser.add_argument("artifacts", nargs="*", help=f"{', '.join(ARTIFACTS)}; all by default")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder of the files")
    parser.add_argument("--platform", choices=PLATFORMS, help="this machine's by default")
    parser.add_argument("--profile", choices=["release", "dev"], default="release")
    parser.add_argument("--tag", default=os.environ.get("RELEASE_TAG"), help="must be vVERSION")
    parser.add_argument(
        "--repository",
        default=os.environ.get("RELEASE_REPOSITORY"),
        help="the project's URL on GitHub, for the READMEs' links and the krew manifest",
    )
    arguments = parser.parse_intermixed_args()
    for name in arguments.artifacts:
        if name not in ARTIFACTS:
            parser.error(f"there is no artifact {name!r}: choose from {', '.join(ARTIFACTS)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    release = Release(
        version=agreed_version(arguments.tag),
        out=arguments.out.resolve(),
        platform=PLATFORMS[arguments.platform] if arguments.platform else host_platform(),
        profile=arguments.profile,
        repository=(arguments.repository or "").rstrip("/"),
    )
    release.out.mkdir(parents=True, exist_ok=True)
    for name, artifact in ARTIFACTS.items():
        if arguments.artifacts and name not in arguments.artifacts:
            continue
        began = time.monotonic()
        with TemporaryDirectory() as scratch:
            getattr(artifact, arguments.step)(release, Path(scratch))
        print(f"ok in {time.monotonic() - began:.0f}s: {arguments.step} {name}", flush=True)


try:
    main()
except ReleaseError as error:
    sys.exit(f"error: {error}")
