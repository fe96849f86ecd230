"""The command, in an archive for one platform."""

import shutil
from pathlib import Path

from . import archives, cargo, documents, licences
from .commands import expect, run
from .platforms import Platform
from .release import EXAMPLE, Release

# A plan on the example, and something that it says.
MIGRATE = ["migrate", "default-pool", "--to", "spot-pool", "-f"]
PLANNED = "Move 18 pods"


def archive_name(version: str, platform: Platform) -> str:
    return f"poolwright-{version}-{platform.name}.{'zip' if platform.is_windows else 'tar.gz'}"


def unpack(release: Release, folder: Path) -> None:
    archives.unpack(release.built(archive_name(release.version, release.platform)), folder)


def build(release: Release, scratch: Path) -> None:
    platform = release.platform
    shutil.copy(cargo.build_program(release), scratch / platform.program)
    crates = licences.crates_of("poolwright", platform.rust_target)
    documents.add(release, scratch, "README.md", crates)
    archives.pack(scratch, release.out / archive_name(release.version, platform))


def smoke(release: Release, scratch: Path) -> None:
    unpack(release, scratch)
    documents.require(scratch.iterdir(), has_dependencies=True)
    program = scratch / release.platform.program
    expect(f"poolwright {release.version}", run(program, "--version"))
    expect(PLANNED, run(program, *MIGRATE, EXAMPLE))
    # The name under which krew installs it.
    plugin = program.rename(program.with_stem("kubectl-poolwright"))
    expect("kubectl poolwright", run(plugin, "--help"))
