"""The abi3 wheel for one platform, and the sdist."""

import sys
from pathlib import Path

from . import archives, cargo, documents, licences
from .commands import expect, run
from .platforms import OLDEST_GLIBC
from .release import EXAMPLE, ROOT, Release

MAIN_JOB = """
import sys, poolwright
plan = poolwright.Snapshot.load(sys.argv[1]).plan_migration(["default-pool"], to=["spot-pool"])
print(len(plan["moves"]), "moves")
"""


def linux_policy(release: Release) -> str | None:
    """maturin refuses a wheel that breaks its policy. A dev build gets the best that it meets."""
    if release.platform.libc == "musl":
        return "musllinux_1_2"
    if release.platform.libc == "gnu" and release.is_optimized:
        return f"manylinux_{OLDEST_GLIBC.replace('.', '_')}"
    return None


def wheel_pattern(release: Release) -> str:
    platform = release.platform
    cpu = platform.rust_target.split("-")[0]
    tags = {
        "linux": f"*{linux_policy(release) or 'manylinux'}*_{cpu}",
        "darwin": f"macosx_*_{cpu.replace('aarch64', 'arm64')}",
        "win32": f"win_{platform.go_arch}",
    }
    return f"poolwright-*-abi3-{tags[platform.os]}.whl"


def build_wheel(release: Release, scratch: Path) -> None:
    policy = linux_policy(release)
    options = [*cargo.options(release), *([f"--compatibility={policy}"] if policy else [])]
    crates = licences.crates_of("poolwright-python", release.platform.rust_target)
    # maturin takes every LICENSE* that is beside pyproject.toml.
    notice = ROOT / documents.DEPENDENCIES
    notice.write_text(licences.text_of(crates), encoding="utf-8")
    try:
        run("maturin", "build", *options, "--out", release.out, env=cargo.environment(release))
    finally:
        notice.unlink()


def smoke_wheel(release: Release, scratch: Path) -> None:
    wheel = release.built(wheel_pattern(release))
    documents.require(archives.names_in(wheel), has_dependencies=True, readme="METADATA")
    python = new_environment(scratch)
    without_rust = {"PATH": str(python.parent)}
    run(python, "-m", "pip", "install", "--no-index", wheel, env=without_rust)
    expect("18 moves", run(python, "-c", MAIN_JOB, EXAMPLE, cwd=scratch, env=without_rust))


def build_sdist(release: Release, scratch: Path) -> None:
    run("maturin", "sdist", "--out", release.out)


def smoke_sdist(release: Release, scratch: Path) -> None:
    sdist = release.built(f"poolwright-{release.version}.tar.gz")
    documents.require(archives.names_in(sdist), has_dependencies=False, readme="PKG-INFO")
    python = new_environment(scratch)
    # That it compiles is the question, so the quickest build will do.
    unoptimized = {"MATURIN_PEP517_ARGS": "--profile dev"}
    run(python, "-m", "pip", "install", "--no-cache-dir", sdist, env=unoptimized)
    expect("18 moves", run(python, "-c", MAIN_JOB, EXAMPLE, cwd=scratch))


def new_environment(folder: Path) -> Path:
    """Gives the interpreter of a new virtual environment."""
    run(sys.executable, "-m", "venv", folder / "environment")
    is_windows = sys.platform == "win32"
    return folder / "environment" / ("Scripts/python.exe" if is_windows else "bin/python")
