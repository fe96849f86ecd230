"""The container image, as a file for `docker load`. It holds the very program of the archive."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import cli, documents
from .commands import expect, run
from .release import EXAMPLE, ROOT, Release, ReleaseError


def file_name(release: Release) -> str:
    return f"poolwright-image-{release.version}-{release.platform.name}.tar"


@contextmanager
def private_buildah(scratch: Path) -> Iterator[Callable[..., str]]:
    """Buildah needs no daemon. With a store of its own, it leaves the machine's images alone."""
    store = [f"--root={scratch}/store", f"--runroot={scratch}/run", "--storage-driver=vfs"]
    buildah = partial(run, "buildah", *store, env={"BUILDAH_ISOLATION": "chroot"})
    try:
        yield buildah
    finally:
        # Without root, only buildah can delete these files.
        buildah("rmi", "--all", "--force")


def build(release: Release, scratch: Path) -> None:
    if release.platform.libc != "gnu":
        raise ReleaseError("the image is built on Linux with glibc: leave it out here")
    cli.unpack(release, scratch / "cli")
    run(ROOT / "deploy/image-files", scratch / "cli", scratch / "stage/image")
    labels = {"version": release.version, "source": release.repository}
    tag = f"poolwright:{release.version}"
    archive = release.out / file_name(release)
    archive.unlink(missing_ok=True)
    with private_buildah(scratch) as buildah:
        buildah(
            *["build", "--quiet", "--pull-never", f"--tag={tag}"],
            # This folder stands in for the stage that compiles.
            f"--build-context=build={scratch}/stage",
            *[f"--label=org.opencontainers.image.{key}={it}" for key, it in labels.items() if it],
            *[f"--file={ROOT}/deploy/Dockerfile", scratch / "stage"],
        )
        buildah("push", "--quiet", tag, f"docker-archive:{archive}:{tag}")


def smoke(release: Release, scratch: Path) -> None:
    archive = release.built(file_name(release))
    with private_buildah(scratch) as buildah:
        container = buildah("from", "--quiet", f"docker-archive:{archive}").strip()
        settings = json.loads(buildah("inspect", container))["OCIv1"]["config"]
        expect("65532:65532", settings["User"])
        documents.require(
            scratch.glob("store/**/usr/share/doc/poolwright/*"), has_dependencies=True
        )
        inside = partial(buildah, "run", container, "--")
        example = EXAMPLE.read_text(encoding="utf-8")
        expect(cli.PLANNED, inside(*settings["Entrypoint"], *cli.MIGRATE, "-", stdin=example))
        expect("--extra-cpu", inside("/pod_nanny", "--help"))
