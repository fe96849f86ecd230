"""The krew manifest and the checksums, of whatever has been built."""

import json
from pathlib import Path

from . import archives, cli
from .platforms import PLATFORMS, Platform
from .release import Release, ReleaseError

CHECKSUMS = "SHA256SUMS"
# krew wants the file named after the plugin. JSON is YAML, and needs no library.
KREW_MANIFEST = "poolwright.yaml"


def build(release: Release, scratch: Path) -> None:
    manifest = json.dumps(krew_manifest(release), indent=2)
    (release.out / KREW_MANIFEST).write_text(manifest + "\n", encoding="utf-8")
    (release.out / CHECKSUMS).write_text(checksums(release), encoding="utf-8", newline="\n")


def checksums(release: Release) -> str:
    files = [it for it in sorted(release.out.iterdir()) if it.is_file() and it.name != CHECKSUMS]
    return "".join(f"{archives.sha256(file)}  {file.name}\n" for file in files)


def krew_manifest(release: Release) -> dict[str, object]:
    # krew cannot select by C library, so Linux gets the build for the usual one.
    platforms = [
        krew_platform(release, platform, archive)
        for platform in PLATFORMS.values()
        for archive in release.out.glob(cli.archive_name(release.version, platform))
        if platform.libc != "musl"
    ]
    if not platforms:
        raise ReleaseError(f"{release.out} has no archive of the command for krew: build cli first")
    return {
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": "poolwright"},
        "spec": {
            "version": f"v{release.version}",
            "homepage": release.repository,
            "shortDescription": "Move pods between node pools, and undo it",
            "description": "Shows what a move between node pools would do, carries it out, and\n"
            "can take it back. Also says why nodes will not scale down, and what they cost.\n",
            "platforms": platforms,
        },
    }


def krew_platform(release: Release, platform: Platform, archive: Path) -> dict[str, object]:
    download = f"{release.repository}/releases/download/v{release.version}/{archive.name}"
    return {
        "selector": {"matchLabels": {"os": platform.go_os, "arch": platform.go_arch}},
        "uri": download if release.repository else archive.as_uri(),
        "sha256": archives.sha256(archive),
        "bin": platform.program,
    }


def smoke(release: Release, scratch: Path) -> None:
    listed = release.built(CHECKSUMS).read_text(encoding="utf-8")
    if listed != checksums(release):
        raise ReleaseError(
            f"{CHECKSUMS} does not match the files in {release.out}: build index again"
        )
    for entry in json.loads(release.built(KREW_MANIFEST).read_bytes())["spec"]["platforms"]:
        archive = release.built(entry["uri"].rsplit("/", 1)[1])
        if entry["sha256"] != archives.sha256(archive) or entry["bin"] not in archives.names_in(
            archive
        ):
            raise ReleaseError(
                f"{KREW_MANIFEST} does not describe {archive.name}: build index again"
            )
